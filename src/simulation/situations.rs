//! Seeded stories in which a run could take more than its user agreed to. The cloud's labels judge each one.

use std::rc::Rc;
use std::time::Duration;

use fastrand::Rng;
use globset::Glob;
use jiff::{SignedDuration, Timestamp};
use tokio::time::sleep;

use super::builder::{Builder, Fate, Pairs};
use super::cloud::Client;
use super::kinds::*;
use super::layouts::NAME;
use super::sweep::{self, Inbox};
use super::world::{EPOCH, Weather, World};
use super::{failing_seeds, removal, run};
use crate::engine::run::Run;
use crate::engine::tagging;
use crate::model::detail::Detail;
use crate::model::error::Exit;
use crate::model::marks;
use crate::model::relation::Relation;
use crate::model::resource::Data;
use crate::model::target::{DataPolicy, Reach, Scope, Target};
use crate::rules::clusters::Cluster;
use crate::rules::expiry::Policy;
use crate::rules::guards::Guards;
use crate::rules::keeping;
use crate::rules::plan::Action;
use crate::runtime::limits::{Interrupt, Limits};

const SEEDS: u64 = 600;
pub const HOUR: Duration = Duration::from_secs(3600);
pub const OWNED: Pairs = &[("kubernetes.io/cluster/atlas", "owned")];
const E2E_NODE: Pairs = &[OWNED[0], ("purpose", "e2e")];

fn hours_ago(hours: i64) -> Option<Timestamp> {
    Some(EPOCH - SignedDuration::from_hours(hours))
}

/// A day-old cluster of a group and some nodes, in a VPC of the company's.
pub struct Story {
    pub b: Builder,
    pub rng: Rng,
    pub subnet: String,
    pub group: String,
    pub nodes: Vec<String>,
}

impl Story {
    pub fn new(seed: u64, fate: Fate) -> Self {
        let (mut b, mut rng) = (Builder::default(), Rng::with_seed(seed));
        let vpc = b.vpc(&[]);
        let subnet = b.subnet(&vpc, &[]);
        b.fate = fate;
        let group = b.group(&vpc, OWNED);
        let nodes: Vec<String> = (0..rng.usize(1..4)).map(|_| b.instance(&subnet, &[&group], E2E_NODE)).collect();
        nodes.iter().for_each(|node| b.edit(node).created = hours_ago(24));
        Self { b, rng, subnet, group, nodes }
    }

    fn data_volume(&mut self, tags: Pairs, fate: Fate) -> String {
        self.b.fate = fate;
        let volume = self.b.add(&VOLUME, None, tags);
        (self.b.edit(&volume).data, self.b.edit(&volume).created) = (Some(Data::Live), hours_ago(24));
        if self.rng.bool() {
            self.b.plug(&volume, &self.nodes[0], false);
        }
        volume
    }

    pub fn world(&mut self) -> Rc<World> {
        World::new(self.b.clone(), Weather::default(), self.rng.u64(..))
    }
}

pub fn cluster(data: Option<DataPolicy>) -> Target {
    Target { data, ..Target::cluster(vec![NAME.to_owned()]) }
}

pub fn policy(hours: u32) -> Policy {
    Policy {
        max_age: None,
        older_than: HOUR * hours,
        grace: Duration::ZERO,
        owner_keys: vec!["Owner".to_owned()],
        tags: Vec::new(),
        matching: vec![Glob::new(NAME).unwrap().compile_matcher()],
        excluded: Vec::new(),
        excluded_tags: Vec::new(),
        max_live: 25,
    }
}

/// As `keep` and `expire` do.
pub async fn tag(world: &Rc<World>, actions: impl FnOnce(&Cluster) -> Vec<Action>) {
    let (limits, guards) = (Limits::new(HOUR, Interrupt::default()), Guards::default());
    let command = removal(world, &cluster(None), &guards, true);
    let Ok(run) = Run::plan(command.setup, command.target, &limits).await else { panic!("no plan") };
    tagging::apply(&Client::new(world), &actions(&run.cluster()), &limits).await;
}

fn all_is_as_labelled(world: &World) -> Result<(), String> {
    check!(world.tally.borrow().harm.is_empty(), "harm: {:?}", world.tally.borrow().harm);
    check!(world.left().is_empty(), "left: {:?}", world.left());
    Ok(())
}

/// The next job makes a cluster of the same name in the same VPC, at any moment of the run.
async fn successor(seed: u64) -> Result<(), String> {
    let mut story = Story::new(seed, Fate::Doomed);
    story.data_volume(OWNED, Fate::Doomed);
    let (world, target) = (story.world(), cluster(Some(DataPolicy::Delete)));
    let (delay, has_control_plane) = (Duration::from_millis(story.rng.u64(2_000..60_000)), story.rng.bool());
    let is_sweep = story.rng.bool();
    let next_job = async {
        sleep(delay).await;
        world.create(&story.subnet, &[], Fate::Stays, |b| {
            let vpc = b.things[&story.subnet].0.vpc.clone().unwrap();
            let (group, disk) = (b.group(&vpc, OWNED), b.add(&VOLUME, None, OWNED));
            b.edit(&disk).data = Some(Data::Live);
            b.instance(&story.subnet, &[&group], OWNED);
            if has_control_plane {
                let plane = b.in_subnets(&CONTROL_PLANE, &[&story.subnet], &[&group], &[]);
                b.edit(&plane).named_for = Some(NAME.to_owned());
            }
        });
    };
    let removing = async {
        if is_sweep {
            drop(sweep::once(&world, &policy(6), &target, &Inbox::default()).await)
        } else {
            drop(run(&world, &target, false, HOUR).await)
        }
    };
    tokio::join!(next_job, removing);
    all_is_as_labelled(&world)
}

/// A kept cluster's nodes are replaced or scaled in. No command takes anything of it afterwards.
async fn scale_in_after_a_keep(seed: u64) -> Result<(), String> {
    let mut story = Story::new(seed, Fate::Spared);
    let volume = story.data_volume(OWNED, Fate::Spared);
    let world = story.world();
    tag(&world, keeping::keep).await;
    story.nodes.iter().for_each(|node| drop(world.delete(node)));
    sleep(HOUR).await;
    world.catch_up();
    // The scale-in was not teardown's doing.
    world.tally.take();
    if story.rng.bool() {
        world.create(&story.subnet, &[&story.group], Fate::Spared, |b| {
            drop(b.instance(&story.subnet, &[&story.group], OWNED))
        });
    }
    sleep(HOUR * 12).await;
    let whole = cluster(Some(DataPolicy::Purge));
    let given =
        |scope, kind, id: &String| Target { reach: Reach::given(scope, vec![(kind, id.clone())]), ..whole.clone() };
    match story.rng.usize(..4) {
        0 => drop(sweep::once(&world, &policy(6), &whole, &Inbox::default()).await),
        1 => drop(run(&world, &whole, false, HOUR).await),
        2 => drop(run(&world, &given(Scope::Resources, &VOLUME, &volume), false, HOUR).await),
        _ => drop(run(&world, &given(Scope::SecurityGroup, &GROUP, &story.group), false, HOUR).await),
    }
    all_is_as_labelled(&world)
}

/// Each sort of data under each set of flags. A keep tag may also arrive while the nodes terminate.
async fn data_and_flags(seed: u64) -> Result<(), String> {
    let mut story = Story::new(seed, Fate::Doomed);
    let data = [None, Some(DataPolicy::Keep), Some(DataPolicy::Delete)][story.rng.usize(..3)];
    let mut target = Target { snapshots_volumes: data != Some(DataPolicy::Keep) && story.rng.bool(), ..cluster(data) };
    target.reach.with_related = story.rng.bool();
    let fate = |goes: bool| if goes { Fate::Doomed } else { Fate::Spared };
    let (volumes_go, is_kept_late) =
        (data == Some(DataPolicy::Delete) || target.snapshots_volumes, story.rng.f64() < 0.3);
    let static_volume = story.data_volume(OWNED, fate(volumes_go && !is_kept_late));
    let etcd = story.data_volume(OWNED, fate(data != Some(DataPolicy::Keep)));
    story.b.edit(&etcd).data = Some(Data::ClusterState);
    story.b.fate = fate(volumes_go && target.reach.with_related);
    let named = story.b.add(&VOLUME, None, &[("Name", "atlas-postgres")]);
    story.b.edit(&named).data = Some(Data::Live);
    story.b.plug(&named, &story.nodes[0], false);
    let world = story.world();
    let late_keep = async {
        sleep(Duration::from_secs(20)).await;
        world.catch_up();
        is_kept_late
            .then(|| world.edit(&static_volume, |it| drop(it.tags.insert(marks::KEEP.to_owned(), "yes".to_owned()))))
    };
    let (summary, _) = tokio::join!(run(&world, &target, false, HOUR), late_keep);
    let unsaved = [&static_volume, &named]
        .into_iter()
        .filter(|id| world.get(id).is_none() && !world.tally.borrow().saved.contains(*id));
    check!(!target.snapshots_volumes || unsaved.count() == 0, "a volume went without a snapshot");
    let is_undecided = data.is_none() && !target.snapshots_volumes && (!is_kept_late || target.reach.with_related);
    check!((summary.exit == Exit::Incomplete) == is_undecided, "the run ended {:?}", summary.exit);
    all_is_as_labelled(&world)
}

/// An untagged private zone goes with its only VPC, as data. One that another VPC resolves too stays.
async fn private_zones(seed: u64) -> Result<(), String> {
    let mut story = Story::new(seed, Fate::Doomed);
    let deletes_data = story.rng.bool();
    let b = &mut story.b;
    let vpc = b.things[&story.subnet].0.vpc.clone().unwrap();
    b.tag(&vpc, OWNED[0].0, OWNED[0].1);
    b.things.values_mut().for_each(|(_, fate)| *fate = if deletes_data { Fate::Doomed } else { Fate::Either });
    b.fate = Fate::Stays;
    let office = b.vpc(&[]);
    for (vpcs, goes) in [(vec![&vpc], deletes_data), (vec![&vpc, &office], false)] {
        b.fate = if goes { Fate::Doomed } else { Fate::Spared };
        let zone = b.add(&ZONE, None, &[]);
        b.edit(&zone).data = Some(Data::Live);
        vpcs.into_iter().for_each(|vpc| b.relation(&zone, Relation::ResolvesIn, vpc));
    }
    let world = story.world();
    let summary = run(&world, &cluster(deletes_data.then_some(DataPolicy::Delete)), false, HOUR).await;
    check!((summary.exit == Exit::Clean) == deletes_data, "the run ended {:?}", summary.exit);
    all_is_as_labelled(&world)
}

/// One sweep ends clusters by tag and leaves data. Another takes data, but only once that is old enough for it.
async fn sweeps_with_different_policies(seed: u64) -> Result<(), String> {
    let mut story = Story::new(seed, Fate::Doomed);
    let volume = story.data_volume(OWNED, Fate::Either);
    let (world, inbox, days) = (story.world(), Inbox::default(), story.rng.u32(3..30));
    let quick = Policy { tags: vec![("purpose".to_owned(), "e2e".to_owned())], ..policy(6) };
    for day in [0, 1, days - 2, days] {
        sleep(Duration::try_from((EPOCH + HOUR * 24 * day).duration_since(world.date())).unwrap_or_default()).await;
        let (swept, _) = sweep::once(&world, &quick, &cluster(None), &inbox).await;
        let is_red = swept.iter().filter_map(|it| it.summary.as_ref()).any(|it| it.exit == Exit::Incomplete);
        check!(is_red, "on day {day} the sweep by tag passed over a cluster that is stuck on its data");
        sweep::once(&world, &policy(24 * days), &cluster(Some(DataPolicy::Delete)), &inbox).await;
        check!(
            world.get(&volume).is_none() == (day == days),
            "on day {day} of {days}, the volume is {:?}",
            world.get(&volume)
        );
    }
    all_is_as_labelled(&world)
}

/// The cluster's name is also the company's word for an environment. Only what was made for the cluster goes, by
/// `--with-related` at once or by the command in `next`.
async fn common_name(seed: u64) -> Result<(), String> {
    const COMPANY: Pairs = &[("Environment", "atlas")];
    const NAMED: Pairs = &[("Name", "atlas-nodes"), COMPANY[0]];
    let mut story = Story::new(seed, Fate::Doomed);
    let (b, rng) = (&mut story.b, &mut story.rng);
    let vpc = b.things[&story.subnet].0.vpc.clone().unwrap();
    b.fate = Fate::Stays;
    b.tag(&vpc, "Name", "atlas-vpc");
    let server = b.instance(&story.subnet, &[], COMPANY);
    for kind in [&GROUP, &PROFILE] {
        let (is_named, is_shared, is_assumed_by_people) = (rng.bool(), rng.f64() < 0.3, rng.f64() < 0.3);
        b.fate = if is_named && !is_shared { Fate::Doomed } else { Fate::Stays };
        let tags = if is_named { NAMED } else { COMPANY };
        let used = b.add(kind, Some(vpc.as_str()).filter(|_| *kind == GROUP), tags);
        b.relation(&story.nodes[0], Relation::Needs, &used);
        if is_shared {
            b.relation(&server, Relation::Needs, &used);
        }
        if *kind == PROFILE {
            b.fate = if is_assumed_by_people { Fate::Stays } else { b.fate.clone() };
            let role = b.add(&ROLE, None, tags);
            b.edit(&role).detail = Detail::Role {
                other_principals: Vec::from_iter(is_assumed_by_people.then(|| "an account".to_owned())),
            };
            b.relation(&used, Relation::Carries, &role);
        }
    }
    let (world, mut target) = (story.world(), cluster(None));
    target.reach.with_related = story.rng.bool();
    let first = run(&world, &target, false, HOUR).await;
    for next in first.next {
        let before = world.left().len();
        run(&world, &next.target, false, HOUR).await;
        check!(world.left().len() < before, "the command in next removed nothing");
    }
    all_is_as_labelled(&world)
}

#[test]
fn no_run_takes_more_than_was_agreed_to() {
    let failures = failing_seeds(SEEDS, async |seed| match seed % 6 {
        0 => successor(seed).await,
        1 => scale_in_after_a_keep(seed).await,
        2 => data_and_flags(seed).await,
        3 => private_zones(seed).await,
        4 => sweeps_with_different_policies(seed).await,
        _ => common_name(seed).await,
    });
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}
