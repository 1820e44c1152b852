//! Fills an inventory: first by the target's ownership tags, then by whatever those lead to.
//!
//! `wanted` says, from what has been found so far, which reads are needed, and `reading` makes those that are new. The
//! scan ends when nothing new is wanted. Every read's result is recorded, so a failed list is never taken for an empty
//! one.

mod reading;
mod shared;
mod tags;
#[cfg(test)]
mod tests;
mod wanted;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Duration;

use async_trait::async_trait;
use futures::StreamExt;
use futures::future::join_all;
use futures::stream::FuturesUnordered;
use jiff::Timestamp;
use tokio::time::{Instant, timeout_at};

use crate::engine::cloud::Cloud;
use crate::model::inventory::{Findings, Inventory};
use crate::model::memory::Memory;
use crate::model::reads::Known;
use crate::model::target::Target;

pub use shared::SharedScanner;
pub use tags::TagCache;
pub use wanted::{Subject, wanted};

/// Working out what is wanted takes time in a big account, so answers that arrive this close are taken together.
const TOGETHER: Duration = Duration::from_millis(30);

#[derive(Clone)]
pub struct Scan {
    /// When the scan began. Every answer that a delete depends on is at least this fresh.
    pub started: Instant,
    /// The same moment by the calendar, for comparing with AWS's creation times.
    pub date: Timestamp,
    pub inventory: Rc<Inventory>,
}

/// What the engine gets its scans from.
#[async_trait(?Send)]
pub trait Scanner {
    async fn scan(&self, memory: Memory) -> Scan;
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
    async fn scan(&self, memory: Memory) -> Scan {
        let memory = Rc::new(memory);
        self.scan_with(&vec![memory; self.subject.targets.len()]).await
    }
}

impl Discovery {
    pub fn of(cloud: Rc<dyn Cloud>, target: &Target, cache: Rc<TagCache>) -> Self {
        let subject = Subject {
            targets: vec![target.clone()],
            skipped: target.skipped.clone(),
            excluded_regions: target.excluded_regions.clone(),
            ..Subject::default()
        };
        Self { cloud, subject, cache, not_before: None }
    }

    /// There is a memory for each target.
    async fn scan_with(&self, memories: &[Rc<Memory>]) -> Scan {
        let (started, date) = (self.not_before.unwrap_or_else(Instant::now), self.cloud.now());
        let inventory = Inventory::new(self.read_all(self.no_findings(), &BTreeSet::new(), memories, started).await);
        let reads = &inventory.findings.reads;
        for (read, failure, purpose) in reads.failures() {
            tracing::debug!(?read, ?purpose, code = ?failure.code, "the scan failed to read");
        }
        tracing::debug!(found = inventory.all().len(), reads = reads.len(), took = ?started.elapsed(), "a scan has ended");
        Scan { started, date, inventory: Rc::new(inventory) }
    }

    pub fn no_findings(&self) -> Findings {
        let kinds = self.cloud.kinds().into_iter().map(|kind| (kind, self.cloud.abilities(kind))).collect();
        Findings { region: self.cloud.region().to_owned(), kinds: Rc::new(kinds), ..Findings::default() }
    }

    /// Adds the reads that an earlier scan's findings lack, as if `gone` had been deleted. No delete may rest on this.
    pub async fn resume(&self, earlier: &Scan, findings: Findings, gone: &BTreeSet<String>) -> Scan {
        let findings = self.read_all(findings, gone, &[Rc::default()], earlier.started).await;
        Scan { inventory: Rc::new(Inventory::new(findings)), ..earlier.clone() }
    }

    /// Reads until nothing that was found leads to anything more.
    async fn read_all(
        &self,
        mut findings: Findings,
        gone: &BTreeSet<String>,
        memories: &[Rc<Memory>],
        started: Instant,
    ) -> Findings {
        let (mut rounds, mut under_way) = (FuturesUnordered::new(), BTreeSet::new());
        loop {
            for id in gone {
                findings.resources.remove(id);
                findings.indexed.remove(id);
            }
            let inventory = Inventory::new(findings.clone());
            let mut due = BTreeMap::new();
            for (read, purpose) in wanted(&self.subject, &inventory, memories) {
                findings.reads.raise(&read, purpose);
                if findings.reads.get(&read) == Known::NotAsked {
                    due.insert(read, purpose);
                }
            }
            for round in reading::rounds(due, &under_way) {
                under_way.extend(round.iter().flat_map(|batch| batch.reads.keys().cloned()));
                rounds.push(join_all(round.into_iter().map(|batch| {
                    let resource = batch.resource(&inventory);
                    self.read(batch, resource, started)
                })));
            }
            let Some(mut answers) = rounds.next().await else { return findings };
            let deadline = Instant::now() + TOGETHER;
            while let Ok(Some(more)) = timeout_at(deadline, rounds.next()).await {
                answers.extend(more);
            }
            let answers: Vec<_> = answers.into_iter().flatten().collect();
            for read in answers.iter().flat_map(|(batch, _)| batch.reads.keys()) {
                under_way.remove(read);
            }
            reading::absorb(&self.subject, &mut findings, answers);
        }
    }
}
