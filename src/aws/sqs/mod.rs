//! SQS.

pub mod queue;

use super::deleter::Deleter;

pub const DELETERS: &[fn() -> Deleter] = &[queue::deleter];
