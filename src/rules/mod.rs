//! Pure decisions: whose each resource is, whether it goes, in which order, and which clusters have expired.

pub mod clusters;
pub mod dns;
pub mod eviction;
pub mod evidence;
pub mod expiry;
pub mod guards;
mod judge;
pub mod keeping;
pub mod laws;
pub mod node_health;
pub mod notices;
pub mod orphans;
pub mod ownership;
pub mod plan;
pub mod related;
pub mod shard;
pub mod signs;
#[cfg(test)]
mod tests;
pub mod verdicts;
pub mod warnings;

use crate::model::inventory::{Idx, Inventory};
use crate::model::memory::Memory;
use crate::model::target::Target;
pub use judge::Judge;

/// Owners nest a few deep at most: volume, instance, scaling group, node group, stacks. The limit only ends a cycle.
pub const DEEPEST_NESTING: usize = 16;

/// What is known before anything has been claimed.
#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub inventory: &'a Inventory,
    pub target: &'a Target,
    pub memory: &'a Memory,
}

impl<'a> Case<'a> {
    /// Whatever may be in this region and has one of the target's names in an ownership tag, be it ours, borrowed or
    /// another cluster's of that name.
    pub fn marked(self) -> impl Iterator<Item = Idx> + 'a {
        self.target
            .names()
            .iter()
            .flat_map(move |name| self.inventory.mentioning(name))
            .copied()
            .filter(move |&at| !self.inventory.belongs_elsewhere(at))
    }

    /// What the user gave by id, as far as it exists.
    pub fn given(&self) -> impl Iterator<Item = Idx> + '_ {
        self.target.reach.given.iter().flat_map(|(kind, id)| self.inventory.named(kind, id)).copied()
    }
}
