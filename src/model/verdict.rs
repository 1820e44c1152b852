//! Why a resource is the target's, and why it stays. `report/` puts these into words.

use std::rc::Rc;
use std::time::Duration;

use super::detail::Hindrance;
use super::failure::Failure;
use super::marks::Mark;
use super::reads::Read;
use super::related::{Connection, Naming};
use super::relation::Relation;
use super::resource::{Data, Manager, Resource, Tags, Untouchable};

#[derive(Clone, Debug)]
pub enum Evidence {
    Mark(Mark),
    Holodeck(String),
    /// Its name or contents name this cluster.
    Contents(String),
    AlsoTagged(Tags),
    Given,
    Through(Relation, Rc<Resource>),
    /// An interface, by the instance that it was made for.
    MadeFor(Rc<Resource>),
    /// It was part of this, which the run has removed.
    Remembered(String),
    /// An interface, by this group.
    InOurGroups(Rc<Resource>),
    Inside(String),
    /// By `--with-related`.
    Related(Connection, Naming),
}

/// Why something does not go.
#[derive(Clone, Debug)]
pub enum Stay {
    /// On purpose, so the run can still be clean.
    Keep(Reason),
    Block(Reason),
}

#[derive(Clone, Debug)]
pub enum Reason {
    /// For the sake of something else that stays.
    For(Bond, Rc<Resource>),
    /// It has a keep tag.
    Tagged,
    Borrowed,
    Data,
    Backup,
    /// Foreign, and in the way.
    Holder(Box<Holder>),
    /// An earlier scan showed it to be ours, and the latest does not.
    NoLongerOurs,
    /// A key, without which a snapshot that teardown takes would be of no use.
    ForSnapshot,
    Undecided(Data),
    Protected,
    KeptControlPlane,
    /// It got an excluded tag or a later expiry date while a sweep was deleting its cluster.
    ExcludedMeanwhile,
    ControlPlaneStays(Rc<Resource>),
    Untouchable(Untouchable),
    GoesWithVpc,
    Contested(String),
    /// A DNS record points at this resource of someone else's.
    LeadsTo(Rc<Resource>),
    /// The same for a balancer in another region, by its host name.
    LeadsToOtherRegion(String),
    Serves(Rc<Resource>),
    PartOf(Rc<Resource>),
    /// Only `--also-tagged` claims it, and it has the name of this other cluster.
    NamedAfter(String),
    /// A bucket's keys name this other cluster, which is alive.
    HoldsObjectsOf(String),
    /// Velero made it, and copied the original's ownership tags.
    VeleroCopy,
    /// A read that its delete requires has no value. Without a failure, the read was never made.
    Unread(Read, Option<Failure>),
    /// It was made too late to be covered by what was agreed to, or lies in a VPC that the first scan did not find.
    Latecomer,
    /// A running instance that is tagged as shared with the cluster, or is named as one of its nodes.
    StillRuns,
    /// A cluster of the same name is in this region or VPC.
    Namesake(String),
    /// Nothing shows that its cluster is in a region that an `--exclude-region` glob has left to read.
    OnlyIamAndDns,
    /// `teardown keep` has kept its cluster in this other region.
    KeptIn(String),
    /// It has the tag that `--tag` gave, and there is no cluster to delete it with.
    OwnedByNoCluster,
    OutsidePlan,
    Skipped,
    NoDeleter,
    Hindered(Hindrance),
    /// It is a member of this stack, which stays, and which is protected or would be broken by the delete.
    InStack(Rc<Resource>),
    Managed(Manager),
    GivenUp(GivenUp),
    /// AWS refuses its delete, and no scan shows why.
    Refused(Failure),
    /// Time ran out while it waited for this.
    Waited(String),
    Deleting,
    ListFailed,
}

/// How one resource's staying makes another stay.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bond {
    NeededBy,
    HeldBy,
    WouldDelete,
    StaysWith,
    SharesVpcWith,
}

/// What is known about someone else's resource that is in the way.
#[derive(Clone, Debug)]
pub struct Holder {
    pub owner: Option<Rc<Resource>>,
    pub cluster: Option<String>,
    /// It holds by a rule that names this group.
    pub rule_naming: Option<String>,
    /// It is a secondary interface in only the group that it holds, and can be detached without ending its instance.
    pub is_detachable: bool,
    pub may_leave: bool,
    /// It is a subnet, gateway or the like of a VPC that was named by itself.
    pub is_plumbing: bool,
}

/// Why a run stopped trying.
#[derive(Clone, Debug)]
pub enum GivenUp {
    Failed(Failure),
    /// With AWS's own words.
    KeepsFailing(String),
    Remade,
    /// AWS has refused its delete for too long, and no scan shows why.
    StillRefused(Failure),
    /// Its delete was accepted long ago, and lists still show it.
    Lingers,
    /// Its service has not removed it, long after its cluster went.
    Orphaned,
    /// A tag that spares it was set since the latest scan.
    KeptMeanwhile,
    /// The tag that a rerun would need could not be written on the resource with this id.
    Untagged(String, Failure),
}

impl Stay {
    pub fn reason(&self) -> &Reason {
        let (Self::Keep(reason) | Self::Block(reason)) = self;
        reason
    }

    pub fn is_kept(&self) -> bool {
        matches!(self, Self::Keep(_))
    }
}

/// Why a whole run must not start.
#[derive(Clone, Debug, PartialEq)]
pub enum Refusal {
    Ambiguous {
        names: Vec<String>,
        vpcs: Vec<String>,
    },
    UntouchableVpc(String, Untouchable),
    SharedVpc {
        vpc: String,
        key: String,
    },
    SeveralClusters {
        vpc: String,
        clusters: Vec<String>,
    },
    NotFound {
        subject: String,
    },
    LacksTag {
        subject: String,
        whole: bool,
        key: String,
        value: String,
    },
    TooOld {
        subject: String,
        /// The resource that dates it.
        oldest: String,
        age: Duration,
        limit: Duration,
    },
    TooManyLive {
        live: usize,
        most: usize,
    },
    /// The steps for these resources each wait for another.
    Cycle(Vec<String>),
}
