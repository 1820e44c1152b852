//! The JSON document of one run. Fields may be added, never changed.

use std::collections::BTreeSet;

use serde::Serialize;

use super::command::Commands;
use super::errors::{self, ErrorEntry};
use super::offers::{self, OfferEntry};
use super::related::{self, HolderEntry, RelatedEntry};
use super::undo::{self, UndoEntry};
use super::words::cents;
use super::{advice, reasons, words};
use crate::facts::prices;
use crate::model::error::Exit;
use crate::model::outcome::{Change, Item, Outcome, Place, Snapshot, Summary};
use crate::model::resource::Tags;

pub const SCHEMA: u32 = 1;

/// What would act on a terminal or a workflow's log is escaped, which changes nothing for a reader of JSON.
pub fn pretty(document: &impl Serialize) -> String {
    let mut text = String::new();
    for letter in serde_json::to_string_pretty(document).unwrap_or_default().replace("##[", r"#\u0023[").chars() {
        if letter != '\n' && words::acts(letter) {
            text += &format!(r"\u{:04x}", u32::from(letter));
        } else {
            text.push(letter);
        }
    }
    text + "\n"
}

/// These fields of each object in a list, under a row of their names.
pub fn as_csv(list: &serde_json::Value, columns: &[&str]) -> String {
    let cell = |value: &serde_json::Value| match value {
        serde_json::Value::Null => String::new(),
        serde_json::Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    let rows =
        list.as_array().into_iter().flatten().map(|row| columns.iter().map(|&column| cell(&row[column])).collect());
    words::csv([columns.iter().map(|&column| column.to_owned()).collect()].into_iter().chain(rows))
}

pub fn result(exit: Exit) -> &'static str {
    match exit {
        Exit::Clean => "clean",
        Exit::DryRun | Exit::Refused => "planned",
        Exit::Incomplete => "incomplete",
        Exit::Failed => "failed",
        Exit::Interrupted(_) => "interrupted",
    }
}

#[derive(Serialize)]
pub struct Run {
    schema: u32,
    command: &'static str,
    cluster: Option<String>,
    account: Option<String>,
    region: Option<String>,
    #[serde(flatten)]
    pub outcome: RunOutcome,
    preparations: Vec<ChangeEntry>,
    not_checked: Vec<&'static str>,
    warnings: Vec<String>,
    similar_names: Vec<String>,
    found_in_regions: Vec<String>,
    live_owners: Vec<String>,
}

/// The part that a sweep gives for each cluster too.
#[derive(Serialize)]
pub struct RunOutcome {
    result: &'static str,
    pub resources: Vec<ResourceEntry>,
    related: Vec<RelatedEntry>,
    related_hint: Option<String>,
    next: Vec<OfferEntry>,
    decisions: Vec<OfferEntry>,
    permissions: Option<PermissionsEntry>,
    holders: Vec<HolderEntry>,
    snapshots: Vec<SnapshotEntry>,
    undo: Vec<UndoEntry>,
    changes: Vec<ChangeEntry>,
    errors: Vec<ErrorEntry>,
    monthly_usd: Costs,
}

#[derive(Serialize)]
struct PermissionsEntry {
    denied: BTreeSet<String>,
    would_stay: Vec<String>,
    unchecked_services: Vec<&'static str>,
}

#[derive(Serialize)]
struct Costs {
    deleted: f64,
    would_delete: f64,
    related: f64,
    left: f64,
    basis: &'static str,
}

#[derive(Serialize)]
pub struct ResourceEntry {
    pub kind: &'static str,
    pub id: String,
    name: Option<String>,
    pub evidence: String,
    pub outcome: Outcome,
    pub reason: Option<String>,
    pub blocked_by: Vec<String>,
    pub hint: Option<String>,
    foreign: bool,
    data: bool,
    /// Of data, so that one can tell afterwards whose it was.
    #[serde(skip_serializing_if = "Option::is_none")]
    tags: Option<Tags>,
    /// A stack's members of kinds that teardown does not know.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    takes_along: Vec<String>,
}

#[derive(Serialize)]
struct SnapshotEntry {
    id: String,
    volume: String,
    claim: Option<String>,
    complete: bool,
    restore: String,
}

/// Who ran what, and when. Every document of a command that talks to a server has these fields.
#[derive(Serialize)]
pub struct Record {
    pub version: &'static str,
    pub run_id: &'static str,
    pub caller: Option<String>,
    pub started: String,
    pub finished: String,
}

pub fn with_record(document: &serde_json::Value, record: &Record) -> String {
    #[derive(Serialize)]
    struct Both<'a> {
        #[serde(flatten)]
        document: &'a serde_json::Value,
        #[serde(flatten)]
        record: &'a Record,
    }
    if document.get("command").is_some() { pretty(&Both { document, record }) } else { pretty(document) }
}

#[derive(Serialize)]
pub struct ChangeEntry {
    id: String,
    action: &'static str,
    detail: String,
    done: bool,
}

impl Run {
    pub fn new(place: &Place, summary: &Summary) -> Self {
        Self {
            schema: SCHEMA,
            command: place.command,
            cluster: place.cluster.clone(),
            account: place.account.clone(),
            region: place.region.clone(),
            outcome: RunOutcome::new(place, summary),
            preparations: summary.preparations.iter().map(Into::into).collect(),
            not_checked: summary.not_checked.clone(),
            warnings: errors::warnings(summary).iter().map(errors::warning).collect(),
            similar_names: summary.similar_names.clone(),
            found_in_regions: summary.found_elsewhere.clone(),
            live_owners: summary.live_owners.clone(),
        }
    }
}

impl RunOutcome {
    pub fn new(place: &Place, summary: &Summary) -> Self {
        let commands = Commands::new(place, summary);
        let related_hint = related::hint(summary, commands);
        let snapshot = |it: &Snapshot| SnapshotEntry {
            id: it.id.clone(),
            volume: it.volume.clone(),
            claim: it.claim.clone(),
            complete: it.is_complete,
            restore: undo::restore_command(&it.id, &it.disk, commands),
        };
        let cost = |outcome| cents(summary.monthly_usd(outcome));
        Self {
            result: result(summary.exit),
            resources: summary.items.iter().map(|item| ResourceEntry::new(item, summary, commands)).collect(),
            related: related::entries(&summary.related, related_hint.as_ref()),
            related_hint,
            next: offers::next(summary, commands),
            decisions: offers::decisions(summary, commands),
            permissions: summary.permissions.as_ref().map(|it| PermissionsEntry {
                denied: it.denied.iter().map(|failure| errors::denied_action(failure).to_owned()).collect(),
                would_stay: it.would_stay.clone(),
                unchecked_services: it.unchecked.clone(),
            }),
            holders: summary.obstacles.iter().map(Into::into).collect(),
            snapshots: summary.snapshots.iter().map(snapshot).collect(),
            undo: undo::entries(summary, commands),
            changes: summary.changes.iter().map(Into::into).collect(),
            errors: errors::entries(&summary.errors),
            monthly_usd: Costs {
                deleted: cost(Outcome::Deleted),
                would_delete: cost(Outcome::WouldDelete),
                related: cents(summary.related.iter().fold(0.0, |sum, it| sum + it.monthly_usd())),
                left: cents(summary.monthly_usd_own()),
                basis: prices::BASIS,
            },
        }
    }
}

impl ResourceEntry {
    fn new(item: &Item, summary: &Summary, commands: Commands) -> Self {
        Self {
            kind: item.resource.kind.name,
            id: item.resource.id.clone(),
            name: item.resource.label().map(str::to_owned),
            evidence: reasons::evidence(item),
            outcome: item.outcome,
            reason: reasons::reason(item),
            blocked_by: item.blocked_by.clone(),
            hint: advice::hint(item, summary, commands),
            foreign: item.is_foreign(),
            takes_along: item.resource.stack().map(|stack| stack.deletes_unknown.clone()).unwrap_or_default(),
            data: item.is_data,
            tags: (item.is_data && !item.is_foreign()).then(|| item.resource.tags.clone()),
        }
    }
}

impl From<&Change> for ChangeEntry {
    fn from(change: &Change) -> Self {
        let (action, detail) = reasons::deed(&change.deed);
        Self { id: change.id.clone(), action, detail, done: change.done }
    }
}
