//! The commands that need no AWS: `iam-policy` and `kinds`.

use std::path::PathBuf;

use crate::aws::catalog;
use crate::aws::policy::{Job, LONGEST_DOCUMENT, Use};
use crate::input::config;
use crate::input::options::Options;
use crate::model::error::Error;
use crate::report::{self, words};
use crate::report::{Report, json, kinds};

pub struct PolicyRequest {
    pub job: Job,
    pub least: bool,
    pub lifts_keep: bool,
    pub part: Option<usize>,
    pub config: Option<PathBuf>,
}

/// Whoever passes a flag believes that it narrows the policy.
fn refuse_idle_flags(options: &Options, request: &PolicyRequest) -> Result<(), Error> {
    let deletes = matches!(request.job, Job::Remove | Job::ControllerLeftovers);
    let flags = [
        ("--region", !options.regions.is_empty(), true),
        ("--account", options.account.is_some(), true),
        ("--data", options.data.is_some(), request.job == Job::Remove),
        ("--snapshot-volumes", options.snapshot_volumes, request.job == Job::Remove),
        ("--disable-protection", options.disable_protection, deletes),
    ];
    for (flag, is_given, fits_the_job) in flags {
        if is_given && !fits_the_job {
            return Err(Error::usage(format!("{flag} has no effect on this policy"), "leave it out"));
        } else if is_given && !request.least {
            return Err(Error::usage(format!("{flag} has no effect without --least"), "add --least, or leave it out"));
        }
    }
    Ok(())
}

pub fn iam_policy(options: &mut Options, request: PolicyRequest) -> Result<String, Error> {
    refuse_idle_flags(options, &request)?;
    if let Some(path) = &request.config {
        config::fill_in(path, &mut Default::default(), options)?;
    }
    let skipped = options.skipped();
    let any = Use::any(&skipped, request.job);
    if !request.least {
        return Ok(json::pretty(&any.document()));
    }
    let narrow = Use {
        data: options.data,
        disable_protection: options.disable_protection,
        snapshots_volumes: options.snapshot_volumes,
        lifts_keep: request.lifts_keep,
        regions: &options.regions,
        account: options.account.as_deref(),
        ..any
    };
    let parts = narrow.least_in_parts();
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
        let each: Vec<String> = (1..=count).map(|number| format!("--part {number}")).collect();
        report::print_warning(&format!(
            "this is more than the {LONGEST_DOCUMENT} characters of a managed policy; split it by adding {}, and attach all {count}",
            each.join(" or ")
        ));
    }
    Ok(json::pretty(&narrow.least()))
}

pub fn kinds(options: &Options, markdown: bool) -> Report {
    let skipped = options.skipped();
    kinds::report(catalog::all().filter(|kind| !skipped.contains(kind.name)).collect(), markdown)
}
