//! The few fields of a Node that teardown reads. Thousands are held at once, so the rest is dropped.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Deserialize;

use super::Collection;

pub const NODES: Collection = Collection::new("v1", "nodes");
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
    pub uid: String,
    pub creation_timestamp: Option<Timestamp>,
    pub annotations: BTreeMap<String, String>,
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

    /// The zone and the instance id in `aws:///ZONE/ID`.
    pub fn instance(&self) -> Option<(&str, &str)> {
        let mut parts = self.spec.provider_id.strip_prefix("aws://")?.rsplit('/');
        let id = parts.next().filter(|id| id.starts_with("i-"))?;
        Some((parts.next().unwrap_or_default(), id))
    }
}
