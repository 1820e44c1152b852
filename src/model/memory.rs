//! What a run has learnt that must outlast one scan.

use std::collections::{BTreeMap, BTreeSet};

use super::verdict::GivenUp;

#[derive(Clone, Debug, Default)]
pub struct Memory {
    /// The VPCs that the first scan found.
    pub vpcs: Option<BTreeSet<String>>,
    /// What was ours through another resource -> that other, which may be gone by now.
    pub parents: BTreeMap<String, String>,
    pub given_up: BTreeMap<String, GivenUp>,
}
