use crate::aws::prelude::*;

pub static KIND: Kind = Kind::ec2("dedicated-host", "h-", Role::Other, Found::ByTag)
    .known_as("ec2:dedicated-host", "EC2::Host")
    .linked_from(&[&instance::KIND]);

const LIST: Op = Op::new("ec2", "DescribeHosts");
const RELEASE: Op = Op::new("ec2", "ReleaseHosts")
    .gone(&["InvalidHostID.NotFound", "InvalidHostId.NotFound", "Client.InvalidHostID.NotFound"])
    .blocked(&["Client.InvalidHost.Occupied"]);

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[RELEASE, LIST];
    Deleter::new(&KIND, OPS, list, delete)
}

async fn list(aws: &Aws, _: &Query) -> Result<Vec<Resource>> {
    let hosts = pages!(aws, LIST, aws.ec2().describe_hosts().max_results(500), hosts)?;
    Ok(hosts
        .iter()
        .filter(|host| !ec2::is_state(host.state(), &["released", "released-permanent-failure"]))
        .map(|host| {
            let mut resource = ec2::record(&KIND, host.host_id(), None, host.tags());
            resource.created = time(host.allocation_time());
            resource.link_from(
                Relation::Needs,
                &instance::KIND,
                host.instances().iter().filter_map(|guest| guest.instance_id()),
            );
            resource
        })
        .collect())
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    let reply = aws.call(&RELEASE, || aws.ec2().release_hosts().host_ids(&owned.id).send()).await?;
    ec2::settle_items(&RELEASE, reply.as_ref().map(|reply| reply.unsuccessful()))
}
