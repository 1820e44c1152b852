//! Sends a sweep's notices, one for each owner and event, and records each delivery in the clusters' tags.
//!
//! The record is written only after delivery. A sweep that is killed between the two sends the notice again, and no
//! failure can start a grace period that the owner never heard of.

use std::collections::BTreeMap;

use async_trait::async_trait;
use futures::future::join_all;

use super::survey::{Account, Surveyed};
use super::sweep::Swept;
use super::tagging;
use crate::model::error::{Cause, Error, Exit};
use crate::model::notice::{Event, ExpiredCluster, Notice};
use crate::model::outcome::{Outcome, Summary};
use crate::rules::expiry::{Policy, Reprieve, Ruling};
use crate::rules::notices;
use crate::rules::plan::Action;

#[async_trait(?Send)]
pub trait Notifier {
    /// An error is why it is not known to have arrived.
    async fn deliver(&self, notice: &Notice) -> Result<(), String>;
}

/// A cluster that a sweep has selected, and where it is.
pub struct Due<'a> {
    pub account: &'a Account,
    pub region: &'a Surveyed,
    pub swept: &'a mut Swept,
}

/// What a sweep has sent so far, which outlasts its time limit.
#[derive(Default)]
pub struct Outbox {
    pub notices: Vec<Notice>,
    pub errors: Vec<Error>,
}

fn by_owner<'a>(policy: &Policy, all: impl Iterator<Item = Due<'a>>) -> BTreeMap<Option<String>, Vec<Due<'a>>> {
    let mut by_owner: BTreeMap<_, Vec<Due>> = BTreeMap::new();
    for due in all {
        by_owner.entry(due.swept.cluster.owner(&policy.owner_keys).map(str::to_owned)).or_default().push(due);
    }
    by_owner
}

fn is_to_be_warned(due: &Due) -> bool {
    matches!(due.swept.ruling, Ruling::NoticeDue(_)) && due.swept.preview.is_some()
}

fn notice(owner: Option<String>, event: Event, all: &[Due]) -> Notice {
    let describe = |Due { account, region, swept }: &Due| ExpiredCluster {
        target: swept.cluster.target.clone(),
        place: account.place("sweep", &region.region, Some(&swept.cluster)),
        monthly_usd: swept.cluster.monthly_usd(),
        summary: swept.summary.clone().or(swept.preview.clone()).unwrap_or_default(),
    };
    Notice { owner, event, clusters: all.iter().map(describe).collect(), is_delivered: false }
}

/// `all` is not empty.
fn warning(policy: &Policy, owner: Option<String>, all: &[Due]) -> Notice {
    notice(owner, Event::Expired(notices::deadline_after(policy, all[0].region.cloud.now())), all)
}

/// The warnings that a sweep would send now.
pub fn drafts(policy: &Policy, all: Vec<Due>) -> Vec<Notice> {
    let by_owner = by_owner(policy, all.into_iter().filter(is_to_be_warned));
    by_owner.into_iter().map(|(owner, all)| warning(policy, owner, &all)).collect()
}

impl Outbox {
    /// One owner after another, since Slack takes one message a second.
    pub async fn warn(&mut self, policy: &Policy, all: Vec<Due<'_>>, notifier: &dyn Notifier) {
        for (owner, mut all) in by_owner(policy, all.into_iter().filter(is_to_be_warned)) {
            let trials =
                join_all(all.iter_mut().map(|due| record(notices::trial_records(&due.swept.cluster), due))).await;
            let mut recordable = Vec::new();
            for (due, trial) in all.into_iter().zip(trials) {
                match trial {
                    Ok(()) => recordable.push(due),
                    Err(error) => self.errors.push(error),
                }
            }
            if !recordable.is_empty() && self.send(warning(policy, owner, &recordable), notifier).await {
                let results = join_all(recordable.into_iter().map(|due| begin_grace(policy, due))).await;
                self.errors.extend(results.into_iter().filter_map(Result::err));
            }
        }
    }

    /// Tells the owners which clusters this sweep has deleted, and which are stuck for the first time.
    pub async fn tell_results(&mut self, policy: &Policy, all: Vec<Due<'_>>, notifier: &dyn Notifier) {
        let (deleted, others): (Vec<Due>, Vec<Due>) = all.into_iter().partition(|due| was_deleted(due.swept));
        for (owner, all) in by_owner(policy, deleted.into_iter()) {
            self.send(notice(owner, Event::Deleted, &all), notifier).await;
        }
        for (owner, mut all) in by_owner(policy, others.into_iter().filter(|due| !stuck_records(due.swept).is_empty()))
        {
            if self.send(notice(owner, Event::Stuck, &all), notifier).await {
                let results = join_all(all.iter_mut().map(|due| record(stuck_records(due.swept), due))).await;
                self.errors.extend(results.into_iter().filter_map(Result::err));
            }
        }
    }

    /// True if it was delivered.
    async fn send(&mut self, notice: Notice, notifier: &dyn Notifier) -> bool {
        let (owner, event, result) = (notice.owner.clone(), notice.event, notifier.deliver(&notice).await);
        let is_delivered = result.is_ok();
        self.notices.push(Notice { is_delivered, ..notice });
        self.errors.extend(
            result.err().map(|cause| Error::new(Exit::Failed, Cause::NoticeUndelivered { owner, event, cause })),
        );
        is_delivered
    }
}

fn was_deleted(swept: &Swept) -> bool {
    swept.summary.as_ref().is_some_and(|it| !it.has_leftovers() && it.with(Outcome::Deleted).next().is_some())
}

/// Empty unless the cluster is stuck, and its owner has not been told.
fn stuck_records(swept: &Swept) -> Vec<Action> {
    let Some(Summary { exit: Exit::Incomplete, target: Some(sweep), .. }) = &swept.summary else { return Vec::new() };
    notices::stuck_records(&swept.run.as_ref().map_or_else(|| swept.cluster.clone(), |run| run.whole()), sweep)
}

async fn begin_grace(policy: &Policy, mut due: Due<'_>) -> Result<(), Error> {
    let Some(Summary { target: Some(sweep), .. }) = &due.swept.preview else { return Ok(()) };
    let delivered = due.region.cloud.now();
    let deadline = notices::deadline_after(policy, delivered);
    record(notices::records(&due.swept.cluster, sweep, delivered, deadline), &mut due).await?;
    due.swept.ruling = Ruling::Spared(Reprieve::InGrace(deadline));
    Ok(())
}

/// Writes the record of a notice. It succeeds if at least one of the tags could be written.
async fn record(tags: Vec<Action>, due: &mut Due<'_>) -> Result<(), Error> {
    let results = tagging::send(&*due.region.cloud, &tags).await;
    due.swept.changes.extend(tags.iter().zip(&results).filter_map(|(tag, result)| tag.change(result.is_ok())));
    if results.iter().any(Result::is_ok) {
        return Ok(());
    }
    let (cluster, failure) = (due.swept.cluster.name().to_owned(), results.into_iter().find_map(Result::err));
    Err(Error::new(Exit::Failed, Cause::NoticeUnrecorded { cluster, failure })
        .at(&due.account.id, Some(&due.region.region)))
}
