//! The tag search.

pub mod other;

use super::deleter::Deleter;

pub const DELETERS: &[fn() -> Deleter] = &[other::deleter];
