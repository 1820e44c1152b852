//! The plain record of one resource, and its ties to others.

use std::collections::BTreeMap;

use jiff::Timestamp;

use crate::failure::Failure;
use crate::kind::Kind;

pub type Tags = BTreeMap<String, String>;

/// How a resource A is tied to a resource B. Order, ownership and sparing all follow from it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tie {
    /// A goes first, and B stays while A does: an instance and its subnet.
    Needs,
    /// As `Needs`, but they may go in any order: an instance and its key pair.
    Uses,
    /// A route of A leads to B. B stays for a table of ours; a foreign table loses the route.
    RoutesTo,
    /// A rule of A names B, and must be revoked before B can go.
    Names,
    /// A passes B on to whatever needs A: an instance profile and its role.
    Carries,
    /// Deleting B removes A, and they stay together: a root volume and its instance.
    DiesWith,
    /// Deleting the stack B removes A, but A can also go singly.
    MemberOf,
    /// A's tags name the stack B. Only B's own list of members makes that `MemberOf`.
    MadeIn,
    /// A is part of B and goes first: a node group and its cluster.
    ChildOf,
    /// As `ChildOf`, but A goes even when B stays: a mount target and its file system.
    Exposes,
    /// B made A, and goes first so that it makes no more: a spot request and its instance.
    MadeBy,
    /// A is ours if everything that it points at is, and goes first: a DNS record and its values.
    PointsAt,
    /// A is ours if B is, and goes first: a DNS record and the record that vouches for it.
    Follows,
}

#[derive(Clone, Debug)]
pub struct Link {
    pub tie: Tie,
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
}

/// The service that alone can remove a resource.
#[derive(Clone, Debug)]
pub struct Keeper {
    /// Completes "it belongs to".
    pub what: String,
    pub may_leave: bool,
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
    /// The default VPC, one of its subnets, or something that another account owns.
    pub untouchable: Option<&'static str>,
    pub keeper: Option<Keeper>,
    /// A secondary attachment, which could be undone.
    pub detachable: bool,
    /// The cluster that AWS itself names it after.
    pub named_for: Option<String>,
    /// Names that prove ownership when they are the target's, but that reveal no cluster.
    pub answers_to: Vec<String>,
    pub monthly_usd: f64,
    /// Why its tags or details could not be read. Such a resource is never deleted.
    pub unread: Option<Failure>,
    /// What its own kind needs in order to delete it.
    pub facts: BTreeMap<&'static str, String>,
}

/// The facts that are read outside their own kind.
pub mod facts {
    /// AWS's own words about a failed delete.
    pub const STATUS_REASON: &str = "status-reason";
    pub const PUBLIC_ADDRESS: &str = "public-address";
    pub const PRIVATE_ADDRESS: &str = "private-address";
    pub const API_ENDPOINT: &str = "api-endpoint";
    /// The API server's certificate authority, in base64.
    pub const API_AUTHORITY: &str = "api-authority";
    /// The VPCs of a record's private zone, with spaces between.
    pub const VISIBLE_IN_VPCS: &str = "visible-in-vpcs";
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
            keeper: None,
            detachable: false,
            named_for: None,
            answers_to: Vec::new(),
            monthly_usd: 0.0,
            unread: None,
            facts: BTreeMap::new(),
        }
    }

    /// A resource that others refer to by its name.
    pub fn named(kind: &'static Kind, id: impl Into<String>, name: &str) -> Self {
        Self { name: Some(name.to_owned()), aliases: vec![name.to_owned()], ..Self::new(kind, id) }
    }

    /// Ties this resource, as A, to each of the others.
    pub fn link<S: AsRef<str>>(&mut self, tie: Tie, kind: &'static Kind, others: impl IntoIterator<Item = S>) {
        self.add_links(tie, false, kind, others);
    }

    /// Ties each of the others, as A, to this resource.
    pub fn link_from<S: AsRef<str>>(&mut self, tie: Tie, kind: &'static Kind, others: impl IntoIterator<Item = S>) {
        self.add_links(tie, true, kind, others);
    }

    fn add_links<S: AsRef<str>>(
        &mut self,
        tie: Tie,
        inbound: bool,
        kind: &'static Kind,
        others: impl IntoIterator<Item = S>,
    ) {
        let others = others.into_iter().filter(|other| !other.as_ref().is_empty());
        self.links.extend(others.map(|other| Link { tie, inbound, kind, other: other.as_ref().to_owned() }));
    }

    pub fn tag(&self, key: &str) -> Option<&str> {
        self.tags.get(key).map(String::as_str)
    }

    pub fn fact(&self, key: &str) -> &str {
        self.facts.get(key).map_or("", String::as_str)
    }

    /// The name by which its own API knows it.
    pub fn api_name(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.id)
    }

    /// The name that a person knows it by.
    pub fn label(&self) -> Option<&str> {
        self.name.as_deref().or(self.tag("Name"))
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
