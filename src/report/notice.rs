//! A notice as the JSON that a chat webhook accepts. `text` is the message, and the other fields are for scripts.

use jiff::Timestamp;
use serde::Serialize;

use super::command::Commands;
use super::words::cents;
use super::words::{self, count, inert};
use crate::model::notice::{ExpiredCluster, Notice};

/// Chat tools cut long messages. The `clusters` field always has them all.
const CLUSTERS_IN_TEXT: usize = 30;

#[derive(Serialize)]
pub struct Message {
    pub text: String,
    owner: Option<String>,
    deadline: Timestamp,
    clusters: Vec<ClusterEntry>,
}

#[derive(Serialize)]
struct ClusterEntry {
    cluster: String,
    account: String,
    region: String,
    estimated_monthly_usd: f64,
    postpone: String,
}

/// As a code span, in which neither Slack nor Markdown finds markup, a link or a mention.
fn literal(text: &str) -> String {
    let mut text = inert(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('`', "'");
    for mention in ["channel", "here", "everyone", "all"] {
        text = text.replace(&format!("@{mention}"), &format!("@\u{200b}{mention}"));
    }
    format!("`{text}`")
}

pub fn message(notice: &Notice) -> Message {
    let entry = |ExpiredCluster { target, place, monthly_usd }: &ExpiredCluster| ClusterEntry {
        cluster: target.names().join(" + "),
        account: place.account.clone().unwrap_or_default(),
        region: place.region.clone().unwrap_or_default(),
        estimated_monthly_usd: cents(*monthly_usd),
        postpone: Commands { place, target: None }.about("expire", target, &["--in", "7d"]),
    };
    let clusters: Vec<ClusterEntry> = notice.clusters.iter().map(entry).collect();
    let whose =
        notice.owner.as_ref().map_or_else(|| "without an owner".to_owned(), |owner| format!("of {}", literal(owner)));
    let (amount, deadline) = (count(clusters.len(), "expired cluster"), words::time(notice.deadline));
    let mut lines = vec![format!("After {deadline}, teardown will delete {amount} {whose}.")];
    for it in clusters.iter().take(CLUSTERS_IN_TEXT) {
        let (name, cost) = (literal(&it.cluster), words::dollars(it.estimated_monthly_usd));
        lines.push(format!(
            "- {name} in account {}, region {}, about {cost} a month. To postpone: {}",
            it.account,
            it.region,
            literal(&it.postpone)
        ));
    }
    if clusters.len() > CLUSTERS_IN_TEXT {
        lines.push(format!("- and {} more, which `teardown list` shows", clusters.len() - CLUSTERS_IN_TEXT));
    }
    Message {
        text: lines.join("\n"),
        owner: notice.owner.clone(),
        deadline: notice.deadline.round(jiff::Unit::Second).unwrap_or(notice.deadline),
        clusters,
    }
}
