//! The calls that are under way or waiting for a rate limit. A new plan cancels those that it no longer contains.

use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use futures::future::{AbortHandle, LocalBoxFuture, abortable};
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use tokio::time::sleep;

use super::recheck::{self, Recheck};
use crate::engine::cloud::{Cloud, Reply};
use crate::model::failure::Result;
use crate::rules::plan::{Action, StepKey};

pub type Batch = Vec<(StepKey, Action)>;

pub struct Answer {
    pub steps: Batch,
    pub result: Result<Reply>,
}

struct Call {
    keys: Vec<StepKey>,
    handle: AbortHandle,
}

#[derive(Default)]
pub struct InFlight {
    calls: FuturesUnordered<LocalBoxFuture<'static, Option<Answer>>>,
    by_key: HashMap<StepKey, Rc<Call>>,
}

impl InFlight {
    /// Several steps at once are the deletes of one batch.
    pub fn send(&mut self, cloud: Rc<dyn Cloud>, steps: Batch, delay: Duration, recheck: Option<Recheck>) {
        let keys: Vec<StepKey> = steps.iter().map(|(key, _)| key.clone()).collect();
        let (call, handle) = abortable(async move {
            if !delay.is_zero() {
                sleep(delay).await;
            }
            if let Some(recheck) = recheck {
                match recheck::is_any_kept(&*cloud, recheck).await {
                    Ok(false) => {}
                    kept_or_unread => return Answer { steps, result: kept_or_unread.map(|_| Reply::Kept) },
                }
            }
            let result = if let [(_, action)] = steps.as_slice() {
                cloud.perform(action).await
            } else {
                let deletes = steps.iter().filter_map(|(_, action)| {
                    if let Action::Delete(owned) = action { Some(owned.clone()) } else { None }
                });
                cloud.delete_many(&deletes.collect::<Vec<_>>()).await.map(|()| Reply::Accepted)
            };
            Answer { steps, result }
        });
        let sent = Rc::new(Call { keys, handle });
        self.by_key.extend(sent.keys.iter().map(|key| (key.clone(), sent.clone())));
        self.calls.push(call.map(std::result::Result::ok).boxed_local());
    }

    pub fn has(&self, key: &StepKey) -> bool {
        self.by_key.contains_key(key)
    }

    pub fn is_empty(&self) -> bool {
        self.by_key.is_empty()
    }

    pub fn retain(&mut self, keep: impl Fn(&StepKey) -> bool) {
        let dropped: Vec<Rc<Call>> =
            self.by_key.iter().filter(|(key, _)| !keep(key)).map(|(_, sent)| sent.clone()).collect();
        for sent in dropped {
            sent.handle.abort();
            for key in &sent.keys {
                self.by_key.remove(key);
            }
        }
    }

    /// None when nothing is under way.
    pub async fn next(&mut self) -> Option<Answer> {
        loop {
            if let Some(answer) = self.calls.next().await? {
                for (key, _) in &answer.steps {
                    self.by_key.remove(key);
                }
                return Some(answer);
            }
        }
    }
}
