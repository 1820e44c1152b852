"""Load balancers of both generations."""

from collections.abc import Callable, Mapping
from typing import Any

from .. import lifecycle
from ..calls import AwsError, Call, Json
from ..cloud import Region
from ..views import shape_of, view
from .registry import handles

MAX_TAGGED_A_CALL = 20
MAX_PAGE = 400

_NOUNS = {"LoadBalancer": "load balancers", "TargetGroup": "target groups", "Listener": "listeners"}


def is_protected(balancer: Any) -> bool:
    return str(balancer.attrs.get("deletion_protection.enabled")).lower() == "true"


def target_groups_of(region: Region, balancer: Any) -> set[str]:
    return {
        arn
        for listener in balancer.listeners.values()
        for rule in listener.rules.values()
        for action in rule.actions
        for arn in region.elbv2._get_target_group_arns_from(action_data=action.data)
    }


def _missing(kind: str) -> AwsError:
    return AwsError(f"{kind}NotFound", f"One or more {_NOUNS[kind]} not found")


def _pick(kind: str, store: Mapping[str, Any], keys: list[str] | None) -> Mapping[str, Any]:
    if not keys:
        return store
    if any(key not in store for key in keys):
        raise _missing(kind)
    return {key: store[key] for key in keys}


def _by_arn_or_name(kind: str, store: Mapping[str, Any], call: Call) -> Mapping[str, Any]:
    if names := call.params.get("Names"):
        named = _pick(kind, {obj.name: obj for obj in store.values()}, names)
        return {obj.arn: obj for obj in named.values()}
    return _pick(kind, store, call.params.get(f"{kind}Arns"))


def _balancer(region: Region, arn: str) -> Any:
    return _pick("LoadBalancer", region.elbv2.load_balancers, [arn])[arn]


def _page(region: Region, call: Call, member: str, found: Mapping[str, Any], show: Callable[[Any], Json]) -> Json:
    size = call.params.get("PageSize", MAX_PAGE)
    if not 1 <= size <= MAX_PAGE:
        raise AwsError("ValidationError", f"PageSize must be between 1 and {MAX_PAGE}")
    keys, marker = list(found), None
    if not any(isinstance(value, list) and value for value in call.params.values()):
        keys, marker = region.pager.page(found, call.params.get("Marker"), size)
    return {member: [show(found[key]) for key in keys], "NextMarker": marker}


def _tag_targets(call: Call, param: str) -> list[str]:
    targets: list[str] = call.need(param)
    if len(targets) > MAX_TAGGED_A_CALL:
        raise AwsError("ValidationError", f"A maximum of {MAX_TAGGED_A_CALL} resources can be described at a time")
    return targets


def _tag_list(tags: dict[str, str]) -> list[Json]:
    return [{"Key": key, "Value": value} for key, value in tags.items()]


@handles("elbv2", "DescribeLoadBalancers")
def _describe_balancers(region: Region, call: Call) -> Json:
    def show(balancer: Any) -> Json:
        overrides = {"SecurityGroups": lambda: balancer.security_groups or None}
        return view(balancer, shape_of("elbv2", "LoadBalancer"), overrides)

    found = _by_arn_or_name("LoadBalancer", region.elbv2.load_balancers, call)
    return _page(region, call, "LoadBalancers", found, show)


@handles("elbv2", "DescribeTargetGroups")
def _describe_target_groups(region: Region, call: Call) -> Json:
    used = {arn: target_groups_of(region, balancer) for arn, balancer in region.elbv2.load_balancers.items()}

    def show(group: Any) -> Json:
        overrides = {"LoadBalancerArns": lambda: [arn for arn, groups in used.items() if group.arn in groups]}
        return view(group, shape_of("elbv2", "TargetGroup"), overrides)

    found = _by_arn_or_name("TargetGroup", region.elbv2.target_groups, call)
    if arn := call.params.get("LoadBalancerArn"):
        found = {key: found[key] for key in used[_balancer(region, arn).arn] if key in found}
    return _page(region, call, "TargetGroups", found, show)


@handles("elbv2", "DescribeListeners")
def _describe_listeners(region: Region, call: Call) -> Json:
    def show(listener: Any) -> Json:
        overrides = {"Certificates": lambda: [{"CertificateArn": arn} for arn in listener.certificates] or None}
        return view(listener, shape_of("elbv2", "Listener"), overrides)

    if arn := call.params.get("LoadBalancerArn"):
        found = _balancer(region, arn).listeners
    else:
        found = _pick("Listener", region.listeners, call.need("ListenerArns"))
    return _page(region, call, "Listeners", found, show)


@handles("elbv2", "DescribeTags")
def _describe_tags(region: Region, call: Call) -> Json:
    descriptions = []
    for arn in _tag_targets(call, "ResourceArns"):
        if ":targetgroup/" in arn:
            _pick("TargetGroup", region.elbv2.target_groups, [arn])
        elif ":listener/" in arn:
            _pick("Listener", region.listeners, [arn])
        elif ":listener-rule/" not in arn:
            _balancer(region, arn)
        tags = region.elbv2.tagging_service.get_tag_dict_for_resource(arn)
        descriptions.append({"ResourceArn": arn, "Tags": _tag_list(tags)})
    return {"TagDescriptions": descriptions}


@handles("elbv2", "DeleteLoadBalancer")
def _delete_balancer(region: Region, call: Call) -> Json:
    """As AWS documents, deleting a balancer that is already gone succeeds."""
    arn = call.need("LoadBalancerArn")
    if balancer := region.elbv2.load_balancers.get(arn):
        if is_protected(balancer):
            message = f"Load balancer '{arn}' cannot be deleted because deletion protection is enabled"
            raise AwsError("OperationNotPermitted", message)
        region.elbv2.delete_load_balancer(arn)
        lifecycle.release_balancer_interfaces(region, arn)
    return {}


@handles("elbv2", "DeleteListener")
def _delete_listener(region: Region, call: Call) -> Json:
    arn = call.need("ListenerArn")
    _pick("Listener", region.listeners, [arn])
    region.elbv2.delete_listener(arn)
    return {}


@handles("elbv2", "DeleteTargetGroup")
def _delete_target_group(region: Region, call: Call) -> Json:
    arn = call.need("TargetGroupArn")
    _pick("TargetGroup", region.elbv2.target_groups, [arn])
    if region.elbv2._any_listener_using(arn):
        raise AwsError("ResourceInUse", f"Target group '{arn}' is currently in use by a listener or a rule")
    del region.elbv2.target_groups[arn]
    return {}


@handles("elb", "DescribeLoadBalancers")
def _describe_classic(region: Region, call: Call) -> Json:
    def show(balancer: Any) -> Json:
        return view(balancer, shape_of("elb", "LoadBalancerDescription"), {"Policies": lambda: None})

    found = _pick("LoadBalancer", region.elb.load_balancers, call.params.get("LoadBalancerNames"))
    return _page(region, call, "LoadBalancerDescriptions", found, show)


@handles("elb", "DescribeTags")
def _describe_classic_tags(region: Region, call: Call) -> Json:
    found = _pick("LoadBalancer", region.elb.load_balancers, _tag_targets(call, "LoadBalancerNames"))
    return {"TagDescriptions": [{"LoadBalancerName": name, "Tags": _tag_list(b.tags)} for name, b in found.items()]}


@handles("elb", "DeleteLoadBalancer")
def _delete_classic(region: Region, call: Call) -> Json:
    name = call.need("LoadBalancerName")
    if region.elb.load_balancers.pop(name, None):
        lifecycle.release_balancer_interfaces(region, region.classic_arn(name))
    return {}
