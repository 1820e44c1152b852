"""EKS control planes and node groups."""

from typing import Any

from ..calls import Json
from .base import Subnets, Tags, for_backend, listed, locked, owned, serial
from .compute import Compute


class Eks(Compute):
    @locked
    def control_plane(
        self,
        /,
        name: str,
        vpc: str,
        subnets: Subnets,
        tags: Tags = None,
        role: str | None = None,
        *,
        cluster_group: str | None = None,
        **more: Any,
    ) -> Any:
        """Returns moto's cluster. `cluster_group` is the security group that EKS made for it."""
        network: Json = {"subnetIds": listed(subnets), "vpcId": vpc}
        if cluster_group:
            network |= {"clusterSecurityGroupId": cluster_group, "securityGroupIds": []}
        role = role or f"arn:aws:iam::{self.account}:role/eks"
        cluster = self.backend_of("eks").create_cluster(name, role, network, tags=dict(tags or {}), **for_backend(more))
        # moto gives every cluster the same issuer.
        cluster.identity = {"oidc": {"issuer": f"https://oidc.eks.{self.region}.amazonaws.com/id/{next(serial):032X}"}}
        self._after_control_plane(cluster)
        return cluster

    def node_group(self, cluster: str, name: str, subnets: Subnets, template: str, role: str, size: int = 1) -> str:
        """A managed node group's ARN. It has the Auto Scaling group that EKS keeps behind it."""
        with self.lock:
            made = self.backend_of("eks").create_nodegroup(cluster, role, name, listed(subnets))
            behind = f"eks-{name}-{made.uuid}"
            made.resources = {"autoScalingGroups": [{"name": behind}]}
            made.launch_template = {"id": template, "version": "1"}
        tags = {**owned(cluster), "eks:cluster-name": cluster, "eks:nodegroup-name": name}
        self.scaling_group(subnets, tags, name=behind, size=size, propagate_tags=True, template=template)
        return str(made.arn)

    def _after_control_plane(self, cluster: Any) -> None:
        """For a subclass that models more of AWS than moto does."""
