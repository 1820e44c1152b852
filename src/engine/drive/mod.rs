//! The event loop. Calls, polls and looks run side by side, and every look makes a new plan.
//!
//! A delete is only ever repeated after a refusal or a fresh look, so it never acts on an old verdict
//! for long.

mod landings;
mod looks;

use std::collections::{BTreeMap, HashMap};
use std::ops::ControlFlow::{self, Break, Continue};
use std::time::Duration;

use futures::future::LocalBoxFuture;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use tokio::time::{Instant, sleep_until};

use super::flights::{Cargo, Flights};
use super::watch::{Poll, Watch};
use super::{Event, Progress, Run};
use crate::cloud::Query;
use crate::discovery::Look;
use crate::failure::{Class, Failure, Result};
use crate::kind::Found;
use crate::outcome::Ending;
use crate::plan::{Action, Until, Work};
use crate::resource::Resource;

/// With no news for this long, look again: a tenant may have left, or a controller made more.
const STALL: Duration = Duration::from_secs(90);
const FIRST_REFUSAL_DELAY: Duration = Duration::from_millis(500);
const LONGEST_REFUSAL_DELAY: Duration = Duration::from_secs(10);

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
}

fn refusal_delay(refusals: u32) -> Duration {
    match refusals {
        0 => Duration::ZERO,
        _ => (FIRST_REFUSAL_DELAY * 2u32.pow(refusals.min(8) - 1)).min(LONGEST_REFUSAL_DELAY),
    }
}
