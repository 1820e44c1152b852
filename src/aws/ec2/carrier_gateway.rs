use crate::aws::prelude::*;

pub static KIND: Kind = Kind::ec2("carrier-gateway", "cagw-", Role::Network, Found::InVpc)
    .known_as("ec2:carrier-gateway", "EC2::CarrierGateway");

/// Regions without Wavelength zones do not know the call.
const LIST: Op = Op::new("ec2", "DescribeCarrierGateways").gone(&["UnsupportedOperation", "InvalidAction"]);
const DELETE: Op =
    Op::new("ec2", "DeleteCarrierGateway").gone(&["InvalidCarrierGatewayID.NotFound"]).blocked(DEPENDENCY);

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, LIST];
    Deleter::new(&KIND, OPS, list, delete).probing(probe)
}

async fn list(aws: &Aws, _: &Query) -> Result<Vec<Resource>> {
    let gateways = pages!(aws, LIST, aws.ec2().describe_carrier_gateways().max_results(1000), carrier_gateways)?;
    let living = gateways.iter().filter(|gateway| !ec2::is_state(gateway.state(), &["deleted"]));
    Ok(living
        .map(|gateway| Resource {
            state: deleting_if(ec2::is_state(gateway.state(), &["deleting"])),
            ..ec2::record(&KIND, gateway.carrier_gateway_id(), gateway.vpc_id(), gateway.tags())
        })
        .collect())
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DELETE, || aws.ec2().delete_carrier_gateway().carrier_gateway_id(&owned.id).send()).await
}

async fn probe(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DELETE, || aws.ec2().delete_carrier_gateway().carrier_gateway_id(&owned.id).dry_run(true).send()).await
}
