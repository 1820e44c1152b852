//! A tag shows who made a resource, and not that nobody else uses it. What visibly serves someone else stays.

mod holders;
mod served;

use crate::model::dns;
use crate::model::inventory::Idx;
use crate::model::kind::Role;
use crate::model::related::has_whole_words;
use crate::model::relation::{Relation, Spares};
use crate::model::resource::State;
use crate::model::verdict::{Evidence, Reason, Stay};
use crate::rules::Judge;
use crate::rules::dns::{balancer_in_other_region, meant_by, visible_in};
use crate::rules::ownership::{Basis, Claims};
pub use holders::{Hold, TENANTS_NAMED, describe, holds, may_leave, owner};
pub use served::serves_another;

/// Resolvers give up on longer chains of names.
const LONGEST_CHAIN: usize = 6;

/// Whether the resource is claimed only by its surroundings, and has no ownership tag or parent of its own.
pub fn is_indirect(claims: &Claims, at: Idx) -> bool {
    use Evidence::{AlsoTagged, InOurGroups, Inside, Related, Remembered};
    matches!(claims.evidence(at), Some(AlsoTagged(_) | Related(..) | Inside(_) | InOurGroups(_) | Remembered(_)))
}

/// A dead cluster's leftover that a live resource of someone else's uses, before a sweep has deleted any of them.
pub fn reused_leftover(judge: Judge) -> Option<(Idx, Reason)> {
    let Judge { inventory, target, memory, claims } = judge;
    if !target.exclusions.as_ref()?.may_be_reused || memory.has_begun() {
        return None;
    }
    let is_live = |user: Idx| {
        let at_work = matches!(inventory[user].state, State::Running | State::InUse)
            || matches!(inventory[user].kind.role, Role::Balancing | Role::Launcher);
        at_work && !claims.is_ours(user) && !may_leave(inventory, user)
    };
    // Data that stays anyway may have been handed over.
    let holds = holds(judge).into_iter().filter(|hold| super::data::spared_data(judge, hold.held).is_none());
    let tenants = claims.tenants().iter().flat_map(|(&vpc, tenants)| tenants.iter().map(move |&tenant| (vpc, tenant)));
    let routed = claims.ours().flat_map(|gateway| inventory.routed_through(gateway).map(move |user| (gateway, user)));
    let mut uses = holds.map(|hold| (hold.held, hold.holder)).chain(tenants).chain(routed);
    match uses.find(|&(_, user)| is_live(user)) {
        Some((leftover, user)) => Some((leftover, Reason::Serves(inventory[user].clone()))),
        None => claims.ours().find_map(|at| Some((at, serves_another(judge, at)?))),
    }
}

/// A DNS record that leads to something of someone else's. In a zone that is not the target's, it is simply left.
pub fn leads_elsewhere(judge: Judge, at: Idx) -> Option<Stay> {
    let Judge { inventory, claims, .. } = judge;
    if inventory[at].record().is_none() || claims.basis(at) == Some(Basis::Given) {
        return None;
    }
    let vpcs = visible_in(inventory, at);
    let is_our_vpc = |vpc: &String| inventory.find(vpc).is_some_and(|vpc| claims.is_ours(vpc));
    if !vpcs.is_empty() && vpcs.iter().all(is_our_vpc) {
        return None; // Only what goes can resolve it.
    }
    let reason = where_it_leads(judge, at, LONGEST_CHAIN)?;
    let in_our_zone = inventory.targets(at, Relation::is_part).any(|zone| claims.is_ours(zone));
    Some(if in_our_zone { Stay::Block(reason) } else { Stay::Keep(reason) })
}

/// The other cluster that a resource is named after, if only `--also-tagged` claims it. Several clusters often
/// share such a tag, and then only the name tells whose an unused role or group is.
pub fn named_after_another(judge: Judge, at: Idx) -> Option<Reason> {
    let Judge { inventory, target, claims, .. } = judge;
    if !matches!(claims.evidence(at), Some(Evidence::AlsoTagged(_))) || inventory[at].built_in {
        return None;
    }
    let bears = |cluster: &str| inventory[at].names().any(|name| has_whole_words(name, cluster));
    let ours: Vec<&String> = target.names().iter().filter(|name| bears(name)).collect();
    // `dev-2-node` has the name `dev` only as a part of `dev-2`.
    let explains_ours = |other: &str| ours.iter().all(|name| has_whole_words(other, name));
    let other = inventory
        .cluster_names()
        .find(|other| !target.reach.is_named(other) && bears(other) && explains_ours(other))?;
    Some(Reason::NamedAfter(other.clone()))
}

fn where_it_leads(judge: Judge, at: Idx, steps_left: usize) -> Option<Reason> {
    let (inventory, record) = (judge.inventory, &judge.inventory[at]);
    if let Some(host) = balancer_in_other_region(inventory, at).cloned() {
        return Some(Reason::LeadsToOtherRegion(host));
    }
    let mut values: Vec<&str> = record.links_out(Relation::PointsAt).map(|link| link.other.as_str()).collect();
    values.dedup();
    values.into_iter().find_map(|value| {
        let found = meant_by(judge.case(), at, value, |other| judge.claims.is_ours(other));
        if found.iter().any(|&other| judge.claims.is_ours(other)) {
            return None;
        }
        let direct = found.into_iter().find(|&other| is_alive_and_foreign(judge, other));
        let mut onward =
            inventory.named(record.kind, &dns::called(value)).iter().filter(|&&next| steps_left > 0 && next != at);
        direct
            .map(|other| Reason::LeadsTo(inventory[other].clone()))
            .or_else(|| onward.find_map(|&next| where_it_leads(judge, next, steps_left - 1)))
    })
}

/// An elastic IP does not count as alive. The instance or gateway that has it does.
fn is_alive_and_foreign(judge: Judge, at: Idx) -> bool {
    let resource = &judge.inventory[at];
    !judge.claims.is_ours(at) && resource.state != State::Deleting && resource.kind.role != Role::Attachable
}

/// What is claimed only by its surroundings, and is a part of something that is not the target's.
pub fn part_of_another(judge: Judge, at: Idx) -> Option<Reason> {
    let Judge { inventory, claims, .. } = judge;
    if !is_indirect(claims, at) || inventory[at].built_in || inventory[at].record().is_some() {
        return None;
    }
    let is_parent = |it: Relation| (it.is_part() && it.meaning().spares != Spares::No) || it == Relation::MadeIn;
    // What was made together with its VPC shares the VPC's fate.
    let is_its_vpcs_parent = |parent: Idx| match claims.basis(at) {
        Some(Basis::Inside(vpc)) => inventory.targets(vpc, is_parent).any(|its| its == parent),
        _ => false,
    };
    let parent =
        inventory.targets(at, is_parent).find(|&parent| !claims.is_ours(parent) && !is_its_vpcs_parent(parent))?;
    Some(Reason::PartOf(inventory[parent].clone()))
}
