//! How the work inside a cluster came out.

use serde_json::Value;

use super::failure::{Failure, Result};
use super::pod::PodState;

#[derive(Clone)]
pub enum Reaped {
    WouldBe,
    OnlyPaused,
    Machine(String),
    Instance(String),
}

pub enum News<'a> {
    CannotWatch(String),
    OverCap { unhealthy: usize, all: usize },
    Undrained { node: &'a str, pods: Vec<String> },
    Tried { node: &'a str, result: Result<Reaped> },
}

/// Why a step was not done.
pub enum Trouble {
    Call(Failure),
    Finalizers(Value),
    Pods(Vec<(String, PodState)>),
}

pub enum Disproof {
    ForeignNode(String),
    NoNodes,
}
