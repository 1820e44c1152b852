//! Why one resource is or is not a cluster's, and what holds it.

use std::rc::Rc;

use super::page::{Layout, Page};
use crate::model::marks;

use serde::Serialize;

use super::command::Commands;
use super::related;
use super::words::inert;
use super::{Report, advice, digest, json, offers, reasons, text, undo, words};
use crate::engine::view::View;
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
    owner: Option<String>,
    created: Option<jiff::Timestamp>,
    estimated_monthly_usd: Option<f64>,
    /// These two are of a snapshot by `--snapshot-volumes`.
    saved_from_cluster: Option<String>,
    restore: Option<String>,
}

/// The first line is the answer, and the rest its details.
fn lay_out(lines: &[String], layout: Layout) -> Page {
    let mut page = Page::new(layout);
    for (number, line) in lines.iter().enumerate() {
        page.hanging(if number == 0 { 0 } else { 2 }, 4, &inert(line));
    }
    page
}

pub fn missing(place: &Place, mut summary: Summary, kind: &Kind, id: &str) -> Report {
    summary.items.clear();
    let saved =
        if kind.name == "volume" { " If teardown saved it, `teardown orphans` shows the snapshot." } else { "" };
    let line = format!("{} {id} was not found in {}.{saved}", kind.name, text::whereabouts(place));
    report(place, &summary, json::Run::new(place, &summary), Vec::new(), inert(&line) + "\n")
}

/// Its name, owner, age and cost, and the service behind it.
fn description(resource: &Resource) -> Option<String> {
    let name = resource.label().map(|name| format!("named {name}"));
    let age = resource.created.map(|created| format!("{} old", words::duration(reasons::age(created))));
    let cost = (resource.monthly_usd > 0.0).then(|| words::cost(resource.monthly_usd, "about $ a month"));
    let manager = resource.managed_by.as_ref().map(|manager| format!("belongs to {}", manager.name));
    let facts: Vec<String> =
        name.into_iter().chain(reasons::facts(resource)).chain([age, cost, manager].into_iter().flatten()).collect();
    (!facts.is_empty()).then(|| format!("details: {}", facts.join(", ")))
}

fn report(place: &Place, summary: &Summary, run: json::Run, held_by: Vec<String>, text: String) -> Report {
    let resource = summary.items.first().map(|item| &item.resource);
    let document = Explanation {
        run,
        held_by,
        owner: resource.and_then(|it| marks::owner_of(it, &marks::OWNER_KEYS)).map(str::to_owned),
        created: resource.and_then(|it| it.created),
        estimated_monthly_usd: resource.map(|it| words::cents(it.monthly_usd)),
        saved_from_cluster: resource.and_then(|it| undo::cluster_of(it)).map(str::to_owned),
        restore: resource.and_then(|it| undo::restoring(it, Commands { place, target: None })),
    };
    Report::new(summary, &document, vec![digest::Run::new(place, summary)], text)
}

pub fn unowned(place: &Place, mut summary: Summary, resource: Rc<Resource>, layout: Layout) -> Report {
    let (answer, next) = match resource.tag(marks::SNAPSHOT_OF) {
        Some(volume) => (
            format!("{resource} is what teardown saved of {volume}. It belongs to no cluster, so no sweep takes it."),
            "next: restore the volume with".to_owned(),
        ),
        None => (
            format!("{resource} belongs to no cluster: it has no ownership tag, and is part of nothing that has one."),
            "next: with --cluster NAME, this also tells whether it is related to that cluster".to_owned(),
        ),
    };
    let lines: Vec<String> = [Some(answer), description(&resource), Some(next)].into_iter().flatten().collect();
    let mut page = lay_out(&lines, layout);
    undo::restoring(&resource, Commands { place, target: None }).iter().for_each(|command| page.command(command));
    summary.items = vec![Item::new(resource, None, Outcome::Kept)];
    summary.changes.clear();
    report(place, &summary, json::Run::new(place, &summary), Vec::new(), page.text)
}

/// The offers in `summary` are those that concern this resource.
pub fn found(place: &Place, mut summary: Summary, view: &View, reach: &Reach, at: Idx, layout: Layout) -> Report {
    let (inventory, claims) = (&view.scan.inventory, &view.verdicts.claims());
    let resource = &inventory[at];
    let listed = summary.items.iter().find(|item| item.resource.id == resource.id).cloned();
    let item = listed.unwrap_or_else(|| Item::new(resource.clone(), None, Outcome::Kept));
    let evidence = if item.is_foreign() { why_foreign(inventory, reach, at) } else { reasons::evidence(&item) };
    let holders: Vec<Idx> = inventory.sources(at, Relation::is_holding).chain(inventory.owners(at)).collect();
    let whose = |holder: Idx| if claims.is_ours(holder) { "the cluster's" } else { "not the cluster's" };

    let belongs = if claims.is_ours(at) { "belongs to" } else { "does not belong to" };
    let mut lines = vec![format!("{resource} {belongs} {}.", place.subject)];
    lines.extend(description(resource));
    lines.push(format!("evidence: {evidence}"));
    lines.push(match (reasons::reason(&item), item.outcome) {
        (_, Outcome::WouldDelete) => "a run would delete it".to_owned(),
        (Some(reason), outcome) => format!("{}: {reason}", <&str>::from(outcome)),
        (None, _) => "a run would leave it alone".to_owned(),
    });
    lines.extend(holders.iter().map(|&holder| format!("held by {} ({})", inventory[holder], whose(holder))));
    let held = summary.items.iter().filter(|other| other.blocked_by.contains(&resource.id));
    lines.extend(held.map(|other| format!("blocks the delete of {}", other.resource)));

    summary.related.retain(|it| it.contents.iter().chain([&it.resource]).any(|inner| inner.id == resource.id));
    lines.extend(
        summary.related.iter().map(|it| format!("related to the cluster: {} ({})", it.resource, related::reason(it))),
    );
    let mut page = lay_out(&lines, layout);
    page.advice(&advice::of(&item, Commands::new(place, &summary)));
    offers::section(&mut page, &summary, Commands::new(place, &summary));
    summary.items = vec![item];
    summary.changes.retain(|change| change.id == resource.id);
    let mut run = json::Run::new(place, &summary);
    run.outcome.resources.iter_mut().for_each(|entry| entry.evidence.clone_from(&evidence));
    report(place, &summary, run, holders.iter().map(|&holder| inventory[holder].id.clone()).collect(), page.text)
}

fn why_foreign(inventory: &Inventory, reach: &Reach, at: Idx) -> String {
    let resource = &inventory[at];
    match inventory.marks(at).iter().max_by_key(|mark| reach.is_named(&mark.cluster)) {
        Some(mark) if reach.is_named(&mark.cluster) => {
            format!("it has the {}, but belongs with another VPC", reasons::mark(mark, resource))
        }
        Some(mark) => format!("it is tagged for cluster {} ({})", mark.cluster, reasons::mark(mark, resource)),
        None => {
            let mentions = resource.tags.iter().find(|(key, value)| {
                reach.names.iter().any(|name| key.contains(name.as_str()) || value.contains(name.as_str()))
            });
            let aside = mentions
                .map(|(key, value)| format!("; the tag {key}={value} is not an ownership tag"))
                .unwrap_or_default();
            format!("it has no ownership tag, and is not part of anything that the cluster owns{aside}")
        }
    }
}
