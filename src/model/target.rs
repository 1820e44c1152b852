//! What a run was asked to remove. Each command's reach is worked out here, once; no rule asks which command runs.

use std::collections::BTreeSet;

use super::approval::Approval;
use super::kind::{Kind, Role};
use super::resource::{Resource, Tags};

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DataPolicy {
    Keep,
    /// Data goes, and backups stay.
    Delete,
    Purge,
}

/// Which marks of the target's names are evidence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Marks {
    All,
    /// Only the one that teardown itself writes.
    OwnStamp,
    /// Only the load balancer controller's, on security groups.
    ControllerGroups,
}

/// Which interfaces go for wearing a group that goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interfaces {
    None,
    /// The free ones whose groups are all ours.
    Free,
    /// All that are free or can be detached. If the group stays, they do too.
    Detachable,
}

/// Whose marks contest a claim.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rivals {
    None,
    OtherClusters,
    /// Clusters other than those named, or marked on what was given. With neither, none.
    OtherThanGiven,
}

/// What a run does about related resources.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relatives {
    Ignored,
    Named,
    /// Those that have both signs, and no other user.
    Taken,
}

/// Which kinds outside EC2 are listed without anything having led to them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lists {
    All,
    Only(&'static [Role]),
}

#[derive(Clone, Debug)]
pub struct Reach {
    /// The names that its marks bear.
    pub names: Vec<String>,
    pub marks: Marks,
    pub also_tagged: Tags,
    /// What the user gave by id.
    pub given: Vec<(&'static Kind, String)>,
    /// All that lies in a given VPC goes with it.
    pub takes_given_vpc: bool,
    /// All of a cluster or VPC, with its plumbing and routes, and not some of the parts.
    pub whole: bool,
    /// Of what is marked, only what controllers inside the cluster made.
    pub controller_made_only: bool,
    /// Children and DNS records go with what they belong to. Otherwise only what a delete takes along does.
    pub takes_children: bool,
    pub interfaces: Interfaces,
    pub rivals: Rivals,
    /// Foreign rules that name a doomed group are revoked.
    pub revokes_rules: bool,
    /// Keep or protection on a control plane stops everything.
    pub heeds_control_plane: bool,
    /// Data goes unless `--data keep` is given.
    pub takes_data: bool,
    pub lists: Lists,
    /// Unmarked plumbing goes with a VPC that has no tenant.
    pub takes_plumbing: bool,
    pub related: Relatives,
}

impl Reach {
    pub fn cluster(names: Vec<String>) -> Self {
        Self {
            names,
            marks: Marks::All,
            also_tagged: Tags::new(),
            given: Vec::new(),
            takes_given_vpc: false,
            whole: true,
            controller_made_only: false,
            takes_children: true,
            interfaces: Interfaces::Free,
            rivals: Rivals::OtherClusters,
            revokes_rules: true,
            heeds_control_plane: true,
            takes_data: false,
            lists: Lists::All,
            takes_plumbing: true,
            related: Relatives::Named,
        }
    }

    /// Narrows a cluster's reach to what its controllers made.
    pub fn controller_leftovers(self) -> Self {
        let lists = Lists::Only(&[Role::Balancing, Role::ControlPlane]);
        Self {
            whole: false,
            takes_plumbing: false,
            controller_made_only: true,
            lists,
            related: Relatives::Named,
            ..self
        }
    }

    /// Undoes [`Self::controller_leftovers`].
    pub fn widened(self) -> Self {
        if self.controller_made_only {
            Self { also_tagged: self.also_tagged, ..Self::cluster(self.names) }
        } else {
            self
        }
    }

    pub fn vpc(kind: &'static Kind, id: String) -> Self {
        Self {
            marks: Marks::OwnStamp,
            given: vec![(kind, id.clone())],
            takes_given_vpc: true,
            related: Relatives::Ignored,
            lists: Lists::Only(&[Role::Balancing, Role::Launcher]),
            ..Self::cluster(vec![id])
        }
    }

    pub fn group(kind: &'static Kind, id: String, cluster: Option<String>) -> Self {
        Self {
            names: cluster.into_iter().collect(),
            marks: Marks::ControllerGroups,
            interfaces: Interfaces::Detachable,
            rivals: Rivals::OtherThanGiven,
            revokes_rules: true,
            takes_data: false,
            ..Self::resources(vec![(kind, id)])
        }
    }

    pub fn resources(given: Vec<(&'static Kind, String)>) -> Self {
        Self {
            given,
            whole: false,
            takes_children: false,
            interfaces: Interfaces::None,
            rivals: Rivals::None,
            revokes_rules: false,
            heeds_control_plane: false,
            takes_data: true,
            takes_plumbing: false,
            related: Relatives::Ignored,
            lists: Lists::Only(&[]),
            ..Self::cluster(Vec::new())
        }
    }

    /// Widens the reach of resources that were given by id to the plumbing of the VPCs among them.
    pub fn with_plumbing(self) -> Self {
        let vpcs = self.given.iter().filter(|(kind, _)| kind.role == Role::Vpc).map(|(_, id)| id.clone());
        Self {
            names: vpcs.collect(),
            marks: Marks::OwnStamp,
            rivals: Rivals::OtherClusters,
            takes_plumbing: true,
            interfaces: Interfaces::Free,
            lists: Lists::Only(&[Role::Balancing, Role::Launcher]),
            ..self
        }
    }

    pub fn is_named(&self, cluster: &str) -> bool {
        self.names.iter().any(|name| name == cluster)
    }

    /// Whether these tags hold every pair of `--also-tagged`, if that was given.
    pub fn has_all_tags(&self, tags: &Tags) -> bool {
        !self.also_tagged.is_empty() && self.also_tagged.iter().all(|(key, value)| tags.get(key) == Some(value))
    }

    pub fn gives(&self, resource: &Resource) -> bool {
        self.given.iter().any(|(kind, id)| *kind == resource.kind && resource.goes_by(id))
    }

    pub fn lists(&self, kind: &Kind) -> bool {
        match self.lists {
            Lists::All => true,
            Lists::Only(roles) => roles.contains(&kind.role),
        }
    }

    /// Whether this kind's members in the target's VPCs can matter.
    pub fn reads_in_vpc(&self, kind: &Kind) -> bool {
        self.interfaces != Interfaces::Detachable || kind.is_guard() || kind.role == Role::Group
    }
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
    pub reach: Reach,
    /// `--vpc`. Empty: wherever the marks lead.
    pub vpcs: BTreeSet<String>,
    pub data: Option<DataPolicy>,
    pub disable_protection: bool,
    pub snapshots_volumes: bool,
    /// Anything related that remains is a leftover.
    pub is_strict: bool,
    pub skipped: BTreeSet<&'static str>,
    /// The kind and name of the role or user that the run acts as.
    pub caller: Option<(&'static str, String)>,
    pub bounds: Option<Bounds>,
    pub approval: Option<Approval>,
    /// Where no namesake is searched for.
    pub excluded_regions: BTreeSet<String>,
}

impl Target {
    pub fn new(reach: Reach) -> Self {
        Self {
            reach,
            vpcs: BTreeSet::new(),
            data: None,
            disable_protection: false,
            snapshots_volumes: false,
            is_strict: false,
            skipped: BTreeSet::new(),
            caller: None,
            bounds: None,
            approval: None,
            excluded_regions: BTreeSet::new(),
        }
    }

    pub fn cluster(names: Vec<String>) -> Self {
        Self::new(Reach::cluster(names))
    }

    pub fn names(&self) -> &[String] {
        &self.reach.names
    }

    /// Whether its data is saved before it goes.
    pub fn snapshots(&self, resource: &Resource) -> bool {
        self.snapshots_volumes && resource.kind.can_snapshot && resource.data.is_some()
    }

    pub fn may_change(&self, id: &str) -> bool {
        self.bounds.as_ref().is_none_or(|bounds| bounds.changes.contains(id))
    }
}
