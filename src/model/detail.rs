//! What only one kind of resource has.

use std::net::IpAddr;
use std::rc::Rc;

use super::dns::ZoneRecord;
use super::resource::Tags;

#[derive(Clone, Debug, Default)]
pub enum Detail {
    #[default]
    None,
    Instance {
        instance_type: String,
        public_address: Option<IpAddr>,
        private_address: Option<IpAddr>,
    },
    /// The API server's URL, and its certificate authority in base64.
    ControlPlane {
        endpoint: String,
        authority: String,
    },
    Volume(Disk),
    Snapshot(Saved),
    Stack(Rc<Stack>),
    Record(Rc<ZoneRecord>),
    Bucket {
        /// The keys that Cluster API has written there, such as `node/dev-2-worker`.
        folders: Vec<String>,
        /// Its top folders that are named as a domain. kOps keeps each cluster's state in one.
        domains: Vec<String>,
    },
    /// Who may assume a role, besides OIDC providers and the services that run a cluster.
    Role {
        other_principals: Vec<String>,
    },
    /// A managed Prometheus scraper, with the cluster that it scrapes.
    Scraper {
        cluster: String,
    },
    /// A machine in another region, with the clusters that it is part of.
    Elsewhere {
        clusters: Vec<String>,
    },
    Zone {
        is_private: bool,
        /// The VPCs that a private zone is associated with. Empty until its details have been read.
        vpcs: Vec<String>,
    },
    Vpc {
        ranges: Vec<ipnet::IpNet>,
    },
    Group {
        /// The addresses that its inbound rules admit. A prefix list counts as all.
        admitted: Vec<ipnet::IpNet>,
    },
    /// An interface endpoint to which its service's usual host name resolves, throughout the VPC.
    EndpointWithPrivateDns,
    Address {
        border_group: Option<String>,
    },
    Interface {
        attachment: String,
    },
    RouteTable {
        associations: Vec<String>,
        /// The targets of its default routes.
        ways_out: Vec<String>,
    },
    Key {
        aliases: Vec<String>,
    },
    Queue {
        url: String,
        /// It is a dead-letter queue, or its policy admits more than EventBridge, such as an SNS topic.
        has_other_senders: bool,
    },
    EventRule {
        bus: String,
    },
}

/// The settings with which to restore a volume from its snapshot.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Disk {
    pub zone: String,
    pub volume_type: String,
    pub size_gib: i32,
    pub iops: Option<i32>,
    pub throughput: Option<i32>,
}

/// What a snapshot holds. Unless teardown took it, only the size is known.
#[derive(Clone, Debug, PartialEq)]
pub struct Saved {
    pub disk: Disk,
    pub cluster: Option<String>,
    /// The id of the run that took it.
    pub run: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Stack {
    pub parameters: Tags,
    pub exports: Vec<String>,
    /// The type and id of each member that the stack's delete removes, and whose kind teardown does not know.
    pub deletes_unknown: Vec<String>,
    /// The same for those that the stack retains.
    pub retains_unknown: Vec<String>,
    /// It has custom resources or nested stacks, whose deletes may need the stack's cluster.
    pub has_custom_resources: bool,
    /// The logical ids of the custom resources whose delete has failed. The next delete leaves them out.
    pub abandons: Vec<String>,
}

/// Why a resource cannot or must not be deleted until a person has changed something about it.
#[derive(Clone, Debug, PartialEq)]
pub enum Hindrance {
    /// The regions of its replicas, where AWS tells them.
    Replicated(Vec<String>),
    /// It is a replica, and this region has the original.
    ReplicaOf(String),
    Dnssec,
    AcceleratedRecovery,
    DeregistrationCooldown,
    BackupRecoveryPoint,
    /// Every new volume of the region is encrypted with this KMS key, unless it names another.
    DefaultEbsKey,
    /// An FSx file system of this type, which is not Lustre.
    FsxType(String),
    /// An IAM user has this credential, which no cluster tool creates.
    Personal(&'static str),
}
