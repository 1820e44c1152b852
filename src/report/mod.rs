//! Turns outcomes and events into text, JSON and log lines. Results go to stdout, all else to stderr.

mod advice;
mod chains;
pub mod clusters;
pub mod command;
pub mod digest;
pub mod errors;
pub mod explain;
pub mod github;
pub mod graph;
pub mod json;
pub mod kinds;
pub mod kubernetes;
mod lists;
pub mod metrics;
pub mod notice;
pub mod offers;
pub mod orphans;
pub mod page;
pub mod progress;
pub mod question;
pub mod reasons;
pub mod related;
mod rulings;
pub mod stakes;
pub mod sweep;
#[cfg(test)]
mod tests;
pub mod text;
mod undo;
pub mod words;

use std::io::Write;

use console::style;
use serde::Serialize;
use serde_json::Value;

use crate::model::error::{Error, Exit};
use crate::model::outcome::{Place, Summary, Warning};
use digest::Digest;
use errors::ErrorEntry;

/// What a command hands back, in each form that a user can ask for.
pub struct Report {
    pub exit: Exit,
    pub text: String,
    pub json: Value,
    pub digest: Digest,
    pub warnings: Vec<Warning>,
}

impl Report {
    pub fn new(summary: &Summary, document: &impl Serialize, runs: Vec<digest::Run>, text: String) -> Self {
        let digest = Digest {
            result: json::result(summary.exit),
            runs,
            spared: Vec::new(),
            errors: errors::entries(&summary.errors),
            is_of_orphans: false,
        };
        Self {
            exit: summary.exit,
            text,
            json: serde_json::to_value(document).unwrap_or_default(),
            digest,
            warnings: errors::warnings(summary),
        }
    }

    pub fn of_run(place: &Place, summary: &Summary, text: String) -> Self {
        Self::new(summary, &json::Run::new(place, summary), vec![digest::Run::new(place, summary)], text)
    }

    /// The report of two clusters' runs as one. Lists are joined, costs are added, and the worse result stands.
    pub fn join(mut self, other: Self) -> Self {
        fn merge(ours: &mut Value, theirs: Value) {
            match (ours, theirs) {
                (Value::Array(ours), Value::Array(theirs)) => ours.extend(theirs),
                (Value::Object(ours), Value::Object(theirs)) => {
                    theirs.into_iter().for_each(|(key, value)| merge(ours.entry(key).or_insert(Value::Null), value));
                }
                (ours, theirs) if ours.is_f64() => {
                    *ours = words::cents(ours.as_f64().unwrap_or(0.0) + theirs.as_f64().unwrap_or(0.0)).into()
                }
                (ours @ Value::Null, theirs) => *ours = theirs,
                _ => {}
            }
        }
        merge(&mut self.json, other.json);
        self.exit = self.exit.max(other.exit);
        self.digest.result = json::result(self.exit);
        (self.json["result"], self.json["cluster"]) = (self.digest.result.into(), Value::Null);
        self.text = format!("{}\n{}", self.text, other.text);
        self.digest.runs.extend(other.digest.runs);
        self.digest.errors.extend(other.digest.errors);
        self.warnings.extend(other.warnings);
        self
    }
}

/// On a thread of its own, since a pipe that nobody reads would otherwise stop the clock and the signals.
pub async fn print(text: String) -> std::io::Result<()> {
    let write = move || {
        let mut stdout = std::io::stdout().lock();
        stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush())
    };
    tokio::task::spawn_blocking(write).await?
}

pub fn print_aside(text: &str) {
    let _ = std::io::stderr().write_all(text.as_bytes());
}

pub fn print_error(error: &Error) {
    print_entry(&error.into())
}

pub fn print_entry(error: &ErrorEntry) {
    let (message, hint) = (words::inert(&error.to_string()), words::inert(&error.hint));
    if progress::logs_as_json() {
        tracing::error!(hint, "{message}");
    } else {
        print_wrapped(&format!("{} {message}", style("error:").red().bold().for_stderr()));
        print_wrapped(&format!(" {} {hint}", style("next:").bold().for_stderr()));
    }
}

/// As wide as stderr.
pub fn aside_page() -> page::Page {
    page::Page::new(page::Layout {
        verbose: false,
        width: console::Term::stderr().size_checked().map(|(_, columns)| columns.into()),
    })
}

fn print_wrapped(line: &str) {
    let mut page = aside_page();
    page.hanging(0, 7, line);
    print_aside(&page.text);
}

pub fn print_warning(warning: &str) {
    let warning = words::inert(warning);
    if progress::logs_as_json() {
        tracing::warn!("{warning}");
    } else {
        print_wrapped(&format!("{} {warning}", style("warning:").yellow().bold().for_stderr()));
    }
}
