//! CloudWatch Logs.

pub mod log_group;

use super::deleter::Deleter;

pub const DELETERS: &[fn() -> Deleter] = &[log_group::deleter];
