//! The least IAM policy for a run, made from what the kinds say they call.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{ec2, kinds, session, tagging};

pub fn document(skipped: &BTreeSet<&str>, read_only: bool) -> Value {
    let mut ops = vec![ec2::LIST_TAGS];
    for kind in kinds::all() {
        let own = kinds::ops(kind);
        if !skipped.contains(kind.name) {
            ops.extend(own.iter().copied().chain(tagging::ops(kind)));
            ops.extend(kind.global.then_some(session::LIST_REGIONS));
        } else if kind.is_guard() {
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
