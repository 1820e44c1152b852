use crate::aws::prelude::*;

pub static KIND: Kind =
    Kind::ec2("subnet", "subnet-", Role::Subnet, Found::InVpc).known_as("ec2:subnet", "EC2::Subnet");

const LIST: Op = Op::new("ec2", "DescribeSubnets");
const DELETE: Op =
    Op::new("ec2", "DeleteSubnet").gone(&["InvalidSubnetID.NotFound", "InvalidSubnetId.NotFound"]).blocked(DEPENDENCY);

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, LIST];
    Deleter::new(&KIND, OPS, list, delete)
}

async fn list(aws: &Aws, query: &Query) -> Result<Vec<Resource>> {
    let filters = ec2::filters(query, "subnet-id", "vpc-id");
    let subnets = ec2_list!(aws, LIST, filters, aws.ec2().describe_subnets().max_results(1000), subnets)?;
    Ok(subnets
        .map(|subnet| {
            let mut resource = ec2::record(&KIND, subnet.subnet_id(), subnet.vpc_id(), subnet.tags());
            resource.untouchable = (subnet.default_for_az() == Some(true)).then_some(Untouchable::DefaultSubnet);
            ec2::note_owner(aws, &mut resource, subnet.owner_id());
            resource
        })
        .collect())
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DELETE, || aws.ec2().delete_subnet().subnet_id(&owned.id).send()).await
}
