//! What a run has deleted and AWS can still bring back, until when, and with which command.

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::command::Commands;
use super::page::Page;
use super::words::{self, inert};
use crate::model::detail::{Detail, Disk, Saved};
use crate::model::kind::Role;
use crate::model::marks;
use crate::model::outcome::{Outcome, Summary};
use crate::model::resource::Resource;
use crate::runtime::clock;

#[derive(Serialize)]
pub struct UndoEntry {
    pub kind: &'static str,
    id: String,
    /// None if there is no fixed time.
    until: Option<Timestamp>,
    /// The end of the chance, in words.
    pub limit: String,
    pub command: String,
}

pub fn entries(summary: &Summary, commands: Commands) -> Vec<UndoEntry> {
    let saved = summary.snapshots.iter().filter(|it| it.is_complete).map(|it| UndoEntry {
        kind: "volume",
        id: it.volume.clone(),
        until: None,
        limit: format!("until {} is deleted", it.id),
        command: restore_command(&it.id, &it.disk, commands),
    });
    saved
        .chain(summary.with(Outcome::Deleted).filter_map(|item| of_deleted(&item.resource, summary, commands)))
        .collect()
}

fn of_deleted(resource: &Resource, summary: &Summary, commands: Commands) -> Option<UndoEntry> {
    let aws = |words: &[&str]| commands.aws(&Vec::from_iter(words.iter().map(|&word| word.to_owned())));
    let id = resource.id.as_str();
    let (days, command) = match (resource.kind.name, &resource.detail) {
        ("kms-key", _) => {
            // CloudFormation may give a key as few as 7 days, and does not tag it as a member.
            let may_be_of_a_stack = summary.items.iter().any(|item| item.resource.kind.role == Role::Stack);
            let steps = ["cancel-key-deletion", "enable-key"].map(|step| aws(&["kms", step, "--key-id", id]));
            (Some(if may_be_of_a_stack { 7 } else { 30 }), steps.join(" && "))
        }
        // CloudFormation deletes a secret at once.
        ("secret", _) if resource.tag(marks::STACK).is_none() => {
            (Some(30), aws(&["secretsmanager", "restore-secret", "--secret-id", id]))
        }
        (_, Detail::Address { border_group }) => {
            let local_zone = border_group.iter().filter(|&group| commands.place.region.as_ref() != Some(group));
            let mut words = vec!["ec2", "allocate-address", "--address", resource.aliases.first()?];
            words.extend(local_zone.flat_map(|group| ["--network-border-group", group]));
            (None, aws(&words))
        }
        _ => return None,
    };
    // A day less, since the delete may have been sent long before the run ended.
    let until = days.and_then(|days| clock::now().checked_add(SignedDuration::from_hours(24 * (days - 1))).ok());
    let until = until.and_then(|time| time.round(jiff::Unit::Minute).ok());
    let limit =
        until.map_or_else(|| "until another account gets it".to_owned(), |it| format!("until {}", words::time(it)));
    Some(UndoEntry { kind: resource.kind.name, id: resource.id.clone(), until, limit, command })
}

/// Saved volumes have a section of their own.
pub fn section(page: &mut Page, summary: &Summary, commands: Commands) {
    let deleted = summary.with(Outcome::Deleted);
    let all: Vec<_> =
        deleted.filter_map(|item| Some((&item.resource, of_deleted(&item.resource, summary, commands)?))).collect();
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
    let Detail::Snapshot(Saved { disk, .. }) = &snapshot.detail else { return None };
    snapshot.tag(marks::SNAPSHOT_OF).map(|_| restore_command(&snapshot.id, disk, commands))
}

/// The cluster whose volume `--snapshot-volumes` saved in this snapshot.
pub fn cluster_of(snapshot: &Resource) -> Option<&str> {
    if let Detail::Snapshot(Saved { cluster, .. }) = &snapshot.detail { cluster.as_deref() } else { None }
}
