use crate::aws::prelude::*;

pub static KIND: Kind = Kind {
    takes: 10,
    ..Kind::new("file-system", "efs", Role::Other, Found::Listed)
        .known_as("elasticfilesystem:file-system", "EFS::FileSystem")
}
.linking_to(&[(Relation::Needs, &kms_key::KIND)]);

const LIST: Op = Op::new("elasticfilesystem", "DescribeFileSystems");
const READ_REPLICATION: Op = Op::new("elasticfilesystem", "DescribeReplicationConfigurations")
    .gone(&["ReplicationNotFound", "FileSystemNotFound"]);
const DELETE: Op =
    Op::new("elasticfilesystem", "DeleteFileSystem").gone(&["FileSystemNotFound"]).blocked(&["FileSystemInUse"]);

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, LIST, READ_REPLICATION];
    Deleter::new(&KIND, OPS, list, delete).inspecting(inspect)
}

async fn list(aws: &Aws, _: &Query) -> Result<Vec<Resource>> {
    let systems =
        pages!(aws, LIST, aws.efs().describe_file_systems().max_items(100), file_systems, set_marker, next_marker)?;
    Ok(systems
        .iter()
        .filter(|system| !ec2::is_state(Some(system.life_cycle_state()), &["deleted"]))
        .map(|system| {
            let mut resource = Resource {
                aliases: vec![system.file_system_id().to_owned()],
                name: Some(system.name().filter(|name| !name.is_empty()).unwrap_or(system.file_system_id()).to_owned()),
                tags: tags!(system.tags()),
                state: deleting_if(ec2::is_state(Some(system.life_cycle_state()), &["deleting"])),
                created: time(system.creation_time()),
                data: Some(Data::Live),
                ..Resource::new(
                    &KIND,
                    aws.arn("elasticfilesystem", &format!("file-system/{}", system.file_system_id())),
                )
            };
            resource.link(Relation::Needs, &kms_key::KIND, system.kms_key_id());
            resource
        })
        .collect())
}

/// One that is replicated is refused as in use for good.
async fn inspect(aws: &Aws, mut resource: Resource) -> Result<Vec<Resource>> {
    let request = aws.efs().describe_replication_configurations().file_system_id(last_part(&resource.id));
    let reply = aws.call(&READ_REPLICATION, || request.clone().send()).await?;
    let copies = reply.iter().flat_map(|reply| reply.replications()).flat_map(|it| it.destinations());
    let regions: Vec<String> = copies.map(|copy| copy.region().to_owned()).collect();
    resource.hindrance =
        reply.is_some_and(|it| !it.replications().is_empty()).then_some(Hindrance::Replicated(regions));
    Ok(vec![resource])
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DELETE, || aws.efs().delete_file_system().file_system_id(last_part(&owned.id)).send()).await
}
