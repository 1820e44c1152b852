//! `teardown sweep`.

pub mod config;

use std::path::Path;
use std::time::Duration;

use futures::future::join_all;
use globset::GlobMatcher;

use super::confirm;
use super::context::Context;
use super::survey::{Extent, Survey};
use crate::engine::sweep::{Sweeper, Swept};
use crate::external::github::GitHub;
use crate::model::error::{Error, Exit};
use crate::model::target::Reach;
use crate::report::sweep::Entry;
use crate::report::{self, Report, words};
use crate::rules::expiry::{Policy, Ruling};
use crate::rules::laws::slips;

const DEFAULT_MAX_LIVE: usize = 25;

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

    pub(super) fn policy_at(&self, older_than: Duration) -> Policy {
        Policy {
            older_than,
            tags: self.tags.clone(),
            matching: self.matching.clone(),
            excluded: self.excluded.clone(),
            excluded_tags: self.excluded_tags.clone(),
            max_live: self.max_live.unwrap_or(DEFAULT_MAX_LIVE),
        }
    }
}

pub async fn sweep(context: &mut Context, mut settings: Settings, config: Option<&Path>) -> Result<Report, Error> {
    if let Some(path) = config {
        config::fill_in(path, &mut settings, &mut context.options)?;
    }
    let policy = settings.policy()?;
    let mut survey = settings.extent.survey(context).await;
    let (github, template) = (GitHub::from_environment(), context.target(Reach::cluster(Vec::new())));
    let (settle, creation_lag) = context.options.lags();
    let sweeper = Sweeper { policy: &policy, ci: &github, template: &template, settle, creation_lag };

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
    let hold = hold(context, &mut survey, &selected).await;
    let display = context.display(true, "checking again");
    let regions = survey
        .accounts
        .iter()
        .zip(&mut selected)
        .flat_map(|((account, regions), selected)| regions.iter().zip(selected).map(move |pair| (account, pair)));
    let errors = join_all(regions.map(|(account, (region, selected))| {
        sweeper.remove(account, region, selected, hold, &context.limits, &display)
    }))
    .await;
    drop(display);

    let entries = entries(&survey, &selected);
    let mut summary = survey.summary.clone().and(errors.into_iter().flatten());
    summary.exit = summary.exit.max(hold.filter(|&hold| hold == Exit::DryRun).unwrap_or_default());
    let text = report::sweep::text(
        &entries,
        &survey.extent(),
        context.options.quiet,
        context.started.elapsed(),
        context.layout(),
    );
    Ok(report::sweep::report(&entries, summary, text))
}

fn entries<'a>(survey: &'a Survey, selected: &'a [Vec<Vec<Swept>>]) -> Vec<Entry<'a>> {
    let mut entries = Vec::new();
    for ((account, regions), selected) in survey.accounts.iter().zip(selected) {
        for (region, selected) in regions.iter().zip(selected) {
            entries.extend(selected.iter().map(|swept| Entry { account: &account.id, region: &region.region, swept }));
        }
    }
    entries.retain(|entry| !matches!(entry.swept.ruling, Ruling::NotSelected));
    entries
}

/// How each cluster's run ends if it may change nothing.
async fn hold(context: &mut Context, survey: &mut Survey, selected: &[Vec<Vec<Swept>>]) -> Option<Exit> {
    if context.options.dry_run {
        return Some(Exit::DryRun);
    }
    let entries = entries(survey, selected);
    let count = |wanted: fn(&Ruling) -> bool| entries.iter().filter(|entry| wanted(&entry.swept.ruling)).count();
    let (expired, undated) =
        (count(|ruling| matches!(ruling, Ruling::Expired(_))), count(|ruling| matches!(ruling, Ruling::Undated(_))));
    if expired + undated == 0 {
        return None;
    }
    let stamps = if undated > 0 { format!(", and stamp {undated} undated") } else { String::new() };
    let is_doomed = |entry: &&Entry| matches!(entry.swept.ruling, Ruling::Expired(_));
    let live = entries.iter().filter(is_doomed).filter(|entry| entry.swept.cluster.is_live()).count();
    let question =
        format!("Remove {} ({live} live){stamps}, in {}?", words::count(expired, "expired cluster"), survey.extent());
    let template = context.target(Reach::cluster(Vec::new()));
    let doomed = entries.iter().filter(is_doomed).flat_map(|entry| &entry.swept.cluster.members);
    let data = report::text::data_at_stake(doomed.map(|it| &**it).filter(|it| slips::lets_data_go(&template, it)));
    let plan = format!("{}\n{data}\n", report::sweep::table(&entries, context.layout()));
    let error = confirm::require(context, &plan, &question).await.err()?;
    let exit = error.exit;
    survey.summary.add(error);
    Some(exit)
}
