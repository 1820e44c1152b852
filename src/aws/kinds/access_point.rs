use super::prelude::*;

pub static KIND: Kind = Kind::new("access-point", "efs", Role::Other, Found::Listed)
    .known_as("elasticfilesystem:access-point", "EFS::AccessPoint");

const LIST: Op = Op::new("elasticfilesystem", "DescribeAccessPoints");
const DELETE: Op = Op::new("elasticfilesystem", "DeleteAccessPoint").gone(&["AccessPointNotFound"]);

pub struct Api;

#[async_trait(?Send)]
impl Driver for Api {
    fn ops(&self) -> &'static [Op] {
        &[DELETE, LIST]
    }

    async fn list(&self, aws: &Aws, _: &Query) -> Result<Vec<Resource>> {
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
                resource.link(Tie::ChildOf, &file_system::KIND, point.file_system_id());
                resource
            })
            .collect())
    }

    async fn delete(&self, aws: &Aws, owned: &Owned) -> Result<Reply> {
        aws.change(&DELETE, || aws.efs().delete_access_point().access_point_id(owned.api_name()).send()).await
    }
}
