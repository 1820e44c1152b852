//! The plain record of one resource, and its relations to others.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::detail::{Detail, Hindrance, Stack};
use super::dns::ZoneRecord;
use super::kind::Kind;
use super::relation::{Pick, Relation};

pub type Tags = BTreeMap<String, String>;

#[derive(Clone, Debug)]
pub struct Link {
    pub relation: Relation,
    /// The other resource is A, and this one is B.
    pub inbound: bool,
    pub kind: &'static Kind,
    /// The other's id, or one of its aliases.
    pub other: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum State {
    #[default]
    Idle,
    Running,
    /// Attached to something.
    InUse,
    Deleting,
    DeleteFailed,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Protection {
    #[default]
    Off,
    On,
    /// Set by the cluster's own tool, which lifts it as part of every delete.
    Routine,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Data {
    Live,
    Backup,
    /// By its stack's template.
    Retained,
    /// A condition in that template decides, or the template cannot be parsed.
    PerhapsRetained,
    /// An etcd volume. It goes with its cluster, except under `--data keep`.
    ClusterState,
}

/// The service that alone can remove a resource.
#[derive(Clone, Debug)]
pub struct Manager {
    /// Completes "it belongs to".
    pub name: String,
    /// It removes the resource by itself, some time after its own part is deleted.
    pub may_leave: bool,
    /// The service could not be asked whether it still needs the resource.
    pub is_unread: bool,
    /// The words after `aws` in the command that removes it, without the region.
    pub removal: Option<Vec<String>>,
}

impl Manager {
    pub fn called(name: impl Into<String>) -> Self {
        Self { name: name.into(), may_leave: false, is_unread: false, removal: None }
    }
}

/// Why no run may delete a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Untouchable {
    DefaultVpc,
    DefaultSubnet,
    OtherAccount,
    /// It serves only other regions, and only a run there can tell whether its cluster is alive.
    OtherRegion,
    /// The role or user that the run acts as.
    Caller,
    InUntouchableVpc,
}

#[derive(Clone, Debug)]
pub struct Resource {
    pub kind: &'static Kind,
    /// The EC2 id, else the ARN, else the name.
    pub id: String,
    pub name: Option<String>,
    /// Other words by which links refer to it: a name, an address.
    pub aliases: Vec<String>,
    pub vpc: Option<String>,
    /// The regions that an IAM or DNS resource says it serves, as an OIDC provider does by its URL. Often none.
    pub regions: Vec<String>,
    pub tags: Tags,
    pub state: State,
    /// AWS shows that it is being created or updated.
    pub is_busy: bool,
    pub links: Vec<Link>,
    pub created: Option<Timestamp>,
    pub protection: Protection,
    pub data: Option<Data>,
    /// It comes and goes with its VPC.
    pub built_in: bool,
    pub untouchable: Option<Untouchable>,
    pub managed_by: Option<Manager>,
    /// A secondary attachment, which could be undone.
    pub detachable: bool,
    /// The cluster that AWS itself names it after.
    pub named_for: Option<String>,
    /// Cluster names that count as ownership if the user named that cluster. They are never used to discover clusters.
    pub weak_owner_names: Vec<String>,
    /// What shows that a controller in some cluster made it, such as a CSI driver's tag. It names no cluster.
    pub kubernetes_sign: Option<&'static str>,
    pub monthly_usd: f64,
    pub hindrance: Option<Hindrance>,
    /// AWS's own words about a failed delete.
    pub delete_error: Option<String>,
    pub detail: Detail,
}

impl Resource {
    pub fn new(kind: &'static Kind, id: impl Into<String>) -> Self {
        Self {
            kind,
            id: id.into(),
            name: None,
            aliases: Vec::new(),
            vpc: None,
            regions: Vec::new(),
            tags: Tags::new(),
            state: State::Idle,
            is_busy: false,
            links: Vec::new(),
            created: None,
            protection: Protection::Off,
            data: None,
            built_in: false,
            untouchable: None,
            managed_by: None,
            detachable: false,
            named_for: None,
            weak_owner_names: Vec::new(),
            kubernetes_sign: None,
            monthly_usd: 0.0,
            hindrance: None,
            delete_error: None,
            detail: Detail::None,
        }
    }

    /// A resource that others refer to by its name.
    pub fn named(kind: &'static Kind, id: impl Into<String>, name: &str) -> Self {
        Self { name: Some(name.to_owned()), aliases: vec![name.to_owned()], ..Self::new(kind, id) }
    }

    /// Relates this resource, as A, to each of the others.
    pub fn link<S: AsRef<str>>(
        &mut self,
        relation: Relation,
        kind: &'static Kind,
        others: impl IntoIterator<Item = S>,
    ) {
        self.add_links(relation, false, kind, others);
    }

    /// Relates each of the others, as A, to this resource.
    pub fn link_from<S: AsRef<str>>(
        &mut self,
        relation: Relation,
        kind: &'static Kind,
        others: impl IntoIterator<Item = S>,
    ) {
        self.add_links(relation, true, kind, others);
    }

    fn add_links<S: AsRef<str>>(
        &mut self,
        relation: Relation,
        inbound: bool,
        kind: &'static Kind,
        others: impl IntoIterator<Item = S>,
    ) {
        let is_declared = || {
            if inbound { self.kind.linked_from.contains(&kind) } else { self.kind.links_to.contains(&(relation, kind)) }
        };
        debug_assert!(
            !relation.is_use() || is_declared(),
            "{} does not declare its link with {}",
            self.kind.name,
            kind.name
        );
        let others = others.into_iter().filter(|other| !other.as_ref().is_empty());
        self.links.extend(others.map(|other| Link { relation, inbound, kind, other: other.as_ref().to_owned() }));
    }

    pub fn tag(&self, key: &str) -> Option<&str> {
        self.tags.get(key).map(String::as_str)
    }

    /// Its links in which it is A.
    pub fn links_out(&self, pick: impl Pick) -> impl Iterator<Item = &Link> {
        self.links.iter().filter(move |link| !link.inbound && pick.picks(link.relation))
    }

    /// Its links in which it is B.
    pub fn links_in(&self, pick: impl Pick) -> impl Iterator<Item = &Link> {
        self.links.iter().filter(move |link| link.inbound && pick.picks(link.relation))
    }

    pub fn record(&self) -> Option<&ZoneRecord> {
        if let Detail::Record(record) = &self.detail { Some(record) } else { None }
    }

    pub fn stack(&self) -> Option<&Stack> {
        if let Detail::Stack(stack) = &self.detail { Some(stack) } else { None }
    }

    /// Whether it stays unless `--data` lets it go.
    pub fn is_data(&self) -> bool {
        self.data.is_some_and(|data| data != Data::ClusterState)
    }

    /// Outside us-east-1, S3 dates a bucket anew whenever it is changed.
    pub fn has_a_moving_date(&self) -> bool {
        self.kind.service == "s3"
    }

    pub fn is_private_zone(&self) -> bool {
        matches!(self.detail, Detail::Zone { is_private: true, .. })
    }

    pub fn is_volume(&self) -> bool {
        matches!(self.detail, Detail::Volume(_))
    }

    /// The name by which its own API knows it.
    pub fn api_name(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.id)
    }

    /// The name that a person knows it by.
    pub fn label(&self) -> Option<&str> {
        self.name.as_deref().or(self.tag("Name"))
    }

    /// Every name that people know it by, a KMS key's aliases included.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let aliases = if let Detail::Key { aliases } = &self.detail { &aliases[..] } else { &[] };
        self.name.as_deref().into_iter().chain(self.tag("Name")).chain(aliases.iter().map(String::as_str))
    }

    pub fn goes_by(&self, word: &str) -> bool {
        self.id == word || self.aliases.iter().any(|alias| alias == word)
    }
}

impl std::fmt::Display for Resource {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let word = if self.id.starts_with("arn:") { self.api_name() } else { &self.id };
        write!(out, "{} {word}", self.kind.name)
    }
}
