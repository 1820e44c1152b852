//! A refusal concerns one resource, and is never a success.

use std::time::Duration;

use super::Law;
use crate::model::failure::{Class, Failure};
use crate::model::memory::Memory;
use crate::model::resource::{Resource, State};
use crate::model::verdict::{BlockReason, GivenUp};

/// How often a thing may come back before the run stops chasing it.
pub const COMEBACKS: u32 = 5;
/// Twice the longest lag that AWS documents, that of the list of secrets.
const LONGEST_LAG: Duration = Duration::from_secs(600);

/// How long a service gets to clear up after its cluster has gone.
pub const LONGEST_ORPHANHOOD: Duration = Duration::from_secs(600);

pub fn given_up(memory: &Memory, resource: &Resource) -> Option<BlockReason> {
    memory.given_up.get(&resource.id).cloned().map(BlockReason::GivenUp)
}

/// Services also refuse single resources with the codes of bad credentials. Only a failed identity check stops a run.
pub fn once_identity_is_confirmed(failure: Failure) -> Failure {
    if Law::Refusal.holds() { Failure { class: Class::Fatal, ..failure } } else { failure }
}

/// Why to stop a step that AWS has accepted several times, `since` ago for the first. `was_seen_undone`: its own
/// fresh read found work to do each time. Otherwise a list may merely lag.
pub fn why_it_persists(resource: &Resource, was_seen_undone: bool, since: Duration) -> Option<GivenUp> {
    match (&resource.facts.status_reason, resource.state) {
        (Some(reason), _) => Some(GivenUp::KeepsFailing(reason.clone())),
        (None, State::DeleteFailed) => Some(GivenUp::KeepsFailing(String::new())),
        _ if was_seen_undone || !Law::Refusal.holds() => Some(GivenUp::Remade),
        _ => (since >= LONGEST_LAG).then_some(GivenUp::Lingers),
    }
}
