//! The course of every removing command: plan, check the guards, ask, plan again, and run.

use async_trait::async_trait;

use super::Progress;
use super::discovery::Depth;
use super::run::{Run, Setup};
use crate::model::error::{Error, Exit};
use crate::model::outcome::Summary;
use crate::model::target::Target;
use crate::rules::guards::Guards;
use crate::runtime::limits::Limits;

pub struct Removal<'a> {
    pub setup: Setup,
    pub target: Target,
    pub guards: &'a Guards,
    /// The target in words, such as `cluster atlas`.
    pub subject: &'a str,
    /// Nobody will read the plan before it runs, so it may start before the slow lists are in.
    pub is_unattended: bool,
    /// The plan is saved, so it must be complete even then.
    pub needs_whole_plan: bool,
}

/// Whoever runs the command.
#[async_trait(?Send)]
pub trait Operator {
    /// A prompt restarts the clock, so these are asked for anew at each stage.
    fn limits(&self) -> Limits;
    /// Shows the plan, and asks if need be. An `Err` ends the command with that summary, as a dry run does.
    async fn approve(&mut self, run: &mut Run) -> Result<(), Summary>;
    /// Does what is to be done inside the cluster first. True if that may have changed anything in AWS.
    async fn prepare(&mut self, run: &mut Run) -> Result<bool, Error>;
    fn progress(&self) -> Box<dyn Progress>;
}

impl Removal<'_> {
    pub async fn run(self, operator: &mut dyn Operator) -> Summary {
        let approval = self.guards.approval(self.setup.cloud.now());
        let target = Target { approval, ..self.target.clone() };
        let is_quick =
            self.is_unattended && !self.needs_whole_plan && !self.guards.are_set() && !target.reach.with_related;
        let depth = if is_quick { Depth::Quick } else { Depth::Full };
        let approved = async {
            let mut run = Run::plan(self.setup.clone(), target, depth, &operator.limits()).await?;
            if !run.only_keeps() {
                run.check(self.guards, self.subject)?;
            }
            operator.approve(&mut run).await.map(|()| run)
        };
        let mut run = match approved.await {
            Ok(run) => run,
            Err(summary) => return summary,
        };
        match self.prepare(&mut run, operator).await {
            Ok(()) => run.execute(&operator.limits(), &*operator.progress()).await,
            Err(error) => run.summary(Exit::Clean).and([error]),
        }
    }

    async fn prepare(&self, run: &mut Run, operator: &mut dyn Operator) -> Result<(), Error> {
        // A person may have taken long to answer, so what is deleted rests on a scan made after that.
        if !self.is_unattended {
            run.scan_again(&operator.limits()).await?;
            if !run.steps().is_empty() {
                run.check(self.guards, self.subject)?;
            }
        }
        if operator.prepare(run).await? {
            run.scan_again(&operator.limits()).await?;
        }
        Ok(())
    }
}
