//! Whole or not at all: a resource that stays must go on working.
//!
//! So everything that it needs stays too, and so does everything whose delete would remove it. `Sparing` starts from
//! the resources that stay for reasons of their own, and follows the relations outward.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::contrary::{self, Hold};
use super::evidence;
use crate::model::inventory::Idx;
use crate::model::kind::{Found, Role};
use crate::model::relation::{Relation, Spares};
use crate::model::resource::State;
use crate::model::target::Scope;
use crate::model::verdict::{BlockReason, Bond, KeepReason, Stay};
use crate::rules::Case;
use crate::rules::ownership::{Claim, Claims};

#[derive(Clone, Debug)]
pub struct Staying {
    pub stay: Stay,
    /// What holds it, the nearest cause first.
    pub by: Vec<Idx>,
}

impl From<Stay> for Staying {
    fn from(stay: Stay) -> Self {
        Self { stay, by: Vec::new() }
    }
}

/// How a resource stays. Whatever stays because of it inherits this, so a keep never turns into exit 3.
#[derive(Clone, Copy, PartialEq)]
enum Manner {
    Kept,
    Blocked,
}

#[derive(Clone, Copy)]
struct Visit {
    at: Idx,
    /// The nearest resource on the way here that the report lists.
    cause: Idx,
    manner: Manner,
    /// It stays for its own sake, so its members and children stay too.
    keeps_members: bool,
}

pub struct Sparing<'a> {
    case: Case<'a>,
    claims: &'a Claims,
    pub stays: BTreeMap<Idx, Staying>,
    visited: BTreeSet<(Idx, bool)>,
    causes: BTreeSet<(Idx, Idx)>,
}

impl<'a> Sparing<'a> {
    pub fn new(case: Case<'a>, claims: &'a Claims) -> Self {
        Self { case, claims, stays: BTreeMap::new(), visited: BTreeSet::new(), causes: BTreeSet::new() }
    }

    fn is_kept(&self, at: Idx) -> bool {
        self.stays.get(&at).is_some_and(|staying| staying.stay.is_kept())
    }

    /// Records resources that stay for reasons of their own.
    pub fn spare(&mut self, roots: impl IntoIterator<Item = (Idx, Stay)>) {
        let mut queue = VecDeque::new();
        for (at, stay) in roots {
            // A saved plan leaves out a stack that had to stay, and may still name its members.
            let keeps_members = !matches!(stay, Stay::Block(BlockReason::OutsidePlan));
            let manner = if stay.is_kept() { Manner::Kept } else { Manner::Blocked };
            // A borrowed resource is someone else's, so `hold` deals with it as with any other holder.
            let is_borrowed = self.claims.claim(at) == Some(&Claim::Borrowed);
            if !is_borrowed && (self.claims.is_ours(at) || !self.case.inventory[at].kind.is_network()) {
                queue.push_back(Visit { at, cause: at, manner, keeps_members });
            }
            if !self.is_kept(at) || stay.is_kept() {
                self.stays.insert(at, stay.into());
            }
        }
        self.spread(queue);
    }

    /// Records what other people's resources block. Direct holds come first, so that chains read from their root.
    pub fn hold(&mut self, holds: &[Hold]) {
        let inventory = self.case.inventory;
        for (as_tenant, bond) in [(false, Bond::HeldBy), (true, Bond::SharesVpcWith)] {
            let mut queue = VecDeque::new();
            for hold in holds.iter().filter(|hold| hold.as_tenant == as_tenant) {
                // A stack that imports from ours may use any of its members.
                let keeps_members =
                    !as_tenant && [hold.held, hold.holder].iter().all(|&at| inventory[at].kind.role == Role::Stack);
                let visit = Visit { at: hold.held, cause: hold.held, manner: Manner::Blocked, keeps_members };
                if self.is_kept(hold.held) {
                    queue.extend(keeps_members.then_some(visit));
                    continue;
                }
                let holder = || Stay::Keep(KeepReason::Holder(Box::new(contrary::describe(inventory, hold)))).into();
                self.stays.entry(hold.holder).or_insert_with(holder);
                self.record(hold.held, hold.holder, Manner::Blocked, bond);
                queue.push_back(visit);
            }
            self.spread(queue);
        }
    }

    /// A stack that stays keeps the members that only it can delete. One with custom resources keeps all its members,
    /// since it could never be deleted once their handlers or their cluster had gone.
    pub fn spare_stack_members(&mut self) {
        let inventory = self.case.inventory;
        let stacks = self.claims.ours().filter(|&at| inventory[at].stack().is_some());
        let mut roots = Vec::new();
        for stack in stacks.filter(|stack| self.stays.contains_key(stack)) {
            let resource = &inventory[stack];
            let needs_all = resource.state == State::Idle && resource.stack().is_some_and(|it| it.has_custom_resources);
            for member in inventory.sources(stack, Relation::MemberOf) {
                let must_stay = needs_all || inventory[member].kind.found == Found::Searched;
                if !must_stay || !self.claims.is_ours(member) || self.stays.contains_key(&member) {
                    continue;
                }
                let stay = match (self.is_kept(stack), needs_all) {
                    (false, _) => Stay::Block(BlockReason::For(Bond::StaysWith, resource.clone())),
                    (true, false) => Stay::Keep(KeepReason::For(Bond::StaysWith, resource.clone())),
                    // Nobody asked to keep these, and they may be the whole running cluster.
                    (true, true) => Stay::Block(BlockReason::InStack(resource.clone())),
                };
                roots.push((member, stay, stack));
            }
        }
        self.spare(roots.iter().map(|(member, stay, _)| (*member, stay.clone())));
        for (member, _, stack) in roots {
            if !self.is_kept(stack) {
                self.record(member, stack, Manner::Blocked, Bond::StaysWith);
            }
        }
    }

    /// A file system that stays keeps each mount target that holds nothing which goes.
    pub fn spare_mount_targets(&mut self) {
        let inventory = self.case.inventory;
        let goes = |at: Idx| self.claims.is_ours(at) && !self.stays.contains_key(&at);
        let mut spared = Vec::new();
        for mount in self.claims.ours().filter(|&at| goes(at)) {
            let Some(system) = inventory.targets(mount, Relation::Exposes).find(|&it| !goes(it)) else { continue };
            let parts = inventory.sources(mount, Relation::DiesWith).chain([mount]);
            if self.claims.is_ours(system) && !parts.flat_map(|part| inventory.targets(part, Relation::Needs)).any(goes)
            {
                spared.push((mount, system));
            }
        }
        for (at, system) in spared {
            let manner = if self.is_kept(system) { Manner::Kept } else { Manner::Blocked };
            self.record(at, system, manner, Bond::StaysWith);
            // It needs no way out of its subnet, so only its interface stays with it.
            inventory.sources(at, Relation::DiesWith).for_each(|part| self.record(part, at, manner, Bond::StaysWith));
        }
    }

    fn record(&mut self, at: Idx, cause: Idx, manner: Manner, bond: Bond) {
        let other = self.case.inventory[cause].clone();
        let stay = match manner {
            Manner::Kept => Stay::Keep(KeepReason::For(bond, other)),
            Manner::Blocked => Stay::Block(BlockReason::For(bond, other)),
        };
        let staying = self.stays.entry(at).or_insert_with(|| stay.into());
        let adds_a_cause = manner != Manner::Kept && matches!(staying.stay, Stay::Block(BlockReason::For(..)));
        if adds_a_cause && at != cause && !self.causes.contains(&(cause, at)) && self.causes.insert((at, cause)) {
            staying.by.push(cause);
        }
    }

    fn spread(&mut self, mut queue: VecDeque<Visit>) {
        while let Some(visit) = queue.pop_front() {
            if !self.visited.insert((visit.at, visit.keeps_members)) {
                continue;
            }
            for (next, keeps_members, bond) in self.needs_of(visit).into_iter().chain(self.parts_of(visit)) {
                let is_ours = self.claims.is_ours(next);
                if is_ours {
                    self.record(next, visit.cause, visit.manner, bond);
                }
                // The way to a gateway of ours may lead through someone else's subnet and route table.
                queue.push_back(Visit {
                    at: next,
                    cause: if is_ours { next } else { visit.cause },
                    keeps_members,
                    ..visit
                });
            }
        }
    }

    /// What the visited resource needs, whether that keeps its members, and why it stays.
    fn needs_of(&self, visit: Visit) -> Vec<(Idx, bool, Bond)> {
        let (inventory, resource) = (self.case.inventory, &self.case.inventory[visit.at]);
        let needed = if visit.manner == Manner::Kept { Bond::NeededBy } else { Bond::HeldBy };
        let mut all = Vec::new();
        for (relation, other) in inventory.relations(visit.at).filter(|(relation, _)| relation.meaning().keeps_b) {
            let would_delete = relation.takes_along() && !resource.built_in;
            // A stack that is imported from keeps all its members.
            let keeps_members = inventory[other].kind.role == Role::Stack && relation == Relation::Needs;
            all.push((other, keeps_members, if would_delete { Bond::WouldDelete } else { needed }));
        }
        // No link shows which endpoints, gateways and peerings a machine's workloads use.
        if resource.kind.is_machine() && self.claims.is_ours(visit.at) {
            let vpc = inventory.vpc_around(visit.at).filter(|&vpc| !self.visited.contains(&(vpc, true)));
            all.extend(vpc.map(|vpc| (vpc, true, needed)));
        }
        if visit.manner != Manner::Kept {
            let evidence = evidence::left_standing(self.case, self.claims, visit.at);
            all.extend(evidence.map(|other| (other, false, Bond::HeldBy)));
        }
        all
    }

    /// What is part of the visited resource, in the same form.
    fn parts_of(&self, visit: Visit) -> Vec<(Idx, bool, Bond)> {
        let Case { inventory, target, .. } = self.case;
        let role = inventory[visit.at].kind.role;
        if !self.claims.is_ours(visit.at) && role != Role::Vpc {
            return Vec::new();
        }
        let mut parts = Vec::new();
        if role == Role::Vpc && visit.keeps_members {
            let network = inventory.inside(visit.at).into_iter().filter(|&at| inventory[at].kind.is_network());
            parts.extend(network.filter(|&at| self.claims.is_ours(at)).map(|at| (at, false)));
        }
        // `security-group` detaches interfaces only in order to delete their group.
        let keeps_users = target.scope() == Scope::SecurityGroup && role == Role::Group;
        for (relation, other) in inventory.related_to(visit.at) {
            match relation.meaning().spares {
                Spares::Always => parts.push((other, visit.keeps_members)),
                Spares::IfWhole if visit.keeps_members => parts.push((other, true)),
                _ if keeps_users && relation == Relation::Needs && self.claims.is_ours(other) => {
                    parts.push((other, false));
                }
                _ => {}
            }
        }
        parts.into_iter().map(|(part, keeps_members)| (part, keeps_members, Bond::StaysWith)).collect()
    }
}
