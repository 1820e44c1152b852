"""The account: moto's backends for each region, and the little state that moto has no place for."""

import random
import threading
from functools import cached_property, partial
from typing import Any

from moto.backends import get_backend
from moto.ec2.exceptions import InvalidInstanceIdError
from moto.ec2.models.core import TaggedEC2Resource
from moto.ec2.models.elastic_network_interfaces import NetworkInterface
from moto.moto_api._internal import mock_random

from . import lifecycle
from .calls import ACCOUNT, AwsError
from .clock import Clock
from .paging import Pager

SEED = 1  # for ids, faults and empty pages, so that every run meets the same ones


def backend(service: str, region: str, account: str = ACCOUNT) -> Any:
    backends: Any = get_backend(service)  # type: ignore[call-overload]
    try:
        return backends[account]["aws" if service in ("iam", "route53", "s3") else region]
    except KeyError:
        raise AwsError("AuthFailure", f"There is no region named {region}", 401) from None


class Region:
    def __init__(self, name: str, clock: Clock, pager: Pager) -> None:
        self.name, self.clock, self.pager = name, clock, pager
        self.instances: dict[str, Any] = {}
        self.reservation_of: dict[str, str] = {}
        self.owner_of: dict[str, str] = {}  # requester-managed interface -> what it serves
        self.detaching: set[str] = set()
        self.xml_cache: dict[str, tuple[object, str]] = {}  # resource -> its stamp, and its XML at that stamp

    @cached_property
    def ec2(self) -> Any:
        ec2 = backend("ec2", self.name)
        # moto's Auto Scaling calls these too, so its instances are just as slow to terminate.
        ec2.run_instances = partial(self._run_instances, ec2.run_instances)
        ec2.get_instance = self._get_instance
        ec2.get_instance_by_id = self.instances.get
        ec2.terminate_instances = self._terminate_instances
        return ec2

    @cached_property
    def elbv2(self) -> Any:
        return backend("elbv2", self.name)

    @cached_property
    def elb(self) -> Any:
        return backend("elb", self.name)

    @cached_property
    def autoscaling(self) -> Any:
        return backend("autoscaling", self.name)

    @cached_property
    def eks(self) -> Any:
        return backend("eks", self.name)

    @property
    def subnets(self) -> dict[str, Any]:
        return {key: subnet for zone in self.ec2.subnets.values() for key, subnet in zone.items()}

    @property
    def groups(self) -> dict[str, Any]:
        return {key: group for vpc in self.ec2.groups.values() for key, group in vpc.items()}

    @property
    def addresses(self) -> dict[str, Any]:
        return {address.allocation_id: address for address in self.ec2.addresses}

    @property
    def listeners(self) -> dict[str, Any]:
        balancers = self.elbv2.load_balancers.values()
        return {arn: listener for balancer in balancers for arn, listener in balancer.listeners.items()}

    def tags(self, resource: str) -> dict[str, str]:
        return self.ec2.tags.get(resource) or {}

    def arn(self, service: str, resource: str) -> str:
        return f"arn:aws:{service}:{self.name}:{ACCOUNT}:{resource}"

    def classic_arn(self, name: str) -> str:
        return self.arn("elasticloadbalancing", f"loadbalancer/{name}")

    def _run_instances(self, launch: Any, *args: Any, **kwargs: Any) -> Any:
        reservation = launch(*args, **kwargs)
        for instance in reservation.instances:
            instance.nics[0].delete_on_termination = True
            self.instances[instance.id] = instance
            self.reservation_of[instance.id] = reservation.id
        return reservation

    def _get_instance(self, instance_id: str) -> Any:
        if instance_id not in self.instances:  # moto asks for an instance while it is still launching it
            launching = next(reversed(self.ec2.reservations.values()), None)
            for instance in launching.instances if launching else ():
                if instance.id == instance_id:
                    return instance
            raise InvalidInstanceIdError(instance_id)
        return self.instances[instance_id]

    def _terminate_instances(self, instance_ids: list[str]) -> list[tuple[Any, Any]]:
        instances = [self._get_instance(instance_id) for instance_id in instance_ids]
        return [(instance, lifecycle.terminate(self, instance)) for instance in instances]


class Cloud:
    """moto's state is global, so a process holds one cloud. Whoever reads or changes it holds the lock."""

    def __init__(self, speed: float) -> None:
        _adjust_moto()
        self.lock = threading.Lock()
        self.clock = Clock(speed)
        self.pager = Pager(None, random.Random(SEED))
        self.regions: dict[str, Region] = {}

    def region(self, name: str) -> Region:
        if name not in self.regions:
            self.regions[name] = Region(name, self.clock, self.pager)
        return self.regions[name]


def _adjust_moto() -> None:
    mock_random.seed(SEED)
    # moto scans every tag in the region for each resource, and merges an instance's groups into each of
    # its interfaces.
    TaggedEC2Resource.get_tags = _tags_by_lookup  # type: ignore[method-assign]
    NetworkInterface.group_set = property(lambda eni: eni._group_set)  # type: ignore[assignment,method-assign]


def _tags_by_lookup(self: Any) -> list[dict[str, str]]:
    tags = self.ec2_backend.tags.get(self.id) or {}
    return [{"resource_id": self.id, "key": key, "value": value} for key, value in tags.items()]
