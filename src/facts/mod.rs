//! What teardown knows about AWS without asking it.

pub mod arn;
pub mod prices;
pub mod removal;
pub mod saved_volume;
