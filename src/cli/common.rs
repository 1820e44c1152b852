//! The flags that every command takes.

use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgAction, ValueEnum};

use crate::input::options::{Options, Output};
use crate::input::parse;
use crate::model::target::DataPolicy;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Common options", about = None, long_about = None)]
pub struct Common {
    /// The AWS region
    #[arg(long, global = true, value_parser = parse::region, value_delimiter = ',')]
    pub region: Vec<String>,
    /// Do not read this region, or those that match a glob such as '*'. Users of IAM there go unchecked; repeatable
    #[arg(long, global = true, value_name = "REGION", value_delimiter = ',', value_parser = parse::region_or_glob)]
    pub exclude_region: Vec<String>,
    /// The AWS profile
    #[arg(long, global = true, value_parser = parse::word)]
    pub profile: Option<String>,
    /// Refuse to run in any other account. For list, orphans and sweep, this is checked before any role is assumed
    #[arg(long, global = true, value_name = "ID", value_parser = parse::account)]
    pub account: Option<String>,
    /// Assume this role. For list, orphans and sweep it is repeatable, and so is --region
    #[arg(long, global = true, value_name = "ARN", value_parser = parse::role_arn)]
    pub role_arn: Vec<String>,
    /// The external id for assuming roles
    #[arg(long, global = true, value_name = "ID", env = "TEARDOWN_EXTERNAL_ID", hide_env_values = true)]
    pub external_id: Option<String>,
    /// The name of an assumed role's session, as CloudTrail shows it [default: teardown]
    #[arg(long, global = true, value_name = "NAME", value_parser = parse::session_name)]
    pub session_name: Option<String>,
    /// Show the plan and change nothing
    #[arg(long, global = true)]
    pub dry_run: bool,
    /// Do not ask before changing anything
    #[arg(long, short, global = true)]
    pub yes: bool,
    /// The time limit for the whole run [default: 60m]
    #[arg(long, global = true, value_name = "DURATION", value_parser = parse::positive_duration)]
    pub timeout: Option<Duration>,
    /// What to do with volumes, buckets, logs, keys and other data. Without it, data stays and the exit code is 3
    #[arg(long, global = true, value_name = "POLICY")]
    pub data: Option<DataPolicy>,
    /// Snapshot each data volume, and delete it once the snapshot is complete
    #[arg(long, global = true)]
    pub snapshot_volumes: bool,
    /// Turn off deletion, termination and stop protection where it blocks a delete
    #[arg(long, global = true)]
    pub disable_protection: bool,
    /// Scan these kinds or services only; `teardown kinds` lists them
    #[arg(long, global = true, value_name = "KINDS", value_delimiter = ',', value_parser = parse::kind_or_service)]
    pub only: Vec<String>,
    /// Do not scan these kinds or services
    #[arg(long, global = true, value_name = "KINDS", value_delimiter = ',', value_parser = parse::kind_or_service)]
    pub skip: Vec<String>,
    /// How long to wait for AWS's lists to catch up before the final check [default: 1s]
    #[arg(long, global = true, value_name = "DURATION", value_parser = parse::duration)]
    pub settle: Option<Duration>,
    /// The format of the result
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
    /// The format of the log on stderr
    #[arg(long, global = true, value_name = "FORMAT", default_value = "text")]
    pub log_format: LogFormat,
    /// List every resource; -vv adds a debug log
    #[arg(long, short, global = true, action = ArgAction::Count, conflicts_with = "quiet")]
    pub verbose: u8,
    /// Print only the result, warnings and errors
    #[arg(long, short, global = true)]
    pub quiet: bool,
}

impl From<Common> for Options {
    fn from(common: Common) -> Self {
        Self {
            regions: common.region,
            excluded_regions: common.exclude_region,
            profile: common.profile,
            account: common.account,
            dry_run: common.dry_run,
            yes: common.yes,
            timeout: common.timeout,
            data: common.data,
            disable_protection: common.disable_protection,
            snapshot_volumes: common.snapshot_volumes,
            role_arns: common.role_arn,
            external_id: common.external_id,
            session_name: common.session_name,
            only: common.only,
            skip: common.skip,
            settle: common.settle,
            output: common.output,
            report: common.report,
            metrics_file: common.metrics_file,
            github_actions: common.github_actions,
            verbose: common.verbose > 0,
            quiet: common.quiet,
            is_one_of_several: false,
        }
    }
}
