//! Cordons a node and evicts its pods, within their disruption budgets.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::time::Duration;

use futures::future::try_join_all;
use kube::api::ListParams;
use serde_json::{Value, json};
use tokio::time::sleep;

use super::node::NODES;
use super::{Collection, Kube, items, text, title};
use crate::failure::{Class, Result};
use crate::outcome::Outcome;

const PODS: Collection = Collection::new("v1", "pods");
const DAEMON_SETS: Collection = Collection::new("apps/v1", "daemonsets");
const POLL: Duration = Duration::from_secs(1);
const BUDGET_RETRY: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Default)]
pub struct Options {
    /// Also evict pods that no controller would make again.
    pub force: bool,
    pub delete_emptydir_data: bool,
    /// Caps each pod's own grace period.
    pub longest_grace: Option<Duration>,
}

/// Each pod's outcome and reason. It is filled as the drain goes, so it is true wherever that is cut off.
pub type Record = RefCell<BTreeMap<String, (Outcome, String)>>;

pub struct Drain<'a> {
    pub kube: &'a Kube,
    pub node: &'a str,
    pub options: Options,
    pub record: &'a Record,
}

fn controller(pod: &Value) -> Option<&Value> {
    items(pod, "/metadata/ownerReferences").iter().find(|owner| owner["controller"] == true)
}

fn classify(pod: &Value, has_daemon_set: bool, options: Options) -> (Outcome, &'static str) {
    let orphaned = controller(pod).is_none_or(|owner| owner["kind"] == "DaemonSet");
    let has_local_data = items(pod, "/spec/volumes").iter().any(|volume| volume.get("emptyDir").is_some());
    if pod["metadata"]["annotations"].get("kubernetes.io/config.mirror").is_some() {
        (Outcome::Kept, "a static pod")
    } else if matches!(text(pod, "/status/phase"), "Succeeded" | "Failed") {
        (Outcome::WouldDelete, "")
    } else if has_daemon_set {
        (Outcome::Kept, "a DaemonSet's")
    } else if has_local_data && !options.delete_emptydir_data {
        (Outcome::Blocked, "has emptyDir data; --delete-emptydir-data evicts it")
    } else if orphaned && !options.force {
        (Outcome::Blocked, "no controller would make it again; --force evicts it")
    } else {
        (Outcome::WouldDelete, "")
    }
}

impl Drain<'_> {
    fn note(&self, pod: &Value, outcome: Outcome, reason: impl Into<String>) {
        self.record.borrow_mut().insert(title(pod), (outcome, reason.into()));
    }

    /// The pods to evict. None if one is refused: then no other is evicted either.
    pub async fn plan(&self) -> Result<Option<Vec<Value>>> {
        let pods: Vec<Value> =
            self.kube.list(PODS, &ListParams::default().fields(&format!("spec.nodeName={}", self.node))).await?;
        let (mut evictable, mut refused) = (Vec::new(), false);
        for pod in pods {
            let daemon_set = match controller(&pod).filter(|owner| owner["kind"] == "DaemonSet") {
                Some(owner) => self.kube.get(DAEMON_SETS.of(&pod), text(owner, "/name")).await?,
                None => None,
            };
            let (outcome, reason) = classify(&pod, daemon_set.is_some(), self.options);
            self.note(&pod, outcome, reason);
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
        loop {
            let Some(pods) = self.plan().await? else { return Ok(false) };
            if pods.is_empty() {
                return Ok(true);
            }
            if try_join_all(pods.iter().map(|pod| self.evict(pod))).await?.contains(&false) {
                return Ok(false);
            }
        }
    }

    async fn evict(&self, pod: &Value) -> Result<bool> {
        let own_grace = pod["spec"]["terminationGracePeriodSeconds"].as_u64().unwrap_or(u64::MAX);
        let grace = self.options.longest_grace.map(|longest| longest.as_secs().min(own_grace));
        while let Err(failure) = self.kube.evict(PODS, pod, grace).await {
            // Two budgets on one pod is a mistake that no waiting mends.
            if failure.class != Class::Blocked || failure.code == "Http500" {
                self.note(pod, Outcome::Failed, failure.message);
                return Ok(false);
            }
            self.note(pod, Outcome::Blocked, failure.message);
            sleep(BUDGET_RETRY).await;
        }
        self.note(pod, Outcome::Unconfirmed, "evicted, and still shutting down");
        while !self.kube.is_gone(PODS, pod).await? {
            sleep(POLL).await;
        }
        self.note(pod, Outcome::Deleted, "");
        Ok(true)
    }
}
