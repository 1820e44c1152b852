//! The record that a cluster passed a sweep's policy or a guard. The tags and dates that it passed by die with
//! its machines, and a rerun must still know.

use std::hash::Hasher;
use std::time::Duration;

use jiff::Timestamp;

use super::marks;
use super::resource::Resource;

pub const EXPIRED: &str = "expired";
pub const YOUNG: &str = "young";
/// The longest tag value that AWS allows.
const LONGEST_VALUE: usize = 256;

#[derive(Clone, Debug)]
pub struct Approval {
    pub at: Timestamp,
    pub tags: Vec<(String, String)>,
    /// A sweep's age limit.
    pub older_than: Option<Duration>,
    pub max_age: Option<Duration>,
}

/// Stands for a tag, whose own text might not fit into another tag's value. It must not change between releases.
pub fn word_for(key: &str, value: &str) -> String {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(format!("{key}={value}").as_bytes());
    format!("{:016x}", hasher.finish())
}

/// When this resource was stamped with the word, if it was.
pub fn stamped(resource: &Resource, word: &str) -> Option<Timestamp> {
    let (time, words) = resource.tag(marks::APPROVED)?.split_once(' ')?;
    time.parse().ok().filter(|_| words.split(' ').any(|found| found == word))
}

impl Approval {
    fn words(&self) -> Vec<String> {
        let by_age = [self.older_than.map(|_| EXPIRED), self.max_age.map(|_| YOUNG)].into_iter().flatten();
        by_age.map(str::to_owned).chain(self.tags.iter().map(|(key, value)| word_for(key, value))).collect()
    }

    pub fn stamp(&self) -> String {
        format!("{} {}", marks::time(self.at), self.words().join(" ")).chars().take(LONGEST_VALUE).collect()
    }

    /// Whether the resource would pass by itself, were it the last one left.
    pub fn is_evident_from(&self, resource: &Resource) -> bool {
        let born = resource.created.or_else(|| resource.tag(marks::FIRST_SEEN)?.parse().ok());
        let age = |born: Timestamp| Duration::try_from(self.at.duration_since(born)).unwrap_or_default();
        let by_itself = self.tags.iter().all(|(key, value)| resource.tag(key) == Some(value))
            && self.older_than.is_none_or(|limit| born.is_some_and(|born| age(born) >= limit))
            && self.max_age.is_none_or(|limit| resource.created.is_none_or(|born| age(born) <= limit));
        by_itself || resource.tag(marks::APPROVED) == Some(&self.stamp())
    }
}
