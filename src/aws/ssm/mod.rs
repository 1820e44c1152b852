//! Systems Manager.

pub mod parameter;

use super::deleter::Deleter;

pub const DELETERS: &[fn() -> Deleter] = &[parameter::deleter];
