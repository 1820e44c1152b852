//! The commands that need no AWS: `iam-policy` and `kinds`.

use super::options::Options;
use crate::aws::{catalog, policy};
use crate::report::{Report, json, kinds};

pub fn iam_policy(options: &Options, read_only: bool) -> String {
    json::pretty(&policy::document(&options.skipped(), read_only))
}

pub fn kinds(options: &Options, markdown: bool) -> Report {
    let skipped = options.skipped();
    kinds::report(catalog::all().filter(|kind| !skipped.contains(kind.name)).collect(), markdown)
}
