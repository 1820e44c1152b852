//! The flow that every removing command shares: scan, show, confirm, run, report.

use std::collections::BTreeSet;
use std::time::Duration;

use super::confirm;
use super::context::Context;
use super::inside::Inside;
use super::options::Output;
use super::region::Region;
use super::saved_plan::SavedPlan;
use crate::engine::cloud::{Cloud, Search};
use crate::engine::discovery::Depth;
use crate::engine::run::Run;
use crate::model::error::{Error, Exit};
use crate::model::marks;
use crate::model::outcome::{Outcome, Place, Summary};
use crate::model::target::{Marks, Relatives, Target};
use crate::report::{self, Report, graph, text, words};

use crate::rules::guards::Guards;

const PLAN_READ_WITHIN: Duration = Duration::from_secs(2);
const SUGGESTIONS_WITHIN: Duration = Duration::from_secs(5);

/// What a command adds to the flow.
#[derive(Default)]
pub struct Extras {
    /// It only reports what is still there.
    pub verifies: bool,
    pub guards: Guards,
    pub within: Option<SavedPlan>,
    pub save_to: Option<std::path::PathBuf>,
    pub inside: Inside,
}

pub async fn remove(context: &mut Context, mut place: Place, target: Target, extras: Extras) -> Report {
    let (summary, text) =
        flow(context, &mut place, target, extras).await.unwrap_or_else(|summary| (summary, String::new()));
    Report::of_run(&place, &summary, text)
}

/// The outcome, and its text.
async fn flow(
    context: &mut Context,
    place: &mut Place,
    mut target: Target,
    mut extras: Extras,
) -> Result<(Summary, String), Summary> {
    let display = context.display(false, "scanning");
    let region = Region::open(context, place).await?;
    if let Some(saved) = &extras.within {
        saved.bound(&mut target, place)?;
    }
    target.approval = extras.guards.approval(jiff::Timestamp::now());
    let only_shows = context.options.dry_run || extras.verifies;
    let unattended = context.options.yes && !only_shows;
    let must_see_all = extras.save_to.is_some() || extras.guards.are_set() || target.reach.related == Relatives::Taken;
    let mut run = region
        .plan(context, target, None, if unattended && !must_see_all { Depth::Quick } else { Depth::Full })
        .await?;
    drop(display);
    review(context, place, &mut run, &mut extras).await?;

    let mut planned = run.summary(if only_shows && !extras.verifies { Exit::DryRun } else { Exit::Clean });
    if !unattended && planned.items.is_empty() {
        planned.similar_names = similar_names(context, run.cloud(), run.target()).await;
    }
    let plan = text::plan(place, &planned, extras.verifies, context.layout());
    let nothing_to_confirm = run.steps().is_empty() && !planned.has_leftovers();
    if only_shows || (nothing_to_confirm && !unattended) {
        let text = match context.options.output {
            Output::Dot => graph::dot(run.steps()),
            Output::Mermaid => graph::mermaid(run.steps()),
            _ if planned.items.is_empty() && planned.exit == Exit::Failed => String::new(),
            Output::Text | Output::Json => plan,
        };
        return Ok((planned, text));
    }
    if !unattended {
        if let Err(error) = ask(context, place, &run, &planned, &plan).await {
            return Ok((planned.and([error]), if confirm::can_ask() { String::new() } else { plan }));
        }
    } else if run.steps().is_empty() && planned.preparations.is_empty() {
        // The report follows at once, and would say the same.
        planned = Summary::default();
    } else if context.options.output == Output::Text && !context.options.quiet {
        // A reader that has gone away is no reason to abandon the run.
        let _ = tokio::time::timeout(PLAN_READ_WITHIN, report::print(format!("{plan}\n"))).await;
    }

    let target = run.target().clone();
    let mut summary = match prepare(context, place, &mut run, &extras, !unattended).await {
        Ok(()) => run.execute(&context.limits, &context.display(false, "starting")).await,
        Err(error) => run.summary(Exit::Clean).and([error]),
    };
    if summary.items.is_empty() && summary.exit == Exit::Clean {
        summary.similar_names = similar_names(context, &*region.cloud, &target).await;
    }
    let shown = (!unattended || !context.options.quiet).then_some(&planned);
    let text = text::result(place, &summary, shown, context.started.elapsed(), context.layout());
    Ok((summary, text))
}

/// Runs on the plan, before it is shown. It may add to the plan, or refuse it.
async fn review(context: &Context, place: &Place, run: &mut Run, extras: &mut Extras) -> Result<(), Error> {
    if extras.save_to.is_some() {
        run.require_every_list()?;
    }
    if !run.only_keeps() {
        run.check(&extras.guards, &place.subject)?;
    }
    extras.inside.review(context, &run.whole(), run).await?;
    if let Some(path) = &extras.save_to {
        SavedPlan::save(path, run.target(), place, &run.summary(Exit::DryRun))?;
    }
    if run.least_time() > context.limits.remaining() {
        let least = words::duration(run.least_time());
        report::print_warning(&format!(
            "AWS's rate limits need at least {least} for this plan, which is more than --timeout allows; raise it, or run again afterwards"
        ));
    }
    Ok(())
}

async fn prepare(
    context: &Context,
    place: &Place,
    run: &mut Run,
    extras: &Extras,
    was_asked: bool,
) -> Result<(), Error> {
    // A person may have taken long to answer, so what is deleted rests on a scan made after that.
    if was_asked {
        run.scan_again(&context.limits).await?;
        if !run.steps().is_empty() {
            run.check(&extras.guards, &place.subject)?;
        }
    }
    if extras.inside.prepare(context, run).await? {
        run.scan_again(&context.limits).await?;
    }
    Ok(())
}

async fn ask(context: &mut Context, place: &Place, run: &Run, planned: &Summary, plan: &str) -> Result<(), Error> {
    if !confirm::can_ask() {
        return Err(confirm::unasked());
    }
    let (target, is_live) = (run.target(), run.cluster().is_live());
    let password = target.names().first().filter(|_| is_live && target.reach.whole);
    let doomed = words::count(planned.with(Outcome::WouldDelete).count(), "resource");
    let live = match (password, &place.cluster) {
        (Some(_), Some(_)) => " of a live cluster",
        (Some(_), None) => " of a live VPC",
        (None, _) => "",
    };
    // A long plan has pushed its heading off the screen.
    let question = format!("Delete {doomed}{live} from {}?", text::whereabouts(place));
    let plan = format!("{plan}\n{}\n", text::stakes(planned).join("\n"));
    confirm::ask(context, &plan, &question, password.map(String::as_str)).await
}

/// Names in the region that the given one may have meant. OpenShift's id is the name and a suffix.
pub(super) async fn similar_names(context: &Context, cloud: &dyn Cloud, target: &Target) -> Vec<String> {
    let names = target.names();
    if names.is_empty() || target.reach.marks != Marks::All {
        return Vec::new();
    }
    let limits = context.limits.until(tokio::time::Instant::now() + SUGGESTIONS_WITHIN);
    let Ok(Ok(index)) = limits.bound(cloud.tagged(&Search::default())).await else { return Vec::new() };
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
