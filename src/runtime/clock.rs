//! AWS's own time. Creation times come from AWS, so this machine's clock must not decide what is newer than a run.

use std::sync::atomic::{AtomicI64, Ordering};

use jiff::{SignedDuration, Timestamp};

/// The `Date` header has whole seconds and takes time to arrive, so a smaller difference means nothing.
const LEAST_OFFSET_SECONDS: i64 = 5;

static OFFSET_SECONDS: AtomicI64 = AtomicI64::new(0);

pub fn now() -> Timestamp {
    let local = Timestamp::now();
    local.checked_add(SignedDuration::from_secs(OFFSET_SECONDS.load(Ordering::Relaxed))).unwrap_or(local)
}

/// Sets the clock by the `Date` header of a reply, in seconds since 1970.
pub fn set(date: i64) {
    let offset = date - Timestamp::now().as_second();
    OFFSET_SECONDS.store(if offset.abs() < LEAST_OFFSET_SECONDS { 0 } else { offset }, Ordering::Relaxed);
}
