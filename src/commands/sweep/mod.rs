//! `teardown sweep`.

pub mod config;

use std::path::Path;
use std::time::Duration;

use futures::future::join_all;
use globset::GlobMatcher;

use super::confirm;
use super::context::Context;
use super::survey::{Extent, Survey};
use crate::engine::notices::{self, Due, Notifier};
use crate::engine::survey::{Account, Surveyed};
use crate::engine::sweep::{Mode, Sweeper, Swept};
use crate::external::github::GitHub;
use crate::external::notify::Channels;
use crate::model::error::{Error, Exit};
use crate::model::marks;
use crate::model::notice::Notice;
use crate::model::target::{Reach, Target};
use crate::report::clusters::Row;
use crate::report::sweep::Entry;
use crate::report::{self, Report, stakes, words};
use crate::rules::expiry::{Policy, Ruling};

const DEFAULT_MAX_LIVE: usize = 25;
pub(super) const URL_VARIABLE: &str = "TEARDOWN_NOTIFY_URL";

/// As the flags or a config file give them.
#[derive(Default)]
pub struct Settings {
    pub older_than: Option<Duration>,
    pub tags: Vec<(String, String)>,
    pub matching: Vec<GlobMatcher>,
    pub excluded: Vec<GlobMatcher>,
    pub excluded_tags: Vec<(String, Option<String>)>,
    pub all: bool,
    pub max_live: Option<usize>,
    pub with_related: bool,
    pub grace: Option<Duration>,
    pub notify_url: Option<String>,
    pub notify_command: Option<String>,
    pub owner_keys: Vec<String>,
    pub extent: Extent,
}

impl Settings {
    fn policy(&self) -> Result<Policy, Error> {
        let older_than = self
            .older_than
            .ok_or_else(|| Error::usage("a sweep needs an age", "pass --older-than, such as --older-than 6h"))?;
        if !self.all
            && self.tags.is_empty()
            && self.matching.is_empty()
            && self.excluded.is_empty()
            && self.excluded_tags.is_empty()
        {
            return Err(Error::usage(
                "this sweep would consider every cluster, production included",
                "narrow it with --tag or --match, or pass --all",
            ));
        }
        Ok(self.policy_at(older_than))
    }

    /// The options that each cluster's run gets.
    pub(super) fn template(&self, context: &Context) -> Target {
        context.target(Reach { with_related: self.with_related, ..Reach::cluster(Vec::new()) })
    }

    /// The URL may also come from the environment, where it stays out of the process list and the config file.
    fn channels(&self, is_dry_run: bool) -> Result<Channels, Error> {
        let from_environment =
            std::env::var(URL_VARIABLE).ok().filter(|url| !url.trim().is_empty() && self.grace.is_some());
        let url = self.notify_url.clone().or(from_environment);
        match (self.grace.is_some(), url.is_some() || self.notify_command.is_some()) {
            (true, false) if !is_dry_run => Err(Error::usage(
                "--grace starts when a notice is delivered, and there is nowhere to deliver one",
                format!("pass --notify-url or --notify-command, or set {URL_VARIABLE}"),
            )),
            (false, true) => {
                Err(Error::usage("notices are sent only with a grace period", "pass --grace, such as --grace 1d"))
            }
            _ => Channels::new(url.as_deref(), self.notify_command.clone()),
        }
    }

    pub(super) fn policy_at(&self, older_than: Duration) -> Policy {
        Policy {
            older_than,
            grace: self.grace.unwrap_or_default(),
            owner_keys: if self.owner_keys.is_empty() {
                marks::OWNER_KEYS.map(str::to_owned).into()
            } else {
                self.owner_keys.clone()
            },
            tags: self.tags.clone(),
            matching: self.matching.clone(),
            excluded: self.excluded.clone(),
            excluded_tags: self.excluded_tags.clone(),
            max_live: self.max_live.unwrap_or(DEFAULT_MAX_LIVE),
        }
    }
}

#[async_trait::async_trait(?Send)]
impl Notifier for Channels {
    async fn deliver(&self, notice: &Notice) -> Result<(), String> {
        self.send(&serde_json::to_string(&report::notice::message(notice)).map_err(|error| error.to_string())?).await
    }
}

pub async fn sweep(context: &mut Context, mut settings: Settings, config: Option<&Path>) -> Result<Report, Error> {
    if let Some(path) = config {
        config::fill_in(path, &mut settings, &mut context.options)?;
    }
    let (policy, channels) = (settings.policy()?, settings.channels(context.options.dry_run)?);
    let mut survey = settings.extent.survey(context, &[]).await;
    let (github, template) = (GitHub::from_environment(), settings.template(context));
    let sweeper = sweeper(context, &policy, &github, &template);
    let mut selected = select(context, &sweeper, &mut survey).await;
    let mut summary = survey.summary.clone();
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
        let (display, mut errors) = (context.display(true, "checking again"), Vec::new());
        notices.clear();
        let sending =
            notices::send(&policy, all_clusters(&survey, &mut selected), &channels, &mut notices, &mut errors);
        let cut = context.limits.bound(sending).await.err().map(|cut| cut.error(Exit::Failed));
        errors.extend(remove(context, &sweeper, &survey, &mut selected, Mode::Remove(&display)).await);
        summary = summary.and(errors).and(cut);
    }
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

fn all_clusters<'a>(survey: &'a Survey, selected: &'a mut Selected) -> Vec<Due<'a>> {
    regions(survey, selected)
        .flat_map(|(account, region, all)| all.iter_mut().map(move |swept| Due { account, region, swept }))
        .collect()
}

fn entries<'a>(policy: &Policy, survey: &'a Survey, selected: &'a Selected) -> Vec<Entry<'a>> {
    let mut entries = Vec::new();
    for ((account, regions), selected) in survey.accounts.iter().zip(selected) {
        for (Surveyed { region, .. }, selected) in regions.iter().zip(selected) {
            for swept in selected.iter().filter(|swept| !matches!(swept.ruling, Ruling::NotSelected)) {
                let cluster = &swept.cluster;
                let row = Row { account: &account.id, region, cluster, owner: cluster.owner(&policy.owner_keys) };
                entries.push(Entry { row, place: account.place("sweep", region, Some(cluster)), swept });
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
