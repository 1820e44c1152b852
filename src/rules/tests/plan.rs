use super::*;
use crate::model::resource::{Protection, State};
use crate::rules::plan::{self, Plan, StepKey};

fn plan_of(b: &Builder) -> Plan {
    let case = Case {
        inventory: &b.inventory(),
        target: &Target { disable_protection: true, ..cluster() },
        memory: &Memory::default(),
    };
    plan::build(case, &judge(case).unwrap()).unwrap()
}

fn step(plan: &Plan, verb: &str, id: &str) -> Option<usize> {
    plan.steps.iter().position(|step| match step.key() {
        StepKey::Act(subject, done, _) => subject == id && done == verb,
        StepKey::Await(subject, _) => subject == id && verb == "await",
        StepKey::Gate => false,
    })
}

fn precedes(plan: &Plan, first: (&str, &str), then: (&str, &str)) -> bool {
    fn reaches(plan: &Plan, from: usize, to: usize) -> bool {
        plan.steps[from].after.iter().any(|&earlier| earlier == to || reaches(plan, earlier, to))
    }
    reaches(plan, step(plan, then.0, then.1).unwrap(), step(plan, first.0, first.1).unwrap())
}

#[test]
fn a_delete_waits_for_what_holds_it_and_for_nothing_else() {
    let mut b = Builder::default();
    let (subnet, vpc) = network(&mut b, OWNED);
    let (node, empty) = (b.instance(&subnet, &[], OWNED), b.subnet(&vpc, OWNED));
    let plan = plan_of(&b);
    assert!(precedes(&plan, ("await", &node), ("delete", &subnet)));
    assert!(precedes(&plan, ("delete", &subnet), ("delete", &vpc)));
    assert!(!precedes(&plan, ("await", &node), ("delete", &empty)));
    assert!(plan.steps[step(&plan, "delete", &node).unwrap()].chain > INSTANCE.takes);
}

#[test]
fn groups_that_name_each_other_lose_those_rules_first() {
    let mut b = Builder::default();
    let vpc = b.vpc(&[]);
    let [one, other] = [(); 2].map(|()| b.group(&vpc, OWNED));
    b.relation(&one, Relation::Names, &other);
    b.relation(&other, Relation::Names, &one);
    let plan = plan_of(&b);
    assert!(precedes(&plan, ("revoke-rule", &one), ("delete", &other)));
    assert!(precedes(&plan, ("revoke-rule", &other), ("delete", &one)));
}

#[test]
fn a_stacks_members_go_singly_only_after_its_delete_has_failed() {
    let mut b = Builder::default();
    let (stack, member) = (b.add(&STACK, None, OWNED), b.add(&VOLUME, None, &[]));
    b.relation(&member, Relation::MemberOf, &stack);
    assert_eq!(step(&plan_of(&b), "delete", &member), None);
    b.edit(&stack).state = State::DeleteFailed;
    assert!(precedes(&plan_of(&b), ("delete", &member), ("delete", &stack)));
}

#[test]
fn a_members_protection_is_lifted_before_its_owners_delete() {
    let mut b = Builder::default();
    let (subnet, _) = network(&mut b, &[]);
    let (group, node) = (b.add(&SCALING, None, OWNED), b.instance(&subnet, &[], &[]));
    b.relation(&node, Relation::DiesWith, &group);
    b.edit(&node).protection = Protection::On;
    assert!(precedes(&plan_of(&b), ("lift-protection", &node), ("delete", &group)));
}

#[test]
fn evidence_is_written_before_it_is_destroyed_and_marks_come_off_last() {
    let mut b = Builder::default();
    let vpc = b.vpc(OWNED);
    let (gateway, lent) = (b.add(&GATEWAY, Some(&vpc), &[]), b.add(&VOLUME, None, SHARED));
    let plan = plan_of(&b);
    assert!(precedes(&plan, ("mark", &gateway), ("delete", &gateway)));
    assert!(precedes(&plan, ("delete", &vpc), ("untag", &lent)));
}
