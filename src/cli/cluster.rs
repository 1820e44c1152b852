//! The arguments of the commands that are about one cluster.

use std::path::PathBuf;
use std::time::Duration;

use super::inside;
use crate::input::parse::{self, Given, Named};
use crate::model::error::Error;
use crate::rules::guards;

/// The flags that say which cluster is meant.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct Which {
    /// The cluster's name or EKS ARN
    #[arg(value_name = "NAME|ARN", value_parser = parse::cluster, required_unless_present = "id", conflicts_with = "id")]
    pub name: Option<Named>,
    /// The cluster's name or EKS ARN, as a flag. Repeat it for a cluster with two names
    #[arg(long, visible_alias = "name", value_name = "NAME|ARN", value_parser = parse::cluster)]
    pub id: Vec<Named>,
    /// Take only the cluster in this VPC, if several have the same name; repeatable
    #[arg(long, value_name = "ID", value_parser = parse::vpc)]
    pub vpc: Vec<Named>,
    /// What has this tag is the cluster's too, as with Terraform's default_tags. Use one that only this cluster has; repeatable, and all must match
    #[arg(long, value_name = "K=V", value_parser = parse::pair)]
    pub also_tagged: Vec<(String, String)>,
}

#[derive(clap::Args)]
pub struct Guards {
    /// Refuse a target that lacks this tag; repeatable, and added to TEARDOWN_REQUIRE_TAG
    #[arg(long, value_name = "K=V", value_delimiter = ',', value_parser = parse::pair, help_heading = "Guards")]
    require_tag: Vec<(String, String)>,
    /// Refuse a target that is older than this, or than TEARDOWN_MAX_AGE
    #[arg(long, value_name = "DURATION", value_parser = parse::duration, help_heading = "Guards")]
    max_age: Option<Duration>,
    /// Exit 2 if nothing of the target is found
    #[arg(long, help_heading = "Guards")]
    must_exist: bool,
}

impl Guards {
    /// For a command that has no such flags.
    pub fn of_the_environment() -> Result<guards::Guards, Error> {
        Self { require_tag: Vec::new(), max_age: None, must_exist: false }.try_into()
    }
}

/// A flag adds to the guards in the environment, and never replaces them.
impl TryFrom<Guards> for guards::Guards {
    type Error = Error;

    fn try_from(given: Guards) -> Result<Self, Error> {
        fn variable<T>(name: &str, parse: impl Fn(&str) -> Result<T, String>) -> Result<Option<T>, Error> {
            let invalid =
                |cause| Error::usage(format!("invalid value in {name}: {cause}"), "correct that variable, or unset it");
            std::env::var_os(name).map(|text| parse(&text.to_string_lossy()).map_err(invalid)).transpose()
        }
        let tags: Option<Vec<_>> = variable("TEARDOWN_REQUIRE_TAG", |text| text.split(',').map(parse::pair).collect())?;
        Ok(Self {
            required_tags: tags.into_iter().flatten().chain(given.require_tag).collect(),
            max_age: variable("TEARDOWN_MAX_AGE", parse::duration)?.into_iter().chain(given.max_age).min(),
            must_exist: given.must_exist,
        })
    }
}

/// Selects clusters by tag, in place of a name.
#[derive(Clone, clap::Args)]
#[command(about = None, long_about = None, mut_arg("name", |name| name.required_unless_present("tag")))]
pub struct ByTag {
    /// Find the cluster by this tag, not by name
    #[arg(long, value_name = "K=V", value_parser = parse::pair, conflicts_with_all = ["name", "id", "vpc", "also_tagged"])]
    pub tag: Vec<(String, String)>,
    /// Go ahead even if several clusters have the --tag
    #[arg(long, requires = "tag", conflicts_with_all = ["name", "id"])]
    pub all: bool,
}

/// Delete everything that one cluster has in AWS
#[derive(clap::Args)]
#[command(after_help = "Examples:
  teardown cluster ci-42 --also-tagged run=9101 --data delete --yes
  teardown cluster ci-42 --dry-run
  teardown cluster ci-42
  teardown cluster --tag run=9101 --yes")]
pub struct Cluster {
    #[command(flatten)]
    pub which: Which,
    #[command(flatten)]
    pub by_tag: ByTag,
    /// Delete only what the cluster's controllers made, such as load balancers
    #[arg(long)]
    pub controller_leftovers: bool,
    /// Also delete untagged resources that only this cluster used and that are named for it
    #[arg(long, conflicts_with = "controller_leftovers")]
    pub with_related: bool,
    /// Exit 3 if anything related remains
    #[arg(long)]
    pub strict: bool,
    /// Write the plan to this file. Without --yes, nothing is deleted
    #[arg(long, value_name = "FILE", conflicts_with_all = ["plan", "all"])]
    pub save_plan: Option<PathBuf>,
    /// Delete nothing outside this saved plan
    #[arg(long, value_name = "FILE", conflicts_with = "all")]
    pub plan: Option<PathBuf>,
    #[command(flatten)]
    pub guards: Guards,
    #[command(flatten)]
    pub inside: inside::Args,
}

/// Check whether anything of a cluster is left
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  teardown verify ci-42\n  teardown verify ci-42 --data keep --output json")]
pub struct Verify {
    #[command(flatten)]
    pub which: Which,
    /// Exit 3 if anything related remains
    #[arg(long)]
    pub strict: bool,
}

/// Show which cluster a resource belongs to, and what holds it
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  teardown explain sg-0123456789abcdef0\n  teardown explain vol-0123456789abcdef0 --cluster ci-42 --data delete"
)]
pub struct Explain {
    /// An id, an ARN, or a name that a report printed
    #[arg(value_name = "ID|ARN|NAME", value_parser = parse::resource)]
    pub resource: Given,
    /// Explain how it relates to this cluster. Repeat it for a cluster with two names
    #[arg(long, value_name = "NAME|ARN", value_parser = parse::cluster)]
    pub cluster: Vec<Named>,
    /// Take only the cluster in this VPC, if several have the same name; repeatable
    #[arg(long, value_name = "ID", value_parser = parse::vpc)]
    pub vpc: Vec<Named>,
    /// Treat resources that have all of these tags as the cluster's too; repeatable
    #[arg(long, value_name = "K=V", value_parser = parse::pair)]
    pub also_tagged: Vec<(String, String)>,
}

/// Give a cluster an expiry date, after which a sweep deletes it
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  teardown expire ci-42\n  teardown expire ci-42 --in 2h")]
pub struct Expire {
    #[command(flatten)]
    pub which: Which,
    #[command(flatten)]
    pub by_tag: ByTag,
    /// Let it expire this long from now, and not at once. Finding no cluster is then exit 2
    #[arg(long = "in", value_name = "DURATION", value_parser = parse::duration)]
    pub delay: Option<Duration>,
    #[command(flatten)]
    pub guards: Guards,
}

/// Protect a cluster from every teardown command
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  teardown keep ci-42\n  teardown keep ci-42 --remove --yes")]
pub struct Keep {
    #[command(flatten)]
    pub which: Which,
    /// Lift the protection again
    #[arg(long)]
    pub remove: bool,
}
