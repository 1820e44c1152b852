//! Contrary evidence wins: a resource without an ownership tag of its own stays if it visibly serves someone else.

mod holders;

use crate::model::dns;
use crate::model::inventory::{Idx, Inventory};
use crate::model::kind::Role;
use crate::model::related::has_whole_words;
use crate::model::relation::{Relation, Spares};
use crate::model::resource::State;
use crate::model::verdict::{BlockReason, Contrary, Evidence, KeepReason, Stay};
use crate::rules::Case;
use crate::rules::dns::{balancer_in_other_region, meant_by, visible_in};
use crate::rules::ownership::{Basis, Claims};
pub use holders::{Hold, describe, holds, may_leave};

/// Resolvers give up on longer chains of names.
const LONGEST_CHAIN: usize = 6;

/// Whether the resource is claimed only by its surroundings, and has no ownership tag or parent of its own.
pub fn is_indirect(claims: &Claims, at: Idx) -> bool {
    use Evidence::{AlsoTagged, InOurGroups, Inside, Related, Remembered};
    matches!(claims.evidence(at), Some(AlsoTagged(_) | Related(..) | Inside(_) | InOurGroups(_) | Remembered(_)))
}

pub fn against(case: Case, claims: &Claims, at: Idx) -> Option<Stay> {
    let inventory = case.inventory;
    if claims.basis(at) == Some(Basis::Given) {
        return None;
    }
    if inventory[at].record().is_some() {
        let vpcs = visible_in(inventory, at);
        let is_our_vpc = |vpc: &String| inventory.find(vpc).is_some_and(|vpc| claims.is_ours(vpc));
        if !vpcs.is_empty() && vpcs.iter().all(is_our_vpc) {
            return None; // Only what goes can resolve it.
        }
        let contrary = where_it_leads(case, claims, at, LONGEST_CHAIN)?;
        let in_our_zone = inventory.targets(at, Relation::is_part).any(|zone| claims.is_ours(zone));
        return Some(if in_our_zone {
            Stay::Block(BlockReason::Contrary(contrary))
        } else {
            Stay::Keep(KeepReason::Contrary(contrary))
        });
    }
    if !is_indirect(claims, at) || inventory[at].built_in {
        return None;
    }
    let part_of = foreign_parent(inventory, claims, at).map(|parent| Contrary::PartOf(inventory[parent].clone()));
    let serves = || served(inventory, claims, at).map(|other| Contrary::Serves(inventory[other].clone()));
    let named_after = || sibling_named(case, claims, at).cloned().map(Contrary::NamedAfter);
    part_of.or_else(serves).or_else(named_after).map(|contrary| Stay::Block(BlockReason::Contrary(contrary)))
}

/// The other cluster that a resource is named after, if only `--also-tagged` claims it. Several clusters often
/// share such a tag, and then only the name tells whose an unused role or group is.
fn sibling_named<'a>(case: Case<'a>, claims: &Claims, at: Idx) -> Option<&'a String> {
    let Some(Evidence::AlsoTagged(_)) = claims.evidence(at) else { return None };
    let bears = |cluster: &str| case.inventory[at].names().any(|name| has_whole_words(name, cluster));
    let ours: Vec<&String> = case.target.names().iter().filter(|name| bears(name)).collect();
    // `dev-2-node` has the name `dev` only as a part of `dev-2`.
    let explains_ours = |other: &str| ours.iter().all(|name| has_whole_words(other, name));
    case.inventory
        .cluster_names()
        .find(|other| !case.target.reach.is_named(other) && bears(other) && explains_ours(other))
}

/// An elastic IP does not count as alive. The instance or gateway that has it does.
fn is_alive_and_foreign(inventory: &Inventory, claims: &Claims, at: Idx) -> bool {
    !claims.is_ours(at) && inventory[at].state != State::Deleting && inventory[at].kind.role != Role::Attachable
}

fn where_it_leads(case: Case, claims: &Claims, at: Idx, steps_left: usize) -> Option<Contrary> {
    let (inventory, record) = (case.inventory, &case.inventory[at]);
    if let Some(host) = balancer_in_other_region(inventory, at).cloned() {
        return Some(Contrary::LeadsToOtherRegion(host));
    }
    let mut values: Vec<&str> = record.links_out(Relation::PointsAt).map(|link| link.other.as_str()).collect();
    values.dedup();
    values.into_iter().find_map(|value| {
        let found = meant_by(case, at, value, |other| claims.is_ours(other));
        if found.iter().any(|&other| claims.is_ours(other)) {
            return None;
        }
        let direct = found.into_iter().find(|&other| is_alive_and_foreign(inventory, claims, other));
        let mut onward =
            inventory.named(record.kind, &dns::called(value)).iter().filter(|&&next| steps_left > 0 && next != at);
        direct
            .map(|other| Contrary::LeadsTo(inventory[other].clone()))
            .or_else(|| onward.find_map(|&next| where_it_leads(case, claims, next, steps_left - 1)))
    })
}

fn foreign_parent(inventory: &Inventory, claims: &Claims, at: Idx) -> Option<Idx> {
    let parents = |of: Idx| {
        inventory
            .targets(of, |it: Relation| (it.is_part() && it.meaning().spares != Spares::No) || it == Relation::MadeIn)
    };
    // What was made together with its VPC shares the VPC's fate.
    let vpc = if let Some(Basis::Inside(vpc)) = claims.basis(at) { Some(vpc) } else { None };
    parents(at).find(|&parent| !claims.is_ours(parent) && vpc.is_none_or(|vpc| parents(vpc).all(|its| its != parent)))
}

/// A live resource of someone else's that this load balancer sends traffic to, or that routes through this gateway.
fn served(inventory: &Inventory, claims: &Claims, at: Idx) -> Option<Idx> {
    let groups = inventory.targets(at, Relation::Needs).filter(|&group| inventory[group].kind.role == Role::Balancing);
    let balanced = groups.chain([at]).flat_map(|from| inventory.targets(from, Relation::SendsTo));
    let subnets = inventory.sources(at, Relation::RoutesTo).flat_map(|table| inventory.sources(table, Relation::Needs));
    let routed = subnets.flat_map(|subnet| inventory.sources(subnet, Relation::Needs));
    let at_work = routed.filter(|&other| {
        matches!(inventory[other].state, State::Running | State::InUse) && !may_leave(inventory, other)
    });
    balanced.chain(at_work).find(|&other| is_alive_and_foreign(inventory, claims, other))
}
