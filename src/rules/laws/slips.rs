//! A run deletes no more than its saved plan and its `--only` or `--skip` allow.

use crate::model::consent::Bounds;
use crate::model::inventory::Idx;
use crate::model::marks;
use crate::model::relation::Relation;
use crate::model::verdict::BlockReason;
use crate::rules::{Case, DEEPEST_NESTING};

/// Why those forbid this delete. `--skip` does not apply if the resource `comes_along` with its owner's delete.
pub fn out_of_bounds(case: Case, at: Idx, comes_along: bool) -> Option<BlockReason> {
    let Case { inventory, target, .. } = case;
    if target.bounds.as_ref().is_some_and(|bounds| !is_within(case, bounds, at)) {
        return Some(BlockReason::OutsidePlan);
    }
    (target.skipped.contains(inventory[at].kind.name) && !comes_along).then_some(BlockReason::Skipped)
}

/// Whether this machine shows that the cluster has been rebuilt since its plan was saved.
pub fn is_rebuilt(case: Case, machine: Idx) -> bool {
    let (Some(bounds), resource) = (&case.target.bounds, &case.inventory[machine]) else { return false };
    let is_newer =
        bounds.saved.zip(resource.created).is_some_and(|(saved, made)| made.as_second() >= saved.as_second());
    is_newer && !is_within(case, bounds, machine) && !planned_machine_runs(case, bounds)
}

fn planned_machine_runs(case: Case, bounds: &Bounds) -> bool {
    let mut all = case.target.names().iter().flat_map(|name| case.inventory.mentioning(name));
    all.any(|&it| case.inventory[it].kind.is_machine() && bounds.deletes.has(&case.inventory[it]))
}

/// A plan also covers what its launchers and controllers have made since, unless that is data.
fn is_within(case: Case, bounds: &Bounds, at: Idx) -> bool {
    let Case { inventory, memory, .. } = case;
    if bounds.deletes.has(&inventory[at]) || memory.within_plan.contains(&inventory[at].id) {
        return true;
    }
    let maker = |&part: &Idx| inventory.targets(part, |it| matches!(it, Relation::DiesWith | Relation::MadeBy)).next();
    let mut makers = std::iter::successors(Some(at), maker).take(DEEPEST_NESTING).map(|it| &inventory[it]);
    !inventory[at].is_data()
        && makers
            .any(|it| bounds.deletes.has(it) || (marks::is_controller_made(it) && planned_machine_runs(case, bounds)))
}
