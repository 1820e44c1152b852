//! What IAM's kinds share.

pub mod details;
pub mod iam_policy;
pub mod iam_role;
pub mod iam_user;
pub mod instance_profile;
pub mod oidc_provider;
pub mod trust_policy;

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

/// Never listed or deleted. A group appears only as a policy's holder, or as what a user must leave.
pub static GROUP: Kind = Kind { found: Found::Listed, taggable: false, ..kind("iam-group", Role::Other) };

pub fn group(name: &str) -> Resource {
    Resource { name: Some(name.to_owned()), ..Resource::new(&GROUP, format!("group/{name}")) }
}

/// Takes a role out of an instance profile, or a user out of a group.
pub async fn leave(aws: &Aws, container: &Resource, member: &Owned) -> Result<Reply> {
    if *container.kind == GROUP {
        iam_user::leave_group(aws, container.api_name(), member.api_name()).await
    } else {
        instance_profile::remove_role(aws, container.api_name(), member.api_name()).await
    }
}
