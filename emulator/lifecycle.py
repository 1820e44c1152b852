"""What happens once a delete has been accepted: the states in between, and what is freed at the end."""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING, Any

from moto.core.exceptions import ServiceException
from moto.ec2.models.instances import InstanceState

from .clock import Slow

if TYPE_CHECKING:
    from .cloud import Region

GROUP_DELETING = "Delete in progress"


def forget(region: Region, store: dict[str, Any], resource: str) -> None:
    store.pop(resource, None)
    region.ec2.tags.pop(resource, None)


def drop_interface(region: Region, eni: Any) -> None:
    if eni.public_ip:
        for address in region.ec2.addresses:
            if address.eni is eni:
                address.eni = address.instance = address.association_id = None
    region.owner_of.pop(eni.id, None)
    forget(region, region.ec2.enis, eni.id)


def drop_interfaces_of(region: Region, owner: str) -> None:
    for eni_id in [eni_id for eni_id, serves in region.owner_of.items() if serves == owner]:
        drop_interface(region, region.ec2.enis[eni_id])


def group_in_use(region: Region, group: Any) -> bool:
    if any(group in eni._group_set for eni in region.ec2.enis.values()):
        return True
    return any(
        rule.source_group.get("GroupId") == group.id
        for other in region.groups.values()
        if other is not group
        for rule in other.ingress_rules + other.egress_rules
    )


def detach(region: Region, eni: Any) -> None:
    def finish() -> None:
        region.detaching.discard(eni.id)
        if eni.instance:
            eni.instance.detach_eni(eni)

    if eni.id not in region.detaching:
        region.detaching.add(eni.id)
        region.clock.after(Slow.DETACH, finish)


def terminate(region: Region, instance: Any) -> Any:
    """Start shutting an instance down, and return the state it was in."""
    previous = instance._state
    if previous.name not in ("shutting-down", "terminated"):
        instance._state = InstanceState("shutting-down", 32)
        region.clock.after(Slow.INSTANCE, lambda: _finish_terminating(region, instance))
    return previous


def _finish_terminating(region: Region, instance: Any) -> None:
    primary = instance.nics[0]
    for eni in list(instance.nics.values()):
        instance.detach_eni(eni)
        region.detaching.discard(eni.id)
        if eni.delete_on_termination:
            drop_interface(region, eni)
        else:
            eni.stop()
    instance.nics[0] = primary  # moto reads it whatever the state
    for mapping in instance.block_device_mapping.values():
        region.ec2.volumes[mapping.volume_id].attachment = None
        if mapping.delete_on_termination:
            forget(region, region.ec2.volumes, mapping.volume_id)
    instance.block_device_mapping.clear()
    instance._state = InstanceState("terminated", 48)
    region.ec2.iam_instance_profile_associations.pop(instance.id, None)
    region.elbv2.notify_terminate_instances([instance.id])


def replace_members(region: Region, instance_ids: list[str]) -> None:
    """Let each living Auto Scaling group make up for its members among these instances."""
    for group in region.autoscaling.autoscaling_groups.values():
        lost = [state for state in group.active_instances() if state.instance.id in instance_ids]
        group.instance_states = [state for state in group.instance_states if state not in lost]
        if lost and "Launch" not in group._suspended_processes:
            with contextlib.suppress(ServiceException):  # its template or subnet may be gone
                group.replace_autoscaling_group_instances(len(lost), group.get_propagated_tags())


def draining(region: Region, group: Any) -> bool:
    return any(
        instance.state == "shutting-down" and getattr(instance, "autoscaling_group", None) is group
        for instance in region.instances.values()
    )


def delete_scaling_group(region: Region, group: Any) -> None:
    def finish() -> None:
        region.autoscaling.autoscaling_groups.pop(group.name, None)

    group.status = GROUP_DELETING
    group.min_size = group.max_size = group.desired_capacity = 0
    for state in group.instance_states:
        state.lifecycle_state = "Terminating"
        terminate(region, state.instance)
    if draining(region, group):
        region.clock.after(Slow.INSTANCE, finish)
    else:
        finish()


def delete_nat_gateway(region: Region, gateway: Any) -> None:
    def finish() -> None:
        gateway.state = "deleted"
        drop_interfaces_of(region, gateway.id)

    if gateway.state == "available":
        gateway.state = "deleting"
        region.clock.after(Slow.NAT_GATEWAY, finish)


def delete_endpoint(region: Region, endpoint: Any) -> None:
    def finish() -> None:
        endpoint.state = "deleted"
        drop_interfaces_of(region, endpoint.id)
        endpoint.network_interface_ids, endpoint.subnet_ids, endpoint.security_group_ids = [], [], []
        endpoint.route_table_ids = []
        for table in region.ec2.route_tables.values():
            table._routes = {key: r for key, r in table._routes.items() if r.gateway is not endpoint}

    if endpoint.vpc_endpoint_type == "Gateway":
        finish()
    elif endpoint.state == "available":
        endpoint.state = "deleting"
        region.clock.after(Slow.ENDPOINT, finish)


def release_balancer_interfaces(region: Region, arn: str) -> None:
    region.clock.after(Slow.BALANCER_INTERFACES, lambda: drop_interfaces_of(region, arn))


def delete_node_group(region: Region, cluster: Any, node_group: Any) -> None:
    if node_group.status == "DELETING":
        return
    node_group.status = "DELETING"
    for entry in node_group.resources["autoScalingGroups"]:
        if group := region.autoscaling.autoscaling_groups.get(entry["name"]):
            delete_scaling_group(region, group)
    name = node_group.nodegroup_name
    region.clock.after(Slow.NODE_GROUP, lambda: region.eks.delete_nodegroup(cluster.name, name))


def delete_cluster(region: Region, cluster: Any) -> None:
    def finish() -> None:
        region.eks.delete_cluster(cluster.name)
        drop_interfaces_of(region, cluster.arn)
        # EKS tries once to delete the group it made, and leaves it behind if something still needs it.
        group = region.groups.get(cluster.resources_vpc_config.get("clusterSecurityGroupId", ""))
        if group and not group_in_use(region, group):
            forget(region, region.ec2.groups[group.vpc_id], group.id)

    if cluster.status != "DELETING":
        cluster.status = "DELETING"
        region.clock.after(Slow.CLUSTER, finish)
