//! Lets one discovery serve many runs: all who ask while a scan is under way share the next one.

use async_trait::async_trait;
use tokio::sync::Mutex;
use tokio::time::Instant;

use super::{Depth, Discovery, Scan, Scanner};
use crate::model::memory::Memory;

pub struct SharedScanner {
    discovery: Discovery,
    latest: Mutex<Option<Scan>>,
}

impl SharedScanner {
    pub fn new(discovery: Discovery) -> Self {
        Self { discovery, latest: Mutex::new(None) }
    }
}

#[async_trait(?Send)]
impl Scanner for SharedScanner {
    async fn scan(&self, _: Memory, _: Depth) -> Scan {
        let asked = Instant::now();
        let mut latest = self.latest.lock().await;
        if let Some(scan) = latest.as_ref().filter(|scan| scan.started >= asked) {
            return scan.clone();
        }
        // Runs that ask in the same instant are all served by this scan.
        tokio::task::yield_now().await;
        latest.insert(self.discovery.scan(Memory::default(), Depth::Full).await).clone()
    }

    async fn deepen(&self, scan: Scan, _: Memory) -> Scan {
        scan
    }
}
