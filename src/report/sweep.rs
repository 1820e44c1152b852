//! A sweep's result: the clusters that it acted on, and those that it spared.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Serialize;

use super::clusters::{self, ClusterEntry, Row};
use super::command::Commands;
use super::errors::{self, ErrorEntry};
use super::json::{self, ChangeEntry, RunOutcome, SCHEMA};
use super::offers::{self, OfferEntry};
use super::page::{Layout, Page};
use super::rulings::{doubt, reason, status, stuck_note, verdict, way_to_judge};
use super::{Report, digest, words};
use super::{chains, notice, related, stakes, text, undo};
use crate::engine::sweep::Swept;
use crate::model::error::{Error, Exit};
use crate::model::notice::Notice;
use crate::model::outcome::{Outcome, Place, Summary, Warning};
use crate::rules::expiry::Ruling;

pub struct Entry<'a> {
    pub row: Row<'a>,
    pub place: Place,
    pub swept: &'a Swept,
    /// Before the sweep, and with what `--with-related` would take, as in `list`.
    pub monthly_usd: f64,
}

/// Adds each cluster's exit, errors and doubts to the sweep's own.
fn gather(entries: &[Entry], whole: &mut Summary) {
    for entry in entries {
        let about =
            |text: &str| format!("cluster {} in {} {}: {text}", entry.row.title(), entry.row.account, entry.row.region);
        if let Ruling::Doubtful(why) = &entry.swept.ruling {
            let message = about(&format!("spared, as {}", doubt(why)));
            match way_to_judge(why) {
                Some(hint) => whole.add(Error::own(Exit::Failed, "NotJudged", message, hint)),
                None => whole.warnings.push(Warning::Own(message)),
            }
        }
        let Some(summary) = &entry.swept.summary else { continue };
        whole.exit = whole.exit.max(summary.exit);
        whole.warnings.extend(errors::warnings(summary));
        summary.errors.iter().for_each(|error| whole.add(error.clone().at(entry.row.account, Some(entry.row.region))));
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
    changes: Vec<ChangeEntry>,
    notices: Vec<NoticeEntry>,
    next: Vec<OfferEntry>,
    decisions: Vec<OfferEntry>,
    not_checked: Vec<&'static str>,
    errors: Vec<ErrorEntry>,
    warnings: Vec<String>,
}

#[derive(Serialize)]
struct NoticeEntry {
    #[serde(flatten)]
    message: notice::Message,
    delivered: bool,
}

#[derive(Serialize)]
struct SweptEntry {
    #[serde(flatten)]
    cluster: ClusterEntry,
    verdict: &'static str,
    reason: String,
    #[serde(flatten)]
    outcome: Option<RunOutcome>,
}

pub fn report(entries: &[Entry], notices: &[Notice], mut whole: Summary, text: String) -> Report {
    gather(entries, &mut whole);
    let entry = |entry: &Entry| SweptEntry {
        cluster: entry.row.entry(),
        verdict: verdict(entry.swept),
        reason: reason(&entry.swept.ruling),
        outcome: entry.swept.summary.as_ref().map(|summary| RunOutcome::new(&entry.place, summary)),
    };
    let (clusters, spared) = entries.iter().map(entry).partition(|entry| entry.outcome.is_some());
    let document = Sweep {
        schema: SCHEMA,
        command: "sweep",
        result: json::result(whole.exit),
        clusters,
        spared,
        changes: entries.iter().flat_map(|entry| &entry.swept.changes).map(Into::into).collect(),
        notices: notices
            .iter()
            .map(|it| NoticeEntry { message: notice::message(it), delivered: it.is_delivered })
            .collect(),
        next: runs(entries).flat_map(|(entry, it)| offers::next(it, Commands::new(&entry.place, it))).collect(),
        decisions: runs(entries)
            .flat_map(|(entry, it)| offers::decisions(it, Commands::new(&entry.place, it)))
            .collect(),
        not_checked: whole.not_checked.clone(),
        errors: errors::entries(&whole.errors),
        warnings: whole.warnings.iter().map(errors::warning).collect(),
    };
    let digests = runs(entries).map(|(entry, it)| digest::Run::new(&entry.place, it)).collect();
    let mut report = Report::new(&whole, &document, digests, text);
    let running = |entry: &Entry| digest::Run {
        account: entry.row.account.to_owned(),
        region: entry.row.region.to_owned(),
        cluster: entry.row.title(),
        result: status(entry.swept),
        running_monthly_usd: words::cents(entry.monthly_usd),
        ..digest::Run::default()
    };
    report.digest.spared = entries.iter().filter(|entry| entry.swept.summary.is_none()).map(running).collect();
    report
}

fn runs<'a>(entries: &'a [Entry<'a>]) -> impl Iterator<Item = (&'a Entry<'a>, &'a Summary)> {
    entries.iter().filter_map(|entry| Some((entry, entry.swept.summary.as_ref()?)))
}

fn notes(swept: &Swept) -> Vec<String> {
    let mut notes = vec![reason(&swept.ruling)];
    let Some(summary) = &swept.summary else { return notes };
    notes.extend(stuck_note(summary));
    notes.extend(stakes::data_to_delete(summary).next().map(|_| stakes::data(summary)));
    let kept = summary.with(Outcome::Kept).filter(|item| !item.is_foreign() && item.is_data);
    notes.extend(stakes::kinds(kept.map(|item| &*item.resource)).map(|kinds| format!("data that is kept: {kinds}")));
    notes.extend((!summary.related.is_empty()).then(|| format!("not removed: {}", related::extent(&summary.related))));
    notes
}

/// Each cluster and its result, then what EC2 will deny, and then the notices.
pub fn overview(entries: &[Entry], notices: &[Notice], quiet: bool, layout: Layout) -> Page {
    let is_news = |entry: &&Entry| {
        let is_in =
            |notice: &Notice| notice.clusters.iter().any(|it| it.target.names() == entry.swept.cluster.target.names());
        !quiet || entry.swept.summary.is_some() || notices.iter().any(is_in)
    };
    let rows = entries.iter().filter(is_news).map(|it| (it.row, vec![status(it.swept).to_owned()], notes(it.swept)));
    let mut page = clusters::table(&["RESULT"], rows, layout);
    let mut checks: BTreeMap<_, Vec<String>> = BTreeMap::new();
    for (entry, summary) in runs(entries) {
        let line = summary.permissions.as_ref().and_then(stakes::permissions);
        line.into_iter().for_each(|line| checks.entry(line).or_default().push(entry.row.title()));
    }
    if !checks.is_empty() {
        page.heading("Permissions");
    }
    for (line, clusters) in &checks {
        let whose = if checks.len() > 1 { format!("{}: ", clusters.join(", ")) } else { String::new() };
        page.hanging(2, 4, &words::inert(&format!("{whose}{line}")));
    }
    for it in notices {
        page.heading(if it.is_delivered { "Notice, delivered" } else { "Notice, not sent" });
        notice::message(it).text.lines().for_each(|line| page.hanging(2, 4, line));
    }
    page
}

pub fn text(
    entries: &[Entry],
    notices: &[Notice],
    extent: &str,
    quiet: bool,
    took: Duration,
    layout: Layout,
) -> String {
    if quiet && notices.is_empty() && runs(entries).next().is_none() {
        return String::new();
    }
    let mut page = overview(entries, notices, quiet, layout);
    for (entry, summary) in runs(entries) {
        let (place, commands) = (&entry.place, Commands::new(&entry.place, summary));
        let mut details = Page::new(layout);
        match summary.exit {
            Exit::DryRun if layout.verbose => details.text = text::plan(place, summary, text::Occasion::Plan, layout),
            Exit::DryRun | Exit::Clean => {
                details.snapshots(&summary.snapshots, commands);
                undo::section(&mut details, summary, commands);
                chains::section(&mut details, summary, commands);
                related::section(&mut details, &summary.related);
                offers::section(&mut details, summary, commands);
            }
            _ => details.text = text::result(place, summary, None, took, layout),
        }
        if !details.text.is_empty() {
            page.heading(&format!("== {} in {} ==", entry.row.title(), text::whereabouts(place)));
            page.text += &details.text;
        }
    }
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    entries.iter().for_each(|entry| *counts.entry(status(entry.swept)).or_default() += 1);
    let counts: Vec<String> = counts.into_iter().map(|(status, number)| format!("{number} {status}")).collect();
    let counts = if counts.is_empty() { "No cluster was selected".to_owned() } else { counts.join(", ") };
    let ended = runs(entries).filter(|(_, summary)| summary.exit != Exit::DryRun);
    let left = ended.fold(0.0, |sum, (_, summary)| sum + stakes::monthly_usd_left(summary));
    let saved = runs(entries).fold(0.0, |sum, (_, summary)| sum + summary.monthly_usd(Outcome::Deleted));
    if !page.text.is_empty() {
        page.text.push('\n');
    }
    if notices.iter().any(|it| it.is_delivered) || runs(entries).any(|(_, it)| it.exit != Exit::DryRun) {
        page.line(0, &words::run_id());
    }
    page.line(
        0,
        &format!(
            "{counts} in {extent}, in {}.{}{}",
            words::duration(took),
            words::cost(saved, " That saves about $ a month."),
            words::cost(left, " What it left costs about $ a month.")
        ),
    );
    page.text
}
