//! When a VPC may be emptied, and what counts as its tenant.

use super::*;
use crate::model::resource::{Data, Untouchable};
use crate::model::target::DataPolicy;
use crate::model::verdict::Refusal;

fn refusal(b: &Builder, target: &Target) -> Option<Refusal> {
    judge(Case { inventory: &b.inventory(), target, memory: &Memory::default() }).err()
}

#[test]
fn a_default_or_shared_vpc_is_refused_and_so_is_one_with_two_clusters() {
    let mut b = Builder::default();
    let (subnet, vpc) = network(&mut b, &[]);
    let default = changed(&b, &vpc, |it| it.untouchable = Some(Untouchable::DefaultVpc));
    for target in [Scope::Vpc, Scope::ResourcesWithPlumbing].map(|scope| given(scope, &VPC, &vpc)) {
        assert!(refusal(&b, &target).is_none());
        assert!(matches!(refusal(&default, &target), Some(Refusal::UntouchableVpc(..))));
        assert!(matches!(refusal(&tagged(&b, &vpc, SHARED), &target), Some(Refusal::SharedVpc { .. })));
    }
    let target = given(Scope::Vpc, &VPC, &vpc);
    b.instance(&subnet, &[], &[OWNED[0], (marks::OPENSHIFT_UUID, "1f0c")]);
    assert!(refusal(&b, &target).is_none());
    b.instance(&subnet, &[], ANOTHER_CLUSTERS);
    assert!(matches!(refusal(&b, &target), Some(Refusal::SeveralClusters { .. })));
}

#[test]
fn naming_a_vpc_takes_its_machines_only_under_the_vpc_command() {
    let mut b = Builder::default();
    let (subnet, vpc) = network(&mut b, &[]);
    let host = b.instance(&subnet, &[], &[]);
    let in_scope = |b: &Builder, scope| fates_in(&b.inventory(), &given(scope, &VPC, &vpc), [&host, &vpc]);
    assert_eq!(in_scope(&b, Scope::Vpc), ["goes"; 2]);
    assert_eq!(in_scope(&b, Scope::ResourcesWithPlumbing), ["foreign", "blocked"]);
    let mut with_planes = b.clone();
    let planes = ["x", "y"].map(|name| {
        let plane = with_planes.in_subnets(&CONTROL_PLANE, &[&subnet], &[], &[]);
        with_planes.edit(&plane).named_for = Some(name.to_owned());
        plane
    });
    assert_eq!(fates_in(&with_planes.inventory(), &given(Scope::Vpc, &VPC, &vpc), planes.each_ref()), ["blocked"; 2]);
    let in_use = b.managed_interface(&subnet, &[], None, false);
    assert_eq!(fates_in(&b.inventory(), &given(Scope::Vpc, &VPC, &vpc), [&in_use, &vpc]), ["foreign", "blocked"]);
}

#[test]
fn a_group_that_may_be_someone_else_s_keeps_the_untagged_network() {
    let mut b = Builder::default();
    let vpc = b.vpc(OWNED);
    let (subnet, group) = (b.subnet(&vpc, &[]), b.group(&vpc, &[]));
    assert_eq!(fates(&b, [&subnet, &vpc]), ["goes"; 2]);
    let doubtful = [
        tagged(&b, &group, SHARED).inventory(),
        tagged(&b, &group, ANOTHER_CLUSTERS).inventory(),
        changed(&b, &group, |it| it.untouchable = Some(Untouchable::OtherAccount)).inventory(),
        failing(&b, Read::Tags(&GROUP, group.clone())),
    ];
    for inventory in doubtful {
        assert_eq!(fates_in(&inventory, &cluster(), [&subnet, &vpc]), ["foreign", "blocked"]);
    }
}

#[test]
fn an_untagged_balancer_goes_only_with_a_vpc_that_the_cluster_s_own_tool_has_tagged() {
    let mut b = Builder::default();
    let (subnet, vpc) = network(&mut b, &[]);
    let (balancer, _) = b.balancer(&[&subnet], &[], &[]);
    assert_eq!(fates(&tagged(&b, &vpc, OWNED), [&balancer]), ["goes"]);
    assert_eq!(fates(&tagged(&b, &vpc, &[(marks::OWNER, "x")]), [&balancer]), ["foreign"]);
    assert_eq!(fate(&b, &given(Scope::ResourcesWithPlumbing, &VPC, &vpc), &balancer), "foreign");
}

#[test]
fn the_default_vpc_s_gateway_never_goes() {
    let mut b = Builder::default();
    let vpc = b.vpc(&[]);
    let gateway = b.add(&GATEWAY, Some(&vpc), OWNED);
    b.edit(&vpc).untouchable = Some(Untouchable::DefaultVpc);
    assert_eq!([fate(&b, &cluster(), &gateway), fate(&b, &named(&GATEWAY, &gateway), &gateway)], ["kept", "blocked"]);
}

#[test]
fn controller_leftovers_include_a_dead_node_s_interface_in_the_cluster_s_own_group() {
    let in_group = |group_tags: Pairs, tags: Pairs| {
        let mut b = Builder::default();
        let (subnet, vpc) = network(&mut b, &[]);
        let group = b.group(&vpc, group_tags);
        let interface = b.interface(&subnet, &[&group], tags);
        fate(&b, &Target::new(Reach { scope: Scope::ControllerLeftovers, ..cluster().reach }), &interface)
    };
    let by_cni = &[("node.k8s.amazonaws.com/instance_id", "i-1")];
    assert_eq!(in_group(OWNED, by_cni), "goes");
    assert_eq!(in_group(&[(marks::BALANCER_CONTROLLER[0], "x")], &[]), "goes");
    assert_eq!(in_group(OWNED, &[]), "foreign");
    assert_eq!(in_group(SHARED, by_cni), "foreign");
    assert_eq!(in_group(&[OWNED[0], ANOTHER_CLUSTERS[0]], by_cni), "foreign");
}

#[test]
fn an_untagged_file_system_is_ours_if_a_driver_made_it_and_only_our_groups_reach_it() {
    let mut b = Builder::default();
    let (subnet, vpc) = network(&mut b, &[]);
    let group = b.group(&vpc, OWNED);
    let system = b.add(&FILE_SYSTEM, Some(&vpc), &[]);
    b.edit(&system).data = Some(Data::Live);
    b.managed_interface(&subnet, &[&group], Some(&system), false);
    let target = Target { data: Some(DataPolicy::Delete), ..cluster() };
    assert_eq!(fate(&b, &target, &system), "foreign");
    b.edit(&system).kubernetes_sign = Some("a driver's tag");
    assert_eq!(fate(&b, &target, &system), "goes");
    assert_eq!(fate(&b, &given(Scope::SecurityGroup, &GROUP, &group), &system), "foreign");
    let theirs = b.group(&vpc, &[]);
    b.managed_interface(&subnet, &[&theirs], Some(&system), false);
    assert_eq!(fate(&b, &target, &system), "foreign");
}

#[test]
fn an_interface_whose_owner_is_not_seen_is_a_tenant_unless_that_balancer_is_known_to_be_gone() {
    let mut b = Builder::default();
    let vpc = b.vpc(OWNED);
    let subnet = b.subnet(&vpc, &[]);
    let interface = b.managed_interface(&subnet, &[], None, false);
    let owned_by = |kind| changed(&b, &interface, |it| it.link(Relation::DiesWith, kind, ["unseen"]));
    assert_eq!([&BALANCER, &MOUNT].map(|kind| fate(&owned_by(kind), &cluster(), &subnet)), ["goes", "foreign"]);
}
