"""A call of the binary's as the tests see it, and the answers that a test can give to one."""

import json
from dataclasses import dataclass

from emulator import calls, wire

from . import iam


@dataclass
class Call:
    action: str  # such as "ec2:DeleteVpc", with the service as IAM names it
    region: str
    key: str  # the access key that signed it
    params: dict
    text: str  # the whole request, to search in
    parsed: calls.Call

    @classmethod
    def of(cls, parsed):
        request = parsed.request
        key, region, service = wire.signature_of(request)
        action = f"{'tag' if service == 'tagging' else service}:{parsed.action}"
        text = f"{request.target} {parsed.params} {request.body.decode(errors='replace')}"
        return cls(action, region, key, parsed.params, text, parsed)

    @property
    def reads(self):
        return self.is_dry or self.parsed.reads or self.action == "sts:AssumeRole"

    @property
    def is_dry(self):
        return self.parsed.is_dry_run


def error(code, message="", status=400):
    return lambda call: wire.failure(call.parsed, calls.AwsError(code, message, status))


def denied(call, action=None):
    service = call.parsed.service
    code = "AccessDeniedException" if wire.protocol_of(service).endswith("json") else "AccessDenied"
    message = f"User: tester is not authorized to perform: {action or iam.action_of(call)}"
    return error("UnauthorizedOperation" if service == "ec2" else code, message, 403)(call)


def verbatim(body):
    return lambda call: calls.Reply(200, {}, body.encode())


def reply(body):
    """JSON for a dict; else the inside of an EC2 reply."""

    def answer(call):
        tag = f"{call.parsed.action}Response"
        return verbatim(json.dumps(body) if isinstance(body, dict) else f"<{tag}>{body}</{tag}>")(call)

    return answer


def result(body):
    """The inside of a reply of IAM, CloudFormation and the like."""
    return lambda call: reply(f"<{call.parsed.action}Result>{body}</{call.parsed.action}Result>")(call)
