//! What a run has learnt that must outlast one scan.

use std::collections::{BTreeMap, BTreeSet};

use super::kind::Kind;
use super::related::Tie;
use super::relation::Outlives;
use super::verdict::GivenUp;

#[derive(Clone, Debug, Default)]
pub struct Memory {
    /// The VPCs that the first scan found.
    pub vpcs: Option<BTreeSet<String>>,
    /// What was ours through another resource -> that other, which may be gone by now.
    pub parents: BTreeMap<String, Parent>,
    /// The host names of our balancers -> their ids.
    pub hosts: BTreeMap<String, String>,
    /// What was ours and is not known to be gone. It is asked for by id, since it may have lost its mark.
    pub sought: BTreeMap<String, &'static Kind>,
    pub given_up: BTreeMap<String, GivenUp>,
    /// What was related, with its tie if it had one. The cluster's end takes the ties along.
    pub related: BTreeMap<String, (&'static Kind, Option<Tie>)>,
    /// What bore the cluster's `shared` mark, which the run itself removes.
    pub lent: BTreeSet<String>,
    /// The keys of the snapshots that the run takes, which no list may show yet.
    pub keys_of_snapshots: BTreeSet<String>,
    /// The other clusters whose names hold ours. None until the region has been searched for the name.
    pub longer_names: Option<BTreeSet<String>>,
}

impl Memory {
    /// Whether the run may have changed or deleted it.
    pub fn is_watching(&self, id: &str) -> bool {
        self.sought.contains_key(id)
            || self.parents.contains_key(id)
            || self.related.get(id).is_some_and(|(_, tie)| tie.is_some())
    }
}

#[derive(Clone, Debug)]
pub struct Parent {
    pub id: String,
    pub outlives: Outlives,
    /// A stack that retains the member, or may.
    pub retains: bool,
}
