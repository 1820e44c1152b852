//! The arguments of the commands that are given ids.

use super::cluster::Guards;
use crate::commands::parse::{self, Given, Named};

/// Remove a VPC and all that is in it, unmarked instances too
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  teardown vpc --id vpc-0123456789abcdef0 --dry-run\n  teardown vpc --id vpc-0123456789abcdef0 --yes"
)]
pub struct Vpc {
    /// The VPC's id
    #[arg(value_name = "VPC", value_parser = parse::vpc, required_unless_present = "id", conflicts_with = "id")]
    pub name: Option<Named>,
    /// The same as a flag
    #[arg(long, alias = "name", value_name = "VPC", value_parser = parse::vpc)]
    pub id: Option<Named>,
    #[command(flatten)]
    pub guards: Guards,
}

/// Remove a security group and the interfaces that use it
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  teardown security-group --id sg-0123456789abcdef0\n  teardown security-group --id sg-0123456789abcdef0 --cluster arn:aws:eks:us-west-2:123456789012:cluster/ci-42 --yes"
)]
pub struct SecurityGroup {
    /// The group's id
    #[arg(value_name = "SG", value_parser = parse::security_group, required_unless_present = "id", conflicts_with = "id")]
    pub name: Option<Named>,
    /// The same as a flag
    #[arg(long, alias = "name", value_name = "SG", value_parser = parse::security_group)]
    pub id: Option<Named>,
    /// Also remove the groups that this cluster's load balancer controller made
    #[arg(long, value_name = "NAME|ARN", value_parser = parse::cluster)]
    pub cluster: Option<Named>,
    /// Only the controller's groups in this VPC, where clusters share a name; repeatable
    #[arg(long, value_name = "ID", value_parser = parse::vpc, requires = "cluster")]
    pub vpc: Vec<Named>,
    #[command(flatten)]
    pub guards: Guards,
}

/// Remove exactly these resources, data included unless --data keep; their holders are named, not removed
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  teardown resource vol-0123456789abcdef0 eipalloc-0123456789abcdef0\n  teardown resource arn:aws:iam::123456789012:role/ci-42-node --yes"
)]
pub struct Resources {
    /// Ids, ARNs, or names that a report printed
    #[arg(required = true, value_name = "ID|ARN|NAME", value_parser = parse::resource)]
    pub resources: Vec<Given>,
    /// With a VPC, also remove its subnets, gateways, tables and groups, if nobody else lives there
    #[arg(long)]
    pub with_plumbing: bool,
    #[command(flatten)]
    pub guards: Guards,
}
