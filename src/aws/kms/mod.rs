//! KMS.

pub mod kms_alias;
pub mod kms_key;

use super::deleter::Deleter;

pub const DELETERS: &[fn() -> Deleter] = &[kms_key::deleter, kms_alias::deleter];
