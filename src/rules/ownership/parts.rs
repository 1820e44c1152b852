//! Claims the parts of claimed resources: a scaling group's instances, a stack's members, a group's free interfaces.

use super::{Basis, Claimer, namesakes};
use crate::model::inventory::Idx;
use crate::model::kind::{Found, Role};
use crate::model::marks;
use crate::model::relation::Relation;
use crate::model::resource::{Link, State};
use crate::model::target::Scope;
use crate::model::verdict::Evidence;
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
            // A disk that has outlived its instance, and is not being deleted, was detached in order to rescue it.
            let resource = &inventory[at];
            let was_rescued = parent.was_attached
                && resource.state != State::Deleting
                && resource.managed_by.is_none()
                && resource.links_out(Relation::DiesWith).next().is_none();
            if left_its_vpc || (inventory.find(&parent.id).is_none() && !was_rescued) {
                self.take(at, Basis::Remembered, Evidence::Remembered(parent.id.clone()));
            }
        }
        if memory.hosts.is_empty() || !self.case.target.scope().follows_cluster() {
            return;
        }
        // A controller may write a record again for a balancer that this run has deleted.
        for at in inventory.all() {
            let balancers: Option<Vec<&String>> =
                inventory[at].links_out(Relation::PointsAt).map(|link| memory.hosts.get(&link.other)).collect();
            if let Some(&balancer) = balancers.unwrap_or_default().first()
                && inventory.targets(at, Relation::PointsAt).next().is_none()
            {
                self.take(at, Basis::Remembered, Evidence::Remembered(balancer.clone()));
            }
        }
    }

    pub(super) fn spread(&mut self) {
        let inventory = self.case.inventory;
        while let Some(parent) = self.fresh.pop() {
            for (relation, part) in inventory.related_to(parent) {
                if self.claims.all.contains_key(&part) || !self.passes(relation, parent, part) {
                    continue;
                }
                // If the target has no VPC, as a lone file system has none, its parts cannot be in the wrong one.
                let is_unplaced = inventory[part].vpc.is_none() || self.claims.vpcs.is_empty();
                if is_unplaced || !namesakes::is_outside(self.case, &self.claims, part) {
                    let evidence = Evidence::Through(relation, inventory[parent].clone());
                    self.take(part, Basis::Through(relation, parent), evidence);
                }
            }
        }
    }

    /// Whether the claim on `parent` extends to `part`.
    fn passes(&self, relation: Relation, parent: Idx, part: Idx) -> bool {
        let Case { inventory, target, .. } = self.case;
        match relation {
            // A delegation that outlived its zone would let anyone take the name.
            Relation::PointsAt if inventory[parent].kind.global => true,
            // What is given by id takes what AWS removes with it, and the ways in to a file system, which hold nothing.
            _ if !target.scope().follows_cluster() => {
                let is_way_in = relation.is_part() && inventory[parent].is_data() && !inventory[parent].kind.global;
                // A named zone's records count as data, so they go only under `--data`.
                let is_record = relation == Relation::ChildOf
                    && inventory[part].record().is_some()
                    && self.claims.basis(parent) == Some(Basis::Given);
                relation.takes_along() || relation.is_member() || is_way_in || is_record
            }
            Relation::MadeBy => {
                inventory[part].kind.role != Role::Interface
                    && inventory.targets(part, Relation::MadeBy).all(|maker| self.claims.is_ours(maker))
            }
            Relation::ResolvesIn => {
                let is_ours = |vpc: &Link| inventory.find(&vpc.other).is_some_and(|vpc| self.claims.is_ours(vpc));
                inventory[part].links_out(Relation::ResolvesIn).all(is_ours)
            }
            Relation::PointsAt => dns::points_only_at(self.case, part, |other| self.claims.is_ours(other)),
            // An external-dns TXT record speaks for a record only if it names the target as the owner.
            Relation::Follows => self.claims.basis(parent) == Some(Basis::Marked),
            Relation::SpeaksFor => inventory.targets(part, relation).all(|subject| self.claims.is_ours(subject)),
            _ => relation.is_part(),
        }
    }

    /// Whether an interface is unattached, or will be once our instance is gone. A dry run must list those too.
    pub(super) fn is_free_interface(&self, at: Idx) -> bool {
        let inventory = self.case.inventory;
        let on_our_instance = || inventory.hosts(at).any(|host| self.claims.is_ours(host));
        inventory[at].kind.role == Role::Interface
            && inventory[at].managed_by.is_none()
            && (inventory[at].state != State::InUse || on_our_instance())
    }

    pub(super) fn interfaces_by_groups(&mut self) {
        let Case { inventory, target, .. } = self.case;
        let is_group = |at: &Idx| inventory[*at].kind.role == Role::Group;
        let groups =
            self.claims.ours().chain(self.case.marked()).filter(|&at| is_group(&at) && self.is_the_clusters_group(at));
        let groups: Vec<Idx> = groups.filter(|&at| !inventory[at].built_in).collect();
        for group in groups {
            for at in inventory.sources(group, Relation::Needs) {
                let is_claimed = match target.scope() {
                    Scope::Resources => false,
                    Scope::SecurityGroup => self.is_free_interface(at) || self.may_be_detached(at),
                    // A dead node's interface has no cluster tag, and keeps Terraform from deleting the group.
                    Scope::ControllerLeftovers if !self.claims.is_ours(group) => {
                        marks::is_controller_made(&inventory[at])
                            && self.is_free_interface(at)
                            && self.has_only_our_groups(at)
                    }
                    _ => self.is_free_interface(at) && self.has_only_our_groups(at),
                };
                let file_system = inventory.owners(at).find(|&owner| self.is_provisioned_for_us(owner));
                if let Some(user) = is_claimed.then_some(at).or(file_system) {
                    self.take(user, Basis::InOurGroups, Evidence::InOurGroups(inventory[group].clone()));
                }
            }
        }
        self.spread();
    }

    /// A running instance keeps a secondary interface that has another group too, since it has another purpose.
    fn may_be_detached(&self, interface: Idx) -> bool {
        let inventory = self.case.inventory;
        let is_at_work = inventory.hosts(interface).any(|host| inventory[host].state == State::Running);
        inventory[interface].detachable && (!is_at_work || self.has_only_our_groups(interface))
    }

    /// The FSx driver names no cluster. Its file system is ours if only our own groups admit traffic to it.
    fn is_provisioned_for_us(&self, at: Idx) -> bool {
        let Case { inventory, target, .. } = self.case;
        target.scope().is_whole()
            && inventory[at].is_data()
            && inventory[at].kubernetes_sign.is_some()
            && inventory.sources(at, Relation::DiesWith).all(|interface| self.has_only_our_groups(interface))
    }

    /// `--controller-leftovers` leaves the cluster's own groups, which are still evidence for their interfaces.
    fn is_the_clusters_group(&self, group: Idx) -> bool {
        let is_left = self.case.target.scope() == Scope::ControllerLeftovers
            && self.our_marks(group).next().is_some_and(|mark| !mark.shared)
            && self.rival(group).is_none()
            && !namesakes::is_outside(self.case, &self.claims, group);
        is_left || self.claims.is_ours(group)
    }

    fn has_only_our_groups(&self, interface: Idx) -> bool {
        let inventory = self.case.inventory;
        let mut groups = inventory[interface].links.iter().filter(|link| link.kind.role == Role::Group);
        groups.all(|link| inventory.find(&link.other).is_some_and(|worn| self.is_the_clusters_group(worn)))
    }

    /// Claims the interfaces that the CNI made for our instances. This comes last because the evidence goes with the
    /// instance, so an interface that has no other has to be tagged first.
    pub(super) fn interfaces_by_maker(&mut self) {
        let Case { inventory, target, .. } = self.case;
        if target.scope() == Scope::Resources {
            return;
        }
        for maker in self.claims.ours().collect::<Vec<_>>() {
            for at in inventory.sources(maker, Relation::MadeBy) {
                if self.is_free_interface(at) {
                    self.take(at, Basis::Through(Relation::MadeBy, maker), Evidence::MadeFor(inventory[maker].clone()));
                }
            }
        }
        self.spread();
    }
}
