//! What a scan asks for, given what it has found.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::{Subject, wanted};
use crate::model::inventory::{Findings, Inventory};
use crate::model::reads::{Purpose, Read};
use crate::model::relation::Relation;
use crate::model::target::{Reach, Scope, Target};
use crate::simulation::builder::{Builder, Pairs};
use crate::simulation::kinds::*;

const OWNED: Pairs = &[("kubernetes.io/cluster/x", "owned")];

/// As if these resources had been found, and no read had been recorded yet.
fn asks(b: &Builder, target: Target) -> BTreeMap<Read, Purpose> {
    let inventory = Inventory::new(Findings { reads: Default::default(), ..b.inventory().findings });
    let subject = Subject { skipped: target.skipped.clone(), targets: vec![target], ..Subject::default() };
    wanted(&subject, &inventory, &[Rc::default()])
}

fn cluster() -> Target {
    Target::cluster(vec!["x".to_owned()])
}

#[test]
fn a_scan_starts_with_the_index_and_the_kinds_that_have_no_filter() {
    let reads = asks(&Builder::default(), Target { skipped: [QUEUE.name].into(), ..cluster() });
    assert_eq!([&Read::TagIndex, &Read::All(&ROLE)].map(|read| reads[read]), [Purpose::Search; 2]);
    assert!(![&INSTANCE, &VOLUME, &QUEUE].iter().any(|kind| reads.contains_key(&Read::All(kind))));
    assert!(!reads.contains_key(&Read::UsersElsewhere));
}

#[test]
fn a_resource_that_is_named_costs_no_list() {
    let target = Target::new(Reach::given(Scope::Resources, vec![(&VOLUME, "vol-1".to_owned())]));
    assert_eq!(
        Vec::from_iter(asks(&Builder::default(), target).into_keys()),
        [Read::ById(&VOLUME, "vol-1".to_owned())]
    );
}

#[test]
fn what_is_ours_leads_to_its_vpc_and_to_the_reads_that_guard_its_delete() {
    let mut b = Builder::default();
    let (vpc, other) = (b.vpc(&[]), b.vpc(&[]));
    let (group, role) = (b.group(&vpc, OWNED), b.add(&ROLE, None, OWNED));
    let reads = asks(&b, cluster());
    assert_eq!(reads[&Read::InVpc(&INSTANCE, vpc)], Purpose::Search);
    for guard in [Read::RulesNaming(&GROUP, group), Read::Tags(&ROLE, role), Read::UsersElsewhere, Read::All(&TEMPLATE)]
    {
        assert_eq!(reads[&guard], Purpose::Guard, "{guard:?}");
    }
    assert!(!reads.contains_key(&Read::InVpc(&INSTANCE, other)));
}

#[test]
fn the_users_of_what_is_related_are_read_for_the_report_and_guard_with_related() {
    let mut b = Builder::default();
    let (plane, role) = (b.add(&CONTROL_PLANE, None, OWNED), b.add(&ROLE, None, &[("Name", "x-cluster")]));
    b.relation(&plane, Relation::Needs, &role);
    assert_eq!(asks(&b, cluster())[&Read::UsersElsewhere], Purpose::Report);
    let with_related = Target::new(Reach { with_related: true, ..cluster().reach });
    assert_eq!(asks(&b, with_related)[&Read::UsersElsewhere], Purpose::Guard);
}
