mod clusters;
mod dns;
mod expiry;
mod guards;
mod holders;
mod keeps;
mod namesakes;
mod node_health;
mod orphans;
mod ownership;
mod plan;
mod reads;
mod related;
mod sparing;
mod stacks;
mod table;
mod verdicts;
mod vpcs;

use jiff::{SignedDuration, Timestamp};

use crate::model::failure::Failure;
use crate::model::inventory::{Findings, Inventory};
use crate::model::kind::Kind;
use crate::model::marks;
use crate::model::memory::Memory;
use crate::model::reads::{Known, Purpose, Read};
use crate::model::relation::Relation;
use crate::model::resource::Resource;
use crate::model::target::{Reach, Scope, Target};
use crate::rules::Case;
use crate::rules::verdicts::{Verdicts, judge};
use crate::simulation::builder::{Builder, Pairs};
use crate::simulation::kinds::*;

const OWNED: Pairs = &[("kubernetes.io/cluster/x", "owned")];
const SHARED: Pairs = &[("kubernetes.io/cluster/x", "shared")];
const KEPT: Pairs = &[(marks::KEEP, "yes")];
const ANOTHER_CLUSTERS: Pairs = &[("kubernetes.io/cluster/y", "owned")];

fn cluster() -> Target {
    Target::cluster(vec!["x".to_owned()])
}

/// "goes", "kept", "blocked" or "foreign" for each id.
fn fates_in<const N: usize>(inventory: &Inventory, target: &Target, ids: [&String; N]) -> [&'static str; N] {
    fates_of(Case { inventory, target, memory: &Memory::default() }, ids)
}

fn fates_of<const N: usize>(case: Case, ids: [&String; N]) -> [&'static str; N] {
    let (inventory, verdicts) = (case.inventory, judge(case).unwrap());
    ids.map(|id| inventory.find(id).unwrap()).map(|at| match verdicts.stays().get(&at) {
        Some(stay) if !stay.stay.is_kept() => "blocked",
        _ if verdicts.claims().claim(at).is_none() => "foreign",
        None => "goes",
        Some(_) => "kept",
    })
}

fn fates<const N: usize>(b: &Builder, ids: [&String; N]) -> [&'static str; N] {
    fates_in(&b.inventory(), &cluster(), ids)
}

fn now() -> Timestamp {
    "2026-06-01T12:00:00Z".parse().unwrap()
}

fn hours_ago(hours: i64) -> Option<Timestamp> {
    Some(now() - SignedDuration::from_hours(hours))
}

fn network(b: &mut Builder, tags: Pairs) -> (String, String) {
    let vpc = b.vpc(tags);
    (b.subnet(&vpc, tags), vpc)
}

fn one(kind: &'static Kind, change: impl FnOnce(&mut Resource)) -> (Builder, String) {
    let mut b = Builder::default();
    let id = b.add(kind, None, OWNED);
    change(b.edit(&id));
    (b, id)
}

fn fate(b: &Builder, target: &Target, id: &String) -> &'static str {
    fates_in(&b.inventory(), target, [id])[0]
}

fn named(kind: &'static Kind, id: &str) -> Target {
    given(Scope::Resources, kind, id)
}

fn with(b: &Builder, change: impl FnOnce(&mut Findings)) -> Inventory {
    let mut findings = b.inventory().findings;
    change(&mut findings);
    Inventory::new(findings)
}

fn failing(b: &Builder, read: Read) -> Inventory {
    with(b, |it| it.reads.record(read, Known::Failed(Failure::fatal("read", "Denied", "")), Purpose::Guard))
}

fn verdicts_on(inventory: &Inventory, target: &Target) -> Verdicts {
    judge(Case { inventory, target, memory: &Memory::default() }).unwrap()
}

fn fate_remembering(b: &Builder, memory: &Memory, id: &String) -> &'static str {
    fates_of(Case { inventory: &b.inventory(), target: &cluster(), memory }, [id])[0]
}

fn given(scope: Scope, kind: &'static Kind, id: &str) -> Target {
    Target::new(Reach::given(scope, vec![(kind, id.to_owned())]))
}

/// A copy of the account in which one resource is changed.
fn changed(b: &Builder, id: &str, change: impl FnOnce(&mut Resource)) -> Builder {
    let mut b = b.clone();
    change(b.edit(id));
    b
}

fn tagged(b: &Builder, id: &str, tags: Pairs) -> Builder {
    changed(b, id, |it| it.tags.extend(tags.iter().map(|&(key, value)| (key.to_owned(), value.to_owned()))))
}
