//! What every command works with: the common flags, the limits, the way to AWS and the way out.

use std::io::Write;
use std::time::Duration;

use serde_json::Value;
use tokio::time::Instant;

use super::common::{Common, Output};
use super::parse::{LONGEST_DURATION, Named};
use crate::aws::Session;
use crate::files;
use crate::limits::{Cut, Interrupt, Limits};
use crate::outcome::{Ending, Place, Problem, Summary};
use crate::report;
use crate::report::progress::Display;
use crate::report::text::Layout;
use crate::target::{Selector, Target};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(3600);

pub struct Context {
    pub common: Common,
    pub limits: Limits,
    pub started: Instant,
}

impl Context {
    pub fn new(common: Common, interrupt: Interrupt) -> Self {
        Self {
            limits: Limits::new(common.timeout.unwrap_or(DEFAULT_TIMEOUT), interrupt),
            started: Instant::now(),
            common,
        }
    }

    /// The time that a person takes to answer is not the run's.
    pub fn restart_clock(&mut self) {
        *self = Self::new(self.common.clone(), self.limits.interrupt.clone());
    }

    /// Runs work that never ends by itself: until a signal, or for `--timeout` if that was given.
    pub async fn serve(&self, work: impl Future<Output = ()>) -> Ending {
        let limits = Limits::new(self.common.timeout.unwrap_or(LONGEST_DURATION), self.limits.interrupt.clone());
        match limits.bound(work).await {
            Err(Cut::Signal(code)) => Ending::Interrupted(code),
            _ if self.common.dry_run => Ending::DryRun,
            _ => Ending::Clean,
        }
    }

    pub fn layout(&self) -> Layout {
        Layout {
            verbose: self.common.verbose > 0,
            width: console::Term::stdout().size_checked().map(|(_, columns)| columns.into()),
        }
    }

    pub fn display(&self, shared: bool, doing: &str) -> Display {
        Display::start(!self.common.quiet && self.common.verbose == 0, shared, doing)
    }

    pub fn target(&self, selector: Selector) -> Target {
        Target {
            data: self.common.data,
            disable_protection: self.common.disable_protection,
            skipped: self.common.skipped(),
            ..Target::new(selector)
        }
    }

    /// The one region and account that the flags and the ARNs agree on.
    pub fn place<'a>(
        &self,
        command: &'static str,
        subject: String,
        named: impl IntoIterator<Item = &'a Named>,
    ) -> Result<Place, Problem> {
        let (mut regions, mut accounts) = (self.common.region.clone(), Vec::new());
        for named in named {
            regions.extend(named.region.clone());
            accounts.extend(named.account.clone());
        }
        let one = |mut values: Vec<String>, noun: &str| {
            values.sort();
            values.dedup();
            match values.len() {
                0 | 1 => Ok(values.pop()),
                _ => Err(Problem::usage(
                    format!("more than one {noun} is given: {}", values.join(", ")),
                    format!("give one {noun}; an ARN brings its own"),
                )),
            }
        };
        Ok(Place {
            command,
            subject,
            cluster: None,
            region: one(regions, "region")?,
            account: one(accounts, "account")?,
        })
    }

    /// Checks the account, and fills in the place.
    pub async fn connect(&self, place: &mut Place) -> Result<Session, Summary> {
        let connecting = async {
            let session = Session::configure(self.common.profile.as_deref(), place.region.as_deref()).await?;
            place.region = Some(session.home_region().to_owned());
            session.identify().await.map_err(|failure| Problem::from(&failure))
        };
        let session = self.limits.bound(connecting).await.map_err(|cut| cut.summary(Ending::Failed))?;
        let session = session.map_err(|problem| Summary::of_problem(Ending::Failed, problem))?;
        let expected = place.account.replace(session.account.clone());
        match expected.iter().chain(&self.common.account).find(|expected| **expected != session.account) {
            Some(expected) => {
                let message = format!("the credentials are for account {}, not {expected}", session.account);
                Err(Summary::of_problem(
                    Ending::Failed,
                    Problem::new("WrongAccount", message, "switch credentials, or pass --profile"),
                ))
            }
            None => Ok(session),
        }
    }

    /// Prints a run's result in the form that was asked for.
    pub fn conclude(&self, place: &Place, summary: &Summary, text: &str) -> Ending {
        summary.warnings.iter().for_each(|warning| report::print_warning(warning));
        self.deliver(&report::json::document(place, summary), text, &summary.errors, summary.ending)
    }

    pub fn deliver(&self, document: &Value, text: &str, errors: &[Problem], mut ending: Ending) -> Ending {
        let json = format!("{document:#}\n");
        report::print(if self.common.output == Output::Json { &json } else { text });
        errors.iter().for_each(report::print_problem);
        let metrics = report::metrics::render(document, ending.exit_code(), self.started.elapsed());
        for (path, contents) in [(&self.common.report, &json), (&self.common.metrics_file, &metrics)] {
            if let Some(Err(problem)) = path.as_ref().map(|path| files::write_atomically(path, contents)) {
                report::print_problem(&problem);
                ending = ending.max(Ending::Failed);
            }
        }
        if self.common.github_actions {
            report::print_aside(&report::github::annotations(document));
            let append = |path| {
                std::fs::File::options()
                    .append(true)
                    .create(true)
                    .open(path)?
                    .write_all(report::github::summary(document).as_bytes())
            };
            if let Some(Err(error)) = std::env::var_os("GITHUB_STEP_SUMMARY").map(append) {
                report::print_warning(&format!("cannot write the job summary: {error}"));
            }
        }
        ending
    }
}
