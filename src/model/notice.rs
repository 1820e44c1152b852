//! The warning that a sweep sends to an owner before it deletes their clusters.

use jiff::Timestamp;

use super::outcome::Place;
use super::target::Target;

/// One message, about all of one owner's clusters that have expired since the last sweep.
#[derive(Clone, Debug)]
pub struct Notice {
    /// None for the clusters that have no owner tag.
    pub owner: Option<String>,
    /// No sweep deletes them before this time.
    pub deadline: Timestamp,
    pub clusters: Vec<ExpiredCluster>,
    pub is_delivered: bool,
}

#[derive(Clone, Debug)]
pub struct ExpiredCluster {
    pub target: Target,
    pub place: Place,
    pub monthly_usd: f64,
}
