//! Secrets Manager.

pub mod secret;

use super::deleter::Deleter;

pub const DELETERS: &[fn() -> Deleter] = &[secret::deleter];
