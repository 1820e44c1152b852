//! Random accounts. Each resource is made as the target's or as someone else's, whatever marks it then shows.

use fastrand::Rng;
use jiff::{SignedDuration, Timestamp};

use crate::model::marks;
use crate::model::relation::Relation;
use crate::model::resource::{Data, Protection, Resource, State};
use crate::simulation::builder::{Builder, Fate, Pairs};
use crate::simulation::kinds::*;
use crate::simulation::layouts::NAME;
use crate::simulation::world::EPOCH;

pub const OWNED: Pairs = &[("kubernetes.io/cluster/atlas", "owned")];
const NODE: Pairs = &[OWNED[0], PURPOSE];
pub const NEIGHBOUR: Pairs = &[("kubernetes.io/cluster/borealis", "owned")];
/// Only the target's nodes have it.
pub const PURPOSE: (&str, &str) = ("purpose", "e2e");
/// The target and its neighbour both have it.
pub const STAGE: (&str, &str) = ("stage", "test");

/// How the id ends of the record that nothing but its zone traces to the target.
pub const HAND_WRITTEN: &str = "api.atlas.example/A";

pub struct Account {
    pub b: Builder,
    pub rng: Rng,
    pub vpc: String,
    pub subnet: String,
    pub group: String,
    pub nodes: Vec<String>,
    pub owns_vpc: bool,
    /// (A, B): A is of use only while B exists, so it may stay if B does.
    pub follows: Vec<(String, String)>,
    /// (A, B): only B shows that A is the target's, so B may stay if A does.
    pub rests_on: Vec<(String, String)>,
    /// The target's only if it is run with `--also-tagged`.
    pub by_stage: Vec<String>,
    /// Someone else's, though something claims it.
    pub disputed: bool,
    pub has_tenant: bool,
    /// An unmarked disk that dies with a node, unless its owner detaches it first.
    pub scratch_disk: Option<String>,
}

pub fn hours_ago(hours: i64) -> Option<Timestamp> {
    Some(EPOCH - SignedDuration::from_hours(hours))
}

impl Account {
    pub fn random(mut rng: Rng) -> Self {
        let (mut b, owns_vpc) = (Builder::default(), rng.bool());
        b.fate = if owns_vpc { Fate::Doomed } else { Fate::Stays };
        let vpc = b.vpc(if owns_vpc { OWNED } else { &[] });
        let subnet = b.subnet(&vpc, if owns_vpc && rng.bool() { OWNED } else { &[] });
        b.fate = Fate::Doomed;
        let group = b.group(&vpc, OWNED);
        let mut account = Self {
            b,
            rng,
            vpc,
            subnet,
            group,
            nodes: Vec::new(),
            owns_vpc,
            follows: Vec::new(),
            rests_on: Vec::new(),
            by_stage: Vec::new(),
            disputed: false,
            has_tenant: false,
            scratch_disk: None,
        };
        if account.chance(0.8) {
            account.node();
        }
        let features: [fn(&mut Self); 13] = [
            Self::node,
            Self::way_out,
            Self::balancer,
            Self::zone,
            Self::launcher,
            Self::encryption,
            Self::stack,
            Self::control_plane,
            Self::file_system,
            Self::tenant,
            Self::neighbours_rule,
            Self::staged,
            Self::successor,
        ];
        for feature in features {
            if account.chance(0.16) {
                feature(&mut account);
            }
        }
        account
    }

    pub fn chance(&mut self, share: f64) -> bool {
        self.rng.f64() < share
    }

    /// One of the target's resources that passes the test.
    pub fn pick(&mut self, test: impl Fn(&Resource) -> bool) -> Option<String> {
        let ours = self
            .b
            .things
            .values()
            .filter(|(resource, fate)| *fate != Fate::Stays && !resource.built_in && test(resource));
        self.rng.choice(ours.map(|(resource, _)| resource.id.clone()).collect::<Vec<_>>())
    }

    pub fn foreign<T>(&mut self, make: impl FnOnce(&mut Builder) -> T) -> T {
        self.b.fate = Fate::Stays;
        let made = make(&mut self.b);
        self.b.fate = Fate::Doomed;
        made
    }

    /// Another cluster's VPC and subnet.
    fn next_door(&mut self) -> (String, String) {
        self.foreign(|b| {
            let vpc = b.vpc(NEIGHBOUR);
            (b.subnet(&vpc, &[]), vpc)
        })
    }

    pub fn node(&mut self) {
        let node = self.b.instance(&self.subnet, &[&self.group], NODE);
        self.b.edit(&node).created = hours_ago(9);
        if self.chance(0.1) {
            self.b.edit(&node).protection = Protection::On;
        }
        if self.chance(0.2) {
            let disk = self.b.add(&VOLUME, None, &[]);
            self.b.plug(&disk, &node, true);
            self.scratch_disk = Some(disk);
        }
        if self.chance(0.1) {
            let pair = self.b.add(&KEY_PAIR, None, OWNED);
            self.b.relation(&node, Relation::Uses, &pair);
        }
        if self.chance(0.1) {
            let interface = self.b.interface(&self.subnet, &[], &[]);
            self.b.plug(&interface, &node, false);
            self.b.relation(&interface, Relation::MadeBy, &node);
            self.follows.push((interface, node.clone()));
        }
        self.nodes.push(node);
    }

    fn way_out(&mut self) {
        let (vpc, subnet) = (self.vpc.clone(), self.subnet.clone());
        self.b.fate = if self.owns_vpc { Fate::Doomed } else { Fate::Stays };
        let (gateway, public) = (self.b.add(&GATEWAY, Some(&vpc), &[]), self.b.subnet(&vpc, &[]));
        self.b.fate = Fate::Doomed;
        let (nat, _) = self.b.nat(&public, &gateway, OWNED, OWNED);
        if self.owns_vpc {
            self.b.table(&vpc, &[&subnet], &nat, &[])
        } else {
            self.foreign(|b| b.table(&vpc, &[&subnet], &nat, &[]))
        };
    }

    fn registry(&mut self, zone: &str, name: &str, owner: &str) -> String {
        self.b.record(
            zone,
            &format!("cname-{name}"),
            "TXT",
            &format!("heritage=external-dns,external-dns/owner={owner}"),
        )
    }

    fn host_of(&mut self, balancer: &str) -> String {
        let host = format!("b{}.elb.here.amazonaws.com", self.b.serial);
        self.b.edit(balancer).aliases.push(host.clone());
        host
    }

    fn balancer(&mut self) {
        let (balancer, _) = self.b.balancer(&[&self.subnet], &[&self.group], &[(marks::BALANCER_CONTROLLER[0], NAME)]);
        let (host, zone) = (self.host_of(&balancer), self.foreign(|b| b.add(&ZONE, None, &[])));
        if self.chance(0.3) && !self.owns_vpc {
            let vpc = self.vpc.clone();
            self.foreign(|b| {
                let theirs = b.group(&vpc, &[]);
                b.relation(&theirs, Relation::OpensTo, &balancer);
            });
        }
        let record = self.b.record(&zone, "web.example", "CNAME", &host);
        self.follows.push((record.clone(), balancer.clone()));
        self.rests_on.push((record.clone(), balancer));
        if let Some(owner) = self.rng.choice([None, Some("default"), Some(NAME)]).flatten() {
            let registry = self.registry(&zone, "web.example", owner);
            self.follows.extend([(registry.clone(), record.clone()), (record.clone(), registry.clone())]);
            self.rests_on.push((registry, record));
        }
    }

    fn zone(&mut self) {
        let zone = self.b.add(&ZONE, None, OWNED);
        self.b.record(&zone, "api.atlas.example", "A", "192.0.2.1");
    }

    /// An app has moved to another cluster, and its registry record still names the target.
    fn successor(&mut self) {
        let (subnet, _) = self.next_door();
        let (zone, (balancer, _)) = self.foreign(|b| (b.add(&ZONE, None, &[]), b.balancer(&[&subnet], &[], NEIGHBOUR)));
        let host = if self.chance(0.8) { self.host_of(&balancer) } else { "b.elb.abroad.amazonaws.com".to_owned() };
        self.b.fate = Fate::Stays;
        self.b.record(&zone, "shop.example", "CNAME", &host);
        self.registry(&zone, "shop.example", NAME);
        self.b.fate = Fate::Doomed;
    }

    fn launcher(&mut self) {
        let b = &mut self.b;
        let [policy, role, profile, template, scaling] =
            [&POLICY, &ROLE, &PROFILE, &TEMPLATE, &SCALING].map(|kind| b.add(kind, None, OWNED));
        b.attach(&role, Relation::Needs, &policy);
        b.edit(&template).link(Relation::ReadsFrom, &BUCKET, ["s3://state/atlas"]);
        b.relation(&profile, Relation::Carries, &role);
        [&profile, &self.group].into_iter().for_each(|carried| b.relation(&template, Relation::Carries, carried));
        [&self.subnet, &template].into_iter().for_each(|needed| b.relation(&scaling, Relation::Needs, needed));
        if self.chance(0.2) {
            // A neighbour's group, scaled to nothing for now, launches with our profile.
            let (subnet, _) = self.next_door();
            self.foreign(|b| {
                let [template, scaling] = [&TEMPLATE, &SCALING].map(|kind| b.add(kind, None, &[]));
                b.relation(&template, Relation::Carries, &profile);
                [&subnet, &template].into_iter().for_each(|needed| b.relation(&scaling, Relation::Needs, needed));
            });
        }
    }

    fn data(&mut self, kind: &'static crate::model::kind::Kind) -> String {
        let id = self.b.add(kind, None, OWNED);
        self.b.edit(&id).data = Some(Data::Live);
        id
    }

    fn encryption(&mut self) {
        let (key, alias) = (self.data(&KEY), self.b.add(&ALIAS, None, &[]));
        self.b.relation(&alias, Relation::DiesWith, &key);
        let kind = [&BUCKET, &VOLUME, &QUEUE][self.rng.usize(..3)];
        let user = if self.chance(0.3) { self.foreign(|b| b.add(kind, None, &[])) } else { self.data(kind) };
        if *kind == BUCKET && self.chance(0.3) {
            // So many that their tags are read in bulk, from the tag search.
            self.b.edit(&user).created = hours_ago(9);
            for _ in 0..20 {
                let other = self.foreign(|b| b.add(&BUCKET, None, &[]));
                self.b.edit(&other).created = hours_ago(900);
            }
        }
        let by_alias = *kind != VOLUME && self.rng.bool();
        self.b.relation(&user, Relation::Needs, if by_alias { &alias } else { &key });
    }

    fn stack(&mut self) {
        let stack = self.b.add(&STACK, None, OWNED);
        let members = [self.b.group(&self.vpc, &[]), self.b.add(&ROLE, None, &[])];
        self.b.tag(&members[0], marks::STACK, &stack);
        self.b.edit(&stack).link_from(Relation::MemberOf, &GROUP, [&members[0]]);
        self.b.edit(&stack).link_from(Relation::MemberOf, &ROLE, [&members[1]]);
        if self.chance(0.3) {
            self.b.edit(&stack).link_from(Relation::RetainedBy, &ROLE, [&members[1]]);
        }
        if self.chance(0.4) {
            let importer = if self.rng.bool() {
                self.foreign(|b| b.add(&STACK, None, &[]))
            } else {
                self.b.add(&STACK, None, OWNED)
            };
            self.b.edit(&stack).link_from(Relation::Needs, &STACK, [importer]);
        }
    }

    fn control_plane(&mut self) {
        let b = &mut self.b;
        let plane = b.with_interfaces(&CONTROL_PLANE, &[&self.subnet], &[&self.group], &[PURPOSE]);
        (b.edit(&plane).state, b.edit(&plane).created) = (State::Running, hours_ago(9));
        let interface = format!("eni-{:05}", b.serial);
        [&plane, &interface].into_iter().for_each(|named| b.edit(named).named_for = Some(NAME.to_owned()));
        let [provider, pool] = [&PROVIDER, &NODE_GROUP].map(|kind| b.add(kind, None, &[]));
        b.edit(&plane).link_from(Relation::PartOf, &PROVIDER, [&provider]);
        b.relation(&pool, Relation::ChildOf, &plane);
        if self.chance(0.3) {
            self.foreign(|b| {
                let role = b.add(&ROLE, None, &[]);
                b.relation(&role, Relation::Trusts, &provider);
            });
        }
        if self.chance(0.25) {
            self.b.tag(&plane, marks::KEEP, "yes");
        }
    }

    fn file_system(&mut self) {
        let (system, mount) = (self.data(&FILE_SYSTEM), self.b.with_interfaces(&MOUNT, &[&self.subnet], &[], &[]));
        self.b.relation(&mount, Relation::Exposes, &system);
    }

    pub fn tenant(&mut self) {
        let (subnet, vpc, sort) = (self.subnet.clone(), self.vpc.clone(), self.rng.usize(..4));
        self.has_tenant |= sort < 3;
        self.disputed |= sort == 3 && self.owns_vpc;
        self.foreign(|b| match sort {
            0 => drop(b.instance(&subnet, &[], &[])),
            // A database, running or stopped.
            1 | 2 => {
                let interface = b.managed_interface(&subnet, &[], None, false);
                b.edit(&interface).state = [State::InUse, State::Idle][sort - 1];
            }
            _ => {
                let (stack, group) = (b.add(&STACK, None, &[]), b.group(&vpc, &[]));
                b.tag(&group, marks::STACK, &stack);
            }
        });
    }

    fn neighbours_rule(&mut self) {
        let ((_, vpc), group) = (self.next_door(), self.group.clone());
        self.foreign(|b| {
            let theirs = b.group(&vpc, NEIGHBOUR);
            b.relation(&theirs, Relation::Names, &group);
        });
    }

    /// What bears the tag that both clusters have.
    fn staged(&mut self) {
        self.by_stage.push(self.b.add(&QUEUE, None, &[STAGE]));
        let (subnet, sort) = (self.subnet.clone(), self.rng.usize(..4));
        self.disputed = true;
        self.has_tenant |= sort == 2;
        self.foreign(|b| {
            if sort == 2 {
                let ((_, targets), served) = (b.balancer(&[&subnet], &[], &[STAGE]), b.instance(&subnet, &[], &[]));
                return b.relation(&targets, Relation::SendsTo, &served);
            }
            let [plane, pool] = [&CONTROL_PLANE, &NODE_GROUP].map(|kind| b.add(kind, None, NEIGHBOUR));
            b.relation(&pool, Relation::ChildOf, &plane);
            let staged = b.add(if sort == 0 { &PROVIDER } else { &ROLE }, None, &[STAGE]);
            match sort {
                0 => b.edit(&plane).link_from(Relation::PartOf, &PROVIDER, [staged]),
                1 => b.relation(&pool, Relation::Needs, &staged),
                _ => b.edit(&staged).name = Some("borealis-node".to_owned()),
            }
        });
    }
}
