//! A sweep's result: the clusters that it acted on, and those that it spared.

use std::time::Duration;

use serde_json::{Value, json};

use super::clusters::{self, Row};
use super::json::SCHEMA;
use super::text::{self, Layout};
use crate::marks;
use crate::outcome::{Ending, Outcome, Place, Summary};
use crate::sweep::Swept;
use crate::sweep::policy::Ruling;
use crate::words;

pub struct Entry<'a> {
    pub account: &'a str,
    pub region: &'a str,
    pub swept: &'a Swept,
}

impl<'a> Entry<'a> {
    fn row(&self) -> Row<'a> {
        Row { account: self.account, region: self.region, cluster: &self.swept.cluster }
    }

    fn place(&self) -> Place {
        Place {
            command: "sweep",
            subject: format!("cluster {}", self.row().title()),
            cluster: Some(self.swept.cluster.name().to_owned()),
            account: Some(self.account.to_owned()),
            region: Some(self.region.to_owned()),
        }
    }

    fn reason(&self) -> String {
        match &self.swept.ruling {
            Ruling::Expired(why) | Ruling::Spared(why) | Ruling::Doubtful(why) => why.clone(),
            Ruling::Undated(_) => format!("undated: it ages from its {} stamp", marks::FIRST_SEEN),
            Ruling::NotSelected => "no longer selected".to_owned(),
        }
    }

    fn verdict(&self) -> String {
        let word = match (&self.swept.summary, &self.swept.ruling) {
            (Some(summary), _) if summary.ending == Ending::Clean => "removed",
            (Some(summary), _) if matches!(summary.ending, Ending::DryRun | Ending::Refused) => "to remove",
            (Some(summary), _) => summary.ending.result(),
            (None, Ruling::Expired(_)) => "to remove",
            (None, _) => "spared",
        };
        format!("{word}: {}", self.reason())
    }
}

/// Adds each cluster's ending, errors and doubts to the sweep's own.
pub fn gather(entries: &[Entry], whole: &mut Summary) {
    for entry in entries {
        let about =
            |text: &str| format!("cluster {} in {} {}: {text}", entry.row().title(), entry.account, entry.region);
        if let Ruling::Doubtful(doubt) = &entry.swept.ruling {
            whole.warnings.push(about(&format!("spared, as {doubt}")));
        }
        let Some(summary) = &entry.swept.summary else { continue };
        whole.ending = whole.ending.max(summary.ending);
        whole.warnings.extend(summary.warnings.clone());
        for problem in &summary.errors {
            whole.add(summary.ending, problem.clone().at(entry.account, Some(entry.region)));
        }
    }
    whole.warnings.sort();
    whole.warnings.dedup();
}

pub fn document(entries: &[Entry], whole: &Summary) -> Value {
    let (mut acted_on, mut spared) = (Vec::new(), Vec::new());
    for entry in entries {
        let mut fields = entry.row().json();
        fields["reason"] = json!(entry.reason());
        let Some(summary) = &entry.swept.summary else {
            spared.push(fields);
            continue;
        };
        let run = super::json::document(&entry.place(), summary);
        for field in ["result", "resources", "changes", "errors", "monthly_usd"] {
            fields[field] = run[field].clone();
        }
        acted_on.push(fields);
    }
    json!({
        "schema": SCHEMA,
        "command": "sweep",
        "result": whole.ending.result(),
        "clusters": acted_on,
        "spared": spared,
        "not_checked": whole.not_checked,
        "errors": whole.errors,
        "warnings": whole.warnings,
    })
}

pub fn table<'a, 'b: 'a>(entries: impl IntoIterator<Item = &'a Entry<'b>>) -> String {
    clusters::table(entries.into_iter().map(|entry| (entry.row(), entry.verdict())), "VERDICT")
}

pub fn text(entries: &[Entry], extent: &str, quiet: bool, took: Duration, layout: Layout) -> String {
    let runs: Vec<(&Entry, &Summary)> =
        entries.iter().filter_map(|entry| Some((entry, entry.swept.summary.as_ref()?))).collect();
    if quiet && runs.is_empty() {
        return String::new();
    }
    let mut page = String::new();
    for (entry, summary) in &runs {
        match summary.ending {
            Ending::DryRun | Ending::Refused if layout.verbose => {
                page += &(text::plan(&entry.place(), summary, "To delete", layout) + "\n")
            }
            Ending::DryRun | Ending::Refused | Ending::Clean => {}
            _ => page += &(text::result(&entry.place(), summary, None, took, layout) + "\n"),
        }
    }
    if !entries.is_empty() {
        page += &(table(entries.iter().filter(|entry| !quiet || entry.swept.summary.is_some())) + "\n");
    }
    let removed = runs.iter().filter(|(_, summary)| summary.ending == Ending::Clean).count();
    let stopped = runs.iter().fold(0.0, |sum, (_, summary)| sum + summary.monthly_usd(Outcome::Deleted));
    let stopped = if stopped > 0.0 {
        format!(" That stops an estimated {} a month.", words::dollars(stopped))
    } else {
        String::new()
    };
    let spared = entries.len() - runs.len();
    page + &format!(
        "{} expired, {removed} removed, {spared} spared in {extent}, in {}.{stopped}\n",
        runs.len(),
        words::duration(took)
    )
}
