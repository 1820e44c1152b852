//! The event loop. Calls, polls and looks run side by side, and every look makes a new plan.
//!
//! A delete is only ever repeated after a refusal or a fresh look, so it never acts on an old verdict
//! for long.

use std::collections::{BTreeMap, HashMap};
use std::ops::ControlFlow::{self, Break, Continue};
use std::time::Duration;

use futures::future::LocalBoxFuture;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use tokio::time::{Instant, sleep_until};

use super::flights::{Cargo, Flights, Landing};
use super::watch::{Poll, Watch};
use super::{Event, Progress, Run, add_list_failures, is_unusable};
use crate::cloud::{Query, Reply};
use crate::discovery::{Depth, Look};
use crate::failure::{Class, Failure, Result};
use crate::kind::Found;
use crate::outcome::{Ending, Summary};
use crate::plan::{Action, Until, Work};
use crate::resource::facts::STATUS_REASON;
use crate::resource::{Resource, State};
use crate::target::GivenUp;

/// With no news for this long, look again: a tenant may have left, or a controller made more.
const STALL: Duration = Duration::from_secs(90);
const FIRST_REFUSAL_DELAY: Duration = Duration::from_millis(500);
const LONGEST_REFUSAL_DELAY: Duration = Duration::from_secs(10);
const LONGEST_LOOK_GAP: Duration = Duration::from_secs(30);
/// How often a thing may come back before the run stops chasing it.
const COMEBACKS: u32 = 5;
const TRANSIENT_FAILURES: u32 = 2;

#[derive(Default)]
struct Tries {
    refused: u32,
    transient: u32,
    accepted: u32,
    /// Its batch failed.
    singly: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Occasion {
    /// Nothing was under way when it began, so it may be the last.
    AtRest,
    MidRun,
    Deepening,
}

struct Driver<'r, 'a> {
    run: &'r mut Run<'a>,
    progress: &'r dyn Progress,
    flights: Flights<'a>,
    watch: Watch,
    polls: FuturesUnordered<LocalBoxFuture<'a, (Poll, Result<Vec<Resource>>)>>,
    looks: FuturesUnordered<LocalBoxFuture<'a, (Occasion, Look)>>,
    looking: bool,
    deepening: bool,
    finished: HashMap<String, Instant>,
    tries: HashMap<String, Tries>,
    comebacks: HashMap<&'static str, u32>,
    /// The last moment at which something of ours may have been creating resources.
    last_maker: Instant,
    last_change: Instant,
    last_look: Instant,
    /// When something unforeseen calls for a look.
    look_wanted: Option<Instant>,
    /// Grows while looks bring no progress.
    look_gap: Duration,
    /// The earliest moment for a look at rest.
    rest_until: Instant,
}

pub(super) async fn drive(run: &mut Run<'_>, progress: &dyn Progress) {
    let started = run.view.look.started;
    let mut driver = Driver {
        run,
        progress,
        flights: Flights::default(),
        watch: Watch::default(),
        polls: FuturesUnordered::new(),
        looks: FuturesUnordered::new(),
        looking: false,
        deepening: false,
        finished: HashMap::new(),
        tries: HashMap::new(),
        comebacks: HashMap::new(),
        last_maker: started,
        last_change: started,
        last_look: Instant::now(),
        look_wanted: None,
        look_gap: Duration::from_millis(500),
        rest_until: started,
    };
    driver.deepen();
    while driver.turn().await.is_continue() {}
}

impl<'a> Driver<'_, 'a> {
    async fn turn(&mut self) -> ControlFlow<()> {
        while self.run.schedule.has_ready() {
            self.start_ready();
        }
        let cloud = self.run.setup.cloud;
        for poll in self.watch.take_due() {
            self.polls.push(
                async move {
                    let found = cloud.list(poll.kind, &Query::Ids(poll.ids.clone())).await;
                    (poll, found)
                }
                .boxed_local(),
            );
        }
        if self.next_look().is_some_and(|due| due <= Instant::now()) {
            self.look();
        }
        let wake = [self.watch.next_due(), self.next_look()]
            .into_iter()
            .flatten()
            .fold(Instant::now() + STALL / 3, Instant::min);
        let flow = tokio::select! {
            biased;
            Some(landing) = self.flights.next() => self.landed(landing),
            Some((poll, found)) = self.polls.next() => self.polled(&poll, found),
            Some((occasion, look)) = self.looks.next() => self.looked(occasion, look),
            () = sleep_until(wake) => {
                self.report_status();
                Continue(())
            }
        };
        // Lets a signal or the deadline in, however busy the loop is.
        tokio::task::consume_budget().await;
        flow
    }

    fn report_status(&self) {
        let (steps_done, steps_left) = (self.finished.len(), self.run.schedule.left());
        self.progress.event(Event::Status { steps_done, steps_left, waiting: self.watch.waiting() });
    }

    fn start_ready(&mut self) {
        let cloud = self.run.setup.cloud;
        let mut batches: BTreeMap<&str, Cargo> = BTreeMap::new();
        for (key, step) in self.run.schedule.take_ready() {
            match step.work {
                Work::Await(resource, until) => {
                    let instant = resource.built_in
                        || (matches!(resource.kind.found, Found::Under(_)) && resource.kind.takes == 0);
                    if instant && until == Until::Gone {
                        self.wait_is_over(&key, &resource, until);
                    } else {
                        let just_sent = until == Until::Detached || self.run.ledger.accepted.contains(&resource.id);
                        self.watch.add(key, resource, until, just_sent);
                    }
                }
                Work::Act(_) if self.flights.carries(&key) => {}
                Work::Act(action) => {
                    let tries = self.tries.entry(key.clone()).or_default();
                    let (kind, is_delete) = (action.subject().kind, matches!(action, Action::Delete(_)));
                    if is_delete {
                        self.run.ledger.tried.insert(action.subject().id.clone());
                    }
                    if is_delete && kind.batch > 1 && !tries.singly {
                        batches.entry(kind.name).or_default().push((key, action));
                    } else {
                        let delay = refusal_delay(tries.refused + tries.transient);
                        self.flights.launch(cloud, vec![(key, action)], delay);
                    }
                }
            }
        }
        for batch in batches.into_values() {
            let size = batch.first().map_or(1, |(_, action)| action.subject().kind.batch);
            for cargo in batch.chunks(size) {
                self.flights.launch(cloud, cargo.to_vec(), Duration::ZERO);
            }
        }
    }

    fn finish(&mut self, key: &str) {
        self.last_change = Instant::now();
        self.finished.insert(key.to_owned(), self.last_change);
        self.run.schedule.finish(key);
    }

    fn landed(&mut self, Landing { cargo, result }: Landing) -> ControlFlow<()> {
        let was_batch = cargo.len() > 1;
        for (key, action) in cargo {
            match &result {
                Ok(reply) => self.succeeded(&key, &action, *reply),
                Err(failure) if failure.class == Class::Credentials => return self.stop_for(failure),
                Err(_) if was_batch => {
                    self.tries.entry(key.clone()).or_default().singly = true;
                    self.run.schedule.repeat(&key);
                }
                Err(failure) => self.failed(&key, &action, failure),
            }
        }
        Continue(())
    }

    fn succeeded(&mut self, key: &str, action: &Action, reply: Reply) {
        self.finish(key);
        self.run.ledger.changed(key);
        self.run.ledger.refusals.remove(key);
        let resource = action.subject();
        if reply == Reply::AlreadyGone {
            tracing::debug!(action = action.verb(), id = ?resource.id, "already gone");
            return;
        }
        self.progress.event(Event::Sent(action));
        let tries = self.tries.entry(key.to_owned()).or_default();
        *tries = Tries { accepted: tries.accepted + 1, ..Tries::default() };
        if matches!(action, Action::Delete(_)) {
            self.run.ledger.accepted.insert(resource.id.clone());
        }
    }

    fn failed(&mut self, key: &str, action: &Action, failure: &Failure) {
        let id = &action.subject().id;
        let tries = self.tries.entry(key.to_owned()).or_default();
        tries.singly = true;
        if matches!(action, Action::Delete(_))
            && failure.class != Class::Transient
            && !self.run.ledger.accepted.contains(id)
        {
            self.run.ledger.tried.remove(id);
        }
        if failure.class == Class::Blocked {
            tries.refused += 1;
            // AWS often refuses once just after a holder has gone. Twice suggests one that the plan lacks.
            if tries.refused > 1 {
                self.want_look();
            }
            self.run.ledger.refusals.insert(key.to_owned(), failure.clone());
            self.run.schedule.repeat(key);
        } else if failure.class == Class::Transient && tries.transient < TRANSIENT_FAILURES {
            tries.transient += 1;
            self.run.schedule.repeat(key);
        } else if matches!(action, Action::Mark(..)) {
            // This run remembers the resource; only a rerun after a kill would miss it.
            self.run.warn(format!("could not mark {} ({failure})", action.subject()));
            self.finish(key);
        } else {
            self.run.ledger.failed.insert(id.clone(), failure.clone());
            self.run.memory.given_up.insert(id.clone(), GivenUp { reason: failure.to_string(), hint: failure.hint() });
            if !matches!(action, Action::Delete(_)) {
                self.run.problems.push((Ending::Incomplete, failure.into()));
            }
            self.want_look();
        }
    }

    fn stop_for(&mut self, failure: &Failure) -> ControlFlow<()> {
        self.run.problems.push((Ending::Failed, failure.into()));
        Break(())
    }

    fn polled(&mut self, poll: &Poll, found: Result<Vec<Resource>>) -> ControlFlow<()> {
        let found = match found {
            Ok(found) => Some(found),
            Err(failure) if failure.class == Class::Credentials => return self.stop_for(&failure),
            Err(_) => None,
        };
        let sightings = self.watch.observe(poll, found.as_deref());
        for (key, resource, until) in &sightings.over {
            self.wait_is_over(key, resource, *until);
        }
        if sightings.doubt {
            self.want_look();
        }
        self.report_status();
        Continue(())
    }

    fn wait_is_over(&mut self, key: &str, resource: &Resource, until: Until) {
        self.finish(key);
        if resource.kind.makes_things() {
            self.last_maker = Instant::now();
        }
        match until {
            Until::Gone | Until::StackRemovesIt => {
                self.run.ledger.gone.insert(resource.id.clone());
                self.progress.event(Event::Gone(resource));
            }
            Until::Left => self.look_wanted = Some(Instant::now()),
            Until::Detached => {}
        }
    }

    fn want_look(&mut self) {
        self.look_wanted.get_or_insert(self.last_look + self.look_gap);
    }

    fn is_at_rest(&self) -> bool {
        self.flights.is_empty() && self.watch.is_empty()
    }

    fn next_look(&self) -> Option<Instant> {
        if self.looking || (self.deepening && self.run.schedule.steps().is_empty()) {
            None
        } else if self.is_at_rest() {
            Some(self.rest_until.max(self.last_maker + self.run.setup.settle))
        } else {
            Some(self.look_wanted.unwrap_or(self.last_look.max(self.last_change) + STALL))
        }
    }

    fn look(&mut self) {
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

    fn deepen(&mut self) {
        self.deepening = self.run.view.look.inventory.is_pending();
        if self.deepening {
            let deeper = self.run.setup.looker.deepen(self.run.view.look.clone(), self.run.memory.clone());
            self.looks.push(deeper.map(|look| (Occasion::Deepening, look)).boxed_local());
        }
    }

    fn looked(&mut self, occasion: Occasion, look: Look) -> ControlFlow<()> {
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

fn refusal_delay(refusals: u32) -> Duration {
    match refusals {
        0 => Duration::ZERO,
        _ => (FIRST_REFUSAL_DELAY * 2u32.pow(refusals.min(8) - 1)).min(LONGEST_REFUSAL_DELAY),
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
