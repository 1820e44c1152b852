//! What a plan leaves behind that is not the target's to delete, and that the user should still hear of.

use super::Case;
use super::laws::contrary::TENANTS_NAMED;
use super::verdicts::Verdicts;
use crate::model::kind::Role;
use crate::model::outcome::Warning;
use crate::model::relation::Relation;

pub fn of_plan(case: Case, verdicts: &Verdicts) -> Vec<Warning> {
    let inventory = case.inventory;
    let mut warnings = Vec::new();
    for resource in verdicts.claims().ours().map(|at| &inventory[at]) {
        warnings.extend(resource.links_out(Relation::ReadsFrom).map(|link| Warning::StateStore(link.other.clone())));
        let retained = resource.stack().map(|stack| stack.retains_unknown.clone()).filter(|all| !all.is_empty());
        warnings.extend(retained.map(|members| Warning::Retained { stack: resource.to_string(), members }));
    }
    for stack in verdicts.going().map(|at| &inventory[at]) {
        let abandoned = stack.stack().map(|stack| stack.abandons.clone()).filter(|all| !all.is_empty());
        warnings.extend(abandoned.map(|members| Warning::Abandoned { stack: stack.to_string(), members }));
    }
    for (&vpc, tenants) in verdicts.claims().tenants().iter().filter(|(_, tenants)| tenants.len() > TENANTS_NAMED) {
        warnings.push(Warning::MoreTenants { vpc: inventory[vpc].id.clone(), more: tenants.len() - TENANTS_NAMED });
    }
    if case.target.scope().is_by_name() {
        return warnings; // What it leaves unused is listed as related.
    }
    for user in verdicts.going() {
        let used = inventory.targets(user, Relation::Needs).filter(|&at| verdicts.claims().claim(at).is_none());
        for it in used.map(|at| &inventory[at]).filter(|it| it.kind.role == Role::Attachable && it.monthly_usd > 0.0) {
            warnings.push(Warning::LeftUnused { kind: it.kind, id: it.id.clone(), monthly_usd: it.monthly_usd });
        }
    }
    warnings
}
