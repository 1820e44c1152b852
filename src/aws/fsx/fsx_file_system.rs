//! Read only where a network interface or the tag search leads to one, so an account without FSx needs no right to it.

use aws_sdk_fsx::types::FileSystem;

use crate::aws::prelude::*;

pub static KIND: Kind = Kind {
    takes: 300,
    ..Kind::new("fsx-file-system", "fsx", Role::Other, Found::ByTag).known_as("fsx:file-system", "FSx::FileSystem")
};

const GONE: &[&str] = &["FileSystemNotFound"];
const LIST: Op = Op::new("fsx", "DescribeFileSystems").gone(GONE);
const DELETE: Op =
    Op::new("fsx", "DeleteFileSystem").gone(GONE).blocked(&["BadRequest: creating", "BadRequest: updating"]);

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, LIST];
    Deleter::new(&KIND, OPS, list, delete)
}

fn record(aws: &Aws, system: &FileSystem) -> Resource {
    let id = text(system.file_system_id());
    let mut resource = Resource {
        vpc: system.vpc_id.clone(),
        tags: tags!(system.tags()),
        state: deleting_if(ec2::is_state(system.lifecycle(), &["DELETING"])),
        created: time(system.creation_time()),
        data: Some(Data::Live),
        monthly_usd: f64::from(system.storage_capacity().unwrap_or(0)) * prices::FSX_GB,
        ..Resource::named(&KIND, aws.arn("fsx", &format!("file-system/{id}")), &id)
    };
    let by_driver = ["CSIVolumeName", "fsx.openzfs.csi.aws.com/cluster"].iter().any(|key| resource.tag(key).is_some());
    resource.kubernetes_sign = by_driver.then_some("the FSx CSI driver's tag");
    resource.link_from(Relation::DiesWith, &network_interface::KIND, system.network_interface_ids());
    ec2::note_owner(aws, &mut resource, system.owner_id());
    resource
}

async fn list(aws: &Aws, query: &Query) -> Result<Vec<Resource>> {
    // One unknown id fails a call for several.
    let wanted = match query {
        Query::Ids(ids) => ids.iter().map(|id| Some(vec![last_part(id).to_owned()])).collect(),
        _ => vec![None],
    };
    let describe =
        async |ids| pages!(aws, LIST, aws.fsx().describe_file_systems().set_file_system_ids(ids), file_systems);
    Ok(gather(wanted, describe).await?.iter().map(|system| record(aws, system)).collect())
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    send!(aws, DELETE, aws.fsx().delete_file_system().file_system_id(owned.api_name()))
}
