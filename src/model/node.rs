//! The few fields of Nodes and Machines that teardown reads. Thousands are held at once, so the rest is dropped.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Deserialize;

pub const TERMINATING: &str = "Terminating";

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Node {
    pub metadata: Metadata,
    pub spec: Spec,
    pub status: Status,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Metadata {
    pub name: String,
    pub namespace: String,
    pub uid: String,
    pub generation: u64,
    pub deletion_timestamp: Option<Timestamp>,
    pub labels: BTreeMap<String, String>,
    pub creation_timestamp: Option<Timestamp>,
    pub annotations: BTreeMap<String, String>,
    pub owner_references: Vec<Owner>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Owner {
    pub kind: String,
    pub name: String,
    pub controller: bool,
}

impl Metadata {
    pub fn controller(&self) -> Option<&Owner> {
        self.owner_references.iter().find(|owner| owner.controller)
    }

    /// `namespace/name`, or the name alone.
    pub fn title(&self) -> String {
        format!("{}/{}", self.namespace, self.name).trim_start_matches('/').to_owned()
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Spec {
    #[serde(rename = "providerID")]
    pub provider_id: String,
    pub unschedulable: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Status {
    pub conditions: Vec<Condition>,
    pub addresses: Vec<Address>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Address {
    pub address: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Condition {
    pub r#type: String,
    pub status: String,
    pub message: String,
    pub last_transition_time: Option<Timestamp>,
}

impl Node {
    /// The condition of this type, if it is true.
    pub fn is(&self, condition: &str) -> Option<&Condition> {
        self.status.conditions.iter().find(|found| found.r#type == condition && found.status == "True")
    }

    /// Whether it has this address, or the name that EC2 gives an instance with it.
    pub fn is_at(&self, address: std::net::IpAddr) -> bool {
        let name = format!("ip-{}", address.to_string().replace('.', "-"));
        self.status.addresses.iter().any(|it| it.address.parse() == Ok(address))
            || self.metadata.name.split('.').next() == Some(&name)
    }

    /// Since when it has not been ready.
    pub fn unready_since(&self) -> Option<Timestamp> {
        let ready = self.status.conditions.iter().find(|found| found.r#type == "Ready");
        ready.and_then(|it| it.last_transition_time).max(self.metadata.creation_timestamp)
    }

    /// The zone and the instance id in `aws:///ZONE/ID`.
    pub fn instance(&self) -> Option<(&str, &str)> {
        let mut parts = self.spec.provider_id.strip_prefix("aws://")?.rsplit('/');
        let id = parts.next().filter(|id| id.starts_with("i-"))?;
        Some((parts.next().unwrap_or_default(), id))
    }
}

/// Gardener's MachineDeployment or Machine, or another controller's Machine: the fields of all that are read.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Machine {
    pub metadata: Metadata,
    pub spec: MachineSpec,
    pub status: MachineStatus,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct MachineSpec {
    pub replicas: usize,
    #[serde(rename = "providerID")]
    pub provider_id: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct MachineStatus {
    pub observed_generation: u64,
    pub conditions: Vec<Condition>,
    pub failed_machines: Vec<FailedMachine>,
    pub current_status: Phase,
    pub node_ref: Metadata,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct FailedMachine {
    pub name: String,
    pub last_operation: Operation,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Operation {
    pub description: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Phase {
    pub phase: String,
}

impl Machine {
    pub fn node_name(&self) -> &str {
        self.metadata.labels.get("node").unwrap_or(&self.status.node_ref.name)
    }
}
