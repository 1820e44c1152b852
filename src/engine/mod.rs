//! Runs a plan: schedules, waits and looks again, until nothing of ours remains or nothing more can be
//! done. It knows no kind and no SDK. The last look decides every outcome, whatever a delete replied.

mod drive;
mod flights;
mod ledger;
mod schedule;
mod watch;

use std::collections::BTreeMap;
use std::time::Duration;

use crate::census::Cluster;
use crate::cloud::Cloud;
use crate::discovery::{Depth, Look, Looker};
use crate::failure::Class;
use crate::inventory::{Gap, Idx};
use crate::kind::{Found, Kind};
use crate::limits::{Cut, Limits};
use crate::outcome::{Change, Ending, Problem, Summary};
use crate::ownership::{self, Basis, Case, Refusal, Verdicts};
use crate::plan::{self, Action, Step, Work};
use crate::resource::{Resource, Tie};
use crate::target::{Memory, Target};

use ledger::Ledger;
pub use schedule::Schedule;
pub use watch::Waiting;

/// The last look gets this share of the time, so that even a run that is too slow reports the truth.
const LAST_LOOK_SHARE: u32 = 10;
const USUAL_LAST_LOOK: Duration = Duration::from_secs(15);

pub enum Event<'a> {
    Sent(&'a Action),
    Gone(&'a Resource),
    /// A later look found more to do.
    Found(usize),
    Status {
        steps_done: usize,
        steps_left: usize,
        waiting: Vec<Waiting>,
    },
}

pub trait Progress {
    fn event(&self, event: Event);
}

/// A look, and what ownership made of it.
pub struct View {
    pub look: Look,
    pub verdicts: Verdicts,
}

impl View {
    fn evidence(&self, at: Idx) -> String {
        self.verdicts
            .claims
            .all
            .get(&at)
            .map_or_else(|| "none: it is foreign".to_owned(), |(_, evidence)| evidence.clone())
    }
}

#[derive(Clone, Copy)]
pub struct Setup<'a> {
    pub cloud: &'a dyn Cloud,
    pub looker: &'a dyn Looker,
    /// How long AWS's lists may lag behind the truth.
    pub settle: Duration,
}

pub struct Run<'a> {
    setup: Setup<'a>,
    target: Target,
    memory: Memory,
    view: View,
    schedule: Schedule,
    ledger: Ledger,
    /// Ends of the run that no look records.
    problems: Vec<(Ending, Problem)>,
    warnings: Vec<String>,
    /// What the command does inside the cluster first, for the report.
    pub preparations: Vec<Change>,
}

impl<'a> Run<'a> {
    /// Takes the first look and makes the first plan. Nothing is changed.
    pub async fn plan(setup: Setup<'a>, target: Target, depth: Depth, limits: &Limits) -> Result<Self, Summary> {
        let look = limits.bound(setup.looker.look(Memory::default(), depth)).await;
        Self::from_look(setup, target, look.map_err(|cut| cut.summary(Ending::Failed))?)
    }

    /// Plans anew before anything has been sent.
    pub async fn look_again(&mut self, limits: &Limits) -> Result<(), (Ending, Problem)> {
        let look = limits
            .bound(self.setup.looker.look(self.memory.clone(), self.depth()))
            .await
            .map_err(|cut| cut.explain(Ending::Failed))?;
        if let Some((_, failure)) = look.inventory.failed_lists().next().filter(|_| is_unusable(&look)) {
            return Err((Ending::Failed, failure.into()));
        }
        self.replan(look, |_| false).map_err(|refusal| (Ending::Refused, refusal.into()))
    }

    /// The target as the latest look shows it.
    pub fn cluster(&self) -> Cluster {
        Cluster::of(&self.view.look.inventory, self.target.clone(), &self.view.verdicts.claims)
    }

    fn depth(&self) -> Depth {
        if self.view.look.inventory.is_pending() { Depth::Quick } else { Depth::Full }
    }

    pub fn from_look(setup: Setup<'a>, target: Target, look: Look) -> Result<Self, Summary> {
        let mut summary = Summary::default();
        add_list_failures(&look, &mut summary);
        if is_unusable(&look) {
            return Err(summary);
        }
        let mut run = Self {
            setup,
            target,
            memory: Memory::default(),
            view: View { look: look.clone(), verdicts: Verdicts::default() },
            schedule: Schedule::default(),
            ledger: Ledger::default(),
            problems: Vec::new(),
            warnings: Vec::new(),
            preparations: Vec::new(),
        };
        if let Err(refusal) = run.replan(look, |_| false) {
            summary.add(Ending::Refused, refusal.into());
            return Err(summary);
        }
        run.memory.vpcs = Some(run.view.verdicts.claims.vpcs.clone());
        Ok(run)
    }

    pub fn view(&self) -> &View {
        &self.view
    }

    pub fn steps(&self) -> &[Step] {
        self.schedule.steps()
    }

    pub fn warn(&mut self, warning: String) {
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    fn replan(&mut self, look: Look, is_done: impl Fn(&str) -> bool) -> Result<(), Refusal> {
        let case = Case { inventory: &look.inventory, target: &self.target, memory: &self.memory };
        let verdicts = ownership::judge(case)?;
        let plan = plan::build(case, &verdicts);
        for at in verdicts.going().filter(|&at| !look.inventory[at].built_in) {
            let parent = match verdicts.claims.basis(at) {
                Some(Basis::PartOf(Tie::DiesWith | Tie::MemberOf | Tie::MadeBy, parent)) => parent,
                Some(Basis::Inside(vpc)) if look.inventory[at].kind.leaves_vpc_first => vpc,
                _ => continue,
            };
            self.memory.parents.insert(look.inventory[at].id.clone(), look.inventory[parent].id.clone());
        }
        look.inventory.findings.warnings.iter().for_each(|warning| self.warn(warning.clone()));
        self.view = View { look, verdicts };
        self.ledger.note(&self.view, &plan.steps);
        self.schedule = Schedule::new(plan, is_done);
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
        let times = deletes
            .into_values()
            .map(|(kind, count)| self.setup.cloud.delete_rate(kind).least_time(count.div_ceil(kind.batch)));
        times.max().unwrap_or_default()
    }

    /// Where things stand, with `ending` unless a problem calls for a graver one.
    pub fn summary(&self, ending: Ending) -> Summary {
        self.summarise(ending, false)
    }

    fn summarise(&self, ending: Ending, out_of_time: bool) -> Summary {
        let inventory = &self.view.look.inventory;
        let mut summary = Summary {
            ending,
            items: self.ledger.items(&self.view, &self.schedule, out_of_time),
            changes: self.ledger.changes(),
            preparations: self.preparations.clone(),
            not_checked: self.target.skipped.iter().copied().collect(),
            warnings: self.warnings.clone(),
            ..Summary::default()
        };
        let unlisted = inventory.findings.gaps.iter().filter(|(_, (_, gap))| matches!(gap, Gap::Failed(_)));
        summary.not_checked.extend(unlisted.map(|(name, _)| *name).filter(|name| !self.target.skipped.contains(name)));
        add_list_failures(&self.view.look, &mut summary);
        for at in inventory.all() {
            let Some(failure) = &inventory[at].unread else { continue };
            let in_our_vpc = inventory.vpc_of(at).is_some_and(|vpc| self.view.verdicts.claims.vpcs.contains(vpc));
            if in_our_vpc || self.view.verdicts.claims.all.contains_key(&at) {
                summary.add(Ending::Failed, failure.into());
            } else {
                summary.warnings.push(format!(
                    "could not read the tags of {} ({}); it is taken for a stranger's",
                    inventory[at], failure.code
                ));
            }
        }
        // A delete that failed, of something that then went anyway, is no error.
        for (_, failure) in self.ledger.failed.iter().filter(|(id, _)| inventory.find(id).is_some()) {
            summary.add(ending, failure.into());
        }
        for (ending, problem) in &self.problems {
            summary.add(*ending, problem.clone());
        }
        if summary.has_leftovers() && summary.ending == Ending::Clean {
            summary.ending = Ending::Incomplete;
        }
        summary
    }

    pub async fn execute(mut self, limits: &Limits, progress: &dyn Progress) -> Summary {
        let reserve = time_for_last_look(limits.remaining(), self.view.look.started.elapsed());
        let working = limits.until(limits.deadline - reserve);
        let Err(mut cut) = working.bound(drive::drive(&mut self, progress)).await else {
            return self.summary(Ending::Clean);
        };
        if cut == Cut::Deadline {
            match limits.bound(self.setup.looker.look(self.memory.clone(), self.depth())).await {
                Ok(look) if !is_unusable(&look) && self.replan(look.clone(), |_| false).is_ok() => {
                    self.ledger.gone.clear()
                }
                Err(signal @ Cut::Signal(_)) => cut = signal,
                Ok(_) | Err(Cut::Deadline) => {}
            }
        }
        self.problems.push(cut.explain(Ending::Incomplete));
        self.summarise(Ending::Clean, cut == Cut::Deadline)
    }
}

/// More than usual where looks are slow, or the report could confirm nothing.
fn time_for_last_look(remaining: Duration, first_look: Duration) -> Duration {
    let usual = (remaining / LAST_LOOK_SHARE).min(USUAL_LAST_LOOK);
    usual.max((first_look * 2).min(remaining / 3))
}

/// Whether nothing may be deleted on the strength of this look.
fn is_unusable(look: &Look) -> bool {
    look.inventory.is_blind() || look.inventory.failed_lists().any(|(_, failure)| failure.class == Class::Credentials)
}

pub fn add_list_failures(look: &Look, summary: &mut Summary) {
    for (kind, failure) in look.inventory.failed_lists() {
        let mut problem = Problem::from(failure);
        if failure.class == Class::Denied && !kind.is_guard() {
            let word = if matches!(kind.found, Found::ByTag | Found::InVpc) { kind.name } else { kind.service };
            problem.hint = format!("allow {}, or pass --skip {word} to leave it unchecked", failure.operation);
        }
        // One cause fails every list alike.
        let told =
            failure.class == Class::Credentials && summary.errors.iter().any(|earlier| earlier.code == problem.code);
        if !told {
            summary.add(Ending::Failed, problem);
        }
    }
}
