//! Cordons a node and evicts its pods, within their disruption budgets.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::time::Duration;

use futures::future::try_join_all;
use kube::api::ListParams;
use serde_json::json;
use tokio::time::sleep;

use super::{Collection, Kube, NODES};
use crate::model::failure::{Class, Result};
use crate::model::outcome::Outcome;
use crate::model::pod::{Pod, PodState};
use crate::rules::eviction::{self, Options};

const PODS: Collection = Collection::new("v1", "pods");
const DAEMON_SETS: Collection = Collection::new("apps/v1", "daemonsets");
const POLL: Duration = Duration::from_secs(1);
const BUDGET_RETRY: Duration = Duration::from_secs(5);

/// Each pod's state. It is filled as the drain goes, so it is true wherever that is cut off.
pub type Record = RefCell<BTreeMap<String, PodState>>;

pub fn pods_left(record: &Record) -> Vec<(String, PodState)> {
    record.take().into_iter().filter(|(_, state)| state.outcome().is_left()).collect()
}

pub struct Drain<'a> {
    pub kube: &'a Kube,
    pub node: &'a str,
    pub options: Options,
    pub record: &'a Record,
}

impl Drain<'_> {
    fn note(&self, pod: &Pod, state: PodState) {
        self.record.borrow_mut().insert(pod.metadata.title(), state);
    }

    /// The pods to evict. None if one is refused: then no other is evicted either.
    pub async fn plan(&self) -> Result<Option<Vec<Pod>>> {
        let pods: Vec<Pod> =
            self.kube.list(PODS, &ListParams::default().fields(&format!("spec.nodeName={}", self.node))).await?;
        let (mut evictable, mut refused) = (Vec::new(), false);
        for pod in pods {
            let daemon_set = match eviction::daemon_set(&pod) {
                Some(name) => self.kube.get(DAEMON_SETS.within(&pod.metadata.namespace), name).await?,
                None => None,
            };
            let state = eviction::classify(&pod, daemon_set.is_some(), self.options);
            let outcome = state.outcome();
            self.note(&pod, state);
            refused |= outcome == Outcome::Blocked;
            evictable.extend((outcome == Outcome::WouldDelete).then_some(pod));
        }
        Ok((!refused).then_some(evictable))
    }

    /// Returns whether a fresh list shows the node drained. The caller sets the deadline.
    pub async fn run(&self) -> Result<bool> {
        if self.plan().await?.is_none() {
            return Ok(false);
        }
        self.kube.merge(NODES, self.node, &json!({"spec": {"unschedulable": true}})).await?;
        let mut is_first_pass = true;
        loop {
            let Some(pods) = self.plan().await? else { return Ok(false) };
            let (returned, pods): (Vec<Pod>, Vec<Pod>) =
                pods.into_iter().partition(|pod| !is_first_pass && pod.tolerates_a_cordon());
            returned.iter().for_each(|pod| self.note(pod, PodState::ToleratesCordon));
            is_first_pass = false;
            if pods.is_empty() {
                return Ok(true);
            }
            if try_join_all(pods.iter().map(|pod| self.evict(pod))).await?.contains(&false) {
                return Ok(false);
            }
        }
    }

    async fn evict(&self, pod: &Pod) -> Result<bool> {
        let own_grace = pod.spec.termination_grace_period_seconds.unwrap_or(u64::MAX);
        let grace = self.options.longest_grace.map(|longest| longest.as_secs().min(own_grace));
        while let Err(failure) = self.kube.evict(PODS, &pod.metadata, grace).await {
            if failure.class == Class::Blocked
                && self.options.ignores_budgets
                && self.kube.delete(PODS, &pod.metadata).await.is_ok()
            {
                break;
            }
            // Two budgets on one pod is a mistake that no waiting mends.
            if failure.class != Class::Blocked || failure.code == "Http500" {
                self.note(pod, PodState::Failed(failure.message));
                return Ok(false);
            }
            self.note(pod, PodState::Refused(failure.message));
            sleep(BUDGET_RETRY).await;
        }
        self.note(pod, PodState::ShuttingDown);
        while !self.kube.is_gone(PODS, &pod.metadata).await? {
            sleep(POLL).await;
        }
        self.note(pod, PodState::Gone);
        Ok(true)
    }
}
