use super::prelude::*;

pub static KIND: Kind = Kind::new("classic-load-balancer", "elb", Role::Balancing, Found::Listed)
    .known_as("elasticloadbalancing:loadbalancer", "ElasticLoadBalancing::LoadBalancer");

const GONE: &[&str] = &["LoadBalancerNotFound"];
const LIST: Op = Op::new("elb", "DescribeLoadBalancers").gone(GONE);
const READ_TAGS: Op = Op::new("elb", "DescribeTags").gone(GONE);
const DELETE: Op = Op::new("elb", "DeleteLoadBalancer").gone(GONE);

pub struct Api;

#[async_trait(?Send)]
impl Driver for Api {
    fn ops(&self) -> &'static [Op] {
        &[DELETE, LIST, READ_TAGS]
    }

    async fn list(&self, aws: &Aws, _: &Query) -> Result<Vec<Resource>> {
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
            let instances: Vec<&str> = balancer.instances().iter().filter_map(|member| member.instance_id()).collect();
            resource.facts.insert(elb::INSTANCES, instances.join(" "));
            resource.aliases.extend(balancer.dns_name().map(dns::host));
            resource.link(Tie::Needs, &subnet::KIND, balancer.subnets());
            resource.link(Tie::Needs, &security_group::KIND, balancer.security_groups());
            resource
        });
        elb::in_twenties(records.collect(), async |arns: Vec<String>| {
            let names = || Some(arns.iter().map(|arn| last_part(arn).to_owned()).collect());
            let reply =
                aws.call(&READ_TAGS, || aws.elb().describe_tags().set_load_balancer_names(names()).send()).await?;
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

    async fn delete(&self, aws: &Aws, owned: &Owned) -> Result<Reply> {
        aws.change(&DELETE, || aws.elb().delete_load_balancer().load_balancer_name(owned.api_name()).send()).await
    }
}
