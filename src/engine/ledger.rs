//! What a run has seen and done, and the outcome of each resource that follows from it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use super::View;
use super::schedule::Schedule;
use crate::failure::Failure;
use crate::inventory::{Gap, Idx};
use crate::outcome::{Change, Item, Outcome};
use crate::plan::{Action, Step, Work};
use crate::resource::{Resource, State, Tie};

struct Entry {
    resource: Rc<Resource>,
    evidence: String,
    /// What its removal hangs on.
    carrier: Option<String>,
}

#[derive(Default)]
pub struct Ledger {
    /// Everything that any look found to be ours.
    seen: BTreeMap<String, Entry>,
    changes: BTreeMap<String, Change>,
    /// What the cluster merely used. Once its user is gone, no look leads to it.
    used: BTreeMap<String, Item>,
    /// Deletes that may have reached AWS.
    pub tried: BTreeSet<String>,
    pub accepted: BTreeSet<String>,
    /// Seen gone since the latest look began.
    pub gone: BTreeSet<String>,
    pub failed: BTreeMap<String, Failure>,
    /// Step key -> AWS's latest refusal.
    pub refusals: HashMap<String, Failure>,
}

impl Ledger {
    pub fn knows(&self, id: &str) -> bool {
        self.seen.contains_key(id)
    }

    pub fn has_deleted_a(&self, kind: &str) -> bool {
        self.accepted.iter().filter_map(|id| self.seen.get(id)).any(|entry| entry.resource.kind.name == kind)
    }

    pub fn note(&mut self, view: &View, steps: &[Step]) {
        let inventory = &view.look.inventory;
        for at in view.verdicts.claims.ours() {
            let mut carriers = inventory.ties(at).filter(|(tie, _)| matches!(tie, Tie::DiesWith | Tie::MemberOf));
            let carrier = carriers.next().map(|(_, other)| inventory[other].id.clone());
            let entry = || Entry { resource: inventory[at].clone(), evidence: view.evidence(at), carrier };
            self.seen.entry(inventory[at].id.clone()).or_insert_with(entry);
        }
        for &at in &view.verdicts.used {
            self.used.insert(inventory[at].id.clone(), self.present(view, at, None));
        }
        self.changes.retain(|_, change| change.done);
        for step in steps.iter().filter(|step| step.on_survivor) {
            if let Work::Act(action) = &step.work {
                self.changes.entry(step.key()).or_insert_with(|| change(action));
            }
        }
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
        let inventory = &view.look.inventory;
        let mut waits: HashMap<&str, (BTreeSet<&str>, Option<&Failure>)> = HashMap::new();
        for (key, step, earlier) in schedule.unfinished().filter(|_| out_of_time) {
            let (holders, refusal) = waits.entry(&step.subject().id).or_default();
            holders.extend(earlier.iter().map(|step| step.subject().id.as_str()).filter(|&id| id != step.subject().id));
            *refusal = refusal.or(self.refusals.get(key));
        }
        let listed: BTreeSet<Idx> =
            view.verdicts.claims.all.keys().chain(view.verdicts.stays.keys()).copied().collect();
        let mut items: Vec<Item> =
            listed.iter().map(|&at| self.present(view, at, waits.get(inventory[at].id.as_str()))).collect();
        for (id, entry) in &self.seen {
            // A VPC's defaults cannot outlive it, whatever a list says.
            let has_outlived_its_vpc =
                entry.resource.built_in && entry.carrier.as_ref().is_some_and(|vpc| inventory.find(vpc).is_none());
            let (outcome, reason) =
                match (inventory.find(id).filter(|_| !has_outlived_its_vpc), inventory.gap(entry.resource.kind)) {
                    (Some(at), _) if listed.contains(&at) => continue,
                    (Some(_), _) => (Outcome::Kept, Some("is no longer shown to be the target's")),
                    (None, Some(Gap::Failed(_))) if !self.gone.contains(id) => {
                        (Outcome::Unconfirmed, Some("its list failed"))
                    }
                    (None, _) => (self.gone_outcome(id), None),
                };
            let reason = reason.map(str::to_owned);
            items.push(Item { reason, ..Item::new(entry.resource.clone(), entry.evidence.clone(), outcome) });
        }
        let is_listed =
            |id: &String| self.seen.contains_key(id) || inventory.find(id).is_some_and(|at| listed.contains(&at));
        items.extend(self.used.iter().filter(|(id, _)| !is_listed(id)).map(|(_, item)| item.clone()));
        items.sort_by(|a, b| (a.resource.kind.name, &a.resource.id).cmp(&(b.resource.kind.name, &b.resource.id)));
        items
    }

    fn present(&self, view: &View, at: Idx, wait: Option<&(BTreeSet<&str>, Option<&Failure>)>) -> Item {
        let inventory = &view.look.inventory;
        let id = &inventory[at].id;
        let mut item = Item::new(inventory[at].clone(), view.evidence(at), Outcome::WouldDelete);
        item.foreign = !view.verdicts.claims.all.contains_key(&at);
        if let Some(stay) = view.verdicts.stays.get(&at) {
            item.outcome = match (stay.kept, self.failed.contains_key(id) && view.verdicts.claims.is_ours(at)) {
                (_, true) => Outcome::Failed,
                (true, _) => Outcome::Kept,
                (false, _) => Outcome::Blocked,
            };
            item.reason = Some(stay.reason.clone());
            item.hint.clone_from(&stay.hint);
            item.blocked_by = stay.by.iter().map(|&holder| inventory[holder].id.clone()).collect();
        } else if self.gone.contains(id) {
            item.outcome = self.gone_outcome(id);
        } else if let Some(failure) = self.failed.get(id) {
            (item.outcome, item.reason, item.hint) = (Outcome::Failed, Some(failure.to_string()), Some(failure.hint()));
        } else if let Some(refusal) = wait.and_then(|(_, refusal)| *refusal) {
            item.outcome = Outcome::Blocked;
            item.reason = Some(format!("AWS still refuses ({refusal})"));
            item.hint =
                Some("its holder cannot be seen from this account and region; find it, then run again".to_owned());
        } else if self.reached_by(&self.tried, id) || (wait.is_some() && inventory[at].state == State::Deleting) {
            item.outcome = Outcome::Unconfirmed;
            item.reason = Some("being deleted, and not yet seen gone".to_owned());
            item.hint = Some("run again to see it through".to_owned());
        } else if let Some((holders, _)) = wait.filter(|(holders, _)| !holders.is_empty()) {
            item.outcome = Outcome::Blocked;
            item.blocked_by = holders.iter().map(|&id| id.to_owned()).collect();
            item.reason = holders.first().map(|first| format!("time ran out while it waited for {first}"));
        }
        item
    }
}

fn change(action: &Action) -> Change {
    Change { id: action.subject().id.clone(), action: action.verb(), detail: action.detail(), done: false }
}
