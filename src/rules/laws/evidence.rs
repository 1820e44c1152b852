//! Evidence outlives a run: what a rerun needs is written down, or left standing, first.

use crate::model::inventory::Idx;
use crate::model::marks;
use crate::model::memory::Memory;
use crate::model::relation::{Order, Passes};
use crate::rules::Case;
use crate::rules::ownership::{Basis, namesakes};
use crate::rules::verdicts::Verdicts;

/// A tag to set before some deletes.
pub struct Stamp {
    pub key: &'static str,
    pub value: String,
    /// The resources whose removal destroys the evidence that it records.
    pub before: Vec<Idx>,
}

/// The tags without which a rerun after a kill could not place this resource.
pub fn stamps(case: Case, verdicts: &Verdicts, at: Idx) -> Vec<Stamp> {
    let Case { inventory, target, .. } = case;
    let (resource, claims, mut stamps) = (&inventory[at], &verdicts.claims, Vec::new());
    let evidence_goes_with = match claims.basis(at) {
        Some(Basis::Through(Passes::FromMakers, _, maker)) => Some(maker),
        Some(Basis::Inside(_)) if resource.kind.leaves_vpc_first => Some(at),
        _ => None,
    };
    if let (Some(evidence), Some(name)) = (evidence_goes_with, target.names().first()) {
        stamps.push(Stamp { key: marks::OWNER, value: name.clone(), before: vec![evidence] });
    }
    let loses_its_place = resource.kind.leaves_vpc_first || namesakes::rests_on_mark_alone(inventory, claims, at);
    if loses_its_place
        && !claims.namesake_vpcs.is_empty()
        && resource.tag(marks::HOME).is_none()
        && let Some(&home) = namesakes::homes(inventory, at).first()
    {
        let before = inventory.related_to(at).map(|(_, user)| user).chain([at]).collect();
        stamps.push(Stamp { key: marks::HOME, value: home.to_owned(), before });
    }
    stamps
}

/// Notes what is ours through a parent that will go no later than it does.
pub fn remember(case: Case, verdicts: &Verdicts) -> Memory {
    let (inventory, mut memory) = (case.inventory, case.memory.clone());
    for at in verdicts.going().filter(|&at| !inventory[at].built_in) {
        let parent = match verdicts.claims.basis(at) {
            Some(Basis::Through(_, Order::Together | Order::ByStack | Order::BFirst, parent)) => parent,
            Some(Basis::Inside(vpc)) if inventory[at].kind.leaves_vpc_first => vpc,
            _ => continue,
        };
        memory.parents.insert(inventory[at].id.clone(), inventory[parent].id.clone());
    }
    memory
}

/// Whether a rerun would take a borrowed resource for ours, once its `shared` mark was off.
pub fn needs_its_marks(case: Case, verdicts: &Verdicts, at: Idx) -> bool {
    let (inventory, reach) = (case.inventory, &case.target.reach);
    let remains = |other: Idx| verdicts.claims.is_ours(other) && !verdicts.goes(other);
    let mut relatives = inventory.relations(at).chain(inventory.related_to(at));
    inventory.vpc_around(at).is_some_and(remains)
        || relatives.any(|(meaning, other)| !meaning.is_rule() && remains(other))
        || reach.has_all_tags(&inventory[at].tags)
        || marks::holodeck_name(&inventory[at]).is_some_and(|name| reach.is_named(name))
}
