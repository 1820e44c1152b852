//! `teardown expire`: hands a cluster to the next sweep.

use std::time::Duration;

use jiff::Timestamp;

use super::cluster::Which;
use super::context::Context;
use super::region::Region;
use crate::engine::discovery::Depth;
use crate::engine::stamps;
use crate::model::error::{Error, Exit};
use crate::model::marks;
use crate::model::outcome::{Place, Summary};
use crate::model::target::Target;
use crate::report::{Report, text};
use crate::rules::expiry;
use crate::rules::guards::Guards;

pub async fn expire(context: &Context, which: Which, delay: Duration, guards: Guards) -> Result<Report, Error> {
    let (mut place, target) = which.resolve(context, "expire")?;
    let when = Timestamp::now().checked_add(delay).unwrap_or(Timestamp::MAX);
    let summary = stamp(context, &mut place, target, &guards, when).await.unwrap_or_else(|summary| summary);
    Ok(Report::of_run(&place, &summary, text::expiry(&place, &summary, &marks::time(when))))
}

async fn stamp(
    context: &Context,
    place: &mut Place,
    target: Target,
    guards: &Guards,
    when: Timestamp,
) -> Result<Summary, Summary> {
    let region = Region::open(context, place).await?;
    let mut run = region.plan(context, target.clone(), None, Depth::Quick).await?;
    // A cancelled job has little time, and the slow lists add nothing to a live cluster's age or anchors.
    if run.view().verdicts.claims.ours().next().is_none() || (guards.are_set() && !run.cluster().is_live()) {
        run = region.plan(context, target, None, Depth::Full).await?;
    }
    let cluster = run.cluster();
    run.check(guards, &place.subject)?;
    let (actions, scanned) = (expiry::expiring(&cluster, when), run.summary(Exit::DryRun));
    let summary = if context.options.dry_run {
        let changes = actions.iter().filter_map(|action| action.change(false)).collect();
        Summary { exit: Exit::DryRun, changes, ..Summary::default() }
    } else {
        stamps::apply(run.cloud(), &actions, &context.limits).await
    };
    Ok(Summary { not_checked: scanned.not_checked, warnings: scanned.warnings, ..summary }.and(scanned.errors))
}
