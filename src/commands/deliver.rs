//! Hands a report over in each form that was asked for.

use std::io::Write;

use super::context::Context;
use super::options::Output;
use crate::external::files;
use crate::model::error::Exit;
use crate::report::{self, Report, errors, github, metrics};

pub fn deliver(context: &Context, report: &Report) -> Exit {
    let (options, mut exit) = (&context.options, report.exit);
    report.warnings.iter().for_each(|warning| report::print_warning(&errors::warning(warning)));
    report::print(if options.output == Output::Json { &report.json } else { &report.text });
    report.digest.errors.iter().for_each(report::print_entry);
    let metrics = metrics::render(&report.digest, exit.code(), context.started.elapsed());
    for (path, contents) in [(&options.report, &report.json), (&options.metrics_file, &metrics)] {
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
