//! The arguments of `list` and `sweep`.

use std::path::PathBuf;
use std::time::Duration;

use globset::GlobMatcher;

use crate::input::parse::{self, Meanings};
use crate::input::sweep::{self, Settings};
use crate::rules::shard::Shard;

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Accounts and regions", about = None, long_about = None)]
pub struct Extent {
    /// Cover every enabled region
    #[arg(long)]
    all_regions: bool,
    /// Cover only this account, of those that the roles reach; repeatable
    #[arg(long, value_name = "ID", value_delimiter = ',', value_parser = parse::account)]
    only_account: Vec<String>,
    /// Leave this account out; repeatable
    #[arg(long, value_name = "ID", value_delimiter = ',', value_parser = parse::account)]
    exclude_account: Vec<String>,
    /// Work in every account of the organization, through the role of this name
    #[arg(long, value_name = "NAME", value_parser = parse::word)]
    organization_role: Option<String>,
    /// Take only this share of the account-and-region pairs; I counts from 0
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
}

impl From<Extent> for sweep::Extent {
    fn from(args: Extent) -> Self {
        Self {
            all_regions: args.all_regions,
            only_accounts: args.only_account,
            excluded_accounts: args.exclude_account,
            organization_role: args.organization_role,
            shard: args.shard,
        }
    }
}

/// List every cluster, with its owner, age and estimated cost
#[derive(clap::Args)]
#[command(
    mut_arg("grace", |arg| arg.help("Show what a sweep with this grace period would do")),
    mut_arg("all", |arg| arg.help("List every cluster, which is the default")),
    after_help = "Examples:\n  teardown list --all-regions --sort cost\n  teardown list --match 'ci-*' --older-than 6h\n\nWith --older-than, it also shows what that sweep would do."
)]
pub struct List {
    /// Put the costliest or oldest first, or sort by name
    #[arg(long, value_name = "BY")]
    pub sort: Option<Sort>,
    #[command(flatten)]
    pub policy: Policy,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Sort {
    Cost,
    Age,
    Name,
}

/// Delete every cluster that has expired
#[derive(clap::Args)]
#[command(after_help = "Examples:
  teardown sweep --older-than 6h --match 'ci-*' --dry-run
  teardown sweep --config teardown.toml --yes

It needs --older-than, and --all or a flag that selects or excludes.")]
pub struct Sweep {
    #[command(flatten)]
    pub policy: Policy,
    /// Post each notice to this webhook [env: TEARDOWN_NOTIFY_URL]
    #[arg(long, value_name = "URL", help_heading = "Notices")]
    notify_url: Option<String>,
    /// Run this shell command for each notice, with its JSON on stdin
    #[arg(long, value_name = "COMMAND", value_parser = parse::word, help_heading = "Notices")]
    notify_command: Option<String>,
}

impl From<Sweep> for Settings {
    fn from(args: Sweep) -> Self {
        Self { notify_url: args.notify_url, notify_command: args.notify_command, ..args.policy.into() }
    }
}

/// List what Kubernetes made and no cluster claims
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  teardown orphans\n  teardown orphans --all-regions --output csv")]
pub struct Orphans {
    #[command(flatten)]
    pub extent: Extent,
}

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct Policy {
    /// The age at which a cluster expires, unless it has an expiry date
    #[arg(long, value_name = "DURATION", value_parser = parse::duration)]
    older_than: Option<Duration>,
    /// Take only clusters with this tag; repeatable
    #[arg(long, value_name = "K=V", value_parser = parse::pair)]
    tag: Vec<(String, String)>,
    /// Take only clusters whose name matches
    #[arg(long = "match", id = "match", value_name = "GLOB", value_parser = parse::glob)]
    matching: Vec<GlobMatcher>,
    /// Leave out clusters whose name matches
    #[arg(long, value_name = "GLOB", value_parser = parse::excluded_globs)]
    exclude: Vec<Meanings<GlobMatcher>>,
    /// Leave out clusters with this tag on any resource; repeatable
    #[arg(long, value_name = "K[=V]", value_parser = parse::excluded_tags)]
    exclude_tag: Vec<Meanings<(String, Option<String>)>>,
    /// Take every cluster. A sweep needs this, or a flag that narrows it
    #[arg(long)]
    all: bool,
    /// If more live clusters than this have expired in an account, delete none of them [default: 25]
    #[arg(long, value_name = "N")]
    max_live: Option<usize>,
    /// Include untagged resources that only that cluster used and that are named for it
    #[arg(long)]
    with_related: bool,
    /// Warn the owner, and delete this long after
    #[arg(long, value_name = "DURATION", value_parser = parse::positive_duration, help_heading = "Notices")]
    grace: Option<Duration>,
    /// The tag that names a cluster's owner; repeatable [default: Owner, CreatedBy]
    #[arg(long, value_name = "KEY", value_delimiter = ',', value_parser = parse::word, help_heading = "Notices")]
    owner_tag: Vec<String>,
    /// Read these options from a TOML file
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    #[command(flatten)]
    extent: Extent,
}

impl From<Policy> for Settings {
    fn from(args: Policy) -> Self {
        Self {
            older_than: args.older_than,
            tags: args.tag,
            matching: args.matching,
            excluded: parse::all_meanings(args.exclude),
            excluded_tags: args.exclude_tag,
            all: args.all,
            max_live: args.max_live,
            with_related: args.with_related,
            grace: args.grace,
            owner_keys: args.owner_tag,
            extent: args.extent.into(),
            ..Self::default()
        }
    }
}
