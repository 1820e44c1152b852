use crate::aws::prelude::*;

pub static KIND: Kind = Kind::new("classic-load-balancer", "elb", Role::Balancing, Found::Listed)
    .known_as("elasticloadbalancing:loadbalancer", "ElasticLoadBalancing::LoadBalancer")
    .linking_to(&[(Relation::Needs, &subnet::KIND), (Relation::Needs, &security_group::KIND)]);

const GONE: &[&str] = &["LoadBalancerNotFound"];
pub const LIST: Op = Op::new("elb", "DescribeLoadBalancers");
const READ_TAGS: Op = Op::new("elb", "DescribeTags").gone(GONE);
const DELETE: Op = Op::new("elb", "DeleteLoadBalancer");

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, LIST, READ_TAGS];
    Deleter::new(&KIND, OPS, list, delete)
}

async fn list(aws: &Aws, _: &Query) -> Result<Listing> {
    let request = aws.elb().describe_load_balancers().page_size(400);
    let balancers = pages!(aws, LIST, request, load_balancer_descriptions, set_marker, next_marker)?;
    let records = balancers.iter().map(|balancer| {
        let name = text(balancer.load_balancer_name());
        let mut resource = Resource {
            vpc: balancer.vpc_id.clone(),
            created: time(balancer.created_time()),
            monthly_usd: prices::CLASSIC_BALANCER,
            ..Resource::named(&KIND, elb::arn(aws, &name), &name)
        };
        elb::link_targets(&mut resource, balancer.instances().iter().filter_map(|member| member.instance_id.clone()));
        resource.aliases.extend(balancer.dns_name().map(dns::target));
        resource.link(Relation::Needs, &subnet::KIND, balancer.subnets());
        resource.link(Relation::Needs, &security_group::KIND, balancer.security_groups());
        resource
    });
    elb::in_twenties(records.collect(), async |arns: Vec<String>| {
        let names = || Some(arns.iter().map(|arn| last_part(arn).to_owned()).collect());
        let reply = aws.call(&READ_TAGS, || aws.elb().describe_tags().set_load_balancer_names(names()).send()).await?;
        Ok(reply.map(|reply| {
            reply
                .tag_descriptions()
                .iter()
                .map(|found| (elb::arn(aws, &text(found.load_balancer_name())), tags!(found.tags())))
                .collect()
        }))
    })
    .await
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DELETE, || aws.elb().delete_load_balancer().load_balancer_name(owned.api_name()).send()).await
}
