//! The rows of `list` and `sweep`, as JSON and as a table.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;

use super::errors::{self, ErrorEntry};
use super::json::{SCHEMA, cents};
use super::page::{Layout, Page};
use super::related::{self, RelatedEntry};
use super::sweep;
use super::{Report, digest};
use crate::aws::prices;
use crate::model::marks;
use crate::model::outcome::Summary;
use crate::model::related::Related;
use crate::report::words::{self, inert};
use crate::rules::clusters::Cluster;
use crate::rules::expiry::{self, Ruling};

const RELATED_NAMED: usize = 3;

#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub account: &'a str,
    pub region: &'a str,
    pub cluster: &'a Cluster,
    /// How many resources its own run found.
    pub found: Option<usize>,
}

#[derive(Serialize)]
pub struct ClusterEntry {
    cluster: String,
    account: String,
    region: String,
    names: Vec<String>,
    vpcs: Vec<String>,
    creator: &'static str,
    live: bool,
    created: Option<Timestamp>,
    age_seconds: Option<u64>,
    resource_count: usize,
    estimated_monthly_usd: f64,
    expires: Option<Timestamp>,
    keep: bool,
}

impl Row<'_> {
    fn age(&self) -> Option<Duration> {
        self.cluster.born().map(|born| Duration::try_from(Timestamp::now().duration_since(born)).unwrap_or_default())
    }

    pub fn entry(&self) -> ClusterEntry {
        let cluster = self.cluster;
        ClusterEntry {
            cluster: cluster.name().to_owned(),
            account: self.account.to_owned(),
            region: self.region.to_owned(),
            names: cluster.target.names().to_vec(),
            vpcs: cluster.vpcs.iter().cloned().collect(),
            creator: cluster.creator(),
            live: cluster.is_live(),
            created: cluster.born(),
            age_seconds: self.age().map(|age| age.as_secs()),
            resource_count: cluster.members.len(),
            estimated_monthly_usd: cents(cluster.monthly_usd()),
            expires: expiry::expires(cluster),
            keep: cluster.kept_by().next().is_some(),
        }
    }

    /// With its VPC, where that alone tells it from a namesake.
    pub fn title(&self) -> String {
        let vpc: String = self.cluster.target.vpcs.iter().map(|vpc| format!(" ({vpc})")).collect();
        inert(&format!("{}{vpc}", self.cluster.target.names().join(" + ")))
    }
}

/// A table for each account and region. Each row's notes follow it, on lines of their own.
pub fn table<'a>(rows: impl IntoIterator<Item = (Row<'a>, Vec<String>)>, layout: Layout) -> String {
    let headings = ["CLUSTER", "CREATOR", "STATE", "AGE", "RESOURCES", "A MONTH"].map(str::to_owned).to_vec();
    type Rows = Vec<Vec<String>>;
    let mut places: BTreeMap<_, (Rows, Rows)> = BTreeMap::new();
    for (row, notes) in rows {
        let (cells, all_notes) =
            places.entry((row.account, row.region)).or_insert_with(|| (vec![headings.clone()], vec![Vec::new()]));
        cells.push(vec![
            row.title(),
            row.cluster.creator().to_owned(),
            if row.cluster.is_live() { "live" } else { "leftovers" }.to_owned(),
            row.age().map_or_else(|| "unknown".to_owned(), words::duration),
            row.found.unwrap_or(row.cluster.members.len()).to_string(),
            words::dollars(row.cluster.monthly_usd()),
        ]);
        all_notes.push(notes);
    }
    let mut page = Page::new(layout);
    for ((account, region), (cells, notes)) in places {
        page.heading(&inert(&format!("Account {account}, region {region}")));
        for (line, notes) in words::table(cells).lines().zip(notes) {
            page.text += &format!("{line}\n");
            notes.iter().for_each(|note| page.hanging(2, 4, &inert(note)));
        }
    }
    page.text
}

/// Where a survey went, in words.
pub fn extent(accounts: &[&str], regions: &[&str]) -> String {
    let some = |noun: &str, names: &[&str]| match names {
        [one] => format!("{noun} {one}"),
        _ => words::count(names.len(), noun),
    };
    format!("{}, {}", some("account", accounts), some("region", regions))
}

/// One cluster of `list`.
pub struct Listed<'a> {
    pub row: Row<'a>,
    pub related: Vec<Related>,
    /// What a sweep with the given policy would make of it.
    pub ruling: Option<&'a Ruling>,
}

impl Listed<'_> {
    fn sweep(&self) -> Option<SweepEntry> {
        let verdict = if matches!(self.ruling?, Ruling::Expired(_)) { "remove" } else { "spare" };
        Some(SweepEntry { verdict, reason: sweep::reason(self.ruling?) })
    }

    fn notes(&self) -> Vec<String> {
        let kept = self.row.cluster.kept_by().next().map(|member| format!("kept: {} on {member}", marks::KEEP));
        let expires = expiry::expires(self.row.cluster).map(|time| format!("expires at {time}"));
        let names: Vec<String> = self.related.iter().take(RELATED_NAMED).map(|it| it.resource.to_string()).collect();
        let more = if self.related.len() > RELATED_NAMED { ", ..." } else { "" };
        let related =
            (!names.is_empty()).then(|| format!("{}: {}{more}", related::extent(&self.related), names.join(", ")));
        let sweep = self.sweep().map(|it| format!("a sweep would {} it: {}", it.verdict, it.reason));
        [sweep, kept, expires, related].into_iter().flatten().collect()
    }
}

#[derive(Serialize)]
struct SweepEntry {
    verdict: &'static str,
    reason: String,
}

#[derive(Serialize)]
struct ListedEntry {
    #[serde(flatten)]
    cluster: ClusterEntry,
    related: Vec<RelatedEntry>,
    sweep: Option<SweepEntry>,
}

#[derive(Serialize)]
struct Totals {
    clusters: usize,
    live: usize,
    resources: usize,
    estimated_monthly_usd: f64,
}

#[derive(Serialize)]
struct List<'a> {
    schema: u32,
    command: &'static str,
    clusters: Vec<ListedEntry>,
    totals: &'a Totals,
    not_checked: &'a [&'static str],
    errors: Vec<ErrorEntry>,
    cost_basis: &'static str,
}

pub fn list(all: Vec<Listed>, summary: &Summary, extent: &str, layout: Layout) -> Report {
    let clusters = || all.iter().map(|listed| listed.row.cluster);
    let totals = Totals {
        clusters: all.len(),
        live: clusters().filter(|cluster| cluster.is_live()).count(),
        resources: clusters().map(|cluster| cluster.members.len()).sum(),
        estimated_monthly_usd: cents(clusters().fold(0.0, |sum, cluster| sum + cluster.monthly_usd())),
    };
    let entry = |it: &Listed| ListedEntry {
        cluster: it.row.entry(),
        related: related::entries(&it.related, Some(it.row.region)),
        sweep: it.sweep(),
    };
    let document = List {
        schema: SCHEMA,
        command: "list",
        clusters: all.iter().map(entry).collect(),
        totals: &totals,
        not_checked: &summary.not_checked,
        errors: errors::entries(&summary.errors),
        cost_basis: prices::BASIS,
    };
    let run = |Listed { row, .. }: &Listed| digest::Run {
        cluster: row.cluster.name().to_owned(),
        account: row.account.to_owned(),
        region: row.region.to_owned(),
        ..digest::Run::default()
    };
    let mut page = Page::new(layout);
    if !all.is_empty() {
        page.text = table(all.iter().map(|listed| (listed.row, listed.notes())), layout) + "\n";
        let (clusters, resources) =
            (words::count(totals.clusters, "cluster"), words::count(totals.resources, "resource"));
        page.line(0, &format!("{clusters} in {extent}, {} live, with {resources}.", totals.live));
        page.line(0, &format!("{} a month ({}).", words::dollars(totals.estimated_monthly_usd), prices::BASIS));
    } else if summary.errors.is_empty() {
        page.line(0, &format!("No cluster found in {extent}."));
    }
    Report::new(summary, &document, all.iter().map(run).collect(), page.text)
}
