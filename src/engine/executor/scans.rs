//! Starts each scan, and turns it into a new plan or the end of the run.

use std::collections::BTreeSet;
use std::ops::ControlFlow::{self, Break, Continue};
use std::time::Duration;

use futures::FutureExt;
use tokio::time::Instant;

use super::clock::{Remaining, lists_lag_for};
use super::{Executor, Occasion};
use crate::engine::Event;
use crate::engine::discovery::Scan;
use crate::model::error::{Error, Exit};
use crate::model::failure::Class;
use crate::model::inventory::Idx;
use crate::model::kind::Kind;
use crate::model::resource::Resource;
use crate::model::verdict::GivenUp;
use crate::rules::laws::refusal::{COMEBACKS, MANAGED_CLEANUP_TIMEOUT, why_it_persists};
use crate::rules::laws::unknown;
use crate::rules::plan::{Action, StepKey, Work};

impl Executor<'_> {
    fn is_at_rest(&self) -> bool {
        self.in_flight.is_empty() && self.watch.is_empty()
    }

    /// None while a scan is under way.
    pub(super) fn next_scan(&self) -> Option<Instant> {
        self.scans.is_empty().then(|| self.clock.next_scan(self.is_at_rest(), self.watch.only_updates_since()))
    }

    pub(super) fn scan(&mut self) {
        let occasion = if self.is_at_rest() { Occasion::AtRest } else { Occasion::MidRun };
        tracing::debug!(?occasion, "scanning again");
        self.clock.scan_began(occasion == Occasion::AtRest);
        let (scanner, memory) = (self.run.setup.scanner.clone(), self.run.memory.clone());
        self.scans.push(async move { (occasion, scanner.scan(memory).await) }.boxed_local());
    }

    /// Holds the last scan back until AWS's lists can show whatever was made along with these of the target's resources.
    pub(super) fn wait_for_lists(&mut self, is_new: impl Fn(Idx) -> bool) {
        let (inventory, setup) = (&self.run.view.scan.inventory, &self.run.setup);
        let new = self.run.view.verdicts.claims().ours().filter(|&at| is_new(at));
        let Some(newest) = new.map(|at| inventory[at].created).max() else { return };
        let age = newest.map(|born| Duration::try_from(setup.cloud.now().duration_since(born)).unwrap_or_default());
        let lag = lists_lag_for(setup.creation_lag, age);
        // A resource that was named by its id has no siblings that could still appear.
        if self.run.target().scope().follows_cluster() && !lag.is_zero() {
            self.clock.lists_lag_until(Instant::now() + lag);
        }
    }

    pub(super) fn scanned(&mut self, occasion: Occasion, scan: Scan) -> ControlFlow<()> {
        self.clock.scan_ended(Instant::now());
        if unknown::is_unusable(&scan.inventory) {
            let is_transient = scan.inventory.findings.reads.failures().all(|(_, it, _)| it.class == Class::Transient);
            if is_transient && occasion != Occasion::AtRest {
                return Continue(());
            }
            self.run.errors.extend(unknown::search_errors(&scan.inventory));
            return Break(());
        }
        self.adopt(occasion, scan)?;
        self.report_status();
        if occasion != Occasion::AtRest {
            return Continue(());
        }
        let remaining = self.remaining();
        let may_stop = self.clock.may_stop(self.run.view.scan.started, Instant::now(), remaining);
        tracing::debug!(?remaining, may_stop, "judged a scan that began at rest");
        if may_stop { Break(()) } else { Continue(()) }
    }

    fn remaining(&self) -> Remaining {
        match self.run.schedule.steps() {
            [] if self.run.view.verdicts.is_blocked() => Remaining::OnlyBlocked,
            [] => Remaining::Nothing,
            steps if steps.iter().any(|step| self.finished.contains_key(&step.key())) => Remaining::RepeatedSteps,
            _ => Remaining::NewSteps,
        }
    }

    fn adopt(&mut self, occasion: Occasion, scan: Scan) -> ControlFlow<()> {
        let (earlier, ledger) = (&self.run.view, &self.run.ledger);
        let makers = earlier.verdicts.claims().ours().map(|at| &earlier.scan.inventory[at]);
        let vanished = makers.filter(|it| it.kind.makes_things() && scan.inventory.find(&it.id).is_none());
        if vanished.filter(|it| !ledger.get(&it.id).is_some_and(|progress| progress.is_seen_gone)).count() > 0 {
            self.clock.maker_ended(Instant::now());
        }
        let unknown: BTreeSet<Idx> = scan.inventory.all().filter(|&at| !ledger.knows(&scan.inventory[at])).collect();
        self.replan(scan.clone())?;
        self.wait_for_lists(|at| unknown.contains(&at));
        let new = unknown.into_iter().filter(|&at| self.run.view.verdicts.goes(at));
        let new: Vec<&Resource> = new.map(|at| &*scan.inventory[at]).collect();
        if !new.is_empty() {
            self.progress.event(Event::Found(new.len()));
        }
        if self.give_up_on_comebacks(if occasion == Occasion::AtRest { &new } else { &[] }) {
            self.replan(scan)?;
        }
        Continue(())
    }

    fn replan(&mut self, scan: Scan) -> ControlFlow<()> {
        // A step that finished less than `settle` before the scan may not show in it yet, so it counts as done.
        // An older step that is still in the plan did not have its effect, and is sent again.
        let (finished, started, settle) = (&self.finished, scan.started, self.run.setup.settle);
        let is_done = |key: &StepKey| finished.get(key).is_some_and(|&at| at + settle >= started);
        if let Err(refusal) = self.run.replan(scan, is_done) {
            self.run.errors.push(Error::from(refusal).exiting(Exit::Incomplete));
            return Break(());
        }
        let schedule = &self.run.schedule;
        for (_, step, _) in schedule.unfinished().filter(|(key, ..)| **key != StepKey::Gate) {
            self.run.ledger.update(&step.subject().id, |progress| progress.is_seen_gone = false);
        }
        self.in_flight.retain(|key| schedule.may_run(key));
        self.watch.retain(|key| schedule.may_run(key));
        Continue(())
    }

    /// Stops chasing resources that are recreated, or that stay although AWS accepts their delete. True if any did.
    fn give_up_on_comebacks(&mut self, new: &[&Resource]) -> bool {
        let kinds: BTreeSet<&'static Kind> = new.iter().map(|resource| resource.kind).collect();
        for kind in kinds.into_iter().filter(|kind| self.run.ledger.has_deleted_a(kind)) {
            *self.comebacks.entry(kind).or_default() += 1;
        }
        let remade = new.iter().filter(|resource| self.comebacks.get(resource.kind) >= Some(&COMEBACKS));
        let repeated = self.run.schedule.unfinished().filter_map(|(key, step, _)| {
            let since = self.tries.get(key).filter(|tries| tries.accepted >= COMEBACKS)?.first_accepted?;
            let was_seen_undone = matches!(step.work, Work::Act(Action::Revoke(..) | Action::Unroute(..)));
            Some((step.subject().id.clone(), why_it_persists(step.subject(), was_seen_undone, since.elapsed())?))
        });
        let overdue = self.watch.overdue_managed_resources(&self.run.view.scan.inventory, MANAGED_CLEANUP_TIMEOUT);
        let mut lost: Vec<_> = remade.map(|resource| (resource.id.clone(), GivenUp::Remade)).collect();
        lost.extend(repeated.chain(overdue.map(|id| (id, GivenUp::Orphaned))));
        let any = !lost.is_empty();
        self.run.memory.given_up.extend(lost);
        any
    }
}
