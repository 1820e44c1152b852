//! A job summary and annotations for GitHub Actions, made from the JSON document.

use serde_json::Value;

use super::metrics::{each, runs};
use crate::words::inert;

/// GitHub shows ten annotations of a level for each step, and a summary may have 1 MB.
const ANNOTATIONS: usize = 10;
const ROWS: usize = 200;

fn text(value: &Value) -> String {
    inert(value.as_str().unwrap_or_default())
}

fn markdown(value: &Value) -> String {
    let escape = |letter: char| {
        if letter.is_ascii_punctuation() && letter != '-' {
            format!("&#{};", u32::from(letter))
        } else {
            letter.to_string()
        }
    };
    text(value).chars().map(escape).collect()
}

fn left(document: &Value) -> impl Iterator<Item = &Value> {
    let resources = runs(document).iter().flat_map(|run| each(run, "resources"));
    resources.filter(|resource| matches!(resource["outcome"].as_str(), Some("blocked" | "failed" | "unconfirmed")))
}

pub fn summary(document: &Value) -> String {
    let mut page = format!(
        "### teardown: {}\n\n| cluster | account | region | result | deleted |\n|---|---|---|---|---|\n",
        markdown(&document["result"])
    );
    for run in runs(document).iter().take(ROWS) {
        let deleted = each(run, "resources").iter().filter(|resource| resource["outcome"] == "deleted").count();
        page += &format!(
            "| {} | {deleted} |\n",
            ["cluster", "account", "region", "result"].map(|field| markdown(&run[field])).join(" | ")
        );
    }
    let row = |resource: &Value| {
        format!("| {} |\n", ["kind", "id", "reason", "hint"].map(|field| markdown(&resource[field])).join(" | "))
    };
    let rows: String = left(document).take(ROWS).map(row).collect();
    if !rows.is_empty() {
        page += &format!("\n| left | id | why | next |\n|---|---|---|---|\n{rows}");
    }
    for error in each(document, "errors").iter().take(ROWS) {
        page += &format!("\n**Error:** {}. {}\n", markdown(&error["message"]), markdown(&error["hint"]));
    }
    page + "\n"
}

pub fn annotations(document: &Value) -> String {
    let errors =
        each(document, "errors").iter().map(|error| format!("{}; {}", text(&error["message"]), text(&error["hint"])));
    let roots = left(document)
        .filter(|resource| each(resource, "blocked_by").is_empty())
        .chain(left(document).filter(|resource| !each(resource, "blocked_by").is_empty()));
    let leftovers = roots.map(|resource| {
        format!("{} {} is left: {}", text(&resource["kind"]), text(&resource["id"]), text(&resource["reason"]))
    });
    errors
        .chain(leftovers)
        .take(ANNOTATIONS)
        .map(|message| format!("::error title=teardown::{}\n", message.replace('%', "%25")))
        .collect()
}
