//! Which failed reads block a delete, and how each is reported.

use super::*;
use crate::model::error::Exit;
use crate::model::failure::Class;
use crate::model::verdict::GivenUp;
use crate::rules::laws::{reads, required_reads, unknown};
use crate::rules::ownership;

fn failing_as(b: &Builder, read: Read, class: Class, purpose: Purpose) -> Inventory {
    let failure = Failure { class, ..Failure::fatal("read", "Code", "") };
    with(b, |it| it.reads.record(read, Known::Failed(failure), purpose))
}

#[track_caller]
fn assert_depends(b: &Builder, target: &Target, id: &String, read: Read, expected: bool) {
    assert_eq!(fate(b, target, id), "goes");
    assert_eq!(fates_in(&failing(b, read), target, [id]), [if expected { "blocked" } else { "goes" }]);
}

#[test]
fn an_owner_or_user_that_no_list_shows_must_be_asked_for() {
    let cases = [
        (Relation::DiesWith, true),
        (Relation::MadeBy, true),
        (Relation::RequestedBy, true),
        (Relation::PointsAt, false),
        (Relation::SendsTo, false),
    ];
    for (relation, is_required) in cases {
        let (b, volume) = one(&VOLUME, |it| it.link(relation, &INSTANCE, ["i-0123456789abcdef0"]));
        assert_depends(&b, &cluster(), &volume, Read::ById(&INSTANCE, "i-0123456789abcdef0".to_owned()), is_required);
    }
    let (b, policy) = one(&POLICY, |it| it.link_from(Relation::Needs, &ROLE, ["admin"]));
    let skipping = Target { skipped: [ROLE.name].into(), ..cluster() };
    assert_depends(&b, &skipping, &policy, Read::ById(&ROLE, "admin".to_owned()), true);
}

#[test]
fn a_subnet_depends_on_the_users_that_have_no_interface_in_it() {
    let mut b = Builder::default();
    let ((subnet, vpc), other_vpc) = (network(&mut b, &[]), b.vpc(&[]));
    let [here, elsewhere] = [&vpc, &other_vpc].map(|vpc| b.add(&CONTROL_PLANE, Some(vpc), &[]));
    let (target, table) = (named(&SUBNET, &subnet), b.add(&TABLE, Some(&vpc), &[]));
    assert_depends(&b, &target, &subnet, Read::Children(&NODE_GROUP, here.clone()), true);
    assert_depends(&b, &target, &subnet, Read::Children(&NODE_GROUP, elsewhere), false);
    assert_depends(&b, &named(&TABLE, &table), &table, Read::Children(&NODE_GROUP, here), false);
    for kind in [&SCALING, &BALANCER] {
        assert_depends(&b, &named(&TABLE, &table), &table, Read::All(kind), true);
    }
}

#[test]
fn a_record_depends_on_what_it_may_lead_to_until_that_is_found() {
    let mut b = Builder::default();
    let zone = b.add(&ZONE, None, OWNED);
    let record = b.record(&zone, "api.example.com", "A", "192.0.2.1");
    b.edit(&record).link(Relation::PointsAt, &INSTANCE, ["192.0.2.1"]);
    b.edit(&record).link(Relation::PointsAt, &ADDRESS, ["192.0.2.1"]);
    let target = named(&RECORD, &record);
    let required = |b: &Builder| {
        let case = Case { inventory: &b.inventory(), target: &target, memory: &Memory::default() };
        let claims = ownership::claim(case);
        let reads = required_reads::Requirements::new(case.with(&claims)).of(case.inventory.find(&record).unwrap());
        [&INSTANCE, &ADDRESS].map(|kind| reads.contains(&Read::All(kind)))
    };
    assert_eq!(required(&b), [true, false]);
    for (kind, is_still_required) in [(&ADDRESS, true), (&INSTANCE, false)] {
        let found = b.add(kind, None, &[]);
        b.edit(&found).aliases = vec!["192.0.2.1".to_owned()];
        assert_eq!(required(&b), [is_still_required, false]);
    }
}

#[test]
fn a_stack_that_may_have_made_the_control_plane_must_be_read() {
    let mut b = Builder::default();
    let (subnet, vpc) = network(&mut b, &[]);
    let (stack, group) = (b.add(&STACK, None, &[]), b.group(&vpc, &[]));
    b.relation(&group, Relation::MadeIn, &stack);
    let plane = b.in_subnets(&CONTROL_PLANE, &[&subnet], &[&group], OWNED);
    assert_depends(&b, &cluster(), &plane, Read::Details(&STACK, stack), true);
    assert_depends(&b, &cluster(), &plane, Read::All(&STACK), true);
}

#[test]
fn only_an_unreviewed_run_leaves_protection_to_aws_and_only_where_aws_is_asked_first() {
    let mut b = Builder::default();
    let (subnet, _) = network(&mut b, &[]);
    let nodes = [(); 3].map(|()| b.instance(&subnet, &[], OWNED));
    let (node, unreviewed) = (&nodes[0], Target { is_unreviewed: true, ..cluster() });
    let is_inspected = |b: &Builder, target: &Target, memory: &Memory| {
        let case = Case { inventory: &b.inventory(), target, memory };
        !reads::uninspected(case.with(&ownership::claim(case))).contains(&case.inventory.find(node).unwrap())
    };
    let fresh = &Memory::default();
    assert_depends(&b, &unreviewed, node, Read::Details(&INSTANCE, node.clone()), false);
    assert!(is_inspected(&b, &cluster(), fresh));
    assert!(is_inspected(&changed(&b, &nodes[1], |it| it.tags.clear()), &unreviewed, fresh));
    assert!(is_inspected(&tagged(&b, node, &[(marks::STACK, "stack")]), &unreviewed, fresh));
    let refused = Memory { given_up: [(node.clone(), GivenUp::Remade)].into(), ..Memory::default() };
    assert!(is_inspected(&b, &unreviewed, &refused));
    for relation in [Relation::DiesWith, Relation::MadeBy, Relation::RequestedBy] {
        assert!(is_inspected(&changed(&b, node, |it| it.link(relation, &SCALING, ["nodes"])), &unreviewed, fresh));
    }
    let record = b.add(&RECORD, None, &[]);
    b.relation(&record, Relation::PointsAt, node);
    assert!(is_inspected(&b, &unreviewed, fresh));
}

#[test]
fn a_read_that_nobody_made_blocks() {
    let (b, role) = one(&ROLE, |_| {});
    let never_made = with(&b, |it| it.reads.record(Read::UsersElsewhere, Known::NotAsked, Purpose::Guard));
    assert_eq!(fates_in(&never_made, &cluster(), [&role]), ["blocked"]);
}

#[test]
fn a_scan_is_unusable_if_tenants_cannot_be_seen_or_the_credentials_are_bad() {
    let b = Builder::default();
    let scan = |kind, class| failing_as(&b, Read::All(kind), class, Purpose::Search);
    let scans = [scan(&INTERFACE, Class::Denied), scan(&QUEUE, Class::Credentials), scan(&QUEUE, Class::Denied)];
    assert_eq!(scans.each_ref().map(unknown::is_unusable), [true, true, false]);
    assert_eq!(scans.each_ref().map(|scan| unknown::search_errors(scan).len()), [1; 3]);
}

#[test]
fn a_refused_guard_is_exit_3_and_a_broken_one_exit_1() {
    let (b, balancer) = one(&BALANCER, |_| {});
    let exits = |read: Read, class| {
        let case = Case {
            inventory: &failing_as(&b, read, class, Purpose::Guard),
            target: &cluster(),
            memory: &Memory::default(),
        };
        unknown::guard_errors(case, &judge(case).unwrap().unread).iter().map(|error| error.exit).collect::<Vec<_>>()
    };
    assert_eq!(exits(Read::Details(&BALANCER, balancer.clone()), Class::Denied), [Exit::Incomplete]);
    assert_eq!(exits(Read::Details(&BALANCER, balancer.clone()), Class::Transient), [Exit::Failed]);
    assert_eq!(exits(Read::All(&RECORD), Class::Denied), [Exit::Failed]);
}

#[test]
fn unread_tags_are_an_error_if_anything_suggests_that_the_resource_is_ours() {
    let mut b = Builder::default();
    let (_, vpc) = network(&mut b, OWNED);
    let queue = b.add(&QUEUE, None, &[]);
    b.edit(&queue).created = hours_ago(2);
    let is_error = |b: &Builder, class| {
        let inventory = &failing_as(b, Read::Tags(&QUEUE, queue.clone()), class, Purpose::Guard);
        let case = Case { inventory, target: &cluster(), memory: &Memory::default() };
        let (errors, warnings) = unknown::unread_tags(case.with(&ownership::claim(case)), now());
        assert_eq!(errors.len() + warnings.len(), 1);
        warnings.is_empty()
    };
    assert!(!is_error(&b, Class::Denied));
    assert!(is_error(&b, Class::Transient));
    assert!(is_error(&changed(&b, &queue, |it| it.created = hours_ago(0)), Class::Denied));
    assert!(is_error(&changed(&b, &queue, |it| it.name = Some("x-events".to_owned())), Class::Denied));
    assert!(is_error(&changed(&b, &queue, |it| it.vpc = Some(vpc)), Class::Denied));
}

#[test]
fn what_shows_a_zone_or_a_target_to_be_ours_or_not_must_be_read() {
    let mut b = Builder::default();
    let (subnet, vpc) = network(&mut b, OWNED);
    let ((balancer, _), queue) = (b.balancer(&[&subnet], &[], &[]), b.add(&QUEUE, None, OWNED));
    let required = |id: &str, read: Read| {
        let case = Case { inventory: &b.inventory(), target: &cluster(), memory: &Memory::default() };
        let claims = ownership::claim(case);
        required_reads::Requirements::new(case.with(&claims)).of(case.inventory.find(id).unwrap()).contains(&read)
    };
    assert_eq!([&vpc, &queue].map(|id| required(id, Read::All(&ZONE))), [true, false]);
    assert_eq!([&balancer, &queue].map(|id| required(id, Read::All(&RECORD))), [true, false]);
    assert!(required(&balancer, Read::All(&TARGETS)));
}

#[test]
fn a_part_and_its_parent_each_depend_on_the_other_s_list() {
    let mut b = Builder::default();
    let (plane, provider) = (b.add(&CONTROL_PLANE, None, &[]), b.add(&PROVIDER, None, &[]));
    assert_depends(&b, &named(&CONTROL_PLANE, &plane), &plane, Read::All(&PROVIDER), true);
    assert_depends(&b, &named(&PROVIDER, &provider), &provider, Read::All(&CONTROL_PLANE), true);
}

#[test]
fn a_parent_or_control_plane_that_may_be_kept_is_asked_for_by_id() {
    let (b, mount) = one(&QUEUE, |it| it.link(Relation::Exposes, &FILE_SYSTEM, ["fs-1"]));
    assert_depends(&b, &named(&QUEUE, &mount), &mount, Read::ById(&FILE_SYSTEM, "fs-1".to_owned()), true);

    let (mut b, queue) = one(&QUEUE, |_| {});
    let (subnet, _) = network(&mut b, &[]);
    let interface = b.interface(&subnet, &[], OWNED);
    b.edit(&interface).link(Relation::DiesWith, &CONTROL_PLANE, ["x"]);
    let skipping = Target { skipped: [CONTROL_PLANE.name].into(), ..cluster() };
    assert_depends(&b, &skipping, &queue, Read::ById(&CONTROL_PLANE, "x".to_owned()), true);
}
