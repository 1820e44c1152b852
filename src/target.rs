//! What a run was asked to remove, and what it has learnt that must outlast one look.

use std::collections::{BTreeMap, BTreeSet};

use crate::kind::Kind;
use crate::resource::Tags;

#[derive(Clone, Debug)]
pub enum Selector {
    Cluster { names: Vec<String>, also_tagged: Tags, controller_leftovers: bool },
    Vpc(String),
    Group { id: String, cluster: Option<String> },
    Resources(Vec<(&'static Kind, String)>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DataPolicy {
    /// Leave data and backups
    Keep,
    /// Delete data, and leave backups
    Delete,
    /// Delete data and backups
    Purge,
}

/// The most that a run may touch, when that was settled beforehand.
#[derive(Clone, Debug, Default)]
pub struct Bounds {
    pub deletes: BTreeSet<String>,
    /// The resources that stay, and may be changed.
    pub changes: BTreeSet<String>,
}

#[derive(Clone, Debug)]
pub struct Target {
    pub selector: Selector,
    /// `--vpc`. Empty: wherever the marks lead.
    pub vpcs: BTreeSet<String>,
    pub data: Option<DataPolicy>,
    pub disable_protection: bool,
    pub skipped: BTreeSet<&'static str>,
    /// The kind and name of the role or user that the run acts as.
    pub caller: Option<(&'static str, String)>,
    pub bounds: Option<Bounds>,
}

impl Target {
    pub fn new(selector: Selector) -> Self {
        Self {
            selector,
            vpcs: BTreeSet::new(),
            data: None,
            disable_protection: false,
            skipped: BTreeSet::new(),
            caller: None,
            bounds: None,
        }
    }

    pub fn cluster(names: Vec<String>) -> Self {
        Self::new(Selector::Cluster { names, also_tagged: Tags::new(), controller_leftovers: false })
    }

    /// The names that the target's marks bear.
    pub fn names(&self) -> &[String] {
        match &self.selector {
            Selector::Cluster { names, .. } => names,
            Selector::Vpc(id) => std::slice::from_ref(id),
            Selector::Group { cluster, .. } => cluster.as_slice(),
            Selector::Resources(_) => &[],
        }
    }

    pub fn is_named(&self, cluster: &str) -> bool {
        self.names().iter().any(|name| name == cluster)
    }

    /// Whether these tags hold every pair of `--also-tagged`, if that was given.
    pub fn has_all_tags(&self, tags: &Tags) -> bool {
        let Selector::Cluster { also_tagged, .. } = &self.selector else { return false };
        !also_tagged.is_empty() && also_tagged.iter().all(|(key, value)| tags.get(key) == Some(value))
    }

    /// The ids that the user gave.
    pub fn given_ids(&self) -> Vec<&str> {
        match &self.selector {
            Selector::Cluster { .. } => Vec::new(),
            Selector::Vpc(id) | Selector::Group { id, .. } => vec![id],
            Selector::Resources(resources) => resources.iter().map(|(_, id)| id.as_str()).collect(),
        }
    }

    /// Whether it means all of a cluster or VPC, and not some of the parts.
    pub fn is_whole(&self) -> bool {
        matches!(self.selector, Selector::Vpc(_) | Selector::Cluster { controller_leftovers: false, .. })
    }
}

#[derive(Clone, Debug)]
pub struct GivenUp {
    pub reason: String,
    pub hint: String,
}

#[derive(Clone, Debug, Default)]
pub struct Memory {
    /// The VPCs that the first look found.
    pub vpcs: Option<BTreeSet<String>>,
    /// What was ours through another resource -> that other, which may be gone by now.
    pub parents: BTreeMap<String, String>,
    pub given_up: BTreeMap<String, GivenUp>,
}
