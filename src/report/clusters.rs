//! The rows of `list` and `sweep`, as JSON and as a table.

use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;

use super::errors::{self, ErrorEntry};
use super::json::{SCHEMA, cents};
use super::{Report, digest};
use crate::aws::prices;
use crate::model::outcome::Summary;
use crate::report::words::{self, inert};
use crate::rules::clusters::Cluster;

pub struct Row<'a> {
    pub account: &'a str,
    pub region: &'a str,
    pub cluster: &'a Cluster,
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
        }
    }

    /// With its VPC, where that alone tells it from a namesake.
    pub fn title(&self) -> String {
        let vpc: String = self.cluster.target.vpcs.iter().map(|vpc| format!(" ({vpc})")).collect();
        inert(&format!("{}{vpc}", self.cluster.target.names().join(" + ")))
    }
}

/// Each row comes with a last cell, under `last_heading`.
pub fn table<'a>(rows: impl IntoIterator<Item = (Row<'a>, String)>, last_heading: &str) -> String {
    let headings =
        ["CLUSTER", "ACCOUNT", "REGION", "CREATOR", "STATE", "AGE", "RESOURCES", "EST. A MONTH", last_heading];
    let mut cells = vec![headings.map(str::to_owned).to_vec()];
    cells.extend(rows.into_iter().map(|(row, last)| {
        vec![
            row.title(),
            inert(row.account),
            inert(row.region),
            row.cluster.creator().to_owned(),
            if row.cluster.is_live() { "live" } else { "leftovers" }.to_owned(),
            row.age().map_or_else(|| "unknown".to_owned(), words::duration),
            row.cluster.members.len().to_string(),
            words::dollars(row.cluster.monthly_usd()),
            inert(&last),
        ]
    }));
    words::table(cells)
}

/// Where a survey went, in words.
pub fn extent(accounts: &[&str], regions: &[&str]) -> String {
    let some = |noun: &str, names: &[&str]| match names {
        [one] => format!("{noun} {one}"),
        _ => words::count(names.len(), noun),
    };
    format!("{}, {}", some("account", accounts), some("region", regions))
}

#[derive(Serialize)]
struct List<'a> {
    schema: u32,
    command: &'static str,
    clusters: Vec<ClusterEntry>,
    not_checked: &'a [&'static str],
    errors: Vec<ErrorEntry>,
    cost_basis: &'static str,
}

pub fn list(rows: Vec<Row>, summary: &Summary, extent: &str) -> Report {
    let document = List {
        schema: SCHEMA,
        command: "list",
        clusters: rows.iter().map(Row::entry).collect(),
        not_checked: &summary.not_checked,
        errors: errors::entries(&summary.errors),
        cost_basis: prices::BASIS,
    };
    let run = |row: &Row| digest::Run {
        cluster: row.cluster.name().to_owned(),
        account: row.account.to_owned(),
        region: row.region.to_owned(),
        ..digest::Run::default()
    };
    let runs = rows.iter().map(run).collect();
    let total = words::dollars(rows.iter().fold(0.0, |sum, row| sum + row.cluster.monthly_usd()));
    let text = match rows.len() {
        0 if !summary.errors.is_empty() => String::new(),
        0 => format!("No cluster found in {extent}.\n"),
        count => {
            let table = table(rows.into_iter().map(|row| (row, String::new())), "");
            format!("{table}\n{} in {extent}: {total} a month ({}).\n", words::count(count, "cluster"), prices::BASIS)
        }
    };
    Report::new(summary, &document, runs, text)
}
