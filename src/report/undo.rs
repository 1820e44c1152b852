//! What a run has deleted and AWS can still bring back, until when, and with which command.

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::command::Commands;
use super::page::Page;
use super::words::{self, inert};
use crate::model::detail::{Detail, Disk};
use crate::model::marks;
use crate::model::outcome::{Outcome, Summary};
use crate::model::resource::Resource;
use crate::runtime::clock;

#[derive(Serialize)]
pub struct UndoEntry {
    kind: &'static str,
    id: String,
    /// None if there is no fixed time.
    until: Option<Timestamp>,
    /// The end of the chance, in words.
    limit: String,
    command: String,
}

pub fn entries(summary: &Summary, commands: Commands) -> Vec<UndoEntry> {
    let saved = summary.snapshots.iter().filter(|it| it.is_complete).map(|it| UndoEntry {
        kind: "volume",
        id: it.volume.clone(),
        until: None,
        limit: format!("until {} is deleted", it.id),
        command: restore_command(&it.id, &it.disk, commands),
    });
    saved.chain(summary.with(Outcome::Deleted).filter_map(|item| of_deleted(&item.resource, commands))).collect()
}

fn of_deleted(resource: &Resource, commands: Commands) -> Option<UndoEntry> {
    // CloudFormation gives a key as few as 7 days, and a secret none.
    let is_of_a_stack = resource.tag(marks::STACK).is_some();
    let (days, words) = match resource.kind.name {
        "kms-key" => {
            (Some(if is_of_a_stack { 7 } else { 30 }), ["kms", "cancel-key-deletion", "--key-id", &resource.id])
        }
        "secret" if !is_of_a_stack => (Some(30), ["secretsmanager", "restore-secret", "--secret-id", &resource.id]),
        "elastic-ip" => (None, ["ec2", "allocate-address", "--address", resource.aliases.first()?]),
        _ => return None,
    };
    // A day less, since the delete may have been sent long before the run ended.
    let until = days.and_then(|days| clock::now().checked_add(SignedDuration::from_hours(24 * (days - 1))).ok());
    let until = until.and_then(|time| time.round(jiff::Unit::Minute).ok());
    let limit =
        until.map_or_else(|| "until another account gets it".to_owned(), |it| format!("until {}", words::time(it)));
    let command = commands.aws(&words.map(str::to_owned));
    Some(UndoEntry { kind: resource.kind.name, id: resource.id.clone(), until, limit, command })
}

/// Saved volumes have a section of their own.
pub fn section(page: &mut Page, summary: &Summary, commands: Commands) {
    let deleted = summary.with(Outcome::Deleted);
    let all: Vec<_> =
        deleted.filter_map(|item| Some((&item.resource, of_deleted(&item.resource, commands)?))).collect();
    if !all.is_empty() {
        page.heading("Can still be undone");
    }
    for (resource, UndoEntry { limit, command, .. }) in all {
        page.hanging(2, 4, &inert(&format!("{resource}, {limit}:")));
        page.command(&command);
    }
}

pub fn restore_command(snapshot: &str, disk: &Disk, commands: Commands) -> String {
    let [iops, throughput] = [disk.iops, disk.throughput].map(|it| it.map(|it| it.to_string()).unwrap_or_default());
    // A snapshot by version 0.1 has no record of its zone, and any zone will do.
    let first_zone = format!("{}a", commands.place.region.as_deref().unwrap_or_default());
    let flags = [
        ["--snapshot-id", snapshot],
        ["--availability-zone", if disk.zone.is_empty() { &first_zone } else { &disk.zone }],
        ["--volume-type", &disk.volume_type],
        ["--iops", &iops],
        ["--throughput", &throughput],
    ];
    let flags = flags.into_iter().filter(|[_, value]| !value.is_empty()).flatten();
    commands.aws(&["ec2", "create-volume"].into_iter().chain(flags).map(str::to_owned).collect::<Vec<_>>())
}

/// The command that brings back the volume of a snapshot by `--snapshot-volumes`.
pub fn restoring(snapshot: &Resource, commands: Commands) -> Option<String> {
    let Detail::Snapshot { disk, .. } = &snapshot.detail else { return None };
    snapshot.tag(marks::SNAPSHOT_OF).map(|_| restore_command(&snapshot.id, disk, commands))
}

/// The cluster whose volume `--snapshot-volumes` saved in this snapshot.
pub fn cluster_of(snapshot: &Resource) -> Option<&str> {
    if let Detail::Snapshot { cluster, .. } = &snapshot.detail { cluster.as_deref() } else { None }
}
