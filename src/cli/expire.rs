//! `teardown expire`: hands a cluster to the next sweep.

use std::time::Duration;

use futures::future::join_all;
use jiff::Timestamp;

use super::context::Context;
use super::guards::Guards;
use super::parse;
use super::targets::Which;
use crate::aws::TagChange;
use crate::discovery::{Depth, Discovery, TagCache};
use crate::engine::{Run, Setup};
use crate::marks;
use crate::outcome::{Change, Ending, Place, Problem, Summary};
use crate::target::Target;
use crate::words;

/// Set a cluster's teardown:expires tag, so that a sweep removes it
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  teardown expire --id ci-42\n  teardown expire --id ci-42 --in 2h")]
pub struct Args {
    #[command(flatten)]
    which: Which,
    /// How long from now
    #[arg(long = "in", value_name = "DURATION", default_value = "0s", value_parser = parse::duration)]
    delay: Duration,
    #[command(flatten)]
    guards: Guards,
}

impl Args {
    pub async fn run(self, context: Context) -> Result<Ending, Problem> {
        let (mut place, target) = self.which.resolve(&context, "expire", false)?;
        let when =
            Timestamp::now().checked_add(self.delay).unwrap_or(Timestamp::MAX).strftime(marks::TIME_FORMAT).to_string();
        let summary = expire(&context, &mut place, target, &self.guards, &when).await.unwrap_or_else(|summary| summary);
        let (account, region) = (place.account.clone().unwrap_or_default(), place.region.clone().unwrap_or_default());
        let tagged = words::count(summary.changes.len(), "resource");
        let text = match summary.ending {
            Ending::Clean | Ending::DryRun if summary.changes.is_empty() => {
                format!("Nothing found for {} in account {account}, region {region}.", place.subject)
            }
            Ending::Clean => format!("Tagged {tagged}: {} expires at {when}.", place.subject),
            Ending::DryRun => format!("Would tag {tagged}, so that {} expires at {when}.", place.subject),
            _ => return Ok(context.conclude(&place, &summary, "")),
        };
        Ok(context.conclude(&place, &summary, &(words::inert(&text) + "\n")))
    }
}

async fn expire(
    context: &Context,
    place: &mut Place,
    target: Target,
    guards: &Guards,
    when: &str,
) -> Result<Summary, Summary> {
    let session = context.connect(place).await?;
    let (aws, cache) = (session.region(session.home_region()), TagCache::default());
    let discovery = Discovery::of(&aws, &target, &cache);
    let setup = Setup { cloud: &aws, looker: &discovery, settle: context.common.settle };
    let mut run = Run::plan(setup, target.clone(), Depth::Quick, &context.limits).await?;
    // A cancelled job has little time, and the slow lists add nothing to a live cluster's age or anchors.
    if run.view().verdicts.claims.ours().next().is_none() || (guards.are_set() && !run.cluster().is_live()) {
        run = Run::plan(setup, target, Depth::Full, &context.limits).await?;
    }
    let view = run.view();
    let cluster = run.cluster();
    guards.check(&run, &cluster).map_err(|(ending, problem)| Summary::of_problem(ending, problem))?;
    // The latest tag counts, so every earlier one is overwritten too.
    let mut bearers = cluster.anchors();
    bearers.extend(cluster.members.iter().filter(|member| member.tag(marks::EXPIRES).is_some()));
    bearers.sort_by_key(|member| &member.id);
    bearers.dedup_by_key(|member| &member.id);
    bearers.retain(|member| {
        member.kind.taggable && view.look.inventory.find(&member.id).is_some_and(|at| view.verdicts.claims.is_ours(at))
    });
    let dry_run = context.common.dry_run;
    let mut summary = Summary { items: Vec::new(), changes: Vec::new(), ..run.summary(Ending::DryRun) };
    if summary.ending == Ending::DryRun && !dry_run {
        summary.ending = Ending::Clean;
    }
    let tagging = join_all(bearers.iter().map(async |member| {
        if dry_run { Ok(false) } else { aws.retag(member, TagChange::Set(marks::EXPIRES, when)).await.map(|_| true) }
    }));
    for (member, result) in
        bearers.iter().zip(context.limits.bound(tagging).await.map_err(|cut| cut.summary(Ending::Incomplete))?)
    {
        summary.changes.push(Change {
            id: member.id.clone(),
            action: "tag",
            detail: format!("{}={when}", marks::EXPIRES),
            done: result == Ok(true),
        });
        if let Err(failure) = result {
            summary.add(Ending::Incomplete, (&failure).into());
        }
    }
    Ok(summary)
}
