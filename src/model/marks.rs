//! Ownership tags, which the code calls marks: the tags by which cluster tools say which cluster a resource is for.
//!
//! A cluster's name must match exactly, never by prefix or wildcard. This file also names teardown's own tags.

use super::kind::{Kind, Role};
use super::resource::{Data, Resource};

pub const KEEP: &str = "teardown:keep";
/// The value that `teardown keep` writes. It speaks for the whole cluster.
pub const WHOLE_CLUSTER: &str = "whole-cluster";
/// Put on a resource just before its other evidence is destroyed, so that a rerun finds it.
pub const OWNER: &str = "teardown:owner";
/// On what its stack retains, so that a later run finds it and knows it for data. Its value is the cluster, or empty.
pub const RETAINED: &str = "teardown:retained";
/// On what the cluster used, so that `--with-related` still works after the cluster has gone. It proves no ownership.
pub const RELATED: &str = "teardown:related";
/// See `rules::notices`.
pub const NOTIFIED: &str = "teardown:notified";
/// Velero puts it on its snapshots and on the volumes that it restores, along with the original's ownership tags.
pub const VELERO: &str = "velero.io/backup";
/// The EKS capability for ACK puts its own ARN on what it creates or adopts.
pub const CAPABILITY: &str = "eks:eks-capability-arn";
/// The VPC that a volume or address served. It keeps another cluster of the same name from claiming it.
pub const HOME: &str = "teardown:vpc";
/// See [`super::approval`].
pub const APPROVED: &str = "teardown:approved";
pub const EXPIRES: &str = "teardown:expires";
pub const FIRST_SEEN: &str = "teardown:first-seen";
/// On a snapshot that teardown took: the volume.
pub const SNAPSHOT_OF: &str = "teardown:snapshot-of";
/// The value is a Cilium setting that many clusters may share, so it counts only for a cluster that the user named.
pub const CILIUM: &str = "io.cilium/cluster-name";
/// Its value is `ACCOUNT/CLUSTER/VPC`.
pub const LATTICE: &str = "application-networking.k8s.aws/ManagedBy";
pub const STACK: &str = "aws:cloudformation:stack-id";
pub const KUBERNETES_PREFIX: &str = "kubernetes.io/cluster/";
/// Gardener writes `1`, and Kubespray `member`. Any other value, such as the empty one, shows no ownership.
pub const OWNERSHIP_VALUES: [&str; 4] = ["owned", "1", "member", "shared"];
pub const CLUSTER_API_PREFIX: &str = "sigs.k8s.io/cluster-api-provider-aws/cluster/";
pub const BALANCER_CONTROLLER: [&str; 2] = ["elbv2.k8s.aws/cluster", "ingress.k8s.aws/cluster"];
pub const CNI: &str = "cluster.k8s.amazonaws.com/name";
pub const OPENSHIFT_UUID: &str = "openshiftClusterID";
pub const ROSA_ID: &str = "rosa_cluster_id";
/// ROSA with hosted control planes puts both on its workers. Their ownership tag holds the id, and the name is not unique.
pub const ROSA_HOSTED_ID: &str = "api.openshift.com/id";
pub const ROSA_HOSTED_NAME: &str = "api.openshift.com/name";

/// Tags whose value is the cluster's name.
pub const NAME_KEYS: [&str; 18] = [
    "KubernetesCluster",
    "alpha.eksctl.io/cluster-name",
    "eksctl.cluster.k8s.io/v1alpha1/cluster-name",
    "aws:eks:cluster-name",
    "eks:cluster-name",
    "eks:eks-cluster-name",
    "karpenter.sh/managed-by",
    "ebs.csi.aws.com/cluster-name",
    "application-networking.k8s.aws/ClusterName",
    BALANCER_CONTROLLER[0],
    BALANCER_CONTROLLER[1],
    CNI,
    OPENSHIFT_UUID,
    "hypershift.openshift.io/infra-id",
    ROSA_ID,
    "system/cluster",
    OWNER,
    RETAINED,
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mark {
    pub cluster: String,
    pub shared: bool,
    /// The tag that says so. None where the resource's own name does.
    pub key: Option<String>,
}

impl Mark {
    pub fn has_key(&self, key: &str) -> bool {
        self.key.as_deref() == Some(key)
    }

    /// Whether teardown itself wrote it.
    pub fn is_by_teardown(&self) -> bool {
        self.has_key(OWNER) || self.has_key(RETAINED)
    }

    /// OpenShift's and ROSA's ids are a second name for whichever cluster a resource's other tags name.
    pub fn is_second_name(&self) -> bool {
        self.has_key(OPENSHIFT_UUID) || self.has_key(ROSA_ID)
    }

    /// Whether it shows that a cluster exists where the resource is. A `shared` tag outlives its cluster, and a backup
    /// is copied to other regions with its tags.
    pub fn shows_a_cluster_on(&self, resource: &Resource) -> bool {
        resource.kind.is_machine()
            || keeps_its_cluster(resource)
            || !(self.shared || resource.data == Some(Data::Backup))
    }

    /// Cluster API's own `owned` is the one mark that beats `shared`.
    pub fn beats_shared(&self) -> bool {
        !self.shared && self.key.as_deref().is_some_and(|key| key.starts_with(CLUSTER_API_PREFIX))
    }
}

pub fn read(resource: &Resource) -> Vec<Mark> {
    let by_name = resource.named_for.iter().map(|name| Mark { cluster: name.clone(), shared: false, key: None });
    // A gateway gets `teardown:owner` in case a run is killed after detaching it. Until then its VPC decides.
    let is_attached = resource.kind.leaves_vpc_first && resource.vpc.is_some();
    let tags = resource.tags.iter().filter(|(key, _)| !(is_attached && *key == OWNER));
    let by_tag = tags.filter_map(|(key, value)| from_tag(key, value));
    by_name.chain(by_tag).collect()
}

pub fn from_tag(key: &str, value: &str) -> Option<Mark> {
    let (cluster, shared) = if let Some(cluster) = key.strip_prefix(KUBERNETES_PREFIX) {
        OWNERSHIP_VALUES.contains(&value).then_some((cluster, value == "shared"))?
    } else if let Some(cluster) = key.strip_prefix(CLUSTER_API_PREFIX) {
        matches!(value, "owned" | "shared").then_some((cluster, value == "shared"))?
    } else if key == LATTICE {
        let [_, cluster, _] = value.split('/').collect::<Vec<_>>()[..] else { return None };
        (cluster, false)
    } else {
        NAME_KEYS.contains(&key).then_some((value, false))?
    };
    (!cluster.is_empty()).then(|| Mark { cluster: cluster.to_owned(), shared, key: Some(key.to_owned()) })
}

/// Whether this one tag may show a cluster's ownership. holodeck's and Cilium's need a look at the whole resource.
pub fn may_be_ownership(kind: &Kind, key: &str, value: &str) -> bool {
    from_tag(key, value).is_some()
        || key == RELATED
        || (kind.role == Role::Instance && key.starts_with(KUBERNETES_PREFIX))
        || matches!((kind.role, key), (Role::Vpc, "Name") | (Role::Interface, CILIUM))
}

/// The tag keys that hold a cluster's name in the key itself.
pub fn keys_for(cluster: &str) -> [String; 2] {
    [KUBERNETES_PREFIX, CLUSTER_API_PREFIX].map(|prefix| format!("{prefix}{cluster}"))
}

/// The name of the holodeck environment that this VPC is.
pub fn holodeck_name(vpc: &Resource) -> Option<&str> {
    let is_holodeck = vpc.kind.role == Role::Vpc && vpc.tag("Project") == Some("holodeck");
    vpc.tag("Name").filter(|name| is_holodeck && !name.is_empty())
}

/// RFC 3339, to the second.
pub fn time(time: jiff::Timestamp) -> String {
    time.strftime("%Y-%m-%dT%H:%M:%SZ").to_string()
}

/// Whether this tag is a keep tag. Letter case does not matter, since people type it by hand.
pub fn is_keep(key: &str, value: &str) -> bool {
    key.trim().eq_ignore_ascii_case(KEEP) && !value.eq_ignore_ascii_case("false")
}

pub fn is_keep_of_a_cluster(key: &str, value: &str) -> bool {
    is_keep(key, value) && value.eq_ignore_ascii_case(WHOLE_CLUSTER)
}

pub fn is_kept(resource: &Resource) -> bool {
    resource.tags.iter().any(|(key, value)| is_keep(key, value))
}

/// Whether its keep tag speaks for its whole cluster, as that of `teardown keep` and any on a control plane do.
pub fn keeps_its_cluster(resource: &Resource) -> bool {
    resource.tags.iter().any(|(key, value)| is_keep_of_a_cluster(key, value))
        || (resource.kind.role == Role::ControlPlane && is_kept(resource))
}

/// The cluster whose ACK capability has tagged a resource. The tag's value holds `capability/CLUSTER/`.
pub fn capability_cluster(tags: &super::resource::Tags) -> Option<&str> {
    tags.get(CAPABILITY)?.split_once(":capability/")?.1.split('/').next()
}

/// Whether a controller inside the cluster made it, and not the tool that made the cluster.
pub fn is_controller_made(resource: &Resource) -> bool {
    let has = |key: &str| resource.tags.contains_key(key);
    let by_karpenter = has("karpenter.sh/nodepool") || has("karpenter.sh/provisioner-name");
    let for_a_service = BALANCER_CONTROLLER.into_iter().any(has) || has("kubernetes.io/service-name");
    match resource.kind.role {
        Role::Balancing => for_a_service,
        Role::Group => for_a_service || resource.api_name().starts_with("k8s-elb-"),
        Role::Interface => has(CNI) || has(CILIUM) || has("node.k8s.amazonaws.com/instance_id"),
        Role::Instance | Role::Launcher => by_karpenter,
        _ => false,
    }
}

/// The PersistentVolumeClaim that a volume was made for, as `NAMESPACE/NAME`.
pub fn claim_of(volume: &Resource) -> Option<String> {
    let name = volume.tag("kubernetes.io/created-for/pvc/name")?;
    let namespace = volume.tag("kubernetes.io/created-for/pvc/namespace");
    Some(namespace.map_or_else(|| name.to_owned(), |namespace| format!("{namespace}/{name}")))
}

/// The tags that say whose a resource is, unless `--owner-tag` names others.
pub const OWNER_KEYS: [&str; 2] = ["Owner", "CreatedBy"];

/// The first of these keys that the resource has, in any letter case, and its value.
pub fn owner_tag<'a>(resource: &'a Resource, keys: &[impl AsRef<str>]) -> Option<(&'a String, &'a String)> {
    let tags = || resource.tags.iter().filter(|(_, value)| !value.trim().is_empty());
    keys.iter().find_map(|wanted| tags().find(|(key, _)| key.to_lowercase() == wanted.as_ref().to_lowercase()))
}

pub fn owner_of<'a>(resource: &'a Resource, keys: &[impl AsRef<str>]) -> Option<&'a str> {
    owner_tag(resource, keys).map(|(_, value)| value.trim())
}

/// The Service or Ingress that a load balancer's resource was made for, as `NAMESPACE/NAME`.
pub fn service_of(resource: &Resource) -> Option<&str> {
    ["kubernetes.io/service-name", "service.k8s.aws/stack", "ingress.k8s.aws/stack"]
        .iter()
        .find_map(|key| resource.tag(key))
}

/// Its `teardown:expires` tags, in any letter case.
pub fn expiry_tags(resource: &Resource) -> impl Iterator<Item = (&String, &String)> {
    resource.tags.iter().filter(|(key, _)| key.trim().eq_ignore_ascii_case(EXPIRES))
}

pub fn has_expiry(resource: &Resource) -> bool {
    expiry_tags(resource).next().is_some()
}

/// A date alone lasts through that day, in UTC.
pub fn parse_expiry(text: &str) -> Option<jiff::Timestamp> {
    text.parse().or_else(|_| format!("{text}T23:59:59Z").parse()).ok()
}

/// None if it has no expiry tag, or one that cannot be read.
pub fn expiry_date(resource: &Resource) -> Option<jiff::Timestamp> {
    expiry_tags(resource).map(|(_, text)| parse_expiry(text.trim())).collect::<Option<Vec<_>>>()?.into_iter().max()
}
