//! Machines without an ownership tag that are plainly a cluster's nodes, as Typhoon and Rancher make them.
//!
//! They are never deleted. But while they run, a report must not say that the cluster is gone. A name such as
//! `dev-jenkins-master` is no sign of the cluster `dev`, so only Kubernetes words may stand before a node's role.

use crate::model::inventory::Idx;
use crate::model::kind::Role;
use crate::model::marks;
use crate::model::related::{has_whole_words, words_of};
use crate::model::resource::{Resource, State};
use crate::model::target::Scope;
use crate::rules::Judge;
use crate::rules::signs;

const KUBERNETES: [&str; 12] =
    ["k8s", "kube", "kubernetes", "kubeadm", "k3s", "k0s", "rke", "rke2", "talos", "microk8s", "okd", "cluster"];
const CONTROL_ROLES: [&str; 7] = ["master", "masters", "control", "controlplane", "controller", "cp", "etcd"];
const WORKER_ROLES: [&str; 8] = ["worker", "workers", "node", "nodes", "pool", "nodepool", "md", "agent"];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    /// One such machine may be anything, as `dev-worker` may.
    Worker,
    Certain,
}

pub fn find(judge: Judge) -> Vec<Idx> {
    let Judge { inventory, target, memory, .. } = judge;
    let had_machines = memory.consent.as_ref().is_some_and(|consent| consent.had_machines);
    if target.scope() != Scope::Cluster || had_machines || judge.claims.all().any(|at| inventory[at].kind.is_machine())
    {
        return Vec::new();
    }
    let running = inventory.kinds_playing(Role::Instance).flat_map(|kind| inventory.of_kind(kind)).copied();
    let is_named_by_rosa =
        |at: Idx| inventory[at].tag(marks::ROSA_HOSTED_NAME).is_some_and(|it| target.reach.is_named(it));
    let is_unmarked = |at: Idx| inventory.marks(at).is_empty() || is_named_by_rosa(at);
    let unmarked = running.filter(|&at| inventory[at].state == State::Running && is_unmarked(at));
    let here = unmarked
        .filter(|&at| target.vpcs.is_empty() || inventory.vpc_of(at).is_some_and(|vpc| target.vpcs.contains(vpc)));
    let longer = signs::longer_than_target(judge.case());
    let is_anothers = |at: Idx| longer.iter().any(|name| likeness(&inventory[at], name).is_some());
    let here = here.filter(|&at| !is_anothers(at));
    let likeness = |at: Idx| Some((at, target.names().iter().filter_map(|name| likeness(&inventory[at], name)).max()?));
    let found: Vec<(Idx, Likeness)> = here.filter_map(likeness).collect();
    let is_plain = found.len() > 1 || found.iter().any(|(_, likeness)| *likeness == Likeness::Certain);
    if is_plain { found.into_iter().map(|(at, _)| at).collect() } else { Vec::new() }
}

fn likeness(instance: &Resource, cluster: &str) -> Option<Likeness> {
    if instance.tag(&format!("{}{cluster}", marks::KUBERNETES_PREFIX)).is_some()
        || instance.tag(marks::ROSA_HOSTED_NAME) == Some(cluster)
    {
        return Some(Likeness::Certain);
    }
    let name = instance.tag("Name").unwrap_or_default();
    let mut cluster_tags =
        instance.tags.iter().filter(|(key, value)| key.to_lowercase().contains("cluster") && *value == cluster);
    if !has_whole_words(name, cluster) && cluster_tags.next().is_none() {
        return None;
    }
    let rest = name.replacen(cluster, " ", usize::from(has_whole_words(name, cluster))).to_lowercase();
    let mut is_kubernetes = false;
    for word in words_of(&rest) {
        match word.trim_end_matches(|letter: char| letter.is_ascii_digit()) {
            _ if KUBERNETES.contains(&word) => is_kubernetes |= word != "cluster",
            "bastion" => return None,
            "" if is_kubernetes => {}
            _ if is_kubernetes => return Some(Likeness::Certain),
            role if CONTROL_ROLES.contains(&role) => return Some(Likeness::Certain),
            role => return WORKER_ROLES.contains(&role).then_some(Likeness::Worker),
        }
    }
    is_kubernetes.then_some(Likeness::Certain)
}
