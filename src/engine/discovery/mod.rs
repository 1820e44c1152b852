//! Fills an inventory through server-side filters: the marks first, then whatever they lead to.
//!
//! A failed or denied list is recorded as a gap, never as an empty list.

mod leads;
mod related;
mod scanning;
mod shared;
mod tags;
mod users;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::rc::Rc;

use async_trait::async_trait;
use futures::future::join;
use tokio::time::Instant;

use crate::engine::cloud::{Cloud, Query, Search};
use crate::model::inventory::{Findings, Gap, Inventory};
use crate::model::kind::Kind;
use crate::model::memory::Memory;
use crate::model::target::Target;

use scanning::{Question, Scanning};
pub use shared::SharedScanner;
pub use tags::TagCache;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// Leaves the slow lists pending, so that the regional deletes can start.
    Quick,
    Full,
}

#[derive(Clone)]
pub struct Scan {
    /// Nothing in it is older than this.
    pub started: Instant,
    pub inventory: Rc<Inventory>,
    asked: Asked,
}

/// What the engine gets its scans from.
#[async_trait(?Send)]
pub trait Scanner {
    async fn scan(&self, memory: Memory, depth: Depth) -> Scan;
    /// Adds the next of the lists that a quick scan left pending: the rest of the records, then the slow kinds.
    async fn deepen(&self, scan: Scan, memory: Memory) -> Scan;
}

/// The questions already put, as (kind, sort of question, subject).
type Asked = HashSet<(&'static str, &'static str, String)>;

pub struct Discovery {
    pub cloud: Rc<dyn Cloud>,
    pub targets: Vec<Target>,
    pub skipped: BTreeSet<&'static str>,
    /// Lists everything, for a sweep.
    pub whole_region: bool,
    pub cache: Rc<TagCache>,
    /// When its scan counts as begun, if several regions' scans are to share their global lists.
    pub not_before: Option<Instant>,
}

#[async_trait(?Send)]
impl Scanner for Discovery {
    async fn scan(&self, memory: Memory, depth: Depth) -> Scan {
        // With nothing to leave pending, a quick scan would only miss the slow kinds that use what it finds.
        let has_slow_lists = self.cloud.kinds().into_iter().any(|kind| kind.is_slow_to_find() && self.wants(kind));
        let depth = if has_slow_lists { depth } else { Depth::Full };
        let started = self.not_before.unwrap_or_else(Instant::now);
        let mut scanning = self.scanning(&memory, started, depth, Findings::default(), Asked::new());
        for kind in self.cloud.kinds() {
            if self.skipped.contains(kind.name) && !kind.is_guard() {
                scanning.findings.gaps.insert(kind.name, (kind, Gap::Skipped));
            } else if depth == Depth::Quick && kind.is_slow_to_find() && self.wants(kind) {
                scanning.findings.gaps.insert(kind.name, (kind, Gap::Pending));
            }
        }
        // EC2's chain of calls and the other services' lists run side by side.
        let mut others = self.scanning(&memory, started, depth, scanning.findings.clone(), Asked::new());
        let unfiltered = others.unfiltered_lists();
        join(scanning.follow_ec2(), others.ask(unfiltered)).await;
        scanning.absorb(others);
        scanning.finish().await
    }

    async fn deepen(&self, scan: Scan, memory: Memory) -> Scan {
        let pending = scan.inventory.findings.gaps.values().filter(|(_, gap)| matches!(gap, Gap::Pending));
        let half_listed: Vec<&Kind> = pending.map(|(kind, _)| *kind).filter(|kind| !kind.is_slow_to_find()).collect();
        let depth = if half_listed.is_empty() { Depth::Full } else { Depth::Quick };
        let mut scanning = self.scanning(&memory, scan.started, depth, scan.inventory.findings.clone(), scan.asked);
        scanning
            .findings
            .gaps
            .retain(|_, (kind, gap)| !matches!(gap, Gap::Pending) || (depth == Depth::Quick && kind.is_slow_to_find()));
        scanning.findings.resources.retain(|_, resource| !half_listed.contains(&resource.kind));
        let mut questions = scanning.unfiltered_lists();
        questions.extend(half_listed.into_iter().map(|kind| Question::List(kind, Query::Marked(self.search()))));
        scanning.ask(questions).await;
        scanning.finish().await
    }
}

impl Discovery {
    pub fn of(cloud: Rc<dyn Cloud>, target: &Target, cache: Rc<TagCache>) -> Self {
        Self {
            cloud,
            targets: vec![target.clone()],
            skipped: target.skipped.clone(),
            whole_region: false,
            cache,
            not_before: None,
        }
    }

    fn scanning<'s>(
        &'s self,
        memory: &'s Memory,
        started: Instant,
        depth: Depth,
        findings: Findings,
        asked: Asked,
    ) -> Scanning<'s> {
        Scanning {
            discovery: self,
            kinds: self.cloud.kinds(),
            memory,
            started,
            depth,
            findings,
            asked,
            wanted: BTreeMap::new(),
            kept: Vec::new(),
        }
    }

    fn search(&self) -> Search {
        let mut search = Search::default();
        for target in self.targets.iter().filter(|_| !self.whole_region) {
            search.clusters.extend(target.names().iter().cloned());
            search.tags.extend(target.reach.also_tagged.clone());
        }
        search
    }

    /// Whether a kind outside EC2 is listed without anything having led to it.
    fn wants(&self, kind: &Kind) -> bool {
        !self.skipped.contains(kind.name)
            && (self.whole_region || self.targets.iter().any(|target| target.reach.lists(kind)))
    }
}
