//! What IAM's kinds share.

use crate::kind::{Found, Kind, Role};
use crate::retry::Op;

pub const fn kind(name: &'static str, role: Role) -> Kind {
    Kind { global: true, ..Kind::new(name, "iam", role, Found::OneByOne) }
}

pub const fn op(name: &'static str) -> Op {
    Op::new("iam", name).gone(&["NoSuchEntity"]).blocked(&["DeleteConflict", "ConcurrentModification"])
}
