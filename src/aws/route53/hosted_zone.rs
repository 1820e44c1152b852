use aws_sdk_route53::types::{HostedZone, TagResourceType};

use crate::aws::prelude::*;

pub static KIND: Kind = Kind {
    global: true,
    ..Kind::new("hosted-zone", "route53", Role::Other, Found::Listed)
        .known_as("route53:hostedzone", "Route53::HostedZone")
}
.linking_to(&[(Relation::ResolvesIn, &vpc::KIND)]);

pub const GONE: &[&str] = &["NoSuchHostedZone"];
pub const LIST: Op = Op::new("route53", "ListHostedZones");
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
    const OPS: &[Op] = &[DELETE, LIST, READ_TAGS, READ_MANY_TAGS, READ_DNSSEC, zones::READ_ZONE];
    // It is probed only while it has records, and is then refused as not empty.
    Deleter::new(&KIND, OPS, list, delete).probing_by_delete(probe).inspecting(inspect)
}

pub fn arn(aws: &Aws, zone: &HostedZone) -> String {
    format!("arn:{}:route53:::hostedzone/{}", aws.account.partition, last_part(zone.id()))
}

fn record(aws: &Aws, zone: &HostedZone) -> Resource {
    Resource {
        name: Some(dns::host(zone.name())),
        aliases: vec![last_part(zone.id()).to_owned()],
        detail: Detail::Zone { is_private: zones::is_private(zone) },
        ..Resource::new(&KIND, arn(aws, zone))
    }
}

async fn with_tags(aws: &Aws, resource: Resource) -> Result<Option<WithTags>> {
    let request = aws
        .route53()
        .list_tags_for_resource()
        .resource_type(TagResourceType::Hostedzone)
        .resource_id(last_part(&resource.id));
    match aws.call(&READ_TAGS, || request.clone().send()).await {
        Ok(reply) => Ok(reply.map(|reply| {
            let tags = reply.resource_tag_set().map(|set| tags!(set.tags())).unwrap_or_default();
            (Resource { tags, ..resource }, Ok(()))
        })),
        Err(failure) => Ok(Some((resource, Err(failure)))),
    }
}

/// Ten at a time. One that is gone or closed fails its call, and then each is asked for alone.
async fn list(aws: &Aws, _: &Query) -> Result<Listing> {
    let listed: Vec<Resource> = all(aws).await?.iter().map(|zone| record(aws, zone)).collect();
    let found = gather(listed.chunks(10), async |ten: &[Resource]| {
        let ids = ten.iter().map(|zone| last_part(&zone.id).to_owned()).collect();
        let request = aws
            .route53()
            .list_tags_for_resources()
            .resource_type(TagResourceType::Hostedzone)
            .set_resource_ids(Some(ids));
        let reply = if ten.len() > 1 {
            aws.call(&READ_MANY_TAGS, || request.clone().send()).await.ok().flatten()
        } else {
            None
        };
        let sets = reply.as_ref().map_or(&[][..], |reply| reply.resource_tag_sets());
        gather(ten, async |zone: &Resource| {
            match sets.iter().find(|set| set.resource_id().is_some_and(|id| zone.goes_by(id))) {
                Some(set) => Ok(Some((Resource { tags: tags!(set.tags()), ..zone.clone() }, Ok(())))),
                None => with_tags(aws, zone.clone()).await,
            }
        })
        .await
    });
    let with_vpcs = async |(mut zone, tags): WithTags| {
        let read = if tags.is_ok() { link_vpcs(aws, &mut zone).await } else { tags };
        Ok([(zone, read)])
    };
    listing(gather(found.await?, with_vpcs).await?, |zone| matches!(zone.detail, Detail::Zone { is_private: false }))
}

/// A private zone without an ownership tag is known by its VPCs. It is data, since people write records by hand.
async fn link_vpcs(aws: &Aws, zone: &mut Resource) -> Result<()> {
    let is_claimed = marks::read(zone).iter().any(|mark| !mark.is_by_teardown());
    if matches!(zone.detail, Detail::Zone { is_private: true }) && !is_claimed {
        zone.data = Some(Data::Live);
        zone.links.clear();
        zone.link(Relation::ResolvesIn, &vpc::KIND, zones::vpcs(aws, last_part(&zone.id)).await?);
    }
    Ok(())
}

/// AWS refuses for good to delete a zone that is signed, or has accelerated recovery. Only its owner should undo those.
async fn inspect(aws: &Aws, mut resource: Resource) -> Result<Vec<Resource>> {
    zones::forget_vpcs(aws, last_part(&resource.id));
    link_vpcs(aws, &mut resource).await?;
    if matches!(resource.detail, Detail::Zone { is_private: false }) {
        let id = last_part(&resource.id);
        let (keys, details) = tokio::try_join!(
            aws.call(&READ_DNSSEC, || aws.route53().get_dnssec().hosted_zone_id(id).send()),
            aws.call(&zones::READ_ZONE, || aws.route53().get_hosted_zone().id(id).send()),
        )?;
        let recovery = details.and_then(|it| it.hosted_zone?.features?.accelerated_recovery_status);
        resource.hindrance = if keys.is_some_and(|it| !it.key_signing_keys().is_empty()) {
            Some(Hindrance::Dnssec)
        } else {
            ec2::is_state(recovery, &["ENABLED", "ENABLING"]).then_some(Hindrance::AcceleratedRecovery)
        };
    }
    Ok(vec![resource])
}

async fn probe(aws: &Aws, owned: &Owned) -> Result<Reply> {
    zones::forget(aws, last_part(&owned.id));
    delete(aws, owned).await
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DELETE, || aws.route53().delete_hosted_zone().id(last_part(&owned.id)).send()).await
}
