//! What still holds a cluster's subnets and groups, once its controllers' leftovers have gone.

use std::collections::BTreeMap;

use crate::model::inventory::Idx;
use crate::model::kind::Role;
use crate::model::related::Obstacle;
use crate::model::relation::Relation;
use crate::rules::Case;
use crate::rules::laws::contrary;
use crate::rules::ownership::{Basis, Claim, Claims};
use crate::rules::signs::Signs;

/// `whole` are the claims of the whole cluster. Holders that are not part of it come first in the result.
pub fn obstacles(case: Case, whole: &Claims, signs: &Signs, goes: impl Fn(Idx) -> bool) -> Vec<Obstacle> {
    let inventory = case.inventory;
    let named_vpcs = signs.named.keys().filter(|&&at| inventory[at].kind.role == Role::Vpc);
    let in_named_vpcs = named_vpcs.flat_map(|&vpc| inventory.inside(vpc));
    let all = whole.all().chain(whole.withheld().keys().copied()).chain(signs.all()).chain(in_named_vpcs);
    let mut holders: BTreeMap<Idx, Idx> = BTreeMap::new();
    for held in all.filter(|&at| matches!(inventory[at].kind.role, Role::Subnet | Role::Group) && !goes(at)) {
        for holder in inventory.sources(held, Relation::is_holding) {
            // An interface is named by what it belongs to.
            let holder = contrary::owner(inventory, holder).unwrap_or(holder);
            if !goes(holder) && !inventory[holder].built_in {
                holders.entry(holder).or_insert(held);
            }
        }
    }
    // The tool that made the cluster does not know a resource that is claimed only for being in its VPC.
    let is_own = |at: Idx| match whole.claim(at) {
        Some(Claim::Ours(Basis::Inside(_) | Basis::InOurGroups)) | None => signs.has(at),
        Some(_) => true,
    };
    let describe = |(at, held): (Idx, Idx)| Obstacle {
        resource: inventory[at].clone(),
        held: inventory[held].clone(),
        cluster: inventory.marks(at).first().map(|mark| mark.cluster.clone()),
        is_own: is_own(at),
    };
    let mut all: Vec<Obstacle> = holders.into_iter().map(describe).collect();
    all.sort_by_key(|obstacle| obstacle.is_own);
    all
}
