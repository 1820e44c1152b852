//! The reasons for which a resource stays by itself, in the order in which they count.

use crate::model::inventory::Idx;
use crate::model::kind::{Found, Role};
use crate::model::marks;
use crate::model::relation::Relation;
use crate::model::resource::{Data, Protection, Resource, State};
use crate::model::target::{Scope, Target};
use crate::model::verdict::Stay::{Block, Keep};
use crate::model::verdict::{BlockReason, KeepReason, Stay};
use crate::rules::Case;
use crate::rules::laws::{contrary, refusal, slips};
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
    contrary::against(case, claims, at).or_else(|| slips::spared_data(case, at)).or_else(|| {
        protected(target, resource)
            .or_else(|| resource.hindrance.clone().map(BlockReason::Hindered))
            .or_else(|| refusal::given_up(case, resource))
            .or_else(|| slips::out_of_bounds(target, resource, comes_along))
            .or_else(|| beyond_our_means(case, claims, at, comes_along || basis == Basis::Remembered))
            .or_else(|| in_another_stack(case, claims, at))
            .or_else(|| namesakes::doubt(case, claims, at))
            .map(Block)
    })
}

fn protected(target: &Target, resource: &Resource) -> Option<BlockReason> {
    (resource.protection == Protection::On && !target.disable_protection).then_some(BlockReason::Protected)
}

/// A stack that is not the target's protects its members. A working stack also keeps the VPC that it made, since
/// `teardown vpc` would otherwise empty the stack without a word.
fn in_another_stack(case: Case, claims: &Claims, at: Idx) -> Option<BlockReason> {
    let Case { inventory, target, .. } = case;
    let stack = &inventory[inventory.targets(at, Relation::MemberOf).find(|&stack| !claims.is_ours(stack))?];
    let is_working_network =
        target.scope() == Scope::Vpc && inventory[at].kind.role == Role::Vpc && stack.state == State::Idle;
    (protected(target, stack).is_some() || marks::is_kept(stack) || is_working_network)
        .then(|| BlockReason::InStack(stack.clone()))
}

/// It has no deleter, or only its service can remove it.
fn beyond_our_means(case: Case, claims: &Claims, at: Idx, goes_with_owner: bool) -> Option<BlockReason> {
    let resource = &case.inventory[at];
    let in_our_stack = || case.inventory.targets(at, Relation::MemberOf).any(|stack| claims.is_ours(stack));
    if resource.kind.found == Found::Searched && !in_our_stack() {
        return Some(BlockReason::NoDeleter);
    }
    let has_owner = goes_with_owner || resource.links_out(Relation::DiesWith).next().is_some();
    resource.managed_by.clone().filter(|manager| !manager.may_leave && !has_owner).map(BlockReason::Managed)
}

/// The resource that stops the whole run, if any: a kept or protected control plane, or what `teardown keep` tagged.
pub fn guarded_control_plane(case: Case, claims: &Claims) -> Option<(Idx, BlockReason)> {
    let Case { inventory, target, .. } = case;
    if !target.scope().follows_cluster() {
        return None;
    }
    let named = target.names().iter().flat_map(|name| inventory.mentioning(name)).copied();
    let in_scope = named.filter(|&at| inventory.vpc_of(at).is_none_or(|vpc| claims.vpcs().contains(vpc)));
    let given_vpcs = claims.vpcs().iter().filter(|_| target.scope() == Scope::Vpc);
    for at in in_scope.chain(claims.ours()).chain(given_vpcs.flat_map(|vpc| inventory.in_vpc(vpc)).copied()) {
        let resource = &inventory[at];
        let is_marked = inventory.marks(at).iter().any(|mark| !mark.shared && target.reach.is_named(&mark.cluster));
        if resource.tag(marks::KEEP) == Some(marks::WHOLE_CLUSTER) && (claims.is_ours(at) || is_marked) {
            return Some((at, BlockReason::KeptControlPlane));
        }
        let reason = match resource.kind.role {
            Role::ControlPlane if marks::is_kept(resource) => Some(BlockReason::KeptControlPlane),
            Role::ControlPlane => protected(target, resource),
            Role::Vpc if target.reach.gives(resource) => in_another_stack(case, claims, at),
            _ => None,
        };
        if let Some(reason) = reason {
            return Some((at, reason));
        }
    }
    None
}
