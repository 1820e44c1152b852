use aws_sdk_ec2::types::{Route, RouteTable};

use crate::aws::prelude::*;

pub static KIND: Kind = Kind::ec2("route-table", "rtb-", Role::Network, Found::InVpc)
    .known_as("ec2:route-table", "EC2::RouteTable")
    .linking_to(&[(Relation::Needs, &vpc_endpoint::KIND)])
    .linked_from(&[&subnet::KIND]);

const GONE: &str = "InvalidRouteTableID.NotFound";
const LIST: Op = Op::new("ec2", "DescribeRouteTables");
const DISASSOCIATE: Op = Op::new("ec2", "DisassociateRouteTable").gone(&["InvalidAssociationID.NotFound"]);
const DELETE: Op = Op::new("ec2", "DeleteRouteTable").gone(&[GONE]).blocked(DEPENDENCY);
const DELETE_ROUTE: Op = Op::new("ec2", "DeleteRoute").gone(&["InvalidRoute.NotFound", GONE]);

async fn describe(aws: &Aws, query: &Query) -> Result<impl Iterator<Item = RouteTable> + use<>> {
    let filters = ec2::filters(query, "route-table-id", "vpc-id");
    ec2_list!(aws, LIST, filters, aws.ec2().describe_route_tables().max_results(100), route_tables)
}

fn target_of(route: &Route) -> Option<&str> {
    let gateways = [
        route.gateway_id(),
        route.nat_gateway_id(),
        route.egress_only_internet_gateway_id(),
        route.carrier_gateway_id(),
    ];
    let others = [route.vpc_peering_connection_id(), route.network_interface_id()];
    let propagated = ec2::is_state(route.origin(), &["EnableVgwRoutePropagation"]);
    gateways.into_iter().chain(others).flatten().find(|target| !target.is_empty() && !propagated)
}

fn record(table: &RouteTable) -> Resource {
    let mut resource = ec2::record(&KIND, table.route_table_id(), table.vpc_id(), table.tags());
    resource.built_in = table.associations().iter().any(|association| association.main() == Some(true));
    resource.link_from(
        Relation::Needs,
        &subnet::KIND,
        table.associations().iter().filter_map(|association| association.subnet_id()),
    );
    let associations = table.associations().iter().filter_map(|it| it.route_table_association_id.clone()).collect();
    let is_default = |route: &&Route| {
        route.destination_cidr_block() == Some("0.0.0.0/0") || route.destination_ipv6_cidr_block() == Some("::/0")
    };
    let ways_out = table.routes().iter().filter(is_default).filter_map(target_of).map(str::to_owned).collect();
    resource.detail = Detail::RouteTable { associations, ways_out };
    let gateways = table.routes().iter().filter_map(|route| route.transit_gateway_id()).filter(|id| !id.is_empty());
    let attachments = gateways.map(|gateway| transit_gateway_attachment::alias(gateway, &text(table.vpc_id())));
    resource.link(Relation::RoutesTo, &transit_gateway_attachment::KIND, attachments);
    for route in table.routes() {
        let Some((kind, target)) = target_of(route).and_then(|target| Some((of_id(target)?, target))) else { continue };
        if *kind != vpc_endpoint::KIND {
            resource.link(Relation::RoutesTo, kind, [target]);
        } else if route.destination_prefix_list_id().is_none() {
            // A Gateway Load Balancer endpoint cannot go while a route leads to it.
            resource.link(Relation::Needs, kind, [target]);
        }
    }
    resource
}

/// Reads the table afresh, so that a route which now leads elsewhere is left alone.
pub async fn remove_routes(aws: &Aws, table: &Resource, target: &Owned) -> Result<Reply> {
    let mut reply = Reply::AlreadyGone;
    for fresh in describe(aws, &Query::Ids(vec![table.id.clone()]))
        .await?
        .filter(|fresh| fresh.route_table_id() == Some(&table.id))
    {
        for route in fresh.routes().iter().filter(|route| target_of(route) == Some(&target.id)) {
            let request = aws
                .ec2()
                .delete_route()
                .route_table_id(&table.id)
                .set_destination_cidr_block(route.destination_cidr_block.clone())
                .set_destination_ipv6_cidr_block(route.destination_ipv6_cidr_block.clone())
                .set_destination_prefix_list_id(route.destination_prefix_list_id.clone());
            reply = aws.change(&DELETE_ROUTE, || request.clone().send()).await?;
        }
    }
    Ok(reply)
}

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, DISASSOCIATE, DELETE_ROUTE, LIST];
    Deleter::new(&KIND, OPS, list, delete)
}

async fn list(aws: &Aws, query: &Query) -> Result<Vec<Resource>> {
    Ok(describe(aws, query).await?.map(|table| record(&table)).collect())
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    let delete = || aws.change(&DELETE, || aws.ec2().delete_route_table().route_table_id(&owned.id).send());
    let Detail::RouteTable { associations, .. } = &owned.detail else { return delete().await };
    // Its subnets have gone first and taken their associations along, so this is seldom needed.
    match delete().await {
        Err(failure) if failure.class == Class::Blocked && !associations.is_empty() => {
            for association in associations {
                aws.change(&DISASSOCIATE, || aws.ec2().disassociate_route_table().association_id(association).send())
                    .await?;
            }
            delete().await
        }
        result => result,
    }
}
