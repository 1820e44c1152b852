//! What every command runs on: retries, rate limits, the deadline, signals, the clock and files.

pub mod clock;
pub mod files;
pub mod identity;
pub mod limiter;
pub mod limits;
pub mod retry;
#[cfg(test)]
mod tests;
