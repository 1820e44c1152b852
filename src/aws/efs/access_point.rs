use crate::aws::prelude::*;

pub static KIND: Kind = Kind::new("access-point", "efs", Role::Other, Found::Listed)
    .known_as("elasticfilesystem:access-point", "EFS::AccessPoint")
    .linking_to(&[(Relation::ChildOf, &file_system::KIND)]);

const LIST: Op = Op::new("elasticfilesystem", "DescribeAccessPoints");
const DELETE: Op = Op::new("elasticfilesystem", "DeleteAccessPoint").gone(&["AccessPointNotFound"]);

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, LIST];
    Deleter::new(&KIND, OPS, list, delete)
}

async fn list(aws: &Aws, _: &Query) -> Result<Vec<Resource>> {
    let points = pages!(aws, LIST, aws.efs().describe_access_points().max_results(100), access_points)?;
    Ok(points
        .iter()
        .filter(|point| !ec2::is_state(point.life_cycle_state(), &["deleted"]))
        .map(|point| {
            let mut resource = Resource {
                tags: tags!(point.tags()),
                state: deleting_if(ec2::is_state(point.life_cycle_state(), &["deleting"])),
                ..Resource::named(&KIND, text(point.access_point_arn()), &text(point.access_point_id()))
            };
            resource.link(Relation::ChildOf, &file_system::KIND, point.file_system_id());
            resource
        })
        .collect())
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DELETE, || aws.efs().delete_access_point().access_point_id(owned.api_name()).send()).await
}
