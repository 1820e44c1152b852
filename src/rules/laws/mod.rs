//! The six laws. The ownership rules each add a reason to delete; these stand above them and only hold back.

/// 1: contrary evidence wins.
pub mod contrary;
/// 5: evidence outlives a run.
pub mod evidence;
/// 4: a refusal concerns one resource, and is never a success.
pub mod refusal;
/// 6: a slip never widens.
pub mod slips;
/// 2: unknown is not absent.
pub mod unknown;
/// 3: whole or not at all.
pub mod whole;
