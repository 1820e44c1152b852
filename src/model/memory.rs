//! What a run has learnt that a later scan could no longer show.

use std::collections::{BTreeMap, BTreeSet};

use super::consent::Consent;
use super::kind::Kind;
use super::related::Connection;
use super::verdict::GivenUp;

#[derive(Clone, Debug, Default)]
pub struct Memory {
    /// None until the first scan has been judged.
    pub consent: Option<Consent>,
    /// What an earlier plan was to delete. The machine that showed it to be within a saved plan, or to be the cluster's
    /// own copy by Velero, may be gone by now.
    pub planned: BTreeSet<String>,
    /// The related resources on which `teardown:related` could not be written.
    pub untaggable: BTreeSet<String>,
    /// The VPCs that the first scan found.
    pub vpcs: Option<BTreeSet<String>>,
    /// For each resource that was ours through another, that other one, which may be gone by now.
    pub parents: BTreeMap<String, Parent>,
    /// The ids of our load balancers, by host name.
    pub hosts: BTreeMap<String, String>,
    /// What was ours and is not known to be gone. It is asked for by id, since it may have lost its tags.
    pub sought: BTreeMap<String, &'static Kind>,
    pub given_up: BTreeMap<String, GivenUp>,
    /// The related resources. Once the cluster is deleted, no scan can show that it used them.
    pub related: BTreeMap<String, (&'static Kind, Option<Connection>)>,
    /// What had the cluster's `shared` tag, which the run itself removes.
    pub lent: BTreeSet<String>,
    /// The KMS keys of the snapshots that the run takes, which no list may show yet.
    pub keys_of_snapshots: BTreeSet<String>,
    /// The other clusters whose names contain ours. None until the region has been searched for the name.
    pub longer_names: Option<BTreeSet<String>>,
}

impl Memory {
    /// Whether the run has started to delete.
    pub fn has_begun(&self) -> bool {
        self.consent.as_ref().is_some_and(|consent| consent.has_begun)
    }
}

#[derive(Clone, Debug)]
pub struct Parent {
    pub id: String,
    /// The parent's delete should have removed the resource. If it did not, someone has detached it to rescue it.
    pub was_attached: bool,
    /// The parent is a stack that retains the resource.
    pub retains: bool,
}
