use super::prelude::*;

pub static KIND: Kind = Kind {
    takes: 40,
    batch: 25,
    ..Kind::ec2("vpc-endpoint", "vpce-", Role::Network, Found::InVpc).known_as("ec2:vpc-endpoint", "EC2::VPCEndpoint")
};

const LIST: Op = Op::new("ec2", "DescribeVpcEndpoints");
const DELETE: Op = Op::new("ec2", "DeleteVpcEndpoints")
    .gone(&["InvalidVpcEndpoint.NotFound", "InvalidVpcEndpointId.NotFound"])
    .blocked(&["DependencyViolation", "InvalidParameter: route"]);
/// "Not found" for a whole batch says nothing about its other members.
const DELETE_MANY: Op = Op::new("ec2", "DeleteVpcEndpoints");

async fn delete(aws: &Aws, op: &Op, ids: Vec<String>) -> Result<Reply> {
    let reply =
        aws.call(op, || aws.ec2().delete_vpc_endpoints().set_vpc_endpoint_ids(Some(ids.clone())).send()).await?;
    ec2::settle_items(&DELETE, reply.as_ref().map(|reply| reply.unsuccessful()))
}

pub struct Api;

#[async_trait(?Send)]
impl Driver for Api {
    fn ops(&self) -> &'static [Op] {
        &[DELETE, LIST]
    }

    async fn list(&self, aws: &Aws, query: &Query) -> Result<Vec<Resource>> {
        let filters = ec2::by_vpc_or_all(query);
        let endpoints =
            ec2_list!(aws, LIST, filters, aws.ec2().describe_vpc_endpoints().max_results(1000), vpc_endpoints)?;
        Ok(endpoints
            .filter(|endpoint| !ec2::is_state(endpoint.state(), &["deleted"]))
            .map(|endpoint| {
                let mut resource = ec2::record(&KIND, endpoint.vpc_endpoint_id(), endpoint.vpc_id(), endpoint.tags());
                resource.state = deleting_if(ec2::is_state(endpoint.state(), &["deleting"]));
                resource.created = time(endpoint.creation_timestamp());
                resource.monthly_usd = prices::ENDPOINT_IN_A_SUBNET * endpoint.subnet_ids().len() as f64;
                if endpoint.service_name().is_some_and(|service| service.contains(".guardduty-data")) {
                    resource.name = Some("GuardDuty's endpoint".to_owned());
                } else if endpoint.requester_managed() == Some(true) {
                    resource.keeper = Some(Keeper {
                        what: format!("the service behind {}", text(endpoint.service_name())),
                        may_leave: false,
                    });
                }
                resource.link(Tie::Needs, &subnet::KIND, endpoint.subnet_ids());
                resource.link(
                    Tie::Needs,
                    &security_group::KIND,
                    endpoint.groups().iter().filter_map(|group| group.group_id()),
                );
                resource.link_from(Tie::DiesWith, &network_interface::KIND, endpoint.network_interface_ids());
                resource.link_from(Tie::RoutesTo, &route_table::KIND, endpoint.route_table_ids());
                resource
            })
            .collect())
    }

    async fn delete(&self, aws: &Aws, owned: &Owned) -> Result<Reply> {
        delete(aws, &DELETE, vec![owned.id.clone()]).await
    }

    async fn delete_many(&self, aws: &Aws, batch: &[Owned]) -> Result<()> {
        delete(aws, &DELETE_MANY, ids_of(batch)).await.map(drop)
    }
}
