//! The flags that every command takes.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgAction, ValueEnum};

use super::parse;
use crate::aws::kinds;
use crate::files;
use crate::kind::{Found, Kind};
use crate::outcome::Problem;
use crate::target::DataPolicy;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Output {
    Text,
    Json,
    /// The dependency graph for Graphviz; with --dry-run
    Dot,
    /// The dependency graph for Mermaid; with --dry-run
    Mermaid,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Common options", about = None, long_about = None)]
pub struct Common {
    /// The AWS region; `list` and `sweep` take several
    #[arg(long, global = true, value_parser = parse::region, value_delimiter = ',')]
    pub region: Vec<String>,
    /// The AWS profile
    #[arg(long, global = true)]
    pub profile: Option<String>,
    /// Refuse to run in any other account
    #[arg(long, global = true, value_name = "ID", value_parser = parse::account)]
    pub account: Option<String>,
    /// Show the plan and change nothing
    #[arg(long, global = true)]
    pub dry_run: bool,
    /// Do not ask before changing anything
    #[arg(long, short, global = true)]
    pub yes: bool,
    /// The limit for the whole run [default: 60m]
    #[arg(long, global = true, value_name = "DURATION", value_parser = parse::positive_duration)]
    pub timeout: Option<Duration>,
    /// What to do with volumes of PersistentVolumes, buckets, file systems, keys, secrets and backups
    #[arg(long, global = true, value_name = "POLICY")]
    pub data: Option<DataPolicy>,
    /// Lift deletion and termination protection
    #[arg(long, global = true)]
    pub disable_protection: bool,
    /// Look at these kinds or services only; `teardown kinds` lists them
    #[arg(long, global = true, value_name = "KINDS", value_delimiter = ',', value_parser = parse::kind_or_service)]
    pub only: Vec<String>,
    /// Do not look at these kinds or services
    #[arg(long, global = true, value_name = "KINDS", value_delimiter = ',', value_parser = parse::kind_or_service)]
    pub skip: Vec<String>,
    /// How far AWS's lists may lag: the last look waits this long after the last machine is gone
    #[arg(long, global = true, value_name = "DURATION", default_value = "1s", value_parser = parse::duration)]
    pub settle: Duration,
    /// The form of the result on stdout
    #[arg(long, short, global = true, value_name = "FORMAT", default_value = "text")]
    pub output: Output,
    /// Also write the JSON result to this file
    #[arg(long, global = true, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// Write Prometheus metrics to this file
    #[arg(long, global = true, value_name = "FILE")]
    pub metrics_file: Option<PathBuf>,
    /// Write a job summary and annotations for GitHub Actions
    #[arg(long, global = true)]
    pub github_actions: bool,
    /// The form of the log on stderr
    #[arg(long, global = true, value_name = "FORMAT", default_value = "text")]
    pub log_format: LogFormat,
    /// List every resource and step; twice for a debug log
    #[arg(long, short, global = true, action = ArgAction::Count, conflicts_with = "quiet")]
    pub verbose: u8,
    /// Print only the result, warnings and errors
    #[arg(long, short, global = true)]
    pub quiet: bool,
}

impl Common {
    /// `draws`: the command has a graph to draw.
    pub fn check(&self, draws: bool) -> Result<(), Problem> {
        if matches!(self.output, Output::Dot | Output::Mermaid) && !(draws && self.dry_run) {
            return Err(Problem::usage(
                "only a plan can be drawn",
                "use --dry-run with cluster, vpc, security-group or resource",
            ));
        }
        self.report.iter().chain(&self.metrics_file).try_for_each(|path| files::check_writable(path))
    }

    pub fn skipped(&self) -> BTreeSet<&'static str> {
        let is_in = |words: &[String], kind: &Kind| words.iter().any(|word| word == kind.name || word == kind.service);
        // A parent's children come and go with it.
        let with_parent = |words: &[String], kind: &Kind| {
            is_in(words, kind) || matches!(kind.found, Found::Under(parent) if is_in(words, parent))
        };
        let left_out =
            |kind: &&Kind| with_parent(&self.skip, kind) || !(self.only.is_empty() || with_parent(&self.only, kind));
        kinds::all().filter(left_out).map(|kind| kind.name).collect()
    }
}
