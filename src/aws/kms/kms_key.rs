//! A key is scheduled for deletion and counts as gone from then.

use crate::aws::prelude::*;

pub static KIND: Kind = Kind::new("kms-key", "kms", Role::Supply, Found::OneByOne).known_as("kms:key", "KMS::Key");

/// The longest that AWS offers, for whoever finds that the key was still needed.
const WAITING_DAYS: i32 = 30;
const GONE: &[&str] = &["NotFoundException"];
const LIST: Op = Op::new("kms", "ListKeys");
const DESCRIBE: Op = Op::new("kms", "DescribeKey").gone(GONE);
const READ_TAGS: Op = Op::new("kms", "ListResourceTags").gone(GONE);
const DELETE: Op =
    Op::new("kms", "ScheduleKeyDeletion").gone(&["NotFoundException", "KMSInvalidStateException: pending deletion"]);

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, LIST, DESCRIBE, READ_TAGS];
    Deleter::new(&KIND, OPS, list, delete).reading_tags(read_tags)
}

async fn list(aws: &Aws, _: &Query) -> Result<Vec<Resource>> {
    let keys = pages!(aws, LIST, aws.kms().list_keys().limit(1000), keys, set_marker, next_marker)?;
    Ok(keys
        .iter()
        .map(|key| Resource {
            data: Some(Data::Live),
            ..Resource::named(&KIND, text(key.key_arn()), &text(key.key_id()))
        })
        .collect())
}

async fn read_tags(aws: &Aws, resource: &Resource) -> Result<Option<Tags>> {
    let reply = aws.call(&DESCRIBE, || aws.kms().describe_key().key_id(&resource.id).send()).await?;
    let Some(key) = reply.and_then(|reply| reply.key_metadata) else { return Ok(None) };
    if ec2::is_state(key.key_manager(), &["AWS"])
        || ec2::is_state(key.key_state(), &["PendingDeletion", "PendingReplicaDeletion"])
    {
        return Ok(None);
    }
    let found =
        pages!(aws, READ_TAGS, aws.kms().list_resource_tags().key_id(&resource.id), tags, set_marker, next_marker)?;
    Ok(Some(tags!(found, tag_key, tag_value)))
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DELETE, || {
        aws.kms().schedule_key_deletion().key_id(owned.api_name()).pending_window_in_days(WAITING_DAYS).send()
    })
    .await
}
