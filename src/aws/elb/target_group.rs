use aws_sdk_elasticloadbalancingv2::types::TargetHealthDescription;

use crate::aws::prelude::*;

pub static KIND: Kind = Kind::new("target-group", "elb", Role::Balancing, Found::Listed)
    .known_as("elasticloadbalancing:targetgroup", "ElasticLoadBalancingV2::TargetGroup")
    .linking_to(&[(Relation::SendsTo, &instance::KIND), (Relation::SendsTo, &network_interface::KIND)])
    .linked_from(&[&load_balancer::KIND]);

const GONE: &[&str] = &["TargetGroupNotFound"];
const LIST: Op = Op::new("elbv2", "DescribeTargetGroups");
const READ_TARGETS: Op = Op::new("elbv2", "DescribeTargetHealth").gone(GONE);
const DELETE: Op = Op::new("elbv2", "DeleteTargetGroup").gone(GONE).blocked(&["ResourceInUse"]);

/// Both controllers write `k8s-NAMESPACE-SERVICE-HASH`.
fn is_controllers_name(name: &str) -> bool {
    let hash = name.strip_prefix("k8s-").and_then(|rest| rest.rsplit_once('-')).map_or("", |(_, hash)| hash);
    hash.len() == 10 && hash.bytes().all(|byte| byte.is_ascii_hexdigit())
}

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, LIST, elb::READ_TAGS, READ_TARGETS];
    Deleter::new(&KIND, OPS, list, delete).reading_links(read_links)
}

async fn list(aws: &Aws, _: &Query) -> Result<Listing> {
    let groups =
        pages!(aws, LIST, aws.elbv2().describe_target_groups().page_size(400), target_groups, set_marker, next_marker)?;
    let records = groups.iter().map(|group| {
        let mut resource = Resource {
            name: group.target_group_name.clone(),
            vpc: group.vpc_id.clone(),
            kubernetes_sign: is_controllers_name(&text(group.target_group_name()))
                .then_some("named by a load balancer controller"),
            ..Resource::new(&KIND, text(group.target_group_arn()))
        };
        resource.link_from(Relation::Needs, &load_balancer::KIND, group.load_balancer_arns());
        resource
    });
    elb::with_tags(aws, records.collect()).await
}

async fn read_links(aws: &Aws, group: &Resource) -> Result<Vec<Link>> {
    let reply =
        aws.call(&READ_TARGETS, || aws.elbv2().describe_target_health().target_group_arn(&group.id).send()).await?;
    let targets = || reply.iter().flat_map(|reply| reply.target_health_descriptions());
    // A dead pod's address stays registered, and may since have gone to another cluster's node.
    let is_dead = |it: &TargetHealthDescription| {
        let state = it.target_health().and_then(|health| health.state()).map(|state| state.as_str());
        matches!(state, Some("unhealthy" | "unused" | "draining" | "unhealthy.draining"))
    };
    let pods = targets().filter(|it| !is_dead(it)).filter_map(|it| it.target()?.id()?.parse().ok());
    Ok(links_of(group, |resource| {
        elb::link_targets(resource, targets().filter_map(|it| it.target()?.id.clone()));
        resource.link(Relation::SendsTo, &network_interface::KIND, pods.flat_map(network_interface::aliases_for_pod));
    }))
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DELETE, || aws.elbv2().delete_target_group().target_group_arn(&owned.id).send()).await
}
