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
        public_address: Option<IpAddr>,
        private_address: Option<IpAddr>,
    },
    /// The API server's URL, and its certificate authority in base64.
    ControlPlane {
        endpoint: String,
        authority: String,
    },
    Volume(Disk),
    Stack(Rc<Stack>),
    Record(Rc<ZoneRecord>),
    Zone {
        is_private: bool,
    },
    Address {
        border_group: Option<String>,
    },
    Interface {
        attachment: String,
    },
    RouteTable {
        associations: Vec<String>,
    },
    Key {
        aliases: Vec<String>,
    },
    Queue {
        url: String,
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
    pub iops: Option<i32>,
    pub throughput: Option<i32>,
}

#[derive(Clone, Debug, Default)]
pub struct Stack {
    pub parameters: Tags,
    pub exports: Vec<String>,
    /// The type and id of each retained member whose kind teardown does not know.
    pub retains_unknown: Vec<String>,
    /// The same for the members that the stack's delete removes.
    pub deletes_unknown: Vec<String>,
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
    /// An IAM user has this credential, which no cluster tool creates.
    Personal(&'static str),
}
