//! What is ours through something else that is.

use std::net::Ipv4Addr;

use super::{Basis, Claimer};
use crate::inventory::Idx;
use crate::kind::Role;
use crate::ownership::{Case, namesakes};
use crate::resource::facts::VISIBLE_IN_VPCS;
use crate::resource::{State, Tie};
use crate::target::Selector;

impl Claimer<'_> {
    pub(super) fn by_memory(&mut self) {
        let Case { inventory, memory, .. } = self.case;
        for (id, parent) in &memory.parents {
            let Some(at) = inventory.find(id) else { continue };
            let left_its_vpc = inventory[at].kind.leaves_vpc_first && inventory[at].vpc.is_none();
            if left_its_vpc || inventory.find(parent).is_none() {
                self.take(at, Basis::Remembered, format!("was part of {parent}"));
            }
        }
    }

    pub(super) fn spread(&mut self) {
        let Case { inventory, target, .. } = self.case;
        let only_what_comes_along = matches!(target.selector, Selector::Resources(_) | Selector::Group { .. });
        while let Some(parent) = self.fresh.pop() {
            for (tie, part) in inventory.tied_to(parent) {
                let how = match tie {
                    Tie::DiesWith | Tie::MemberOf => "part of",
                    _ if only_what_comes_along => continue,
                    Tie::ChildOf | Tie::Exposes => "part of",
                    Tie::MadeBy
                        if inventory[part].kind.role != Role::Interface
                            && inventory.targets(part, tie).all(|maker| self.claims.is_ours(maker)) =>
                    {
                        "made by"
                    }
                    Tie::Follows if self.vouches(parent) => "goes with",
                    Tie::PointsAt if self.points_only_at_ours(part) => "points at",
                    _ => continue,
                };
                // Where the marks lead into no VPC, as a lone file system's do, its parts cannot be in the wrong one.
                let is_unplaced = inventory[part].vpc.is_none() || self.claims.vpcs.is_empty();
                if is_unplaced || !namesakes::is_outside(self.case, &self.claims, part) {
                    self.take(part, Basis::PartOf(tie, parent), format!("{how} {}", inventory[parent]));
                }
            }
        }
    }

    /// A record that is ours merely by where it points says nothing about its twin in another zone.
    fn vouches(&self, record: Idx) -> bool {
        let mut zones = self.case.inventory.targets(record, Tie::ChildOf);
        self.claims.basis(record) == Some(Basis::Marked) || zones.any(|zone| self.claims.is_ours(zone))
    }

    fn points_only_at_ours(&self, at: Idx) -> bool {
        let Case { inventory, target, .. } = self.case;
        let record = &inventory[at];
        let dotted = format!(".{}.", record.api_name());
        let under_our_name = target.names().iter().any(|name| dotted.contains(&format!(".{name}.")));
        let values = || record.links.iter().filter(|link| link.tie == Tie::PointsAt);
        values().all(|value| {
            // Any network may use a private address, so it counts only where the record can mean ours.
            let is_private =
                value.other.parse::<Ipv4Addr>().is_ok_and(|address| address.is_private() || address.octets()[0] == 100);
            let is_meant = |&&other: &&Idx| {
                let visible = inventory
                    .vpc_of(other)
                    .is_some_and(|vpc| record.fact(VISIBLE_IN_VPCS).split(' ').any(|seen| seen == vpc));
                !is_private || visible || (under_our_name && self.claims.is_ours(other))
            };
            // One value is looked up in several kinds: an address is an instance's, an interface's or elastic.
            let same_value = values().filter(|link| link.other == value.other);
            let mut found = same_value.flat_map(|link| inventory.resolve(link)).filter(is_meant).peekable();
            found.peek().is_some() && found.all(|&other| self.claims.is_ours(other))
        })
    }

    /// The instances that an interface is attached to.
    pub(super) fn hosts(&self, at: Idx) -> impl Iterator<Item = Idx> {
        let inventory = self.case.inventory;
        let hosts = inventory.sources(at, Tie::Needs).chain(inventory.targets(at, Tie::DiesWith));
        hosts.filter(move |&host| {
            inventory[at].kind.role == Role::Interface && inventory[host].kind.role == Role::Instance
        })
    }

    /// Unattached now, or once our instance is gone: a dry run must name what the real run will find.
    pub(super) fn is_free_interface(&self, at: Idx) -> bool {
        let resource = &self.case.inventory[at];
        let on_our_instance = || self.hosts(at).any(|host| self.claims.is_ours(host));
        resource.kind.role == Role::Interface && (resource.state != State::InUse || on_our_instance())
    }

    pub(super) fn interfaces_by_groups(&mut self) {
        let Case { inventory, target, .. } = self.case;
        let is_group = |at: &Idx| inventory[*at].kind.role == Role::Group;
        let groups: Vec<Idx> = self.claims.ours().filter(is_group).filter(|&at| !inventory[at].built_in).collect();
        for group in groups {
            for at in inventory.sources(group, Tie::Needs) {
                let wears =
                    match target.selector {
                        Selector::Resources(_) => false,
                        Selector::Group { .. } => self.is_free_interface(at) || inventory[at].detachable,
                        Selector::Cluster { .. } | Selector::Vpc(_) => {
                            self.is_free_interface(at)
                                && inventory[at].links.iter().filter(|link| link.kind.role == Role::Group).all(|link| {
                                    inventory.find(&link.other).is_some_and(|worn| self.claims.is_ours(worn))
                                })
                        }
                    };
                if wears {
                    self.take(at, Basis::Wears, format!("uses {}", inventory[group]));
                }
            }
        }
        self.spread();
    }

    /// Last, because this evidence dies with the instance, and then the interface must be marked first.
    pub(super) fn interfaces_by_maker(&mut self) {
        let Case { inventory, target, .. } = self.case;
        if matches!(target.selector, Selector::Resources(_)) {
            return;
        }
        for maker in self.claims.ours().collect::<Vec<_>>() {
            for at in inventory.sources(maker, Tie::MadeBy) {
                if self.is_free_interface(at) {
                    self.take(at, Basis::PartOf(Tie::MadeBy, maker), format!("made for {}", inventory[maker]));
                }
            }
        }
        self.spread();
    }
}
