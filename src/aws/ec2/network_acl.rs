use crate::aws::prelude::*;

pub static KIND: Kind = Kind::ec2("network-acl", "acl-", Role::Network, Found::InVpc)
    .known_as("ec2:network-acl", "EC2::NetworkAcl")
    .linked_from(&[&subnet::KIND]);

const LIST: Op = Op::new("ec2", "DescribeNetworkAcls");
const DELETE: Op = Op::new("ec2", "DeleteNetworkAcl").gone(&["InvalidNetworkAclID.NotFound"]).blocked(DEPENDENCY);

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, LIST];
    Deleter::new(&KIND, OPS, list, delete)
}

async fn list(aws: &Aws, query: &Query) -> Result<Vec<Resource>> {
    let filters = ec2::by_vpc_or_all(query);
    Ok(ec2_list!(aws, LIST, filters, aws.ec2().describe_network_acls().max_results(1000), network_acls)?
        .map(|acl| {
            let mut resource = ec2::record(&KIND, acl.network_acl_id(), acl.vpc_id(), acl.tags());
            resource.built_in = acl.is_default() == Some(true);
            if !resource.built_in {
                resource.link_from(
                    Relation::Needs,
                    &subnet::KIND,
                    acl.associations().iter().filter_map(|association| association.subnet_id()),
                );
            }
            resource
        })
        .collect())
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DELETE, || aws.ec2().delete_network_acl().network_acl_id(&owned.id).send()).await
}
