//! Read only where a network interface or the tag search leads to one, so an account without FSx needs no right to it.

use aws_sdk_fsx::types::{FileSystem, FileSystemType};

use crate::aws::prelude::*;

pub static KIND: Kind = Kind {
    takes: 300,
    ..Kind::new("fsx-file-system", "fsx", Role::Other, Found::ByTag).known_as("fsx:file-system", "FSx::FileSystem")
};

const GONE: &[&str] = &["FileSystemNotFound"];
const LIST: Op = Op::new("fsx", "DescribeFileSystems").gone(GONE);
const READ_TAGS: Op = Op::new("fsx", "ListTagsForResource").gone(&["ResourceNotFound"]);
const DELETE: Op =
    Op::new("fsx", "DeleteFileSystem").gone(GONE).busy(&["BadRequest: creating", "BadRequest: updating"]);

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, LIST, READ_TAGS];
    Deleter::new(&KIND, OPS, list, delete)
}

/// Only Lustre goes with one call and leaves nothing. The other types have volumes, and may take a final backup.
fn is_lustre(system: &FileSystem) -> bool {
    system.file_system_type().is_none_or(|it| *it == FileSystemType::Lustre)
}

/// An OpenZFS file system is described without its tags.
async fn with_tags(aws: &Aws, system: &FileSystem) -> WithTags {
    let mut resource = record(aws, system);
    let mut read = Ok(());
    if !is_lustre(system) {
        let request = aws.fsx().list_tags_for_resource().resource_arn(&resource.id);
        read = pages!(aws, READ_TAGS, request, tags).map(|tags| resource.tags.extend(tags!(tags)));
    }
    let by_driver = ["CSIVolumeName", "fsx.openzfs.csi.aws.com/cluster"].iter().any(|key| resource.tag(key).is_some());
    resource.kubernetes_sign = by_driver.then_some("the FSx CSI driver's tag");
    (resource, read)
}

fn record(aws: &Aws, system: &FileSystem) -> Resource {
    let id = text(system.file_system_id());
    let mut resource = Resource {
        vpc: system.vpc_id.clone(),
        tags: tags!(system.tags()),
        state: deleting_if(ec2::is_state(system.lifecycle(), &["DELETING"])),
        is_busy: ec2::is_state(system.lifecycle(), &["CREATING", "UPDATING"]),
        created: time(system.creation_time()),
        data: Some(Data::Live),
        ..Resource::named(&KIND, aws.arn("fsx", &format!("file-system/{id}")), &id)
    };
    if is_lustre(system) {
        resource.monthly_usd = f64::from(system.storage_capacity().unwrap_or(0)) * prices::FSX_GB;
    } else {
        resource.hindrance = system.file_system_type().map(|it| Hindrance::FsxType(it.to_string()));
    }
    resource.link_from(Relation::DiesWith, &network_interface::KIND, system.network_interface_ids());
    ec2::note_owner(aws, &mut resource, system.owner_id());
    resource
}

async fn list(aws: &Aws, query: &Query) -> Result<Listing> {
    // One unknown id fails a call for several.
    let wanted = match query {
        Query::Ids(ids) => ids.iter().map(|id| Some(vec![last_part(id).to_owned()])).collect(),
        _ => vec![None],
    };
    let describe =
        async |ids| pages!(aws, LIST, aws.fsx().describe_file_systems().set_file_system_ids(ids), file_systems);
    let systems = gather(wanted, describe).await?;
    listing(futures::future::join_all(systems.iter().map(|system| with_tags(aws, system))).await, |_| true)
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    send!(aws, DELETE, aws.fsx().delete_file_system().file_system_id(owned.api_name()))
}
