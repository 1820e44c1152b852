use super::*;
use crate::model::resource::{Data, Protection, State, Untouchable};
use crate::model::target::DataPolicy;
use crate::rules::plan::{self, Step, StepKey};

fn plan_for(b: &Builder, target: &Target) -> Vec<Step> {
    let case = Case { inventory: &b.inventory(), target, memory: &Memory::default() };
    plan::build(case, &judge(case).unwrap()).unwrap()
}

fn plan_of(b: &Builder) -> Vec<Step> {
    plan_for(b, &Target { disable_protection: true, data: Some(DataPolicy::Delete), ..cluster() })
}

fn step(plan: &[Step], verb: &str, id: &str) -> Option<usize> {
    plan.iter().position(|step| match step.key() {
        StepKey::Act(subject, done, _) => subject == id && done == verb,
        StepKey::Await(subject, _) => subject == id && verb == "await",
        StepKey::Gate => false,
    })
}

fn precedes(plan: &[Step], first: (&str, &str), then: (&str, &str)) -> bool {
    fn reaches(plan: &[Step], from: usize, to: usize) -> bool {
        plan[from].after.iter().any(|&earlier| earlier == to || reaches(plan, earlier, to))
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
    assert!(plan[step(&plan, "delete", &node).unwrap()].chain > INSTANCE.takes);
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

#[test]
fn data_goes_after_the_machines() {
    let mut b = Builder::default();
    let (subnet, _) = network(&mut b, &[]);
    let [volume, queue] = [&VOLUME, &QUEUE].map(|kind| b.add(kind, None, OWNED));
    let node = b.instance(&subnet, &[], OWNED);
    b.edit(&volume).data = Some(Data::Live);
    assert_eq!([&volume, &queue].map(|id| precedes(&plan_of(&b), ("await", &node), ("delete", id))), [true, false]);
}

#[test]
fn a_gateway_waits_until_aws_has_accepted_the_delete_of_each_node_whose_protection_was_not_read() {
    let mut b = Builder::default();
    let (subnet, vpc) = network(&mut b, OWNED);
    let (endpoint, nodes) = (b.add(&ENDPOINT, Some(&vpc), OWNED), [(); 3].map(|()| b.instance(&subnet, &[], OWNED)));
    let waits = |is_unreviewed| {
        precedes(&plan_for(&b, &Target { is_unreviewed, ..cluster() }), ("delete", &nodes[2]), ("delete", &endpoint))
    };
    assert_eq!([true, false].map(waits), [true, false]);
}

#[test]
fn a_route_goes_with_its_gateway_only_from_a_table_that_stays_in_the_cluster_s_vpc() {
    let mut b = Builder::default();
    let ((subnet, vpc), peer) = (network(&mut b, &[]), b.vpc(&[]));
    let (node, gateway) = (b.instance(&subnet, &[], OWNED), b.add(&GATEWAY, Some(&vpc), OWNED));
    let tables = [
        b.table(&vpc, &[&subnet], &gateway, &[]),
        b.table(&vpc, &[], &gateway, OWNED),
        b.table(&peer, &[], &gateway, &[]),
    ];
    let unrouted = |plan: &[Step]| tables.each_ref().map(|table| step(plan, "remove-route", table).is_some());
    assert_eq!(unrouted(&plan_of(&b)), [true, false, false]);
    assert_eq!(unrouted(&plan_for(&b, &named(&GATEWAY, &gateway))), [false; 3]);
    assert!(precedes(&plan_of(&b), ("try-delete", &gateway), ("remove-route", &tables[0])));
    assert!(precedes(&plan_of(&b), ("delete", &node), ("remove-route", &tables[0])));
}

#[test]
fn a_balancer_s_rule_is_revoked_only_in_a_group_that_stays_and_may_be_changed() {
    let mut b = Builder::default();
    let vpc = b.vpc(&[]);
    let (balancer, group) = (b.add(&BALANCER, Some(&vpc), OWNED), b.group(&vpc, &[]));
    b.relation(&group, Relation::OpensTo, &balancer);
    let revokes = |plan: Vec<Step>| step(&plan, "revoke-rule", &group).is_some();
    assert!(revokes(plan_of(&b)));
    assert!(!revokes(plan_for(&b, &named(&BALANCER, &balancer))));
    assert!(!revokes(plan_of(&tagged(&b, &group, OWNED))));
    assert!(!revokes(plan_of(&changed(&b, &group, |it| it.untouchable = Some(Untouchable::OtherAccount)))));
}

#[test]
fn a_role_leaves_a_profile_that_stays_once_its_delete_is_known_to_be_permitted() {
    let (mut b, role) = one(&ROLE, |_| {});
    let profile = b.add(&PROFILE, None, &[]);
    b.relation(&profile, Relation::Carries, &role);
    assert!(precedes(&plan_of(&b), ("try-delete", &role), ("remove-member", &profile)));
    assert!(precedes(&plan_of(&b), ("remove-member", &profile), ("delete", &role)));
}
