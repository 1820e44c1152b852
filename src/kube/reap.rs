//! Watches for interrupted nodes, drains each, and has its machine removed.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use async_trait::async_trait;
use futures::StreamExt;
use futures::stream::FuturesUnordered;
use k8s_openapi::api::core::v1::Node as WholeNode;
use kube::runtime::{WatchStreamExt, watcher};
use serde_json::json;
use tokio::time::{sleep, timeout};

use super::drain::{Drain, Record, pods_left};
use super::spot::{self, ONLY_PAUSED};
use super::{Collection, Kube, NODES};
use crate::input::values::Cap;
use crate::model::failure::{Failure, Result};
use crate::model::kubernetes::{News, Reaped};
use crate::model::node::{Machine, Node, TERMINATING};
use crate::rules::eviction::Options;

/// OpenShift's, Cluster API's in the versions that it may serve, and Gardener's.
const MACHINES: [&[&str]; 3] = [
    &["machine.openshift.io/v1beta1"],
    &["cluster.x-k8s.io/v1beta2", "cluster.x-k8s.io/v1beta1"],
    &["machine.sapcloud.io/v1alpha1"],
];
const RETRY_AFTER: Duration = Duration::from_secs(5);

/// For a node that has no Machine.
#[async_trait(?Send)]
pub trait Terminator {
    /// Returns once the instance is seen gone.
    async fn terminate(&self, zone: &str, instance: &str) -> Result<()>;
}

pub struct Reaper<'a> {
    pub kube: &'a Kube,
    pub machines: &'a Kube,
    pub machine_namespace: &'a str,
    pub terminator: &'a dyn Terminator,
    pub selector: &'a str,
    pub cap: Cap,
    pub drain_timeout: Duration,
    pub dry_run: bool,
    pub tell: &'a dyn Fn(News),
}

impl Reaper<'_> {
    /// Never returns. The watch starts again by itself when the API server does.
    pub async fn run(&self) {
        let watch = || {
            let all = kube::Api::<WholeNode>::all(self.kube.client());
            watcher(all, watcher::Config::default().labels(self.selector)).default_backoff().boxed_local()
        };
        let mut events = watch();
        let (mut nodes, mut listed) = (BTreeMap::<String, Node>::new(), false);
        let (mut taken, mut reaping, mut paused) = (BTreeSet::new(), FuturesUnordered::new(), false);
        let slim = |node: WholeNode| serde_json::from_value::<Node>(json!(node)).unwrap_or_default();
        loop {
            tokio::select! {
                Some(event) = events.next() => match event {
                    Ok(watcher::Event::Init) => (nodes, listed) = (BTreeMap::new(), false),
                    Ok(watcher::Event::InitDone) => listed = true,
                    Ok(watcher::Event::InitApply(node) | watcher::Event::Apply(node)) => {
                        let node = slim(node);
                        nodes.insert(node.metadata.uid.clone(), node);
                    }
                    Ok(watcher::Event::Delete(node)) => drop(nodes.remove(&slim(node).metadata.uid)),
                    Err(error) => {
                        (self.tell)(News::CannotWatch(error.to_string()));
                        if error.to_string().contains("Unauthorized") {
                            sleep(RETRY_AFTER).await;
                            self.kube.renew();
                            events = watch();
                        }
                    }
                },
                Some(failed) = reaping.next() => taken.retain(|uid| Some(uid) != Option::as_ref(&failed)),
            }
            if !listed {
                continue;
            }
            let unhealthy: Vec<&Node> = nodes.values().filter(|node| node.is(TERMINATING).is_some()).collect();
            taken.retain(|uid| nodes.get(uid).is_some_and(|node| node.is(TERMINATING).is_some()));
            let was_paused = std::mem::replace(&mut paused, !self.cap.allows(unhealthy.len(), nodes.len()));
            if paused && !was_paused {
                (self.tell)(News::OverCap { unhealthy: unhealthy.len(), all: nodes.len() });
            }
            for node in nodes.values().filter(|node| spot::has_resumed(node) && !self.dry_run) {
                if let Err(failure) = spot::reopen(self.kube, node).await {
                    (self.tell)(News::Tried { node: &node.metadata.name, result: Err(failure) });
                }
            }
            let new = unhealthy.into_iter().filter(|node| !paused && taken.insert(node.metadata.uid.clone()));
            reaping.extend(new.map(|node| self.attempt(node.clone())));
        }
    }

    /// Returns the node's UID if it is to be tried again.
    async fn attempt(&self, node: Node) -> Option<String> {
        let result = self.reap(&node).await;
        let is_done = result.is_ok();
        (self.tell)(News::Tried { node: &node.metadata.name, result });
        if is_done {
            return None;
        }
        sleep(RETRY_AFTER).await;
        Some(node.metadata.uid)
    }

    async fn reap(&self, node: &Node) -> Result<Reaped> {
        if self.dry_run {
            return Ok(Reaped::WouldBe);
        }
        // The instance dies whatever its pods want, so nothing may hold the drain for long.
        let options = Options {
            force: true,
            delete_emptydir_data: true,
            longest_grace: Some(self.drain_timeout),
            ignores_budgets: false,
        };
        let record = Record::default();
        let drain = Drain { kube: self.kube, node: &node.metadata.name, options, record: &record };
        if !matches!(timeout(self.drain_timeout, drain.run()).await, Ok(Ok(true))) {
            let pods = pods_left(&record).into_iter().map(|(pod, _)| pod).collect();
            (self.tell)(News::Undrained { node: &node.metadata.name, pods });
        }
        if node.is(TERMINATING).is_some_and(|condition| condition.message.starts_with(ONLY_PAUSED)) {
            spot::note_cordon(self.kube, node).await?;
            return Ok(Reaped::OnlyPaused);
        }
        if let Some((machines, machine)) = self.machine_of(node).await? {
            self.machines.delete(machines, &machine.metadata).await?;
            return Ok(Reaped::Machine(machine.metadata.title()));
        }
        let unknown = || Failure::fatal("teardown", "NoMachine", "it has neither a Machine nor an AWS provider id");
        let (zone, instance) = node.instance().ok_or_else(unknown)?;
        self.terminator.terminate(zone, instance).await?;
        self.kube.delete(NODES, &node.metadata).await?;
        Ok(Reaped::Instance(instance.to_owned()))
    }

    /// By what the Machine says. A node can write its own annotations, so those prove nothing.
    async fn machine_of(&self, node: &Node) -> Result<Option<(Collection<'static>, Machine)>> {
        let mut found = Vec::new();
        for versions in MACHINES {
            for api in versions {
                let machines = Collection::new(api, "machines");
                let all: Vec<Machine> = self.machines.all(machines.within(self.machine_namespace)).await?;
                let is_served = !all.is_empty();
                found.extend(all.into_iter().filter(|machine| backs(machine, node)).map(|machine| (machines, machine)));
                if is_served {
                    break;
                }
            }
        }
        if found.len() > 1 {
            return Err(Failure::fatal(
                "teardown",
                "Ambiguous",
                "several Machines name this node; pass --machine-namespace",
            ));
        }
        Ok(found.pop())
    }
}

/// Node names repeat across clusters, so the instance decides wherever both know it.
fn backs(machine: &Machine, node: &Node) -> bool {
    let instance = machine.spec.provider_id.rsplit('/').next().filter(|id| id.starts_with("i-"));
    match instance.zip(node.instance()) {
        Some((theirs, (_, ours))) => theirs == ours,
        None => [Some(&machine.status.node_ref.name), machine.metadata.labels.get("node")]
            .contains(&Some(&node.metadata.name)),
    }
}
