//! A record is ours through its zone, or by what it points at. Its name alone proves nothing.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use aws_sdk_route53::types::{Change, ChangeAction, ChangeBatch, HostedZone, ResourceRecordSet};
use futures::{StreamExt, stream};

use crate::aws::prelude::*;
use crate::rules::dns::Kinds;

pub static KIND: Kind =
    Kind { global: true, taggable: false, ..Kind::new("dns-record", "route53", Role::Other, Found::Listed) }
        .linking_to(&[
            (Relation::ChildOf, &hosted_zone::KIND),
            (Relation::PointsAt, &load_balancer::KIND),
            (Relation::PointsAt, &classic_load_balancer::KIND),
            (Relation::PointsAt, &elastic_ip::KIND),
            (Relation::PointsAt, &instance::KIND),
        ]);

static KINDS: Kinds = Kinds {
    record: &KIND,
    zone: &hosted_zone::KIND,
    with_address: &[&elastic_ip::KIND, &instance::KIND, &network_interface::KIND],
    with_host_name: &[&load_balancer::KIND, &classic_load_balancer::KIND],
};

const DELETE: Op =
    Op::new("route53", "ChangeResourceRecordSets").gone(&["NoSuchHostedZone", "InvalidChangeBatch: not found"]);
/// In a batch, one missing record means that none was deleted.
const DELETE_MANY: Op = Op::new("route53", "ChangeResourceRecordSets").gone(&["NoSuchHostedZone"]);
/// All processes in an account share Route 53's limit, and each must learn of the others before it has sent much.
const ZONES_AT_ONCE: usize = 6;
/// What Route 53 takes in one call.
const MOST_VALUES: usize = 1000;
const MOST_CHARACTERS: usize = 32_000;

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, zones::LIST, hosted_zone::LIST];
    Deleter::new(&KIND, OPS, list, delete).batching(10_000, delete_many)
}

fn is_named_for(zone: &HostedZone, search: &Search) -> bool {
    let name = dns::host(zone.name());
    search.clusters.iter().any(|cluster| name.contains(cluster) || cluster.ends_with(&name))
}

async fn list(aws: &Aws, query: &Query) -> Result<Listing> {
    let listed = hosted_zone::all(aws).await?;
    let are_few = listed.iter().map(zones::calls_to_read).sum::<usize>() <= zones::FEW_CALLS;
    // One record may have replaced another, which leaves the count as it was.
    let must_be_fresh = |zone: &HostedZone| match query {
        Query::Under(asked) => asked.contains(&hosted_zone::arn(aws, zone.id())),
        Query::All(search) => are_few || is_named_for(zone, search),
        _ => true,
    };
    let (mut all, mut due) = (Vec::new(), Vec::new());
    for zone in &listed {
        match zones::unchanged(aws, zone) {
            Some(known) if !must_be_fresh(zone) => all.push(known),
            _ => due.push(zone),
        }
    }
    let mut reads = vec![(Read::All(&KIND), Known::Yes(()))];
    let answers: Vec<_> = stream::iter(&due).map(|zone| zones::read(aws, zone)).buffered(ZONES_AT_ONCE).collect().await;
    for (zone, result) in due.iter().zip(answers) {
        let known = match result {
            Ok(zone) => {
                all.push(zone);
                Known::Yes(())
            }
            // Rights are often given zone by zone.
            Err(failure) if failure.class == Class::Denied && zones::has_read_any(aws) => Known::Failed(failure),
            Err(failure) => return Err(failure),
        };
        reads.push((Read::Children(&KIND, hosted_zone::arn(aws, zone.id())), known));
    }
    Ok(Listing { resources: crate::rules::dns::resources(&KINDS, &all), reads, ..Listing::default() })
}

fn held(owned: &Owned) -> Result<&dns::ZoneRecord> {
    owned.record().ok_or_else(|| unsupported(&KIND, "delete"))
}

/// The executor scans again, and the record is judged anew.
fn has_changed() -> Failure {
    let failure =
        Failure::fatal(&DELETE.iam_action(), "InvalidChangeBatch", "the record has changed since it was listed");
    Failure { class: Class::Blocked, was_read: false, ..failure }
}

/// A delete must repeat the record exactly. Any other refusal, such as a protection's, is for good.
async fn send(aws: &Aws, op: &Op, zone: &str, sets: Vec<ResourceRecordSet>) -> Result<Reply> {
    let changes = sets
        .into_iter()
        .filter_map(|set| Change::builder().action(ChangeAction::Delete).resource_record_set(set).build().ok());
    let batch = ChangeBatch::builder().set_changes(Some(changes.collect())).build().ok();
    let request = aws.route53().change_resource_record_sets().hosted_zone_id(zone).set_change_batch(batch);
    let reply = aws.change(op, || request.clone().send()).await;
    zones::forget(aws, zone);
    reply.map_err(|failure| if failure.message.contains("do not match") { has_changed() } else { failure })
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    let dns::ZoneRecord { zone, record, .. } = held(owned)?;
    zones::forget(aws, zone);
    let start = format!("{} {} {}", record.name, record.record_type, record.set_id);
    let sets = zones::page(aws, zone, Some(&start)).await?.map(|(sets, _)| sets).unwrap_or_default();
    match sets.into_iter().find(|set| zones::plain(set).has_place_of(record)) {
        None => Ok(Reply::AlreadyGone),
        Some(set) if zones::plain(&set) != *record => Err(has_changed()),
        Some(set) => send(aws, &DELETE, zone, vec![set]).await,
    }
}

async fn delete_many(aws: &Aws, batch: &[Owned]) -> Result<()> {
    let mut by_zone: BTreeMap<&str, Vec<&Owned>> = BTreeMap::new();
    for owned in batch {
        by_zone.entry(&held(owned)?.zone).or_default().push(owned);
    }
    gather(by_zone, async |(zone, to_delete): (&str, Vec<&Owned>)| delete_in(aws, zone, to_delete).await.map(Some))
        .await
        .map(drop)
}

async fn delete_in(aws: &Aws, zone: &str, to_delete: Vec<&Owned>) -> Result<()> {
    if let [only] = to_delete[..] {
        return delete(aws, only).await.map(drop);
    }
    zones::forget(aws, zone);
    let place = |record: &dns::Record| (record.name.clone(), record.record_type.clone(), record.set_id.clone());
    let retried = aws.account.retried_zones.borrow().get(zone).cloned();
    let all = match retried {
        Some(all) => all,
        None => Rc::new(zones::sets(aws, zone).await?),
    };
    let mut fresh: HashMap<_, _> = all.iter().map(|set| (place(&zones::plain(set)), set)).collect();
    let (mut calls, mut values, mut characters) = (vec![Vec::new()], 0, 0);
    for owned in to_delete {
        let record = &held(owned)?.record;
        let Some(set) = fresh.remove(&place(record)) else { continue };
        if zones::plain(set) != *record {
            return Err(has_changed());
        }
        let size = (record.values.len().max(1), record.values.iter().map(String::len).sum::<usize>());
        (values, characters) = (values + size.0, characters + size.1);
        if values > MOST_VALUES || characters > MOST_CHARACTERS {
            (values, characters) = size;
            calls.push(Vec::new());
        }
        calls.last_mut().into_iter().for_each(|call| call.push(set.clone()));
    }
    for sets in calls.into_iter().filter(|sets| !sets.is_empty()) {
        let sent = send(aws, &DELETE_MANY, zone, sets).await;
        sent.inspect_err(|_| drop(aws.account.retried_zones.borrow_mut().insert(zone.to_owned(), all.clone())))?;
    }
    Ok(())
}
