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
#[cfg(not(feature = "sdk"))]
pub mod catalog;
pub mod cloud;
pub mod kinds;
mod laws;
mod layouts;
mod promises;
mod situations;
mod sweep;
mod weeks;
pub mod world;

use std::rc::Rc;
use std::time::Duration;

use async_trait::async_trait;

use crate::engine::discovery::Discovery;
use crate::engine::flow::{Operator, Removal};
use crate::engine::run::{Run, Setup};
use crate::engine::{Event, Progress};
use crate::input::options::Options;
use crate::model::error::{Error, Exit};
use crate::model::outcome::Summary;
use crate::model::target::Target;
use crate::rules::guards::Guards;
use crate::runtime::limits::{Interrupt, Limits};
use cloud::Client;
use world::World;

struct Unwatched;

impl Progress for Unwatched {
    fn event(&self, _: Event) {}
}

/// The settle time and creation lag that users get. Where reads lag for longer, a user raises `--settle` to match.
fn lags(world: &World) -> (Duration, Duration) {
    let (usual, _) = Options::default().lags();
    Options { settle: Some(usual.max(world.weather.get().lag)), ..Options::default() }.lags()
}

/// Says yes to every plan.
struct Approver<'a> {
    limits: Limits,
    is_dry: bool,
    /// The guards that further commands repeat. None: the test needs no such commands.
    advises_under: Option<Guards>,
    /// What someone else does while the plan waits for its answer.
    meanwhile: Option<Box<dyn FnOnce() + 'a>>,
}

#[async_trait(?Send)]
impl Operator for Approver<'_> {
    fn limits(&self) -> Limits {
        self.limits.clone()
    }

    async fn approve(&mut self, run: &mut Run) -> Result<(), Summary> {
        self.meanwhile.take().into_iter().for_each(|change| change());
        if self.is_dry { Err(self.advise(run, run.summary(Exit::DryRun)).await) } else { Ok(()) }
    }

    async fn prepare(&mut self, _: &mut Run) -> Result<bool, Error> {
        Ok(false)
    }

    fn progress(&self) -> Box<dyn Progress> {
        Box::new(Unwatched)
    }

    async fn advise(&self, run: &Run, summary: Summary) -> Summary {
        match &self.advises_under {
            Some(guards) => crate::advice::advise(run, guards, summary, &self.limits).await,
            None => summary,
        }
    }
}

/// A new process's command. `is_unattended` is as with `--yes`.
fn removal<'a>(world: &Rc<World>, target: &Target, guards: &'a Guards, is_unattended: bool) -> Removal<'a> {
    let target = Target { is_unreviewed: is_unattended, ..target.clone() };
    let cloud = Rc::new(Client::new(world));
    let scanner = Rc::new(Discovery::of(cloud.clone(), &target, Rc::default()));
    let (settle, creation_lag) = lags(world);
    let setup = Setup { cloud, scanner, settle, creation_lag };
    Removal { setup, target, guards, subject: "", is_unattended }
}

/// One process, from its start to its report.
pub async fn run(world: &Rc<World>, target: &Target, is_dry: bool, timeout: Duration) -> Summary {
    let (limits, guards) = (Limits::new(timeout, Interrupt::default()), Guards::default());
    removal(world, target, &guards, !is_dry)
        .run(&mut Approver { limits, is_dry, advises_under: Some(guards.clone()), meanwhile: None })
        .await
}

/// Tries each seed on every core, and returns the first few that fail. `TEARDOWN_SIM_SEED` picks one.
fn failing_seeds<F: Future<Output = Result<(), String>>>(
    usual: u64,
    try_seed: impl Fn(u64) -> F + Sync,
) -> Vec<String> {
    let number = |name: &str| std::env::var(name).ok().map(|value| value.parse::<u64>().expect("a number"));
    let usual = usual * number("TEARDOWN_SIM_PERCENT").unwrap_or(100) / 100;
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
