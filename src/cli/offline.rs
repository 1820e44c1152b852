//! The commands that need no AWS. Completions and man pages are made from clap's own structs.

use std::path::PathBuf;

use clap::ArgGroup;

use crate::model::error::Error;

/// Print the IAM policy that teardown needs
#[derive(clap::Args)]
#[command(
    group = ArgGroup::new("job").args(["read_only", "owner", "controller_leftovers"]),
    group = ArgGroup::new("narrow").args(["least", "owner", "controller_leftovers"]).multiple(true),
    after_help = "Examples:
  teardown iam-policy
  teardown iam-policy --read-only --only ec2,elb
  teardown iam-policy --least --data keep --region us-west-2
  teardown iam-policy --owner --account 123456789012"
)]
pub struct IamPolicy {
    /// Only what --dry-run, verify, explain and list need
    #[arg(long)]
    pub read_only: bool,
    /// Only what a run with these flags needs, in their regions and account. It cannot delete what is kept, or lift a keep
    #[arg(long)]
    pub least: bool,
    /// Like --least, for `cluster --controller-leftovers` alone
    #[arg(long, conflicts_with = "config")]
    pub controller_leftovers: bool,
    /// Like --least, for a cluster's owner, who may only run `expire` and `keep`
    #[arg(long)]
    pub owner: bool,
    /// Allow changing and removing teardown:keep, as `keep --remove` does
    #[arg(long, requires = "narrow", conflicts_with_all = ["read_only", "controller_leftovers"])]
    pub lift_keep: bool,
    /// Print this part of a policy that is too long for one document, counting from 1
    #[arg(long, value_name = "N", requires = "narrow")]
    pub part: Option<usize>,
    /// Take the regions and options from this sweep's config; flags win
    #[arg(long, value_name = "FILE", requires = "narrow")]
    pub config: Option<PathBuf>,
}

/// List the kinds of resource that are covered
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  teardown kinds\n  teardown kinds --only iam,route53 --output json")]
pub struct Kinds {
    /// As a Markdown table
    #[arg(long)]
    pub markdown: bool,
}

/// Print a shell's completions
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  teardown completions bash\n  teardown completions zsh")]
pub struct Completions {
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn run(self) -> String {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut super::command(), "teardown", &mut script);
        String::from_utf8_lossy(&script).into_owned()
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
    pub fn run(self) -> Result<(), Error> {
        let written = std::fs::create_dir_all(&self.folder)
            .and_then(|()| clap_mangen::generate_to(super::command(), &self.folder));
        written.map_err(|error| {
            Error::usage(format!("cannot write to {}: {error}", self.folder.display()), "name a writable folder")
        })?;
        Ok(())
    }
}
