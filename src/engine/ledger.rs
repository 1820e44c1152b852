//! What a run has seen and done, and the outcome of each resource that follows from it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use jiff::Timestamp;

use super::run::View;
use super::schedule::Schedule;
use crate::model::failure::Failure;
use crate::model::inventory::{Gap, Idx};
use crate::model::kind::Found;
use crate::model::outcome::{Change, Item, Outcome, Snapshot};
use crate::model::relation::Meaning;
use crate::model::resource::{Resource, State};
use crate::model::verdict::{BlockReason, Evidence, GivenUp, KeepReason, Stay};
use crate::rules::plan::{Step, Work};

struct Entry {
    resource: Rc<Resource>,
    evidence: Option<Evidence>,
    /// What its removal hangs on.
    carrier: Option<String>,
}

#[derive(Default)]
pub struct Ledger {
    /// Everything that any scan found to be ours.
    seen: BTreeMap<String, Entry>,
    changes: BTreeMap<String, Change>,
    /// What the cluster merely used. Once its user is gone, no scan leads to it.
    used: BTreeMap<String, Item>,
    /// Deletes that may have reached AWS.
    pub tried: BTreeSet<String>,
    pub accepted: BTreeSet<String>,
    /// Seen gone since the latest scan began.
    pub gone: BTreeSet<String>,
    /// Deletes that are done on reply, and were answered.
    pub through: BTreeSet<String>,
    pub snapshots: BTreeMap<String, Snapshot>,
    pub failed: BTreeMap<String, Failure>,
    /// AWS's latest refusal for each resource.
    pub refusals: HashMap<String, Failure>,
}

impl Ledger {
    /// A new id or a new date shows that something is new. A list that lags shows neither.
    pub fn knows(&self, resource: &Resource) -> bool {
        self.seen.get(&resource.id).is_some_and(|entry| entry.resource.created >= resource.created)
    }

    pub fn newest(&self) -> Option<Timestamp> {
        self.seen.values().filter_map(|entry| entry.resource.created).max()
    }

    pub fn has_deleted_a(&self, kind: &str) -> bool {
        self.accepted.iter().filter_map(|id| self.seen.get(id)).any(|entry| entry.resource.kind.name == kind)
    }

    pub fn note(&mut self, view: &View, steps: &[Step]) {
        let inventory = &view.scan.inventory;
        for at in view.verdicts.claims.ours() {
            let carrier = inventory.targets(at, Meaning::takes_along).next().map(|other| inventory[other].id.clone());
            if !self.knows(&inventory[at]) {
                let entry =
                    Entry { resource: inventory[at].clone(), evidence: view.verdicts.claims.evidence(at), carrier };
                self.seen.insert(inventory[at].id.clone(), entry);
            }
        }
        for &at in &view.verdicts.used {
            self.used.insert(inventory[at].id.clone(), self.present(view, at, None));
        }
        self.changes.retain(|_, change| change.done);
        for step in steps.iter().filter(|step| step.on_survivor) {
            if let Work::Act(action) = &step.work
                && let Some(change) = action.change(false)
            {
                self.changes.entry(step.key()).or_insert(change);
            }
        }
    }

    /// How many resources have gone, and of how many, given those that the latest plan deletes.
    pub fn progress<'a>(&self, going: impl Iterator<Item = &'a Resource>) -> (usize, usize) {
        let done: BTreeSet<&String> = self.gone.union(&self.through).filter(|id| self.seen.contains_key(*id)).collect();
        (done.len(), done.len() + going.filter(|it| !done.contains(&it.id)).count())
    }

    pub fn changed(&mut self, key: &str) {
        if let Some(change) = self.changes.get_mut(key) {
            change.done = true;
        }
    }

    pub fn changes(&self) -> Vec<Change> {
        self.changes.values().cloned().collect()
    }

    /// Whether it, or whatever takes it along, is in the set.
    fn reached_by(&self, set: &BTreeSet<String>, id: &str) -> bool {
        let chain = std::iter::successors(Some(id), |&id| self.seen.get(id)?.carrier.as_deref());
        chain.take(self.seen.len() + 1).any(|id| set.contains(id))
    }

    fn gone_outcome(&self, id: &str) -> Outcome {
        if self.reached_by(&self.accepted, id) { Outcome::Deleted } else { Outcome::AlreadyGone }
    }

    /// `out_of_time`: the run ended with work left that it meant to do.
    pub fn items(&self, view: &View, schedule: &Schedule, out_of_time: bool) -> Vec<Item> {
        let inventory = &view.scan.inventory;
        let mut waits: HashMap<&str, BTreeSet<&str>> = HashMap::new();
        for (_, step, earlier) in schedule.unfinished().filter(|_| out_of_time) {
            let holders = waits.entry(&step.subject().id).or_default();
            holders.extend(earlier.iter().map(|step| step.subject().id.as_str()).filter(|&id| id != step.subject().id));
        }
        let listed: BTreeSet<Idx> =
            view.verdicts.claims.all.keys().chain(view.verdicts.stays.keys()).copied().collect();
        let mut items: Vec<Item> =
            listed.iter().map(|&at| self.present(view, at, waits.get(inventory[at].id.as_str()))).collect();
        for (id, entry) in &self.seen {
            // A VPC's defaults cannot outlive it, whatever a list says.
            let has_outlived_its_vpc =
                entry.resource.built_in && entry.carrier.as_ref().is_some_and(|vpc| inventory.find(vpc).is_none());
            let (outcome, stay) =
                match (inventory.find(id).filter(|_| !has_outlived_its_vpc), inventory.gap(entry.resource.kind)) {
                    (Some(at), _) if listed.contains(&at) => continue,
                    (Some(at), _)
                        if entry.resource.kind.outlives_vpc
                            && inventory[at].vpc.is_none()
                            && matches!(entry.evidence, Some(Evidence::Inside(_))) =>
                    {
                        (self.gone_outcome(id), None)
                    }
                    (Some(_), _)
                        if entry.resource.kind.found == Found::Searched && self.reached_by(&self.accepted, id) =>
                    {
                        (Outcome::Deleted, None)
                    }
                    (Some(_), _) => (Outcome::Kept, Some(Stay::Keep(KeepReason::NoLongerOurs))),
                    (None, Some(Gap::Failed(_))) if !self.gone.contains(id) => {
                        (Outcome::Unconfirmed, Some(Stay::Block(BlockReason::ListFailed)))
                    }
                    (None, _) => (self.gone_outcome(id), None),
                };
            items.push(Item { stay, ..Item::new(entry.resource.clone(), entry.evidence.clone(), outcome) });
        }
        let is_listed =
            |id: &String| self.seen.contains_key(id) || inventory.find(id).is_some_and(|at| listed.contains(&at));
        items.extend(self.used.iter().filter(|(id, _)| !is_listed(id)).map(|(_, item)| item.clone()));
        items.sort_by(|a, b| (a.resource.kind.name, &a.resource.id).cmp(&(b.resource.kind.name, &b.resource.id)));
        items
    }

    fn present(&self, view: &View, at: Idx, wait: Option<&BTreeSet<&str>>) -> Item {
        let inventory = &view.scan.inventory;
        let id = &inventory[at].id;
        let mut item = Item::new(inventory[at].clone(), view.verdicts.claims.evidence(at), Outcome::WouldDelete);
        let mut block = |outcome, reason| (item.outcome, item.stay) = (outcome, Some(Stay::Block(reason)));
        if let Some(staying) = view.verdicts.stays.get(&at) {
            item.outcome =
                match (staying.stay.is_kept(), self.failed.contains_key(id) && view.verdicts.claims.is_ours(at)) {
                    (_, true) => Outcome::Failed,
                    (true, _) => Outcome::Kept,
                    (false, _) => Outcome::Blocked,
                };
            item.stay = Some(staying.stay.clone());
            item.blocked_by = staying.by.iter().map(|&holder| inventory[holder].id.clone()).collect();
        } else if self.gone.contains(id) {
            item.outcome = self.gone_outcome(id);
        } else if let Some(failure) = self.failed.get(id) {
            block(Outcome::Failed, BlockReason::GivenUp(GivenUp::Failed(failure.clone())));
        } else if let Some(refusal) = self.refusals.get(id) {
            block(Outcome::Blocked, BlockReason::Refused(refusal.clone()));
        } else if self.reached_by(&self.tried, id) || (wait.is_some() && inventory[at].state == State::Deleting) {
            block(Outcome::Unconfirmed, BlockReason::Deleting);
        } else if let Some(holders) = wait
            && let Some(&first) = holders.first()
        {
            block(Outcome::Blocked, BlockReason::Waited(first.to_owned()));
            item.blocked_by = holders.iter().map(|&id| id.to_owned()).collect();
        }
        item
    }
}
