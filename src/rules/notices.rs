//! Warn, then delete: with a grace period, a cluster goes only that long after a notice about it was delivered.
//!
//! Delivery is recorded in the tag `teardown:notified`, as `DELIVERED DEADLINE EXPIRY`. EXPIRY is the cluster's expiry
//! date at the time, or `age`, so that a new date needs a new notice. DEADLINE is what the owner was promised, and
//! binds a sweep with a shorter grace period too. A last word `stuck` records the notice that the cluster is stuck.

use jiff::{SignedDuration, Timestamp};

use super::clusters::Cluster;
use super::expiry::{self, Expiry, Policy, Reprieve, Ruling};
use super::plan::Action;
use super::verdicts::Member;
use crate::model::marks;

/// One record is enough. More than one lets it outlive a node or group that is replaced.
const COPIES: usize = 3;
const STUCK: &str = "stuck";

/// Holds back an expired cluster whose owner has not had the whole grace period.
pub fn apply_grace(policy: &Policy, cluster: &Cluster, ruling: Ruling, now: Timestamp) -> Ruling {
    match ruling {
        Ruling::Expired(expiry @ (Expiry::Age(_) | Expiry::Tag(_))) if !policy.grace.is_zero() => {
            match recorded_deadline(policy, cluster) {
                None => Ruling::NoticeDue(expiry),
                Some(deadline) if now < deadline => Ruling::Spared(Reprieve::InGrace(deadline)),
                Some(_) => ruling,
            }
        }
        _ => ruling,
    }
}

fn recorded_deadline(policy: &Policy, cluster: &Cluster) -> Option<Timestamp> {
    let current = expiry_word(cluster);
    let deadline = |record: &str| {
        let [delivered, promised, expiry, ..] = record.split(' ').collect::<Vec<_>>()[..] else { return None };
        let (delivered, promised): (Timestamp, Timestamp) = (delivered.parse().ok()?, promised.parse().ok()?);
        // A notice that is older than the cluster was about an earlier one of the same name.
        let counts = expiry == current && !cluster.is_born_after(delivered);
        counts.then(|| promised.max(deadline_after(policy, delivered)))
    };
    cluster.members.iter().filter_map(|member| deadline(member.tag(marks::NOTIFIED)?)).max()
}

fn expiry_word(cluster: &Cluster) -> String {
    expiry::expires(cluster).map_or_else(|| "age".to_owned(), marks::time)
}

pub fn deadline_after(policy: &Policy, delivered: Timestamp) -> Timestamp {
    delivered.saturating_add(policy.grace).unwrap_or(Timestamp::MAX)
}

/// The tags to write before a notice is sent. If none can be written, the notice would be repeated at every sweep.
pub fn trial_records(cluster: &Cluster) -> Vec<Action> {
    let trial = |member: Member| match member.created {
        // Any tag may move a bucket's date, so the first one records that date.
        Some(created) if member.has_a_moving_date() => {
            Action::Tag(member, marks::FIRST_SEEN.to_owned(), marks::time(created))
        }
        _ => Action::Tag(member, marks::NOTIFIED.to_owned(), "pending".to_owned()),
    };
    bearers(cluster).into_iter().map(trial).collect()
}

pub fn records(cluster: &Cluster, delivered: Timestamp, deadline: Timestamp) -> Vec<Action> {
    // A tag holds whole seconds, and rounding down would shorten the grace period.
    let round_up = |time: Timestamp| marks::time(time.saturating_add(SignedDuration::from_millis(999)).unwrap_or(time));
    let value = format!("{} {} {}", round_up(delivered), round_up(deadline), expiry_word(cluster));
    bearers(cluster).into_iter().map(|member| Action::Tag(member, marks::NOTIFIED.to_owned(), value.clone())).collect()
}

/// The tags that record a notice that these leftovers are stuck. There are none if that notice has been sent.
pub fn stuck_records(left: &Cluster) -> Vec<Action> {
    let recorded = left.taggable(left.members.iter().filter(|member| member.tag(marks::NOTIFIED).is_some()));
    let on = if recorded.is_empty() { bearers(left) } else { recorded };
    let record = |member: Member| {
        let earlier = member.tag(marks::NOTIFIED).unwrap_or_default();
        let value = (!earlier.ends_with(STUCK)).then(|| format!("{earlier} {STUCK}").trim().to_owned())?;
        Some(Action::Tag(member, marks::NOTIFIED.to_owned(), value))
    };
    on.into_iter().filter_map(record).collect()
}

fn bearers(cluster: &Cluster) -> Vec<Member> {
    let all = cluster.tag_bearers().into_iter().chain(&cluster.members).filter(|member| member.kind.taggable);
    cluster.taggable(all.take(COPIES))
}
