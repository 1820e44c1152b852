//! The plan and the final report of one run, for people. What needs attention comes first, and the answer to "is it
//! gone?" comes last.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::time::Duration;

use console::style;

use super::advice::{self, Advice};
use super::command::Commands;
use super::page::{Layout, Page};
use super::words::{self, capitalised, cost, count, inert};
use super::{chains, lists, offers, reasons, related, stakes, undo};
use crate::model::error::Exit;
use crate::model::outcome::{Change, Item, Outcome, Place, Snapshot, Summary};
use crate::model::verdict::{Reason, Stay};

impl Page {
    pub(super) fn changes<'a>(&mut self, changes: impl Iterator<Item = &'a Change>, heading: &str) {
        let mut by_deed: BTreeMap<_, Vec<&str>> = BTreeMap::new();
        changes.for_each(|change| by_deed.entry(&change.deed).or_default().push(&change.id));
        if !by_deed.is_empty() {
            self.heading(heading);
        }
        for (deed, ids) in by_deed {
            self.hanging(2, 6, &inert(&format!("{} {}", reasons::change(deed), ids.join(", "))));
        }
    }

    /// Data first, by id, and then the rest.
    fn deletes(&mut self, items: Vec<&Item>, data_heading: &str, heading: &str) {
        let (data, rest): (Vec<&Item>, Vec<&Item>) = items.into_iter().partition(|item| item.is_data);
        if !data.is_empty() {
            self.heading(data_heading);
            self.data(&data);
        }
        if !rest.is_empty() {
            self.heading(heading);
            self.overview(&rest);
        }
    }

    /// Leaves out what the reader has `seen` kept.
    fn kept(&mut self, summary: &Summary, seen: &HashSet<&String>, commands: Commands) {
        let holders: HashSet<&String> = summary.items.iter().flat_map(|item| &item.blocked_by).collect();
        let related: HashSet<&String> =
            summary.related.iter().flat_map(|it| it.contents.iter().chain([&it.resource])).map(|it| &it.id).collect();
        let is_told_as_related = |item: &Item| {
            matches!(item.stay, Some(Stay::Keep(Reason::Borrowed))) && related.contains(&item.resource.id)
        };
        let is_news = |item: &&Item| {
            !holders.contains(&item.resource.id) && !is_told_as_related(item) && !seen.contains(&item.resource.id)
        };
        let kept: Vec<&Item> = summary.with(Outcome::Kept).filter(is_news).collect();
        if kept.is_empty() {
            return;
        }
        self.heading(if seen.is_empty() { "Kept" } else { "Also kept" });
        self.each(&kept, |item| reasons::reason(item).unwrap_or_default());
        let for_data = kept.iter().filter(|item| matches!(item.stay, Some(Stay::Keep(Reason::Data))));
        for_data
            .map(|item| advice::of(item, commands))
            .collect::<BTreeSet<Advice>>()
            .iter()
            .for_each(|it| self.advice(it));
    }

    /// All that stays, with why and what to do about it.
    pub(super) fn staying(&mut self, summary: &Summary, seen_kept: &HashSet<&String>, commands: Commands) {
        chains::section(self, summary, commands);
        self.kept(summary, seen_kept, commands);
        related::obstacles(self, &summary.obstacles);
    }

    pub fn snapshots(&mut self, snapshots: &[Snapshot], commands: Commands) {
        if !snapshots.is_empty() {
            self.heading(&format!("Saved: {}", count(snapshots.len(), "snapshot")));
        }
        for snapshot in snapshots {
            let state = if snapshot.is_complete {
                "It stays until you delete it. To restore the volume:"
            } else {
                "It was not seen complete, so the volume stays."
            };
            let claim = snapshot.claim.as_ref().map(|claim| format!(" (claim {claim})")).unwrap_or_default();
            self.hanging(2, 4, &inert(&format!("{} of {}{claim}. {state}", snapshot.id, snapshot.volume)));
            if snapshot.is_complete {
                self.command(&undo::restore_command(&snapshot.id, &snapshot.disk, commands));
            }
        }
    }

    /// The first thing that whoever stopped a run needs to know.
    fn data_lost(&mut self, summary: &Summary) {
        let is_lost = |item: &&Item| item.is_data && matches!(item.outcome, Outcome::Deleted | Outcome::Unconfirmed);
        let lost: Vec<&Item> = summary.items.iter().filter(is_lost).collect();
        if lost.is_empty() {
            return self.heading("No data was deleted.");
        }
        self.heading("Data that was deleted");
        self.each(&lost, |item| reasons::reason(item).unwrap_or_else(|| "deleted".to_owned()));
    }

    pub(super) fn not_checked(&mut self, summary: &Summary) {
        if !summary.not_checked.is_empty() {
            self.hanging(0, 2, &format!("These kinds were not checked: {}.", summary.not_checked.join(", ")));
        }
    }

    fn nothing_found(&mut self, place: &Place, summary: &Summary) {
        let except = if summary.related.is_empty() { "" } else { " Nothing has its ownership tags." };
        self.line(0, &format!("Nothing found for {} in {}.{except}", inert(&place.subject), whereabouts(place)));
        for region in &summary.found_elsewhere {
            self.line(0, &inert(&format!("A cluster with that name is in {region}. To see what it has:")));
            let there = Place { region: Some(region.clone()), ..place.clone() };
            let commands = Commands::new(&there, summary);
            commands.target.iter().for_each(|target| self.command(&commands.about("cluster", target, &["--dry-run"])));
        }
        // Quotes show a stray space, which may be the only difference.
        let quoted = |name: &String| if name.contains(' ') { format!("\"{name}\"") } else { name.clone() };
        let names: Vec<String> = summary.similar_names.iter().map(quoted).collect();
        if !summary.found_elsewhere.is_empty() || summary.related.iter().any(|it| it.connection.is_some()) {
            return;
        }
        if !names.is_empty() {
            // After a removal, finding nothing is what a rerun hopes for, so this is no suggestion to delete them.
            self.hanging(0, 2, &inert(&format!("Other clusters have a similar name: {}.", names.join(", "))));
        } else if summary.exit == Exit::DryRun && place.cluster.is_some() {
            self.hanging(0, 2, "`teardown list --all-regions` shows which clusters there are.");
        }
    }
}

fn ids(summary: &Summary, outcome: Outcome) -> HashSet<&String> {
    summary.with(outcome).map(|item| &item.resource.id).collect()
}

pub fn whereabouts(place: &Place) -> String {
    let known = |part: &Option<String>| inert(part.as_deref().unwrap_or("unknown"));
    format!("account {}, region {}", known(&place.account), known(&place.region))
}

/// What a plan is printed for.
#[derive(Clone, Copy, PartialEq)]
pub enum Occasion {
    /// A dry run, or the start of a run with `--yes`.
    Plan,
    /// A question follows, so what is only related waits for the result.
    Question,
    /// Nothing is to be deleted, and what is there is a leftover.
    Verify,
}

pub fn plan(place: &Place, summary: &Summary, occasion: Occasion, layout: Layout) -> String {
    let verifies = occasion == Occasion::Verify;
    let (mut page, commands) = (Page::new(layout), Commands::new(place, summary));
    let (data, rest): (Vec<&Item>, Vec<&Item>) = summary.with(Outcome::WouldDelete).partition(|it| it.is_data);
    if summary.items.is_empty() {
        page.nothing_found(place, summary);
    } else {
        page.heading(&format!("{} in {}", inert(&capitalised(&place.subject)), whereabouts(place)));
        let lines = if verifies {
            stakes::of_leftovers(summary)
        } else {
            stakes::of_plan(summary, occasion == Occasion::Question)
        };
        lines.iter().for_each(|line| page.hanging(2, 4, &inert(line)));
    }
    page.deletes(data, if verifies { "Data that is still there" } else { "Data to delete" }, "");
    // A long question is cut at its end, so what it deletes comes first there.
    let (first, last) = if occasion == Occasion::Question { (rest, Vec::new()) } else { (Vec::new(), rest) };
    page.deletes(first, "", "To delete");
    page.changes(summary.changes.iter().filter(|change| !change.done), "Changes to resources that stay");
    page.changes(summary.preparations.iter().filter(|change| !change.done), "Inside the cluster, first");
    page.staying(summary, &HashSet::new(), commands);
    if occasion != Occasion::Question {
        related::section(&mut page, &summary.related);
        page.deletes(last, "", if verifies { "Still there" } else { "To delete" });
        offers::section(&mut page, summary, commands);
    }
    page.not_checked(summary);
    if let Some(bill) = stakes::bill(summary).filter(|_| verifies || summary.items.is_empty()) {
        page.heading(&bill);
    }
    page.text
}

/// For `--tag`, when no cluster has the tags. The summary holds what else has them.
pub fn no_cluster(place: &Place, summary: &Summary, layout: Layout) -> String {
    let (mut page, commands) = (Page::new(layout), Commands::new(place, summary));
    if summary.items.is_empty() {
        return if summary.errors.is_empty() { plan(place, summary, Occasion::Plan, layout) } else { page.text };
    }
    page.heading("Has the tag, and belongs to no cluster");
    page.each(&Vec::from_iter(&summary.items), |item| cost(item.resource.monthly_usd, "$ a month"));
    offers::section(&mut page, summary, commands);
    let (amount, bill) = (count(summary.items.len(), "resource"), stakes::bill(summary).unwrap_or_default());
    page.heading(
        format!("Incomplete: no cluster in {} has the tag, which is on {amount}. {bill}", whereabouts(place))
            .trim_end(),
    );
    page.text
}

/// `shown` is the plan that stands above it, if any. What that plan has said is not repeated, unless it is a leftover.
pub fn result(place: &Place, summary: &Summary, shown: Option<&Summary>, took: Duration, layout: Layout) -> String {
    let (mut page, commands) = (Page::new(layout), Commands::new(place, summary));
    if summary.items.is_empty() {
        return if summary.errors.is_empty() { plan(place, summary, Occasion::Verify, layout) } else { page.text };
    }
    if matches!(summary.exit, Exit::Interrupted(_)) {
        page.data_lost(summary);
    }
    let announced: HashSet<_> =
        shown.iter().flat_map(|it| it.changes.iter().chain(&it.preparations)).map(|it| (&it.id, &it.deed)).collect();
    let is_news = |change: &&Change| {
        change.done && (summary.exit != Exit::Clean || !announced.contains(&(&change.id, &change.deed)))
    };
    page.changes(summary.preparations.iter().filter(is_news), "Done inside the cluster");
    if let Some(planned) = shown.map(|shown| ids(shown, Outcome::WouldDelete)) {
        let unplanned = summary.with(Outcome::Deleted).filter(|item| !planned.contains(&item.resource.id));
        let data = unplanned.filter(|item| item.is_data);
        page.deletes(data.collect(), "Data that appeared during the run, and was deleted", "");
    }
    page.changes(summary.changes.iter().filter(is_news), "Changes made to resources that stay");
    page.snapshots(&summary.snapshots, commands);
    undo::section(&mut page, summary, commands);
    // What holds another is told at the head of its chain.
    let holders: HashSet<&String> = summary.items.iter().flat_map(|item| &item.blocked_by).collect();
    let untried: Vec<&Item> =
        summary.with(Outcome::WouldDelete).filter(|item| !holders.contains(&item.resource.id)).collect();
    if !untried.is_empty() {
        page.heading("Not tried");
        page.each(&untried, lists::evidence);
    }
    page.staying(summary, &shown.map(|shown| ids(shown, Outcome::Kept)).unwrap_or_default(), commands);
    let related_ids =
        |summary: &Summary| summary.related.iter().map(|it| it.resource.id.clone()).collect::<BTreeSet<_>>();
    if shown.is_none_or(|shown| related_ids(shown) != related_ids(summary)) {
        related::section(&mut page, &summary.related);
    }
    offers::section(&mut page, summary, commands);
    if !page.text.is_empty() {
        page.text.push('\n');
    }
    page.not_checked(summary);
    page.line(0, &tally(summary, took));
    page.line(0, &verdict(place, summary));
    page.text
}

pub(super) fn verdict(place: &Place, summary: &Summary) -> String {
    let (subject, there) = (inert(&place.subject), whereabouts(place));
    let has_kept = summary.with(Outcome::Kept).any(|item| !item.is_foreign());
    let except = if has_kept { ", except for what is kept" } else { "" };
    let others = summary.obstacles.iter().filter(|obstacle| !obstacle.is_own).count();
    let is_gone = summary.errors.is_empty() && !summary.has_leftovers();
    let line = match summary.exit {
        Exit::Interrupted(_) => style(format!("Interrupted: run again to finish {subject} in {there}.")).yellow(),
        Exit::Clean if summary.items.iter().all(|item| item.outcome == Outcome::Kept) => {
            style(format!("Nothing to delete: all that is left of {subject} in {there} is kept.")).green()
        }
        _ if is_gone && others > 0 => {
            let (subject, holders) = (capitalised(&subject), count(others, "other resource"));
            style(format!(
                "{subject} is gone from {there}{except}. Its subnets and groups are still held by {holders}."
            ))
            .yellow()
        }
        exit if is_gone && !summary.related.is_empty() => {
            let word = if exit == Exit::Clean { "Verified" } else { "Incomplete, by --strict" };
            let related = count(summary.related.iter().map(|it| 1 + it.contents.len()).sum(), "related resource");
            style(format!("{word}: what belongs to {subject} is gone from {there}{except}. Still there: {related}."))
                .yellow()
        }
        Exit::Clean => style(format!("Verified: {subject} is gone from {there}{except}.")).green(),
        _ if summary.errors.is_empty() => style(format!("Incomplete: {subject} still has resources in {there}.")).red(),
        _ => style(format!("Incomplete: {subject} is not verified gone from {there}.")).red(),
    };
    format!("{}{}", line.bold(), stakes::bill(summary).map(|bill| format!(" {bill}")).unwrap_or_default())
}

pub fn tally(summary: &Summary, took: Duration) -> String {
    let own = |outcome| summary.with(outcome).filter(|item| !item.is_foreign()).count();
    let left = summary.items.iter().filter(|item| item.outcome.is_left()).count();
    let others = [(own(Outcome::AlreadyGone), "already gone"), (own(Outcome::Kept), "kept")];
    let others: String =
        others.iter().filter(|(number, _)| *number > 0).map(|(number, word)| format!(", {number} {word}")).collect();
    let saved = cost(summary.monthly_usd(Outcome::Deleted), " That saves about $ a month.");
    let (deleted, took) = (own(Outcome::Deleted), words::duration(took));
    format!("{deleted} deleted{others}, {left} left, in {took}.{saved} {}", words::run_id())
}

/// What `expire` or `keep` did, or would do. `effect` follows the cluster's name.
pub fn tagging(place: &Place, summary: &Summary, effect: Option<&str>, layout: Layout) -> String {
    let mut page = Page::new(layout);
    let is_done = summary.exit != Exit::DryRun && summary.exit != Exit::Refused;
    let heading = format!("{} in {}", if is_done { "Changes made" } else { "Changes to make" }, whereabouts(place));
    page.changes(summary.changes.iter().filter(|change| change.done == is_done), &heading);
    if summary.changes.iter().any(|change| change.done) {
        page.line(0, &words::run_id());
    }
    match (summary.exit, effect) {
        (Exit::Clean | Exit::DryRun, None) => page.nothing_found(place, summary),
        (Exit::Clean, Some(effect)) => page.line(0, &inert(&format!("{} {effect}.", capitalised(&place.subject)))),
        (Exit::DryRun, Some(effect)) => page.line(0, &inert(&format!("After that, {} {effect}.", place.subject))),
        _ => {}
    }
    page.text
}
