"""Rate limits, as token buckets. They belong to the account, so all its callers draw on the same ones."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from .calls import AwsError, Call


class Limit(NamedTuple):
    bucket: str
    burst: float
    per_second: float


class Throttled(AwsError):
    """The service's own error for a call that found a bucket empty."""


def _ec2(call: Call) -> list[Limit]:
    """One bucket for each action.

    https://docs.aws.amazon.com/ec2/latest/devguide/ec2-api-throttling.html
    """
    if not call.reads:
        unusual = {"DeleteNatGateway": (10, 1.0), "DeleteVpcEndpoints": (4, 0.3)}
        bigger = ("DeleteVolume", "DeleteSnapshot", "DeleteNetworkInterface", "TerminateInstances")
        return [Limit(call.action, *unusual.get(call.action, (100 if call.action in bigger else 50, 5.0)))]
    if call.ids or any(call.params.get(name) for name in ("Filters", "Filter", "MaxResults", "NextToken")):
        return [Limit(call.action, 100, 20)]
    return [Limit(f"{call.action} unfiltered", 50, 10)]


def _load_balancing(call: Call) -> list[Limit]:
    """One bucket for reads and one for changes, in each API version. AWS's bucket for both together is left out.

    https://docs.aws.amazon.com/elasticloadbalancing/latest/userguide/elb-api-throttling.html
    """
    return [Limit("reads", 40, 10) if call.reads else Limit("changes", 20, 3)]


def _iam(call: Call) -> list[Limit]:
    """An assumption: one bucket for all actions. IAM does throttle, but AWS publishes no rate for it.

    https://docs.aws.amazon.com/IAM/latest/UserGuide/reference_iam-quotas.html
    """
    return [Limit("all", 50, 20)]


def _route53(call: Call) -> list[Limit]:
    """One bucket for all actions, and a smaller one too for some. The limit on changed records is left out.

    https://docs.aws.amazon.com/Route53/latest/DeveloperGuide/throttling-api-requests.html
    """
    slower = {"DeleteHostedZone": (40, 5), "DeleteHealthCheck": (15, 3), "DisassociateVPCFromHostedZone": (10, 5)}
    own = [Limit(call.action, *slower[call.action])] if call.action in slower else []
    return [Limit("all", 50, 10), *own]


def _ssm(call: Call) -> list[Limit]:
    """Parameter Store's default throughput. AWS gives rates and no bursts, so a bucket holds one second's calls.

    https://docs.aws.amazon.com/general/latest/gr/ssm.html
    """
    if call.action in ("DescribeParameters", "DeleteParameter", "DeleteParameters"):
        return [Limit(call.action, 3, 3)]
    if call.action in ("GetParameter", "GetParameters", "GetParametersByPath"):
        return [Limit("get", 40, 40)]
    return [Limit(call.action, 10, 10)]  # an assumption: we know of no published rate for the tag calls


def _tag_search(call: Call) -> list[Limit]:
    """AWS gives a rate and no burst, so the bucket holds one second's calls.

    https://docs.aws.amazon.com/tag-editor/latest/userguide/reference.html
    """
    return [Limit(call.action, 15, 15)] if call.action == "GetResources" else []


_LIMITS: dict[str, Callable[[Call], list[Limit]]] = {
    "ec2": _ec2,
    "elb": _load_balancing,
    "elbv2": _load_balancing,
    "iam": _iam,
    "resourcegroupstaggingapi": _tag_search,
    "route53": _route53,
    "ssm": _ssm,
}
_THROTTLED_CODES = {"ssm": "ThrottlingException", "resourcegroupstaggingapi": "ThrottledException"}
_GLOBAL_SERVICES = ("iam", "route53")


def _throttled(service: str) -> Throttled:
    if service == "ec2":
        return Throttled("RequestLimitExceeded", "Request limit exceeded.", 503)
    return Throttled(_THROTTLED_CODES.get(service, "Throttling"), "Rate exceeded", 400)


@dataclass
class _Bucket:
    tokens: float
    filled_at: float


class Throttle:
    def __init__(self, burst_factor: float, refill_factor: float) -> None:
        self._burst_factor, self._refill_factor = burst_factor, refill_factor
        self._buckets: dict[Limit, _Bucket] = {}

    def limits(self, call: Call) -> list[Limit]:
        """The buckets that a call draws on."""
        if call.service not in _LIMITS:
            return []
        scope = call.service if call.service in _GLOBAL_SERVICES else f"{call.service} {call.region}"
        return [
            Limit(f"{scope} {name}", max(1.0, burst * self._burst_factor), per_second * self._refill_factor)
            for name, burst, per_second in _LIMITS[call.service](call)
        ]

    def take(self, call: Call, now: float) -> None:
        """Spend a token from each of the call's buckets, or raise Throttled and spend none."""
        buckets = [self._refilled(limit, now) for limit in self.limits(call)]
        if any(bucket.tokens < 1 for bucket in buckets):
            raise _throttled(call.service)
        for bucket in buckets:
            bucket.tokens -= 1

    def _refilled(self, limit: Limit, now: float) -> _Bucket:
        bucket = self._buckets.setdefault(limit, _Bucket(limit.burst, now))
        bucket.tokens = min(limit.burst, bucket.tokens + (now - bucket.filled_at) * limit.per_second)
        bucket.filled_at = now
        return bucket
