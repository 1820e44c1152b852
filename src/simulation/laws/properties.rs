//! Two properties that need no oracle, checked for every command.

use std::time::Duration;

use fastrand::Rng;
use globset::Glob;

use super::account::{Account, NEIGHBOUR};
use super::can_be_kept;
use super::command::{Command, TIMEOUT};
use super::oracle::Ids;
use crate::model::relation::Relation;
use crate::model::resource::Resource;
use crate::model::target::Scope;
use crate::simulation::kinds::*;
use crate::simulation::layouts::NAME;
use crate::simulation::world::{Weather, World};
use crate::simulation::{failing_seeds, run};

const SEEDS: u64 = 1000;

async fn plan(account: &Account, command: &Command, seed: u64) -> Ids {
    command.plan(&World::new(account.b.clone(), Weather::default(), seed)).await
}

/// Does one of the things that should spare a resource. Returns the resource that must then stay, if there is one.
fn spare_something(account: &mut Account, command: &mut Command, planned: &Ids) -> Option<String> {
    let is_planned = |it: &Resource| planned.contains(&it.id);
    match (account.rng.usize(..4), &mut command.sweep) {
        (0, Some(policy)) => {
            let id = account.pick(|it| is_planned(it) && can_be_kept(it))?;
            account.b.tag(&id, "Hold", "Yes");
            policy.excluded_tags.push(("hold".to_owned(), Some("yes".to_owned())));
            Some(id)
        }
        (1, Some(policy)) => {
            policy.excluded.push(Glob::new(NAME).unwrap().compile_matcher());
            account.pick(is_planned)
        }
        (0, None) => {
            command.guards.max_age = Some(Duration::from_secs(3600));
            account.pick(|it| is_planned(it) && it.created == super::account::hours_ago(9))
        }
        (1, None) => {
            command.guards.required_tags.push(("team".to_owned(), "nobody's".to_owned()));
            account.pick(is_planned)
        }
        // Whoever names a VPC asks for the machines in it too.
        (2, _) if command.target.scope() != Scope::Vpc => {
            let used = account.pick(|it| is_planned(it) && [&GROUP, &SUBNET, &PROFILE, &KEY].contains(&it.kind))?;
            let (subnet, is_key) = (account.subnet.clone(), *account.b.things[&used].0.kind == KEY);
            let user =
                account.foreign(|b| if is_key { b.add(&VOLUME, None, &[]) } else { b.instance(&subnet, &[], &[]) });
            account.b.relation(&user, Relation::Needs, &used);
            Some(used)
        }
        _ => {
            let id = account.pick(|it| is_planned(it) && can_be_kept(it))?;
            let key = if account.rng.bool() { "teardown:keep" } else { "Teardown:Keep" };
            account.b.tag(&id, key, "yes");
            Some(id)
        }
    }
}

/// The laws show that a real run deletes no more than its dry run, so dry runs are enough here.
#[test]
fn a_keep_an_exclusion_a_guard_or_another_user_never_makes_a_run_delete_more() {
    let failures = failing_seeds(SEEDS, async |seed| {
        let mut account = Account::random(Rng::with_seed(seed));
        let mut command = Command::random(&mut account);
        let before = plan(&account, &command, seed).await;
        let spared = spare_something(&mut account, &mut command, &before);
        let after = plan(&account, &command, seed).await;
        check!(after.is_subset(&before), "sparing {spared:?} adds {:?}", after.difference(&before));
        check!(spared.as_ref().is_none_or(|id| !after.contains(id)), "{spared:?} still goes");
        Ok(())
    });
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

#[test]
fn the_commands_that_a_report_offers_work_and_harm_no_other_cluster() {
    let failures = failing_seeds(SEEDS, async |seed| {
        let mut account = Account::random(Rng::with_seed(seed));
        let command = Command { is_advised: true, ..Command::random(&mut account) };
        let is_theirs =
            |it: &&Resource| it.tags.contains_key(NEIGHBOUR[0].0) || command.relatives.lookalikes.contains(&it.id);
        let theirs: Vec<&Resource> = account.b.things.values().map(|(it, _)| it).filter(is_theirs).collect();
        let used = theirs.iter().flat_map(|it| it.links_out(Relation::is_use)).map(|link| &link.other);
        let world = World::new(account.b.clone(), Weather::default(), seed);
        let report = command.run(&world, || {}).await;
        let mut needed: Vec<&String> = theirs.iter().map(|it| &it.id).chain(used).collect();
        needed.retain(|id| world.get(id).is_some());
        for offer in report.next.iter().chain(&report.decisions) {
            run(&world, &offer.target, false, TIMEOUT).await;
            check!(needed.iter().all(|id| world.get(id).is_some()), "{:?} took one of {needed:?}", offer.why);
            let left: Vec<_> = offer.deletes.iter().map(|it| &it.id).filter(|id| world.get(id).is_some()).collect();
            check!(left.is_empty(), "{:?} did not work the first time, and left {left:?}", offer.why);
        }
        Ok(())
    });
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}
