"""Deleting Auto Scaling groups, EKS node groups and EKS clusters."""

from typing import Any

from .. import lifecycle
from ..calls import AwsError, Call, Json
from ..cloud import Region
from .registry import handles


def _scaling_group(region: Region, call: Call) -> Any:
    name = call.need("AutoScalingGroupName")
    if name not in region.autoscaling.autoscaling_groups:
        raise AwsError("ValidationError", f"AutoScalingGroup name not found - AutoScalingGroup '{name}' not found")
    return region.autoscaling.autoscaling_groups[name]


def _is_deleting(group: Any) -> bool:
    return getattr(group, "status", None) == lifecycle.GROUP_DELETING


@handles("autoscaling", "DeleteAutoScalingGroup")
def _delete_scaling_group(region: Region, call: Call) -> Json:
    group = _scaling_group(region, call)
    if not call.params.get("ForceDelete"):
        if group.active_instances():
            raise AwsError(
                "ResourceInUse",
                "You cannot delete an AutoScalingGroup while there are instances or pending Spot instance "
                "request(s) still in the group.",
            )
        if lifecycle.draining(region, group):
            raise AwsError(
                "ScalingActivityInProgress",
                "You cannot delete an AutoScalingGroup while there are scaling activities in progress for that group.",
            )
    if not _is_deleting(group):
        lifecycle.delete_scaling_group(region, group)
    return {}


@handles("autoscaling", "UpdateAutoScalingGroup", "SetDesiredCapacity")
def _resize_scaling_group(region: Region, call: Call) -> None:
    if _is_deleting(group := _scaling_group(region, call)):
        raise AwsError("ValidationError", f"AutoScalingGroup {group.name} is pending delete.")


def _cluster(region: Region, name: str) -> Any:
    if name not in region.eks.clusters:
        raise AwsError("ResourceNotFoundException", f"No cluster found for name: {name}.", 404)
    return region.eks.clusters[name]


@handles("eks", "DeleteNodegroup")
def _delete_node_group(region: Region, call: Call) -> Json:
    cluster, name = _cluster(region, call.need("name")), call.need("nodegroupName")
    if name not in cluster.nodegroups:
        raise AwsError("ResourceNotFoundException", f"No node group found for name: {name}.", 404)
    lifecycle.delete_node_group(region, cluster, cluster.nodegroups[name])
    return {"nodegroup": cluster.nodegroups[name]}


@handles("eks", "DeleteCluster")
def _delete_cluster(region: Region, call: Call) -> Json:
    cluster = _cluster(region, call.need("name"))
    if cluster.nodegroups:
        raise AwsError("ResourceInUseException", "Cluster has nodegroups attached", 409)
    if cluster.fargate_profiles:
        raise AwsError("ResourceInUseException", "Cluster has Fargate profiles attached", 409)
    lifecycle.delete_cluster(region, cluster)
    return {"cluster": cluster}


# moto has none of these, so no cluster here has any.
_ALWAYS_EMPTY = {
    "ListAddons": "addons",
    "ListAccessEntries": "accessEntries",
    "ListCapabilities": "capabilities",
    "ListPodIdentityAssociations": "associations",
    "ListIdentityProviderConfigs": "identityProviderConfigs",
}


@handles("eks", *_ALWAYS_EMPTY)
def _list_nothing(region: Region, call: Call) -> Json:
    _cluster(region, call.need("name"))
    return {_ALWAYS_EMPTY[call.action]: []}


@handles("eks", "ListNodegroups", "ListFargateProfiles")
def _list_in_living_cluster(region: Region, call: Call) -> None:
    _cluster(region, call.need("name"))
