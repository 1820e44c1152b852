//! The guards with which an unattended run refuses a target that was named by mistake.

use std::time::Duration;

use jiff::Timestamp;

use super::clusters::Cluster;
use crate::model::verdict::Refusal;

#[derive(Clone, Debug, Default)]
pub struct Guards {
    pub required_tags: Vec<(String, String)>,
    pub max_age: Option<Duration>,
    pub must_exist: bool,
}

impl Guards {
    pub fn are_set(&self) -> bool {
        self.must_exist || self.max_age.is_some() || !self.required_tags.is_empty()
    }

    pub fn refusal(&self, cluster: &Cluster, now: Timestamp) -> Option<Refusal> {
        let name = cluster.name().to_owned();
        if cluster.members.is_empty() {
            return self.must_exist.then_some(Refusal::NotFound { name });
        }
        if let Some((key, value)) = self.required_tags.iter().find(|(key, value)| !cluster.bears(key, value)).cloned() {
            return Some(Refusal::LacksTag { name, key, value });
        }
        let age = Duration::try_from(now.duration_since(cluster.created()?)).ok()?;
        self.max_age.filter(|limit| age > *limit).map(|limit| Refusal::TooOld { name, age, limit })
    }
}
