//! The event loop. Calls, polls and scans run side by side, and every scan makes a new plan.
//!
//! A delete is only ever repeated after a refusal or a fresh scan, so it never acts on an old verdict
//! for long.

mod in_flight;
mod replies;
mod scans;
mod watch;

use std::collections::{BTreeMap, HashMap};
use std::ops::ControlFlow::{self, Break, Continue};
use std::time::Duration;

use futures::future::LocalBoxFuture;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use jiff::Timestamp;
use tokio::time::{Instant, sleep_until};

use super::run::Run;
use crate::engine::cloud::Query;
use crate::engine::discovery::Scan;
use crate::model::error::{Error, Exit};
use crate::model::failure::{Class, Failure, Result};
use crate::model::kind::Found;
use crate::model::resource::Resource;
use crate::rules::plan::{Action, Until, Work};
use crate::runtime::retry::Delays;
use in_flight::{Batch, InFlight};
use watch::{Poll, Waiting, Watch};

/// With no news for this long, scan again: a tenant may have left, or a controller made more.
const STALL: Duration = Duration::from_secs(90);
const STATUS_EVERY: Duration = Duration::from_millis(200);
const FIRST_REFUSAL_DELAY: Duration = Duration::from_millis(500);
const LONGEST_REFUSAL_DELAY: Duration = Duration::from_secs(10);

pub enum Event<'a> {
    Sent(&'a Action),
    Gone(&'a Resource),
    /// A later scan found more to do.
    Found(usize),
    Status {
        gone: usize,
        all: usize,
        is_verifying: bool,
        waiting: Vec<Waiting>,
    },
}

pub trait Progress {
    fn event(&self, event: Event);
}

struct Tries {
    refused: u32,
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
            transient: 0,
            accepted: 0,
            first_accepted: None,
            largest_batch: usize::MAX,
            delay: Duration::ZERO,
            delays,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Occasion {
    /// Nothing was under way when it began, so it may be the last.
    AtRest,
    MidRun,
    Deepening,
}

struct Executor<'r> {
    run: &'r mut Run,
    progress: &'r dyn Progress,
    in_flight: InFlight,
    watch: Watch,
    polls: FuturesUnordered<LocalBoxFuture<'static, (Poll, Result<Vec<Resource>>)>>,
    scans: FuturesUnordered<LocalBoxFuture<'static, (Occasion, Scan)>>,
    scanning: bool,
    deepening: bool,
    finished: HashMap<String, Instant>,
    tries: HashMap<String, Tries>,
    comebacks: HashMap<&'static str, u32>,
    /// The last moment at which something of ours may have been creating resources.
    last_maker: Instant,
    last_change: Instant,
    last_scan: Instant,
    /// When something unforeseen calls for a scan.
    scan_wanted: Option<Instant>,
    /// Grows while scans bring no progress.
    scan_gap: Delays,
    /// The earliest moment for a scan at rest.
    rest_until: Instant,
    /// When whatever was made along with our newest resource can be expected in the lists.
    listed_by: Instant,
    last_status: Option<Instant>,
}

pub(super) async fn execute(run: &mut Run, progress: &dyn Progress) {
    let started = run.view.scan.started;
    let newest_age = run
        .ledger
        .newest()
        .map(|newest| Duration::try_from(Timestamp::now().duration_since(newest)).unwrap_or_default());
    let too_young_for = newest_age.map(|age| run.setup.creation_lag.saturating_sub(age)).filter(|left| !left.is_zero());
    let mut executor = Executor {
        run,
        progress,
        in_flight: InFlight::default(),
        watch: Watch::default(),
        polls: FuturesUnordered::new(),
        scans: FuturesUnordered::new(),
        scanning: false,
        deepening: false,
        finished: HashMap::new(),
        tries: HashMap::new(),
        comebacks: HashMap::new(),
        last_maker: started,
        last_change: started,
        last_scan: Instant::now(),
        scan_wanted: None,
        scan_gap: Delays::new(Duration::from_millis(500), Duration::from_secs(30)),
        rest_until: started,
        last_status: None,
        listed_by: too_young_for.map_or(started, |left| Instant::now() + left),
    };
    executor.deepen();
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
        let (gone, all) = self.run.ledger.progress(verdicts.going().map(|at| &*inventory[at]));
        self.progress.event(Event::Status {
            gone,
            all,
            is_verifying: self.run.schedule.left() == 0,
            waiting: self.watch.waiting(),
        });
    }

    fn start_ready(&mut self) {
        let cloud = self.run.setup.cloud.clone();
        let mut batches: BTreeMap<(&str, usize), Batch> = BTreeMap::new();
        for (key, step) in self.run.schedule.take_ready() {
            match step.work {
                Work::Await(_, Until::Listed) => {}
                Work::Await(_, Until::MachinesGone) => self.finish(&key),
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
                Work::Act(_) if self.in_flight.has(&key) => {}
                Work::Act(action) => {
                    let tries = self.tries.entry(key.clone()).or_default();
                    let (kind, is_delete) = (action.subject().kind, matches!(action, Action::Delete(_)));
                    if is_delete {
                        self.run.ledger.tried.insert(action.subject().id.clone());
                    }
                    let size = cloud.abilities(kind).batch.unwrap_or(1).min(tries.largest_batch);
                    if is_delete && size > 1 {
                        batches.entry((kind.name, size)).or_default().push((key, action));
                    } else {
                        self.in_flight.send(cloud.clone(), vec![(key, action)], tries.delay);
                    }
                }
            }
        }
        for ((_, size), batch) in batches {
            for steps in batch.chunks(size) {
                self.in_flight.send(cloud.clone(), steps.to_vec(), Duration::ZERO);
            }
        }
    }

    fn finish(&mut self, key: &str) {
        self.last_change = Instant::now();
        self.finished.insert(key.to_owned(), self.last_change);
        self.run.schedule.finish(key);
    }

    fn stop_for(&mut self, failure: &Failure) -> ControlFlow<()> {
        self.run.errors.push(Error::from(failure.clone()).exiting(Exit::Failed));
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
            self.want_scan();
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
                self.run.memory.sought.remove(&resource.id);
                self.progress.event(Event::Gone(resource));
            }
            Until::Left => self.scan_wanted = Some(Instant::now()),
            Until::Detached | Until::Listed | Until::MachinesGone => {}
        }
    }
}
