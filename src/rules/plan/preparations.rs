//! The steps that take something apart for a delete. None runs unless that delete can follow.

use std::collections::{BTreeMap, BTreeSet};

use super::graph::Firmness;
use super::steps::Builder;
use super::{Action, Until, Whose, Work};
use crate::model::inventory::Idx;
use crate::model::kind::{Found, Probe, Role};
use crate::model::relation::Relation;
use crate::model::resource::{Protection, State};
use crate::model::target::Scope;
use crate::rules::DEEPEST_NESTING;
use crate::rules::evidence::{self, Before, EvidenceTag};
use crate::rules::laws::reads;
use crate::rules::verdicts::Owned;

impl Builder<'_> {
    /// The step that deletes it, or deletes what takes it along.
    fn delete_step_of(&self, at: Idx) -> Option<usize> {
        self.ends.get(&self.outermost(at)).map(|ends| ends.delete)
    }

    /// The end of the managed node group that this is part of, which needs the network while it drains its nodes.
    fn drained(&self, at: Idx) -> Option<usize> {
        let carriers = std::iter::successors(Some(at), |&inner| Some(self.deleted_with(inner)?.1));
        let is_managed_group = |&it: &Idx| {
            self.case.inventory[it].kind.role == Role::Launcher
                && matches!(self.case.inventory[it].kind.found, Found::Under(_))
        };
        Some(self.ends.get(&carriers.take(DEEPEST_NESTING).find(is_managed_group)?)?.gone)
    }

    fn prepares_for(&mut self, step: usize, at: Idx, firmness: Firmness) {
        self.before_removal(step, at, firmness);
        self.preparations.entry(self.outermost(at)).or_default().insert(step);
    }

    /// Makes a step wait until AWS has shown that it would permit this resource's delete.
    fn after_probe_of(&mut self, at: Idx, step: usize) {
        let deleted_singly = self.ends.get(&at).map(|ends| &self.steps[ends.delete].work);
        let Some(Work::Act(Action::Delete(owned))) = deleted_singly.cloned() else {
            return;
        };
        if !self.probes.contains_key(&at) {
            let is_harmless = self.case.inventory.abilities(owned.kind).probe == Some(Probe::DryRun);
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
        let (inventory, abilities) = (self.case.inventory, self.case.inventory.abilities(owned.kind));
        if owned.state == State::Deleting {
            return;
        }
        if self.case.target.snapshots(owned) {
            let target = self.case.target;
            let cluster = if target.scope().is_by_name() { target.names().first().cloned() } else { None };
            let whose = Whose { cluster, owner_tag: target.owner_tag.clone() };
            let snapshot = self.add(Work::Act(Action::Snapshot(owned.clone(), whose)));
            self.prepares_for(snapshot, at, Firmness::Fixed);
        }
        if owned.protection != Protection::Off {
            self.strip(at, Action::Unprotect(owned.clone()));
        }
        // Nothing shows beforehand whether a stack's delete is permitted. Its bucket is emptied once that has failed.
        if abilities.empties && self.deleted_with(at).is_none() {
            let step = self.strip(at, Action::Empty(owned.clone()));
            self.emptyings.insert(at, step);
        }
        if owned.detachable && self.case.target.scope() == Scope::SecurityGroup {
            let (detach, detached) = (
                self.strip(at, Action::Detach(owned.clone())),
                self.add(Work::Await(inventory[at].clone(), Until::Detached)),
            );
            self.order(detach, detached, Firmness::Fixed);
            self.prepares_for(detached, at, Firmness::Fixed);
        }
        if abilities.probe.is_some() {
            // Its children go first, and its own delete may begin by detaching it.
            let children: Vec<Idx> = inventory.sources(at, |it: Relation| it.is_part() && !it.takes_along()).collect();
            let delegations =
                if children.is_empty() { Vec::new() } else { inventory.sources(at, Relation::PointsAt).collect() };
            let itself = (owned.kind.leaves_vpc_first && owned.vpc.is_some()).then_some(at);
            let deletes: Vec<usize> = children
                .iter()
                .copied()
                .chain(delegations)
                .chain(itself)
                .filter_map(|it| self.delete_step_of(it))
                .collect();
            deletes.into_iter().for_each(|delete| self.after_probe_of(at, delete));
        }
    }

    /// Deletes `used` only after AWS has accepted the delete of `user`, which would still need it after a refusal.
    pub(super) fn accepted_before(&mut self, user: Idx, used: Idx) {
        if let (Some(first), Some(then)) = (self.delete_step_of(user), self.delete_step_of(used))
            && first != then
        {
            self.order(first, then, Firmness::Careful);
        }
    }

    pub(super) fn add_revocations(&mut self, to_delete: &[(Idx, Owned)]) {
        let inventory = self.case.inventory;
        let mut among_deleted: BTreeMap<Idx, Vec<(Idx, Owned)>> = BTreeMap::new();
        for (named, owned) in to_delete.iter().filter(|(_, owned)| !owned.built_in) {
            for (relation, group) in inventory.related_to(*named).filter(|(relation, _)| relation.is_rule()) {
                let is_optional = relation == Relation::OpensTo;
                let may_change = || {
                    !self.case.target.scope().is_exact()
                        && self.case.target.may_change(&inventory[group].id)
                        && inventory[group].untouchable.is_none()
                };
                if is_optional && (self.verdicts.goes(group) || !may_change()) {
                    continue;
                }
                if self.verdicts.goes(group) {
                    among_deleted.entry(group).or_default().push((*named, owned.clone()));
                    continue;
                }
                let step = self.add(Work::Act(Action::Revoke(inventory[group].clone(), vec![owned.clone()])));
                if !is_optional {
                    self.after_probe_of(*named, step);
                }
                self.prepares_for(step, *named, Firmness::Expected);
            }
        }
        for (group, named) in among_deleted {
            let (named, owned): (Vec<Idx>, Vec<Owned>) = named.into_iter().unzip();
            let step = self.add(Work::Act(Action::Revoke(inventory[group].clone(), owned)));
            for at in named {
                self.before_removal(step, at, Firmness::Expected);
                // The members of the named group rely on the rule until their own deletes are accepted.
                let members: Vec<usize> = inventory
                    .sources(at, Relation::Needs)
                    .filter_map(|member| self.drained(member).or(self.delete_step_of(member)))
                    .collect();
                members.into_iter().for_each(|delete| self.order(delete, step, Firmness::Careful));
            }
        }
    }

    /// A route to a deleted target would stay behind as a black hole. A peer's tables are left alone.
    pub(super) fn add_route_removals(&mut self, to_delete: &[(Idx, Owned)]) {
        let (inventory, target) = (self.case.inventory, self.case.target);
        for (at, owned) in to_delete {
            for table in inventory.sources(*at, Relation::RoutesTo) {
                let routed = inventory
                    .sources(table, Relation::Needs)
                    .flat_map(|subnet| inventory.sources(subnet, Relation::Needs));
                for user in routed.filter(|&user| inventory[user].kind.role == Role::Instance) {
                    self.accepted_before(user, *at);
                    if let (Some(drained), Some(delete)) = (self.drained(user), self.delete_step_of(*at)) {
                        self.order(drained, delete, Firmness::Careful);
                    }
                }
                let allowed = target.scope().is_whole()
                    && target.may_change(&inventory[table].id)
                    && !self.case.memory.given_up.contains_key(&inventory[table].id);
                let own_side = inventory.vpc_of(table).is_some_and(|vpc| self.verdicts.claims().vpcs().contains(vpc));
                let has_route = inventory[table].links_out(Relation::RoutesTo).any(|link| link.other == owned.id);
                if allowed && own_side && has_route && !self.verdicts.goes(table) {
                    let step = self.add(Work::Act(Action::Unroute(inventory[table].clone(), owned.clone())));
                    if inventory.abilities(owned.kind).probe.is_some() {
                        self.after_probe_of(*at, step);
                    }
                    self.prepares_for(step, *at, Firmness::Expected);
                }
            }
        }
    }

    /// IAM deletes no role that is in an instance profile, and no user that is in a group.
    pub(super) fn add_departures(&mut self, to_delete: &[(Idx, Owned)]) {
        let inventory = self.case.inventory;
        for (at, owned) in to_delete {
            // A stack's nodes need their role until that stack has drained them. It leaves if the stack's delete fails.
            if self.deleted_with(*at).is_some() {
                continue;
            }
            let carriers = inventory.sources(*at, Relation::Carries).filter(|&it| inventory[it].kind.global);
            for carrier in carriers.filter(|&carrier| !self.verdicts.goes(carrier)) {
                let step = self.add(Work::Act(Action::Leave(inventory[carrier].clone(), owned.clone())));
                self.after_probe_of(*at, step);
                self.prepares_for(step, *at, Firmness::Fixed);
            }
        }
    }

    /// Holds back every other change until AWS has accepted each delete that could reveal a protected instance.
    pub(super) fn wait_for_uninspected(&mut self) {
        let instances = reads::uninspected(self.case.with(self.verdicts.claims()));
        let Some(&first) = instances.first() else { return };
        let terminations: BTreeSet<usize> = instances.iter().filter_map(|&at| self.delete_step_of(at)).collect();
        let is_held = |step: &usize| matches!(self.steps[*step].work, Work::Act(_)) && !terminations.contains(step);
        let held = (0..self.steps.len()).filter(is_held).collect();
        self.gate(first, terminations.into_iter().collect(), held, [Firmness::Fixed, Firmness::Careful]);
    }

    /// Deletes data only after the machines, so a run that is stopped early has lost nothing that cannot be rebuilt.
    /// Where a machine can only go after some data, as in a stack that both are in, AWS's own order wins.
    pub(super) fn put_data_last(&mut self, to_delete: &[(Idx, Owned)]) {
        let machines: Vec<&(Idx, Owned)> = to_delete.iter().filter(|(_, it)| it.kind.is_machine()).collect();
        let with_machines: BTreeSet<Idx> = machines.iter().map(|(at, _)| self.outermost(*at)).collect();
        let data = to_delete.iter().filter(|(_, it)| it.data.is_some()).map(|(at, _)| self.outermost(*at));
        let deletes = data.filter(|at| !with_machines.contains(at)).filter_map(|at| self.delete_step_of(at)).collect();
        let ends = machines.iter().filter_map(|(at, _)| Some(self.ends.get(at)?.gone)).collect();
        if let Some((first, _)) = machines.first() {
            self.gate(*first, ends, deletes, [Firmness::Fixed, Firmness::Careful]);
        }
    }

    /// Writes each tag that a rerun needs before the change that destroys the evidence which it records.
    pub(super) fn add_evidence_tags(&mut self) {
        let (case, verdicts) = (self.case, self.verdicts);
        let changes = (0..self.steps.len()).filter(|&step| matches!(self.steps[step].work, Work::Act(_))).collect();
        let mut first_tags = Vec::new();
        for EvidenceTag { on, key, value, before } in evidence::tags(case, verdicts) {
            let step = self.add(Work::Act(Action::Tag(on, key, value)));
            match before {
                Before::EveryChange => first_tags.push(step),
                Before::Removing(all) => all.into_iter().for_each(|at| self.before_removal(step, at, Firmness::Fixed)),
            }
        }
        if let Some(first) = verdicts.going().next() {
            self.gate(first, first_tags, changes, [Firmness::Fixed; 2]);
        }
    }

    /// A preparation waits for all that its delete waits for.
    pub(super) fn hold_preparations_back(&mut self) {
        let mut before: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        self.edges.iter().for_each(|edge| before.entry(edge.then).or_default().push(edge.first));
        for (at, steps) in std::mem::take(&mut self.preparations) {
            let mut earlier = self.delete_step_of(at).and_then(|delete| before.remove(&delete)).unwrap_or_default();
            earlier.retain(|step| !steps.contains(step));
            self.gate(at, earlier, steps.into_iter().collect(), [Firmness::Careful, Firmness::Fixed]);
        }
    }
}
