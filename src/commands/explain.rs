//! `teardown explain`.

use super::cluster::Which;
use super::context::Context;
use super::lookup::{self, Resolved};
use super::region::Region;
use crate::advice;
use crate::aws::cloudformation::stack;
use crate::engine::run::Run;
use crate::input::parse::{Given, Named};
use crate::model::error::{Error, Exit};
use crate::model::outcome::{Place, Summary};
use crate::model::target::{Reach, Scope, Target};
use crate::report::{Report, explain};
use crate::rules::clusters;
use crate::rules::guards::Guards;

pub async fn explain(context: &Context, mut which: Which, given: Given) -> Result<Report, Error> {
    let mut place =
        context.options.place("explain", given.named.id.clone(), which.names.iter().chain([&given.named]))?;
    let Resolved { kind, named, stack } = match lookup::resolve(context, &mut place, vec![given]).await {
        Ok(mut found) => found.remove(0),
        Err(error) => return Ok(Report::of_run(&place, &error.into(), String::new())),
    };
    let scan_from = stack.map_or((kind, named.id.clone()), |id| (&stack::KIND, id));
    let around_it = Reach::given(Scope::Resources, vec![scan_from]);
    if which.names.is_empty() {
        let mut place = context.options.place("explain", format!("{} {}", kind.name, named.id), [&named])?;
        let run = match alone(context, &mut place, around_it.clone()).await {
            Ok(run) => run,
            Err(summary) => return Ok(Report::of_run(&place, &summary, String::new())),
        };
        let (inventory, summary) = (&run.view().scan.inventory, run.summary(Exit::DryRun));
        let Some(&at) = inventory.named(kind, &named.id).first() else {
            return Ok(explain::missing(&place, summary, kind, &named.id));
        };
        let Some(owner) = clusters::likely_owner(inventory, at) else {
            return Ok(explain::unowned(&place, summary, inventory[at].clone(), context.layout()));
        };
        which.names = owner.names().iter().map(Named::plain).collect();
        if which.vpcs.is_empty() {
            which.vpcs = inventory.vpc_of(at).map(Named::plain).into_iter().collect();
        }
    }
    let (place, target) = which.resolve(context, "explain")?;
    let mut place = Place {
        cluster: place.cluster,
        ..context.options.place("explain", place.subject, which.names.iter().chain([&named]))?
    };
    let _display = context.display(false, "scanning");
    let planning = async {
        let beside = Target::new(around_it);
        Region::open(context, &mut place).await.map_err(Summary::from)?.plan(context, target, Some(beside)).await
    };
    let run = match planning.await {
        Ok(run) => run,
        Err(summary) => return Ok(Report::of_run(&place, &summary, String::new())),
    };
    let mut summary = run.summary(Exit::DryRun);
    let Some(&at) = run.view().scan.inventory.named(kind, &named.id).first() else {
        return Ok(explain::missing(&place, summary, kind, &named.id));
    };
    if run.view().verdicts.stays().contains_key(&at) {
        summary = advice::advise(&run, &Guards::default(), summary, &context.limits).await;
        let id = &run.view().scan.inventory[at].id;
        for offers in [&mut summary.next, &mut summary.decisions] {
            offers.retain(|offer| offer.deletes.iter().any(|it| it.id == *id));
        }
    }
    summary.next.extend(context.limits.bound(advice::controller_leftovers(&run, at)).await.unwrap_or_default());
    Ok(explain::found(&place, summary, run.view(), &run.target().reach, at, context.layout()))
}

/// Scans around the one resource.
async fn alone(context: &Context, place: &mut Place, reach: Reach) -> Result<Run, Summary> {
    let _display = context.display(false, "scanning");
    let target = context.target(reach);
    Region::open(context, place).await?.plan(context, target, None).await
}
