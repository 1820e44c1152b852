use crate::aws::prelude::*;

pub static KIND: Kind = Kind::ec2("egress-only-gateway", "eigw-", Role::Network, Found::InVpc)
    .known_as("ec2:egress-only-internet-gateway", "EC2::EgressOnlyInternetGateway");

const LIST: Op = Op::new("ec2", "DescribeEgressOnlyInternetGateways");
const DELETE: Op = Op::new("ec2", "DeleteEgressOnlyInternetGateway")
    .gone(&[
        "InvalidGatewayID.NotFound",
        "InvalidEgressOnlyInternetGatewayId.NotFound",
        "InvalidEgressOnlyInternetGatewayID.NotFound",
    ])
    .blocked(DEPENDENCY);

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, LIST];
    Deleter::new(&KIND, OPS, list, delete).probing(probe)
}

async fn list(aws: &Aws, _: &Query) -> Result<Vec<Resource>> {
    // It has no filter by VPC.
    let request = aws.ec2().describe_egress_only_internet_gateways().max_results(255);
    Ok(pages!(aws, LIST, request, egress_only_internet_gateways)?
        .iter()
        .map(|gateway| {
            let vpc = gateway.attachments().first().and_then(|attachment| attachment.vpc_id());
            ec2::record(&KIND, gateway.egress_only_internet_gateway_id(), vpc, gateway.tags())
        })
        .collect())
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DELETE, || {
        aws.ec2().delete_egress_only_internet_gateway().egress_only_internet_gateway_id(&owned.id).send()
    })
    .await
}

async fn probe(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DELETE, || {
        aws.ec2().delete_egress_only_internet_gateway().egress_only_internet_gateway_id(&owned.id).dry_run(true).send()
    })
    .await
}
