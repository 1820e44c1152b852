use crate::aws::prelude::*;

pub static KIND: Kind = iam::kind("iam-user", Role::Other)
    .known_as("iam:user", "IAM::User")
    .linking_to(&[(Relation::Needs, &iam_policy::KIND)])
    .linked_from(&[&iam::GROUP]);

const LIST: Op = iam::list("ListUsers");
const READ_TAGS: Op = iam::op("ListUserTags");
const LIST_KEYS: Op = iam::op("ListAccessKeys");
const LIST_ATTACHED: Op = iam::op("ListAttachedUserPolicies");
const LIST_INLINE: Op = iam::op("ListUserPolicies");
const LIST_GROUPS: Op = iam::op("ListGroupsForUser");
const DELETE_KEY: Op = iam::op("DeleteAccessKey");
const DETACH: Op = iam::op("DetachUserPolicy");
const DELETE_INLINE: Op = iam::op("DeleteUserPolicy");
const LEAVE_GROUP: Op = iam::op("RemoveUserFromGroup");
const DELETE_LOGIN: Op = iam::op("DeleteLoginProfile");
const LIST_DEVICES: Op = iam::op("ListMFADevices");
const LIST_CERTIFICATES: Op = iam::op("ListSigningCertificates");
const LIST_SSH_KEYS: Op = iam::op("ListSSHPublicKeys");
/// Not every partition has it.
const LIST_CREDENTIALS: Op =
    iam::list("ListServiceSpecificCredentials").gone(&["NoSuchEntity", "NotSupportedService", "InvalidAction"]);
const DELETE: Op = iam::op("DeleteUser");

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[
        DELETE,
        DELETE_KEY,
        DETACH,
        DELETE_INLINE,
        LEAVE_GROUP,
        DELETE_LOGIN,
        LIST,
        READ_TAGS,
        LIST_KEYS,
        LIST_ATTACHED,
        LIST_INLINE,
        LIST_GROUPS,
        LIST_DEVICES,
        LIST_CERTIFICATES,
        LIST_SSH_KEYS,
        LIST_CREDENTIALS,
        details::READ,
    ];
    Deleter::new(&KIND, OPS, list, delete)
        .reading_tags(read_tags)
        .in_bulk(Bulk::Own)
        .inspecting(inspect)
        .probing_by_delete(delete_if_bare)
}

async fn list(aws: &Aws, _: &Query) -> Result<Vec<Resource>> {
    let users = pages!(aws, LIST, aws.iam().list_users().max_items(1000), users, set_marker, marker)?;
    Ok(users
        .iter()
        .map(|user| Resource {
            created: time(user.create_date()),
            ..Resource::named(&KIND, user.arn(), user.user_name())
        })
        .collect())
}

async fn read_tags(aws: &Aws, resource: &Resource) -> Result<Option<Tags>> {
    // One page holds all 50 tags that it can have.
    let reply = aws.call(&READ_TAGS, || aws.iam().list_user_tags().user_name(resource.api_name()).send()).await?;
    Ok(reply.map(|reply| tags!(reply.tags())))
}

/// No cluster tool gives a user any of these, so one that has them is a person's.
async fn inspect(aws: &Aws, mut resource: Resource) -> Result<Vec<Resource>> {
    let (iam, user) = (aws.iam(), resource.api_name());
    let (devices, certificates, keys, credentials) = tokio::join!(
        aws.call(&LIST_DEVICES, || iam.list_mfa_devices().user_name(user).send()),
        aws.call(&LIST_CERTIFICATES, || iam.list_signing_certificates().user_name(user).send()),
        aws.call(&LIST_SSH_KEYS, || iam.list_ssh_public_keys().user_name(user).send()),
        aws.call(&LIST_CREDENTIALS, || iam.list_service_specific_credentials().user_name(user).send()),
    );
    let signs = [
        ("an MFA device", devices?.is_some_and(|it| !it.mfa_devices().is_empty())),
        ("a signing certificate", certificates?.is_some_and(|it| !it.certificates().is_empty())),
        ("an SSH key", keys?.is_some_and(|it| !it.ssh_public_keys().is_empty())),
        ("a service credential", credentials?.is_some_and(|it| !it.service_specific_credentials().is_empty())),
    ];
    let groups = pages!(aws, LIST_GROUPS, iam.list_groups_for_user().user_name(user), groups, set_marker, marker)?;
    let groups: Vec<Resource> = groups.iter().map(|group| iam::group(group.group_name())).collect();
    resource.hindrance = signs.into_iter().find_map(|(what, has)| has.then_some(Hindrance::Personal(what)));
    resource.link_from(Relation::Carries, &iam::GROUP, groups.iter().map(|group| &group.id));
    Ok([resource].into_iter().chain(groups).collect())
}

pub async fn leave_group(aws: &Aws, group: &str, user: &str) -> Result<Reply> {
    aws.change(&LEAVE_GROUP, || aws.iam().remove_user_from_group().user_name(user).group_name(group).send()).await
}

async fn delete_if_bare(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DELETE, || aws.iam().delete_user().user_name(owned.api_name()).send()).await
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    strip_if_refused(async || delete_if_bare(aws, owned).await, async || strip(aws, owned).await).await
}

async fn strip(aws: &Aws, owned: &Owned) -> Result<()> {
    let (iam, user) = (aws.iam(), owned.api_name());
    for key in pages!(aws, LIST_KEYS, iam.list_access_keys().user_name(user), access_key_metadata, set_marker, marker)?
    {
        aws.change(&DELETE_KEY, || {
            iam.delete_access_key().user_name(user).set_access_key_id(key.access_key_id.clone()).send()
        })
        .await?;
    }
    for policy in pages!(
        aws,
        LIST_ATTACHED,
        iam.list_attached_user_policies().user_name(user),
        attached_policies,
        set_marker,
        marker
    )? {
        aws.change(&DETACH, || {
            iam.detach_user_policy().user_name(user).set_policy_arn(policy.policy_arn.clone()).send()
        })
        .await?;
    }
    for policy in pages!(aws, LIST_INLINE, iam.list_user_policies().user_name(user), policy_names, set_marker, marker)?
    {
        aws.change(&DELETE_INLINE, || iam.delete_user_policy().user_name(user).policy_name(&policy).send()).await?;
    }
    aws.change(&DELETE_LOGIN, || iam.delete_login_profile().user_name(user).send()).await?;
    Ok(())
}
