//! What one scan of a region found, indexed. It knows no target, so one can serve a whole sweep.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use super::failure::Failure;
use super::kind::{Kind, Role};
use super::marks::{self, Mark};

use super::related::words_of;
use super::relation::{Meaning, Places, Relation, Sense};
use super::resource::{Link, Resource};

/// A resource's place in one inventory.
pub type Idx = usize;

/// Why a kind's list may be missing members.
#[derive(Clone, Debug)]
pub enum Gap {
    Failed(Failure),
    /// Left out by `--only` or `--skip`.
    Skipped,
    /// Slow to list, and not listed yet.
    Pending,
}

/// The raw results of a scan.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    pub resources: BTreeMap<String, Rc<Resource>>,
    pub gaps: BTreeMap<&'static str, (&'static Kind, Gap)>,
    /// Cluster name -> another region that has a cluster of that name.
    pub elsewhere: BTreeMap<String, String>,
    /// The regions in which that could not be found out. None: all of them.
    pub unread_regions: Vec<(Option<String>, Failure)>,
    /// Kinds that were read only to find users of what is ours, in vain.
    pub unseen_users: BTreeMap<&'static str, (&'static Kind, Failure)>,
    /// Reads that were made only to find what is related, in vain.
    pub unseen_related: Vec<Failure>,
    /// Bulk reads that failed, so that their resources were read one by one.
    pub slow_reads: Vec<Failure>,
    /// What a search for the cluster's name has led to.
    pub lookalikes: BTreeMap<String, &'static Kind>,
    /// The other clusters that this search showed. None if it was not made.
    pub longer_names: Option<BTreeSet<String>>,
}

#[derive(Debug, Default)]
pub struct Inventory {
    pub findings: Findings,
    resources: Vec<Rc<Resource>>,
    marks: Vec<Vec<Mark>>,
    by_id: HashMap<String, Idx>,
    by_alias: HashMap<(&'static str, String), Vec<Idx>>,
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
            for alias in &resource.aliases {
                self.by_alias.entry((resource.kind.name, alias.clone())).or_default().push(at);
            }
            let marked = self.marks[at].iter().map(|mark| mark.cluster.as_str());
            let answering = resource.answers_to.iter().map(String::as_str);
            for cluster in marked.chain(answering).chain(marks::holodeck_name(resource)) {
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
            let vpc = resource.vpc.as_deref().and_then(|vpc| self.find(vpc));
            if let Some(vpc) = vpc.filter(|&vpc| vpc != at && !in_subnet) {
                relations.push((at, if resource.built_in { Relation::DiesWith } else { Relation::Needs }, vpc));
            }
        }
        relations.extend(self.implicit_routes());
        // Both ends often tell of the same relation.
        relations.sort_unstable_by_key(|&(from, relation, to)| (from, to, relation));
        relations.dedup();
        for (from, relation, to) in relations {
            self.outward[from].push((relation, to));
            self.inward[to].push((relation, from));
        }
    }

    /// A subnet with no route table of its own uses its VPC's main one.
    fn implicit_routes(&self) -> Vec<(Idx, Relation, Idx)> {
        let routing = |at: &Idx| self[*at].built_in && self[*at].links_out(Meaning::is_route).next().is_some();
        let mains: HashMap<&str, Idx> =
            self.all().filter(routing).filter_map(|at| Some((self[at].vpc.as_deref()?, at))).collect();
        let Some(&main) = mains.values().next() else { return Vec::new() };
        let tables = self.resources.iter().filter(|resource| resource.kind == self[main].kind);
        let associated: BTreeSet<&String> =
            tables.flat_map(|table| table.links_in(Meaning::is_need)).map(|link| &link.other).collect();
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

    pub fn find(&self, id: &str) -> Option<Idx> {
        self.by_id.get(id).copied()
    }

    pub fn resolve(&self, link: &Link) -> &[Idx] {
        self.named(link.kind, &link.other)
    }

    pub fn marks(&self, at: Idx) -> &[Mark] {
        &self.marks[at]
    }

    /// Whatever bears this cluster's name in a mark of any sort.
    pub fn mentioning(&self, cluster: &str) -> &[Idx] {
        self.by_cluster.get(cluster).map_or(&[], Vec::as_slice)
    }

    /// Every name that a mark bears.
    pub fn cluster_names(&self) -> impl Iterator<Item = &String> {
        self.by_cluster.keys()
    }

    /// All that may have this name in a name, tag or parameter: whatever has its rarest word.
    pub fn maybe_named(&self, name: &str) -> &[Idx] {
        let by_word = self.by_word.get_or_init(|| {
            let mut by_word: HashMap<String, Vec<Idx>> = HashMap::new();
            for (at, resource) in self.resources.iter().enumerate() {
                let values = resource.tags.values().chain(resource.facts.parameters.values()).map(String::as_str);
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

    /// Those whose VPC tells where this one belongs, if it lies in none.
    pub fn placing(&self, at: Idx) -> &[Idx] {
        let of = |at: Idx| {
            // A DNS record lies nowhere and leads only back to its zone, which may have thousands.
            let may_place = |user: Idx| self[user].kind.taggable || !self[user].kind.global;
            let users =
                self.related_to(at).filter(|&(meaning, user)| meaning.places != Places::Neither && may_place(user));
            let owners =
                self.relations(at).filter(|(meaning, _)| meaning.places == Places::Both || self[at].kind.is_network());
            users.chain(owners).map(|(_, other)| other).collect()
        };
        &self.placing.get_or_init(|| self.all().map(of).collect())[at]
    }

    /// The VPC that it lies in.
    pub fn vpc_of(&self, at: Idx) -> Option<&str> {
        self.vpc_of[at].as_deref()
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
    pub fn relations(&self, at: Idx) -> impl Iterator<Item = (Meaning, Idx)> + '_ {
        self.outward[at].iter().map(|&(relation, to)| (relation.meaning(), to))
    }

    /// The relations in which this resource is B.
    pub fn related_to(&self, at: Idx) -> impl Iterator<Item = (Meaning, Idx)> + '_ {
        self.inward[at].iter().map(|&(relation, from)| (relation.meaning(), from))
    }

    /// Each B of this A.
    pub fn targets(&self, at: Idx, sense: Sense) -> impl Iterator<Item = Idx> + '_ {
        self.relations(at).filter(move |&(meaning, _)| sense(meaning)).map(|(_, to)| to)
    }

    /// Each A of this B.
    pub fn sources(&self, at: Idx, sense: Sense) -> impl Iterator<Item = Idx> + '_ {
        self.related_to(at).filter(move |&(meaning, _)| sense(meaning)).map(|(_, from)| from)
    }

    /// What it cannot be parted from, such as a root volume's instance.
    pub fn owners(&self, at: Idx) -> impl Iterator<Item = Idx> + '_ {
        self.targets(at, Meaning::is_inseparable)
    }

    /// The instances that an interface is attached to.
    pub fn hosts(&self, at: Idx) -> impl Iterator<Item = Idx> + '_ {
        let hosts = self.sources(at, Meaning::is_need).chain(self.owners(at));
        hosts.filter(move |&host| self[at].kind.role == Role::Interface && self[host].kind.role == Role::Instance)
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

    pub fn gap(&self, kind: &Kind) -> Option<&Gap> {
        self.findings.gaps.get(kind.name).map(|(_, gap)| gap)
    }

    pub fn failed_lists(&self) -> impl Iterator<Item = (&'static Kind, &Failure)> {
        self.findings.gaps.values().filter_map(|(kind, gap)| match gap {
            Gap::Failed(failure) => Some((*kind, failure)),
            Gap::Skipped | Gap::Pending => None,
        })
    }

    pub fn is_blind(&self) -> bool {
        self.failed_lists().any(|(kind, _)| kind.is_guard())
    }

    pub fn pending_lists(&self) -> impl Iterator<Item = &'static Kind> {
        self.findings.gaps.values().filter(|(_, gap)| matches!(gap, Gap::Pending)).map(|(kind, _)| *kind)
    }

    pub fn is_pending(&self) -> bool {
        self.pending_lists().next().is_some()
    }
}

impl std::ops::Index<Idx> for Inventory {
    type Output = Rc<Resource>;

    fn index(&self, at: Idx) -> &Rc<Resource> {
        &self.resources[at]
    }
}

impl FromIterator<Resource> for Inventory {
    fn from_iter<I: IntoIterator<Item = Resource>>(resources: I) -> Self {
        let resources = resources.into_iter().map(|resource| (resource.id.clone(), Rc::new(resource))).collect();
        Self::new(Findings { resources, ..Findings::default() })
    }
}
