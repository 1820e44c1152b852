//! What a run shows while it works: a live display on a terminal, timestamped lines elsewhere.

use std::cell::Cell;
use std::io::{IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use tokio::task::JoinHandle;
use tracing::Level;
use tracing_subscriber::filter::filter_fn;
use tracing_subscriber::prelude::*;
use tracing_subscriber::{EnvFilter, fmt};

use super::reasons;
use crate::engine::{Event, Progress};
use crate::model::failure::Class;
use crate::report::words::{self, inert};

const HEARTBEAT: Duration = Duration::from_secs(30);
const REFUSALS_SHOWN: usize = 3;
static AS_JSON: AtomicBool = AtomicBool::new(false);

static SPINNER: Mutex<Option<ProgressBar>> = Mutex::new(None);

/// Writes to stderr without tearing the live display.
struct AboveSpinner;

impl Write for AboveSpinner {
    fn write(&mut self, line: &[u8]) -> std::io::Result<usize> {
        let write = || std::io::stderr().write_all(line).map(|()| line.len());
        match SPINNER.lock().ok().and_then(|spinner| spinner.clone()).filter(|spinner| !spinner.is_finished()) {
            Some(spinner) => spinner.suspend(write),
            None => write(),
        }
    }

    fn flush(&mut self) -> std::io::Result<()> {
        std::io::stderr().flush()
    }
}

pub fn logs_as_json() -> bool {
    AS_JSON.load(Ordering::Relaxed)
}

pub fn start_logging(verbosity: u8, quiet: bool, as_json: bool) {
    AS_JSON.store(as_json, Ordering::Relaxed);
    let level = ["info", "info", "debug", "trace"][usize::from(verbosity.min(3))];
    let default = format!("off,teardown={}", if quiet { "warn" } else { level });
    let wanted = std::env::var("RUST_LOG")
        .ok()
        .filter(|filter| !filter.is_empty())
        .and_then(|filter| EnvFilter::try_new(filter).ok());
    // Below this level the SDK and HTTP crates log whole requests, tokens and all.
    let no_secrets = filter_fn(|event| event.target().starts_with("teardown") || *event.level() <= Level::INFO);
    let lines = fmt::layer().with_writer(|| AboveSpinner).with_target(false).log_internal_errors(false);
    let lines = if as_json {
        lines.json().flatten_event(true).boxed()
    } else {
        lines.with_ansi(console::colors_enabled_stderr()).boxed()
    };
    let _ = tracing_subscriber::registry()
        .with(wanted.unwrap_or_else(|| EnvFilter::new(default)))
        .with(no_secrets)
        .with(lines)
        .try_init();
}

pub struct Display {
    spinner: Option<ProgressBar>,
    status: Arc<Mutex<String>>,
    heartbeat: Option<JoinHandle<()>>,
    /// Many runs share it, so no one run's count means much.
    shared: bool,
    deletes: Cell<usize>,
}

impl Display {
    /// `live` asks for the live display, which it gets on a terminal.
    pub fn start(live: bool, shared: bool, doing: &str) -> Self {
        let can_draw = std::io::stderr().is_terminal() && std::env::var("TERM").is_ok_and(|term| term != "dumb");
        let status = Arc::new(Mutex::new(doing.to_owned()));
        let mut display =
            Self { spinner: None, status: status.clone(), heartbeat: None, shared, deletes: Cell::new(0) };
        if live && can_draw && !logs_as_json() {
            let style = ProgressStyle::with_template("{spinner:.cyan} {elapsed} {msg}")
                .unwrap_or_else(|_| ProgressStyle::default_spinner());
            let spinner = ProgressBar::new_spinner().with_style(style).with_message(doing.to_owned());
            spinner.enable_steady_tick(Duration::from_millis(120));
            if let Ok(mut current) = SPINNER.lock() {
                *current = Some(spinner.clone());
            }
            display.spinner = Some(spinner);
        } else {
            display.heartbeat = Some(tokio::spawn(async move {
                loop {
                    tokio::time::sleep(HEARTBEAT).await;
                    tracing::info!("still at work: {}", status.lock().map(|status| status.clone()).unwrap_or_default());
                }
            }));
        }
        display
    }

    fn log(&self, line: &str) {
        if self.spinner.is_none() {
            tracing::info!("{}", inert(line));
        }
    }

    fn show(&self, lines: &[String]) {
        if let Some(spinner) = &self.spinner {
            spinner.set_message(lines.join("\n  "));
        } else if let Ok(mut status) = self.status.lock() {
            *status = lines.join("; ");
        }
    }
}

impl Progress for Display {
    fn event(&self, event: Event) {
        match event {
            Event::Sent(action) => {
                self.deletes.set(self.deletes.get() + usize::from(action.verb() == "delete"));
                let detail = action.deed().map(|deed| reasons::deed(&deed).1).unwrap_or_default();
                self.log(format!("{} {} {detail}", action.verb(), action.subject()).trim_end());
            }
            Event::Gone(resource) if resource.kind.takes > 0 => self.log(&format!("gone: {resource}")),
            Event::Gone(_) => {}
            Event::Refused(action, failure) if failure.class == Class::Busy => {
                tracing::warn!(
                    "{}",
                    inert(&format!("waiting for an update of {} to end: {failure}", action.subject()))
                );
            }
            Event::Refused(action, failure) => {
                tracing::warn!(
                    "{}",
                    inert(&format!("AWS keeps refusing to {} {}: {failure}", action.verb(), action.subject()))
                );
            }
            Event::Found(count) => {
                self.log(&format!("a fresh scan found {} more to delete", words::count(count, "resource")))
            }
            Event::Status { .. } if self.shared => {
                self.show(&[format!("{} sent", words::count(self.deletes.get(), "delete"))])
            }
            Event::Status { is_verifying: true, .. } => self.show(&["scanning again, to verify".to_owned()]),
            Event::Status { gone, all, waiting, refused, .. } => {
                let waits = waiting.iter().map(|wait| {
                    format!("waiting {} for {} ({})", words::duration(wait.longest), wait.kind, wait.count)
                });
                self.show(
                    &[format!("{gone} of {} gone", words::count(all, "resource"))]
                        .into_iter()
                        .chain(waits)
                        .chain(refused.iter().take(REFUSALS_SHOWN).map(|(it, failure)| match failure.class {
                            Class::Busy => inert(&format!("AWS is updating {it}")),
                            _ => inert(&format!("AWS refuses to delete {it}: {}", failure.code)),
                        }))
                        .collect::<Vec<_>>(),
                );
            }
        }
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        self.spinner.iter().for_each(ProgressBar::finish_and_clear);
        self.heartbeat.iter().for_each(JoinHandle::abort);
    }
}
