//! The five promises, checked on random accounts in random weather.

use std::collections::BTreeSet;
use std::time::Duration;

use fastrand::Rng;
use tokio::time::{Instant, sleep};

use super::builder::{Builder, Fate};
use super::kinds::*;
use super::layouts::{self, NAME, random_account};
use super::world::{EPOCH, Happening, Weather, World};
use super::{failing_seeds, run};
use crate::model::error::Exit;
use crate::model::outcome::{Outcome, Summary};
use crate::model::resource::Resource;
use crate::model::target::Target;
use crate::model::verdict::{GivenUp, Reason, Stay};

const HOUR: Duration = Duration::from_secs(3600);

fn ids(summary: &Summary, outcome: Outcome) -> BTreeSet<String> {
    summary.with(outcome).map(|item| item.resource.id.clone()).collect()
}

async fn judged_run(world: &std::rc::Rc<World>, target: &Target, limit: Duration) -> Result<Summary, String> {
    let began = Instant::now();
    let summary = run(world, target, false, limit).await;
    check!(began.elapsed() <= limit + Duration::from_millis(2), "ran {:?}, past its deadline", began.elapsed());
    check!(summary.exit != Exit::Clean || world.left().is_empty(), "exit 0 with {:?} left", world.left());
    Ok(summary)
}

async fn try_seed(seed: u64) -> Result<(), String> {
    let mut rng = Rng::with_seed(seed);
    let disturbed = rng.f64() < 0.75;
    let mut maybe = |share: f64| disturbed && rng.f64() < share;
    let [faults, hangs, crowded, lagging, paged, meddling, controller, killed, raced, hurried] =
        [0.5, 0.2, 0.2, 0.5, 0.2, 0.3, 0.4, 0.4, 0.2, 0.1].map(&mut maybe);
    let weather = Weather {
        faults: if faults { 0.1 } else { 0.0 },
        hangs: if hangs { 0.01 } else { 0.0 },
        crowding: if crowded { (0.9, 0.5) } else { (0.0, 0.0) },
        lag: Duration::from_millis(if lagging { rng.u64(1..20_000) } else { 0 }),
        creation_lag: Duration::ZERO,
        page_size: paged.then_some(4),
        races: if meddling { 0.2 } else { 0.0 },
        ghosts: Duration::ZERO,
    };
    let account = random_account(&mut rng, meddling);
    let (world, target) = (World::new(account.builder, weather, seed), &account.target);
    let mut moment = |seconds: u64| Duration::from_millis(rng.u64(..seconds * 1000));
    let doomed = world.left();
    if !disturbed && account.leaver.is_none() {
        let named = ids(&run(&world, target, true, HOUR).await, Outcome::WouldDelete);
        check!(world.tally.borrow().changes == 0, "the dry run changed something");
        check!(
            named == doomed,
            "the dry run and the truth differ in {:?}",
            named.symmetric_difference(&doomed).collect::<Vec<_>>()
        );
    }
    world.catch_up();
    account.leaver.into_iter().for_each(|leaver| world.schedule(moment(200), Happening::Vanish(leaver)));
    for id in doomed.iter().step_by(5).filter(|_| meddling) {
        world.schedule(moment(60), Happening::Meddle(id.clone()));
    }
    if let Some(subnet) = account.controller_subnet.filter(|_| controller) {
        // The second comes about as the nodes die, which gives the last scan the least time to see it.
        for after in [moment(45), Duration::from_secs(38) + moment(5)] {
            world.schedule(after, Happening::Balancer(subnet.clone()));
        }
    }

    let limit = if hurried { moment(100) } else { HOUR };
    let (kill_after, head_start) = (moment(60), moment(50));
    let kill = async {
        match (killed, seed % 4) {
            (false, _) => std::future::pending().await,
            (true, 0) => sleep(kill_after).await,
            // Chance alone would hardly ever fall between two calls that belong together.
            (true, _) => world.has_changed(rng.usize(1..30)).await,
        }
    };
    let first = async {
        tokio::select! {
            biased;
            () = kill => None,
            summary = judged_run(&world, target, limit) => Some(summary),
        }
    };
    let rival = async {
        sleep(head_start).await;
        judged_run(&world, target, limit).await.map(drop)
    };
    let (first, rival) = tokio::join!(first, async { if raced { rival.await } else { Ok(()) } });
    rival?;
    let first = first.transpose()?;
    if let Some(first) = first.as_ref().filter(|_| !hurried && !faults && !hangs) {
        check!(world.left().is_empty(), "the run left {:?}: {:?}", world.left(), first.errors);
        check!(disturbed || ids(first, Outcome::Deleted) == doomed, "the report differs from what went");
    }

    world.weather.set(Weather { lag: weather.lag, ..Weather::default() });
    let rerun = judged_run(&world, target, HOUR).await?;
    check!(world.tally.borrow().harm.is_empty(), "harm: {:?}", world.tally.borrow().harm);
    check!(world.left().is_empty(), "the rerun left {:?}: {:?}", world.left(), rerun.errors);
    check!(
        rerun.exit == Exit::Clean || !account.clean,
        "the rerun ended {:?}: {:?} {:?}",
        rerun.exit,
        ids(&rerun, Outcome::Blocked),
        rerun.errors
    );
    check!(rerun.errors.is_empty(), "the rerun reported {:?}", rerun.errors);
    Ok(())
}

#[test]
fn the_promises_hold_on_every_seed() {
    let failures = failing_seeds(600, try_seed);
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

fn doomed_cluster() -> (Builder, layouts::Network, layouts::Workload) {
    let mut builder = Builder { fate: Fate::Doomed, ..Builder::default() };
    let (network, workload) = layouts::self_managed(&mut builder, NAME, 1);
    (builder, network, workload)
}

fn target() -> Target {
    Target::cluster(vec![NAME.to_owned()])
}

#[tokio::test(start_paused = true)]
async fn a_lambda_interface_that_outlives_the_deadline_is_named_and_a_rerun_finishes() {
    let (mut builder, network, workload) = doomed_cluster();
    builder.fate = Fate::Stays;
    let lambda = builder.managed_interface(&network.zones[0].private, &[&workload.nodes], None, true);
    let world = World::new(builder, Weather::default(), 1);
    world.schedule(Duration::from_secs(30 * 60), Happening::Vanish(lambda.clone()));
    let began = Instant::now();

    let first = run(&world, &target(), false, Duration::from_secs(600)).await;

    assert_eq!(first.exit, Exit::Incomplete);
    assert!((580..=600).contains(&began.elapsed().as_secs()));
    assert!(
        first
            .items
            .iter()
            .any(|item| item.resource.id == network.zones[0].private && item.blocked_by == [lambda.clone()])
    );
    assert!(world.get(&network.gateway).is_some());
    assert_eq!(run(&world, &target(), false, HOUR).await.exit, Exit::Clean);
    assert!(world.left().is_empty());
}

#[tokio::test(start_paused = true)]
async fn what_was_made_just_before_the_run_and_is_listed_late_goes_before_exit_0() {
    let key = layouts::key(NAME);
    // What the first scan sees is either just made or undated, and goes at once, so nothing else prolongs the run.
    for created in [Some(EPOCH), None] {
        let mut builder = Builder::default();
        let vpc = builder.vpc(&[]);
        let subnet = builder.subnet(&vpc, &[]);
        builder.fate = Fate::Doomed;
        let listed = builder.add(&VOLUME, None, &[(&key, "owned")]);
        builder.edit(&listed).created = created;
        let world = World::new(builder, Weather { creation_lag: Duration::from_secs(10), ..Weather::default() }, 1);
        world.create(&subnet, &[], Fate::Doomed, |builder| drop(builder.add(&VOLUME, None, &[(&key, "owned")])));
        assert_eq!((world.left().len(), world.seen(&VOLUME, Instant::now()).len()), (2, 1));

        let summary = run(&world, &target(), false, HOUR).await;

        assert_eq!((summary.exit, world.left()), (Exit::Clean, BTreeSet::new()), "created: {created:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_run_with_little_time_still_makes_its_last_scan() {
    let (builder, _, workload) = doomed_cluster();
    let world = World::new(builder, Weather::default(), 1);

    let summary = run(&world, &target(), false, Duration::from_millis(2500)).await;

    assert_eq!(summary.exit, Exit::Incomplete);
    assert!(ids(&summary, Outcome::Deleted).contains(&workload.balancer.0));
}

#[tokio::test(start_paused = true)]
async fn beside_a_namesake_a_rerun_still_knows_the_gateway_that_was_detached() {
    let key = layouts::key(NAME);
    for changes in 1..4 {
        let mut builder = Builder { fate: Fate::Doomed, ..Builder::default() };
        let vpc = builder.vpc(&[(&key, "owned")]);
        builder.add(&GATEWAY, Some(&vpc), &[(&key, "owned")]);
        builder.fate = Fate::Stays;
        builder.vpc(&[(&key, "owned")]);
        let (world, target) = (World::new(builder, Weather::default(), 1), Target { vpcs: [vpc].into(), ..target() });

        tokio::select! {
            biased;
            () = world.has_changed(changes) => {}
            _ = run(&world, &target, false, HOUR) => {}
        }
        run(&world, &target, false, HOUR).await;

        assert_eq!(world.left(), BTreeSet::new(), "killed after change {changes}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_holder_that_never_leaves_ends_the_wait_at_once() {
    let (mut builder, network, _) = doomed_cluster();
    builder.managed_interface(&network.zones[0].private, &[], None, false);
    let (world, began) = (World::new(builder, Weather::default(), 1), Instant::now());

    assert_eq!(run(&world, &target(), false, HOUR).await.exit, Exit::Incomplete);
    assert!(began.elapsed() < Duration::from_secs(45));
}

#[tokio::test(start_paused = true)]
async fn what_keeps_coming_back_is_blamed_on_an_outside_controller() {
    let (mut builder, network, _) = doomed_cluster();
    // The world's controller runs for as long as a doomed instance exists, and no run can see this one.
    let elsewhere = builder.vpc(&[]);
    let subnet = builder.subnet(&elsewhere, &[]);
    builder.instance(&subnet, &[], &[]);
    builder.tag(&network.zones[0].public, crate::model::marks::KEEP, "yes");
    let (world, began) = (World::new(builder, Weather::default(), 1), Instant::now());
    for turn in 0..180 {
        world.schedule(Duration::from_secs(20 * turn), Happening::Balancer(network.zones[0].public.clone()));
    }

    let summary = run(&world, &target(), false, HOUR).await;

    assert_eq!(summary.exit, Exit::Incomplete);
    assert!(summary.items.iter().any(|item| matches!(item.stay, Some(Stay::Block(Reason::GivenUp(GivenUp::Remade))))));
    assert!(began.elapsed() < HOUR / 4);
}

#[tokio::test(start_paused = true)]
async fn the_tags_of_thousands_of_strangers_are_read_once_at_most() {
    let (mut builder, ..) = doomed_cluster();
    builder.add(&PROFILE, None, &[(&layouts::key(NAME), "owned")]);
    builder.fate = Fate::Stays;
    for _ in 0..2000 {
        builder.add(&PROFILE, None, &[]);
        builder.add(&ROLE, None, &[]);
    }
    let world = World::new(builder, Weather::default(), 1);

    let summary = run(&world, &target(), false, HOUR).await;

    assert_eq!(summary.exit, Exit::Clean);
    assert!(world.left().is_empty());
    assert!(world.tally.borrow().calls < 2400, "each profile's tags are read once, and the roles' in bulk");
}

/// Returns the summary and the number of calls. `meanwhile` happens just before the update ends.
async fn run_during_an_update(
    is_shown: bool,
    lasting: Duration,
    meanwhile: impl FnOnce(&mut Resource),
) -> (Summary, usize) {
    let (mut builder, network, _) = doomed_cluster();
    let plane =
        builder.in_subnets(&CONTROL_PLANE, &[&network.zones[0].private], &[], &[(&layouts::key(NAME), "owned")]);
    builder.edit(&plane).is_busy = is_shown;
    let world = World::new(builder, Weather::default(), 1);
    world.barriers.borrow_mut().patched = (!is_shown).then(|| plane.clone());
    let update = async {
        sleep(lasting).await;
        world.catch_up();
        world.barriers.take();
        world.edit(&plane, meanwhile).and_then(|()| world.edit(&plane, |it| it.is_busy = false))
    };
    let (summary, _) = tokio::join!(async { run(&world, &target(), false, 2 * HOUR).await }, update);
    assert_eq!(world.left().is_empty(), summary.exit == Exit::Clean);
    (summary, world.tally.borrow().calls)
}

#[tokio::test(start_paused = true)]
async fn an_hour_long_update_of_the_control_plane_is_waited_out_in_few_calls() {
    for is_shown in [true, false] {
        let (_, without_a_wait) = run_during_an_update(is_shown, Duration::ZERO, |_| {}).await;
        let (summary, calls) = run_during_an_update(is_shown, HOUR, |_| {}).await;
        assert_eq!(summary.exit, Exit::Clean);
        println!("shown: {is_shown}, calls for the wait: {}", calls - without_a_wait);
        assert!(calls - without_a_wait < 600);
    }
}

#[tokio::test(start_paused = true)]
async fn a_keep_tag_that_is_set_during_an_update_holds() {
    for is_shown in [true, false] {
        let keep = |it: &mut Resource| drop(it.tags.insert("teardown:keep".into(), "yes".into()));
        let (summary, _) = run_during_an_update(is_shown, HOUR, keep).await;
        assert_eq!(summary.exit, Exit::Incomplete);
    }
}
