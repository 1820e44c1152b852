//! When to look again, and what to make of each look: a new plan, or the end of the run.

use std::ops::ControlFlow::{self, Break, Continue};
use std::time::Duration;

use futures::FutureExt;
use tokio::time::Instant;

use super::{Driver, Occasion, STALL};
use crate::discovery::{Depth, Look};
use crate::engine::{Event, add_list_failures, is_unusable};
use crate::failure::Class;
use crate::outcome::{Ending, Summary};
use crate::resource::facts::STATUS_REASON;
use crate::resource::{Resource, State};
use crate::target::GivenUp;

const LONGEST_LOOK_GAP: Duration = Duration::from_secs(30);
/// How often a thing may come back before the run stops chasing it.
const COMEBACKS: u32 = 5;

impl Driver<'_, '_> {
    pub(super) fn want_look(&mut self) {
        self.look_wanted.get_or_insert(self.last_look + self.look_gap);
    }

    fn is_at_rest(&self) -> bool {
        self.flights.is_empty() && self.watch.is_empty()
    }

    pub(super) fn next_look(&self) -> Option<Instant> {
        if self.looking || (self.deepening && self.run.schedule.steps().is_empty()) {
            None
        } else if self.is_at_rest() {
            Some(self.rest_until.max(self.last_maker + self.run.setup.settle))
        } else {
            Some(self.look_wanted.unwrap_or(self.last_look.max(self.last_change) + STALL))
        }
    }

    pub(super) fn look(&mut self) {
        let occasion = if self.is_at_rest() { Occasion::AtRest } else { Occasion::MidRun };
        if self.look_wanted.take().is_some() && occasion == Occasion::MidRun {
            self.widen_gap();
        }
        let depth = if self.deepening { Depth::Quick } else { Depth::Full };
        self.looking = true;
        self.looks.push(
            self.run.setup.looker.look(self.run.memory.clone(), depth).map(move |look| (occasion, look)).boxed_local(),
        );
    }

    fn widen_gap(&mut self) {
        self.look_gap = (self.look_gap * 2).min(LONGEST_LOOK_GAP);
    }

    pub(super) fn deepen(&mut self) {
        self.deepening = self.run.view.look.inventory.is_pending();
        if self.deepening {
            let deeper = self.run.setup.looker.deepen(self.run.view.look.clone(), self.run.memory.clone());
            self.looks.push(deeper.map(|look| (Occasion::Deepening, look)).boxed_local());
        }
    }

    pub(super) fn looked(&mut self, occasion: Occasion, look: Look) -> ControlFlow<()> {
        self.last_look = Instant::now();
        if occasion == Occasion::Deepening {
            self.deepening = false;
        } else {
            self.looking = false;
        }
        if is_unusable(&look) {
            let passing = look.inventory.failed_lists().all(|(_, failure)| failure.class == Class::Transient);
            if passing && occasion != Occasion::AtRest {
                return Continue(());
            }
            let mut summary = Summary::default();
            add_list_failures(&look, &mut summary);
            self.run.problems.extend(summary.errors.into_iter().map(|problem| (Ending::Failed, problem)));
            return Break(());
        }
        let overtaken = look.started < self.run.view.look.started;
        if overtaken || (look.inventory.is_pending() && !self.deepening) {
            self.look_wanted = Some(Instant::now());
            return Continue(());
        }
        self.adopt(occasion, look)?;
        self.report_status();
        let started = self.run.view.look.started;
        let settle = self.run.setup.settle;
        if occasion != Occasion::AtRest || self.run.view.look.inventory.is_pending() {
            return Continue(());
        }
        if !self.run.schedule.steps().is_empty() {
            // Either lists lag or things come back. Neither is helped by haste.
            if self.run.schedule.left() == 0
                || self.run.schedule.steps().iter().any(|step| self.finished.contains_key(&step.key()))
            {
                self.rest_until = Instant::now() + self.look_gap;
                self.widen_gap();
            }
            return Continue(());
        }
        // A holder that this look shows may have gone with our last delete.
        let unsettled =
            if self.run.view.verdicts.is_blocked() { self.last_change.max(self.last_maker) } else { self.last_maker };
        let trusted_from = unsettled + settle;
        self.rest_until = trusted_from;
        if started >= trusted_from { Break(()) } else { Continue(()) }
    }

    fn adopt(&mut self, occasion: Occasion, look: Look) -> ControlFlow<()> {
        let earlier = &self.run.view;
        let vanished = |at| {
            look.inventory.find(&earlier.look.inventory[at].id).is_none()
                && !self.run.ledger.gone.contains(&earlier.look.inventory[at].id)
        };
        if earlier.verdicts.claims.ours().any(|at| earlier.look.inventory[at].kind.makes_things() && vanished(at)) {
            self.last_maker = Instant::now();
        }
        let new: Vec<String> = look
            .inventory
            .all()
            .map(|at| &look.inventory[at].id)
            .filter(|id| !self.run.ledger.knows(id))
            .cloned()
            .collect();
        self.replan(look.clone())?;
        let verdicts = &self.run.view.verdicts;
        let new: Vec<_> = new
            .iter()
            .filter_map(|id| look.inventory.find(id))
            .filter(|&at| verdicts.goes(at))
            .map(|at| &*look.inventory[at])
            .collect();
        if !new.is_empty() {
            self.progress.event(Event::Found(new.len()));
        }
        if self.give_up_on_comebacks(if occasion == Occasion::AtRest { &new } else { &[] }) {
            self.replan(look)?;
        }
        Continue(())
    }

    fn replan(&mut self, look: Look) -> ControlFlow<()> {
        // A step that the look may not reflect yet stays done. One that it ought to reflect is done again.
        let (finished, started, settle) = (&self.finished, look.started, self.run.setup.settle);
        let is_done = |key: &str| finished.get(key).is_some_and(|&at| at + settle >= started);
        let inventory = look.inventory.clone();
        if let Err(refusal) = self.run.replan(look, is_done) {
            self.run.problems.push((Ending::Incomplete, refusal.into()));
            return Break(());
        }
        let unfinished: Vec<String> =
            self.run.schedule.unfinished().map(|(_, step, _)| step.subject().id.clone()).collect();
        for id in unfinished.iter().filter(|id| inventory.find(id).is_some()) {
            self.run.ledger.gone.remove(id);
        }
        let schedule = &self.run.schedule;
        self.flights.retain(|key| schedule.may_run(key));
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
        let repeated = self
            .run
            .schedule
            .unfinished()
            .filter(|(key, ..)| self.tries.get(*key).is_some_and(|tries| tries.accepted >= COMEBACKS));
        let lost: Vec<(String, GivenUp)> = remade
            .chain(repeated.map(|(_, step, _)| step.subject()))
            .map(|resource| (resource.id.clone(), why_it_persists(resource)))
            .collect();
        let any = !lost.is_empty();
        self.run.memory.given_up.extend(lost);
        any
    }
}

fn why_it_persists(resource: &Resource) -> GivenUp {
    let reason = resource.fact(STATUS_REASON);
    if resource.state == State::DeleteFailed || !reason.is_empty() {
        GivenUp {
            reason: format!("its delete keeps failing: {reason}"),
            hint: "mend what AWS names, then run again".to_owned(),
        }
    } else {
        GivenUp {
            reason: "keeps coming back: a controller outside the cluster is probably remaking it".to_owned(),
            hint: "delete the cluster where it is managed (Cluster API, Gardener, Crossplane, GitOps), then run again"
                .to_owned(),
        }
    }
}
