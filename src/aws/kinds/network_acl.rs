use super::prelude::*;

pub static KIND: Kind =
    Kind::ec2("network-acl", "acl-", Role::Network, Found::InVpc).known_as("ec2:network-acl", "EC2::NetworkAcl");

const LIST: Op = Op::new("ec2", "DescribeNetworkAcls");
const DELETE: Op = Op::new("ec2", "DeleteNetworkAcl").gone(&["InvalidNetworkAclID.NotFound"]).blocked(DEPENDENCY);

pub struct Api;

#[async_trait(?Send)]
impl Driver for Api {
    fn ops(&self) -> &'static [Op] {
        &[DELETE, LIST]
    }

    async fn list(&self, aws: &Aws, query: &Query) -> Result<Vec<Resource>> {
        let filters = ec2::by_vpc_or_all(query);
        Ok(ec2_list!(aws, LIST, filters, aws.ec2().describe_network_acls().max_results(1000), network_acls)?
            .map(|acl| {
                let mut resource = ec2::record(&KIND, acl.network_acl_id(), acl.vpc_id(), acl.tags());
                resource.built_in = acl.is_default() == Some(true);
                if !resource.built_in {
                    resource.link_from(
                        Tie::Needs,
                        &subnet::KIND,
                        acl.associations().iter().filter_map(|association| association.subnet_id()),
                    );
                }
                resource
            })
            .collect())
    }

    async fn delete(&self, aws: &Aws, owned: &Owned) -> Result<Reply> {
        aws.change(&DELETE, || aws.ec2().delete_network_acl().network_acl_id(&owned.id).send()).await
    }
}
