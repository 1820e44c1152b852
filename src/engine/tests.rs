use std::rc::Rc;

use super::schedule::Schedule;
use crate::model::resource::Resource;
use crate::rules::plan::{Step, StepKey, Until, Work};
use crate::simulation::kinds::VOLUME;

/// Each step is its id, the steps that it waits for, and its chain.
fn schedule(steps: &[(&str, &[usize], u32)], done: &str) -> Schedule {
    let step = |&(id, after, chain): &(&str, &[usize], u32)| Step {
        work: Work::Await(Rc::new(Resource::new(&VOLUME, id)), Until::Gone),
        after: after.to_vec(),
        chain,
        destroys: Vec::new(),
    };
    Schedule::new(steps.iter().map(step).collect(), |found| *found == key(done))
}

fn key(id: &str) -> StepKey {
    StepKey::Await(id.to_owned(), Until::Gone)
}

fn ready(schedule: &mut Schedule) -> String {
    schedule.take_ready().iter().map(|(_, step)| step.subject().id.as_str()).collect()
}

#[test]
fn a_step_starts_when_its_own_predecessors_are_done_and_the_longest_chain_first() {
    let mut schedule = schedule(&[("a", &[], 1), ("b", &[], 9), ("c", &[0], 0), ("d", &[0, 1], 0)], "");
    assert_eq!([ready(&mut schedule), ready(&mut schedule)], ["ba", ""]);
    schedule.finish(&key("a"));
    schedule.finish(&key("a"));
    assert_eq!((ready(&mut schedule).as_str(), schedule.left()), ("c", 3));
    schedule.finish(&key("b"));
    assert_eq!(ready(&mut schedule), "d");
}

#[test]
fn a_new_plan_does_not_repeat_what_an_earlier_one_did() {
    let mut schedule = schedule(&[("a", &[], 0), ("b", &[0], 0)], "a");
    assert_eq!((ready(&mut schedule).as_str(), schedule.left()), ("b", 1));
    assert!(!schedule.may_run(&key("a")) && schedule.may_run(&key("b")));
}

#[test]
fn only_a_step_that_may_run_is_handed_out_again() {
    let mut schedule = schedule(&[("a", &[], 0), ("b", &[0], 0)], "");
    ready(&mut schedule);
    ["a", "b", "unknown"].into_iter().for_each(|id| schedule.repeat(&key(id)));
    assert_eq!(ready(&mut schedule), "a");
}
