//! Reads and checks what the user gave: the values of flags, a sweep's config and a saved plan.

pub mod config;
mod exclusions;
pub mod options;
pub mod parse;
pub mod saved_plan;
pub mod sweep;
pub mod values;
