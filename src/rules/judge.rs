//! What every rule reads: the scan, the user's flags, the run's memory, and whose each resource is.

use super::Case;
use super::ownership::{Claims, namesakes};
use crate::model::inventory::{Idx, Inventory};
use crate::model::memory::Memory;
use crate::model::target::Target;

#[derive(Clone, Copy)]
pub struct Judge<'a> {
    pub inventory: &'a Inventory,
    pub target: &'a Target,
    pub memory: &'a Memory,
    pub claims: &'a Claims,
}

impl<'a> Case<'a> {
    pub fn with(self, claims: &'a Claims) -> Judge<'a> {
        Judge { inventory: self.inventory, target: self.target, memory: self.memory, claims }
    }
}

impl<'a> Judge<'a> {
    pub fn case(self) -> Case<'a> {
        Case { inventory: self.inventory, target: self.target, memory: self.memory }
    }

    /// Whether the delete of something else of the target's removes it, as an instance's does its root volume.
    pub fn goes_with_its_owner(self, at: Idx) -> bool {
        self.inventory.owners(at).any(|owner| self.claims.is_ours(owner))
    }

    /// Whatever has the target's name in an ownership tag, and does not belong with another VPC.
    pub fn marked_here(self) -> impl Iterator<Item = Idx> + 'a {
        self.case().marked().filter(move |&at| !namesakes::is_outside(self.case(), self.claims, at))
    }
}
