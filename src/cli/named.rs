//! The arguments of the commands that are given ids.

use super::cluster::Guards;
use crate::input::parse::{self, Given, Named};

/// Delete a VPC and everything in it, untagged instances too
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  teardown vpc vpc-0123456789abcdef0 --dry-run\n  teardown vpc vpc-0123456789abcdef0 --yes"
)]
pub struct Vpc {
    /// The VPC's id
    #[arg(value_name = "VPC", value_parser = parse::vpc, required_unless_present = "id", conflicts_with = "id")]
    pub name: Option<Named>,
    /// The VPC's id, as a flag
    #[arg(long, alias = "name", value_name = "VPC", value_parser = parse::vpc)]
    pub id: Option<Named>,
    #[command(flatten)]
    pub guards: Guards,
}

/// Delete a security group and the interfaces that use it
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  teardown security-group sg-0123456789abcdef0\n  teardown security-group sg-0123456789abcdef0 --cluster ci-42 --yes"
)]
pub struct SecurityGroup {
    /// The group's id
    #[arg(value_name = "SG", value_parser = parse::security_group, required_unless_present = "id", conflicts_with = "id")]
    pub name: Option<Named>,
    /// The group's id, as a flag
    #[arg(long, alias = "name", value_name = "SG", value_parser = parse::security_group)]
    pub id: Option<Named>,
    /// Also delete the groups that this cluster's load balancer controller made
    #[arg(long, value_name = "NAME|ARN", value_parser = parse::cluster)]
    pub cluster: Option<Named>,
    /// Take the controller's groups only in this VPC, if several clusters have the same name; repeatable
    #[arg(long, value_name = "ID", value_parser = parse::vpc, requires = "cluster")]
    pub vpc: Vec<Named>,
    #[command(flatten)]
    pub guards: Guards,
}

/// Delete exactly these resources, even if they hold data
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  teardown resource vol-0123456789abcdef0 eipalloc-0123456789abcdef0\n  teardown resource arn:aws:iam::123456789012:role/ci-42-node --yes"
)]
pub struct Resources {
    /// Ids, ARNs, or names that a report printed
    #[arg(required = true, value_name = "ID|ARN|NAME", value_parser = parse::resource)]
    pub resources: Vec<Given>,
    /// Also delete a VPC's subnets, gateways, route tables and groups, if nothing else uses it
    #[arg(long)]
    pub with_plumbing: bool,
    #[command(flatten)]
    pub guards: Guards,
}
