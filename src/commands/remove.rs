//! What every removing command shows and asks, around the flow in `engine::flow`.

use std::collections::BTreeSet;
use std::time::Duration;

use async_trait::async_trait;

use super::confirm;
use super::context::Context;
use super::inside::Inside;
use super::region::Region;
use crate::advice::{self, neighbours};
use crate::engine::Progress;
use crate::engine::cloud::{Cloud, OtherRegions, Search, Tagged};
use crate::engine::flow::{Operator, Removal};
use crate::engine::permissions::Trials;
use crate::engine::run::Run;
use crate::input::options::Output;
use crate::input::saved_plan::SavedPlan;
use crate::model::error::{Error, Exit};
use crate::model::marks;
use crate::model::outcome::{Item, Outcome, Place, Summary, Why};
use crate::model::resource::Protection;
use crate::model::target::Target;
use crate::report::progress::Display;
use crate::report::question::Question;
use crate::report::text::Occasion;
use crate::report::{self, Report, graph, question, text, words};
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
    /// Set if it is a further command that is offered in a terminal.
    pub offered: Option<Offered>,
}

pub struct Offered {
    pub question: Question,
    /// The name of the cluster that it was offered for.
    pub cluster: String,
}

/// How a removal ended.
pub struct Removed {
    pub place: Place,
    pub summary: Summary,
    pub text: String,
}

impl From<Removed> for Report {
    fn from(removed: Removed) -> Self {
        Self::of_run(&removed.place, &removed.summary, removed.text)
    }
}

pub async fn remove(context: &mut Context, mut place: Place, mut target: Target, extras: Extras) -> Removed {
    place.max_age = extras.guards.max_age;
    let display = context.display(false, "scanning");
    let opened = async {
        let region = Region::open(context, &mut place).await?;
        extras.within.iter().try_for_each(|saved| saved.bound(&mut target, &place))?;
        target.reach.also_named = region.rosa_names(context, &target).await;
        Ok::<_, Error>(region)
    };
    let region = match opened.await {
        Ok(region) => region,
        Err(error) => return Removed { place, summary: error.into(), text: String::new() },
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
        summary.live_owners.clone_from(&planned.live_owners);
        if summary.items.is_empty() && summary.exit == Exit::Clean {
            suggest(context, &*region.cloud, &target, &mut summary).await;
        }
        let shown = (!context.options.yes || !context.options.quiet).then_some(&planned);
        text = text::result(&place, &summary, shown, context.started.elapsed(), context.layout());
    }
    Removed { place, summary, text }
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
        if !is_unattended && !verifies {
            let _ = self.limits().bound(Trials::default().check(run)).await;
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
        planned.live_owners = self.limits().bound(neighbours::live_owners(run)).await.unwrap_or_default();
        let nothing_to_confirm = run.steps().is_empty() && !planned.has_leftovers();
        let has_work = !(run.steps().is_empty() && planned.preparations.is_empty());
        let occasion = if verifies {
            Occasion::Verify
        } else if !only_shows && !is_unattended && has_work && confirm::can_ask() {
            Occasion::Question
        } else {
            Occasion::Plan
        };
        if !is_unattended && occasion != Occasion::Question {
            planned = self.advise(run, planned).await;
        }
        let plan = text::plan(self.place, &planned, occasion, self.context.layout());
        if only_shows || (nothing_to_confirm && !is_unattended) {
            self.text = match options.output {
                Output::Dot => graph::dot(run.steps()),
                Output::Mermaid => graph::mermaid(run.steps()),
                _ if planned.items.is_empty() && planned.exit == Exit::Failed => String::new(),
                Output::Text | Output::Json | Output::Csv => plan,
            };
            return Err(planned);
        }
        let deletes_nothing = planned.with(Outcome::WouldDelete).next().is_none();
        if !is_unattended && confirm::can_ask() && (!has_work || (deletes_nothing && self.extras.offered.is_some())) {
            // Nothing can be deleted, so there is no question to ask.
            self.text = plan;
            return Err(planned);
        } else if !is_unattended {
            if let Err(error) = ask(self.context, self.place, run, &planned, &plan, self.extras.offered.as_ref()).await
            {
                self.text = if confirm::can_ask() { String::new() } else { plan };
                return Err(planned.and([error]));
            }
            // The question has left these out, so the result has to list them.
            planned.related.clear();
        } else if !has_work && deletes_nothing {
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

    async fn advise(&self, run: &Run, summary: Summary) -> Summary {
        if self.extras.offered.is_some() {
            return summary; // The first report has listed every command.
        }
        let _display = self.context.display(false, "looking at what is left");
        advice::advise(run, &self.extras.guards, summary, &self.context.limits).await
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

async fn ask(
    context: &mut Context,
    place: &Place,
    run: &Run,
    planned: &Summary,
    plan: &str,
    offered: Option<&Offered>,
) -> Result<(), Error> {
    if !confirm::can_ask() {
        return Err(confirm::unasked());
    }
    let (target, is_live) = (run.target(), run.cluster().is_live() && run.target().scope().is_whole());
    let password = match offered {
        Some(offered) => is_grave(offered.question.offer.why, planned).then_some(&offered.cluster),
        None => planned.live_owners.first().filter(|_| !is_live).or(target.names().first().filter(|_| is_live)),
    };
    let to_delete = words::count(planned.with(Outcome::WouldDelete).count(), "resource");
    let live = match (is_live, &place.cluster) {
        (true, Some(_)) => " of a live cluster",
        (true, None) => " of a live VPC",
        (false, _) => "",
    };
    let question = format!("Delete {to_delete}{live} from {}?", text::whereabouts(place));
    let plan = offered.map_or_else(|| plan.to_owned(), |it| it.question.plan(planned, context.layout()));
    let plan = question::fitted(&plan, planned, context.layout(), console::Term::stderr().size().0.into());
    confirm::ask(context, &plan, &question, password.map(String::as_str)).await
}

/// Whether an offered command deletes a machine or data, or what is protected, lent or only perhaps the cluster's.
fn is_grave(why: Why, planned: &Summary) -> bool {
    let is_precious =
        |item: &Item| item.is_data || item.resource.kind.is_machine() || item.resource.protection != Protection::Off;
    matches!(why, Why::Protected | Why::Shared | Why::OnlyNamed | Why::InTheWay)
        || planned.with(Outcome::WouldDelete).any(is_precious)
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
