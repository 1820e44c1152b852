"""Reads requests, and writes the replies that the emulator gives without moto."""

import json
import re
import uuid
from datetime import datetime
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlsplit
from xml.sax.saxutils import escape

from botocore.exceptions import UnknownServiceError
from botocore.model import OperationNotFoundError
from moto.core.errors import get_error_model
from moto.core.exceptions import ServiceException
from moto.core.parse import PROTOCOL_PARSERS
from moto.core.request import Request as MotoRequest
from moto.core.routing import get_service_router
from moto.core.serialize import XFormedAttributePicker, get_serializer_class
from moto.core.utils import get_service_model
from werkzeug.exceptions import NotFound

from .calls import AwsError, Call, Json, NotEmulated, Reply, Request

_SCOPE = re.compile(r"Credential=([^/]+)/\d+/([^/]+)/([^/]+)/aws4_request")
_SERVICE_OF_SIGNING_NAME = {
    "elasticloadbalancing": "elbv2",
    "elasticfilesystem": "efs",
    "tagging": "resourcegroupstaggingapi",
    "monitoring": "cloudwatch",
    "aps": "amp",
}
_CBOR = "smithy-rpc-v2-cbor"
_CLASSIC_ELB_VERSION = "2012-06-01"
_XML_HEADER = '<?xml version="1.0" encoding="UTF-8"?>\n'


class Markup(str):
    """A structure that has been written as XML already."""


def protocol_of(service: str) -> str:
    """The protocol that moto speaks for a service: the first that the service offers, CBOR aside."""
    try:
        metadata = get_service_model(service).metadata
    except UnknownServiceError:
        return "query"
    return str(next((name for name in metadata.get("protocols", ()) if name != _CBOR), metadata["protocol"]))


class Signature(NamedTuple):
    access_key: str
    region: str
    signing_name: str


def signature_of(request: Request) -> Signature | None:
    """Who signed the request, and for what. The signature itself is not checked."""
    scope = _SCOPE.search(request.headers.get("authorization", ""))
    return Signature(*scope.groups()) if scope else None


def identify(request: Request) -> Call:
    """Name the service and region."""
    if not (signature := signature_of(request)):
        return Call("unsigned", "", "", request=request)
    _, region, signing_name = signature
    service = _SERVICE_OF_SIGNING_NAME.get(signing_name, signing_name)
    if service == "elbv2" and _form(request).get("Version") == _CLASSIC_ELB_VERSION:
        service = "elb"
    return Call(service, "", region, request=request)


def parse(call: Call, request: Request) -> Call:
    """Fill in the action and its parameters."""
    if call.service == "unsigned":
        raise AwsError("MissingAuthenticationToken", "Request is missing Authentication Token", 403)
    try:
        action, params = _action_and_params(call, request)
    except UnknownServiceError:
        raise NotEmulated(f"unknown service {call.service}") from None
    except (OperationNotFoundError, NotFound):
        raise AwsError("InvalidAction", "The action is not valid for this web service.") from None
    except ValueError as error:
        raise AwsError("InvalidParameterValue", str(error)) from None
    return Call(call.service, action, call.region, params, request)


def _action_and_params(call: Call, request: Request) -> tuple[str, Json]:
    api = get_service_model(call.service)
    if "smithy-protocol" in request.headers:
        raise NotEmulated("the CBOR protocol is not emulated")
    if target := request.headers.get("x-amz-target"):
        return target.rpartition(".")[2], json.loads(request.body or b"{}")
    if not api.protocol.startswith("rest"):
        form = _form(request)
        operation = api.operation_model(form.get("Action", ""))
        parser = PROTOCOL_PARSERS["ec2" if call.service == "ec2" else "query"](operation)
        return str(operation.name), parser.parse({"values": form})  # type: ignore[typeddict-item]
    operation, params = get_service_router(call.service).match(as_moto_request(call, request))
    return str(operation.name), dict(params)


def _form(request: Request) -> dict[str, str]:
    text = request.body.decode(errors="replace") or urlsplit(request.target).query
    return dict(parse_qsl(text, keep_blank_values=True))


def as_moto_request(call: Call, request: Request) -> MotoRequest:
    """Readdress a request to the host name by which moto knows the service. Nothing is sent there."""
    prefix = get_service_model(call.service).endpoint_prefix
    host = f"{prefix}.amazonaws.com" if prefix in ("iam", "route53") else f"{prefix}.{call.region}.amazonaws.com"
    headers = {**request.headers, "host": host}
    return MotoRequest.from_primitives(request.method, f"https://{host}{request.target}", headers, request.body)


def success(call: Call, result: Json) -> Reply:
    api = get_service_model(call.service)
    operation, request_id = api.operation_model(call.action), str(uuid.uuid4())
    if (protocol := protocol_of(call.service)) not in ("ec2", "query"):
        serializer = get_serializer_class(call.service, protocol)
        made = serializer(operation, value_picker=XFormedAttributePicker()).serialize(result)
        body = made["body"].encode() if isinstance(made["body"], str) else made["body"]
        return Reply(made["status_code"], {**made["headers"], "x-amzn-RequestId": request_id}, body)
    shape = operation.output_shape
    inner = _xml(result, shape) if shape else ""
    if protocol == "ec2":
        inner = f"<requestId>{request_id}</requestId>{inner if shape else '<return>true</return>'}"
    else:
        inner = f"<{call.action}Result>{inner}</{call.action}Result>" if shape else ""
        inner += f"<ResponseMetadata><RequestId>{request_id}</RequestId></ResponseMetadata>"
    root, namespace = f"{call.action}Response", api.metadata["xmlNamespace"]
    return _xml_reply(200, f'<{root} xmlns="{namespace}">{inner}</{root}>', request_id)


def from_moto(call: Call, error: ServiceException) -> AwsError:
    shape = get_error_model(error, get_service_model(call.service))
    return AwsError(shape.error_code, error.message, shape.metadata.get("error", {}).get("httpStatusCode", 400))


def failure(call: Call, error: AwsError) -> Reply:
    protocol, request_id = protocol_of(call.service), str(uuid.uuid4())
    if protocol.endswith("json"):
        headers = {
            "Content-Type": "application/json" if protocol == "rest-json" else "application/x-amz-json-1.1",
            "x-amzn-ErrorType": error.code,
            "x-amzn-RequestId": request_id,
        }
        body = json.dumps({"__type": error.code, "message": error.message}).encode()
        return Reply(error.status, headers, body, error.code)
    detail = f"<Code>{escape(error.code)}</Code><Message>{escape(error.message)}</Message>"
    if protocol == "ec2":
        errors = f"<Errors><Error>{detail}</Error></Errors>"
        text = f"<Response>{errors}<RequestID>{request_id}</RequestID></Response>"
    elif call.service == "s3":
        text = f"<Error>{detail}<RequestId>{request_id}</RequestId></Error>"
    else:
        detail = f"<Type>{'Sender' if error.status < 500 else 'Receiver'}</Type>{detail}"
        text = f"<ErrorResponse><Error>{detail}</Error><RequestId>{request_id}</RequestId></ErrorResponse>"
    return _xml_reply(error.status, text, request_id, error.code)


def _xml_reply(status: int, text: str, request_id: str, error: str | None = None) -> Reply:
    headers = {"Content-Type": "text/xml;charset=UTF-8", "x-amzn-RequestId": request_id}
    return Reply(status, headers, (_XML_HEADER + text).encode(), error)


def markup(value: Json, shape: Any) -> Markup:
    return Markup(_xml(value, shape))


def _xml(value: Any, shape: Any) -> str:
    if isinstance(value, Markup):
        return value
    kind = shape.type_name
    if kind == "structure":
        members = shape.members
        return "".join(_element(v, members[name], name) for name, v in value.items() if v is not None)
    if kind == "list":
        return "".join(_element(item, shape.member, "member") for item in value)
    return scalar(value, kind) if kind != "string" else escape(str(value))


def _element(value: Any, shape: Any, default_tag: str) -> str:
    tag = shape.serialization.get("name", default_tag)
    return f"<{tag}>{_xml(value, shape)}</{tag}>"


def scalar(value: Any, kind: str) -> str:
    """Spell a value as strict SDKs expect it, whatever type moto kept it in."""
    if kind == "boolean":
        return "true" if str(value).lower() == "true" else "false"
    if kind in ("integer", "long"):
        return str(int(value))
    if kind == "timestamp":
        moment = value if isinstance(value, datetime) else datetime.fromisoformat(value)
        return moment.strftime("%Y-%m-%dT%H:%M:%S.000Z")
    return str(value)
