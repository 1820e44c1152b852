//! Sends a sweep's notices, one for each owner, and records each delivery in the clusters' tags.
//!
//! The record is written only after delivery. A sweep that is killed between the two sends the notice again, and no
//! failure can start a grace period that the owner never heard of.

use std::collections::BTreeMap;

use async_trait::async_trait;
use futures::future::join_all;
use jiff::Timestamp;

use super::cloud::Cloud;
use super::survey::{Account, Surveyed};
use super::sweep::Swept;
use super::tagging;
use crate::model::error::{Cause, Error, Exit};
use crate::model::notice::{ExpiredCluster, Notice};
use crate::rules::expiry::{Policy, Reprieve, Ruling};
use crate::rules::notices;
use crate::rules::plan::Action;

#[async_trait(?Send)]
pub trait Notifier {
    /// An error is why it is not known to have arrived.
    async fn deliver(&self, notice: &Notice) -> Result<(), String>;
}

/// A cluster whose owner is to be warned.
pub struct Due<'a> {
    pub account: &'a Account,
    pub region: &'a Surveyed,
    pub swept: &'a mut Swept,
}

fn by_owner<'a>(policy: &Policy, all: Vec<Due<'a>>) -> BTreeMap<Option<String>, Vec<Due<'a>>> {
    let mut by_owner: BTreeMap<_, Vec<Due>> = BTreeMap::new();
    for due in all.into_iter().filter(|due| matches!(due.swept.ruling, Ruling::NoticeDue(_))) {
        by_owner.entry(due.swept.cluster.owner(&policy.owner_keys).map(str::to_owned)).or_default().push(due);
    }
    by_owner
}

fn notice(policy: &Policy, owner: Option<String>, all: &[Due], now: Timestamp) -> Notice {
    let describe = |Due { account, region, swept }: &Due| ExpiredCluster {
        target: swept.cluster.target.clone(),
        place: account.place("sweep", &region.region, Some(&swept.cluster)),
        monthly_usd: swept.cluster.monthly_usd(),
    };
    Notice {
        owner,
        deadline: notices::deadline_after(policy, now),
        clusters: all.iter().map(describe).collect(),
        is_delivered: false,
    }
}

/// The notices that a sweep would send now.
pub fn drafts(policy: &Policy, all: Vec<Due>) -> Vec<Notice> {
    let draft = |(owner, all): (_, Vec<Due>)| notice(policy, owner, &all, all[0].region.cloud.now());
    by_owner(policy, all).into_iter().map(draft).collect()
}

/// One owner after another, since Slack takes one message a second.
pub async fn send(
    policy: &Policy,
    all: Vec<Due<'_>>,
    notifier: &dyn Notifier,
    sent: &mut Vec<Notice>,
    errors: &mut Vec<Error>,
) {
    for (owner, all) in by_owner(policy, all) {
        let trials = join_all(all.iter().map(|due| record(due, notices::trial_records(&due.swept.cluster)))).await;
        let mut recordable = Vec::new();
        for (due, trial) in all.into_iter().zip(trials) {
            match trial {
                Ok(()) => recordable.push(due),
                Err(error) => errors.push(error),
            }
        }
        let Some(cloud) = recordable.first().map(|due| due.region.cloud.clone()) else { continue };
        let mut notice = notice(policy, owner, &recordable, cloud.now());
        match notifier.deliver(&notice).await {
            Ok(()) => {
                notice.is_delivered = true;
                errors.extend(record_delivery(policy, recordable, &*cloud).await);
            }
            Err(cause) => {
                errors.push(Error::new(Exit::Failed, Cause::NoticeUndelivered { owner: notice.owner.clone(), cause }))
            }
        }
        sent.push(notice);
    }
}

async fn record_delivery(policy: &Policy, all: Vec<Due<'_>>, cloud: &dyn Cloud) -> Vec<Error> {
    let delivered = cloud.now();
    let deadline = notices::deadline_after(policy, delivered);
    let results = join_all(all.into_iter().map(async |due| {
        record(&due, notices::records(&due.swept.cluster, delivered, deadline)).await?;
        due.swept.ruling = Ruling::Spared(Reprieve::InGrace(deadline));
        Ok(())
    }));
    results.await.into_iter().filter_map(Result::err).collect()
}

/// Writes the record of a notice. It succeeds if at least one of the tags could be written.
async fn record(due: &Due<'_>, tags: Vec<Action>) -> Result<(), Error> {
    let results = tagging::send(&*due.region.cloud, &tags).await;
    if results.iter().any(Result::is_ok) {
        return Ok(());
    }
    let (cluster, failure) = (due.swept.cluster.name().to_owned(), results.into_iter().find_map(Result::err));
    Err(Error::new(Exit::Failed, Cause::NoticeUnrecorded { cluster, failure })
        .at(&due.account.id, Some(&due.region.region)))
}
