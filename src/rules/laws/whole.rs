//! Whole or not at all: what stays, stays working, with what it needs and with whatever would take it along.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::contrary::{self, Hold};
use super::{Law, evidence};
use crate::model::inventory::Idx;
use crate::model::kind::Role;
use crate::model::relation::Spares;
use crate::model::target::Interfaces;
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

struct Visit {
    at: Idx,
    /// The nearest resource on the way here that the report lists.
    cause: Idx,
    kept: bool,
    /// It stays for its own sake, so its members and children stay too.
    whole: bool,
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
            let resource = &self.case.inventory[at];

            // A plan leaves out a stack that had to stay, and still names its members.
            let whole = !matches!(stay, Stay::Block(BlockReason::OutsidePlan));
            // What is borrowed blocks what it needs, as any foreign holder does.
            let is_borrowed = self.claims.claim(at) == Some(&Claim::Borrowed);
            if !is_borrowed && (self.claims.is_ours(at) || !resource.kind.is_network()) {
                queue.push_back(Visit { at, cause: at, kept: stay.is_kept(), whole });
            }
            if !self.is_kept(at) || stay.is_kept() {
                self.stays.insert(at, stay.into());
            }
        }
        self.spread(queue);
    }

    /// Records what foreign holders block. Direct holds come first, so that chains read from their root.
    pub fn hold(&mut self, holds: &[Hold]) {
        let inventory = self.case.inventory;
        for (as_tenant, bond) in [(false, Bond::HeldBy), (true, Bond::SharesVpcWith)] {
            let mut queue = VecDeque::new();
            for hold in holds.iter().filter(|hold| hold.as_tenant == as_tenant) {
                // CloudFormation guards a stack's members for whoever imports from it.
                let whole =
                    !as_tenant && [hold.held, hold.holder].iter().all(|&at| inventory[at].kind.role == Role::Stack);
                if self.is_kept(hold.held) {
                    queue.extend(whole.then_some(Visit { at: hold.held, cause: hold.held, kept: false, whole }));
                    continue;
                }
                let holder = || Stay::Keep(KeepReason::Holder(Box::new(contrary::describe(inventory, hold)))).into();
                self.stays.entry(hold.holder).or_insert_with(holder);
                self.record(hold.held, hold.holder, false, bond);
                queue.push_back(Visit { at: hold.held, cause: hold.held, kept: false, whole });
            }
            self.spread(queue);
        }
    }

    fn record(&mut self, at: Idx, cause: Idx, kept: bool, bond: Bond) {
        let other = || self.case.inventory[cause].clone();
        let stay = || {
            if kept { Stay::Keep(KeepReason::For(bond, other())) } else { Stay::Block(BlockReason::For(bond, other())) }
        };
        let staying = self.stays.entry(at).or_insert_with(|| stay().into());
        let adds_a_cause = !kept && !staying.stay.is_kept() && staying.stay.is_derived() && at != cause;
        if adds_a_cause && !self.causes.contains(&(cause, at)) && self.causes.insert((at, cause)) {
            staying.by.push(cause);
        }
    }

    fn spread(&mut self, mut queue: VecDeque<Visit>) {
        while let Some(visit) = queue.pop_front() {
            if !self.visited.insert((visit.at, visit.whole)) {
                continue;
            }
            for (next, whole, bond) in self.kept_with(&visit) {
                let ours = self.claims.is_ours(next);
                if ours {
                    self.record(next, visit.cause, visit.kept, bond);
                }
                // The way to a gateway of ours may lead through a foreign subnet and its route table.
                let cause = if ours { next } else { visit.cause };
                queue.push_back(Visit { at: next, cause, kept: visit.kept, whole });
            }
        }
    }

    /// What stays with it, whether that stays whole, and why.
    fn kept_with(&self, visit: &Visit) -> Vec<(Idx, bool, Bond)> {
        let Case { inventory, target, .. } = self.case;
        let resource = &inventory[visit.at];
        let needed = if visit.kept { Bond::NeededBy } else { Bond::HeldBy };
        let upward = inventory.relations(visit.at).filter(|(meaning, _)| meaning.keeps_b).map(|(meaning, other)| {
            let would_delete = meaning.is_membership() || (meaning.is_inseparable() && !resource.built_in);
            // So it does for an importer of ours that stays.
            let whole = meaning.is_need() && inventory[other].kind.role == Role::Stack;
            (other, whole, if would_delete { Bond::WouldDelete } else { needed })
        });
        let keeps_wearers = target.reach.interfaces == Interfaces::Detachable && resource.kind.role == Role::Group;
        let has_parts_of_ours = self.claims.is_ours(visit.at) || resource.kind.role == Role::Vpc;
        let downward = inventory.related_to(visit.at).filter(|_| has_parts_of_ours).filter_map(|(meaning, other)| {
            let whole = match meaning.spares {
                Spares::Always => Some(visit.whole),
                Spares::IfWhole => visit.whole.then_some(true),
                Spares::No => (keeps_wearers && meaning.is_need() && self.claims.is_ours(other)).then_some(false),
            };
            Some((other, whole?, Bond::StaysWith))
        });
        let standing = evidence::left_standing(self.case, self.claims, visit.at)
            .filter(|_| !visit.kept)
            .map(|other| (other, false, Bond::HeldBy));
        upward.chain(downward).filter(|_| Law::Whole.holds()).chain(standing).collect()
    }
}
