//! A VPN gateway is detached from our VPC. The gateway itself goes only if it is marked or named.

use crate::aws::prelude::*;

pub static KIND: Kind = Kind {
    takes: 30,
    outlives_vpc: true,
    ..Kind::ec2("vpn-gateway-attachment", "vgw-", Role::Network, Found::InVpc)
        .known_as("ec2:vpn-gateway", "EC2::VPNGateway")
};

const GONE: &str = "InvalidVpnGatewayID.NotFound";
const LIST: Op = Op::new("ec2", "DescribeVpnGateways");
const DETACH: Op = Op::new("ec2", "DetachVpnGateway")
    .gone(&["InvalidVpnGatewayAttachment.NotFound", GONE])
    .blocked(&["IncorrectState"]);
const DELETE: Op = Op::new("ec2", "DeleteVpnGateway").gone(&[GONE]).blocked(&["IncorrectState"]);

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DETACH, DELETE, LIST];
    Deleter::new(&KIND, OPS, list, delete)
}

async fn list(aws: &Aws, _: &Query) -> Result<Vec<Resource>> {
    let reply = aws.call(&LIST, || aws.ec2().describe_vpn_gateways().send()).await?;
    let living = reply
        .iter()
        .flat_map(|reply| reply.vpn_gateways())
        .filter(|gateway| !ec2::is_state(gateway.state(), &["deleted"]));
    Ok(living
        .map(|gateway| {
            let attachment =
                gateway.vpc_attachments().iter().find(|attachment| !ec2::is_state(attachment.state(), &["detached"]));
            let mut resource = ec2::record(
                &KIND,
                gateway.vpn_gateway_id(),
                attachment.and_then(|attachment| attachment.vpc_id()),
                gateway.tags(),
            );
            let leaving = ec2::is_state(attachment.and_then(|attachment| attachment.state()), &["detaching"]);
            resource.state = deleting_if(leaving || ec2::is_state(gateway.state(), &["deleting"]));
            resource
        })
        .collect())
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    match &owned.vpc {
        Some(vpc) => {
            aws.change(&DETACH, || aws.ec2().detach_vpn_gateway().vpn_gateway_id(&owned.id).vpc_id(vpc).send()).await
        }
        None => aws.change(&DELETE, || aws.ec2().delete_vpn_gateway().vpn_gateway_id(&owned.id).send()).await,
    }
}
