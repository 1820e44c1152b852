use super::prelude::*;

pub static KIND: Kind = Kind {
    takes: 10,
    ..Kind::new("file-system", "efs", Role::Other, Found::Listed)
        .known_as("elasticfilesystem:file-system", "EFS::FileSystem")
};

const LIST: Op = Op::new("elasticfilesystem", "DescribeFileSystems");
const DELETE: Op =
    Op::new("elasticfilesystem", "DeleteFileSystem").gone(&["FileSystemNotFound"]).blocked(&["FileSystemInUse"]);

pub struct Api;

#[async_trait(?Send)]
impl Driver for Api {
    fn ops(&self) -> &'static [Op] {
        &[DELETE, LIST]
    }

    async fn list(&self, aws: &Aws, _: &Query) -> Result<Vec<Resource>> {
        let systems =
            pages!(aws, LIST, aws.efs().describe_file_systems().max_items(100), file_systems, set_marker, next_marker)?;
        Ok(systems
            .iter()
            .filter(|system| !ec2::is_state(Some(system.life_cycle_state()), &["deleted"]))
            .map(|system| {
                let mut resource = Resource {
                    aliases: vec![system.file_system_id().to_owned()],
                    name: Some(
                        system.name().filter(|name| !name.is_empty()).unwrap_or(system.file_system_id()).to_owned(),
                    ),
                    tags: tags!(system.tags()),
                    state: deleting_if(ec2::is_state(Some(system.life_cycle_state()), &["deleting"])),
                    created: time(system.creation_time()),
                    data: Some(Data::Live),
                    ..Resource::new(
                        &KIND,
                        aws.arn("elasticfilesystem", &format!("file-system/{}", system.file_system_id())),
                    )
                };
                resource.link(Tie::Needs, &kms_key::KIND, system.kms_key_id());
                resource
            })
            .collect())
    }

    async fn delete(&self, aws: &Aws, owned: &Owned) -> Result<Reply> {
        aws.change(&DELETE, || aws.efs().delete_file_system().file_system_id(last_part(&owned.id)).send()).await
    }
}
