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

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumIter)]
pub enum Law {
    Contrary,
    Unknown,
    Whole,
    Refusal,
    Evidence,
    Slips,
}

#[cfg(test)]
thread_local! {
    /// The simulation shows that it notices each law's absence.
    pub static SWITCHED_OFF: std::cell::Cell<Option<Law>> = const { std::cell::Cell::new(None) };
}

impl Law {
    /// Always, outside tests.
    pub fn holds(self) -> bool {
        #[cfg(test)]
        if SWITCHED_OFF.get() == Some(self) {
            return false;
        }
        true
    }
}
