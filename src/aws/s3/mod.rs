//! S3.

pub mod bucket;

use super::deleter::Deleter;

pub const DELETERS: &[fn() -> Deleter] = &[bucket::deleter];
