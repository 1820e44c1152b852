//! The commands that need no AWS: `iam-policy` and `kinds`.

use crate::aws::catalog;
use crate::aws::policy::{LONGEST_DOCUMENT, Policy, Use};
use crate::input::options::Options;
use crate::model::error::Error;
use crate::report::{self, words};
use crate::report::{Report, json, kinds};

pub struct PolicyRequest {
    pub read_only: bool,
    pub least: bool,
    pub part: Option<usize>,
}

pub fn iam_policy(options: &Options, request: PolicyRequest) -> Result<String, Error> {
    let skipped = options.skipped();
    let any = Use::any(&skipped, request.read_only);
    if !request.least {
        return Ok(json::pretty(&any.document()));
    }
    let parts = Use {
        data: options.data,
        disable_protection: options.disable_protection,
        snapshots_volumes: options.snapshot_volumes,
        regions: &options.regions,
        account: options.account.as_deref(),
        ..any
    }
    .least();
    let count = parts.len();
    if let Some(number) = request.part {
        let part = number.checked_sub(1).and_then(|at| parts.get(at));
        return part.map(json::pretty).ok_or_else(|| {
            Error::usage(
                format!("this policy has {}", words::count(count, "part")),
                format!("give --part from 1 to {count}"),
            )
        });
    }
    if count > 1 {
        let each: Vec<String> = parts
            .iter()
            .zip(1..)
            .map(|(part, number)| format!("--part {number} ({})", part.sids().join(", ")))
            .collect();
        report::print_warning(&format!(
            "this is more than the {LONGEST_DOCUMENT} characters of a managed policy; split it by adding {}, and attach all {count}",
            each.join(" or ")
        ));
    }
    Ok(json::pretty(&Policy::joined(parts)))
}

pub fn kinds(options: &Options, markdown: bool) -> Report {
    let skipped = options.skipped();
    kinds::report(catalog::all().filter(|kind| !skipped.contains(kind.name)).collect(), markdown)
}
