//! Lists of resources: each with a note, or one line for each kind.

use std::collections::{BTreeMap, BTreeSet};

use console::{measure_text_width, style};

use super::page::Page;
use super::reasons;
use super::words::{count, inert};
use crate::model::detail::Detail;
use crate::model::kind::Role;
use crate::model::outcome::Item;
use crate::model::relation::Relation;
use crate::model::resource::Resource;
use crate::model::verdict::Evidence;

/// A longer list gets one line for each kind, unless `-v` is given.
pub const LISTED_UP_TO: usize = 8;
/// How wide a kind's line may be in a pipe.
const USUAL_WIDTH: usize = 100;

/// Kinds are listed in this order, so that what a reader cares most about comes first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Group {
    Compute,
    Traffic,
    Identity,
    Other,
    Network,
}

fn group(resource: &Resource) -> Group {
    match (resource.kind.role, resource.kind.service, resource.kind.name) {
        (Role::Instance | Role::ControlPlane | Role::Launcher | Role::Stack, ..) | (_, "eks" | "autoscaling", _) => {
            Group::Compute
        }
        (.., "volume" | "launch-template" | "placement-group" | "dedicated-host") => Group::Compute,
        (Role::Balancing, ..) | (_, "route53", _) => Group::Traffic,
        (_, "iam" | "kms", _) | (.., "key-pair") => Group::Identity,
        (_, "ec2", _) => Group::Network,
        _ => Group::Other,
    }
}

fn by_kind<'a>(items: &[&'a Item]) -> Vec<Vec<&'a Item>> {
    let mut kinds: BTreeMap<_, Vec<&Item>> = BTreeMap::new();
    for item in items {
        // Within a group, what takes longest to delete comes first: the cluster, its nodes, and then their disks.
        let kind = item.resource.kind;
        kinds.entry((group(&item.resource), std::cmp::Reverse(kind.takes), kind.name)).or_default().push(item);
    }
    kinds.into_values().collect()
}

/// Whether it comes and goes with its parent, as a root volume or a VPC's default security group does.
fn is_part(item: &Item) -> bool {
    let resource = &item.resource;
    let dies_with_parent = resource.built_in || resource.links_out(Relation::DiesWith).next().is_some();
    dies_with_parent && !resource.kind.is_machine() && !matches!(item.evidence, Some(Evidence::Given))
}

pub fn evidence(item: &Item) -> String {
    let along = item.resource.stack().filter(|stack| !stack.deletes_unknown.is_empty());
    reasons::evidence(item)
        + &along.map(|stack| format!("; also deletes {}", stack.deletes_unknown.join(", "))).unwrap_or_default()
}

/// An instance's type, with how many have it, and otherwise each one's name.
fn descriptions(items: &[&Item]) -> Vec<String> {
    let mut types: BTreeMap<&str, usize> = BTreeMap::new();
    let mut names = BTreeSet::new();
    for Item { resource, .. } in items {
        match &resource.detail {
            Detail::Instance { instance_type, .. } => *types.entry(instance_type).or_default() += 1,
            _ => drop(names.insert((resource.label().is_none(), inert(resource.label().unwrap_or(&resource.id))))),
        }
    }
    let is_mixed = types.len() > 1;
    let types = types
        .into_iter()
        .map(|(name, number)| inert(&if is_mixed { format!("{name} ({number})") } else { name.to_owned() }));
    types.chain(names.into_iter().map(|(_, name)| name)).collect()
}

impl Page {
    pub fn each(&mut self, items: &[&Item], note: impl Fn(&Item) -> String) {
        for item in by_kind(items).concat() {
            self.entry(2, &item.resource, &note(item));
        }
    }

    /// Data is always listed by id.
    pub fn data(&mut self, items: &[&Item]) {
        let is_verbose = self.layout.verbose;
        self.each(items, |item| {
            let facts = reasons::facts(&item.resource).into_iter();
            facts.chain(is_verbose.then(|| evidence(item))).collect::<Vec<_>>().join(", ")
        });
    }

    pub fn overview(&mut self, items: &[&Item]) {
        self.overview_with(items, evidence);
    }

    pub fn overview_with(&mut self, items: &[&Item], note: impl Fn(&Item) -> String) {
        let (parts, wholes): (Vec<&Item>, Vec<&Item>) = items.iter().partition(|item| is_part(item));
        if self.layout.verbose || wholes.is_empty() {
            return self.each(items, note);
        }
        if wholes.len() <= LISTED_UP_TO {
            self.each(&wholes, note);
        } else {
            let column = wholes.iter().map(|item| item.resource.kind.name.len()).max().unwrap_or(0);
            by_kind(&wholes).iter().for_each(|members| self.kind_line(members, column));
        }
        if !parts.is_empty() {
            self.line(
                2,
                &format!(
                    "Plus {} deleted with these. -v lists every id with its evidence.",
                    count(parts.len(), "part")
                ),
            );
        } else if wholes.len() > LISTED_UP_TO {
            self.line(2, "-v lists every id with its evidence.");
        }
    }

    /// As many whole names as fit on the line. A name that is cut could be mistaken for another.
    fn kind_line(&mut self, members: &[&Item], column: usize) {
        let start = format!("  {:column$} {:>3}  ", style(members[0].resource.kind.name).cyan(), members.len());
        let room = self.layout.width.unwrap_or(USUAL_WIDTH).saturating_sub(measure_text_width(&start));
        let all = descriptions(members);
        let first = |shown: usize| all[..shown].join(", ") + if shown < all.len() { ", ..." } else { "" };
        let fitting = (1..=all.len()).map(first).take_while(|text| measure_text_width(text) <= room + ", ...".len());
        let names = fitting.filter(|text| measure_text_width(text) <= room).last().unwrap_or_default();
        self.text += &format!("{}\n", format!("{start}{names}").trim_end());
    }
}
