//! Finds holders: resources that are not the target's and that prevent the delete of one that is.

use std::collections::BTreeMap;

use crate::model::inventory::{Idx, Inventory};
use crate::model::kind::Role;
use crate::model::marks;
use crate::model::related::has_whole_words;
use crate::model::relation::Relation;
use crate::model::resource::State;
use crate::model::target::Scope;
use crate::model::verdict::Holder;
use crate::rules::Judge;
use crate::rules::ownership::Basis;
use crate::rules::signs;

/// More tenants than this add nothing to the explanation.
pub const TENANTS_NAMED: usize = 10;

#[derive(Clone, Copy)]
pub struct Hold {
    pub holder: Idx,
    pub held: Idx,
    /// It only lives in the same VPC.
    pub as_tenant: bool,
}

/// Every hold on a resource of the target's: by a resource that uses it, or by a tenant of its VPC.
pub fn holds(judge: Judge) -> Vec<Hold> {
    let inventory = judge.inventory;
    let named_tenants = |(&vpc, tenants): (&Idx, &Vec<Idx>)| {
        let mut tenants = tenants.clone();
        tenants.sort_by_key(|&at| (may_leave(inventory, at), inventory.owners(at).count()));
        tenants.truncate(TENANTS_NAMED);
        (vpc, tenants)
    };
    let tenants: BTreeMap<Idx, Vec<Idx>> = judge.claims.tenants().iter().map(named_tenants).collect();
    let by_tenants = |vpc: Idx, held: Idx| {
        tenants.get(&vpc).into_iter().flatten().map(move |&holder| Hold { holder, held, as_tenant: true })
    };
    let mut holds = Vec::new();
    for held in judge.claims.ours() {
        for holder in holders_of(judge, held) {
            // An untagged subnet or gateway stays only because the VPC has tenants, so the report blames them.
            match judge.claims.withheld().get(&holder) {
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
                .filter(|&at| judge.claims.is_ours(at) && inventory[at].kind.is_network())
                .flat_map(|held| by_tenants(vpc, held)),
        );
    }
    holds
}

fn holders_of(judge: Judge, at: Idx) -> Vec<Idx> {
    let Judge { inventory, target, memory, .. } = judge;
    let resource = &inventory[at];
    if target.scope() == Scope::SecurityGroup && resource.kind.role == Role::Interface {
        return Vec::new(); // It is detached first.
    }
    let is_foreign = |other: &Idx| !judge.claims.is_ours(*other);
    let mut holders = Vec::new();
    for (relation, other) in inventory.related_to(at).filter(|(_, other)| is_foreign(other)) {
        let has_refused = memory.given_up.contains_key(&inventory[other].id);
        let may_change =
            !has_refused && inventory[other].untouchable.is_none() && target.may_change(&inventory[other].id);
        let is_holder = match relation {
            // It holds only if its rule cannot be revoked.
            Relation::Names => !may_change || target.scope().is_exact(),
            Relation::Carries => {
                holders.extend(users_through(inventory, other).into_iter().filter(is_foreign));
                // An idle instance profile gives up its role. A launch template may be used at any time.
                let is_needed = if inventory[other].kind.global {
                    !may_change || is_tagged_for_another(judge, other, at)
                } else {
                    !served_us(judge, other)
                };
                is_needed || marks::is_kept(&inventory[other])
            }
            // The load balancer is all that shows whose the rule is, so it stays until the rule is revoked.
            Relation::OpensTo => has_refused,
            Relation::RoutesTo => {
                let subnets = inventory.sources(other, Relation::Needs).filter(is_foreign);
                holders.extend(subnets.filter(|&subnet| marks::is_kept(&inventory[subnet])));
                marks::is_kept(&inventory[other])
            }
            _ => relation.meaning().holds,
        };
        holders.extend(is_holder.then_some(other));
    }
    holders.extend(inventory.targets(at, Relation::Trusts).filter(|&issuer| is_of_another_cluster(judge, issuer, at)));
    let may_go_alone =
        judge.claims.basis(at) == Some(Basis::Given) && resource.state != State::InUse && resource.managed_by.is_none();
    if !may_go_alone && !resource.built_in {
        holders.extend(inventory.owners(at).chain(inventory.targets(at, Relation::MadeBy)).filter(is_foreign));
    }
    holders
}

/// Whether an instance profile has the tag of another cluster than the one that its role is for.
fn is_tagged_for_another(judge: Judge, profile: Idx, role: Idx) -> bool {
    let is_familiar = |cluster: &str| {
        judge.target.reach.is_named(cluster) || judge.inventory.marks(role).iter().any(|it| it.cluster == cluster)
    };
    judge.inventory.marks(profile).iter().any(|mark| !mark.is_second_name() && !is_familiar(&mark.cluster))
}

/// Whether a launch template that is not the target's was used by it, or has its name.
fn served_us(judge: Judge, template: Idx) -> bool {
    let Judge { inventory, target, memory, .. } = judge;
    inventory.sources(template, Relation::Needs).any(|user| judge.claims.is_ours(user))
        || memory.related.get(&inventory[template].id).is_some_and(|(_, connection)| connection.is_some())
        || signs::is_named_for(&inventory[template], &target.reach)
}

/// Whether someone else's workloads can assume the role through this OIDC provider.
fn is_of_another_cluster(judge: Judge, provider: Idx, role: Idx) -> bool {
    let Judge { inventory, target, claims, .. } = judge;
    if let Some(cluster) = inventory.targets(provider, Relation::PartOf).next() {
        return claims.claim(cluster).is_none();
    }
    if claims.claim(provider).is_some() {
        return false;
    }
    let is_in_issuer = |name: &String| has_whole_words(inventory[provider].api_name(), name);
    let has_our_name = inventory.marks(provider).is_empty()
        && target.names().iter().any(is_in_issuer)
        && !signs::longer_than_target(judge.case()).iter().any(is_in_issuer);
    // A cluster has one issuer. That of a dead cluster looks like that of another account's, so unless it has the
    // cluster's name, only a person can let its role go.
    let is_only_issuer = inventory[role].links_out(Relation::Trusts).all(|link| link.other == inventory[provider].id);
    !(is_only_issuer && (has_our_name || claims.basis(role) == Some(Basis::Given)))
}

/// The resources that use this instance profile or launch template, directly or through another one.
fn users_through(inventory: &Inventory, carrier: Idx) -> Vec<Idx> {
    let further =
        inventory.sources(carrier, Relation::Carries).flat_map(|outer| inventory.sources(outer, Relation::Needs));
    inventory.sources(carrier, Relation::Needs).chain(further).collect()
}

pub fn may_leave(inventory: &Inventory, at: Idx) -> bool {
    let resource = &inventory[at];
    let mut owners = resource.links_out(Relation::DiesWith);
    let orphaned = owners.any(|link| inventory.shows_gone(link));
    resource.state == State::Deleting
        || resource.managed_by.as_ref().is_some_and(|managed_by| managed_by.may_leave)
        || (orphaned && resource.state == State::InUse)
        || owner(inventory, at).is_some_and(|owner| inventory[owner].state == State::Deleting)
}

/// What it is a part of, or is attached to. A VPC's defaults stand for themselves.
pub fn owner(inventory: &Inventory, at: Idx) -> Option<Idx> {
    if inventory[at].built_in { None } else { inventory.owners(at).chain(inventory.hosts(at)).next() }
}

/// Describes a holder for the report: what it is part of, whose it is, and whether it may leave by itself.
pub fn describe(inventory: &Inventory, hold: &Hold) -> Holder {
    let owner = owner(inventory, hold.holder);
    let mut marks = [hold.holder].into_iter().chain(owner).flat_map(|at| inventory.marks(at));
    let by_rule = inventory.targets(hold.holder, Relation::is_rule).any(|named| named == hold.held) && !hold.as_tenant;
    let groups = inventory.targets(hold.holder, Relation::Needs).filter(|&it| inventory[it].kind.role == Role::Group);
    Holder {
        owner: owner.map(|owner| inventory[owner].clone()),
        cluster: marks.next().map(|mark| mark.cluster.clone()),
        rule_naming: by_rule.then(|| inventory[hold.held].id.clone()),
        is_detachable: inventory[hold.holder].detachable && groups.eq([hold.held]),
        may_leave: may_leave(inventory, hold.holder),
        is_plumbing: !hold.as_tenant
            && inventory[hold.held].kind.role == Role::Vpc
            && inventory[hold.holder].kind.is_plumbing(),
    }
}
