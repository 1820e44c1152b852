use crate::aws::prelude::*;

pub static KIND: Kind = Kind {
    takes: 40,
    ..Kind::ec2("vpc-endpoint", "vpce-", Role::Network, Found::InVpc).known_as("ec2:vpc-endpoint", "EC2::VPCEndpoint")
}
.linking_to(&[(Relation::Needs, &subnet::KIND), (Relation::Needs, &security_group::KIND)]);

const LIST: Op = Op::new("ec2", "DescribeVpcEndpoints");
const DELETE: Op = Op::new("ec2", "DeleteVpcEndpoints")
    .gone(&["InvalidVpcEndpoint.NotFound", "InvalidVpcEndpointId.NotFound"])
    .blocked(&["DependencyViolation", "InvalidParameter: route"]);
/// "Not found" for a whole batch says nothing about its other members.
const DELETE_MANY: Op = Op::new("ec2", "DeleteVpcEndpoints");

async fn delete_ids(aws: &Aws, op: &Op, ids: Vec<String>) -> Result<Reply> {
    let reply =
        aws.call(op, || aws.ec2().delete_vpc_endpoints().set_vpc_endpoint_ids(Some(ids.clone())).send()).await?;
    ec2::settle_items(&DELETE, reply.as_ref().map(|reply| reply.unsuccessful()))
}

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, LIST];
    Deleter::new(&KIND, OPS, list, delete).batching(25, delete_many)
}

async fn list(aws: &Aws, query: &Query) -> Result<Vec<Resource>> {
    let filters = ec2::by_vpc_or_all(query);
    let endpoints = ec2_list!(aws, LIST, filters, aws.ec2().describe_vpc_endpoints().max_results(1000), vpc_endpoints)?;
    Ok(endpoints
        .filter(|endpoint| !ec2::is_state(endpoint.state(), &["deleted"]))
        .map(|endpoint| {
            let mut resource = ec2::record(&KIND, endpoint.vpc_endpoint_id(), endpoint.vpc_id(), endpoint.tags());
            resource.state = deleting_if(ec2::is_state(endpoint.state(), &["deleting"]));
            resource.created = time(endpoint.creation_timestamp());
            resource.monthly_usd = prices::ENDPOINT_IN_A_SUBNET * endpoint.subnet_ids().len() as f64;
            if endpoint.private_dns_enabled() == Some(true) {
                resource.detail = Detail::EndpointWithPrivateDns;
            }
            if endpoint.service_name().is_some_and(|service| service.contains(".guardduty-data")) {
                resource.name = Some("GuardDuty's endpoint".to_owned());
            } else if endpoint.requester_managed() == Some(true) {
                resource.managed_by = Some(Manager {
                    is_unread: false,
                    removal: None,
                    name: format!("the service behind {}", text(endpoint.service_name())),
                    may_leave: false,
                });
            }
            resource.link(Relation::Needs, &subnet::KIND, endpoint.subnet_ids());
            resource.link(
                Relation::Needs,
                &security_group::KIND,
                endpoint.groups().iter().filter_map(|group| group.group_id()),
            );
            resource.link_from(Relation::DiesWith, &network_interface::KIND, endpoint.network_interface_ids());
            resource.link_from(Relation::RoutesTo, &route_table::KIND, endpoint.route_table_ids());
            resource
        })
        .collect())
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    delete_ids(aws, &DELETE, vec![owned.id.clone()]).await
}

async fn delete_many(aws: &Aws, batch: &[Owned]) -> Result<()> {
    delete_ids(aws, &DELETE_MANY, ids_of(batch)).await.map(drop)
}
