//! Related resources, and what still holds a cluster's network, in words and as JSON.

use std::rc::Rc;

use console::style;
use serde::Serialize;

use super::json::cents;
use super::page::Page;
use super::words::{self, count, inert};
use crate::model::kind::Role;
use crate::model::marks;
use crate::model::related::{Naming, Obstacle, Related, Tie};
use crate::model::resource::{Resource, State};

pub fn tie(tie: &Tie) -> String {
    match tie {
        Tie::UsedBy(user) => format!("used by {user}"),
        Tie::Lent => "marked as shared with the cluster".to_owned(),
        Tie::Holds(inner) => format!("holds {inner}"),
        Tie::Trusts(provider) => format!("trusts {provider}"),
        Tie::LeadsTo(target) => format!("leads to {target}"),
    }
}

pub fn naming(naming: &Naming) -> String {
    match naming {
        Naming::Name(_) => "has the cluster's name".to_owned(),
        Naming::Parameter { key, value } => format!("parameter {key}={value}"),
        Naming::Tag { key, value } => format!("tag {key}={value}"),
    }
}

pub fn reason(related: &Related) -> String {
    let other = related.other_user.as_ref().map(|user| format!("also used by {user}"));
    let signs = related.naming.iter().map(naming).chain(related.tie.iter().map(tie)).chain(other);
    signs.collect::<Vec<_>>().join("; ")
}

fn command<'a>(all: impl Iterator<Item = &'a Related> + Clone, region: Option<&str>) -> Option<String> {
    let ids = all.clone().flat_map(|it| [&it.resource.id].into_iter().chain(&it.companions));
    let ids: Vec<String> = ids.map(|id| words::quoted(id)).collect();
    let data = if all.clone().any(|it| it.keeps_data) { " --data keep" } else { "" };
    let plumbing = all.into_iter().any(|it| it.resource.kind.role == Role::Vpc).then_some(" --with-plumbing");
    let region = region.map(|region| format!(" --region {region}"));
    (!ids.is_empty()).then(|| {
        format!(
            "teardown resource{}{data}{} {}",
            plumbing.unwrap_or_default(),
            region.unwrap_or_default(),
            ids.join(" ")
        )
    })
}

/// Only for those that have both signs: a name alone may be anyone's.
pub fn hint(all: &[Related], region: Option<&str>) -> Option<String> {
    let is_running = |it: &Rc<Resource>| it.state == State::Running && marks::read(it).iter().any(|mark| mark.shared);
    if all.iter().flat_map(|it| it.contents.iter().chain([&it.resource])).any(is_running) {
        return None; // The cluster still runs on them.
    }
    command(all.iter().filter(|it| it.may_be_suggested()), region)
}

/// Such as `14 related resources, an estimated $33 a month`.
pub fn extent(all: &[Related]) -> String {
    let resources = count(all.iter().map(|it| 1 + it.contents.len()).sum(), "related resource");
    resources + &words::cost(all.iter().map(Related::monthly_usd).sum(), ", an estimated $ a month")
}

pub fn section(page: &mut Page, all: &[Related], region: Option<&str>) {
    if all.is_empty() {
        return;
    }
    page.heading(&format!("Not shown to be the cluster's, so left: {}", extent(all)));
    page.some(all, 2, |page, related| {
        let contents = if related.contents.is_empty() {
            String::new()
        } else {
            format!(", with {}", count(related.contents.len(), "resource"))
        };
        let subject = format!("{} {}", style(related.resource.kind.name).cyan(), page.title(&related.resource));
        let cost = words::cost(related.monthly_usd(), ", $ a month");
        page.hanging(2, 6, &format!("{subject}{contents}{cost}: {}", style(inert(&reason(related))).dim()));
    });
    if let Some(command) = hint(all, region) {
        page.advice("next:", "if these are the cluster's alone, remove them with");
        page.command(&command);
    }
    if all.iter().any(|it| it.tie.is_none() && !it.must_stay && it.other_user.is_none()) {
        page.advice("note:", "what has only the name may be anyone's, so no flag takes it; if you know better, use `teardown resource ID`, with --with-plumbing for a VPC");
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

pub fn entries(all: &[Related], region: Option<&str>) -> Vec<RelatedEntry> {
    let has_hints = hint(all, region).is_some();
    let entry = |related: &Related| RelatedEntry {
        kind: related.resource.kind.name,
        id: related.resource.id.clone(),
        name: related.resource.label().map(str::to_owned),
        signs: related.tie.iter().map(|_| "tied").chain(related.naming.iter().map(|_| "named")).collect(),
        reason: reason(related),
        contents: related.contents.len(),
        monthly_usd: cents(related.monthly_usd()),
        data: related.contents.iter().chain([&related.resource]).any(|it| it.data.is_some()),
        also_used_by: related.other_user.as_ref().map(|user| user.id.clone()),
        hint: hint(std::slice::from_ref(related), region).filter(|_| has_hints),
    };
    all.iter().map(entry).collect()
}

fn whose(obstacle: &Obstacle) -> String {
    match (&obstacle.resource.managed_by, &obstacle.cluster) {
        _ if obstacle.is_own => "the cluster's own".to_owned(),
        (Some(manager), _) => format!("belongs to {}", manager.name),
        (None, Some(cluster)) => format!("belongs to cluster {cluster}"),
        (None, None) => "bears no cluster's mark".to_owned(),
    }
}

pub fn obstacles(page: &mut Page, all: &[Obstacle]) {
    if !all.is_empty() {
        page.heading(&format!("Still holding the cluster's subnets and groups: {}", count(all.len(), "resource")));
    }
    page.some(all, 2, |page, obstacle| {
        let subject = format!("{} {}", style(obstacle.resource.kind.name).cyan(), page.title(&obstacle.resource));
        page.hanging(2, 6, &format!("{subject}: {}", inert(&format!("{}; holds {}", whose(obstacle), obstacle.held))));
    });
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
