//! `teardown cluster`, with its guards and saved plans.

use std::path::PathBuf;
use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;

use super::context::Context;
use super::inside::{self, Inside};
use super::parse;
use super::remove::{Extras, Purpose, remove};
use super::targets::Which;
use crate::aws::Aws;
use crate::census::Cluster;
use crate::engine::Run;
use crate::files;
use crate::outcome::{Ending, Place, Problem};
use crate::saved_plan::SavedPlan;
use crate::target::{Selector, Target};
use crate::words;

/// Remove everything that one cluster has in AWS
#[derive(clap::Args)]
#[command(after_help = "Examples:
  teardown cluster --id ci-42 --dry-run
  teardown cluster --id ci-42 --yes --data delete
  teardown cluster --id arn:aws:eks:us-west-2:123456789012:cluster/ci-42
  teardown cluster --id ci-42 --controller-leftovers --yes")]
pub struct Args {
    #[command(flatten)]
    which: Which,
    /// Only what controllers inside the cluster made: balancers, their groups, CNI interfaces, Karpenter's nodes
    #[arg(long)]
    controller_leftovers: bool,
    /// Write the plan to this file; without --yes, as a dry run
    #[arg(long, value_name = "FILE", conflicts_with = "plan")]
    save_plan: Option<PathBuf>,
    /// Delete nothing outside this saved plan
    #[arg(long, value_name = "FILE")]
    plan: Option<PathBuf>,
    /// Refuse a cluster that lacks this tag; repeatable
    #[arg(long, value_name = "K=V", env = "TEARDOWN_REQUIRE_TAG", value_delimiter = ',', value_parser = parse::pair, help_heading = "Guards")]
    require_tag: Vec<(String, String)>,
    /// Refuse a cluster that is older than this
    #[arg(long, value_name = "DURATION", env = "TEARDOWN_MAX_AGE", value_parser = parse::duration, help_heading = "Guards")]
    max_age: Option<Duration>,
    /// Exit 2 if nothing is found
    #[arg(long, help_heading = "Guards")]
    must_exist: bool,
    #[command(flatten)]
    inside: inside::Args,
}

impl Args {
    pub async fn run(self, mut context: Context) -> Result<Ending, Problem> {
        let (place, target) = self.which.resolve(&context, "cluster", self.controller_leftovers)?;
        self.save_plan.iter().try_for_each(|path| files::check_writable(path))?;
        context.common.dry_run |= self.save_plan.is_some() && !context.common.yes;
        let saved = self.plan.as_deref().map(SavedPlan::open).transpose()?;
        let mut options = Options { args: &self, saved, inside: self.inside.open().await? };
        Ok(remove(context, place, target, Purpose::Remove, &mut options).await)
    }

    fn misfit(&self, cluster: &Cluster) -> Option<Problem> {
        let name = cluster.name();
        let refuse = |message: String, flag: &str| {
            Some(Problem::new("Guard", message, format!("check the name and region, or change {flag}")))
        };
        if cluster.members.is_empty() {
            return refuse(format!("nothing of cluster {name} was found"), "--must-exist").filter(|_| self.must_exist);
        }
        if let Some((key, value)) = self.require_tag.iter().find(|(key, value)| !cluster.bears(key, value)) {
            return refuse(
                format!("cluster {name} lacks the tag {key}={value} on its control plane, VPC or every instance"),
                "--require-tag",
            );
        }
        let age = Duration::try_from(Timestamp::now().duration_since(cluster.created()?)).ok()?;
        let limit = self.max_age.filter(|limit| age > *limit)?;
        refuse(
            format!("cluster {name} is {} old, which is more than {}", words::duration(age), words::duration(limit)),
            "--max-age",
        )
    }
}

struct Options<'a> {
    args: &'a Args,
    inside: Inside<'a>,
    saved: Option<SavedPlan>,
}

#[async_trait(?Send)]
impl Extras for Options<'_> {
    fn needs_everything(&self) -> bool {
        let args = self.args;
        args.save_plan.is_some() || args.must_exist || args.max_age.is_some() || !args.require_tag.is_empty()
    }

    fn adjust(&self, target: &mut Target, aws: &Aws) -> Result<(), Problem> {
        self.saved.as_ref().map_or(Ok(()), |saved| saved.bound(target, &aws.session.account, &aws.region))
    }

    async fn review(
        &mut self,
        context: &Context,
        place: &Place,
        target: &Target,
        run: &mut Run<'_>,
    ) -> Result<(), (Ending, Problem)> {
        let inventory = &run.view().look.inventory;
        // Neither a guard nor a reviewer can vouch for what could not be listed.
        if let Some((_, failure)) = inventory.failed_lists().next().filter(|_| self.needs_everything()) {
            return Err((
                Ending::Failed,
                run.summary(Ending::Failed).errors.into_iter().next().unwrap_or_else(|| failure.into()),
            ));
        }
        // The guards judge the whole cluster, however little of it is to go.
        let mut whole = target.clone();
        if let Selector::Cluster { controller_leftovers, .. } = &mut whole.selector {
            *controller_leftovers = false;
        }
        let cluster = Cluster::find(inventory, whole);
        if let Some(problem) = self.args.misfit(&cluster) {
            return Err((Ending::Refused, problem));
        }
        self.inside.review(context, target, &cluster, run).await?;
        if let Some(path) = &self.args.save_plan {
            SavedPlan::save(path, target, place, &run.summary(Ending::DryRun))
                .map_err(|problem| (Ending::Failed, problem))?;
        }
        Ok(())
    }

    async fn prepare(&mut self, context: &Context, run: &mut Run<'_>) -> Result<bool, (Ending, Problem)> {
        self.inside.prepare(context, run).await
    }
}
