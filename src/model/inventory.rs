//! What one scan of a region found, indexed. It knows no target, so one can serve a whole sweep.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use super::failure::Failure;
use super::kind::{Abilities, Found, Kind, Role};
use super::marks::{self, Mark};
use super::reads::{Known, Purpose, Read, Reads};
use super::related::words_of;
use super::relation::{Pick, Relation};
use super::resource::{Link, Resource};

/// A resource's place in one inventory.
pub type Idx = usize;

/// A cluster of the same name in another region.
#[derive(Clone, Debug)]
pub struct Namesake {
    pub cluster: String,
    pub region: String,
    /// It has a control plane or a machine there.
    pub is_alive: bool,
    pub is_kept: bool,
}

/// The raw results of a scan. What is absent from them is absent from AWS only if `reads` says so.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    pub region: String,
    /// Every kind that this cloud has.
    pub kinds: Rc<BTreeMap<&'static Kind, Abilities>>,
    pub reads: Reads,
    pub resources: BTreeMap<String, Rc<Resource>>,
    pub namesakes: Vec<Namesake>,
    /// The ids of each VPC's private zones, for the VPCs that were asked about.
    pub private_zones: BTreeMap<String, Vec<String>>,
    /// The ids that EC2's index or the tag search shows with the target's ownership tags.
    pub indexed: BTreeMap<String, &'static Kind>,
    /// The ids that either shows with a keep tag for a whole cluster.
    pub kept: BTreeMap<String, &'static Kind>,
    /// The ids that EC2's index shows with the cluster's name in a name or a tag's value.
    pub lookalikes: BTreeMap<String, &'static Kind>,
    /// The other clusters whose names contain the target's, as `dev-2` contains `dev`.
    pub longer_names: BTreeSet<String>,
}

#[derive(Debug, Default)]
pub struct Inventory {
    pub findings: Findings,
    resources: Vec<Rc<Resource>>,
    marks: Vec<Vec<Mark>>,
    by_id: HashMap<String, Idx>,
    by_alias: HashMap<(&'static str, String), Vec<Idx>>,
    by_kind: BTreeMap<&'static Kind, Vec<Idx>>,
    by_cluster: BTreeMap<String, Vec<Idx>>,
    by_vpc: HashMap<String, Vec<Idx>>,
    vpc_of: Vec<Option<String>>,
    outward: Vec<Vec<(Relation, Idx)>>,
    inward: Vec<Vec<(Relation, Idx)>>,
    placing: OnceCell<Vec<Vec<Idx>>>,
    by_word: OnceCell<HashMap<String, Vec<Idx>>>,
}

impl Inventory {
    pub fn new(findings: Findings) -> Self {
        let resources: Vec<_> = findings.resources.values().cloned().collect();
        let mut inventory = Self {
            findings,
            marks: resources.iter().map(|resource| marks::read(resource)).collect(),
            outward: vec![Vec::new(); resources.len()],
            inward: vec![Vec::new(); resources.len()],
            resources,
            ..Self::default()
        };
        inventory.index_names();
        inventory.index_links();
        inventory.index_vpcs();
        inventory
    }

    fn index_names(&mut self) {
        for (at, resource) in self.resources.iter().enumerate() {
            self.by_id.insert(resource.id.clone(), at);
            self.by_kind.entry(resource.kind).or_default().push(at);
            for alias in &resource.aliases {
                self.by_alias.entry((resource.kind.name, alias.clone())).or_default().push(at);
            }
            let marked = self.marks[at].iter().map(|mark| mark.cluster.as_str());
            let answering = resource.weak_owner_names.iter().map(String::as_str);
            for cluster in
                marked.chain(answering).chain(marks::holodeck_name(resource)).chain(resource.tag(marks::RELATED))
            {
                let members = self.by_cluster.entry(cluster.to_owned()).or_default();
                if members.last() != Some(&at) {
                    members.push(at);
                }
            }
        }
    }

    fn index_links(&mut self) {
        let mut relations = Vec::new();
        for (at, resource) in self.resources.iter().enumerate() {
            let mut in_subnet = false;
            for link in &resource.links {
                for &other in self.resolve(link).iter().filter(|&&other| other != at) {
                    in_subnet |= !link.inbound && link.kind.role == Role::Subnet;
                    relations.push(if link.inbound { (other, link.relation, at) } else { (at, link.relation, other) });
                }
            }
            let stack = resource.tag(marks::STACK).and_then(|stack| self.find(stack));
            relations.extend(stack.filter(|&stack| stack != at).map(|stack| (at, Relation::MadeIn, stack)));
            let vpc = resource.vpc.as_deref().and_then(|vpc| self.find(vpc));
            if let Some(vpc) = vpc.filter(|&vpc| vpc != at && !in_subnet) {
                relations.push((at, if resource.built_in { Relation::DiesWith } else { Relation::Needs }, vpc));
            }
        }
        relations.extend(self.implicit_routes());
        // AWS often reports a relation at both of its ends.
        relations.sort_unstable_by_key(|&(from, relation, to)| (from, to, relation));
        relations.dedup();
        for (from, relation, to) in relations {
            self.outward[from].push((relation, to));
            self.inward[to].push((relation, from));
        }
    }

    /// A subnet with no route table of its own uses its VPC's main one.
    fn implicit_routes(&self) -> Vec<(Idx, Relation, Idx)> {
        let routing = |at: &Idx| self[*at].built_in && self[*at].links_out(Relation::RoutesTo).next().is_some();
        let mains: HashMap<&str, Idx> =
            self.all().filter(routing).filter_map(|at| Some((self[at].vpc.as_deref()?, at))).collect();
        let Some(&main) = mains.values().next() else { return Vec::new() };
        let tables = self.resources.iter().filter(|resource| resource.kind == self[main].kind);
        let associated: BTreeSet<&String> =
            tables.flat_map(|table| table.links_in(Relation::Needs)).map(|link| &link.other).collect();
        let subnets = self.all().filter(|&at| self[at].kind.role == Role::Subnet && !associated.contains(&self[at].id));
        subnets.filter_map(|at| Some((at, Relation::Needs, *mains.get(self[at].vpc.as_deref()?)?))).collect()
    }

    fn index_vpcs(&mut self) {
        for at in self.all() {
            let subnets = self.relations(at).filter(|&(_, to)| self[to].kind.role == Role::Subnet);
            let vpc = self[at].vpc.clone().or_else(|| subnets.filter_map(|(_, to)| self[to].vpc.clone()).next());
            if let Some(vpc) = &vpc {
                self.by_vpc.entry(vpc.clone()).or_default().push(at);
            }
            self.vpc_of.push(vpc);
        }
    }

    pub fn all(&self) -> std::ops::Range<Idx> {
        0..self.resources.len()
    }

    pub fn of_kind(&self, kind: &'static Kind) -> &[Idx] {
        self.by_kind.get(kind).map_or(&[], Vec::as_slice)
    }

    pub fn kinds(&self) -> impl Iterator<Item = &'static Kind> {
        self.findings.kinds.keys().copied()
    }

    pub fn kinds_playing(&self, role: Role) -> impl Iterator<Item = &'static Kind> {
        self.kinds().filter(move |kind| kind.role == role)
    }

    pub fn private_zones(&self) -> impl Iterator<Item = Idx> + '_ {
        let kinds = self.kinds().filter(|kind| kind.linked_kinds(Relation::ResolvesIn).next().is_some());
        kinds.flat_map(|kind| self.of_kind(kind)).copied().filter(|&at| self[at].is_private_zone())
    }

    pub fn abilities(&self, kind: &'static Kind) -> Abilities {
        self.findings.kinds.get(kind).copied().unwrap_or_default()
    }

    pub fn find(&self, id: &str) -> Option<Idx> {
        self.by_id.get(id).copied()
    }

    pub fn resolve(&self, link: &Link) -> &[Idx] {
        self.named(link.kind, &link.other)
    }

    pub fn marks(&self, at: Idx) -> &[Mark] {
        &self.marks[at]
    }

    /// Whatever has this cluster's name in an ownership tag of any sort, or in `teardown:related`.
    pub fn mentioning(&self, cluster: &str) -> &[Idx] {
        self.by_cluster.get(cluster).map_or(&[], Vec::as_slice)
    }

    /// Every cluster name that appears in an ownership tag.
    pub fn cluster_names(&self) -> impl Iterator<Item = &String> {
        self.by_cluster.keys()
    }

    /// The resources that may have this name in a name, tag or parameter. They all contain the name's rarest word.
    pub fn maybe_named(&self, name: &str) -> &[Idx] {
        let by_word = self.by_word.get_or_init(|| {
            let mut by_word: HashMap<String, Vec<Idx>> = HashMap::new();
            for (at, resource) in self.resources.iter().enumerate() {
                let parameters = resource.stack().into_iter().flat_map(|stack| stack.parameters.values());
                let values = resource.tags.values().chain(parameters).map(String::as_str);
                for word in resource.names().chain(values).flat_map(words_of).collect::<BTreeSet<_>>() {
                    by_word.entry(word.to_owned()).or_default().push(at);
                }
            }
            by_word
        });
        words_of(name)
            .map(|word| by_word.get(word).map_or(&[][..], Vec::as_slice))
            .min_by_key(|found| found.len())
            .unwrap_or_default()
    }

    /// The resources from which this one takes its VPC, if it lies in none. That tells apart clusters of one name.
    pub fn placing(&self, at: Idx) -> &[Idx] {
        let of = |at: Idx| {
            // DNS records lie nowhere, and a zone may have thousands. Trust and traffic cross from VPC to VPC.
            let is_local = |&(relation, user): &(Relation, Idx)| {
                self[user].record().is_none()
                    && !matches!(relation, Relation::SendsTo | Relation::Trusts | Relation::OpensTo)
            };
            let owners = self.relations(at).filter(|(relation, _)| {
                matches!(relation, Relation::DiesWith | Relation::ChildOf | Relation::PartOf)
                    || self[at].kind.is_network()
            });
            self.related_to(at).filter(is_local).chain(owners).map(|(_, other)| other).collect()
        };
        &self.placing.get_or_init(|| self.all().map(of).collect())[at]
    }

    /// The VPC that it lies in.
    pub fn vpc_of(&self, at: Idx) -> Option<&str> {
        self.vpc_of[at].as_deref()
    }

    /// Whether it says that it serves only other regions.
    pub fn belongs_elsewhere(&self, at: Idx) -> bool {
        !self[at].regions.is_empty() && !self[at].regions.contains(&self.findings.region)
    }

    /// Whether a cluster in any region could own it: it is IAM or DNS, and does not say that it serves only this one.
    pub fn is_regionless(&self, at: Idx) -> bool {
        self[at].kind.global && self[at].regions != std::slice::from_ref(&self.findings.region)
    }

    pub fn in_vpc(&self, vpc: &str) -> &[Idx] {
        self.by_vpc.get(vpc).map_or(&[], Vec::as_slice)
    }

    /// What lies in a VPC, with the peerings that others have made to it.
    pub fn inside(&self, vpc: Idx) -> BTreeSet<Idx> {
        let within = self.in_vpc(&self[vpc].id).iter().copied();
        let peerings = self.related_to(vpc).map(|(_, from)| from).filter(|&from| self[from].kind.role == Role::Uplink);
        within.chain(peerings).filter(|&at| at != vpc).collect()
    }

    /// The relations in which this resource is A.
    pub fn relations(&self, at: Idx) -> impl Iterator<Item = (Relation, Idx)> + '_ {
        self.outward[at].iter().copied()
    }

    /// The relations in which this resource is B.
    pub fn related_to(&self, at: Idx) -> impl Iterator<Item = (Relation, Idx)> + '_ {
        self.inward[at].iter().copied()
    }

    /// The resources that this one has such a relation to.
    pub fn targets(&self, at: Idx, pick: impl Pick) -> impl Iterator<Item = Idx> {
        self.relations(at).filter(move |&(relation, _)| pick.picks(relation)).map(|(_, to)| to)
    }

    /// The resources that have such a relation to this one.
    pub fn sources(&self, at: Idx, pick: impl Pick) -> impl Iterator<Item = Idx> {
        self.related_to(at).filter(move |&(relation, _)| pick.picks(relation)).map(|(_, from)| from)
    }

    /// The resources whose delete always removes this one, such as a root volume's instance.
    pub fn owners(&self, at: Idx) -> impl Iterator<Item = Idx> + '_ {
        self.targets(at, Relation::DiesWith)
    }

    /// The instances that an interface is attached to.
    pub fn hosts(&self, at: Idx) -> impl Iterator<Item = Idx> + '_ {
        let hosts = self.sources(at, Relation::Needs).chain(self.owners(at));
        hosts.filter(move |&host| self[at].kind.role == Role::Interface && self[host].kind.role == Role::Instance)
    }

    /// What lies in the subnets whose route tables lead to this gateway.
    pub fn routed_through(&self, gateway: Idx) -> impl Iterator<Item = Idx> + '_ {
        let subnets = self.sources(gateway, Relation::RoutesTo).flat_map(|table| self.sources(table, Relation::Needs));
        subnets.flat_map(|subnet| self.sources(subnet, Relation::Needs))
    }

    /// The VPC that it lies in, if that was found.
    pub fn vpc_around(&self, at: Idx) -> Option<Idx> {
        self.find(self.vpc_of(at)?)
    }

    /// The resource of this kind that has this id or alias.
    pub fn named(&self, kind: &'static Kind, word: &str) -> &[Idx] {
        match self.by_id.get(word).filter(|&&at| self[at].kind == kind) {
            Some(at) => std::slice::from_ref(at),
            None => self.by_alias.get(&(kind.name, word.to_owned())).map_or(&[], Vec::as_slice),
        }
    }

    /// The stack that lists this resource, then the stack that that one is nested in, and so on.
    pub fn stacks_above(&self, at: Idx) -> impl Iterator<Item = Idx> + '_ {
        let above = |&inner: &Idx| self.targets(inner, Relation::is_member).next();
        std::iter::successors(above(&at), above).take(self.resources.len())
    }

    /// The reads that are part of this one and have no value, each with its failure or as not asked.
    pub fn missing(&self, read: &Read) -> Vec<(Read, Known<()>)> {
        let known = match (read, self.findings.reads.get(read)) {
            (Read::Users(kind), _) if kind.found != Found::BySearch => {
                return self.users(kind).iter().flat_map(|read| self.missing(read)).collect();
            }
            // Most lists give each resource's tags and links, and record a failure for one that they could not read.
            (Read::Tags(kind, _), Known::NotAsked) if !kind.is_listed_without_tags() => Known::Yes(()),
            (Read::Links(kind, _), Known::NotAsked) if !self.abilities(kind).reads_links => Known::Yes(()),
            (_, known) => known,
        };
        if known == Known::Yes(()) { Vec::new() } else { vec![(read.clone(), known)] }
    }

    fn users(&self, kind: &'static Kind) -> Vec<Read> {
        let ids = |kind| self.of_kind(kind).iter().map(|&at| self[at].id.clone());
        match kind.found {
            Found::Under(parent) => ids(parent).map(|id| Read::Children(kind, id)).chain([Read::All(parent)]).collect(),
            _ => ids(kind).map(|id| Read::Links(kind, id)).chain([Read::All(kind)]).collect(),
        }
    }

    /// Whether a read has shown that the other end of this link does not exist.
    pub fn shows_gone(&self, link: &Link) -> bool {
        // The tag search shows only what has the cluster's tags.
        link.kind.found != Found::Searched
            && self.resolve(link).is_empty()
            && self.findings.reads.has_value(&Read::ById(link.kind, link.other.clone()))
    }

    /// The kinds whose lists failed, so that a resource of theirs may exist and not be here.
    pub fn incomplete_kinds(&self) -> BTreeSet<&'static Kind> {
        self.findings.reads.failures().filter_map(|(read, ..)| read.listed_kind()).collect()
    }

    /// Whether this resource, which the scan did not find, may exist all the same.
    pub fn may_hide(&self, resource: &Resource) -> bool {
        let is_its_parent = |id| resource.links.iter().flat_map(|link| self.resolve(link)).any(|&at| self[at].id == id);
        self.findings.reads.failures().any(|(read, ..)| match read {
            Read::Children(kind, parent) => *kind == resource.kind && is_its_parent(parent.as_str()),
            _ => read.listed_kind() == Some(resource.kind),
        })
    }

    /// The failed reads that were meant to find the target's resources.
    pub fn failed_searches(&self) -> impl Iterator<Item = (&Read, &Failure)> {
        let searches = self.findings.reads.failures().filter(|(.., purpose)| *purpose == Purpose::Search);
        searches.map(|(read, failure, _)| (read, failure))
    }

    /// Whether a list has failed without which the tenants of a VPC cannot be seen.
    pub fn is_blind(&self) -> bool {
        self.failed_searches().any(|(read, _)| read.kind().is_none_or(Kind::is_guard))
    }

    /// Why this resource's tags could not be read, if that was tried in vain.
    pub fn tags_failure(&self, at: Idx) -> Option<Failure> {
        match self.findings.reads.get(&Read::Tags(self[at].kind, self[at].id.clone())) {
            Known::Failed(failure) => Some(failure),
            Known::Yes(()) | Known::NotAsked => None,
        }
    }
}

impl std::ops::Index<Idx> for Inventory {
    type Output = Rc<Resource>;

    fn index(&self, at: Idx) -> &Rc<Resource> {
        &self.resources[at]
    }
}
