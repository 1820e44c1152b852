"""The IAM calls that moto lacks, or answers differently from AWS."""

from typing import Any
from urllib.parse import quote

from ..calls import AwsError, Call, Json
from ..cloud import Region, backend
from ..views import Overrides, shape_of, view
from .registry import handles


@handles("iam", "ListInstanceProfileTags")
def _list_instance_profile_tags(region: Region, call: Call) -> Json:
    profile = backend("iam", region.name).get_instance_profile(call.need("InstanceProfileName"))
    return {"Tags": profile.tags, "IsTruncated": False}


@handles("iam", "ListInstanceProfiles")
def _list_instance_profiles(region: Region, call: Call) -> Json:
    """AWS leaves tags out of this list, so a client has to ask for each profile's."""
    prefix, untagged = call.params.get("PathPrefix", "/"), {"Tags": lambda: None}
    profiles = backend("iam", region.name).instance_profiles
    found = [name for name, profile in profiles.items() if profile.path.startswith(prefix)]
    names, marker = region.pager.page(found, call.params.get("Marker"), call.params.get("MaxItems", 100))
    rows = [view(profiles[name], shape_of("iam", "InstanceProfile"), untagged) for name in names]
    for role in (role for row in rows for role in row["Roles"]):
        role.pop("Tags", None)
    return {"InstanceProfiles": rows, "IsTruncated": marker is not None, "Marker": marker}


@handles("iam", "GetAccountAuthorizationDetails")
def _account_details(region: Region, call: Call) -> Json | None:
    """Roles and users with their tags, 100 a page whatever is asked for. moto answers any wider filter."""
    iam, wanted = backend("iam", region.name), set(call.params.get("Filter") or ["all"])
    if not wanted <= {"Role", "User"}:
        return None
    found = {role.arn: role for role in iam.roles.values() if "Role" in wanted}
    found |= {user.arn: user for user in iam.users.values() if "User" in wanted}
    size = min(call.params.get("MaxItems", 100), 100)
    arns, marker = region.pager.page(found, call.params.get("Marker"), size)
    return {
        "RoleDetailList": [_role_detail(iam, found[arn]) for arn in arns if ":role/" in arn],
        "UserDetailList": [_user_detail(iam, found[arn]) for arn in arns if ":user/" in arn],
        "IsTruncated": marker is not None,
        "Marker": marker,
    }


def _attached(entity: Any) -> list[Json]:
    return [{"PolicyName": policy.name, "PolicyArn": arn} for arn, policy in entity.managed_policies.items()]


def _role_detail(iam: Any, role: Any) -> Json:
    profiles = [profile for profile in iam.instance_profiles.values() if role in profile.roles]
    bare: Overrides = {"Tags": lambda: None, "Roles": list}
    return {
        **{"Path": role.path, "RoleName": role.name, "RoleId": role.id, "Arn": role.arn},
        "CreateDate": role.create_date,
        "AssumeRolePolicyDocument": quote(role.assume_role_policy_document),
        "InstanceProfileList": [view(profile, shape_of("iam", "InstanceProfile"), bare) for profile in profiles],
        "RolePolicyList": [{"PolicyName": name} for name in role.policies],
        "AttachedManagedPolicies": _attached(role),
        "Tags": role.tags,
    }


def _user_detail(iam: Any, user: Any) -> Json:
    return {
        **{"Path": user.path, "UserName": user.name, "UserId": user.id, "Arn": user.arn},
        "CreateDate": user.create_date,
        "UserPolicyList": [{"PolicyName": name} for name in user.policies],
        "AttachedManagedPolicies": _attached(user),
        "Tags": iam.tagger.list_tags_for_resource(user.arn)["Tags"],
    }


@handles("iam", "DeletePolicy")
def _delete_policy(region: Region, call: Call) -> None:
    policy = backend("iam", region.name).get_policy(call.need("PolicyArn"))
    if policy.attachment_count:
        raise AwsError("DeleteConflict", "Cannot delete a policy attached to entities.", 409)
    if len(policy.versions) > 1:
        message = "This policy has more than one version. Delete the other versions first."
        raise AwsError("DeleteConflict", message, 409)
