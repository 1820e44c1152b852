//! What metrics and a workflow's summary tell of any command.

use super::command::Commands;
use super::errors::ErrorEntry;
use super::{advice, json, reasons, words};
use crate::model::outcome::{Outcome, Place, Summary};

pub struct Digest {
    pub result: &'static str,
    /// A sweep's clusters, or the one run.
    pub runs: Vec<Run>,
    pub errors: Vec<ErrorEntry>,
    /// Its runs are regions, and not clusters.
    pub is_of_orphans: bool,
}

#[derive(Default)]
pub struct Run {
    pub cluster: String,
    pub account: String,
    pub region: String,
    pub result: &'static str,
    pub lines: Vec<Line>,
    pub related: Vec<String>,
    pub stopped_monthly_usd: f64,
    /// The cost of what is still there.
    pub running_monthly_usd: f64,
}

pub struct Line {
    pub kind: &'static str,
    pub id: String,
    pub outcome: Outcome,
    pub reason: String,
    pub hint: String,
    /// It stays only because something else does.
    pub is_held: bool,
}

impl Run {
    pub fn new(place: &Place, summary: &Summary) -> Self {
        let lines = summary.items.iter().map(|item| Line {
            kind: item.resource.kind.name,
            id: item.resource.id.clone(),
            outcome: item.outcome,
            reason: reasons::reason(item).unwrap_or_default(),
            hint: advice::hint(item, Commands::new(place, summary)).unwrap_or_default(),
            is_held: !item.blocked_by.is_empty(),
        });
        Self {
            cluster: place.cluster.clone().unwrap_or_default(),
            account: place.account.clone().unwrap_or_default(),
            region: place.region.clone().unwrap_or_default(),
            result: json::result(summary.exit),
            lines: lines.collect(),
            related: summary.related.iter().map(|it| it.resource.to_string()).collect(),
            running_monthly_usd: words::cents(summary.monthly_usd_left()),
            stopped_monthly_usd: words::cents(summary.monthly_usd(Outcome::Deleted)),
        }
    }
}
