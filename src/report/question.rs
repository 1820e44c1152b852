//! What a person reads in a terminal: before each question, after each answer, and at the end of a sitting.

use std::time::Duration;

use super::command::Commands;
use super::page::{Layout, Page};
use super::words::{self, count, inert};
use super::{lists, offers, reasons, related, stakes, text, undo};
use crate::model::outcome::{Item, Offer, Outcome, Place, Summary};
use crate::model::related::Related;
use crate::model::verdict::Evidence;

/// With the question and the repeated stakes, that makes 45.
const LONGEST_PLAN: usize = 36;

/// A further command, as it is put to the user.
#[derive(Clone)]
pub struct Question {
    /// Such as `Question 2 of 5`.
    pub title: String,
    pub offer: Offer,
    /// From the first report, since a later scan cannot show what the cluster used.
    pub related: Vec<Related>,
}

impl Question {
    fn note(&self, item: &Item) -> String {
        // Whoever else used it then has gone, or the plan would not delete it.
        let first = self.related.iter().find(|it| it.resource.id == item.resource.id);
        let first_reason = first.map(|it| related::reason(&Related { other_user: None, ..it.clone() }));
        let is_given = matches!(item.evidence, Some(Evidence::Given));
        let reason = first_reason.or_else(|| (!is_given).then(|| lists::evidence(item)));
        let created = if is_given { item.resource.created } else { None };
        let age = created.map(|created| format!("{} old", words::duration(reasons::age(created))));
        let facts = reasons::facts(&item.resource).into_iter().chain(age);
        Vec::from_iter(reason.into_iter().chain(facts)).join("; ")
    }

    /// Only what this answer decides. What stays anyway is told at the end.
    pub fn plan(&self, planned: &Summary, layout: Layout) -> String {
        let mut page = Page::new(layout);
        page.heading(&self.title);
        page.line(2, offers::reason(&self.offer));
        stakes::of_deletes(planned).iter().for_each(|line| page.hanging(2, 4, &inert(line)));
        let (data, rest): (Vec<&Item>, Vec<&Item>) = planned.with(Outcome::WouldDelete).partition(|it| it.is_data);
        if !data.is_empty() {
            page.heading("Data to delete");
            page.each(&data, |item| self.note(item));
        }
        if !rest.is_empty() {
            page.heading("To delete");
            let (given, parts): (Vec<&Item>, Vec<&Item>) =
                rest.iter().partition(|it| matches!(it.evidence, Some(Evidence::Given)));
            // Each of these may be someone else's, so each is named, however many there are.
            let is_long = given.len() > lists::LISTED_UP_TO && !layout.verbose;
            page.each(&given, |item| if is_long { String::new() } else { self.note(item) });
            page.overview_with(&parts, |item| self.note(item));
        }
        page.changes(planned.changes.iter().filter(|change| !change.done), "Changes to resources that stay");
        format!("\n{}", page.text)
    }
}

/// The plan, cut to fit a screen. What it deletes is repeated at its end if its first lines scroll out of `height`.
pub fn fitted(plan: &str, planned: &Summary, layout: Layout, height: usize) -> String {
    let mut page = Page::new(layout);
    let lines: Vec<&str> = plan.lines().collect();
    let shown = if layout.verbose { lines.len() } else { lines.len().min(LONGEST_PLAN) };
    page.text = lines[..shown].iter().map(|line| format!("{line}\n")).collect();
    if shown < lines.len() {
        page.line(2, &format!("and {}, which a run with -v shows", count(lines.len() - shown, "more line")));
    }
    if shown + 3 > height {
        page.text.push('\n');
        page.line(0, &inert(&stakes::of_deletes(planned).join(" ")));
    }
    page.text
}

/// How one run of a sitting has ended, and how many questions are still to come.
pub fn interim(summary: &Summary, took: Duration, to_come: usize, layout: Layout) -> String {
    let (mut page, deleted) = (Page::new(layout), summary.with(Outcome::Deleted).count());
    let more = if to_come > 0 { format!(" Now {} about the rest.", count(to_come, "question")) } else { String::new() };
    page.line(0, &format!("Deleted {} in {}.{more}", count(deleted, "resource"), words::duration(took)));
    page.text
}

/// What is left after all the runs of a sitting, and the commands that were declined.
pub fn conclusion(place: &Place, summary: &Summary, took: Duration, layout: Layout) -> String {
    let (mut page, commands) = (Page::new(layout), Commands::new(place, summary));
    page.snapshots(&summary.snapshots, commands);
    undo::section(&mut page, summary, commands);
    page.staying(summary, &Default::default(), commands);
    related::section(&mut page, &summary.related);
    offers::section(&mut page, summary, commands);
    if !page.text.is_empty() {
        page.text.push('\n');
    }
    page.not_checked(summary);
    page.line(0, &format!("In all: {}", text::tally(summary, took)));
    page.line(0, &text::verdict(place, summary));
    format!("\n{}", page.text)
}
