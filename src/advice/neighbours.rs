//! Which other cluster a resource belongs to. No offered command deletes such a resource.

use std::collections::BTreeSet;

use crate::engine::cloud::{OtherRegions, Query, Search};
use crate::engine::run::Run;
use crate::model::detail::Detail;
use crate::model::inventory::{Idx, Inventory};
use crate::model::kind::Role;
use crate::model::marks;
use crate::model::outcome::Summary;
use crate::model::related::has_whole_words;
use crate::model::relation::Relation;
use crate::model::resource::{Resource, State};
use crate::model::target::Reach;
use crate::rules::ownership::Basis;
use crate::rules::{DEEPEST_NESTING, signs};

/// The clusters in its ownership tags, and in those of whatever it is a part of. A node group often has none of its own.
fn clusters_of(inventory: &Inventory, at: Idx) -> BTreeSet<&str> {
    let is_parent = |relation: Relation| relation.is_part() || relation == Relation::MadeBy;
    let (mut all, mut level) = (BTreeSet::new(), vec![at]);
    for _ in 0..DEEPEST_NESTING {
        for &it in &level {
            let marks = inventory.marks(it);
            // `teardown:owner` may hold the id of a VPC.
            let is_no_cluster =
                |mark: &marks::Mark| mark.cluster.starts_with("vpc-") || (mark.is_second_name() && marks.len() > 1);
            all.extend(marks.iter().filter(|mark| !is_no_cluster(mark)).map(|mark| mark.cluster.as_str()));
        }
        // A record's zone may be anyone's.
        let wholes = level.iter().filter(|&&it| inventory[it].record().is_none());
        level = wholes.flat_map(|&it| inventory.targets(it, is_parent).chain(inventory.hosts(it))).collect();
    }
    all
}

fn clusters_elsewhere<'a>(users: impl Iterator<Item = &'a Resource>) -> impl Iterator<Item = &'a String> {
    users.flat_map(|user| match &user.detail {
        Detail::Elsewhere { clusters } => clusters.as_slice(),
        _ => &[],
    })
}

pub fn is_named_for(resource: &Resource, cluster: &str) -> bool {
    signs::is_named_for(resource, &Reach::cluster(vec![cluster.to_owned()]))
}

/// What the plan deletes of any cluster but these.
pub fn taken_from_others<'a>(proposed: &'a Run, ours: &'a [String]) -> impl Iterator<Item = Idx> + 'a {
    let (inventory, verdicts) = (&proposed.view().scan.inventory, &proposed.view().verdicts);
    let is_ours = |name: &str| ours.iter().any(|own| own == name);
    let elsewhere = clusters_elsewhere(inventory.all().map(|at| &*inventory[at]));
    let known = inventory.cluster_names().chain(&inventory.findings.longer_names).chain(elsewhere);
    // `dev-2-node` has the name `dev` only as a part of `dev-2`.
    let others: BTreeSet<&String> =
        known.filter(|other| !ours.iter().any(|name| has_whole_words(name, other))).collect();
    verdicts.going().filter(move |&at| {
        let (resource, claims) = (&inventory[at], verdicts.claims());
        let (root, weak) = (claims.root_of(at), &resource.weak_owner_names);
        let mut clusters = clusters_of(inventory, at);
        if claims.basis(root) == Some(Basis::Given) {
            clusters.extend(clusters_within_reach(inventory, at, root));
        }
        let is_for_a_karpenter = others.iter().any(|other| resource.tag("karpenter.sh/discovery") == Some(other));
        let is_named_for_another = || {
            others.iter().any(|other| is_named_for(resource, other))
                || !(weak.is_empty() || weak.iter().any(|it| is_ours(it)))
        };
        !clusters.into_iter().all(is_ours)
            || is_for_a_karpenter
            || (claims.basis(at) == Some(Basis::Given) && is_named_for_another())
    })
}

/// The clusters that may rely on it with no link to show that. `given` is the resource that takes it along.
fn clusters_within_reach(inventory: &Inventory, at: Idx, given: Idx) -> BTreeSet<&str> {
    let Some(vpc) = inventory.vpc_around(at) else { return BTreeSet::new() };
    if inventory[given].is_data() {
        // Any machine in the VPC may mount a file system.
        let machines = inventory.inside(vpc).into_iter().filter(|&it| inventory[it].kind.is_machine());
        machines.flat_map(|machine| clusters_of(inventory, machine)).collect()
    } else if inventory[given].kind.role == Role::Network {
        clusters_of(inventory, vpc)
    } else {
        BTreeSet::new()
    }
}

/// The clusters that are alive in other regions. None if a cluster of the target's name may be in one that is unread.
pub async fn alive_elsewhere(run: &Run, summary: &Summary) -> Option<BTreeSet<String>> {
    let used = summary.related.iter().filter(|it| it.connection.is_some()).map(|it| &it.resource);
    if run.target().excluded_regions.has_glob() && summary.own().chain(used).all(|it| it.kind.global) {
        return None;
    }
    let users = run.cloud().users_elsewhere(&OtherRegions::of(run.target(), run.view().scan.started)).await.ok()?;
    Some(clusters_elsewhere(users.iter()).cloned().collect())
}

/// The live clusters that lose something to a run which was given ids, and not a cluster's name.
pub async fn live_owners(run: &Run) -> Vec<String> {
    let (inventory, verdicts) = (&run.view().scan.inventory, &run.view().verdicts);
    if run.target().scope().is_by_name() {
        return Vec::new();
    }
    let owners: BTreeSet<&str> = verdicts.going().flat_map(|at| clusters_of(inventory, at)).collect();
    let mut live = Vec::new();
    for name in owners {
        if inventory.mentioning(name).iter().any(|&at| runs(&inventory[at])) || has_running_nodes(run, name).await {
            live.push(name.to_owned());
        }
    }
    live
}

fn runs(resource: &Resource) -> bool {
    matches!(resource.kind.role, Role::ControlPlane | Role::Instance) && resource.state == State::Running
}

/// A scan for a few ids has not looked for them. If they cannot be read, the plan says nothing of the cluster.
async fn has_running_nodes(run: &Run, cluster: &str) -> bool {
    let Some(kind) = run.view().scan.inventory.kinds_playing(Role::Instance).next() else { return false };
    let search = Search { clusters: [cluster.to_owned()].into(), ..Search::default() };
    let tags = run.cloud().tagged(&search).await.unwrap_or_default().into_iter();
    let marked = tags.filter(|tag| marks::from_tag(&tag.key, &tag.value).is_some_and(|mark| mark.cluster == cluster));
    let ids: Vec<String> = marked.map(|tag| tag.id).filter(|id| kind.has_id(id)).collect();
    !ids.is_empty()
        && run.cloud().list(kind, &Query::Ids(ids)).await.is_ok_and(|found| found.resources.iter().any(runs))
}
