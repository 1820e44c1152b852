//! What other people's resources hold, and what an untagged resource must not be serving.

use super::*;
use crate::model::consent::{Bounds, Roster};
use crate::model::resource::{Data, State, Untouchable};
use crate::model::target::DataPolicy;
use crate::model::verdict::GivenUp;

#[test]
fn someone_else_s_rule_holds_a_group_unless_the_run_may_revoke_it() {
    let mut b = Builder::default();
    let vpc = b.vpc(&[]);
    let (ours, theirs) = (b.group(&vpc, OWNED), b.group(&vpc, &[]));
    b.relation(&theirs, Relation::Names, &ours);
    assert_eq!(fates(&b, [&ours]), ["goes"]);
    assert_eq!(fate(&b, &named(&GROUP, &ours), &ours), "blocked");
    let in_other_account = changed(&b, &theirs, |it| it.untouchable = Some(Untouchable::OtherAccount));
    assert_eq!(fates(&in_other_account, [&ours]), ["blocked"]);
    let refused = Memory { given_up: [(theirs, GivenUp::Remade)].into(), ..Memory::default() };
    assert_eq!(fate_remembering(&b, &refused, &ours), "blocked");
    let bounds = Some(Bounds { deletes: Roster([(ours.clone(), None)].into()), ..Bounds::default() });
    assert_eq!(fate(&b, &Target { bounds, ..cluster() }, &ours), "blocked");
}

#[test]
fn a_launch_template_holds_its_group_unless_it_served_the_cluster() {
    let mut b = Builder::default();
    let vpc = b.vpc(&[]);
    let (group, template) = (b.group(&vpc, OWNED), b.add(&TEMPLATE, None, &[]));
    b.relation(&template, Relation::Carries, &group);
    assert_eq!(fates(&b, [&group]), ["blocked"]);
    assert_eq!(fates(&tagged(&b, &template, &[("Name", "x-nodes")]), [&group]), ["goes"]);
    let launcher = b.add(&SCALING, None, OWNED);
    b.relation(&launcher, Relation::Needs, &template);
    assert_eq!(fates(&b, [&group]), ["goes"]);
    assert_eq!(fates(&tagged(&b, &template, KEPT), [&group]), ["blocked"]);
}

#[test]
fn an_idle_instance_profile_gives_up_its_role() {
    let (mut b, role) = one(&ROLE, |_| {});
    let profile = b.add(&PROFILE, None, &[]);
    b.relation(&profile, Relation::Carries, &role);
    assert_eq!(fates(&b, [&role]), ["goes"]);
    assert_eq!(fates(&tagged(&b, &profile, KEPT), [&role]), ["blocked"]);
}

#[test]
fn a_role_stays_while_someone_else_s_workloads_can_assume_it() {
    let trusting = |issuer: &str, tags: Pairs, has_cluster: bool| {
        let (mut b, role) = one(&ROLE, |_| {});
        let (provider, plane) = (b.add(&PROVIDER, None, tags), b.add(&CONTROL_PLANE, None, &[]));
        b.edit(&provider).name = Some(issuer.to_owned());
        b.relation(&role, Relation::Trusts, &provider);
        if has_cluster {
            b.relation(&provider, Relation::PartOf, &plane);
        }
        assert_eq!(fate(&b, &named(&ROLE, &role), &role), if has_cluster { "blocked" } else { "goes" });
        fate(&b, &cluster(), &role)
    };
    assert_eq!(trusting("token.example.com", &[], false), "blocked");
    assert_eq!(trusting("token.example.com", OWNED, false), "goes");
    assert_eq!(trusting("issuers.example.com/x", &[], false), "goes");
    assert_eq!(trusting("oidc.eks.us-west-2.amazonaws.com/id/1", &[], true), "blocked");
    assert_eq!(trusting("oidc.eks.us-west-2.amazonaws.com/id/1", &[], false), "blocked");
}

#[test]
fn what_was_made_for_someone_else_s_instance_goes_only_if_it_is_named_and_detached() {
    let mut b = Builder::default();
    let (subnet, _) = network(&mut b, &[]);
    let (host, interface) = (b.instance(&subnet, &[], &[]), b.interface(&subnet, &[], OWNED));
    b.relation(&interface, Relation::MadeBy, &host);
    let by_id = named(&INTERFACE, &interface);
    assert_eq!([fate(&b, &cluster(), &interface), fate(&b, &by_id, &interface)], ["blocked", "goes"]);
    assert_eq!(fate(&changed(&b, &interface, |it| it.state = State::InUse), &by_id, &interface), "blocked");
}

#[test]
fn an_untagged_gateway_stays_while_someone_else_s_machine_routes_through_it() {
    let mut b = Builder::default();
    let ((subnet, vpc), env) = (network(&mut b, &[]), &[("env", "ci")]);
    let (public, gateway) = (b.subnet(&vpc, &[]), b.add(&GATEWAY, Some(&vpc), &[]));
    let (nat, _) = b.nat(&public, &gateway, env, &[]);
    b.table(&vpc, &[&subnet], &nat, &[]);
    let host = b.in_subnets(&INSTANCE, &[&subnet], &[], &[]);
    let target = Target::new(Reach { also_tagged: [("env".to_owned(), "ci".to_owned())].into(), ..cluster().reach });
    let with_host = |state| fate(&changed(&b, &host, |it| it.state = state), &target, &nat);
    assert_eq!([State::Running, State::Idle, State::Deleting].map(with_host), ["blocked", "goes", "goes"]);
}

#[test]
fn a_record_in_our_zone_stays_if_a_chain_of_names_leads_to_someone_else_s_balancer() {
    let (mut b, zone) = one(&ZONE, |_| {});
    let balancer = b.add(&BALANCER, None, &[]);
    b.edit(&balancer).aliases = vec!["shop.elb.amazonaws.com".to_owned()];
    let near = b.record(&zone, "lb.example.com", "CNAME", "shop.elb.amazonaws.com");
    let far = b.record(&zone, "www.example.com", "CNAME", "lb.example.com");
    b.edit(&near).aliases = vec![crate::model::dns::called("lb.example.com")];
    b.edit(&near).link(Relation::PointsAt, &BALANCER, ["shop.elb.amazonaws.com"]);
    b.edit(&far).link(Relation::PointsAt, &BALANCER, ["lb.example.com"]);
    let with_data = Target { data: Some(crate::model::target::DataPolicy::Delete), ..cluster() };
    let fates = |b: &Builder| fates_in(&b.inventory(), &with_data, [&near, &far]);
    assert_eq!(fates(&b), ["blocked"; 2]);
    assert_eq!(fates(&changed(&b, &balancer, |it| it.state = State::Deleting)), ["goes"; 2]);
}

#[test]
fn a_key_stays_for_the_snapshots_that_it_encrypts() {
    let (mut b, key) = one(&KEY, |it| it.data = Some(Data::Live));
    let volume = b.add(&VOLUME, None, OWNED);
    b.edit(&volume).data = Some(Data::Live);
    b.relation(&volume, Relation::Needs, &key);
    let deleting = Target { data: Some(DataPolicy::Delete), ..cluster() };
    assert_eq!(fate(&b, &deleting, &key), "goes");
    assert_eq!(fate(&b, &Target { snapshots_volumes: true, ..deleting.clone() }, &key), "kept");
    let memory = &Memory { keys_of_snapshots: [key.clone()].into(), ..Memory::default() };
    assert_eq!(fates_of(Case { inventory: &b.inventory(), target: &deleting, memory }, [&key]), ["kept"]);
}

#[test]
fn a_file_system_that_stays_keeps_the_mount_targets_that_are_not_in_the_way() {
    let mut b = Builder::default();
    let (borrowed, vpc) = network(&mut b, &[]);
    let (ours, system) = (b.subnet(&vpc, OWNED), b.add(&FILE_SYSTEM, None, &[OWNED[0], KEPT[0]]));
    let mounts = [borrowed, ours].map(|subnet| b.with_interfaces(&MOUNT, &[&subnet], &[], &[]));
    mounts.iter().for_each(|mount| b.relation(mount, Relation::Exposes, &system));
    assert_eq!(fates(&b, mounts.each_ref()), ["kept", "goes"]);
}

#[test]
fn a_nat_instance_stays_while_it_is_someone_elses_way_out() {
    for (is_default_route, expected) in [(true, "blocked"), (false, "goes")] {
        let mut b = Builder::default();
        let (public, vpc) = network(&mut b, &[]);
        let (private, nat) = (b.subnet(&vpc, &[]), b.instance(&public, &[], OWNED));
        let (interface, server) = (b.interface(&public, &[], &[]), b.instance(&private, &[], &[]));
        b.relation(&interface, Relation::DiesWith, &nat);
        b.edit(&server).state = crate::model::resource::State::Running;
        let table = b.table(&vpc, &[&private], &interface, &[]);
        let ways_out = Vec::from_iter(is_default_route.then_some(interface));
        b.edit(&table).detail = crate::model::detail::Detail::RouteTable { associations: Vec::new(), ways_out };
        assert_eq!(fates(&b, [&nat]), [expected]);
    }
}

#[test]
fn a_role_stays_while_its_only_issuer_may_be_a_cluster_of_another_account() {
    let mut b = Builder::default();
    let (role, provider) = (b.add(&ROLE, None, OWNED), b.add(&PROVIDER, None, &[]));
    b.edit(&provider).name = Some("oidc.eks.here.amazonaws.com/id/0A1B".to_owned());
    b.relation(&role, Relation::Trusts, &provider);
    assert_eq!(fates(&b, [&role]), ["blocked"]);
    assert_eq!(fates(&tagged(&b, &provider, OWNED), [&role]), ["goes"]);
    assert_eq!(fate(&b, &named(&ROLE, &role), &role), "goes");
}
