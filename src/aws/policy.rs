//! The least IAM policy for a run, made from what the kinds say they call.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::kinds::{self, driver_of};
use super::{ec2, session, tagging};
use crate::kind::Kind;

pub fn document(skipped: &BTreeSet<&str>, read_only: bool) -> Value {
    let mut ops = vec![ec2::LIST_TAGS];
    for kind in kinds::all() {
        let own = driver_of(kind).map_or(&[][..], |driver| driver.ops());
        if !skipped.contains(kind.name) {
            ops.extend(own.iter().copied().chain(tagging::ops(kind)));
            ops.extend(kind.global.then_some(session::LIST_REGIONS));
        } else if Kind::is_guard(kind) {
            ops.extend(own.iter().filter(|op| op.reads()));
        }
    }
    let actions: BTreeSet<String> =
        ops.iter().filter(|op| op.reads() || !read_only).map(|op| op.iam_action()).collect();
    json!({
        "Version": "2012-10-17",
        "Statement": [{"Sid": "Teardown", "Effect": "Allow", "Action": actions, "Resource": "*"}],
    })
}
