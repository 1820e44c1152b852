//! Evidence outlives a run: what a rerun needs is written down, or left standing, first.

use super::whole::Staying;
use super::{Law, contrary};
use crate::model::inventory::{Gap, Idx};
use crate::model::kind::Role;
use crate::model::marks;
use crate::model::memory::{Memory, Parent};
use crate::model::relation::{Meaning, Order, Outlives};
use crate::model::resource::Resource;
use crate::model::verdict::{BlockReason, KeepReason, Stay};
use crate::rules::Case;
use crate::rules::ownership::{Basis, Claims, namesakes};
use crate::rules::related;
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
    if !Law::Evidence.holds() {
        return stamps;
    }
    let is_retained = inventory.targets(at, |meaning| meaning.makes_data).next().is_some();
    let evidence_goes_with = match claims.basis(at) {
        Some(Basis::Through(meaning, parent)) if meaning.is_making() || is_retained => Some(parent),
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

/// What is to record that the target was approved: all that may be the last to remain, and would not pass alone.
pub fn approval_bearers(case: Case, verdicts: &Verdicts) -> Vec<Idx> {
    let Case { inventory, target, .. } = case;
    let Some(approval) = target.approval.as_ref().filter(|_| Law::Evidence.holds() && target.reach.whole) else {
        return Vec::new();
    };
    let is_due =
        |at: Idx| verdicts.claims.is_ours(at) && verdicts.stays.get(&at).is_none_or(|staying| !staying.stay.is_kept());
    let outlasts = |(meaning, other): (Meaning, Idx)| {
        (meaning.takes_along() || meaning.order == Order::AFirst) && inventory[other].kind.taggable && is_due(other)
    };
    let may_be_last = |&at: &Idx| {
        is_due(at)
            && (inventory.relations(at).any(|(meaning, _)| meaning.makes_data)
                || !inventory.relations(at).any(outlasts))
    };
    // What stays because it may be someone else's is not written on.
    let is_sure = |at: Idx| {
        verdicts.goes(at)
            || (!contrary::is_indirect(&verdicts.claims, at) && namesakes::doubt(case, &verdicts.claims, at).is_none())
    };
    let needs_it = |&at: &Idx| is_sure(at) && !approval.is_evident_from(&inventory[at]);
    verdicts.claims.ours().filter(may_be_last).filter(needs_it).collect()
}

/// What `--with-related` takes for a tie that ends with the cluster. Tagging a stack would update all its members.
pub fn taken_for_ties(case: Case, verdicts: &Verdicts) -> Vec<Idx> {
    let waits_for_data =
        |at: Idx| matches!(verdicts.stays.get(&at), Some(Staying { stay: Stay::Block(BlockReason::Undecided(_)), .. }));
    let taken =
        verdicts.claims.taken_for_ties().map(|(at, _)| at).filter(|&at| verdicts.goes(at) || waits_for_data(at));
    taken.filter(|&at| Law::Evidence.holds() && case.inventory[at].kind.role != Role::Stack).collect()
}

/// Whether it must wait for a list that is still being read, and may show records or children of it.
pub fn awaits_records(case: Case, at: Idx) -> bool {
    let resource = &case.inventory[at];
    let mut pending = case
        .inventory
        .findings
        .gaps
        .values()
        .filter(|(kind, gap)| matches!(gap, Gap::Pending) && !kind.is_slow_to_find());
    pending.any(|(kind, _)| {
        *kind == resource.kind
            || kind.may_be_part_of(resource.kind)
            || (kind.may_point_at(resource.kind) && is_public(resource))
    })
}

fn is_public(resource: &Resource) -> bool {
    matches!(resource.kind.role, Role::Balancing | Role::Supply) || resource.facts.public_address.is_some()
}

/// Notes what later scans of this run can no longer show.
pub fn remember(case: Case, verdicts: &Verdicts) -> Memory {
    let (inventory, mut memory) = (case.inventory, case.memory.clone());
    memory.parents.retain(|id, parent| {
        let both = inventory.find(id).zip(inventory.find(&parent.id));
        !both.is_some_and(|(at, parent)| contrary::can_untie(&inventory[at], &inventory[parent]))
    });
    memory.sought.retain(|id, kind| inventory.gap(kind).is_some() || inventory.find(id).is_some());
    for at in verdicts.claims.ours().filter(|&at| !inventory[at].built_in) {
        memory.sought.insert(inventory[at].id.clone(), inventory[at].kind);
    }
    for at in verdicts.going().filter(|&at| !inventory[at].built_in) {
        let resource = &inventory[at];
        if resource.kind.role == Role::Balancing {
            memory.hosts.extend(resource.aliases.iter().map(|host| (host.clone(), resource.id.clone())));
        }
        let stack = inventory.relations(at).find(|&(meaning, stack)| meaning.is_membership() && verdicts.goes(stack));
        let (parent, outlives) = match (stack, verdicts.claims.basis(at)) {
            (Some((meaning, stack)), _) => (stack, meaning.outlives),
            (_, Some(Basis::Through(meaning, parent))) if meaning.outlives != Outlives::Never => {
                (parent, meaning.outlives)
            }
            (_, Some(Basis::Inside(vpc))) if resource.kind.leaves_vpc_first => (vpc, Outlives::AsOurs),
            _ => continue,
        };
        let retains = inventory[parent].facts.template_unread
            || inventory.targets(at, |meaning| meaning.makes_data).next().is_some();
        memory.parents.insert(resource.id.clone(), Parent { id: inventory[parent].id.clone(), outlives, retains });
    }
    memory.lent.extend(verdicts.claims.borrowed().map(|at| inventory[at].id.clone()));
    let keys = verdicts.stays.iter().filter(|(_, staying)| matches!(staying.stay, Stay::Keep(KeepReason::ForSnapshot)));
    memory.keys_of_snapshots.extend(keys.map(|(&at, _)| inventory[at].id.clone()));
    related::remember(case, &verdicts.claims, &mut memory);
    memory
}

/// A balancer or public address is all that shows a record to be ours, so it stays while records cannot be read.
pub fn unread_records(case: Case, at: Idx) -> Option<BlockReason> {
    let resource = &case.inventory[at];

    let (_, failure) = case.inventory.failed_lists().find(|(kind, _)| kind.may_point_at(resource.kind))?;
    (Law::Evidence.holds() && is_public(resource)).then(|| BlockReason::UnreadRecords(failure.clone()))
}

/// What a record that is blocked rests on. It stays, so that a rerun finds the record again.
pub fn left_standing(case: Case, claims: &Claims, record: Idx) -> Option<Idx> {
    let Some(Basis::Through(meaning, evidence)) = claims.basis(record) else { return None };
    let in_our_zone = case.inventory.targets(record, Meaning::is_part).any(|zone| claims.is_ours(zone));
    (Law::Evidence.holds() && !in_our_zone && (meaning.is_pointing() || meaning.is_vouching())).then_some(evidence)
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
