//! Saves a volume before it is deleted.

use std::collections::BTreeMap;

use aws_sdk_ec2::types::{ResourceType, Tag, TagSpecification};

use crate::aws::prelude::*;
use crate::facts::saved_volume;
use crate::model::detail::Disk;
use crate::model::outcome::Snapshot;
use crate::rules::plan::Whose;
use crate::runtime::identity;

pub const CREATE: Op = Op::new("ec2", "CreateSnapshot")
    .gone(&["InvalidVolume.NotFound"])
    .blocked(&["SnapshotCreationPerVolumeRateExceeded", "ConcurrentSnapshotLimitExceeded", "IncorrectState"])
    .needing(&["ec2:CreateTags"])
    .not_repeatable();

/// This process's attempt to save one volume.
#[derive(Clone)]
pub struct Attempt {
    /// The volume's snapshots from earlier runs. They are not trusted, since the volume may have changed since.
    earlier: BTreeSet<String>,
    /// None until AWS's reply has arrived.
    started: Option<String>,
}

/// Starts the snapshot, or tells how it stands.
pub async fn take(aws: &Aws, volume: &Owned, whose: &Whose) -> Result<Reply> {
    let Detail::Volume(disk) = &volume.detail else { return Err(unsupported(volume.kind, "snapshot")) };
    let filters = ec2::any_of(&format!("tag:{}", marks::SNAPSHOT_OF), std::slice::from_ref(&volume.id));
    let request = || aws.ec2().describe_snapshots().owner_ids("self");
    let found: Vec<_> = ec2_list!(aws, snapshot::LIST, filters, request(), snapshots)?.collect();
    let ids = || found.iter().map(|it| text(it.snapshot_id()));
    let first_attempt = || Attempt { earlier: ids().collect(), started: None };
    let Attempt { earlier, started } =
        aws.snapshots.borrow_mut().entry(volume.id.clone()).or_insert_with(first_attempt).clone();
    // If a reply was lost, the snapshot is the one that was not there before.
    let id = match started.or_else(|| ids().find(|id| !earlier.contains(id))) {
        Some(id) => id,
        None => {
            let Some(id) = start(aws, volume, disk, whose).await? else { return Ok(Reply::AlreadyGone) };
            aws.snapshots.borrow_mut().insert(volume.id.clone(), Attempt { earlier, started: Some(id.clone()) });
            id
        }
    };
    let in_state =
        |id: &str, state| found.iter().find(|it| it.snapshot_id() == Some(id) && ec2::is_state(it.state(), &[state]));
    if let Some(broken) = in_state(&id, "error") {
        return Err(failed(format!("{id} failed: {}", text(broken.state_message()))));
    }
    let others = ids().filter(|other| *other != id && in_state(other, "error").is_none());
    let describe = |id: String| Snapshot {
        is_complete: in_state(&id, "completed").is_some(),
        id,
        volume: volume.id.clone(),
        disk: disk.clone(),
        claim: marks::claim_of(volume),
    };
    Ok(Reply::Saving([id.clone()].into_iter().chain(others).map(describe).collect()))
}

/// It bears none of the cluster's marks, so no later run takes it.
async fn start(aws: &Aws, volume: &Owned, disk: &Disk, whose: &Whose) -> Result<Option<String>> {
    let cluster = whose.cluster.clone().or(marks::read(volume).pop().map(|mark| mark.cluster));
    let description = saved_volume::describe(&volume.id, disk, cluster.as_deref(), identity::run_id());
    let telling = volume.tags.iter().filter(|(key, _)| *key == "Name" || key.starts_with("kubernetes.io/created-for/"));
    let clusters_owner = whose.owner_tag.as_ref().map(|tag| (&tag.key, &tag.value));
    let owner = marks::owner_tag(volume, &marks::OWNER_KEYS).or(clusters_owner);
    let pairs = telling.chain(owner).map(|(key, value)| (key.as_str(), value));
    // `--owner-tag` may name any key, and AWS keeps those that start with `aws:` to itself.
    let mut pairs: BTreeMap<&str, &String> = pairs.collect();
    pairs.retain(|key, value| !key.starts_with("aws:") && marks::from_tag(key, value).is_none());
    pairs.insert(marks::SNAPSHOT_OF, &volume.id);
    let tags = pairs.into_iter().map(|(key, value)| Tag::builder().key(key).value(value).build()).collect();
    let tags = TagSpecification::builder().resource_type(ResourceType::Snapshot).set_tags(Some(tags)).build();
    let request = aws.ec2().create_snapshot().volume_id(&volume.id).description(description).tag_specifications(tags);
    let Some(reply) = aws.call(&CREATE, || request.clone().send()).await? else { return Ok(None) };
    reply.snapshot_id.map(Some).ok_or_else(|| failed("AWS gave no snapshot id".to_owned()))
}

fn failed(message: String) -> Failure {
    Failure { was_read: false, ..Failure::fatal(&CREATE.iam_action(), "SnapshotFailed", message) }
}
