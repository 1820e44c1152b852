//! One target's run, from its first scan to its summary.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Duration;

use super::cloud::Cloud;
use super::discovery::{Scan, Scanner};
use super::ledger::Ledger;
use super::schedule::Schedule;
use super::view::View;
use crate::model::error::{Cut, Error, Exit};
use crate::model::kind::Kind;
use crate::model::marks;
use crate::model::memory::Memory;
use crate::model::outcome::{Change, Permissions, Summary, Vitals, Warning};
use crate::model::target::{Scope, Target};
use crate::model::verdict::{GivenUp, Refusal};
use crate::rules::Case;
use crate::rules::clusters::Cluster;
use crate::rules::evidence;
use crate::rules::guards::{self, Guards};
use crate::rules::laws::unknown;
use crate::rules::plan::{self, Action, Step, StepKey, Work};
use crate::rules::verdicts;
use crate::rules::warnings;
use crate::runtime::limits::Limits;

#[derive(Clone)]
pub struct Setup {
    pub cloud: Rc<dyn Cloud>,
    pub scanner: Rc<dyn Scanner>,
    /// How long AWS's lists may lag behind the truth.
    pub settle: Duration,
    /// How long they may miss what has just been made.
    pub creation_lag: Duration,
}

pub struct Run {
    pub(super) setup: Setup,
    target: Target,
    pub(super) memory: Memory,
    pub(super) view: View,
    pub(super) schedule: Schedule,
    pub(super) ledger: Ledger,
    /// The errors that are not failed reads, such as a timeout.
    pub(super) errors: Vec<Error>,
    warnings: Vec<Warning>,
    /// What the command does inside the cluster first, for the report.
    pub preparations: Vec<Change>,
    /// As the first scan showed them.
    pub(super) vitals: Option<Vitals>,
    pub(super) permissions: Option<Permissions>,
}

impl Run {
    /// Takes the first scan and makes the first plan. Nothing is changed.
    pub async fn plan(setup: Setup, target: Target, limits: &Limits) -> Result<Self, Summary> {
        let planning = async {
            let scan = setup.scanner.scan(Memory::default()).await;
            Self::from_scan(setup, target, scan)
        };
        limits.bound(planning).await.map_err(|cut| cut.error(Exit::Failed))?
    }

    #[expect(clippy::result_large_err, reason = "once a run, and the summary is the report")]
    pub fn from_scan(setup: Setup, target: Target, scan: Scan) -> Result<Self, Summary> {
        let unlisted = Summary::default().and(unknown::search_errors(&scan.inventory));
        if unknown::is_unusable(&scan.inventory) {
            return Err(unlisted);
        }
        let refused = |refusal: Refusal| unlisted.clone().and([refusal.into()]);
        let memory = Memory::default();
        let verdicts = verdicts::judge(Case { inventory: &scan.inventory, target: &target, memory: &memory });
        let mut run = Self {
            setup,
            target,
            memory,
            view: View { verdicts: verdicts.map_err(refused)?, scan },
            schedule: Schedule::default(),
            ledger: Ledger::default(),
            errors: Vec::new(),
            warnings: Vec::new(),
            preparations: Vec::new(),
            vitals: None,
            permissions: None,
        };
        if run.target.scope() == Scope::Cluster && run.target.owner_tag.is_none() {
            run.target.owner_tag = run.cluster().owner_tag(&marks::OWNER_KEYS);
        }
        run.schedule_view(|_| false).map_err(refused)?;
        run.memory.vpcs = Some(run.view.verdicts.claims().vpcs().clone());
        run.vitals = run.vitals_now();
        Ok(run)
    }

    fn vitals_now(&self) -> Option<Vitals> {
        let whole = self.whole();
        (whole.target.scope().is_whole() && !whole.members.is_empty())
            .then(|| Vitals { is_live: whole.is_live(), born: whole.born() })
    }

    /// The same run, planned anew on the same scan with another target.
    #[expect(clippy::result_large_err, reason = "once a run, and the summary is the report")]
    pub fn retarget(self, target: Target) -> Result<Self, Summary> {
        Self::from_scan(self.setup, target, self.view.scan)
    }

    /// Plans anew before anything has been sent.
    pub async fn scan_again(&mut self, limits: &Limits) -> Result<(), Error> {
        // The run has changed nothing yet. If a resource was detached since the last scan, a person did it to save it.
        self.memory.parents.clear();
        self.memory.related.values_mut().for_each(|(_, connection)| *connection = None);
        let scan = self.scan(limits).await.map_err(|cut| cut.error(Exit::Failed))?;
        match unknown::search_errors(&scan.inventory).into_iter().next() {
            Some(error) if unknown::is_unusable(&scan.inventory) => Err(error),
            _ => {
                self.replan(scan, |_| false)?;
                self.vitals = self.vitals_now().or(self.vitals);
                Ok(())
            }
        }
    }

    pub(super) async fn scan(&self, limits: &Limits) -> Result<Scan, Cut> {
        limits.bound(self.setup.scanner.scan(self.memory.clone())).await
    }

    pub(super) fn case(&self) -> Case<'_> {
        Case { inventory: &self.view.scan.inventory, target: &self.target, memory: &self.memory }
    }

    /// The target as the latest scan shows it.
    pub fn cluster(&self) -> Cluster {
        Cluster::of(&self.view.scan.inventory, self.target.clone(), self.view.verdicts.claims())
    }

    /// Fails if any list failed. Neither a guard nor a reviewer can approve resources that could not be listed.
    pub fn require_every_list(&self) -> Result<(), Error> {
        unknown::search_errors(&self.view.scan.inventory).into_iter().next().map_or(Ok(()), Err)
    }

    /// The whole cluster, even if this run takes only a part of it.
    pub fn whole(&self) -> Cluster {
        let inventory = &self.view.scan.inventory;
        let whole = Cluster::find(
            inventory,
            Target { reach: self.target.reach.widened(), covers_until: None, ..self.target.clone() },
        );
        if self.target.reach.with_related { whole.with_related(inventory) } else { whole }
    }

    pub fn check(&self, guards: &Guards, subject: &str) -> Result<(), Error> {
        if !guards.are_set() {
            return Ok(());
        }
        self.require_every_list()?;
        let whole = self.whole();
        let oldest = guards.max_age.and_then(|_| guards::oldest_at_stake(&self.view.scan.inventory, &whole.target));
        guards.refusal(&whole, oldest, subject, self.cloud().now()).map_or(Ok(()), |refusal| Err(refusal.into()))
    }

    /// Whether all that is found of the target is kept on purpose, so that a guard has nothing to guard.
    pub fn only_keeps(&self) -> bool {
        let verdicts = &self.view.verdicts;
        self.steps().is_empty() && !verdicts.is_blocked() && verdicts.claims().ours().next().is_some()
    }

    /// The other clusters whose names contain the target's. Only the first scan searches for them.
    pub fn longer_names(&self) -> BTreeSet<String> {
        self.memory.longer_names.clone().unwrap_or_default()
    }

    pub fn target(&self) -> &Target {
        &self.target
    }

    pub fn setup(&self) -> &Setup {
        &self.setup
    }

    pub fn cloud(&self) -> &dyn Cloud {
        &*self.setup.cloud
    }

    pub fn view(&self) -> &View {
        &self.view
    }

    pub fn steps(&self) -> &[Step] {
        self.schedule.steps()
    }

    pub fn warn(&mut self, warning: Warning) {
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    pub(super) fn replan(&mut self, scan: Scan, is_done: impl Fn(&StepKey) -> bool) -> Result<(), Refusal> {
        if let Some(consent) = &mut self.memory.consent
            && !scan.inventory.incomplete_kinds().iter().any(|kind| kind.is_machine())
        {
            consent.end_machines(self.setup.cloud.now(), |id| scan.inventory.find(id).is_none());
        }
        let case = Case { inventory: &scan.inventory, target: &self.target, memory: &self.memory };
        self.view = View { verdicts: verdicts::judge(case)?, scan };
        self.schedule_view(is_done)
    }

    fn schedule_view(&mut self, is_done: impl Fn(&StepKey) -> bool) -> Result<(), Refusal> {
        let (inventory, verdicts) = (&self.view.scan.inventory, &self.view.verdicts);
        let case = Case { inventory, target: &self.target, memory: &self.memory };
        let steps = plan::build(case, verdicts)?;
        self.memory = evidence::remember(case, verdicts, self.view.scan.date);
        self.ledger.note(&self.view, &steps);
        self.schedule = Schedule::new(steps, is_done);
        if let Some(consent) = &mut self.memory.consent {
            let lists_complete_at = self.ledger.newest().unwrap_or(consent.at).checked_add(self.setup.creation_lag);
            consent.knows_all |=
                inventory.incomplete_kinds().is_empty() && lists_complete_at.is_ok_and(|at| at <= self.view.scan.date);
        }
        let (going, staying) = (verdicts.going().count(), verdicts.stays().len());
        tracing::debug!(going, staying, steps_left = self.schedule.left(), "made a new plan");
        warnings::of_plan(self.case(), verdicts).into_iter().for_each(|warning| self.warn(warning));
        Ok(())
    }

    /// The least time that AWS's rate limits allow for this plan's deletes.
    pub fn least_time(&self) -> Duration {
        let mut deletes: BTreeMap<&str, (&Kind, usize)> = BTreeMap::new();
        for step in self.steps() {
            if let Work::Act(Action::Delete(owned)) = &step.work {
                deletes.entry(owned.kind.name).or_insert((owned.kind, 0)).1 += 1;
            }
        }
        let cloud = self.cloud();
        let time = |(kind, count): (&Kind, usize)| {
            cloud.delete_rate(kind).least_time(count.div_ceil(cloud.abilities(kind).batch.unwrap_or(1)))
        };
        deletes.into_values().map(time).max().unwrap_or_default()
    }

    /// The run's present state as a summary. Its exit is `exit`, unless an error or a leftover makes it worse.
    pub fn summary(&self, exit: Exit) -> Summary {
        self.summarise(exit, false)
    }

    pub(super) fn summarise(&self, exit: Exit, out_of_time: bool) -> Summary {
        let (inventory, verdicts) = (&self.view.scan.inventory, &self.view.verdicts);
        let case = self.case();
        let unlisted = inventory.failed_searches().filter_map(|(read, _)| Some(read.kind()?.name));
        let (mut unread, unread_warnings) = unknown::unread_tags(case.with(verdicts.claims()), self.view.scan.date);
        unread.extend(unknown::guard_errors(case, &verdicts.unread));
        if exit == Exit::DryRun {
            // A dry run leaves nothing undone. It could only fail to read.
            unread.iter_mut().for_each(|error| error.exit = Exit::Failed);
        }
        // A refused change is no error if its resource then went anyway.
        let failures = self.memory.given_up.iter().filter_map(|(id, why)| match (id, why) {
            (id, GivenUp::Failed(failure)) | (_, GivenUp::Untagged(id, failure)) => {
                inventory.find(id).and(Some(failure))
            }
            _ => None,
        });
        let summary = Summary {
            exit,
            items: self.ledger.items(&self.view, &self.schedule, out_of_time),
            changes: self.ledger.changes(),
            preparations: self.preparations.clone(),
            not_checked: self.target.skipped.iter().copied().chain(unlisted.collect::<BTreeSet<_>>()).collect(),
            warnings: [self.warnings.clone(), unread_warnings].concat(),
            related: verdicts.related.clone(),
            obstacles: verdicts.obstacles.clone(),
            snapshots: self.ledger.snapshots.values().cloned().collect(),
            vitals: self.vitals,
            target: Some(self.target.clone()),
            permissions: self.permissions.clone(),
            ..Summary::default()
        };
        let mut summary = summary
            .and(unknown::search_errors(inventory))
            .and(unread)
            .and(failures.map(|failure| Error::from(failure.clone()).exiting(Exit::Incomplete)))
            .and(self.ledger.lost_data(inventory).map(Error::data_vanished))
            .and(self.errors.clone());
        match unknown::unseen_related(case).cloned() {
            Some(failure) if self.target.is_strict || self.target.reach.with_related => summary.add(failure.into()),
            unseen => summary.warnings.extend(unseen.map(Warning::UnseenRelated)),
        }
        let closed = self.cloud().closed_regions();
        summary.warnings.extend((!closed.is_empty()).then_some(Warning::ClosedRegions(closed)));
        let has_relatives = !summary.related.is_empty() || summary.obstacles.iter().any(|obstacle| !obstacle.is_own);
        if (summary.has_leftovers() || (self.target.is_strict && has_relatives)) && summary.exit == Exit::Clean {
            summary.exit = Exit::Incomplete;
        }
        summary
    }
}
