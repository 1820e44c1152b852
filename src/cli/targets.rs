//! The commands that only say what to take: `vpc`, `security-group`, `resource` and `verify`.

use super::context::Context;
use super::parse::{self, Named};
use super::remove::{Purpose, remove};
use crate::kind::Kind;
use crate::outcome::{Ending, Place, Problem};
use crate::resource::Tags;
use crate::target::{Selector, Target};

/// The flags that say which cluster is meant.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct Which {
    /// The cluster's name or EKS ARN; repeat it for a cluster with two names
    #[arg(long, required = true, value_name = "NAME|ARN", value_parser = parse::cluster)]
    pub id: Vec<Named>,
    /// Only in this VPC, where clusters share a name; repeatable
    #[arg(long, value_name = "ID", value_parser = parse::vpc)]
    pub vpc: Vec<Named>,
    /// What has all of these tags is the cluster's too; repeatable
    #[arg(long, value_name = "K=V", value_parser = parse::pair)]
    pub also_tagged: Vec<(String, String)>,
}

impl Which {
    pub fn resolve(
        &self,
        context: &Context,
        command: &'static str,
        controller_leftovers: bool,
    ) -> Result<(Place, Target), Problem> {
        let also_tagged: Tags = self.also_tagged.iter().cloned().collect();
        if let Some((key, _)) = self.also_tagged.iter().find(|(key, value)| also_tagged.get(key) != Some(value)) {
            return Err(Problem::usage(
                format!("--also-tagged gives {key} two values, and nothing has both"),
                "give each key once",
            ));
        }
        let names: Vec<String> = self.id.iter().map(|named| named.id.clone()).collect();
        let subject = format!(
            "{}cluster {}",
            if controller_leftovers { "what controllers made for " } else { "" },
            names.join(" + ")
        );
        let place = Place {
            cluster: names.first().cloned(),
            ..context.place(command, subject, self.id.iter().chain(&self.vpc))?
        };
        let target = context.target(Selector::Cluster { names, also_tagged, controller_leftovers });
        Ok((place, Target { vpcs: ids(&self.vpc), ..target }))
    }
}

fn ids(named: &[Named]) -> std::collections::BTreeSet<String> {
    named.iter().map(|named| named.id.clone()).collect()
}

/// Remove a VPC and all that is in it, unmarked instances too
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  teardown vpc --id vpc-0123456789abcdef0 --dry-run\n  teardown vpc --id vpc-0123456789abcdef0 --yes"
)]
pub struct Vpc {
    /// The VPC's id
    #[arg(long, value_name = "VPC", value_parser = parse::vpc)]
    id: Named,
}

impl Vpc {
    pub async fn run(self, context: Context) -> Result<Ending, Problem> {
        let place = context.place("vpc", format!("VPC {}", self.id.id), [&self.id])?;
        let target = context.target(Selector::Vpc(self.id.id));
        Ok(remove(context, place, target, Purpose::Remove, &mut ()).await)
    }
}

/// Remove a security group and the interfaces that use it
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  teardown security-group --id sg-0123456789abcdef0\n  teardown security-group --id sg-0123456789abcdef0 --cluster arn:aws:eks:us-west-2:123456789012:cluster/ci-42 --yes"
)]
pub struct SecurityGroup {
    /// The group's id
    #[arg(long, value_name = "SG", value_parser = parse::security_group)]
    id: Named,
    /// Also remove the groups that this cluster's load balancer controller made
    #[arg(long, value_name = "NAME|ARN", value_parser = parse::cluster)]
    cluster: Option<Named>,
    /// Only the controller's groups in this VPC, where clusters share a name; repeatable
    #[arg(long, value_name = "ID", value_parser = parse::vpc, requires = "cluster")]
    vpc: Vec<Named>,
}

impl SecurityGroup {
    pub async fn run(self, context: Context) -> Result<Ending, Problem> {
        let cluster = self.cluster.as_ref().map(|named| named.id.clone());
        let place = context.place(
            "security-group",
            format!("security group {}", self.id.id),
            self.cluster.iter().chain([&self.id]),
        )?;
        let place = Place { cluster: cluster.clone(), ..place };
        let target = Target { vpcs: ids(&self.vpc), ..context.target(Selector::Group { id: self.id.id, cluster }) };
        Ok(remove(context, place, target, Purpose::Remove, &mut ()).await)
    }
}

/// Remove exactly these resources, data included; their holders are named, not removed
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  teardown resource vol-0123456789abcdef0 eipalloc-0123456789abcdef0\n  teardown resource arn:aws:iam::123456789012:role/ci-42-node --yes"
)]
pub struct Resources {
    /// EC2 ids or ARNs
    #[arg(required = true, value_name = "ID|ARN", value_parser = parse::resource)]
    resources: Vec<(&'static Kind, Named)>,
}

impl Resources {
    pub async fn run(self, context: Context) -> Result<Ending, Problem> {
        let subject = match self.resources.as_slice() {
            [(kind, named)] => format!("{} {}", kind.name, named.id),
            several => format!("the set of {} resources", several.len()),
        };
        let place = context.place("resource", subject, self.resources.iter().map(|(_, named)| named))?;
        let target = context
            .target(Selector::Resources(self.resources.into_iter().map(|(kind, named)| (kind, named.id)).collect()));
        Ok(remove(context, place, target, Purpose::Remove, &mut ()).await)
    }
}

/// Say whether anything of a cluster is left, and change nothing
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  teardown verify --id ci-42\n  teardown verify --id ci-42 --data keep --output json"
)]
pub struct Verify {
    #[command(flatten)]
    which: Which,
}

impl Verify {
    pub async fn run(self, context: Context) -> Result<Ending, Problem> {
        let (place, target) = self.which.resolve(&context, "verify", false)?;
        Ok(remove(context, place, target, Purpose::Verify, &mut ()).await)
    }
}
