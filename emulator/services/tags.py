"""Tags: EC2's own calls, and the tagging API that spans services."""

from collections.abc import Iterator
from functools import cache

from moto.core.resource_tagging import iter_taggable_backends, make_tag_matcher, match_resource_type
from moto.ec2.utils import EC2_PREFIX_TO_RESOURCE, get_prefix

from ..calls import ACCOUNT, AwsError, Call, Json
from ..cloud import Region, backend
from . import filters
from .ec2_describe import page_size
from .ec2_kinds import KINDS, kind_of
from .registry import handles

_TAG_FIELDS = {"resource-id": "ResourceId", "resource-type": "ResourceType", "key": "Key", "value": "Value"}
GLOBAL_REGION = "us-east-1"
# moto finds all of these by tag, and in every region. AWS shows only what `global_resources` yields.
_NOT_SEARCHABLE = ("autoscaling", "iam", "route53")


@cache
def _type_of(resource: str) -> str:
    kind = kind_of(resource)
    return kind.name if kind else EC2_PREFIX_TO_RESOURCE.get(get_prefix(resource), "")


@handles("ec2", "DescribeTags")
def _describe_tags(region: Region, call: Call) -> Json:
    rows = [
        {"ResourceId": resource, "ResourceType": _type_of(resource), "Key": key, "Value": value}
        for resource, tags in region.ec2.tags.items()
        for key, value in tags.items()
    ]
    for name, matches in filters.filters_of(call):
        if name in _TAG_FIELDS:
            rows = [row for row in rows if matches((row[_TAG_FIELDS[name]],))]
        elif filters.is_tag_filter(name):
            rows = [row for row in rows if matches(filters.tag_values(name, {row["Key"]: row["Value"]}))]
        else:
            raise filters.invalid_filter(name)
    by_key = {f"{row['ResourceId']} {row['Key']}": row for row in rows}
    keys, token = region.pager.page(by_key, call.params.get("NextToken"), page_size(call) or 1000)
    return {"Tags": [by_key[key] for key in keys], "NextToken": token}


@handles("ec2", "CreateTags", "DeleteTags")
def _change_tags(region: Region, call: Call) -> Json:
    resources = call.need("Resources")
    tags = {tag["Key"]: tag.get("Value") for tag in call.params.get("Tags", [])}
    for resource in resources:
        if kind := kind_of(resource):
            kind.get(region, resource)
    if any(key.startswith("aws:") for key in tags):
        raise AwsError("InvalidParameterValue", "Tag keys starting with 'aws:' are reserved for internal use")
    if call.action == "CreateTags":
        region.ec2.create_tags(resources, {key: value or "" for key, value in tags.items()})
        return {}
    for resource in resources:
        every_tag = {key: None for key in region.tags(resource) if not key.startswith("aws:")}
        region.ec2.delete_tags([resource], tags or every_tag)
    return {}


def global_resources() -> Iterator[tuple[str, str, dict[str, str]]]:
    """The ARN, type and tags of what the search shows in the global region. Roles and users are not among them."""
    iam, route53 = backend("iam", GLOBAL_REGION), backend("route53", GLOBAL_REGION)
    for arn, policy in iam.managed_policies.items():
        yield arn, "iam:policy", {tag["Key"]: tag["Value"] for tag in policy.tags.values()}
    for profile in iam.instance_profiles.values():
        yield profile.arn, "iam:instance-profile", {tag["Key"]: tag["Value"] for tag in profile.tags}
    for arn, provider in iam.open_id_providers.items():
        yield arn, "iam:oidc-provider", {tag["Key"]: tag["Value"] for tag in provider.tags.values()}
    for zone in route53.zones:
        yield f"arn:aws:route53:::hostedzone/{zone}", "route53:hostedzone", route53.resource_tags.get(zone, {})


def _tagged(region: Region) -> Iterator[tuple[str, str, dict[str, str]]]:
    if region.name == GLOBAL_REGION:
        yield from global_resources()
    for kind in KINDS:
        for resource in kind.all(region):
            yield region.arn("ec2", f"{kind.name}/{resource}"), f"ec2:{kind.name}", region.tags(resource)
    for cluster in region.eks.clusters.values():
        yield cluster.arn, "eks:cluster", cluster.tags
        yield from ((group.arn, "eks:nodegroup", group.tags) for group in cluster.nodegroups.values())
    events = backend("events", region.name)
    for rule in (rule for bus in events.event_buses.values() for rule in bus.rules.values()):
        yield rule.arn, "events:rule", events.tagger.get_tag_dict_for_resource(rule.arn)
    for service in iter_taggable_backends(ACCOUNT, region.name):
        if service.SERVICE_NAMESPACE not in _NOT_SEARCHABLE:
            yield from ((r.arn, r.resource_type, r.tags) for r in service.iter_tagged_resources())


@handles("resourcegroupstaggingapi", "GetResources")
def _get_resources(region: Region, call: Call) -> Json:
    params = call.params
    tags_match, arns = make_tag_matcher(params.get("TagFilters")), params.get("ResourceARNList")
    found = {
        arn: tags
        for arn, kind, tags in _tagged(region)
        if tags
        and tags_match(tags)
        and match_resource_type(kind, params.get("ResourceTypeFilters"))
        and (not arns or arn in arns)
    }
    keys, token = region.pager.page(found, params.get("PaginationToken"), params.get("ResourcesPerPage", 100))
    rows = [{"ResourceARN": arn, "Tags": [{"Key": k, "Value": v} for k, v in found[arn].items()]} for arn in keys]
    return {"ResourceTagMappingList": rows, "PaginationToken": token or ""}


def _stored_tags(region: Region, arn: str) -> Json | None:
    """The tags of a queue or parameter, which moto's tagging API cannot change."""
    _, _, service, _, _, resource = arn.split(":", 5)
    tags = None
    if service == "sqs" and (queue := backend("sqs", region.name).queues.get(resource)):
        tags = queue.tags
    if service == "ssm" and (parameter := backend("ssm", region.name).get_parameter(arn)):
        tags = backend("ssm", region.name).list_tags_for_resource("Parameter", parameter.name)
    return tags


@handles("resourcegroupstaggingapi", "TagResources", "UntagResources")
def _tag_resources(region: Region, call: Call) -> Json:
    added, removed = call.params.get("Tags", {}), call.params.get("TagKeys", [])
    others = []
    for arn in call.need("ResourceARNList"):
        if (tags := _stored_tags(region, arn)) is None:
            others.append(arn)
            continue
        tags.update(added)
        for key in removed:
            tags.pop(key, None)
    moto = backend("resourcegroupstaggingapi", region.name)
    failed = moto.tag_resources(others, added) if added else moto.untag_resources(others, removed)
    return {"FailedResourcesMap": failed}
