//! Whether a cluster has the nodes that it should, by the rules of Gardener's worker health check. Pure.

use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

use super::node::Node;
use super::{Collection, items, text};

pub const DEPLOYMENTS: Collection = Collection::new("machine.sapcloud.io/v1alpha1", "machinedeployments");
pub const MACHINES: Collection = Collection::new("machine.sapcloud.io/v1alpha1", "machines");
const NOT_MANAGED: &str = "node.machine.sapcloud.io/not-managed-by-mcm";

#[derive(Clone, Copy, Debug, PartialEq, Serialize, strum::Display)]
pub enum Status {
    True,
    False,
    Progressing,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scaling {
    Up,
    Down,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Counts {
    pub desired: usize,
    pub registered: usize,
    pub ready: usize,
}

#[derive(Clone, Debug)]
pub struct Verdict {
    pub status: Status,
    pub reason: String,
    /// For `Progressing`: which way, and since when if the objects tell.
    pub scaling: Option<(Scaling, Option<Timestamp>)>,
}

pub struct Thresholds {
    pub scale_up: Duration,
    pub scale_down: Duration,
}

impl Verdict {
    pub fn unhealthy(reason: impl Into<String>) -> Self {
        Self { status: Status::False, reason: reason.into(), scaling: None }
    }

    fn healthy(counts: Counts) -> Self {
        Self {
            status: Status::True,
            reason: format!("{} of {} nodes are ready", counts.ready, counts.desired),
            scaling: None,
        }
    }

    fn progressing(reason: String, scaling: Scaling, since: Option<Timestamp>) -> Self {
        Self { status: Status::Progressing, reason, scaling: Some((scaling, since)) }
    }

    /// Progress that has outlasted its threshold is failure. `seen_since` is when the caller first saw it.
    pub fn overdue(&self, thresholds: &Thresholds, seen_since: Timestamp, now: Timestamp) -> Option<Self> {
        let (scaling, since) = self.scaling?;
        let limit = if scaling == Scaling::Up { thresholds.scale_up } else { thresholds.scale_down };
        let lasted =
            Duration::try_from(now.duration_since(since.map_or(seen_since, |since| since.min(seen_since)))).ok()?;
        (lasted > limit)
            .then(|| Self::unhealthy(format!("{}, for over {}", self.reason, humantime::format_duration(limit))))
    }
}

pub fn is_managed(node: &Node) -> bool {
    node.metadata.annotations.get(NOT_MANAGED).is_none_or(|value| value != "1")
}

fn is_ready(node: &Node) -> bool {
    !node.spec.unschedulable && node.is("Ready").is_some()
}

pub fn desired(deployments: &[Value]) -> usize {
    let living = deployments.iter().filter(|deployment| time(deployment, "deletionTimestamp").is_none());
    living
        .filter_map(|deployment| usize::try_from(deployment["spec"]["replicas"].as_u64()?).ok())
        .fold(0, usize::saturating_add)
}

pub fn count(nodes: &[Node], desired: usize) -> Counts {
    Counts { desired, registered: nodes.len(), ready: nodes.iter().filter(|node| is_ready(node)).count() }
}

fn time(object: &Value, field: &str) -> Option<Timestamp> {
    object["metadata"][field].as_str()?.parse().ok()
}

fn condition<'a>(deployment: &'a Value, name: &str) -> Option<&'a str> {
    items(deployment, "/status/conditions")
        .iter()
        .find(|found| found["type"] == name)
        .map(|found| text(found, "/status"))
}

/// The first rule that fits decides.
pub fn of_machines(nodes: &[Node], deployments: &[Value], machines: &[Value]) -> Verdict {
    let counts = count(nodes, desired(deployments));
    if let Some(failed) = deployments.iter().flat_map(|deployment| items(deployment, "/status/failedMachines")).next() {
        return Verdict::unhealthy(format!(
            "machine {} failed: {}",
            text(failed, "/name"),
            text(failed, "/lastOperation/description")
        ));
    }
    let unavailable =
        deployments.iter().any(|deployment| condition(deployment, "Available").is_some_and(|status| status != "True"));
    if unavailable && counts.ready != counts.desired {
        return scaling_up(counts, machines);
    }
    if let Some((deployment, fault)) =
        deployments.iter().find_map(|deployment| Some((deployment, fault_of(deployment)?)))
    {
        return Verdict::unhealthy(format!("machine deployment {} {fault}", text(deployment, "/metadata/name")));
    }
    if counts.registered == counts.desired { Verdict::healthy(counts) } else { scaling_down(counts, nodes, machines) }
}

fn fault_of(deployment: &Value) -> Option<&'static str> {
    let number = |pointer: &str| deployment.pointer(pointer).and_then(Value::as_u64).unwrap_or(0);
    let is_not = |name: &str, wanted: &str| condition(deployment, name).is_some_and(|status| status != wanted);
    let faults = [
        (
            number("/status/observedGeneration") < number("/metadata/generation"),
            "has changes that its controller has not seen",
        ),
        (condition(deployment, "Available") != Some("True"), "is not available"),
        (is_not("Progressing", "True"), "is not progressing"),
        (is_not("ReplicaFailure", "False"), "has a replica failure"),
        (is_not("Frozen", "False"), "is frozen"),
    ];
    faults.into_iter().find_map(|(applies, fault)| applies.then_some(fault))
}

fn scaling_up(counts: Counts, machines: &[Value]) -> Verdict {
    let phase = |machine| text(machine, "/status/currentStatus/phase");
    if machines.len() < counts.desired {
        return Verdict::unhealthy(format!("only {} of {} machines exist", machines.len(), counts.desired));
    }
    if let Some(broken) =
        machines.iter().find(|machine| !matches!(phase(machine), "Running" | "Available" | "Pending" | ""))
    {
        return Verdict::unhealthy(format!("machine {} is {}", text(broken, "/metadata/name"), phase(broken)));
    }
    let pending: Vec<&Value> = machines.iter().filter(|machine| matches!(phase(machine), "Pending" | "")).collect();
    if pending.is_empty() {
        return Verdict::unhealthy(format!(
            "{} of {} nodes are ready, and no machine is starting",
            counts.ready, counts.desired
        ));
    }
    let since = pending.iter().filter_map(|machine| time(machine, "creationTimestamp")).min();
    Verdict::progressing(format!("{} of {} machines are starting", pending.len(), counts.desired), Scaling::Up, since)
}

fn scaling_down(counts: Counts, nodes: &[Node], machines: &[Value]) -> Verdict {
    let deleted: std::collections::HashMap<&str, Timestamp> = machines
        .iter()
        .filter_map(|machine| Some((text(machine, "/metadata/labels/node"), time(machine, "deletionTimestamp")?)))
        .collect();
    let cordoned: Vec<&str> =
        nodes.iter().filter(|node| node.spec.unschedulable).map(|node| node.metadata.name.as_str()).collect();
    if let Some(node) = cordoned.iter().find(|node| !deleted.contains_key(*node)) {
        return Verdict::unhealthy(format!("node {node} is cordoned, and no machine of it is being deleted"));
    }
    if counts.registered - cordoned.len() != counts.desired {
        return miscounted(counts);
    }
    draining(cordoned.len(), cordoned.iter().filter_map(|node| deleted.get(node)).min().copied())
}

fn miscounted(counts: Counts) -> Verdict {
    Verdict::unhealthy(format!("{} nodes are registered, and {} are desired", counts.registered, counts.desired))
}

fn draining(nodes: usize, since: Option<Timestamp>) -> Verdict {
    Verdict::progressing(
        format!("nodes still draining: {nodes}; look for disruption budgets and finalizers"),
        Scaling::Down,
        since,
    )
}

/// For a cluster without a machine controller.
pub fn of_expected(nodes: &[Node], desired: usize) -> Verdict {
    let counts = count(nodes, desired);
    let cordoned = nodes.iter().filter(|node| node.spec.unschedulable).count();
    if counts.ready == desired && counts.registered == desired {
        Verdict::healthy(counts)
    } else if counts.registered <= desired {
        let since =
            nodes.iter().filter(|node| !is_ready(node)).filter_map(|node| node.metadata.creation_timestamp).min();
        Verdict::progressing(format!("{} of {desired} nodes are ready", counts.ready), Scaling::Up, since)
    } else if counts.registered - cordoned == desired {
        draining(cordoned, None)
    } else {
        miscounted(counts)
    }
}
