//! When to scan again, and what to make of each scan: a new plan, or the end of the run.

use std::ops::ControlFlow::{self, Break, Continue};

use futures::FutureExt;
use tokio::time::Instant;

use super::{Executor, Occasion, STALL};
use crate::engine::Event;
use crate::engine::discovery::{Depth, Scan};
use crate::model::error::{Error, Exit};
use crate::model::failure::Class;
use crate::model::resource::Resource;
use crate::model::verdict::GivenUp;
use crate::rules::laws::refusal::{COMEBACKS, LONGEST_ORPHANHOOD, why_it_persists};
use crate::rules::laws::unknown;
use crate::rules::plan::{Action, Work};

impl Executor<'_> {
    pub(super) fn want_scan(&mut self) {
        self.scan_wanted.get_or_insert(self.last_scan + self.scan_gap.peek());
    }

    fn is_at_rest(&self) -> bool {
        self.in_flight.is_empty() && self.watch.is_empty()
    }

    pub(super) fn next_scan(&self) -> Option<Instant> {
        if self.scanning || (self.deepening && self.is_at_rest()) {
            None
        } else if self.is_at_rest() {
            Some(self.rest_until.max(self.last_maker + self.run.setup.settle).max(self.listed_by))
        } else {
            Some(self.scan_wanted.unwrap_or(self.last_scan.max(self.last_change) + STALL))
        }
    }

    pub(super) fn scan(&mut self) {
        let occasion = if self.is_at_rest() { Occasion::AtRest } else { Occasion::MidRun };
        if self.scan_wanted.take().is_some() && occasion == Occasion::MidRun {
            self.scan_gap.next();
        }
        let depth = if self.deepening { Depth::Quick } else { Depth::Full };
        self.scanning = true;
        let (scanner, memory) = (self.run.setup.scanner.clone(), self.run.memory.clone());
        self.scans.push(async move { (occasion, scanner.scan(memory, depth).await) }.boxed_local());
    }

    pub(super) fn deepen(&mut self) {
        self.deepening = self.run.view.scan.inventory.is_pending();
        if self.deepening {
            let (scanner, scan, memory) =
                (self.run.setup.scanner.clone(), self.run.view.scan.clone(), self.run.memory.clone());
            self.scans.push(async move { (Occasion::Deepening, scanner.deepen(scan, memory).await) }.boxed_local());
        }
    }

    pub(super) fn scanned(&mut self, occasion: Occasion, scan: Scan) -> ControlFlow<()> {
        self.last_scan = Instant::now();
        if occasion == Occasion::Deepening {
            self.deepening = false;
        } else {
            self.scanning = false;
        }
        if unknown::is_unusable(&scan.inventory) {
            let passing = scan.inventory.failed_lists().all(|(_, failure)| failure.class == Class::Transient);
            if passing && occasion != Occasion::AtRest {
                return Continue(());
            }
            self.run.errors.extend(unknown::list_errors(&scan.inventory));
            return Break(());
        }
        let overtaken = scan.started < self.run.view.scan.started;
        if overtaken || (scan.inventory.is_pending() && !self.deepening && occasion != Occasion::Deepening) {
            self.run.recall_ties(&scan);
            self.scan_wanted = Some(Instant::now());
            return Continue(());
        }
        self.adopt(occasion, scan)?;
        if occasion == Occasion::Deepening {
            self.deepen();
        }
        self.report_status();
        let started = self.run.view.scan.started;
        let settle = self.run.setup.settle;
        if occasion != Occasion::AtRest || self.run.view.scan.inventory.is_pending() {
            return Continue(());
        }
        if !self.run.schedule.steps().is_empty() {
            // Either lists lag or things come back. Neither is helped by haste.
            if self.run.schedule.left() == 0
                || self.run.schedule.steps().iter().any(|step| self.finished.contains_key(&step.key()))
            {
                self.rest_until = Instant::now() + self.scan_gap.next();
            }
            return Continue(());
        }
        // A holder that this scan shows may have gone with our last delete.
        let unsettled =
            if self.run.view.verdicts.is_blocked() { self.last_change.max(self.last_maker) } else { self.last_maker };
        let trusted_from = (unsettled + settle).max(self.listed_by);
        self.rest_until = trusted_from;
        if started >= trusted_from { Break(()) } else { Continue(()) }
    }

    fn adopt(&mut self, occasion: Occasion, scan: Scan) -> ControlFlow<()> {
        let earlier = &self.run.view;
        let vanished = |at| {
            scan.inventory.find(&earlier.scan.inventory[at].id).is_none()
                && !self.run.ledger.gone.contains(&earlier.scan.inventory[at].id)
        };
        if earlier.verdicts.claims.ours().any(|at| earlier.scan.inventory[at].kind.makes_things() && vanished(at)) {
            self.last_maker = Instant::now();
        }
        let new: Vec<String> = scan
            .inventory
            .all()
            .map(|at| &scan.inventory[at])
            .filter(|it| !self.run.ledger.knows(it))
            .map(|it| it.id.clone())
            .collect();
        self.replan(scan.clone())?;
        let verdicts = &self.run.view.verdicts;
        let new: Vec<_> = new
            .iter()
            .filter_map(|id| scan.inventory.find(id))
            .filter(|&at| verdicts.goes(at))
            .map(|at| &*scan.inventory[at])
            .collect();
        if !new.is_empty() {
            self.progress.event(Event::Found(new.len()));
        }
        if self.give_up_on_comebacks(if occasion == Occasion::AtRest { &new } else { &[] }) {
            self.replan(scan)?;
        }
        Continue(())
    }

    fn replan(&mut self, scan: Scan) -> ControlFlow<()> {
        // A step that the scan may not reflect yet stays done. One that it ought to reflect is done again.
        let (finished, started, settle) = (&self.finished, scan.started, self.run.setup.settle);
        let is_done = |key: &str| finished.get(key).is_some_and(|&at| at + settle >= started);
        let inventory = scan.inventory.clone();
        if let Err(refusal) = self.run.replan(scan, is_done) {
            self.run.errors.push(Error::from(refusal).exiting(Exit::Incomplete));
            return Break(());
        }
        let unfinished: Vec<String> =
            self.run.schedule.unfinished().map(|(_, step, _)| step.subject().id.clone()).collect();
        for id in unfinished.iter().filter(|id| inventory.find(id).is_some()) {
            self.run.ledger.gone.remove(id);
        }
        let schedule = &self.run.schedule;
        self.in_flight.retain(|key| schedule.may_run(key));
        self.watch.retain(|key| schedule.may_run(key));
        Continue(())
    }

    /// Returns whether it gave up on anything.
    fn give_up_on_comebacks(&mut self, new: &[&Resource]) -> bool {
        let mut kinds: Vec<&'static str> = new.iter().map(|resource| resource.kind.name).collect();
        kinds.sort_unstable();
        kinds.dedup();
        for kind in kinds.into_iter().filter(|kind| self.run.ledger.has_deleted_a(kind)) {
            *self.comebacks.entry(kind).or_default() += 1;
        }
        let remade = new.iter().copied().filter(|resource| self.comebacks.get(resource.kind.name) >= Some(&COMEBACKS));
        let repeated = self.run.schedule.unfinished().filter_map(|(key, step, _)| {
            let since = self.tries.get(key).filter(|tries| tries.accepted >= COMEBACKS)?.first_accepted?;
            let was_seen_undone = matches!(step.work, Work::Act(Action::Revoke(..) | Action::Unroute(..)));
            Some((step.subject().id.clone(), why_it_persists(step.subject(), was_seen_undone, since.elapsed())?))
        });
        let orphans =
            self.watch.outstaying(&self.run.view.scan.inventory, LONGEST_ORPHANHOOD).map(|id| (id, GivenUp::Orphaned));
        let lost: Vec<(String, GivenUp)> =
            remade.map(|resource| (resource.id.clone(), GivenUp::Remade)).chain(repeated).chain(orphans).collect();
        let any = !lost.is_empty();
        self.run.memory.given_up.extend(lost);
        any
    }
}
