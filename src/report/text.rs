//! The plan and the final report, for people.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::time::Duration;

use console::style;
use jiff::Timestamp;

use super::page::{Layout, Page};
use super::words::{self, cost, count, inert};
use super::{chains, reasons, related};
use crate::model::error::Exit;
use crate::model::outcome::{Change, Item, Outcome, Place, Snapshot, Summary, Vitals};
use crate::model::resource::{Data, Resource};
use crate::model::verdict::{KeepReason, Stay};

impl Page {
    fn changes(&mut self, changes: &[Change], done: bool, heading: &str) {
        let changes: Vec<_> = changes.iter().filter(|change| change.done == done).collect();
        if !changes.is_empty() {
            self.heading(heading);
        }
        for change in changes {
            let (action, detail) = reasons::deed(&change.deed);
            self.hanging(2, 4, &inert(&format!("{action} {}: {detail}", change.id)));
        }
    }

    /// With their evidence, so that nothing goes unexplained.
    fn deleted_beyond(&mut self, summary: &Summary, shown: &Summary) {
        let planned = ids(shown, Outcome::WouldDelete);
        let later: Vec<&Item> =
            summary.with(Outcome::Deleted).filter(|item| !planned.contains(&item.resource.id)).collect();
        if !later.is_empty() {
            self.heading(&format!("Found later, and deleted: {}", count(later.len(), "resource")));
            self.by_purpose(&later, evidence);
        }
    }

    /// Leaves out what the reader has `seen` kept.
    fn kept(&mut self, summary: &Summary, seen: &HashSet<&String>) {
        let holders: HashSet<&String> = summary.items.iter().flat_map(|item| &item.blocked_by).collect();
        let related: HashSet<&String> =
            summary.related.iter().flat_map(|it| it.contents.iter().chain([&it.resource])).map(|it| &it.id).collect();
        let is_told_as_related = |item: &Item| {
            matches!(item.stay, Some(Stay::Keep(KeepReason::Borrowed))) && related.contains(&item.resource.id)
        };
        let is_news = |item: &&Item| {
            !holders.contains(&item.resource.id) && !is_told_as_related(item) && !seen.contains(&item.resource.id)
        };
        let kept: Vec<&Item> = summary.with(Outcome::Kept).filter(is_news).collect();
        if kept.is_empty() {
            return;
        }
        let heading = if seen.is_empty() { "Kept" } else { "Also kept" };
        self.heading(&format!("{heading}: {}", count(kept.len(), "resource")));
        self.by_purpose(&kept, |item| reasons::reason(item).unwrap_or_default());
        let hints: BTreeSet<String> = kept.iter().copied().filter_map(reasons::hint).collect();
        for hint in hints {
            self.advice("note:", &hint);
        }
    }

    pub fn snapshots(&mut self, place: &Place, snapshots: &[Snapshot]) {
        if !snapshots.is_empty() {
            self.heading(&format!("Saved: {}", count(snapshots.len(), "snapshot")));
        }
        for snapshot in snapshots {
            let state = if snapshot.is_complete { "restore it with" } else { "not seen complete, so the volume stays" };
            let claim = snapshot.claim.as_ref().map(|claim| format!(" (claim {claim})")).unwrap_or_default();
            self.hanging(2, 4, &inert(&format!("{} of {}{claim}; {state}", snapshot.id, snapshot.volume)));
            if snapshot.is_complete {
                self.command(&reasons::restore_command(snapshot, place.region.as_deref()));
            }
        }
    }

    /// The first thing that whoever stopped a run needs to know.
    fn data_lost(&mut self, summary: &Summary) {
        let is_lost = |item: &&Item| {
            item.resource.data.is_some() && matches!(item.outcome, Outcome::Deleted | Outcome::Unconfirmed)
        };
        let lost: Vec<&Item> = summary.items.iter().filter(is_lost).collect();
        if lost.is_empty() {
            return self.heading("No data was deleted.");
        }
        self.heading(&format!("Data that was deleted: {}", count(lost.len(), "resource")));
        self.by_purpose(&lost, |item| reasons::reason(item).unwrap_or_else(|| "deleted".to_owned()));
    }

    fn footnotes(&mut self, place: &Place, summary: &Summary) {
        if !summary.not_checked.is_empty() {
            self.hanging(0, 2, &format!("Not checked: {}.", summary.not_checked.join(", ")));
        }
        if !summary.similar_names.is_empty() {
            // Quotes show a stray space, which may be the only difference.
            let quoted = |name: &String| if name.contains(' ') { format!("\"{name}\"") } else { name.clone() };
            let names: Vec<String> = summary.similar_names.iter().map(quoted).collect();
            // After a removal, finding nothing is what `verify` hopes for, and the others are bystanders.
            let line = if place.command == "verify" {
                format!("Other clusters with a similar name: {}.", names.join(", "))
            } else {
                format!("Did you mean {}?", names.join(" or "))
            };
            self.hanging(0, 2, &inert(&line));
        } else if summary.items.is_empty()
            && summary.changes.is_empty()
            && summary.exit == Exit::DryRun
            && place.cluster.is_some()
        {
            self.hanging(0, 2, "`teardown list --all-regions` shows which clusters there are.");
        }
    }
}

fn evidence(item: &Item) -> String {
    let mut evidence = reasons::evidence(item);
    if let Some(stack) = item.resource.stack().filter(|stack| !stack.deletes_unknown.is_empty()) {
        evidence += &format!("; takes along {}", stack.deletes_unknown.join(", "));
    }
    match item.resource.data {
        Some(Data::Live | Data::Retained) => format!("DATA: {evidence}"),
        Some(Data::Backup) => format!("BACKUP: {evidence}"),
        None => evidence,
    }
}

fn ids(summary: &Summary, outcome: Outcome) -> HashSet<&String> {
    summary.with(outcome).map(|item| &item.resource.id).collect()
}

pub fn whereabouts(place: &Place) -> String {
    let known = |part: &Option<String>| inert(part.as_deref().unwrap_or("unknown"));
    format!("account {}, region {}", known(&place.account), known(&place.region))
}

fn nothing_found(place: &Place) -> String {
    format!("Nothing found for {} in {}.", inert(&place.subject), whereabouts(place))
}

/// Such as `It is live, and 3h 5m old.`
fn vitals(vitals: Vitals) -> String {
    let age = vitals
        .born
        .map(|born| words::duration(Duration::try_from(Timestamp::now().duration_since(born)).unwrap_or_default()));
    match (vitals.is_live, age) {
        (true, Some(age)) => format!("It is live, and {age} old."),
        (true, None) => "It is live, and of unknown age.".to_owned(),
        (false, Some(age)) => format!("It is not live. Its newest resource is {age} old."),
        (false, None) => "It is not live, and of unknown age.".to_owned(),
    }
}

/// Such as `2 volumes, 1 bucket`.
pub fn data_kinds<'a>(doomed: impl Iterator<Item = &'a Resource>) -> Option<String> {
    let mut kinds: BTreeMap<&str, usize> = BTreeMap::new();
    doomed.filter(|it| it.data.is_some()).for_each(|it| *kinds.entry(it.kind.name).or_default() += 1);
    let kinds: Vec<String> = kinds.into_iter().map(|(kind, number)| count(number, kind)).collect();
    (!kinds.is_empty()).then(|| kinds.join(", "))
}

pub fn data_at_stake<'a>(doomed: impl Iterator<Item = &'a Resource>) -> String {
    data_kinds(doomed).map_or_else(|| "No data goes.".to_owned(), |kinds| format!("Data that goes: {kinds}."))
}

/// What to know before agreeing. A long plan pushes it off the screen, so the prompt repeats it.
pub fn stakes(summary: &Summary) -> Vec<String> {
    let doomed = || summary.with(Outcome::WouldDelete).map(|item| &*item.resource);
    let data = if !summary.is_pending {
        data_at_stake(doomed())
    } else {
        let so_far = data_kinds(doomed()).unwrap_or_else(|| "none".to_owned());
        format!(
            "Data that goes, so far: {so_far}. Buckets, keys, roles and other slow lists are still being read; what is the cluster's there goes too, data as --data says."
        )
    };
    let saved = summary.takes_snapshots.then(|| "Each data volume is saved to a snapshot first.".to_owned());
    let related = (!summary.related.is_empty()).then(|| format!("It leaves {}.", related::extent(&summary.related)));
    summary.vitals.map(vitals).into_iter().chain([data]).chain(saved).chain(related).collect()
}

/// `verifies`: nothing is to be deleted, and what is there is a leftover.
pub fn plan(place: &Place, summary: &Summary, verifies: bool, layout: Layout) -> String {
    let mut page = Page::new(layout);
    let doomed: Vec<&Item> = summary.with(Outcome::WouldDelete).collect();
    let amount =
        count(doomed.len(), "resource") + &cost(summary.monthly_usd(Outcome::WouldDelete), ", an estimated $ a month");
    if summary.items.is_empty() {
        page.line(0, &nothing_found(place));
    } else {
        page.heading(&format!("{} in {}", inert(&capitalised(&place.subject)), whereabouts(place)));
    }
    if !verifies && !doomed.is_empty() {
        let changed: BTreeSet<&String> = summary.changes.iter().map(|change| &change.id).collect();
        let changed = (!changed.is_empty())
            .then(|| format!("The run changes {} that it does not delete.", count(changed.len(), "resource")));
        let at_least = if !summary.is_pending { "" } else { "at least " };
        for line in stakes(summary).into_iter().chain([format!("The run deletes {at_least}{amount}.")]).chain(changed) {
            page.hanging(2, 4, &line);
        }
    }
    page.changes(&summary.changes, false, "To change, on resources that stay");
    page.changes(&summary.preparations, false, "To do inside the cluster first");
    if !doomed.is_empty() {
        page.heading(&format!("{}: {amount}", if verifies { "Still there" } else { "To delete" }));
        page.by_purpose(&doomed, evidence);
    }
    page.kept(summary, &HashSet::new());
    chains::section(&mut page, summary);
    related::obstacles(&mut page, &summary.obstacles);
    related::section(&mut page, &summary.related, place.region.as_deref());
    page.footnotes(place, summary);
    page.text
}

/// `shown` is the plan that stands above it, if any.
pub fn result(place: &Place, summary: &Summary, shown: Option<&Summary>, took: Duration, layout: Layout) -> String {
    let mut page = Page::new(layout);
    if summary.items.is_empty() {
        return if summary.errors.is_empty() { plan(place, summary, true, layout) } else { page.text };
    }
    if matches!(summary.exit, Exit::Interrupted(_)) {
        page.data_lost(summary);
    }
    page.changes(&summary.preparations, true, "Done inside the cluster");
    if let Some(shown) = shown {
        page.deleted_beyond(summary, shown);
    }
    page.changes(&summary.changes, true, "Changed, on resources that stay");
    page.snapshots(place, &summary.snapshots);
    // What holds another is told at the head of its chain.
    let holders: HashSet<&String> = summary.items.iter().flat_map(|item| &item.blocked_by).collect();
    let untried: Vec<&Item> =
        summary.with(Outcome::WouldDelete).filter(|item| !holders.contains(&item.resource.id)).collect();
    if !untried.is_empty() {
        page.heading(&format!("Not tried: {}", count(untried.len(), "resource")));
        page.by_purpose(&untried, evidence);
    }
    page.kept(summary, &shown.map(|shown| ids(shown, Outcome::Kept)).unwrap_or_default());
    chains::section(&mut page, summary);
    related::obstacles(&mut page, &summary.obstacles);
    related::section(&mut page, &summary.related, place.region.as_deref());
    if !page.text.is_empty() {
        page.text.push('\n');
    }
    page.footnotes(place, summary);
    page.line(0, &tally(summary, took));
    page.line(0, &verdict(place, summary));
    page.text
}

fn verdict(place: &Place, summary: &Summary) -> String {
    let (subject, there) = (inert(&place.subject), whereabouts(place));
    let but = if summary.with(Outcome::Kept).any(|item| !item.is_foreign()) { ", but for what is kept" } else { "" };
    let strangers = summary.obstacles.iter().filter(|obstacle| !obstacle.is_own).count();
    let is_gone = summary.errors.is_empty() && !summary.has_leftovers();
    let line = match summary.exit {
        Exit::Interrupted(_) => style(format!("Interrupted: run again to finish {subject} in {there}.")).yellow(),
        _ if is_gone && strangers > 0 => {
            let holders = count(strangers, "other resource");
            style(format!(
                "{} is gone from {there}{but}. Its subnets and groups are still held by {holders}.",
                capitalised(&subject)
            ))
            .yellow()
        }
        exit if is_gone && !summary.related.is_empty() => {
            let word = if exit == Exit::Clean { "Verified" } else { "Incomplete, by --strict" };
            style(format!(
                "{word}: what belongs to {subject} is gone from {there}{but}. Still there: {}.",
                related::extent(&summary.related)
            ))
            .yellow()
        }
        Exit::Clean => style(format!("Verified: {subject} is gone from {there}{but}.")).green(),
        _ => style(format!("Incomplete: {subject} is not verified gone from {there}.")).red(),
    };
    line.bold().to_string()
}

pub fn tally(summary: &Summary, took: Duration) -> String {
    let own = |outcome| summary.with(outcome).filter(|item| !item.is_foreign()).count();
    let left = summary.items.iter().filter(|item| item.outcome.is_left()).count();
    let others = [(own(Outcome::AlreadyGone), "already gone"), (own(Outcome::Kept), "kept")];
    let others: String =
        others.iter().filter(|(number, _)| *number > 0).map(|(number, word)| format!(", {number} {word}")).collect();
    let stopped = cost(summary.monthly_usd(Outcome::Deleted), " That stops an estimated $ a month.");
    format!("{} deleted{others}, {left} left, in {}.{stopped}", own(Outcome::Deleted), words::duration(took))
}

fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().map(|first| first.to_uppercase().chain(letters).collect()).unwrap_or_default()
}

/// What `expire` or `keep` did, or would do. `effect` follows the cluster's name.
pub fn tagging(place: &Place, summary: &Summary, effect: Option<&str>, layout: Layout) -> String {
    let mut page = Page::new(layout);
    let is_done = summary.exit != Exit::DryRun && summary.exit != Exit::Refused;
    page.changes(
        &summary.changes,
        is_done,
        &format!("{} in {}", if is_done { "Changed" } else { "To change" }, whereabouts(place)),
    );
    match (summary.exit, effect) {
        (Exit::Clean | Exit::DryRun, None) => {
            page.line(0, &nothing_found(place));
            page.footnotes(place, summary);
        }
        (Exit::Clean, Some(effect)) => page.line(0, &inert(&format!("{} {effect}.", capitalised(&place.subject)))),
        (Exit::DryRun, Some(effect)) => page.line(0, &inert(&format!("After that, {} {effect}.", place.subject))),
        _ => {}
    }
    page.text
}
