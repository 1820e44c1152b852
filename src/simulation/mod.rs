//! The real discovery, ownership, plan, engine and retry code, against an in-memory cloud on virtual time.
//!
//! The cloud knows what must go from the labels that its builder wrote, never from the code under test.

macro_rules! check {
    ($holds:expr, $($message:tt)*) => {
        if !$holds {
            return Err(format!($($message)*));
        }
    };
}

mod benchmarks;
pub mod builder;
mod cloud;
pub mod kinds;
mod laws;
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

fn settle(world: &World) -> Duration {
    world.weather.get().lag.max(Duration::from_secs(1))
}

async fn plan(world: &Rc<World>, target: &Target, depth: Depth, limits: &Limits) -> Result<Run, Summary> {
    let cloud = Rc::new(Client::new(world));
    let scanner = Rc::new(Discovery::of(cloud.clone(), target, Rc::default()));
    Run::plan(
        Setup { cloud, scanner, settle: settle(world), creation_lag: Duration::ZERO },
        target.clone(),
        depth,
        limits,
    )
    .await
}

/// One process, from its start to its report.
async fn run(world: &Rc<World>, target: &Target, dry: bool, timeout: Duration) -> Summary {
    let limits = Limits::new(timeout, Interrupt::default());
    match plan(world, target, if dry { Depth::Full } else { Depth::Quick }, &limits).await {
        Ok(run) if dry => run.summary(Exit::DryRun),
        Ok(run) => run.execute(&limits, &Unwatched).await,
        Err(summary) => summary,
    }
}

/// Tries each seed on every core, and returns the first few that fail. `TEARDOWN_SIM_SEED` picks one.
fn failing_seeds<F: Future<Output = Result<(), String>>>(
    usual: u64,
    try_seed: impl Fn(u64) -> F + Sync,
) -> Vec<String> {
    let number = |name: &str| std::env::var(name).ok().map(|value| value.parse::<u64>().expect("a number"));
    let seeds =
        number("TEARDOWN_SIM_SEED").map_or(0..number("TEARDOWN_SIM_SEEDS").unwrap_or(usual), |seed| seed..seed + 1);
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    let try_share = |share: usize| {
        let failure = |seed| {
            let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| on_virtual_time(try_seed(seed))));
            Some(format!("TEARDOWN_SIM_SEED={seed}: {}", result.unwrap_or(Err("panicked".to_owned())).err()?))
        };
        let failures = seeds.clone().skip(share).step_by(threads).filter_map(failure);
        // With `--nocapture`, a long run shows each as it comes.
        failures.inspect(|failure| eprintln!("{failure}")).take(8).collect::<Vec<_>>()
    };
    std::thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|share| scope.spawn(move || try_share(share))).collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    })
}

fn on_virtual_time<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap().block_on(work)
}
