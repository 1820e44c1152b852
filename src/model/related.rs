//! Related resources: those that the cluster used or that have its name, but that no ownership tag claims.
//!
//! They are always reported, and deleted only under `--with-related`.

use std::rc::Rc;

use super::resource::Resource;

/// How a resource is connected to the cluster. The other resource is held as text, because it
/// may be gone by the time of the report.
#[derive(Clone, Debug, PartialEq)]
pub enum Connection {
    UsedBy(String),
    /// It has the cluster's ownership tag, with the value `shared`.
    Lent,
    /// A VPC or stack, by something in it.
    Holds(String),
    Trusts(String),
    /// An earlier run saw that the cluster used it, and tagged it `teardown:related`.
    Tagged,
    LeadsTo(String),
    /// An access entry lets it in.
    Admitted,
    /// It names the cluster, as a Prometheus scraper does, or was tagged by the cluster's ACK capability.
    RefersToCluster,
}

impl Connection {
    /// Whether the cluster ran in it, on it or as it.
    pub fn is_dependence(&self) -> bool {
        matches!(self, Self::UsedBy(_) | Self::Holds(_) | Self::Trusts(_) | Self::Tagged)
    }
}

/// Where it has the cluster's name.
#[derive(Clone, Debug, PartialEq)]
pub enum Naming {
    Name(String),
    Parameter {
        key: String,
        value: String,
    },
    Tag {
        key: String,
        value: String,
    },
    /// It is an OIDC provider that this role trusts, and the role has the name.
    IssuerOf(String),
    /// It is a stack that made the control plane.
    MadeCluster,
    /// It was retained by a stack that `--with-related` has deleted.
    RetainedByItsStack,
}

impl Naming {
    /// Whether it is named for the cluster. A tag such as `Environment=dev` only happens to hold the name.
    pub fn is_deliberate(&self) -> bool {
        match self {
            Self::Name(_) | Self::MadeCluster | Self::RetainedByItsStack => true,
            Self::IssuerOf(_) => false,
            Self::Parameter { key, .. } | Self::Tag { key, .. } => key.to_lowercase().contains("cluster"),
        }
    }
}

/// Why `--with-related` leaves a resource that the cluster used and that is named for it.
#[derive(Clone, Debug)]
pub enum OtherUser {
    Resource(Rc<Resource>),
    /// An account, person or service that a role trusts.
    Principal(String),
}

#[derive(Clone, Debug)]
pub struct Related {
    pub resource: Rc<Resource>,
    pub connection: Option<Connection>,
    pub naming: Option<Naming>,
    /// For a VPC or stack, the resources inside it, which get no line of their own.
    pub contents: Vec<Rc<Resource>>,
    pub other_user: Option<OtherUser>,
    /// A run with `--with-related` would delete it.
    pub goes_with_flag: bool,
    /// It or its contents were tagged as shared with the cluster.
    pub is_lent: bool,
}

impl Related {
    pub fn monthly_usd(&self) -> f64 {
        self.contents.iter().fold(self.resource.monthly_usd, |sum, it| sum + it.monthly_usd)
    }
}

/// Something that is still in the way of the cluster's own tool, after its controllers' leftovers have gone.
#[derive(Clone, Debug)]
pub struct Obstacle {
    pub resource: Rc<Resource>,
    /// The subnet or group.
    pub held: Rc<Resource>,
    /// The cluster whose mark it bears.
    pub cluster: Option<String>,
    /// It is the cluster's own, or named for it, so the tool that made the cluster is likely to remove it.
    pub is_own: bool,
}

pub fn words_of(name: &str) -> impl Iterator<Item = &str> {
    name.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// Whether `name` has `part` with no letter or digit on either side.
pub fn has_whole_words(name: &str, part: &str) -> bool {
    let mut starts = name.char_indices().map(|(at, _)| at).filter(|&at| name[at..].starts_with(part));
    starts.any(|at| {
        !name[..at].ends_with(char::is_alphanumeric) && !name[at + part.len()..].starts_with(char::is_alphanumeric)
    })
}

pub fn stem_of(cluster: &str) -> &str {
    let parts = cluster.rsplit_once("-eksCluster-");
    parts.filter(|(_, hex)| hex.bytes().all(|byte| byte.is_ascii_hexdigit())).map_or(cluster, |(stem, _)| stem)
}

/// The cost of what `--with-related` would take. The rest is, or may be, someone else's to pay for.
pub fn monthly_usd(all: &[Related]) -> f64 {
    all.iter().filter(|it| it.goes_with_flag).fold(0.0, |sum, it| sum + it.monthly_usd())
}
