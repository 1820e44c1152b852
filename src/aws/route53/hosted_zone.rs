use std::collections::BTreeMap;

use aws_sdk_route53::types::{HostedZone, TagResourceType};

use crate::aws::prelude::*;

pub static KIND: Kind = Kind {
    global: true,
    ..Kind::new("hosted-zone", "route53", Role::Other, Found::OneByOne)
        .known_as("route53:hostedzone", "Route53::HostedZone")
}
.linking_to(&[(Relation::ResolvesIn, &vpc::KIND)]);

pub const GONE: &[&str] = &["NoSuchHostedZone"];
pub const LIST: Op = Op::new("route53", "ListHostedZones");
const LIST_BY_VPC: Op = Op::new("route53", "ListHostedZonesByVPC").needing(&["ec2:DescribeVpcs"]);
const READ_ZONE: Op = Op::new("route53", "GetHostedZone").gone(GONE);
const READ_TAGS: Op = Op::new("route53", "ListTagsForResource").gone(GONE);
const READ_MANY_TAGS: Op = Op::new("route53", "ListTagsForResources");
const READ_DNSSEC: Op = Op::new("route53", "GetDNSSEC").gone(GONE);
const DELETE: Op = Op::new("route53", "DeleteHostedZone").gone(GONE).blocked(&["HostedZoneNotEmpty"]);

/// Without those that another service, such as Cloud Map, keeps for itself.
pub async fn all(aws: &Aws) -> Result<Vec<HostedZone>> {
    let mut zones = pages!(aws, LIST, aws.route53().list_hosted_zones(), hosted_zones, set_marker, next_marker)?;
    zones.retain(|zone| zone.linked_service().is_none());
    Ok(zones)
}

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, LIST, LIST_BY_VPC, READ_TAGS, READ_MANY_TAGS, READ_DNSSEC, READ_ZONE];
    // It is probed only while it has records, and is then refused as not empty.
    Deleter::new(&KIND, OPS, list, delete)
        .reading_tags(read_tags)
        .in_bulk(Bulk::Search)
        .probing_by_delete(probe)
        .inspecting(inspect)
}

pub fn arn(aws: &Aws, id: &str) -> String {
    format!("arn:{}:route53:::hostedzone/{}", aws.account.partition, last_part(id))
}

fn record(aws: &Aws, id: &str, name: &str, is_private: bool) -> Resource {
    Resource {
        name: Some(dns::host(name)),
        aliases: vec![last_part(id).to_owned()],
        detail: Detail::Zone { is_private, vpcs: Vec::new() },
        ..Resource::new(&KIND, arn(aws, id))
    }
}

async fn list(aws: &Aws, query: &Query) -> Result<Vec<Resource>> {
    let Query::InVpcs(vpcs) = query else {
        return Ok(all(aws)
            .await?
            .iter()
            .map(|zone| record(aws, zone.id(), zone.name(), zones::is_private(zone)))
            .collect());
    };
    let of_vpc = async |vpc: &String| {
        let request = aws.route53().list_hosted_zones_by_vpc().vpc_id(vpc).vpc_region(aws.region.as_str().into());
        pages!(aws, LIST_BY_VPC, request, hosted_zone_summaries)
    };
    Ok(gather(vpcs, of_vpc).await?.iter().map(|zone| record(aws, zone.hosted_zone_id(), zone.name(), true)).collect())
}

async fn read_tags(aws: &Aws, zone: &Resource) -> Result<Option<Tags>> {
    let request = aws
        .route53()
        .list_tags_for_resource()
        .resource_type(TagResourceType::Hostedzone)
        .resource_id(last_part(&zone.id));
    let reply = aws.call(&READ_TAGS, || request.clone().send()).await?;
    Ok(reply.map(|reply| reply.resource_tag_set().map(|set| tags!(set.tags())).unwrap_or_default()))
}

/// Adds the zones that the tag search has left out, ten to a call. One that is gone or closed fails its whole call.
pub async fn with_the_rest(
    aws: &Aws,
    mut found: BTreeMap<String, Tags>,
    wanted: &[&Resource],
) -> BTreeMap<String, Tags> {
    let rest = wanted.iter().filter(|zone| !found.contains_key(&zone.id));
    let rest: Vec<String> = rest.map(|zone| last_part(&zone.id).to_owned()).collect();
    let request = aws.route53().list_tags_for_resources().resource_type(TagResourceType::Hostedzone);
    let calls = rest.chunks(10).map(async |ten| {
        aws.call(&READ_MANY_TAGS, || request.clone().set_resource_ids(Some(ten.to_vec())).send()).await.ok().flatten()
    });
    for reply in futures::future::join_all(calls).await.into_iter().flatten() {
        found.extend(
            reply.resource_tag_sets().iter().map(|set| (arn(aws, &text(set.resource_id())), tags!(set.tags()))),
        );
    }
    found
}

async fn inspect(aws: &Aws, mut zone: Resource) -> Result<Vec<Resource>> {
    let id = last_part(&zone.id).to_owned();
    let Some(details) = aws.call(&READ_ZONE, || aws.route53().get_hosted_zone().id(&id).send()).await? else {
        return Ok(Vec::new());
    };
    if zone.is_private_zone() {
        let vpcs: Vec<String> = details.vpcs().iter().map(|vpc| text(vpc.vpc_id())).collect();
        let regions = details.vpcs().iter().filter_map(|vpc| Some(vpc.vpc_region()?.to_string()));
        zone.regions = Vec::from_iter(regions.collect::<BTreeSet<_>>());
        // One without an ownership tag is known by its VPCs. It is data, since people write records by hand.
        if marks::read(&zone).iter().all(|mark| mark.is_by_teardown()) {
            zone.data = Some(Data::Live);
            zone.link(Relation::ResolvesIn, &vpc::KIND, &vpcs);
        }
        return Ok(vec![Resource { detail: Detail::Zone { is_private: true, vpcs }, ..zone }]);
    }
    // AWS refuses for good to delete a zone that is signed, or has accelerated recovery. Only its owner should undo those.
    let keys = aws.call(&READ_DNSSEC, || aws.route53().get_dnssec().hosted_zone_id(&id).send()).await?;
    let recovery = details.hosted_zone.and_then(|it| it.features?.accelerated_recovery_status);
    zone.hindrance = if keys.is_some_and(|it| !it.key_signing_keys().is_empty()) {
        Some(Hindrance::Dnssec)
    } else {
        ec2::is_state(recovery, &["ENABLED", "ENABLING"]).then_some(Hindrance::AcceleratedRecovery)
    };
    Ok(vec![zone])
}

async fn probe(aws: &Aws, owned: &Owned) -> Result<Reply> {
    zones::forget(aws, last_part(&owned.id));
    delete(aws, owned).await
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DELETE, || aws.route53().delete_hosted_zone().id(last_part(&owned.id)).send()).await
}
