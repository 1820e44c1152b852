"""The kinds of EC2 resource that the emulator lists itself: where moto keeps them, and how they filter."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..calls import AwsError
from ..cloud import Region
from ..views import Overrides
from . import ec2_views

Values = Callable[[Any], Iterable[str]]


@dataclass(frozen=True)
class Kind:
    name: str  # as in DescribeTags
    prefix: str
    action: str
    shape: str
    ids_param: str
    id_filter: str
    missing_code: str
    missing_text: str
    all: Callable[[Region], Mapping[str, Any]]
    # Filters that must be fast, or are not named after a member of the reply. The rest are read off the reply.
    filters: Mapping[str, Values] = field(default_factory=dict)
    overrides: Callable[[Region, Any], Overrides] = lambda region, obj: {}
    # For kinds with long lists: all that a handler can change, tags aside. While it is equal, the XML is reused.
    stamp: Callable[[Region, Any], object] | None = None

    def missing(self, resource: str) -> AwsError:
        return AwsError(self.missing_code, self.missing_text.format(resource))

    def get(self, region: Region, resource: str) -> Any:
        if (found := self.all(region).get(resource)) is None:
            raise self.missing(resource)
        return found


def _attr(name: str) -> Values:
    return lambda obj: () if (value := getattr(obj, name)) is None else (value,)


def _flag(name: str) -> Values:
    return lambda obj: (str(getattr(obj, name)).lower(),)


def _until_terminated(values: Values) -> Values:
    return lambda instance: () if instance.state == "terminated" else values(instance)


def _profile_arn(instance: Any) -> list[str]:
    return [instance.iam_instance_profile["Arn"]] if instance.iam_instance_profile else []


def _rule_filters(prefix: str, rules: str) -> dict[str, Values]:
    def each(read: Callable[[Any], Any]) -> Values:
        return lambda group: [str(v) for rule in getattr(group, rules) if (v := read(rule)) is not None]

    return {
        f"{prefix}.group-id": each(lambda rule: rule.source_group.get("GroupId")),
        f"{prefix}.user-id": each(lambda rule: rule.source_group.get("UserId")),
        f"{prefix}.cidr": each(lambda rule: rule.cidr_ipv4),
        f"{prefix}.ipv6-cidr": each(lambda rule: rule.cidr_ipv6),
        f"{prefix}.prefix-list-id": each(lambda rule: rule.prefix_list_id),
        f"{prefix}.protocol": each(lambda rule: rule.ip_protocol),
        f"{prefix}.from-port": each(lambda rule: rule.from_port),
        f"{prefix}.to-port": each(lambda rule: rule.to_port),
    }


def _rules(region: Region) -> dict[str, Any]:
    return {r.id: r for group in region.groups.values() for r in group.ingress_rules + group.egress_rules}


_IN_VPC = {"vpc-id": _attr("vpc_id")}
_IN_SUBNET = {**_IN_VPC, "subnet-id": _attr("subnet_id")}
_PRIMARY_GROUPS = _until_terminated(lambda instance: [g.id for g in instance.nics[0]._group_set])

# fmt: off
INSTANCE = Kind(
    "instance", "i-", "DescribeInstances", "Instance", "InstanceIds", "instance-id",
    "InvalidInstanceID.NotFound", "The instance ID '{}' does not exist",
    lambda region: region.instances,
    {
        **{name: _until_terminated(values) for name, values in _IN_SUBNET.items()},
        "instance-state-name": _attr("state"),
        "instance-state-code": _flag("state_code"),
        "availability-zone": _attr("availability_zone"),
        "iam-instance-profile.arn": _until_terminated(_profile_arn),
        "group-id": _PRIMARY_GROUPS,
        "instance.group-id": _PRIMARY_GROUPS,
        "instance.group-name": _until_terminated(lambda i: [g.name for g in i.nics[0]._group_set]),
        "network-interface.group-id":
            _until_terminated(lambda i: [g.id for eni in i.nics.values() for g in eni._group_set]),
    },
    ec2_views.instance, ec2_views.instance_stamp,
)
INTERFACE = Kind(
    "network-interface", "eni-", "DescribeNetworkInterfaces", "NetworkInterface", "NetworkInterfaceIds",
    "network-interface-id", "InvalidNetworkInterfaceID.NotFound",
    "The networkInterface ID '{}' does not exist",
    lambda region: region.ec2.enis,
    {
        **_IN_SUBNET,
        "group-id": lambda eni: [group.id for group in eni._group_set],
        "group-name": lambda eni: [group.name for group in eni._group_set],
        "status": _attr("status"),
        "description": _attr("description"),
        "interface-type": _attr("interface_type"),
        "requester-managed": _flag("requester_managed"),
        "attachment.instance-id": lambda eni: [eni.instance.id] if eni.instance else [],
    },
    ec2_views.interface, ec2_views.interface_stamp,
)
GROUP = Kind(
    "security-group", "sg-", "DescribeSecurityGroups", "SecurityGroup", "GroupIds", "group-id",
    "InvalidGroup.NotFound", "The security group '{}' does not exist",
    lambda region: region.groups,
    {
        **_IN_VPC,
        "group-name": _attr("name"),
        **_rule_filters("ip-permission", "ingress_rules"),
        **_rule_filters("egress.ip-permission", "egress_rules"),
    },
    stamp=lambda region, group: [rule.id for rule in group.ingress_rules + group.egress_rules],
)
RULE = Kind(
    "security-group-rule", "sgr-", "DescribeSecurityGroupRules", "SecurityGroupRule", "SecurityGroupRuleIds",
    "security-group-rule-id", "InvalidSecurityGroupRuleId.NotFound",
    "The security group rule ID '{}' does not exist",
    _rules, {"group-id": _attr("group_id")}, ec2_views.rule,
)
VPC = Kind(
    "vpc", "vpc-", "DescribeVpcs", "Vpc", "VpcIds", "vpc-id",
    "InvalidVpcID.NotFound", "The vpc ID '{}' does not exist",
    lambda region: region.ec2.vpcs,
    {"cidr": _attr("cidr_block"), "is-default": _flag("is_default"), "isDefault": _flag("is_default")},
)
SUBNET = Kind(
    "subnet", "subnet-", "DescribeSubnets", "Subnet", "SubnetIds", "subnet-id",
    "InvalidSubnetID.NotFound", "The subnet ID '{}' does not exist",
    lambda region: region.subnets, {**_IN_VPC, "cidr": _attr("cidr_block")}, ec2_views.subnet,
)
INTERNET_GATEWAY = Kind(
    "internet-gateway", "igw-", "DescribeInternetGateways", "InternetGateway", "InternetGatewayIds",
    "internet-gateway-id", "InvalidInternetGatewayID.NotFound", "The internetGateway ID '{}' does not exist",
    lambda region: region.ec2.internet_gateways,
    {"attachment.vpc-id": lambda gateway: [gateway.vpc.id] if gateway.vpc else []},
)
EGRESS_GATEWAY = Kind(
    "egress-only-internet-gateway", "eigw-", "DescribeEgressOnlyInternetGateways",
    "EgressOnlyInternetGateway", "EgressOnlyInternetGatewayIds", "egress-only-internet-gateway-id",
    "InvalidGatewayID.NotFound", "The eigw ID '{}' does not exist",
    lambda region: region.ec2.egress_only_internet_gateways,
)
ROUTE_TABLE = Kind(
    "route-table", "rtb-", "DescribeRouteTables", "RouteTable", "RouteTableIds", "route-table-id",
    "InvalidRouteTableID.NotFound", "The routeTable ID '{}' does not exist",
    lambda region: region.ec2.route_tables, _IN_VPC, ec2_views.route_table,
)
NETWORK_ACL = Kind(
    "network-acl", "acl-", "DescribeNetworkAcls", "NetworkAcl", "NetworkAclIds", "network-acl-id",
    "InvalidNetworkAclID.NotFound", "The networkAcl ID '{}' does not exist",
    lambda region: region.ec2.network_acls,
    {**_IN_VPC, "default": _flag("default"), "association.association-id": lambda acl: acl._associations},
)
NAT_GATEWAY = Kind(
    "natgateway", "nat-", "DescribeNatGateways", "NatGateway", "NatGatewayIds", "nat-gateway-id",
    "NatGatewayNotFound", "The Nat Gateway {} was not found",
    lambda region: region.ec2.nat_gateways, {**_IN_SUBNET, "state": _attr("state")},
)
ENDPOINT = Kind(
    "vpc-endpoint", "vpce-", "DescribeVpcEndpoints", "VpcEndpoint", "VpcEndpointIds", "vpc-endpoint-id",
    "InvalidVpcEndpointId.NotFound", "The Vpc Endpoint Id '{}' does not exist",
    lambda region: region.ec2.vpc_end_points, {**_IN_VPC, "vpc-endpoint-state": _attr("state")},
)
ADDRESS = Kind(
    "elastic-ip", "eipalloc-", "DescribeAddresses", "Address", "AllocationIds", "allocation-id",
    "InvalidAllocationID.NotFound", "The allocation ID '{}' does not exist",
    lambda region: region.addresses, {"domain": _attr("domain")}, ec2_views.address,
)
VOLUME = Kind(
    "volume", "vol-", "DescribeVolumes", "Volume", "VolumeIds", "volume-id",
    "InvalidVolume.NotFound", "The volume '{}' does not exist.",
    lambda region: region.ec2.volumes,
    {
        "status": _attr("status"),
        "attachment.instance-id": lambda volume: [a.instance.id for a in volume.attachments],
        "attachment.status": lambda volume: [a.status for a in volume.attachments],
    },
    ec2_views.volume, lambda region, volume: volume.attachment,
)
LAUNCH_TEMPLATE = Kind(
    "launch-template", "lt-", "DescribeLaunchTemplates", "LaunchTemplate", "LaunchTemplateIds",
    "launch-template-id", "InvalidLaunchTemplateId.NotFound",
    "The specified launch template, with template ID {}, does not exist.",
    lambda region: region.ec2.launch_templates,
)

KINDS = (
    INSTANCE, INTERFACE, GROUP, RULE, VPC, SUBNET, INTERNET_GATEWAY, EGRESS_GATEWAY, ROUTE_TABLE, NETWORK_ACL,
    NAT_GATEWAY, ENDPOINT, ADDRESS, VOLUME, LAUNCH_TEMPLATE,
)
# fmt: on

_BY_PREFIX = {kind.prefix: kind for kind in KINDS}


def kind_of(resource: str) -> Kind | None:
    return _BY_PREFIX.get(resource[: resource.find("-") + 1])
