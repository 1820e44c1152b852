//! Lets one discovery serve many runs. A scan waits a little for the others to ask too, and then serves them all.

use std::cell::Cell;
use std::time::Duration;

use async_trait::async_trait;
use tokio::sync::{Mutex, watch};
use tokio::time::{Instant, timeout};

use super::{Depth, Discovery, Scan, Scanner};
use crate::model::memory::Memory;

/// The more runs there are, the more a scan that serves few of them wastes.
const WAIT_FOR_EACH_RUN: Duration = Duration::from_millis(100);
const LONGEST_WAIT: Duration = Duration::from_secs(15);

pub struct SharedScanner {
    discovery: Discovery,
    latest: Mutex<Option<Scan>>,
    /// The runs that have not ended, and are not waiting for a scan.
    busy: watch::Sender<usize>,
    runs: Cell<u32>,
}

/// Counts a run as busy again when its wait ends, in whatever way.
struct Waiting<'a>(&'a watch::Sender<usize>);

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.0.send_modify(|busy| *busy += 1);
    }
}

impl SharedScanner {
    /// For one run of each of its targets.
    pub fn new(discovery: Discovery) -> Self {
        let runs = discovery.targets.len();
        Self {
            discovery,
            latest: Mutex::new(None),
            busy: watch::Sender::new(runs),
            runs: Cell::new(runs.try_into().unwrap_or(u32::MAX)),
        }
    }

    pub fn run_has_ended(&self) {
        self.busy.send_modify(|busy| *busy = busy.saturating_sub(1));
        self.runs.set(self.runs.get().saturating_sub(1));
    }
}

#[async_trait(?Send)]
impl Scanner for SharedScanner {
    async fn scan(&self, _: Memory, _: Depth) -> Scan {
        let asked = Instant::now();
        self.busy.send_modify(|busy| *busy = busy.saturating_sub(1));
        let _waiting = Waiting(&self.busy);
        let mut latest = self.latest.lock().await;
        if let Some(scan) = latest.as_ref().filter(|scan| scan.started >= asked) {
            return scan.clone();
        }
        let longest = (WAIT_FOR_EACH_RUN * self.runs.get()).min(LONGEST_WAIT);
        let _ = timeout(longest, self.busy.subscribe().wait_for(|&busy| busy == 0)).await;
        latest.insert(self.discovery.scan(Memory::default(), Depth::Full).await).clone()
    }

    async fn deepen(&self, scan: Scan, _: Memory) -> Scan {
        scan
    }
}
