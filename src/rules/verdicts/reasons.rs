//! The reasons for which a resource stays by itself, in the order in which they count.

use std::rc::Rc;

use crate::model::inventory::Idx;
use crate::model::kind::{Found, Role};
use crate::model::marks;
use crate::model::relation::Relation;
use crate::model::resource::{Data, Protection, Resource, State};
use crate::model::target::{Scope, Target};
use crate::model::verdict::Stay::{Block, Keep};
use crate::model::verdict::{BlockReason, KeepReason, Stay};
use crate::rules::Case;
use crate::rules::laws::{contrary, data, keeps, refusal, slips};
use crate::rules::ownership::{Basis, Claim, Claims, namesakes};

pub fn own_reason(case: Case, claims: &Claims, at: Idx) -> Option<Stay> {
    let Case { inventory, target, .. } = case;
    Some(match claims.claim(at)? {
        Claim::Ours(basis) => return reason_to_spare(case, claims, at, *basis),
        Claim::Borrowed
            if target.scope().is_whole()
                && inventory[at].kind.role == Role::Instance
                && inventory[at].state == State::Running =>
        {
            Block(BlockReason::StillRuns)
        }
        Claim::Borrowed => Keep(KeepReason::Borrowed),
        Claim::Never(what) if target.reach.gives(&inventory[at]) => Block(BlockReason::Untouchable(*what)),
        Claim::Never(what) => Keep(KeepReason::Untouchable(*what)),
        Claim::Contested(other) => Block(BlockReason::Contested(other.clone())),
        Claim::Latecomer => Block(BlockReason::Latecomer),
    })
}

fn reason_to_spare(case: Case, claims: &Claims, at: Idx, basis: Basis) -> Option<Stay> {
    let Case { inventory, target, memory } = case;
    let resource = &inventory[at];
    let comes_along = inventory.owners(at).any(|owner| claims.is_ours(owner));
    if marks::is_kept(resource) {
        return Some(Keep(KeepReason::Tagged));
    }
    let is_saved = |user: Idx| {
        inventory[user].tag(marks::SNAPSHOT_OF).is_some()
            || (claims.is_ours(user) && target.snapshots(&inventory[user]))
    };
    if resource.data == Some(Data::Live)
        && (memory.keys_of_snapshots.contains(&resource.id) || inventory.sources(at, Relation::Needs).any(is_saved))
    {
        return Some(Keep(KeepReason::ForSnapshot));
    }
    if resource.built_in && !comes_along {
        return Some(if basis == Basis::Given {
            Block(BlockReason::GoesWithVpc)
        } else {
            Keep(KeepReason::GoesWithVpc)
        });
    }
    if let Some(reason) = keeps::of_its_cluster(case, at) {
        return Some(Block(reason));
    }
    if let Some(stay) = keeps::of_what_it_serves(case, at) {
        return Some(stay);
    }
    contrary::against(case, claims, at).or_else(|| data::spared_data(case, at)).or_else(|| {
        data::someone_elses(case, claims, at)
            .map(BlockReason::Contrary)
            .or_else(|| protected(target, resource))
            .or_else(|| resource.hindrance.clone().map(BlockReason::Hindered))
            .or_else(|| refusal::given_up(case, resource))
            .or_else(|| slips::out_of_bounds(case, at, comes_along))
            .or_else(|| why_undeletable(case, claims, at, comes_along || basis == Basis::Remembered))
            .or_else(|| in_another_stack(case, claims, at))
            .or_else(|| namesakes::doubt(case, claims, at))
            .map(Block)
    })
}

fn protected(target: &Target, resource: &Resource) -> Option<BlockReason> {
    (resource.protection == Protection::On && !target.disable_protection).then_some(BlockReason::Protected)
}

/// A stack that is not the target's protects its members, and keeps those whose loss would break it.
fn in_another_stack(case: Case, claims: &Claims, at: Idx) -> Option<BlockReason> {
    let Case { inventory, target, .. } = case;
    let stacks: Vec<&Rc<Resource>> =
        inventory.stacks_above(at).filter(|&it| !claims.is_ours(it)).map(|it| &inventory[it]).collect();
    let outermost =
        *stacks.last().filter(|_| inventory.stacks_above(at).next().is_some_and(|it| !claims.is_ours(it)))?;
    let would_break = match inventory[at].kind.role {
        // `teardown vpc` would otherwise empty a working stack without a word.
        Role::Vpc => target.scope() == Scope::Vpc && outermost.state == State::Idle,
        // A custom resource that talks to the cluster cannot be deleted once the cluster has gone.
        Role::ControlPlane => stacks.iter().filter_map(|it| it.stack()).any(|stack| stack.has_custom_resources),
        _ => false,
    };
    let is_guarded = stacks.iter().any(|stack| protected(target, stack).is_some() || marks::is_kept(stack));
    (is_guarded || would_break).then(|| BlockReason::InStack(outermost.clone()))
}

/// Why teardown cannot delete the resource: its kind is unknown, or only the service that manages it can.
fn why_undeletable(case: Case, claims: &Claims, at: Idx, goes_with_owner: bool) -> Option<BlockReason> {
    let resource = &case.inventory[at];
    let in_our_stack = || case.inventory.targets(at, Relation::MemberOf).any(|stack| claims.is_ours(stack));
    if resource.kind.found == Found::Searched && !in_our_stack() {
        return Some(BlockReason::NoDeleter);
    }
    let has_owner = goes_with_owner || resource.links_out(Relation::DiesWith).next().is_some();
    resource.managed_by.clone().filter(|manager| !manager.may_leave && !has_owner).map(BlockReason::Managed)
}

/// A machine of a newer cluster that was already in the target's VPC before the run began. That cluster may have
/// taken over any of the older resources, such as a bucket or the VPC itself.
fn successor(case: Case, claims: &Claims) -> Option<(Idx, BlockReason)> {
    let Case { inventory, target, memory } = case;
    if !target.scope().is_whole() || memory.consent.as_ref().is_some_and(|consent| consent.has_begun) {
        return None;
    }
    let is_here = |&at: &Idx| inventory.vpc_of(at).is_some_and(|vpc| claims.vpcs().contains(vpc));
    let mut machines = claims.all().filter(|&at| inventory[at].kind.is_machine()).filter(is_here);
    machines.find_map(|at| match claims.claim(at)? {
        Claim::Latecomer => Some((at, BlockReason::Latecomer)),
        Claim::Ours(_) if slips::is_rebuilt(case, at) => Some((at, BlockReason::OutsidePlan)),
        _ => None,
    })
}

/// The resource that stops the whole run, if any: one that keeps the cluster, a newer cluster's machine, or a control
/// plane or VPC that must stay.
pub fn stops_everything(case: Case, claims: &Claims) -> Option<(Idx, BlockReason)> {
    let Case { inventory, target, .. } = case;
    if let Some(kept) = keeps::of_the_target(case, claims) {
        return Some((kept, BlockReason::KeptControlPlane));
    }
    if let Some(successor) = successor(case, claims) {
        return Some(successor);
    }
    let named = target.names().iter().flat_map(|name| inventory.mentioning(name)).copied();
    let mut heads = named.chain(claims.all()).filter(|&at| {
        let is_here = inventory.vpc_of(at).is_none_or(|vpc| claims.vpcs().contains(vpc));
        is_here && target.scope().follows_cluster() && claims.claim(at) != Some(&Claim::Latecomer)
    });
    heads.find_map(|at| {
        let in_stack = || in_another_stack(case, claims, at).filter(|_| claims.is_ours(at));
        match inventory[at].kind.role {
            Role::ControlPlane => protected(target, &inventory[at]).or_else(in_stack),
            Role::Vpc if target.reach.gives(&inventory[at]) => in_stack(),
            _ => None,
        }
        .map(|reason| (at, reason))
    })
}
