//! Turns outcomes and events into text, JSON and log lines. Results go to stdout, all else to stderr.

pub mod clusters;
pub mod github;
pub mod graph;
pub mod json;
pub mod metrics;
pub mod progress;
pub mod sweep;
pub mod text;

use std::io::Write;

use console::style;

use crate::outcome::Problem;
use crate::words;

/// A reader that has gone away is no reason to abandon a run, so a failed write is ignored.
pub fn print(text: &str) {
    let mut stdout = std::io::stdout().lock();
    let _ = stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush());
}

pub fn print_aside(text: &str) {
    let _ = std::io::stderr().write_all(text.as_bytes());
}

pub fn print_problem(problem: &Problem) {
    let (message, hint) = (words::inert(&problem.to_string()), words::inert(&problem.hint));
    if progress::logs_as_json() {
        tracing::error!(hint, "{message}");
    } else {
        print_aside(&format!(
            "{} {message}\n {} {hint}\n",
            style("error:").red().bold().for_stderr(),
            style("next:").bold().for_stderr()
        ));
    }
}

pub fn print_warning(warning: &str) {
    let warning = words::inert(warning);
    if progress::logs_as_json() {
        tracing::warn!("{warning}");
    } else {
        print_aside(&format!("{} {warning}\n", style("warning:").yellow().bold().for_stderr()));
    }
}
