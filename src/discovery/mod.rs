//! Fills an inventory through server-side filters: the marks first, then whatever they lead to.
//!
//! A failed or denied list is recorded as a gap, never as an empty list.

mod leads;
mod shared;
mod survey;
mod tags;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::rc::Rc;

use async_trait::async_trait;
use futures::future::join;
use tokio::time::Instant;

use crate::cloud::{Cloud, Search};
use crate::inventory::{Findings, Gap, Inventory};
use crate::kind::{Kind, Role};
use crate::target::{Memory, Selector, Target};

pub use shared::SharedLooker;
use survey::Survey;
pub use tags::TagCache;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// Leaves the slow lists pending, so that the regional deletes can start.
    Quick,
    Full,
}

#[derive(Clone)]
pub struct Look {
    /// Nothing in it is older than this.
    pub started: Instant,
    pub inventory: Rc<Inventory>,
    asked: Asked,
}

/// What the engine gets its looks from.
#[async_trait(?Send)]
pub trait Looker {
    async fn look(&self, memory: Memory, depth: Depth) -> Look;
    /// Adds the slow lists to a quick look.
    async fn deepen(&self, look: Look, memory: Memory) -> Look;
}

/// The questions already put, as (kind, sort of question, subject).
type Asked = HashSet<(&'static str, &'static str, String)>;

pub struct Discovery<'a> {
    pub cloud: &'a dyn Cloud,
    pub targets: Vec<Target>,
    pub skipped: BTreeSet<&'static str>,
    /// Lists everything, for a sweep.
    pub whole_region: bool,
    pub cache: &'a TagCache,
    /// When its look counts as begun, if several regions' looks are to share their global lists.
    pub not_before: Option<Instant>,
}

#[async_trait(?Send)]
impl Looker for Discovery<'_> {
    async fn look(&self, memory: Memory, depth: Depth) -> Look {
        let started = self.not_before.unwrap_or_else(Instant::now);
        let mut survey = self.survey(&memory, started, depth, Findings::default(), Asked::new());
        for kind in self.cloud.kinds() {
            if self.skipped.contains(kind.name) && !kind.is_guard() {
                survey.findings.gaps.insert(kind.name, (kind, Gap::Skipped));
            } else if depth == Depth::Quick && kind.is_slow_to_find() && self.wants(kind) {
                survey.findings.gaps.insert(kind.name, (kind, Gap::Pending));
            }
        }
        // EC2's chain of calls and the other services' lists run side by side.
        let mut others = self.survey(&memory, started, depth, survey.findings.clone(), Asked::new());
        let unfiltered = others.unfiltered_lists();
        join(survey.follow_ec2(), others.ask(unfiltered)).await;
        survey.absorb(others);
        survey.finish().await
    }

    async fn deepen(&self, look: Look, memory: Memory) -> Look {
        let mut survey = self.survey(&memory, look.started, Depth::Full, look.inventory.findings.clone(), look.asked);
        survey.findings.gaps.retain(|_, (_, gap)| !matches!(gap, Gap::Pending));
        let slow = survey.unfiltered_lists();
        survey.ask(slow).await;
        survey.finish().await
    }
}

impl<'a> Discovery<'a> {
    pub fn of(cloud: &'a dyn Cloud, target: &Target, cache: &'a TagCache) -> Self {
        Self {
            cloud,
            targets: vec![target.clone()],
            skipped: target.skipped.clone(),
            whole_region: false,
            cache,
            not_before: None,
        }
    }

    fn survey<'s>(
        &'s self,
        memory: &'s Memory,
        started: Instant,
        depth: Depth,
        findings: Findings,
        asked: Asked,
    ) -> Survey<'s> {
        Survey {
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
            if let Selector::Cluster { also_tagged, .. } = &target.selector {
                search.tags.extend(also_tagged.clone());
            }
        }
        search
    }

    /// Whether a kind outside EC2 is listed without anything having led to it.
    fn wants(&self, kind: &Kind) -> bool {
        let for_target = |target: &Target| match &target.selector {
            Selector::Cluster { controller_leftovers: false, .. } => true,
            Selector::Cluster { .. } => matches!(kind.role, Role::Balancing | Role::ControlPlane),
            Selector::Vpc(_) => matches!(kind.role, Role::Balancing | Role::Launcher),
            Selector::Group { .. } | Selector::Resources(_) => false,
        };
        !self.skipped.contains(kind.name) && (self.whole_region || self.targets.iter().any(for_target))
    }
}
