//! Finds the tags of the kinds whose lists omit them, at one call for each resource or in bulk.
//!
//! These tags are read once a run, and only show which resources may be the target's. Before a delete, the resource's
//! tags are a required read, which is made afresh at every scan.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;
use std::time::Duration;

use futures::{StreamExt, stream};
use jiff::Timestamp;
use tokio::sync::{Mutex, OnceCell};
use tokio::time::Instant;

use super::Subject;
use crate::engine::cloud::{Cloud, Listing, Query};
use crate::model::failure::{Class, Result};
use crate::model::kind::{Bulk, Found, Kind};
use crate::model::reads::{Known, Read};
use crate::model::resource::{Resource, State, Tags};
use crate::model::target::Target;
use crate::rules::laws::unknown;

const READS_AT_ONCE: usize = 16;
/// Fewer are read one by one, which takes no longer than a bulk read.
const WORTH_A_BULK_READ: usize = 20;
const PROGRESS_EVERY: Duration = Duration::from_secs(5);

/// The creation time tells a resource from a later one of the same name.
type Key = (String, Option<Timestamp>);
/// None if the resource is gone.
type Answer = Result<Option<Tags>>;
/// A list, and when it began.
type Listed = (Instant, Result<Listing>);

/// One serves all the regions of an account.
#[derive(Default)]
pub struct TagCache {
    /// Held during a global kind's bulk read, so that the regions of a sweep make it once.
    bulk_turn: Mutex<()>,
    tags: RefCell<HashMap<Key, Rc<OnceCell<Answer>>>>,
    /// The kinds of which some resource's tags have been read, which shows that the caller has the permission.
    readable: RefCell<BTreeSet<&'static Kind>>,
    global_lists: RefCell<HashMap<&'static str, Rc<Mutex<Option<Listed>>>>>,
}

fn key(resource: &Resource) -> Key {
    (resource.id.clone(), resource.created)
}

impl TagCache {
    /// Shares a global kind's list among all the scans that began before it did.
    pub(super) async fn global_list(
        &self,
        cloud: &dyn Cloud,
        kind: &'static Kind,
        query: &Query,
        scan_began: Instant,
    ) -> Result<Listing> {
        let slot = self.global_lists.borrow_mut().entry(kind.name).or_default().clone();
        let mut latest = slot.lock().await;
        match latest.as_ref().filter(|(began, _)| *began >= scan_began) {
            Some((_, listed)) => listed.clone(),
            None => latest.insert((Instant::now(), cloud.list(kind, query).await)).1.clone(),
        }
    }

    /// Gives each listed resource its tags, and leaves out those that are gone. One failure does not fail the others.
    pub(super) async fn add_tags(
        &self,
        cloud: &dyn Cloud,
        kind: &'static Kind,
        mut listing: Listing,
        subject: &Subject,
    ) -> Result<Listing> {
        let mut unread = self.take_attached(kind, &mut listing.resources, subject);
        let listed = listing.resources.len();
        if kind.found == Found::OneByOne {
            self.read_in_bulk(cloud, kind, &listing.resources, &subject.targets).await;
            self.read_singly(cloud, kind, &mut listing, &subject.targets).await;
        }
        listing.tags_unread.extend(unread.iter().map(|resource| resource.id.clone()));
        listing.resources.append(&mut unread);
        let failed: BTreeMap<&str, _> = listing.failed_tags().collect();
        self.readable.borrow_mut().extend((failed.len() < listed).then_some(kind));
        let Some(&failure) = failed.values().next() else { return Ok(listing) };
        // A resource's own policy can hide its tags from its service, but not from the tag search.
        let unread = Vec::from_iter(failed.keys().map(|&id| id.to_owned()));
        let searched = if kind.global { Known::NotAsked } else { cloud.search_tags(&unread).await.into() };
        match searched {
            Known::Yes(mut found) => {
                listing.resources.iter_mut().for_each(|it| it.tags.extend(found.remove(&it.id).into_iter().flatten()));
            }
            // Where nothing at all could be read, a permission is missing, and any of them may be the target's.
            _ if !self.readable.borrow().contains(kind) => return Err(failure.clone()),
            Known::Failed(_) | Known::NotAsked => {}
        }
        Ok(listing)
    }

    /// Takes out the resources whose tags can wait: those that something is using, and that lack the cluster's name.
    /// `wanted` asks for their tags later, unless they turn out to be far older than the cluster.
    fn take_attached(&self, kind: &'static Kind, listed: &mut Vec<Resource>, subject: &Subject) -> Vec<Resource> {
        if kind.found != Found::OneByOne || subject.whole_region {
            return Vec::new();
        }
        let is_cached = |it: &Resource| self.tags.borrow().contains_key(&key(it));
        let can_wait =
            |it: &mut Resource| it.state == State::InUse && !is_cached(it) && !contains_a_name(it, &subject.targets);
        let mut attached: Vec<Resource> = listed.extract_if(.., can_wait).collect();
        // One is read in any case, so that a missing permission fails the whole list.
        if !self.readable.borrow().contains(kind) {
            listed.extend(attached.pop());
        }
        attached
    }

    /// A bulk read only saves calls. If it fails, each resource is read by itself.
    async fn read_in_bulk(&self, cloud: &dyn Cloud, kind: &'static Kind, listed: &[Resource], targets: &[Target]) {
        let Some(bulk) = cloud.abilities(kind).bulk else { return };
        let _turn = if kind.global { Some(self.bulk_turn.lock().await) } else { None };
        let unknown: Vec<&Resource> = listed.iter().filter(|it| !self.tags.borrow().contains_key(&key(it))).collect();
        if unknown.len() < WORTH_A_BULK_READ {
            return;
        }
        let mut found = match cloud.tags_in_bulk(kind).await {
            Ok(found) => found,
            Err(failure) => return tracing::warn!("reading the tags of each {} singly: {failure}", kind.name),
        };
        for resource in unknown {
            if let Some(tags) = tags_by_bulk_read(resource, found.remove(&resource.id), bulk, targets, cloud.now()) {
                self.tags.borrow_mut().insert(key(resource), Rc::new(OnceCell::from(Ok(Some(tags)))));
            }
        }
    }

    async fn read_singly(&self, cloud: &dyn Cloud, kind: &'static Kind, listing: &mut Listing, targets: &[Target]) {
        let mut listed = std::mem::take(&mut listing.resources);
        listed.sort_by_cached_key(|resource| !contains_a_name(resource, targets));
        let (total, mut told) = (listed.len(), Instant::now());
        let reads = stream::iter(listed).map(async |resource| (self.read_once(cloud, &resource).await, resource));
        let mut reads = reads.buffer_unordered(READS_AT_ONCE).enumerate();
        while let Some((done, ((answer, is_fresh), mut resource))) = reads.next().await {
            if told.elapsed() >= PROGRESS_EVERY {
                told = Instant::now();
                tracing::info!("reading the tags of each {}: {done} of {total}", kind.name);
            }
            let read = Read::Tags(kind, resource.id.clone());
            match answer {
                Ok(None) => continue,
                Ok(Some(tags)) => {
                    resource.tags = tags;
                    listing.reads.extend(is_fresh.then_some((read, Known::Yes(()))));
                }
                Err(failure) => listing.reads.push((read, Known::Failed(failure))),
            }
            listing.resources.push(resource);
        }
    }

    /// Also tells whether the answer was read just now.
    async fn read_once(&self, cloud: &dyn Cloud, resource: &Resource) -> (Answer, bool) {
        let cell = self.tags.borrow_mut().entry(key(resource)).or_default().clone();
        match cell.get() {
            None => (cell.get_or_init(|| cloud.read_tags(resource)).await.clone(), true),
            Some(Err(failure)) if failure.class == Class::Transient => (self.read_afresh(cloud, resource).await, true),
            // Without a date or a unique id, a new resource of the same name looks like the one that was gone.
            Some(Ok(None)) if resource.created.is_none() && !resource.kind.has_unique_ids => {
                (self.read_afresh(cloud, resource).await, true)
            }
            Some(answer) => (answer.clone(), false),
        }
    }

    pub(super) async fn read_afresh(&self, cloud: &dyn Cloud, resource: &Resource) -> Answer {
        let answer = cloud.read_tags(resource).await;
        // After a failure, the earlier tags still show later scans that the resource is the target's.
        if answer.is_ok() {
            self.tags.borrow_mut().insert(key(resource), Rc::new(OnceCell::from(answer.clone())));
        }
        answer
    }
}

fn contains_a_name(resource: &Resource, targets: &[Target]) -> bool {
    targets.iter().flat_map(Target::names).any(|name| resource.names().any(|its| its.contains(name)))
}

/// The resource's tags, if the bulk read is enough to tell whether it may be the target's.
fn tags_by_bulk_read(
    resource: &Resource,
    found: Option<Tags>,
    bulk: Bulk,
    targets: &[Target],
    now: Timestamp,
) -> Option<Tags> {
    // The tag search lags, and leaves out what has no tag. Its silence means "no tags" only for an old resource.
    let is_old = resource.created.is_some() && !unknown::is_young(resource, now);
    match bulk {
        Bulk::Own => found,
        Bulk::Search if contains_a_name(resource, targets) => None,
        Bulk::Search => found.or(is_old.then(Tags::new)),
    }
}
