//! Lets one discovery serve many runs: all who ask while a look is under way share the next one.

use async_trait::async_trait;
use tokio::sync::Mutex;
use tokio::time::Instant;

use super::{Depth, Discovery, Look, Looker};
use crate::target::Memory;

pub struct SharedLooker<'a> {
    discovery: Discovery<'a>,
    latest: Mutex<Option<Look>>,
}

impl<'a> SharedLooker<'a> {
    pub fn new(discovery: Discovery<'a>) -> Self {
        Self { discovery, latest: Mutex::new(None) }
    }
}

#[async_trait(?Send)]
impl Looker for SharedLooker<'_> {
    async fn look(&self, _: Memory, _: Depth) -> Look {
        let asked = Instant::now();
        let mut latest = self.latest.lock().await;
        if let Some(look) = latest.as_ref().filter(|look| look.started >= asked) {
            return look.clone();
        }
        // Runs that ask in the same instant are all served by this look.
        tokio::task::yield_now().await;
        latest.insert(self.discovery.look(Memory::default(), Depth::Full).await).clone()
    }

    async fn deepen(&self, look: Look, _: Memory) -> Look {
        look
    }
}
