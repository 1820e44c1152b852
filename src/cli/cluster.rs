//! The arguments of the commands that are about one cluster.

use std::path::PathBuf;
use std::time::Duration;

use super::inside;
use crate::commands::cluster;
use crate::commands::parse::{self, Named};
use crate::model::kind::Kind;
use crate::rules::guards;

/// The flags that say which cluster is meant.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct Which {
    /// The cluster's name or EKS ARN
    #[arg(value_name = "NAME|ARN", value_parser = parse::cluster, required_unless_present = "id", conflicts_with = "id")]
    pub name: Option<Named>,
    /// The same as a flag; repeat it for a cluster with two names
    #[arg(long, visible_alias = "name", value_name = "NAME|ARN", value_parser = parse::cluster)]
    pub id: Vec<Named>,
    /// Only in this VPC, where clusters share a name; repeatable
    #[arg(long, value_name = "ID", value_parser = parse::vpc)]
    pub vpc: Vec<Named>,
    /// What has all of these tags is the cluster's too; repeatable
    #[arg(long, value_name = "K=V", value_parser = parse::pair)]
    pub also_tagged: Vec<(String, String)>,
}

impl From<Which> for cluster::Which {
    fn from(which: Which) -> Self {
        Self {
            names: which.name.into_iter().chain(which.id).collect(),
            vpcs: which.vpc,
            also_tagged: which.also_tagged,
        }
    }
}

#[derive(clap::Args)]
pub struct Guards {
    /// Refuse a target that lacks this tag; repeatable
    #[arg(long, value_name = "K=V", env = "TEARDOWN_REQUIRE_TAG", value_delimiter = ',', value_parser = parse::pair, help_heading = "Guards")]
    require_tag: Vec<(String, String)>,
    /// Refuse a target that is older than this
    #[arg(long, value_name = "DURATION", env = "TEARDOWN_MAX_AGE", value_parser = parse::duration, help_heading = "Guards")]
    max_age: Option<Duration>,
    /// Exit 2 if nothing is found
    #[arg(long, help_heading = "Guards")]
    must_exist: bool,
}

impl From<Guards> for guards::Guards {
    fn from(given: Guards) -> Self {
        Self { required_tags: given.require_tag, max_age: given.max_age, must_exist: given.must_exist }
    }
}

/// Remove everything that one cluster has in AWS
#[derive(clap::Args)]
#[command(after_help = "Examples:
  teardown cluster ci-42 --dry-run
  teardown cluster ci-42 --with-related --data delete
  teardown cluster --id ci-42 --yes --data delete
  teardown cluster --id arn:aws:eks:us-west-2:123456789012:cluster/ci-42
  teardown cluster --id ci-42 --controller-leftovers --yes")]
pub struct Cluster {
    #[command(flatten)]
    which: Which,
    /// Only what controllers inside the cluster made: balancers, their groups, CNI interfaces, Karpenter's nodes
    #[arg(long)]
    controller_leftovers: bool,
    /// Also remove what the cluster used and that bears its name, if nothing else uses it
    #[arg(long, conflicts_with = "controller_leftovers")]
    with_related: bool,
    /// Exit 3 if anything related remains
    #[arg(long)]
    strict: bool,
    /// Write the plan to this file; without --yes, as a dry run
    #[arg(long, value_name = "FILE", conflicts_with = "plan")]
    save_plan: Option<PathBuf>,
    /// Delete nothing outside this saved plan
    #[arg(long, value_name = "FILE")]
    plan: Option<PathBuf>,
    #[command(flatten)]
    guards: Guards,
    #[command(flatten)]
    inside: inside::Args,
}

impl From<Cluster> for cluster::Request {
    fn from(args: Cluster) -> Self {
        Self {
            which: args.which.into(),
            controller_leftovers: args.controller_leftovers,
            with_related: args.with_related,
            strict: args.strict,
            save_plan: args.save_plan,
            plan: args.plan,
            guards: args.guards.into(),
            inside: args.inside.into(),
        }
    }
}

/// Say whether anything of a cluster is left, and change nothing
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  teardown verify --id ci-42\n  teardown verify --id ci-42 --data keep --output json"
)]
pub struct Verify {
    #[command(flatten)]
    pub which: Which,
    /// Exit 3 if anything related remains
    #[arg(long)]
    pub strict: bool,
}

/// Say whose one resource is, why, and what holds it
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  teardown explain sg-0123456789abcdef0\n  teardown explain vol-0123456789abcdef0 --cluster ci-42 --data delete"
)]
pub struct Explain {
    /// An EC2 id or an ARN
    #[arg(value_name = "ID|ARN", value_parser = parse::resource)]
    pub resource: (&'static Kind, Named),
    /// Judge it for this cluster, and not for the one that it seems to belong to; repeat it for a cluster with two names
    #[arg(long, value_name = "NAME|ARN", value_parser = parse::cluster)]
    pub cluster: Vec<Named>,
    /// Only in this VPC, where clusters share a name; repeatable
    #[arg(long, value_name = "ID", value_parser = parse::vpc)]
    pub vpc: Vec<Named>,
    /// What has all of these tags is the cluster's too; repeatable
    #[arg(long, value_name = "K=V", value_parser = parse::pair)]
    pub also_tagged: Vec<(String, String)>,
}

/// Set a cluster's teardown:expires tag, so that a sweep removes it
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  teardown expire --id ci-42\n  teardown expire --id ci-42 --in 2h")]
pub struct Expire {
    #[command(flatten)]
    pub which: Which,
    /// How long from now
    #[arg(long = "in", value_name = "DURATION", default_value = "0s", value_parser = parse::duration)]
    pub delay: Duration,
    #[command(flatten)]
    pub guards: Guards,
}

/// Set a cluster's teardown:keep tag, so that neither a sweep nor `cluster` removes it
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  teardown keep ci-42\n  teardown keep --id ci-42 --remove --yes")]
pub struct Keep {
    #[command(flatten)]
    pub which: Which,
    /// Lift the tag
    #[arg(long)]
    pub remove: bool,
}
