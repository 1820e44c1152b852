//! Whether a cluster has the nodes that it should, by the rules of Gardener's worker health check.

use std::collections::HashMap;
use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;

use crate::model::node::{Machine, Node};

const NOT_MANAGED: &str = "node.machine.sapcloud.io/not-managed-by-mcm";

#[derive(Clone, Copy, Debug, PartialEq, Serialize, strum::Display)]
pub enum Status {
    True,
    False,
    Progressing,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Counts {
    pub desired: usize,
    pub registered: usize,
    pub ready: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Health {
    Ready,
    /// This many machines are starting, since then if the objects tell.
    Starting(usize, Option<Timestamp>),
    Joining(Option<Timestamp>),
    Draining(usize, Option<Timestamp>),
    /// It has been one of the three above for longer than this.
    Overdue(Box<Health>, Duration),
    NoDeployment,
    MachineFailed {
        name: String,
        why: String,
    },
    MachineBroken {
        name: String,
        phase: String,
    },
    Deployment(String, DeploymentFault),
    TooFewMachines(usize),
    NoneStarting,
    Cordoned(String),
    Miscounted,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DeploymentFault {
    Unobserved,
    Unavailable,
    NotProgressing,
    ReplicaFailure,
    Frozen,
}

pub struct Thresholds {
    pub scale_up: Duration,
    pub scale_down: Duration,
}

impl Health {
    pub fn status(&self) -> Status {
        match self {
            Self::Ready => Status::True,
            Self::Starting(..) | Self::Joining(_) | Self::Draining(..) => Status::Progressing,
            _ => Status::False,
        }
    }

    /// Progress that has outlasted its threshold is failure. `seen_since` is when the caller first saw it.
    pub fn overdue(&self, thresholds: &Thresholds, seen_since: Timestamp, now: Timestamp) -> Option<Self> {
        let (limit, since) = match *self {
            Self::Starting(_, since) | Self::Joining(since) => (thresholds.scale_up, since),
            Self::Draining(_, since) => (thresholds.scale_down, since),
            _ => return None,
        };
        let lasted =
            Duration::try_from(now.duration_since(since.map_or(seen_since, |since| since.min(seen_since)))).ok()?;
        (lasted > limit).then(|| Self::Overdue(Box::new(self.clone()), limit))
    }
}

pub fn is_managed(node: &Node) -> bool {
    node.metadata.annotations.get(NOT_MANAGED).is_none_or(|value| value != "1")
}

fn is_ready(node: &Node) -> bool {
    !node.spec.unschedulable && node.is("Ready").is_some()
}

pub fn desired(deployments: &[Machine]) -> usize {
    let living = deployments.iter().filter(|deployment| deployment.metadata.deletion_timestamp.is_none());
    living.map(|deployment| deployment.spec.replicas).fold(0, usize::saturating_add)
}

pub fn count(nodes: &[Node], desired: usize) -> Counts {
    Counts { desired, registered: nodes.len(), ready: nodes.iter().filter(|node| is_ready(node)).count() }
}

fn condition<'a>(deployment: &'a Machine, name: &str) -> Option<&'a str> {
    deployment.status.conditions.iter().find(|found| found.r#type == name).map(|found| found.status.as_str())
}

/// The first rule that fits decides.
pub fn of_machines(nodes: &[Node], deployments: &[Machine], machines: &[Machine]) -> Health {
    let counts = count(nodes, desired(deployments));
    if deployments.is_empty() {
        return Health::NoDeployment;
    }
    if let Some(failed) = deployments.iter().flat_map(|deployment| &deployment.status.failed_machines).next() {
        return Health::MachineFailed { name: failed.name.clone(), why: failed.last_operation.description.clone() };
    }
    let unavailable =
        deployments.iter().any(|deployment| condition(deployment, "Available").is_some_and(|status| status != "True"));
    if unavailable && counts.ready != counts.desired {
        return scaling_up(counts, machines);
    }
    let faulty =
        |deployment: &Machine| Some(Health::Deployment(deployment.metadata.name.clone(), fault_of(deployment)?));
    deployments.iter().find_map(faulty).unwrap_or_else(|| {
        match (counts.registered == counts.desired, counts.ready == counts.desired) {
            (true, true) => Health::Ready,
            (true, false) => scaling_up(counts, machines),
            (false, _) => scaling_down(counts, nodes, machines),
        }
    })
}

fn fault_of(deployment: &Machine) -> Option<DeploymentFault> {
    let is_not = |name: &str, wanted: &str| condition(deployment, name).is_some_and(|status| status != wanted);
    let faults = [
        (deployment.status.observed_generation < deployment.metadata.generation, DeploymentFault::Unobserved),
        (condition(deployment, "Available") != Some("True"), DeploymentFault::Unavailable),
        (is_not("Progressing", "True"), DeploymentFault::NotProgressing),
        (is_not("ReplicaFailure", "False"), DeploymentFault::ReplicaFailure),
        (is_not("Frozen", "False"), DeploymentFault::Frozen),
    ];
    faults.into_iter().find_map(|(applies, fault)| applies.then_some(fault))
}

fn scaling_up(counts: Counts, machines: &[Machine]) -> Health {
    let is_in = |machine: &Machine, phases: &[&str]| phases.contains(&machine.status.current_status.phase.as_str());
    if machines.len() < counts.desired {
        return Health::TooFewMachines(machines.len());
    }
    if let Some(broken) = machines.iter().find(|machine| !is_in(machine, &["Running", "Available", "Pending", ""])) {
        let phase = broken.status.current_status.phase.clone();
        return Health::MachineBroken { name: broken.metadata.name.clone(), phase };
    }
    let pending: Vec<&Machine> = machines.iter().filter(|machine| is_in(machine, &["Pending", ""])).collect();
    let since = pending.iter().filter_map(|machine| machine.metadata.creation_timestamp).min();
    if pending.is_empty() { Health::NoneStarting } else { Health::Starting(pending.len(), since) }
}

fn scaling_down(counts: Counts, nodes: &[Node], machines: &[Machine]) -> Health {
    let deleted: HashMap<&str, Timestamp> = machines
        .iter()
        .filter_map(|machine| Some((machine.node_name(), machine.metadata.deletion_timestamp?)))
        .collect();
    let cordoned: Vec<&str> =
        nodes.iter().filter(|node| node.spec.unschedulable).map(|node| node.metadata.name.as_str()).collect();
    if let Some(&node) = cordoned.iter().find(|node| !deleted.contains_key(*node)) {
        return Health::Cordoned(node.to_owned());
    }
    if counts.registered - cordoned.len() != counts.desired {
        return Health::Miscounted;
    }
    Health::Draining(cordoned.len(), cordoned.iter().filter_map(|node| deleted.get(node)).min().copied())
}

/// For a cluster without a machine controller.
pub fn of_expected(nodes: &[Node], desired: usize) -> Health {
    let counts = count(nodes, desired);
    let cordoned = nodes.iter().filter(|node| node.spec.unschedulable).count();
    if counts.ready == desired && counts.registered == desired {
        Health::Ready
    } else if counts.registered <= desired {
        let unready = nodes.iter().filter(|node| !is_ready(node));
        Health::Joining(unready.filter_map(Node::unready_since).min())
    } else if counts.registered - cordoned == desired {
        Health::Draining(cordoned, None)
    } else {
        Health::Miscounted
    }
}
