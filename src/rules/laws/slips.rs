//! A slip never widens: a run deletes no more than its flags and its saved plan allow.

use crate::model::resource::{Data, Resource};
use crate::model::target::{DataPolicy, Target};
use crate::model::verdict::{BlockReason, KeepReason, Stay};

pub fn spared_data(target: &Target, resource: &Resource) -> Option<Stay> {
    let policy = if target.reach.takes_data { Some(DataPolicy::Purge) } else { target.data };
    match (resource.data?, policy) {
        (data, None) => Some(Stay::Block(BlockReason::Undecided(data))),
        (_, Some(DataPolicy::Keep)) => Some(Stay::Keep(KeepReason::Data)),
        (Data::Backup, Some(DataPolicy::Delete)) => Some(Stay::Keep(KeepReason::Backup)),
        (Data::Live, Some(DataPolicy::Delete)) | (_, Some(DataPolicy::Purge)) => None,
    }
}

/// `comes_along`: its owner's delete removes it, whatever its own kind.
pub fn out_of_bounds(target: &Target, resource: &Resource, comes_along: bool) -> Option<BlockReason> {
    if target.bounds.as_ref().is_some_and(|bounds| !bounds.deletes.contains(&resource.id)) {
        return Some(BlockReason::OutsidePlan);
    }
    (target.skipped.contains(resource.kind.name) && !comes_along).then_some(BlockReason::Skipped)
}
