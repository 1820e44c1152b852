//! Decides which clusters a sweep may remove. Whenever something cannot be read or dated, the cluster is kept.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::time::Duration;

use globset::GlobMatcher;
use jiff::Timestamp;

use super::clusters::Cluster;
use super::plan::Action;
use crate::model::approval::{self, Approval};
use crate::model::exclusions::{ExcludedTag, has_excluded_tag};
use crate::model::failure::{Failure, Result};
use crate::model::inventory::{Inventory, Namesake};
use crate::model::kind::Role;
use crate::model::marks;
use crate::model::reads::Read;
use crate::model::resource::Resource;

pub struct Policy {
    pub older_than: Duration,
    /// The guard `TEARDOWN_MAX_AGE`.
    pub max_age: Option<Duration>,
    /// How long after its owner was warned a cluster may go. Zero: nobody is warned.
    pub grace: Duration,
    pub owner_keys: Vec<String>,
    pub tags: Vec<(String, String)>,
    pub matching: Vec<GlobMatcher>,
    pub excluded: Vec<GlobMatcher>,
    pub excluded_tags: Vec<ExcludedTag>,
    pub max_live: usize,
}

#[derive(Debug)]
pub enum Ruling {
    NotSelected,
    Expired(Expiry),
    /// It has expired, and stays until its owner has been warned and the grace period has passed.
    NoticeDue(Expiry),
    Spared(Reprieve),
    /// Spared because something is unknown, which the report shows as a warning.
    Doubtful(Doubt),
    /// Spared because nothing dates it. These `teardown:first-seen` tags make it start to age.
    Undated(Vec<Action>),
}

#[derive(Clone, Copy, Debug)]
pub enum Expiry {
    Age(Duration),
    Tag(Timestamp),
    /// An earlier sweep began to remove it then.
    Begun(Timestamp),
}

#[derive(Debug)]
pub enum Reprieve {
    Kept(Rc<Resource>),
    /// Nothing of its own is left. Only shared or related resources have its name in a tag.
    OwnsNothing,
    /// Its owner has been warned that it goes at this time.
    InGrace(Timestamp),
    Young(Duration),
    /// This resource is older than `TEARDOWN_MAX_AGE` allows.
    TooOld(Rc<Resource>),
    Until(Timestamp),
    TooManyLive,
    UnfinishedRun(CiRun),
    /// It came to life or gained data after it was selected.
    HasGrown,
    AliveIn(String),
}

#[derive(Debug)]
pub enum Doubt {
    FailedList(Failure),
    Unread(Rc<Resource>),
    UnknownAge,
    BadExpiry(Rc<Resource>),
    /// It may live in a region that could not be read.
    Elsewhere(Failure),
    /// With the cause.
    UnknownRun(CiRun, String),
    /// It was deleted, or its repository is closed to the token.
    MissingRun(CiRun),
}

/// The GitHub run that made a cluster.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CiRun {
    pub repository: String,
    pub id: String,
}

/// Whether an expiry tag has handed it over, so that a run which GitHub no longer knows does not spare it.
pub fn is_handed_over(cluster: &Cluster, now: Timestamp) -> bool {
    matches!(by_expiry(cluster, now), Some(Ruling::Expired(_)))
}

pub fn ci_runs(cluster: &Cluster) -> BTreeSet<CiRun> {
    let tag = |member: &Resource, key| member.tag(key).unwrap_or_default().to_owned();
    let run =
        |member: &Rc<Resource>| CiRun { repository: tag(member, "GitHubRepository"), id: tag(member, "GitHubRunId") };
    // Outside CI, holodeck writes both tags empty.
    cluster.members.iter().map(run).filter(|run| !(run.repository.is_empty() && run.id.is_empty())).collect()
}

/// The tags that make a cluster expire at this time. The latest counts, so every earlier one is overwritten too.
pub fn expiring(cluster: &Cluster, when: Timestamp) -> Vec<Action> {
    let dated = cluster.members.iter().filter(|member| marks::has_expiry(member));
    // Of a half-made cluster, no one resource speaks for the others.
    let bearers = if cluster.is_live() { cluster.tag_bearers() } else { cluster.members.iter().collect() };
    let mut actions = Vec::new();
    for member in cluster.taggable(bearers.into_iter().filter(|member| !member.built_in).chain(dated)) {
        let spellings: Vec<&str> = marks::expiry_tags(&member).map(|(key, _)| key.as_str()).collect();
        let keys = if spellings.is_empty() { vec![marks::EXPIRES] } else { spellings };
        actions.extend(keys.into_iter().map(|key| Action::Tag(member.clone(), key.to_owned(), marks::time(when))));
    }
    actions
}

impl Policy {
    pub fn selects(&self, cluster: &Cluster) -> bool {
        let any_name = |globs: &[GlobMatcher]| {
            cluster.target.names().iter().any(|name| globs.iter().any(|glob| glob.is_match(name)))
        };
        let bears_excluded = |it: &Rc<Resource>| self.excluded_tags.iter().any(|tag| has_excluded_tag(it, tag));
        (self.matching.is_empty() || any_name(&self.matching))
            && !any_name(&self.excluded)
            && !cluster.all_that_would_go().any(bears_excluded)
            && self.tags.iter().all(|(key, value)| cluster.bears(key, value))
    }

    pub fn rule(&self, inventory: &Inventory, cluster: &Cluster, now: Timestamp) -> Ruling {
        if !self.selects(cluster) {
            return Ruling::NotSelected;
        }
        if let Some(kept) = cluster.kept_by().next() {
            return Ruling::Spared(Reprieve::Kept(kept.clone()));
        }
        if let Some(doubt) = unseen(inventory, cluster) {
            return Ruling::Doubtful(doubt);
        }
        if cluster.members.is_empty() {
            return Ruling::Spared(Reprieve::OwnsNothing);
        }
        let earliest = self.max_age.and_then(|limit| now.checked_sub(limit).ok());
        if let Some(old) = cluster.all_that_would_go().find(|it| it.created.is_some() && it.created < earliest) {
            return Ruling::Spared(Reprieve::TooOld(old.clone()));
        }
        match (by_expiry(cluster, now), self.begun(cluster)) {
            (Some(Ruling::Expired(Expiry::Tag(date))), Some(begun)) if date <= begun => {
                Ruling::Expired(Expiry::Begun(begun))
            }
            (Some(ruling), _) => ruling,
            (None, Some(begun)) => Ruling::Expired(Expiry::Begun(begun)),
            (None, None) => self.by_age(cluster, now),
        }
    }

    /// When an earlier sweep with the same age limit and grace period began to remove it.
    fn begun(&self, cluster: &Cluster) -> Option<Timestamp> {
        let word = approval::word_for_sweep((self.older_than, self.grace));
        let at = cluster.approved(&word)?;
        // A security group has no creation time, so one without the record may be a new cluster's first resource.
        let mut groups = cluster.undated().into_iter().filter(|it| it.kind.role == Role::Group && !it.built_in);
        let is_explained = |group: &Rc<Resource>| {
            approval::recorded_at(group, &word).is_some() || group.tag(marks::FIRST_SEEN).is_some()
        };
        (groups.all(is_explained) && cluster.created() <= Some(approval::covers_until(at))).then_some(at)
    }

    /// The record of approval for removing an expired cluster, and the latest creation time that it covers.
    pub fn consent(&self, cluster: &Cluster, expiry: Expiry, now: Timestamp) -> (Approval, Timestamp) {
        let old_enough = now.saturating_sub(self.older_than).unwrap_or(Timestamp::MIN);
        let (at, covered) = match expiry {
            Expiry::Age(_) => (now, old_enough),
            Expiry::Tag(date) => (now, date.max(old_enough)),
            Expiry::Begun(at) => (at, at.max(old_enough)),
        };
        // An old record is written again with its old time, so that it never comes to cover more.
        let earlier = cluster.approved_in_place_of(&self.tags);
        let approval =
            Approval { at: earlier.unwrap_or(at), tags: self.tags.clone(), sweep: Some((self.older_than, self.grace)) };
        (approval, earlier.map_or(covered, |earlier| covered.min(approval::covers_until(earlier))))
    }

    /// The earliest time at which a sweep removes it, if that can be told.
    pub fn due(&self, cluster: &Cluster, ruling: &Ruling, now: Timestamp) -> Option<Timestamp> {
        let expires = match ruling {
            Ruling::Expired(_) => return Some(now),
            Ruling::Spared(Reprieve::InGrace(deadline)) => return Some(*deadline),
            Ruling::NoticeDue(_) => now,
            Ruling::Spared(Reprieve::Until(date)) => *date,
            Ruling::Spared(Reprieve::Young(_)) => cluster.born()?.checked_add(self.older_than).ok()?,
            _ => return None,
        };
        expires.checked_add(self.grace).ok()
    }

    fn by_age(&self, cluster: &Cluster, now: Timestamp) -> Ruling {
        let untagged = cluster.undated().into_iter().filter(|member| member.tag(marks::FIRST_SEEN).is_none());
        let first_seen = |member| Action::Tag(member, marks::FIRST_SEEN.to_owned(), marks::time(now));
        let tags: Vec<Action> = cluster.taggable(untagged).into_iter().map(first_seen).collect();
        if !tags.is_empty() {
            return Ruling::Undated(tags);
        }
        let Some(born) = cluster.born() else { return Ruling::Doubtful(Doubt::UnknownAge) };
        let age = Duration::try_from(now.duration_since(born)).ok();
        match age.filter(|age| *age >= self.older_than) {
            Some(age) => Ruling::Expired(Expiry::Age(age)),
            None => Ruling::Spared(Reprieve::Young(age.unwrap_or_default())),
        }
    }
}

/// Why the scan is not complete enough to judge the cluster. An unread resource may be kept, or be young.
fn unseen(inventory: &Inventory, cluster: &Cluster) -> Option<Doubt> {
    if let Some((_, failure)) = inventory.failed_searches().next() {
        return Some(Doubt::FailedList(failure.clone()));
    }
    for (read, failure, _) in inventory.findings.reads.failures() {
        // A listener or node group may have a keep tag.
        if let Read::Children(kind, parent) = read
            && kind.taggable
            && !cluster.target.skips(kind)
            && cluster.members.iter().any(|member| member.id == *parent)
        {
            return Some(Doubt::FailedList(failure.clone()));
        }
    }
    let nearby = cluster.vpcs.iter().flat_map(|vpc| inventory.in_vpc(vpc)).copied();
    let mut all = cluster.members.iter().filter_map(|member| inventory.find(&member.id)).chain(nearby);
    all.find(|&at| inventory.tags_failure(at).is_some()).map(|at| Doubt::Unread(inventory[at].clone()))
}

/// The latest of its expiry tags that can be read.
pub fn expires(cluster: &Cluster) -> Option<Timestamp> {
    cluster.members.iter().filter_map(|member| marks::expiry_date(member)).max()
}

fn by_expiry(cluster: &Cluster, now: Timestamp) -> Option<Ruling> {
    let mut latest = None;
    for member in cluster.all_that_would_go().filter(|member| marks::has_expiry(member)) {
        let Some(expiry) = marks::expiry_date(member) else {
            return Some(Ruling::Doubtful(Doubt::BadExpiry(member.clone())));
        };
        latest = latest.max(Some(expiry));
    }
    let latest = latest?;
    if latest > now {
        return Some(Ruling::Spared(Reprieve::Until(latest)));
    }
    // A leftover of an earlier cluster of this name may have a date that is long past.
    let speaks_for_all = cluster.is_spoken_for(marks::has_expiry);
    speaks_for_all.then_some(Ruling::Expired(Expiry::Tag(latest)))
}

/// Leftovers here may be what a cluster that is alive in another region keeps here, such as its state bucket.
pub fn by_other_regions(cluster: &Cluster, namesakes: &Result<Vec<Namesake>>) -> Option<Ruling> {
    match namesakes {
        Err(failure) => Some(Ruling::Doubtful(Doubt::Elsewhere(failure.clone()))),
        Ok(all) => {
            let alive =
                all.iter().find(|it| (it.is_alive || it.is_kept) && cluster.target.reach.is_named(&it.cluster))?;
            Some(Ruling::Spared(Reprieve::AliveIn(alive.region.clone())))
        }
    }
}
