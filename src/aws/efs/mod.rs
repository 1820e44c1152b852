//! EFS.

pub mod access_point;
pub mod file_system;
pub mod mount_target;

use super::deleter::Deleter;

pub const DELETERS: &[fn() -> Deleter] = &[file_system::deleter, mount_target::deleter, access_point::deleter];
