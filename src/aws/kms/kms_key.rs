//! A key is scheduled for deletion, and counts as gone once its aliases have followed.

use std::collections::HashMap;

use aws_sdk_kms::types::{GrantListEntry, KeyMetadata};

use crate::aws::prelude::*;

pub static KIND: Kind = Kind {
    has_unique_ids: true,
    ..Kind::new("kms-key", "kms", Role::Attachable, Found::OneByOne).known_as("kms:key", "KMS::Key")
}
.linked_from(&[&GRANT, &iam_role::KIND]);
/// Never listed or deleted: it appears only as a holder.
static GRANT: Kind = Kind::new("kms-grant", "kms", Role::Other, Found::Listed);

/// The longest that AWS offers, for whoever finds that the key was still needed.
const WAITING_DAYS: i32 = 30;
const GONE: &[&str] = &["NotFoundException"];
const LIST: Op = Op::new("kms", "ListKeys");
const DESCRIBE: Op = Op::new("kms", "DescribeKey").gone(GONE);
const READ_TAGS: Op = Op::new("kms", "ListResourceTags").gone(GONE);
const LIST_GRANTS: Op = Op::new("kms", "ListGrants").gone(GONE);
const READ_EBS_DEFAULT: Op = Op::new("ec2", "GetEbsDefaultKmsKeyId");
const DELETE: Op =
    Op::new("kms", "ScheduleKeyDeletion").gone(&["NotFoundException", "KMSInvalidStateException: pending deletion"]);

pub fn deleter() -> Deleter {
    const OPS: &[Op] =
        &[DELETE, LIST, DESCRIBE, READ_TAGS, LIST_GRANTS, READ_EBS_DEFAULT, kms_alias::LIST, kms_alias::DELETE];
    Deleter::new(&KIND, OPS, list, delete)
        .reading_tags(read_tags)
        .in_bulk(Bulk::Search)
        .inspecting(inspect)
        .dated_by_inspection()
}

async fn list(aws: &Aws, _: &Query) -> Result<Vec<Resource>> {
    let keys = pages!(aws, LIST, aws.kms().list_keys().limit(1000), keys, set_marker, next_marker)?;
    let aliases = if keys.is_empty() { Vec::new() } else { kms_alias::all(aws).await? };
    let mut by_key: HashMap<String, Vec<String>> = HashMap::new();
    for alias in &aliases {
        alias
            .links
            .iter()
            .for_each(|key| by_key.entry(key.other.clone()).or_default().push(alias.api_name().to_owned()));
    }
    Ok(keys
        .iter()
        .map(|key| {
            let mut resource =
                Resource { data: Some(Data::Live), ..Resource::named(&KIND, text(key.key_arn()), &text(key.key_id())) };
            let aliases = by_key.remove(resource.api_name()).into_iter().chain(by_key.remove(&resource.id));
            resource.detail = Detail::Key { aliases: aliases.flatten().collect() };
            resource
        })
        .collect())
}

fn has_aliases(key: &Resource) -> bool {
    matches!(&key.detail, Detail::Key { aliases } if !aliases.is_empty())
}

async fn describe(aws: &Aws, key: &Resource) -> Result<Option<KeyMetadata>> {
    let reply = aws.call(&DESCRIBE, || aws.kms().describe_key().key_id(&key.id).send()).await?;
    let is_gone = |found: &KeyMetadata| ec2::is_state(found.key_state(), &["PendingDeletion"]) && !has_aliases(key);
    Ok(reply
        .and_then(|reply| reply.key_metadata)
        .filter(|found| !ec2::is_state(found.key_manager(), &["AWS"]) && !is_gone(found)))
}

/// A service that encrypts with the key holds a grant. The users of these few show in their own lists, unless they
/// are in another account.
fn is_seen_elsewhere(aws: &Aws, grant: &GrantListEntry) -> bool {
    let mut parties = [grant.grantee_principal(), grant.issuing_account()].into_iter().flatten().filter_map(Arn::parse);
    if parties.any(|party| party.account != aws.account.id) {
        return false;
    }
    let contexts =
        grant.constraints().into_iter().flat_map(|it| [it.encryption_context_subset(), it.encryption_context_equals()]);
    let is_known =
        |key: &String| ["aws:ebs:", "aws:elasticfilesystem:", "aws:eks:"].iter().any(|start| key.starts_with(start));
    let grantee = grant.grantee_principal().unwrap_or_default();
    contexts.flatten().any(|context| context.keys().any(is_known))
        || grantee.starts_with("eks.")
        || ["autoscaling", "eks", "eks-nodegroup", "spot", "ec2fleet"]
            .iter()
            .any(|service| grantee.contains(&format!("/aws-service-role/{service}.")))
}

async fn is_default_for_ebs(aws: &Aws, key: &Resource) -> Result<bool> {
    match aws.call(&READ_EBS_DEFAULT, || aws.ec2().get_ebs_default_kms_key_id().send()).await {
        // The call has no parameter that could be wrong, so an endpoint that rejects it has no such setting.
        Err(failure) if failure.class == Class::Fatal => Ok(false),
        reply => {
            Ok(reply?.and_then(|it| it.kms_key_id).is_some_and(|id| key.goes_by(&id) || key.names().any(|it| it == id)))
        }
    }
}

async fn inspect(aws: &Aws, mut resource: Resource) -> Result<Vec<Resource>> {
    let Some(key) = describe(aws, &resource).await? else { return Ok(Vec::new()) };
    resource.created = time(key.creation_date());
    if ec2::is_state(key.key_state(), &["PendingReplicaDeletion"]) {
        let replicas = key.multi_region_configuration().into_iter().flat_map(|it| it.replica_keys());
        resource.hindrance = Some(Hindrance::Replicated(replicas.filter_map(|it| it.region.clone()).collect()));
    }
    if ec2::is_state(key.key_state(), &["PendingDeletion"]) {
        return Ok(vec![resource]);
    }
    if is_default_for_ebs(aws, &resource).await? {
        resource.hindrance = Some(Hindrance::DefaultEbsKey);
    }
    let grants = pages!(
        aws,
        LIST_GRANTS,
        aws.kms().list_grants().key_id(&resource.id).limit(100),
        grants,
        set_marker,
        next_marker
    )?;
    let mut holders = Vec::new();
    for grant in grants.iter().filter(|grant| !is_seen_elsewhere(aws, grant)) {
        let (id, grantee) = (format!("grant/{}", text(grant.grant_id())), text(grant.grantee_principal()));
        let holder = Resource { name: Some(grantee.clone()), ..Resource::new(&GRANT, &id) };
        // A role of the account stands for its grant, and holds the key only if it is someone else's.
        if of_arn(&grantee) == Some(&iam_role::KIND)
            && Arn::parse(&grantee).is_some_and(|arn| arn.account == aws.account.id)
            && !grantee.contains("/aws-service-role/")
        {
            resource.link_from(Relation::Needs, &iam_role::KIND, [grantee]);
            continue;
        }
        resource.link_from(Relation::Needs, &GRANT, [id]);
        holders.push(holder);
    }
    Ok([resource].into_iter().chain(holders).collect())
}

async fn read_tags(aws: &Aws, resource: &Resource) -> Result<Option<Tags>> {
    if describe(aws, resource).await?.is_none() {
        return Ok(None);
    }
    let found =
        pages!(aws, READ_TAGS, aws.kms().list_resource_tags().key_id(&resource.id), tags, set_marker, next_marker)?;
    Ok(Some(tags!(found, tag_key, tag_value)))
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    let request = aws.kms().schedule_key_deletion().key_id(owned.api_name()).pending_window_in_days(WAITING_DAYS);
    let reply = aws.change(&DELETE, || request.clone().send()).await?;
    // Read afresh, since an alias can be moved to another key.
    if has_aliases(owned) {
        for alias in
            kms_alias::all(aws).await?.iter().filter(|alias| alias.links.iter().any(|link| owned.goes_by(&link.other)))
        {
            kms_alias::delete_named(aws, alias.api_name()).await?;
        }
    }
    Ok(reply)
}
