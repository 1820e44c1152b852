//! Auto Scaling.

pub mod auto_scaling_group;
pub mod launch_configuration;

use super::deleter::Deleter;

pub const DELETERS: &[fn() -> Deleter] = &[auto_scaling_group::deleter, launch_configuration::deleter];
