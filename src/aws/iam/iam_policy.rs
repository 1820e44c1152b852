//! Customer managed policies. One that is attached to a role, user or group that stays is blocked, and never detached.

use aws_sdk_iam::types::PolicyScopeType;

use crate::aws::prelude::*;

pub static KIND: Kind = iam::kind("iam-policy", Role::Other)
    .known_as("iam:policy", "IAM::ManagedPolicy")
    .linked_from(&[&iam_role::KIND, &iam_user::KIND, &iam::GROUP]);

const LIST: Op = iam::list("ListPolicies");
const READ_TAGS: Op = iam::op("ListPolicyTags");
const LIST_HOLDERS: Op = iam::op("ListEntitiesForPolicy");
const LIST_VERSIONS: Op = iam::op("ListPolicyVersions");
const DELETE_VERSION: Op = iam::op("DeletePolicyVersion");
const DELETE: Op = iam::op("DeletePolicy");

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[DELETE, DELETE_VERSION, LIST, READ_TAGS, LIST_HOLDERS, LIST_VERSIONS];
    Deleter::new(&KIND, OPS, list, delete).reading_tags(read_tags).in_bulk(Bulk::Search).inspecting(inspect)
}

async fn list(aws: &Aws, _: &Query) -> Result<Vec<Resource>> {
    let policies = pages!(
        aws,
        LIST,
        aws.iam().list_policies().scope(PolicyScopeType::Local).max_items(1000),
        policies,
        set_marker,
        marker
    )?;
    Ok(policies
        .iter()
        .map(|policy| Resource {
            created: time(policy.create_date()),
            ..Resource::named(&KIND, text(policy.arn()), &text(policy.policy_name()))
        })
        .collect())
}

async fn read_tags(aws: &Aws, resource: &Resource) -> Result<Option<Tags>> {
    // One page holds all 50 tags that it can have.
    let reply = aws.call(&READ_TAGS, || aws.iam().list_policy_tags().policy_arn(&resource.id).send()).await?;
    Ok(reply.map(|reply| tags!(reply.tags())))
}

async fn inspect(aws: &Aws, mut resource: Resource) -> Result<Vec<Resource>> {
    let request = aws.iam().list_entities_for_policy().policy_arn(&resource.id).max_items(1000);
    let pages = all_pages(&LIST_HOLDERS, async |marker: Option<String>| {
        let page = aws.call(&LIST_HOLDERS, || request.clone().set_marker(marker.clone()).send()).await?;
        Ok(page.map(|page| (vec![page.clone()], page.marker)))
    })
    .await?;
    let mut groups = Vec::new();
    for holders in &pages {
        resource.link_from(
            Relation::Needs,
            &iam_role::KIND,
            holders.policy_roles().iter().filter_map(|role| role.role_name()),
        );
        resource.link_from(
            Relation::Needs,
            &iam_user::KIND,
            holders.policy_users().iter().filter_map(|user| user.user_name()),
        );
        groups.extend(holders.policy_groups().iter().map(|group| iam::group(&text(group.group_name()))));
    }
    resource.link_from(Relation::Needs, &iam::GROUP, groups.iter().map(|group| &group.id));
    Ok([resource].into_iter().chain(groups).collect())
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    let delete = async || aws.change(&DELETE, || aws.iam().delete_policy().policy_arn(&owned.id).send()).await;
    strip_if_refused(delete, async || delete_old_versions(aws, owned).await).await
}

async fn delete_old_versions(aws: &Aws, owned: &Owned) -> Result<()> {
    let versions = pages!(
        aws,
        LIST_VERSIONS,
        aws.iam().list_policy_versions().policy_arn(&owned.id),
        versions,
        set_marker,
        marker
    )?;
    for version in versions.iter().filter(|version| !version.is_default_version()) {
        aws.change(&DELETE_VERSION, || {
            aws.iam().delete_policy_version().policy_arn(&owned.id).set_version_id(version.version_id.clone()).send()
        })
        .await?;
    }
    Ok(())
}
