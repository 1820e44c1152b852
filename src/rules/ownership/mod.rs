//! Decides which resources belong to the target. The code calls those "ours".
//!
//! It starts from the resources with an ownership tag, and follows relations outward, so the work grows with the
//! cluster and not with the account. A claim is only a reason to delete: `verdicts` may still make the resource stay.

mod containment;
pub mod latecomers;
mod marked;
pub mod namesakes;
mod parts;

use std::collections::{BTreeMap, BTreeSet};

use super::Case;
use crate::model::inventory::Idx;
use crate::model::marks::Mark;
use crate::model::related::Connection;
use crate::model::relation::Relation;
use crate::model::resource::Untouchable;
use crate::model::target::Scope;
use crate::model::verdict::{Evidence, Refusal};
use latecomers::Latecomers;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    Marked,
    /// The user gave its id.
    Given,
    Through(Relation, Idx),
    /// Part of something that this run has removed.
    Remembered,
    /// An interface, by its groups.
    InOurGroups,
    Inside(Idx),
    /// By `--with-related`.
    Related,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Claim {
    Ours(Basis),
    Borrowed,
    /// Another cluster, named here, claims it too.
    Contested(String),
    Never(Untouchable),
    /// It may belong to a later cluster of the same name.
    Latecomer,
}

/// Whose each resource is, with the evidence. Only this module can make or change it.
#[derive(Debug)]
pub struct Claims {
    all: BTreeMap<Idx, (Claim, Evidence)>,
    vpcs: BTreeSet<String>,
    namesake_vpcs: BTreeSet<String>,
    tenants: BTreeMap<Idx, Vec<Idx>>,
    withheld: BTreeMap<Idx, Idx>,
    has_machines: bool,
    refusal: Option<Refusal>,
}

impl Claims {
    /// Every resource that evidence leads to, whether it is ours, borrowed or contested.
    pub fn all(&self) -> impl Iterator<Item = Idx> + '_ {
        self.all.keys().copied()
    }

    /// The VPCs of this run.
    pub fn vpcs(&self) -> &BTreeSet<String> {
        &self.vpcs
    }

    /// Other VPCs that the same ownership tags lead into.
    pub fn namesake_vpcs(&self) -> &BTreeSet<String> {
        &self.namesake_vpcs
    }

    /// Who else lives in each VPC of ours.
    pub fn tenants(&self) -> &BTreeMap<Idx, Vec<Idx>> {
        &self.tenants
    }

    /// The untagged contents of a VPC that would be ours but for its tenants, each with that VPC.
    pub fn withheld(&self) -> &BTreeMap<Idx, Idx> {
        &self.withheld
    }

    pub fn refusal(&self) -> Option<&Refusal> {
        self.refusal.as_ref()
    }

    pub fn claim(&self, at: Idx) -> Option<&Claim> {
        self.all.get(&at).map(|(claim, _)| claim)
    }

    pub fn evidence(&self, at: Idx) -> Option<&Evidence> {
        self.all.get(&at).map(|(_, evidence)| evidence)
    }

    pub fn basis(&self, at: Idx) -> Option<Basis> {
        if let Claim::Ours(basis) = self.claim(at)? { Some(*basis) } else { None }
    }

    pub fn is_ours(&self, at: Idx) -> bool {
        self.basis(at).is_some()
    }

    pub fn ours(&self) -> impl Iterator<Item = Idx> + '_ {
        self.all.iter().filter(|(_, (claim, _))| matches!(claim, Claim::Ours(_))).map(|(&at, _)| at)
    }

    pub fn taken_as_related(&self) -> impl Iterator<Item = (Idx, &Connection)> {
        self.all.iter().filter_map(|(&at, (_, evidence))| {
            if let Evidence::Related(connection, _) = evidence { Some((at, connection)) } else { None }
        })
    }

    /// The resource at the start of the chain of evidence that led to this one.
    pub fn root_of(&self, at: Idx) -> Idx {
        let parent = |&inner: &Idx| match self.basis(inner)? {
            Basis::Through(_, parent) | Basis::Inside(parent) => Some(parent),
            _ => None,
        };
        std::iter::successors(Some(at), parent).take(self.all.len() + 1).last().unwrap_or(at)
    }

    pub fn borrowed(&self) -> impl Iterator<Item = Idx> + '_ {
        self.all.iter().filter(|(_, (claim, _))| *claim == Claim::Borrowed).map(|(&at, _)| at)
    }
}

pub fn claim(case: Case) -> Claims {
    claim_with(case, &BTreeMap::new())
}

/// As `claim`, but the `related` resources count as if they had an ownership tag.
pub fn claim_with(case: Case, related: &BTreeMap<Idx, Evidence>) -> Claims {
    let (all, vpcs, namesake_vpcs, tenants, withheld) = Default::default();
    let claims = Claims { all, vpcs, namesake_vpcs, tenants, withheld, has_machines: false, refusal: None };
    let marked = marked::with_evidence(case);
    let candidates: Vec<Idx> = marked.iter().map(|(at, _)| *at).chain(case.given()).collect();
    let latecomers = Latecomers::among(case, &candidates);
    let mut claimer = Claimer { case, claims, latecomers, fresh: Vec::new(), clusters_in_named_vpc: BTreeSet::new() };
    claimer.by_mark(marked);
    claimer.by_id();
    claimer.by_memory();
    claimer.spread();
    for (&at, evidence) in related {
        claimer.take(at, Basis::Related, evidence.clone());
    }
    claimer.spread();
    claimer.interfaces_by_groups();
    if case.target.scope().takes_plumbing() {
        claimer.by_containment();
        claimer.interfaces_by_groups();
    }
    claimer.interfaces_by_maker();
    claimer.claims
}

struct Claimer<'a> {
    case: Case<'a>,
    claims: Claims,
    latecomers: Latecomers<'a>,
    /// The claimed resources whose parts have not been claimed yet.
    fresh: Vec<Idx>,
    /// The cluster inside a VPC that the user named. Its ownership tags do not count as another cluster's.
    clusters_in_named_vpc: BTreeSet<String>,
}

impl Claimer<'_> {
    fn our_marks(&self, at: Idx) -> impl Iterator<Item = &Mark> {
        self.case.inventory.marks(at).iter().filter(|mark| self.case.target.reach.is_named(&mark.cluster))
    }

    /// The ownership tag by which another cluster claims this resource, if there is one.
    fn rival(&self, at: Idx) -> Option<&Mark> {
        let (inventory, reach) = (self.case.inventory, &self.case.target.reach);
        // A group that the user named may have its cluster's tags, and so may the interfaces that use it.
        let marks_of_named_group: Vec<&Mark> = match reach.scope {
            Scope::SecurityGroup => self.case.given().flat_map(|given| inventory.marks(given)).collect(),
            _ => Vec::new(),
        };
        if marks_of_named_group.is_empty() && reach.names.is_empty() {
            return None;
        }
        let marks = inventory.marks(at);
        marks.iter().find(|mark| {
            let is_alias_of_another_mark = mark.is_second_name() && marks.len() > 1;
            let is_of_the_target = reach.is_named(&mark.cluster)
                || self.clusters_in_named_vpc.contains(&mark.cluster)
                || marks_of_named_group.iter().any(|own| own.cluster == mark.cluster);
            !(is_alias_of_another_mark || is_of_the_target)
        })
    }

    fn never(&self, at: Idx) -> Option<Untouchable> {
        let Case { inventory, target, .. } = self.case;
        let resource = &inventory[at];
        let is_caller = |at: Idx| {
            let caller = target.caller.as_ref();
            caller.is_some_and(|(kind, name)| *kind == inventory[at].kind.name && name == inventory[at].api_name())
        };
        let in_untouchable = inventory.vpc_around(at).is_some_and(|vpc| inventory[vpc].untouchable.is_some());
        if is_caller(at) || inventory.targets(at, Relation::Carries).any(is_caller) {
            Some(Untouchable::Caller)
        } else if inventory.belongs_elsewhere(at) {
            Some(Untouchable::OtherRegion)
        } else if in_untouchable && (resource.built_in || resource.kind.leaves_vpc_first) {
            Some(Untouchable::InUntouchableVpc)
        } else {
            resource.untouchable
        }
    }

    /// Whether a later cluster of the same name would have this evidence too. A part is as old as its parent.
    fn may_be_a_successors(&self, basis: Basis) -> bool {
        match basis {
            Basis::Marked | Basis::Given => true,
            Basis::Inside(vpc) => self.claims.basis(vpc) != Some(Basis::Related),
            _ => false,
        }
    }

    /// Applies the first rule that fits to a resource that evidence has led to.
    fn take(&mut self, at: Idx, basis: Basis, evidence: Evidence) {
        if self.claims.all.contains_key(&at) {
            return;
        }
        let shared = self.our_marks(at).any(|mark| mark.shared) && !self.our_marks(at).any(Mark::beats_shared);
        let claim = if shared && basis != Basis::Given {
            Claim::Borrowed
        } else if let Some(what) = self.never(at) {
            Claim::Never(what)
        } else if basis != Basis::Given
            && let Some(rival) = self.rival(at)
        {
            Claim::Contested(rival.cluster.clone())
        } else if self.may_be_a_successors(basis) && self.latecomers.is_latecomer(at) {
            Claim::Latecomer
        } else {
            self.fresh.push(at);
            self.claims.has_machines |= self.case.inventory[at].kind.is_machine();
            Claim::Ours(basis)
        };
        self.claims.all.insert(at, (claim, evidence));
    }
}
