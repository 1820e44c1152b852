//! What spares a resource does so under every command, and does not spare too much.

use std::time::Duration;

use super::*;
use crate::model::detail::{Detail, Stack};
use crate::model::exclusions::has_excluded_tag;
use crate::model::resource::{Data, State};
use crate::model::target::DataPolicy;
use crate::rules::clusters::Cluster;
use crate::rules::guards::oldest_at_stake;
use crate::rules::plan::{self, Action, Work};

fn deleting_data() -> Target {
    Target { data: Some(DataPolicy::Delete), ..cluster() }
}

fn dated(b: &mut Builder, kind: &'static Kind, data: Option<Data>, hours: i64) -> String {
    let id = b.add(kind, None, OWNED);
    (b.edit(&id).data, b.edit(&id).created) = (data, hours_ago(hours));
    id
}

fn whole(b: &Builder) -> Cluster {
    Cluster::find(&b.inventory(), cluster())
}

#[test]
fn an_excluded_tag_ignores_letter_case() {
    let (b, id) = one(&QUEUE, |it| drop(it.tags.insert("Environment".to_owned(), "Prod".to_owned())));
    let excludes =
        |value: &str| has_excluded_tag(&b.things[&id].0, &("environment".to_owned(), Some(value.to_owned())));
    assert_eq!([excludes("prod"), excludes("production")], [true, false]);
}

#[test]
fn a_tagged_balancer_stays_for_a_stranger_s_target_and_not_for_its_cluster_s_own_nodes() {
    let mut b = Builder::default();
    let (subnet, _) = network(&mut b, &[]);
    let (balancer, targets) = b.balancer(&[&subnet], &[], &[(marks::BALANCER_CONTROLLER[0], "x")]);
    let server = b.instance(&subnet, &[], &[]);
    b.relation(&targets, Relation::SendsTo, &server);
    let leftovers = Target::new(Reach { scope: Scope::ControllerLeftovers, ..cluster().reach });
    for target in [cluster(), leftovers, named(&BALANCER, &balancer)] {
        assert_eq!(fate(&b, &target, &balancer), "blocked");
        assert_eq!(fate(&tagged(&b, &server, OWNED), &target, &balancer), "goes");
    }
}

#[test]
fn a_stranger_s_route_to_a_node_does_not_keep_that_node() {
    let mut b = Builder::default();
    let (subnet, vpc) = network(&mut b, &[]);
    let (node, server) = (b.instance(&subnet, &[], OWNED), b.instance(&subnet, &[], &[]));
    b.edit(&server).state = State::Running;
    b.table(&vpc, &[&subnet], &node, &[]);
    assert_eq!(fates(&b, [&node]), ["goes"]);
}

#[test]
fn a_role_that_trusts_a_second_eks_issuer_stays() {
    let (mut b, role) = one(&ROLE, |_| {});
    let trust = |b: &mut Builder, tags| {
        let provider = b.add(&PROVIDER, None, tags);
        b.edit(&provider).name = Some(format!("oidc.eks.here.amazonaws.com/id/{provider}"));
        b.relation(&role, Relation::Trusts, &provider);
    };
    trust(&mut b, OWNED);
    assert_eq!(fates(&b, [&role]), ["goes"]);
    trust(&mut b, &[]);
    assert_eq!(fates(&b, [&role]), ["blocked"]);
}

#[test]
fn a_zone_keeps_its_hand_written_records_and_loses_those_of_the_cluster() {
    let (mut b, zone) = one(&ZONE, |_| {});
    let balancer = b.add(&BALANCER, None, OWNED);
    let [mail, api] =
        [("MX", "10 mail.example"), ("CNAME", &balancer)].map(|(sort, value)| b.record(&zone, "example", sort, value));
    b.relation(&api, Relation::PointsAt, &balancer);
    assert_eq!(fates(&b, [&zone, &mail, &api, &balancer]), ["blocked", "blocked", "goes", "goes"]);
    assert_eq!(fates_in(&b.inventory(), &deleting_data(), [&zone, &mail]), ["goes"; 2]);
}

#[test]
fn a_queue_s_messages_are_data_unless_only_the_cluster_s_rules_feed_it() {
    let (mut b, queue) = one(&QUEUE, |it| {
        (it.data, it.detail) = (Some(Data::Live), Detail::Queue { url: String::new(), has_other_senders: false })
    });
    assert_eq!(fates(&b, [&queue]), ["blocked"]);
    let rule = b.add(&KEY_PAIR, None, OWNED);
    let link =
        crate::model::resource::Link { relation: Relation::Uses, inbound: true, kind: &KEY_PAIR, other: rule.clone() };
    b.edit(&queue).links.push(link);
    assert_eq!(fates(&b, [&queue]), ["goes"]);

    let (inventory, target, memory) = (b.inventory(), cluster(), Memory::default());
    let case = Case { inventory: &inventory, target: &target, memory: &memory };
    let steps = plan::build(case, &judge(case).unwrap()).unwrap();
    let delete =
        |id: &str| steps.iter().position(|it| matches!(&it.work, Work::Act(Action::Delete(it)) if it.id == id));
    assert_eq!(steps[delete(&rule).unwrap()].after, [delete(&queue).unwrap()]);
}

#[test]
fn naming_a_file_system_takes_its_mount_targets() {
    let (mut b, system) = one(&FILE_SYSTEM, |it| it.data = Some(Data::Live));
    let (subnet, _) = network(&mut b, &[]);
    let mount = b.with_interfaces(&MOUNT, &[&subnet], &[], &[]);
    b.relation(&mount, Relation::Exposes, &system);
    assert_eq!(fates_in(&b.inventory(), &named(&FILE_SYSTEM, &system), [&system, &mount]), ["goes"; 2]);
}

#[test]
fn a_stack_that_stays_for_another_stack_keeps_its_handler() {
    let mut b = Builder::default();
    let [network, apps] = [(); 2].map(|()| {
        let stack = b.add(&STACK, None, OWNED);
        b.edit(&stack).detail = Detail::Stack(Stack { has_custom_resources: true, ..Stack::default() }.into());
        stack
    });
    let (vpc, handler, bucket) = (b.vpc(&[]), b.add(&ROLE, None, &[]), dated(&mut b, &BUCKET, Some(Data::Live), 1));
    let group = b.group(&vpc, &[]);
    for (member, stack) in [(&vpc, &network), (&handler, &network), (&group, &apps), (&bucket, &apps)] {
        b.relation(member, Relation::MemberOf, stack);
    }
    assert_eq!(fates(&b, [&handler]), ["blocked"]);
}

#[test]
fn max_age_goes_by_the_oldest_resource_that_the_flags_would_delete() {
    let mut b = Builder::default();
    let (node, volume) = (dated(&mut b, &INSTANCE, None, 1), dated(&mut b, &VOLUME, Some(Data::Live), 900));
    dated(&mut b, &VOLUME, Some(Data::Backup), 2000);
    let oldest = |b: &Builder, target: &Target| oldest_at_stake(&b.inventory(), target).unwrap().id.clone();
    assert_eq!(oldest(&b, &cluster()), node);
    assert_eq!(oldest(&b, &deleting_data()), volume);
    assert_eq!(oldest(&tagged(&b, &volume, KEPT), &deleting_data()), volume);
}

#[test]
fn a_backup_or_a_bucket_dates_leftovers_only_if_nothing_else_does() {
    for (kind, data) in [(&VOLUME, Data::Backup), (&BUCKET, Data::Live)] {
        let mut b = Builder::default();
        dated(&mut b, kind, Some(data), 1);
        assert_eq!(whole(&b).born(), hours_ago(1));
        assert!(!whole(&b).is_born_after(now() - Duration::from_secs(7200)));
        dated(&mut b, &VOLUME, None, 900);
        assert_eq!(whole(&b).born(), hours_ago(900));
    }
}

#[test]
fn nothing_is_too_new_while_the_agreed_control_plane_exists() {
    let mut b = Builder::default();
    let pool = dated(&mut b, &SCALING, None, 1);
    let target = Target { covers_until: hours_ago(6), ..cluster() };
    assert_eq!(fate(&b, &target, &pool), "blocked");
    dated(&mut b, &CONTROL_PLANE, None, 9);
    assert_eq!(fate(&b, &target, &pool), "goes");
}

#[test]
fn a_tag_selects_a_cluster_only_if_it_speaks_for_the_whole() {
    let with = |tags: &[(&'static Kind, &str)]| {
        let mut b = Builder::default();
        tags.iter().for_each(|(kind, value)| {
            drop(b.add(kind, None, &[OWNED[0], (if value.is_empty() { "other" } else { "purpose" }, value)]))
        });
        whole(&b).bears("purpose", "e2e")
    };
    assert!(with(&[(&INSTANCE, "e2e"), (&VOLUME, "")]));
    assert!(!with(&[(&INSTANCE, "e2e"), (&CONTROL_PLANE, "")]));
    assert!(!with(&[(&VPC, "e2e"), (&CONTROL_PLANE, "platform")]));
    assert!(with(&[(&VOLUME, "e2e"), (&QUEUE, "")]));
    assert!(!with(&[(&VOLUME, "e2e"), (&QUEUE, "platform")]));
}

#[test]
fn a_stale_shared_tag_makes_no_second_cluster() {
    let mut b = Builder::default();
    let ((stale, _), (own, _)) = (network(&mut b, SHARED), network(&mut b, OWNED));
    let role = b.add(&ROLE, None, OWNED);
    assert_eq!(fates(&b, [&own, &role, &stale]), ["goes", "goes", "foreign"]);
}
