//! The steps that take something apart for a delete. None runs unless that delete can follow.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::approval::Approval;

use super::graph::{Edge, Firmness};
use super::steps::{Builder, DEEPEST_NESTING};
use super::{Action, Until, Work};
use crate::model::inventory::Idx;
use crate::model::kind::{Found, Role};
use crate::model::marks;
use crate::model::relation::Meaning;
use crate::model::resource::{Protection, State};
use crate::model::target::Interfaces;
use crate::rules::laws::{Law, evidence};
use crate::rules::verdicts::{self, Owned};

impl Builder<'_> {
    fn delete_of(&self, at: Idx) -> Option<usize> {
        self.ends.get(&self.outermost(at)).map(|ends| ends.delete)
    }

    /// The end of the managed node group that this is part of, which needs the network while it drains its nodes.
    fn drained(&self, at: Idx) -> Option<usize> {
        let carriers = std::iter::successors(Some(at), |&inner| Some(self.carrier(inner)?.1));
        let is_managed_group = |&it: &Idx| {
            self.case.inventory[it].kind.role == Role::Launcher
                && matches!(self.case.inventory[it].kind.found, Found::Under(_))
        };
        Some(self.ends.get(&carriers.take(DEEPEST_NESTING).find(is_managed_group)?)?.gone)
    }

    fn prepares_for(&mut self, step: usize, at: Idx, firmness: Firmness) {
        self.before_removal(step, at, firmness);
        if let Some(delete) = self.delete_of(at) {
            self.preparations.entry(delete).or_default().push(step);
        }
    }

    /// Makes a step wait until AWS has shown that it would permit this resource's delete.
    fn after_probe_of(&mut self, at: Idx, step: usize) {
        let deleted_singly = self.ends.get(&at).map(|ends| &self.steps[ends.delete].work);
        let Some(Work::Act(Action::Delete(owned))) = deleted_singly.filter(|_| Law::Whole.holds()).cloned() else {
            return;
        };
        if !self.probes.contains_key(&at) {
            let is_harmless = (self.abilities)(owned.kind).probes;
            let probe = self.add(Work::Act(Action::Probe(owned)));
            self.probes.insert(at, probe);
            // Without a dry run it is the delete itself, which AWS refuses for now.
            if !is_harmless {
                self.prepares_for(probe, at, Firmness::Fixed);
            }
        }
        self.order(self.probes[&at], step, Firmness::Fixed);
    }

    fn strip(&mut self, at: Idx, action: Action) -> usize {
        let step = self.add(Work::Act(action));
        self.after_probe_of(at, step);
        self.prepares_for(step, at, Firmness::Fixed);
        step
    }

    pub(super) fn add_preparations(&mut self, at: Idx, owned: &Owned) {
        let (inventory, abilities) = (self.case.inventory, (self.abilities)(owned.kind));
        if owned.state == State::Deleting {
            return;
        }
        if evidence::awaits_records(self.case, at) {
            let wait = self.add(Work::Await(inventory[at].clone(), Until::Listed));
            self.before_removal(wait, at, Firmness::Fixed);
        }
        if self.case.target.snapshots(owned) {
            let snapshot = self.add(Work::Act(Action::Snapshot(owned.clone())));
            self.prepares_for(snapshot, at, Firmness::Fixed);
        }
        if owned.protection != Protection::Off {
            self.strip(at, Action::Unprotect(owned.clone()));
        }
        if abilities.empties {
            self.strip(at, Action::Empty(owned.clone()));
        }
        if owned.detachable && self.case.target.reach.interfaces == Interfaces::Detachable {
            let (detach, detached) = (
                self.strip(at, Action::Detach(owned.clone())),
                self.add(Work::Await(inventory[at].clone(), Until::Detached)),
            );
            self.order(detach, detached, Firmness::Fixed);
            self.prepares_for(detached, at, Firmness::Fixed);
        }
        if abilities.probes {
            // Its children go first, and its own delete may begin by detaching it.
            let children: Vec<Idx> =
                inventory.sources(at, |meaning| meaning.is_part() && !meaning.takes_along()).collect();
            let delegations = inventory.sources(at, Meaning::is_pointing).filter(|_| !children.is_empty());
            let itself = (owned.kind.leaves_vpc_first && owned.vpc.is_some()).then_some(at);
            let deletes: Vec<usize> =
                children.iter().copied().chain(delegations).chain(itself).filter_map(|it| self.delete_of(it)).collect();
            deletes.into_iter().for_each(|delete| self.after_probe_of(at, delete));
        }
        for stamp in evidence::stamps(self.case, self.verdicts, at).into_iter().filter(|_| owned.kind.taggable) {
            let step = self.add(Work::Act(Action::Tag(owned.clone().into(), stamp.key.to_owned(), stamp.value)));
            stamp.before.into_iter().for_each(|evidence| self.before_removal(step, evidence, Firmness::Fixed));
        }
    }

    /// `used` would keep `user` working, should AWS refuse to delete that.
    pub(super) fn accepted_before(&mut self, user: Idx, used: Idx) {
        if let (Some(first), Some(then)) = (self.delete_of(user), self.delete_of(used))
            && first != then
            && Law::Whole.holds()
        {
            self.order(first, then, Firmness::Careful);
        }
    }

    pub(super) fn add_revocations(&mut self, doomed: &[(Idx, Owned)]) {
        let inventory = self.case.inventory;
        let mut among_doomed: BTreeMap<Idx, Vec<(Idx, Owned)>> = BTreeMap::new();
        for (named, owned) in doomed.iter().filter(|(_, owned)| !owned.built_in) {
            for (meaning, group) in inventory.related_to(*named).filter(|(meaning, _)| meaning.is_rule()) {
                let is_optional = !meaning.is_holding();
                let may_change = || {
                    self.case.target.reach.revokes_rules
                        && self.case.target.may_change(&inventory[group].id)
                        && inventory[group].untouchable.is_none()
                };
                if is_optional && (self.verdicts.goes(group) || !may_change()) {
                    continue;
                }
                if self.verdicts.goes(group) {
                    among_doomed.entry(group).or_default().push((*named, owned.clone()));
                    continue;
                }
                let step = self.add_on_survivor(Action::Revoke(inventory[group].clone(), vec![owned.clone()]));
                if !is_optional {
                    self.after_probe_of(*named, step);
                }
                self.prepares_for(step, *named, Firmness::Expected);
            }
        }
        for (group, named) in among_doomed {
            let (named, owned): (Vec<Idx>, Vec<Owned>) = named.into_iter().unzip();
            let step = self.add(Work::Act(Action::Revoke(inventory[group].clone(), owned)));
            for at in named {
                self.before_removal(step, at, Firmness::Expected);
                // The rule serves whoever wears the named group, until their deletes are accepted.
                let wearers: Vec<usize> = inventory
                    .sources(at, Meaning::is_need)
                    .filter_map(|wearer| self.drained(wearer).or(self.delete_of(wearer)))
                    .collect();
                wearers
                    .into_iter()
                    .filter(|_| Law::Whole.holds())
                    .for_each(|delete| self.order(delete, step, Firmness::Careful));
            }
        }
    }

    /// A route to a deleted target would stay behind as a black hole. A peer's tables are left alone.
    pub(super) fn add_route_removals(&mut self, doomed: &[(Idx, Owned)]) {
        let (inventory, target) = (self.case.inventory, self.case.target);
        for (at, owned) in doomed {
            for table in inventory.sources(*at, Meaning::is_route) {
                let routed = inventory
                    .sources(table, Meaning::is_need)
                    .flat_map(|subnet| inventory.sources(subnet, Meaning::is_need));
                for user in routed.filter(|&user| inventory[user].kind.role == Role::Instance) {
                    self.accepted_before(user, *at);
                    if let (Some(drained), Some(delete)) = (self.drained(user), self.delete_of(*at)) {
                        self.order(drained, delete, Firmness::Careful);
                    }
                }
                let allowed = target.reach.whole
                    && target.may_change(&inventory[table].id)
                    && !self.case.memory.given_up.contains_key(&inventory[table].id);
                let own_side = inventory.vpc_of(table).is_some_and(|vpc| self.verdicts.claims.vpcs.contains(vpc));
                let has_route = inventory[table].links_out(Meaning::is_route).any(|link| link.other == owned.id);
                if allowed && own_side && has_route && !self.verdicts.goes(table) {
                    let step = self.add_on_survivor(Action::Unroute(inventory[table].clone(), owned.clone()));
                    if (self.abilities)(owned.kind).probes {
                        self.after_probe_of(*at, step);
                    }
                    self.prepares_for(step, *at, Firmness::Expected);
                }
            }
        }
    }

    /// So that a run which is stopped early has lost nothing that cannot be rebuilt.
    pub(super) fn put_data_last(&mut self, doomed: &[(Idx, Owned)]) {
        let machines: Vec<&(Idx, Owned)> =
            doomed.iter().filter(|(_, it)| it.kind.makes_things() && it.kind.role != Role::Stack).collect();
        let with_machines: BTreeSet<Idx> = machines.iter().map(|(at, _)| self.outermost(*at)).collect();
        let data = doomed.iter().filter(|(_, it)| it.data.is_some()).map(|(at, _)| self.outermost(*at));
        let data: BTreeSet<Idx> = data.filter(|at| !with_machines.contains(at)).collect();
        let Some((first, _)) = machines.first().filter(|_| !data.is_empty()) else { return };
        let all_gone = self.add(Work::Await(self.case.inventory[*first].clone(), Until::MachinesGone));
        let ends: Vec<usize> = machines.iter().filter_map(|(at, _)| Some(self.ends.get(at)?.gone)).collect();
        ends.into_iter().for_each(|gone| self.order(gone, all_gone, Firmness::Fixed));
        data.into_iter().for_each(|at| self.before_removal(all_gone, at, Firmness::Careful));
    }

    /// Before any other change, since that may take along the tag or date that the target was approved by, or the
    /// user of something related.
    pub(super) fn add_first_stamps(&mut self) {
        let (case, verdicts) = (self.case, self.verdicts);
        let changes: Vec<usize> =
            (0..self.steps.len()).filter(|&step| matches!(self.steps[step].work, Work::Act(_))).collect();
        let on = |bearers: Vec<Idx>, key: &'static str, value: Option<String>| {
            bearers.into_iter().filter_map(move |at| {
                Some(Action::Tag(
                    verdicts::member(&verdicts.claims, case.inventory, at)?,
                    key.to_owned(),
                    value.clone()?,
                ))
            })
        };
        let approved = on(
            evidence::approval_bearers(case, verdicts),
            marks::APPROVED,
            case.target.approval.as_ref().map(Approval::stamp),
        );
        let taken = on(evidence::taken_for_ties(case, verdicts), marks::OWNER, case.target.names().first().cloned());
        let stamps: Vec<usize> =
            approved.chain(taken).filter(|_| !changes.is_empty()).map(|stamp| self.add(Work::Act(stamp))).collect();
        // All wait for the last, and it for the others, which keeps the number of edges linear.
        let Some((&last, others)) = stamps.split_last() else { return };
        others.iter().for_each(|&stamp| self.order(stamp, last, Firmness::Fixed));
        changes.into_iter().for_each(|change| self.order(last, change, Firmness::Fixed));
    }

    /// A preparation waits for all that its delete waits for.
    pub(super) fn hold_preparations_back(&mut self) {
        let mut inherited = Vec::new();
        for edge in self.edges.iter().filter(|_| Law::Whole.holds()) {
            let Some(steps) = self.preparations.get(&edge.then).filter(|steps| !steps.contains(&edge.first)) else {
                continue;
            };
            inherited.extend(steps.iter().map(|&then| Edge { first: edge.first, then, firmness: Firmness::Careful }));
        }
        self.edges.extend(inherited);
    }
}
