use std::collections::BTreeSet;
use std::time::Duration;

use super::orphans::idle_network;
use crate::model::kind::Role;
use crate::model::marks;
use crate::model::outcome::{Offer, Summary, Why};
use crate::model::relation::Relation;
use crate::model::resource::{Data, Protection};
use crate::model::target::Target;
use crate::simulation::builder::{Builder, Pairs};
use crate::simulation::kinds::*;
use crate::simulation::run;
use crate::simulation::world::{Weather, World};

const OWNED: Pairs = &[("kubernetes.io/cluster/x", "owned")];
const ANOTHER_CLUSTERS: Pairs = &[("kubernetes.io/cluster/y", "owned")];

/// An untagged VPC with a NAT gateway, and a node of cluster `x` in it.
struct Account {
    b: Builder,
    vpc: String,
    subnet: String,
    address: String,
    node: String,
}

fn account() -> Account {
    let mut b = Builder::default();
    let vpc = b.vpc(&[]);
    let (subnet, gateway) = (b.subnet(&vpc, &[]), b.add(&GATEWAY, Some(&vpc), &[]));
    let (nat, address) = b.nat(&subnet, &gateway, &[], &[]);
    b.edit(&nat).monthly_usd = 32.0;
    let node = b.instance(&subnet, &[], OWNED);
    Account { b, vpc, subnet, address, node }
}

async fn plan(b: &Builder) -> Summary {
    let world = World::new(b.clone(), Weather::default(), 1);
    run(&world, &Target::cluster(vec!["x".to_owned()]), true, Duration::from_secs(60)).await
}

fn rows(summary: &Summary) -> Vec<Why> {
    summary.decisions.iter().map(|offer| offer.why).collect()
}

fn given(offer: &Offer) -> BTreeSet<&String> {
    offer.target.reach.given.iter().map(|(_, id)| id).collect()
}

#[tokio::test(start_paused = true)]
async fn a_dry_run_offers_the_network_that_only_the_cluster_used_with_its_address() {
    let Account { b, vpc, address, .. } = account();
    let summary = plan(&b).await;
    assert_eq!(rows(&summary), [Why::Used]);
    assert_eq!(given(&summary.decisions[0]), [&vpc, &address].into());
}

#[tokio::test(start_paused = true)]
async fn nothing_is_offered_of_a_network_that_is_kept_or_that_anyone_else_lives_in() {
    let changes: [fn(&mut Account); 3] = [
        |it| it.b.tag(&it.vpc, marks::KEEP, "yes"),
        |it| drop(it.b.instance(&it.subnet, &[], &[])),
        |it| it.b.tag(&it.subnet, ANOTHER_CLUSTERS[0].0, "shared"),
    ];
    for change in changes {
        let mut account = account();
        change(&mut account);
        assert_eq!(rows(&plan(&account.b).await), []);
    }
}

#[tokio::test(start_paused = true)]
async fn a_user_that_an_earlier_command_deletes_is_nobody_else() {
    let Account { mut b, subnet, .. } = account();
    let bastion = b.instance(&subnet, &[], &[("Name", "x-bastion")]);
    let summary = plan(&b).await;
    assert_eq!(rows(&summary), [Why::OnlyNamed, Why::Used]);
    assert_eq!(given(&summary.decisions[0]), [&bastion].into());
}

#[tokio::test(start_paused = true)]
async fn protection_data_and_what_was_lent_each_have_a_command_of_their_own() {
    let Account { mut b, vpc, node, .. } = account();
    b.tag(&vpc, OWNED[0].0, "shared");
    b.edit(&node).protection = Protection::On;
    for tags in [OWNED, &[("Name", "x-exports")]] {
        let volume = b.add(&VOLUME, None, tags);
        b.edit(&volume).data = Some(Data::Live);
    }
    let summary = plan(&b).await;
    assert_eq!(rows(&summary), [Why::Protected, Why::Data, Why::Shared, Why::OtherData]);
    let with_a_data_flag = summary.decisions.iter().filter(|offer| offer.target.data.is_some());
    assert_eq!(with_a_data_flag.map(|offer| offer.why).collect::<Vec<_>>(), [Why::Data]);
}

#[tokio::test(start_paused = true)]
async fn the_list_ends_with_the_own_command_if_a_decision_frees_what_the_cluster_owns() {
    let Account { mut b, vpc, subnet, .. } = account();
    b.instance(&subnet, &[], ANOTHER_CLUSTERS);
    let (group, theirs) = (b.group(&vpc, OWNED), b.group(&vpc, &[]));
    b.interface(&subnet, &[&group, &theirs], &[]);
    assert_eq!(rows(&plan(&b).await), [Why::InTheWay, Why::Again]);
}

#[tokio::test(start_paused = true)]
async fn a_stack_is_not_offered_if_it_would_take_a_server_along() {
    let Account { mut b, vpc, .. } = account();
    let (stack, elsewhere) = (b.add(&STACK, None, &[]), b.vpc(&[]));
    let subnet = b.subnet(&elsewhere, &[]);
    let server = b.instance(&subnet, &[], &[]);
    for member in [&vpc, &server] {
        b.attach(member, Relation::MemberOf, &stack);
        b.tag(member, marks::STACK, &stack);
    }
    let offered = plan(&b).await.decisions;
    assert!(offered.iter().flat_map(|offer| &offer.deletes).all(|it| it.kind.role != Role::Instance));
}

#[test]
fn a_network_is_idle_only_while_nothing_could_use_its_gateway() {
    let cost = |change: fn(&mut Account)| {
        let mut account = account();
        let parts =
            account.b.things.iter().filter(|(_, (it, _))| it.links.iter().any(|link| link.other == account.node));
        let gone: Vec<String> = parts.map(|(id, _)| id.clone()).chain([account.node.clone()]).collect();
        account.b.things.retain(|id, _| !gone.contains(id));
        change(&mut account);
        let inventory = account.b.inventory();
        idle_network(&inventory, inventory.find(&account.vpc).unwrap(), &BTreeSet::new()).map(|it| it.monthly_usd)
    };
    assert_eq!(cost(|_| {}), Some(32.0));
    assert_eq!(cost(|it| drop(it.b.instance(&it.subnet, &[], &[]))), None);
    assert_eq!(cost(|it| drop(it.b.managed_interface(&it.subnet, &[], None, false))), None);
    assert_eq!(cost(|it| it.b.tag(&it.vpc, marks::KEEP, "yes")), None);
}
