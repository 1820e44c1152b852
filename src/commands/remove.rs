//! What every removing command shows and asks, around the flow in `engine::flow`.

use std::collections::BTreeSet;
use std::time::Duration;

use async_trait::async_trait;

use super::confirm;
use super::context::Context;
use super::inside::Inside;
use super::region::Region;
use crate::engine::Progress;
use crate::engine::cloud::{Cloud, OtherRegions, Search, Tagged};
use crate::engine::flow::{Operator, Removal};
use crate::engine::permissions::Trials;
use crate::engine::run::Run;
use crate::input::options::Output;
use crate::input::saved_plan::SavedPlan;
use crate::model::error::{Error, Exit};
use crate::model::marks;
use crate::model::outcome::{Outcome, Place, Summary};
use crate::model::target::Target;
use crate::report::progress::Display;
use crate::report::{self, Report, graph, stakes, text, words};
use crate::rules::guards::Guards;
use crate::runtime::limits::Limits;

const PLAN_READ_WITHIN: Duration = Duration::from_secs(2);
const SUGGESTIONS_WITHIN: Duration = Duration::from_secs(10);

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

pub async fn remove(context: &mut Context, mut place: Place, mut target: Target, extras: Extras) -> Report {
    let display = context.display(false, "scanning");
    let opened = async {
        let region = Region::open(context, &mut place).await?;
        extras.within.iter().try_for_each(|saved| saved.bound(&mut target, &place))?;
        Ok::<_, Error>(region)
    };
    let region = match opened.await {
        Ok(region) => region,
        Err(error) => return Report::of_run(&place, &error.into(), String::new()),
    };
    let is_unattended = context.options.yes && !context.options.dry_run && !extras.verifies;
    target.is_unreviewed = is_unattended && extras.save_to.is_none() && !extras.inside.is_used();
    let (setup, target) = region.setup(context, target, None);
    let removal = Removal {
        setup,
        target: target.clone(),
        guards: &extras.guards.clone(),
        subject: &place.subject,
        is_unattended,
    };
    let mut terminal =
        Terminal { context, place: &place, extras, display: Some(display), text: String::new(), planned: None };
    let mut summary = removal.run(&mut terminal).await;
    let Terminal { context, mut text, planned, .. } = terminal;
    if let Some(planned) = planned {
        if summary.items.is_empty() && summary.exit == Exit::Clean {
            suggest(context, &*region.cloud, &target, &mut summary).await;
        }
        let shown = (!context.options.yes || !context.options.quiet).then_some(&planned);
        text = text::result(&place, &summary, shown, context.started.elapsed(), context.layout());
    }
    Report::of_run(&place, &summary, text)
}

/// The user's side of a removal.
struct Terminal<'a> {
    context: &'a mut Context,
    place: &'a Place,
    extras: Extras,
    /// Shown until the plan is ready.
    display: Option<Display>,
    /// What to print if the command ends at the plan.
    text: String,
    /// The plan that was approved.
    planned: Option<Summary>,
}

#[async_trait(?Send)]
impl Operator for Terminal<'_> {
    fn limits(&self) -> Limits {
        self.context.limits.clone()
    }

    async fn approve(&mut self, run: &mut Run) -> Result<(), Summary> {
        self.display = None;
        review(self.context, self.place, run, &mut self.extras).await?;
        let (options, verifies) = (self.context.options.clone(), self.extras.verifies);
        let only_shows = options.dry_run || verifies;
        let is_unattended = options.yes && !only_shows;
        if !is_unattended {
            let limits = self.limits();
            if !verifies {
                let _ = limits.bound(Trials::default().check(run)).await;
            }
            run.look_ahead(&limits).await;
        }
        if self.planned.is_some() {
            report::print_warning(
                "the cluster came to life or gained data while the question waited, so here is the new plan",
            );
        }
        let mut planned = run.summary(if only_shows && !verifies { Exit::DryRun } else { Exit::Clean });
        if !is_unattended && planned.items.is_empty() {
            suggest(self.context, run.cloud(), run.target(), &mut planned).await;
        }
        let plan = text::plan(self.place, &planned, verifies, self.context.layout());
        let nothing_to_confirm = run.steps().is_empty() && !planned.has_leftovers();
        if only_shows || (nothing_to_confirm && !is_unattended) {
            self.text = match options.output {
                Output::Dot => graph::dot(run.steps()),
                Output::Mermaid => graph::mermaid(run.steps()),
                _ if planned.items.is_empty() && planned.exit == Exit::Failed => String::new(),
                Output::Text | Output::Json | Output::Csv => plan,
            };
            return Err(planned);
        }
        if !is_unattended && run.steps().is_empty() && planned.preparations.is_empty() && confirm::can_ask() {
            // Nothing can be deleted, so there is no question to ask.
            self.text = plan;
            return Err(planned);
        } else if !is_unattended {
            if let Err(error) = ask(self.context, self.place, run, &planned, &plan).await {
                self.text = if confirm::can_ask() { String::new() } else { plan };
                return Err(planned.and([error]));
            }
        } else if run.steps().is_empty()
            && planned.preparations.is_empty()
            && planned.with(Outcome::WouldDelete).next().is_none()
        {
            // The report follows at once, and would say the same.
            planned = Summary::default();
        } else if options.output == Output::Text && !options.quiet {
            // A reader that has gone away is no reason to abandon the run.
            let _ = tokio::time::timeout(PLAN_READ_WITHIN, report::print(format!("{plan}\n"))).await;
        }
        self.planned = Some(planned);
        Ok(())
    }

    async fn prepare(&mut self, run: &mut Run) -> Result<bool, Error> {
        self.extras.inside.prepare(self.context, run).await
    }

    fn progress(&self) -> Box<dyn Progress> {
        Box::new(self.context.display(false, "starting"))
    }
}

/// Runs on the plan, before it is shown. It may add to the plan, or refuse it.
async fn review(context: &Context, place: &Place, run: &mut Run, extras: &mut Extras) -> Result<(), Error> {
    if extras.save_to.is_some() {
        run.require_every_list()?;
    }
    extras.inside.review(context, &run.whole(), run).await?;
    if let Some(path) = &extras.save_to {
        SavedPlan::save(path, &context.options, run.target(), place, &run.summary(Exit::DryRun))?;
    }
    if run.least_time() > context.limits.remaining() {
        let least = words::duration(run.least_time());
        report::print_warning(&format!(
            "AWS's rate limits need at least {least} for this plan, which is more than --timeout allows; raise it, or run again afterwards"
        ));
    }
    Ok(())
}

async fn ask(context: &mut Context, place: &Place, run: &Run, planned: &Summary, plan: &str) -> Result<(), Error> {
    if !confirm::can_ask() {
        return Err(confirm::unasked());
    }
    let (target, is_live) = (run.target(), run.cluster().is_live());
    let password = target.names().first().filter(|_| is_live && target.scope().is_whole());
    let to_delete = words::count(planned.with(Outcome::WouldDelete).count(), "resource");
    let live = match (password, &place.cluster) {
        (Some(_), Some(_)) => " of a live cluster",
        (Some(_), None) => " of a live VPC",
        (None, _) => "",
    };
    let question = format!("Delete {to_delete}{live} from {}?", text::whereabouts(place));
    // A long plan has pushed its first lines off the screen.
    let is_long = plan.lines().count() > console::Term::stderr().size().0.saturating_sub(3).into();
    let stakes =
        if is_long { format!("\n{}\n", words::inert(&stakes::of_plan(planned).join(" "))) } else { String::new() };
    let mut page = report::aside_page();
    stakes.lines().for_each(|line| page.line(0, line));
    let plan = format!("{plan}{}", page.text);
    confirm::ask(context, &plan, &question, password.map(String::as_str)).await
}

/// Says where else to look, if nothing of the cluster was found here.
pub(super) async fn suggest(context: &Context, cloud: &dyn Cloud, target: &Target, summary: &mut Summary) {
    if target.names().is_empty() || !target.scope().is_by_name() {
        return;
    }
    let limits = context.limits.until(tokio::time::Instant::now() + SUGGESTIONS_WITHIN);
    let (everything, regions) = (Search::default(), OtherRegions::of(target, tokio::time::Instant::now()));
    let (index, elsewhere) =
        tokio::join!(limits.bound(cloud.tagged(&everything)), limits.bound(cloud.namesakes(target.names(), &regions)));
    if let Ok(Ok(index)) = index {
        summary.similar_names = similar_names(target.names(), &index);
    }
    if let Ok(Ok(namesakes)) = elsewhere {
        summary.found_elsewhere = Vec::from_iter(namesakes.into_iter().map(|it| it.region).collect::<BTreeSet<_>>());
    }
}

/// The names in the region that the given ones may have meant. OpenShift's id is the name and a suffix.
fn similar_names(names: &[String], index: &[Tagged]) -> Vec<String> {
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
