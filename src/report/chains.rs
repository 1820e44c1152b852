//! What is left, each chain from its root cause, with the next step under it.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::advice::{self, Advice};
use super::command::Commands;
use super::page::Page;
use super::reasons;
use crate::model::marks;
use crate::model::outcome::{Item, Outcome, Summary};
use crate::model::resource::Data;
use crate::model::verdict::{Reason, Stay};

#[derive(PartialEq, Eq, PartialOrd, Ord, strum::Display)]
enum Heading {
    #[strum(to_string = "Data that stays until you decide")]
    Undecided,
    #[strum(to_string = "Cannot be deleted")]
    Stuck,
    #[strum(to_string = "Waiting for AWS to release")]
    Passing,
    #[strum(to_string = "Still being deleted when the run ended")]
    Going,
}

fn heading(root: &Item) -> Heading {
    match &root.stay {
        Some(Stay::Block(Reason::Undecided(_))) => Heading::Undecided,
        Some(Stay::Keep(Reason::Holder(holder))) if holder.may_leave => Heading::Passing,
        Some(Stay::Block(Reason::Deleting)) | None => Heading::Going,
        Some(_) => Heading::Stuck,
    }
}

const DEEPEST_INDENT: usize = 6;

type Held<'a> = HashMap<&'a str, Vec<&'a Item>>;

pub fn section(page: &mut Page, summary: &Summary, commands: Commands) {
    let mut held = Held::new();
    for item in summary.items.iter().filter(|item| is_stuck(item)) {
        if let Some(holder) = item.blocked_by.first() {
            held.entry(holder).or_default().push(item);
        }
    }
    let mut sections: BTreeMap<Heading, BTreeMap<Advice, Vec<&Item>>> = BTreeMap::new();
    for root in roots(summary) {
        // One question about all the data is easier to answer than one for each kind.
        let is_data = matches!(
            root.stay,
            Some(Stay::Block(Reason::Undecided(Data::Live | Data::Retained | Data::PerhapsRetained)))
        );
        let advice = if is_data { Advice::default() } else { advice::of(root, commands) };
        sections.entry(heading(root)).or_default().entry(advice).or_default().push(root);
    }
    let mut shown = HashSet::new();
    for (heading, by_advice) in sections {
        page.heading(&heading.to_string());
        for roots in by_advice.into_values() {
            branches(page, &roots, 0, &held, &mut shown);
            let speaker = roots.iter().max_by_key(|root| root.resource.is_volume());
            speaker.iter().for_each(|root| page.advice(&advice::of(root, commands)));
        }
    }
}

fn is_stuck(item: &Item) -> bool {
    matches!(item.outcome, Outcome::Blocked | Outcome::Failed | Outcome::Unconfirmed)
}

/// The resources that stay for reasons of their own, or hold others.
pub fn roots(summary: &Summary) -> Vec<&Item> {
    let holders: HashSet<&String> = summary.items.iter().flat_map(|item| &item.blocked_by).collect();
    let is_root = |item: &&Item| item.blocked_by.is_empty() && (is_stuck(item) || holders.contains(&item.resource.id));
    summary.items.iter().filter(is_root).collect()
}

fn branches<'a>(page: &mut Page, items: &[&'a Item], depth: usize, held: &Held<'a>, shown: &mut HashSet<&'a str>) {
    for item in items {
        if shown.insert(&item.resource.id) {
            let mut reason = reasons::reason(item).unwrap_or_else(|| "was not tried yet".to_owned());
            if let Some(owner) = marks::owner_of(&item.resource, &marks::OWNER_KEYS).filter(|_| depth == 0) {
                reason += &format!(" (owner {owner})");
            }
            page.entry(2 + 2 * depth.min(DEEPEST_INDENT), &item.resource, &reason);
            branches(page, held.get(item.resource.id.as_str()).map_or(&[], Vec::as_slice), depth + 1, held, shown);
        }
    }
}
