use crate::aws::prelude::*;

pub static KIND: Kind = iam::kind("iam-user", Role::Other).known_as("iam:user", "IAM::User");

const LIST: Op = iam::op("ListUsers");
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
/// A conflict after all of the above means an MFA device or a certificate: a person's user, so it fails.
const DELETE: Op =
    iam::op("DeleteUser").blocked(&["ConcurrentModification", "DeleteConflict: polic", "DeleteConflict: access key"]);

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
    ];
    Deleter::new(&KIND, OPS, list, delete).reading_tags(read_tags)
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
    Ok(Some(tags!(pages!(
        aws,
        READ_TAGS,
        aws.iam().list_user_tags().user_name(resource.api_name()),
        tags,
        set_marker,
        marker
    )?)))
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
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
    for group in pages!(aws, LIST_GROUPS, iam.list_groups_for_user().user_name(user), groups, set_marker, marker)? {
        aws.change(&LEAVE_GROUP, || iam.remove_user_from_group().user_name(user).group_name(group.group_name()).send())
            .await?;
    }
    aws.change(&DELETE_LOGIN, || iam.delete_login_profile().user_name(user).send()).await?;
    aws.change(&DELETE, || iam.delete_user().user_name(user).send()).await
}
