//! The two signs that make a resource related: the cluster used it, or it bears the cluster's name.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use crate::model::inventory::{Idx, Inventory};
use crate::model::kind::Role;
use crate::model::marks;
use crate::model::related::{Naming, Tie, has_whole_words};
use crate::model::relation::Relation;
use crate::model::resource::{Resource, State};
use crate::rules::Case;
use crate::rules::ownership::{Claim, Claims};

#[derive(Debug, Default)]
pub struct Signs {
    pub tied: BTreeMap<Idx, Tie>,
    pub named: BTreeMap<Idx, Naming>,
    /// What is tied only through the plumbing of a VPC -> that VPC.
    pub through_vpc: BTreeMap<Idx, Idx>,
}

impl Signs {
    pub fn has(&self, at: Idx) -> bool {
        self.tied.contains_key(&at) || self.named.contains_key(&at)
    }

    pub fn all(&self) -> BTreeSet<Idx> {
        self.tied.keys().chain(self.named.keys()).copied().collect()
    }
}

/// Whether A's cluster depends on B.
pub fn is_tying(relation: Relation) -> bool {
    relation.is_use() || relation == Relation::RoutesTo || relation.is_in_stack()
}

pub fn naming(resource: &Resource, cluster: &str) -> Option<Naming> {
    let by_name =
        resource.names().find(|name| has_whole_words(name, cluster)).map(|name| Naming::Name(name.to_owned()));
    let key_in = |pairs: &BTreeMap<String, String>| Some(pairs.iter().find(|(_, value)| *value == cluster)?.0.clone());
    let by_parameter =
        || Some(Naming::Parameter { key: key_in(&resource.stack()?.parameters)?, value: cluster.to_owned() });
    by_name
        .or_else(by_parameter)
        .or_else(|| Some(Naming::Tag { key: key_in(&resource.tags)?, value: cluster.to_owned() }))
}

/// Of these clusters, those whose names hold one of ours.
pub fn longer_names<'a>(ours: &[String], clusters: impl IntoIterator<Item = &'a String>) -> BTreeSet<String> {
    let is_longer = |other: &&String| !ours.contains(other) && ours.iter().any(|name| has_whole_words(other, name));
    clusters.into_iter().filter(is_longer).cloned().collect()
}

pub fn find(case: Case, claims: &Claims) -> Signs {
    let Case { inventory, target, memory } = case;
    let searched = memory.longer_names.iter().flatten().chain(&inventory.findings.longer_names);
    let longer = longer_names(target.names(), inventory.cluster_names().chain(searched));
    let mut finder = Finder { case, claims, longer, signs: Signs::default(), queue: VecDeque::new() };
    finder.by_name();
    finder.by_use();
    finder.by_plumbing();
    finder.by_named_stacks();
    finder.signs
}

/// What a stack holds, by its own list or by its members' tags.
pub fn members(inventory: &Inventory, stack: Idx) -> impl Iterator<Item = Idx> + '_ {
    inventory.sources(stack, Relation::is_in_stack)
}

struct Finder<'a> {
    case: Case<'a>,
    claims: &'a Claims,
    longer: BTreeSet<String>,
    signs: Signs,
    queue: VecDeque<Idx>,
}

impl Finder<'_> {
    fn may_be_related(&self, at: Idx) -> bool {
        let Case { inventory, target, .. } = self.case;
        let resource = &inventory[at];
        let is_anothers = inventory.marks(at).iter().any(|mark| !target.reach.is_named(&mark.cluster))
            || self.longer.iter().any(|longer| naming(resource, longer).is_some());
        let is_unclaimed = match self.claims.claim(at) {
            // With our mark and no claim, it is a namesake's.
            None => inventory.marks(at).is_empty(),
            Some(claim) => *claim == Claim::Borrowed,
        };
        let is_in_a_namesakes_vpc = inventory.vpc_of(at).is_some_and(|vpc| self.claims.namesake_vpcs().contains(vpc));
        let is_ours_to_keep = resource.tag(marks::SNAPSHOT_OF).is_some();
        is_unclaimed
            && !is_anothers
            && !is_in_a_namesakes_vpc
            && !is_ours_to_keep
            && resource.untouchable.is_none()
            && resource.state != State::Deleting
    }

    fn by_name(&mut self) {
        let Case { inventory, target, .. } = self.case;
        for name in target.names() {
            for &at in inventory.maybe_named(name) {
                if let Some(naming) = naming(&inventory[at], name).filter(|_| self.may_be_related(at)) {
                    self.signs.named.entry(at).or_insert(naming);
                }
            }
        }
    }

    fn tie(&mut self, at: Idx, tie: impl FnOnce() -> Tie) {
        if !self.signs.tied.contains_key(&at) && self.may_be_related(at) {
            self.signs.tied.insert(at, tie());
            self.queue.push_back(at);
        }
    }

    fn by_use(&mut self) {
        let (Case { inventory, memory, .. }, claims) = (self.case, self.claims);
        claims.borrowed().for_each(|at| self.tie(at, || Tie::Lent));
        self.queue.extend(claims.ours());
        self.spread();
        for (id, (_, tie)) in &memory.related {
            if let (Some(at), Some(tie)) = (inventory.find(id), tie) {
                self.tie(at, || tie.clone());
            }
        }
        self.spread();
    }

    fn spread(&mut self) {
        let inventory = self.case.inventory;
        while let Some(at) = self.queue.pop_front() {
            let (it, is_ours) = (|| inventory[at].to_string(), self.claims.is_ours(at));
            if inventory[at].kind.role == Role::Uplink {
                continue; // The network at its other end is not the cluster's.
            }
            if let Some(vpc) = inventory.vpc_around(at) {
                self.tie(vpc, || Tie::Holds(it()));
            }
            for (relation, other) in inventory.relations(at).filter(|&(relation, _)| is_tying(relation)) {
                self.tie(other, || if relation.is_in_stack() { Tie::Holds(it()) } else { Tie::UsedBy(it()) });
            }
            for role in inventory.sources(at, Relation::Trusts).filter(|_| is_ours) {
                self.tie(role, || Tie::Trusts(it()));
            }
            self.tie_records(at);
        }
    }

    fn tie_records(&mut self, at: Idx) {
        let inventory = self.case.inventory;
        for record in inventory.sources(at, Relation::PointsAt) {
            self.tie(record, || Tie::LeadsTo(inventory[at].to_string()));
        }
    }

    /// A network bills for more than the cluster's nodes used directly.
    fn by_plumbing(&mut self) {
        let inventory = self.case.inventory;
        let vpcs: Vec<Idx> =
            self.signs.tied.keys().copied().filter(|&at| inventory[at].kind.role == Role::Vpc).collect();
        for vpc in vpcs {
            let before: BTreeSet<Idx> = self.signs.tied.keys().copied().collect();
            self.queue.extend(inventory.inside(vpc).into_iter().filter(|&at| inventory[at].kind.is_network()));
            self.spread();
            let of_plumbing = |at: Idx| {
                let mut users = inventory.sources(at, is_tying).peekable();
                users.peek().is_some()
                    && users
                        .all(|user| inventory[user].kind.is_network() || inventory[user].kind.role == Role::Interface)
                    && inventory.sources(at, is_tying).any(|user| inventory.vpc_around(user) == Some(vpc))
            };
            let reached = self.signs.tied.keys().filter(|&&at| !before.contains(&at) || of_plumbing(at));
            self.signs.through_vpc.extend(reached.filter(|&&at| at != vpc).map(|&at| (at, vpc)));
        }
    }

    /// A record outside such a stack would otherwise be lost behind it.
    fn by_named_stacks(&mut self) {
        let inventory = self.case.inventory;
        let stacks = self.signs.named.keys().filter(|&&at| inventory[at].kind.role == Role::Stack);
        let all: BTreeSet<Idx> = stacks.flat_map(|&stack| members(inventory, stack)).collect();
        for member in all {
            self.tie_records(member);
        }
    }
}
