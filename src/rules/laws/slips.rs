//! A slip never widens: a run deletes no more than its flags and its saved plan allow.

use crate::model::inventory::Idx;
use crate::model::relation::Relation;
use crate::model::resource::{Data, Resource};
use crate::model::target::{DataPolicy, Target};
use crate::model::verdict::{BlockReason, KeepReason, Stay};
use crate::rules::Case;

fn data_in(case: Case, at: Idx) -> Option<Data> {
    let Case { inventory, memory, .. } = case;
    let parent = memory.parents.get(&inventory[at].id);
    let is_retained = inventory.targets(at, Relation::RetainedBy).next().is_some()
        || parent.is_some_and(|parent| parent.retains && inventory.find(&parent.id).is_none());
    inventory[at].data.or(is_retained.then_some(Data::Retained))
}

pub fn spared_data(case: Case, at: Idx) -> Option<Stay> {
    let target = case.target;
    let is_kept = target.data == Some(DataPolicy::Keep);
    let data = data_in(case, at)?;
    let policy = if target.snapshots(&case.inventory[at]) && !is_kept {
        Some(DataPolicy::Delete)
    } else if target.scope().is_exact()
        && !is_kept
        && (data != Data::Retained || target.reach.gives(&case.inventory[at]))
    {
        Some(DataPolicy::Purge)
    } else {
        target.data
    };
    match (data, policy) {
        (data, None) => Some(Stay::Block(BlockReason::Undecided(data))),
        (_, Some(DataPolicy::Keep)) => Some(Stay::Keep(KeepReason::Data)),
        (Data::Backup, Some(DataPolicy::Delete)) => Some(Stay::Keep(KeepReason::Backup)),
        (Data::Live | Data::Retained, Some(DataPolicy::Delete)) | (_, Some(DataPolicy::Purge)) => None,
    }
}

/// Whether the flags let this data go, where no stack retains it.
pub fn lets_data_go(target: &Target, resource: &Resource) -> bool {
    match (resource.data, target.data) {
        (_, Some(DataPolicy::Purge)) | (Some(Data::Live), Some(DataPolicy::Delete)) => true,
        (_, policy) => policy.is_none() && target.snapshots(resource),
    }
}

/// `comes_along`: its owner's delete removes it, whatever its own kind.
pub fn out_of_bounds(target: &Target, resource: &Resource, comes_along: bool) -> Option<BlockReason> {
    if target.bounds.as_ref().is_some_and(|bounds| !bounds.deletes.contains(&resource.id)) {
        return Some(BlockReason::OutsidePlan);
    }
    (target.skipped.contains(resource.kind.name) && !comes_along).then_some(BlockReason::Skipped)
}
