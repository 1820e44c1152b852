//! What metrics and a workflow's summary tell of any command.

use std::collections::HashSet;

use super::command::Commands;
use super::errors::ErrorEntry;
use super::offers::{self, OfferEntry};
use super::{advice, chains, json, reasons, words};
use crate::model::outcome::{Outcome, Place, Summary};
use crate::model::related;

pub struct Digest {
    pub result: &'static str,
    /// A sweep's clusters, or the one run.
    pub runs: Vec<Run>,
    /// The clusters that a sweep has selected and spared. Of the metrics, they count only for the cost.
    pub spared: Vec<Run>,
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
    /// A last sentence, such as what is left and costs money.
    pub remark: Option<String>,
    pub offers: Vec<OfferEntry>,
    /// The cost of what the cluster still has, and of what `--with-related` would take.
    pub running_monthly_usd: f64,
}

pub struct Line {
    pub kind: &'static str,
    pub id: String,
    pub outcome: Outcome,
    pub reason: String,
    pub hint: String,
    /// It is a first cause of what is left, and may be someone else's.
    pub is_root: bool,
}

impl Run {
    pub fn new(place: &Place, summary: &Summary) -> Self {
        let commands = Commands::new(place, summary);
        let roots: HashSet<&String> = chains::roots(summary).into_iter().map(|item| &item.resource.id).collect();
        let lines = summary.items.iter().map(|item| Line {
            kind: item.resource.kind.name,
            id: item.resource.id.clone(),
            outcome: item.outcome,
            reason: reasons::reason(item).unwrap_or_default(),
            hint: advice::hint(item, summary, commands).unwrap_or_default(),
            is_root: roots.contains(&item.resource.id),
        });
        Self {
            cluster: place.cluster.clone().unwrap_or_default(),
            account: place.account.clone().unwrap_or_default(),
            region: place.region.clone().unwrap_or_default(),
            result: json::result(summary.exit),
            lines: lines.collect(),
            related: summary.related.iter().map(|it| it.resource.to_string()).collect(),
            running_monthly_usd: words::cents(summary.monthly_usd_own() + related::monthly_usd(&summary.related)),
            remark: super::stakes::bill(summary),
            offers: offers::next(summary, commands).into_iter().chain(offers::decisions(summary, commands)).collect(),
            stopped_monthly_usd: words::cents(summary.monthly_usd(Outcome::Deleted)),
        }
    }
}
