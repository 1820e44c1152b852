//! The guards with which an unattended run refuses a target that was named by mistake.

use std::time::Duration;

use jiff::Timestamp;

use super::clusters::Cluster;
use crate::model::approval::Approval;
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

    /// The record that a run writes once it has passed these guards, so that a rerun passes too.
    pub fn approval(&self, at: Timestamp) -> Option<Approval> {
        (!self.required_tags.is_empty()).then(|| Approval { at, tags: self.required_tags.clone(), sweep: None })
    }

    pub fn refusal(&self, cluster: &Cluster, subject: &str, now: Timestamp) -> Option<Refusal> {
        let reach = &cluster.target.reach;
        if cluster.members.is_empty() {
            return self.must_exist.then(|| Refusal::NotFound { subject: subject.to_owned() });
        }
        if !reach.scope.is_whole() {
            let mut given = cluster.members.iter().filter(|member| reach.gives(member));
            return given.find_map(|it| {
                self.judge(it.to_string(), false, |key, value| it.tag(key) == Some(value), it.created, now)
            });
        }
        // Nothing shows that a VPC's contents belong together, so every one of them must be young enough.
        let oldest = || cluster.members.iter().filter_map(|member| member.created).min();
        let born = if reach.given.is_empty() { cluster.oldest_machine().or(cluster.created()) } else { oldest() };
        self.judge(subject.to_owned(), true, |key, value| cluster.bears(key, value), born, now)
    }

    fn judge(
        &self,
        subject: String,
        whole: bool,
        bears: impl Fn(&str, &str) -> bool,
        born: Option<Timestamp>,
        now: Timestamp,
    ) -> Option<Refusal> {
        if let Some((key, value)) = self.required_tags.iter().find(|(key, value)| !bears(key, value)).cloned() {
            return Some(Refusal::LacksTag { subject, whole, key, value });
        }
        let age = Duration::try_from(now.duration_since(born?)).ok()?;
        self.max_age.filter(|limit| age > *limit).map(|limit| Refusal::TooOld { subject, age, limit })
    }
}
