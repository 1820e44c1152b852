//! What ends any command early: its deadline, or a signal.

use std::io::IsTerminal;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures::future::OptionFuture;
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use tokio_util::task::AbortOnDropHandle;

use crate::model::error::{Cut, Exit};

const GRACE: Duration = Duration::from_secs(5);

#[derive(Clone, Default)]
pub struct Interrupt {
    token: CancellationToken,
    exit_code: Arc<OnceLock<u8>>,
    /// It is the whole process's, so a run that does not end in time may end the process.
    is_final: bool,
}

impl Interrupt {
    /// The first signal ends the run with its report, and the second ends the process.
    pub fn on_signals() -> Self {
        let interrupt = Self { is_final: true, ..Self::default() };
        if let (Ok(mut sigint), Ok(mut sigterm)) = (signal(SignalKind::interrupt()), signal(SignalKind::terminate())) {
            let (interrupt, mut sighup) =
                (interrupt.clone(), heeds_hangup().then(|| signal(SignalKind::hangup()).ok()).flatten());
            tokio::spawn(async move {
                let mut next = async || {
                    tokio::select! {
                    _ = sigint.recv() => 130,
                    _ = sigterm.recv() => 143,
                    Some(_) = OptionFuture::from(sighup.take().map(async |mut sighup| sighup.recv().await)) => 129,
                    }
                };
                interrupt.raise(next().await);
                std::process::exit(next().await.into());
            });
        }
        interrupt
    }

    pub fn raise(&self, exit_code: u8) {
        self.exit_code.get_or_init(|| exit_code);
        self.token.cancel();
    }

    pub async fn raised(&self) -> u8 {
        self.token.cancelled().await;
        self.exit_code.get().copied().unwrap_or(1)
    }
}

/// A handler would undo `nohup`. Linux tells whether that is in force; elsewhere it takes the terminal away.
fn heeds_hangup() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    ignored.map_or_else(|| std::io::stderr().is_terminal(), |signals| signals & 1 == 0)
}

#[derive(Clone)]
pub struct Limits {
    pub deadline: Instant,
    pub interrupt: Interrupt,
}

impl Limits {
    pub fn new(timeout: Duration, interrupt: Interrupt) -> Self {
        Self { deadline: Instant::now() + timeout, interrupt }
    }

    /// The same limits, but ending by `deadline` at the latest.
    pub fn until(&self, deadline: Instant) -> Self {
        Self { deadline: deadline.min(self.deadline), ..self.clone() }
    }

    pub fn remaining(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    /// On the other thread, for when a computation keeps the working one from noticing its limits.
    async fn end_a_stuck_process(self) {
        let code = tokio::select! {
        code = self.interrupt.raised() => code,
        () = sleep_until(self.deadline) => Exit::Incomplete.code(),
        };
        tokio::time::sleep(GRACE).await;
        tracing::error!("stopped in the middle of a long computation, with no report; run again");
        std::process::exit(code.into());
    }

    pub async fn bound<T>(&self, work: impl Future<Output = T>) -> Result<T, Cut> {
        let _watchdog =
            self.interrupt.is_final.then(|| AbortOnDropHandle::new(tokio::spawn(self.clone().end_a_stuck_process())));
        tokio::select! {
            biased;
            code = self.interrupt.raised() => Err(Cut::Signal(code)),
            () = sleep_until(self.deadline) => Err(Cut::Deadline),
            done = work => Ok(done),
        }
    }
}
