//! What `--with-related` takes, and each reason for which it leaves a resource that is named for the cluster.

use super::*;
use crate::model::detail::Detail;
use crate::model::inventory::Namesake;

const NAMED: Pairs = &[("Name", "x-main")];

fn related_fate(b: &Builder, id: &String) -> &'static str {
    fate(b, &Target::new(Reach { with_related: true, ..cluster().reach }), id)
}

/// A control plane with its role, in a VPC. Only their names connect the role and the VPC to the cluster.
fn account() -> (Builder, [String; 3]) {
    let mut b = Builder::default();
    let (subnet, vpc) = network(&mut b, NAMED);
    let (plane, role) = (b.in_subnets(&CONTROL_PLANE, &[&subnet], &[], OWNED), b.add(&ROLE, None, NAMED));
    b.relation(&plane, Relation::Needs, &role);
    (b, [vpc, subnet, role])
}

#[test]
fn a_role_is_taken_if_the_cluster_used_it_and_nobody_else_does() {
    let (mut b, [.., role]) = account();
    assert_eq!([fate(&b, &cluster(), &role), related_fate(&b, &role)], ["foreign", "goes"]);
    let for_people = Detail::Role { other_principals: vec!["arn:aws:iam::123456789012:root".to_owned()] };
    let spared = [
        changed(&b, &role, |it| it.tags.clear()),
        changed(&b, &role, |it| it.detail = for_people),
        changed(&b, &role, |it| it.link(Relation::MemberOf, &STACK, ["platform"])),
        tagged(&b, &role, &[(marks::STACK, "platform")]),
        tagged(&b, &role, KEPT),
    ];
    assert_eq!(spared.map(|b| related_fate(&b, &role)), ["foreign"; 5]);
    let (unused, other_plane) = (b.add(&ROLE, None, NAMED), b.add(&CONTROL_PLANE, None, &[]));
    b.relation(&other_plane, Relation::Needs, &role);
    assert_eq!([&unused, &role].map(|id| related_fate(&b, id)), ["foreign"; 2]);
}

#[test]
fn a_vpc_is_taken_unless_someone_else_lives_in_it_or_refers_to_it() {
    let (b, [vpc, subnet, _]) = account();
    let with = |add: &dyn Fn(&mut Builder) -> String| {
        let mut b = b.clone();
        add(&mut b);
        assert_eq!(related_fate(&b, &subnet), related_fate(&b, &vpc), "a subnet never goes without its VPC");
        related_fate(&b, &vpc)
    };
    assert_eq!(with(&|b| b.group(&vpc, &[])), "goes");
    assert_eq!(with(&|b| b.interface(&subnet, &[], &[("node.k8s.amazonaws.com/instance_id", "i-1")])), "goes");
    assert_eq!(with(&|b| b.interface(&subnet, &[], &[])), "foreign");
    assert_eq!(with(&|b| b.instance(&subnet, &[], NAMED)), "foreign");
    assert_eq!(with(&|b| b.balancer(&[&subnet], &[], &[]).0), "foreign");
    let named_in_a_peer_s_rule = |b: &mut Builder| {
        let peer = b.vpc(&[]);
        let (ours, theirs) = (b.group(&vpc, &[]), b.group(&peer, &[]));
        b.relation(&theirs, Relation::Names, &ours);
        theirs
    };
    assert_eq!(with(&named_in_a_peer_s_rule), "foreign");
}

#[test]
fn a_stack_is_taken_unless_a_member_has_a_job_of_its_own() {
    let (mut b, [vpc, subnet, role]) = account();
    let stack = b.add(&STACK, None, NAMED);
    [&role, &vpc, &subnet].into_iter().for_each(|member| b.relation(member, Relation::MemberOf, &stack));
    assert_eq!(related_fate(&b, &stack), "goes");
    let with_member = |kind, tags: Pairs| {
        let mut b = b.clone();
        let member = if kind == &QUEUE { b.add(kind, None, tags) } else { b.in_subnets(kind, &[&subnet], &[], tags) };
        if kind == &QUEUE {
            b.edit(&member).detail = Detail::Queue { url: String::new(), has_other_senders: false };
        }
        b.relation(&member, Relation::MemberOf, &stack);
        related_fate(&b, &stack)
    };
    for kind in [&QUEUE, &BALANCER] {
        assert_eq!([with_member(kind, NAMED), with_member(kind, &[])], ["goes", "foreign"], "{kind:?}");
    }
    assert_eq!(with_member(&INSTANCE, NAMED), "foreign");
}

#[test]
fn a_related_group_that_someone_else_s_rule_names_stays_with_its_vpc() {
    let (mut b, [vpc, subnet, _]) = account();
    let (group, peer) = (b.group(&vpc, NAMED), b.vpc(&[]));
    b.instance(&subnet, &[&group], OWNED);
    assert_eq!([&group, &vpc].map(|id| related_fate(&b, id)), ["goes"; 2]);
    let theirs = b.group(&peer, &[]);
    b.relation(&theirs, Relation::Names, &group);
    assert_eq!([&group, &vpc].map(|id| related_fate(&b, id)), ["foreign"; 2]);
}

#[test]
fn a_related_stack_s_role_stays_for_a_cluster_of_the_same_name_in_another_region() {
    let (mut b, [.., role]) = account();
    let stack = b.add(&STACK, None, NAMED);
    b.relation(&role, Relation::MemberOf, &stack);
    assert_eq!(related_fate(&b, &role), "goes");
    let far = Namesake { cluster: "x".to_owned(), region: "far".to_owned(), is_alive: true, is_kept: false };
    let target = Target::new(Reach { with_related: true, ..cluster().reach });
    assert_eq!(fates_in(&with(&b, |it| it.namesakes.push(far)), &target, [&role]), ["blocked"]);
}
