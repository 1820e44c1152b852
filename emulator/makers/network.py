"""VPCs and what they hold. Each method returns an id."""

from collections.abc import Sequence
from typing import Any

from .base import Base, Subnets, Tags, fresh, listed, locked


class Network(Base):
    @locked
    def vpc(self, tags: Tags = None) -> str:
        return self.tag(self.backend.create_vpc("10.0.0.0/16").id, tags)

    @locked
    def subnet(self, vpc: str, tags: Tags = None, zone: str = "a") -> str:
        block = f"10.0.{next(self._subnet_numbers) % 256}.0/24"
        return self.tag(self.backend.create_subnet(vpc, block, availability_zone=self.region + zone).id, tags)

    def network(self, tags: Tags = None) -> tuple[str, str]:
        """A VPC and a subnet."""
        vpc = self.vpc(tags)
        return vpc, self.subnet(vpc, tags)

    @locked
    def gateway(self, vpc: str, tags: Tags = None) -> str:
        """An internet gateway."""
        gateway = self.backend.create_internet_gateway().id
        self.backend.attach_internet_gateway(gateway, vpc)
        return self.tag(gateway, tags)

    @locked
    def table(self, vpc: str, subnets: Subnets, via: str, tags: Tags = None) -> str:
        """A route table. `via` is the internet or NAT gateway of its default route."""
        table = self.backend.create_route_table(vpc).id
        for subnet in listed(subnets):
            self.backend.associate_route_table(table, subnet_id=subnet)
        target = {"nat_gateway_id" if via.startswith("nat-") else "gateway_id": via}
        self.backend.create_route(table, "0.0.0.0/0", **target)
        return self.tag(table, tags)

    @locked
    def network_acl(self, vpc: str, subnets: Subnets, tags: Tags = None) -> str:
        ec2, moving = self.backend, listed(subnets)
        current = [it for acl in ec2.network_acls.values() for it in acl.associations if it.subnet_id in moving]
        acl = ec2.create_network_acl(vpc).id
        for association in current:
            ec2.replace_network_acl_association(association.id, acl)
        return self.tag(acl, tags)

    @locked
    def group(self, vpc: str, tags: Tags = None, name: str | None = None) -> str:
        """A security group."""
        # `force` skips a search of the whole region for the name.
        return self.tag(self.backend.create_security_group(name or fresh("group"), "-", vpc, force=True).id, tags)

    @locked
    def rule(
        self, group: str, peer: str, authorize: str = "authorize_security_group_ingress", *, port: int = 443
    ) -> None:
        """`peer` is a group's id or a CIDR block."""
        ranges, groups = ([], [{"GroupId": peer}]) if peer.startswith("sg-") else ([{"CidrIp": peer}], [])
        getattr(self.backend, authorize)(group, "tcp", port, port, ranges, source_groups=groups)

    @locked
    def address(self, tags: Tags = None) -> str:
        """An Elastic IP."""
        return self.tag(self.backend.allocate_address("vpc", self._public_ip()).id, tags)

    @locked
    def nat(self, subnet: str, address: str, tags: Tags = None) -> str:
        gateway = self.backend.create_nat_gateway(subnet, address)
        self._after_nat(gateway)
        return self.tag(gateway.id, tags)

    @locked
    def endpoint(self, vpc: str, tags: Tags = None, *, tables: Sequence[str] = ()) -> str:
        """A gateway endpoint for S3, in these route tables or else in the VPC's main one."""
        ec2, service = self.backend, f"com.amazonaws.{self.region}.s3"
        tables = [*tables] or [next(it.id for it in ec2.route_tables.values() if it.vpc_id == vpc)]
        made = ec2.create_vpc_endpoint(vpc, service, "Gateway", None, tables, [], security_group_ids=[])
        return self.tag(made.id, tags)

    @locked
    def interface_endpoint(self, service: str, subnets: Subnets, tags: Tags = None, groups: Sequence[str] = ()) -> str:
        ec2, subnets = self.backend, listed(subnets)
        vpc, name = ec2.get_subnet(subnets[0]).vpc_id, f"com.amazonaws.{self.region}.{service}"
        made = ec2.create_vpc_endpoint(vpc, name, "Interface", None, [], subnets, security_group_ids=[*groups])
        for eni in (ec2.enis[it] for it in made.network_interface_ids):
            eni._group_set = [ec2.groups[vpc][group] for group in groups]
            self._manage(eni, f"VPC Endpoint Interface {made.id}", "vpc_endpoint", made.id)
        return self.tag(made.id, tags)

    @locked
    def interface(
        self,
        subnet: str,
        groups: Sequence[str] = (),
        tags: Tags = None,
        host: str | None = None,
        *,
        description: str = "",
        delete_on_termination: bool = False,
    ) -> str:
        """`host` is the instance that it is attached to."""
        eni = self.backend.create_network_interface(subnet, None, group_ids=[*groups], description=description)
        if host:
            instance = self.backend.get_instance(host)
            instance.attach_eni(eni, len(instance.nics))
            eni.delete_on_termination = delete_on_termination
        return self.tag(eni.id, tags)

    @locked
    def managed_interface(
        self, subnet: str, groups: Sequence[str], description: str, kind: str = "interface", owner: str = "aws"
    ) -> str:
        """An interface that only AWS can remove. `owner` is the id or ARN of what it serves."""
        interface = self.interface(subnet, groups)
        self._manage(self.backend.enis[interface], description, kind, owner)
        return interface

    def _manage(self, eni: Any, description: str, kind: str, owner: str) -> None:
        eni.description, eni.interface_type = description, kind
        eni.status, eni.requester_managed = "in-use", True

    def _public_ip(self) -> str | None:
        """None leaves the choice to moto, which picks one on loopback."""
        return None

    def _after_nat(self, gateway: Any) -> None:
        """For a subclass that models more of AWS than moto does."""
