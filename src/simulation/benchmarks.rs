//! Figures for `scripts/bench --simulation`. They are printed, and never fail a build for being slow.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;
use std::time::Duration;

use futures::future::join_all;
use tokio::time::Instant;

use super::builder::{Builder, Fate, Pairs};
use super::cloud::{Client, batch, bucket, delete_op};
use super::kinds::*;
use super::layouts::{NAME, Network, Workload, key, self_managed};
use super::world::{DETACHING, LATENCY, Weather, World, delay, lingering};
use super::{Unwatched, lags, on_virtual_time, run};
use crate::engine::discovery::{Discovery, Scanner, SharedScanner, Subject, TagCache};
use crate::engine::run::{Run, Setup};
use crate::engine::schedule::Schedule;
use crate::model::error::Exit;
use crate::model::kind::Role;
use crate::model::marks;
use crate::model::memory::Memory;
use crate::model::resource::Resource;
use crate::model::target::{Reach, Scope, Target};
use crate::rules::{Case, clusters, plan, verdicts};
use crate::runtime::limits::{Interrupt, Limits};

const HOUR: Duration = Duration::from_secs(3600);

/// The longest chain of delays, with one latency a serial call, or what the rate limits allow.
fn floor(world: &World) -> Duration {
    fn gone(world: &World, resource: &Resource, known: &mut HashMap<String, Duration>) -> Duration {
        if let Some(&time) = known.get(&resource.id) {
            return time;
        }
        let time = match world.owner(resource) {
            Some(owner) => gone(world, &owner, known) + lingering(owner.kind, resource.kind),
            None if resource.detachable => 3 * LATENCY + DETACHING,
            None => {
                world.holders(resource).iter().map(|holder| gone(world, holder, known)).max().unwrap_or(LATENCY)
                    + LATENCY
                    + delay(resource.kind)
            }
        };
        *known.entry(resource.id.clone()).or_insert(time)
    }
    let (mut known, mut deletes) = (HashMap::new(), BTreeMap::new());
    let doomed: Vec<_> = world.left().iter().filter_map(|id| world.get(id)).collect();
    for resource in doomed.iter().filter(|resource| world.owner(resource).is_none()) {
        deletes.entry(resource.kind.name).or_insert((resource.kind, 0usize)).1 += 1;
    }
    let (burst_taken, refill_taken) = world.weather.get().crowding;
    let paced = deletes.into_values().map(|(kind, count)| {
        let rate = bucket(&delete_op(kind)).1;
        let rate = crate::runtime::limiter::Rate::new(
            (rate.burst * (1.0 - burst_taken)).max(1.0),
            rate.per_second * (1.0 - refill_taken),
        );
        2 * LATENCY + rate.least_time(count.div_ceil(batch(kind).unwrap_or(1))) + delay(kind)
    });
    doomed.iter().map(|resource| gone(world, resource, &mut known)).chain(paced).max().unwrap_or_default()
}

fn plain(b: &mut Builder, cluster: &str) {
    let key = key(cluster);
    let tags: Pairs = &[(&key, "owned")];
    let vpc = b.vpc(tags);
    let (subnet, gateway, group) = (b.subnet(&vpc, tags), b.add(&GATEWAY, Some(&vpc), tags), b.group(&vpc, tags));
    b.table(&vpc, &[&subnet], &gateway, tags);
    for _ in 0..3 {
        b.instance(&subnet, &[&group], tags);
    }
    b.balancer(&[&subnet], &[], tags);
}

/// Each step of `scale` adds about a thousand resources.
fn typical(b: &mut Builder, cluster: &str, scale: usize) {
    let key = key(cluster);
    let owned: Pairs = &[(&key, "owned")];
    let (net, workload) = self_managed(b, cluster, 3);
    b.endpoint(&net.publics(), &[&workload.nodes], owned);
    for number in 0..110 * scale {
        let subnet = &net.zones[number % 3].private;
        let (node, interface) =
            (b.instance(subnet, &[&workload.nodes], owned), b.interface(subnet, &[&workload.nodes], owned));
        b.plug(&interface, &node, number % 2 == 0);
        b.interface(subnet, &[&workload.nodes], owned);
    }
    for number in 0..140 * scale {
        b.add(&VOLUME, None, owned);
        if number < 80 * scale {
            let group = b.group(&net.vpc, owned);
            if number < 25 * scale {
                b.balancer(&net.publics(), &[&group], owned);
            }
        }
    }
}

fn shape(name: &str) -> (Builder, Weather, Target) {
    let (mut b, mut weather, mut target) =
        (Builder::default(), Weather::default(), Target::cluster(vec![NAME.to_owned()]));
    let neighbours = if name == "large" { 3 } else { 1 };
    (0..neighbours).for_each(|number| typical(&mut b, &format!("{NAME}-{number}"), usize::from(name == "large")));
    let key = key(NAME);
    let shared: Pairs = &[(&key, "shared")];
    let lent = matches!(name, "shared-vpc" | "eks-leftovers").then(|| Network::build(&mut b, 3, shared, || shared));
    let host = lent.as_ref().map(|net| b.instance(&net.zones[0].private, &[], &[]));
    b.fate = Fate::Doomed;
    match (name, lent.zip(host)) {
        ("plain", _) => plain(&mut b, NAME),
        ("shared-vpc", Some((net, _))) => drop(Workload::build(&mut b, &net, NAME)),
        (_, Some((net, host))) => {
            let id = b.group(&net.vpc, &[]);
            let interface = b.interface(&net.zones[0].private, &[&id], &[]);
            b.plug(&interface, &host, false);
            b.group(&net.vpc, &[(marks::BALANCER_CONTROLLER[0], NAME)]);
            target = Target::new(Reach {
                names: vec![NAME.to_owned()],
                ..Reach::given(Scope::SecurityGroup, vec![(&GROUP, id)])
            });
        }
        _ => typical(&mut b, NAME, usize::from(name == "large")),
    }
    match name {
        "vanishing" => weather.races = 0.3,
        "stormy" => weather = Weather { faults: 0.08, page_size: Some(3), crowding: (0.9, 0.5), ..weather },
        _ => {}
    }
    (b, weather, target)
}

fn print_row(name: &str, world: &World, began: Instant, floor: Duration) {
    let (wall, tally) = (began.elapsed().as_secs_f64(), world.tally.borrow());
    let (floor, calls, throttled, refused) = (floor.as_secs_f64(), tally.calls, tally.throttled, tally.refused);
    println!("| {name} | {wall:.1} | {floor:.1} | {:.3} | {calls} | {throttled} | {refused} |", wall / floor);
}

#[test]
#[ignore = "a benchmark"]
fn against_the_floor() {
    println!("\n| shape | virtual s | floor s | ratio | calls | throttled | refused |\n|---|---|---|---|---|---|---|");
    for name in ["plain", "typical", "vanishing", "shared-vpc", "stormy", "eks-leftovers", "large"] {
        on_virtual_time(async {
            let (builder, weather, target) = shape(name);
            let (world, began) = (World::new(builder, weather, 1), Instant::now());
            let floor = floor(&world);
            assert_eq!(run(&world, &target, false, HOUR).await.exit, Exit::Clean);
            assert!(world.left().is_empty() && world.tally.borrow().harm.is_empty());
            print_row(name, &world, began, floor);
        });
    }
    on_virtual_time(sweep_of_twenty());
}

async fn sweep_of_twenty() {
    let mut builder = Builder { fate: Fate::Doomed, ..Builder::default() };
    (0..20).for_each(|number| plain(&mut builder, &format!("ci-{number}")));
    let (world, began) = (World::new(builder, Weather::default(), 1), Instant::now());
    let (floor, client, cache) = (floor(&world), Rc::new(Client::new(&world)), Rc::new(TagCache::default()));
    let discovery = |targets| Discovery {
        cloud: client.clone(),
        subject: Subject { targets, whole_region: true, ..Subject::default() },
        cache: cache.clone(),
        not_before: None,
    };
    let survey = discovery(Vec::new()).scan(Memory::default()).await;
    let targets: Vec<Target> = clusters::all(&survey.inventory).into_iter().map(|cluster| cluster.target).collect();
    let (scanner, limits) =
        (Rc::new(SharedScanner::new(discovery(targets.clone()))), Limits::new(HOUR, Interrupt::default()));
    let (settle, creation_lag) = lags(&world);
    let setup = |place| Setup { cloud: client.clone(), scanner: scanner.for_run(place), settle, creation_lag };
    join_all(targets.into_iter().enumerate().map(async |(place, target)| {
        Run::plan(setup(place), target, &limits).await.ok().unwrap().execute(&limits, &Unwatched).await
    }))
    .await;
    assert!(world.left().is_empty());
    print_row("sweep of 20", &world, began, floor);
}

/// The best of a few tries, in milliseconds of real time.
fn best_of(work: impl Fn()) -> f64 {
    let once = |_| {
        let began = std::time::Instant::now();
        work();
        began.elapsed().as_secs_f64() * 1000.0
    };
    (0..5).map(once).fold(f64::MAX, f64::min)
}

#[test]
#[ignore = "a benchmark"]
fn growth() {
    let plan_and_schedule = |scale| {
        let (mut builder, target) = (Builder::default(), Target::cluster(vec![NAME.to_owned()]));
        typical(&mut builder, NAME, scale);
        let time = best_of(|| {
            let case = Case { inventory: &builder.inventory(), target: &target, memory: &Memory::default() };
            let mut schedule = Schedule::new(plan::build(case, &verdicts::judge(case).unwrap()).unwrap(), |_| false);
            while schedule.has_ready() {
                schedule.take_ready().iter().for_each(|(key, _)| schedule.finish(key));
            }
            assert_eq!(schedule.left(), 0);
        });
        (builder.things.len(), time)
    };
    let find_clusters = |clusters: usize| {
        let mut builder = Builder::default();
        (0..clusters).for_each(|number| plain(&mut builder, &format!("ci-{number}")));
        assert_eq!(builder.things.values().filter(|(resource, _)| resource.kind.role == Role::Vpc).count(), clusters);
        (clusters, best_of(|| assert_eq!(clusters::all(&builder.inventory()).len(), clusters)))
    };
    let with_a_namesake = |records: usize| {
        let (mut builder, key) = (Builder::default(), super::layouts::key(NAME));
        let [vpc, _] = [(); 2].map(|()| builder.vpc(&[(&key, "owned")]));
        let zone = builder.add(&super::kinds::ZONE, None, &[(&key, "owned")]);
        for number in 0..records {
            builder.record(&zone, &format!("r{number}.example"), "A", "192.0.2.1");
            builder.add(&super::kinds::VOLUME, None, &[(&key, "owned")]);
        }
        let target = Target { vpcs: [vpc].into(), ..Target::cluster(vec![NAME.to_owned()]) };
        let time = best_of(|| {
            let case = Case { inventory: &builder.inventory(), target: &target, memory: &Memory::default() };
            assert!(verdicts::judge(case).unwrap().stays().len() > records);
        });
        (2 * records, time)
    };
    println!("\n| in memory | small | ms | large | ms | ratio |\n|---|---|---|---|---|---|");
    for (what, (small, fast), (large, slow)) in [
        ("plan and schedule, resources", plan_and_schedule(1), plan_and_schedule(10)),
        ("records and volumes, with a namesake", with_a_namesake(1000), with_a_namesake(10_000)),
        ("finding clusters", find_clusters(50), find_clusters(500)),
    ] {
        println!("| {what} | {small} | {fast:.0} | {large} | {slow:.0} | {:.1} |", slow / fast);
    }
}
