//! The tags that spare a cluster from a sweep. They still do so once the sweep has begun to delete it.

use jiff::Timestamp;

use super::marks;
use super::resource::Resource;

/// A key, and its value. No value stands for any value.
pub type ExcludedTag = (String, Option<String>);

#[derive(Clone, Debug)]
pub struct Exclusions {
    pub tags: Vec<ExcludedTag>,
    /// When the cluster was found to have expired. An expiry date after this is a postponement.
    pub expired_at: Timestamp,
    /// Only leftovers remain, which no sweep has touched. Someone may have put them to a new use.
    pub may_be_reused: bool,
}

/// Ignores letter case, so that a slip cannot get an excluded cluster deleted.
fn is_same(found: &str, wanted: &str) -> bool {
    found.trim().to_lowercase() == wanted.to_lowercase()
}

fn fits((excluded_key, excluded_value): &ExcludedTag, key: &str, value: &str) -> bool {
    is_same(key, excluded_key) && excluded_value.as_deref().is_none_or(|excluded| is_same(value, excluded))
}

pub fn has_excluded_tag(resource: &Resource, excluded: &ExcludedTag) -> bool {
    resource.tags.iter().any(|(key, value)| fits(excluded, key, value))
}

impl Exclusions {
    pub fn keys(&self) -> Vec<String> {
        self.tags.iter().map(|(key, _)| key.clone()).chain([marks::EXPIRES.to_owned()]).collect()
    }

    pub fn has_tag(&self, key: &str, value: &str) -> bool {
        let has_time_left = || marks::parse_expiry(value.trim()).is_none_or(|date| date > self.expired_at);
        (is_same(key, marks::EXPIRES) && has_time_left()) || self.tags.iter().any(|excluded| fits(excluded, key, value))
    }

    pub fn spare(&self, resource: &Resource) -> bool {
        resource.tags.iter().any(|(key, value)| self.has_tag(key, value))
    }
}
