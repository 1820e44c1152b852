use crate::aws::prelude::*;

pub static KIND: Kind = Kind::ec2("placement-group", "pg-", Role::Other, Found::ByTag)
    .known_as("ec2:placement-group", "EC2::PlacementGroup");

const LIST: Op = Op::new("ec2", "DescribePlacementGroups");
const DELETE: Op = Op::new("ec2", "DeletePlacementGroup")
    .gone(&["InvalidPlacementGroup.Unknown"])
    .blocked(&["InvalidPlacementGroup.InUse"]);

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, LIST];
    Deleter::new(&KIND, OPS, list, delete)
}

async fn list(aws: &Aws, _: &Query) -> Result<Vec<Resource>> {
    let reply = aws.call(&LIST, || aws.ec2().describe_placement_groups().send()).await?;
    let living = reply
        .iter()
        .flat_map(|reply| reply.placement_groups())
        .filter(|group| !ec2::is_state(group.state(), &["deleted"]));
    Ok(living
        .map(|group| {
            let mut resource = Resource {
                name: group.group_name.clone(),
                aliases: vec![text(group.group_name())],
                state: deleting_if(ec2::is_state(group.state(), &["deleting"])),
                ..ec2::record(&KIND, group.group_id(), None, group.tags())
            };
            ec2::note_operator(aws, &mut resource, group.operator());
            resource
        })
        .collect())
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DELETE, || aws.ec2().delete_placement_group().group_name(owned.api_name()).send()).await
}
