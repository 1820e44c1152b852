//! The real discovery, ownership, plan, engine and retry code, against an in-memory cloud on virtual time.
//!
//! The cloud knows what must go from the labels that its builder wrote, never from the code under test.

mod benchmarks;
pub mod builder;
mod cloud;
mod layouts;
mod promises;
mod world;

use std::time::Duration;

use crate::discovery::{Depth, Discovery, TagCache};
use crate::engine::{Event, Progress, Run, Setup};
use crate::limits::{Interrupt, Limits};
use crate::outcome::{Ending, Summary};
use crate::target::Target;
use cloud::Client;
use world::World;

struct Unwatched;

impl Progress for Unwatched {
    fn event(&self, _: Event) {}
}

/// One process, from its start to its report.
async fn run(world: &World, target: &Target, dry: bool, timeout: Duration) -> Summary {
    let (client, cache) = (Client::new(world), TagCache::default());
    let discovery = Discovery::of(&client, target, &cache);
    let setup =
        Setup { cloud: &client, looker: &discovery, settle: world.weather.get().lag.max(Duration::from_secs(1)) };
    let limits = Limits::new(timeout, Interrupt::default());
    match Run::plan(setup, target.clone(), if dry { Depth::Full } else { Depth::Quick }, &limits).await {
        Ok(run) if dry => run.summary(Ending::DryRun),
        Ok(run) => run.execute(&limits, &Unwatched).await,
        Err(summary) => summary,
    }
}

fn on_virtual_time<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap().block_on(work)
}
