//! FSx.

pub mod fsx_file_system;

use super::deleter::Deleter;

pub const DELETERS: &[fn() -> Deleter] = &[fsx_file_system::deleter];
