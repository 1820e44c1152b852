//! Pure decisions: whose each resource is, whether it goes, in which order, and which clusters have expired.

pub mod clusters;
pub mod dns;
pub mod eviction;
pub mod expiry;
pub mod guards;
pub mod keeping;
pub mod laws;
pub mod node_health;
pub mod notices;
pub mod orphans;
pub mod ownership;
pub mod plan;
pub mod related;
pub mod shard;
#[cfg(test)]
mod tests;
pub mod unmarked_nodes;
pub mod verdicts;
pub mod warnings;

use crate::model::inventory::{Idx, Inventory};
use crate::model::memory::Memory;
use crate::model::target::Target;

/// Owners nest a few deep at most: volume, instance, scaling group, node group, stacks. The limit only ends a cycle.
pub const DEEPEST_NESTING: usize = 16;

/// What every rule reads.
#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub inventory: &'a Inventory,
    pub target: &'a Target,
    pub memory: &'a Memory,
}

impl Case<'_> {
    /// What the user gave by id, as far as it exists.
    pub fn given(&self) -> impl Iterator<Item = Idx> + '_ {
        self.target.reach.given.iter().flat_map(|(kind, id)| self.inventory.named(kind, id)).copied()
    }
}
