//! What follows from the reply to a call.

use std::ops::ControlFlow::{self, Continue};

use super::in_flight::Answer;
use tokio::time::Instant;

use super::{Executor, Tries};
use crate::engine::Event;
use crate::engine::cloud::Reply;
use crate::model::error::{Error, Exit};
use crate::model::failure::{Class, Failure};
use crate::model::outcome::Snapshot;
use crate::model::outcome::Warning;
use crate::model::verdict::GivenUp;
use crate::rules::plan::Action;

const TRANSIENT_FAILURES: u32 = 2;

impl Executor<'_> {
    pub(super) fn answered(&mut self, Answer { steps, result }: Answer) -> ControlFlow<()> {
        let size = steps.len();
        for (key, action) in steps {
            match &result {
                Ok(Reply::Saving(snapshot)) => self.saving(&key, &action, snapshot),
                Ok(reply) => self.succeeded(&key, &action, reply),
                Err(failure) if failure.class == Class::Credentials => return self.stop_for(failure),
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

    fn saving(&mut self, key: &str, action: &Action, snapshot: &Snapshot) {
        self.run.ledger.snapshots.insert(snapshot.id.clone(), snapshot.clone());
        if snapshot.is_complete {
            return self.succeeded(key, action, &Reply::Accepted);
        }
        let tries = self.tries.entry(key.to_owned()).or_default();
        tries.delay = tries.delays.next();
        self.run.schedule.repeat(key);
    }

    fn succeeded(&mut self, key: &str, action: &Action, reply: &Reply) {
        self.finish(key);
        self.run.ledger.changed(key);
        let resource = action.subject();
        self.run.ledger.refusals.remove(&resource.id);
        if matches!(action, Action::Delete(_)) && resource.kind.takes == 0 {
            self.run.memory.sought.remove(&resource.id);
        }
        if matches!(action, Action::Delete(_)) && resource.kind.takes == 0 {
            self.run.ledger.through.insert(resource.id.clone());
        }
        if *reply == Reply::AlreadyGone {
            tracing::debug!(action = action.verb(), id = ?resource.id, "already gone");
            return;
        }
        self.progress.event(Event::Sent(action));
        let tries = self.tries.entry(key.to_owned()).or_default();
        *tries = Tries {
            accepted: tries.accepted + 1,
            first_accepted: tries.first_accepted.or(Some(Instant::now())),
            ..Tries::default()
        };
        if matches!(action, Action::Delete(_) | Action::Probe(_)) {
            self.run.ledger.accepted.insert(resource.id.clone());
        }
    }

    fn failed(&mut self, key: &str, action: &Action, failure: &Failure) {
        let id = &action.subject().id;
        let tries = self.tries.entry(key.to_owned()).or_default();
        tries.largest_batch = 1;
        if matches!(action, Action::Delete(_))
            && failure.class != Class::Transient
            && !self.run.ledger.accepted.contains(id)
        {
            self.run.ledger.tried.remove(id);
        }
        if failure.class == Class::Blocked {
            tries.refused += 1;
            tries.delay = tries.delays.next();
            // AWS often refuses once just after a holder has gone. Twice suggests one that the plan lacks.
            if tries.refused > 1 {
                self.want_scan();
            }
            self.run.ledger.refusals.insert(id.clone(), failure.clone());
            self.run.schedule.repeat(key);
        } else if failure.class == Class::Transient && tries.transient < TRANSIENT_FAILURES {
            tries.transient += 1;
            tries.delay = tries.delays.next();
            self.run.schedule.repeat(key);
        } else if matches!(action, Action::Tag(..)) {
            // This run remembers the resource; only a rerun after a kill would miss it.
            self.run.warn(Warning::Unmarked { resource: action.subject().to_string(), failure: failure.clone() });
            self.finish(key);
        } else {
            self.run.ledger.failed.insert(id.clone(), failure.clone());
            self.run.memory.given_up.insert(id.clone(), GivenUp::Failed(failure.clone()));
            if !matches!(action, Action::Delete(_)) {
                self.run.errors.push(Error::from(failure.clone()).exiting(Exit::Incomplete));
            }
            self.want_scan();
        }
    }
}
