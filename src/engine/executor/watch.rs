//! Polls the slow deletes until they finish. One call asks about all the awaited resources of a kind.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;
use std::time::Duration;

use tokio::time::Instant;

use crate::model::inventory::Inventory;
use crate::model::kind::{Kind, Role};
use crate::model::relation::Relation;
use crate::model::resource::{Resource, State};
use crate::rules::plan::{StepKey, Until};

const SHORTEST_POLL: Duration = Duration::from_secs(1);
/// All kinds together are polled no more often than this, so the last one to go is watched most closely.
const BETWEEN_POLLS: Duration = Duration::from_millis(700);
const LONGEST_POLL: Duration = Duration::from_secs(10);
const POLL_OF_AN_UPDATE: Duration = Duration::from_secs(30);
/// Polling at this fraction of the time waited bounds the overshoot to the same fraction.
const POLLS_PER_WAIT: u32 = 40;
/// One sighting of a resource that is not going may be a stale read.
const IDLE_POLLS_BEFORE_DOUBT: u32 = 2;

struct Wait {
    resource: Rc<Resource>,
    until: Until,
    since: Instant,
    idle_polls: u32,
}

struct KindWatch {
    kind: &'static Kind,
    waits: BTreeMap<StepKey, Wait>,
    due: Instant,
    polling: bool,
}

#[derive(Default)]
pub struct Watch {
    kinds: BTreeMap<&'static str, KindWatch>,
}

pub struct Poll {
    pub kind: &'static Kind,
    pub ids: Vec<String>,
}

#[derive(Default)]
pub struct Sightings {
    pub over: Vec<(StepKey, Rc<Resource>, Until)>,
    /// Something is not going as the plan supposes, and only a fresh scan can tell why.
    pub doubt: bool,
}

pub struct Waiting {
    pub kind: &'static str,
    pub count: usize,
    pub longest: Duration,
}

impl Watch {
    /// Returns whether the wait is new.
    pub fn add(&mut self, key: StepKey, resource: Rc<Resource>, until: Until, just_sent: bool) -> bool {
        let now = Instant::now();
        let first_poll = if just_sent { now + SHORTEST_POLL } else { now };
        let kind = resource.kind;
        let watch = self.kinds.entry(kind.name).or_insert(KindWatch {
            kind,
            waits: BTreeMap::new(),
            due: first_poll,
            polling: false,
        });
        let is_new = !watch.waits.contains_key(&key);
        if is_new {
            watch.due = if watch.waits.is_empty() { first_poll } else { watch.due.min(first_poll) };
            watch.waits.insert(key, Wait { resource, until, since: now, idle_polls: 0 });
        }
        is_new
    }

    /// Since when it has waited for nothing but updates, if that is so.
    pub fn only_updates_since(&self) -> Option<Instant> {
        let waits = || self.active().flat_map(|watch| watch.waits.values());
        let is_idle = waits().all(|wait| wait.until == Until::Updated);
        waits().map(|wait| wait.since).max().filter(|_| is_idle)
    }

    pub fn retain(&mut self, keep: impl Fn(&StepKey) -> bool) {
        self.kinds.values_mut().for_each(|watch| watch.waits.retain(|key, _| keep(key)));
    }

    pub fn is_empty(&self) -> bool {
        self.active().next().is_none()
    }

    fn active(&self) -> impl Iterator<Item = &KindWatch> {
        self.kinds.values().filter(|watch| !watch.waits.is_empty())
    }

    pub fn next_due(&self) -> Option<Instant> {
        self.active().filter(|watch| !watch.polling).map(|watch| watch.due).min()
    }

    pub fn take_due(&mut self) -> Vec<Poll> {
        let now = Instant::now();
        let round: Duration = self.active().map(|_| BETWEEN_POLLS).sum();
        let due = self.kinds.values_mut().filter(|watch| !watch.polling && watch.due <= now);
        due.filter_map(|watch| {
            let waited = now - watch.waits.values().map(|wait| wait.since).max()?;
            watch.polling = true;
            let is_update = watch.waits.values().all(|wait| wait.until == Until::Updated);
            let usual = (waited / POLLS_PER_WAIT).max(round).clamp(SHORTEST_POLL, LONGEST_POLL);
            watch.due = now + if is_update { (waited / 2).clamp(usual, POLL_OF_AN_UPDATE) } else { usual };
            let ids: BTreeSet<String> = watch.waits.values().map(|wait| wait.resource.id.clone()).collect();
            Some(Poll { kind: watch.kind, ids: ids.into_iter().collect() })
        })
        .collect()
    }

    /// `found` is None if the poll failed, which tells nothing.
    pub fn observe(&mut self, poll: &Poll, found: Option<&[Resource]>) -> Sightings {
        let stack_at_work = self.active().any(|watch| watch.kind.role == Role::Stack);
        let mut sightings = Sightings::default();
        let Some(watch) = self.kinds.get_mut(poll.kind.name) else { return sightings };
        watch.polling = false;
        let Some(found) = found else { return Sightings { doubt: true, ..sightings } };
        let found: HashMap<&str, &Resource> = found.iter().map(|resource| (resource.id.as_str(), resource)).collect();
        watch.waits.retain(|key, wait| {
            if poll.ids.binary_search(&wait.resource.id).is_err() {
                return true;
            }
            let seen = found.get(wait.resource.id.as_str());
            let freed = matches!(wait.until, Until::Detached | Until::Left) && wait.resource.state == State::InUse;
            let is_over = |seen: &Resource| match wait.until {
                Until::Updated => wait.resource.is_busy && !seen.is_busy,
                _ => freed && seen.state == State::Idle,
            };
            let Some(seen) = seen.filter(|seen| !is_over(seen)) else {
                sightings.over.push((key.clone(), wait.resource.clone(), wait.until));
                return false;
            };
            if wait.until == Until::Updated && seen.is_busy {
                wait.resource = Rc::new((*seen).clone());
            }
            let should_be_going = wait.until == Until::Gone || (wait.until == Until::StackRemovesIt && !stack_at_work);
            let idle = should_be_going && seen.state != State::Deleting && seen.managed_by.is_none();
            wait.idle_polls = if idle { wait.idle_polls + 1 } else { 0 };
            sightings.doubt |= wait.idle_polls >= IDLE_POLLS_BEFORE_DOUBT;
            true
        });
        sightings
    }

    /// The service-managed resources whose control plane has gone, and that have not begun to go within `limit`.
    pub fn overdue_managed_resources<'a>(
        &'a self,
        inventory: &'a Inventory,
        limit: Duration,
    ) -> impl Iterator<Item = String> + 'a {
        let waits = self
            .active()
            .flat_map(|watch| watch.waits.values())
            .filter(move |wait| wait.until == Until::Gone && wait.since.elapsed() >= limit);
        let is_orphan = |it: &&Rc<Resource>| {
            let mut owners = it.links_out(Relation::DiesWith);
            it.managed_by.is_some()
                && it.state != State::Deleting
                && owners.any(|link| link.kind.role == Role::ControlPlane && inventory.resolve(link).is_empty())
        };
        waits
            .filter_map(|wait| Some(&inventory[inventory.find(&wait.resource.id)?]))
            .filter(is_orphan)
            .map(|it| it.id.clone())
    }

    pub fn waiting(&self) -> Vec<Waiting> {
        let longest =
            |watch: &KindWatch| watch.waits.values().map(|wait| wait.since.elapsed()).max().unwrap_or_default();
        self.active()
            .map(|watch| Waiting { kind: watch.kind.name, count: watch.waits.len(), longest: longest(watch) })
            .collect()
    }
}
