"""What every maker needs: the way to moto, tags and names."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from botocore import xform_name

from ..calls import ACCOUNT, Json
from ..cloud import backend

Tags = Mapping[str, str] | None
Subnets = str | Sequence[str]  # one or several

serial = itertools.count(1)

_Self = TypeVar("_Self", bound="Base")
_Params = ParamSpec("_Params")
_Result = TypeVar("_Result")


def fresh(prefix: str) -> str:
    """A name that has not been given out before."""
    return f"{prefix}{next(serial)}"


def owned(cluster: str, value: str = "owned") -> dict[str, str]:
    return {f"kubernetes.io/cluster/{cluster}": value}


def pairs(tags: Tags, key: str = "Key", value: str = "Value") -> list[dict[str, str]]:
    return [{key: name, value: text} for name, text in (tags or {}).items()]


def tagged(tags: Tags) -> Json:
    """The `Tags` parameter, or nothing, as some calls refuse an empty list."""
    return {"Tags": pairs(tags)} if tags else {}


def listed(subnets: Subnets) -> list[str]:
    return [subnets] if isinstance(subnets, str) else [*subnets]


def for_backend(params: Json) -> Json:
    """API parameters, spelt as the arguments of moto's backends."""
    return {xform_name(name): value for name, value in params.items()}


def locked(
    method: Callable[Concatenate[_Self, _Params], _Result],
) -> Callable[Concatenate[_Self, _Params], _Result]:
    """For a method that touches a backend. It must not send a request too, as the server would wait for the lock."""

    @wraps(method)
    def holding_the_lock(self: _Self, /, *args: _Params.args, **kwargs: _Params.kwargs) -> _Result:
        with self.lock:
            return method(self, *args, **kwargs)

    return holding_the_lock


class Base:
    def __init__(
        self,
        client: Callable[[str], Any],
        region: str,
        account: str = ACCOUNT,
        lock: AbstractContextManager[object] | None = None,
    ) -> None:
        """`client` gives a service's boto3 client, on the emulator.

        moto is not safe for threads. To make resources while it answers calls, pass the server's reentrant lock.
        """
        self.client, self.region, self.account, self.lock = client, region, account, lock or nullcontext()
        self._subnet_numbers = itertools.count()

    def backend_of(self, service: str) -> Any:
        """Looked up each time, because a reset of moto replaces its backends."""
        return backend(service, self.region, self.account)

    @property
    def backend(self) -> Any:
        """EC2's."""
        return self.backend_of("ec2")

    def arn(self, service: str, resource: str) -> str:
        return f"arn:aws:{service}:{self.region}:{self.account}:{resource}"

    @locked
    def tag(self, resource: str, tags: Tags) -> str:
        """Tags an EC2 resource, and returns its id."""
        if tags:
            self.backend.create_tags([resource], tags)
        return resource
