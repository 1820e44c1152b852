//! Reads the tags of kinds whose lists omit them. A stranger's are read once a run, ours at every scan.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;
use std::time::Duration;

use futures::{StreamExt, stream};
use jiff::{SignedDuration, Timestamp};
use tokio::sync::{Mutex, OnceCell};
use tokio::time::Instant;

use crate::engine::cloud::{Cloud, Query};
use crate::model::failure::{Class, Failure, Result};
use crate::model::kind::{Bulk, Kind};
use crate::model::marks;
use crate::model::memory::Memory;
use crate::model::resource::{Hidden, Resource, Tags};
use crate::model::target::Target;

const READS_AT_ONCE: usize = 16;
/// Fewer are read one by one, which takes no longer and needs no further permission.
pub(super) const WORTH_A_BULK_READ: usize = 20;
/// What is younger may have tags that the search does not show yet.
const LONGEST_SEARCH_LAG: SignedDuration = SignedDuration::from_hours(1);
const PROGRESS_EVERY: Duration = Duration::from_secs(5);

/// The creation time tells a resource from a later one of the same name.
type Key = (String, Option<Timestamp>);
type Answer = Result<Option<Tags>>;

/// One serves all the regions of an account.
#[derive(Default)]
pub struct TagCache {
    /// Held during a bulk read, so that the regions of a sweep make it once.
    bulk_turns: RefCell<HashMap<&'static str, Rc<Mutex<()>>>>,
    failed_bulk_reads: RefCell<BTreeMap<String, Failure>>,
    cannot_find_users: RefCell<HashSet<&'static str>>,
    /// The ids whose tags the search has told, and not their own service.
    searched: RefCell<HashSet<String>>,
    tags: RefCell<HashMap<Key, Rc<OnceCell<Answer>>>>,
    global_lists: RefCell<HashMap<&'static str, Rc<Mutex<Option<Listing>>>>>,
}

/// A list, and when it began.
type Listing = (Instant, Result<Vec<Resource>>);

impl TagCache {
    /// Shares a global kind's list among all the scans that began before it did.
    pub(super) async fn global_list(
        &self,
        cloud: &dyn Cloud,
        kind: &'static Kind,
        query: &Query,
        scan_began: Instant,
    ) -> Result<Vec<Resource>> {
        let slot = self.global_lists.borrow_mut().entry(kind.name).or_default().clone();
        let mut latest = slot.lock().await;
        match latest.as_ref().filter(|(began, _)| *began >= scan_began) {
            Some((_, listed)) => listed.clone(),
            None => latest.insert((Instant::now(), cloud.list(kind, query).await)).1.clone(),
        }
    }

    pub(super) fn failed_bulk_reads(&self) -> Vec<Failure> {
        self.failed_bulk_reads.borrow().values().cloned().collect()
    }

    pub(super) fn note_failed_search_for_users(&self, kind: &'static Kind, failure: Failure) {
        self.cannot_find_users.borrow_mut().insert(kind.name);
        self.failed_bulk_reads.borrow_mut().insert(failure.operation.clone(), failure);
    }

    pub(super) fn may_find_users(&self, kind: &Kind) -> bool {
        !self.cannot_find_users.borrow().contains(kind.name)
    }

    /// Settles the plain strangers with one paged read.
    async fn rule_out_strangers(
        &self,
        cloud: &dyn Cloud,
        kind: &'static Kind,
        listed: &[Resource],
        targets: &[Target],
    ) {
        let Some(bulk) = cloud.abilities(kind).bulk else { return };
        let turn = if kind.global {
            self.bulk_turns.borrow_mut().entry(kind.name).or_default().clone()
        } else {
            Rc::default()
        };
        let _turn = turn.lock().await;
        let unknown: Vec<&Resource> =
            listed.iter().filter(|it| !self.tags.borrow().contains_key(&(it.id.clone(), it.created))).collect();
        if unknown.len() < WORTH_A_BULK_READ {
            return;
        }
        let mut found = match cloud.tags_in_bulk(kind).await {
            Ok(found) => found,
            Err(failure) => {
                return drop(self.failed_bulk_reads.borrow_mut().insert(failure.operation.clone(), failure));
            }
        };
        for resource in unknown {
            if let Some(tags) = strangers_tags(resource, found.remove(&resource.id), bulk, targets, Timestamp::now()) {
                self.searched.borrow_mut().extend((bulk == Bulk::Search).then(|| resource.id.clone()));
                self.tags
                    .borrow_mut()
                    .insert((resource.id.clone(), resource.created), Rc::new(OnceCell::from(Ok(Some(tags)))));
            }
        }
    }

    /// Leaves out what is gone. One that cannot be read is unread, and does not fail the others.
    pub(super) async fn fill(
        &self,
        cloud: &dyn Cloud,
        kind: &'static Kind,
        mut listed: Vec<Resource>,
        targets: &[Target],
        memory: &Memory,
    ) -> Result<Vec<Resource>> {
        self.rule_out_strangers(cloud, kind, &listed, targets).await;
        listed.sort_by_cached_key(|resource| !is_named_like(resource, targets));
        let (total, mut told) = (listed.len(), Instant::now());
        let reads =
            stream::iter(listed).map(async |resource| (self.read(cloud, &resource, targets, memory).await, resource));
        let (mut reads, mut filled) = (reads.buffer_unordered(READS_AT_ONCE).enumerate(), Vec::new());
        while let Some((done, (answer, resource))) = reads.next().await {
            if told.elapsed() >= PROGRESS_EVERY {
                told = Instant::now();
                tracing::info!("reading the tags of each {}: {done} of {total}", kind.name);
            }
            match answer {
                Ok(Some(tags)) if self.searched.borrow().contains(&resource.id) => {
                    filled.push(Resource { tags, hidden: Hidden::TagsFromSearch, ..resource })
                }
                Ok(Some(tags)) => filled.push(Resource { tags, ..resource }),
                Ok(None) => {}
                Err(failure) if failure.class == Class::Credentials => return Err(failure),
                Err(failure) => filled.push(Resource { unread: Some(failure), ..resource }),
            }
        }
        Ok(filled)
    }

    async fn read(&self, cloud: &dyn Cloud, resource: &Resource, targets: &[Target], memory: &Memory) -> Answer {
        let key = (resource.id.clone(), resource.created);
        let cell = self.tags.borrow_mut().entry(key.clone()).or_default().clone();
        let is_ours = |tags: &Tags| {
            let clusters: Vec<String> =
                tags.iter().filter_map(|(key, value)| Some(marks::from_tag(key, value)?.cluster)).collect();
            targets.iter().any(|target| {
                let given = target.reach.gives(resource);
                given
                    || target.reach.has_all_tags(tags)
                    || clusters.iter().any(|cluster| target.reach.is_named(cluster))
            })
        };
        let stale = cell.get().is_some_and(|answer| match answer {
            Ok(Some(tags)) => is_ours(tags) || resource.named_for.is_some() || memory.is_watching(&resource.id),
            // What was made anew under the same id has a new date, if its kind has dates or unique ids.
            Ok(None) => resource.created.is_none() && !resource.kind.has_unique_ids,
            Err(failure) => failure.class == Class::Transient,
        });
        let cell = if stale { Rc::default() } else { cell };
        self.tags.borrow_mut().insert(key, cell.clone());
        cell.get_or_init(|| cloud.read_tags(resource)).await.clone()
    }
}

fn is_named_like(resource: &Resource, targets: &[Target]) -> bool {
    targets.iter().flat_map(Target::names).any(|name| resource.names().any(|its| its.contains(name)))
}

/// Its tags, if a bulk read is enough to know them. Its own service is asked about all that may matter.
fn strangers_tags(
    resource: &Resource,
    found: Option<Tags>,
    bulk: Bulk,
    targets: &[Target],
    now: Timestamp,
) -> Option<Tags> {
    if bulk == Bulk::Own {
        return found;
    }
    let is_old = resource.created.is_some_and(|created| now.duration_since(created) > LONGEST_SEARCH_LAG);
    let tags = found.or(is_old.then(Tags::new))?;
    let is_telling = |(key, value): (&String, &String)| {
        marks::from_tag(key, value).is_some() || targets.iter().any(|target| target.reach.is_named(value))
    };
    (!is_named_like(resource, targets) && !tags.iter().any(is_telling)).then_some(tags)
}
