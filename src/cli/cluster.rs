//! `teardown cluster`, with its saved plans.

use std::path::PathBuf;

use async_trait::async_trait;

use super::context::Context;
use super::guards::{self, Guards};
use super::inside::{self, Inside};
use super::remove::{Extras, Purpose, remove};
use super::targets::Which;
use crate::aws::Aws;
use crate::census::Cluster;
use crate::engine::Run;
use crate::files;
use crate::outcome::{Ending, Place, Problem};
use crate::saved_plan::SavedPlan;
use crate::target::{Selector, Target};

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
    #[command(flatten)]
    guards: Guards,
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
}

struct Options<'a> {
    args: &'a Args,
    inside: Inside<'a>,
    saved: Option<SavedPlan>,
}

#[async_trait(?Send)]
impl Extras for Options<'_> {
    fn needs_everything(&self) -> bool {
        self.args.save_plan.is_some() || self.args.guards.are_set()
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
        if self.args.save_plan.is_some() {
            guards::require_every_list(run)?;
        }
        // The guards judge the whole cluster, however little of it is to go.
        let mut whole = target.clone();
        if let Selector::Cluster { controller_leftovers, .. } = &mut whole.selector {
            *controller_leftovers = false;
        }
        let cluster = Cluster::find(&run.view().look.inventory, whole);
        self.args.guards.check(run, &cluster)?;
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
