//! From one account's clusters to those that may go, and then their removal side by side.

use std::rc::Rc;
use std::time::Duration;

use async_trait::async_trait;
use futures::future::{join_all, try_join_all};
use jiff::Timestamp;

use super::cloud::OtherRegions;
use super::discovery::{Depth, Discovery, SharedScanner, Subject};
use super::run::{Run, Setup};
use super::survey::{Account, Surveyed};
use super::{Progress, stamps};
use crate::model::approval::Approval;
use crate::model::error::{Error, Exit};
use crate::model::kind::Role;
use crate::model::memory::Memory;
use crate::model::outcome::Summary;
use crate::model::relation::Relation;
use crate::model::target::{Bounds, Target};
use crate::model::verdict::Refusal;
use crate::rules::clusters::Cluster;
use crate::rules::expiry::{self, CiRun, Doubt, Policy, Reprieve, Ruling};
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
    /// Rules on every cluster of an account, region by region. The error is that of too many live ones.
    pub async fn select(&self, regions: &[Surveyed]) -> (Vec<Vec<Swept>>, Option<Error>) {
        let mut selected = join_all(regions.iter().map(|region| self.select_in(region))).await;
        let is_capped = |swept: &Swept| matches!(swept.ruling, Ruling::Expired(_)) && swept.cluster.is_live();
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
        let rule = |cluster: &Cluster| Swept {
            cluster: cluster.clone(),
            ruling: self.policy.rule(&region.scan.inventory, cluster, region.scan.date),
            summary: None,
        };
        let mut all: Vec<Swept> = region.clusters.iter().map(rule).collect();
        // A stamp would start to age what is another region's.
        let is_leftover =
            |swept: &Swept| matches!(swept.ruling, Ruling::Expired(_) | Ruling::Undated(_)) && !swept.cluster.is_live();
        let names: Vec<String> = all
            .iter()
            .filter(|swept| is_leftover(swept))
            .flat_map(|swept| swept.cluster.target.names())
            .cloned()
            .collect();
        let elsewhere = region.cloud.namesakes(&names, &OtherRegions::of(self.template)).await;
        join_all(all.iter_mut().map(async |swept| {
            let abroad = is_leftover(swept).then(|| expiry::by_other_regions(&swept.cluster, &elsewhere)).flatten();
            let spared = match (abroad, &swept.ruling) {
                (None, Ruling::Expired(_)) => self.by_ci(&swept.cluster, region.scan.date).await,
                (abroad, _) => abroad,
            };
            if let Some(ruling) = spared {
                swept.ruling = ruling;
            }
        }))
        .await;
        all
    }

    /// Plans each expired cluster on a fresh scan and, unless `hold` says how to end instead, removes it.
    pub async fn remove(
        &self,
        account: &Account,
        region: &Surveyed,
        selected: &mut [Swept],
        hold: Option<Exit>,
        limits: &Limits,
        progress: &dyn Progress,
    ) -> Vec<Error> {
        let errors = if hold.is_none() { stamp(region, selected, limits).await } else { Vec::new() };
        let mut expired: Vec<&mut Swept> =
            selected.iter_mut().filter(|swept| matches!(swept.ruling, Ruling::Expired(_))).collect();
        let target_of = |cluster: &Cluster| Target {
            reach: cluster.target.reach.clone(),
            vpcs: cluster.target.vpcs.clone(),
            caller: account.caller.clone(),
            approval: Some(Approval {
                at: region.cloud.now(),
                tags: self.policy.tags.clone(),
                older_than: Some(self.policy.older_than),
                max_age: None,
            }),
            ..self.template.clone()
        };
        let scanner = Rc::new(SharedScanner::new(Discovery {
            cloud: region.cloud.clone(),
            subject: Subject {
                targets: expired.iter().map(|swept| target_of(&swept.cluster)).collect(),
                skipped: self.template.skipped.clone(),
                whole_region: true,
            },
            cache: account.cache.clone(),
            not_before: None,
        }));
        join_all(expired.iter_mut().enumerate().map(async |(place, swept)| {
            let (cloud, settle, creation_lag) = (region.cloud.clone(), self.settle, self.creation_lag);
            let setup = Setup { cloud, scanner: scanner.for_run(place), settle, creation_lag };
            let target = target_of(&swept.cluster);
            swept.summary = match limits.bound(self.check_again(&setup, target, swept)).await {
                Ok(Ok(Some(run))) => Some(match hold {
                    Some(exit) => run.summary(exit),
                    None => run.execute(limits, progress).await,
                }),
                Ok(Ok(None)) => None,
                Ok(Err(summary)) => Some(summary),
                Err(cut) => Some(cut.error(Exit::Failed).into()),
            };
            scanner.run_has_ended();
        }))
        .await;
        errors.into_iter().map(|error| error.at(&account.id, Some(&region.region))).collect()
    }

    /// Rules again on a scan taken just before deleting. None: it is spared after all.
    async fn check_again(&self, setup: &Setup, mut target: Target, swept: &mut Swept) -> Result<Option<Run>, Summary> {
        let scan = setup.scanner.scan(Memory::default(), Depth::Full).await;
        let run = Run::from_scan(setup.clone(), target.clone(), scan.clone())?;
        let verdicts = &run.view().verdicts;
        let cluster = run.cluster();
        let ruling = match self.policy.rule(&scan.inventory, &cluster, scan.date) {
            _ if cluster.members.is_empty() => return Err(run.summary(Exit::Clean)),
            Ruling::Expired(_) if cluster.is_live() && !swept.cluster.is_live() => Ruling::Spared(Reprieve::CameToLife),
            expired @ Ruling::Expired(_) => self.by_ci(&cluster, scan.date).await.unwrap_or(expired),
            ruling => ruling,
        };
        swept.ruling = ruling;
        if !matches!(swept.ruling, Ruling::Expired(_)) {
            return if scan.inventory.failed_searches().next().is_some() {
                Err(run.summary(Exit::Failed))
            } else {
                Ok(None)
            };
        }
        if cluster.is_live() {
            return Ok(Some(run));
        }
        let balancing = || cluster.members.iter().filter(|member| member.kind.role == Role::Balancing);
        let unlisted = balancing().filter(|member| setup.cloud.abilities(member.kind).reads_links);
        let read = try_join_all(unlisted.map(|member| setup.cloud.read_links(member))).await.map_err(Error::from)?;
        let links = read.iter().flatten().chain(balancing().flat_map(|member| &member.links));
        let targets = links.filter(|link| link.relation == Relation::SendsTo).map(|link| link.other.clone()).collect();
        if let Some(at) = expiry::live_dependent(&scan.inventory, verdicts, &targets) {
            swept.ruling = Ruling::Spared(Reprieve::Serves(scan.inventory[at].clone()));
            return Ok(None);
        }
        // Leftovers make nothing, so whatever appears under their name from now on is a new cluster's.
        let deletes = verdicts.claims().ours().map(|at| scan.inventory[at].id.clone()).collect();
        target.bounds = Some(Bounds {
            deletes,
            changes: run.summary(Exit::DryRun).changes.into_iter().map(|change| change.id).collect(),
        });
        Run::from_scan(setup.clone(), target, scan).map(Some)
    }
}

async fn stamp(region: &Surveyed, selected: &[Swept], limits: &Limits) -> Vec<Error> {
    let of = |swept: &Swept| if let Ruling::Undated(stamps) = &swept.ruling { stamps.clone() } else { Vec::new() };
    let all: Vec<Action> = selected.iter().flat_map(of).collect();
    stamps::apply(&*region.cloud, &all, limits).await.errors
}
