//! Runs a plan within its time limit, and keeps enough of that time back for a last scan.

use std::time::Duration;

use super::executor::{self, Progress};
use super::run::Run;
use crate::model::error::{Cut, Exit};
use crate::model::outcome::Summary;
use crate::rules::laws::unknown;
use crate::runtime::limits::Limits;

/// The last scan gets this share of the time, so that even a run that is too slow reports the truth.
const LAST_SCAN_SHARE: u32 = 10;
const USUAL_LAST_SCAN: Duration = Duration::from_secs(15);

impl Run {
    pub async fn execute(&mut self, limits: &Limits, progress: &dyn Progress) -> Summary {
        self.permissions = None;
        let reserve = time_for_last_scan(limits.remaining(), self.view.scan.started.elapsed());
        let working = limits.until(limits.deadline - reserve);
        let Err(mut cut) = working.bound(executor::execute(self, progress)).await else {
            return self.summary(Exit::Clean);
        };
        if cut == Cut::Deadline {
            match self.scan(limits).await {
                Ok(scan) if !unknown::is_unusable(&scan.inventory) && self.replan(scan.clone(), |_| false).is_ok() => {
                    self.ledger.forget_polls()
                }
                Err(signal @ Cut::Signal(_)) => cut = signal,
                Ok(_) | Err(Cut::Deadline) => {}
            }
        }
        self.errors.push(cut.into());
        self.summarise(Exit::Clean, cut == Cut::Deadline)
    }
}

/// How much time to keep back for the last scan. A slow account gets more, or its report could confirm nothing.
fn time_for_last_scan(remaining: Duration, first_scan: Duration) -> Duration {
    let usual = (remaining / LAST_SCAN_SHARE).min(USUAL_LAST_SCAN);
    usual.max((first_scan * 2).min(remaining / 3))
}
