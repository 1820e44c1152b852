//! The flow that every removing command shares: look, show, confirm, run, report.

use std::collections::BTreeSet;
use std::time::Duration;

use async_trait::async_trait;

use super::common::Output;
use super::confirm;
use super::context::Context;
use crate::aws::Aws;
use crate::cloud::{Cloud, Search};
use crate::discovery::{Depth, Discovery, TagCache};
use crate::engine::{Run, Setup};
use crate::marks;
use crate::outcome::{Ending, Outcome, Place, Problem, Summary};
use crate::report::{self, graph, text};
use crate::target::{Selector, Target};
use crate::words;

const SUGGESTIONS_WITHIN: Duration = Duration::from_secs(5);

/// What a command adds to the flow.
#[async_trait(?Send)]
pub trait Extras {
    /// Whether its checks must see the slow lists too.
    fn needs_everything(&self) -> bool {
        false
    }

    fn adjust(&self, _: &mut Target, _: &Aws) -> Result<(), Problem> {
        Ok(())
    }

    /// Runs on the plan, before it is shown. It may add to the plan, or refuse it.
    async fn review(&mut self, _: &Context, _: &Place, _: &Target, _: &mut Run<'_>) -> Result<(), (Ending, Problem)> {
        Ok(())
    }

    /// Runs once the plan is confirmed. Returns whether AWS may have changed since the look.
    async fn prepare(&mut self, _: &Context, _: &mut Run<'_>) -> Result<bool, (Ending, Problem)> {
        Ok(false)
    }
}

impl Extras for () {}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Remove,
    Verify,
}

pub async fn remove(
    mut context: Context,
    mut place: Place,
    target: Target,
    purpose: Purpose,
    extras: &mut dyn Extras,
) -> Ending {
    let (summary, text) = flow(&mut context, &mut place, target, purpose, extras)
        .await
        .unwrap_or_else(|summary| (summary, String::new()));
    context.conclude(&place, &summary, &text)
}

/// The outcome, and its text.
async fn flow(
    context: &mut Context,
    place: &mut Place,
    mut target: Target,
    purpose: Purpose,
    extras: &mut dyn Extras,
) -> Result<(Summary, String), Summary> {
    let display = context.display(false, "looking");
    let session = context.connect(place).await?;
    let aws = session.region(session.home_region());
    target.caller = session.caller();
    extras.adjust(&mut target, &aws).map_err(|problem| Summary::of_problem(Ending::Refused, problem))?;
    let cache = TagCache::default();
    let discovery = Discovery::of(&aws, &target, &cache);
    let unattended = context.common.yes && !context.common.dry_run && purpose == Purpose::Remove;
    let depth = if unattended && !extras.needs_everything() { Depth::Quick } else { Depth::Full };
    let setup = Setup { cloud: &aws, looker: &discovery, settle: context.common.settle };
    let mut run = Run::plan(setup, target.clone(), depth, &context.limits).await?;
    drop(display);
    if let Err((ending, problem)) = extras.review(context, place, &target, &mut run).await {
        return Err(Summary::of_problem(ending, problem));
    }
    if run.least_time() > context.limits.remaining() {
        let least = words::duration(run.least_time());
        report::print_warning(&format!(
            "AWS's rate limits need at least {least} for this plan, which is more than --timeout allows; raise it, or run again afterwards"
        ));
    }

    let layout = context.layout();
    let mut planned =
        run.summary(if context.common.dry_run && purpose == Purpose::Remove { Ending::DryRun } else { Ending::Clean });
    if !unattended && planned.items.is_empty() {
        planned.similar_names = similar_names(context, &aws, &target).await;
    }
    let plan =
        text::plan(place, &planned, if purpose == Purpose::Verify { "Still there" } else { "To delete" }, layout);
    let nothing_to_do = run.steps().is_empty() && planned.preparations.is_empty();
    let nothing_to_confirm = run.steps().is_empty() && !planned.has_leftovers();
    if purpose == Purpose::Verify || context.common.dry_run || (nothing_to_confirm && !unattended) {
        let text = match context.common.output {
            Output::Dot => graph::dot(run.steps()),
            Output::Mermaid => graph::mermaid(run.steps()),
            _ if planned.items.is_empty() && planned.ending == Ending::Failed => String::new(),
            Output::Text | Output::Json => plan,
        };
        return Ok((planned, text));
    }
    if unattended {
        if nothing_to_do {
            // The report follows at once, and would say the same.
            planned = Summary::default();
        } else if context.common.output == Output::Text && !context.common.quiet {
            report::print(&format!("{plan}\n"));
        }
    } else if let Err((ending, problem)) = ask(context, place, &target, &run, &planned, &plan).await {
        planned.add(ending, problem);
        return Ok((planned, if confirm::can_ask() { String::new() } else { plan }));
    }

    let preparing = async {
        // A person may have taken long to answer, so what is deleted rests on a look made after that.
        if !unattended {
            run.look_again(&context.limits).await?;
        }
        if extras.prepare(context, &mut run).await? {
            run.look_again(&context.limits).await?;
        }
        Ok(())
    };
    let mut summary = match preparing.await {
        Ok(()) => run.execute(&context.limits, &context.display(false, "starting")).await,
        Err((ending, problem)) => {
            let mut summary = run.summary(Ending::Clean);
            summary.add(ending, problem);
            summary
        }
    };
    if summary.items.is_empty() && summary.ending == Ending::Clean {
        summary.similar_names = similar_names(context, &aws, &target).await;
    }
    let shown = (!unattended || !context.common.quiet).then_some(&planned);
    let text = text::result(place, &summary, shown, context.started.elapsed(), layout);
    Ok((summary, text))
}

async fn ask(
    context: &mut Context,
    place: &Place,
    target: &Target,
    run: &Run<'_>,
    planned: &Summary,
    plan: &str,
) -> Result<(), (Ending, Problem)> {
    if !confirm::can_ask() {
        return Err(confirm::unasked());
    }
    let is_live = run.cluster().is_live();
    let password = target.names().first().filter(|_| is_live && target.is_whole());
    let doomed = words::count(planned.with(Outcome::WouldDelete).count(), "resource");
    let live = match (password, &place.cluster) {
        (Some(_), Some(_)) => " of a live cluster",
        (Some(_), None) => " of a live VPC",
        (None, _) => "",
    };
    // A long plan has pushed its heading off the screen.
    let question = format!("Delete {doomed}{live} from {}?", text::whereabouts(place));
    confirm::ask(context, plan, &question, password.map(String::as_str)).await
}

/// Names in the region that the given one may have meant. OpenShift's id is the name and a suffix.
async fn similar_names(context: &Context, aws: &Aws, target: &Target) -> Vec<String> {
    let Selector::Cluster { names, .. } = &target.selector else { return Vec::new() };
    let limits = context.limits.until(tokio::time::Instant::now() + SUGGESTIONS_WITHIN);
    let Ok(Ok(index)) = limits.bound(aws.tagged(&Search::default())).await else { return Vec::new() };
    let known: BTreeSet<String> =
        index.iter().filter_map(|tag| marks::from_tag(&tag.key, &tag.value)).map(|mark| mark.cluster).collect();
    let is_near = |known: &str, given: &str| {
        known.starts_with(given) || given.starts_with(known) || strsim::damerau_levenshtein(known, given) <= 2
    };
    let near = known.into_iter().filter(|known| {
        !names.contains(known) && names.iter().any(|given| is_near(&known.to_lowercase(), &given.to_lowercase()))
    });
    near.take(3).collect()
}
