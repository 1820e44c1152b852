use crate::aws::prelude::*;

pub static KIND: Kind =
    Kind::ec2("dhcp-options", "dopt-", Role::Other, Found::ByTag).known_as("ec2:dhcp-options", "EC2::DHCPOptions");

const LIST: Op = Op::new("ec2", "DescribeDhcpOptions");
const DELETE: Op = Op::new("ec2", "DeleteDhcpOptions")
    .gone(&["InvalidDhcpOptionID.NotFound", "InvalidDhcpOptionsID.NotFound"])
    .blocked(DEPENDENCY);

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, LIST];
    Deleter::new(&KIND, OPS, list, delete)
}

async fn list(aws: &Aws, query: &Query) -> Result<Vec<Resource>> {
    let filters = ec2::filters(query, "dhcp-options-id", "");
    let sets = ec2_list!(aws, LIST, filters, aws.ec2().describe_dhcp_options().max_results(1000), dhcp_options)?;
    Ok(sets.map(|set| ec2::record(&KIND, set.dhcp_options_id(), None, set.tags())).collect())
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DELETE, || aws.ec2().delete_dhcp_options().dhcp_options_id(&owned.id).send()).await
}
