//! Reads the tags of kinds whose lists omit them. A stranger's are read once a run, ours at every scan.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use futures::{StreamExt, stream};
use jiff::Timestamp;
use tokio::sync::{Mutex, OnceCell};
use tokio::time::Instant;

use crate::engine::cloud::{Cloud, Query};
use crate::model::failure::{Class, Result};
use crate::model::kind::Kind;
use crate::model::marks;
use crate::model::memory::Memory;
use crate::model::resource::{Resource, Tags};
use crate::model::target::Target;

const READS_AT_ONCE: usize = 16;

/// The creation time tells a resource from a later one of the same name.
type Key = (String, Option<Timestamp>);
type Answer = Result<Option<Tags>>;

/// One serves all the regions of an account.
#[derive(Default)]
pub struct TagCache {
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

    /// Leaves out what is gone. One that cannot be read is unread, and does not fail the others.
    pub(super) async fn fill(
        &self,
        cloud: &dyn Cloud,
        listed: Vec<Resource>,
        targets: &[Target],
        memory: &Memory,
    ) -> Result<Vec<Resource>> {
        let reads =
            stream::iter(listed).map(async |resource| (self.read(cloud, &resource, targets, memory).await, resource));
        let mut filled = Vec::new();
        for (answer, resource) in reads.buffer_unordered(READS_AT_ONCE).collect::<Vec<_>>().await {
            match answer {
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
            Ok(Some(tags)) => is_ours(tags) || resource.named_for.is_some() || memory.sought.contains_key(&resource.id),
            // What was made anew under the same id has a new date, if its kind has dates or unique ids.
            Ok(None) => resource.created.is_none() && !resource.kind.has_unique_ids,
            Err(failure) => failure.class == Class::Transient,
        });
        let cell = if stale { Rc::default() } else { cell };
        self.tags.borrow_mut().insert(key, cell.clone());
        cell.get_or_init(|| cloud.read_tags(resource)).await.clone()
    }
}
