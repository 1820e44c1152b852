//! From one account's clusters to those that may go, and then their removal side by side.

use std::collections::BTreeSet;
use std::time::Duration;

use futures::future::join_all;
use jiff::Timestamp;

use super::policy::{self, Policy, Ruling};
use super::{Account, GitHub, Surveyed};
use crate::aws::TagChange;
use crate::census::Cluster;
use crate::discovery::{Depth, Discovery, SharedLooker};
use crate::engine::{Progress, Run, Setup};
use crate::limits::Limits;
use crate::marks;
use crate::outcome::{Ending, Problem, Summary};
use crate::target::{Bounds, Memory, Target};

pub struct Swept {
    pub cluster: Cluster,
    pub ruling: Ruling,
    /// Only for a cluster that has expired.
    pub summary: Option<Summary>,
}

pub struct Sweeper<'a> {
    pub policy: &'a Policy,
    pub github: &'a GitHub,
    /// Its options are given to each cluster's run.
    pub template: &'a Target,
    pub settle: Duration,
}

impl Sweeper<'_> {
    /// Rules on every cluster of an account, region by region. The problem is that of too many live ones.
    pub async fn select(&self, regions: &[Surveyed]) -> (Vec<Vec<Swept>>, Option<Problem>) {
        let mut selected = join_all(
            regions.iter().map(|region| join_all(region.clusters.iter().map(|cluster| self.rule(region, cluster)))),
        )
        .await;
        let is_capped = |swept: &Swept| matches!(swept.ruling, Ruling::Expired(_)) && swept.cluster.is_live();
        let live = selected.iter().flatten().filter(|swept| is_capped(swept)).count();
        if live <= self.policy.max_live {
            return (selected, None);
        }
        for swept in selected.iter_mut().flatten().filter(|swept| is_capped(swept)) {
            swept.ruling = Ruling::Spared("too many live clusters have expired at once".to_owned());
        }
        let message = format!(
            "{live} live clusters have expired, which is more than {}, so none of them is removed",
            self.policy.max_live
        );
        (
            selected,
            Some(Problem::new(
                "TooManyLive",
                message,
                format!("check the policy; if it is right, pass --max-live {live}"),
            )),
        )
    }

    async fn rule(&self, region: &Surveyed, cluster: &Cluster) -> Swept {
        let mut ruling = self.policy.rule(&region.look.inventory, cluster, Timestamp::now());
        if matches!(ruling, Ruling::Expired(_)) {
            match (region.doubt.clone().filter(|_| cluster.is_only_global()), self.github.unfinished_run(cluster).await)
            {
                (Some(doubt), _) | (_, Err(doubt)) => ruling = Ruling::Doubtful(doubt),
                (_, Ok(Some(run))) => ruling = Ruling::Spared(format!("{run} is unfinished")),
                (_, Ok(None)) => {}
            }
        }
        Swept { cluster: cluster.clone(), ruling, summary: None }
    }

    /// Plans each expired cluster on a fresh look and, unless `hold` says how to end instead, removes it.
    pub async fn remove(
        &self,
        account: &Account,
        region: &Surveyed,
        selected: &mut [Swept],
        hold: Option<Ending>,
        limits: &Limits,
        progress: &dyn Progress,
    ) -> Vec<Problem> {
        let problems = if hold.is_none() { self.stamp(region, selected, limits).await } else { Vec::new() };
        let mut expired: Vec<&mut Swept> =
            selected.iter_mut().filter(|swept| matches!(swept.ruling, Ruling::Expired(_))).collect();
        let target_of = |cluster: &Cluster| Target {
            selector: cluster.target.selector.clone(),
            vpcs: cluster.target.vpcs.clone(),
            caller: account.session.caller(),
            ..self.template.clone()
        };
        let looker = SharedLooker::new(Discovery {
            cloud: &region.aws,
            targets: expired.iter().map(|swept| target_of(&swept.cluster)).collect(),
            skipped: self.template.skipped.clone(),
            whole_region: true,
            cache: &account.cache,
            not_before: None,
        });
        let setup = Setup { cloud: &region.aws, looker: &looker, settle: self.settle };
        join_all(expired.iter_mut().map(async |swept| {
            let target = target_of(&swept.cluster);
            swept.summary = match limits.bound(self.check_again(region, setup, target, swept)).await {
                Ok(Ok(Some(run))) => Some(match hold {
                    Some(ending) => run.summary(ending),
                    None => run.execute(limits, progress).await,
                }),
                Ok(Ok(None)) => None,
                Ok(Err(summary)) => Some(summary),
                Err(cut) => Some(cut.summary(Ending::Failed)),
            };
        }))
        .await;
        problems
    }

    /// Rules again on a look taken just before deleting. None: it is spared after all.
    async fn check_again<'a>(
        &self,
        region: &Surveyed,
        setup: Setup<'a>,
        mut target: Target,
        swept: &mut Swept,
    ) -> Result<Option<Run<'a>>, Summary> {
        let look = setup.looker.look(Memory::default(), Depth::Full).await;
        let run = Run::from_look(setup, target.clone(), look.clone())?;
        let verdicts = &run.view().verdicts;
        let cluster = run.cluster();
        let ruling = match self.policy.rule(&look.inventory, &cluster, Timestamp::now()) {
            _ if cluster.members.is_empty() => return Err(run.summary(Ending::Clean)),
            Ruling::Expired(_) if cluster.is_live() && !swept.cluster.is_live() => {
                Ruling::Spared("it came to life during the sweep".to_owned())
            }
            Ruling::Expired(why) => match self.github.unfinished_run(&cluster).await {
                Ok(None) => Ruling::Expired(why),
                Ok(Some(run)) => Ruling::Spared(format!("{run} is unfinished")),
                Err(doubt) => Ruling::Doubtful(doubt),
            },
            ruling => ruling,
        };
        swept.ruling = ruling;
        if !matches!(swept.ruling, Ruling::Expired(_)) {
            return if look.inventory.failed_lists().next().is_some() {
                Err(run.summary(Ending::Failed))
            } else {
                Ok(None)
            };
        }
        if cluster.is_live() {
            return Ok(Some(run));
        }
        let targets: BTreeSet<String> = region
            .aws
            .balanced_targets(&cluster.members)
            .await
            .map_err(|failure| Summary::of_problem(Ending::Failed, (&failure).into()))?;
        if let Some(at) = policy::live_dependent(&look.inventory, verdicts, &targets) {
            swept.ruling =
                Ruling::Spared(format!("its leftovers serve {}, which is live and not its own", look.inventory[at]));
            return Ok(None);
        }
        // Leftovers make nothing, so whatever appears under their name from now on is a new cluster's.
        let deletes = verdicts.claims.ours().map(|at| look.inventory[at].id.clone()).collect();
        target.bounds = Some(Bounds {
            deletes,
            changes: run.summary(Ending::DryRun).changes.into_iter().map(|change| change.id).collect(),
        });
        Run::from_look(setup, target, look).map(Some)
    }

    async fn stamp(&self, region: &Surveyed, selected: &[Swept], limits: &Limits) -> Vec<Problem> {
        let now = Timestamp::now().strftime(marks::TIME_FORMAT).to_string();
        let undated = selected
            .iter()
            .flat_map(|swept| if let Ruling::Undated(members) = &swept.ruling { members.as_slice() } else { &[] });
        let stamps = join_all(undated.map(|member| region.aws.retag(member, TagChange::Set(marks::FIRST_SEEN, &now))));
        let failures = limits.bound(stamps).await.unwrap_or_default().into_iter().filter_map(Result::err);
        failures
            .map(|failure| Problem::from(&failure).at(&region.aws.session.account, Some(&region.aws.region)))
            .collect()
    }
}
