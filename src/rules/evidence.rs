//! Evidence outlives a run: before a delete destroys the proof that a resource is the target's, that is recorded.
//!
//! Tags record it for a rerun after a kill, and `Memory` records it for the later scans of this run.

use jiff::Timestamp;

use super::laws::contrary;
use crate::model::approval::Approval;
use crate::model::inventory::Idx;
use crate::model::kind::Role;
use crate::model::marks;
use crate::model::memory::{Memory, Parent};
use crate::model::relation::{Order, Relation};
use crate::model::resource::State;
use crate::model::target::OwnerTag;
use crate::model::verdict::{Reason, Stay};
use crate::rules::Case;
use crate::rules::ownership::{Basis, Claim, latecomers, namesakes};
use crate::rules::related;
use crate::rules::verdicts::{self, Member, Verdicts};

/// A tag to set before some deletes.
pub struct EvidenceTag {
    pub on: Member,
    pub key: String,
    pub value: String,
    pub before: Before,
}

pub enum Before {
    /// Any delete may remove the tag or date by which the cluster was selected, or what shows a resource to be related.
    EveryChange,
    /// The resources whose removal destroys the evidence that the tag records.
    Removing(Vec<Idx>),
}

/// Every tag that a removing run writes.
pub fn tags(case: Case, verdicts: &Verdicts) -> Vec<EvidenceTag> {
    let Case { inventory, target, .. } = case;
    let member = |at: Idx| verdicts::member(verdicts.claims(), inventory, at);
    let first =
        |on: Member, key: &str, value| EvidenceTag { on, key: key.to_owned(), value, before: Before::EveryChange };
    let mut tags = Vec::new();
    for at in verdicts.claims().ours().filter(|&at| inventory[at].state != State::Deleting) {
        tags.extend(member(at).into_iter().flat_map(|on| tags_for_rerun(case, verdicts, at, &on)));
    }
    if let (Some(approval), Some(_)) = (target.approval_to_record(), verdicts.going().next()) {
        // The command that takes what is related repeats the user's guards. Another sweep judges for itself.
        let related =
            verdicts.to_tag_related.iter().filter(|it| approval.sweep.is_none() && !approval.is_evident_from(it));
        let bearers = approval_bearers(case, verdicts, approval).into_iter().filter_map(member).chain(related.cloned());
        tags.extend(bearers.map(|on| first(on, marks::APPROVED, approval.tag_value())));
    }
    if let Some(name) = target.names().first() {
        tags.extend(verdicts.to_tag_related.iter().map(|on| first(on.clone(), marks::RELATED, name.clone())));
    }
    if let Some(OwnerTag { key, value, speaks_for_cluster: true }) = &target.owner_tag {
        let copy =
            |on| EvidenceTag { on, key: key.clone(), value: value.clone(), before: Before::Removing(Vec::new()) };
        tags.extend(stuck_without_owner(case, verdicts, key).into_iter().filter_map(member).map(copy));
    }
    tags
}

/// What is stuck, if nothing that stays has the tag that names the cluster's owner.
fn stuck_without_owner(case: Case, verdicts: &Verdicts, key: &str) -> Vec<Idx> {
    let staying = || verdicts.stays().iter().filter(|&(&at, _)| verdicts.claims().is_ours(at));
    if staying().any(|(&at, _)| marks::owner_tag(&case.inventory[at], &[key]).is_some()) {
        return Vec::new();
    }
    // On a VPC, the tag would speak for the next cluster of that name too.
    let stuck =
        staying().filter(|&(&at, staying)| !staying.stay.is_kept() && case.inventory[at].kind.role != Role::Vpc);
    let stuck = stuck.map(|(&at, _)| at);
    stuck
        .filter(|&at| may_write_on(case, verdicts, at) && !case.memory.untaggable.contains(&case.inventory[at].id))
        .collect()
}

/// What stays because it may be someone else's is not written on.
fn may_write_on(case: Case, verdicts: &Verdicts, at: Idx) -> bool {
    verdicts.goes(at)
        || (case.target.may_change(&case.inventory[at].id)
            && !contrary::is_indirect(verdicts.claims(), at)
            && namesakes::is_surely_ours(case, verdicts.claims(), at))
}

/// The tags that this resource needs for a rerun after a kill to know whose it is.
fn tags_for_rerun(case: Case, verdicts: &Verdicts, at: Idx, on: &Member) -> Vec<EvidenceTag> {
    let Case { inventory, target, .. } = case;
    let (resource, claims, mut tags) = (&inventory[at], verdicts.claims(), Vec::new());
    let mut add = |key: &str, value: &str, before: Vec<Idx>| {
        tags.push(EvidenceTag {
            on: on.clone(),
            key: key.to_owned(),
            value: value.to_owned(),
            before: Before::Removing(before),
        });
    };
    // An untagged interface or gateway is ours only by its node, or by being attached to our VPC.
    let evidence_goes_with = match claims.basis(at) {
        Some(Basis::Through(Relation::MadeBy, parent)) if verdicts.goes(parent) => Some(parent),
        Some(Basis::Inside(_)) if resource.kind.leaves_vpc_first => Some(at),
        _ => None,
    };
    if let (Some(evidence), Some(name)) = (evidence_goes_with, target.names().first())
        && verdicts.goes(at)
    {
        add(marks::OWNER, name, vec![evidence]);
    }
    // A retained member is ours only by its stack's list.
    let stack = inventory.targets(at, Relation::RetainedBy).find(|&stack| verdicts.goes(stack));
    if let (Some(stack), Some(name), None) = (stack, target.names().first(), resource.tag(marks::RETAINED)) {
        // What only `--with-related` takes must not become the cluster's own for a later run without that flag.
        let is_related = claims.basis(claims.root_of(stack)) == Some(Basis::Related);
        add(marks::RETAINED, if is_related { "" } else { name }, vec![stack]);
    }
    // If another cluster has the same name, only what a resource is attached to shows which of the two it serves.
    let will_be_in_no_vpc = resource.kind.leaves_vpc_first || namesakes::rests_on_mark_alone(inventory, claims, at);
    if will_be_in_no_vpc
        && verdicts.goes(at)
        && !claims.namesake_vpcs().is_empty()
        && resource.tag(marks::HOME).is_none()
        && let Some(&home) = namesakes::homes(inventory, at).first()
    {
        add(marks::HOME, home, inventory.related_to(at).map(|(_, user)| user).chain([at]).collect());
    }
    tags
}

/// The resources that may be deleted last, and that lack the tag or age by which the cluster was selected.
fn approval_bearers(case: Case, verdicts: &Verdicts, approval: &Approval) -> Vec<Idx> {
    let inventory = case.inventory;
    let is_due = |at: Idx| {
        verdicts.claims().is_ours(at) && verdicts.stays().get(&at).is_none_or(|staying| !staying.stay.is_kept())
    };
    let outlasts = |(relation, other): (Relation, Idx)| {
        (relation.takes_along() || relation.meaning().order == Order::AFirst)
            && inventory[other].kind.taggable
            && is_due(other)
    };
    let may_be_last = |&at: &Idx| {
        is_due(at)
            && (inventory.relations(at).any(|(relation, _)| relation == Relation::RetainedBy)
                || !inventory.relations(at).any(outlasts))
    };
    let needs_it = |&at: &Idx| may_write_on(case, verdicts, at) && !approval.is_evident_from(&inventory[at]);
    verdicts.claims().ours().filter(may_be_last).filter(needs_it).collect()
}

/// Notes what later scans of this run can no longer show.
pub fn remember(case: Case, verdicts: &Verdicts, date: Timestamp) -> Memory {
    let (inventory, claims, mut memory) = (case.inventory, verdicts.claims(), case.memory.clone());
    let consent = memory.consent.get_or_insert_with(|| latecomers::first(case.target.covers_until.unwrap_or(date)));
    // The machines that `--controller-leftovers` leaves, and those that are tagged as shared, run controllers too.
    let is_its_machine = |&at: &Idx| inventory[at].kind.is_machine() && claims.claim(at) != Some(&Claim::Latecomer);
    let machines = case.with(claims).marked_here().filter(is_its_machine);
    latecomers::note(consent, claims.ours().chain(machines).map(|at| &*inventory[at]));
    memory.planned.extend(verdicts.going().map(|at| inventory[at].id.clone()));
    // A scan that shows both the resource and its parent has the last word on whether they belong together.
    memory.parents.retain(|id, parent| {
        let Some((at, parent)) = inventory.find(id).zip(inventory.find(&parent.id)) else { return true };
        let was_detached = inventory[at].kind.leaves_vpc_first && inventory[at].vpc.is_none();
        was_detached || inventory[parent].state == State::Deleting || verdicts.unread.contains_key(&parent)
    });
    let incomplete = inventory.incomplete_kinds();
    memory.sought.retain(|id, kind| incomplete.contains(kind) || inventory.find(id).is_some());
    let still_running =
        verdicts.stays().iter().filter(|(_, staying)| matches!(staying.stay.reason(), Reason::StillRuns));
    for at in verdicts.claims().ours().chain(still_running.map(|(&at, _)| at)).filter(|&at| !inventory[at].built_in) {
        memory.sought.insert(inventory[at].id.clone(), inventory[at].kind);
    }
    for at in verdicts.going().filter(|&at| !inventory[at].built_in) {
        let resource = &inventory[at];
        if resource.kind.role == Role::Balancing {
            memory.hosts.extend(resource.aliases.iter().map(|host| (host.clone(), resource.id.clone())));
        }
        let stack = inventory.targets(at, Relation::MemberOf).find(|&stack| verdicts.goes(stack));
        let (parent, was_attached) = match (stack, verdicts.claims().basis(at)) {
            (Some(stack), _) => (stack, false),
            (_, Some(Basis::Through(Relation::DiesWith, owner))) => (owner, true),
            (_, Some(Basis::Through(Relation::MemberOf | Relation::RetainedBy | Relation::MadeBy, parent))) => {
                (parent, false)
            }
            (_, Some(Basis::Inside(vpc))) if resource.kind.leaves_vpc_first => (vpc, false),
            _ => continue,
        };
        let retains = inventory.targets(at, Relation::RetainedBy).next().is_some();
        memory.parents.insert(resource.id.clone(), Parent { id: inventory[parent].id.clone(), was_attached, retains });
    }
    memory.lent.extend(verdicts.claims().borrowed().map(|at| inventory[at].id.clone()));
    let keys = verdicts.stays().iter().filter(|(_, staying)| matches!(staying.stay, Stay::Keep(Reason::ForSnapshot)));
    memory.keys_of_snapshots.extend(keys.map(|(&at, _)| inventory[at].id.clone()));
    related::remember(case, verdicts.claims(), &mut memory);
    memory
}
