use crate::aws::prelude::*;
use crate::model::detail::Disk;

pub static KIND: Kind = Kind::ec2("volume", "vol-", Role::Attachable, Found::ByTag)
    .known_as("ec2:volume", "EC2::Volume")
    .linking_to(&[(Relation::Needs, &kms_key::KIND)])
    .linked_from(&[&instance::KIND]);

const LIST: Op = Op::new("ec2", "DescribeVolumes");
const DELETE: Op =
    Op::new("ec2", "DeleteVolume").gone(&["InvalidVolume.NotFound"]).blocked(&["VolumeInUse", "IncorrectState"]);

fn backs_a_persistent_volume(volume: &Resource) -> bool {
    const KEYS: [&str; 3] = ["CSIVolumeName", "ebs.csi.aws.com/cluster", "ebs.csi.eks.amazonaws.com/cluster"];
    volume.tags.keys().any(|key| KEYS.contains(&key.as_str()) || key.starts_with("kubernetes.io/created-for/"))
}

/// Every volume is data, unless its instance's termination deletes it anyway. No tag tells a PersistentVolume's reclaim
/// policy, or that a hand-made volume backs one.
fn data_in(volume: &Resource) -> Option<Data> {
    let dies_with_instance = volume.links_out(Relation::DiesWith).next().is_some();
    if backs_a_persistent_volume(volume) {
        Some(Data::Live)
    } else if dies_with_instance || volume.state == State::Deleting {
        None
    } else if volume.tags.keys().any(|key| key.starts_with("k8s.io/etcd/")) {
        Some(Data::ClusterState)
    } else {
        Some(Data::Live)
    }
}

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, LIST, volume_snapshot::CREATE, snapshot::LIST];
    Deleter::new(&KIND, OPS, list, delete)
}

async fn list(aws: &Aws, query: &Query) -> Result<Vec<Resource>> {
    let filters = ec2::filters(query, "volume-id", "");
    let volumes = ec2::with_managed(aws, async |managed| {
        let request = || aws.ec2().describe_volumes().set_include_managed_resources(managed).max_results(500);
        ec2_list!(aws, LIST, filters.clone(), request(), volumes).map(Vec::from_iter)
    });
    Ok(volumes
        .await?
        .into_iter()
        .filter(|volume| !ec2::is_state(volume.state(), &["deleted"]))
        .map(|volume| {
            let mut resource = ec2::record(&KIND, volume.volume_id(), None, volume.tags());
            resource.state = deleting_if(ec2::is_state(volume.state(), &["deleting"]));
            resource.created = time(volume.create_time());
            resource.kubernetes_sign = backs_a_persistent_volume(&resource).then_some("a PersistentVolume's tags");
            resource.monthly_usd = f64::from(volume.size().unwrap_or(0))
                * prices::volume_gb(volume.volume_type().map_or("", |found| found.as_str()));
            // Only some types accept these settings when a volume is created.
            resource.detail = Detail::Volume(Disk {
                zone: text(volume.availability_zone()),
                volume_type: text(volume.volume_type().map(|found| found.as_str())),
                size_gib: volume.size().unwrap_or(0),
                iops: volume.iops().filter(|_| ec2::is_state(volume.volume_type(), &["gp3", "io1", "io2"])),
                throughput: volume.throughput().filter(|_| ec2::is_state(volume.volume_type(), &["gp3"])),
            });
            resource.link(Relation::Needs, &kms_key::KIND, volume.kms_key_id());
            for attachment in
                volume.attachments().iter().filter(|attachment| !ec2::is_state(attachment.state(), &["detached"]))
            {
                resource.state = State::InUse;
                if attachment.delete_on_termination() == Some(true) {
                    resource.link(Relation::DiesWith, &instance::KIND, attachment.instance_id());
                } else {
                    resource.link_from(Relation::Needs, &instance::KIND, attachment.instance_id());
                }
            }
            resource.data = data_in(&resource);
            ec2::note_operator(aws, &mut resource, volume.operator());
            resource
        })
        .collect())
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DELETE, || aws.ec2().delete_volume().volume_id(&owned.id).send()).await
}
