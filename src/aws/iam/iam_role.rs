use super::trust_policy::{self, Trust};
use crate::aws::prelude::*;

pub static KIND: Kind = iam::kind("iam-role", Role::Attachable)
    .known_as(arn::IAM_ROLE, "IAM::Role")
    .linking_to(&[(Relation::Needs, &iam_policy::KIND), (Relation::UsesShared, &oidc_provider::KIND)])
    .linked_from(&[&other::KIND]);

const LIST: Op = iam::list("ListRoles");
const READ_TAGS: Op = iam::op("ListRoleTags");
const LIST_ATTACHED: Op = iam::op("ListAttachedRolePolicies");
const LIST_INLINE: Op = iam::op("ListRolePolicies");
const LIST_PROFILES: Op = iam::op("ListInstanceProfilesForRole");
const LIST_FUNCTIONS: Op = Op::new("lambda", "ListFunctions");
const DETACH: Op = iam::op("DetachRolePolicy");
const DELETE_INLINE: Op = iam::op("DeleteRolePolicy");
const DELETE: Op = iam::op("DeleteRole");

async fn attached_policies(aws: &Aws, role: &str) -> Result<Vec<String>> {
    let policies = pages!(
        aws,
        LIST_ATTACHED,
        aws.iam().list_attached_role_policies().role_name(role),
        attached_policies,
        set_marker,
        marker
    )?;
    Ok(policies.into_iter().filter_map(|policy| policy.policy_arn).collect())
}

pub fn deleter() -> Deleter {
    const OPS: &[Op] = &[
        DELETE,
        DETACH,
        DELETE_INLINE,
        instance_profile::REMOVE_ROLE,
        LIST,
        READ_TAGS,
        LIST_ATTACHED,
        LIST_INLINE,
        LIST_PROFILES,
        details::READ,
        LIST_FUNCTIONS,
    ];
    Deleter::new(&KIND, OPS, list, delete)
        .reading_tags(read_tags)
        .in_bulk(Bulk::Own)
        .inspecting(inspect)
        .probing_by_delete(delete_if_bare)
}

async fn list(aws: &Aws, _: &Query) -> Result<Vec<Resource>> {
    let roles = pages!(aws, LIST, aws.iam().list_roles().max_items(1000), roles, set_marker, marker)?;
    // AWS's own roles are shared by the whole account.
    let deletable = roles
        .iter()
        .filter(|role| !["/aws-service-role/", "/aws-reserved/"].iter().any(|path| role.path().starts_with(path)));
    Ok(deletable
        .map(|role| {
            let mut resource =
                Resource { created: time(role.create_date()), ..Resource::named(&KIND, role.arn(), role.role_name()) };
            let Trust { oidc_providers, shared_providers, has_cluster_service, others } =
                trust_policy::read(&text(role.assume_role_policy_document()));
            let regions: Option<BTreeSet<String>> =
                oidc_providers.iter().map(|arn| oidc_provider::eks_region(arn)).collect();
            if others.is_empty() && !has_cluster_service {
                resource.regions.extend(regions.unwrap_or_default());
            }
            resource.kubernetes_sign = resource.regions.first().map(|_| "trusts only an EKS cluster's OIDC issuer");
            resource.link(Relation::Trusts, &oidc_provider::KIND, oidc_providers);
            resource.link(Relation::UsesShared, &oidc_provider::KIND, shared_providers);
            resource.detail = Detail::Role { other_principals: others };
            resource
        })
        .collect())
}

async fn read_tags(aws: &Aws, resource: &Resource) -> Result<Option<Tags>> {
    // One page holds all 50 tags that it can have.
    let reply = aws.call(&READ_TAGS, || aws.iam().list_role_tags().role_name(resource.api_name()).send()).await?;
    Ok(reply.map(|reply| tags!(reply.tags())))
}

async fn inspect(aws: &Aws, mut resource: Resource) -> Result<Vec<Resource>> {
    let policies = attached_policies(aws, resource.api_name()).await?;
    resource.link(Relation::Needs, &iam_policy::KIND, policies);
    let is_lambda = |principal: &String| principal.starts_with("lambda.");
    if matches!(&resource.detail, Detail::Role { other_principals } if other_principals.iter().any(is_lambda)) {
        let all = pages!(aws, LIST_FUNCTIONS, aws.lambda().list_functions(), functions, set_marker, next_marker)?;
        let running_as_it = all.into_iter().filter(|function| function.role() == Some(&resource.id));
        let functions: Vec<String> = running_as_it.filter_map(|function| function.function_arn).collect();
        resource.link_from(Relation::Uses, &other::KIND, functions);
    }
    Ok(vec![resource])
}

async fn delete_if_bare(aws: &Aws, owned: &Owned) -> Result<Reply> {
    aws.change(&DELETE, || aws.iam().delete_role().role_name(owned.api_name()).send()).await
}

async fn delete(aws: &Aws, owned: &Owned) -> Result<Reply> {
    strip_if_refused(async || delete_if_bare(aws, owned).await, async || strip(aws, owned).await).await
}

async fn strip(aws: &Aws, owned: &Owned) -> Result<()> {
    let (iam, role) = (aws.iam(), owned.api_name());
    let request = iam.list_instance_profiles_for_role().role_name(role);
    // The plan has taken it out of every profile that the scan showed. Any other is for the next scan to judge.
    if !pages!(aws, LIST_PROFILES, request, instance_profiles, set_marker, marker)?.is_empty() {
        return Ok(());
    }
    for policy in attached_policies(aws, role).await? {
        aws.change(&DETACH, || iam.detach_role_policy().role_name(role).policy_arn(&policy).send()).await?;
    }
    for policy in pages!(aws, LIST_INLINE, iam.list_role_policies().role_name(role), policy_names, set_marker, marker)?
    {
        aws.change(&DELETE_INLINE, || iam.delete_role_policy().role_name(role).policy_name(&policy).send()).await?;
    }
    Ok(())
}
