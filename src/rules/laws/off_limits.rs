//! What teardown cannot or must not delete, whoever uses it: what is not the target's own, is protected, or is
//! managed by someone else.

use std::rc::Rc;

use super::bounds;
use crate::model::inventory::Idx;
use crate::model::kind::{Found, Role};
use crate::model::marks;
use crate::model::relation::Relation;
use crate::model::resource::{Data, Protection, Resource, State};
use crate::model::target::{DataPolicy, Scope};
use crate::model::verdict::Stay::{Block, Keep};
use crate::model::verdict::{Reason, Stay};
use crate::rules::Judge;
use crate::rules::ownership::{Basis, Claim, namesakes};

/// Why a resource that evidence has led to is not the target's own.
pub fn not_ours(judge: Judge, at: Idx) -> Option<Stay> {
    let (target, resource) = (judge.target, &judge.inventory[at]);
    let is_running_node = resource.kind.role == Role::Instance && resource.state == State::Running;
    Some(match judge.claims.claim(at)? {
        Claim::Ours(_) => return None,
        Claim::Borrowed if is_running_node && target.scope().is_whole() => Block(Reason::StillRuns),
        Claim::Borrowed => Keep(Reason::Borrowed),
        Claim::Never(what) if target.reach.gives(resource) => Block(Reason::Untouchable(*what)),
        Claim::Never(what) => Keep(Reason::Untouchable(*what)),
        Claim::Contested(other) => Block(Reason::Contested(other.clone())),
        Claim::Latecomer if resource.data == Some(Data::Backup) && target.data != Some(DataPolicy::Purge) => {
            Keep(Reason::Backup)
        }
        Claim::Latecomer => Block(Reason::Latecomer),
    })
}

/// A VPC's default group, route table or network ACL, without that VPC.
pub fn built_in(judge: Judge, at: Idx) -> Option<Stay> {
    if !judge.inventory[at].built_in || judge.goes_with_its_owner(at) {
        return None;
    }
    let was_asked_for = judge.claims.basis(at) == Some(Basis::Given);
    Some(if was_asked_for { Block(Reason::GoesWithVpc) } else { Keep(Reason::GoesWithVpc) })
}

pub fn protected(judge: Judge, at: Idx) -> Option<Reason> {
    (judge.inventory[at].protection == Protection::On && !judge.target.disable_protection).then_some(Reason::Protected)
}

pub fn hindered(judge: Judge, at: Idx) -> Option<Reason> {
    judge.inventory[at].hindrance.clone().map(Reason::Hindered)
}

/// A stack that is not the target's protects its members, and keeps those whose loss would break it.
pub fn in_another_stack(judge: Judge, at: Idx) -> Option<Reason> {
    let Judge { inventory, target, claims, .. } = judge;
    let innermost = inventory.stacks_above(at).next()?;
    if claims.is_ours(innermost) {
        return None;
    }
    let stacks: Vec<Idx> = inventory.stacks_above(at).filter(|&it| !claims.is_ours(it)).collect();
    let outermost: &Rc<Resource> = &inventory[*stacks.last()?];
    let would_break = match inventory[at].kind.role {
        // `teardown vpc` would otherwise empty a working stack without a word.
        Role::Vpc => target.scope() == Scope::Vpc && outermost.state == State::Idle,
        // A custom resource that talks to the cluster cannot be deleted once the cluster has gone.
        Role::ControlPlane => stacks.iter().filter_map(|&it| inventory[it].stack()).any(|it| it.has_custom_resources),
        _ => false,
    };
    let is_guarded = stacks.iter().any(|&stack| protected(judge, stack).is_some() || marks::is_kept(&inventory[stack]));
    (is_guarded || would_break).then(|| Reason::InStack(outermost.clone()))
}

/// Its kind is unknown, or only the service that manages it can delete it.
pub fn undeletable(judge: Judge, at: Idx) -> Option<Reason> {
    let (Judge { inventory, claims, .. }, resource) = (judge, &judge.inventory[at]);
    let in_our_stack = || inventory.targets(at, Relation::MemberOf).any(|stack| claims.is_ours(stack));
    if resource.kind.found == Found::Searched && !in_our_stack() {
        return Some(Reason::NoDeleter);
    }
    let manager = resource.managed_by.as_ref()?;
    let has_owner = judge.goes_with_its_owner(at)
        || claims.basis(at) == Some(Basis::Remembered)
        || resource.links_out(Relation::DiesWith).next().is_some();
    (!manager.may_leave && !has_owner).then(|| Reason::Managed(manager.clone()))
}

pub fn may_be_a_namesakes(judge: Judge, at: Idx) -> Option<Reason> {
    namesakes::doubt(judge.case(), judge.claims, at)
}

/// A machine of a newer cluster that was already in the target's VPC before the run began. That cluster may have
/// taken over any of the older resources, such as a bucket or the VPC itself.
pub fn successor(judge: Judge) -> Option<(Idx, Reason)> {
    let Judge { inventory, target, memory, claims } = judge;
    if !target.scope().is_whole() || memory.has_begun() {
        return None;
    }
    let is_here = |&at: &Idx| inventory.vpc_of(at).is_some_and(|vpc| claims.vpcs().contains(vpc));
    let mut machines = claims.all().filter(|&at| inventory[at].kind.is_machine()).filter(is_here);
    machines.find_map(|at| match claims.claim(at)? {
        Claim::Latecomer => Some((at, Reason::Latecomer)),
        Claim::Ours(_) if bounds::is_rebuilt(judge, at) => Some((at, Reason::OutsidePlan)),
        _ => None,
    })
}

/// The target's control plane, or the VPC that the user named, if protection or another's stack makes it stay.
pub fn head_that_stays(judge: Judge) -> Option<(Idx, Reason)> {
    let Judge { inventory, target, claims, .. } = judge;
    if !target.scope().follows_cluster() {
        return None;
    }
    let mut all = judge.marked_here().chain(claims.all()).filter(|&at| claims.claim(at) != Some(&Claim::Latecomer));
    all.find_map(|at| {
        let in_stack = || if claims.is_ours(at) { in_another_stack(judge, at) } else { None };
        let reason = match inventory[at].kind.role {
            Role::ControlPlane => protected(judge, at).or_else(in_stack),
            Role::Vpc if target.reach.gives(&inventory[at]) => in_stack(),
            _ => None,
        };
        Some((at, reason?))
    })
}
