//! Warn, then delete: with a grace period, a cluster goes only that long after a notice about it was delivered.
//!
//! Delivery is recorded in the tag `teardown:notified`, as `DELIVERED DEADLINE EXPIRY takes=STAKES [stuck]`.
//!
//! - DEADLINE is what the owner was promised, and binds a sweep with a shorter grace period too.
//! - EXPIRY is the cluster's expiry date at the time, or `age`, so that a new date needs a new notice.
//! - STAKES is what that sweep's flags let it delete, so that a sweep which may delete more needs a new notice too.
//!   A record by version 0.1 has none, and covers everything.
//! - `stuck` records the notice that the cluster is stuck.

use std::rc::Rc;

use jiff::{SignedDuration, Timestamp};

use super::clusters::Cluster;
use super::expiry::{self, Expiry, Policy, Reprieve, Ruling};
use super::plan::Action;
use super::verdicts::Member;
use crate::model::marks;
use crate::model::resource::Resource;
use crate::model::target::{DataPolicy, Target};

/// One record is enough. More than one lets it outlive a node or group that is replaced.
const COPIES: usize = 3;
const PENDING: &str = "pending";
const TAKES: &str = "takes=";
const STUCK: &str = "stuck";

/// Holds back an expired cluster whose owner has not had the whole grace period.
pub fn apply_grace(policy: &Policy, sweep: &Target, cluster: &Cluster, ruling: Ruling, now: Timestamp) -> Ruling {
    let (Ruling::Expired(expiry), false) = (&ruling, policy.grace.is_zero()) else { return ruling };
    // The sweep that began to delete it has waited, and may have deleted the records.
    let has_waited = matches!(expiry, Expiry::Begun(_)) && records_on(cluster).all(|record| covers(record, sweep));
    match recorded_deadline(policy, sweep, cluster) {
        Some(deadline) if now < deadline => Ruling::Spared(Reprieve::InGrace(deadline)),
        None if !has_waited => Ruling::NoticeDue(*expiry),
        _ => ruling,
    }
}

/// A record on IAM or DNS may be about a cluster of the same name in another region.
fn regional_if_any(cluster: &Cluster) -> impl Fn(&&Rc<Resource>) -> bool + use<> {
    let has_regional = cluster.members.iter().any(|member| member.kind.taggable && !member.kind.global);
    move |member| !(has_regional && member.kind.global)
}

fn records_on(cluster: &Cluster) -> impl Iterator<Item = &str> {
    cluster.members.iter().filter(regional_if_any(cluster)).filter_map(|member| member.tag(marks::NOTIFIED))
}

fn stakes(sweep: &Target) -> Vec<&'static str> {
    let takes_data = matches!(sweep.data, Some(DataPolicy::Delete | DataPolicy::Purge));
    let all = [
        ("volumes", takes_data || sweep.snapshots_volumes),
        ("unsaved", takes_data && !sweep.snapshots_volumes),
        ("data", takes_data),
        ("backups", sweep.data == Some(DataPolicy::Purge)),
        ("related", sweep.reach.with_related),
    ];
    all.into_iter().filter(|(_, is_at_stake)| *is_at_stake).map(|(word, _)| word).collect()
}

fn stakes_word(sweep: &Target) -> String {
    format!("{TAKES}{}", stakes(sweep).join("/"))
}

/// Whether the notice behind this record told of all that the sweep may delete.
fn covers(record: &str, sweep: &Target) -> bool {
    let told = record.split(' ').find_map(|word| word.strip_prefix(TAKES));
    let names_all = |told: &str| stakes(sweep).iter().all(|word| told.split('/').any(|it| it == *word));
    !record.starts_with(PENDING) && told.is_none_or(names_all)
}

fn recorded_deadline(policy: &Policy, sweep: &Target, cluster: &Cluster) -> Option<Timestamp> {
    let current = expiry_word(cluster);
    let deadline = |record: &str| {
        let [delivered, promised, expiry, ..] = record.split(' ').collect::<Vec<_>>()[..] else { return None };
        let (delivered, promised): (Timestamp, Timestamp) = (delivered.parse().ok()?, promised.parse().ok()?);
        // A notice that is older than the cluster was about an earlier one of the same name.
        let counts = expiry == current && !cluster.is_born_after(delivered);
        counts.then(|| promised.max(deadline_after(policy, delivered)))
    };
    records_on(cluster).filter(|record| covers(record, sweep)).filter_map(deadline).max()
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
        _ => Action::Tag(member, marks::NOTIFIED.to_owned(), PENDING.to_owned()),
    };
    bearers(cluster).into_iter().map(trial).collect()
}

pub fn records(cluster: &Cluster, sweep: &Target, delivered: Timestamp, deadline: Timestamp) -> Vec<Action> {
    // A tag holds whole seconds, and rounding down would shorten the grace period.
    let round_up = |time: Timestamp| marks::time(time.saturating_add(SignedDuration::from_millis(999)).unwrap_or(time));
    let value =
        format!("{} {} {} {}", round_up(delivered), round_up(deadline), expiry_word(cluster), stakes_word(sweep));
    bearers(cluster).into_iter().map(|member| Action::Tag(member, marks::NOTIFIED.to_owned(), value.clone())).collect()
}

/// The tags that record a notice that these leftovers are stuck. There are none if that notice has been sent.
pub fn stuck_records(left: &Cluster, sweep: &Target) -> Vec<Action> {
    let recorded = left.taggable(
        left.members.iter().filter(regional_if_any(left)).filter(|member| member.tag(marks::NOTIFIED).is_some()),
    );
    let on = if recorded.is_empty() { bearers(left) } else { recorded };
    let record = |member: Member| {
        let earlier = member.tag(marks::NOTIFIED).map_or_else(|| stakes_word(sweep), str::to_owned);
        let value = (!earlier.ends_with(STUCK)).then(|| format!("{earlier} {STUCK}"))?;
        Some(Action::Tag(member, marks::NOTIFIED.to_owned(), value))
    };
    on.into_iter().filter_map(record).collect()
}

fn bearers(cluster: &Cluster) -> Vec<Member> {
    let all = cluster.tag_bearers().into_iter().chain(&cluster.members).filter(|member| member.kind.taggable);
    cluster.taggable(all.filter(regional_if_any(cluster)).take(COPIES))
}
