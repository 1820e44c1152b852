//! Finds what is not ours and stands in the way, and says who is behind it.

use std::collections::BTreeMap;

use super::{Basis, Case, Claims, Stay};
use crate::inventory::{Idx, Inventory};
use crate::kind::Role;
use crate::resource::{State, Tie};
use crate::target::Selector;

/// More tenants than this add nothing to the explanation.
const TENANTS_NAMED: usize = 10;

pub(super) struct Hold {
    pub holder: Idx,
    pub held: Idx,
    /// It only lives in the same VPC.
    pub as_tenant: bool,
}

pub(super) fn find(case: Case, claims: &Claims) -> Vec<Hold> {
    let inventory = case.inventory;
    let named_tenants = |(&vpc, tenants): (&Idx, &Vec<Idx>)| {
        let mut tenants = tenants.clone();
        tenants.sort_by_key(|&at| (may_leave(inventory, at), inventory.targets(at, Tie::DiesWith).count()));
        tenants.truncate(TENANTS_NAMED);
        (vpc, tenants)
    };
    let tenants: BTreeMap<Idx, Vec<Idx>> = claims.tenants.iter().map(named_tenants).collect();
    let by_tenants = |vpc: Idx, held: Idx| {
        tenants.get(&vpc).into_iter().flatten().map(move |&holder| Hold { holder, held, as_tenant: true })
    };
    let mut holds = Vec::new();
    for held in claims.ours() {
        for holder in holders_of(case, claims, held) {
            // Unmarked plumbing stays only for the tenants' sake, so they are the cause.
            match claims.withheld.get(&holder) {
                Some(&vpc) => holds.extend(by_tenants(vpc, held)),
                None => holds.push(Hold { holder, held, as_tenant: false }),
            }
        }
    }
    // So that a chain reads from the interface to its subnet to the VPC, and not by way of a group.
    holds.sort_by_key(|hold| !inventory[hold.held].kind.is_network());
    for &vpc in tenants.keys() {
        let network = inventory.inside(vpc).into_iter().chain([vpc]);
        holds.extend(
            network
                .filter(|&at| claims.is_ours(at) && inventory[at].kind.is_network())
                .flat_map(|held| by_tenants(vpc, held)),
        );
    }
    holds
}

fn holders_of(case: Case, claims: &Claims, at: Idx) -> Vec<Idx> {
    let Case { inventory, target, memory } = case;
    let resource = &inventory[at];
    if matches!(target.selector, Selector::Group { .. }) && resource.kind.role == Role::Interface {
        return Vec::new(); // This command detaches them.
    }
    let may_change = |other: Idx| {
        let id = &inventory[other].id;
        !matches!(target.selector, Selector::Resources(_))
            && !memory.given_up.contains_key(id)
            && inventory[other].untouchable.is_none()
            && target.bounds.as_ref().is_none_or(|bounds| bounds.changes.contains(id))
    };
    let foreign = |other: Idx| !claims.is_ours(other);
    let mut holders = Vec::new();
    for (tie, other) in inventory.tied_to(at).filter(|&(_, other)| foreign(other)) {
        match tie {
            Tie::Needs | Tie::Uses | Tie::DiesWith | Tie::MemberOf | Tie::ChildOf | Tie::Exposes => holders.push(other),
            Tie::Names if !may_change(other) => holders.push(other),
            Tie::Carries => holders.extend(inventory.sources(other, Tie::Needs).filter(|&user| foreign(user))),
            Tie::Names | Tie::RoutesTo | Tie::MadeBy | Tie::MadeIn | Tie::PointsAt | Tie::Follows => {}
        }
    }
    let may_go_alone =
        claims.basis(at) == Some(Basis::Given) && resource.state != State::InUse && resource.keeper.is_none();
    if !may_go_alone && !resource.built_in {
        let owners = inventory.ties(at).filter(|(tie, _)| matches!(tie, Tie::DiesWith | Tie::MadeBy));
        holders.extend(owners.map(|(_, owner)| owner).filter(|&owner| foreign(owner)));
    }
    holders
}

pub(super) fn may_leave(inventory: &Inventory, at: Idx) -> bool {
    let resource = &inventory[at];
    let mut owners = resource.links.iter().filter(|link| link.tie == Tie::DiesWith && !link.inbound);
    let orphaned = owners.any(|link| inventory.resolve(link).is_empty() && inventory.gap(link.kind).is_none());
    resource.state == State::Deleting
        || resource.keeper.as_ref().is_some_and(|keeper| keeper.may_leave)
        || (orphaned && resource.state == State::InUse)
        || owner(inventory, at).is_some_and(|owner| inventory[owner].state == State::Deleting)
}

fn owner(inventory: &Inventory, at: Idx) -> Option<Idx> {
    let is_interface = inventory[at].kind.role == Role::Interface;
    let host =
        inventory.sources(at, Tie::Needs).filter(|&host| is_interface && inventory[host].kind.role == Role::Instance);
    inventory.targets(at, Tie::DiesWith).filter(|_| !inventory[at].built_in).chain(host).next()
}

/// The report's entry for a foreign holder: the root of a chain, with the next step.
pub(super) fn describe(inventory: &Inventory, hold: &Hold) -> Stay {
    let resource = &inventory[hold.holder];
    let owner = owner(inventory, hold.holder);
    let cluster =
        inventory.marks(hold.holder).iter().chain(owner.map_or(&[][..], |owner| inventory.marks(owner))).next();
    let behind =
        resource.keeper.as_ref().map(|keeper| keeper.what.clone()).or(owner.map(|owner| inventory[owner].to_string()));
    let by_rule = inventory.targets(hold.holder, Tie::Names).any(|named| named == hold.held) && !hold.as_tenant;
    let mut reason = match &behind {
        Some(behind) => format!("belongs to {behind}"),
        None if by_rule => format!("has a rule that names {}", inventory[hold.held].id),
        None => "is not part of what is being removed".to_owned(),
    };
    if let Some(mark) = cluster {
        reason += &format!(" (cluster {})", mark.cluster);
    }
    let subject = behind.unwrap_or_else(|| resource.to_string());
    let hint = if may_leave(inventory, hold.holder) {
        format!("AWS removes it some time after {subject} is deleted; then run again")
    } else if by_rule {
        "revoke that rule, then run again".to_owned()
    } else {
        format!("delete or move {subject}, then run again")
    };
    Stay { hint: Some(hint), ..Stay::kept(reason) }
}
