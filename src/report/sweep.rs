//! A sweep's result: the clusters that it acted on, and those that it spared.

use std::time::Duration;

use serde::Serialize;

use super::clusters::{self, ClusterEntry, Row};
use super::errors::{self, ErrorEntry};
use super::json::{self, RunOutcome, SCHEMA};
use super::page::{Layout, Page};
use super::{Report, digest, words};
use super::{related, text};
use crate::engine::sweep::Swept;
use crate::model::error::Exit;
use crate::model::marks;
use crate::model::outcome::{Outcome, Place, Summary, Warning};
use crate::rules::expiry::{CiRun, Doubt, Expiry, Reprieve, Ruling};

pub struct Entry<'a> {
    pub account: &'a str,
    pub region: &'a str,
    pub swept: &'a Swept,
}

impl<'a> Entry<'a> {
    fn row(&self) -> Row<'a> {
        // A cluster's own run also finds the parts that no list of a region shows.
        let found = self.swept.summary.as_ref().map(|it| it.items.iter().filter(|item| !item.is_foreign()).count());
        Row {
            account: self.account,
            region: self.region,
            cluster: &self.swept.cluster,
            found: found.filter(|&count| count > 0),
        }
    }

    fn place(&self) -> Place {
        Place {
            command: "sweep",
            subject: format!("cluster {}", self.row().title()),
            cluster: Some(self.swept.cluster.name().to_owned()),
            account: Some(self.account.to_owned()),
            region: Some(self.region.to_owned()),
        }
    }

    fn verdict(&self) -> String {
        let word = match (&self.swept.summary, &self.swept.ruling) {
            (Some(summary), _) if summary.exit == Exit::Clean => "removed",
            (Some(summary), _) if matches!(summary.exit, Exit::DryRun | Exit::Refused) => "to remove",
            (Some(summary), _) => json::result(summary.exit),
            (None, Ruling::Expired(_)) => "to remove",
            (None, _) => "spared",
        };
        format!("{word}: {}", reason(&self.swept.ruling))
    }
}

pub fn reason(ruling: &Ruling) -> String {
    match ruling {
        Ruling::Expired(Expiry::Age(age)) => format!("{} old", words::duration(*age)),
        Ruling::Expired(Expiry::Tag(time)) => format!("expired at {time}"),
        Ruling::Expired(Expiry::Begun(time)) => format!("a sweep began to remove it at {time}"),
        Ruling::Spared(why) => reprieve(why),
        Ruling::Doubtful(why) => doubt(why),
        Ruling::Undated(_) => format!("undated: it ages from its {} stamp", marks::FIRST_SEEN),
        Ruling::NotSelected => "no longer selected".to_owned(),
    }
}

fn ci_run(run: &CiRun) -> String {
    format!("GitHub run {} of {}", run.id, run.repository)
}

fn reprieve(reprieve: &Reprieve) -> String {
    match reprieve {
        Reprieve::Kept(kept) => format!("{kept} is tagged {}", marks::KEEP),
        Reprieve::OnlyBorrows => "only its marks on borrowed resources are here, and they tell no age".to_owned(),
        Reprieve::Young(age) => format!("only {} old", words::duration(*age)),
        Reprieve::Until(time) => format!("expires at {time}"),
        Reprieve::TooManyLive => "too many live clusters have expired at once".to_owned(),
        Reprieve::UnfinishedRun(run) => format!("{} is unfinished", ci_run(run)),
        Reprieve::AliveIn(region) => format!("a cluster of this name is alive in {region}"),
        Reprieve::CameToLife => "it came to life during the sweep".to_owned(),
        Reprieve::Serves(other) => format!("its leftovers serve {other}, which is live and not its own"),
    }
}

fn doubt(doubt: &Doubt) -> String {
    match doubt {
        Doubt::FailedList(failure) => format!("{} failed", failure.operation),
        Doubt::Unread(resource) => format!("{resource} could not be read"),
        Doubt::UnknownAge => {
            format!("its age is unknown: it has no date, or a {} tag that cannot be read", marks::FIRST_SEEN)
        }
        Doubt::BadExpiry(member) => {
            let text = member.tag(marks::EXPIRES).unwrap_or_default();
            format!("the tag {}={text} on {member} is neither RFC 3339 nor a date", marks::EXPIRES)
        }
        Doubt::Elsewhere(failure) => format!("it may be alive in another region: {}", errors::unread_regions(failure)),
        Doubt::MissingRun(run) => {
            format!("GitHub does not show {}; if it is over, release the cluster with `teardown expire`", ci_run(run))
        }
        Doubt::UnknownRun(run, cause) => format!("cannot tell whether {} has finished: {cause}", ci_run(run)),
    }
}

/// Adds each cluster's exit, errors and doubts to the sweep's own.
fn gather(entries: &[Entry], whole: &mut Summary) {
    for entry in entries {
        let about =
            |text: &str| format!("cluster {} in {} {}: {text}", entry.row().title(), entry.account, entry.region);
        if let Ruling::Doubtful(why) = &entry.swept.ruling {
            whole.warnings.push(Warning::Own(about(&format!("spared, as {}", doubt(why)))));
        }
        let Some(summary) = &entry.swept.summary else { continue };
        whole.exit = whole.exit.max(summary.exit);
        whole.warnings.extend(errors::warnings(summary));
        summary.errors.iter().for_each(|error| whole.add(error.clone().at(entry.account, Some(entry.region))));
    }
    whole.warnings.sort_by_cached_key(errors::warning);
    whole.warnings.dedup();
}

#[derive(Serialize)]
struct Sweep {
    schema: u32,
    command: &'static str,
    result: &'static str,
    clusters: Vec<SweptEntry>,
    spared: Vec<SweptEntry>,
    not_checked: Vec<&'static str>,
    errors: Vec<ErrorEntry>,
    warnings: Vec<String>,
}

#[derive(Serialize)]
struct SweptEntry {
    #[serde(flatten)]
    cluster: ClusterEntry,
    reason: String,
    #[serde(flatten)]
    outcome: Option<RunOutcome>,
}

pub fn report(entries: &[Entry], mut whole: Summary, text: String) -> Report {
    gather(entries, &mut whole);
    let entry = |entry: &Entry| SweptEntry {
        cluster: entry.row().entry(),
        reason: reason(&entry.swept.ruling),
        outcome: entry.swept.summary.as_ref().map(|summary| RunOutcome::new(summary, Some(entry.region))),
    };
    let (clusters, spared) = entries.iter().map(entry).partition(|entry| entry.outcome.is_some());
    let document = Sweep {
        schema: SCHEMA,
        command: "sweep",
        result: json::result(whole.exit),
        clusters,
        spared,
        not_checked: whole.not_checked.clone(),
        errors: errors::entries(&whole.errors),
        warnings: whole.warnings.iter().map(errors::warning).collect(),
    };
    let runs = entries.iter().filter_map(|entry| Some(digest::Run::new(&entry.place(), entry.swept.summary.as_ref()?)));
    Report::new(&whole, &document, runs.collect(), text)
}

pub fn table<'a, 'b: 'a>(entries: impl IntoIterator<Item = &'a Entry<'b>>, layout: Layout) -> String {
    let notes = |entry: &Entry| {
        let summary = entry.swept.summary.iter();
        let planned = summary.clone().filter(|it| matches!(it.exit, Exit::DryRun | Exit::Refused));
        let data = planned.flat_map(|it| {
            let kinds = |outcome| {
                text::data_kinds(it.with(outcome).filter(|item| !item.is_foreign()).map(|item| &*item.resource))
            };
            let saved = if it.takes_snapshots { ", each volume after a snapshot" } else { "" };
            [
                kinds(Outcome::WouldDelete).map(|kinds| format!("data that goes: {kinds}{saved}")),
                kinds(Outcome::Blocked).map(|kinds| format!("data that stays, with exit 3: {kinds}")),
                kinds(Outcome::Kept).map(|kinds| format!("data that is kept: {kinds}")),
            ]
        });
        let related = summary
            .filter(|it| !it.related.is_empty())
            .map(|it| format!("not removed: {}", related::extent(&it.related)));
        [entry.verdict()].into_iter().chain(data.flatten()).chain(related).collect()
    };
    clusters::table(entries.into_iter().map(|entry| (entry.row(), notes(entry))), layout)
}

pub fn text(entries: &[Entry], extent: &str, quiet: bool, took: Duration, layout: Layout) -> String {
    let runs: Vec<(&Entry, &Summary)> =
        entries.iter().filter_map(|entry| Some((entry, entry.swept.summary.as_ref()?))).collect();
    if quiet && runs.is_empty() {
        return String::new();
    }
    let mut page = String::new();
    for (entry, summary) in &runs {
        match summary.exit {
            Exit::DryRun | Exit::Refused if layout.verbose => {
                page += &(text::plan(&entry.place(), summary, false, layout) + "\n")
            }
            Exit::Clean if !summary.snapshots.is_empty() => {
                let mut saved = Page::new(layout);
                saved.snapshots(&entry.place(), &summary.snapshots);
                page += &(saved.text + "\n");
            }
            Exit::DryRun | Exit::Refused | Exit::Clean => {}
            _ => page += &(text::result(&entry.place(), summary, None, took, layout) + "\n"),
        }
    }
    if !entries.is_empty() {
        page += &(table(entries.iter().filter(|entry| !quiet || entry.swept.summary.is_some()), layout) + "\n");
    }
    let removed = runs.iter().filter(|(_, summary)| summary.exit == Exit::Clean).count();
    let stopped = runs.iter().fold(0.0, |sum, (_, summary)| sum + summary.monthly_usd(Outcome::Deleted));
    let stopped = if stopped > 0.0 {
        format!(" That stops an estimated {} a month.", words::dollars(stopped))
    } else {
        String::new()
    };
    let spared = entries.len() - runs.len();
    let mut end = Page { layout, text: page };
    end.line(
        0,
        &format!(
            "{} expired, {removed} removed, {spared} spared in {extent}, in {}.{stopped}",
            runs.len(),
            words::duration(took)
        ),
    );
    end.text
}
