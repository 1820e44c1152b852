use crate::aws::prelude::*;

pub static KIND: Kind = Kind::new("target-group", "elb", Role::Balancing, Found::Listed)
    .known_as("elasticloadbalancing:targetgroup", "ElasticLoadBalancingV2::TargetGroup")
    .linked_from(&[&load_balancer::KIND]);

const GONE: &[&str] = &["TargetGroupNotFound"];
const LIST: Op = Op::new("elbv2", "DescribeTargetGroups").gone(&["TargetGroupNotFound", "LoadBalancerNotFound"]);
const DELETE: Op = Op::new("elbv2", "DeleteTargetGroup").gone(GONE).blocked(&["ResourceInUse"]);

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, LIST, elb::READ_TAGS, elb::READ_TARGETS];
    Deleter::new(&KIND, OPS, list, delete)
}

async fn list(aws: &Aws, _: &Query) -> Result<Vec<Resource>> {
    let groups =
        pages!(aws, LIST, aws.elbv2().describe_target_groups().page_size(400), target_groups, set_marker, next_marker)?;
    let records = groups.iter().map(|group| {
        let mut resource = Resource {
            name: group.target_group_name.clone(),
            vpc: group.vpc_id.clone(),
            ..Resource::new(&KIND, text(group.target_group_arn()))
        };
        resource.link_from(Relation::Needs, &load_balancer::KIND, group.load_balancer_arns());
        resource
    });
    elb::with_tags(aws, records.collect()).await
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DELETE, || aws.elbv2().delete_target_group().target_group_arn(&owned.id).send()).await
}
