//! A run deletes no more than its saved plan and its `--only` or `--skip` allow.

use crate::model::consent::Bounds;
use crate::model::inventory::Idx;
use crate::model::kind::Role;
use crate::model::marks;
use crate::model::relation::Relation;
use crate::model::verdict::Reason;
use crate::rules::{DEEPEST_NESTING, Judge};

pub fn outside_the_plan(judge: Judge, at: Idx) -> Option<Reason> {
    (!is_within(judge, judge.target.bounds.as_ref()?, at)).then_some(Reason::OutsidePlan)
}

/// `--skip` does not apply to a mere part that its owner's delete takes along, such as a root volume or a listener.
pub fn skipped(judge: Judge, at: Idx) -> Option<Reason> {
    let resource = &judge.inventory[at];
    let is_mere_part = judge.goes_with_its_owner(at) && resource.kind.role != Role::Instance && resource.data.is_none();
    (judge.target.skipped.contains(resource.kind.name) && !is_mere_part).then_some(Reason::Skipped)
}

/// Whether this machine shows that the cluster has been rebuilt since its plan was saved.
pub fn is_rebuilt(judge: Judge, machine: Idx) -> bool {
    let (Some(bounds), resource) = (&judge.target.bounds, &judge.inventory[machine]) else { return false };
    let is_newer =
        bounds.saved.zip(resource.created).is_some_and(|(saved, made)| made.as_second() >= saved.as_second());
    is_newer && !is_within(judge, bounds, machine) && !planned_machine_runs(judge, bounds)
}

fn planned_machine_runs(judge: Judge, bounds: &Bounds) -> bool {
    judge.case().marked().any(|it| judge.inventory[it].kind.is_machine() && bounds.deletes.has(&judge.inventory[it]))
}

/// A plan also covers what its launchers and controllers have made since, unless that is data.
fn is_within(judge: Judge, bounds: &Bounds, at: Idx) -> bool {
    let Judge { inventory, memory, .. } = judge;
    if bounds.deletes.has(&inventory[at]) || memory.planned.contains(&inventory[at].id) {
        return true;
    }
    let maker = |&part: &Idx| inventory.targets(part, |it| matches!(it, Relation::DiesWith | Relation::MadeBy)).next();
    let mut makers = std::iter::successors(Some(at), maker).take(DEEPEST_NESTING).map(|it| &inventory[it]);
    !inventory[at].is_data()
        && makers
            .any(|it| bounds.deletes.has(it) || (marks::is_controller_made(it) && planned_machine_runs(judge, bounds)))
}
