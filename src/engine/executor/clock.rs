//! When to scan again, and when to stop. Pure: the caller tells the time.
//!
//! This is where "exit 0 means gone" is decided. A run may stop only on a scan that found no step left, that began
//! while nothing was under way, and that began late enough for AWS's lists to show the truth:
//!
//! - `settle` after the last machine or stack was seen gone, since those create resources until they die;
//! - after the lists can be expected to show whatever was made along with the cluster's newest resource;
//! - if anything is blocked, `settle` after the last change, since a holder may have gone with that change.

use std::time::Duration;

use tokio::time::Instant;

use crate::runtime::retry::Delays;

/// With no news for this long, scan again: a tenant may have left, or a controller may have made more.
pub const STALL: Duration = Duration::from_secs(90);
const LONGEST_STALL: Duration = Duration::from_secs(900);
/// Scans that bring no progress are spaced out between these two, so that a stuck run costs few calls.
const FIRST_GAP: Duration = Duration::from_millis(500);
const LONGEST_GAP: Duration = Duration::from_secs(30);

pub struct ScanClock {
    settle: Duration,
    lists_complete_at: Instant,
    last_maker_ended: Instant,
    last_change: Instant,
    last_scan: Instant,
    /// When something unforeseen calls for a scan.
    wanted: Option<Instant>,
    gap: Delays,
    /// The earliest moment for the next scan at rest.
    rest_until: Instant,
}

/// What the plan of a scan at rest holds.
#[derive(Clone, Copy, Debug)]
pub enum Remaining {
    NewSteps,
    /// Steps that were done already. Either the lists lag, or things come back.
    RepeatedSteps,
    OnlyBlocked,
    Nothing,
}

impl ScanClock {
    /// `first_scan` is when the scan behind the first plan began.
    pub fn new(first_scan: Instant, now: Instant, settle: Duration) -> Self {
        Self {
            settle,
            lists_complete_at: first_scan,
            last_maker_ended: first_scan,
            last_change: first_scan,
            last_scan: now,
            wanted: None,
            gap: Delays::new(FIRST_GAP, LONGEST_GAP),
            rest_until: first_scan,
        }
    }

    pub fn lists_lag_until(&mut self, then: Instant) {
        self.lists_complete_at = self.lists_complete_at.max(then);
    }

    pub fn changed(&mut self, now: Instant) {
        self.last_change = now;
    }

    pub fn maker_ended(&mut self, now: Instant) {
        self.last_maker_ended = now;
    }

    /// Asks for a scan once the gap since the last one has passed.
    pub fn want_soon(&mut self) {
        self.wanted.get_or_insert(self.last_scan + self.gap.peek());
    }

    pub fn want_now(&mut self, now: Instant) {
        self.wanted = Some(now);
    }

    /// A run is at rest when no step is under way. One that waits only for an update scans ever less often.
    pub fn next_scan(&self, is_at_rest: bool, updating_since: Option<Instant>) -> Instant {
        if is_at_rest {
            self.rest_until.max(self.last_maker_ended + self.settle).max(self.lists_complete_at)
        } else {
            let waited = updating_since.map(|since| self.last_scan.saturating_duration_since(since));
            let stall = waited.unwrap_or_default().clamp(STALL, LONGEST_STALL);
            self.wanted.unwrap_or(self.last_scan.max(self.last_change) + stall)
        }
    }

    pub fn scan_began(&mut self, is_at_rest: bool) {
        if self.wanted.take().is_some() && !is_at_rest {
            self.gap.next();
        }
    }

    pub fn scan_ended(&mut self, now: Instant) {
        self.last_scan = now;
    }

    /// Whether the run may stop on a complete scan that began at rest, at `started`.
    pub fn may_stop(&mut self, started: Instant, now: Instant, remaining: Remaining) -> bool {
        let unsettled = match remaining {
            Remaining::NewSteps => return false,
            Remaining::RepeatedSteps => {
                self.rest_until = now + self.gap.next();
                return false;
            }
            Remaining::OnlyBlocked => self.last_change.max(self.last_maker_ended),
            Remaining::Nothing => self.last_maker_ended,
        };
        self.rest_until = (unsettled + self.settle).max(self.lists_complete_at);
        started >= self.rest_until
    }
}

/// How much longer AWS's lists may miss something that was made along with the resources that a scan has just found.
///
/// `newest_age` is None if none of them has a creation time. They may then be seconds old.
pub fn lists_lag_for(creation_lag: Duration, newest_age: Option<Duration>) -> Duration {
    creation_lag.saturating_sub(newest_age.unwrap_or(Duration::ZERO))
}

#[cfg(test)]
mod tests {
    use super::*;

    const SETTLE: Duration = Duration::from_secs(5);

    fn seconds(start: Instant) -> impl Fn(u64) -> Instant {
        move |seconds| start + Duration::from_secs(seconds)
    }

    #[test]
    fn a_run_stops_only_on_a_scan_that_began_after_the_last_machine_had_settled() {
        let at = seconds(Instant::now());
        let mut clock = ScanClock::new(at(0), at(1), SETTLE);
        clock.maker_ended(at(40));
        assert_eq!(clock.next_scan(true, None), at(45));
        assert!(!clock.may_stop(at(44), at(50), Remaining::Nothing));
        assert!(clock.may_stop(at(45), at(50), Remaining::Nothing));
    }

    #[test]
    fn a_blocked_run_also_waits_out_its_last_change_and_one_with_steps_never_stops() {
        let at = seconds(Instant::now());
        let mut clock = ScanClock::new(at(0), at(1), SETTLE);
        clock.changed(at(20));
        assert!(clock.may_stop(at(21), at(22), Remaining::Nothing));
        assert!(!clock.may_stop(at(21), at(22), Remaining::OnlyBlocked));
        assert!(clock.may_stop(at(25), at(26), Remaining::OnlyBlocked));
        assert!(!clock.may_stop(at(99), at(99), Remaining::NewSteps));
        assert!(!clock.may_stop(at(99), at(99), Remaining::RepeatedSteps) && clock.next_scan(true, None) > at(99));
    }

    #[test]
    fn the_last_scan_waits_for_the_lists_to_show_what_is_new() {
        let (at, lag) = (seconds(Instant::now()), Duration::from_secs(15));
        let ages = [None, Some(Duration::from_secs(5)), Some(lag * 2)];
        assert_eq!(ages.map(|age| lists_lag_for(lag, age).as_secs()), [15, 10, 0]);
        let mut clock = ScanClock::new(at(0), at(1), SETTLE);
        clock.lists_lag_until(at(15));
        assert!(
            !clock.may_stop(at(14), at(16), Remaining::Nothing) && clock.may_stop(at(15), at(16), Remaining::Nothing)
        );
    }

    #[test]
    fn in_mid_run_it_scans_when_asked_to_or_after_a_long_silence() {
        let at = seconds(Instant::now());
        let mut clock = ScanClock::new(at(0), at(1), SETTLE);
        clock.changed(at(10));
        assert_eq!(clock.next_scan(false, None), at(10) + STALL);
        clock.want_soon();
        assert!(clock.next_scan(false, None) < at(3));
        clock.scan_began(false);
        assert_eq!(clock.next_scan(false, None), at(10) + STALL);
    }
}
