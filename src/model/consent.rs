//! What a run has been allowed to take: one cluster, as it was, and what that cluster went on to make.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use super::resource::Resource;

/// Resources by id, each with its creation time, which tells it from a later one of the same name.
#[derive(Clone, Debug, Default)]
pub struct Roster(pub BTreeMap<String, Option<Timestamp>>);

impl Roster {
    pub fn has(&self, resource: &Resource) -> bool {
        // EC2 never gives out an id twice, and dates an instance anew whenever it starts.
        let is_same = |created: &Option<Timestamp>| {
            resource.kind.has_id(&resource.id) || created.is_none() || resource.created <= *created
        };
        self.0.get(&resource.id).is_some_and(is_same)
    }

    pub fn add(&mut self, resource: &Resource) {
        self.0.insert(resource.id.clone(), resource.created);
    }
}

#[derive(Clone, Debug)]
pub struct Consent {
    /// Whatever existed at this time is covered.
    pub at: Timestamp,
    /// The cluster's resources that earlier scans have shown to be covered.
    pub known: Roster,
    /// A scan has read every list, and the cluster was too old then for any list to lag.
    pub knows_all: bool,
    /// The ids of its control planes, instances and launchers that have not been seen gone.
    pub machines: BTreeSet<String>,
    /// When the last of those was seen gone. None while there are any.
    pub machines_ended: Option<Timestamp>,
    pub had_machines: bool,
    /// The run has started to delete.
    pub has_begun: bool,
}

impl Consent {
    /// Notes which machines are gone by this time.
    pub fn end_machines(&mut self, now: Timestamp, is_gone: impl Fn(&str) -> bool) {
        self.machines.retain(|id| !is_gone(id));
        if self.machines.is_empty() {
            self.machines_ended.get_or_insert(now);
        }
    }
}

/// What a saved plan lists.
#[derive(Clone, Debug, Default)]
pub struct Bounds {
    /// When the plan was made. None if its file does not say.
    pub saved: Option<Timestamp>,
    pub deletes: Roster,
    /// The resources that stay, and may be changed.
    pub changes: BTreeSet<String>,
}
