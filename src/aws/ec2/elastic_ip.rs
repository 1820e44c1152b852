use crate::aws::prelude::*;

/// It tells of a NAT gateway or a balancer by their interfaces.
pub static KIND: Kind = Kind::ec2("elastic-ip", "eipalloc-", Role::Attachable, Found::ByTag)
    .known_as("ec2:elastic-ip", "EC2::EIP")
    .linked_from(&[&network_interface::KIND, &instance::KIND, &nat_gateway::KIND, &load_balancer::KIND]);

const LIST: Op = Op::new("ec2", "DescribeAddresses");
/// The last two are what a NAT gateway's address answers, even for a while after the gateway is gone.
const RELEASE: Op = Op::new("ec2", "ReleaseAddress").gone(&["InvalidAllocationID.NotFound"]).blocked(&[
    "InvalidIPAddress.InUse",
    "AuthFailure",
    "InvalidNetworkInterfaceID.NotFound",
]);

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[RELEASE, LIST];
    Deleter::new(&KIND, OPS, list, delete)
}

async fn list(aws: &Aws, query: &Query) -> Result<Vec<Resource>> {
    let (mut found, all) = (Vec::new(), everything());
    // A stack knows its address by the address itself.
    let by_address = matches!(query, Query::Ids(ids) if !ids.iter().all(|id| KIND.has_id(id)));
    for filters in ec2::filters(if by_address { &all } else { query }, "allocation-id", "") {
        let reply = aws.call(&LIST, || aws.ec2().describe_addresses().set_filters(filters.clone()).send()).await?;
        // A service's own address comes and goes with its balancer, database or gateway.
        for address in reply
            .iter()
            .flat_map(|reply| reply.addresses())
            .filter(|it| it.service_managed().is_none_or(|service| service.as_str().is_empty()))
        {
            let mut resource = ec2::record(&KIND, address.allocation_id(), None, address.tags());
            resource.aliases.extend(address.public_ip.clone());
            // An address in a Local Zone is not found without it.
            resource.detail = Detail::Address { border_group: address.network_border_group.clone() };
            resource.monthly_usd = prices::PUBLIC_ADDRESS;
            resource.link_from(Relation::Needs, &network_interface::KIND, address.network_interface_id());
            resource.link_from(Relation::Needs, &instance::KIND, address.instance_id());
            found.push(resource);
        }
    }
    Ok(found)
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    let Detail::Address { border_group } = &owned.detail else { return Err(unsupported(&KIND, "release")) };
    let request = aws.ec2().release_address().allocation_id(&owned.id).set_network_border_group(border_group.clone());
    aws.change(&RELEASE, || request.clone().send()).await
}
