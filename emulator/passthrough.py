"""Hands a call to moto, in this process, and tidies what comes back."""

import contextlib
import importlib
import json
import re
from collections.abc import Callable
from functools import cache
from typing import Any
from xml.sax.saxutils import unescape

from moto.backend_index import backend_url_patterns
from moto.core.exceptions import ServiceException
from moto.core.request import Request as MotoRequest
from moto.core.routing import get_service_router
from moto.core.utils import get_service_model
from werkzeug.exceptions import HTTPException, NotFound

from . import wire
from .calls import AwsError, Call, NotEmulated, Reply

_PACKAGE_OF_SERVICE = {"elb": "elb", "elbv2": "elbv2", "s3": "s3"}  # where a host name does not settle it
_USUAL_SERVICES = (
    *("ec2", "elb", "elbv2", "autoscaling", "eks", "iam", "sts", "s3", "route53"),
    *("sqs", "events", "logs", "efs", "ssm", "kms", "secretsmanager", "ecr"),
    *("cloudformation", "resourcegroupstaggingapi"),
)
_SET_BY_SERVER = ("status", "content-length", "server", "date", "connection", "transfer-encoding")


def warm_up() -> None:
    """Load now what moto would load at the first call to each service, while the run is being timed."""
    for service in _USUAL_SERVICES:
        _routes(service)
        if get_service_model(service).protocol.startswith("rest"):
            with contextlib.suppress(NotFound):
                get_service_router(service).match(MotoRequest.from_primitives("GET", "http://127.0.0.1/", {}))


def carry_out(call: Call, answer: Callable[[Call], Reply]) -> Reply:
    """Return the answer's reply, or raise an AwsError. Any other failure is the emulator's, and becomes NotEmulated."""
    if call.is_dry_run:
        raise AwsError("DryRunOperation", "Request would have succeeded, but DryRun flag is set.", 412)
    try:
        return answer(call)
    except AwsError:
        raise
    except ServiceException as error:
        raise wire.from_moto(call, error) from error
    except Exception as error:
        raise NotEmulated(f"{type(error).__name__}: {error}") from error


def forward(call: Call) -> Reply:
    assert call.request is not None
    request = wire.as_moto_request(call, call.request)
    url = request.raw_url.partition("?")[0]
    package = _PACKAGE_OF_SERVICE.get(call.service) or _package(request.host)
    handler = next((handler for pattern, handler in _routes(package) if pattern.match(url)), None)
    if handler is None:
        raise NotEmulated(f"moto has no route for {call.request.target}")
    try:
        status, headers, body = handler(request, request.raw_url, request.headers)
    except HTTPException as error:
        status, headers, body = error.code, error.get_headers(), error.get_body()
    return _tidy(call, int(status), dict(headers), body.encode() if isinstance(body, str) else body or b"")


@cache
def _package(host: str) -> str:
    for package, pattern in backend_url_patterns:
        if pattern.match(f"https://{host}/"):
            return str(package)
    raise NotEmulated(f"moto does not serve {host}")


@cache
def _routes(package: str) -> list[tuple[re.Pattern[str], Callable[..., Any]]]:
    urls = importlib.import_module(f"moto.{package}.urls")
    paths = urls.url_paths.items()
    return [(re.compile(path.format(base)), handler) for base in urls.url_bases for path, handler in paths]


def _tidy(call: Call, status: int, headers: dict[str, Any], body: bytes) -> Reply:
    head = call.request is not None and call.request.method == "HEAD"
    dropped = [name for name in _SET_BY_SERVER if not (head and name == "content-length")]
    kept = {name: str(value) for name, value in headers.items() if name.lower() not in dropped}
    if status < 400:
        return Reply(status, kept, body)
    text = body.decode(errors="replace")
    if status >= 500:
        raise NotEmulated(f"moto answered {status}: {text[:200]}")
    if code := re.search("<Code>(.*?)</Code>", text):
        # moto wraps some XML errors in another service's envelope, which strict SDKs cannot read.
        message = re.search("<Message>(.*?)</Message>", text, re.DOTALL)
        return wire.failure(call, AwsError(code[1], unescape(message[1]) if message else "", status))
    return Reply(status, kept, body, _json_error_code(kept, text) or str(status))


def _json_error_code(headers: dict[str, str], text: str) -> str:
    code = next((value for name, value in headers.items() if name.lower() == "x-amzn-errortype"), "")
    if not code and text.startswith("{"):
        code = json.loads(text).get("__type", "")
    return code.rpartition("#")[2]
