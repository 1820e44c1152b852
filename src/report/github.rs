//! A job summary and annotations for GitHub Actions.

use super::digest::{Digest, Line, Run};
use crate::model::outcome::Outcome;
use crate::report::words::{self, inert};

/// GitHub shows ten annotations of a level for each step, and a summary may have 1 MB.
const ANNOTATIONS: usize = 10;
const ROWS: usize = 200;

fn markdown(text: &str) -> String {
    let escape = |letter: char| {
        if letter.is_ascii_punctuation() && letter != '-' {
            format!("&#{};", u32::from(letter))
        } else {
            letter.to_string()
        }
    };
    inert(text).chars().map(escape).collect()
}

/// What is left, after the causes of that.
fn left(digest: &Digest) -> impl Iterator<Item = &Line> {
    let lines = || digest.runs.iter().flat_map(|run| &run.lines);
    let is_stuck = |line: &&Line| matches!(line.outcome, Outcome::Blocked | Outcome::Failed | Outcome::Unconfirmed);
    lines().filter(|line| line.is_root).chain(lines().filter(|line| !line.is_root).filter(is_stuck))
}

/// The first rows, and a line that says how many more there are.
fn first_rows(rows: impl Iterator<Item = String>) -> String {
    let rows: Vec<String> = rows.collect();
    let more = (rows.len() > ROWS).then(|| format!("\nand {} more, which --report lists\n", rows.len() - ROWS));
    rows.into_iter().take(ROWS).chain(more).collect()
}

/// What one run leaves, the commands for that, and its cost.
fn leftovers(run: &Run) -> Option<String> {
    let mut lines = Vec::new();
    if !run.related.is_empty() {
        let named = run.related.iter().take(ANNOTATIONS).map(|it| markdown(it));
        let more = (run.related.len() > ANNOTATIONS).then(|| format!("and {} more", run.related.len() - ANNOTATIONS));
        let all = Vec::from_iter(named.chain(more)).join(", ");
        lines.push(format!("**Related to {}, and left:** {all}", markdown(&run.cluster)));
    }
    lines.extend(run.offers.iter().map(|it| format!("{} <code>{}</code>", markdown(&it.why), markdown(&it.command))));
    lines.extend(run.remark.iter().map(|remark| format!("**{}**", markdown(remark))));
    (!lines.is_empty()).then(|| lines.iter().map(|line| format!("\n{line}\n")).collect())
}

pub fn summary(digest: &Digest) -> String {
    let mut page = format!(
        "### teardown: {}\n\n{}\n\n| cluster | account | region | result | deleted |\n|---|---|---|---|---|\n",
        markdown(digest.result),
        words::run_id()
    );
    page += &first_rows(digest.runs.iter().chain(&digest.spared).map(|run| {
        let deleted = run.lines.iter().filter(|line| line.outcome == Outcome::Deleted).count();
        format!("| {} | {deleted} |\n", [&run.cluster, &run.account, &run.region, run.result].map(markdown).join(" | "))
    }));
    let row =
        |line: &Line| format!("| {} |\n", [line.kind, &line.id, &line.reason, &line.hint].map(markdown).join(" | "));
    let rows = first_rows(left(digest).map(row));
    if !rows.is_empty() {
        page += &format!("\n| left | id | why | next |\n|---|---|---|---|\n{rows}");
    }
    let errors = digest.errors.iter();
    page += &first_rows(errors.map(|it| format!("\n**Error:** {}. {}\n", markdown(&it.message), markdown(&it.hint))));
    page + &first_rows(digest.runs.iter().filter_map(leftovers)) + "\n"
}

pub fn annotations(digest: &Digest) -> String {
    let errors = digest.errors.iter().map(|error| format!("{}; {}", inert(&error.message), inert(&error.hint)));
    let leftovers =
        left(digest).map(|line| format!("{} {} is left: {}", line.kind, inert(&line.id), inert(&line.reason)));
    let mut all: Vec<String> = errors.chain(leftovers).collect();
    if all.len() > ANNOTATIONS {
        let more = all.split_off(ANNOTATIONS - 1).len();
        all.push(format!("and {more} more, which the job's summary lists"));
    }
    all.iter().map(|message| format!("::error title=teardown::{}\n", message.replace('%', "%25"))).collect()
}
