use crate::aws::prelude::*;

pub static KIND: Kind = Kind {
    takes: 60,
    ..Kind::ec2("nat-gateway", "nat-", Role::Network, Found::InVpc).known_as("ec2:natgateway", "EC2::NatGateway")
}
.linking_to(&[
    (Relation::Needs, &subnet::KIND),
    (Relation::Needs, &elastic_ip::KIND),
    (Relation::Needs, &internet_gateway::KIND),
]);

const LIST: Op = Op::new("ec2", "DescribeNatGateways");
const DELETE: Op = Op::new("ec2", "DeleteNatGateway").gone(&["NatGatewayNotFound", "InvalidNatGatewayID.NotFound"]);

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, LIST];
    Deleter::new(&KIND, OPS, list, delete).probing(probe)
}

async fn list(aws: &Aws, query: &Query) -> Result<Vec<Resource>> {
    let filters = ec2::filters(query, "nat-gateway-id", "vpc-id");
    let gateways =
        ec2_list!(aws, LIST, filters, aws.ec2().describe_nat_gateways().max_results(1000), nat_gateways, set_filter)?;
    Ok(gateways
        .filter(|gateway| !ec2::is_state(gateway.state(), &["deleted", "failed"]))
        .map(|gateway| {
            let mut resource = Resource {
                state: deleting_if(ec2::is_state(gateway.state(), &["deleting"])),
                created: time(gateway.create_time()),
                monthly_usd: prices::NAT_GATEWAY,
                ..ec2::record(&KIND, gateway.nat_gateway_id(), gateway.vpc_id(), gateway.tags())
            };
            resource.link(Relation::Needs, &subnet::KIND, gateway.subnet_id());
            // A regional gateway has a route table of its own.
            resource.link_from(Relation::DiesWith, &route_table::KIND, gateway.route_table_id());
            for address in gateway.nat_gateway_addresses() {
                resource.link(Relation::Needs, &elastic_ip::KIND, address.allocation_id());
                resource.link(
                    Relation::Needs,
                    &internet_gateway::KIND,
                    address.allocation_id().and(gateway.vpc_id()).map(internet_gateway::serving),
                );
                resource.link_from(Relation::DiesWith, &network_interface::KIND, address.network_interface_id());
            }
            resource
        })
        .collect())
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DELETE, || aws.ec2().delete_nat_gateway().nat_gateway_id(&owned.id).send()).await
}

async fn probe(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DELETE, || aws.ec2().delete_nat_gateway().nat_gateway_id(&owned.id).dry_run(true).send()).await
}
