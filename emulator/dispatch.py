"""Carries a call out: by the emulator's own handler if there is one, otherwise by moto."""

from moto.core.exceptions import ServiceException

from . import passthrough, wire
from .calls import AwsError, Call, NotEmulated, Reply
from .cloud import Cloud

# Importing these registers their handlers.
from .services import balancers, clusters, ec2_compute, ec2_describe, ec2_network, iam, ssm, tags  # noqa: F401
from .services.registry import HANDLERS


def execute(cloud: Cloud, call: Call) -> Reply:
    """Return the reply, or raise an AwsError. Any other failure is the emulator's, and becomes NotEmulated."""
    if call.service == "ec2" and call.params.get("DryRun"):
        raise AwsError("DryRunOperation", "Request would have succeeded, but DryRun flag is set.", 412)
    try:
        handler = HANDLERS.get((call.service, call.action))
        if handler and (result := handler(cloud.region(call.region), call)) is not None:
            return wire.success(call, result)
        if call.service == "ec2" and not call.reads:
            cloud.region(call.region).xml_cache.clear()  # there is no telling what moto will touch
        return passthrough.forward(call)
    except AwsError:
        raise
    except ServiceException as error:
        raise wire.from_moto(call, error) from error
    except Exception as error:
        raise NotEmulated(f"{type(error).__name__}: {error}") from error
