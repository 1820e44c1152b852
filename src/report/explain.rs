//! Why one resource is or is not a cluster's, and what holds it.

use std::rc::Rc;

use super::page::{Layout, Page};
use crate::model::marks;

use serde::Serialize;

use super::related;
use super::words::inert;
use super::{Report, digest, json, reasons, text};
use crate::engine::run::View;
use crate::model::inventory::{Idx, Inventory};
use crate::model::kind::Kind;
use crate::model::outcome::{Item, Outcome, Place, Summary};
use crate::model::relation::Relation;
use crate::model::resource::Resource;
use crate::model::target::Reach;

#[derive(Serialize)]
struct Explanation {
    #[serde(flatten)]
    run: json::Run,
    held_by: Vec<String>,
}

/// The first line is the answer, and the rest its details.
fn lay_out(lines: &[String], layout: Layout) -> String {
    let mut page = Page::new(layout);
    for (number, line) in lines.iter().enumerate() {
        page.hanging(if number == 0 { 0 } else { 2 }, 4, &inert(line));
    }
    page.text
}

pub fn missing(place: &Place, mut summary: Summary, kind: &Kind, id: &str) -> Report {
    summary.items.clear();
    let line = format!("{} {id} was not found in {}.", kind.name, text::whereabouts(place));
    let document = Explanation { run: json::Run::new(place, &summary), held_by: Vec::new() };
    Report::new(&summary, &document, vec![digest::Run::new(place, &summary)], inert(&line) + "\n")
}

pub fn unowned(place: &Place, mut summary: Summary, resource: Rc<Resource>, layout: Layout) -> Report {
    let lines = match resource.tag(marks::SNAPSHOT_OF) {
        Some(volume) => {
            let claim = marks::claim_of(&resource).map(|claim| format!(" (claim {claim})")).unwrap_or_default();
            [
                format!(
                    "{resource} is what teardown saved of {volume}{claim}. It belongs to no cluster, so no sweep takes it."
                ),
                format!(
                    "next: restore it with `aws ec2 create-volume --snapshot-id {} --availability-zone ZONE`",
                    resource.id
                ),
            ]
        }
        None => [
            format!("{resource} belongs to no cluster: it has no mark, and is part of nothing that has one."),
            "next: with --cluster NAME, this also tells whether it is related to that cluster".to_owned(),
        ],
    };
    summary.items = vec![Item::new(resource, None, Outcome::Kept)];
    summary.changes.clear();
    let document = Explanation { run: json::Run::new(place, &summary), held_by: Vec::new() };
    Report::new(&summary, &document, vec![digest::Run::new(place, &summary)], lay_out(&lines, layout))
}

pub fn found(place: &Place, mut summary: Summary, view: &View, reach: &Reach, at: Idx, layout: Layout) -> Report {
    let (inventory, claims) = (&view.scan.inventory, &view.verdicts.claims());
    let resource = &inventory[at];
    let listed = summary.items.iter().find(|item| item.resource.id == resource.id).cloned();
    let item = listed.unwrap_or_else(|| Item::new(resource.clone(), None, Outcome::Kept));
    let evidence = if item.is_foreign() { why_foreign(inventory, reach, at) } else { reasons::evidence(&item) };
    let holders: Vec<Idx> = inventory.sources(at, Relation::is_holding).chain(inventory.owners(at)).collect();
    let whose = |holder: Idx| if claims.is_ours(holder) { "the cluster's" } else { "foreign" };

    let belongs = if claims.is_ours(at) { "belongs to" } else { "does not belong to" };
    let mut lines = vec![format!("{resource} {belongs} {}.", place.subject), format!("evidence: {evidence}")];
    lines.push(match (reasons::reason(&item), item.outcome) {
        (_, Outcome::WouldDelete) => "a run would delete it".to_owned(),
        (Some(reason), outcome) => format!("{}: {reason}", <&str>::from(outcome)),
        (None, _) => "a run would leave it alone".to_owned(),
    });
    lines.extend(holders.iter().map(|&holder| format!("held by {} ({})", inventory[holder], whose(holder))));
    lines.extend(reasons::hint(&item).map(|hint| format!("next: {hint}")));

    summary.related.retain(|it| it.contents.iter().chain([&it.resource]).any(|inner| inner.id == resource.id));
    lines.extend(summary.related.iter().map(|it| format!("related: {} {}", it.resource, related::reason(it))));
    summary.items = vec![item];
    summary.changes.retain(|change| change.id == resource.id);
    let mut run = json::Run::new(place, &summary);
    run.outcome.resources.iter_mut().for_each(|entry| entry.evidence.clone_from(&evidence));
    let document = Explanation { run, held_by: holders.iter().map(|&holder| inventory[holder].id.clone()).collect() };
    let text = lay_out(&lines, layout);
    Report::new(&summary, &document, vec![digest::Run::new(place, &summary)], text)
}

fn why_foreign(inventory: &Inventory, reach: &Reach, at: Idx) -> String {
    let resource = &inventory[at];
    match inventory.marks(at).iter().max_by_key(|mark| reach.is_named(&mark.cluster)) {
        Some(mark) if reach.is_named(&mark.cluster) => {
            format!("it has the {}, but belongs with another VPC", reasons::mark(mark, resource))
        }
        Some(mark) => format!("it is marked for cluster {} ({})", mark.cluster, reasons::mark(mark, resource)),
        None => {
            let mentions = resource.tags.iter().find(|(key, value)| {
                reach.names.iter().any(|name| key.contains(name.as_str()) || value.contains(name.as_str()))
            });
            let aside = mentions
                .map(|(key, value)| format!("; the tag {key}={value} is no mark of ownership"))
                .unwrap_or_default();
            format!(
                "it has no mark, and is neither part of something of the cluster's nor plumbing in a VPC that the cluster has to itself{aside}"
            )
        }
    }
}
