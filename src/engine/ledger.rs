//! What a run has seen and done, and the outcome of each resource that follows from it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use jiff::Timestamp;

use super::schedule::Schedule;
use super::view::View;
use crate::model::failure::Failure;
use crate::model::inventory::{Idx, Inventory};
use crate::model::kind::{Found, Kind};
use crate::model::outcome::{Change, Item, Outcome, Snapshot};
use crate::model::relation::Relation;
use crate::model::resource::{Resource, State};
use crate::model::verdict::{Evidence, GivenUp, Reason, Stay};
use crate::rules::DEEPEST_NESTING;
use crate::rules::plan::{Step, StepKey, Work};

/// How far one resource of the target's has got.
pub struct Progress {
    resource: Rc<Resource>,
    evidence: Option<Evidence>,
    /// The resource whose delete removes this one.
    carrier: Option<String>,
    pub delete: Delete,
    /// AWS has answered a delete that takes no time. That counts for the progress display, and for nothing else.
    pub deleted_synchronously: bool,
    /// A poll has seen it gone since the latest scan began.
    pub is_seen_gone: bool,
    /// AWS's latest refusal of its delete.
    pub refusal: Option<Failure>,
    /// Why it stays, if its stack retains it. Once that stack has gone, a scan may no longer show it as the target's.
    retained: Option<Stay>,
    /// As of the last scan that showed it.
    is_data: bool,
    stays: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Delete {
    NotSent,
    /// It may have reached AWS.
    Sent,
    Accepted,
}

#[derive(Default)]
pub struct Ledger {
    /// Everything that any scan found to be the target's, by id.
    resources: BTreeMap<String, Progress>,
    changes: BTreeMap<StepKey, Change>,
    pub snapshots: BTreeMap<String, Snapshot>,
}

fn is_retained(inventory: &Inventory, at: Idx) -> bool {
    inventory.targets(at, Relation::RetainedBy).next().is_some()
        && inventory.targets(at, Relation::MemberOf).next().is_none()
}

impl Ledger {
    /// A new id or a new date shows that something is new. A list that lags shows neither.
    pub fn knows(&self, resource: &Resource) -> bool {
        self.get(&resource.id).is_some_and(|progress| progress.resource.created >= resource.created)
    }

    pub fn get(&self, id: &str) -> Option<&Progress> {
        self.resources.get(id)
    }

    /// Does nothing for a resource that is not the target's.
    pub fn update(&mut self, id: &str, change: impl FnOnce(&mut Progress)) {
        if let Some(progress) = self.resources.get_mut(id) {
            change(progress);
        }
    }

    pub fn ids(&self) -> BTreeSet<String> {
        self.resources.keys().cloned().collect()
    }

    pub fn refusals(&self) -> impl Iterator<Item = (&Resource, &Failure)> {
        self.resources.values().filter_map(|progress| Some((&*progress.resource, progress.refusal.as_ref()?)))
    }

    pub fn forget_polls(&mut self) {
        self.resources.values_mut().for_each(|progress| progress.is_seen_gone = false);
    }

    pub fn newest(&self) -> Option<Timestamp> {
        self.resources.values().filter_map(|progress| progress.resource.created).max()
    }

    pub fn has_deleted_a(&self, kind: &Kind) -> bool {
        self.resources.values().any(|progress| progress.delete == Delete::Accepted && progress.resource.kind == kind)
    }

    pub fn note(&mut self, view: &View, steps: &[Step]) {
        let (inventory, claims) = (&view.scan.inventory, view.verdicts.claims());
        for at in claims.ours() {
            let (resource, staying) = (&inventory[at], view.verdicts.stays().get(&at));
            if !self.knows(resource) {
                let carrier = inventory.targets(at, Relation::takes_along).next();
                let progress = Progress {
                    resource: resource.clone(),
                    evidence: claims.evidence(at).cloned(),
                    carrier: carrier.map(|other| inventory[other].id.clone()),
                    delete: Delete::NotSent,
                    deleted_synchronously: false,
                    is_seen_gone: false,
                    refusal: None,
                    retained: if is_retained(inventory, at) { staying.map(|it| it.stay.clone()) } else { None },
                    is_data: false,
                    stays: false,
                };
                self.resources.insert(resource.id.clone(), progress);
            }
            // What is learnt of a resource after its delete was sent comes too late to spare it.
            if self.delete_of(&resource.id) == Delete::NotSent {
                let is_data = view.verdicts.data.contains(&at);
                self.update(&resource.id, |progress| (progress.is_data, progress.stays) = (is_data, staying.is_some()));
            }
        }
        self.changes.retain(|_, change| change.done);
        let survives = |step: &&Step| inventory.find(&step.subject().id).is_none_or(|at| !view.verdicts.goes(at));
        for step in steps.iter().filter(survives) {
            if let Work::Act(action) = &step.work
                && let Some(change) = action.change(false)
            {
                self.changes.entry(step.key()).or_insert(change);
            }
        }
    }

    /// The data that the plan spared, and that is gone all the same.
    pub fn lost_data<'a>(&'a self, inventory: &'a Inventory) -> impl Iterator<Item = &'a Resource> {
        let spared = self.resources.values().filter(|it| it.is_data && it.stays).map(|it| &*it.resource);
        // No list shows a stack's member of an unknown kind once that stack has gone.
        spared.filter(|it| {
            it.kind.found != Found::Searched && inventory.find(&it.id).is_none() && !inventory.may_hide(it)
        })
    }

    /// How many resources have gone, and of how many, given those that the latest plan deletes.
    pub fn count<'a>(&self, going: impl Iterator<Item = &'a Resource>) -> (usize, usize) {
        let is_done = |progress: &Progress| progress.is_seen_gone || progress.deleted_synchronously;
        let done = self.resources.values().filter(|progress| is_done(progress)).count();
        (done, done + going.filter(|it| !self.get(&it.id).is_some_and(is_done)).count())
    }

    pub fn changed(&mut self, key: &StepKey) {
        if let Some(change) = self.changes.get_mut(key) {
            change.done = true;
        }
    }

    pub fn changes(&self) -> Vec<Change> {
        self.changes.values().cloned().collect()
    }

    /// How far its own delete has got, or that of whatever takes it along.
    fn delete_of(&self, id: &str) -> Delete {
        let chain = std::iter::successors(self.get(id), |progress| self.get(progress.carrier.as_deref()?));
        chain.take(DEEPEST_NESTING).map(|progress| progress.delete).max().unwrap_or(Delete::NotSent)
    }

    fn gone_outcome(&self, id: &str) -> Outcome {
        if self.delete_of(id) == Delete::Accepted { Outcome::Deleted } else { Outcome::AlreadyGone }
    }

    /// `out_of_time`: the run ended with work left that it meant to do.
    pub fn items(&self, view: &View, schedule: &Schedule, out_of_time: bool) -> Vec<Item> {
        let inventory = &view.scan.inventory;
        let mut waits: HashMap<&str, BTreeSet<&str>> = HashMap::new();
        if out_of_time {
            for (_, step, earlier) in schedule.unfinished() {
                let holders =
                    earlier.iter().map(|step| step.subject().id.as_str()).filter(|&id| id != step.subject().id);
                waits.entry(&step.subject().id).or_default().extend(holders);
            }
        }
        let listed: BTreeSet<Idx> = view.verdicts.claims().all().chain(view.verdicts.stays().keys().copied()).collect();
        let mut items: Vec<Item> =
            listed.iter().map(|&at| self.present(view, at, waits.get(inventory[at].id.as_str()))).collect();
        let unlisted =
            self.resources.iter().filter(|(id, _)| inventory.find(id).is_none_or(|at| !listed.contains(&at)));
        for (id, progress) in unlisted {
            let mut item = Item::new(progress.resource.clone(), progress.evidence.clone(), self.gone_outcome(id));
            item.is_data = progress.is_data;
            let may_exist = progress.resource.kind.found == Found::Searched || inventory.find(id).is_some();
            if may_exist && let Some(stay) = &progress.retained {
                (item.outcome, item.stay) =
                    (if stay.is_kept() { Outcome::Kept } else { Outcome::Blocked }, Some(stay.clone()));
            } else if self.is_still_there(inventory, progress) {
                (item.outcome, item.stay) = (Outcome::Kept, Some(Stay::Keep(Reason::NoLongerOurs)));
            } else if !progress.is_seen_gone && inventory.may_hide(&progress.resource) {
                (item.outcome, item.stay) = (Outcome::Unconfirmed, Some(Stay::Block(Reason::ListFailed)));
            }
            items.push(item);
        }
        items.sort_by(|a, b| (a.resource.kind.name, &a.resource.id).cmp(&(b.resource.kind.name, &b.resource.id)));
        items
    }

    /// Whether a resource that the latest scan no longer claims really exists.
    fn is_still_there(&self, inventory: &Inventory, progress: &Progress) -> bool {
        let Progress { resource, evidence, carrier, .. } = progress;
        let Some(at) = inventory.find(&resource.id) else { return false };
        // A VPC's defaults cannot outlive it, whatever a list says.
        let has_lost_its_vpc = resource.built_in && carrier.as_ref().is_some_and(|vpc| inventory.find(vpc).is_none());
        // For a VPN gateway that merely lay in our VPC, being detached is the end.
        let is_detached =
            resource.kind.outlives_vpc && inventory[at].vpc.is_none() && matches!(evidence, Some(Evidence::Inside(_)));
        // The tag search goes on showing what a stack's delete has removed.
        let is_stale_search_result =
            resource.kind.found == Found::Searched && self.delete_of(&resource.id) == Delete::Accepted;
        !(has_lost_its_vpc || is_detached || is_stale_search_result)
    }

    fn present(&self, view: &View, at: Idx, wait: Option<&BTreeSet<&str>>) -> Item {
        let (inventory, resource) = (&view.scan.inventory, &view.scan.inventory[at]);
        let progress = self.get(&resource.id);
        let mut item = Item::new(resource.clone(), view.verdicts.claims().evidence(at).cloned(), Outcome::WouldDelete);
        item.is_data = view.verdicts.data.contains(&at) || (item.is_foreign() && item.is_data);
        let mut block = |outcome, reason| (item.outcome, item.stay) = (outcome, Some(Stay::Block(reason)));
        if let Some(staying) = view.verdicts.stays().get(&at) {
            item.outcome = match &staying.stay {
                Stay::Block(Reason::GivenUp(GivenUp::Failed(_))) => Outcome::Failed,
                Stay::Block(_) => Outcome::Blocked,
                Stay::Keep(_) => Outcome::Kept,
            };
            item.stay = Some(staying.stay.clone());
            item.blocked_by = staying.by.iter().map(|&holder| inventory[holder].id.clone()).collect();
        } else if progress.is_some_and(|progress| progress.is_seen_gone) {
            item.outcome = self.gone_outcome(&resource.id);
        } else if let Some(refusal) = progress.and_then(|progress| progress.refusal.clone()) {
            block(Outcome::Blocked, Reason::Refused(refusal));
        } else if self.delete_of(&resource.id) >= Delete::Sent || (wait.is_some() && resource.state == State::Deleting)
        {
            block(Outcome::Unconfirmed, Reason::Deleting);
        } else if let Some(holders) = wait
            && let Some(&first) = holders.first()
        {
            block(Outcome::Blocked, Reason::Waited(first.to_owned()));
            item.blocked_by = holders.iter().map(|&id| id.to_owned()).collect();
        }
        item
    }
}
