//! Finds one region's orphans, and proves the dead ones by planning their delete.

use std::rc::Rc;
use std::time::Duration;

use futures::future::join_all;

use super::discovery::Discovery;
use super::run::{Run, Setup};
use super::survey::{Account, Surveyed};
use crate::model::error::{Error, Exit};
use crate::model::outcome::{Outcome, Summary};
use crate::model::relation::Relation;
use crate::model::target::{Reach, Scope, Target};
use crate::rules::orphans::{self, Orphan, Proof};
use crate::runtime::limits::Limits;

/// The errors are those of the reads that the proofs need.
pub async fn find(
    account: &Account,
    region: &Surveyed,
    template: &Target,
    limits: &Limits,
) -> (Vec<Orphan>, Vec<Error>) {
    let inventory = &region.scan.inventory;
    if inventory.is_blind() {
        return Default::default();
    }
    let mut all = orphans::find(inventory, &region.clusters);
    let mut errors = Vec::new();
    // A target group without a load balancer may still have targets, as that of a TargetGroupBinding has.
    let senders = all.iter_mut().filter(|it| it.resource.kind.linked_kinds(Relation::SendsTo).next().is_some());
    let read = join_all(senders.map(async |orphan| (region.cloud.read_links(&orphan.resource).await, orphan)));
    for (links, orphan) in limits.bound(read).await.unwrap_or_default() {
        if !links.as_ref().is_ok_and(Vec::is_empty) {
            orphan.proof = Proof::Held;
        }
        errors.extend(links.err().map(Error::from));
    }
    let dead = all.iter().filter(|it| it.proof == Proof::Dead).map(|it| (it.resource.kind, it.resource.id.clone()));
    let target = Target { reach: Reach::given(Scope::Resources, dead.collect()), ..template.clone() };
    if target.reach.given.is_empty() {
        return (all, errors);
    }
    let scanner = Rc::new(Discovery::of(region.cloud.clone(), &target, account.cache.clone()));
    let setup = Setup { cloud: region.cloud.clone(), scanner, settle: Duration::ZERO, creation_lag: Duration::ZERO };
    let plan: Summary =
        Run::plan(setup, target, limits).await.map_or_else(|failed| failed, |run| run.summary(Exit::DryRun));
    let going: std::collections::HashSet<&String> =
        plan.with(Outcome::WouldDelete).map(|item| &item.resource.id).collect();
    for orphan in all.iter_mut().filter(|it| it.proof == Proof::Dead && !going.contains(&it.resource.id)) {
        orphan.proof = Proof::Held;
    }
    errors.extend(plan.errors.iter().cloned());
    (all, errors)
}
