//! Claims the resources that have the target's ownership tag, and those that the user gave by id.

use std::collections::BTreeSet;

use super::{Basis, Claim, Claimer, namesakes};
use crate::model::inventory::Idx;
use crate::model::kind::{Found, Role};
use crate::model::marks;
use crate::model::target::Scope;
use crate::model::verdict::Evidence;
use crate::rules::Case;

/// Each resource with an ownership tag or name of the target's.
pub(super) fn with_evidence(case: Case) -> Vec<(Idx, Evidence)> {
    let (inventory, reach) = (case.inventory, &case.target.reach);
    let mut marked: BTreeSet<Idx> = case.marked().collect();
    if !reach.also_tagged.is_empty() {
        marked.extend(
            inventory.all().filter(|&at| reach.has_all_tags(&inventory[at].tags) && !inventory.belongs_elsewhere(at)),
        );
    }
    marked.into_iter().filter_map(|at| Some((at, own_evidence(case, at)?))).collect()
}

pub(super) fn own_evidence(case: Case, at: Idx) -> Option<Evidence> {
    let (resource, reach) = (&case.inventory[at], &case.target.reach);
    let mut ours = case.inventory.marks(at).iter().filter(|mark| reach.is_named(&mark.cluster)).cloned();
    let mark = match reach.scope {
        Scope::Cluster | Scope::ControllerLeftovers => ours.min_by_key(|mark| (!mark.beats_shared(), !mark.shared)),
        Scope::Vpc | Scope::Resources | Scope::ResourcesWithPlumbing => {
            return ours.find(|mark| mark.has_key(marks::OWNER)).map(Evidence::Mark);
        }
        Scope::SecurityGroup if resource.kind.role != Role::Group => return None,
        Scope::SecurityGroup => {
            let by_controller = ours.find(|mark| marks::BALANCER_CONTROLLER.iter().any(|key| mark.has_key(key)));
            return by_controller.map(Evidence::Mark);
        }
    };
    let holodeck = || marks::holodeck_name(resource).filter(|name| reach.is_named(name));
    let by_contents = || resource.weak_owner_names.iter().find(|name| reach.is_named(name));
    mark.map(Evidence::Mark)
        .or_else(|| holodeck().map(|name| Evidence::Holodeck(name.to_owned())))
        .or_else(|| by_contents().cloned().map(Evidence::Contents))
        .or_else(|| reach.has_all_tags(&resource.tags).then(|| Evidence::AlsoTagged(reach.also_tagged.clone())))
}

impl Claimer<'_> {
    pub(super) fn by_mark(&mut self, marked: Vec<(Idx, Evidence)>) {
        let Case { inventory, target, .. } = self.case;
        let reach = &target.reach;
        namesakes::fix_vpcs(self.case, marked.iter().map(|(at, _)| *at), &mut self.claims);
        for &(at, _) in &marked {
            let holodeck = marks::holodeck_name(&inventory[at]).is_some_and(|name| reach.is_named(name));
            if holodeck && reach.scope.is_whole() && self.claims.vpcs.contains(&inventory[at].id) {
                self.take_whole(at);
            }
        }
        for (at, evidence) in marked {
            if !self.is_wanted(at) {
                continue;
            }
            if !namesakes::is_outside(self.case, &self.claims, at) {
                self.take(at, Basis::Marked, evidence);
            } else if target.vpcs.is_empty() && namesakes::shows_a_cluster(self.case, at) {
                self.claims.all.insert(at, (Claim::Latecomer, evidence));
            }
        }
    }

    fn is_wanted(&self, at: Idx) -> bool {
        let inventory = self.case.inventory;
        let serves_a_lasting_node = || inventory.hosts(at).any(|host| !marks::is_controller_made(&inventory[host]));
        // The tag search goes on showing the members of a stack that this run has deleted.
        let parent = self.case.memory.parents.get(&inventory[at].id);
        let is_stale_search_result = inventory[at].kind.found == Found::Searched
            && parent.is_some_and(|stack| inventory.find(&stack.id).is_none() && !stack.retains);
        !is_stale_search_result
            && (self.case.target.scope() != Scope::ControllerLeftovers
                || (marks::is_controller_made(&inventory[at]) && !serves_a_lasting_node()))
    }

    pub(super) fn by_id(&mut self) {
        let case = self.case;
        for at in case.given() {
            self.claims.all.remove(&at);
            self.take(at, Basis::Given, Evidence::Given);
            if case.target.scope() == Scope::Vpc && case.inventory[at].kind.role == Role::Vpc {
                self.take_whole(at);
            } else if case.target.scope().takes_plumbing() && case.inventory[at].kind.role == Role::Vpc {
                self.claims.refusal = self.claims.refusal.take().or(self.refusal_of(at));
            }
        }
    }
}
