use crate::aws::prelude::*;

pub static KIND: Kind = Kind {
    takes: 5,
    ..Kind::ec2("peering", "pcx-", Role::Uplink, Found::InVpc)
        .known_as("ec2:vpc-peering-connection", "EC2::VPCPeeringConnection")
}
.linking_to(&[(Relation::Needs, &vpc::KIND)]);

const LIST: Op = Op::new("ec2", "DescribeVpcPeeringConnections");
const DELETE: Op = Op::new("ec2", "DeleteVpcPeeringConnection")
    .gone(&["InvalidVpcPeeringConnectionID.NotFound", "InvalidStateTransition: to deleting"]);

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, LIST];
    Deleter::new(&KIND, OPS, list, delete).probing(probe)
}

async fn list(aws: &Aws, _: &Query) -> Result<Vec<Resource>> {
    let peerings =
        pages!(aws, LIST, aws.ec2().describe_vpc_peering_connections().max_results(1000), vpc_peering_connections)?;
    Ok(peerings
        .iter()
        .filter_map(|peering| {
            let status = peering.status().and_then(|status| status.code());
            let mut resource = ec2::record(&KIND, peering.vpc_peering_connection_id(), None, peering.tags());
            resource.state = deleting_if(ec2::is_state(status, &["deleting"]));
            let sides = [peering.requester_vpc_info(), peering.accepter_vpc_info()];
            resource.link(Relation::Needs, &vpc::KIND, sides.into_iter().filter_map(|side| side?.vpc_id()));
            // Anyone can request one. It connects nothing, and only its requester can delete it.
            let by_a_stranger = peering
                .requester_vpc_info()
                .and_then(|side| side.owner_id())
                .is_some_and(|owner| owner != aws.account.id);
            let is_only_asked_for =
                by_a_stranger && ec2::is_state(status, &["initiating-request", "pending-acceptance"]);
            (!is_only_asked_for && !ec2::is_state(status, &["deleted", "rejected", "failed", "expired"]))
                .then_some(resource)
        })
        .collect())
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DELETE, || aws.ec2().delete_vpc_peering_connection().vpc_peering_connection_id(&owned.id).send()).await
}

async fn probe(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DELETE, || {
        aws.ec2().delete_vpc_peering_connection().vpc_peering_connection_id(&owned.id).dry_run(true).send()
    })
    .await
}
