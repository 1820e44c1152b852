//! CloudFormation.

pub mod stack;

use super::deleter::Deleter;

pub const DELETERS: &[fn() -> Deleter] = &[stack::deleter];
