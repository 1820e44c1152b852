//! Builds a plan: the steps that remove each resource, and the order between them.

use std::collections::{BTreeMap, BTreeSet};

use super::graph::{self, Edge, Firmness};
use super::{Action, Step, Until, Work};
use crate::model::inventory::Idx;
use crate::model::kind::{Found, Role};
use crate::model::relation::{Order, Relation};
use crate::model::resource::State;
use crate::model::verdict::Refusal;
use crate::rules::laws::data;
use crate::rules::ownership::Basis;
use crate::rules::verdicts::{Owned, Verdicts};
use crate::rules::{Case, DEEPEST_NESTING};

/// The two steps of one resource that other resources' steps wait for.
#[derive(Clone, Copy)]
pub(super) struct Ends {
    /// Its delete, or the wait that stands in for one.
    pub delete: usize,
    pub gone: usize,
}

pub(super) struct Builder<'a> {
    pub case: Case<'a>,
    pub verdicts: &'a Verdicts,
    pub steps: Vec<Step>,
    pub edges: Vec<Edge>,
    pub ends: BTreeMap<Idx, Ends>,
    /// For each resource with a delete of its own, the steps that take something apart for that delete.
    pub preparations: BTreeMap<Idx, BTreeSet<usize>>,
    pub probes: BTreeMap<Idx, usize>,
    pub emptyings: BTreeMap<Idx, usize>,
}

pub fn build(case: Case, verdicts: &Verdicts) -> Result<Vec<Step>, Refusal> {
    let mut builder = Builder {
        case,
        verdicts,
        preparations: BTreeMap::new(),
        probes: BTreeMap::new(),
        emptyings: BTreeMap::new(),
        steps: Vec::new(),
        edges: Vec::new(),
        ends: BTreeMap::new(),
    };
    let to_delete: Vec<(Idx, Owned)> =
        verdicts.going().filter_map(|at| Some((at, verdicts.owned(case.inventory, at)?))).collect();
    for (at, owned) in &to_delete {
        builder.add_removal(*at, owned);
    }
    for (at, owned) in &to_delete {
        builder.add_preparations(*at, owned);
        builder.add_order(*at);
    }
    builder.add_revocations(&to_delete);
    builder.add_route_removals(&to_delete);
    builder.add_departures(&to_delete);
    builder.take_turns(&to_delete);
    builder.wait_for_uninspected();
    builder.put_data_last(&to_delete);
    builder.add_evidence_tags();
    builder.hold_preparations_back();
    builder.note_data(&to_delete);
    builder.add_untagging();
    for &holder in &verdicts.awaited {
        builder.add(Work::Await(case.inventory[holder].clone(), Until::Left));
    }
    graph::connect(&mut builder.steps, builder.edges)?;
    Ok(builder.steps)
}

impl Builder<'_> {
    pub(super) fn add(&mut self, work: Work) -> usize {
        self.steps.push(Step { work, after: Vec::new(), chain: 0, destroys: Vec::new() });
        self.steps.len() - 1
    }

    /// Makes each of `then` wait for all of `first`.
    pub(super) fn gate(&mut self, about: Idx, first: Vec<usize>, then: Vec<usize>, firmness: [Firmness; 2]) {
        if first.is_empty() || then.is_empty() {
            return;
        }
        let gate = self.add(Work::Gate(self.case.inventory[about].clone()));
        first.into_iter().for_each(|step| self.order(step, gate, firmness[0]));
        then.into_iter().for_each(|step| self.order(gate, step, firmness[1]));
    }

    pub(super) fn order(&mut self, first: usize, then: usize, firmness: Firmness) {
        self.edges.push(Edge { first, then, firmness });
    }

    /// The resource of this plan whose delete removes this one.
    pub(super) fn deleted_with(&self, at: Idx) -> Option<(Order, Idx)> {
        let inventory = self.case.inventory;
        let carriers = inventory.relations(at).filter(|&(relation, other)| {
            // After a stack's failed delete, its members are deleted singly, except those of unknown kinds.
            let has_failed = relation == Relation::MemberOf
                && inventory[other].state == State::DeleteFailed
                && inventory[at].kind.found != Found::Searched;
            relation.takes_along() && self.verdicts.goes(other) && !has_failed
        });
        carriers.map(|(relation, other)| (relation.meaning().order, other)).min_by_key(|&(order, _)| order)
    }

    /// The resource whose delete call sets off this one's removal.
    pub(super) fn outermost(&self, at: Idx) -> Idx {
        let chain = std::iter::successors(Some(at), |&inner| Some(self.deleted_with(inner)?.1));
        chain.take(DEEPEST_NESTING).last().unwrap_or(at)
    }

    fn add_removal(&mut self, at: Idx, owned: &Owned) {
        let resource = self.case.inventory[at].clone();
        let until = match self.deleted_with(at) {
            Some((Order::ByStack, _)) => Some(Until::StackRemovesIt),
            Some(_) => Some(Until::Gone),
            None => (resource.state == State::Deleting
                || (resource.managed_by.is_some() && resource.state != State::Idle))
                .then_some(Until::Gone),
        };
        let ends = if let Some(until) = until {
            let wait = self.add(Work::Await(resource, until));
            Ends { delete: wait, gone: wait }
        } else {
            let delete = self.add(Work::Act(Action::Delete(owned.clone())));
            let mut gone = delete;
            if resource.kind.takes > 0 {
                gone = self.add(Work::Await(resource, Until::Gone));
                self.order(delete, gone, Firmness::Fixed);
            }
            Ends { delete, gone }
        };
        self.ends.insert(at, ends);
    }

    fn add_order(&mut self, at: Idx) {
        let (inventory, judge) = (self.case.inventory, self.case.with(self.verdicts.claims()));
        let carrier = self.deleted_with(at);
        // A member that is deleted by itself must still wait for every stack that imports from its stack.
        if carrier.is_none() {
            let importers =
                inventory.targets(at, Relation::MemberOf).flat_map(|stack| inventory.sources(stack, Relation::Needs));
            importers.for_each(|importer| self.goes_before(importer, at));
        }
        for (relation, other) in inventory.relations(at) {
            let (Some(&this), Some(&that)) = (self.ends.get(&at), self.ends.get(&other)) else { continue };
            // Of a DNS record and its external-dns TXT record, the one that shows ownership goes last.
            let is_its_evidence =
                matches!(self.verdicts.claims().basis(other), Some(Basis::Through(_, through)) if through == at);
            match relation.meaning().order {
                _ if relation.is_vouching() && is_its_evidence => {}
                Order::Together => self.order(that.gone, this.delete, Firmness::Expected),
                Order::ByStack if carrier == Some((Order::ByStack, other)) => {
                    // A member is polled from the start, since a resource that blocks the stack may wait for it.
                    let start = if inventory[at].kind.is_slow_to_find() { that.gone } else { that.delete };
                    self.order(start, this.delete, Firmness::Expected);
                }
                Order::ByStack if inventory[other].state != State::DeleteFailed => {}
                Order::AFirst | Order::ByStack => self.goes_before(at, other),
                Order::BFirst => self.goes_before(other, at),
                // A retained member goes only after its stack, whose delete may yet fail.
                Order::Any
                    if relation == Relation::RetainedBy
                        && carrier.is_none()
                        && inventory[other].state != State::DeleteFailed =>
                {
                    self.order(that.gone, this.delete, Firmness::Careful);
                }
                // Once its rules had gone, nothing would show that a queue's messages are only the cluster's events.
                Order::Any if inventory[other].is_data() && data::holds_only_our_events(judge, other) => {
                    self.accepted_before(other, at)
                }
                Order::Any if relation.is_use() => self.accepted_before(at, other),
                Order::Any => {}
            }
        }
    }

    fn goes_before(&mut self, first: Idx, then: Idx) {
        let (outer_first, outer_then) = (self.outermost(first), self.outermost(then));
        let ends = |at: Idx| self.ends.get(&at).copied();
        let (Some(first_ends), Some(outer_ends), Some(then_ends)) = (ends(first), ends(outer_first), ends(outer_then))
        else {
            return;
        };
        if outer_first == outer_then {
            return;
        }
        let firmness = if outer_then == then { Firmness::Expected } else { Firmness::Preferred };
        self.order(first_ends.gone, then_ends.delete, firmness);
        if self.case.inventory[outer_first].kind.role == Role::Stack
            && self.case.inventory[outer_then].kind.role == Role::Stack
        {
            // One stack imports the other's outputs until it is gone altogether.
            self.order(outer_ends.gone, then_ends.delete, Firmness::Preferred);
        }
    }

    pub(super) fn before_removal(&mut self, step: usize, at: Idx, firmness: Firmness) {
        if let Some(ends) = self.ends.get(&self.outermost(at)).copied() {
            self.order(step, ends.delete, firmness);
        }
    }

    fn take_turns(&mut self, to_delete: &[(Idx, Owned)]) {
        let mut serial: Vec<&(Idx, Owned)> = to_delete.iter().filter(|(_, owned)| owned.kind.serial).collect();
        serial.sort_by_key(|(_, owned)| owned.state != State::Deleting);
        for pair in serial.windows(2) {
            self.goes_before(pair[0].0, pair[1].0);
        }
    }

    fn note_data(&mut self, to_delete: &[(Idx, Owned)]) {
        for (at, data) in to_delete.iter().filter(|(_, it)| it.data.is_some()) {
            let (delete, probe) =
                (self.ends.get(&self.outermost(*at)).map(|ends| ends.delete), self.probes.get(at).copied());
            for step in delete.into_iter().chain(probe).chain(self.emptyings.get(at).copied()) {
                self.steps[step].destroys.push((**data).clone());
            }
        }
    }

    fn add_untagging(&mut self) {
        let mut first_untag = None;
        for borrowed in &self.verdicts.untag {
            let step = self.add(Work::Act(Action::Untag(borrowed.clone())));
            // All wait for the first, and it for all else, which keeps the number of edges linear.
            let earlier = first_untag.map_or(0..step, |first| first..first + 1);
            for other in earlier {
                self.order(other, step, Firmness::Fixed);
            }
            first_untag.get_or_insert(step);
        }
    }
}
