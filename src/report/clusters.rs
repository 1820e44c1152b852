//! The rows of `list` and `sweep`, as JSON and as a table.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;

use super::errors::{self, ErrorEntry};
use super::json::SCHEMA;
use super::page::{Layout, Page};
use super::related::{self, RelatedEntry};
use super::rulings;
use super::words::cents;
use super::{Report, digest, reasons};
use crate::engine::sweep::Swept;
use crate::facts::prices;
use crate::model::marks;
use crate::model::outcome::Summary;
use crate::model::related::{Related, monthly_usd as related_cost};
use crate::report::words::{self, inert};
use crate::rules::clusters::Cluster;
use crate::rules::expiry;
use crate::runtime::clock;

const RELATED_NAMED: usize = 3;
const CSV_COLUMNS: [&str; 13] = [
    "account",
    "region",
    "cluster",
    "creator",
    "owner",
    "live",
    "created",
    "expires",
    "due",
    "keep",
    "resource_count",
    "estimated_monthly_usd",
    "total_monthly_usd",
];

#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub account: &'a str,
    pub region: &'a str,
    pub cluster: &'a Cluster,
    pub owner: Option<&'a str>,
}

#[derive(Serialize)]
pub struct ClusterEntry {
    cluster: String,
    account: String,
    region: String,
    names: Vec<String>,
    vpcs: Vec<String>,
    creator: &'static str,
    owner: Option<String>,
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
        self.cluster.born().map(reasons::age)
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
            owner: self.owner.map(str::to_owned),
            live: cluster.is_live(),
            created: cluster.born(),
            age_seconds: self.age().map(|age| age.as_secs()),
            resource_count: cluster.members.len(),
            estimated_monthly_usd: cents(cluster.monthly_usd()),
            expires: expiry::expires(cluster),
            keep: cluster.kept_by().next().is_some(),
        }
    }

    /// With its VPC, where that alone tells it from another cluster with the same name.
    pub fn title(&self) -> String {
        let vpc: String = self.cluster.target.vpcs.iter().map(|vpc| format!(" ({vpc})")).collect();
        inert(&format!("{}{vpc}", self.cluster.target.names().join(" + ")))
    }
}

/// A table for each account and region. Each row has its own first cells, and notes that follow it on lines of their own.
pub fn table<'a>(
    headings: &[&str],
    rows: impl IntoIterator<Item = (Row<'a>, Vec<String>, Vec<String>)>,
    layout: Layout,
) -> Page {
    type Rows = Vec<Vec<String>>;
    let rows: Vec<_> = rows.into_iter().collect();
    let has_owners = rows.iter().any(|(row, ..)| row.owner.is_some());
    let headings = ["CLUSTER"].iter().chain(headings).chain(&["AGE", "$/MONTH"]).chain(has_owners.then_some(&"OWNER"));
    let headings: Vec<String> = headings.map(|&it| it.to_owned()).collect();
    let mut places: BTreeMap<_, (Rows, Rows)> = BTreeMap::new();
    for (row, own_cells, notes) in rows {
        let (cells, all_notes) =
            places.entry((row.account, row.region)).or_insert_with(|| (vec![headings.clone()], vec![Vec::new()]));
        let age = row.age().map_or_else(|| "unknown".to_owned(), words::duration);
        let owner = has_owners.then(|| inert(row.owner.unwrap_or("-")));
        cells.push(
            [row.title()]
                .into_iter()
                .chain(own_cells)
                .chain([age, words::dollars(row.cluster.monthly_usd())])
                .chain(owner)
                .collect(),
        );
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
    page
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
    /// The command that removes it with what is related.
    pub with_related: String,
    /// What a sweep with the given policy would make of it.
    pub swept: Option<&'a Swept>,
    /// The earliest time at which a sweep removes it.
    pub due: Option<Timestamp>,
}

impl Listed<'_> {
    fn sweep(&self) -> Option<SweepEntry> {
        Some(SweepEntry { verdict: rulings::verdict(self.swept?), reason: rulings::reason(&self.swept?.ruling) })
    }

    /// With what `--with-related` would take.
    fn monthly_usd(&self) -> f64 {
        self.row.cluster.monthly_usd() + related_cost(&self.related)
    }

    fn cells(&self) -> Vec<String> {
        let cluster = self.row.cluster;
        let state = if cluster.is_live() { "live" } else { "leftovers" };
        vec![cluster.creator().to_owned(), state.to_owned(), cluster.members.len().to_string()]
    }

    fn notes(&self) -> Vec<String> {
        let kept = self.row.cluster.kept_by().next().map(|member| format!("kept: {} on {member}", marks::KEEP));
        let due = self
            .due
            .filter(|due| *due > clock::now() || self.swept.is_none())
            .map(|time| format!("due: {}", words::time(time)));
        let names: Vec<String> = self.related.iter().take(RELATED_NAMED).map(|it| it.resource.to_string()).collect();
        let unnamed = self.related.len() - names.len();
        let more = if unnamed > 0 { format!(", and {unnamed} more") } else { String::new() };
        let related =
            (!names.is_empty()).then(|| format!("{}: {}{more}", related::extent(&self.related), names.join(", ")));
        let sweep = self.swept.map(|it| format!("{}: {}", rulings::status(it), rulings::reason(&it.ruling)));
        [sweep, self.swept.and_then(|it| rulings::stuck_note(it.summary.as_ref()?)), kept, due, related]
            .into_iter()
            .flatten()
            .collect()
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
    due: Option<Timestamp>,
    related: Vec<RelatedEntry>,
    total_monthly_usd: f64,
    sweep: Option<SweepEntry>,
}

#[derive(Serialize)]
struct Totals {
    clusters: usize,
    live: usize,
    resources: usize,
    estimated_monthly_usd: f64,
    total_monthly_usd: f64,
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

pub fn list(all: Vec<Listed>, summary: &Summary, extent: &str, as_csv: bool, layout: Layout) -> Report {
    let clusters = || all.iter().map(|listed| listed.row.cluster);
    let totals = Totals {
        clusters: all.len(),
        live: clusters().filter(|cluster| cluster.is_live()).count(),
        resources: clusters().map(|cluster| cluster.members.len()).sum(),
        estimated_monthly_usd: cents(clusters().fold(0.0, |sum, cluster| sum + cluster.monthly_usd())),
        total_monthly_usd: cents(all.iter().fold(0.0, |sum, listed| sum + listed.monthly_usd())),
    };
    let entry = |it: &Listed| ListedEntry {
        cluster: it.row.entry(),
        due: it.due.and_then(|due| due.round(jiff::Unit::Second).ok()),
        related: related::entries(&it.related, Some(&it.with_related)),
        total_monthly_usd: cents(it.monthly_usd()),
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
    let run = |listed @ Listed { row, .. }: &Listed| digest::Run {
        running_monthly_usd: cents(listed.monthly_usd()),
        cluster: row.cluster.name().to_owned(),
        account: row.account.to_owned(),
        region: row.region.to_owned(),
        ..digest::Run::default()
    };
    let mut page = Page::new(layout);
    if !all.is_empty() {
        page = table(&["CREATOR", "STATE", "RESOURCES"], all.iter().map(|it| (it.row, it.cells(), it.notes())), layout);
        page.text.push('\n');
        let (clusters, resources) =
            (words::count(totals.clusters, "cluster"), words::count(totals.resources, "resource"));
        page.line(0, &format!("{clusters} in {extent}, {} live, with {resources}.", totals.live));
        let related =
            words::cost(totals.total_monthly_usd - totals.estimated_monthly_usd, ", including $ for related resources");
        page.line(0, &format!("{} a month{related} ({}).", words::dollars(totals.total_monthly_usd), prices::BASIS));
    } else if summary.errors.is_empty() {
        page.line(0, &format!("No cluster found in {extent}."));
    }
    let mut report = Report::new(summary, &document, all.iter().map(run).collect(), page.text);
    if as_csv {
        report.text = super::json::as_csv(&report.json["clusters"], &CSV_COLUMNS);
    }
    report
}
