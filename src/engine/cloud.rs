//! The `Cloud` trait: every read and write that discovery and the engine need in one region of one account.

use std::collections::{BTreeMap, BTreeSet};

use async_trait::async_trait;
use jiff::Timestamp;
use tokio::time::Instant;

use crate::model::failure::{Failure, Result};
use crate::model::inventory::Namesake;
use crate::model::kind::{Abilities, Kind};
use crate::model::marks::{self, Mark};
use crate::model::outcome::Snapshot;
use crate::model::reads::{Known, Read};
use crate::model::regions::ExcludedRegions;
use crate::model::resource::{Link, Resource, Tags};
use crate::model::target::Target;
use crate::rules::plan::Action;
use crate::rules::verdicts::{Member, Owned};
use crate::runtime::limiter::Rate;

/// The ownership tags to search for. AWS may return more, so the ownership rules check each tag again.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Search {
    /// If this and `tags` are both empty, the search is for every cluster.
    pub clusters: BTreeSet<String>,
    pub tags: Tags,
}

impl Search {
    pub fn may_match(&self, tags: &Tags) -> bool {
        tags.iter().any(|(key, value)| {
            let is_wanted = |mark: Mark| self.clusters.is_empty() || self.clusters.contains(&mark.cluster);
            marks::from_tag(key, value).is_some_and(is_wanted) || self.tags.get(key) == Some(value)
        }) || marks::capability_cluster(tags)
            .is_some_and(|name| self.clusters.is_empty() || self.clusters.contains(name))
    }
}

#[derive(Clone, Debug)]
pub enum Query {
    /// Every resource of the kind. Only the tag search narrows its answer by what is searched for.
    All(Search),
    /// Every resource of the kind that may use another, for a kind of which only a few do.
    Users,
    /// What the tag search shows with the tag of `teardown keep`, among the resources of these clusters.
    Kept(Vec<String>),
    Ids(Vec<String>),
    InVpcs(Vec<String>),
    /// The children of these parents. For DNS records: all of them, with these zones read afresh.
    Under(Vec<String>),
    /// The groups whose rules name these groups.
    Naming(Vec<String>),
    /// The interfaces that EKS made for the clusters of these names.
    OfControlPlanes(Vec<String>),
}

/// The answer to a query.
#[derive(Clone, Debug, Default)]
pub struct Listing {
    pub resources: Vec<Resource>,
    /// How the further reads behind it turned out, such as the read of one resource's tags.
    pub reads: Vec<(Read, Known<()>)>,
    /// The resources of other kinds that the tag search has shown. Their own services are asked for them by id.
    pub indexed: BTreeMap<String, &'static Kind>,
    /// The same, for `Query::Kept`.
    pub kept: BTreeMap<String, &'static Kind>,
}

impl From<Vec<Resource>> for Listing {
    fn from(resources: Vec<Resource>) -> Self {
        Self { resources, ..Self::default() }
    }
}

impl Listing {
    /// The id of each resource whose tags could not be read, with the failure.
    pub fn failed_tags(&self) -> impl Iterator<Item = (&str, &Failure)> {
        self.reads.iter().filter_map(|entry| match entry {
            (Read::Tags(_, id), Known::Failed(failure)) => Some((id.as_str(), failure)),
            _ => None,
        })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Reply {
    Accepted,
    AlreadyGone,
    /// Nothing was sent, because the data that it would destroy has just been given a tag that spares it.
    Kept,
    /// The snapshot that this run has started, then any that earlier runs took of the same volume.
    Saving(Vec<Snapshot>),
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

/// How the account's other regions are read.
#[derive(Clone, Debug)]
pub struct OtherRegions {
    pub excluded: ExcludedRegions,
    pub skipped_kinds: BTreeSet<&'static str>,
    /// An answer that another scan has got since this time will do.
    pub since: Instant,
}

impl OtherRegions {
    pub fn of(target: &Target, since: Instant) -> Self {
        Self { excluded: target.excluded_regions.clone(), skipped_kinds: target.skipped.clone(), since }
    }
}

#[async_trait(?Send)]
pub trait Cloud {
    fn now(&self) -> Timestamp;
    fn region(&self) -> &str;
    fn kinds(&self) -> Vec<&'static Kind>;
    fn abilities(&self, kind: &Kind) -> Abilities;

    /// The rate at which a kind's delete may be called.
    fn delete_rate(&self, kind: &Kind) -> Rate;
    async fn tagged(&self, search: &Search) -> Result<Vec<Tagged>>;
    /// The tags in EC2's index that have one of these keys, in any letter case, and perhaps others.
    async fn with_keys(&self, keys: &[String]) -> Result<Vec<Tagged>>;
    /// Terminated instances and other tombstones are left out.
    async fn list(&self, kind: &'static Kind, query: &Query) -> Result<Listing>;
    /// The EC2 tags that contain one of these names: `Name` tags, other values, and longer clusters' ownership tags.
    async fn lookalikes(&self, clusters: &[String]) -> Result<Vec<Tagged>>;

    /// The tags of these resources by id, perhaps with others and perhaps not all. Only for a kind that has `bulk`.
    async fn tags_in_bulk(
        &self,
        kind: &'static Kind,
        wanted: &[&Resource],
        regions: &OtherRegions,
    ) -> Result<BTreeMap<String, Tags>>;

    /// None if it is gone.
    async fn read_tags(&self, resource: &Resource) -> Result<Option<Tags>>;
    /// Returns the resource with its protection and members, followed by any holders of kinds that are never listed.
    /// Empty if it is gone.
    async fn inspect(&self, resource: &Resource) -> Result<Vec<Resource>>;
    /// The resources that this one uses, for a kind whose list leaves that out.
    async fn read_links(&self, resource: &Resource) -> Result<Vec<Link>>;

    /// The tags that the tag search shows for these ids.
    async fn search_tags(&self, ids: &[String]) -> Result<BTreeMap<String, Tags>>;

    /// The clusters of these names in the other regions. Fails if any region that may hold one cannot be read.
    async fn namesakes(&self, clusters: &[String], regions: &OtherRegions) -> Result<Vec<Namesake>>;
    /// The clusters and machines of the other regions, with only their links to IAM resources. Fails likewise.
    async fn users_elsewhere(&self, regions: &OtherRegions) -> Result<Vec<Resource>>;
    /// The other regions that those searches have passed over, because a service control policy closes them.
    fn closed_regions(&self) -> Vec<String>;

    async fn perform(&self, action: &Action) -> Result<Reply>;
    /// Asks whether the action would be permitted, and changes nothing. `NotAsked` if its service has no dry run.
    async fn rehearse(&self, action: &Action) -> Known<()>;
    /// Sets one tag on several EC2 resources in one call. If that fails, the engine sends them singly.
    async fn tag_many(&self, batch: &[Member], key: &str, value: &str) -> Result<()>;
    /// Deletes several of one kind in one call. If that fails, the engine sends them singly.
    async fn delete_many(&self, batch: &[Owned]) -> Result<()>;
}
