//! The reasons not to delete. Ownership gives the reasons to delete, and these win. Start at [`table::RULES`].

/// A saved plan, `--only` and `--skip` bound a run.
mod bounds;
/// Someone else uses it, or it is a part of something of theirs.
pub mod contrary;
/// What counts as data, and when it goes.
pub mod data;
/// A keep holds under every command.
mod keeps;
/// What is protected, managed by others, or not the target's own.
mod off_limits;
/// The reads that the rules name.
pub mod reads;
/// A refusal concerns one resource, and is never a success.
pub mod refusal;
/// Which reads a delete depends on.
pub mod required_reads;
/// All the rules, one to a row.
pub mod table;
/// Unknown is not absent.
pub mod unknown;
/// Nodes without an ownership tag.
mod unmarked_nodes;
/// What stays keeps all that it needs.
pub mod whole;
