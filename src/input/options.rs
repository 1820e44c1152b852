//! The options that every command takes.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use super::parse::Named;
use crate::catalog;
use crate::model::error::Error;
use crate::model::kind::{Found, Kind};
use crate::model::outcome::Place;
use crate::model::regions::ExcludedRegions;
use crate::model::target::DataPolicy;
use crate::runtime::files;

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Output {
    #[default]
    Text,
    Json,
    /// One row for each cluster or orphan; for `list` and `orphans`
    Csv,
    /// The dependency graph for Graphviz; with --dry-run
    Dot,
    /// The dependency graph for Mermaid; with --dry-run
    Mermaid,
}

#[derive(Clone, Default)]
pub struct Options {
    pub regions: Vec<String>,
    pub excluded_regions: Vec<String>,
    pub profile: Option<String>,
    pub account: Option<String>,
    pub dry_run: bool,
    pub yes: bool,
    pub timeout: Option<Duration>,
    pub data: Option<DataPolicy>,
    pub disable_protection: bool,
    pub snapshot_volumes: bool,
    pub role_arns: Vec<String>,
    pub external_id: Option<String>,
    pub session_name: Option<String>,
    pub only: Vec<String>,
    pub skip: Vec<String>,
    pub settle: Option<Duration>,
    pub output: Output,
    pub report: Option<PathBuf>,
    pub metrics_file: Option<PathBuf>,
    pub github_actions: bool,
    pub verbose: bool,
    pub quiet: bool,
    /// Several runs share the terminal, so none draws a live display.
    pub is_one_of_several: bool,
}

const SETTLE: Duration = Duration::from_secs(1);
const CREATION_LAG: Duration = Duration::from_secs(15);

impl Options {
    /// How long lists may lag, and how long they may miss what has just been made.
    pub fn lags(&self) -> (Duration, Duration) {
        let settle = self.settle.unwrap_or(SETTLE);
        (settle, if settle.is_zero() { settle } else { settle.max(CREATION_LAG) })
    }

    pub fn exclusion(&self) -> ExcludedRegions {
        ExcludedRegions { words: self.excluded_regions.clone(), own: self.regions.clone() }
    }

    pub fn session_name(&self) -> &str {
        self.session_name.as_deref().unwrap_or("teardown")
    }

    /// The flags that a printed command repeats, besides `--region`. The external id is left out, as a secret.
    pub fn access(&self, role: Option<&String>) -> Vec<String> {
        let list = |words: &[String]| (!words.is_empty()).then(|| words.join(","));
        let flags = [
            ("--profile", self.profile.clone()),
            ("--role-arn", role.cloned()),
            ("--only", list(&self.only)),
            ("--skip", list(&self.skip)),
            ("--exclude-region", list(&self.excluded_regions)),
        ];
        flags.into_iter().filter_map(|(flag, value)| Some([flag.to_owned(), value?])).flatten().collect()
    }

    /// The one region and account that the flags and the ARNs agree on.
    pub fn place<'a>(
        &self,
        command: &'static str,
        subject: String,
        named: impl IntoIterator<Item = &'a Named>,
    ) -> Result<Place, Error> {
        let (mut regions, mut accounts) = (self.regions.clone(), Vec::new());
        for named in named {
            regions.extend(named.region.clone());
            accounts.extend(named.account.clone());
        }
        let one = |mut values: Vec<String>, noun: &str| {
            values.sort();
            values.dedup();
            match values.len() {
                0 | 1 => Ok(values.pop()),
                _ => Err(Error::usage(
                    format!("more than one {noun} is given: {}", values.join(", ")),
                    format!("give one {noun}; an ARN brings its own"),
                )),
            }
        };
        Ok(Place {
            command,
            subject,
            cluster: None,
            max_age: None,
            access: self.access(self.role_arns.first()),
            region: one(regions, "region")?,
            account: one(accounts, "account")?,
        })
    }

    /// `draws`: the command has a graph to draw. `lists`: it has rows for a CSV.
    pub fn check(&self, draws: bool, lists: bool) -> Result<(), Error> {
        if self.output == Output::Csv && !lists {
            return Err(Error::usage("only `list` and `orphans` print CSV", "use --output json"));
        }
        if matches!(self.output, Output::Dot | Output::Mermaid) && !(draws && self.dry_run) {
            return Err(Error::usage(
                "only a plan can be drawn",
                "use --dry-run with cluster, vpc, security-group or resource",
            ));
        }
        self.check_data()?;
        self.report.iter().chain(&self.metrics_file).try_for_each(|path| files::check_writable(path))
    }

    pub fn check_data(&self) -> Result<(), Error> {
        if self.snapshot_volumes && self.data == Some(DataPolicy::Keep) {
            return Err(Error::usage(
                "--snapshot-volumes deletes the volumes that it saves, and --data keep forbids that",
                "leave one of the two out",
            ));
        }
        Ok(())
    }

    pub fn skipped(&self) -> BTreeSet<&'static str> {
        let is_in = |words: &[String], kind: &Kind| words.iter().any(|word| word == kind.name || word == kind.service);
        // A parent's children come and go with it.
        let with_parent = |words: &[String], kind: &Kind| {
            is_in(words, kind) || matches!(kind.found, Found::Under(parent) if is_in(words, parent))
        };
        let left_out =
            |kind: &&Kind| with_parent(&self.skip, kind) || !(self.only.is_empty() || with_parent(&self.only, kind));
        catalog::all().filter(left_out).map(|kind| kind.name).collect()
    }
}
