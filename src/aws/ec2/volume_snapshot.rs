//! Saves a volume before it is deleted.

use aws_sdk_ec2::types::{ResourceType, Tag, TagSpecification};

use crate::aws::prelude::*;
use crate::model::outcome::Snapshot;

pub const CREATE: Op = Op::new("ec2", "CreateSnapshot")
    .gone(&["InvalidVolume.NotFound"])
    .blocked(&["SnapshotCreationPerVolumeRateExceeded", "ConcurrentSnapshotLimitExceeded", "IncorrectState"])
    .needing(&["ec2:CreateTags"]);
const LONGEST_DESCRIPTION: usize = 255;

/// Starts the snapshot, or tells how it stands. An earlier run's is not trusted: the volume may have changed since.
pub async fn take(aws: &Aws, volume: &Owned) -> Result<Reply> {
    let started = aws.snapshots.borrow().get(&volume.id).cloned();
    let (id, is_complete) = match started {
        Some(id) => (id.clone(), is_complete(aws, id).await?),
        None => {
            let Some(id) = start(aws, volume).await? else { return Ok(Reply::AlreadyGone) };
            aws.snapshots.borrow_mut().insert(volume.id.clone(), id.clone());
            (id, false)
        }
    };
    let handle = |place: usize| volume.facts.handles.get(place).cloned().unwrap_or_default();
    Ok(Reply::Saving(Snapshot {
        id,
        volume: volume.id.clone(),
        zone: handle(0),
        volume_type: handle(1),
        iops: handle(2),
        throughput: handle(3),
        claim: marks::claim_of(volume),
        is_complete,
    }))
}

/// It bears none of the cluster's marks, so no later run takes it.
async fn start(aws: &Aws, volume: &Owned) -> Result<Option<String>> {
    let cluster = marks::read(volume).pop().map(|mark| format!(" of cluster {}", mark.cluster)).unwrap_or_default();
    let description = format!("Taken by teardown before it deleted {}{cluster}", volume.id);
    let description: String = description.chars().filter(char::is_ascii).take(LONGEST_DESCRIPTION).collect();
    let telling = volume.tags.iter().filter(|(key, _)| *key == "Name" || key.starts_with("kubernetes.io/created-for/"));
    let pairs = telling.map(|(key, value)| (key.as_str(), value)).chain([(marks::SNAPSHOT_OF, &volume.id)]);
    let tags = pairs.map(|(key, value)| Tag::builder().key(key).value(value).build()).collect();
    let tags = TagSpecification::builder().resource_type(ResourceType::Snapshot).set_tags(Some(tags)).build();
    let request = aws.ec2().create_snapshot().volume_id(&volume.id).description(description).tag_specifications(tags);
    let Some(reply) = aws.call(&CREATE, || request.clone().send()).await? else { return Ok(None) };
    reply.snapshot_id.map(Some).ok_or_else(|| failed("AWS gave no snapshot id".to_owned()))
}

/// One that no list shows yet is still to come.
async fn is_complete(aws: &Aws, id: String) -> Result<bool> {
    let filters = ec2::any_of("snapshot-id", std::slice::from_ref(&id));
    let mut found =
        ec2_list!(aws, snapshot::LIST, filters, aws.ec2().describe_snapshots().owner_ids("self"), snapshots)?;
    match found.find(|it| it.snapshot_id() == Some(&id)) {
        Some(it) if ec2::is_state(it.state(), &["error"]) => {
            Err(failed(format!("{id} failed: {}", text(it.state_message()))))
        }
        it => Ok(it.is_some_and(|it| ec2::is_state(it.state(), &["completed"]))),
    }
}

fn failed(message: String) -> Failure {
    Failure { was_read: false, ..Failure::fatal(&CREATE.iam_action(), "SnapshotFailed", message) }
}
