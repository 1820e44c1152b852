//! The plain record of one resource, and its relations to others.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::rc::Rc;

use jiff::Timestamp;

use super::dns::ZoneRecord;
use super::failure::Failure;
use super::kind::Kind;
use super::relation::{Relation, Sense};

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
}

/// Which part of a resource could not be read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Hidden {
    #[default]
    Tags,
    /// The tag search has told its tags, where its own service refused or was not asked.
    TagsFromSearch,
    /// Its protection, members or holders.
    Details,
}

/// The service that alone can remove a resource.
#[derive(Clone, Debug)]
pub struct Manager {
    /// Completes "it belongs to".
    pub name: String,
    /// It removes the resource by itself, some time after its own part is deleted.
    pub may_leave: bool,
}

/// Why no run may delete a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Untouchable {
    DefaultVpc,
    DefaultSubnet,
    OtherAccount,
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
    pub tags: Tags,
    pub state: State,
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
    /// Names that prove ownership when they are the target's, but that reveal no cluster.
    pub answers_to: Vec<String>,
    pub monthly_usd: f64,
    /// Why its tags or details could not be read. Such a resource is never deleted.
    pub unread: Option<Failure>,
    pub hidden: Hidden,
    /// Why what it uses could not be read.
    pub unlinked: Option<Failure>,
    pub facts: Facts,
}

/// What only some kinds have.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    /// AWS's own words about a failed delete.
    pub status_reason: Option<String>,
    pub public_address: Option<IpAddr>,
    pub private_address: Option<IpAddr>,
    pub api_server: Option<Rc<ApiServer>>,
    pub record: Option<Rc<ZoneRecord>>,
    /// A stack whose template could not be read may retain any member.
    pub template_unread: bool,
    /// What a stack retains, of kinds that teardown does not know.
    pub retains_unknown: Vec<String>,
    /// What else a stack deletes, of such kinds.
    pub deletes_unknown: Vec<String>,
    /// AWS may make it again shortly after its cluster has gone.
    pub may_return: bool,
    /// Its name stays taken for 30 days after its delete.
    pub reserves_name: bool,
    /// What shows a user to be a person's.
    pub personal: Option<&'static str>,
    /// Further names that people know it by.
    pub other_names: Vec<String>,
    /// A stack's.
    pub parameters: Tags,
    /// It stands for all that a list of the likely ones has left out.
    pub is_the_rest: bool,
    /// What its own API wants besides its id, such as a queue's URL. Only its own kind reads these.
    pub handles: Vec<String>,
}

#[derive(Debug)]
pub struct ApiServer {
    pub endpoint: String,
    /// Its certificate authority, in base64.
    pub authority: String,
}

impl Resource {
    pub fn new(kind: &'static Kind, id: impl Into<String>) -> Self {
        Self {
            kind,
            id: id.into(),
            name: None,
            aliases: Vec::new(),
            vpc: None,
            tags: Tags::new(),
            state: State::Idle,
            links: Vec::new(),
            created: None,
            protection: Protection::Off,
            data: None,
            built_in: false,
            untouchable: None,
            managed_by: None,
            detachable: false,
            named_for: None,
            answers_to: Vec::new(),
            monthly_usd: 0.0,
            unread: None,
            hidden: Hidden::Tags,
            unlinked: None,
            facts: Facts::default(),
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
            !relation.meaning().uses || is_declared(),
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
    pub fn links_out(&self, sense: Sense) -> impl Iterator<Item = &Link> {
        self.links.iter().filter(move |link| !link.inbound && sense(link.relation.meaning()))
    }

    /// Its links in which it is B.
    pub fn links_in(&self, sense: Sense) -> impl Iterator<Item = &Link> {
        self.links.iter().filter(move |link| link.inbound && sense(link.relation.meaning()))
    }

    pub fn handle(&self) -> &str {
        self.facts.handles.first().map_or("", String::as_str)
    }

    /// The name by which its own API knows it.
    pub fn api_name(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.id)
    }

    /// The name that a person knows it by.
    pub fn label(&self) -> Option<&str> {
        self.name.as_deref().or(self.tag("Name"))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.name
            .as_deref()
            .into_iter()
            .chain(self.tag("Name"))
            .chain(self.facts.other_names.iter().map(String::as_str))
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
