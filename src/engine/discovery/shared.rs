//! Lets one discovery serve many runs. A scan waits a little for the others to ask too, and then serves them all.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use async_trait::async_trait;
use tokio::sync::{Mutex, watch};
use tokio::time::timeout;

use super::{Discovery, Scan, Scanner};
use crate::model::memory::Memory;

/// The more runs there are, the more a scan that serves few of them wastes.
const WAIT_FOR_EACH_RUN: Duration = Duration::from_millis(100);
const LONGEST_WAIT: Duration = Duration::from_secs(15);

pub struct SharedScanner {
    discovery: Discovery,
    /// What each run knew when it last asked for a scan.
    memories: RefCell<Vec<Rc<Memory>>>,
    /// The latest scan, and the memories that it went by.
    latest: Mutex<Option<(Scan, Vec<Rc<Memory>>)>>,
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
        let runs = discovery.subject.targets.len();
        Self {
            discovery,
            memories: RefCell::new(vec![Rc::default(); runs]),
            latest: Mutex::new(None),
            busy: watch::Sender::new(runs),
            runs: Cell::new(runs.try_into().unwrap_or(u32::MAX)),
        }
    }

    /// The scanner for the run of the target at this place.
    pub fn for_run(self: &Rc<Self>, place: usize) -> Rc<dyn Scanner> {
        Rc::new(Share(self.clone(), place))
    }

    pub fn run_has_ended(&self) {
        self.busy.send_modify(|busy| *busy = busy.saturating_sub(1));
        self.runs.set(self.runs.get().saturating_sub(1));
    }
}

struct Share(Rc<SharedScanner>, usize);

#[async_trait(?Send)]
impl Scanner for Share {
    async fn scan(&self, memory: Memory) -> Scan {
        let (Self(shared, place), memory) = (self, Rc::new(memory));
        shared.memories.borrow_mut()[*place] = memory.clone();
        shared.busy.send_modify(|busy| *busy = busy.saturating_sub(1));
        let _waiting = Waiting(&shared.busy);
        let mut latest = shared.latest.lock().await;
        if let Some((scan, _)) = latest.as_ref().filter(|(_, memories)| Rc::ptr_eq(&memories[*place], &memory)) {
            return scan.clone();
        }
        let longest = (WAIT_FOR_EACH_RUN * shared.runs.get()).min(LONGEST_WAIT);
        let _ = timeout(longest, shared.busy.subscribe().wait_for(|&busy| busy == 0)).await;
        let memories = shared.memories.borrow().clone();
        latest.insert((shared.discovery.scan_with(&memories).await, memories)).0.clone()
    }
}
