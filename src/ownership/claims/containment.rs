//! What is ours by lying in our VPC, and who is a tenant there.

use std::collections::BTreeSet;

use super::{Basis, Claim, Claimer};
use crate::inventory::Idx;
use crate::kind::{Kind, Role};
use crate::marks;
use crate::ownership::Refusal;
use crate::resource::Tie;

impl Claimer<'_> {
    /// Takes all that is in a VPC, as `vpc` and a holodeck environment do.
    pub(super) fn take_whole(&mut self, vpc: Idx) {
        let inventory = self.case.inventory;
        let inside = inventory.inside(vpc);
        let all_marks = inside.iter().chain([&vpc]).flat_map(|&at| inventory.marks(at));
        let clusters: BTreeSet<String> = all_marks
            .filter(|mark| !mark.has_key(marks::OWNER) && !mark.has_key(marks::OPENSHIFT_UUID))
            .map(|mark| mark.cluster.clone())
            .collect();
        let id = &inventory[vpc].id;
        let problem = if let Some(what) = inventory[vpc].untouchable {
            Some(format!("{id} is {what}"))
        } else if let Some(mark) = inventory.marks(vpc).iter().find(|mark| mark.shared) {
            Some(format!("{id} is marked as shared ({})", mark.describe(&inventory[vpc])))
        } else {
            let names: Vec<&str> = clusters.iter().map(String::as_str).collect();
            (names.len() > 1).then(|| format!("{id} holds several clusters: {}", names.join(", ")))
        };
        if let Some(message) = problem {
            let hint = "remove each cluster with `teardown cluster --id NAME`".to_owned();
            self.claims.refusal.get_or_insert(Refusal { code: "VpcRefused", message, hint });
            return;
        }
        self.taken_whole.extend(clusters);
        for at in inside {
            // Parts follow their owners, and an interface in use may be a tenant's.
            let is_part = inventory.targets(at, Tie::DiesWith).next().is_some();
            if !is_part && inventory[at].kind.role != Role::Interface && self.evidence(at).is_none() {
                self.take(at, Basis::Inside(vpc), format!("inside {id}"));
            }
        }
    }

    pub(super) fn by_containment(&mut self) {
        let inventory = self.case.inventory;
        let vpcs = self.claims.all.iter().filter(|&(&at, (claim, _))| {
            inventory[at].kind.role == Role::Vpc && matches!(claim, Claim::Ours(_) | Claim::Contested(_))
        });
        for vpc in vpcs.map(|(&at, _)| at).collect::<Vec<_>>() {
            let others = inventory.inside(vpc).into_iter().filter(|&at| !self.claims.is_ours(at));
            let (mut tenants, plumbing): (Vec<Idx>, Vec<Idx>) = others.partition(|&at| self.is_tenant(at));
            if !self.claims.is_ours(vpc) {
                tenants.insert(0, vpc);
            }
            if !tenants.is_empty() {
                self.claims.tenants.insert(vpc, tenants);
                self.claims.withheld.extend(plumbing.into_iter().map(|at| (at, vpc)));
                continue;
            }
            let (parts, wholes): (Vec<Idx>, Vec<Idx>) =
                plumbing.into_iter().partition(|&at| inventory.targets(at, Tie::DiesWith).next().is_some());
            for at in wholes.into_iter().chain(parts) {
                self.take(at, Basis::Inside(vpc), format!("inside {}", inventory[vpc].id));
                self.spread();
            }
        }
    }

    fn is_tenant(&self, at: Idx) -> bool {
        let inventory = self.case.inventory;
        let resource = &inventory[at];
        if self.claims.all.contains_key(&at)
            || self.rival(at).is_some()
            || resource.unread.is_some()
            || resource.untouchable.is_some()
        {
            return true;
        }
        if resource.kind.role != Role::Interface {
            return !resource.kind.is_plumbing();
        }
        // A balancer's interfaces outlive it, so an owner missing from a complete list is still plumbing.
        let of_plumbing = |kind: &Kind| kind.is_plumbing() && inventory.gap(kind).is_none();
        let traced = inventory.targets(at, Tie::DiesWith).any(|owner| inventory[owner].kind.is_plumbing())
            || resource.links.iter().any(|link| link.tie == Tie::DiesWith && of_plumbing(link.kind));
        !(traced || self.is_free_interface(at))
    }
}
