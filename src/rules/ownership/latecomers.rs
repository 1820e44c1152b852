//! Tells the cluster that was agreed to from a later one of the same name.
//!
//! A `yes`, a guard, an age or an expiry date covers what existed then, and what that cluster's own launchers and
//! controllers went on to make. Anything else with its ownership tags is a latecomer, and stays.

use jiff::Timestamp;

use crate::model::consent::{Consent, Roster};
use crate::model::inventory::Idx;
use crate::model::kind::Role;
use crate::model::marks;
use crate::model::relation::Relation;
use crate::model::resource::{Link, Resource};
use crate::rules::{Case, DEEPEST_NESTING};

pub struct Latecomers<'a> {
    case: Case<'a>,
    /// None: all that the scan shows is covered.
    consent: Option<std::borrow::Cow<'a, Consent>>,
    /// A machine of a later cluster exists, so anything else that is new may be that cluster's.
    has_successor: bool,
    /// The control plane that was agreed to still exists, so no later cluster can have its name.
    has_its_control_plane: bool,
}

impl<'a> Latecomers<'a> {
    /// `candidates` are the resources with the target's ownership tags, and those that the user gave by id.
    pub fn among(case: Case<'a>, candidates: &[Idx]) -> Self {
        let consent = match (&case.memory.consent, case.target.covers_until) {
            (Some(consent), _) => Some(std::borrow::Cow::Borrowed(consent)),
            (None, until) => until.map(|until| std::borrow::Cow::Owned(as_of(case, candidates, until))),
        };
        let is_dated_machine = |at: Idx| case.inventory[at].kind.is_machine() && case.inventory[at].created.is_some();
        let is_agreed_to = |it: &Resource| consent.as_ref().is_some_and(|consent| consent.known.has(it));
        let mut all = candidates.iter().map(|&at| &case.inventory[at]);
        let has_its_control_plane = all.any(|it| it.kind.role == Role::ControlPlane && is_agreed_to(it));
        let mut latecomers = Self { case, consent, has_successor: false, has_its_control_plane };
        latecomers.has_successor = candidates.iter().any(|&at| is_dated_machine(at) && latecomers.is_latecomer(at));
        latecomers
    }

    /// Whether the resource appeared after the consent, and cannot be traced to the cluster that was agreed to.
    pub fn is_latecomer(&self, at: Idx) -> bool {
        let (Some(consent), inventory) = (&self.consent, self.case.inventory) else { return false };
        let resource = &inventory[at];
        let makers =
            |&part: &Idx| inventory.targets(part, |it: Relation| it.is_part() || it == Relation::MadeBy).next();
        if std::iter::successors(Some(at), makers).take(DEEPEST_NESTING).any(|it| consent.known.has(&inventory[it])) {
            return false;
        }
        let replaces_a_known_one = consent.known.0.contains_key(&resource.id);
        if !replaces_a_known_one && resource.created.is_some_and(|created| created.as_second() < consent.at.as_second())
        {
            return false; // It is older than the consent, so the first scan only missed it.
        }
        let is_after_the_end = resource.created.zip(consent.machines_ended).is_some_and(|(made, end)| made > end);
        let is_in = |vpc: Idx| consent.known.has(&inventory[vpc]);
        match resource.kind.role {
            Role::ControlPlane => true,
            _ if self.has_its_control_plane => false,
            Role::Instance | Role::Launcher => is_after_the_end || !self.may_be_launched_by_our_controller(consent, at),
            _ if self.has_successor => true,
            // No new cluster is built in a VPC that is being deleted.
            _ if inventory.vpc_around(at).is_some_and(is_in) => false,
            // EKS makes its log group again in order to write its last lines.
            _ if resource.named_for.is_some() && replaces_a_known_one && consent.has_begun => false,
            _ if resource.created.is_some() => is_after_the_end,
            // Without a date, it is known to be new only if a complete scan missed it after the machines had ended.
            // Even then, a controller's tags show that our last nodes made it.
            _ => consent.machines_ended.is_some() && consent.knows_all && !marks::is_controller_made(resource),
        }
    }

    /// Karpenter tags its nodes. Machine controllers, such as OpenShift's, put theirs in the cluster's groups.
    fn may_be_launched_by_our_controller(&self, consent: &Consent, machine: Idx) -> bool {
        let machine = &self.case.inventory[machine];
        let is_our_group = |it: &Link| it.kind.role == Role::Group && consent.known.0.contains_key(&it.other);
        consent.had_machines
            && (marks::is_controller_made(machine) || machine.links_out(Relation::Needs).any(is_our_group))
    }
}

/// The consent that a past time gives, before any scan has been judged.
fn as_of(case: Case, candidates: &[Idx], at: Timestamp) -> Consent {
    let bears_the_date = |it: &Resource| marks::expiry_date(it).is_some_and(|date| date <= at);
    let all = candidates.iter().map(|&at| &*case.inventory[at]);
    let covered: Vec<&Resource> = all.filter(|it| it.created <= Some(at) || bears_the_date(it)).collect();
    let mut consent = first(at);
    note(&mut consent, covered.into_iter());
    consent
}

pub fn first(at: Timestamp) -> Consent {
    let (known, machines) = (Roster::default(), Default::default());
    Consent { at, known, knows_all: false, machines, machines_ended: Some(at), had_machines: false, has_begun: false }
}

/// Adds resources that a scan has shown to be covered.
pub fn note<'a>(consent: &mut Consent, covered: impl Iterator<Item = &'a Resource>) {
    for resource in covered {
        let is_new = !consent.known.has(resource);
        consent.known.add(resource);
        if is_new && resource.kind.is_machine() {
            consent.machines.insert(resource.id.clone());
            (consent.machines_ended, consent.had_machines) = (None, true);
        }
    }
}
