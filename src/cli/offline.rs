//! The commands that need no AWS: `iam-policy`, `kinds`, `completions` and `man`.

use std::path::PathBuf;

use clap::CommandFactory;
use serde_json::json;

use super::Cli;
use super::context::Context;
use crate::aws::{kinds, policy};
use crate::kind::{Found, Kind};
use crate::outcome::{Ending, Problem};
use crate::report::{self, json::SCHEMA};
use crate::words;

/// Print the least IAM policy for a run; --only and --skip narrow it
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  teardown iam-policy\n  teardown iam-policy --read-only --only ec2,elb")]
pub struct IamPolicy {
    /// Only what --dry-run, verify, explain and list need
    #[arg(long)]
    read_only: bool,
}

impl IamPolicy {
    pub fn run(self, context: &Context) -> Result<Ending, Problem> {
        report::print(&format!("{:#}\n", policy::document(&context.common.skipped(), self.read_only)));
        Ok(Ending::Clean)
    }
}

/// List the kinds of resource that are covered
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  teardown kinds\n  teardown kinds --only iam,route53 --output json")]
pub struct Kinds {
    /// As a Markdown table
    #[arg(long)]
    markdown: bool,
}

fn found_by(kind: &Kind) -> String {
    match kind.found {
        Found::ByTag => "tag".to_owned(),
        Found::InVpc => "tag or VPC".to_owned(),
        Found::Listed => "listing all".to_owned(),
        Found::OneByOne => "reading each one's tags".to_owned(),
        Found::Under(parent) => format!("its {}", parent.name),
        Found::Searched => "tag search; reported, not deleted".to_owned(),
    }
}

impl Kinds {
    pub fn run(self, context: &Context) -> Result<Ending, Problem> {
        let skipped = context.common.skipped();
        let mut listed: Vec<&Kind> = kinds::all().filter(|kind| !skipped.contains(kind.name)).collect();
        listed.sort_by_key(|kind| (kind.service, kind.name));
        let scope = |kind: &Kind| if kind.global { "account" } else { "region" };
        let mut rows = vec![["kind", "service", "scope", "found by"].map(str::to_owned).to_vec()];
        rows.extend(
            listed.iter().map(|kind| {
                vec![kind.name.to_owned(), kind.service.to_owned(), scope(kind).to_owned(), found_by(kind)]
            }),
        );
        let text = if self.markdown {
            rows.insert(1, vec!["---".to_owned(); 4]);
            rows.iter().map(|row| format!("| {} |\n", row.join(" | "))).collect()
        } else {
            words::table(rows)
        };
        let kinds: Vec<_> = listed
            .iter()
            .map(|kind| json!({"kind": kind.name, "service": kind.service, "scope": scope(kind)}))
            .collect();
        Ok(context.deliver(&json!({"schema": SCHEMA, "kinds": kinds}), &text, &[], Ending::Clean))
    }
}

/// Print a shell's completions
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  teardown completions bash\n  teardown completions zsh")]
pub struct Completions {
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn run(self) -> Result<Ending, Problem> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "teardown", &mut script);
        report::print(&String::from_utf8_lossy(&script));
        Ok(Ending::Clean)
    }
}

/// Write a man page for each command
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  teardown man /usr/local/share/man/man1")]
pub struct Man {
    /// The folder to write them to
    folder: PathBuf,
}

impl Man {
    pub fn run(self) -> Result<Ending, Problem> {
        let written =
            std::fs::create_dir_all(&self.folder).and_then(|()| clap_mangen::generate_to(Cli::command(), &self.folder));
        written.map_err(|error| {
            Problem::usage(format!("cannot write to {}: {error}", self.folder.display()), "name a writable folder")
        })?;
        Ok(Ending::Clean)
    }
}
