//! The record that a cluster passed a sweep's policy or a guard. The tags and dates that it passed by die with
//! its machines, and a rerun must still know.

use std::hash::Hasher;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};

use super::marks;
use super::resource::Resource;

/// The longest tag value that AWS allows.
const LONGEST_VALUE: usize = 256;

/// A cluster's controllers go on creating resources until the run ends its machines, which takes less than this.
const LONGEST_RUN: SignedDuration = SignedDuration::from_hours(1);

/// A record of approval that was written at this time covers what was created until the time returned.
pub fn covers_until(at: Timestamp) -> Timestamp {
    at.saturating_add(LONGEST_RUN).unwrap_or(at)
}

#[derive(Clone, Debug)]
pub struct Approval {
    pub at: Timestamp,
    pub tags: Vec<(String, String)>,
    /// A sweep's age limit, and its grace period.
    pub sweep: Option<(Duration, Duration)>,
}

/// Stands for a tag, whose own text might not fit into another tag's value. It must not change between releases.
pub fn word_for(key: &str, value: &str) -> String {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(format!("{key}={value}").as_bytes());
    format!("{:016x}", hasher.finish())
}

/// Stands for having expired under a sweep with this age limit and grace period. No other sweep accepts it.
pub fn word_for_sweep((older_than, grace): (Duration, Duration)) -> String {
    word_for("teardown:sweep", &format!("{} {}", older_than.as_secs(), grace.as_secs()))
}

/// When this resource's `teardown:approved` tag was written, if that tag contains the word.
pub fn recorded_at(resource: &Resource, word: &str) -> Option<Timestamp> {
    let (time, words) = resource.tag(marks::APPROVED)?.split_once(' ')?;
    if words.split(' ').any(|found| found == word) { time.parse().ok() } else { None }
}

impl Approval {
    fn words(&self) -> Vec<String> {
        self.sweep
            .map(word_for_sweep)
            .into_iter()
            .chain(self.tags.iter().map(|(key, value)| word_for(key, value)))
            .collect()
    }

    pub fn tag_value(&self) -> String {
        format!("{} {}", marks::time(self.at), self.words().join(" ")).chars().take(LONGEST_VALUE).collect()
    }

    /// Whether the resource would pass the same guard or policy if it were the last one left.
    pub fn is_evident_from(&self, resource: &Resource) -> bool {
        let born = resource.created.or_else(|| resource.tag(marks::FIRST_SEEN)?.parse().ok());
        let age = |born: Timestamp| Duration::try_from(self.at.duration_since(born)).unwrap_or_default();
        let by_itself = self.tags.iter().all(|(key, value)| resource.tag(key) == Some(value))
            && self.sweep.is_none_or(|(limit, grace)| grace.is_zero() && born.is_some_and(|born| age(born) >= limit));
        by_itself || resource.tag(marks::APPROVED) == Some(&self.tag_value())
    }
}
