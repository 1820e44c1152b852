//! Other clusters of the same name: in another VPC, in another region, or made later.

use super::*;
use crate::model::consent::{Bounds, Consent, Roster};
use crate::model::inventory::Namesake;
use crate::model::resource::Data;
use crate::model::target::DataPolicy;
use crate::model::verdict::Refusal;
use crate::rules::ownership::latecomers;

#[test]
fn a_volume_belongs_with_the_vpc_of_its_instance_and_a_loose_one_stays() {
    let mut b = Builder::default();
    let networks = [network(&mut b, OWNED), network(&mut b, OWNED)];
    let [ours, theirs] = networks.each_ref().map(|(subnet, _)| {
        let (node, volume) = (b.instance(subnet, &[], OWNED), b.add(&VOLUME, None, OWNED));
        b.plug(&volume, &node, false);
        volume
    });
    let loose = b.add(&VOLUME, None, OWNED);
    let undecided = judge(Case { inventory: &b.inventory(), target: &cluster(), memory: &Memory::default() });
    assert!(matches!(undecided, Err(Refusal::Ambiguous { .. })));
    let target = Target { vpcs: [networks[0].1.clone()].into(), ..cluster() };
    assert_eq!(fates_in(&b.inventory(), &target, [&ours, &theirs, &loose]), ["goes", "foreign", "blocked"]);
}

#[test]
fn a_live_cluster_in_another_region_holds_only_what_no_part_of_this_one_vouches_for() {
    let mut b = Builder::default();
    let stack = b.add(&STACK, None, OWNED);
    let (member, alone, bucket) = (b.add(&ROLE, None, OWNED), b.add(&ROLE, None, OWNED), b.add(&BUCKET, None, OWNED));
    b.relation(&member, Relation::MemberOf, &stack);
    b.edit(&bucket).data = Some(Data::Live);
    let inventory = with(&b, |it| {
        for (region, is_alive) in [("near", true), ("far", false)] {
            it.namesakes.push(Namesake {
                cluster: "x".to_owned(),
                region: region.to_owned(),
                is_alive,
                is_kept: false,
            });
        }
    });
    let target = Target { data: Some(DataPolicy::Delete), ..cluster() };
    assert_eq!(fates_in(&inventory, &target, [&member, &alone, &bucket]), ["goes", "blocked", "blocked"]);
}

#[test]
fn what_appears_after_the_last_node_has_gone_is_ours_only_with_some_proof() {
    let mut b = Builder::default();
    let (subnet, vpc) = network(&mut b, &[]);
    let known = Roster([(vpc.clone(), None)].into());
    let first = latecomers::first(hours_ago(3).unwrap());
    let consent = Consent { known, knows_all: true, machines_ended: hours_ago(1), has_begun: true, ..first };
    let memory = &Memory { consent: Some(consent.clone()), ..Memory::default() };
    let (group, queue) = (b.group(&vpc, OWNED), b.add(&QUEUE, None, OWNED));
    let targets = b.add(&TARGETS, None, &[(marks::BALANCER_CONTROLLER[0], "x")]);
    assert_eq!([&group, &targets, &queue].map(|id| fate_remembering(&b, memory, id)), ["goes", "goes", "blocked"]);
    let made = |hours| fate_remembering(&changed(&b, &queue, |it| it.created = hours_ago(hours)), memory, &queue);
    assert_eq!([4, 2, 0].map(made), ["goes", "goes", "blocked"]);
    let may_lag = &Memory { consent: Some(Consent { knows_all: false, ..consent }), ..Memory::default() };
    assert_eq!(fate_remembering(&b, may_lag, &queue), "goes");

    b.edit(&queue).created = hours_ago(4);
    let successor = b.instance(&subnet, &[], OWNED);
    b.edit(&successor).created = hours_ago(0);
    assert_eq!([&successor, &group, &queue].map(|id| fate_remembering(&b, memory, id)), ["blocked", "blocked", "goes"]);
}

#[test]
fn a_saved_plan_stops_at_a_cluster_that_was_rebuilt_in_its_vpc() {
    let mut b = Builder::default();
    let (subnet, _) = network(&mut b, &[]);
    let (bucket, new) = (b.add(&BUCKET, None, OWNED), b.instance(&subnet, &[], OWNED));
    b.edit(&new).created = hours_ago(1);
    let planned = |b: &Builder, ids: &[&String]| {
        let deletes = Roster(ids.iter().map(|&id| (id.clone(), None)).collect());
        let bounds = Some(Bounds { saved: hours_ago(2), deletes, ..Bounds::default() });
        fate(b, &Target { bounds, ..cluster() }, &bucket)
    };
    assert_eq!(planned(&b, &[&bucket]), "blocked");
    assert_eq!(planned(&changed(&b, &new, |it| it.created = hours_ago(3)), &[&bucket]), "goes");
    let old = b.instance(&subnet, &[], OWNED);
    assert_eq!(planned(&b, &[&bucket, &old]), "goes");
}

#[test]
fn what_says_where_it_belongs_is_claimed_only_from_there() {
    let mut b = Builder::default();
    let [ours, theirs, silent] = [(); 3].map(|()| b.add(&ROLE, None, OWNED));
    b.edit(&ours).regions = vec![b.inventory().findings.region];
    b.edit(&theirs).regions = vec!["abroad".to_owned()];
    let namesake = crate::model::inventory::Namesake {
        cluster: "x".to_owned(),
        region: "abroad".to_owned(),
        is_alive: true,
        is_kept: false,
    };
    let inventory = with(&b, |it| it.namesakes.push(namesake));
    assert_eq!(fates_in(&inventory, &cluster(), [&ours, &theirs, &silent]), ["goes", "foreign", "blocked"]);
    assert_eq!(fate(&b, &named(&ROLE, &theirs), &theirs), "blocked");
}

#[test]
fn under_a_glob_a_role_goes_only_with_a_cluster_that_has_something_here() {
    let (mut b, role) = one(&ROLE, |_| {});
    let excluding = |word: &str| {
        let excluded_regions = crate::model::regions::ExcludedRegions { words: vec![word.to_owned()], own: Vec::new() };
        Target { excluded_regions, ..cluster() }
    };
    assert_eq!([fate(&b, &excluding("*"), &role), fate(&b, &excluding("eu-west-1"), &role)], ["blocked", "goes"]);
    b.add(&QUEUE, None, OWNED);
    assert_eq!(fate(&b, &excluding("*"), &role), "goes");
}
