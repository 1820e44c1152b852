use super::*;

fn without_list_of(b: &Builder, kind: &'static Kind) -> Inventory {
    let mut findings = b.inventory().findings;
    findings.resources.retain(|_, resource| resource.kind != kind);
    findings.reads.record(Read::All(kind), Known::Failed(Failure::fatal("list", "Broken", "")), Purpose::Search);
    Inventory::new(findings)
}

#[test]
fn each_mark_claims_and_no_look_alike_does() {
    let capa = "sigs.k8s.io/cluster-api-provider-aws/cluster/x";
    let by_name = [
        "KubernetesCluster",
        "openshiftClusterID",
        "alpha.eksctl.io/cluster-name",
        "eksctl.cluster.k8s.io/v1alpha1/cluster-name",
        "aws:eks:cluster-name",
        "eks:cluster-name",
        "elbv2.k8s.aws/cluster",
        "ingress.k8s.aws/cluster",
        "cluster.k8s.amazonaws.com/name",
        "ebs.csi.aws.com/cluster-name",
        "eks:eks-cluster-name",
        "karpenter.sh/managed-by",
    ];
    let marks = by_name.map(|key| (key, "x")).into_iter().chain([OWNED[0], (OWNED[0].0, "1"), (capa, "owned")]);
    let look_alikes = [
        (OWNED[0].0, ""),
        (OWNED[0].0, "Owned"),
        ("kubernetes.io/cluster/x-2", "owned"),
        ("kubernetes.io/cluster/X", "owned"),
        ("KubernetesCluster", "x-2"),
        ("karpenter.sh/discovery", "x"),
        ("k8s.io/cluster-autoscaler/x", "owned"),
        ("cni.networking.k8s.aws/cluster/x", "owned"),
        ("Name", "x"),
        ("ebs.csi.aws.com/cluster", "true"),
    ];
    for (tag, expected) in marks.map(|tag| (tag, "goes")).chain(look_alikes.map(|tag| (tag, "foreign"))) {
        let mut b = Builder::default();
        let volume = b.add(&VOLUME, None, &[tag]);
        assert_eq!(fates(&b, [&volume]), [expected], "{tag:?}");
    }
}

#[test]
fn shared_beats_a_legacy_mark_and_only_cluster_apis_own_key_beats_shared() {
    let mut b = Builder::default();
    let legacy = b.add(&VOLUME, None, &[SHARED[0], ("KubernetesCluster", "x")]);
    let capa = b.add(&VOLUME, None, &[SHARED[0], ("sigs.k8s.io/cluster-api-provider-aws/cluster/x", "owned")]);
    assert_eq!(fates(&b, [&legacy, &capa]), ["kept", "goes"]);
}

#[test]
fn a_second_cluster_contests_unless_both_names_are_given() {
    let mut b = Builder::default();
    let volume = b.add(&VOLUME, None, &[OWNED[0], ("kubernetes.io/cluster/y", "shared")]);
    let both = b.add(&VOLUME, None, &[OWNED[0], ("kubernetes.io/cluster/y", "owned")]);
    let openshift = b.add(&VOLUME, None, &[OWNED[0], ("openshiftClusterID", "1f0c")]);
    assert_eq!(fates(&b, [&volume, &both, &openshift]), ["blocked", "blocked", "goes"]);
    assert_eq!(fates_in(&b.inventory(), &Target::cluster(vec!["x".to_owned(), "y".to_owned()]), [&both]), ["goes"]);
}

#[test]
fn an_interface_is_ours_only_if_all_its_groups_are() {
    let mut b = Builder::default();
    let (subnet, vpc) = network(&mut b, &[]);
    let (ours, theirs) = (b.group(&vpc, OWNED), b.group(&vpc, &[]));
    let (alone, mixed, bare) = (
        b.interface(&subnet, &[&ours], &[]),
        b.interface(&subnet, &[&ours, &theirs], &[]),
        b.interface(&subnet, &[], &[]),
    );
    assert_eq!(fates(&b, [&alone, &mixed, &bare, &ours]), ["goes", "foreign", "foreign", "blocked"]);
}

#[test]
fn what_is_attached_to_a_foreign_instance_is_not_pried_loose() {
    let mut b = Builder::default();
    let (subnet, _) = network(&mut b, &[]);
    let host = b.instance(&subnet, &[], &[]);
    let (volume, interface) = (b.add(&VOLUME, None, OWNED), b.interface(&subnet, &[], OWNED));
    b.plug(&volume, &host, false);
    b.plug(&interface, &host, true);
    assert_eq!(fates(&b, [&volume, &interface, &host]), ["blocked", "blocked", "foreign"]);
}

#[test]
fn a_kept_root_volume_keeps_its_instance_its_scaling_group_and_the_other_members() {
    let mut b = Builder::default();
    let (subnet, _) = network(&mut b, OWNED);
    let (group, disk) = (b.add(&SCALING, None, OWNED), b.add(&VOLUME, None, &[(marks::KEEP, "")]));
    let [first, second, loner] = [(); 3].map(|()| b.instance(&subnet, &[], OWNED));
    b.plug(&disk, &first, true);
    [&first, &second].into_iter().for_each(|member| b.relation(member, Relation::DiesWith, &group));
    b.tag(&loner, marks::KEEP, "false");
    assert_eq!(fates(&b, [&first, &group, &second, &subnet, &loner]), ["kept", "kept", "kept", "kept", "goes"]);
}

#[test]
fn a_kept_member_keeps_its_stack_and_the_others_go_singly() {
    let mut b = Builder::default();
    let stack = b.add(&STACK, None, OWNED);
    let (kept, other) = (b.add(&QUEUE, None, &[(marks::KEEP, "1")]), b.add(&QUEUE, None, &[]));
    [&kept, &other].into_iter().for_each(|member| b.relation(member, Relation::MemberOf, &stack));
    assert_eq!(fates(&b, [&stack, &kept, &other]), ["kept", "kept", "goes"]);
    b.tag(&stack, marks::KEEP, "1");
    assert_eq!(fates(&b, [&other]), ["kept"]);
}

#[test]
fn a_kept_instance_keeps_our_gateway_behind_a_foreign_route_table() {
    let mut b = Builder::default();
    let (subnet, vpc) = network(&mut b, SHARED);
    let gateway = b.add(&GATEWAY, Some(&vpc), &[]);
    let (nat, address) = b.nat(&subnet, &gateway, OWNED, OWNED);
    b.table(&vpc, &[&subnet], &nat, &[]);
    assert_eq!(fates(&b, [&nat, &address]), ["goes", "goes"]);
    b.instance(&subnet, &[], &[OWNED[0], (marks::KEEP, "1")]);
    assert_eq!(fates(&b, [&nat, &address]), ["kept", "kept"]);
}

#[test]
fn the_callers_own_role_and_its_profile_never_go() {
    let mut b = Builder::default();
    let (role, profile) = (b.add(&ROLE, None, OWNED), b.add(&PROFILE, None, OWNED));
    b.relation(&profile, Relation::Carries, &role);
    let target = Target { caller: Some(("iam-role", role.clone())), ..cluster() };
    assert_eq!(fates_in(&b.inventory(), &target, [&role, &profile]), ["kept", "kept"]);
}

#[test]
fn marks_stay_on_a_borrowed_resource_that_a_rerun_would_otherwise_claim() {
    let untagged = |b: &Builder, target: &Target| {
        judge(Case { inventory: &b.inventory(), target, memory: &Memory::default() }).unwrap().untag.len()
    };
    let mut b = Builder::default();
    let vpc = b.vpc(&[]);
    b.subnet(&vpc, &[SHARED[0], ("env", "ci")]);
    assert_eq!(untagged(&b, &cluster()), 1);
    let also_tagged = [("env".to_owned(), "ci".to_owned())].into();
    assert_eq!(untagged(&b, &Target::new(Reach { also_tagged, ..cluster().reach })), 0);
    b.tag(&vpc, OWNED[0].0, "owned");
    b.tag(&vpc, marks::KEEP, "1");
    assert_eq!(untagged(&b, &cluster()), 0);
}

#[test]
fn a_failed_list_stops_only_what_depends_on_it() {
    let mut b = Builder::default();
    let (subnet, vpc) = network(&mut b, OWNED);
    let (node, leftover) = (b.instance(&subnet, &[], OWNED), b.group(&vpc, &[]));
    let ids = [&node, &leftover, &subnet, &vpc];
    assert_eq!(fates_in(&without_list_of(&b, &ACL), &cluster(), ids), ["goes", "blocked", "blocked", "blocked"]);
    assert_eq!(fates_in(&without_list_of(&b, &PEERING), &cluster(), ids), ["goes", "blocked", "blocked", "blocked"]);
    assert_eq!(fates_in(&without_list_of(&b, &QUEUE), &cluster(), ids), ["goes"; 4]);
}

#[test]
fn a_named_group_with_a_holder_that_cannot_go_is_left_whole() {
    let mut b = Builder::default();
    let (subnet, vpc) = network(&mut b, &[]);
    let id = b.group(&vpc, &[]);
    let free = b.interface(&subnet, &[&id], &[]);
    let target = Target::new(Reach::given(Scope::SecurityGroup, vec![(&GROUP, id.clone())]));
    assert_eq!(fates_in(&b.inventory(), &target, [&id, &free]), ["goes", "goes"]);
    b.instance(&subnet, &[&id], &[]);
    assert_eq!(fates_in(&b.inventory(), &target, [&id, &free]), ["blocked", "blocked"]);
}

#[test]
fn a_tenant_that_may_leave_is_awaited_even_if_only_unmarked_plumbing_touches_what_is_ours() {
    let mut b = Builder::default();
    let vpc = b.vpc(OWNED);
    let subnet = b.subnet(&vpc, &[]);
    let lambda = b.managed_interface(&subnet, &[], None, true);
    let inventory = b.inventory();
    let verdicts = judge(Case { inventory: &inventory, target: &cluster(), memory: &Memory::default() }).unwrap();
    assert_eq!(verdicts.awaited, [inventory.find(&lambda).unwrap()].into());
    assert_eq!(verdicts.stays()[&inventory.find(&vpc).unwrap()].by, [inventory.find(&lambda).unwrap()]);
}

#[test]
fn only_the_caller_s_own_role_is_spared_for_being_the_caller() {
    let mut b = Builder::default();
    let [caller, other] = [(); 2].map(|()| b.add(&ROLE, None, OWNED));
    let target = Target { caller: Some(("iam-role", caller.clone())), ..cluster() };
    assert_eq!(fates_in(&b.inventory(), &target, [&caller, &other]), ["kept", "goes"]);
}

#[test]
fn a_named_resource_takes_no_children_and_a_cluster_nothing_that_others_made_too() {
    let (mut b, plane) = one(&CONTROL_PLANE, |_| {});
    let (subnet, _) = network(&mut b, &[]);
    let nodes = b.add(&NODE_GROUP, None, &[]);
    b.relation(&nodes, Relation::ChildOf, &plane);
    assert_eq!([fate(&b, &cluster(), &nodes), fate(&b, &named(&CONTROL_PLANE, &plane), &nodes)], ["goes", "foreign"]);

    let [ours, theirs] = [OWNED, &[]].map(|tags| b.add(&SCALING, None, tags));
    let [alone, joint] = [(); 2].map(|()| b.instance(&subnet, &[], &[]));
    for (instance, maker) in [(&alone, &ours), (&joint, &ours), (&joint, &theirs)] {
        b.relation(instance, Relation::MadeBy, maker);
    }
    assert_eq!(fates(&b, [&alone, &joint]), ["goes", "foreign"]);
}

#[test]
fn a_named_group_takes_its_own_cluster_s_interfaces_and_no_other_s() {
    let mut b = Builder::default();
    let (subnet, vpc) = network(&mut b, &[]);
    let group = b.group(&vpc, OWNED);
    let interfaces = [OWNED, ANOTHER_CLUSTERS].map(|tags| b.interface(&subnet, &[&group], tags));
    let target = given(Scope::SecurityGroup, &GROUP, &group);
    assert_eq!(fate(&b, &target, &interfaces[1]), "blocked");
    b.things.remove(&interfaces[1]);
    assert_eq!(fates_in(&b.inventory(), &target, [&group, &interfaces[0]]), ["goes"; 2]);

    let by_controller = &[(marks::BALANCER_CONTROLLER[0], "x")];
    let (backend, balancer) = (b.group(&vpc, by_controller), b.add(&BALANCER, Some(&vpc), by_controller));
    let target = Target::new(Reach { names: vec!["x".to_owned()], ..target.reach });
    assert_eq!(fates_in(&b.inventory(), &target, [&backend, &balancer]), ["goes", "foreign"]);
}

#[test]
fn controller_leftovers_leave_the_interfaces_of_a_node_that_stays() {
    let leftovers = Target::new(Reach { scope: Scope::ControllerLeftovers, ..cluster().reach });
    let on_node = |tags: Pairs| {
        let mut b = Builder::default();
        let (subnet, _) = network(&mut b, &[]);
        let (node, interface) = (b.instance(&subnet, &[], tags), b.interface(&subnet, &[], &[(marks::CNI, "x")]));
        b.plug(&interface, &node, false);
        fate(&b, &leftovers, &interface)
    };
    assert_eq!([on_node(OWNED), on_node(&[OWNED[0], ("karpenter.sh/nodepool", "default")])], ["foreign", "goes"]);
}
