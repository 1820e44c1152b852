//! Whose is it? Claims spread outward from the marks, so the cost follows the cluster, not the account.

mod containment;
mod parts;

use std::collections::{BTreeMap, BTreeSet};

use super::{Case, Refusal, namesakes};
use crate::inventory::Idx;
use crate::kind::Role;
use crate::marks::{self, Mark};
use crate::resource::Tie;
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
