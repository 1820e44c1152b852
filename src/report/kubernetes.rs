//! The documents and words of the in-cluster commands.

use std::collections::BTreeMap;

use serde::Serialize;

use super::errors::{self, ErrorEntry};
use super::json::{self, SCHEMA};
use super::words::inert;
use super::{Report, digest};
use crate::model::error::{Error, Exit};
use crate::model::failure::Failure;
use crate::model::kubernetes::{Disproof, News, Reaped, Trouble};
use crate::model::outcome::{Outcome, Summary};
use crate::model::pod::PodState;
use crate::rules::node_health::{Counts, DeploymentFault, Health, Status};

#[derive(Serialize)]
struct Document<'a> {
    schema: u32,
    command: &'static str,
    result: &'static str,
    errors: Vec<ErrorEntry>,
    #[serde(flatten)]
    finding: Option<&'a Finding>,
}

/// What a command has found or done so far. It is true wherever the command is cut off.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Finding {
    Drain {
        node: String,
        resources: Vec<PodEntry>,
    },
    Reap {
        nodes: Vec<ReapEntry>,
    },
    Health {
        status: Status,
        reason: String,
        nodes: Counts,
    },
    Spot {
        node: String,
        interrupted: bool,
    },
    Edit {
        name: String,
        needs_change: bool,
        changed: bool,
        #[serde(skip)]
        object: String,
        /// Completes "to ... in OBJECT".
        #[serde(skip)]
        deed: String,
        #[serde(skip)]
        written: bool,
    },
    Wait {
        name: String,
        current: Vec<String>,
        target: String,
        reached: bool,
    },
    Delete {
        name: String,
        cluster: String,
        #[serde(skip)]
        namespace: String,
        /// What Gardener last did with it.
        #[serde(skip)]
        progress: Option<String>,
    },
}

#[derive(Serialize)]
pub struct PodEntry {
    kind: &'static str,
    id: String,
    outcome: Outcome,
    reason: String,
}

#[derive(Serialize)]
pub struct ReapEntry {
    node: String,
    done: bool,
    detail: String,
}

impl Finding {
    pub fn drain(node: &str, pods: &BTreeMap<String, PodState>) -> Self {
        let entry = |(id, state): (&String, &PodState)| PodEntry {
            kind: "pod",
            id: id.clone(),
            outcome: state.outcome(),
            reason: pod(state).to_owned(),
        };
        Self::Drain { node: node.to_owned(), resources: pods.iter().map(entry).collect() }
    }

    pub fn reap(nodes: &BTreeMap<String, Result<Reaped, Failure>>) -> Self {
        let entry = |(node, result): (&String, &Result<Reaped, Failure>)| ReapEntry {
            node: node.clone(),
            done: result.is_ok(),
            detail: result.as_ref().map_or_else(Failure::to_string, reaped),
        };
        Self::Reap { nodes: nodes.iter().map(entry).collect() }
    }

    pub fn health(found: &Health, nodes: Counts) -> Self {
        Self::Health { status: found.status(), reason: health(found, nodes), nodes }
    }

    pub fn lines(&self) -> Vec<String> {
        let pod_line = |pod: &PodEntry| {
            format!("  {:<13}{}  {}", <&str>::from(pod.outcome), pod.id, pod.reason).trim_end().to_owned()
        };
        let line = match self {
            Self::Drain { resources, .. } => return resources.iter().map(pod_line).collect(),
            Self::Reap { nodes } => {
                return nodes.iter().map(|entry| format!("{}: {}", entry.node, entry.detail)).collect();
            }
            Self::Spot { .. } => return Vec::new(),
            Self::Health { status, reason, .. } => format!("{status}: {reason}"),
            Self::Edit { object, deed, written: true, .. } => format!("Done in {object}: {deed}."),
            Self::Edit { object, deed, needs_change: true, .. } => format!("To do in {object}: {deed}."),
            Self::Edit { object, .. } => format!("Nothing to change in {object}."),
            Self::Wait { name, target, reached: true, .. } => format!("Shoot {name} has {target}."),
            Self::Wait { name, current, target, .. } => {
                format!("Shoot {name} has {}, and not {target}.", current.join(", "))
            }
            Self::Delete { name, progress: Some(progress), .. } => format!("Shoot {name}: {progress}"),
            Self::Delete { name, cluster, namespace, .. } => {
                format!("To delete: Shoot {namespace}/{name}, whose technical id is {cluster}.")
            }
        };
        vec![line]
    }

    pub fn text(&self) -> String {
        self.lines().iter().map(|line| inert(line) + "\n").collect()
    }
}

pub fn report(command: &'static str, finding: Option<&Finding>, outcome: Result<Exit, Error>) -> Report {
    let summary = outcome.map_or_else(Summary::from, |exit| Summary { exit, ..Summary::default() });
    let result = json::result(summary.exit);
    let (mut text, mut run) =
        (finding.map(Finding::text).unwrap_or_default(), digest::Run { result, ..digest::Run::default() });
    if let Some(Finding::Drain { node, resources }) = finding {
        let state = match summary.exit {
            Exit::Clean => "is drained",
            Exit::DryRun => "would be drained",
            _ => "is not drained",
        };
        text += &format!("Node {node} {state}.\n");
        run.lines.extend(resources.iter().map(|pod| digest::Line {
            kind: pod.kind,
            id: pod.id.clone(),
            outcome: pod.outcome,
            reason: pod.reason.clone(),
            hint: String::new(),
            is_root: false,
        }));
    }
    let document = Document { schema: SCHEMA, command, result, errors: errors::entries(&summary.errors), finding };
    Report::new(&summary, &document, vec![run], text)
}

fn pod(state: &PodState) -> &str {
    match state {
        PodState::Static => "a static pod",
        PodState::ToleratesCordon => "it tolerates the cordon, and came back",
        PodState::OfDaemonSet => "a DaemonSet's",
        PodState::HasLocalData => "has emptyDir data; --delete-emptydir-data evicts it",
        PodState::Unmanaged => "no controller would make it again; --force evicts it",
        PodState::Refused(message) | PodState::Failed(message) => message,
        PodState::ShuttingDown => "evicted, and still shutting down",
        PodState::ToEvict | PodState::Gone => "",
    }
}

fn reaped(reaped: &Reaped) -> String {
    match reaped {
        Reaped::WouldBe => "would be drained and removed".to_owned(),
        Reaped::OnlyPaused => "drained, and left in place: its instance is only being stopped".to_owned(),
        Reaped::Machine(machine) => format!("deleted its Machine {machine}"),
        Reaped::Instance(instance) => format!("terminated {instance} and deleted the Node"),
    }
}

pub fn log(news: &News) {
    match news {
        News::CannotWatch(cause) => tracing::warn!("cannot watch the nodes, and will try again: {}", inert(cause)),
        News::OverCap { unhealthy, all } => {
            tracing::warn!("{unhealthy} of {all} nodes are terminating, which is over --max-unhealthy: none is reaped")
        }
        News::Undrained { node, pods } => {
            tracing::warn!("node {node} was not fully drained; left: {}", pods.join(", "))
        }
        News::Tried { node, result: Ok(done) } => tracing::info!("node {node}: {}", inert(&reaped(done))),
        News::Tried { node, result: Err(failure) } => {
            tracing::warn!("node {node}: {}; {}", inert(&failure.to_string()), errors::hint(failure))
        }
    }
}

pub fn trouble(trouble: &Trouble) -> String {
    match trouble {
        Trouble::Call(failure) => failure.to_string(),
        Trouble::Finalizers(finalizers) => format!("its finalizers {finalizers} were not cleared in time"),
        Trouble::Pods(pods) => {
            pods.iter().map(|(name, state)| format!("{name}: {}", pod(state))).collect::<Vec<_>>().join("; ")
        }
    }
}

pub fn disproof(disproof: &Disproof) -> String {
    match disproof {
        Disproof::ForeignNode(node) => format!("its node {node} is none of the cluster's instances"),
        Disproof::NoNodes => "it has no nodes, and is not the cluster's EKS endpoint".to_owned(),
    }
}

fn health(found: &Health, counts: Counts) -> String {
    let Counts { desired, registered, ready } = counts;
    match found {
        Health::Ready | Health::Joining(_) => format!("{ready} of {desired} nodes are ready"),
        Health::Starting(machines, _) => format!("{machines} of {desired} machines are starting"),
        Health::Draining(nodes, _) => {
            format!("nodes still draining: {nodes}; look for disruption budgets and finalizers")
        }
        Health::Overdue(inner, limit) => {
            format!("{}, for over {}", health(inner, counts), humantime::format_duration(*limit))
        }
        Health::NoDeployment => {
            "no MachineDeployment was found; check --machine-namespace, or pass --expect N".to_owned()
        }
        Health::MachineFailed { name, why } => format!("machine {name} failed: {why}"),
        Health::MachineBroken { name, phase } => format!("machine {name} is {phase}"),
        Health::Deployment(name, fault) => {
            let fault = match fault {
                DeploymentFault::Unobserved => "has changes that its controller has not seen",
                DeploymentFault::Unavailable => "is not available",
                DeploymentFault::NotProgressing => "is not progressing",
                DeploymentFault::ReplicaFailure => "has a replica failure",
                DeploymentFault::Frozen => "is frozen",
            };
            format!("machine deployment {name} {fault}")
        }
        Health::TooFewMachines(machines) => format!("only {machines} of {desired} machines exist"),
        Health::NoneStarting => format!("{ready} of {desired} nodes are ready, and no machine is starting"),
        Health::Cordoned(node) => format!("node {node} is cordoned, and no machine of it is being deleted"),
        Health::Miscounted => format!("{registered} nodes are registered, and {desired} are desired"),
    }
}
