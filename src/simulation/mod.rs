//! The real discovery, ownership, plan, engine and retry code, against an in-memory cloud on virtual time.
//!
//! The cloud knows what must go from the labels that its builder wrote, never from the code under test.

mod benchmarks;
pub mod builder;
mod cloud;
pub mod kinds;
mod layouts;
mod promises;
mod world;

use std::rc::Rc;
use std::time::Duration;

use crate::engine::discovery::{Depth, Discovery};
use crate::engine::run::{Run, Setup};
use crate::engine::{Event, Progress};
use crate::model::error::Exit;
use crate::model::outcome::Summary;
use crate::model::target::Target;
use crate::runtime::limits::{Interrupt, Limits};
use cloud::Client;
use world::World;

struct Unwatched;

impl Progress for Unwatched {
    fn event(&self, _: Event) {}
}

/// One process, from its start to its report.
async fn run(world: &Rc<World>, target: &Target, dry: bool, timeout: Duration) -> Summary {
    let cloud = Rc::new(Client::new(world));
    let scanner = Rc::new(Discovery::of(cloud.clone(), target, Rc::default()));
    let setup = Setup { cloud, scanner, settle: world.weather.get().lag.max(Duration::from_secs(1)) };
    let limits = Limits::new(timeout, Interrupt::default());
    match Run::plan(setup, target.clone(), if dry { Depth::Full } else { Depth::Quick }, &limits).await {
        Ok(run) if dry => run.summary(Exit::DryRun),
        Ok(run) => run.execute(&limits, &Unwatched).await,
        Err(summary) => summary,
    }
}

fn on_virtual_time<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap().block_on(work)
}
