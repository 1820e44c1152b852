//! What each command does, from plain arguments to a report. An `Err` is wrong usage.

pub mod by_tag;
pub mod cluster;
mod confirm;
pub mod context;
pub mod deliver;
pub mod explain;
pub mod gardener;
pub mod inside;
pub mod list;
mod lookup;
pub mod named;
pub mod nodes;
pub mod offline;
pub mod orphans;
mod region;
mod remove;
pub mod sitting;
mod survey;
pub mod sweep;
pub mod tagging;
