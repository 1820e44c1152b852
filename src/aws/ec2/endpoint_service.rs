use crate::aws::prelude::*;

pub static KIND: Kind = Kind::ec2("endpoint-service", "vpce-svc-", Role::Other, Found::ByTag)
    .known_as("ec2:vpc-endpoint-service", "EC2::VPCEndpointService")
    .linking_to(&[(Relation::Needs, &load_balancer::KIND)])
    .linked_from(&[&vpc_endpoint::KIND]);

const GONE: &[&str] = &["InvalidVpcEndpointService.NotFound", "InvalidVpcEndpointServiceId.NotFound"];
const LIST: Op = Op::new("ec2", "DescribeVpcEndpointServiceConfigurations");
const LIST_CONNECTIONS: Op = Op::new("ec2", "DescribeVpcEndpointConnections").gone(GONE);
const DELETE: Op =
    Op::new("ec2", "DeleteVpcEndpointServiceConfigurations").gone(GONE).blocked(&["ExistingVpcEndpointConnections"]);

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, LIST, LIST_CONNECTIONS];
    Deleter::new(&KIND, OPS, list, delete).inspecting(inspect)
}

async fn list(aws: &Aws, _: &Query) -> Result<Vec<Resource>> {
    let request = aws.ec2().describe_vpc_endpoint_service_configurations().max_results(1000);
    let services = pages!(aws, LIST, request, service_configurations)?;
    Ok(services
        .iter()
        .filter(|service| !ec2::is_state(service.service_state(), &["deleted"]))
        .map(|service| {
            let mut resource = ec2::record(&KIND, service.service_id(), None, service.tags());
            resource.state = deleting_if(ec2::is_state(service.service_state(), &["deleting"]));
            resource.link(
                Relation::Needs,
                &load_balancer::KIND,
                service.network_load_balancer_arns().iter().chain(service.gateway_load_balancer_arns()),
            );
            resource
        })
        .collect())
}

/// A consumer's endpoint holds the service: it is named, and never cut off.
async fn inspect(aws: &Aws, mut resource: Resource) -> Result<Vec<Resource>> {
    let filters = ec2::any_of("service-id", std::slice::from_ref(&resource.id));
    let connections = ec2_list!(
        aws,
        LIST_CONNECTIONS,
        filters,
        aws.ec2().describe_vpc_endpoint_connections(),
        vpc_endpoint_connections
    )?;
    let open = connections.filter(|connection| {
        !ec2::is_state(connection.vpc_endpoint_state(), &["deleted", "rejected", "failed", "expired"])
    });
    let endpoints: Vec<String> = open.filter_map(|connection| connection.vpc_endpoint_id).collect();
    resource.link_from(Relation::Needs, &vpc_endpoint::KIND, &endpoints);
    Ok([resource].into_iter().chain(endpoints.into_iter().map(|id| Resource::new(&vpc_endpoint::KIND, id))).collect())
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    let reply = aws
        .call(&DELETE, || aws.ec2().delete_vpc_endpoint_service_configurations().service_ids(&owned.id).send())
        .await?;
    ec2::settle_items(&DELETE, reply.as_ref().map(|reply| reply.unsuccessful()))
}
