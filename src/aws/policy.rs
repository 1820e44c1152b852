//! The least IAM policy for a run, made from what the kinds say they call.

use std::collections::BTreeSet;

use serde::Serialize;

use super::{catalog, ec2, retag, session};

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
pub struct Policy {
    version: &'static str,
    statement: [Statement; 1],
}

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
struct Statement {
    sid: &'static str,
    effect: &'static str,
    action: BTreeSet<String>,
    resource: &'static str,
}

pub fn document(skipped: &BTreeSet<&str>, read_only: bool) -> Policy {
    let mut ops = vec![ec2::LIST_TAGS];
    for kind in catalog::all() {
        let own = catalog::ops(kind);
        if !skipped.contains(kind.name) {
            ops.extend(own.iter().copied().chain(retag::ops(kind)));
            ops.push(session::LIST_REGIONS);
        } else if kind.is_guard() {
            ops.extend(own.iter().filter(|op| op.reads()));
        }
    }
    let actions: BTreeSet<String> =
        ops.iter().filter(|op| op.reads() || !read_only).map(|op| op.iam_action()).collect();
    Policy {
        version: "2012-10-17",
        statement: [Statement { sid: "Teardown", effect: "Allow", action: actions, resource: "*" }],
    }
}
