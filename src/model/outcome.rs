//! How a run came out, as plain data for every report to draw on.

use std::collections::BTreeSet;
use std::rc::Rc;

use serde::Serialize;

use super::detail::Disk;
use super::error::{Error, Exit};
use super::failure::Failure;
use super::kind::Kind;
use super::related::{Obstacle, Related};
use super::resource::Resource;
use super::target::Target;
use super::verdict::{Evidence, Reason, Stay};

/// What a run was about, and where.
#[derive(Clone, Debug, Default)]
pub struct Place {
    pub command: &'static str,
    /// Such as `cluster atlas`.
    pub subject: String,
    pub cluster: Option<String>,
    pub account: Option<String>,
    pub region: Option<String>,
    /// The flags that every printed command repeats besides `--region`, such as `--profile ops` and `--skip iam`.
    pub access: Vec<String>,
    /// The guard `--max-age`, which every printed command that deletes repeats.
    pub max_age: Option<std::time::Duration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Outcome {
    Deleted,
    AlreadyGone,
    WouldDelete,
    Kept,
    Blocked,
    Failed,
    Unconfirmed,
}

impl Outcome {
    /// Still there, and not on purpose.
    pub fn is_left(self) -> bool {
        !matches!(self, Self::Deleted | Self::AlreadyGone | Self::Kept)
    }
}

#[derive(Clone, Debug)]
pub struct Item {
    pub resource: Rc<Resource>,
    /// None: it is foreign, and listed only because it is in the way.
    pub evidence: Option<Evidence>,
    pub is_data: bool,
    pub outcome: Outcome,
    pub stay: Option<Stay>,
    /// What holds it, the nearest cause first.
    pub blocked_by: Vec<String>,
}

impl Item {
    pub fn new(resource: Rc<Resource>, evidence: Option<Evidence>, outcome: Outcome) -> Self {
        Self { is_data: resource.is_data(), resource, evidence, outcome, stay: None, blocked_by: Vec::new() }
    }

    pub fn is_foreign(&self) -> bool {
        self.evidence.is_none()
    }
}

/// What is done to something that is not deleted in AWS.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Deed {
    RevokeRules { naming: Vec<String> },
    RemoveRoutes { to: String },
    RemoveMember { member: String },
    Untag { keys: Vec<String> },
    Tag { key: String, value: String },
    Snapshot,
    StopLaunching,
    DeleteObject { plural: &'static str },
    Drain,
    SshHook { log: std::path::PathBuf },
}

#[derive(Clone, Debug)]
pub struct Change {
    pub id: String,
    pub deed: Deed,
    pub done: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Warning {
    /// Its tags could not be read, and nothing else shows it to be ours.
    Unread { resource: String, failure: Failure },
    /// Records in this zone may point at what goes.
    UnreadZone { zone: String, failure: Failure },
    /// The stack's delete leaves out these custom resources, whose own delete has failed.
    Abandoned { stack: String, members: Vec<String> },
    /// The stack's template retains these members, whose kinds teardown does not know.
    Retained { stack: String, members: Vec<String> },
    /// A tag that the run can do without could not be written.
    Untagged { id: String, key: String, failure: Failure },
    /// A resource that costs money is left unused by the run. A run by a cluster's name lists it as related instead.
    LeftUnused { kind: &'static Kind, id: String, monthly_usd: f64 },
    /// A service control policy closes these regions, so they count as empty.
    ClosedRegions(Vec<String>),
    /// The report names only some of the resources of other people's that live in this VPC.
    MoreTenants { vpc: String, more: usize },
    /// From a command, about its own work.
    Own(String),
    /// What is related may be missing from the report.
    UnseenRelated(Failure),
    /// The cluster's tool keeps its state at this URL.
    StateStore(String),
}

/// A volume's data, saved.
#[derive(Clone, Debug, PartialEq)]
pub struct Snapshot {
    pub id: String,
    pub volume: String,
    pub disk: Disk,
    /// The PersistentVolumeClaim that the volume served.
    pub claim: Option<String>,
    pub is_complete: bool,
}

/// A further command that would delete more. `advice/` has planned it.
#[derive(Clone, Debug)]
pub struct Offer {
    pub target: Target,
    pub why: Why,
    /// What it deletes and no earlier command does.
    pub deletes: Vec<Rc<Resource>>,
    pub has_data: bool,
}

/// What an offer is for. `report/offers.rs` puts each into words.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Why {
    Unfinished,
    Planned,
    Related,
    SecondName,
    VpcContents,
    ControllerLeftovers,
    Dead,
    Protected,
    Data,
    Backups,
    Rules,
    InTheWay,
    OnlyNamed,
    Used,
    Shared,
    OtherData,
    Tagged,
    IdleNetwork,
    Again,
}

/// What a trial of the plan's EC2 actions has shown.
#[derive(Clone, Debug, Default)]
pub struct Permissions {
    /// How many different actions were tried.
    pub tried: usize,
    pub denied: Vec<Failure>,
    /// The ids of the resources that those denials would leave.
    pub would_stay: Vec<String>,
    /// The plan's other services, which have no dry run.
    pub unchecked: Vec<&'static str>,
}

/// What a person wants to know of a target before agreeing to its removal.
#[derive(Clone, Copy, Debug)]
pub struct Vitals {
    pub is_live: bool,
    pub born: Option<jiff::Timestamp>,
}

#[derive(Clone, Debug, Default)]
pub struct Summary {
    pub exit: Exit,
    pub items: Vec<Item>,
    pub changes: Vec<Change>,
    pub related: Vec<Related>,
    pub obstacles: Vec<Obstacle>,
    pub snapshots: Vec<Snapshot>,
    /// None if no scan succeeded.
    pub target: Option<Target>,
    /// None unless the target is a whole cluster or VPC, or part of one.
    pub vitals: Option<Vitals>,
    /// What is done inside the cluster before anything in AWS is deleted.
    pub preparations: Vec<Change>,
    pub not_checked: Vec<&'static str>,
    pub errors: Vec<Error>,
    pub warnings: Vec<Warning>,
    /// What a name that matched nothing may have meant.
    pub similar_names: Vec<String>,
    /// The other regions that have a cluster of a name that matched nothing here.
    pub found_elsewhere: Vec<String>,
    /// The commands that finish the job, and then those that a person must choose.
    pub next: Vec<Offer>,
    pub decisions: Vec<Offer>,
    /// The live clusters that lose something to a run which was given ids.
    pub live_owners: Vec<String>,
    /// None unless the plan's actions were tried with EC2's `DryRun`.
    pub permissions: Option<Permissions>,
}

impl Summary {
    pub fn with(&self, outcome: Outcome) -> impl Iterator<Item = &Item> {
        self.items.iter().filter(move |item| item.outcome == outcome)
    }

    /// The resources that are not merely in the way.
    pub fn own(&self) -> impl Iterator<Item = &Rc<Resource>> {
        self.items.iter().filter(|item| !item.is_foreign()).map(|item| &item.resource)
    }

    pub fn has_leftovers(&self) -> bool {
        self.items.iter().any(|item| item.outcome.is_left())
    }

    pub fn monthly_usd(&self, outcome: Outcome) -> f64 {
        self.with(outcome).fold(0.0, |sum, item| sum + item.resource.monthly_usd)
    }

    /// The cost of what the target still has, whether or not that is kept on purpose.
    pub fn monthly_usd_own(&self) -> f64 {
        let is_lent = |item: &Item| matches!(item.stay, Some(Stay::Keep(Reason::Borrowed | Reason::Untouchable(_))));
        let is_kept = |item: &Item| item.outcome == Outcome::Kept && !item.is_foreign() && !is_lent(item);
        let still_there = self.items.iter().filter(|item| item.outcome.is_left() || is_kept(item));
        still_there.fold(0.0, |sum, item| sum + item.resource.monthly_usd)
    }

    /// Whether this plan has come to life, or deletes more data, since the earlier one was agreed to.
    pub fn has_grown_since(&self, agreed: &Self) -> bool {
        let is_live = |summary: &Self| summary.vitals.is_some_and(|vitals| vitals.is_live);
        let agreed_ids: BTreeSet<&String> = agreed.with(Outcome::WouldDelete).map(|item| &item.resource.id).collect();
        let mut data = self.with(Outcome::WouldDelete).filter(|item| item.is_data);
        (is_live(self) && !is_live(agreed)) || data.any(|item| !agreed_ids.contains(&item.resource.id))
    }

    /// Records an error, and lets its exit count if that is the graver one.
    pub fn add(&mut self, error: Error) {
        self.exit = self.exit.max(error.exit);
        if !self.errors.iter().any(|earlier| earlier.repeats(&error)) {
            self.errors.push(error);
        }
    }

    pub fn and(mut self, errors: impl IntoIterator<Item = Error>) -> Self {
        errors.into_iter().for_each(|error| self.add(error));
        self
    }
}

impl From<Error> for Summary {
    fn from(error: Error) -> Self {
        Self::default().and([error])
    }
}
