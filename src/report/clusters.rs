//! The rows of `list` and `sweep`, as JSON and as a table.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::json::cents;
use crate::census::Cluster;
use crate::words::{self, inert};

pub struct Row<'a> {
    pub account: &'a str,
    pub region: &'a str,
    pub cluster: &'a Cluster,
}

impl Row<'_> {
    fn age(&self) -> Option<Duration> {
        self.cluster.born().map(|born| Duration::try_from(Timestamp::now().duration_since(born)).unwrap_or_default())
    }

    pub fn json(&self) -> Value {
        let cluster = self.cluster;
        json!({
            "cluster": cluster.name(),
            "account": self.account,
            "region": self.region,
            "names": cluster.target.names(),
            "vpcs": cluster.vpcs,
            "creator": cluster.creator(),
            "live": cluster.is_live(),
            "created": cluster.born(),
            "age_seconds": self.age().map(|age| age.as_secs()),
            "resource_count": cluster.members.len(),
            "estimated_monthly_usd": cents(cluster.monthly_usd()),
        })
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
