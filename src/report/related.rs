//! Related resources, and what still holds a cluster's network, in words and as JSON.

use serde::Serialize;

use super::command::Commands;
use super::page::Page;
use super::reasons::{connection_of, naming_of};
use super::words::cents;
use super::words::{self, count};
use crate::model::marks;
use crate::model::outcome::{Summary, Why};
use crate::model::related::{Obstacle, OtherUser, Related};

pub fn reason(related: &Related) -> String {
    let other = related.other_user.as_ref().map(|user| match user {
        OtherUser::Resource(user) => format!("also used by {user}"),
        OtherUser::Principal(principal) => format!("also used by {principal}"),
    });
    let signs = related.naming.iter().map(naming_of).chain(related.connection.iter().map(connection_of)).chain(other);
    signs.collect::<Vec<_>>().join("; ")
}

/// The command in `next` that takes what is related.
pub fn hint(summary: &Summary, commands: Commands) -> Option<String> {
    summary.next.iter().find(|next| next.why == Why::Related).map(|next| commands.removing(&next.target))
}

fn has_data(related: &Related) -> bool {
    related.contents.iter().chain([&related.resource]).any(|it| it.is_data())
}

/// Such as `14 related resources, about $33 a month`.
pub fn extent<'a>(all: impl IntoIterator<Item = &'a Related>) -> String {
    let (number, cost) =
        all.into_iter().fold((0, 0.0), |(number, cost), it| (number + 1 + it.contents.len(), cost + it.monthly_usd()));
    count(number, "related resource") + &words::cost(cost, ", about $ a month")
}

pub fn section(page: &mut Page, all: &[Related]) {
    let show = |page: &mut Page, related: &&Related| {
        let contents =
            (!related.contents.is_empty()).then(|| format!("contains {}", count(related.contents.len(), "resource")));
        let cost = (related.monthly_usd() > 0.0).then(|| words::cost(related.monthly_usd(), "$ a month"));
        let owner = marks::owner_of(&related.resource, &marks::OWNER_KEYS).map(|owner| format!("owner {owner}"));
        let notes: Vec<String> = [Some(reason(related)), contents, cost, owner].into_iter().flatten().collect();
        page.entry(2, &related.resource, &notes.join("; "));
    };
    let (used, named): (Vec<&Related>, Vec<&Related>) = all.iter().partition(|it| it.connection.is_some());
    if !used.is_empty() {
        page.heading("Used by the cluster, but not tagged as its own, so not deleted");
        used.iter().for_each(|related| show(page, related));
    }
    if !named.is_empty() {
        page.heading("Has only the cluster's name, so not deleted");
        page.some(&named, 2, show);
    }
}

#[derive(Serialize)]
pub struct RelatedEntry {
    kind: &'static str,
    id: String,
    name: Option<String>,
    signs: Vec<&'static str>,
    reason: String,
    contents: usize,
    monthly_usd: f64,
    data: bool,
    also_used_by: Option<String>,
    hint: Option<String>,
}

/// `hint` is the command that takes those for which `--with-related` is enough.
pub fn entries(all: &[Related], hint: Option<&String>) -> Vec<RelatedEntry> {
    let entry = |related: &Related| RelatedEntry {
        kind: related.resource.kind.name,
        id: related.resource.id.clone(),
        name: related.resource.label().map(str::to_owned),
        signs: related.connection.iter().map(|_| "tied").chain(related.naming.iter().map(|_| "named")).collect(),
        reason: reason(related),
        contents: related.contents.len(),
        monthly_usd: cents(related.monthly_usd()),
        data: has_data(related),
        also_used_by: related.other_user.as_ref().map(|user| match user {
            OtherUser::Resource(user) => user.id.clone(),
            OtherUser::Principal(principal) => principal.clone(),
        }),
        hint: hint.filter(|_| related.goes_with_flag).cloned(),
    };
    all.iter().map(entry).collect()
}

fn whose(obstacle: &Obstacle) -> String {
    match (&obstacle.resource.managed_by, &obstacle.cluster) {
        _ if obstacle.is_own => "the cluster's own".to_owned(),
        (Some(manager), _) => format!("belongs to {}", manager.name),
        (None, Some(cluster)) => format!("belongs to cluster {cluster}"),
        (None, None) => "has no cluster's ownership tag".to_owned(),
    }
}

pub fn obstacles(page: &mut Page, all: &[Obstacle]) {
    if !all.is_empty() {
        page.heading(&format!("Still holding the cluster's subnets and groups: {}", count(all.len(), "resource")));
    }
    for obstacle in all {
        page.entry(2, &obstacle.resource, &format!("{}; holds {}", whose(obstacle), obstacle.held));
    }
}

#[derive(Serialize)]
pub struct HolderEntry {
    kind: &'static str,
    id: String,
    holds: String,
    whose: String,
    foreign: bool,
}

impl From<&Obstacle> for HolderEntry {
    fn from(obstacle: &Obstacle) -> Self {
        let resource = &obstacle.resource;
        Self {
            kind: resource.kind.name,
            id: resource.id.clone(),
            holds: obstacle.held.id.clone(),
            whose: whose(obstacle),
            foreign: !obstacle.is_own,
        }
    }
}
