//! What IAM's kinds share.

pub mod details;
pub mod iam_policy;
pub mod iam_role;
pub mod iam_user;
pub mod instance_profile;
pub mod oidc_provider;

use crate::aws::prelude::*;

pub const DELETERS: &[fn() -> Deleter] =
    &[iam_role::deleter, iam_user::deleter, instance_profile::deleter, iam_policy::deleter, oidc_provider::deleter];

pub const fn kind(name: &'static str, role: Role) -> Kind {
    Kind { global: true, ..Kind::new(name, "iam", role, Found::OneByOne) }
}

/// A list of all names no entity, so none can be missing.
pub const fn list(name: &'static str) -> Op {
    Op::new("iam", name)
}

pub const fn op(name: &'static str) -> Op {
    Op::new("iam", name).gone(&["NoSuchEntity"]).blocked(&["DeleteConflict", "ConcurrentModification"])
}
