"""Load balancers and target groups. Each method returns an ARN, except that a classic balancer has only a name."""

from collections.abc import Sequence
from typing import Any

from .base import Base, Subnets, Tags, fresh, listed, locked, pairs

PORT = 443


class Balancers(Base):
    @locked
    def target_group(self, vpc: str, tags: Tags = None, *, name: str | None = None, protocol: str = "TCP") -> str:
        made = self.backend_of("elbv2").create_target_group(
            name or fresh("targets"), vpc_id=vpc, protocol=protocol, port=PORT, target_type="instance", tags=pairs(tags)
        )
        return str(made.arn)

    @locked
    def balancer(
        self,
        subnets: Subnets,
        tags: Tags = None,
        groups: Sequence[str] = (),
        forwards_to: str | None = None,
        name: str | None = None,
        *,
        kind: str = "network",
    ) -> str:
        """A "network" or "application" balancer. Given a target group to forward to, it has a listener."""
        elbv2 = self.backend_of("elbv2")
        made = elbv2.create_load_balancer(name or fresh("web"), [*groups], listed(subnets), loadbalancer_type=kind)
        made.activate()
        self._after_balancer(made)
        elbv2.tagging_service.tag_resource(made.arn, pairs(tags))
        if forwards_to:
            actions = [{"Type": "forward", "TargetGroupArn": forwards_to}]
            elbv2.create_listener(made.arn, elbv2.target_groups[forwards_to].protocol, PORT, None, None, actions)
        return str(made.arn)

    @locked
    def classic(
        self, subnets: Subnets, tags: Tags = None, groups: Sequence[str] = (), *, name: str | None = None
    ) -> str:
        name, subnets = name or fresh("classic"), listed(subnets)
        zones = [self.backend.get_subnet(subnet).availability_zone for subnet in subnets]
        ports = [{"Protocol": "TCP", "LoadBalancerPort": PORT, "InstancePort": PORT}]
        made = self.backend_of("elb").create_load_balancer(name, zones, ports, "internet-facing", subnets, [*groups])
        made.tags.update(tags or {})
        self._after_classic(made)
        return name

    def _after_balancer(self, balancer: Any) -> None:
        """For a subclass that models more of AWS than moto does."""

    def _after_classic(self, balancer: Any) -> None:
        """For a subclass that models more of AWS than moto does."""
