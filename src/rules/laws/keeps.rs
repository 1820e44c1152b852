//! A keep holds under every command, in every region, until someone lifts it.

use std::collections::BTreeSet;

use super::required_reads::by_id;
use crate::model::inventory::Idx;
use crate::model::kind::Role;
use crate::model::marks;
use crate::model::reads::Read;
use crate::model::relation::Relation;
use crate::model::target::Scope;
use crate::model::verdict::{BlockReason, Bond, KeepReason, Stay};
use crate::rules::Case;
use crate::rules::ownership::{Claims, namesakes};

/// The resource whose keep tag stops the whole run of a cluster or VPC.
pub fn of_the_target(case: Case, claims: &Claims) -> Option<Idx> {
    let Case { inventory, target, .. } = case;
    let named = target.names().iter().flat_map(|name| inventory.mentioning(name)).copied();
    let is_marked = |&at: &Idx| inventory.marks(at).iter().any(|it| !it.shared && target.reach.is_named(&it.cluster));
    let here = named.filter(is_marked).filter(|&at| inventory.vpc_of(at).is_none_or(|vpc| claims.vpcs().contains(vpc)));
    let given_vpcs = claims.vpcs().iter().filter(|_| target.scope() == Scope::Vpc);
    let mut all = here.chain(claims.ours()).chain(given_vpcs.flat_map(|vpc| inventory.in_vpc(vpc)).copied());
    all.find(|&at| target.scope().follows_cluster() && marks::keeps_its_cluster(&inventory[at]))
}

/// The clusters that own a resource which the user has reached by an id, and not by the cluster's name.
fn clusters_of<'a>(case: Case<'a>, at: Idx) -> BTreeSet<&'a str> {
    let inventory = case.inventory;
    if case.target.scope().is_by_name() {
        return BTreeSet::new();
    }
    let owners = inventory.owners(at).chain(inventory.stacks_above(at)).chain([at]);
    let marked =
        owners.flat_map(|it| inventory.marks(it)).filter(|mark| !mark.shared).map(|mark| mark.cluster.as_str());
    marked.chain(inventory[at].weak_owner_names.iter().map(String::as_str)).collect()
}

/// The reads that show whether such a resource's cluster, or what it serves, is kept.
pub fn required_reads(case: Case, at: Idx) -> Vec<Read> {
    let (inventory, clusters) = (case.inventory, clusters_of(case, at));
    let served = inventory[at].links_out(is_serving).filter(|_| !case.target.scope().follows_cluster());
    let mut reads: Vec<Read> = served.filter(|link| inventory.resolve(link).is_empty()).filter_map(by_id).collect();
    if clusters.is_empty() {
        return reads;
    }
    reads.push(Read::KeepIndex);
    reads.extend(inventory.findings.kept.iter().map(|(id, kind)| Read::ById(kind, id.clone())));
    reads.extend(inventory.kinds_playing(Role::ControlPlane).map(Read::All));
    let planes = clusters.iter().flat_map(|name| inventory.mentioning(name)).map(|&it| &inventory[it]);
    reads.extend(planes.filter(|it| it.kind.role == Role::ControlPlane).map(|it| Read::Tags(it.kind, it.id.clone())));
    if may_serve_another_region(case, at) {
        reads.extend(clusters.iter().map(|&name| Read::Namesakes(name.to_owned())));
    }
    reads
}

fn may_serve_another_region(case: Case, at: Idx) -> bool {
    case.inventory[at].kind.global || namesakes::is_reachable_from_afar(&case.inventory[at])
}

/// Why such a resource stays for its cluster's sake.
pub fn of_its_cluster(case: Case, at: Idx) -> Option<BlockReason> {
    let (inventory, clusters) = (case.inventory, clusters_of(case, at));
    let vpc = inventory.vpc_around(at).filter(|_| !case.target.scope().is_by_name() && inventory.marks(at).is_empty());
    let is_elsewhere = |other: Idx| inventory.vpc_of(other).zip(inventory.vpc_of(at)).is_some_and(|(a, b)| a != b);
    let mut peers = clusters.iter().flat_map(|name| inventory.mentioning(name)).copied().chain(vpc);
    if let Some(kept) = peers.find(|&it| marks::keeps_its_cluster(&inventory[it]) && !is_elsewhere(it)) {
        return Some(BlockReason::ControlPlaneStays(inventory[kept].clone()));
    }
    let mut in_other_region = inventory.findings.namesakes.iter().filter(|it| clusters.contains(it.cluster.as_str()));
    in_other_region
        .find(|it| it.is_kept && may_serve_another_region(case, at))
        .map(|it| BlockReason::KeptIn(it.region.clone()))
}

/// Whether B stops working properly without A.
fn is_serving(relation: Relation) -> bool {
    matches!(relation, Relation::ChildOf | Relation::PartOf | Relation::Exposes | Relation::ResolvesIn)
}

/// Why a resource stays for the sake of a kept one that the run has not claimed, such as a borrowed VPC.
pub fn of_what_it_serves(case: Case, at: Idx) -> Option<Stay> {
    let inventory = case.inventory;
    let mut served: Vec<Idx> =
        inventory.vpc_around(at).filter(|_| inventory[at].kind.is_network()).into_iter().collect();
    // A run for a whole cluster claims these itself, and `Sparing` then keeps what they need.
    if !case.target.scope().follows_cluster() {
        let tables = inventory.sources(at, Relation::RoutesTo);
        let subnets = tables.flat_map(|table| inventory.sources(table, Relation::Needs));
        let routed = subnets.flat_map(|subnet| inventory.sources(subnet, Relation::Needs));
        served.extend(inventory.targets(at, is_serving).chain(inventory.hosts(at)));
        served.extend(routed.filter(|&it| inventory[it].kind.is_machine()));
    }
    let kept = served.into_iter().map(|it| &inventory[it]).find(|it| marks::is_kept(it))?;
    Some(if marks::keeps_its_cluster(kept) && !case.target.scope().follows_cluster() {
        Stay::Block(BlockReason::ControlPlaneStays(kept.clone()))
    } else {
        Stay::Keep(KeepReason::For(Bond::NeededBy, kept.clone()))
    })
}
