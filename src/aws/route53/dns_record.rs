//! A record is ours through its zone, or by what it points at. Its name alone proves nothing.

use aws_sdk_route53::types::{Change, ChangeAction, ChangeBatch, HostedZone, ResourceRecordSet, RrType};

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

const READ_ZONE: Op = Op::new("route53", "GetHostedZone").gone(hosted_zone::GONE);
const LIST: Op = Op::new("route53", "ListResourceRecordSets").gone(hosted_zone::GONE);
const DELETE: Op = Op::new("route53", "ChangeResourceRecordSets")
    .gone(&["NoSuchHostedZone", "InvalidChangeBatch: not found"])
    .blocked(&["InvalidChangeBatch"]);

/// The list's token is the name, type and set identifier of the next record.
async fn page(aws: &Aws, zone: &str, from: Option<&str>) -> Result<Option<(Vec<ResourceRecordSet>, Option<String>)>> {
    let mut start = from.unwrap_or_default().splitn(3, ' ').map(|part| (!part.is_empty()).then(|| part.to_owned()));
    let request = aws
        .route53()
        .list_resource_record_sets()
        .hosted_zone_id(zone)
        .set_start_record_name(start.next().flatten())
        .set_start_record_type(start.next().flatten().map(|word| RrType::from(word.as_str())))
        .set_start_record_identifier(start.next().flatten());
    Ok(aws.call(&LIST, || request.clone().send()).await?.map(|page| {
        let record_type = page.next_record_type().map_or("", RrType::as_str);
        let next =
            page.next_record_name().map(|name| format!("{name} {record_type} {}", text(page.next_record_identifier())));
        (page.resource_record_sets, next)
    }))
}

fn plain(set: &ResourceRecordSet) -> dns::Record {
    dns::Record {
        name: set.name().to_owned(),
        record_type: set.r#type().as_str().to_owned(),
        set_id: text(set.set_identifier()),
        alias: set.alias_target().map(|target| dns::target(target.dns_name())),
        values: set.resource_records().iter().map(|record| record.value().to_owned()).collect(),
    }
}

async fn read_zone(aws: &Aws, zone: &HostedZone) -> Result<dns::Zone> {
    let id = last_part(zone.id());
    let private = zone.config().is_some_and(|config| config.private_zone());
    let details =
        if private { aws.call(&READ_ZONE, || aws.route53().get_hosted_zone().id(id).send()).await? } else { None };
    let sets = all_pages(&LIST, async |token: Option<String>| page(aws, id, token.as_deref()).await).await?;
    Ok(dns::Zone {
        id: id.to_owned(),
        name: dns::host(zone.name()),
        private,
        vpcs: details.iter().flat_map(|details| details.vpcs()).map(|vpc| text(vpc.vpc_id())).collect(),
        records: sets.iter().map(plain).collect(),
    })
}

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, LIST, READ_ZONE, hosted_zone::LIST];
    Deleter::new(&KIND, OPS, list, delete)
}

async fn list(aws: &Aws, _: &Query) -> Result<Vec<Resource>> {
    let listed = hosted_zone::all(aws).await?;
    let (mut zones, mut closed) = (Vec::new(), Vec::new());
    for (zone, read) in
        listed.iter().zip(futures::future::join_all(listed.iter().map(|zone| read_zone(aws, zone))).await)
    {
        match read {
            Ok(zone) => zones.push(zone),
            // Rights are often given zone by zone. One record stands for all that cannot be read.
            Err(failure) if failure.class == Class::Denied => {
                let id = last_part(zone.id());
                let mut all = Resource {
                    name: Some(dns::host(zone.name())),
                    unread: Some(failure),
                    ..Resource::new(&KIND, format!("{id}/*"))
                };
                all.link(Relation::ChildOf, &hosted_zone::KIND, [id]);
                closed.push(all);
            }
            Err(failure) => return Err(failure),
        }
    }
    match closed.first().and_then(|first| first.unread.clone()) {
        Some(failure) if zones.is_empty() => Err(failure),
        _ => Ok([crate::rules::dns::resources(&KINDS, &zones, &aws.region), closed].concat()),
    }
}

/// A delete must repeat the record exactly. One that has changed since the scan is judged again.
async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    let dns::ZoneRecord { zone, record, .. } =
        &**owned.facts.record.as_ref().ok_or_else(|| unsupported(&KIND, "delete"))?;
    let start = format!("{} {} {}", record.name, record.record_type, record.set_id);
    let sets = page(aws, zone, Some(&start)).await?.map(|(sets, _)| sets).unwrap_or_default();
    let Some(set) = sets.into_iter().find(|set| plain(set).has_place_of(record)) else {
        return Ok(Reply::AlreadyGone);
    };
    if plain(&set) != *record {
        DELETE.settle(Fault::new("InvalidChangeBatch", "the record has changed since it was listed"))?;
    }
    let change = Change::builder().action(ChangeAction::Delete).resource_record_set(set).build().ok();
    let batch = ChangeBatch::builder().set_changes(Some(change.into_iter().collect())).build().ok();
    aws.change(&DELETE, || {
        aws.route53().change_resource_record_sets().hosted_zone_id(zone).set_change_batch(batch.clone()).send()
    })
    .await
}
