//! What is left, each chain from its root cause, with the next step under it.

use std::collections::{BTreeMap, HashMap, HashSet};

use console::style;

use super::page::Page;
use super::reasons;
use super::words::inert;
use crate::model::outcome::{Item, Outcome, Summary};
use crate::model::verdict::{BlockReason, KeepReason, Stay};

#[derive(PartialEq, Eq, PartialOrd, Ord, strum::Display)]
enum Heading {
    #[strum(to_string = "Data, waiting for your decision")]
    Undecided,
    #[strum(to_string = "Cannot go")]
    Stuck,
    #[strum(to_string = "Waiting for AWS to let go")]
    Passing,
    #[strum(to_string = "Still going when the run ended")]
    Going,
}

fn heading(root: &Item) -> Heading {
    match &root.stay {
        Some(Stay::Block(BlockReason::Undecided(_))) => Heading::Undecided,
        Some(Stay::Keep(KeepReason::Holder(holder))) if holder.may_leave => Heading::Passing,
        Some(Stay::Block(BlockReason::Deleting)) | None => Heading::Going,
        Some(_) => Heading::Stuck,
    }
}

type Held<'a> = HashMap<&'a str, Vec<&'a Item>>;

pub fn section(page: &mut Page, summary: &Summary) {
    let stuck = |item: &&Item| matches!(item.outcome, Outcome::Blocked | Outcome::Failed | Outcome::Unconfirmed);
    let mut held = Held::new();
    for item in summary.items.iter().filter(stuck) {
        if let Some(holder) = item.blocked_by.first() {
            held.entry(holder).or_default().push(item);
        }
    }
    let holders: HashSet<&String> = summary.items.iter().flat_map(|item| &item.blocked_by).collect();
    let mut sections: BTreeMap<Heading, BTreeMap<Option<String>, Vec<&Item>>> = BTreeMap::new();
    for root in summary
        .items
        .iter()
        .filter(|item| item.blocked_by.is_empty() && (stuck(item) || holders.contains(&item.resource.id)))
    {
        sections.entry(heading(root)).or_default().entry(reasons::hint(root)).or_default().push(root);
    }
    let mut shown = HashSet::new();
    for (heading, by_hint) in sections {
        page.heading(&heading.to_string());
        for (hint, roots) in by_hint {
            branches(page, &roots, 0, &held, &mut shown);
            hint.iter().for_each(|hint| page.advice("next:", hint));
        }
    }
}

fn branches<'a>(page: &mut Page, items: &[&'a Item], depth: usize, held: &Held<'a>, shown: &mut HashSet<&'a str>) {
    let indent = 2 + 2 * depth;
    page.some(items, indent, |page, &item| {
        if shown.insert(&item.resource.id) {
            let subject = format!("{} {}", item.resource.kind.name, page.title(&item.resource));
            let subject = if depth == 0 { style(subject).yellow().to_string() } else { subject };
            let reason = inert(reasons::reason(item).as_deref().unwrap_or("not tried yet"));
            page.hanging(indent, indent + 4, &format!("{subject}: {reason}"));
            branches(page, held.get(item.resource.id.as_str()).map_or(&[], Vec::as_slice), depth + 1, held, shown);
        }
    });
}
