//! All that discovery and the engine ask of one region of one account.

use std::collections::{BTreeMap, BTreeSet};

use async_trait::async_trait;

use crate::model::failure::{Failure, Result};
use crate::model::kind::{Abilities, Kind};
use crate::model::marks::{self, Mark};

use crate::model::resource::{Link, Resource, Tags};
use crate::rules::plan::Action;
use crate::rules::verdicts::Owned;
use crate::runtime::limiter::Rate;

/// The marks that a search is for. A server may answer more; ownership checks each tag again.
#[derive(Clone, Debug, Default)]
pub struct Search {
    /// Empty, with no tags either: every cluster.
    pub clusters: BTreeSet<String>,
    pub tags: Tags,
}

impl Search {
    pub fn may_match(&self, tags: &Tags) -> bool {
        tags.iter().any(|(key, value)| {
            let is_wanted = |mark: Mark| self.clusters.is_empty() || self.clusters.contains(&mark.cluster);
            marks::from_tag(key, value).is_some_and(is_wanted) || self.tags.get(key) == Some(value)
        })
    }
}

#[derive(Clone, Debug)]
pub enum Query {
    All,
    /// All that may be these clusters'. Most kinds cannot narrow by it.
    Marked(Search),
    Ids(Vec<String>),
    InVpcs(Vec<String>),
    /// The children of these parents.
    Under(Vec<String>),
    /// The groups whose rules name these groups.
    Naming(Vec<String>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reply {
    Accepted,
    AlreadyGone,
}

impl<T> From<Option<T>> for Reply {
    fn from(answer: Option<T>) -> Self {
        if answer.is_some() { Self::Accepted } else { Self::AlreadyGone }
    }
}

/// One tag, from EC2's index.
pub struct Tagged {
    pub id: String,
    pub key: String,
    pub value: String,
}

#[derive(Clone, Debug, Default)]
pub struct Elsewhere {
    /// Cluster name -> another region that has it.
    pub found: BTreeMap<String, String>,
    /// Cluster name -> another region in which it has a control plane or an instance.
    pub alive: BTreeMap<String, String>,
    /// The regions that could not be read. None: they could not be listed.
    pub unread: Vec<(Option<String>, Failure)>,
}

#[async_trait(?Send)]
pub trait Cloud {
    fn kinds(&self) -> Vec<&'static Kind>;
    fn abilities(&self, kind: &Kind) -> Abilities;

    /// The rate at which a kind's delete may be called.
    fn delete_rate(&self, kind: &Kind) -> Rate;
    async fn tagged(&self, search: &Search) -> Result<Vec<Tagged>>;
    /// Terminated instances and other tombstones are left out.
    async fn list(&self, kind: &'static Kind, query: &Query) -> Result<Vec<Resource>>;
    /// None if it is gone.
    async fn read_tags(&self, resource: &Resource) -> Result<Option<Tags>>;
    /// Returns it with its protection and members, then any holders of kinds that are never listed.
    /// Empty if it is gone.
    async fn inspect(&self, resource: &Resource) -> Result<Vec<Resource>>;
    /// What it uses, if its list does not tell.
    async fn read_links(&self, resource: &Resource) -> Result<Vec<Link>>;

    /// The tags that the tag search shows for these ids.
    async fn search_tags(&self, ids: &[String]) -> Result<BTreeMap<String, Tags>>;

    async fn elsewhere(&self, clusters: &BTreeSet<String>, excluded: &BTreeSet<String>) -> Elsewhere;
    async fn perform(&self, action: &Action) -> Result<Reply>;
    /// Deletes several of one kind in one call. If that fails, the engine sends them singly.
    async fn delete_many(&self, batch: &[Owned]) -> Result<()>;
}
