//! What a run was asked to remove.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::approval::Approval;
use super::consent::Bounds;
use super::exclusions::Exclusions;
use super::kind::{Kind, Role};
use super::regions::ExcludedRegions;
use super::related::stem_of;
use super::resource::{Resource, Tags};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize, strum::IntoStaticStr, clap::ValueEnum,
)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum DataPolicy {
    /// Leave data and backups
    Keep,
    /// Delete data, and leave backups
    Delete,
    /// Delete data and backups
    Purge,
}

/// What a command takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Cluster,
    /// Only what controllers inside the cluster made.
    ControllerLeftovers,
    /// A VPC and all that lies in it.
    Vpc,
    /// A security group, the interfaces that use it, and the load balancer controller's groups.
    SecurityGroup,
    /// Exactly the resources that the user named.
    Resources,
    /// Those, and the subnets, gateways, route tables and groups of each VPC among them.
    ResourcesWithPlumbing,
}

impl Scope {
    /// Whether it is all of a cluster or VPC, routes included, and not some of its parts.
    pub fn is_whole(self) -> bool {
        matches!(self, Self::Cluster | Self::Vpc)
    }

    /// Whether children and DNS records go with what they belong to, and a kept control plane stops everything.
    pub fn follows_cluster(self) -> bool {
        matches!(self, Self::Cluster | Self::ControllerLeftovers | Self::Vpc)
    }

    /// Whether the cluster's ownership tags are evidence, and its related resources are reported.
    pub fn is_by_name(self) -> bool {
        matches!(self, Self::Cluster | Self::ControllerLeftovers)
    }

    /// Whether the user named each resource. Nobody else's rule is then revoked.
    pub fn is_exact(self) -> bool {
        matches!(self, Self::Resources | Self::ResourcesWithPlumbing)
    }

    /// Whether the untagged contents of a VPC go with it, if nobody else lives there.
    pub fn takes_plumbing(self) -> bool {
        self.is_whole() || self == Self::ResourcesWithPlumbing
    }

    /// Whether a kind is listed even when nothing has led to it.
    pub fn lists(self, kind: &Kind) -> bool {
        match self {
            Self::Cluster => true,
            Self::ControllerLeftovers => matches!(kind.role, Role::Balancing | Role::ControlPlane),
            Self::Vpc | Self::ResourcesWithPlumbing => matches!(kind.role, Role::Balancing | Role::Launcher),
            Self::SecurityGroup | Self::Resources => false,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Reach {
    pub scope: Scope,
    /// The names in its ownership tags. A VPC that was given by id has that id as its name.
    pub names: Vec<String>,
    /// Further names that its resources may have, and that show no ownership.
    pub also_named: Vec<String>,
    pub also_tagged: Tags,
    /// What the user gave by id.
    pub given: Vec<(&'static Kind, String)>,
    pub with_related: bool,
}

impl Reach {
    pub fn cluster(names: Vec<String>) -> Self {
        Self {
            scope: Scope::Cluster,
            names,
            also_named: Vec::new(),
            also_tagged: Tags::new(),
            given: Vec::new(),
            with_related: false,
        }
    }

    pub fn given(scope: Scope, given: Vec<(&'static Kind, String)>) -> Self {
        let vpcs = given.iter().filter(|(kind, _)| kind.role == Role::Vpc && scope.takes_plumbing());
        let names = vpcs.map(|(_, id)| id.clone()).collect();
        Self { scope, given, ..Self::cluster(names) }
    }

    /// The whole cluster, where this is only what its controllers made.
    pub fn widened(&self) -> Self {
        Self { scope: if self.scope.is_by_name() { Scope::Cluster } else { self.scope }, ..self.clone() }
    }

    pub fn is_named(&self, cluster: &str) -> bool {
        self.names.iter().any(|name| name == cluster)
    }

    /// The names after which its tool names other resources. Pulumi calls a cluster `STEM-eksCluster-HEX`.
    pub fn name_stems(&self) -> Vec<String> {
        self.names.iter().chain(&self.also_named).map(|name| stem_of(name).to_owned()).collect()
    }

    /// Whether these tags hold every pair of `--also-tagged`, if that was given.
    pub fn has_all_tags(&self, tags: &Tags) -> bool {
        !self.also_tagged.is_empty() && self.also_tagged.iter().all(|(key, value)| tags.get(key) == Some(value))
    }

    pub fn gives(&self, resource: &Resource) -> bool {
        self.given.iter().any(|(kind, id)| *kind == resource.kind && resource.goes_by(id))
    }
}

#[derive(Clone, Debug)]
pub struct OwnerTag {
    pub key: String,
    pub value: String,
    /// `--tag` would select the cluster by it. A copy of any other would let `--tag` select the leftovers.
    pub speaks_for_cluster: bool,
}

#[derive(Clone, Debug)]
pub struct Target {
    pub reach: Reach,
    /// `--vpc`. If empty, the VPCs are those that the cluster's tagged resources are in.
    pub vpcs: BTreeSet<String>,
    pub data: Option<DataPolicy>,
    pub disable_protection: bool,
    /// Nobody reads, saves or acts on the plan before it runs. So a big cluster's protection is left to AWS.
    pub is_unreviewed: bool,
    pub snapshots_volumes: bool,
    /// Anything related that remains is a leftover.
    pub is_strict: bool,
    pub skipped: BTreeSet<&'static str>,
    /// The kind and name of the role or user that the run acts as.
    pub caller: Option<(&'static str, String)>,
    /// The tag that names the cluster's owner. It may be on only the nodes, which go first.
    pub owner_tag: Option<OwnerTag>,
    pub bounds: Option<Bounds>,
    pub approval: Option<Approval>,
    /// Only in a sweep.
    pub exclusions: Option<Exclusions>,
    /// What was made after this time is not covered, as for a sweep's age limit. None: the time of the first scan.
    pub covers_until: Option<Timestamp>,
    /// The regions that are not searched for clusters of the same name.
    pub excluded_regions: ExcludedRegions,
}

impl Target {
    pub fn new(reach: Reach) -> Self {
        Self {
            reach,
            vpcs: BTreeSet::new(),
            data: None,
            disable_protection: false,
            is_unreviewed: false,
            snapshots_volumes: false,
            is_strict: false,
            skipped: BTreeSet::new(),
            caller: None,
            owner_tag: None,
            bounds: None,
            approval: None,
            exclusions: None,
            covers_until: None,
            excluded_regions: ExcludedRegions::default(),
        }
    }

    pub fn cluster(names: Vec<String>) -> Self {
        Self::new(Reach::cluster(names))
    }

    pub fn names(&self) -> &[String] {
        &self.reach.names
    }

    pub fn scope(&self) -> Scope {
        self.reach.scope
    }

    /// Whether `--only` or `--skip` leaves the kind out. The kinds that reveal tenants are read regardless.
    pub fn skips(&self, kind: &Kind) -> bool {
        self.skipped.contains(kind.name) && !kind.is_guard()
    }

    /// Whether its data is saved before it goes.
    pub fn snapshots(&self, resource: &Resource) -> bool {
        self.snapshots_volumes && resource.is_volume() && (resource.is_data() || self.reach.gives(resource))
    }

    /// Only a run for a whole cluster or VPC deletes what a guard or a sweep's policy has judged it by.
    pub fn approval_to_record(&self) -> Option<&Approval> {
        if self.scope().is_whole() { self.approval.as_ref() } else { None }
    }

    pub fn excludes(&self, resource: &Resource) -> bool {
        self.exclusions.as_ref().is_some_and(|exclusions| exclusions.spare(resource))
    }

    pub fn may_change(&self, id: &str) -> bool {
        self.bounds.as_ref().is_none_or(|bounds| bounds.changes.contains(id))
    }
}
