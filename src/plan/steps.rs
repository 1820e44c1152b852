//! The steps that remove each doomed resource, and the edges between them.

use std::collections::BTreeMap;

use super::graph::{self, Edge, Firmness};
use super::{Action, Plan, Step, Until, Work};
use crate::inventory::Idx;
use crate::kind::Role;
use crate::marks;
use crate::ownership::{Basis, Case, Owned, Verdicts, homes, rests_on_mark_alone};
use crate::resource::{Protection, State, Tie};
use crate::target::Selector;

/// Owners nest a few deep at most: volume, instance, scaling group, node group, stacks.
const DEEPEST_NESTING: usize = 16;

/// The steps of one resource that others hang on.
#[derive(Clone, Copy)]
struct Ends {
    /// Its delete, or the wait that stands in for one.
    delete: usize,
    gone: usize,
}

struct Builder<'a> {
    case: Case<'a>,
    verdicts: &'a Verdicts,
    steps: Vec<Step>,
    edges: Vec<Edge>,
    ends: BTreeMap<Idx, Ends>,
}

pub fn build(case: Case, verdicts: &Verdicts) -> Plan {
    let mut builder = Builder { case, verdicts, steps: Vec::new(), edges: Vec::new(), ends: BTreeMap::new() };
    let doomed: Vec<(Idx, Owned)> = verdicts
        .going()
        .filter(|&at| !builder.is_deferred(at))
        .filter_map(|at| Some((at, verdicts.owned(case.inventory, at)?)))
        .collect();
    for (at, owned) in &doomed {
        builder.add_removal(*at, owned);
    }
    for (at, owned) in &doomed {
        builder.add_preparations(*at, owned);
        builder.add_order(*at);
    }
    builder.add_revocations(&doomed);
    builder.add_route_removals(&doomed);
    builder.take_turns(&doomed);
    builder.add_untagging();
    for &holder in &verdicts.awaited {
        builder.add(Work::Await(case.inventory[holder].clone(), Until::Left));
    }
    graph::connect(&mut builder.steps, builder.edges);
    Plan { steps: builder.steps }
}

impl Builder<'_> {
    fn add(&mut self, work: Work) -> usize {
        self.steps.push(Step { work, after: Vec::new(), chain: 0, on_survivor: false });
        self.steps.len() - 1
    }

    fn add_on_survivor(&mut self, action: Action) -> usize {
        let step = self.add(Work::Act(action));
        self.steps[step].on_survivor = true;
        step
    }

    fn order(&mut self, first: usize, then: usize, firmness: Firmness) {
        self.edges.push(Edge { first, then, firmness });
    }

    /// Until the slow lists are in, their users and namesakes are unknown.
    fn is_deferred(&self, at: Idx) -> bool {
        let inventory = self.case.inventory;
        inventory.is_pending() && inventory[at].kind.is_slow_to_find() && self.carrier(at).is_none()
    }

    /// The doomed resource whose delete removes this one.
    fn carrier(&self, at: Idx) -> Option<(Tie, Idx)> {
        let inventory = self.case.inventory;
        let carriers = inventory.ties(at).filter(|&(tie, other)| match tie {
            Tie::DiesWith => self.verdicts.goes(other),
            // After a failed delete, the members are cleared singly.
            Tie::MemberOf => self.verdicts.goes(other) && inventory[other].state != State::DeleteFailed,
            _ => false,
        });
        carriers.min_by_key(|&(tie, _)| tie != Tie::DiesWith)
    }

    /// The resource whose delete call sets off this one's removal.
    fn outermost(&self, at: Idx) -> Idx {
        let chain = std::iter::successors(Some(at), |&inner| Some(self.carrier(inner)?.1));
        chain.take(DEEPEST_NESTING).last().unwrap_or(at)
    }

    fn add_removal(&mut self, at: Idx, owned: &Owned) {
        let resource = self.case.inventory[at].clone();
        let until = match self.carrier(at) {
            Some((Tie::MemberOf, _)) => Some(Until::StackRemovesIt),
            Some(_) => Some(Until::Gone),
            None => (resource.state == State::Deleting || resource.keeper.is_some()).then_some(Until::Gone),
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

    /// Adds a step that must finish before the call that removes `at`.
    fn prepare(&mut self, at: Idx, work: Work) -> usize {
        let step = self.add(work);
        if let Some(ends) = self.ends.get(&self.outermost(at)).copied() {
            self.order(step, ends.delete, Firmness::Fixed);
        }
        step
    }

    fn add_preparations(&mut self, at: Idx, owned: &Owned) {
        let Case { inventory, target, .. } = self.case;
        if owned.state == State::Deleting {
            return;
        }
        if owned.protection != Protection::Off {
            self.prepare(at, Work::Act(Action::Unprotect(owned.clone())));
        }
        if owned.kind.emptied {
            self.prepare(at, Work::Act(Action::Empty(owned.clone())));
        }
        if owned.detachable && matches!(target.selector, Selector::Group { .. }) {
            let detach = self.add(Work::Act(Action::Detach(owned.clone())));
            let detached = self.prepare(at, Work::Await(inventory[at].clone(), Until::Detached));
            self.order(detach, detached, Firmness::Fixed);
        }
        if owned.kind.taggable {
            self.preserve_evidence(at, owned);
        }
    }

    /// Tags what a rerun after a kill could not otherwise place.
    fn preserve_evidence(&mut self, at: Idx, owned: &Owned) {
        let Case { inventory, target, .. } = self.case;
        let evidence_goes_with = match self.verdicts.claims.basis(at) {
            Some(Basis::PartOf(Tie::MadeBy, maker)) => Some(maker),
            Some(Basis::Inside(_)) if owned.kind.leaves_vpc_first => Some(at),
            _ => None,
        };
        if let (Some(evidence), Some(name)) = (evidence_goes_with, target.names().first()) {
            self.prepare(evidence, Work::Act(Action::Mark(owned.clone(), marks::OWNER, name.clone())));
        }
        let claims = &self.verdicts.claims;
        let loses_its_place = owned.kind.leaves_vpc_first || rests_on_mark_alone(inventory, claims, at);
        if loses_its_place
            && !claims.namesake_vpcs.is_empty()
            && owned.tag(marks::HOME).is_none()
            && let Some(&home) = homes(inventory, at).first()
        {
            let step = self.add(Work::Act(Action::Mark(owned.clone(), marks::HOME, home.to_owned())));
            for user in inventory.tied_to(at).map(|(_, user)| user).chain([at]) {
                self.before_removal(step, user);
            }
        }
    }

    fn add_order(&mut self, at: Idx) {
        let inventory = self.case.inventory;
        let carrier = self.carrier(at);
        for (tie, other) in inventory.ties(at) {
            let (Some(&ours), Some(&theirs)) = (self.ends.get(&at), self.ends.get(&other)) else { continue };
            match tie {
                Tie::DiesWith => self.order(theirs.gone, ours.delete, Firmness::Expected),
                Tie::MemberOf if carrier == Some((tie, other)) => {
                    // A member is watched from the start, since a stray may wait for it and hold up the stack.
                    let start = if inventory[at].kind.is_slow_to_find() { theirs.gone } else { theirs.delete };
                    self.order(start, ours.delete, Firmness::Expected);
                }
                Tie::MemberOf if inventory[other].state != State::DeleteFailed => {}
                Tie::MadeBy => self.goes_before(other, at),
                Tie::Needs
                | Tie::Carries
                | Tie::MemberOf
                | Tie::ChildOf
                | Tie::Exposes
                | Tie::PointsAt
                | Tie::Follows => {
                    self.goes_before(at, other);
                }
                Tie::Uses | Tie::Names | Tie::RoutesTo | Tie::MadeIn => {}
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

    /// Makes a step wait for all that holds `doomed`, so that it runs only if its purpose can be reached.
    fn after_holders_of(&mut self, doomed: Idx, step: usize) {
        for holder in self.case.inventory.sources(doomed, Tie::Needs) {
            if let Some(ends) = self.ends.get(&holder).copied() {
                self.order(ends.gone, step, Firmness::Preferred);
            }
        }
    }

    fn add_revocations(&mut self, doomed: &[(Idx, Owned)]) {
        let inventory = self.case.inventory;
        let mut among_doomed: BTreeMap<Idx, Vec<(Idx, Owned)>> = BTreeMap::new();
        for (named, owned) in doomed.iter().filter(|(_, owned)| !owned.built_in) {
            for group in inventory.sources(*named, Tie::Names) {
                if self.verdicts.goes(group) {
                    among_doomed.entry(group).or_default().push((*named, owned.clone()));
                    continue;
                }
                let step = self.add_on_survivor(Action::Revoke(inventory[group].clone(), vec![owned.clone()]));
                self.after_holders_of(*named, step);
                self.before_removal(step, *named);
            }
        }
        for (group, named) in among_doomed {
            let (named, owned): (Vec<Idx>, Vec<Owned>) = named.into_iter().unzip();
            let step = self.add(Work::Act(Action::Revoke(inventory[group].clone(), owned)));
            for at in named {
                self.before_removal(step, at);
            }
        }
    }

    fn before_removal(&mut self, step: usize, at: Idx) {
        if let Some(ends) = self.ends.get(&self.outermost(at)).copied() {
            self.order(step, ends.delete, Firmness::Expected);
        }
    }

    /// A route to a deleted target would stay behind as a black hole. A peer's tables are left alone.
    fn add_route_removals(&mut self, doomed: &[(Idx, Owned)]) {
        let Case { inventory, target, .. } = self.case;
        for (at, owned) in doomed.iter().filter(|_| target.is_whole()) {
            for table in inventory.sources(*at, Tie::RoutesTo) {
                let allowed = target.bounds.as_ref().is_none_or(|bounds| bounds.changes.contains(&inventory[table].id))
                    && !self.case.memory.given_up.contains_key(&inventory[table].id);
                let own_side = inventory.vpc_of(table).is_some_and(|vpc| self.verdicts.claims.vpcs.contains(vpc));
                let has_route =
                    inventory[table].links.iter().any(|link| link.tie == Tie::RoutesTo && link.other == owned.id);
                if allowed && own_side && has_route && !self.verdicts.goes(table) {
                    let step = self.add_on_survivor(Action::Unroute(inventory[table].clone(), owned.clone()));
                    self.after_holders_of(*at, step);
                    self.before_removal(step, *at);
                }
            }
        }
    }

    fn take_turns(&mut self, doomed: &[(Idx, Owned)]) {
        let mut serial: Vec<&(Idx, Owned)> = doomed.iter().filter(|(_, owned)| owned.kind.serial).collect();
        serial.sort_by_key(|(_, owned)| owned.state != State::Deleting);
        for pair in serial.windows(2) {
            self.goes_before(pair[0].0, pair[1].0);
        }
    }

    fn add_untagging(&mut self) {
        let mut first_untag = None;
        for borrowed in &self.verdicts.untag {
            let step = self.add_on_survivor(Action::Untag(borrowed.clone()));
            // All wait for the first, and it for all else, which keeps the number of edges linear.
            let earlier = first_untag.map_or(0..step, |first| first..first + 1);
            for other in earlier {
                self.order(other, step, Firmness::Fixed);
            }
            first_untag.get_or_insert(step);
        }
    }
}
