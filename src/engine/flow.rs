//! The course of every removing command: plan, check the guards, ask, plan again, and run.

use async_trait::async_trait;

use super::Progress;
use super::run::{Run, Setup};
use crate::model::approval;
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
    /// Nobody is asked, so the first plan runs at once.
    pub is_unattended: bool,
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

    /// Adds the further commands to the summary of a run that has ended.
    async fn advise(&self, run: &Run, summary: Summary) -> Summary;
}

impl Removal<'_> {
    pub async fn run(self, operator: &mut dyn Operator) -> Summary {
        let mut run = match self.agree(operator).await {
            Ok(run) => run,
            Err(summary) => return summary,
        };
        let prepared = match operator.prepare(&mut run).await {
            Ok(true) => run.scan_again(&operator.limits()).await,
            unchanged => unchanged.map(drop),
        };
        match prepared {
            Ok(()) => {
                let summary = run.execute(&operator.limits(), &*operator.progress()).await;
                operator.advise(&run, summary).await
            }
            Err(error) => run.summary(Exit::Clean).and([error]),
        }
    }

    /// Returns a run whose plan has passed the guards and has been agreed to.
    async fn agree(&self, operator: &mut dyn Operator) -> Result<Run, Summary> {
        let mut run = self.plan(&operator.limits()).await?;
        loop {
            operator.approve(&mut run).await?;
            if self.is_unattended {
                return Ok(run);
            }
            // A person may have taken long to answer, so what is deleted rests on a scan made after that.
            let agreed = run.summary(Exit::DryRun);
            let mut checked = run.scan_again(&operator.limits()).await;
            if checked.is_ok() && !run.steps().is_empty() {
                checked = run.check(self.guards, self.subject);
            }
            checked.map_err(|error| run.summary(Exit::Clean).and([error]))?;
            if !run.summary(Exit::DryRun).has_grown_since(&agreed) {
                return Ok(run);
            }
        }
    }

    async fn plan(&self, limits: &Limits) -> Result<Run, Summary> {
        let target = Target { approval: self.guards.approval(self.setup.cloud.now()), ..self.target.clone() };
        let run = Run::plan(self.setup.clone(), target.clone(), limits).await?;
        if run.only_keeps() || !self.guards.are_set() {
            return Ok(run);
        }
        run.check(self.guards, self.subject)?;
        // An earlier run's record of approval covers only what existed then.
        match run.whole().approved_in_place_of(&self.guards.required_tags) {
            Some(at) => run.retarget(Target {
                approval: self.guards.approval(at),
                covers_until: Some(approval::covers_until(at)),
                ..target
            }),
            None => Ok(run),
        }
    }
}
