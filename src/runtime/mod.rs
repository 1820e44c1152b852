//! What every call runs under: retries, rate limits, the deadline and signals.

pub mod limiter;
pub mod limits;
pub mod retry;
#[cfg(test)]
mod tests;
