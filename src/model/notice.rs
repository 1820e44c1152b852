//! What a sweep tells an owner: before it deletes their clusters, afterwards, and when one is stuck.

use jiff::Timestamp;

use super::outcome::{Place, Summary};
use super::target::Target;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Event {
    /// No sweep deletes the clusters before this time.
    Expired(Timestamp),
    Deleted,
    Stuck,
}

/// One message, about all of one owner's clusters to which the same has happened since the last sweep.
#[derive(Clone, Debug)]
pub struct Notice {
    /// None for the clusters that have no owner tag.
    pub owner: Option<String>,
    pub event: Event,
    pub clusters: Vec<ExpiredCluster>,
    pub is_delivered: bool,
}

#[derive(Clone, Debug)]
pub struct ExpiredCluster {
    pub target: Target,
    pub place: Place,
    pub monthly_usd: f64,
    /// The plan for it, or how its removal ended.
    pub summary: Summary,
}
