//! Route 53.

pub mod dns_record;
pub mod hosted_zone;
pub mod zones;

use super::deleter::Deleter;

pub const DELETERS: &[fn() -> Deleter] = &[hosted_zone::deleter, dns_record::deleter];
