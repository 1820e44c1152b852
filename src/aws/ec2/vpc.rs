use crate::aws::prelude::*;

pub static KIND: Kind = Kind::ec2("vpc", "vpc-", Role::Vpc, Found::InVpc)
    .known_as("ec2:vpc", "EC2::VPC")
    .linking_to(&[(Relation::Needs, &dhcp_options::KIND)]);

const LIST: Op = Op::new("ec2", "DescribeVpcs");
const DELETE: Op = Op::new("ec2", "DeleteVpc").gone(&["InvalidVpcID.NotFound"]).blocked(DEPENDENCY);

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, LIST];
    Deleter::new(&KIND, OPS, list, delete)
}

async fn list(aws: &Aws, query: &Query) -> Result<Vec<Resource>> {
    let filters = ec2::filters(query, "vpc-id", "vpc-id");
    let vpcs = ec2_list!(aws, LIST, filters, aws.ec2().describe_vpcs().max_results(1000), vpcs)?;
    Ok(vpcs
        .map(|vpc| {
            let mut resource = ec2::record(&KIND, vpc.vpc_id(), vpc.vpc_id(), vpc.tags());
            resource.untouchable = (vpc.is_default() == Some(true)).then_some(Untouchable::DefaultVpc);
            ec2::note_owner(aws, &mut resource, vpc.owner_id());
            let v4 = vpc.cidr_block_association_set().iter().filter_map(|it| it.cidr_block()).chain(vpc.cidr_block());
            let v6 = vpc.ipv6_cidr_block_association_set().iter().filter_map(|it| it.ipv6_cidr_block());
            resource.detail = Detail::Vpc { ranges: v4.chain(v6).filter_map(|range| range.parse().ok()).collect() };
            resource.link(Relation::Needs, &dhcp_options::KIND, vpc.dhcp_options_id().filter(|id| *id != "default"));
            resource
        })
        .collect())
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DELETE, || aws.ec2().delete_vpc().vpc_id(&owned.id).send()).await
}
