"""Deleting a VPC and what is in it, and what stands in the way."""

from collections.abc import Iterator
from typing import Any

from .. import lifecycle
from ..calls import AwsError, Call, Json
from ..cloud import Region
from .ec2_kinds import (
    ENDPOINT,
    GROUP,
    INTERNET_GATEWAY,
    NAT_GATEWAY,
    NETWORK_ACL,
    ROUTE_TABLE,
    RULE,
    SUBNET,
    VPC,
)
from .registry import handles

MAX_ENDPOINTS_A_CALL = 25


def _has_dependencies(noun: str, resource: str) -> AwsError:
    return AwsError("DependencyViolation", f"The {noun} '{resource}' has dependencies and cannot be deleted.")


def _group(region: Region, call: Call) -> Any:
    if name := call.params.get("GroupName"):  # names only reach into the default VPC
        if group := region.ec2.get_security_group_from_name(name, region.ec2.default_vpc.id):
            return group
        raise GROUP.missing(name)
    return GROUP.get(region, call.need("GroupId"))


@handles("ec2", "DeleteSecurityGroup")
def _delete_group(region: Region, call: Call) -> Json:
    group = _group(region, call)
    if group.is_default:
        raise AwsError("CannotDelete", f'the specified group: "{group.id}" name: "default" cannot be deleted by a user')
    if lifecycle.group_in_use(region, group):
        raise AwsError("DependencyViolation", f"resource {group.id} has a dependent object")
    lifecycle.forget(region, region.ec2.groups[group.vpc_id], group.id)
    return {"Return": True, "GroupId": group.id}


def rule_key(rule: Any) -> tuple[Any, ...]:
    peer = rule.source_group.get("GroupId") or rule.cidr_ipv4 or rule.cidr_ipv6 or rule.prefix_list_id
    return rule.ip_protocol, rule.from_port, rule.to_port, peer


def _permission_keys(permission: Json) -> Iterator[tuple[Any, ...]]:
    protocol = permission.get("IpProtocol", "")
    protocol = {"6": "tcp", "17": "udp", "1": "icmp", "all": "-1"}.get(protocol, protocol)
    ports = (None, None) if protocol == "-1" else (permission.get("FromPort"), permission.get("ToPort"))
    for member, field in (
        ("UserIdGroupPairs", "GroupId"),
        ("IpRanges", "CidrIp"),
        ("Ipv6Ranges", "CidrIpv6"),
        ("PrefixListIds", "PrefixListId"),
    ):
        yield from ((protocol, *ports, peer.get(field)) for peer in permission.get(member, []))


@handles("ec2", "RevokeSecurityGroupIngress", "RevokeSecurityGroupEgress")
def _revoke(region: Region, call: Call) -> Json | None:
    group = _group(region, call)
    rules = group.egress_rules if call.action.endswith("Egress") else group.ingress_rules
    if "CidrIp" in call.params:
        return None
    if revoked := set(call.params.get("SecurityGroupRuleIds", [])):
        if missing := revoked - {rule.id for rule in rules}:
            raise RULE.missing(min(missing))
    else:
        wanted = {key for permission in call.need("IpPermissions") for key in _permission_keys(permission)}
        if wanted - set(map(rule_key, rules)):
            raise AwsError("InvalidPermission.NotFound", "The specified rule does not exist in this security group.")
        revoked = {rule.id for rule in rules if rule_key(rule) in wanted}
    rules[:] = [rule for rule in rules if rule.id not in revoked]
    return {"Return": True}


@handles("ec2", "DeleteSubnet")
def _delete_subnet(region: Region, call: Call) -> Json:
    subnet = SUBNET.get(region, call.need("SubnetId"))
    if any(eni.subnet is subnet for eni in region.ec2.enis.values()):
        raise _has_dependencies("subnet", subnet.id)
    for table in region.ec2.route_tables.values():
        table._associations = {key: s for key, s in table._associations.items() if s != subnet.id}
    for acl in region.ec2.network_acls.values():
        acl._associations = {key: a for key, a in acl._associations.items() if a.subnet_id != subnet.id}
    lifecycle.forget(region, region.ec2.subnets[subnet.availability_zone], subnet.id)
    return {}


@handles("ec2", "DetachInternetGateway")
def _detach_internet_gateway(region: Region, call: Call) -> Json:
    gateway, vpc = INTERNET_GATEWAY.get(region, call.need("InternetGatewayId")), call.need("VpcId")
    if not gateway.vpc or gateway.vpc.id != vpc:
        raise AwsError("Gateway.NotAttached", f"resource {gateway.id} is not attached to network {vpc}")
    if any(eni.public_ip and eni.vpc_id == vpc for eni in region.ec2.enis.values()):
        raise AwsError(
            "DependencyViolation",
            f"Network {vpc} has some mapped public address(es). "
            "Please unmap those public address(es) before detaching the gateway.",
        )
    gateway.vpc = None
    return {}


@handles("ec2", "DeleteInternetGateway")
def _delete_internet_gateway(region: Region, call: Call) -> Json:
    gateway = INTERNET_GATEWAY.get(region, call.need("InternetGatewayId"))
    if gateway.vpc:
        raise _has_dependencies("internetGateway", gateway.id)
    lifecycle.forget(region, region.ec2.internet_gateways, gateway.id)
    return {}


@handles("ec2", "DisassociateRouteTable")
def _disassociate_route_table(region: Region, call: Call) -> Json:
    association = call.need("AssociationId")
    for table in region.ec2.route_tables.values():
        if table.main_association_id == association:
            raise AwsError(
                "InvalidParameterValue", f"cannot disassociate the main route table association {association}"
            )
        if table._associations.pop(association, None):
            return {}
    raise AwsError("InvalidAssociationID.NotFound", f"The association ID '{association}' does not exist")


@handles("ec2", "DeleteRouteTable")
def _delete_route_table(region: Region, call: Call) -> Json:
    table = ROUTE_TABLE.get(region, call.need("RouteTableId"))
    if table.main_association_id or table._associations:
        raise _has_dependencies("routeTable", table.id)
    for endpoint in region.ec2.vpc_end_points.values():
        endpoint.route_table_ids = [other for other in endpoint.route_table_ids if other != table.id]
    lifecycle.forget(region, region.ec2.route_tables, table.id)
    return {}


@handles("ec2", "ReplaceNetworkAclAssociation")
def _replace_acl_association(region: Region, call: Call) -> None:
    association = call.need("AssociationId")
    NETWORK_ACL.get(region, call.need("NetworkAclId"))
    if not any(association in acl._associations for acl in region.ec2.network_acls.values()):
        raise AwsError("InvalidAssociationID.NotFound", f"The association ID '{association}' does not exist")


@handles("ec2", "DeleteNetworkAcl")
def _delete_network_acl(region: Region, call: Call) -> Json:
    acl = NETWORK_ACL.get(region, call.need("NetworkAclId"))
    if acl.default:
        raise AwsError("InvalidParameterValue", f"cannot delete default network ACL {acl.id}")
    if acl._associations:
        raise _has_dependencies("networkAcl", acl.id)
    lifecycle.forget(region, region.ec2.network_acls, acl.id)
    return {}


@handles("ec2", "DeleteNatGateway")
def _delete_nat_gateway(region: Region, call: Call) -> Json:
    gateway = NAT_GATEWAY.get(region, call.need("NatGatewayId"))
    if gateway.state == "deleted":
        raise NAT_GATEWAY.missing(gateway.id)
    lifecycle.delete_nat_gateway(region, gateway)
    return {"NatGatewayId": gateway.id}


@handles("ec2", "DeleteVpcEndpoints")
def _delete_endpoints(region: Region, call: Call) -> Json:
    ids, unsuccessful = call.need("VpcEndpointIds"), []
    if len(ids) > MAX_ENDPOINTS_A_CALL:
        raise AwsError("InvalidParameter", f"At most {MAX_ENDPOINTS_A_CALL} endpoints can be deleted in one call")
    for endpoint_id in ids:
        endpoint = ENDPOINT.all(region).get(endpoint_id)
        if endpoint and endpoint.state != "deleted":
            lifecycle.delete_endpoint(region, endpoint)
        else:
            error = {"Code": "InvalidVpcEndpoint.NotFound", "Message": ENDPOINT.missing(endpoint_id).message}
            unsuccessful.append({"ResourceId": endpoint_id, "Error": error})
    return {"Unsuccessful": unsuccessful}


@handles("ec2", "DeleteVpc")
def _delete_vpc(region: Region, call: Call) -> Json:
    ec2, vpc = region.ec2, VPC.get(region, call.need("VpcId"))

    def inside(store: dict[str, Any]) -> list[Any]:
        return [obj for obj in store.values() if obj.vpc_id == vpc.id]

    groups, tables, acls = inside(region.groups), inside(ec2.route_tables), inside(ec2.network_acls)
    vpn_attachments = [gateway.attachments.get(vpc.id) for gateway in ec2.vpn_gateways.values()]
    if (
        max(len(groups), len(tables), len(acls)) > 1  # one of each comes and goes with the VPC
        or inside(region.subnets)
        or inside(ec2.egress_only_internet_gateways)
        or any(endpoint.state != "deleted" for endpoint in inside(ec2.vpc_end_points))
        or any(gateway.vpc is vpc for gateway in ec2.internet_gateways.values())
        or any(attachment and attachment.state == "attached" for attachment in vpn_attachments)
    ):
        raise _has_dependencies("vpc", vpc.id)
    lifecycle.forget(region, ec2.groups.pop(vpc.id), groups[0].id)
    lifecycle.forget(region, ec2.route_tables, tables[0].id)
    lifecycle.forget(region, ec2.network_acls, acls[0].id)
    for options in ec2.dhcp_options_sets.values():
        if options.vpc is vpc:
            options.vpc = None
    lifecycle.forget(region, ec2.vpcs, vpc.id)
    return {}
