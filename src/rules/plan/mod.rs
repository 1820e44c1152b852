//! Turns verdicts into steps, and says which must finish before which.
//!
//! A step waits only for what really blocks it, so that everything else runs side by side.

mod graph;
mod preparations;
mod steps;

use std::rc::Rc;

use super::verdicts::{Borrowed, Member, Owned};
use crate::model::outcome::{Change, Deed};
use crate::model::resource::Resource;
use crate::model::target::OwnerTag;

pub use steps::build;

/// One change in AWS.
#[derive(Clone, Debug)]
pub enum Action {
    Tag(Member, String, String),
    /// Takes one of teardown's own tags off.
    Lift(Member, String),
    /// Finds out whether its delete is permitted, before anything is taken apart for it.
    Probe(Owned),
    /// Starts a snapshot, or sees how it stands.
    Snapshot(Owned, Whose),
    Unprotect(Owned),
    Detach(Owned),
    Empty(Owned),
    Delete(Owned),
    /// Revokes the group's rules that name these groups, which are to be deleted.
    Revoke(Rc<Resource>, Vec<Owned>),
    /// Removes the table's routes to this gateway or interface, which is to be deleted.
    Unroute(Rc<Resource>, Owned),
    /// Takes a role or user that is to be deleted out of someone else's instance profile or group.
    Leave(Rc<Resource>, Owned),
    Untag(Borrowed),
}

/// What a snapshot says of its origin, where the volume's own tags do not.
#[derive(Clone, Debug)]
pub struct Whose {
    pub cluster: Option<String>,
    pub owner_tag: Option<OwnerTag>,
}

impl Action {
    /// The resource that it changes.
    pub fn subject(&self) -> &Resource {
        match self {
            Self::Tag(member, ..) | Self::Lift(member, _) => member,
            Self::Probe(owned)
            | Self::Snapshot(owned, _)
            | Self::Unprotect(owned)
            | Self::Detach(owned)
            | Self::Empty(owned)
            | Self::Delete(owned) => owned,
            Self::Revoke(holder, _) | Self::Unroute(holder, _) | Self::Leave(holder, _) => holder,
            Self::Untag(borrowed) => borrowed.resource(),
        }
    }

    pub fn verb(&self) -> &'static str {
        match self {
            Self::Tag(..) => "mark",
            Self::Probe(_) => "try-delete",
            Self::Snapshot(..) => "snapshot",
            Self::Unprotect(_) => "lift-protection",
            Self::Detach(_) => "detach",
            Self::Empty(_) => "empty",
            Self::Delete(_) => "delete",
            Self::Revoke(..) => "revoke-rule",
            Self::Unroute(..) => "remove-route",
            Self::Leave(..) => "remove-member",
            Self::Untag(_) | Self::Lift(..) => "untag",
        }
    }

    /// What it does to a resource that may outlive it.
    pub fn deed(&self) -> Option<Deed> {
        match self {
            Self::Revoke(_, groups) => {
                Some(Deed::RevokeRules { naming: groups.iter().map(|group| group.id.clone()).collect() })
            }
            Self::Tag(_, key, value) => Some(Deed::Tag { key: key.clone(), value: value.clone() }),
            Self::Unroute(_, target) => Some(Deed::RemoveRoutes { to: target.id.clone() }),
            Self::Leave(_, member) => Some(Deed::RemoveMember { member: member.id.clone() }),
            Self::Snapshot(..) => Some(Deed::Snapshot),
            Self::Lift(_, key) => Some(Deed::Untag { keys: vec![key.clone()] }),
            Self::Untag(borrowed) => Some(Deed::Untag { keys: borrowed.keys().to_vec() }),
            Self::Probe(_) | Self::Unprotect(_) | Self::Detach(_) | Self::Empty(_) | Self::Delete(_) => None,
        }
    }

    pub fn change(&self, done: bool) -> Option<Change> {
        Some(Change { id: self.subject().id.clone(), deed: self.deed()?, done })
    }
}

/// What a wait is for. That decides whether a resource which does not change is a cause for a new scan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Until {
    /// Its own delete, or its owner's, has finished.
    Gone,
    /// Its stack's delete reaches it.
    StackRemovesIt,
    Detached,
    /// Someone else's holder leaves by itself.
    Left,
    /// AWS has finished the update during which it refuses a change.
    Updated,
}

#[derive(Clone, Debug)]
pub enum Work {
    Act(Action),
    Await(Rc<Resource>, Until),
    /// Does nothing, and is done as soon as the steps before it are. It lets many steps wait for many others without
    /// an edge for each pair.
    Gate(Rc<Resource>),
}

#[derive(Clone, Debug)]
pub struct Step {
    pub work: Work,
    /// The steps that must finish first.
    pub after: Vec<usize>,
    /// About how many seconds of work depend on it. The longest chain starts first.
    pub chain: u32,
    /// The data that it destroys, whose tags are read again just before it is sent.
    pub destroys: Vec<Rc<Resource>>,
}

impl Step {
    pub fn subject(&self) -> &Resource {
        match &self.work {
            Work::Act(action) => action.subject(),
            Work::Await(resource, _) | Work::Gate(resource) => resource,
        }
    }

    pub fn key(&self) -> StepKey {
        let id = self.subject().id.clone();
        match &self.work {
            Work::Act(action) => StepKey::Act(id, action.verb(), action.deed()),
            Work::Await(_, until) => StepKey::Await(id, *until),
            Work::Gate(_) => StepKey::Gate,
        }
    }
}

/// Identifies the same step in every plan of a run. Each starts with the resource's id.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum StepKey {
    Act(String, &'static str, Option<Deed>),
    Await(String, Until),
    Gate,
}
