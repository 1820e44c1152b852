//! A notice as the JSON that a chat webhook accepts. `text` is the message, and the other fields are for scripts.

use jiff::Timestamp;
use serde::Serialize;

use super::command::Commands;
use super::undo::{self, UndoEntry};
use super::words::{self, cents, count, inert};
use super::{chains, reasons};
use crate::model::marks;
use crate::model::notice::{Event, ExpiredCluster, Notice};
use crate::model::outcome::{Item, Outcome, Summary};
use crate::model::target::DataPolicy;
use crate::model::verdict::{Reason, Stay};

/// Chat tools cut long messages. The `clusters` field always has them all.
const CLUSTERS_IN_TEXT: usize = 30;
const DATA_IN_TEXT: usize = 5;

#[derive(Serialize)]
pub struct Message {
    pub text: String,
    event: &'static str,
    owner: Option<String>,
    deadline: Option<Timestamp>,
    clusters: Vec<ClusterEntry>,
}

#[derive(Serialize)]
struct ClusterEntry {
    cluster: String,
    account: String,
    region: String,
    estimated_monthly_usd: f64,
    postpone: Option<String>,
    keep: Option<String>,
    /// What will be deleted, or has been.
    data: Vec<DataEntry>,
    /// Why it is stuck.
    reason: Option<String>,
    undo: Vec<UndoEntry>,
    #[serde(skip)]
    dry_run: String,
    #[serde(skip)]
    may_take_data: bool,
}

#[derive(Serialize)]
struct DataEntry {
    kind: &'static str,
    id: String,
    name: Option<String>,
    claim: Option<String>,
    size_gib: Option<i32>,
    /// A snapshot is taken first.
    saved: bool,
}

/// As a code span, in which neither Slack nor Markdown finds markup, a link or a mention.
fn literal(text: &str) -> String {
    let mut text = inert(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('`', "'");
    for mention in ["channel", "here", "everyone", "all"] {
        text = text.replace(&format!("@{mention}"), &format!("@\u{200b}{mention}"));
    }
    format!("`{text}`")
}

fn may_take_data(summary: &Summary) -> bool {
    summary.target.as_ref().is_some_and(|it| matches!(it.data, Some(DataPolicy::Delete | DataPolicy::Purge)))
}

/// Before the delete, that includes the data which only something that may pass holds back.
fn data(summary: &Summary, event: Event) -> Vec<DataEntry> {
    let is_lost = |item: &&Item| match event {
        Event::Expired(_) => item.outcome.is_left() && !matches!(item.stay, Some(Stay::Block(Reason::Undecided(_)))),
        Event::Deleted | Event::Stuck => item.outcome == Outcome::Deleted,
    };
    let is_allowed = |item: &&Item| {
        matches!(item.outcome, Outcome::WouldDelete | Outcome::Deleted)
            || may_take_data(summary)
            || summary.target.as_ref().is_some_and(|it| it.snapshots(&item.resource))
    };
    let entry = |Item { resource, .. }: &Item| DataEntry {
        kind: resource.kind.name,
        id: resource.id.clone(),
        name: resource.label().map(str::to_owned),
        claim: marks::claim_of(resource),
        size_gib: reasons::size_gib(resource),
        saved: summary.target.as_ref().is_some_and(|target| target.snapshots(resource)),
    };
    summary
        .items
        .iter()
        .filter(|item| item.is_data && !item.is_foreign())
        .filter(is_lost)
        .filter(is_allowed)
        .map(entry)
        .collect()
}

fn entry(ExpiredCluster { target, place, monthly_usd, summary }: &ExpiredCluster, event: Event) -> ClusterEntry {
    let (account, commands) = (place.account.clone().unwrap_or_default(), Commands { place, target: None });
    let command = |name, flags| format!("{} --account {account}", commands.about(name, target, flags));
    ClusterEntry {
        cluster: target.names().join(" + "),
        region: place.region.clone().unwrap_or_default(),
        estimated_monthly_usd: cents(if event == Event::Stuck { summary.monthly_usd_own() } else { *monthly_usd }),
        postpone: matches!(event, Event::Expired(_)).then(|| command("expire", &["--in", "7d"])),
        keep: (event != Event::Deleted).then(|| command("keep", &[])),
        dry_run: command("cluster", &["--dry-run"]),
        may_take_data: may_take_data(summary),
        data: data(summary, event),
        reason: if event == Event::Stuck {
            chains::roots(summary)
                .first()
                .map(|root| format!("{}: {}", root.resource, reasons::reason(root).unwrap_or_default()))
        } else {
            None
        },
        undo: undo::entries(summary, commands),
        account,
    }
}

fn data_in_words(all: &[DataEntry]) -> String {
    let one = |it: &DataEntry| {
        let name = literal(it.claim.as_ref().or(it.name.as_ref()).unwrap_or(&it.id));
        let size = it.size_gib.map(|size| format!(" of {size} GiB")).unwrap_or_default();
        format!("{} {name}{size}{}", it.kind, if it.saved { " (saved to a snapshot)" } else { "" })
    };
    let more = (all.len() > DATA_IN_TEXT).then(|| format!("and {} more", all.len() - DATA_IN_TEXT));
    Vec::from_iter(all.iter().take(DATA_IN_TEXT).map(one).chain(more)).join(", ")
}

fn line(it: &ClusterEntry, event: Event) -> String {
    let (name, cost) = (literal(&it.cluster), words::dollars(it.estimated_monthly_usd));
    let mut parts = vec![format!("- {name} in account {}, region {}, about {cost} a month.", it.account, it.region)];
    let verb = if let Event::Expired(_) = event { "will be" } else { "was" };
    parts.push(match &it.data[..] {
        [] if it.may_take_data && it.postpone.is_some() => {
            "It has no data now, and any that it gains will be deleted.".to_owned()
        }
        [] => format!("No data {verb} deleted."),
        all if it.may_take_data && it.postpone.is_some() => {
            format!("This data will be deleted, with any that it gains: {}.", data_in_words(all))
        }
        all => format!("This data {verb} deleted: {}.", data_in_words(all)),
    });
    let own_data = it.undo.iter().filter(|undo| undo.kind != "elastic-ip").take(DATA_IN_TEXT);
    parts.extend(
        own_data.map(|undo| format!("To bring back a {}, {}: {}", undo.kind, undo.limit, literal(&undo.command))),
    );
    parts.extend(it.reason.iter().map(|reason| {
        format!(
            "It is held by {}. For the details and the commands that finish it: {}",
            literal(reason),
            literal(&it.dry_run)
        )
    }));
    parts.extend(it.postpone.iter().map(|command| format!("To postpone: {}", literal(command))));
    parts.extend(it.keep.iter().map(|command| format!("To keep it: {}", literal(command))));
    parts.join(" ")
}

pub fn message(notice: &Notice) -> Message {
    let clusters: Vec<ClusterEntry> = notice.clusters.iter().map(|it| entry(it, notice.event)).collect();
    let whose =
        notice.owner.as_ref().map_or_else(|| "without an owner".to_owned(), |owner| format!("of {}", literal(owner)));
    let (which, run) = (format!("{} {whose}", count(clusters.len(), "expired cluster")), words::run_id());
    let (event, deadline, headline) = match notice.event {
        Event::Expired(time) => {
            ("expired", Some(time), format!("After {}, teardown will delete {which}.", words::time(time)))
        }
        Event::Deleted => ("deleted", None, format!("teardown has deleted {which}. {run}")),
        Event::Stuck => ("stuck", None, format!("teardown cannot finish deleting {which}. {run}")),
    };
    let mut lines = vec![headline];
    lines.extend(clusters.iter().take(CLUSTERS_IN_TEXT).map(|it| line(it, notice.event)));
    if clusters.len() > CLUSTERS_IN_TEXT {
        lines.push(format!("- and {} more, which the sweep's report lists", clusters.len() - CLUSTERS_IN_TEXT));
    }
    let deadline = deadline.map(|time| time.round(jiff::Unit::Second).unwrap_or(time));
    Message { text: lines.join("\n"), event, owner: notice.owner.clone(), deadline, clusters }
}
