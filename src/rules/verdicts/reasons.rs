//! The reasons for which a resource stays by itself, in the order in which they count.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::inventory::Idx;
use crate::model::kind::{Found, Role};
use crate::model::marks;
use crate::model::relation::Meaning;
use crate::model::resource::{Data, Protection, Resource, State};
use crate::model::target::Target;
use crate::model::verdict::Stay::{Block, Keep};
use crate::model::verdict::{BlockReason, KeepReason, Stay};
use crate::rules::Case;
use crate::rules::laws::{contrary, evidence, refusal, slips, unknown};
use crate::rules::ownership::{Basis, Claim, Claims, namesakes};

pub fn own_reason(case: Case, claims: &Claims, at: Idx) -> Option<Stay> {
    let Case { inventory, target, .. } = case;
    Some(match claims.claim(at)? {
        Claim::Ours(basis) => return reason_to_spare(case, claims, at, *basis),
        Claim::Borrowed
            if target.reach.whole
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
    if let Some(failure) = &resource.unread {
        return Some(Block(BlockReason::Unread(failure.clone())));
    }
    let is_saved = |user: Idx| {
        inventory[user].tag(marks::SNAPSHOT_OF).is_some()
            || (claims.is_ours(user) && target.snapshots(&inventory[user]))
    };
    if resource.data == Some(Data::Live)
        && (memory.keys_of_snapshots.contains(&resource.id) || inventory.sources(at, Meaning::is_need).any(is_saved))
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
            .or_else(|| resource.facts.personal.map(BlockReason::Personal))
            .or_else(|| refusal::given_up(memory, resource))
            .or_else(|| slips::out_of_bounds(target, resource, comes_along))
            .or_else(|| beyond_our_means(case, claims, at, comes_along || basis == Basis::Remembered))
            .or_else(|| unknown::unread_relative(inventory, at))
            .or_else(|| evidence::unread_records(case, at))
            .or_else(|| namesakes::doubt(case, claims, at))
            .map(Block)
    })
}

fn protected(target: &Target, resource: &Resource) -> Option<BlockReason> {
    (resource.protection == Protection::On && !target.disable_protection).then_some(BlockReason::Protected)
}

/// It has no deleter, or only its service can remove it.
fn beyond_our_means(case: Case, claims: &Claims, at: Idx, goes_with_owner: bool) -> Option<BlockReason> {
    let resource = &case.inventory[at];
    let in_our_stack = || case.inventory.targets(at, Meaning::is_membership).any(|stack| claims.is_ours(stack));
    if resource.kind.found == Found::Searched && !in_our_stack() {
        return Some(BlockReason::NoDeleter);
    }
    let has_owner = goes_with_owner || resource.links_out(Meaning::is_inseparable).next().is_some();
    resource.managed_by.clone().filter(|manager| !manager.may_leave && !has_owner).map(BlockReason::Managed)
}

/// Keep or protection on the control plane speaks for the whole cluster.
pub fn guarded_control_plane(case: Case, claims: &Claims) -> Option<(Idx, BlockReason)> {
    let Case { inventory, target, .. } = case;
    let named = target.names().iter().flat_map(|name| inventory.mentioning(name)).copied();
    let in_scope = named.filter(|&at| inventory.vpc_of(at).is_none_or(|vpc| claims.vpcs.contains(vpc)));
    let in_given_vpc =
        claims.vpcs.iter().filter(|_| target.reach.takes_given_vpc).flat_map(|vpc| inventory.in_vpc(vpc)).copied();
    in_scope.chain(claims.ours()).chain(in_given_vpc).filter(|_| target.reach.heeds_control_plane).find_map(|at| {
        let cluster = &inventory[at];
        let is_marked = || inventory.marks(at).iter().any(|mark| !mark.shared && target.reach.is_named(&mark.cluster));
        if cluster.tag(marks::KEEP) == Some(marks::WHOLE_CLUSTER) && (claims.is_ours(at) || is_marked()) {
            return Some((at, BlockReason::KeptControlPlane));
        }
        if cluster.kind.role != Role::ControlPlane {
            return Some((at, unknown::unread_control_plane(inventory, at)?));
        }
        let unread = cluster.unread.clone().map(BlockReason::Unread);
        let kept = marks::is_kept(cluster).then_some(BlockReason::KeptControlPlane);
        Some((at, unread.or(kept).or(protected(target, cluster))?))
    })
}

/// Use is not ownership, but a user wants to hear what was used and stays.
pub fn merely_used(case: Case, claims: &Claims) -> BTreeMap<Idx, Stay> {
    let (inventory, reach) = (case.inventory, &case.target.reach);
    let direct = claims.ours().filter(|_| reach.whole).flat_map(|at| inventory.targets(at, |meaning| meaning.uses));
    let direct: BTreeSet<Idx> = direct.collect();
    let all: BTreeSet<Idx> =
        direct.into_iter().flat_map(|used| inventory.targets(used, Meaning::is_carrying).chain([used])).collect();
    let by_others_too = |at: Idx| {
        let mut users = inventory.sources(at, Meaning::is_need).chain(
            inventory
                .sources(at, Meaning::is_carrying)
                .flat_map(|carrier| inventory.sources(carrier, Meaning::is_need)),
        );
        !inventory.marks(at).is_empty() || users.any(|user| !claims.is_ours(user))
    };
    all.into_iter()
        .filter(|&used| inventory[used].kind.role == Role::Supply && !claims.all.contains_key(&used))
        .map(|at| (at, Keep(KeepReason::Used { by_others_too: by_others_too(at) })))
        .collect()
}
