//! How far a keep tag reaches, and when a shared resource keeps its tags.

use super::*;
use crate::model::consent::Bounds;
use crate::model::inventory::Namesake;
use crate::model::resource::{Protection, State};
use crate::model::verdict::GivenUp;

const CLUSTER_KEPT: Pairs = &[(marks::KEEP, marks::WHOLE_CLUSTER)];

#[test]
fn a_cluster_s_keep_counts_on_what_the_run_leaves_but_not_on_what_it_borrows() {
    let mut b = Builder::default();
    let (subnet, vpc) = network(&mut b, &[]);
    let (node, lent) = (b.instance(&subnet, &[], OWNED), b.group(&vpc, SHARED));
    let balancer = b.add(&BALANCER, Some(&vpc), &[(marks::BALANCER_CONTROLLER[0], "x")]);
    let leftovers = Target::new(Reach { scope: Scope::ControllerLeftovers, ..cluster().reach });
    assert_eq!(fate(&tagged(&b, &node, CLUSTER_KEPT), &leftovers, &balancer), "blocked");
    assert_eq!(fate(&tagged(&b, &lent, CLUSTER_KEPT), &leftovers, &balancer), "goes");
}

#[test]
fn a_kept_vpc_holds_what_is_named_in_it_unless_that_is_another_cluster_s() {
    let mut b = Builder::default();
    let (subnet, vpc) = network(&mut b, &[]);
    let (untagged, others) = (b.group(&vpc, &[]), b.group(&vpc, ANOTHER_CLUSTERS));
    let kept_cluster = tagged(&b, &vpc, CLUSTER_KEPT);
    assert_eq!(fate(&kept_cluster, &named(&GROUP, &untagged), &untagged), "blocked");
    assert_eq!(fate(&kept_cluster, &named(&GROUP, &others), &others), "goes");
    assert_eq!(fate(&tagged(&b, &vpc, KEPT), &named(&SUBNET, &subnet), &subnet), "kept");
    assert_eq!(fates(&tagged(&tagged(&b, &vpc, KEPT), &subnet, OWNED), [&subnet]), ["kept"]);
}

#[test]
fn a_keep_on_another_cluster_of_the_same_name_holds_only_what_that_one_could_use() {
    let mut b = Builder::default();
    let vpcs = [b.vpc(&[]), b.vpc(&[])];
    let [kept, beside, apart] = [0, 0, 1].map(|vpc| b.group(&vpcs[vpc], OWNED));
    b.tag(&kept, marks::KEEP, marks::WHOLE_CLUSTER);
    assert_eq!([&beside, &apart].map(|id| fate(&b, &named(&GROUP, id), id)), ["blocked", "goes"]);
    let far = Namesake { cluster: "x".to_owned(), region: "far".to_owned(), is_alive: true, is_kept: true };
    assert_eq!(fates_in(&with(&b, |it| it.namesakes.push(far)), &named(&GROUP, &apart), [&apart]), ["goes"]);
}

#[test]
fn a_named_resource_stays_if_something_kept_would_stop_working() {
    let mut b = Builder::default();
    let (subnet, vpc) = network(&mut b, &[]);
    let (plane, nodes) = (b.add(&CONTROL_PLANE, None, &[]), b.add(&NODE_GROUP, None, &[]));
    b.relation(&nodes, Relation::ChildOf, &plane);
    let (key, alias) = (b.add(&KEY, None, &[]), b.add(&ALIAS, None, &[]));
    b.relation(&alias, Relation::PartOf, &key);
    let (gateway, host) = (b.add(&GATEWAY, Some(&vpc), &[]), b.in_subnets(&INSTANCE, &[&subnet], &[], &[]));
    b.table(&vpc, &[&subnet], &gateway, &[]);
    let queue = b.add(&QUEUE, None, &[]);
    b.relation(&queue, Relation::Needs, &key);
    let cases = [
        (&NODE_GROUP, &nodes, &plane, "blocked"),
        (&GATEWAY, &gateway, &host, "kept"),
        (&ALIAS, &alias, &key, "kept"),
        (&QUEUE, &queue, &key, "goes"),
    ];
    for (kind, id, kept, expected) in cases {
        assert_eq!(fate(&b, &named(kind, id), id), "goes");
        assert_eq!(fate(&tagged(&b, kept, KEPT), &named(kind, id), id), expected, "{id}");
    }
    let (mut b, volume) = one(&VOLUME, |_| {});
    let plane = b.add(&CONTROL_PLANE, None, OWNED);
    let unread = failing(&b, Read::Tags(&CONTROL_PLANE, plane));
    assert_eq!(fates_in(&unread, &named(&VOLUME, &volume), [&volume]), ["blocked"]);
}

#[test]
fn a_protected_control_plane_stops_its_cluster_and_no_other_of_that_name() {
    let mut b = Builder::default();
    let vpcs = [b.vpc(&[]), b.vpc(&[])];
    let groups = vpcs.each_ref().map(|vpc| b.group(vpc, OWNED));
    let plane = b.add(&CONTROL_PLANE, Some(&vpcs[0]), OWNED);
    b.edit(&plane).protection = Protection::On;
    let in_vpc = |at: usize| fate(&b, &Target { vpcs: [vpcs[at].clone()].into(), ..cluster() }, &groups[at]);
    assert_eq!([0, 1].map(in_vpc), ["blocked", "goes"]);
}

#[test]
fn a_shared_tag_is_removed_only_from_a_cluster_that_is_known_to_go_whole() {
    let mut b = Builder::default();
    let (subnet, _) = network(&mut b, &[]);
    b.tag(&subnet, SHARED[0].0, "shared");
    let untags = |inventory: &Inventory, target: &Target| !verdicts_on(inventory, target).untag.is_empty();
    assert!(untags(&b.inventory(), &cluster()));
    assert!(!untags(&b.inventory(), &Target { bounds: Some(Bounds::default()), ..cluster() }));
    assert!(!untags(&b.inventory(), &Target { skipped: [SUBNET.name].into(), ..cluster() }));
    assert!(!untags(&tagged(&b, &subnet, KEPT).inventory(), &cluster()));
    assert!(!untags(&failing(&b, Read::Tags(&SUBNET, subnet.clone())), &cluster()));
    let failure = Known::Failed(Failure::fatal("list", "Broken", ""));
    assert!(!untags(&with(&b, |it| it.reads.record(Read::All(&QUEUE), failure, Purpose::Search)), &cluster()));
    let memory = &Memory { given_up: [(subnet.clone(), GivenUp::Remade)].into(), ..Memory::default() };
    assert!(judge(Case { inventory: &b.inventory(), target: &cluster(), memory }).unwrap().untag.is_empty());

    let node = b.in_subnets(&INSTANCE, &[&subnet], &[], SHARED);
    assert_eq!(fates(&b, [&node]), ["kept"]);
    b.edit(&node).state = State::Running;
    assert_eq!(fates(&b, [&node, &subnet]), ["blocked", "kept"]);
    assert!(!untags(&b.inventory(), &cluster()));
}

#[test]
fn a_shared_role_keeps_its_tag_until_the_other_regions_have_been_searched() {
    let mut b = Builder::default();
    b.add(&ROLE, None, SHARED);
    assert_eq!(verdicts_on(&b.inventory(), &cluster()).untag.len(), 1);
    assert_eq!(verdicts_on(&failing(&b, Read::Namesakes("x".to_owned())), &cluster()).untag.len(), 0);
}

#[test]
fn a_kept_node_keeps_the_cluster_s_gateways_even_in_a_borrowed_vpc() {
    let mut b = Builder::default();
    let (subnet, vpc) = network(&mut b, &[]);
    let (node, endpoint) = (b.instance(&subnet, &[], OWNED), b.add(&ENDPOINT, Some(&vpc), OWNED));
    assert_eq!([fates(&b, [&endpoint]), fates(&tagged(&b, &node, KEPT), [&endpoint])], [["goes"], ["kept"]]);
}

#[test]
fn a_shared_tag_stays_while_a_rerun_would_claim_the_resource_through_a_kept_one() {
    let mut b = Builder::default();
    let (subnet, _) = network(&mut b, &[]);
    let (node, volume) = (b.instance(&subnet, &[], &[OWNED[0], KEPT[0]]), b.add(&VOLUME, None, SHARED));
    assert_eq!(verdicts_on(&b.inventory(), &cluster()).untag.len(), 1);
    b.plug(&volume, &node, true);
    assert_eq!(verdicts_on(&b.inventory(), &cluster()).untag.len(), 0);
}
