//! `--require-tag`, `--max-age` and `--must-exist`, and when a run stops repeating a delete.

use std::time::Duration;

use super::*;
use crate::model::resource::State;
use crate::model::verdict::{GivenUp, Refusal};
use crate::rules::clusters::Cluster;
use crate::rules::guards::{Guards, oldest_at_stake};
use crate::rules::laws::refusal::why_it_persists;

fn refusal(guards: &Guards, b: &Builder, target: Target) -> Option<Refusal> {
    assert!(guards.are_set());
    let inventory = b.inventory();
    guards.refusal(&Cluster::find(&inventory, target.clone()), oldest_at_stake(&inventory, &target), "x", now())
}

#[test]
fn each_guard_refuses_only_the_cluster_that_fails_it() {
    let mut b = Builder::default();
    let must_exist = Guards { must_exist: true, ..Guards::default() };
    assert!(matches!(refusal(&must_exist, &b, cluster()), Some(Refusal::NotFound { .. })));
    let (subnet, _) = network(&mut b, &[]);
    let node = b.instance(&subnet, &[], &[OWNED[0], ("env", "ci")]);
    b.edit(&node).created = hours_ago(5);
    assert!(refusal(&must_exist, &b, cluster()).is_none());

    let at_most = |hours: u64| Guards { max_age: Some(Duration::from_secs(hours * 3600)), ..Guards::default() };
    let in_env = |env: &str| Guards { required_tags: vec![("env".to_owned(), env.to_owned())], ..Guards::default() };
    for target in [cluster(), named(&INSTANCE, &node)] {
        assert!(matches!(refusal(&at_most(4), &b, target.clone()), Some(Refusal::TooOld { .. })));
        assert!(matches!(refusal(&in_env("prod"), &b, target.clone()), Some(Refusal::LacksTag { .. })));
        assert!(refusal(&at_most(6), &b, target.clone()).or(refusal(&in_env("ci"), &b, target)).is_none());
    }
}

#[test]
fn an_accepted_delete_is_repeated_while_a_list_may_only_be_lagging() {
    let (queue, minute) = (Resource::new(&QUEUE, "q"), Duration::from_secs(60));
    assert!(why_it_persists(&queue, false, minute).is_none());
    assert!(matches!(why_it_persists(&queue, false, minute * 10), Some(GivenUp::Lingers)));
    assert!(matches!(why_it_persists(&queue, true, minute), Some(GivenUp::Remade)));
    let failed = Resource { state: State::DeleteFailed, ..queue };
    assert!(matches!(why_it_persists(&failed, false, minute), Some(GivenUp::KeepsFailing(_))));
}
