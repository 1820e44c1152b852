//! What a person reads before answering a question in a terminal.

use super::page::{Layout, Page};
use super::words::{count, inert};
use super::{offers, related, stakes};
use crate::model::outcome::{Offer, Summary};

/// With the question and the repeated stakes, that makes 45.
const LONGEST_PLAN: usize = 34;

/// Why a further command is offered, by the first report's reasons. `number` counts from 1.
pub fn lead(first: &Summary, offer: &Offer, number: usize, layout: Layout) -> String {
    const REASONS_SHOWN: usize = 4;
    let mut page = Page::new(layout);
    page.heading(&format!("Question {number} of {}", first.next.len() + first.decisions.len()));
    page.line(2, offers::reason(offer));
    let deleted = |id: &String| offer.deletes.iter().any(|it| it.id == *id);
    let reasons: Vec<_> = first.related.iter().filter(|it| deleted(&it.resource.id)).collect();
    let shown = if layout.verbose { reasons.len() } else { REASONS_SHOWN };
    reasons.iter().take(shown).for_each(|it| page.entry(4, &it.resource, &related::reason(it)));
    if reasons.len() > shown {
        page.line(4, &format!("and {} more", reasons.len() - shown));
    }
    format!("\n{}\n", page.text)
}

/// The plan, cut to fit a screen. What is at stake is repeated at its end if its first lines scroll out of `height`.
pub fn fitted(plan: &str, planned: &Summary, layout: Layout, height: usize) -> String {
    let mut page = Page::new(layout);
    let lines: Vec<&str> = plan.lines().collect();
    let shown = if layout.verbose { lines.len() } else { lines.len().min(LONGEST_PLAN) };
    page.text = lines[..shown].iter().map(|line| format!("{line}\n")).collect();
    if shown < lines.len() {
        page.line(2, &format!("and {} (-v shows all)", count(lines.len() - shown, "more line")));
    }
    if shown + 3 > height || shown < lines.len() {
        page.text.push('\n');
        page.line(0, &inert(&stakes::of_plan(planned).join(" ")));
    }
    page.text
}
