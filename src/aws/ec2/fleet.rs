use crate::aws::prelude::*;

pub static KIND: Kind = Kind::ec2("fleet", "fleet-", Role::Launcher, Found::ByTag)
    .known_as("ec2:fleet", "EC2::EC2Fleet")
    .linking_to(&[(Relation::Needs, &launch_template::KIND)]);

const LIST: Op = Op::new("ec2", "DescribeFleets");
const DELETE: Op = Op::new("ec2", "DeleteFleets")
    .gone(&["InvalidFleetId.NotFound", "fleetIdDoesNotExist"])
    .blocked(&["fleetNotInDeletableState"]);

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, LIST];
    Deleter::new(&KIND, OPS, list, delete)
}

async fn list(aws: &Aws, _: &Query) -> Result<Vec<Resource>> {
    let fleets = pages!(aws, LIST, aws.ec2().describe_fleets().max_results(1000), fleets)?;
    // An instant fleet, such as Karpenter's, launches once, and AWS forgets it after its instances.
    let launching = fleets.iter().filter(|fleet| {
        !ec2::is_state(fleet.r#type(), &["instant"])
            && ec2::is_state(fleet.fleet_state(), &["submitted", "active", "modifying"])
    });
    Ok(launching
        .map(|fleet| {
            let mut resource = ec2::record(&KIND, fleet.fleet_id(), None, fleet.tags());
            resource.created = time(fleet.create_time());
            let templates = fleet
                .launch_template_configs()
                .iter()
                .filter_map(|config| config.launch_template_specification()?.launch_template_id());
            resource.link(Relation::Needs, &launch_template::KIND, templates);
            resource
        })
        .collect())
}

/// Its instances are left to go singly, each under its own keep tag and protection.
async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    let reply =
        aws.call(&DELETE, || aws.ec2().delete_fleets().fleet_ids(&owned.id).terminate_instances(false).send()).await?;
    for error in reply.iter().flat_map(|reply| reply.unsuccessful_fleet_deletions()).filter_map(|item| item.error()) {
        DELETE.settle(Fault::new(error.code().map_or("", |code| code.as_str()), text(error.message())))?;
    }
    Ok(reply.into())
}
