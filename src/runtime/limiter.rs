//! Paces calls under AWS's token buckets, and slows down when the account's other users empty them.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use tokio::sync::Mutex;
use tokio::time::{Instant, sleep};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rate {
    pub burst: f64,
    pub per_second: f64,
}

impl Rate {
    pub const fn new(burst: f64, per_second: f64) -> Self {
        Self { burst, per_second }
    }

    pub fn least_time(self, calls: usize) -> Duration {
        Duration::from_secs_f64((calls as f64 - self.burst).max(0.0) / self.per_second)
    }
}

/// Calls reach AWS less evenly than they leave, so a full burst would now and then overdraw.
const BURST_SHARE: f64 = 0.95;
const SLOW_DOWN: f64 = 0.5;
const SLOWEST_SHARE: f64 = 0.07;
const RECOVERY_PER_CALL: f64 = 0.01;

pub struct Bucket {
    rate: Rate,
    tokens: Cell<f64>,
    filled_at: Cell<Instant>,
    /// The part of the documented refill that is thought to be left for us.
    share: Cell<f64>,
    slowed_at: Cell<Option<Instant>>,
    /// Fair, so calls leave in the order in which the engine started them.
    queue: Mutex<()>,
}

impl Bucket {
    fn refill(&self) -> f64 {
        let per_second = self.rate.per_second * self.share.get();
        let earned = self.filled_at.replace(Instant::now()).elapsed().as_secs_f64() * per_second;
        self.tokens.set((self.tokens.get() + earned).min((self.rate.burst * BURST_SHARE).max(1.0)));
        per_second
    }

    pub async fn take(&self) {
        let _turn = self.queue.lock().await;
        let per_second = self.refill();
        if self.tokens.get() < 1.0 {
            sleep(Duration::from_secs_f64((1.0 - self.tokens.get()) / per_second)).await;
            self.refill();
        }
        self.tokens.set(self.tokens.get() - 1.0);
    }

    pub fn throttled(&self) {
        self.refill();
        self.tokens.set(self.tokens.get().min(0.0));
        // A burst that is refused all at once is one piece of news.
        if self.slowed_at.get().is_none_or(|at| at.elapsed() >= Duration::from_secs(1)) {
            self.slowed_at.set(Some(Instant::now()));
            self.share.set((self.share.get() * SLOW_DOWN).max(SLOWEST_SHARE));
        }
    }

    pub fn succeeded(&self) {
        self.share.set((self.share.get() + RECOVERY_PER_CALL).min(1.0));
    }
}

/// The buckets of one account and region.
#[derive(Default)]
pub struct Limiter {
    buckets: RefCell<HashMap<(&'static str, &'static str), Rc<Bucket>>>,
}

impl Limiter {
    pub fn bucket(&self, service: &'static str, name: &'static str, rate: Rate) -> Rc<Bucket> {
        let new = || Bucket {
            rate,
            tokens: Cell::new(rate.burst),
            filled_at: Cell::new(Instant::now()),
            share: Cell::new(1.0),
            slowed_at: Cell::new(None),
            queue: Mutex::new(()),
        };
        self.buckets.borrow_mut().entry((service, name)).or_insert_with(|| Rc::new(new())).clone()
    }
}
