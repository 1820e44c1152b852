//! A job summary and annotations for GitHub Actions.

use super::digest::{Digest, Line};
use crate::model::outcome::Outcome;
use crate::report::words::inert;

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

fn left(digest: &Digest) -> impl Iterator<Item = &Line> {
    digest
        .runs
        .iter()
        .flat_map(|run| &run.lines)
        .filter(|line| matches!(line.outcome, Outcome::Blocked | Outcome::Failed | Outcome::Unconfirmed))
}

pub fn summary(digest: &Digest) -> String {
    let mut page = format!(
        "### teardown: {}\n\n| cluster | account | region | result | deleted |\n|---|---|---|---|---|\n",
        markdown(digest.result)
    );
    for run in digest.runs.iter().take(ROWS) {
        let deleted = run.lines.iter().filter(|line| line.outcome == Outcome::Deleted).count();
        page += &format!(
            "| {} | {deleted} |\n",
            [&run.cluster, &run.account, &run.region, run.result].map(markdown).join(" | ")
        );
    }
    let row =
        |line: &Line| format!("| {} |\n", [line.kind, &line.id, &line.reason, &line.hint].map(markdown).join(" | "));
    let rows: String = left(digest).take(ROWS).map(row).collect();
    if !rows.is_empty() {
        page += &format!("\n| left | id | why | next |\n|---|---|---|---|\n{rows}");
    }
    for run in digest.runs.iter().filter(|run| !run.related.is_empty()).take(ROWS) {
        page += &format!(
            "\n**Related to {}, and left:** {}\n",
            markdown(&run.cluster),
            markdown(&run.related.iter().take(ANNOTATIONS).cloned().collect::<Vec<_>>().join(", "))
        );
    }
    for error in digest.errors.iter().take(ROWS) {
        page += &format!("\n**Error:** {}. {}\n", markdown(&error.message), markdown(&error.hint));
    }
    page + "\n"
}

pub fn annotations(digest: &Digest) -> String {
    let errors = digest.errors.iter().map(|error| format!("{}; {}", inert(&error.message), inert(&error.hint)));
    let roots_first = left(digest).filter(|line| !line.is_held).chain(left(digest).filter(|line| line.is_held));
    let leftovers =
        roots_first.map(|line| format!("{} {} is left: {}", line.kind, inert(&line.id), inert(&line.reason)));
    errors
        .chain(leftovers)
        .take(ANNOTATIONS)
        .map(|message| format!("::error title=teardown::{}\n", message.replace('%', "%25")))
        .collect()
}
