use aws_sdk_route53::types::{HostedZone, TagResourceType};

use crate::aws::prelude::*;

pub static KIND: Kind = Kind {
    global: true,
    ..Kind::new("hosted-zone", "route53", Role::Other, Found::Listed)
        .known_as("route53:hostedzone", "Route53::HostedZone")
};

pub const GONE: &[&str] = &["NoSuchHostedZone"];
pub const LIST: Op = Op::new("route53", "ListHostedZones");
const READ_TAGS: Op = Op::new("route53", "ListTagsForResource").gone(GONE);
const DELETE: Op = Op::new("route53", "DeleteHostedZone").gone(GONE).blocked(&["HostedZoneNotEmpty"]);

/// Without those that another service, such as Cloud Map, keeps for itself.
pub async fn all(aws: &Aws) -> Result<Vec<HostedZone>> {
    let mut zones = pages!(aws, LIST, aws.route53().list_hosted_zones(), hosted_zones, set_marker, next_marker)?;
    zones.retain(|zone| zone.linked_service().is_none());
    Ok(zones)
}

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, LIST, READ_TAGS];
    // It is probed only while it has records, and is then refused as not empty.
    Deleter::new(&KIND, OPS, list, delete).probing(delete)
}

async fn list(aws: &Aws, _: &Query) -> Result<Vec<Resource>> {
    gather(all(aws).await?, async |zone: HostedZone| {
        let id = last_part(zone.id());
        let resource = Resource {
            name: Some(dns::host(zone.name())),
            aliases: vec![id.to_owned()],
            ..Resource::new(&KIND, format!("arn:{}:route53:::hostedzone/{id}", aws.account.partition))
        };
        let request = aws.route53().list_tags_for_resource().resource_type(TagResourceType::Hostedzone).resource_id(id);
        match aws.call(&READ_TAGS, || request.clone().send()).await {
            Ok(reply) => Ok(reply.map(|reply| Resource {
                tags: reply.resource_tag_set().map(|set| tags!(set.tags())).unwrap_or_default(),
                ..resource
            })),
            Err(failure) => unread(resource, failure).map(Some),
        }
    })
    .await
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DELETE, || aws.route53().delete_hosted_zone().id(last_part(&owned.id)).send()).await
}
