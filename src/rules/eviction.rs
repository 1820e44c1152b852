//! Which pods a drain may evict, by the rules of `kubectl drain`.

use std::time::Duration;

use crate::model::pod::{Pod, PodState};

#[derive(Clone, Copy, Default)]
pub struct Options {
    /// Also evict pods that no controller would make again.
    pub force: bool,
    pub delete_emptydir_data: bool,
    /// Caps each pod's own grace period.
    pub longest_grace: Option<Duration>,
    /// With every node going, no replacement can start, so no budget would ever reopen.
    pub ignores_budgets: bool,
}

/// The DaemonSet that it names as its controller.
pub fn daemon_set(pod: &Pod) -> Option<&str> {
    pod.metadata.controller().filter(|owner| owner.kind == "DaemonSet").map(|owner| owner.name.as_str())
}

pub fn classify(pod: &Pod, daemon_set_exists: bool, options: Options) -> PodState {
    let orphaned = pod.metadata.controller().is_none() || daemon_set(pod).is_some();
    let has_local_data = pod.spec.volumes.iter().any(|volume| volume.empty_dir.is_some());
    if pod.metadata.annotations.contains_key("kubernetes.io/config.mirror") {
        PodState::Static
    } else if matches!(pod.status.phase.as_str(), "Succeeded" | "Failed") {
        PodState::ToEvict
    } else if daemon_set_exists {
        PodState::OfDaemonSet
    } else if has_local_data && !options.delete_emptydir_data {
        PodState::HasLocalData
    } else if orphaned && !options.force {
        PodState::Unmanaged
    } else {
        PodState::ToEvict
    }
}
