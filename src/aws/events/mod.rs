//! EventBridge.

pub mod event_rule;

use super::deleter::Deleter;

pub const DELETERS: &[fn() -> Deleter] = &[event_rule::deleter];
