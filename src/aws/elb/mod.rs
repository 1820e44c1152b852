//! What balancers share: their tags come from a second call, twenty resources at a time.

pub mod access_logs;
pub mod classic_load_balancer;
pub mod listener;
pub mod load_balancer;
pub mod target_group;

use std::collections::HashMap;

use crate::aws::prelude::*;

pub const DELETERS: &[fn() -> Deleter] =
    &[load_balancer::deleter, listener::deleter, target_group::deleter, classic_load_balancer::deleter];

pub const READ_TAGS: Op =
    Op::new("elbv2", "DescribeTags").gone(&["LoadBalancerNotFound", "TargetGroupNotFound", "ListenerNotFound"]);

/// `path` is a classic balancer's name, or `net/NAME/ID` and the like.
pub fn arn(aws: &Aws, path: &str) -> String {
    aws.arn("elasticloadbalancing", &format!("loadbalancer/{path}"))
}

pub async fn with_tags(aws: &Aws, resources: Vec<Resource>) -> Result<Listing> {
    in_twenties(resources, async |arns: Vec<String>| {
        let reply =
            aws.call(&READ_TAGS, || aws.elbv2().describe_tags().set_resource_arns(Some(arns.clone())).send()).await?;
        Ok(reply.map(|reply| {
            reply.tag_descriptions().iter().map(|found| (text(found.resource_arn()), tags!(found.tags()))).collect()
        }))
    })
    .await
}

/// One member that has vanished, or may not be read, fails its whole call. Then each is asked for alone.
pub async fn in_twenties(
    resources: Vec<Resource>,
    read: impl AsyncFn(Vec<String>) -> Result<Option<HashMap<String, Tags>>>,
) -> Result<Listing> {
    let with = |resource: &Resource, found: &HashMap<String, Tags>| {
        Some((Resource { tags: found.get(&resource.id).cloned().unwrap_or_default(), ..resource.clone() }, Ok(())))
    };
    let alone = async |resource: &Resource| match read(vec![resource.id.clone()]).await {
        Ok(found) => Ok(found.and_then(|found| with(resource, &found))),
        Err(failure) => Ok(Some((resource.clone(), Err(failure)))),
    };
    let filled = gather(resources.chunks(20), async |chunk: &[Resource]| {
        match read(chunk.iter().map(|resource| resource.id.clone()).collect()).await {
            Ok(Some(found)) => Ok(chunk.iter().filter_map(|resource| with(resource, &found)).collect()),
            Ok(None) if chunk.len() == 1 => Ok(Vec::new()),
            Err(failure) if matches!(failure.class, Class::Credentials | Class::Transient) => Err(failure),
            Ok(None) | Err(_) => gather(chunk, &alone).await,
        }
    })
    .await?;
    listing(filled, |_| true)
}

/// Links a balancer or target group to the instances, addresses, functions and balancers that it sends traffic to.
pub fn link_targets(resource: &mut Resource, targets: impl IntoIterator<Item = String>) {
    for target in targets {
        let kind = match target.split(':').collect::<Vec<_>>()[..] {
            ["arn", _, "lambda", ..] => &other::KIND,
            ["arn", ..] => &load_balancer::KIND,
            _ if instance::KIND.has_id(&target) => &instance::KIND,
            _ => &network_interface::KIND,
        };
        resource.link(Relation::SendsTo, kind, [target]);
    }
}
