//! The calls that are under way or waiting their turn. A new plan can call one off.

use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use futures::future::{AbortHandle, LocalBoxFuture, abortable};
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use tokio::time::sleep;

use crate::cloud::{Cloud, Reply};
use crate::failure::Result;
use crate::plan::Action;

pub type Cargo = Vec<(String, Action)>;

pub struct Landing {
    pub cargo: Cargo,
    pub result: Result<Reply>,
}

struct Flight {
    keys: Vec<String>,
    handle: AbortHandle,
}

#[derive(Default)]
pub struct Flights<'a> {
    calls: FuturesUnordered<LocalBoxFuture<'a, Option<Landing>>>,
    by_key: HashMap<String, Rc<Flight>>,
}

impl<'a> Flights<'a> {
    /// Several steps at once are the deletes of one batch.
    pub fn launch(&mut self, cloud: &'a dyn Cloud, cargo: Cargo, delay: Duration) {
        let keys: Vec<String> = cargo.iter().map(|(key, _)| key.clone()).collect();
        let (call, handle) = abortable(async move {
            if !delay.is_zero() {
                sleep(delay).await;
            }
            let result = if let [(_, action)] = cargo.as_slice() {
                cloud.perform(action).await
            } else {
                let deletes = cargo.iter().filter_map(|(_, action)| {
                    if let Action::Delete(owned) = action { Some(owned.clone()) } else { None }
                });
                cloud.delete_many(&deletes.collect::<Vec<_>>()).await.map(|()| Reply::Accepted)
            };
            Landing { cargo, result }
        });
        let flight = Rc::new(Flight { keys, handle });
        self.by_key.extend(flight.keys.iter().map(|key| (key.clone(), flight.clone())));
        self.calls.push(call.map(std::result::Result::ok).boxed_local());
    }

    pub fn carries(&self, key: &str) -> bool {
        self.by_key.contains_key(key)
    }

    pub fn is_empty(&self) -> bool {
        self.by_key.is_empty()
    }

    pub fn retain(&mut self, keep: impl Fn(&str) -> bool) {
        let dropped: Vec<Rc<Flight>> =
            self.by_key.iter().filter(|(key, _)| !keep(key)).map(|(_, flight)| flight.clone()).collect();
        for flight in dropped {
            flight.handle.abort();
            for key in &flight.keys {
                self.by_key.remove(key);
            }
        }
    }

    /// None when nothing is under way.
    pub async fn next(&mut self) -> Option<Landing> {
        loop {
            if let Some(landing) = self.calls.next().await? {
                for (key, _) in &landing.cargo {
                    self.by_key.remove(key);
                }
                return Some(landing);
            }
        }
    }
}
