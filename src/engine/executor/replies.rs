//! Handles the reply to each call: the step is finished, tried again later, or given up.
//!
//! A failure concerns one resource. Only bad credentials stop the run.

use std::ops::ControlFlow::{self, Continue};
use std::rc::Rc;

use tokio::time::Instant;

use super::in_flight::Answer;
use super::{Executor, Tries};
use crate::engine::Event;
use crate::engine::cloud::Reply;
use crate::engine::ledger::Delete;
use crate::model::failure::{Class, Failure};
use crate::model::marks;
use crate::model::outcome::{Snapshot, Warning};
use crate::model::relation::Relation;
use crate::model::resource::Resource;
use crate::model::verdict::GivenUp;
use crate::rules::laws::refusal::LONGEST_REFUSAL;
use crate::rules::plan::{Action, StepKey, Until};

/// Each of these has already used up the retry helper's attempts.
const TRANSIENT_FAILURES: u32 = 2;
/// AWS often refuses a delete for a few seconds after its holder has gone. This many refusals take about ten.
const REFUSALS_WORTH_TELLING: u32 = 5;

impl Executor<'_> {
    pub(super) fn answered(&mut self, Answer { steps, result }: Answer) -> ControlFlow<()> {
        let size = steps.len();
        for (key, action) in steps {
            match &result {
                Ok(Reply::Saving(snapshots)) => self.saving(&key, &action, snapshots),
                Ok(Reply::Kept) => {
                    self.run.memory.given_up.insert(action.subject().id.clone(), GivenUp::KeptMeanwhile);
                    self.clock.want_now(Instant::now());
                }
                Ok(reply) => self.succeeded(&key, &action, reply),
                Err(failure) if failure.class == Class::Credentials => return self.stop_for(failure),
                Err(failure) if matches!(action, Action::Probe(_)) && failure.shows_permission() => self.finish(&key),
                Err(failure) if size > 1 => {
                    // Halving finds one bad member in few calls. A denial is likely to hold for all.
                    self.tries.entry(key.clone()).or_default().largest_batch =
                        if failure.class == Class::Denied { 1 } else { size.div_ceil(2) };
                    self.run.schedule.repeat(&key);
                }
                Err(failure) => self.failed(&key, &action, failure),
            }
        }
        Continue(())
    }

    fn saving(&mut self, key: &StepKey, action: &Action, snapshots: &[Snapshot]) {
        self.run.ledger.snapshots.extend(snapshots.iter().map(|snapshot| (snapshot.id.clone(), snapshot.clone())));
        if snapshots.first().is_some_and(|snapshot| snapshot.is_complete) {
            return self.succeeded(key, action, &Reply::Accepted);
        }
        let tries = self.tries.entry(key.clone()).or_default();
        tries.delay = tries.delays.next();
        self.run.schedule.repeat(key);
    }

    fn succeeded(&mut self, key: &StepKey, action: &Action, reply: &Reply) {
        self.finish(key);
        self.watch.retain(|awaited| awaited != key);
        // The profile or group that a member was to leave has gone instead, so it is no resource that stays.
        if !matches!((action, reply), (Action::Leave(..), Reply::AlreadyGone)) {
            self.run.ledger.changed(key);
        }
        if let Some(consent) = &mut self.run.memory.consent {
            consent.has_begun |= !matches!(action, Action::Tag(..));
        }
        let resource = action.subject();
        let is_through = matches!(action, Action::Delete(_)) && resource.kind.takes == 0;
        self.run.ledger.update(&resource.id, |progress| {
            progress.refusal = None;
            progress.deleted_synchronously |= is_through;
        });
        // A deleted key stays in its list, and only a fresh read of its tags shows that it is gone.
        if is_through && !resource.kind.is_listed_without_tags() {
            self.run.memory.sought.remove(&resource.id);
        }
        if *reply == Reply::AlreadyGone {
            tracing::debug!(action = action.verb(), id = ?resource.id, "already gone");
            return;
        }
        self.progress.event(Event::Sent(action));
        let tries = self.tries.entry(key.clone()).or_default();
        *tries = Tries {
            accepted: tries.accepted + 1,
            first_accepted: tries.first_accepted.or(Some(Instant::now())),
            ..Tries::default()
        };
        if matches!(action, Action::Delete(_) | Action::Probe(_)) {
            self.run.ledger.update(&resource.id, |progress| progress.delete = Delete::Accepted);
        }
    }

    /// The resource, or its parent, whose update explains this refusal.
    fn updating(&self, id: &str, failure: &Failure) -> Option<Rc<Resource>> {
        let inventory = &self.run.view.scan.inventory;
        let at = inventory.find(id)?;
        let shown = [at].into_iter().chain(inventory.targets(at, Relation::ChildOf)).find(|&it| inventory[it].is_busy);
        match failure.class {
            Class::Busy => Some(inventory[shown.unwrap_or(at)].clone()),
            Class::Blocked => Some(inventory[shown?].clone()),
            _ => None,
        }
    }

    fn failed(&mut self, key: &StepKey, action: &Action, failure: &Failure) {
        let id = &action.subject().id;
        let updating = self.updating(id, failure);
        let tries = self.tries.entry(key.clone()).or_default();
        tries.largest_batch = 1;
        // A refusal proves that the delete had no effect. A reply that was lost does not.
        if matches!(action, Action::Delete(_)) && failure.class != Class::Transient {
            self.run
                .ledger
                .update(id, |it| it.delete = if it.delete == Delete::Sent { Delete::NotSent } else { it.delete });
        }
        if let Some(updating) = updating {
            // The step is sent again only by a later plan, so it never acts on a verdict that is an hour old.
            let failure = Failure { class: Class::Busy, ..failure.clone() };
            if self.watch.add(key.clone(), updating, Until::Updated, true) {
                self.progress.event(Event::Refused(action, &failure));
            }
            self.run.ledger.update(id, |progress| progress.refusal = Some(failure));
        } else if failure.class == Class::Blocked {
            tries.refused += 1;
            tries.delay = tries.delays.next();
            // AWS often refuses once just after a holder has gone. Twice suggests one that the plan lacks.
            if tries.refused > 1 {
                self.clock.want_soon();
            }
            if tries.refused == REFUSALS_WORTH_TELLING {
                self.progress.event(Event::Refused(action, failure));
            }
            // A delete that is still under way may yet take the holder along.
            if tries.first_refused.get_or_insert_with(Instant::now).elapsed() >= LONGEST_REFUSAL
                && self.watch.is_empty()
            {
                self.run.memory.given_up.insert(id.clone(), GivenUp::StillRefused(failure.clone()));
                return;
            }
            self.run.ledger.update(id, |progress| progress.refusal = Some(failure.clone()));
            self.run.schedule.repeat(key);
        } else if failure.class == Class::Transient && tries.transient < TRANSIENT_FAILURES {
            tries.transient += 1;
            tries.delay = tries.delays.next();
            self.run.schedule.repeat(key);
        } else {
            self.give_up(key, action, failure);
        }
    }

    fn give_up(&mut self, key: &StepKey, action: &Action, failure: &Failure) {
        let id = &action.subject().id;
        self.clock.want_soon();
        let is_optional = |key: &str| key == marks::RELATED || !key.starts_with("teardown:");
        if let Action::Tag(_, tag, _) = action
            && (is_optional(tag) || !self.run.ledger.knows(action.subject()))
        {
            // This tag only helps a later run to find or to say more, so the cluster goes without it.
            self.run.memory.untaggable.insert(id.clone());
            self.run.warn(Warning::Untagged { id: id.clone(), key: tag.clone(), failure: failure.clone() });
            self.finish(key);
        } else if matches!(action, Action::Tag(..)) {
            // Without the tag, a rerun could not finish what these deletes would begin.
            let held = self.run.schedule.waiting_for(key).into_iter().map(|step| &step.subject().id).chain([id]);
            let held = held.map(|held| (held.clone(), GivenUp::Untagged(id.clone(), failure.clone())));
            self.run.memory.given_up.extend(held);
        } else {
            self.run.memory.given_up.insert(id.clone(), GivenUp::Failed(failure.clone()));
        }
    }
}
