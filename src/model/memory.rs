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
    /// The other clusters whose names hold ours. None until the region has been searched for the name.
    pub longer_names: Option<BTreeSet<String>>,
}

#[derive(Clone, Debug)]
pub struct Parent {
    pub id: String,
    pub outlives: Outlives,
    /// A stack that retains the member, or may.
    pub retains: bool,
}
