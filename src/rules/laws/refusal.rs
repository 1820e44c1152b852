//! A refusal concerns one resource, and is never a success.

use crate::model::memory::Memory;
use crate::model::resource::{Resource, State};
use crate::model::verdict::{BlockReason, GivenUp};

/// How often a thing may come back before the run stops chasing it.
pub const COMEBACKS: u32 = 5;

pub fn given_up(memory: &Memory, resource: &Resource) -> Option<BlockReason> {
    memory.given_up.get(&resource.id).cloned().map(BlockReason::GivenUp)
}

pub fn why_it_persists(resource: &Resource) -> GivenUp {
    match (&resource.facts.status_reason, resource.state) {
        (Some(reason), _) => GivenUp::KeepsFailing(reason.clone()),
        (None, State::DeleteFailed) => GivenUp::KeepsFailing(String::new()),
        (None, _) => GivenUp::Remade,
    }
}
