use crate::aws::prelude::*;

pub static KIND: Kind = Kind {
    takes: 20,
    prefix: Some("fsmt-"),
    taggable: false,
    ..Kind::new("mount-target", "efs", Role::Other, Found::Under(&file_system::KIND)).known_as("", "EFS::MountTarget")
}
.linking_to(&[(Relation::Needs, &subnet::KIND)]);

const GONE: &[&str] = &["MountTargetNotFound", "FileSystemNotFound"];
const LIST: Op = Op::new("elasticfilesystem", "DescribeMountTargets").gone(GONE);
const DELETE: Op = Op::new("elasticfilesystem", "DeleteMountTarget")
    .gone(&["MountTargetNotFound"])
    .blocked(&["DependencyTimeout", "IncorrectMountTargetState"]);

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, LIST];
    Deleter::new(&KIND, OPS, list, delete)
}

async fn list(aws: &Aws, query: &Query) -> Result<Vec<Resource>> {
    let request = || aws.efs().describe_mount_targets();
    let requests: Vec<_> = match query {
        Query::Under(systems) => systems.iter().map(|arn| request().file_system_id(last_part(arn))).collect(),
        Query::Ids(ids) => ids.iter().map(|id| request().mount_target_id(id)).collect(),
        _ => Vec::new(),
    };
    let targets =
        gather(requests, async |request| pages!(aws, LIST, request, mount_targets, set_marker, next_marker)).await?;
    Ok(targets
        .iter()
        .filter(|target| !ec2::is_state(Some(target.life_cycle_state()), &["deleted"]))
        .map(|target| {
            let mut resource = Resource {
                vpc: target.vpc_id.clone(),
                state: deleting_if(ec2::is_state(Some(target.life_cycle_state()), &["deleting"])),
                ..Resource::new(&KIND, target.mount_target_id())
            };
            resource.link(Relation::Exposes, &file_system::KIND, [target.file_system_id()]);
            resource.link(Relation::Needs, &subnet::KIND, [target.subnet_id()]);
            resource.link_from(Relation::DiesWith, &network_interface::KIND, target.network_interface_id());
            resource
        })
        .collect())
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DELETE, || aws.efs().delete_mount_target().mount_target_id(&owned.id).send()).await
}
