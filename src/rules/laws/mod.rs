//! The six laws of `docs/safety.md`. The ownership rules give reasons to delete, and these give reasons not to.

/// Contrary evidence wins.
pub mod contrary;
/// Evidence outlives a run.
pub mod evidence;
/// A refusal concerns one resource, and is never a success.
pub mod refusal;
/// Which reads a delete depends on.
pub mod required_reads;
/// A slip never widens.
pub mod slips;
/// Unknown is not absent.
pub mod unknown;
/// Whole or not at all.
pub mod whole;
