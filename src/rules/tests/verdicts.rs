//! Each reason for which a resource of the cluster stays, and its nearest case that goes.

use super::*;
use crate::model::consent::{Bounds, Roster};
use crate::model::detail::{Detail, Hindrance, Stack};
use crate::model::inventory::Namesake;
use crate::model::resource::{Data, Manager, Protection, State};
use crate::model::target::DataPolicy;
use crate::rules::verdicts::member;

#[test]
fn each_sort_of_data_goes_only_under_its_policies() {
    let policies = [None, Some(DataPolicy::Keep), Some(DataPolicy::Delete), Some(DataPolicy::Purge)];
    let expected = [
        (None, ["goes", "goes", "goes", "goes"]),
        (Some(Data::ClusterState), ["goes", "kept", "goes", "goes"]),
        (Some(Data::Live), ["blocked", "kept", "goes", "goes"]),
        (Some(Data::Backup), ["blocked", "kept", "kept", "goes"]),
    ];
    for (data, fates) in expected {
        let (b, id) = one(&VOLUME, |it| it.data = data);
        assert_eq!(policies.map(|data| fate(&b, &Target { data, ..cluster() }, &id)), fates, "{data:?}");
    }
}

#[test]
fn naming_data_or_saving_it_decides_but_data_keep_wins() {
    let (b, id) = one(&VOLUME, |it| it.data = Some(Data::Live));
    assert_eq!(fate(&b, &named(&VOLUME, &id), &id), "goes");
    assert_eq!(fate(&b, &Target { data: Some(DataPolicy::Keep), ..named(&VOLUME, &id) }, &id), "kept");
    assert_eq!(fate(&b, &Target { snapshots_volumes: true, ..cluster() }, &id), "goes");
    let (b, bucket) = one(&BUCKET, |it| it.data = Some(Data::Live));
    assert_eq!(fate(&b, &Target { snapshots_volumes: true, ..cluster() }, &bucket), "blocked");
}

#[test]
fn what_a_stack_retains_is_data_even_if_the_stack_is_named() {
    let (mut b, stack) = one(&STACK, |_| {});
    let [retained, member, tagged] = [&[][..], &[], &[(marks::RETAINED, "x")]].map(|tags| b.add(&QUEUE, None, tags));
    b.relation(&retained, Relation::RetainedBy, &stack);
    b.relation(&member, Relation::MemberOf, &stack);
    assert_eq!(fates(&b, [&stack, &member, &retained, &tagged]), ["goes", "goes", "blocked", "blocked"]);
    assert_eq!(fates_in(&b.inventory(), &named(&STACK, &stack), [&stack, &retained]), ["goes", "blocked"]);
    assert_eq!(fate(&b, &named(&QUEUE, &tagged), &tagged), "goes");
}

#[test]
fn protection_a_hindrance_and_a_manager_each_block() {
    let (b, id) = one(&QUEUE, |it| it.protection = Protection::On);
    assert_eq!(
        [cluster(), Target { disable_protection: true, ..cluster() }].map(|it| fate(&b, &it, &id)),
        ["blocked", "goes"]
    );
    type Edit = fn(&mut Resource);
    let changes: [(Edit, &str); 6] = [
        (|it| it.protection = Protection::Routine, "goes"),
        (|it| it.hindrance = Some(Hindrance::Dnssec), "blocked"),
        (|it| it.managed_by = Some(Manager::called("a service")), "blocked"),
        (|it| it.managed_by = Some(Manager { may_leave: true, ..Manager::called("a service") }), "goes"),
        (|it| drop(it.tags.insert(marks::KEEP.to_owned(), String::new())), "kept"),
        (|it| drop(it.tags.insert(marks::KEEP.to_owned(), "false".to_owned())), "goes"),
    ];
    for (change, expected) in changes {
        let (b, id) = one(&QUEUE, change);
        assert_eq!(fates(&b, [&id]), [expected]);
    }
}

#[test]
fn a_saved_plan_covers_its_own_resources_and_what_its_machines_go_on_to_make() {
    let mut b = Builder::default();
    let (subnet, _) = network(&mut b, &[]);
    let node = b.instance(&subnet, &[], OWNED);
    let controller = &[(marks::BALANCER_CONTROLLER[0], "x")];
    let (balancer, queue, remade) =
        (b.add(&BALANCER, None, controller), b.add(&QUEUE, None, OWNED), b.add(&ROLE, None, OWNED));
    b.edit(&remade).created = hours_ago(1);
    let within = |ids: &[&String]| {
        let deletes = Roster(ids.iter().map(|&id| (id.clone(), hours_ago(5))).collect());
        fates_in(
            &b.inventory(),
            &Target { bounds: Some(Bounds { deletes, ..Bounds::default() }), ..cluster() },
            [&node, &balancer, &queue, &remade],
        )
    };
    assert_eq!(within(&[&node, &remade]), ["goes", "goes", "blocked", "blocked"]);
    assert_eq!(within(&[&queue]), ["blocked", "blocked", "goes", "blocked"]);
}

#[test]
fn a_past_consent_covers_what_existed_then_and_what_the_cluster_made() {
    let mut b = Builder::default();
    let ((subnet, vpc), until) = (network(&mut b, &[]), Target { covers_until: hours_ago(6), ..cluster() });
    let (group, queue) = (b.group(&vpc, OWNED), b.add(&QUEUE, None, OWNED));
    b.edit(&queue).created = hours_ago(1);
    assert_eq!(fate(&b, &until, &queue), "blocked", "no machine was there to make it");
    let (old, in_our_group) = (b.instance(&subnet, &[&group], OWNED), b.instance(&subnet, &[&group], OWNED));
    (b.edit(&old).created, b.edit(&in_our_group).created) = (hours_ago(9), hours_ago(1));
    assert_eq!(fates_in(&b.inventory(), &until, [&old, &in_our_group, &queue]), ["goes"; 3]);
    for kind in [&INSTANCE, &CONTROL_PLANE] {
        let mut b = b.clone();
        let groups: &[&str] = if *kind == INSTANCE { &[] } else { &[&group] };
        let successor = b.in_subnets(kind, &[&subnet], groups, OWNED);
        b.edit(&successor).created = hours_ago(2);
        assert_eq!(fates_in(&b.inventory(), &until, [&old, &successor, &queue]), ["blocked"; 3]);
    }
}

#[test]
fn a_cluster_s_keep_stops_the_cluster_and_each_resource_that_is_named() {
    let mut b = Builder::default();
    let (subnet, vpc) = network(&mut b, &[]);
    let (group, disk) = (b.group(&vpc, OWNED), b.add(&VOLUME, None, OWNED));
    let (lent, others) =
        (b.add(&ADDRESS, None, SHARED), b.instance(&subnet, &[], &[("kubernetes.io/cluster/y", "owned")]));
    b.tag(&group, marks::KEEP, "yes");
    assert_eq!([fate(&b, &cluster(), &disk), fate(&b, &named(&VOLUME, &disk), &disk)], ["goes"; 2]);
    b.tag(&group, marks::KEEP, marks::WHOLE_CLUSTER);
    assert_eq!([fate(&b, &cluster(), &disk), fate(&b, &named(&VOLUME, &disk), &disk)], ["blocked"; 2]);
    assert_eq!([fate(&b, &named(&ADDRESS, &lent), &lent), fate(&b, &named(&INSTANCE, &others), &others)], ["goes"; 2]);
}

#[test]
fn a_cluster_of_the_same_name_in_another_region_holds_what_it_could_use() {
    let mut b = Builder::default();
    let [role, bucket, disk] = [&ROLE, &BUCKET, &VOLUME].map(|kind| b.add(kind, None, OWNED));
    [&bucket, &disk].into_iter().for_each(|id| b.edit(id).data = Some(Data::Live));
    let target = Target { data: Some(DataPolicy::Delete), ..cluster() };
    let in_other_region = |is_alive, is_kept| {
        with(&b, |it| {
            it.namesakes.push(Namesake { cluster: "x".to_owned(), region: "far".to_owned(), is_alive, is_kept })
        })
    };
    assert_eq!(fates_in(&in_other_region(false, false), &target, [&role, &bucket, &disk]), ["blocked", "goes", "goes"]);
    for inventory in
        [in_other_region(true, false), in_other_region(false, true), failing(&b, Read::Namesakes("x".to_owned()))]
    {
        assert_eq!(fates_in(&inventory, &target, [&role, &bucket, &disk]), ["blocked", "blocked", "goes"]);
    }
    assert_eq!(fates_in(&in_other_region(true, false), &named(&ROLE, &role), [&role]), ["goes"]);
    assert_eq!(fates_in(&in_other_region(false, true), &named(&ROLE, &role), [&role]), ["blocked"]);
}

#[test]
fn each_read_that_a_delete_depends_on_blocks_it_by_failing() {
    let mut b = Builder::default();
    let (subnet, vpc) = network(&mut b, OWNED);
    let (group, node) = (b.group(&vpc, OWNED), b.instance(&subnet, &[], OWNED));
    let [role, key, balancer, zone, disk] =
        [&ROLE, &KEY, &BALANCER, &ZONE, &VOLUME].map(|kind| b.add(kind, None, OWNED));
    let (stack, template) = (b.add(&STACK, None, &[]), b.add(&TEMPLATE, None, &[]));
    let queue = b.add(&QUEUE, None, &[OWNED[0], (marks::STACK, &stack)]);
    let cases = [
        (&role, Read::Tags(&ROLE, role.clone())),
        (&role, Read::UsersElsewhere),
        (&role, Read::All(&STACK)),
        (&role, Read::All(&PROFILE)),
        (&node, Read::Details(&INSTANCE, node.clone())),
        (&node, Read::All(&RECORD)),
        (&disk, Read::All(&CONTROL_PLANE)),
        (&group, Read::RulesNaming(&GROUP, group.clone())),
        (&group, Read::Links(&TEMPLATE, template.clone())),
        (&group, Read::InVpc(&INTERFACE, vpc.clone())),
        (&subnet, Read::InVpc(&PEERING, vpc.clone())),
        (&subnet, Read::All(&BALANCER)),
        (&vpc, Read::All(&ZONE)),
        (&key, Read::All(&BUCKET)),
        (&key, Read::Children(&ALIAS, key.clone())),
        (&balancer, Read::All(&RECORD)),
        (&zone, Read::Children(&RECORD, zone.clone())),
        (&queue, Read::Details(&STACK, stack.clone())),
    ];
    for (id, read) in cases {
        assert_eq!(fates(&b, [id]), ["goes"]);
        assert_eq!(fates_in(&failing(&b, read.clone()), &cluster(), [id]), ["blocked"], "{read:?}");
    }
    assert_eq!(fates_in(&failing(&b, Read::All(&BUCKET)), &cluster(), [&node, &disk]), ["goes"; 2]);
    assert_eq!(fates_in(&failing(&b, Read::KeepIndex), &named(&VOLUME, &disk), [&disk]), ["blocked"]);
}

#[test]
fn skipping_a_kind_excuses_its_failed_list_except_as_a_user_of_data() {
    let (mut b, key) = one(&KEY, |_| {});
    let target = Target { skipped: [BUCKET.name].into(), data: Some(DataPolicy::Delete), ..cluster() };
    assert_eq!(fates_in(&failing(&b, Read::All(&BUCKET)), &target, [&key]), ["goes"]);
    b.edit(&key).data = Some(Data::Live);
    assert_eq!(fates_in(&failing(&b, Read::All(&BUCKET)), &target, [&key]), ["blocked"]);
}

#[test]
fn a_tag_does_not_cover_a_live_cluster_s_objects_or_velero_s_copy() {
    let mut b = Builder::default();
    let (subnet, _) = network(&mut b, &[]);
    let node = b.instance(&subnet, &[], OWNED);
    b.instance(&subnet, &[], &[("kubernetes.io/cluster/y", "owned")]);
    b.add(&QUEUE, None, &[("kubernetes.io/cluster/dead", "owned")]);
    let buckets = ["node/y-1", "node/x-1", "node/dead-1"].map(|folder| {
        let bucket = b.add(&BUCKET, None, OWNED);
        b.edit(&bucket).detail = Detail::Bucket { folders: vec![folder.to_owned()], domains: Vec::new() };
        bucket
    });
    assert_eq!(fates(&b, buckets.each_ref()), ["blocked", "goes", "goes"]);
    let [away, here] = [(); 2].map(|()| b.add(&VOLUME, None, &[OWNED[0], (marks::VELERO, "b")]));
    b.plug(&here, &node, false);
    assert_eq!(fates(&b, [&away, &here]), ["blocked", "goes"]);
    assert_eq!(fate(&b, &named(&VOLUME, &away), &away), "goes");
}

#[test]
fn someone_else_s_stack_holds_its_members_if_it_is_guarded_or_would_break() {
    let mut b = Builder::default();
    let stack = b.add(&STACK, None, &[]);
    let (plane, queue) = (b.add(&CONTROL_PLANE, None, OWNED), b.add(&QUEUE, None, OWNED));
    b.relation(&plane, Relation::MemberOf, &stack);
    b.edit(&plane).state = State::Running;
    let changes: [fn(&mut Resource); 3] = [
        |it| it.protection = Protection::On,
        |it| drop(it.tags.insert(marks::KEEP.to_owned(), "yes".to_owned())),
        |it| it.detail = Detail::Stack(Stack { has_custom_resources: true, ..Stack::default() }.into()),
    ];
    assert_eq!(fates(&b, [&queue]), ["goes"]);
    for change in changes {
        let mut b = b.clone();
        change(b.edit(&stack));
        assert_eq!(fates(&b, [&plane, &queue]), ["blocked"; 2]);
    }
}

#[test]
fn only_machines_that_are_plainly_nodes_fail_a_run() {
    let expected = [
        (&["x-controller-0"][..], "blocked"),
        (&["x-k8s-1"], "blocked"),
        (&["x-worker-0", "x-worker-1"], "blocked"),
        (&["x-worker"], "foreign"),
        (&["x-jenkins-master", "x-wiki"], "foreign"),
        (&["xy-master-0"], "foreign"),
    ];
    for (names, expected) in expected {
        let mut b = Builder::default();
        let (subnet, _) = network(&mut b, &[]);
        let nodes: Vec<String> = names.iter().map(|name| b.instance(&subnet, &[], &[("Name", name)])).collect();
        assert_eq!(fates(&b, [&nodes[0]]), [expected], "{names:?}");
    }
}

#[test]
fn a_folder_with_another_cluster_s_name_is_excused_only_as_a_part_of_our_own_name() {
    let mut b = Builder::default();
    let (subnet, _) = network(&mut b, &[]);
    b.instance(&subnet, &[], &[("KubernetesCluster", "dev")]);
    let buckets = ["node/dev-2-worker", "node/dev-worker"].map(|folder| {
        let bucket = b.add(&BUCKET, None, &[("KubernetesCluster", "dev-2")]);
        b.edit(&bucket).detail = Detail::Bucket { folders: vec![folder.to_owned()], domains: Vec::new() };
        bucket
    });
    let target = Target::cluster(vec!["dev-2".to_owned()]);
    assert_eq!(fates_in(&b.inventory(), &target, buckets.each_ref()), ["goes", "blocked"]);
}

#[test]
fn a_skipped_kind_goes_only_as_a_part_of_something_else() {
    let mut b = Builder::default();
    let (subnet, _) = network(&mut b, &[]);
    let [root, loose] = [(); 2].map(|()| b.add(&VOLUME, None, OWNED));
    let node = b.instance(&subnet, &[], OWNED);
    b.plug(&root, &node, true);
    let target = Target { skipped: [VOLUME.name].into(), ..cluster() };
    assert_eq!(fates_in(&b.inventory(), &target, [&root, &loose]), ["goes", "blocked"]);
}

#[test]
fn only_what_is_ours_and_takes_tags_may_be_tagged() {
    let (mut b, ours) = one(&QUEUE, |_| {});
    let (theirs, stack) = (b.add(&QUEUE, None, &[]), b.add(&STACK, None, OWNED));
    let inventory = b.inventory();
    let verdicts = verdicts_on(&inventory, &cluster());
    let may_tag = |id: String| member(verdicts.claims(), &inventory, inventory.find(&id).unwrap()).is_some();
    assert_eq!([ours, theirs, stack].map(may_tag), [true, false, false]);
}
