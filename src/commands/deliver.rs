//! Hands a report over in each form that was asked for.

use std::io::Write;
use std::time::Duration;

use tokio::time::timeout;

use super::context::Context;
use crate::input::options::Output;
use crate::model::error::{Error, Exit};
use crate::model::marks;
use crate::report::json::{self, Record};
use crate::report::{self, Report, errors, github, metrics};
use crate::runtime::{files, identity};

/// What a reader still gets once the run is out of time or interrupted.
const LAST_CHANCE: Duration = Duration::from_secs(2);

/// A result that did not arrive is a failure.
pub async fn print(context: &Context, text: String) -> Exit {
    let mut printing = std::pin::pin!(report::print(text));
    let printed = match context.limits.bound(&mut printing).await {
        Ok(printed) => printed,
        Err(_) => {
            timeout(LAST_CHANCE, printing).await.unwrap_or_else(|_| Err(std::io::Error::other("nothing reads it")))
        }
    };
    let Err(cause) = printed else { return Exit::Clean };
    report::print_error(&Error::own(
        Exit::Failed,
        "NoOutput",
        format!("cannot write the result: {cause}"),
        "read all of stdout, or use --report FILE",
    ));
    Exit::Failed
}

pub async fn deliver(context: &Context, report: &Report) -> Exit {
    let (options, mut exit) = (&context.options, report.exit);
    let record = Record {
        version: identity::VERSION,
        run_id: identity::run_id(),
        caller: context.caller.borrow().clone(),
        started: marks::time(context.began),
        finished: marks::time(jiff::Timestamp::now()),
    };
    let json = json::with_record(&report.json, &record);
    report.warnings.iter().for_each(|warning| report::print_warning(&errors::warning(warning)));
    exit = exit.max(print(context, if options.output == Output::Json { &json } else { &report.text }.clone()).await);
    report.digest.errors.iter().for_each(report::print_entry);
    let metrics = metrics::render(&report.digest, exit.code(), context.started.elapsed());
    for (path, contents) in [(&options.report, &json), (&options.metrics_file, &metrics)] {
        if let Some(Err(error)) = path.as_ref().map(|path| files::write_atomically(path, contents)) {
            report::print_error(&error);
            exit = exit.max(Exit::Failed);
        }
    }
    if options.github_actions {
        report::print_aside(&github::annotations(&report.digest));
        let append = |path| {
            std::fs::File::options()
                .append(true)
                .create(true)
                .open(path)?
                .write_all(github::summary(&report.digest).as_bytes())
        };
        if let Some(Err(error)) = std::env::var_os("GITHUB_STEP_SUMMARY").map(append) {
            report::print_warning(&format!("cannot write the job summary: {error}"));
        }
    }
    exit
}
