//! The account as it will be once the commands so far have run. It only ever plans, and changes nothing.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::time::Duration;

use crate::engine::discovery::{Discovery, Scan};
use crate::engine::run::{Run, Setup};
use crate::model::exclusions::Exclusions;
use crate::model::inventory::Findings;
use crate::model::kind::Role;
use crate::model::marks;
use crate::model::outcome::{Offer, Why};
use crate::model::resource::Resource;
use crate::model::target::{Reach, Target};
use crate::rules::guards::Guards;
use crate::rules::plan::{Action, Work};

pub struct Forecast {
    setup: Setup,
    /// Its options are those of every command.
    template: Target,
    guards: Guards,
    /// No command deletes what a sweep's exclusions spare, although the command itself would not heed them.
    exclusions: Option<Exclusions>,
    /// The latest scan. Its findings are in `findings`, with the changes that the commands so far would make.
    scan: Scan,
    findings: Findings,
    gone: BTreeSet<String>,
}

impl Forecast {
    pub fn new(setup: Setup, scan: &Scan, template: &Target, guards: &Guards) -> Self {
        // A further command finds less than the first, so only `--must-exist` is not repeated.
        let guards = Guards { must_exist: false, ..guards.clone() };
        let approval = guards.approval(setup.cloud.now());
        let exclusions = template.exclusions.clone();
        let template = Target {
            approval,
            exclusions: None,
            bounds: None,
            covers_until: None,
            is_unreviewed: false,
            ..template.clone()
        };
        let findings = scan.inventory.findings.clone();
        Self { setup, template, guards, exclusions, scan: scan.clone(), findings, gone: BTreeSet::new() }
    }

    /// The account after this run.
    pub fn of(run: &Run, guards: &Guards) -> Self {
        let mut forecast = Self::new(run.setup().clone(), &run.view().scan, run.target(), guards);
        forecast.findings.longer_names.extend(run.longer_names());
        forecast.carry_out(run);
        forecast
    }

    /// The user's own command.
    pub fn same_target(&self) -> Target {
        self.template.clone()
    }

    /// A command for something else, with the user's guards and data flags.
    pub fn target_for(&self, reach: Reach) -> Target {
        Target {
            reach,
            vpcs: BTreeSet::new(),
            disable_protection: false,
            is_strict: false,
            owner_tag: None,
            ..self.same_target()
        }
    }

    pub fn excludes(&self, resource: &Resource) -> bool {
        self.exclusions.as_ref().is_some_and(|exclusions| exclusions.spare(resource))
    }

    pub fn is_gone(&self, id: &str) -> bool {
        self.gone.contains(id)
    }

    /// Whether a `resource` command that names it would not be refused outright, along with all else that it names.
    pub fn may_take(&self, resource: &Resource) -> bool {
        let resource = self.findings.resources.get(&resource.id).map_or(resource, |latest| latest);
        let is_lent_vpc = resource.kind.role == Role::Vpc && marks::read(resource).iter().any(|mark| mark.shared);
        let age =
            resource.created.and_then(|born| Duration::try_from(self.setup.cloud.now().duration_since(born)).ok());
        let is_too_old = age.zip(self.guards.max_age).is_some_and(|(age, limit)| age > limit);
        let has_the_tags = self.guards.required_tags.iter().all(|(key, value)| resource.tag(key) == Some(value));
        has_the_tags && !is_too_old && !is_lent_vpc && resource.untouchable.is_none()
    }

    /// Plans a command, after making whichever of its reads no scan has made yet. None if it would be refused.
    pub async fn plan(&mut self, target: Target) -> Option<Run> {
        let discovery = Discovery::of(self.setup.cloud.clone(), &target, Rc::default());
        let scan = discovery.resume(&self.scan, self.findings.clone(), &self.gone).await;
        self.findings = scan.inventory.findings.clone();
        self.plan_on(scan, target)
    }

    /// Plans a command that takes the place of the user's own, on the account as it is now.
    pub async fn plan_afresh(&self, target: Target) -> Option<Run> {
        let discovery = Discovery::of(self.setup.cloud.clone(), &target, Rc::default());
        self.plan_on(discovery.resume(&self.scan, discovery.no_findings(), &BTreeSet::new()).await, target)
    }

    pub fn plan_on(&self, scan: Scan, target: Target) -> Option<Run> {
        Run::from_scan(self.setup.clone(), target, scan).ok()
    }

    fn passes_guards(&self, proposed: &Run) -> bool {
        proposed.check(&self.guards, "").is_ok()
    }

    /// Offers the command if it deletes anything more, and goes on as if it had run.
    pub fn offer(&mut self, proposed: &Run, why: Why) -> Option<Offer> {
        let (inventory, verdicts) = (&proposed.view().scan.inventory, &proposed.view().verdicts);
        let going: Vec<_> = verdicts.going().filter(|&at| !self.is_gone(&inventory[at].id)).collect();
        tracing::debug!(?why, deletes = going.len(), "planned a further command");
        let takes_excluded = going.iter().any(|&at| self.excludes(&inventory[at]));
        if going.is_empty() || takes_excluded || !self.passes_guards(proposed) {
            return None;
        }
        self.carry_out(proposed);
        Some(Offer {
            target: proposed.target().clone(),
            why,
            has_data: going.iter().any(|at| verdicts.data.contains(at)),
            deletes: going.into_iter().map(|at| inventory[at].clone()).collect(),
        })
    }

    fn carry_out(&mut self, run: &Run) {
        let view = run.view();
        self.gone.extend(view.verdicts.going().map(|at| view.scan.inventory[at].id.clone()));
        self.findings.resources.retain(|id, _| !self.gone.contains(id));
        for step in run.steps() {
            let Some(changed) = self.findings.resources.get_mut(&step.subject().id) else { continue };
            match &step.work {
                Work::Act(Action::Tag(_, key, value)) => {
                    Rc::make_mut(changed).tags.insert(key.clone(), value.clone());
                }
                Work::Act(Action::Untag(lent)) => {
                    Rc::make_mut(changed).tags.retain(|key, _| !lent.keys().contains(key))
                }
                _ => {}
            }
        }
    }
}
