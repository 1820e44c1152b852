use crate::aws::prelude::*;

pub static KIND: Kind = Kind {
    leaves_vpc_first: true,
    ..Kind::ec2("internet-gateway", "igw-", Role::Network, Found::InVpc)
        .known_as("ec2:internet-gateway", "EC2::InternetGateway")
};

const GONE: &str = "InvalidInternetGatewayID.NotFound";
const LIST: Op = Op::new("ec2", "DescribeInternetGateways");
const DETACH: Op = Op::new("ec2", "DetachInternetGateway").gone(&["Gateway.NotAttached", GONE]).blocked(DEPENDENCY);
const DELETE: Op = Op::new("ec2", "DeleteInternetGateway").gone(&[GONE]).blocked(DEPENDENCY);

/// The alias by which whatever has a public address refers to its VPC's gateway.
pub fn serving(vpc: &str) -> String {
    format!("gateway of {vpc}")
}

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, DETACH, LIST];
    Deleter::new(&KIND, OPS, list, delete).probing(probe)
}

async fn list(aws: &Aws, query: &Query) -> Result<Vec<Resource>> {
    let filters = ec2::filters(query, "internet-gateway-id", "attachment.vpc-id");
    let request = || aws.ec2().describe_internet_gateways().max_results(1000);
    Ok(ec2_list!(aws, LIST, filters, request(), internet_gateways)?
        .map(|gateway| {
            let vpc = gateway.attachments().first().and_then(|attachment| attachment.vpc_id());
            let mut resource = ec2::record(&KIND, gateway.internet_gateway_id(), vpc, gateway.tags());
            resource.aliases.extend(vpc.map(serving));
            resource
        })
        .collect())
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    if let Some(vpc) = &owned.vpc {
        aws.change(&DETACH, || aws.ec2().detach_internet_gateway().internet_gateway_id(&owned.id).vpc_id(vpc).send())
            .await?;
    }
    aws.change(&DELETE, || aws.ec2().delete_internet_gateway().internet_gateway_id(&owned.id).send()).await
}

async fn probe(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DELETE, || aws.ec2().delete_internet_gateway().internet_gateway_id(&owned.id).dry_run(true).send())
        .await
}
