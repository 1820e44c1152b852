//! The two signs that make a resource related: the cluster used it, or it bears the cluster's name.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use crate::model::detail::Detail;
use crate::model::inventory::{Idx, Inventory};
use crate::model::kind::{Found, Role};
use crate::model::marks;
use crate::model::related::{Connection, Naming, has_whole_words, stem_of};
use crate::model::relation::Relation;
use crate::model::resource::{Resource, State};
use crate::model::target::Reach;
use crate::rules::ownership::{Claim, Claims};
use crate::rules::{Case, dns};

#[derive(Debug, Default)]
pub struct Signs {
    pub connected: BTreeMap<Idx, Connection>,
    pub named: BTreeMap<Idx, Naming>,
    /// For each resource that is connected only through a VPC's gateways and route tables, that VPC.
    pub through_vpc: BTreeMap<Idx, Idx>,
}

impl Signs {
    pub fn has(&self, at: Idx) -> bool {
        self.connected.contains_key(&at) || self.named.contains_key(&at)
    }

    pub fn all(&self) -> BTreeSet<Idx> {
        self.connected.keys().chain(self.named.keys()).copied().collect()
    }
}

/// Whether A's cluster depends on B.
pub fn is_dependency(relation: Relation) -> bool {
    (relation.is_use() && !matches!(relation, Relation::Admits | Relation::UsesShared))
        || relation == Relation::RoutesTo
        || relation.is_in_stack()
}

/// The plainest way in which the resource has the cluster's name.
pub fn naming(resource: &Resource, reach: &Reach) -> Option<Naming> {
    let mut planes = resource.links_in(Relation::MemberOf).filter(|link| link.kind.role == Role::ControlPlane);
    if planes.any(|plane| reach.is_named(&plane.other)) {
        return Some(Naming::MadeCluster);
    }
    if resource.tag(marks::RETAINED).is_some() && resource.tag(marks::RELATED).is_some_and(|it| reach.is_named(it)) {
        return Some(Naming::RetainedByItsStack);
    }
    reach
        .name_stems()
        .iter()
        .chain(&reach.names)
        .filter_map(|name| naming_by(resource, name))
        .max_by_key(Naming::is_deliberate)
}

/// Whether the resource is named for the cluster, and does not only happen to hold its name.
pub fn is_named_for(resource: &Resource, reach: &Reach) -> bool {
    naming(resource, reach).is_some_and(|naming| naming.is_deliberate())
}

fn naming_by(resource: &Resource, cluster: &str) -> Option<Naming> {
    if let Some(name) = resource.names().find(|name| has_whole_words(name, cluster)) {
        return Some(Naming::Name(name.to_owned()));
    }
    let is_the_name = |(key, value): &(&String, &String)| *value == cluster && !key.starts_with("teardown:");
    let parameters = resource.stack().into_iter().flat_map(|stack| &stack.parameters).filter(is_the_name);
    let parameters = parameters.map(|(key, value)| Naming::Parameter { key: key.clone(), value: value.clone() });
    let tags = resource
        .tags
        .iter()
        .filter(is_the_name)
        .map(|(key, value)| Naming::Tag { key: key.clone(), value: value.clone() });
    tags.chain(parameters).max_by_key(Naming::is_deliberate)
}

/// The clusters whose names contain one of ours, as `dev-2` contains `dev`.
pub fn longer_names<'a>(ours: &[String], clusters: impl IntoIterator<Item = &'a String>) -> BTreeSet<String> {
    let is_longer = |other: &&String| !ours.contains(other) && ours.iter().any(|name| has_whole_words(other, name));
    clusters.into_iter().filter(is_longer).cloned().collect()
}

/// The other clusters whose names contain the target's. A resource that has such a name is not named for the target.
pub fn longer_than_target(case: Case) -> BTreeSet<String> {
    let Case { inventory, target, memory } = case;
    let searched = memory.longer_names.iter().flatten().chain(&inventory.findings.longer_names);
    let others = inventory.cluster_names().chain(searched).filter(|name| !target.reach.is_named(name));
    let others: Vec<String> = others.map(|name| stem_of(name).to_owned()).collect();
    longer_names(&target.reach.name_stems(), &others)
}

pub fn find(case: Case, claims: &Claims) -> Signs {
    let longer = longer_than_target(case);
    let mut finder = Finder { case, claims, longer, signs: Signs::default(), queue: VecDeque::new() };
    finder.by_name();
    finder.by_named_roles();
    finder.by_openshift_names();
    finder.by_use();
    finder.by_plumbing();
    finder.by_named_stacks();
    finder.by_reference();
    finder.signs
}

/// A stack's members, by its own list or by their tags.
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
            || self.longer.iter().any(|longer| naming_by(resource, longer).is_some());
        let is_unclaimed = match self.claims.claim(at) {
            // An unclaimed resource with our ownership tag belongs to another cluster of the same name.
            None => inventory.marks(at).is_empty(),
            Some(claim) => *claim == Claim::Borrowed,
        };
        let is_in_a_namesakes_vpc = inventory.vpc_of(at).is_some_and(|vpc| self.claims.namesake_vpcs().contains(vpc));
        let is_ours_to_keep = resource.tag(marks::SNAPSHOT_OF).is_some();
        // A machine in another region, or an IAM group, is only ever shown as a holder.
        let is_scanned = inventory.findings.kinds.contains_key(resource.kind);
        is_unclaimed
            && is_scanned
            && !is_anothers
            && !is_in_a_namesakes_vpc
            && !is_ours_to_keep
            && resource.untouchable.is_none()
            && !inventory.belongs_elsewhere(at)
            && resource.state != State::Deleting
    }

    fn by_name(&mut self) {
        let Case { inventory, target, .. } = self.case;
        let stems = target.reach.name_stems();
        let stacks = inventory.kinds_playing(Role::Stack).flat_map(|kind| inventory.of_kind(kind));
        for &at in stems.iter().flat_map(|stem| inventory.maybe_named(stem)).chain(stacks) {
            let (true, Some(naming)) = (self.may_be_related(at), naming(&inventory[at], &target.reach)) else {
                continue;
            };
            if naming == Naming::MadeCluster {
                self.signs.named.extend(inventory.stacks_above(at).map(|stack| (stack, Naming::MadeCluster)));
            }
            self.signs.named.entry(at).or_insert(naming);
        }
    }

    /// An issuer that only the roles with the cluster's name trust may be the cluster's, as ROSA's is.
    fn by_named_roles(&mut self) {
        let (inventory, named) = (self.case.inventory, self.signs.named.clone());
        let is_named = |role: Idx| named.get(&role).is_some_and(Naming::is_deliberate);
        for &role in named.keys() {
            for issuer in inventory.targets(role, Relation::Trusts) {
                let has_cluster = inventory.targets(issuer, Relation::PartOf).next().is_some();
                if !has_cluster
                    && inventory.sources(issuer, Relation::Trusts).all(is_named)
                    && self.may_be_related(issuer)
                {
                    self.signs.named.entry(issuer).or_insert_with(|| Naming::IssuerOf(inventory[role].to_string()));
                }
            }
        }
    }

    /// A later OpenShift cluster may use the same DNS names, so only a record whose load balancer has gone counts.
    fn by_openshift_names(&mut self) {
        let Case { inventory, target, .. } = self.case;
        for name in target.names().iter().filter_map(|id| dns::openshift_name(id)) {
            for &at in inventory.maybe_named(name) {
                let host = inventory[at].api_name();
                let is_its = dns::is_openshift_endpoint(host, name);
                if is_its && dns::leads_to_dead_balancers(inventory, &inventory[at]) && self.may_be_related(at) {
                    self.signs.named.entry(at).or_insert_with(|| Naming::Name(host.to_owned()));
                }
            }
        }
    }

    fn connect(&mut self, at: Idx, connection: impl FnOnce() -> Connection) {
        if !self.signs.connected.contains_key(&at) && self.may_be_related(at) {
            self.signs.connected.insert(at, connection());
            self.queue.push_back(at);
        }
    }

    fn by_use(&mut self) {
        let (Case { inventory, memory, .. }, claims) = (self.case, self.claims);
        claims.borrowed().for_each(|at| self.connect(at, || Connection::Lent));
        self.queue.extend(claims.ours());
        self.spread();
        for (id, (_, connection)) in &memory.related {
            if let (Some(at), Some(connection)) =
                (inventory.find(id), connection.as_ref().filter(|connection| connection.is_dependence()))
            {
                self.connect(at, || connection.clone());
            }
        }
        for name in self.case.target.names() {
            let tagged =
                inventory.mentioning(name).iter().filter(|&&at| inventory[at].tag(marks::RELATED) == Some(name));
            tagged.for_each(|&at| self.connect(at, || Connection::Tagged));
        }
        self.spread();
    }

    /// Last, and without spreading, because the cluster depends on none of these.
    fn by_reference(&mut self) {
        let Case { inventory, target, memory } = self.case;
        for role in self.claims.ours().flat_map(|entry| inventory.targets(entry, Relation::Admits)) {
            self.connect(role, || Connection::Admitted);
        }
        for (id, (_, connection)) in &memory.related {
            inventory
                .find(id)
                .into_iter()
                .zip(connection.clone())
                .for_each(|(at, connection)| self.connect(at, || connection));
        }
        let unknown =
            inventory.kinds().filter(|kind| kind.found == Found::Searched).flat_map(|kind| inventory.of_kind(kind));
        for &at in target.names().iter().flat_map(|name| inventory.maybe_named(name)).chain(unknown) {
            let scraped =
                if let Detail::Scraper { cluster } = &inventory[at].detail { Some(cluster.as_str()) } else { None };
            if scraped.or(marks::capability_cluster(&inventory[at].tags)).is_some_and(|it| target.reach.is_named(it)) {
                self.connect(at, || Connection::RefersToCluster);
            }
        }
    }

    fn spread(&mut self) {
        let inventory = self.case.inventory;
        while let Some(at) = self.queue.pop_front() {
            let it = || inventory[at].to_string();
            if inventory[at].kind.role == Role::Uplink {
                continue; // The network at its other end is not the cluster's.
            }
            if let Some(vpc) = inventory.vpc_around(at) {
                self.connect(vpc, || Connection::Holds(it()));
            }
            for (relation, other) in inventory.relations(at).filter(|&(relation, _)| is_dependency(relation)) {
                self.connect(other, || {
                    if relation.is_in_stack() { Connection::Holds(it()) } else { Connection::UsedBy(it()) }
                });
            }
            // The roles that trust a provider such as GitHub's are not the cluster's, whoever made that provider.
            if self.claims.is_ours(at) && inventory.sources(at, Relation::UsesShared).next().is_none() {
                inventory
                    .sources(at, Relation::Trusts)
                    .for_each(|role| self.connect(role, || Connection::Trusts(it())));
            }
            self.connect_records(at);
        }
    }

    fn connect_records(&mut self, at: Idx) {
        let inventory = self.case.inventory;
        for record in inventory.sources(at, Relation::PointsAt) {
            self.connect(record, || Connection::LeadsTo(inventory[at].to_string()));
        }
    }

    /// Connects the gateways and addresses of each VPC that the cluster used, since they cost money too.
    fn by_plumbing(&mut self) {
        let inventory = self.case.inventory;
        let vpcs: Vec<Idx> =
            self.signs.connected.keys().copied().filter(|&at| inventory[at].kind.role == Role::Vpc).collect();
        for vpc in vpcs {
            let before: BTreeSet<Idx> = self.signs.connected.keys().copied().collect();
            self.queue.extend(inventory.inside(vpc).into_iter().filter(|&at| inventory[at].kind.is_network()));
            self.spread();
            let of_plumbing = |at: Idx| {
                let mut users = inventory.sources(at, is_dependency).peekable();
                users.peek().is_some()
                    && users
                        .all(|user| inventory[user].kind.is_network() || inventory[user].kind.role == Role::Interface)
                    && inventory.sources(at, is_dependency).any(|user| inventory.vpc_around(user) == Some(vpc))
            };
            let reached = self.signs.connected.keys().filter(|&&at| !before.contains(&at) || of_plumbing(at));
            self.signs.through_vpc.extend(reached.filter(|&&at| at != vpc).map(|&at| (at, vpc)));
        }
    }

    /// Connects the DNS records that point at the members of a stack with the cluster's name.
    fn by_named_stacks(&mut self) {
        let inventory = self.case.inventory;
        let stacks = self.signs.named.keys().filter(|&&at| inventory[at].kind.role == Role::Stack);
        let all: BTreeSet<Idx> = stacks.flat_map(|&stack| members(inventory, stack)).collect();
        for member in all {
            self.connect_records(member);
        }
    }
}
