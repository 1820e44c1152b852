use crate::aws::prelude::*;
use crate::facts::saved_volume;

pub static KIND: Kind = Kind::ec2("snapshot", "snap-", Role::Other, Found::ByTag)
    .known_as("ec2:snapshot", "")
    .linking_to(&[(Relation::Needs, &kms_key::KIND)]);

pub const LIST: Op = Op::new("ec2", "DescribeSnapshots");
const DELETE: Op =
    Op::new("ec2", "DeleteSnapshot").gone(&["InvalidSnapshot.NotFound"]).blocked(&["InvalidSnapshot.InUse"]);

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, LIST];
    Deleter::new(&KIND, OPS, list, delete)
}

async fn list(aws: &Aws, query: &Query) -> Result<Vec<Resource>> {
    let filters = ec2::filters(query, "snapshot-id", "");
    Ok(ec2_list!(aws, LIST, filters, aws.ec2().describe_snapshots().owner_ids("self").max_results(1000), snapshots)?
        .map(|snapshot| {
            let mut resource = Resource {
                data: Some(Data::Backup),
                created: time(snapshot.start_time()),
                monthly_usd: f64::from(snapshot.volume_size().unwrap_or(0)) * prices::SNAPSHOT_GB,
                ..ec2::record(&KIND, snapshot.snapshot_id(), None, snapshot.tags())
            };
            let description = resource.tag(marks::SNAPSHOT_OF).and(snapshot.description()).unwrap_or_default();
            resource.detail = Detail::Snapshot(saved_volume::read(description, snapshot.volume_size().unwrap_or(0)));
            let signs = [
                (marks::SNAPSHOT_OF, "taken by --snapshot-volumes"),
                ("CSIVolumeSnapshotName", "a VolumeSnapshot's tag"),
            ];
            resource.kubernetes_sign =
                signs.into_iter().find(|(key, _)| resource.tag(key).is_some()).map(|(_, sign)| sign);
            resource.link(Relation::Needs, &kms_key::KIND, snapshot.kms_key_id());
            resource
        })
        .collect())
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DELETE, || aws.ec2().delete_snapshot().snapshot_id(&owned.id).send()).await
}
