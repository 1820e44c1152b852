//! When to stop trying a delete. Giving up blocks that one resource, and makes the exit 3.

use std::time::Duration;

use crate::model::inventory::Idx;
use crate::model::resource::{Resource, State};
use crate::model::verdict::{GivenUp, Reason};
use crate::rules::Judge;

/// How often a thing may come back before the run stops chasing it.
pub const COMEBACKS: u32 = 5;
/// Twice the longest lag that AWS documents, that of the list of secrets.
const LONGEST_LAG: Duration = Duration::from_secs(600);

/// How long AWS may refuse a delete for a holder that no scan shows. Creating an EKS cluster can take 15 minutes.
pub const LONGEST_REFUSAL: Duration = Duration::from_secs(1200);

/// How long a service gets to clear up after its cluster has gone.
pub const MANAGED_CLEANUP_TIMEOUT: Duration = Duration::from_secs(600);

pub fn given_up(judge: Judge, at: Idx) -> Option<Reason> {
    match judge.memory.given_up.get(&judge.inventory[at].id)? {
        // What has gone in the meantime needs no tag.
        GivenUp::Untagged(bearer, _) if judge.inventory.find(bearer).is_none() => None,
        reason => Some(Reason::GivenUp(reason.clone())),
    }
}

/// Why to stop repeating a step that AWS has accepted several times. `since` is the time since the first of them.
/// `was_seen_undone` says that a fresh read found the work undone each time. Without that, a list may merely lag.
pub fn why_it_persists(resource: &Resource, was_seen_undone: bool, since: Duration) -> Option<GivenUp> {
    match (&resource.delete_error, resource.state) {
        (Some(reason), _) => Some(GivenUp::KeepsFailing(reason.clone())),
        (None, State::DeleteFailed) => Some(GivenUp::KeepsFailing(String::new())),
        _ if was_seen_undone => Some(GivenUp::Remade),
        _ => (since >= LONGEST_LAG).then_some(GivenUp::Lingers),
    }
}
