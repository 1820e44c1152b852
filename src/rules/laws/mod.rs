//! The rules behind the guarantees in `docs/safety.md`. Ownership gives reasons to delete, and these give reasons not to.

/// Contrary evidence wins.
pub mod contrary;
/// What counts as data, and when it goes.
pub mod data;
/// Evidence outlives a run.
pub mod evidence;
/// A keep holds under every command.
pub mod keeps;
/// A refusal concerns one resource, and is never a success.
pub mod refusal;
/// Which reads a delete depends on.
pub mod required_reads;
/// A saved plan, `--only` and `--skip` bound a run.
pub mod slips;
/// Unknown is not absent.
pub mod unknown;
/// Whole or not at all.
pub mod whole;
