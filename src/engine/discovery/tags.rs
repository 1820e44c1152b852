//! Finds the tags of the kinds whose lists omit them, at one call for each resource or in bulk.
//!
//! These tags are read once a run, and only show which resources may be the target's. Before a delete, the resource's
//! tags are a required read, which is made afresh at every scan. A failure is not kept.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;
use std::time::Duration;

use futures::{StreamExt, stream};
use jiff::Timestamp;
use tokio::sync::{Mutex, OnceCell};
use tokio::time::Instant;

use crate::engine::cloud::{Cloud, Listing, OtherRegions, Query};
use crate::model::failure::Result;
use crate::model::kind::{Bulk, Kind};
use crate::model::marks;
use crate::model::reads::{Known, Read};
use crate::model::resource::{Resource, Tags};
use crate::model::target::Target;
use crate::rules::laws::unknown;

const READS_AT_ONCE: usize = 16;
/// Fewer are read one by one, which takes no longer than a bulk read.
const WORTH_A_BULK_READ: usize = 20;
const PROGRESS_EVERY: Duration = Duration::from_secs(5);

/// The creation time tells a resource from a later one of the same name.
type Key = (String, Option<Timestamp>);
/// A list, and when it began.
type Listed = (Instant, Listing);

/// One serves all the regions of an account.
#[derive(Default)]
pub struct TagCache {
    /// None if the resource is gone.
    tags: RefCell<HashMap<Key, Rc<OnceCell<Option<Tags>>>>>,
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
            Some((_, listed)) => Ok(listed.clone()),
            None => Ok(latest.insert((Instant::now(), cloud.list(kind, query).await?)).1.clone()),
        }
    }

    /// Gives each listed resource its tags, and leaves out those that are gone. One failure does not fail the others.
    pub(super) async fn add_tags(
        &self,
        cloud: &dyn Cloud,
        kind: &'static Kind,
        mut listing: Listing,
        targets: &[Target],
        regions: &OtherRegions,
    ) -> Result<Listing> {
        let listed = listing.resources.len();
        if kind.is_listed_without_tags() {
            self.read_in_bulk(cloud, kind, &listing.resources, targets, regions).await;
            self.read_singly(cloud, kind, &mut listing, targets).await;
        }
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

    /// A bulk read only saves calls. If it fails, each resource is read by itself.
    async fn read_in_bulk(
        &self,
        cloud: &dyn Cloud,
        kind: &'static Kind,
        listed: &[Resource],
        targets: &[Target],
        regions: &OtherRegions,
    ) {
        let Some(bulk) = cloud.abilities(kind).bulk else { return };
        // The regions of a sweep take turns at a global kind, so that only the first makes the read.
        let list = self.global_lists.borrow().get(kind.name).cloned().unwrap_or_default();
        let _turn = list.lock().await;
        let unknown: Vec<&Resource> = listed.iter().filter(|it| !self.tags.borrow().contains_key(&key(it))).collect();
        if unknown.len() < WORTH_A_BULK_READ {
            return;
        }
        let mut found = match cloud.tags_in_bulk(kind, &unknown, regions).await {
            // Not every partition's tag search covers IAM and DNS.
            Ok(found) if found.is_empty() && kind.global => return,
            Ok(found) => found,
            Err(failure) => return tracing::debug!("reading the tags of each {} singly: {failure}", kind.name),
        };
        for resource in unknown {
            if let Some(tags) = tags_by_bulk_read(resource, found.remove(&resource.id), bulk, targets, cloud.now()) {
                self.tags.borrow_mut().insert(key(resource), Rc::new(OnceCell::from(Some(tags))));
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
                    if resource.has_a_moving_date() {
                        let first_seen = resource.tag(marks::FIRST_SEEN).and_then(|time| time.parse().ok());
                        resource.created = resource.created.into_iter().chain(first_seen).min();
                    }
                    listing.reads.extend(is_fresh.then_some((read, Known::Yes(()))));
                }
                Err(failure) => listing.reads.push((read, Known::Failed(failure))),
            }
            listing.resources.push(resource);
        }
    }

    /// Also tells whether the answer was read just now.
    async fn read_once(&self, cloud: &dyn Cloud, resource: &Resource) -> (Result<Option<Tags>>, bool) {
        let cell = self.tags.borrow_mut().entry(key(resource)).or_default().clone();
        match cell.get() {
            None => (cell.get_or_try_init(|| cloud.read_tags(resource)).await.cloned(), true),
            // Without a date or a unique id, a new resource of the same name looks like the one that was gone.
            Some(None) if resource.created.is_none() && !resource.kind.has_unique_ids => {
                (self.read_afresh(cloud, resource).await, true)
            }
            Some(tags) => (Ok(tags.clone()), false),
        }
    }

    /// After a failure, the earlier tags still show later scans that the resource is the target's.
    pub(super) async fn read_afresh(&self, cloud: &dyn Cloud, resource: &Resource) -> Result<Option<Tags>> {
        let tags = cloud.read_tags(resource).await?;
        self.tags.borrow_mut().insert(key(resource), Rc::new(OnceCell::from(tags.clone())));
        Ok(tags)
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
    let is_young = unknown::is_young(resource, now);
    let names_a_cluster = |tags: &Tags| tags.iter().any(|(key, value)| marks::from_tag(key, value).is_some());
    match (bulk, found) {
        (Bulk::Own, found) => found,
        (Bulk::Search, _) if contains_a_name(resource, targets) => None,
        // The tag search lags, so it may still show the tags of an earlier cluster's resource of the same name.
        (Bulk::Search, Some(tags)) if is_young && names_a_cluster(&tags) => None,
        (Bulk::Search, Some(tags)) => Some(tags),
        // It leaves out what has no tag. Its silence means "no tags" only for a resource that is known to be old.
        (Bulk::Search, None) => (resource.created.is_some() && !is_young).then(Tags::new),
    }
}
