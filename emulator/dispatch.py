"""Carries a call out: by the emulator's own handler if there is one, otherwise by moto."""

from functools import partial

from . import passthrough, wire
from .calls import Call, Reply
from .cloud import Cloud

# Importing these registers their handlers.
from .services import balancers, clusters, ec2_compute, ec2_describe, ec2_network, iam, ssm, tags  # noqa: F401
from .services.registry import HANDLERS


def execute(cloud: Cloud, call: Call) -> Reply:
    """Return the reply, or raise an AwsError."""
    return passthrough.carry_out(call, partial(_answer, cloud))


def _answer(cloud: Cloud, call: Call) -> Reply:
    handler = HANDLERS.get((call.service, call.action))
    if handler and (result := handler(cloud.region(call.region), call)) is not None:
        return wire.success(call, result)
    if call.service == "ec2" and not call.reads:
        cloud.region(call.region).xml_cache.clear()  # there is no telling what moto will touch
    return passthrough.forward(call)
