//! The arguments of `list` and `sweep`.

use std::path::PathBuf;
use std::time::Duration;

use globset::GlobMatcher;

use crate::commands::list::Order;
use crate::commands::parse::Meanings;
use crate::commands::sweep::Settings;
use crate::commands::{parse, survey};
use crate::rules::shard::Shard;

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Accounts and regions", about = None, long_about = None)]
pub struct Extent {
    /// Every region that the account has enabled
    #[arg(long)]
    all_regions: bool,
    /// Only this account, of those that the roles reach; repeatable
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

impl From<Extent> for survey::Extent {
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

/// List every cluster, with its owner, age, size and estimated cost
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  teardown list\n  teardown list --all-regions --sort cost\n  teardown list --match 'ci-*' --older-than 6h\n\nWith --older-than or --config, it also shows what that sweep would do."
)]
pub struct List {
    /// The order within each account and region: the dearest first, the oldest first, or by name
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

impl From<Sort> for Order {
    fn from(sort: Sort) -> Self {
        match sort {
            Sort::Cost => Self::Cost,
            Sort::Age => Self::Age,
            Sort::Name => Self::Name,
        }
    }
}

/// Remove every cluster that has expired
#[derive(clap::Args)]
#[command(after_help = "Examples:
  teardown sweep --older-than 6h --match 'ci-*' --dry-run
  teardown sweep --older-than 6h --tag purpose=e2e --all-regions --data delete --yes -q
  teardown sweep --config teardown.toml --shard 0/4 --yes")]
pub struct Sweep {
    #[command(flatten)]
    pub policy: Policy,
    /// Post each notice to this Slack-style webhook; with --grace [env: TEARDOWN_NOTIFY_URL]
    #[arg(long, value_name = "URL", help_heading = "Warnings")]
    notify_url: Option<String>,
    /// Run this shell command for each notice, with its JSON on stdin; with --grace
    #[arg(long, value_name = "COMMAND", value_parser = parse::word, help_heading = "Warnings")]
    notify_command: Option<String>,
}

impl From<Sweep> for Settings {
    fn from(args: Sweep) -> Self {
        Self { notify_url: args.notify_url, notify_command: args.notify_command, ..args.policy.into() }
    }
}

/// List what Kubernetes made and no cluster claims, and change nothing
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  teardown orphans\n  teardown orphans --all-regions --output csv")]
pub struct Orphans {
    #[command(flatten)]
    pub extent: Extent,
}

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct Policy {
    /// The age at which a cluster expires, unless its teardown:expires tag says otherwise
    #[arg(long, value_name = "DURATION", value_parser = parse::duration)]
    older_than: Option<Duration>,
    /// Only clusters with this tag on the control plane, the VPC or every instance; repeat to require more
    #[arg(long, value_name = "K=V", value_parser = parse::pair)]
    tag: Vec<(String, String)>,
    /// Only clusters whose name matches; repeatable
    #[arg(long = "match", id = "match", value_name = "GLOB", value_parser = parse::glob)]
    matching: Vec<GlobMatcher>,
    /// Not clusters whose name matches; repeatable
    #[arg(long, value_name = "GLOB", value_parser = parse::excluded_globs)]
    exclude: Vec<Meanings<GlobMatcher>>,
    /// Not clusters with this tag on any resource; repeatable
    #[arg(long, value_name = "K[=V]", value_parser = parse::excluded_tags)]
    exclude_tag: Vec<Meanings<(String, Option<String>)>>,
    /// Consider every cluster
    #[arg(long)]
    all: bool,
    /// If more live clusters than this have expired in an account, remove none of them [default: 25]
    #[arg(long, value_name = "N")]
    max_live: Option<usize>,
    /// Also delete what only that cluster used and is named for it
    #[arg(long)]
    with_related: bool,
    /// Warn an expired cluster's owner, and delete it only this long afterwards
    #[arg(long, value_name = "DURATION", value_parser = parse::positive_duration, help_heading = "Warnings")]
    grace: Option<Duration>,
    /// The tag that names a cluster's owner; repeatable [default: Owner, CreatedBy]
    #[arg(long, value_name = "KEY", value_delimiter = ',', value_parser = parse::word, help_heading = "Warnings")]
    owner_tag: Vec<String>,
    /// Read these options from a file. A flag replaces the file's value, but exclusions add up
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
            excluded_tags: parse::all_meanings(args.exclude_tag),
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
