//! What stays, stays working: with what it needs, and with whatever would take it along.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::holders::{self, Hold};
use super::{Case, Claims, Stay};
use crate::inventory::Idx;
use crate::kind::Role;
use crate::resource::Tie;
use crate::target::Selector;

struct Visit {
    at: Idx,
    /// The nearest resource on the way here that the report lists.
    cause: Idx,
    kept: bool,
    /// It stays for its own sake, so its members and children stay too.
    whole: bool,
}

pub(super) struct Sparing<'a> {
    case: Case<'a>,
    claims: &'a Claims,
    pub stays: BTreeMap<Idx, Stay>,
    visited: BTreeSet<(Idx, bool)>,
    causes: BTreeSet<(Idx, Idx)>,
}

impl<'a> Sparing<'a> {
    pub fn new(case: Case<'a>, claims: &'a Claims) -> Self {
        Self { case, claims, stays: BTreeMap::new(), visited: BTreeSet::new(), causes: BTreeSet::new() }
    }

    /// Records resources that stay for reasons of their own.
    pub fn spare(&mut self, roots: impl IntoIterator<Item = (Idx, Stay)>) {
        let mut queue = VecDeque::new();
        for (at, stay) in roots {
            let resource = &self.case.inventory[at];
            let failed = self.case.memory.given_up.contains_key(&resource.id);
            // What is borrowed blocks what it needs, as any foreign holder does.
            let is_borrowed = self.claims.all.get(&at).is_some_and(|(claim, _)| *claim == super::Claim::Borrowed);
            if !is_borrowed && (self.claims.is_ours(at) || !resource.kind.is_network()) {
                queue.push_back(Visit { at, cause: at, kept: stay.kept, whole: !failed });
            }
            let needed_by_kept = self.stays.get(&at).is_some_and(|earlier| earlier.kept);
            if !needed_by_kept || stay.kept {
                self.stays.insert(at, stay);
            }
        }
        self.spread(queue);
    }

    /// Records what foreign holders block. Direct holds come first, so that chains read from their root.
    pub fn hold(&mut self, holds: &[Hold]) {
        for as_tenant in [false, true] {
            let mut queue = VecDeque::new();
            for hold in holds.iter().filter(|hold| hold.as_tenant == as_tenant) {
                if self.stays.get(&hold.held).is_some_and(|stay| stay.kept) {
                    continue;
                }
                let inventory = self.case.inventory;
                self.stays.entry(hold.holder).or_insert_with(|| holders::describe(inventory, hold));
                let verb = if as_tenant { "its VPC is shared with" } else { "held by" };
                self.record(hold.held, hold.holder, false, verb);
                queue.push_back(Visit { at: hold.held, cause: hold.held, kept: false, whole: false });
            }
            self.spread(queue);
        }
    }

    fn record(&mut self, at: Idx, cause: Idx, kept: bool, verb: &str) {
        let reason = || format!("{verb} {}", self.case.inventory[cause]);
        let stay = self.stays.entry(at).or_insert_with(|| Stay { kept, reason: reason(), hint: None, by: Vec::new() });
        let has_own_reason = stay.hint.is_some() || (stay.kept && !kept);
        if !has_own_reason
            && !kept
            && at != cause
            && !self.causes.contains(&(cause, at))
            && self.causes.insert((at, cause))
        {
            stay.by.push(cause);
        }
    }

    fn spread(&mut self, mut queue: VecDeque<Visit>) {
        while let Some(visit) = queue.pop_front() {
            if !self.visited.insert((visit.at, visit.whole)) {
                continue;
            }
            for (next, whole, verb) in self.kept_with(&visit) {
                let ours = self.claims.is_ours(next);
                if ours {
                    self.record(next, visit.cause, visit.kept, verb);
                }
                // The way to a gateway of ours may lead through a foreign subnet and its route table.
                queue.push_back(Visit {
                    at: next,
                    cause: if ours { next } else { visit.cause },
                    kept: visit.kept,
                    whole,
                });
            }
        }
    }

    fn kept_with(&self, visit: &Visit) -> Vec<(Idx, bool, &'static str)> {
        let Case { inventory, target, .. } = self.case;
        let needed = if visit.kept { "needed by" } else { "held by" };
        let upward = inventory.ties(visit.at).filter_map(|(tie, other)| match tie {
            Tie::Needs | Tie::Uses | Tie::RoutesTo | Tie::Carries | Tie::ChildOf | Tie::Exposes => {
                Some((other, false, needed))
            }
            Tie::DiesWith if inventory[visit.at].built_in => Some((other, false, needed)),
            Tie::DiesWith | Tie::MemberOf => Some((other, false, "deleting it would delete")),
            Tie::Names | Tie::MadeBy | Tie::MadeIn | Tie::PointsAt | Tie::Follows => None,
        });
        let whole_group =
            matches!(target.selector, Selector::Group { .. }) && inventory[visit.at].kind.role == Role::Group;
        let is_ours = self.claims.is_ours(visit.at);
        let downward = inventory
            .tied_to(visit.at)
            .filter(|_| is_ours || inventory[visit.at].kind.role == Role::Vpc)
            .filter_map(|(tie, other)| match tie {
                Tie::DiesWith | Tie::MadeBy | Tie::PointsAt | Tie::Follows => Some((other, visit.whole, "stays with")),
                Tie::MemberOf | Tie::ChildOf if visit.whole => Some((other, true, "stays with")),
                Tie::Needs if whole_group && self.claims.is_ours(other) => Some((other, false, "stays with")),
                _ => None,
            });
        upward.chain(downward).collect()
    }
}
