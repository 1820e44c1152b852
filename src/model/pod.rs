//! The few fields of a Pod that a drain reads, and what becomes of each pod.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::node::Metadata;
use super::outcome::Outcome;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Pod {
    pub metadata: Metadata,
    pub spec: Spec,
    pub status: Status,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Spec {
    pub volumes: Vec<Volume>,
    pub tolerations: Vec<Toleration>,
    pub termination_grace_period_seconds: Option<u64>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Volume {
    pub empty_dir: Option<IgnoredAny>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Toleration {
    pub key: String,
    pub operator: String,
    pub effect: String,
}

impl Pod {
    /// Whether the scheduler may put it on a cordoned node.
    pub fn tolerates_a_cordon(&self) -> bool {
        self.spec.tolerations.iter().any(|it| {
            matches!(it.effect.as_str(), "" | "NoSchedule")
                && (it.key == "node.kubernetes.io/unschedulable" || (it.key.is_empty() && it.operator == "Exists"))
        })
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Status {
    pub phase: String,
}

#[derive(Clone, Debug, PartialEq)]
pub enum PodState {
    Static,
    OfDaemonSet,
    /// It came after the first pass, and would come again.
    ToleratesCordon,
    HasLocalData,
    Unmanaged,
    ToEvict,
    /// By a disruption budget, in the API server's words.
    Refused(String),
    Failed(String),
    ShuttingDown,
    Gone,
}

impl PodState {
    pub fn outcome(&self) -> Outcome {
        match self {
            Self::Static | Self::OfDaemonSet | Self::ToleratesCordon => Outcome::Kept,
            Self::HasLocalData | Self::Unmanaged | Self::Refused(_) => Outcome::Blocked,
            Self::ToEvict => Outcome::WouldDelete,
            Self::Failed(_) => Outcome::Failed,
            Self::ShuttingDown => Outcome::Unconfirmed,
            Self::Gone => Outcome::Deleted,
        }
    }
}
