//! A keep holds under every command, in every region, until someone lifts it.

use std::collections::BTreeSet;

use crate::model::inventory::Idx;
use crate::model::kind::{Found, Role};
use crate::model::marks;
use crate::model::reads::{Read, by_id};
use crate::model::relation::Relation;
use crate::model::target::Scope;
use crate::model::verdict::{Bond, Evidence, Reason, Stay};
use crate::rules::Judge;
use crate::rules::ownership::{Basis, namesakes};

pub fn tagged(judge: Judge, at: Idx) -> Option<Stay> {
    let resource = &judge.inventory[at];
    // Data has only a copy of its cluster's keep, so naming it ends as naming any part of a kept cluster does.
    if resource.is_data() && marks::keeps_its_cluster(resource) && judge.target.reach.gives(resource) {
        return Some(Stay::Block(Reason::KeptControlPlane));
    }
    marks::is_kept(resource).then_some(Stay::Keep(Reason::Tagged))
}

/// What is claimed only because it lies in a VPC that has a keep tag.
pub fn inside_a_kept_vpc(judge: Judge, at: Idx) -> Option<Reason> {
    let Judge { inventory, claims, .. } = judge;
    let through = match claims.evidence(at)? {
        Evidence::InOurGroups(group) => inventory.find(&group.id)?,
        _ => at,
    };
    let Basis::Inside(vpc) = claims.basis(through)? else { return None };
    marks::is_kept(&inventory[vpc]).then(|| Reason::For(Bond::StaysWith, inventory[vpc].clone()))
}

/// The resource whose keep tag stops the whole run of a cluster or VPC.
pub fn of_the_target(judge: Judge) -> Option<(Idx, Reason)> {
    let Judge { inventory, target, claims, .. } = judge;
    if !target.scope().follows_cluster() {
        return None;
    }
    let is_owned = |&at: &Idx| inventory.marks(at).iter().any(|it| !it.shared && target.reach.is_named(&it.cluster));
    let mut all: Vec<Idx> = judge.marked_here().filter(is_owned).chain(claims.ours()).collect();
    if target.scope() == Scope::Vpc {
        all.extend(claims.vpcs().iter().flat_map(|vpc| inventory.in_vpc(vpc)));
    }
    Some((all.into_iter().find(|&at| marks::keeps_its_cluster(&inventory[at]))?, Reason::KeptControlPlane))
}

/// The resource that has been excluded or postponed since a sweep chose its cluster.
pub fn excluded_meanwhile(judge: Judge) -> Option<(Idx, Reason)> {
    let excluded = judge.claims.ours().find(|&at| judge.target.excludes(&judge.inventory[at]))?;
    Some((excluded, Reason::ExcludedMeanwhile))
}

/// The clusters that own a resource which the user has reached by an id, and not by the cluster's name.
fn clusters_of<'a>(judge: Judge<'a>, at: Idx) -> BTreeSet<&'a str> {
    let inventory = judge.inventory;
    if judge.target.scope().is_by_name() {
        return BTreeSet::new();
    }
    // A role is a part of the cluster whose pods assume it.
    let issuers =
        inventory.targets(at, Relation::Trusts).flat_map(|it| inventory.targets(it, Relation::PartOf).chain([it]));
    let owners = inventory.owners(at).chain(inventory.stacks_above(at)).chain(issuers).chain([at]);
    let marked =
        owners.flat_map(|it| inventory.marks(it)).filter(|mark| !mark.shared).map(|mark| mark.cluster.as_str());
    marked.chain(inventory[at].weak_owner_names.iter().map(String::as_str)).collect()
}

/// The reads that show whether such a resource's cluster, or what it serves, is kept.
pub fn required_reads(judge: Judge, at: Idx) -> Vec<Read> {
    let (inventory, clusters) = (judge.inventory, clusters_of(judge, at));
    let mut reads = Vec::new();
    if !judge.target.scope().follows_cluster() {
        reads.extend(
            inventory[at].links_out(is_serving).filter(|link| inventory.resolve(link).is_empty()).filter_map(by_id),
        );
    }
    if clusters.is_empty() {
        return reads;
    }
    // The keep may be on any resource of the cluster's, so this reads all that a run by its name would list.
    reads.push(Read::KeepIndex);
    for kind in inventory.kinds().filter(|kind| kind.taggable) {
        match kind.found {
            Found::Listed | Found::OneByOne => reads.push(Read::All(kind)),
            Found::Searched => reads.extend(clusters.iter().map(|&name| Read::KeepSearch(kind, name.to_owned()))),
            _ => {}
        }
    }
    reads.extend(inventory.findings.kept.iter().map(|(id, kind)| Read::ById(kind, id.clone())));
    let planes = clusters.iter().flat_map(|name| inventory.mentioning(name)).map(|&it| &inventory[it]);
    reads.extend(planes.filter(|it| it.kind.role == Role::ControlPlane).map(|it| Read::Tags(it.kind, it.id.clone())));
    if may_serve_another_region(judge, at) {
        reads.extend(clusters.iter().map(|&name| Read::Namesakes(name.to_owned())));
    }
    reads
}

fn may_serve_another_region(judge: Judge, at: Idx) -> bool {
    judge.inventory.is_regionless(at) || namesakes::is_reachable_from_afar(&judge.inventory[at])
}

/// Why such a resource stays for its cluster's sake.
pub fn of_its_cluster(judge: Judge, at: Idx) -> Option<Reason> {
    let (inventory, clusters) = (judge.inventory, clusters_of(judge, at));
    let is_known_only_by_its_vpc = !judge.target.scope().is_by_name() && inventory.marks(at).is_empty();
    let vpc = if is_known_only_by_its_vpc { inventory.vpc_around(at) } else { None };
    let is_elsewhere = |other: Idx| inventory.vpc_of(other).zip(inventory.vpc_of(at)).is_some_and(|(a, b)| a != b);
    let mut peers = clusters.iter().flat_map(|name| inventory.mentioning(name)).copied().chain(vpc);
    if let Some(kept) = peers.find(|&it| marks::keeps_its_cluster(&inventory[it]) && !is_elsewhere(it)) {
        return Some(Reason::ControlPlaneStays(inventory[kept].clone()));
    }
    let mut in_other_region = inventory.findings.namesakes.iter().filter(|it| clusters.contains(it.cluster.as_str()));
    in_other_region
        .find(|it| it.is_kept && may_serve_another_region(judge, at))
        .map(|it| Reason::KeptIn(it.region.clone()))
}

/// Whether B stops working properly without A.
fn is_serving(relation: Relation) -> bool {
    matches!(relation, Relation::ChildOf | Relation::PartOf | Relation::Exposes | Relation::ResolvesIn)
}

/// Why a resource stays for the sake of a kept one that the run has not claimed, such as a borrowed VPC.
pub fn of_what_it_serves(judge: Judge, at: Idx) -> Option<Stay> {
    let inventory = judge.inventory;
    let mut served: Vec<Idx> = Vec::new();
    if inventory[at].kind.is_network() {
        served.extend(inventory.vpc_around(at));
    }
    // A run for a whole cluster claims these itself, and `Sparing` then keeps what they need.
    if !judge.target.scope().follows_cluster() {
        served.extend(inventory.targets(at, is_serving).chain(inventory.hosts(at)));
        served.extend(inventory.routed_through(at).filter(|&it| inventory[it].kind.is_machine()));
    }
    let kept = served.into_iter().map(|it| &inventory[it]).find(|it| marks::is_kept(it))?;
    Some(if marks::keeps_its_cluster(kept) && !judge.target.scope().follows_cluster() {
        Stay::Block(Reason::ControlPlaneStays(kept.clone()))
    } else {
        Stay::Keep(Reason::For(Bond::NeededBy, kept.clone()))
    })
}
