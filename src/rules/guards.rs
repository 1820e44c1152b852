//! The guards with which an unattended run refuses a target that was named by mistake.

use std::time::Duration;

use jiff::Timestamp;

use super::clusters::Cluster;
use super::laws::data;
use super::ownership::{self, Claim};
use super::{Case, related, signs};
use crate::model::approval::Approval;
use crate::model::inventory::Inventory;
use crate::model::memory::Memory;
use crate::model::resource::Resource;
use crate::model::target::Target;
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

    /// `oldest` is the result of [`oldest_at_stake`].
    pub fn refusal(
        &self,
        cluster: &Cluster,
        oldest: Option<&Resource>,
        subject: &str,
        now: Timestamp,
    ) -> Option<Refusal> {
        if cluster.members.is_empty() && self.must_exist {
            return Some(Refusal::NotFound { subject: subject.to_owned() });
        }
        self.missing_tag(cluster, subject).or_else(|| {
            let (oldest, limit) = (oldest?, self.max_age?);
            let age = Duration::try_from(now.duration_since(oldest.created?)).ok()?;
            (age > limit).then(|| Refusal::TooOld {
                subject: subject.to_owned(),
                oldest: oldest.to_string(),
                age,
                limit,
            })
        })
    }

    /// A cluster or VPC must have each tag as a whole. Of what is given by id, each resource must have it.
    fn missing_tag(&self, cluster: &Cluster, subject: &str) -> Option<Refusal> {
        let (reach, whole) = (&cluster.target.reach, cluster.target.scope().is_whole());
        self.required_tags.iter().cloned().find_map(|(key, value)| {
            let subject = if whole {
                (!cluster.members.is_empty() && !cluster.bears(&key, &value)).then(|| subject.to_owned())?
            } else {
                cluster.members.iter().find(|it| reach.gives(it) && it.tag(&key) != Some(&value))?.to_string()
            };
            Some(Refusal::LacksTag { subject, whole, key, value })
        })
    }
}

/// The oldest dated resource that a run for the target would delete, if nothing were kept or used by others.
///
/// Nodes are replaced and control planes are rebuilt, so only the oldest shows that a name is not a new cluster's.
pub fn oldest_at_stake<'a>(inventory: &'a Inventory, target: &Target) -> Option<&'a Resource> {
    let case = Case { inventory, target, memory: &Memory::default() };
    let mut claims = ownership::claim(case);
    if target.reach.with_related {
        claims = related::claims_before_usage_check(case, &claims, &signs::find(case, &claims)).unwrap_or(claims);
    }
    let own = claims.all().filter(|&at| matches!(claims.claim(at), Some(Claim::Ours(_) | Claim::Contested(_))));
    let at_stake =
        own.chain(claims.withheld().keys().copied()).filter(|&at| data::spared_data(case.with(&claims), at).is_none());
    at_stake.map(|at| &*inventory[at]).filter(|it| it.created.is_some()).min_by_key(|it| it.created)
}
