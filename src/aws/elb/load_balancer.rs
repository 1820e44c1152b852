//! Application, network and gateway balancers.

use aws_sdk_elasticloadbalancingv2::types::LoadBalancerAttribute;

use crate::aws::prelude::*;

pub static KIND: Kind = Kind::new("load-balancer", "elb", Role::Balancing, Found::Listed)
    .known_as("elasticloadbalancing:loadbalancer", "ElasticLoadBalancingV2::LoadBalancer")
    .linking_to(&[
        (Relation::Needs, &security_group::KIND),
        (Relation::Needs, &subnet::KIND),
        (Relation::Needs, &elastic_ip::KIND),
    ]);

const GONE: &[&str] = &["LoadBalancerNotFound"];
pub const LIST: Op = Op::new("elbv2", "DescribeLoadBalancers");
pub const READ_ATTRIBUTES: Op = Op::new("elbv2", "DescribeLoadBalancerAttributes").gone(GONE);
const UNPROTECT: Op = Op::new("elbv2", "ModifyLoadBalancerAttributes").gone(GONE);
const DELETE: Op =
    Op::new("elbv2", "DeleteLoadBalancer").gone(GONE).blocked(&["ResourceInUse"]).protected(&["OperationNotPermitted"]);
pub const LIST_VPC_LINKS: Op = Op::new("apigateway", "GetVpcLinks").permitted_by("GET");
const PROTECTION: &str = "deletion_protection.enabled";

/// The alias by which a rule's description refers to it.
pub fn called(name: &str) -> String {
    format!("balancer {name}")
}

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, UNPROTECT, LIST, READ_ATTRIBUTES, elb::READ_TAGS];
    Deleter::new(&KIND, OPS, list, delete).inspecting(inspect).unprotecting(unprotect)
}

async fn list(aws: &Aws, _: &Query) -> Result<Listing> {
    let balancers = pages!(
        aws,
        LIST,
        aws.elbv2().describe_load_balancers().page_size(400),
        load_balancers,
        set_marker,
        next_marker
    )?;
    let records = balancers.iter().map(|balancer| {
        let mut resource = Resource {
            name: balancer.load_balancer_name.clone(),
            aliases: balancer
                .dns_name()
                .map(dns::target)
                .into_iter()
                .chain(balancer.load_balancer_name().map(called))
                .collect(),
            vpc: balancer.vpc_id.clone(),
            created: time(balancer.created_time()),
            monthly_usd: prices::BALANCER,
            ..Resource::new(&KIND, text(balancer.load_balancer_arn()))
        };
        resource.link(Relation::Needs, &security_group::KIND, balancer.security_groups());
        for zone in balancer.availability_zones() {
            resource.link(Relation::Needs, &subnet::KIND, zone.subnet_id());
            resource.link(
                Relation::Needs,
                &elastic_ip::KIND,
                zone.load_balancer_addresses().iter().filter_map(|address| address.allocation_id()),
            );
        }
        resource
    });
    elb::with_tags(aws, records.collect()).await
}

async fn inspect(aws: &Aws, mut resource: Resource) -> Result<Vec<Resource>> {
    let reply = aws
        .call(&READ_ATTRIBUTES, || {
            aws.elbv2().describe_load_balancer_attributes().load_balancer_arn(&resource.id).send()
        })
        .await?;
    let Some(reply) = reply else { return Ok(Vec::new()) };
    resource.protection = protected_if(
        reply.attributes().iter().any(|found| found.key() == Some(PROTECTION) && found.value() == Some("true")),
    );
    Ok(vec![resource])
}

async fn unprotect(aws: &Aws, owned: &Owned) -> Result<Reply> {
    let off = || LoadBalancerAttribute::builder().key(PROTECTION).value("false").build();
    aws.change(&UNPROTECT, || {
        aws.elbv2().modify_load_balancer_attributes().load_balancer_arn(&owned.id).attributes(off()).send()
    })
    .await
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    match send!(aws, DELETE, aws.elbv2().delete_load_balancer().load_balancer_arn(&owned.id)) {
        Err(refusal) if refusal.class == Class::Blocked => Err(match vpc_link_to(aws, owned).await {
            Some(link) => Failure {
                class: Class::Fatal,
                message: format!(
                    "the API Gateway VPC link {link} uses it; if that link can go, delete it with `aws apigateway delete-vpc-link --vpc-link-id {link} --region {}`",
                    aws.region
                ),
                ..refusal
            },
            None => refusal,
        }),
        reply => reply,
    }
}

/// No waiting ends this holder, and no other list shows it. If it cannot be read, the refusal stands as it is.
async fn vpc_link_to(aws: &Aws, balancer: &Owned) -> Option<String> {
    let links = pages!(aws, LIST_VPC_LINKS, aws.apigateway().get_vpc_links(), items, set_position, position).ok()?;
    let mut lasting = links.into_iter().filter(|link| !ec2::is_state(link.status(), &["DELETING"]));
    lasting
        .find(|link| link.target_arns().contains(&balancer.id))?
        .id
        .filter(|id| id.bytes().all(|byte| byte.is_ascii_alphanumeric()))
}
