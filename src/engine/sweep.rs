//! A sweep of one account: selects the expired clusters, and removes them side by side.
//!
//! Each cluster is judged twice, by the survey and again on the scan that its plan is made from.

use std::collections::HashSet;
use std::rc::Rc;
use std::time::Duration;

use async_trait::async_trait;
use futures::future::join_all;
use jiff::Timestamp;

use super::cloud::OtherRegions;
use super::discovery::{Discovery, Scan, Scanner, SharedScanner};
use super::permissions::Trials;
use super::run::{Run, Setup};
use super::survey::{Account, Surveyed};
use super::{Progress, tagging};
use crate::model::error::{Error, Exit};
use crate::model::exclusions::Exclusions;
use crate::model::memory::Memory;
use crate::model::outcome::{Change, Summary};
use crate::model::target::{Reach, Target};
use crate::model::verdict::Refusal;
use crate::rules::clusters::Cluster;
use crate::rules::expiry::{self, CiRun, Doubt, Expiry, Policy, Reprieve, Ruling};
use crate::rules::notices;
use crate::rules::plan::Action;
use crate::runtime::limits::Limits;

#[async_trait(?Send)]
pub trait CiService {
    /// None if it knows no such run. An error is why that is unknown.
    async fn has_finished(&self, run: &CiRun) -> Result<Option<bool>, String>;
}

pub struct Swept {
    pub cluster: Cluster,
    pub ruling: Ruling,
    /// Only for a cluster that has expired.
    pub summary: Option<Summary>,
    /// Only for a cluster whose owner is to be warned: what would be deleted if the grace period were over.
    pub preview: Option<Summary>,
    /// The tags that date it or record a notice. Those of its removal are in the summary.
    pub changes: Vec<Change>,
    /// The run that the summary is of, if it got as far as a plan.
    pub run: Option<Box<Run>>,
}

#[derive(Clone, Copy)]
pub enum Mode<'a> {
    Plan,
    /// Also try the plan's EC2 actions with `DryRun`.
    PlanAndTry,
    Remove(&'a dyn Progress),
}

pub struct Sweeper<'a> {
    pub policy: &'a Policy,
    pub ci: &'a dyn CiService,
    /// Its options are given to each cluster's run.
    pub template: &'a Target,
    pub settle: Duration,
    pub creation_lag: Duration,
}

impl Sweeper<'_> {
    /// Decides for every cluster of an account whether it has expired. The error says that `--max-live` was exceeded.
    pub async fn select(&self, regions: &[Surveyed]) -> (Vec<Vec<Swept>>, Option<Error>) {
        let mut selected = join_all(regions.iter().map(|region| self.select_in(region))).await;
        // No owner is warned of a delete that the limit would then prevent.
        let is_capped = |swept: &Swept| {
            matches!(swept.ruling, Ruling::Expired(_) | Ruling::NoticeDue(_)) && swept.cluster.has_machines()
        };
        let live = selected.iter().flatten().filter(|swept| is_capped(swept)).count();
        if live <= self.policy.max_live {
            return (selected, None);
        }
        for swept in selected.iter_mut().flatten().filter(|swept| is_capped(swept)) {
            swept.ruling = Ruling::Spared(Reprieve::TooManyLive);
        }
        (
            selected,
            Some(Error::from(Refusal::TooManyLive { live, most: self.policy.max_live }).exiting(Exit::Incomplete)),
        )
    }

    /// An expired cluster must also have outlived its CI run, and its grace period.
    async fn confirm(&self, cluster: &Cluster, ruling: Ruling, now: Timestamp) -> Ruling {
        let by_ci = if let Ruling::Expired(_) = ruling { self.by_ci(cluster, now).await } else { None };
        by_ci.unwrap_or_else(|| notices::apply_grace(self.policy, self.template, cluster, ruling, now))
    }

    /// Spares a cluster whose CI run is not known to have finished.
    async fn by_ci(&self, cluster: &Cluster, now: Timestamp) -> Option<Ruling> {
        for run in expiry::ci_runs(cluster) {
            match self.ci.has_finished(&run).await {
                Ok(Some(true)) => {}
                Ok(None) if expiry::is_handed_over(cluster, now) => {}
                Ok(None) => return Some(Ruling::Doubtful(Doubt::MissingRun(run))),
                Ok(Some(false)) => return Some(Ruling::Spared(Reprieve::UnfinishedRun(run))),
                Err(cause) => return Some(Ruling::Doubtful(Doubt::UnknownRun(run, cause))),
            }
        }
        None
    }

    async fn select_in(&self, region: &Surveyed) -> Vec<Swept> {
        let Scan { inventory, date, .. } = &region.scan;
        let rule = |cluster: &Cluster| {
            let cluster = if self.template.reach.with_related {
                cluster.clone().with_related(inventory)
            } else {
                cluster.clone()
            };
            Swept {
                ruling: self.policy.rule(inventory, &cluster, *date),
                cluster,
                summary: None,
                preview: None,
                changes: Vec::new(),
                run: None,
            }
        };
        let mut all: Vec<Swept> = region.clusters.iter().map(rule).collect();
        // Leftovers may belong to a cluster in another region. They must then be neither deleted nor tagged first-seen.
        let is_leftover =
            |swept: &Swept| matches!(swept.ruling, Ruling::Expired(_) | Ruling::Undated(_)) && !swept.cluster.is_live();
        let names: Vec<String> = all
            .iter()
            .filter(|swept| is_leftover(swept))
            .flat_map(|swept| swept.cluster.target.names())
            .cloned()
            .collect();
        let elsewhere = region.cloud.namesakes(&names, &OtherRegions::of(self.template, region.scan.started)).await;
        join_all(all.iter_mut().map(async |swept| {
            let in_other_region =
                is_leftover(swept).then(|| expiry::by_other_regions(&swept.cluster, &elsewhere)).flatten();
            let ruling = in_other_region.unwrap_or(std::mem::replace(&mut swept.ruling, Ruling::NotSelected));
            swept.ruling = self.confirm(&swept.cluster, ruling, *date).await;
        }))
        .await;
        all
    }

    fn target_of(&self, account: &Account, cluster: &Cluster) -> Target {
        Target {
            reach: Reach { with_related: self.template.reach.with_related, ..cluster.target.reach.clone() },
            vpcs: cluster.target.vpcs.clone(),
            caller: account.caller.clone(),
            owner_tag: cluster.owner_tag(&self.policy.owner_keys),
            ..self.template.clone()
        }
    }

    fn discovery(&self, account: &Account, region: &Surveyed, targets: Vec<Target>) -> Discovery {
        let mut discovery = Discovery::of(region.cloud.clone(), self.template, account.cache.clone());
        (discovery.subject.targets, discovery.subject.whole_region) = (targets, true);
        discovery
    }

    fn setup(&self, region: &Surveyed, scanner: Rc<dyn Scanner>) -> Setup {
        Setup { cloud: region.cloud.clone(), scanner, settle: self.settle, creation_lag: self.creation_lag }
    }

    /// Plans each cluster whose owner is to be warned, since only a plan shows which data would go.
    pub async fn preview(&self, account: &Account, region: &Surveyed, selected: &mut [Swept]) -> Vec<Error> {
        let due: Vec<&mut Swept> = selected.iter_mut().filter(|it| matches!(it.ruling, Ruling::NoticeDue(_))).collect();
        if due.is_empty() {
            return Vec::new();
        }
        let targets: Vec<Target> = due.iter().map(|swept| self.target_of(account, &swept.cluster)).collect();
        let setup = self.setup(region, Rc::new(self.discovery(account, region, targets.clone())));
        let (scan, mut errors) = (setup.scanner.scan(Memory::default()).await, Vec::new());
        for (swept, target) in due.into_iter().zip(targets) {
            let run = Run::from_scan(setup.clone(), target, scan.clone()).map_err(|summary| summary.errors);
            match run.and_then(|run| run.require_every_list().map(|()| run).map_err(|error| vec![error])) {
                Ok(run) => swept.preview = Some(run.summary(Exit::DryRun)),
                Err(failed) => errors.extend(failed),
            }
        }
        errors.into_iter().map(|error| error.exiting(Exit::Failed).at(&account.id, Some(&region.region))).collect()
    }

    /// Plans each expired cluster on a fresh scan, and removes it if `mode` says so.
    pub async fn remove(
        &self,
        account: &Account,
        region: &Surveyed,
        selected: &mut [Swept],
        mode: Mode<'_>,
        limits: &Limits,
    ) -> Vec<Error> {
        let errors = tag_first_seen(region, selected, mode, limits).await;
        let mut expired: Vec<&mut Swept> =
            selected.iter_mut().filter(|swept| matches!(swept.ruling, Ruling::Expired(_))).collect();
        let targets = expired.iter().map(|swept| self.target_of(account, &swept.cluster)).collect();
        let scanner = Rc::new(SharedScanner::new(self.discovery(account, region, targets)));
        let trials = Trials::default();
        join_all(expired.iter_mut().enumerate().map(async |(place, swept)| {
            let setup = self.setup(region, scanner.for_run(place));
            let target = self.target_of(account, &swept.cluster);
            let planned = match limits.bound(self.plan(&setup, target, swept)).await {
                Ok(planned) => planned,
                Err(cut) => Err(cut.error(Exit::Failed).into()),
            };
            swept.run = None;
            swept.summary = match (planned, mode) {
                (Ok(None), _) => None,
                (Err(summary), _) => Some(summary),
                (Ok(Some(run)), Mode::Remove(progress)) => Some(swept.run.insert(run).execute(limits, progress).await),
                (Ok(Some(run)), Mode::Plan | Mode::PlanAndTry) => {
                    let run = swept.run.insert(run);
                    if let Mode::PlanAndTry = mode {
                        let _ = limits.bound(trials.check(run)).await;
                    }
                    Some(run.summary(Exit::DryRun))
                }
            };
            scanner.run_has_ended();
        }))
        .await;
        errors.into_iter().map(|error| error.at(&account.id, Some(&region.region))).collect()
    }

    /// Rules again on a scan taken just before deleting, and plans on that scan. None if it is spared after all.
    async fn plan(&self, setup: &Setup, target: Target, swept: &mut Swept) -> Result<Option<Box<Run>>, Summary> {
        let scan = setup.scanner.scan(Memory::default()).await;
        let run = Run::from_scan(setup.clone(), target.clone(), scan.clone())?;
        let cluster = run.whole();
        if cluster.members.is_empty() {
            return Err(run.summary(Exit::Clean));
        }
        swept.ruling = match self.policy.rule(&scan.inventory, &cluster, scan.date) {
            Ruling::Expired(_) if cluster.is_live() && !swept.cluster.is_live() => Ruling::Spared(Reprieve::HasGrown),
            ruling => self.confirm(&cluster, ruling, scan.date).await,
        };
        let Ruling::Expired(expiry) = swept.ruling else {
            let has_failed = matches!(swept.ruling, Ruling::Doubtful(Doubt::FailedList(_)))
                || scan.inventory.failed_searches().next().is_some();
            return if has_failed { Err(run.summary(Exit::Failed)) } else { Ok(None) };
        };
        let (approval, covered) = self.policy.consent(&cluster, expiry, scan.date);
        let may_be_reused = !cluster.is_live() && !matches!(expiry, Expiry::Begun(_));
        let exclusions =
            Some(Exclusions { tags: self.policy.excluded_tags.clone(), expired_at: scan.date, may_be_reused });
        let run =
            run.retarget(Target { approval: Some(approval), covers_until: Some(covered), exclusions, ..target })?;
        if swept.summary.as_ref().is_some_and(|agreed| run.summary(Exit::DryRun).has_grown_since(agreed)) {
            swept.ruling = Ruling::Spared(Reprieve::HasGrown);
            return Ok(None);
        }
        Ok(Some(Box::new(run)))
    }
}

async fn tag_first_seen(region: &Surveyed, selected: &mut [Swept], mode: Mode<'_>, limits: &Limits) -> Vec<Error> {
    let of = |swept: &Swept| if let Ruling::Undated(tags) = &swept.ruling { tags.clone() } else { Vec::new() };
    let all: Vec<Action> = if let Mode::Remove(_) = mode { selected.iter().flat_map(of).collect() } else { Vec::new() };
    let sent = tagging::apply(&*region.cloud, &all, limits).await;
    let tagged: HashSet<&String> = sent.changes.iter().filter(|it| it.done).map(|it| &it.id).collect();
    for swept in selected.iter_mut().filter(|swept| matches!(swept.ruling, Ruling::Undated(_))) {
        swept.changes = of(swept).iter().filter_map(|tag| tag.change(tagged.contains(&tag.subject().id))).collect();
    }
    sent.errors
}
