//! Data goes only when the user has said so. Whatever is not known to be disposable counts as data.

use crate::model::detail::Detail;
use crate::model::inventory::Idx;
use crate::model::kind::Found;
use crate::model::marks;
use crate::model::related::has_whole_words;
use crate::model::relation::Relation;
use crate::model::resource::{Data, Link};
use crate::model::target::DataPolicy;
use crate::model::verdict::{Reason, Stay};
use crate::rules::ownership::Basis;
use crate::rules::{Judge, dns};

pub fn data_in(judge: Judge, at: Idx) -> Option<Data> {
    let (Judge { inventory, memory, .. }, resource) = (judge, &judge.inventory[at]);
    let parent = memory.parents.get(&resource.id);
    // Of an unknown kind, only the tag of a stack that has gone shows that it was retained.
    let outlived_its_stack = resource.kind.found == Found::Searched
        && resource.tag(marks::STACK).is_some_and(|stack| inventory.find(stack).is_none());
    let is_retained = inventory.targets(at, Relation::RetainedBy).next().is_some()
        || resource.tag(marks::RETAINED).is_some()
        || parent.is_some_and(|parent| parent.retains && inventory.find(&parent.id).is_none())
        || outlived_its_stack;
    if is_retained && (!resource.is_data() || holds_only_our_events(judge, at)) {
        let may_be_deleted = inventory.targets(at, Relation::MemberOf).next().is_some();
        Some(if may_be_deleted { Data::PerhapsRetained } else { Data::Retained })
    } else if is_written_by_hand(judge, at) {
        Some(Data::Live)
    } else if holds_only_our_events(judge, at) {
        None
    } else {
        resource.data
    }
}

/// Whether the report calls it data. An etcd volume is a part of its cluster, and a retained role holds nothing.
pub fn is_data(judge: Judge, at: Idx) -> bool {
    is_written_by_hand(judge, at) || (judge.inventory[at].is_data() && !holds_only_our_events(judge, at))
}

/// A queue that only the target's own event rules feed, such as Karpenter's, whose messages die with the cluster.
pub fn holds_only_our_events(judge: Judge, at: Idx) -> bool {
    let Judge { inventory, claims, .. } = judge;
    let rules: Vec<&Link> = inventory[at].links_in(Relation::Uses).collect();
    let is_ours = |rule: &&Link| inventory.resolve(rule).iter().any(|&rule| claims.is_ours(rule));
    matches!(inventory[at].detail, Detail::Queue { has_other_senders: false, .. })
        && !rules.is_empty()
        && rules.iter().all(is_ours)
}

/// A record in the target's zone that nothing else traces to the cluster, such as a mail record.
fn is_written_by_hand(judge: Judge, at: Idx) -> bool {
    let Judge { inventory, target, memory, claims } = judge;
    let Some(held) = inventory[at].record() else { return false };
    if !matches!(claims.basis(at), Some(Basis::Through(Relation::ChildOf, _))) {
        return false;
    }
    let names_us = |it: Idx| inventory[it].weak_owner_names.iter().any(|name| target.reach.is_named(name));
    let values: Vec<&Link> = inventory[at].links_out(Relation::PointsAt).collect();
    // A balancer that the account does not list may be another account's, unless the record is the cluster's endpoint.
    let host = inventory[at].api_name();
    let is_endpoint = target.names().iter().any(|id| {
        dns::is_kops_endpoint(host, id)
            || dns::openshift_name(id).is_some_and(|it| dns::is_openshift_endpoint(host, it))
    });
    let is_deleted_balancer = |value: &&Link| {
        memory.hosts.contains_key(&value.other) || (is_endpoint && dns::is_dead_balancer(inventory, value))
    };
    let leads_only_to_us =
        dns::points_only_at(judge.case(), at, |it| claims.is_ours(it)) || values.iter().all(is_deleted_balancer);
    let is_traced = names_us(at)
        || inventory.targets(at, Relation::Follows).any(names_us)
        || (!values.is_empty() && leads_only_to_us);
    // external-dns's own TXT record shares the fate of the record that it describes.
    !is_traced && held.record.external_dns_owner().is_none()
}

/// Why the run's flags do not let this data go.
pub fn spared_data(judge: Judge, at: Idx) -> Option<Stay> {
    let (Judge { inventory, target, .. }, data) = (judge, data_in(judge, at)?);
    // Naming a resource agrees to its delete, and not to that of other data which would go with it.
    let is_named = target.reach.gives(&inventory[at]);
    match (data, target.data) {
        (_, Some(DataPolicy::Keep)) => Some(Stay::Keep(Reason::Data)),
        _ if is_named || target.snapshots(&inventory[at]) => None,
        (Data::ClusterState, _) | (_, Some(DataPolicy::Purge)) => None,
        (Data::Backup, Some(DataPolicy::Delete)) => Some(Stay::Keep(Reason::Backup)),
        (_, Some(DataPolicy::Delete)) => None,
        (data, None) => Some(Stay::Block(Reason::Undecided(data))),
    }
}

/// A KMS key that a snapshot needs, if teardown has taken that snapshot or is about to.
pub fn key_of_a_snapshot(judge: Judge, at: Idx) -> Option<Reason> {
    let Judge { inventory, target, memory, claims } = judge;
    let is_saved = |user: Idx| {
        inventory[user].tag(marks::SNAPSHOT_OF).is_some()
            || (claims.is_ours(user) && target.snapshots(&inventory[user]))
    };
    let is_needed =
        || memory.keys_of_snapshots.contains(&inventory[at].id) || inventory.sources(at, Relation::Needs).any(is_saved);
    (inventory[at].data == Some(Data::Live) && is_needed()).then_some(Reason::ForSnapshot)
}

/// Velero copies the original's ownership tags, so those on a copy do not show whose it is.
pub fn copied_by_velero(judge: Judge, at: Idx) -> Option<Reason> {
    let (Judge { inventory, memory, claims, .. }, resource) = (judge, &judge.inventory[at]);
    let is_copy = resource.tag(marks::VELERO).is_some() && claims.basis(at) != Some(Basis::Given);
    let mut nodes = inventory.sources(at, Relation::Needs).chain(inventory.owners(at));
    let is_restored_here =
        resource.is_volume() && (memory.planned.contains(&resource.id) || nodes.any(|node| claims.is_ours(node)));
    (is_copy && !is_restored_here).then_some(Reason::VeleroCopy)
}

/// An ownership tag on a bucket does not cover what another live cluster has put in it.
pub fn holds_objects_of_another(judge: Judge, at: Idx) -> Option<Reason> {
    let Detail::Bucket { folders, domains } = &judge.inventory[at].detail else { return None };
    let marked = judge.inventory.marks(at).iter().map(|mark| &mark.cluster);
    let names: Vec<&String> = judge.target.names().iter().chain(marked).collect();
    // The key `dev-2/config` is no sign of a cluster `dev` if ours is `dev-2`.
    let is_ours =
        |folder: &str, other: &str| names.iter().any(|it| has_whole_words(it, other) && has_whole_words(folder, it));
    let is_named = |other: &String| {
        (domains.contains(other) && !names.contains(&other))
            || folders.iter().any(|it| has_whole_words(it, other) && !is_ours(it, other))
    };
    live_clusters(judge).into_iter().find(is_named).map(Reason::HoldsObjectsOf)
}

/// The names of the other clusters that have a machine, in any region.
fn live_clusters(judge: Judge) -> std::collections::BTreeSet<String> {
    let of = |at: Idx| match &judge.inventory[at].detail {
        Detail::Elsewhere { clusters } => clusters.clone(),
        _ if judge.inventory[at].kind.is_machine() => {
            judge.inventory.marks(at).iter().map(|it| it.cluster.clone()).collect()
        }
        _ => Vec::new(),
    };
    judge.inventory.all().flat_map(of).filter(|name| !judge.target.reach.is_named(name)).collect()
}
