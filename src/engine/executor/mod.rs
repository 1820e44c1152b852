//! The event loop that runs a plan. Calls, polls and scans run side by side, and every scan makes a new plan.
//!
//! A delete is only ever repeated after a refusal or a fresh scan, so it never acts on an old verdict
//! for long.

pub mod clock;
mod in_flight;
mod recheck;
mod replies;
mod scans;
mod watch;

use std::collections::{BTreeMap, HashMap};
use std::ops::ControlFlow::{self, Break, Continue};
use std::time::Duration;

use futures::future::LocalBoxFuture;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use tokio::time::{Instant, sleep_until};

use super::ledger::Delete;
use super::run::Run;
use crate::engine::cloud::{Listing, Query};
use crate::engine::discovery::Scan;
use crate::model::error::{Error, Exit};
use crate::model::failure::{Class, Failure, Result};
use crate::model::kind::{Found, Kind};
use crate::model::resource::Resource;
use crate::rules::plan::{Action, StepKey, Until, Work};
use crate::runtime::retry::Delays;
use clock::{STALL, ScanClock};
use in_flight::{Batch, InFlight};
use recheck::Recheck;
use watch::{Poll, Waiting, Watch};

const STATUS_EVERY: Duration = Duration::from_millis(200);
const FIRST_REFUSAL_DELAY: Duration = Duration::from_millis(500);
const LONGEST_REFUSAL_DELAY: Duration = Duration::from_secs(10);

pub enum Event<'a> {
    Sent(&'a Action),
    Gone(&'a Resource),
    /// AWS keeps refusing this action, for this reason.
    Refused(&'a Action, &'a Failure),
    /// A later scan found more to do.
    Found(usize),
    Status {
        gone: usize,
        all: usize,
        is_verifying: bool,
        waiting: Vec<Waiting>,
        /// The resources whose deletes AWS keeps refusing, each with its latest reason.
        refused: Vec<(&'a Resource, &'a Failure)>,
    },
}

pub trait Progress {
    fn event(&self, event: Event);
}

struct Tries {
    refused: u32,
    first_refused: Option<Instant>,
    transient: u32,
    accepted: u32,
    first_accepted: Option<Instant>,
    /// Halves each time that its batch fails.
    largest_batch: usize,
    /// Before the next try.
    delay: Duration,
    delays: Delays,
}

impl Default for Tries {
    fn default() -> Self {
        let delays = Delays::new(FIRST_REFUSAL_DELAY, LONGEST_REFUSAL_DELAY);
        Self {
            refused: 0,
            first_refused: None,
            transient: 0,
            accepted: 0,
            first_accepted: None,
            largest_batch: usize::MAX,
            delay: Duration::ZERO,
            delays,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Occasion {
    /// Nothing was under way when it began, so it may be the last.
    AtRest,
    MidRun,
}

struct Executor<'r> {
    run: &'r mut Run,
    progress: &'r dyn Progress,
    in_flight: InFlight,
    watch: Watch,
    polls: FuturesUnordered<LocalBoxFuture<'static, (Poll, Result<Listing>)>>,
    /// One at most.
    scans: FuturesUnordered<LocalBoxFuture<'static, (Occasion, Scan)>>,
    finished: HashMap<StepKey, Instant>,
    tries: HashMap<StepKey, Tries>,
    comebacks: BTreeMap<&'static Kind, u32>,
    clock: ScanClock,
    last_status: Option<Instant>,
}

pub(super) async fn execute(run: &mut Run, progress: &dyn Progress) {
    let clock = ScanClock::new(run.view.scan.started, Instant::now(), run.setup.settle);
    let mut executor = Executor {
        run,
        progress,
        in_flight: InFlight::default(),
        watch: Watch::default(),
        polls: FuturesUnordered::new(),
        scans: FuturesUnordered::new(),
        finished: HashMap::new(),
        tries: HashMap::new(),
        comebacks: BTreeMap::new(),
        clock,
        last_status: None,
    };
    executor.wait_for_lists(|_| true);
    while executor.turn().await.is_continue() {}
}

impl Executor<'_> {
    async fn turn(&mut self) -> ControlFlow<()> {
        while self.run.schedule.has_ready() {
            self.start_ready();
        }
        for poll in self.watch.take_due() {
            let cloud = self.run.setup.cloud.clone();
            self.polls.push(
                async move {
                    let found = cloud.list(poll.kind, &Query::Ids(poll.ids.clone())).await;
                    (poll, found)
                }
                .boxed_local(),
            );
        }
        if self.next_scan().is_some_and(|due| due <= Instant::now()) {
            self.scan();
        }
        let wake = [self.watch.next_due(), self.next_scan()]
            .into_iter()
            .flatten()
            .fold(Instant::now() + STALL / 3, Instant::min);
        let flow = tokio::select! {
            biased;
            Some(answer) = self.in_flight.next() => self.answered(answer),
            Some((poll, found)) = self.polls.next() => self.polled(&poll, found),
            Some((occasion, scan)) = self.scans.next() => self.scanned(occasion, scan),
            () = sleep_until(wake) => {
                self.report_status();
                Continue(())
            }
        };
        // Lets a signal or the deadline in, however busy the loop is.
        tokio::task::consume_budget().await;
        flow
    }

    /// Counting takes time, and replies may come by the thousand.
    fn report_status(&mut self) {
        if self.last_status.is_some_and(|last| last.elapsed() < STATUS_EVERY) && self.run.schedule.left() > 0 {
            return;
        }
        self.last_status = Some(Instant::now());
        let (verdicts, inventory) = (&self.run.view.verdicts, &self.run.view.scan.inventory);
        let (gone, all) = self.run.ledger.count(verdicts.going().map(|at| &*inventory[at]));
        self.progress.event(Event::Status {
            gone,
            all,
            is_verifying: self.run.schedule.left() == 0,
            waiting: self.watch.waiting(),
            refused: self
                .run
                .ledger
                .refusals()
                .filter(|(it, _)| inventory.find(&it.id).is_some_and(|at| verdicts.goes(at)))
                .collect(),
        });
    }

    fn start_ready(&mut self) {
        let cloud = self.run.setup.cloud.clone();
        let mut batches: BTreeMap<(&str, usize), Batch> = BTreeMap::new();
        // The deletes of data that start together share one fresh read of the keep tags.
        let mut keep_index = None;
        for (key, step) in self.run.schedule.take_ready() {
            match step.work {
                Work::Gate(_) => {}
                Work::Await(resource, until) => {
                    let goes_at_once_with_its_owner = resource.built_in
                        || (matches!(resource.kind.found, Found::Under(_)) && resource.kind.takes == 0);
                    // The tag search goes on showing deleted resources, so one of an unknown kind cannot be polled.
                    if (goes_at_once_with_its_owner && until == Until::Gone) || resource.kind.found == Found::Searched {
                        self.wait_is_over(&key, &resource, until);
                    } else {
                        let progress = self.run.ledger.get(&resource.id);
                        let just_sent =
                            until == Until::Detached || progress.is_some_and(|it| it.delete == Delete::Accepted);
                        self.watch.add(key, resource, until, just_sent);
                    }
                }
                Work::Act(_) if self.in_flight.has(&key) => {}
                Work::Act(action) => {
                    let tries = self.tries.entry(key.clone()).or_default();
                    let (kind, is_delete) = (action.subject().kind, matches!(action, Action::Delete(_)));
                    if is_delete {
                        self.run.ledger.update(&action.subject().id, |it| it.delete = it.delete.max(Delete::Sent));
                    }
                    let size = cloud.abilities(kind).batch.unwrap_or(1).min(tries.largest_batch);
                    if is_delete && size > 1 && step.destroys.is_empty() {
                        batches.entry((kind.name, size)).or_default().push((key, action));
                    } else {
                        let exclusions = &self.run.target().exclusions;
                        let new_index =
                            || recheck::keep_index(cloud.clone(), self.run.ledger.ids(), exclusions.clone());
                        let recheck = (!step.destroys.is_empty()).then(|| Recheck {
                            data: step.destroys,
                            index: keep_index.get_or_insert_with(new_index).clone(),
                        });
                        self.in_flight.send(cloud.clone(), vec![(key, action)], tries.delay, recheck);
                    }
                }
            }
        }
        for ((_, size), batch) in batches {
            for steps in batch.chunks(size) {
                self.in_flight.send(cloud.clone(), steps.to_vec(), Duration::ZERO, None);
            }
        }
    }

    fn finish(&mut self, key: &StepKey) {
        self.clock.changed(Instant::now());
        self.finished.insert(key.clone(), Instant::now());
        self.run.schedule.finish(key);
    }

    fn stop_for(&mut self, failure: &Failure) -> ControlFlow<()> {
        self.run.errors.push(Error::from(failure.clone()).exiting(Exit::Failed));
        Break(())
    }

    fn polled(&mut self, poll: &Poll, found: Result<Listing>) -> ControlFlow<()> {
        let found = match found {
            Ok(found) => Some(found.resources),
            Err(failure) if failure.class == Class::Credentials => return self.stop_for(&failure),
            Err(_) => None,
        };
        let sightings = self.watch.observe(poll, found.as_deref());
        for (key, resource, until) in &sightings.over {
            self.wait_is_over(key, resource, *until);
        }
        if sightings.doubt {
            self.clock.want_soon();
        }
        self.report_status();
        Continue(())
    }

    fn wait_is_over(&mut self, key: &StepKey, resource: &Resource, until: Until) {
        if until == Until::Updated {
            return self.clock.want_now(Instant::now());
        }
        self.finish(key);
        if resource.kind.makes_things() {
            self.clock.maker_ended(Instant::now());
        }
        match until {
            Until::Gone | Until::StackRemovesIt => {
                self.run.ledger.update(&resource.id, |progress| progress.is_seen_gone = true);
                self.run.memory.sought.remove(&resource.id);
                let now = self.run.setup.cloud.now();
                self.run
                    .memory
                    .consent
                    .iter_mut()
                    .for_each(|consent| consent.end_machines(now, |id| id == resource.id));
                self.progress.event(Event::Gone(resource));
            }
            Until::Left => self.clock.want_now(Instant::now()),
            Until::Detached | Until::Updated => {}
        }
    }
}
