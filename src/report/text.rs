//! The plan and the final report, for people.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Duration;

use console::{measure_text_width, style};

use super::reasons;
use crate::model::error::Exit;
use crate::model::outcome::{Change, Item, Outcome, Place, Summary};
use crate::model::resource::Data;
use crate::model::verdict::{BlockReason, Stay};
use crate::report::words::{self, count, inert};

/// A longer plan is summed up.
const FULL_PLAN_UP_TO: usize = 150;
const SAMPLES: usize = 3;
const BRANCHES_SHOWN: usize = 12;
const WIDEST_COLUMN: usize = 44;

#[derive(Clone, Copy)]
pub struct Layout {
    pub verbose: bool,
    /// None in a pipe, where lines are never broken.
    pub width: Option<usize>,
}

struct Page {
    layout: Layout,
    text: String,
}

impl Page {
    fn line(&mut self, indent: usize, text: &str) {
        self.hanging(indent, indent, text);
    }

    /// Breaks between words where the terminal is too narrow.
    fn hanging(&mut self, first: usize, indent: usize, text: &str) {
        let (first, indent) = (" ".repeat(first), " ".repeat(indent));
        let options = textwrap::Options::new(self.layout.width.unwrap_or(usize::MAX))
            .initial_indent(&first)
            .subsequent_indent(&indent);
        // An id that is broken in two cannot be copied.
        let options = options.break_words(false).word_splitter(textwrap::WordSplitter::NoHyphenation);
        self.text += &(textwrap::fill(text, options) + "\n");
    }

    fn heading(&mut self, text: &str) {
        if !self.text.is_empty() {
            self.text.push('\n');
        }
        self.line(0, &style(text).bold().to_string());
    }

    /// An ARN is long, so its name stands for it unless all is asked for.
    fn title(&self, item: &Item) -> String {
        let resource = &item.resource;
        inert(&match resource.label() {
            Some(name) if resource.id.starts_with("arn:") && !self.layout.verbose => name.to_owned(),
            Some(name) if !resource.id.contains(name) => format!("{} {name}", resource.id),
            _ => resource.id.clone(),
        })
    }

    fn by_kind(&mut self, items: &[&Item], note: impl Fn(&Item) -> String) {
        let shown = if items.len() > FULL_PLAN_UP_TO && !self.layout.verbose { SAMPLES } else { usize::MAX };
        let mut kinds: BTreeMap<&str, Vec<(String, &Item)>> = BTreeMap::new();
        for item in items {
            kinds.entry(item.resource.kind.name).or_default().push((self.title(item), item));
        }
        for (kind, members) in kinds {
            self.line(2, &format!("{} ({})", style(kind).cyan(), members.len()));
            let column = members
                .iter()
                .take(shown)
                .map(|(title, _)| measure_text_width(title))
                .filter(|&width| width <= WIDEST_COLUMN)
                .max()
                .unwrap_or(0);
            for (title, item) in members.iter().take(shown) {
                let (title, note) =
                    (console::pad_str(title, column, console::Alignment::Left, None), inert(&note(item)));
                if self
                    .layout
                    .width
                    .is_none_or(|width| 6 + measure_text_width(&title) + measure_text_width(&note) <= width)
                {
                    self.line(4, &format!("{title}  {}", style(note).dim()));
                } else {
                    self.line(4, &title);
                    self.line(6, &style(note).dim().to_string());
                }
            }
            if members.len() > shown {
                self.line(4, &format!("and {} more (-v lists all)", members.len() - shown));
            }
        }
    }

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
            self.by_kind(&later, evidence);
        }
    }

    /// Leaves out what the reader has `seen` kept.
    fn kept(&mut self, summary: &Summary, seen: &HashSet<&String>) {
        let holders: HashSet<&String> = summary.items.iter().flat_map(|item| &item.blocked_by).collect();
        let is_news = |item: &&Item| !holders.contains(&item.resource.id) && !seen.contains(&item.resource.id);
        let kept: Vec<&Item> = summary.with(Outcome::Kept).filter(is_news).collect();
        if kept.is_empty() {
            return;
        }
        let heading = if seen.is_empty() { "Kept" } else { "Also kept" };
        self.heading(&format!("{heading}: {}", count(kept.len(), "resource")));
        self.by_kind(&kept, |item| reasons::reason(item).unwrap_or_default());
        let hints: std::collections::BTreeSet<String> = kept.iter().copied().filter_map(reasons::hint).collect();
        for hint in hints {
            self.hanging(2, 8, &format!("{} {}", style("note:").bold(), inert(&hint)));
        }
    }

    /// Each chain from its root cause, with the next step under it.
    fn chains(&mut self, summary: &Summary) {
        let stuck = |item: &&Item| matches!(item.outcome, Outcome::Blocked | Outcome::Failed | Outcome::Unconfirmed);
        let mut held: HashMap<&str, Vec<&Item>> = HashMap::new();
        for item in summary.items.iter().filter(stuck) {
            if let Some(holder) = item.blocked_by.first() {
                held.entry(holder).or_default().push(item);
            }
        }
        let holders: HashSet<&String> = summary.items.iter().flat_map(|item| &item.blocked_by).collect();
        let roots = summary
            .items
            .iter()
            .filter(|item| item.blocked_by.is_empty() && (stuck(item) || holders.contains(&item.resource.id)));
        let (data, others): (Vec<&Item>, Vec<&Item>) =
            roots.partition(|item| matches!(item.stay, Some(Stay::Block(BlockReason::Undecided(_)))));
        let mut shown = HashSet::new();
        for (heading, roots) in [("Data, waiting for your decision", data), ("Cannot go", others)] {
            if !roots.is_empty() {
                self.heading(heading);
            }
            let mut by_hint: BTreeMap<Option<String>, Vec<&Item>> = BTreeMap::new();
            roots.into_iter().for_each(|root| by_hint.entry(reasons::hint(root)).or_default().push(root));
            for (hint, roots) in by_hint {
                self.branches(&roots, 0, &held, &mut shown);
                if let Some(hint) = hint {
                    self.hanging(2, 8, &format!("{} {}", style("next:").bold(), inert(&hint)));
                }
            }
        }
    }

    fn branches<'a>(
        &mut self,
        items: &[&'a Item],
        depth: usize,
        held: &HashMap<&str, Vec<&'a Item>>,
        shown: &mut HashSet<&'a str>,
    ) {
        let limit = if self.layout.verbose { usize::MAX } else { BRANCHES_SHOWN };
        let indent = 2 + 2 * depth;
        for item in items.iter().take(limit) {
            if shown.insert(&item.resource.id) {
                let subject = format!("{} {}", item.resource.kind.name, self.title(item));
                let subject = if depth == 0 { style(subject).yellow().to_string() } else { subject };
                self.hanging(
                    indent,
                    indent + 4,
                    &format!("{subject}: {}", inert(reasons::reason(item).as_deref().unwrap_or("not tried yet"))),
                );
                self.branches(held.get(item.resource.id.as_str()).map_or(&[], Vec::as_slice), depth + 1, held, shown);
            }
        }
        if items.len() > limit {
            self.line(indent, &format!("and {} more (-v lists all)", items.len() - limit));
        }
    }

    fn footnotes(&mut self, summary: &Summary) {
        if !summary.not_checked.is_empty() {
            self.hanging(0, 2, &format!("Not checked: {}.", summary.not_checked.join(", ")));
        }
        if !summary.similar_names.is_empty() {
            // Quotes show a stray space, which may be the only difference.
            let quoted = |name: &String| if name.contains(' ') { format!("\"{name}\"") } else { name.clone() };
            let names: Vec<String> = summary.similar_names.iter().map(quoted).collect();
            self.hanging(0, 2, &inert(&format!("Did you mean {}?", names.join(" or "))));
        }
    }
}

fn evidence(item: &Item) -> String {
    let evidence = reasons::evidence(item);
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

fn cost(amount: f64, wording: &str) -> String {
    if amount > 0.0 { wording.replace('$', &words::dollars(amount)) } else { String::new() }
}

/// `to_go` heads the list of what is there and has not been tried.
pub fn plan(place: &Place, summary: &Summary, to_go: &str, layout: Layout) -> String {
    let mut page = Page { layout, text: String::new() };
    if summary.items.is_empty() {
        page.line(0, &nothing_found(place));
    } else {
        page.heading(&format!("{} in {}", inert(&capitalised(&place.subject)), whereabouts(place)));
    }
    page.changes(&summary.preparations, false, "To do inside the cluster first");
    let doomed: Vec<&Item> = summary.with(Outcome::WouldDelete).collect();
    if !doomed.is_empty() {
        let cost = cost(summary.monthly_usd(Outcome::WouldDelete), ", an estimated $ a month");
        page.heading(&format!("{to_go}: {}{cost}", count(doomed.len(), "resource")));
        page.by_kind(&doomed, evidence);
    }
    page.changes(&summary.changes, false, "To change, on resources that stay");
    page.kept(summary, &HashSet::new());
    page.chains(summary);
    page.footnotes(summary);
    page.text
}

/// `shown` is the plan that stands above it, if any.
pub fn result(place: &Place, summary: &Summary, shown: Option<&Summary>, took: Duration, layout: Layout) -> String {
    let mut page = Page { layout, text: String::new() };
    if summary.items.is_empty() {
        if summary.exit == Exit::Clean {
            page.line(0, &nothing_found(place));
            page.footnotes(summary);
        }
        return page.text;
    }
    page.changes(&summary.preparations, true, "Done inside the cluster");
    if let Some(shown) = shown {
        page.deleted_beyond(summary, shown);
    }
    page.changes(&summary.changes, true, "Changed, on resources that stay");
    let untried: Vec<&Item> = summary.with(Outcome::WouldDelete).collect();
    if !untried.is_empty() {
        page.heading(&format!("Not tried: {}", count(untried.len(), "resource")));
        page.by_kind(&untried, evidence);
    }
    page.kept(summary, &shown.map(|shown| ids(shown, Outcome::Kept)).unwrap_or_default());
    page.chains(summary);
    if !page.text.is_empty() {
        page.text.push('\n');
    }
    page.footnotes(summary);
    page.line(0, &tally(summary, took));
    let subject = inert(&place.subject);
    let verdict = match summary.exit {
        Exit::Clean => {
            let spared = summary.with(Outcome::Kept).any(|item| !item.is_foreign());
            let but = if spared { ", but for what is kept" } else { "" };
            style(format!("Verified: {subject} is gone from {}{but}.", whereabouts(place))).green()
        }
        Exit::Interrupted(_) => {
            style(format!("Interrupted: run again to finish {subject} in {}.", whereabouts(place))).yellow()
        }
        _ => style(format!("Incomplete: {subject} is not verified gone from {}.", whereabouts(place))).red(),
    };
    page.line(0, &verdict.bold().to_string());
    page.text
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

/// What `expire` did, or would do.
pub fn expiry(place: &Place, summary: &Summary, when: &str) -> String {
    let tagged = count(summary.changes.len(), "resource");
    let line = match summary.exit {
        Exit::Clean | Exit::DryRun if summary.changes.is_empty() => nothing_found(place),
        Exit::Clean => format!("Tagged {tagged}: {} expires at {when}.", place.subject),
        Exit::DryRun => format!("Would tag {tagged}, so that {} expires at {when}.", place.subject),
        _ => return String::new(),
    };
    inert(&line) + "\n"
}
