//! The short list that a report gives: a VPC or a stack stands for its contents.

use std::collections::{BTreeMap, BTreeSet};

use super::Choice;
use crate::model::inventory::{Idx, Inventory};
use crate::model::kind::{Found, Role};
use crate::model::related::{OtherUser, Related};
use crate::model::relation::Relation;
use crate::rules::ownership::{Claim, Claims};
use crate::rules::signs::{self, Signs};
use crate::rules::{Case, DEEPEST_NESTING};

/// What the cluster used comes before what only has its name, and then the costliest first.
pub fn list(case: Case, claims: &Claims, signs: &Signs, choice: &Choice) -> Vec<Related> {
    let inventory = case.inventory;
    let mut entries: BTreeMap<Idx, BTreeSet<Idx>> = BTreeMap::new();
    for at in signs.all() {
        let chain = std::iter::successors(Some(at), |&inner| {
            // What `--with-related` takes is not hidden inside something that it leaves.
            let is_taken = |it: &Idx| choice.taken.contains_key(it);
            container(inventory, signs, inner).filter(|outer| is_taken(outer) || !is_taken(&inner))
        });
        let outermost = chain.take(DEEPEST_NESTING).last().unwrap_or(at);
        if is_worth_a_line(inventory, signs, outermost) {
            entries.entry(outermost).or_default().insert(at);
        }
    }
    let listed: BTreeSet<Idx> = entries.keys().copied().collect();
    let describe = |(at, folded): (Idx, BTreeSet<Idx>)| {
        let all = with_contents(inventory, folded.iter().copied().chain([at]), |inner| {
            let is_in_another = stacks_around(inventory, inner).any(|stack| stack != at && listed.contains(&stack));
            !listed.contains(&inner) && !claims.is_ours(inner) && !is_in_another
        });
        let contents = all.iter().filter(|&&inner| {
            inner != at && inventory.marks(inner).iter().all(|mark| case.target.reach.is_named(&mark.cluster))
        });
        let is_lent =
            |&it: &Idx| claims.claim(it) == Some(&Claim::Borrowed) || case.memory.lent.contains(&inventory[it].id);
        Related {
            resource: inventory[at].clone(),
            connection: signs.connected.get(&at).cloned(),
            naming: signs.named.get(&at).cloned(),
            contents: contents.map(|&inner| inventory[inner].clone()).collect(),
            other_user: choice
                .spared
                .get(&at)
                .cloned()
                .flatten()
                .or_else(|| other_user(inventory, claims, signs, &all)),
            goes_with_flag: choice.taken.contains_key(&at),
            is_lent: all.iter().any(is_lent),
        }
    };
    let mut all: Vec<Related> = entries.into_iter().map(describe).collect();
    let rank = |it: &Related| (it.connection.is_some(), it.goes_with_flag);
    all.sort_by(|a, b| rank(b).cmp(&rank(a)).then(b.monthly_usd().total_cmp(&a.monthly_usd())));
    all
}

/// The related resource that stands for this one.
fn container(inventory: &Inventory, signs: &Signs, at: Idx) -> Option<Idx> {
    let resource = &inventory[at];
    let is_named = signs.named.contains_key(&at);
    // In a company's network, what bears the cluster's name must not be lost among the rest.
    let hides_nothing = |vpc: &Idx| !is_named || signs.named.contains_key(vpc) || resource.kind.role == Role::Subnet;
    let around = inventory.vpc_around(at).filter(|&vpc| vpc != at);
    let is_hidden_by_its_vpc = resource.kind.role != Role::Stack && (!is_named || resource.kind.found == Found::ByTag);
    let served = if is_hidden_by_its_vpc { signs.through_vpc.get(&at).copied() } else { None };
    let mut containers = inventory
        .owners(at)
        .chain(inventory.targets(at, Relation::is_in_stack))
        .chain(around.or(served).filter(hides_nothing));
    containers.find(|&container| signs.has(container))
}

/// Its own stack, or that of what it is part of.
fn stacks_around(inventory: &Inventory, at: Idx) -> impl Iterator<Item = Idx> + '_ {
    inventory.owners(at).chain([at]).flat_map(|it| inventory.targets(it, Relation::is_in_stack))
}

fn is_worth_a_line(inventory: &Inventory, signs: &Signs, at: Idx) -> bool {
    let kind = inventory[at].kind;
    let is_part = inventory[at].built_in || inventory[at].links_out(Relation::DiesWith).next().is_some();
    // The plumbing of a VPC that is itself not related, such as the default one, or that is gone.
    let is_mere_plumbing =
        kind.role != Role::Vpc && kind.is_network() && (kind.role == Role::Subnet || !signs.named.contains_key(&at));
    !is_part && (!is_mere_plumbing || inventory[at].monthly_usd > 0.0)
}

fn with_contents(
    inventory: &Inventory,
    start: impl Iterator<Item = Idx>,
    counts: impl Fn(Idx) -> bool,
) -> BTreeSet<Idx> {
    let mut all: BTreeSet<Idx> = start.collect();
    let mut queue: Vec<Idx> = all.iter().copied().collect();
    while let Some(at) = queue.pop() {
        let inside = if inventory[at].kind.role == Role::Vpc { inventory.inside(at) } else { BTreeSet::new() };
        let contents = signs::members(inventory, at).chain(inventory.sources(at, Relation::DiesWith)).chain(inside);
        queue.extend(contents.filter(|&inner| counts(inner) && all.insert(inner)));
    }
    all
}

/// Something else that lives in one of these or uses it, as far as the scan happens to show. It is for the report only.
fn other_user(inventory: &Inventory, claims: &Claims, signs: &Signs, all: &BTreeSet<Idx>) -> Option<OtherUser> {
    let is_foreign = |at: Idx| claims.claim(at).is_none() && !signs.connected.contains_key(&at);
    let users = all.iter().flat_map(|&inner| inventory.sources(inner, Relation::is_holding));
    let mut machines = users.filter(|&user| is_at_work(inventory, user) && is_foreign(user));
    let is_named = |at: &Idx| signs.named.get(at).is_some_and(|naming| naming.is_deliberate());
    machines.find(|user| !is_named(user)).map(|user| OtherUser::Resource(inventory[user].clone()))
}

/// Whether the resource shows that someone is using its VPC. A load balancer does, except in the cluster's own VPC.
pub(super) fn is_at_work(inventory: &Inventory, at: Idx) -> bool {
    let resource = &inventory[at];
    let is_whole = inventory.vpc_of(at).is_some()
        && resource.links_out(Relation::DiesWith).next().is_none()
        && inventory.owners(at).next().is_none();
    is_whole
        && match resource.kind.role {
            Role::Instance | Role::ControlPlane | Role::Launcher | Role::Uplink => true,
            Role::Interface => resource.managed_by.is_some(),
            Role::Balancing => resource.links_out(Relation::Needs).next().is_some(),
            _ => !inventory.marks(at).is_empty(),
        }
}
