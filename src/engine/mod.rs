//! Scans, plans, runs the plan and scans again, until nothing of ours remains or nothing more can be
//! done. It knows no SDK. The last scan decides every outcome, whatever a delete replied.

pub mod cloud;
mod deadline;
pub mod discovery;
mod executor;
pub mod flow;
mod ledger;
pub mod notices;
pub mod permissions;
pub mod run;
pub mod schedule;
pub mod survey;
pub mod sweep;
pub mod tagging;
#[cfg(test)]
mod tests;
pub mod view;

pub use executor::{Event, Progress};
