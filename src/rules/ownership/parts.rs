//! What is ours through something else that is.

use super::{Basis, Claimer, namesakes};
use crate::model::inventory::Idx;
use crate::model::kind::{Found, Role};
use crate::model::relation::{Meaning, Passes};
use crate::model::resource::State;
use crate::model::target::Interfaces;
use crate::model::verdict::Evidence;
use crate::rules::laws::contrary;
use crate::rules::{Case, dns};

impl Claimer<'_> {
    pub(super) fn by_memory(&mut self) {
        let Case { inventory, memory, .. } = self.case;
        for (id, parent) in &memory.parents {
            let Some(at) =
                inventory.find(id).filter(|&at| inventory[at].kind.found != Found::Searched || parent.retains)
            else {
                continue;
            };
            let left_its_vpc = inventory[at].kind.leaves_vpc_first && inventory[at].vpc.is_none();
            if left_its_vpc
                || (inventory.find(&parent.id).is_none() && contrary::is_still_bound(&inventory[at], parent))
            {
                self.take(at, Basis::Remembered, Evidence::Remembered(parent.id.clone()));
            }
        }
        // A controller may write a record again for a balancer that this run has deleted.
        for at in inventory.all().filter(|_| !memory.hosts.is_empty() && self.case.target.reach.takes_children) {
            let balancers: Option<Vec<&String>> =
                inventory[at].links_out(Meaning::is_pointing).map(|link| memory.hosts.get(&link.other)).collect();
            if let Some(&balancer) = balancers.unwrap_or_default().first()
                && inventory.targets(at, Meaning::is_pointing).next().is_none()
            {
                self.take(at, Basis::Remembered, Evidence::Remembered(balancer.clone()));
            }
        }
    }

    pub(super) fn spread(&mut self) {
        let inventory = self.case.inventory;
        while let Some(parent) = self.fresh.pop() {
            for (meaning, part) in inventory.related_to(parent) {
                if self.claims.all.contains_key(&part) || !self.passes(meaning, parent, part) {
                    continue;
                }
                // Where the marks lead into no VPC, as a lone file system's do, its parts cannot be in the wrong one.
                let is_unplaced = inventory[part].vpc.is_none() || self.claims.vpcs.is_empty();
                if is_unplaced || !namesakes::is_outside(self.case, &self.claims, part) {
                    let evidence = Evidence::Through(meaning.passes, inventory[parent].clone());
                    self.take(part, Basis::Through(meaning, parent), evidence);
                }
            }
        }
    }

    fn passes(&self, meaning: Meaning, parent: Idx, part: Idx) -> bool {
        let Case { inventory, target, .. } = self.case;
        match meaning.passes {
            Passes::Never => false,
            // A delegation that outlived its zone would let anyone take the name.
            Passes::FromTargets if inventory[parent].kind.global => true,
            _ if !target.reach.takes_children => meaning.takes_along(),
            Passes::AsPart => true,
            Passes::FromMakers => {
                inventory[part].kind.role != Role::Interface
                    && inventory.targets(part, Meaning::is_making).all(|maker| self.claims.is_ours(maker))
            }
            Passes::FromTargets => dns::points_only_at(self.case, part, |other| self.claims.is_ours(other)),
            Passes::FromVoucher => self.claims.basis(parent) == Some(Basis::Marked),
            Passes::FromSubjects => inventory
                .targets(part, |meaning| meaning.passes == Passes::FromSubjects)
                .all(|subject| self.claims.is_ours(subject)),
        }
    }

    /// Unattached now, or once our instance is gone: a dry run must name what the real run will find.
    pub(super) fn is_free_interface(&self, at: Idx) -> bool {
        let inventory = self.case.inventory;
        let on_our_instance = || inventory.hosts(at).any(|host| self.claims.is_ours(host));
        inventory[at].kind.role == Role::Interface
            && contrary::may_be_free(&inventory[at])
            && (inventory[at].state != State::InUse || on_our_instance())
    }

    pub(super) fn interfaces_by_groups(&mut self) {
        let Case { inventory, target, .. } = self.case;
        let is_group = |at: &Idx| inventory[*at].kind.role == Role::Group;
        let groups: Vec<Idx> = self.claims.ours().filter(is_group).filter(|&at| !inventory[at].built_in).collect();
        for group in groups {
            for at in inventory.sources(group, Meaning::is_need) {
                let wears = match target.reach.interfaces {
                    Interfaces::None => false,
                    Interfaces::Detachable => self.is_free_interface(at) || inventory[at].detachable,
                    Interfaces::Free => self.is_free_interface(at) && self.wears_only_ours(at),
                };
                if wears {
                    self.take(at, Basis::Wears, Evidence::Wears(inventory[group].clone()));
                }
            }
        }
        self.spread();
    }

    fn wears_only_ours(&self, interface: Idx) -> bool {
        let inventory = self.case.inventory;
        let mut groups = inventory[interface].links.iter().filter(|link| link.kind.role == Role::Group);
        groups.all(|link| inventory.find(&link.other).is_some_and(|worn| self.claims.is_ours(worn)))
    }

    /// Last, because this evidence dies with the instance, and then the interface must be marked first.
    pub(super) fn interfaces_by_maker(&mut self) {
        let Case { inventory, target, .. } = self.case;
        if target.reach.interfaces == Interfaces::None {
            return;
        }
        for maker in self.claims.ours().collect::<Vec<_>>() {
            for (meaning, at) in inventory.related_to(maker).filter(|(meaning, _)| meaning.is_making()) {
                if self.is_free_interface(at) {
                    self.take(at, Basis::Through(meaning, maker), Evidence::MadeFor(inventory[maker].clone()));
                }
            }
        }
        self.spread();
    }
}
