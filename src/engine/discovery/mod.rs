//! Fills an inventory: first by the target's ownership tags, then by whatever those lead to.
//!
//! A scan goes in rounds. `wanted` says, from what has been found so far, which reads are needed, and `reading` makes
//! those that are new. The scan ends when a round wants nothing new. Every read's result is recorded, so a failed
//! list is never taken for an empty one.

mod reading;
mod shared;
mod tags;
#[cfg(test)]
mod tests;
mod wanted;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use async_trait::async_trait;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use jiff::Timestamp;
use tokio::time::Instant;

use crate::engine::cloud::Cloud;
use crate::model::inventory::{Findings, Inventory};
use crate::model::kind::{Found, Kind};
use crate::model::memory::Memory;
use crate::model::reads::{Known, Purpose, Read};
use crate::model::target::Target;

pub use shared::SharedScanner;
pub use tags::TagCache;
pub use wanted::{Subject, wanted};

/// How much a scan reads. What it leaves out, it records as postponed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    /// Enough for the slow regional deletes to start.
    Quick,
    /// Also what load balancers and public addresses wait for, such as every DNS record.
    Records,
    /// Also what can take minutes in a big account, such as IAM and the other regions.
    Full,
}

impl Depth {
    /// The least depth at which a scan makes this read.
    fn of(read: &Read, purpose: Purpose) -> Self {
        match read {
            Read::Lookalikes | Read::Namesakes(_) | Read::UsersElsewhere => Self::Full,
            _ if read.kind().is_some_and(Kind::is_slow_to_find) => Self::Full,
            Read::Links(..) if purpose == Purpose::Guard => Self::Records,
            Read::All(kind) | Read::Children(kind, _) if kind.is_record() => Self::Records,
            _ => Self::Quick,
        }
    }
}

#[derive(Clone)]
pub struct Scan {
    /// When the scan began. Every answer in it is at least this fresh.
    pub started: Instant,
    /// The same moment by the calendar, for comparing with AWS's creation times.
    pub date: Timestamp,
    pub inventory: Rc<Inventory>,
}

/// What the engine gets its scans from.
#[async_trait(?Send)]
pub trait Scanner {
    async fn scan(&self, memory: Memory, depth: Depth) -> Scan;
    /// Takes a quick scan to the next depth at which it has postponed a read.
    async fn deepen(&self, scan: Scan, memory: Memory) -> Scan;
}

pub struct Discovery {
    pub cloud: Rc<dyn Cloud>,
    pub subject: Subject,
    pub cache: Rc<TagCache>,
    /// A common start time, which lets the scans of several regions share their IAM and Route 53 lists.
    pub not_before: Option<Instant>,
}

#[async_trait(?Send)]
impl Scanner for Discovery {
    async fn scan(&self, memory: Memory, depth: Depth) -> Scan {
        self.scan_with(&self.for_each_target(memory), depth).await
    }

    async fn deepen(&self, scan: Scan, memory: Memory) -> Scan {
        let mut findings = scan.inventory.findings.clone();
        let depth = findings.reads.postponed().map(|read| Depth::of(read, Purpose::Guard)).min().unwrap_or(Depth::Full);
        findings.reads.forget_postponed();
        let memories = self.for_each_target(memory);
        Scan { inventory: self.complete(findings, &memories, depth, scan.started).await, ..scan }
    }
}

impl Discovery {
    pub fn of(cloud: Rc<dyn Cloud>, target: &Target, cache: Rc<TagCache>) -> Self {
        let subject = Subject {
            targets: vec![target.clone()],
            skipped: target.skipped.clone(),
            whole_region: false,
            also_lists: Vec::new(),
        };
        Self { cloud, subject, cache, not_before: None }
    }

    fn for_each_target(&self, memory: Memory) -> Vec<Rc<Memory>> {
        std::iter::repeat_n(Rc::new(memory), self.subject.targets.len()).collect()
    }

    async fn scan_with(&self, memories: &[Rc<Memory>], depth: Depth) -> Scan {
        let kinds = self.cloud.kinds().into_iter().map(|kind| (kind, self.cloud.abilities(kind))).collect();
        let findings = Findings { kinds: Rc::new(kinds), ..Findings::default() };
        let (started, date) = (self.not_before.unwrap_or_else(Instant::now), self.cloud.now());
        Scan { started, date, inventory: self.complete(findings, memories, depth, started).await }
    }

    /// Reads until nothing that was found leads to anything more.
    async fn complete(
        &self,
        mut findings: Findings,
        memories: &[Rc<Memory>],
        depth: Depth,
        started: Instant,
    ) -> Rc<Inventory> {
        // Whole lists take several calls in a row, so the rounds of EC2's quick reads go on beside them.
        let (mut lists, mut under_way) = (FuturesUnordered::new(), BTreeSet::new());
        loop {
            let inventory = Inventory::new(findings.clone());
            let mut due = BTreeMap::new();
            for (read, purpose) in wanted(&self.subject, &inventory, memories, depth) {
                findings.reads.raise(&read, purpose);
                if findings.reads.get(&read) == Known::NotAsked {
                    due.insert(read, purpose);
                }
            }
            let (now, later): (BTreeMap<_, _>, BTreeMap<_, _>) =
                due.into_iter().partition(|(read, purpose)| Depth::of(read, *purpose) <= depth);
            if now.is_empty() && lists.is_empty() {
                later.into_iter().for_each(|(read, purpose)| findings.reads.record(read, Known::NotAsked, purpose));
                return Rc::new(logged(Inventory::new(findings), depth, started));
            }
            let mut round = Vec::new();
            for batch in reading::batches(now, &under_way) {
                if batch.reads.keys().any(is_whole_list) {
                    under_way.extend(batch.reads.keys().cloned());
                    lists.push(self.read(batch, None, started).boxed_local());
                } else {
                    let resource = batch.resource(&inventory);
                    round.push(self.read(batch, resource, started));
                }
            }
            let mut answers = Vec::new();
            if round.is_empty() {
                answers = lists.by_ref().collect().await;
            }
            let mut round = std::pin::pin!(futures::future::join_all(round));
            loop {
                tokio::select! {
                    biased;
                    Some(answer) = lists.next() => answers.push(answer),
                    more = &mut round => break answers.extend(more),
                }
            }
            for (batch, _) in &answers {
                under_way.retain(|read| !batch.reads.contains_key(read));
            }
            reading::absorb(&self.subject, &mut findings, answers);
        }
    }
}

fn is_whole_list(read: &Read) -> bool {
    match read {
        Read::All(kind) | Read::Likely(kind) => !matches!(kind.found, Found::InVpc | Found::ByTag),
        Read::Lookalikes | Read::Namesakes(_) | Read::UsersElsewhere => true,
        _ => false,
    }
}

fn logged(inventory: Inventory, depth: Depth, started: Instant) -> Inventory {
    let reads = &inventory.findings.reads;
    for (read, failure, purpose) in reads.failures() {
        tracing::debug!(?read, ?purpose, code = ?failure.code, "the scan failed to read");
    }
    let (found, postponed) = (inventory.all().len(), reads.postponed().count());
    tracing::debug!(?depth, found, reads = reads.len(), postponed, took = ?started.elapsed(), "a scan has ended");
    inventory
}
