//! Finds what is not ours and stands in the way, and says who is behind it.

use std::collections::BTreeMap;

use crate::model::inventory::{Idx, Inventory};
use crate::model::kind::Role;
use crate::model::marks;
use crate::model::relation::{Holds, Meaning};
use crate::model::resource::State;
use crate::model::target::Interfaces;
use crate::model::verdict::Holder;
use crate::rules::Case;
use crate::rules::ownership::{Basis, Claims};

/// More tenants than this add nothing to the explanation.
const TENANTS_NAMED: usize = 10;

pub struct Hold {
    pub holder: Idx,
    pub held: Idx,
    /// It only lives in the same VPC.
    pub as_tenant: bool,
}

pub fn holds(case: Case, claims: &Claims) -> Vec<Hold> {
    let inventory = case.inventory;
    let named_tenants = |(&vpc, tenants): (&Idx, &Vec<Idx>)| {
        let mut tenants = tenants.clone();
        tenants.sort_by_key(|&at| (may_leave(inventory, at), inventory.owners(at).count()));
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
    if target.reach.interfaces == Interfaces::Detachable && resource.kind.role == Role::Interface {
        return Vec::new();
    }
    let may_change = |other: Idx| {
        let id = &inventory[other].id;
        target.reach.revokes_rules
            && !memory.given_up.contains_key(id)
            && inventory[other].untouchable.is_none()
            && target.may_change(id)
    };
    let foreign = |other: Idx| !claims.is_ours(other);
    let mut holders = Vec::new();
    for (meaning, other) in inventory.related_to(at).filter(|&(_, other)| foreign(other)) {
        match meaning.holds {
            Holds::Yes => holders.push(other),
            Holds::ThroughUsers | Holds::ByRoute if marks::is_kept(&inventory[other]) => holders.push(other),
            Holds::ByRule => holders.extend((!may_change(other)).then_some(other)),
            Holds::ThroughUsers => {
                holders.extend(users_through(inventory, other).into_iter().filter(|&user| foreign(user)))
            }
            // The balancer is all that shows whose the rule is.
            Holds::ByOpening => holders.extend(memory.given_up.contains_key(&inventory[other].id).then_some(other)),
            Holds::ByRoute => holders.extend(
                inventory
                    .sources(other, Meaning::is_need)
                    .filter(|&subnet| foreign(subnet) && marks::is_kept(&inventory[subnet])),
            ),
            Holds::No => {}
        }
    }
    let may_go_alone =
        claims.basis(at) == Some(Basis::Given) && resource.state != State::InUse && resource.managed_by.is_none();
    if !may_go_alone && !resource.built_in {
        holders.extend(inventory.targets(at, |meaning| meaning.b_owns_a).filter(|&owner| foreign(owner)));
    }
    holders
}

/// Whoever needs this carrier, or something that carries it.
fn users_through(inventory: &Inventory, carrier: Idx) -> Vec<Idx> {
    let further =
        inventory.sources(carrier, Meaning::is_carrying).flat_map(|outer| inventory.sources(outer, Meaning::is_need));
    inventory.sources(carrier, Meaning::is_need).chain(further).collect()
}

pub fn may_leave(inventory: &Inventory, at: Idx) -> bool {
    let resource = &inventory[at];
    let mut owners = resource.links_out(Meaning::is_inseparable);
    let orphaned = owners.any(|link| inventory.resolve(link).is_empty() && inventory.gap(link.kind).is_none());
    resource.state == State::Deleting
        || resource.managed_by.as_ref().is_some_and(|managed_by| managed_by.may_leave)
        || (orphaned && resource.state == State::InUse)
        || owner(inventory, at).is_some_and(|owner| inventory[owner].state == State::Deleting)
}

fn owner(inventory: &Inventory, at: Idx) -> Option<Idx> {
    inventory.owners(at).filter(|_| !inventory[at].built_in).chain(inventory.hosts(at)).next()
}

/// Who is behind a foreign holder, which is the root of a chain in the report.
pub fn describe(inventory: &Inventory, hold: &Hold) -> Holder {
    let owner = owner(inventory, hold.holder);
    let mut marks = [hold.holder].into_iter().chain(owner).flat_map(|at| inventory.marks(at));
    let by_rule = inventory.targets(hold.holder, Meaning::is_rule).any(|named| named == hold.held) && !hold.as_tenant;
    Holder {
        owner: owner.map(|owner| inventory[owner].clone()),
        cluster: marks.next().map(|mark| mark.cluster.clone()),
        rule_naming: by_rule.then(|| inventory[hold.held].id.clone()),
        may_leave: may_leave(inventory, hold.holder),
        is_plumbing: !hold.as_tenant
            && inventory[hold.held].kind.role == Role::Vpc
            && inventory[hold.holder].kind.is_plumbing(),
    }
}
