//! Turns verdicts into steps, and says which must finish before which. Pure.

mod graph;
mod steps;

use std::rc::Rc;

use crate::ownership::{Borrowed, Owned};
use crate::resource::Resource;

pub use steps::build;

/// One change in AWS.
#[derive(Clone, Debug)]
pub enum Action {
    /// Sets this tag, since the evidence that it records is about to go.
    Mark(Owned, &'static str, String),
    Unprotect(Owned),
    Detach(Owned),
    Empty(Owned),
    Delete(Owned),
    /// Revokes the group's rules that name these doomed groups.
    Revoke(Rc<Resource>, Vec<Owned>),
    /// Removes the table's routes to this doomed target.
    Unroute(Rc<Resource>, Owned),
    Untag(Borrowed),
}

impl Action {
    /// The resource that it changes.
    pub fn subject(&self) -> &Resource {
        match self {
            Self::Mark(owned, ..)
            | Self::Unprotect(owned)
            | Self::Detach(owned)
            | Self::Empty(owned)
            | Self::Delete(owned) => owned,
            Self::Revoke(holder, _) | Self::Unroute(holder, _) => holder,
            Self::Untag(borrowed) => borrowed.resource(),
        }
    }

    pub fn verb(&self) -> &'static str {
        match self {
            Self::Mark(..) => "mark",
            Self::Unprotect(_) => "lift-protection",
            Self::Detach(_) => "detach",
            Self::Empty(_) => "empty",
            Self::Delete(_) => "delete",
            Self::Revoke(..) => "revoke-rule",
            Self::Unroute(..) => "remove-route",
            Self::Untag(_) => "untag",
        }
    }

    pub fn detail(&self) -> String {
        match self {
            Self::Revoke(_, groups) => {
                let ids: Vec<&str> = groups.iter().map(|group| group.id.as_str()).collect();
                format!("rules that name {}", ids.join(", "))
            }
            Self::Mark(_, key, value) => format!("{key}={value}"),
            Self::Unroute(_, target) => format!("routes to {}", target.id),
            Self::Untag(borrowed) => borrowed.keys().join(", "),
            _ => String::new(),
        }
    }
}

/// What a wait is for, and so what it means when the resource just sits there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Until {
    /// Its own delete, or its owner's, is through.
    Gone,
    /// Its stack gets round to it.
    StackRemovesIt,
    Detached,
    /// A foreign holder leaves by itself.
    Left,
}

#[derive(Clone, Debug)]
pub enum Work {
    Act(Action),
    Await(Rc<Resource>, Until),
}

#[derive(Clone, Debug)]
pub struct Step {
    pub work: Work,
    /// The steps that must finish first.
    pub after: Vec<usize>,
    /// About how many seconds of work hang on it. The longest chain starts first.
    pub chain: u32,
    /// It changes a resource that stays.
    pub on_survivor: bool,
}

impl Step {
    pub fn subject(&self) -> &Resource {
        match &self.work {
            Work::Act(action) => action.subject(),
            Work::Await(resource, _) => resource,
        }
    }

    /// Names the same step in every plan of a run.
    pub fn key(&self) -> String {
        match &self.work {
            Work::Act(action) => format!("{} {} {}", action.verb(), action.subject().id, action.detail()),
            Work::Await(resource, until) => format!("await {} {until:?}", resource.id),
        }
    }
}

#[derive(Debug, Default)]
pub struct Plan {
    pub steps: Vec<Step>,
}
