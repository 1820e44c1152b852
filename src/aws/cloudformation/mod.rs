//! CloudFormation.

mod member_types;
pub mod stack;
mod template;

use super::deleter::Deleter;

pub const DELETERS: &[fn() -> Deleter] = &[stack::deleter];
