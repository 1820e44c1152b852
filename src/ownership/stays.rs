//! Does it go? Finds each resource that stays for a reason of its own; `sparing` adds what those need.

use std::collections::{BTreeMap, BTreeSet};

use super::sparing::Sparing;
use super::{Basis, Case, Claim, Claims, Stay, holders, namesakes};
use crate::inventory::{Gap, Idx};
use crate::kind::{Found, Role};
use crate::marks;
use crate::resource::{Data, Protection, Tie};
use crate::target::{DataPolicy, Selector};

/// Returns what stays, and which foreign holders are worth waiting for.
pub(super) fn decide(case: Case, claims: &Claims) -> (BTreeMap<Idx, Stay>, BTreeSet<Idx>) {
    let mut sparing = Sparing::new(case, claims);
    let own: Vec<(Idx, Stay)> = claims.all.keys().filter_map(|&at| Some((at, own_reason(case, claims, at)?))).collect();
    // What is kept on purpose spreads first: it would stay even if nothing were blocked.
    for kept in [true, false] {
        sparing.spare(own.iter().filter(|(_, stay)| stay.kept == kept).cloned());
    }
    let (passing, lasting): (Vec<_>, Vec<_>) =
        holders::find(case, claims).into_iter().partition(|hold| holders::may_leave(case.inventory, hold.holder));
    sparing.hold(&lasting);
    let unseen: Vec<_> = claims.ours().filter_map(|at| Some((at, unseen_risk(case, claims, &sparing, at)?))).collect();
    sparing.spare(unseen);
    let awaited =
        passing.iter().filter(|hold| !sparing.stays.contains_key(&hold.held)).map(|hold| hold.holder).collect();
    sparing.hold(&passing);
    (sparing.stays, awaited)
}

/// Use is not ownership, but a user wants to hear what was used and stays.
pub(super) fn merely_used(case: Case, claims: &Claims) -> BTreeMap<Idx, Stay> {
    let used = claims.ours().filter(|_| case.target.is_whole()).flat_map(|at| used_by(case, claims, at));
    let stay = |at| Stay {
        hint: Some(claiming_hint(case, at)),
        ..Stay::kept("used by the cluster, but not marked as its own")
    };
    used.map(|at| (at, stay(at))).collect()
}

pub(super) fn protected() -> Stay {
    Stay::blocked("protected against deletion", "pass --disable-protection to lift it")
}

fn own_reason(case: Case, claims: &Claims, at: Idx) -> Option<Stay> {
    let Case { inventory, target, .. } = case;
    let was_given = target.given_ids().iter().any(|id| inventory[at].goes_by(id));
    Some(match &claims.all.get(&at)?.0 {
        Claim::Ours(basis) => return reason_to_spare(case, claims, at, *basis),
        Claim::Borrowed => Stay::kept("shared: lent to the cluster, not owned by it"),
        Claim::Never(what) if was_given => Stay::blocked(format!("is {what}"), "teardown never deletes it"),
        Claim::Never(what) => Stay::kept(format!("is {what}")),
        Claim::Contested(other) => Stay::blocked(
            format!("also claimed by cluster {other}"),
            format!(
                "if both names are one cluster, pass --id {} --id {other}; else remove the wrong tag",
                target.names().first().map_or("NAME", String::as_str)
            ),
        ),
        Claim::Latecomer => Stay::blocked(
            "appeared during the run in another VPC, so it may be a new cluster's of the same name",
            "if it is this cluster's, run again",
        ),
    })
}

fn reason_to_spare(case: Case, claims: &Claims, at: Idx, basis: Basis) -> Option<Stay> {
    let Case { inventory, target, memory } = case;
    let resource = &inventory[at];
    let comes_along = inventory.targets(at, Tie::DiesWith).any(|owner| claims.is_ours(owner));
    let data = if matches!(target.selector, Selector::Resources(_)) { Some(DataPolicy::Purge) } else { target.data };
    if marks::is_kept(resource) {
        return Some(Stay::kept(format!("tagged {}", marks::KEEP)));
    }
    if let Some(failure) = &resource.unread {
        return Some(Stay::blocked(format!("could not be read ({failure})"), failure.hint()));
    }
    if resource.built_in && !comes_along {
        let stay = Stay::blocked("goes only with its VPC", "remove the VPC with `teardown vpc`");
        return Some(if basis == Basis::Given { stay } else { Stay::kept(stay.reason) });
    }
    match (resource.data, data) {
        (Some(Data::Live), None) => return Some(Stay::blocked("holds data", "pass --data delete or --data keep")),
        (Some(Data::Backup), None) => return Some(Stay::blocked("is a backup", "pass --data purge or --data keep")),
        (Some(_), Some(DataPolicy::Keep)) => return Some(Stay::kept("data, kept by --data keep")),
        (Some(Data::Backup), Some(DataPolicy::Delete)) => {
            return Some(Stay::kept("a backup: only --data purge deletes it"));
        }
        _ => {}
    }
    if resource.protection == Protection::On && !target.disable_protection {
        return Some(protected());
    }
    if let Some(given_up) = memory.given_up.get(&resource.id) {
        return Some(Stay::blocked(&given_up.reason, &given_up.hint));
    }
    if target.bounds.as_ref().is_some_and(|bounds| !bounds.deletes.contains(&resource.id)) {
        return Some(Stay::blocked("is not in the plan: it appeared or changed since", "make a new plan"));
    }
    if target.skipped.contains(resource.kind.name) && !comes_along {
        return Some(Stay::blocked("is left out by --only or --skip", "run again without leaving it out"));
    }
    if resource.kind.found == Found::Searched
        && !inventory.targets(at, Tie::MemberOf).any(|stack| claims.is_ours(stack))
    {
        return Some(Stay::blocked(
            "is of a kind that teardown cannot delete",
            "delete it with its own service's tools",
        ));
    }
    let has_owner = resource.links.iter().any(|link| !link.inbound && link.tie == Tie::DiesWith) || comes_along;
    if let Some(keeper) =
        resource.keeper.as_ref().filter(|keeper| !keeper.may_leave && !has_owner && basis != Basis::Remembered)
    {
        return Some(Stay::blocked(
            format!("belongs to {}", keeper.what),
            format!("delete {}, then run again", keeper.what),
        ));
    }
    let mut members = resource
        .links
        .iter()
        .filter(|link| link.inbound && link.tie == Tie::MemberOf && link.kind.found != Found::Searched);
    if let Some(member) = members
        .find(|link| inventory.resolve(link).is_empty() && matches!(inventory.gap(link.kind), Some(Gap::Skipped)))
    {
        let reason = format!("holds {} {}, which could not be looked at", member.kind.name, member.other);
        return Some(Stay::blocked(reason, format!("run again with access to {}", member.kind.service)));
    }
    let mut owners = resource
        .links
        .iter()
        .filter(|link| !link.inbound && matches!(link.tie, Tie::DiesWith | Tie::MadeIn | Tie::MadeBy));
    if let Some(owner) = owners.find(|link| {
        inventory.resolve(link).is_empty() && matches!(inventory.gap(link.kind), Some(Gap::Failed(_) | Gap::Skipped))
    }) {
        let reason = format!("belongs to {} {}, which could not be looked at", owner.kind.name, owner.other);
        return Some(Stay::blocked(
            reason,
            format!("run again with access to {}, and without leaving it out", owner.kind.service),
        ));
    }
    namesakes::doubt(case, claims, at)
}

/// A list that failed may hide a holder, a tenant or a route that something kept depends on.
fn unseen_risk(case: Case, claims: &Claims, sparing: &Sparing, at: Idx) -> Option<Stay> {
    let inventory = case.inventory;
    let kind = inventory[at].kind;
    let vpc_stays =
        inventory.vpc_of(at).and_then(|vpc| inventory.find(vpc)).is_some_and(|vpc| sparing.stays.contains_key(&vpc));
    let (unseen, failure) = inventory.findings.gaps.values().find_map(|(unseen, gap)| {
        let Gap::Failed(failure) = gap else { return None };
        let in_vpc = unseen.found == Found::InVpc || unseen.role == Role::Balancing;
        let matters = (kind.role == Role::Vpc && in_vpc)
            || (kind.is_network() && (unseen.role == Role::Uplink || (vpc_stays && unseen.is_network())))
            || (matches!(claims.basis(at), Some(Basis::Inside(_))) && unseen.role == Role::Uplink)
            || kind.users.contains(&unseen.name)
            || unseen.found == Found::Under(kind)
            || inventory[at].links.iter().any(|link| link.inbound && link.kind == *unseen && link.tie != Tie::DiesWith);
        matters.then_some((unseen, failure))
    })?;
    Some(Stay::blocked(format!("depends on the list of {}, which failed", unseen.name), failure.hint()))
}

fn used_by(case: Case, claims: &Claims, at: Idx) -> Vec<Idx> {
    let inventory = case.inventory;
    let direct = inventory
        .ties(at)
        .filter(|(tie, _)| matches!(tie, Tie::Needs | Tie::Uses | Tie::Carries))
        .map(|(_, used)| used);
    let all = direct.flat_map(|used| inventory.targets(used, Tie::Carries).chain([used]));
    all.filter(|&used| inventory[used].kind.role == Role::Supply && !claims.all.contains_key(&used)).collect()
}

fn claiming_hint(case: Case, at: Idx) -> String {
    let resource = &case.inventory[at];
    let names_cluster = resource.tags.iter().find(|(key, value)| *key != "Name" && case.target.is_named(value));
    match names_cluster {
        Some((key, value)) => format!("to delete it too, pass --also-tagged {key}={value}"),
        None => "to delete it too, claim it with --also-tagged K=V, or run `teardown resource ID`".to_owned(),
    }
}
