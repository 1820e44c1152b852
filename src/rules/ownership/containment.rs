//! Claims the untagged subnets, gateways, route tables and groups in the target's VPC, unless that VPC has a tenant.
//!
//! A tenant is any resource there that is someone else's, or may be.

use std::collections::BTreeSet;

use super::{Basis, Claim, Claimer, marked};
use crate::model::inventory::Idx;
use crate::model::kind::Role;
use crate::model::marks;
use crate::model::relation::Relation;
use crate::model::resource::{Resource, State};
use crate::model::target::Scope;
use crate::model::verdict::{Evidence, Refusal};
use crate::rules::Case;

impl Claimer<'_> {
    /// Takes all that is in a VPC, as `vpc` and a holodeck environment do.
    pub(super) fn take_whole(&mut self, vpc: Idx) {
        let inventory = self.case.inventory;
        let inside = inventory.inside(vpc);
        let all_marks = inside.iter().chain([&vpc]).flat_map(|&at| inventory.marks(at));
        let all_marks: Vec<_> = all_marks.filter(|mark| !mark.is_by_teardown() && !mark.is_second_name()).collect();
        let mut clusters: BTreeSet<String> = all_marks.iter().map(|mark| mark.cluster.clone()).collect();
        // Several control planes that have tagged nothing here stay as other clusters', and keep the network.
        if clusters.len() > 1 && all_marks.iter().all(|mark| mark.key.is_none()) {
            clusters.clear();
        }
        let id = &inventory[vpc].id;
        let several = || Refusal::SeveralClusters { vpc: id.clone(), clusters: clusters.iter().cloned().collect() };
        let refusal = self.refusal_of(vpc).or((clusters.len() > 1).then(several));
        if let Some(refusal) = refusal {
            self.claims.refusal.get_or_insert(refusal);
            return;
        }
        self.clusters_in_named_vpc.extend(clusters);
        for at in inside {
            // Parts follow their owners, and an interface in use may be a tenant's.
            let is_part = inventory.owners(at).next().is_some();
            if !is_part && inventory[at].kind.role != Role::Interface && marked::own_evidence(self.case, at).is_none() {
                self.take(at, Basis::Inside(vpc), Evidence::Inside(id.clone()));
            }
        }
    }

    /// Why a VPC must not be emptied.
    pub(super) fn refusal_of(&self, vpc: Idx) -> Option<Refusal> {
        let (inventory, id) = (self.case.inventory, &self.case.inventory[vpc].id);
        let shared = inventory.marks(vpc).iter().find(|mark| mark.shared);
        let shared =
            shared.map(|mark| Refusal::SharedVpc { vpc: id.clone(), key: mark.key.clone().unwrap_or_default() });
        inventory[vpc].untouchable.map(|what| Refusal::UntouchableVpc(id.clone(), what)).or(shared)
    }

    pub(super) fn by_containment(&mut self) {
        let inventory = self.case.inventory;
        let vpcs = self.claims.all.iter().filter(|&(&at, (claim, _))| {
            inventory[at].kind.role == Role::Vpc && matches!(claim, Claim::Ours(_) | Claim::Contested(_))
        });
        for vpc in vpcs.map(|(&at, _)| at).collect::<Vec<_>>() {
            // A keep on the VPC covers whatever is claimed here, so the nodes' own interfaces are claimed first.
            if marks::is_kept(&inventory[vpc]) {
                self.interfaces_by_maker();
            }
            // An untagged load balancer counts as a leftover only in a VPC that the cluster's own tool has tagged.
            let is_proven = match self.claims.evidence(vpc) {
                Some(Evidence::Related(..)) => false,
                Some(Evidence::Mark(mark)) => !mark.is_by_teardown(),
                Some(Evidence::Given) => self.case.target.scope() == Scope::Vpc,
                _ => true,
            };
            let is_balancer = |it: &Resource| {
                it.kind.role == Role::Balancing
                    && it.links_out(Relation::Needs).next().is_some()
                    && it.links_out(Relation::is_part).next().is_none()
            };
            // Likewise for a detached interface in a related VPC, unless a CNI plugin made it.
            let is_related = self.claims.basis(vpc) == Some(Basis::Related);
            let is_someone_elses = |at: Idx| {
                (!is_proven && is_balancer(&inventory[at])) || (is_related && is_hand_made_interface(self.case, at))
            };
            let others = inventory.inside(vpc).into_iter().filter(|&at| !self.claims.is_ours(at));
            let (mut tenants, plumbing): (Vec<Idx>, Vec<Idx>) =
                others.partition(|&at| self.is_tenant(at) || is_someone_elses(at));
            if !self.claims.is_ours(vpc) {
                tenants.insert(0, vpc);
            }
            if !tenants.is_empty() {
                self.claims.tenants.insert(vpc, tenants);
                self.claims.withheld.extend(plumbing.into_iter().map(|at| (at, vpc)));
                continue;
            }
            let (parts, wholes): (Vec<Idx>, Vec<Idx>) =
                plumbing.into_iter().partition(|&at| inventory.owners(at).next().is_some());
            for at in wholes.into_iter().chain(parts) {
                self.take(at, Basis::Inside(vpc), Evidence::Inside(inventory[vpc].id.clone()));
                self.spread();
            }
        }
    }

    fn is_tenant(&self, at: Idx) -> bool {
        let inventory = self.case.inventory;
        let resource = &inventory[at];
        if self.claims.all.contains_key(&at)
            || self.rival(at).is_some()
            || inventory.tags_failure(at).is_some()
            || resource.untouchable.is_some()
        {
            return true;
        }
        if resource.kind.role != Role::Interface {
            return !resource.kind.is_plumbing();
        }
        // A load balancer's interfaces outlive it for a while, so one whose load balancer is gone is no tenant.
        let traced = inventory.owners(at).any(|owner| inventory[owner].kind.is_plumbing())
            || resource.links_out(Relation::DiesWith).any(|link| link.kind.is_plumbing() && inventory.shows_gone(link));
        !(traced || self.is_free_interface(at))
    }
}

fn is_hand_made_interface(case: Case, at: Idx) -> bool {
    let (inventory, resource) = (case.inventory, &case.inventory[at]);
    if case.memory.sought.contains_key(&resource.id) || resource.links_out(Relation::MadeBy).next().is_some() {
        return false; // It was attached to something that this run has deleted, or was made for a node.
    }
    let is_detached = resource.kind.role == Role::Interface && resource.state != State::InUse;
    let is_managed = resource.managed_by.is_some() || inventory.owners(at).next().is_some();
    is_detached && !is_managed && resource.kubernetes_sign.is_none() && !marks::is_controller_made(resource)
}
