//! Groups an inventory's resources into clusters, and tells for each who made it, whether it is live, and how old.
//!
//! Names are reused, so one leftover never dates or selects a whole cluster.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use jiff::Timestamp;

use super::Case;
use super::ownership::{self, Basis, Claim, Claims, namesakes};
use super::verdicts::{self, Member};
use super::{related, signs};
use crate::model::inventory::{Idx, Inventory};
use crate::model::kind::Role;
use crate::model::memory::Memory;
use crate::model::related::Related;
use crate::model::relation::Relation;
use crate::model::resource::{Data, Resource, State};
use crate::model::target::{OwnerTag, Target};
use crate::model::{approval, marks};

/// One cluster, or one of several that share a name.
#[derive(Clone, Debug)]
pub struct Cluster {
    pub target: Target,
    pub vpcs: BTreeSet<String>,
    /// What is its own, or claimed by it and another.
    pub members: Vec<Rc<Resource>>,
    /// What its run may delete besides, and what never dates or selects it: a resource that may be another cluster's of
    /// the same name, and whatever [`Cluster::with_related`] adds.
    may_also_go: Vec<Rc<Resource>>,
    /// The members that teardown may tag, by id.
    taggable: BTreeMap<String, Member>,
    /// Its control plane, which can be kept even if it has another cluster name too.
    pub keepable_plane: Option<Member>,
    /// The members that come and go with another, and are no instance.
    parts: BTreeSet<String>,
    /// What names one of its stacks as its origin. A survey opens no stack, so these may be members that it lacks.
    made_in_stacks: Vec<Rc<Resource>>,
    /// The members that lie in each VPC.
    by_vpc: BTreeMap<String, Vec<Rc<Resource>>>,
}

pub fn all(inventory: &Inventory) -> Vec<Cluster> {
    let mut clusters = Vec::new();
    for names in names(inventory) {
        let target = Target::cluster(names);
        let claims = claims_of(inventory, &target);
        if claims.vpcs().len() > 1 {
            let namesakes = claims.vpcs().iter().map(|vpc| Target { vpcs: [vpc.clone()].into(), ..target.clone() });
            clusters.extend(namesakes.map(|target| Cluster::find(inventory, target)));
        } else {
            clusters.push(Cluster::of(inventory, target, &claims));
        }
    }
    clusters
}

/// The cluster that claims this resource, or else one that it is tagged for, related to or in the way of.
pub fn likely_owner(inventory: &Inventory, at: Idx) -> Option<Target> {
    let (all, id) = (all(inventory), &inventory[at].id);
    let is_marked =
        |cluster: &&Cluster| inventory.marks(at).iter().any(|mark| cluster.target.reach.is_named(&mark.cluster));
    let is_related = |cluster: &&Cluster| {
        cluster
            .related(inventory)
            .iter()
            .any(|it| it.contents.iter().chain([&it.resource]).any(|inner| inner.id == *id))
    };
    let claiming = all.iter().find(|cluster| cluster.members.iter().any(|member| member.id == *id));
    let held = inventory.targets(at, Relation::is_holding).chain(inventory.vpc_around(at));
    let mut held = held.flat_map(|held| inventory.marks(held)).filter(|mark| !mark.shared).map(|mark| &mark.cluster);
    let by_contents =
        || inventory[at].weak_owner_names.first().or(held.next()).map(|name| Target::cluster(vec![name.clone()]));
    claiming
        .or_else(|| all.iter().find(is_marked))
        .or_else(|| all.iter().find(is_related))
        .map(|cluster| cluster.target.clone())
        .or_else(by_contents)
}

fn claims_of(inventory: &Inventory, target: &Target) -> Claims {
    ownership::claim(Case { inventory, target, memory: &Memory::default() })
}

/// Each cluster's names.
fn names(inventory: &Inventory) -> Vec<Vec<String>> {
    let mut all = BTreeSet::new();
    for at in inventory.all().filter(|&at| !inventory.belongs_elsewhere(at)) {
        let found = inventory.marks(at);
        let revealing = found.iter().filter(|mark| !(mark.is_second_name() && found.len() > 1));
        let related = inventory[at].tag(marks::RELATED).filter(|name| !name.is_empty());
        all.extend(
            revealing.map(|mark| mark.cluster.as_str()).chain(marks::holodeck_name(&inventory[at])).chain(related),
        );
    }
    let mut names: Vec<Vec<String>> = Vec::new();
    for pair in name_pairs(inventory) {
        if pair.iter().all(|name| all.contains(name)) {
            all.retain(|name| !pair.contains(name));
            names.push(pair.map(str::to_owned).into());
        }
    }
    names.extend(all.into_iter().map(|name| vec![name.to_owned()]));
    names.sort();
    names
}

/// The EKS name and the Cluster API name of each cluster that has both.
///
/// Cluster API puts both on the control plane and the subnets. If any machine has only the Cluster API name, the two
/// are separate clusters.
pub fn name_pairs(inventory: &Inventory) -> BTreeSet<[&str; 2]> {
    let mut pairs = BTreeSet::new();
    for at in inventory.all().filter(|&at| matches!(inventory[at].kind.role, Role::ControlPlane | Role::Subnet)) {
        let owned = || inventory.marks(at).iter().filter(|mark| !mark.shared);
        let Some(second) = owned().find(|mark| mark.beats_shared()) else { continue };
        let first = owned().find(|mark| mark.cluster != second.cluster);
        pairs.extend(first.map(|first| [first.cluster.as_str(), second.cluster.as_str()]));
    }
    pairs.retain(|[first, second]| {
        let runs = |&&at: &&Idx| matches!(inventory[at].kind.role, Role::Instance | Role::ControlPlane);
        let mut machines = inventory.mentioning(second).iter().filter(runs);
        machines.all(|&machine| inventory.marks(machine).iter().any(|mark| mark.cluster == *first))
    });
    pairs
}

/// A backup policy goes on making snapshots of a dead cluster's volumes.
fn has_a_firm_date(resource: &Resource) -> bool {
    resource.data != Some(Data::Backup) && !resource.has_a_moving_date()
}

impl Cluster {
    pub fn find(inventory: &Inventory, target: Target) -> Self {
        let claims = claims_of(inventory, &target);
        Self::of(inventory, target, &claims)
    }

    pub fn of(inventory: &Inventory, target: Target, claims: &Claims) -> Self {
        // If another cluster has the same name, a resource outside any VPC may be either's. It must not date this one.
        let is_placed = |at: Idx| claims.namesake_vpcs().is_empty() || !namesakes::homes(inventory, at).is_empty();
        let own = claims.all().filter(|&at| {
            matches!(claims.claim(at), Some(Claim::Ours(_) | Claim::Contested(_)))
                && (is_placed(at) || marks::is_kept(&inventory[at]))
        });
        let mut cluster = Self {
            target,
            vpcs: claims.vpcs().clone(),
            members: Vec::new(),
            may_also_go: claims.ours().filter(|&at| !is_placed(at)).map(|at| inventory[at].clone()).collect(),
            taggable: BTreeMap::new(),
            keepable_plane: None,
            by_vpc: BTreeMap::new(),
            parts: BTreeSet::new(),
            made_in_stacks: Vec::new(),
        };
        let kept_plumbing = claims.withheld().keys().filter(|&&at| marks::is_kept(&inventory[at]));
        for at in own.chain(kept_plumbing.copied()) {
            cluster.members.push(inventory[at].clone());
            cluster.made_in_stacks.extend(inventory.sources(at, Relation::MadeIn).map(|made| inventory[made].clone()));
            if inventory.owners(at).next().is_some() && inventory[at].kind.role != Role::Instance {
                cluster.parts.insert(inventory[at].id.clone());
            }
            cluster.taggable.extend(verdicts::member(claims, inventory, at).map(|member| (member.id.clone(), member)));
            if inventory[at].kind.role == Role::ControlPlane {
                cluster.keepable_plane = verdicts::keepable(claims, inventory, at);
            }
            if let Some(vpc) = inventory.vpc_of(at) {
                cluster.by_vpc.entry(vpc.to_owned()).or_default().push(inventory[at].clone());
            }
        }
        cluster
    }

    /// Adds what `--with-related` would take. If nothing of its own is left, those become its members.
    pub fn with_related(mut self, inventory: &Inventory) -> Self {
        let case = Case { inventory, target: &self.target, memory: &Memory::default() };
        let claims = ownership::claim_with(case, &related::choose(case, &ownership::claim(case)).taken);
        if self.members.is_empty() {
            return Self::of(inventory, self.target.clone(), &claims);
        }
        let related = claims.ours().filter(|&at| claims.basis(claims.root_of(at)) == Some(Basis::Related));
        self.may_also_go.extend(related.map(|at| inventory[at].clone()));
        self
    }

    pub fn all_that_would_go(&self) -> impl Iterator<Item = &Rc<Resource>> {
        self.members.iter().chain(&self.may_also_go)
    }

    pub fn related(&self, inventory: &Inventory) -> Vec<Related> {
        let case = Case { inventory, target: &self.target, memory: &Memory::default() };
        let claims = ownership::claim(case);
        related::list(case, &claims, &signs::find(case, &claims), &related::choose(case, &claims))
    }

    /// The first of these tag keys that it has, and its value. Its control plane, VPC and instances are asked first.
    pub fn owner_tag(&self, keys: &[impl AsRef<str>]) -> Option<OwnerTag> {
        let found = self.anchors().into_iter().chain(&self.members).find_map(|member| marks::owner_tag(member, keys));
        found.map(|(key, value)| OwnerTag {
            key: key.clone(),
            value: value.clone(),
            speaks_for_cluster: self.bears(key, value),
        })
    }

    pub fn owner(&self, keys: &[String]) -> Option<&str> {
        self.anchors().into_iter().chain(&self.members).find_map(|member| marks::owner_of(member, keys))
    }

    pub fn kept_by(&self) -> impl Iterator<Item = &Rc<Resource>> {
        self.members.iter().filter(|member| marks::is_kept(member))
    }

    pub fn name(&self) -> &str {
        self.target.names().first().map_or("", String::as_str)
    }

    /// Proofs for those of these members that may be tagged, each once.
    pub fn taggable<'a>(&self, members: impl IntoIterator<Item = &'a Rc<Resource>>) -> Vec<Member> {
        let ids: BTreeSet<&String> = members.into_iter().map(|member| &member.id).collect();
        ids.into_iter().filter_map(|id| self.taggable.get(id).cloned()).collect()
    }

    fn playing(&self, role: Role) -> impl Iterator<Item = &Rc<Resource>> {
        self.members.iter().filter(move |member| member.kind.role == role)
    }

    fn running(&self) -> impl Iterator<Item = &Rc<Resource>> {
        self.playing(Role::Instance).filter(|instance| instance.state == State::Running)
    }

    pub fn is_live(&self) -> bool {
        self.playing(Role::ControlPlane).chain(self.running()).next().is_some()
    }

    /// Whether it has a control plane or an instance, be that stopped.
    pub fn has_machines(&self) -> bool {
        self.playing(Role::ControlPlane).chain(self.playing(Role::Instance)).next().is_some()
    }

    /// Whether only IAM and DNS, which every region's scan shows, have anything with its name.
    pub fn is_only_global(&self, inventory: &Inventory) -> bool {
        if self.members.is_empty() {
            return inventory.mentioning(self.name()).iter().all(|&at| inventory.is_regionless(at));
        }
        self.members.iter().filter_map(|member| inventory.find(&member.id)).all(|at| inventory.is_regionless(at))
    }

    /// The members that stand for the whole cluster: its control plane, VPC and instances. If it has none, all do.
    pub fn anchors(&self) -> Vec<&Rc<Resource>> {
        let anchors: Vec<_> =
            [Role::ControlPlane, Role::Vpc, Role::Instance].into_iter().flat_map(|role| self.playing(role)).collect();
        if anchors.is_empty() { self.members.iter().collect() } else { anchors }
    }

    /// Its security groups, scaling groups and launch templates, which last while its nodes are replaced.
    fn lasting(&self) -> impl Iterator<Item = &Rc<Resource>> {
        self.members.iter().filter(|member| {
            let is_template = !member.kind.global && member.kind.linked_kinds(Relation::Carries).next().is_some();
            (is_template || matches!(member.kind.role, Role::Group | Role::Launcher))
                && member.kind.taggable
                && !member.built_in
                && !marks::is_controller_made(member)
        })
    }

    /// Where a tag about the whole cluster is put, the longest-lived first.
    pub fn tag_bearers(&self) -> Vec<&Rc<Resource>> {
        self.heads().chain(self.lasting()).chain(self.anchors()).collect()
    }

    fn heads(&self) -> impl Iterator<Item = &Rc<Resource>> {
        self.playing(Role::ControlPlane).chain(self.playing(Role::Vpc))
    }

    /// Whether it has the tag, or had it on machines that an earlier run has deleted.
    pub fn bears(&self, key: &str, value: &str) -> bool {
        self.has_tag(key, value) || self.approved(&approval::word_for(key, value)).is_some()
    }

    /// Whether the tag speaks for the whole cluster.
    fn has_tag(&self, key: &str, value: &str) -> bool {
        let has = |member: &Rc<Resource>| member.tag(key) == Some(value);
        let differs = |member: &Rc<Resource>| member.tag(key).is_some_and(|its| its != value);
        if let Some(plane) = self.playing(Role::ControlPlane).next() {
            // Nodes come and go, and one pool's tags say nothing of the others.
            !differs(plane) && self.heads().any(has)
        } else if self.has_machines() {
            self.heads().any(has) || self.playing(Role::Instance).all(has)
        } else {
            self.anchors().into_iter().any(has) && !self.members.iter().any(differs)
        }
    }

    /// When it was approved, if only that record stands in for one of these tags.
    pub fn approved_in_place_of(&self, tags: &[(String, String)]) -> Option<Timestamp> {
        let lost = tags.iter().filter(|(key, value)| !self.has_tag(key, value));
        lost.filter_map(|(key, value)| self.approved(&approval::word_for(key, value))).min()
    }

    /// When an earlier run approved this very cluster with the word: its VPC has the record, and no machine is newer.
    pub fn approved(&self, word: &str) -> Option<Timestamp> {
        // A VPC that is kept for a member's sake gets no record.
        let vpc = if self.kept_by().next().is_none() { self.playing(Role::Vpc).next() } else { None };
        let bearers =
            self.members.iter().chain(&self.made_in_stacks).filter(|member| vpc.is_none_or(|vpc| vpc.id == member.id));
        let at = bearers.filter_map(|member| approval::recorded_at(member, word)).max()?;
        let mut machines = self.members.iter().filter(|member| member.kind.is_machine());
        machines.all(|machine| machine.created <= Some(at)).then_some(at)
    }

    /// Whether enough of the cluster passes the test for it to hold of the whole. One old leftover is never enough.
    pub fn is_spoken_for(&self, by: impl Fn(&Resource) -> bool) -> bool {
        if self.heads().any(|head| by(head)) {
            return true;
        }
        if self.playing(Role::ControlPlane).next().is_some() {
            return false; // Nodes do not speak for a control plane.
        }
        // A new cluster of the same name would have brought a group or template of its own.
        let by_all_that_lasts = self.lasting().next().is_some() && self.lasting().all(|member| by(member));
        let is_peer = |anchor: &&Rc<Resource>| {
            !matches!(anchor.kind.role, Role::ControlPlane | Role::Vpc)
                && anchor.kind.taggable
                && !self.parts.contains(&anchor.id)
        };
        let peers: Vec<_> = self.anchors().into_iter().filter(is_peer).collect();
        let by_most_peers = peers.iter().filter(|peer| by(peer)).count() * 2 > peers.len();
        by_most_peers || (by_all_that_lasts && self.heads().next().is_none())
    }

    /// When a live cluster started: the creation time of its control plane, or else of its oldest running instance.
    ///
    /// One old instance may be a leftover, so among several the second oldest date of the cluster counts.
    fn started(&self) -> Option<Timestamp> {
        let oldest = self.oldest_machine();
        if self.playing(Role::ControlPlane).next().is_some() || self.running().nth(1).is_none() {
            return oldest;
        }
        let is_witness = |member: &&Rc<Resource>| {
            matches!(member.kind.role, Role::Network | Role::Balancing | Role::Launcher | Role::Stack)
        };
        let mut dates: Vec<Timestamp> =
            self.running().chain(self.members.iter().filter(is_witness)).filter_map(|member| member.created).collect();
        dates.sort_unstable();
        oldest.map(|oldest| dates.get(1).map_or(oldest, |&second| second.max(oldest)))
    }

    fn oldest_machine(&self) -> Option<Timestamp> {
        self.playing(Role::ControlPlane)
            .next()
            .map_or_else(|| self.running().map(|instance| instance.created).min().flatten(), |plane| plane.created)
    }

    /// By AWS's own dates. None if nothing is dated.
    pub fn created(&self) -> Option<Timestamp> {
        if self.is_live() {
            return self.started();
        }
        let newest_where = |is_firm: bool| {
            self.members
                .iter()
                .filter(|member| has_a_firm_date(member) == is_firm)
                .filter_map(|member| member.created)
                .max()
        };
        newest_where(true).or_else(|| newest_where(false))
    }

    /// Whether it is known to be newer than this time.
    pub fn is_born_after(&self, time: Timestamp) -> bool {
        let has_only_moving_dates = self.members.iter().all(|it| it.created.is_none() || !has_a_firm_date(it));
        self.born() > Some(time) && !(has_only_moving_dates && self.born() == self.created())
    }

    /// The leftovers that only `teardown:first-seen` can date. They may be a cluster that is still being created.
    pub fn undated(&self) -> Vec<&Rc<Resource>> {
        if self.is_live() {
            return Vec::new();
        }
        let mut undated = Vec::new();
        // What lies in a VPC where nothing has a date ages with that VPC, or by itself if the VPC is borrowed.
        for inside in self.by_vpc.values().filter(|inside| inside.iter().all(|member| member.created.is_none())) {
            match inside.iter().find(|member| member.kind.role == Role::Vpc) {
                Some(vpc) => undated.push(vpc),
                None => undated.extend(inside),
            }
        }
        let has_no_date_at_all = undated.is_empty() && self.created().is_none();
        if has_no_date_at_all {
            undated.extend(&self.members);
        }
        undated.retain(|member| member.kind.taggable);
        undated
    }

    /// The time from which its age counts, `teardown:first-seen` tags included. None while that is unknown.
    pub fn born(&self) -> Option<Timestamp> {
        let tags =
            self.undated().into_iter().map(|member| member.tag(marks::FIRST_SEEN)?.trim().parse::<Timestamp>().ok());
        tags.collect::<Option<Vec<_>>>()?.into_iter().chain(self.created()).max()
    }

    pub fn monthly_usd(&self) -> f64 {
        self.members.iter().fold(0.0, |sum, member| sum + member.monthly_usd)
    }

    /// The tool that made the cluster, going by its tags. The most specific match wins.
    pub fn creator(&self) -> &'static str {
        let any_key = |part: &str| self.members.iter().any(|member| member.tags.keys().any(|key| key.contains(part)));
        // OpenShift's installer writes no tag of its own, but always these names.
        let installers =
            ["-master-profile", "-master-role", "-master-0", "-int"].map(|suffix| format!("{}{suffix}", self.name()));
        let has_installers_names = self
            .members
            .iter()
            .filter_map(|member| member.label())
            .any(|label| installers.iter().any(|name| name == label));
        let signs = [
            ("holodeck", self.members.iter().any(|member| marks::holodeck_name(member).is_some())),
            ("eksctl", any_key("eksctl.")),
            ("OpenShift", any_key("openshift") || any_key(marks::ROSA_ID) || has_installers_names),
            ("Cluster API", any_key(marks::CLUSTER_API_PREFIX)),
            ("Gardener", self.name().starts_with("shoot-")),
            ("Kubermatic", any_key("system/cluster")),
            ("EKS", self.playing(Role::ControlPlane).next().is_some() || any_key("eks:")),
            ("kOps", any_key("kops.k8s.io/") || any_key("k8s.io/etcd/") || any_key("KubernetesCluster")),
        ];
        signs.into_iter().find(|(_, seen)| *seen).map_or("unknown", |(tool, _)| tool)
    }
}
