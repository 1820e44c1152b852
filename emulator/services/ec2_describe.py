"""EC2's list calls: by id, by filter, in pages."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

from moto.core.utils import get_service_model

from .. import wire
from ..calls import ACCOUNT, AwsError, Call, Json, NotEmulated
from ..cloud import Region
from ..views import shape_of, view
from . import ec2_views, filters
from .ec2_kinds import INSTANCE, INTERFACE, KINDS, Kind
from .registry import handles

# Parameters that pick resources by something other than their id: attribute, and error for a miss.
_OTHER_SELECTORS = {
    "GroupNames": ("name", "InvalidGroup.NotFound"),
    "PublicIps": ("public_ip", "InvalidAddress.NotFound"),
    "LaunchTemplateNames": ("name", "InvalidLaunchTemplateName.NotFoundException"),
}


def _operation(action: str) -> Any:
    return get_service_model("ec2").operation_model(action)


def _list_member(action: str) -> str:
    members = _operation(action).output_shape.members
    return str(next(name for name, shape in members.items() if shape.type_name == "list"))


def _view(kind: Kind, region: Region, resource: str, obj: Any) -> Json:
    def tags() -> list[Json]:
        return [{"Key": key, "Value": value} for key, value in region.tags(resource).items()]

    overrides = {"Tags": lambda: tags() or None, "TagSet": tags, **kind.overrides(region, obj)}
    return view(obj, shape_of("ec2", kind.shape), overrides)


def _as_xml(kind: Kind, region: Region, resource: str, obj: Any) -> str:
    """The resource as XML, kept from last time if it has not changed."""
    stamp = (kind.stamp(region, obj), dict(region.tags(resource))) if kind.stamp else object()
    kept = region.xml_cache.get(resource)
    if kept is None or kept[0] != stamp:
        text = wire.markup(_view(kind, region, resource, obj), shape_of("ec2", kind.shape))
        kept = region.xml_cache[resource] = (stamp, text)
    return kept[1]


def warm_up(region: Region) -> None:
    for kind in KINDS:
        for resource, obj in kind.all(region).items() if kind.stamp else ():
            _as_xml(kind, region, resource, obj)


def _describe(kind: Kind, region: Region, call: Call) -> Json:
    found = _select(kind, region, call)
    by_cost = sorted(filters.filters_of(call), key=lambda entry: not _is_cheap(kind, entry[0]))
    for name, matches in by_cost:
        values = _reader(kind, region, name)
        found = {key: obj for key, obj in found.items() if matches(values(key, obj))}
    keys, token = list(found), None
    if "NextToken" in _operation(kind.action).output_shape.members and not call.ids:
        keys, token = region.pager.page(found, call.params.get("NextToken"), page_size(call))
    items = {key: _as_xml(kind, region, key, found[key]) for key in keys}
    listed = _reservations(region, items) if kind is INSTANCE else list(items.values())
    return {_list_member(kind.action): listed, "NextToken": token}


def page_size(call: Call) -> int | None:
    if (size := call.params.get("MaxResults")) is None:
        return None
    bounds = _operation(call.action).input_shape.members["MaxResults"].metadata
    low, high = bounds.get("min", 5), bounds.get("max", size)
    if not low <= size <= high:
        expected = f"greater than {low}" if size < low else f"smaller than or equal to {high}"
        message = f"Value ( {size} ) for parameter maxResults is invalid. Expecting a value {expected}."
        raise AwsError("InvalidParameterValue", message)
    return int(size)


def _select(kind: Kind, region: Region, call: Call) -> Mapping[str, Any]:
    found = kind.all(region)
    if ids := call.params.get(kind.ids_param):
        if "MaxResults" in call.params:
            message = f"The parameter {kind.ids_param} cannot be used with the parameter maxResults"
            raise AwsError("InvalidParameterCombination", message)
        if missing := [resource for resource in ids if resource not in found]:
            raise kind.missing(", ".join(missing))
        found = {resource: found[resource] for resource in ids}
    for param, (attribute, code) in _OTHER_SELECTORS.items():
        if wanted := call.params.get(param):
            found = {key: obj for key, obj in found.items() if getattr(obj, attribute) in wanted}
            if absent := set(wanted) - {getattr(obj, attribute) for obj in found.values()}:
                raise AwsError(code, f"'{min(absent)}' does not exist")
    return found


def _is_cheap(kind: Kind, name: str) -> bool:
    return name == kind.id_filter or name in kind.filters or filters.is_tag_filter(name)


def _reader(kind: Kind, region: Region, name: str) -> Callable[[str, Any], Iterable[str]]:
    if name == kind.id_filter:
        return lambda key, obj: (key,)
    if filters.is_tag_filter(name):
        return lambda key, obj: filters.tag_values(name, region.tags(key))
    if values := kind.filters.get(name):
        return lambda key, obj: values(obj)
    members = _operation(kind.action).input_shape.members
    if f"<code>{name}</code>" not in (members.get("Filters") or members["Filter"]).documentation:
        raise filters.invalid_filter(name)
    if path := filters.member_path(name, shape_of("ec2", kind.shape)):
        return lambda key, obj: filters.values_at(_view(kind, region, key, obj), *path)
    raise NotEmulated(f"the filter {name} is not emulated")


def _reservations(region: Region, instances: dict[str, str]) -> list[Json]:
    members: dict[str, list[str]] = {}
    for key, instance in instances.items():
        members.setdefault(region.reservation_of[key], []).append(instance)
    return [{"ReservationId": key, "OwnerId": ACCOUNT, "Instances": group} for key, group in members.items()]


@handles("ec2", "DescribeNetworkInterfaceAttribute")
def _describe_interface_attribute(region: Region, call: Call) -> Json:
    eni = INTERFACE.get(region, call.need("NetworkInterfaceId"))
    attributes: dict[str, Json] = {
        "attachment": {"Attachment": ec2_views.attachment(region, eni)},
        "description": {"Description": {"Value": eni.description}},
        "groupSet": {"Groups": ec2_views.groups(eni)},
        "sourceDestCheck": {"SourceDestCheck": {"Value": eni.source_dest_check}},
    }
    return {"NetworkInterfaceId": eni.id, **attributes.get(call.need("Attribute"), {})}


@handles(
    "ec2",
    "DescribePlacementGroups",
    "DescribeCapacityReservations",
    "DescribeInstanceConnectEndpoints",
    "DescribeVpcEndpointConnections",
)
def _describe_nothing(region: Region, call: Call) -> Json:
    """moto has none of these, so the account has none."""
    return {_list_member(call.action): []}


for _kind in KINDS:
    handles("ec2", _kind.action)(partial(_describe, _kind))
