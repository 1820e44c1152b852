//! The six laws and five promises, checked on random accounts and commands against an oracle.
//!
//! Each seed is a first run, which meets one sort of trouble, and then the same command in calm weather.

mod account;
mod command;
mod oracle;
mod properties;
mod relatives;

use std::collections::BTreeSet;
use std::time::Duration;

use fastrand::Rng;
use strum::IntoEnumIterator;
use tokio::time::{Instant, sleep};

use super::builder::Fate;
use super::failing_seeds;
use super::kinds::*;
use super::world::{Barriers, Weather, World};
use crate::model::error::Exit;
use crate::model::marks;
use crate::model::outcome::{Outcome, Summary};
use crate::model::relation::Relation;
use crate::model::resource::Resource;
use crate::model::target::Target;
use account::Account;
use command::{Command, TIMEOUT};
use oracle::{Ids, Oracle, Verdict};

const SEEDS: u64 = 3000;

#[derive(Debug, Default)]
struct Trouble {
    weather: Weather,
    barriers: Barriers,
    killed_after: Option<usize>,
    /// What someone changes between the plan and the deletes.
    rescued: Option<String>,
    newly_kept: Option<String>,
}

fn is_carried(account: &Account, id: &str) -> bool {
    let links =
        account.b.things.iter().flat_map(|(from, (resource, _))| resource.links.iter().map(move |link| (from, link)));
    let mut carried = links.filter(|(_, link)| matches!(link.relation, Relation::DiesWith | Relation::MemberOf));
    carried.any(|(from, link)| if link.inbound { link.other == id } else { from == id })
}

fn has_skipped_member(account: &Account, target: &Target, id: &str) -> bool {
    let mut links = account.b.things[id].0.links.iter();
    links.any(|link| link.inbound && link.relation == Relation::MemberOf && target.skipped.contains(link.kind.name))
}

/// An interface may be ours only for as long as its owner is seen.
fn can_be_kept(resource: &Resource) -> bool {
    resource.kind.taggable && *resource.kind != INTERFACE
}

impl Trouble {
    fn random(account: &mut Account, command: &Command) -> Self {
        let mut trouble = Self::default();
        let is_whole = command.sweep.is_none() && command.target.scope().is_whole();
        match account.rng.usize(..16) {
            // With no cluster's name to stamp on it, a kill loses what a named stack retains.
            0..3 if command.target.reach.given.iter().any(|(kind, _)| **kind == STACK) => {}
            0..3 => trouble.killed_after = Some(account.rng.usize(1..8)),
            3 | 4 => {
                // A reply that is cut short counts as no answer.
                let code = if account.chance(0.8) { "AccessDenied" } else { "NoAnswer" };
                // Whoever leaves a kind out, and denies it too, has chosen not to know its members.
                let kinds = account.b.things.values().map(|(resource, _)| resource.kind);
                let present: Vec<_> = kinds.filter(|kind| !command.target.skipped.contains(kind.name)).collect();
                trouble.barriers.list = account.rng.choice(present).map(|kind| (kind, code));
            }
            5 | 6 => {
                let id = account.pick(|it| {
                    [&INSTANCE, &BALANCER, &BUCKET, &VOLUME, &RECORD, &STACK, &ZONE, &GROUP, &KEY].contains(&it.kind)
                });
                // A registry record that is left alone reveals no cluster to a sweep.
                let id =
                    id.filter(|id| !(id.ends_with("TXT") && (command.sweep.is_some() || command.guards.are_set())));
                let id = id.filter(|id| command.scope.contains(id) && !is_carried(account, id));
                // Its delete is never asked for, so nothing can refuse it.
                let id = id.filter(|id| !has_skipped_member(account, &command.target, id));
                trouble.barriers.delete =
                    id.map(|id| (id, if account.rng.bool() { "AccessDenied" } else { "AuthFailure" }));
            }
            7 => {
                let readable = account.b.things.values().filter(|(it, _)| {
                    [&BUCKET, &KEY, &STACK, &INSTANCE].contains(&it.kind)
                        || (*it.kind == TEMPLATE && command.scope.contains(&it.id))
                });
                trouble.barriers.read = account.rng.choice(readable.map(|(it, _)| it.id.clone()).collect::<Vec<_>>());
                // What may be a namesake's is not stamped, so a rerun that needs the stamp would pass it by.
                trouble.barriers.other_regions = account.chance(0.4)
                    && !command.guards.are_set()
                    && (command.sweep.is_none() || command.scope.is_empty());
            }
            8 => trouble.weather.ghosts = Duration::from_secs(account.rng.u64(20..120)),
            9 => {
                trouble.weather = Weather {
                    faults: 0.05,
                    lag: Duration::from_millis(account.rng.u64(..5000)),
                    page_size: Some(3),
                    ..Weather::default()
                }
            }
            10 if is_whole => {
                trouble.rescued = account.scratch_disk.clone().filter(|disk| command.scope.contains(disk))
            }
            11 => trouble.barriers.tag_writes = true,
            12 if command.sweep.is_none() => {
                // A new bucket is not in the tag search yet, and its own policy may hide its tags.
                trouble.barriers.unindexed = account.pick(|it| *it.kind == BUCKET);
                trouble.barriers.read = trouble.barriers.unindexed.clone().filter(|_| account.rng.bool());
                trouble.barriers.unindexed.iter().for_each(|id| account.b.edit(id).created = account::hours_ago(0));
            }
            _ if command.pauses && is_whole => {
                trouble.newly_kept = account.pick(|it| can_be_kept(it) && *it.kind != CONTROL_PLANE)
            }
            _ => {}
        }
        trouble
    }

    /// Whether the first run could see and stamp what is related, before the cluster went.
    fn spares_ties(&self) -> bool {
        self.barriers.list.is_none()
            && self.barriers.read.is_none()
            && !self.barriers.other_regions
            && !self.barriers.tag_writes
            && self.weather.faults == 0.0
    }

    /// Whether the first run had all that it needed to finish.
    fn lets_it_finish(&self) -> bool {
        self.killed_after.is_none() && self.spares_ties()
    }
}

fn check_report(world: &World, command: &Command, verdict: &Verdict, summary: &Summary) -> Result<(), String> {
    check!(world.tally.borrow().harm.is_empty(), "harm: {:?}", world.tally.borrow().harm);
    let named: Ids = summary
        .related
        .iter()
        .flat_map(|it| it.contents.iter().chain([&it.resource]))
        .map(|it| it.id.clone())
        .collect();
    check!(named.is_disjoint(&command.relatives.lookalikes), "another cluster's is among {named:?}");
    // What only use and name show may stay after exit 0, but never in silence.
    let exists = |id: &&String| {
        world.get(id).is_some_and(|it| it.managed_by.is_none()) && !command.relatives.unmarked.contains(*id)
    };
    let unexcused: Vec<_> = command.scope.difference(&verdict.excused).filter(exists).collect();
    check!(
        summary.exit != Exit::Clean
            || unexcused.is_empty()
            || !command.target.skipped.is_empty()
            || !command.target.vpcs.is_empty(),
        "exit 0 with {unexcused:?} left"
    );
    for item in &summary.items {
        let id = &item.resource.id;
        check!(
            item.outcome != Outcome::Deleted || world.get(id).is_none() || summary.exit != Exit::Clean,
            "{id} is reported deleted"
        );
        check!(item.outcome != Outcome::Blocked || item.stay.is_some(), "{id} is left unexplained");
    }
    Ok(())
}

async fn try_seed(seed: u64) -> Result<(), String> {
    let mut account = Account::random(Rng::with_seed(seed));
    let mut command = Command::random(&mut account);
    if account.chance(0.12)
        && let Some(id) = account.pick(can_be_kept)
    {
        account.b.tag(&id, marks::KEEP, "yes");
    }
    let trouble = Trouble::random(&mut account, &command);
    let mut before = account.b.clone();
    trouble.newly_kept.iter().for_each(|id| account.b.tag(id, marks::KEEP, "yes"));
    if let Some(disk) = &trouble.rescued {
        command.scope.remove(disk);
        account.b.edit(disk).links.clear();
        account.b.things.values_mut().for_each(|(it, _)| it.links.retain(|link| link.other != *disk));
    }
    if command.sweep.is_some() && command.scope.iter().any(|id| account.b.things[id].0.tags.contains_key(marks::KEEP)) {
        command.scope.clear();
    }
    let oracle = Oracle::new(&account, &command.scope);
    let verdict = oracle.judge(&command.target, None);
    before.things.iter_mut().for_each(|(id, (_, fate))| *fate = verdict.fates[id].clone());
    let is_alone = std::env::var_os("TEARDOWN_SIM_SEED").is_some();
    if is_alone {
        let Target { reach, data, skipped, vpcs, .. } = &command.target;
        println!(
            "{:?} {:?} {data:?} {skipped:?} {vpcs:?} {:?}, sweep: {}",
            reach.given,
            reach.scope,
            command.guards.required_tags,
            command.sweep.is_some()
        );
        for (id, (it, fate)) in &before.things {
            let links: Vec<_> = it.links.iter().map(|link| (link.inbound, link.relation, &link.other)).collect();
            println!("{fate:?} {id} {:?} {links:?}", it.tags);
        }
    }
    let world = World::new(before, trouble.weather, seed);
    world.has_namesake_abroad.set(command.namesake_abroad);
    world.barriers.replace(trouble.barriers.clone());
    // The dry run gets calm weather, since a read that fails by chance would spare more.
    world.weather.take();
    let planned = command.plan(&world).await;
    world.weather.set(trouble.weather);

    let meanwhile = || {
        trouble.rescued.iter().for_each(|disk| world.unplug(disk));
        trouble
            .newly_kept
            .iter()
            .for_each(|id| drop(world.edit(id, |it| drop(it.tags.insert(marks::KEEP.to_owned(), "yes".to_owned())))));
    };
    let began = Instant::now();
    let first = tokio::select! {
        biased;
        () = world.has_changed(trouble.killed_after.unwrap_or(usize::MAX)) => None,
        summary = command.run(&world, meanwhile) => Some(summary),
    };
    let context = |fault: String| format!("{fault}; after {trouble:?}");
    let is_gone = |id: &&String| world.get(id).is_none();
    let unplanned: Vec<_> = account.b.things.keys().filter(is_gone).filter(|id| !planned.contains(*id)).collect();
    // Once it is detached, a kept disk no longer holds its machine.
    let is_same_account = trouble.rescued.is_none();
    // A dry run needs to read an instance's protection. Among many, `--yes` lets AWS's answer to the delete show it.
    let has_asked_aws =
        trouble.barriers.read.as_ref().is_some_and(|id| id.starts_with("i-") && unplanned.contains(&id));
    check!(
        unplanned.is_empty() || !is_same_account || has_asked_aws,
        "{}",
        context(format!("the dry run spared {unplanned:?}"))
    );
    check!(began.elapsed() < TIMEOUT / 2 || !trouble.lets_it_finish(), "{}", context("it waited in vain".to_owned()));
    // A sweep spares leftovers that something foreign holds.
    let may_lose_a_tie = !command.relatives.unmarked.is_disjoint(&command.scope)
        && (!trouble.spares_ties() || account.b.things.values().any(|(it, _)| marks::is_kept(it)));
    let must_finish = !command.may_stop_short
        && !may_lose_a_tie
        && (command.sweep.is_none() || (verdict.is_clear && !account.has_tenant));
    // A plan that was saved while a kept disk held its machine does not list that machine. The rerun's plan does.
    let is_plan_outdated =
        command.is_bounded && trouble.rescued.as_ref().is_some_and(|disk| marks::is_kept(&account.b.things[disk].0));
    if let Some(first) = &first {
        if is_alone {
            first.items.iter().for_each(|item| {
                println!("{} {:?} {:.150}", item.resource.id, item.outcome, format!("{:?}", item.stay))
            });
        }
        check_report(&world, &command, &verdict, first).map_err(context)?;
        if trouble.lets_it_finish() && first.exit == Exit::Clean && command.target.skipped.is_empty() {
            check_related(&world, &command, first).map_err(context)?;
        }
        if let Some((refused, _)) = &trouble.barriers.delete
            && verdict.fates[refused] == Fate::Doomed
        {
            check_refusal(&world, &oracle.judge(&command.target, Some(refused)), refused, must_finish)
                .map_err(context)?;
        } else if must_finish && trouble.lets_it_finish() && trouble.barriers.delete.is_none() && !is_plan_outdated {
            check!(
                world.left().is_empty(),
                "{}",
                context(format!("the run left {:?}: {:?}", world.left(), first.errors))
            );
        }
    }

    sleep(Duration::from_secs(150)).await;
    world.weather.take();
    world.barriers.take();
    let rerun = command.run(&world, || {}).await;
    check_report(&world, &command, &verdict, &rerun).map_err(|fault| context(format!("in the rerun, {fault}")))?;
    check!(
        !must_finish || world.left().is_empty(),
        "{}",
        context(format!("the rerun left {:?}: {:?}", world.left(), rerun.errors))
    );
    let is_clean = matches!(rerun.exit, Exit::Clean | Exit::DryRun);
    check!(
        is_clean || !must_finish || !verdict.is_clear,
        "{}",
        context(format!("the rerun ended {:?}: {:?}", rerun.exit, rerun.errors))
    );
    Ok(())
}

fn check_related(world: &World, command: &Command, summary: &Summary) -> Result<(), String> {
    let related = summary.related.iter().flat_map(|it| it.contents.iter().chain([&it.resource]));
    let told: Ids = related.chain(summary.items.iter().map(|item| &item.resource)).map(|it| it.id.clone()).collect();
    let silent: Vec<_> = command.relatives.to_name.difference(&told).filter(|id| world.get(id).is_some()).collect();
    check!(silent.is_empty(), "{silent:?} is left in silence");
    Ok(())
}

/// What could not be deleted still works, and all that has nothing to do with it is gone.
fn check_refusal(world: &World, verdict: &Verdict, refused: &String, must_finish: bool) -> Result<(), String> {
    check!(!world.tally.borrow().stripped.contains(refused), "{refused} was taken apart");
    let left = world.left();
    for (id, fate) in &verdict.fates {
        // Only a machine needs a way out.
        let is_way_out = ["nat-", "eipalloc-", "eni-", "igw-", "subnet-"].iter().any(|prefix| id.starts_with(prefix))
            && !refused.starts_with("i-");
        check!(
            is_way_out || *fate != Fate::Spared || world.get(id).is_some(),
            "{id} is gone, though {refused} needs it"
        );
        check!(*fate != Fate::Doomed || !must_finish || !left.contains(id), "{id} is left, for no reason");
    }
    Ok(())
}

#[test]
fn the_laws_hold_on_every_seed() {
    let failures = failing_seeds(SEEDS, try_seed);
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

#[test]
fn the_accounts_have_every_relation() {
    let things = (0..300).flat_map(|seed| Account::random(Rng::with_seed(seed)).b.things.into_values());
    let mut seen: BTreeSet<Relation> =
        things.flat_map(|(resource, _)| resource.links).map(|link| link.relation).collect();
    // The code under test derives these from the records' contents.
    seen.extend([Relation::PointsAt, Relation::Aliases, Relation::Follows, Relation::SpeaksFor, Relation::MadeIn]);
    // These accounts have no spot requests, access entries or flow logs, and `situations` has the private zones.
    seen.extend([Relation::RequestedBy, Relation::Admits, Relation::UsesShared, Relation::ResolvesIn]);
    assert_eq!(seen, Relation::iter().collect());
}
