mod clusters;
mod dns;
mod expiry;
mod node_health;
mod ownership;
mod plan;
mod verdicts;

use jiff::{SignedDuration, Timestamp};

use crate::model::inventory::Inventory;
use crate::model::memory::Memory;
use crate::model::target::Target;
use crate::rules::Case;
use crate::rules::verdicts::judge;
use crate::simulation::builder::{Builder, Pairs};

const OWNED: Pairs = &[("kubernetes.io/cluster/x", "owned")];
const SHARED: Pairs = &[("kubernetes.io/cluster/x", "shared")];

fn cluster() -> Target {
    Target::cluster(vec!["x".to_owned()])
}

/// "goes", "kept", "blocked" or "foreign" for each id.
fn fates_in<const N: usize>(inventory: &Inventory, target: &Target, ids: [&String; N]) -> [&'static str; N] {
    let verdicts = judge(Case { inventory, target, memory: &Memory::default() }).unwrap();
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
