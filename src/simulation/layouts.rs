//! Whole clusters, and random accounts made of them. Labels are written from the documented rules.

use fastrand::Rng;

use super::builder::{Builder, Fate, Pairs};
use crate::model::marks;
use crate::model::relation::Relation;
use crate::model::resource::{Data, Protection};
use crate::model::target::{DataPolicy, Target};
use crate::simulation::kinds::*;

pub const NAME: &str = "atlas";

pub fn key(cluster: &str) -> String {
    format!("{}{cluster}", marks::KUBERNETES_PREFIX)
}

pub struct Zone {
    pub public: String,
    pub private: String,
    /// The private subnet's table, NAT gateway and address.
    pub way_out: [String; 3],
}

pub struct Network {
    pub vpc: String,
    pub gateway: String,
    pub public_table: String,
    pub zones: Vec<Zone>,
}

impl Network {
    /// `pick` chooses the tags of each piece of plumbing.
    pub fn build<'a>(b: &mut Builder, zones: usize, tags: Pairs<'a>, mut pick: impl FnMut() -> Pairs<'a>) -> Self {
        let vpc = b.vpc(tags);
        let gateway = b.add(&GATEWAY, Some(&vpc), pick());
        let zone = |_| {
            let (public, private) = (b.subnet(&vpc, pick()), b.subnet(&vpc, pick()));
            let (nat, address) = b.nat(&public, &gateway, pick(), tags);
            Zone { way_out: [b.table(&vpc, &[&private], &nat, pick()), nat, address], public, private }
        };
        let zones: Vec<Zone> = (0..zones).map(zone).collect();
        let public_table =
            b.table(&vpc, &zones.iter().map(|zone| zone.public.as_str()).collect::<Vec<_>>(), &gateway, pick());
        Self { vpc, gateway, public_table, zones }
    }

    pub fn publics(&self) -> Vec<&str> {
        self.zones.iter().map(|zone| zone.public.as_str()).collect()
    }

    fn label_zone(&self, b: &mut Builder, zone: &Zone, fate: &Fate) {
        let shared = [&self.vpc, &self.gateway, &self.public_table, &zone.public, &zone.private];
        shared.into_iter().chain(&zone.way_out).for_each(|id| b.label(id, fate));
    }

    fn label_all(&self, b: &mut Builder, fate: &Fate) {
        self.zones.iter().for_each(|zone| self.label_zone(b, zone, fate));
    }
}

pub struct Workload {
    pub masters: String,
    pub nodes: String,
    pub balancer_group: String,
    pub balancer: (String, String),
    /// The first zone's master, with its etcd volume.
    pub master: [String; 2],
    pub workers: Vec<String>,
}

impl Workload {
    pub fn build(b: &mut Builder, net: &Network, cluster: &str) -> Self {
        let key = key(cluster);
        let (owned, controller, cni): (Pairs, Pairs, Pairs) =
            (&[(&key, "owned")], &[(marks::BALANCER_CONTROLLER[0], cluster)], &[(marks::CNI, cluster)]);
        let (masters, nodes, balancer_group) =
            (b.group(&net.vpc, owned), b.group(&net.vpc, owned), b.group(&net.vpc, controller));
        for (group, named) in [(&masters, &nodes), (&nodes, &masters), (&nodes, &balancer_group)] {
            b.relation(group, Relation::Names, named);
        }
        let (mut all_masters, mut workers) = (Vec::new(), Vec::new());
        for (number, zone) in net.zones.iter().enumerate() {
            let (master, etcd) = (b.instance(&zone.private, &[&masters], owned), b.add(&VOLUME, None, owned));
            b.plug(&etcd, &master, false);
            let (worker, interface) =
                (b.instance(&zone.private, &[&nodes], owned), b.interface(&zone.private, &[&nodes], cni));
            b.plug(&interface, &worker, number == 0);
            all_masters.push([master, etcd]);
            workers.push(worker);
        }
        b.interface(&net.zones[0].private, &[&nodes], &[]);
        let balancer = b.balancer(&net.publics(), &[&balancer_group], controller);
        Self { masters, nodes, balancer_group, balancer, master: all_masters.remove(0), workers }
    }
}

/// A cluster in a VPC of its own.
pub fn self_managed(b: &mut Builder, cluster: &str, zones: usize) -> (Network, Workload) {
    let key = key(cluster);
    let owned: Pairs = &[(&key, "owned")];
    let net = Network::build(b, zones, owned, || owned);
    let workload = Workload::build(b, &net, cluster);
    (net, workload)
}

pub struct Account {
    pub builder: Builder,
    pub target: Target,
    /// Whether a finished run exits 0.
    pub clean: bool,
    /// Where a controller on the cluster's nodes may put more balancers.
    pub controller_subnet: Option<String>,
    /// A foreign interface that leaves by itself.
    pub leaver: Option<String>,
}

pub fn random_account(rng: &mut Rng, others_delete: bool) -> Account {
    let mut b = Builder::default();
    let (own_key, neighbour) = (key(NAME), format!("{NAME}-2"));
    let neighbour_key = key(&neighbour);
    let owned: Pairs = &[(&own_key, "owned")];
    let mut target = Target::cluster(vec![NAME.to_owned()]);
    let (mut clean, mut leaver) = (true, None);
    let stays = &Fate::Stays;
    let mut chance = |share: f64| rng.f64() < share;

    let (borrows, zones) = (chance(0.3), 1 + usize::from(chance(0.25)));
    let net = if borrows {
        let shared: Pairs = &[(&own_key, "shared"), (&neighbour_key, "shared")];
        Network::build(&mut b, zones, shared, || shared)
    } else {
        b.fate = Fate::Doomed;
        Network::build(&mut b, zones, owned, || if chance(0.7) { owned } else { &[] })
    };
    let (zone, vpc) = (&net.zones[0], net.vpc.as_str());
    b.fate = Fate::Doomed;
    let ours = Workload::build(&mut b, &net, NAME);
    b.add(&ROLE, None, owned);
    if chance(0.4) {
        let group = b.add(&SCALING, None, owned);
        b.relation(&group, Relation::Needs, &zone.private);
        let member = b.instance(&zone.private, &[&ours.nodes], &[]);
        b.relation(&member, Relation::DiesWith, &group);
    }
    let stray = (!borrows && chance(0.4)).then(|| b.group(vpc, &[]));
    let claim = b.add(&VOLUME, None, owned);
    b.edit(&claim).data = Some(Data::Live);
    target.data = [None, Some(DataPolicy::Keep)].into_iter().find(|_| chance(0.1)).unwrap_or(Some(DataPolicy::Delete));
    if target.data != Some(DataPolicy::Delete) {
        b.label(&claim, stays);
        clean &= target.data.is_some();
    }

    b.fate = Fate::Stays;
    b.add(&ROLE, None, &[(&neighbour_key, "owned")]);
    b.add(&VOLUME, None, &[("Name", NAME), ("karpenter.sh/discovery", NAME), (&own_key, "")]);
    let merely_used = b.add(&VOLUME, None, &[]);
    b.plug(&merely_used, &ours.workers[0], false);
    if borrows {
        let theirs = b.group(vpc, &[(&neighbour_key, "owned")]);
        b.instance(&zone.private, &[&theirs], &[(&neighbour_key, "owned")]);
        b.relation(&theirs, Relation::Names, &ours.nodes);
        if !others_delete {
            // Only its instance shows that this one is the cluster's.
            b.fate = Fate::Doomed;
            let interface = b.interface(&zone.private, &[&theirs], &[]);
            b.plug(&interface, &ours.workers[0], false);
            b.relation(&interface, Relation::MadeBy, &ours.workers[0]);
            b.fate = Fate::Stays;
        }
    } else if chance(0.3) {
        let elsewhere = b.vpc(&[(&neighbour_key, "owned")]);
        let subnet = b.subnet(&elsewhere, &[]);
        b.instance(&subnet, &[], &[(&neighbour_key, "owned")]);
    }

    let keeps = chance(0.15);
    if keeps {
        b.tag(&ours.master[0], marks::KEEP, "yes");
        ours.master.iter().chain([&ours.masters]).for_each(|id| b.label(id, stays));
        net.label_all(&mut b, stays);
    }
    if chance(0.15) {
        b.edit(&ours.balancer.0).protection = Protection::On;
        target.disable_protection = chance(0.5);
        if !target.disable_protection {
            let own =
                [&ours.balancer.0, &ours.balancer.1, &ours.balancer_group, &net.vpc, &net.gateway, &net.public_table];
            own.map(String::as_str).into_iter().chain(net.publics()).for_each(|id| b.label(id, stays));
            clean = false;
        }
    }
    let tenancy = if borrows || chance(0.7) {
        None
    } else if chance(0.25) {
        b.instance(&zone.private, &[], &[]);
        Some(Fate::Stays)
    } else if chance(0.33) {
        b.group(vpc, &[(&own_key, "owned"), (&neighbour_key, "shared")]);
        Some(Fate::Stays)
    } else {
        // With all that it holds kept anyway, no run would wait for it, and the stray would stay foreign.
        let may_leave = chance(0.5) && !(keeps && stray.is_some());
        let interface = b.managed_interface(&zone.private, &[&ours.masters], None, may_leave);
        let fate = if may_leave { Fate::After(interface.clone()) } else { Fate::Stays };
        b.label(&ours.masters, &fate);
        leaver = may_leave.then_some(interface);
        Some(fate)
    };
    if let Some(fate) = &tenancy {
        net.label_all(&mut b, fate);
        stray.iter().for_each(|group| b.label(group, fate));
        // What a kept machine needs is kept on purpose, tenant or not, and unmarked plumbing is not ours.
        clean = clean && *fate != Fate::Stays;
    }
    // Whoever deletes a node before the first scan also destroys what tells its volume from a namesake's.
    if chance(0.12) && !others_delete {
        let namesake = b.vpc(owned);
        let subnet = b.subnet(&namesake, owned);
        b.instance(&subnet, &[], owned);
        target.vpcs.insert(vpc.to_owned());
        let homeless =
            b.things.values().filter(|(resource, _)| *resource.kind == ROLE).map(|(role, _)| role.id.clone());
        homeless.chain([claim]).collect::<Vec<_>>().iter().for_each(|id| b.label(id, stays));
        clean = false;
    }
    let controller_subnet = (!keeps).then(|| zone.public.clone());
    Account { builder: b, target, clean, controller_subnet, leaver }
}
