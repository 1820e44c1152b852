//! Whose is it? Claims spread outward from the marks, so the cost follows the cluster, not the account.

use std::collections::{BTreeMap, BTreeSet};
use std::net::Ipv4Addr;

use super::{Case, Refusal, namesakes};
use crate::inventory::Idx;
use crate::kind::Role;
use crate::marks::{self, Mark};
use crate::resource::facts::VISIBLE_IN_VPCS;
use crate::resource::{State, Tie};
use crate::target::Selector;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    Marked,
    /// The user gave its id.
    Given,
    PartOf(Tie, Idx),
    /// Part of something that this run has removed.
    Remembered,
    /// An interface, by its groups.
    Wears,
    Inside(Idx),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Claim {
    Ours(Basis),
    Borrowed,
    /// Another cluster, named here, claims it too.
    Contested(String),
    Never(&'static str),
    /// Marked, in a VPC that the first look did not find.
    Latecomer,
}

#[derive(Debug, Default)]
pub struct Claims {
    /// Each claim, with its evidence in words.
    pub all: BTreeMap<Idx, (Claim, String)>,
    /// The VPCs of this run.
    pub vpcs: BTreeSet<String>,
    /// Other VPCs that the same marks lead into.
    pub namesake_vpcs: BTreeSet<String>,
    /// Our VPC -> who else lives there.
    pub tenants: BTreeMap<Idx, Vec<Idx>>,
    /// Unmarked plumbing that would be ours but for those tenants -> its VPC.
    pub withheld: BTreeMap<Idx, Idx>,
    pub refusal: Option<Refusal>,
}

impl Claims {
    pub fn basis(&self, at: Idx) -> Option<Basis> {
        match self.all.get(&at) {
            Some((Claim::Ours(basis), _)) => Some(*basis),
            _ => None,
        }
    }

    pub fn is_ours(&self, at: Idx) -> bool {
        self.basis(at).is_some()
    }

    pub fn ours(&self) -> impl Iterator<Item = Idx> + '_ {
        self.all.iter().filter(|(_, (claim, _))| matches!(claim, Claim::Ours(_))).map(|(&at, _)| at)
    }

    pub fn borrowed(&self) -> impl Iterator<Item = Idx> + '_ {
        self.all.iter().filter(|(_, (claim, _))| *claim == Claim::Borrowed).map(|(&at, _)| at)
    }
}

pub fn claim(case: Case) -> Claims {
    let mut claimer = Claimer { case, claims: Claims::default(), fresh: Vec::new(), taken_whole: BTreeSet::new() };
    claimer.by_mark();
    claimer.by_name();
    claimer.by_memory();
    claimer.spread();
    claimer.interfaces_by_groups();
    if case.target.is_whole() {
        claimer.by_containment();
        claimer.interfaces_by_groups();
    }
    claimer.interfaces_by_maker();
    claimer.claims
}

struct Claimer<'a> {
    case: Case<'a>,
    claims: Claims,
    /// Ours, and not yet followed to their parts.
    fresh: Vec<Idx>,
    /// The one cluster inside a VPC that was named, whose marks therefore contest nothing.
    taken_whole: BTreeSet<String>,
}

impl Claimer<'_> {
    fn by_mark(&mut self) {
        let Case { inventory, target, .. } = self.case;
        let mut marked: BTreeSet<Idx> =
            target.names().iter().flat_map(|name| inventory.mentioning(name)).copied().collect();
        if matches!(&target.selector, Selector::Cluster { also_tagged, .. } if !also_tagged.is_empty()) {
            marked.extend(inventory.all().filter(|&at| target.has_all_tags(&inventory[at].tags)));
        }
        let marked: Vec<(Idx, String)> = marked.into_iter().filter_map(|at| Some((at, self.evidence(at)?))).collect();
        namesakes::fix_vpcs(self.case, marked.iter().map(|(at, _)| *at), &mut self.claims);
        for &(at, _) in &marked {
            let holodeck = marks::holodeck_name(&inventory[at]).is_some_and(|name| target.is_named(name));
            if holodeck && target.is_whole() && self.claims.vpcs.contains(&inventory[at].id) {
                self.take_whole(at);
            }
        }
        for (at, evidence) in marked {
            if !namesakes::is_outside(self.case, &self.claims, at) {
                if self.is_wanted(at) {
                    self.take(at, Basis::Marked, evidence);
                }
            } else if target.vpcs.is_empty() && self.is_wanted(at) {
                self.claims.all.insert(at, (Claim::Latecomer, evidence));
            }
        }
    }

    fn our_marks(&self, at: Idx) -> impl Iterator<Item = &Mark> {
        self.case.inventory.marks(at).iter().filter(|mark| self.case.target.is_named(&mark.cluster))
    }

    fn evidence(&self, at: Idx) -> Option<String> {
        let Case { inventory, target, .. } = self.case;
        let resource = &inventory[at];
        let mut ours = self.our_marks(at);
        let mark = match &target.selector {
            Selector::Cluster { .. } => ours.min_by_key(|mark| (!mark.beats_shared(), !mark.shared)),
            Selector::Vpc(_) => ours.find(|mark| mark.has_key(marks::OWNER)),
            Selector::Group { .. } if resource.kind.role == Role::Group => {
                ours.find(|mark| marks::BALANCER_CONTROLLER.iter().any(|key| mark.has_key(key)))
            }
            Selector::Group { .. } | Selector::Resources(_) => None,
        };
        if let Some(mark) = mark {
            return Some(mark.describe(resource));
        }
        let Selector::Cluster { also_tagged, .. } = &target.selector else { return None };
        if let Some(name) = marks::holodeck_name(resource).filter(|name| target.is_named(name)) {
            return Some(format!("tags Project=holodeck and Name={name}"));
        }
        if let Some(name) = resource.answers_to.iter().find(|name| target.is_named(name)) {
            return Some(format!("its contents name {name}"));
        }
        let pairs: Vec<String> = also_tagged.iter().map(|(key, value)| format!("{key}={value}")).collect();
        target.has_all_tags(&resource.tags).then(|| format!("tag {} (--also-tagged)", pairs.join(", ")))
    }

    /// `--controller-leftovers` wants only some of what is marked.
    fn is_wanted(&self, at: Idx) -> bool {
        let inventory = self.case.inventory;
        if !matches!(self.case.target.selector, Selector::Cluster { controller_leftovers: true, .. }) {
            return true;
        }
        let serves_a_lasting_node = self.hosts(at).any(|host| !marks::is_controller_made(&inventory[host]));
        marks::is_controller_made(&inventory[at]) && !serves_a_lasting_node
    }

    fn by_name(&mut self) {
        let Case { inventory, target, .. } = self.case;
        let found: Vec<Idx> = match &target.selector {
            Selector::Resources(given) => inventory
                .all()
                .filter(|&at| given.iter().any(|(kind, id)| *kind == inventory[at].kind && inventory[at].goes_by(id)))
                .collect(),
            _ => target.given_ids().into_iter().filter_map(|id| inventory.find(id)).collect(),
        };
        for at in found {
            self.claims.all.remove(&at);
            self.take(at, Basis::Given, "named on the command line".to_owned());
            if matches!(target.selector, Selector::Vpc(_)) {
                self.take_whole(at);
            }
        }
    }

    /// Takes all that is in a VPC, as `vpc` and a holodeck environment do.
    fn take_whole(&mut self, vpc: Idx) {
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

    fn by_memory(&mut self) {
        let Case { inventory, memory, .. } = self.case;
        for (id, parent) in &memory.parents {
            let Some(at) = inventory.find(id) else { continue };
            let left_its_vpc = inventory[at].kind.leaves_vpc_first && inventory[at].vpc.is_none();
            if left_its_vpc || inventory.find(parent).is_none() {
                self.take(at, Basis::Remembered, format!("was part of {parent}"));
            }
        }
    }

    fn spread(&mut self) {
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
    fn hosts(&self, at: Idx) -> impl Iterator<Item = Idx> {
        let inventory = self.case.inventory;
        let hosts = inventory.sources(at, Tie::Needs).chain(inventory.targets(at, Tie::DiesWith));
        hosts.filter(move |&host| {
            inventory[at].kind.role == Role::Interface && inventory[host].kind.role == Role::Instance
        })
    }

    /// Unattached now, or once our instance is gone: a dry run must name what the real run will find.
    fn is_free_interface(&self, at: Idx) -> bool {
        let resource = &self.case.inventory[at];
        let on_our_instance = || self.hosts(at).any(|host| self.claims.is_ours(host));
        resource.kind.role == Role::Interface && (resource.state != State::InUse || on_our_instance())
    }

    fn interfaces_by_groups(&mut self) {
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
    fn interfaces_by_maker(&mut self) {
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

    fn by_containment(&mut self) {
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
        let of_plumbing = |kind: &crate::kind::Kind| kind.is_plumbing() && inventory.gap(kind).is_none();
        let traced = inventory.targets(at, Tie::DiesWith).any(|owner| inventory[owner].kind.is_plumbing())
            || resource.links.iter().any(|link| link.tie == Tie::DiesWith && of_plumbing(link.kind));
        !(traced || self.is_free_interface(at))
    }

    /// Another cluster that claims it.
    fn rival(&self, at: Idx) -> Option<&Mark> {
        let Case { inventory, target, .. } = self.case;
        if matches!(target.selector, Selector::Resources(_)) {
            return None;
        }
        let marks = inventory.marks(at);
        // With no cluster given, a group's own marks say whose interfaces may be on it.
        let given_group = match &target.selector {
            Selector::Group { id, .. } => inventory.find(id).map_or(&[][..], |group| inventory.marks(group)),
            _ => &[],
        };
        let any_cluster = given_group.is_empty() && matches!(target.selector, Selector::Group { cluster: None, .. });
        marks.iter().find(|mark| {
            // OpenShift's UUID is a second name for whichever cluster the other marks name.
            let second_name = mark.has_key(marks::OPENSHIFT_UUID) && marks.len() > 1;
            let familiar = target.is_named(&mark.cluster)
                || self.taken_whole.contains(&mark.cluster)
                || given_group.iter().any(|own| own.cluster == mark.cluster);
            !(any_cluster || second_name || familiar)
        })
    }

    fn never(&self, at: Idx) -> Option<&'static str> {
        let Case { inventory, target, .. } = self.case;
        let resource = &inventory[at];
        let is_caller = |at: Idx| {
            let caller = target.caller.as_ref();
            caller.is_some_and(|(kind, name)| *kind == inventory[at].kind.name && name == inventory[at].api_name())
        };
        let default_vpc = inventory
            .vpc_of(at)
            .and_then(|vpc| inventory.find(vpc))
            .filter(|&vpc| inventory[vpc].untouchable.is_some());
        if is_caller(at) || inventory.targets(at, Tie::Carries).any(is_caller) {
            Some("the identity that this run acts as")
        } else if default_vpc.is_some() && (resource.built_in || resource.kind.leaves_vpc_first) {
            Some("part of a VPC that is never deleted")
        } else {
            resource.untouchable
        }
    }

    /// Applies the first rule that fits to a resource that evidence has led to.
    fn take(&mut self, at: Idx, basis: Basis, evidence: String) {
        if self.claims.all.contains_key(&at) {
            return;
        }
        let shared = self.our_marks(at).any(|mark| mark.shared) && !self.our_marks(at).any(Mark::beats_shared);
        let claim = if shared && basis != Basis::Given {
            Claim::Borrowed
        } else if let Some(what) = self.never(at) {
            Claim::Never(what)
        } else if let Some(rival) = self.rival(at).filter(|_| basis != Basis::Given) {
            Claim::Contested(rival.cluster.clone())
        } else {
            self.fresh.push(at);
            Claim::Ours(basis)
        };
        self.claims.all.insert(at, (claim, evidence));
    }
}
