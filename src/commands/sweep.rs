//! `teardown sweep`.

use std::path::Path;
use std::time::Duration;

use futures::future::join_all;

use super::confirm;
use super::context::Context;
use super::survey::Survey;
use crate::advice;
use crate::engine::notices::{self, Due, Notifier, Outbox};
use crate::engine::survey::{Account, Surveyed};
use crate::engine::sweep::{Mode, Sweeper, Swept};
use crate::external::github::GitHub;
use crate::external::notify::Channels;
use crate::input::config;
use crate::input::sweep::Settings;
use crate::model::error::{Error, Exit};
use crate::model::notice::Notice;
use crate::model::related;
use crate::model::target::{Reach, Target};
use crate::report::clusters::Row;
use crate::report::sweep::Entry;
use crate::report::{self, Report, stakes, words};
use crate::rules::expiry::{Policy, Ruling};
use crate::rules::guards::Guards;

const LAST_NOTICES_WITHIN: Duration = Duration::from_secs(5);

impl Settings {
    /// The options that each cluster's run gets.
    pub(super) fn template(&self, context: &Context) -> Target {
        context.target(Reach { with_related: self.with_related, ..Reach::cluster(Vec::new()) })
    }
}

#[async_trait::async_trait(?Send)]
impl Notifier for Channels {
    async fn deliver(&self, notice: &Notice) -> Result<(), String> {
        let message = report::notice::message(notice);
        self.send(&serde_json::to_string(&message).map_err(|error| error.to_string())?, &message.text).await
    }
}

pub async fn sweep(context: &mut Context, mut settings: Settings, config: Option<&Path>) -> Result<Report, Error> {
    if let Some(path) = config {
        config::fill_in(path, &mut settings, &mut context.options)?;
    }
    let (policy, webhook) = (settings.policy()?, settings.webhook(context.options.dry_run)?);
    let channels = Channels::new(webhook.as_deref(), settings.notify_command.clone())?;
    let mut survey = settings.extent.survey(context, &[]).await;
    let (github, template) = (GitHub::from_environment(), settings.template(context));
    let sweeper = sweeper(context, &policy, &github, &template);
    let mut selected = select(context, &sweeper, &mut survey).await;
    let mut summary = survey.summary.clone();
    let scanned = survey.accounts.iter().flat_map(|(_, regions)| regions).map(|region| &*region.scan.inventory);
    summary.warnings.extend(settings.idle_exclusions(&scanned.collect::<Vec<_>>()));
    summary = summary.and(preview(context, &sweeper, &survey, &mut selected).await);
    let (mut notices, mut goes_ahead) = (Vec::new(), !context.options.dry_run);
    if context.options.dry_run || !context.options.yes {
        remove(context, &sweeper, &survey, &mut selected, Mode::PlanAndTry).await;
        notices = notices::drafts(&policy, all_clusters(&survey, &mut selected));
    }
    if context.options.dry_run {
        summary.exit = summary.exit.max(Exit::DryRun);
    } else if let Err(error) = ask(context, &survey, &entries(&policy, &survey, &selected), &notices).await {
        summary.add(error);
        goes_ahead = false;
    }
    if goes_ahead {
        let (display, mut outbox) = (context.display(true, "checking again"), Outbox::default());
        let warning = outbox.warn(&policy, all_clusters(&survey, &mut selected), &channels);
        let cut = context.limits.bound(warning).await.err().map(|cut| cut.error(Exit::Failed));
        let errors = remove(context, &sweeper, &survey, &mut selected, Mode::Remove(&display)).await;
        if !policy.grace.is_zero() {
            // What has been deleted is told even after a signal or the time limit, since no later sweep could tell it.
            let is_cut = context.limits.bound(tokio::task::yield_now()).await.is_err();
            let telling = outbox.tell_results(&policy, all_clusters(&survey, &mut selected), &channels);
            let limit = if is_cut { LAST_NOTICES_WITHIN } else { context.limits.remaining().max(LAST_NOTICES_WITHIN) };
            let is_late = tokio::time::timeout(limit, telling).await.is_err();
            outbox.errors.extend(is_late.then(|| {
                Error::own(
                    Exit::Failed,
                    "NoticeUndelivered",
                    "time ran out before every owner was told the result",
                    "pass on this report",
                )
            }));
        }
        notices = outbox.notices;
        summary = summary.and(outbox.errors).and(errors).and(cut);
    }
    advise(context, &mut selected).await;
    let (entries, took) = (entries(&policy, &survey, &selected), context.started.elapsed());
    let text = report::sweep::text(&entries, &notices, &survey.extent(), context.options.quiet, took, context.layout());
    Ok(report::sweep::report(&entries, &notices, summary, text))
}

/// For each account, for each of its regions, each cluster.
type Selected = Vec<Vec<Vec<Swept>>>;

pub(super) fn sweeper<'a>(
    context: &Context,
    policy: &'a Policy,
    github: &'a GitHub,
    template: &'a Target,
) -> Sweeper<'a> {
    let (settle, creation_lag) = context.options.lags();
    Sweeper { policy, ci: github, template, settle, creation_lag }
}

pub(super) async fn select(context: &Context, sweeper: &Sweeper<'_>, survey: &mut Survey) -> Selected {
    let selecting = join_all(survey.accounts.iter().map(|(_, regions)| sweeper.select(regions)));
    let mut selected = Vec::new();
    match context.limits.bound(selecting).await {
        Ok(accounts) => {
            for ((account, _), (regions, too_many)) in survey.accounts.iter().zip(accounts) {
                selected.push(regions);
                too_many.into_iter().for_each(|error| survey.summary.add(error.at(&account.id, None)));
            }
        }
        Err(cut) => survey.summary.add(cut.error(Exit::Failed)),
    }
    selected
}

fn regions<'a>(
    survey: &'a Survey,
    selected: &'a mut Selected,
) -> impl Iterator<Item = (&'a Account, &'a Surveyed, &'a mut Vec<Swept>)> {
    let accounts = survey.accounts.iter().zip(selected);
    accounts.flat_map(|((account, regions), selected)| {
        regions.iter().zip(selected).map(move |(region, all)| (account, region, all))
    })
}

async fn preview(context: &Context, sweeper: &Sweeper<'_>, survey: &Survey, selected: &mut Selected) -> Vec<Error> {
    let all = regions(survey, selected).map(|(account, region, selected)| sweeper.preview(account, region, selected));
    context.limits.bound(join_all(all)).await.map_or_else(|cut| vec![cut.error(Exit::Failed)], |all| all.concat())
}

pub(super) async fn remove(
    context: &Context,
    sweeper: &Sweeper<'_>,
    survey: &Survey,
    selected: &mut Selected,
    mode: Mode<'_>,
) -> Vec<Error> {
    let _display = (!matches!(mode, Mode::Remove(_))).then(|| context.display(true, "planning"));
    let all = regions(survey, selected)
        .map(|(account, region, selected)| sweeper.remove(account, region, selected, mode, &context.limits));
    join_all(all).await.concat()
}

async fn advise(context: &Context, selected: &mut Selected) {
    let _display = context.display(true, "looking at what is left");
    join_all(selected.iter_mut().flatten().flatten().map(async |swept| {
        if let Some(run) = swept.run.take()
            && let Some(summary) = swept.summary.take()
        {
            swept.summary = Some(advice::advise(&run, &Guards::default(), summary, &context.limits).await);
        }
    }))
    .await;
}

fn all_clusters<'a>(survey: &'a Survey, selected: &'a mut Selected) -> Vec<Due<'a>> {
    regions(survey, selected)
        .flat_map(|(account, region, all)| all.iter_mut().map(move |swept| Due { account, region, swept }))
        .collect()
}

fn entries<'a>(policy: &Policy, survey: &'a Survey, selected: &'a Selected) -> Vec<Entry<'a>> {
    let mut entries = Vec::new();
    for ((account, regions), selected) in survey.accounts.iter().zip(selected) {
        for (Surveyed { region, scan, .. }, selected) in regions.iter().zip(selected) {
            for swept in selected.iter().filter(|swept| !matches!(swept.ruling, Ruling::NotSelected)) {
                let cluster = &swept.cluster;
                let row = Row { account: &account.id, region, cluster, owner: cluster.owner(&policy.owner_keys) };
                let monthly_usd = cluster.monthly_usd() + related::monthly_usd(&cluster.related(&scan.inventory));
                entries.push(Entry { row, place: account.place("sweep", region, Some(cluster)), swept, monthly_usd });
            }
        }
    }
    entries
}

async fn ask(context: &mut Context, survey: &Survey, entries: &[Entry<'_>], notices: &[Notice]) -> Result<(), Error> {
    let expired = || entries.iter().filter(|entry| matches!(entry.swept.ruling, Ruling::Expired(_)));
    let live = expired().filter(|entry| entry.swept.cluster.is_live()).count();
    let undated = entries.iter().filter(|entry| matches!(entry.swept.ruling, Ruling::Undated(_))).count();
    let parts = [
        (expired().count(), format!("remove {} ({live} live)", words::count(expired().count(), "expired cluster"))),
        (notices.len(), format!("send {}", words::count(notices.len(), "notice"))),
        (undated, format!("tag {} as first seen now", words::count(undated, "cluster"))),
    ];
    let parts: Vec<String> = parts.into_iter().filter(|(number, _)| *number > 0).map(|(_, words)| words).collect();
    if parts.is_empty() {
        return Ok(());
    }
    let question = words::capitalised(&format!("{}, in {}?", parts.join(" and "), survey.extent()));
    let data = expired().filter_map(|entry| entry.swept.summary.as_ref()).flat_map(stakes::data_to_delete);
    let data = stakes::kinds(data).map_or_else(|| "no data".to_owned(), |kinds| format!("data: {kinds}"));
    let plan = format!(
        "{}\nThe sweep deletes {data}.\n",
        report::sweep::overview(entries, notices, false, context.layout()).text
    );
    confirm::require(context, &plan, &question).await
}
