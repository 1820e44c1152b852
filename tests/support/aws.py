"""moto on loopback, behind a front that records the binary's calls, enforces an IAM policy, and can answer itself."""

import json
import logging
import re
import threading
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from io import BytesIO
from itertools import pairwise
from urllib.parse import parse_qsl

import boto3
import botocore.session
import moto.backends
import moto.core.responses
from moto.cloudformation.models import cloudformation_backends
from moto.ec2.models import ec2_backends
from moto.events.models import events_backends
from moto.moto_api._internal.models import moto_api_backend
from moto.server import DomainDispatcherApplication, create_backend_app
from werkzeug import Request, Response
from werkzeug.serving import make_server

from . import binary, iam

ACCOUNT, REGION = "123456789012", "us-west-2"
REGIONS = ["eu-west-1", "us-east-1", "us-east-2", REGION]
REST_MODELS = {
    **{name: name for name in ("apigateway", "eks", "lambda", "route53", "s3")},
    **{"aps": "amp", "elasticfilesystem": "efs"},
}
JSON_SERVICES = (
    "apigateway",
    "aps",
    "fsx",
    "lambda",
    "eks",
    "elasticfilesystem",
    "events",
    "kms",
    "logs",
    "secretsmanager",
    "sqs",
    "ssm",
    "tag",
)

# moto works these out again for every request, which is an eighth of its time.
moto.core.responses.method_names_from_class = cache(moto.core.responses.method_names_from_class)
moto.backends.list_of_moto_modules = [*moto.backends.list_of_moto_modules()].copy


@dataclass
class Call:
    action: str
    region: str
    key: str
    params: dict
    text: str

    @property
    def reads(self):
        return self.is_dry or self.action.partition(":")[2].startswith(("Describe", "List", "Get", "AssumeRole"))

    @property
    def is_dry(self):
        return self.params.get("DryRun") == "true"


@cache
def _routes(service):
    model = botocore.session.get_session().get_service_model(REST_MODELS[service])
    routes = []
    for operation in map(model.operation_model, model.operation_names):
        path, _, marker = operation.http["requestUri"].partition("?")
        pattern = re.sub(r"\{\w+\}", "[^/]+", re.sub(r"\{\w+\+\}", ".+", path.rstrip("/")))
        routes.append((operation.http["method"], pattern, marker.partition("=")[0], operation.name))
    return sorted(routes, key=lambda route: not route[2])


def _identify(request, body):
    key, _, region, service, _ = re.search(r"Credential=([^,]+)", request.headers["Authorization"])[1].split("/")
    text = body.decode(errors="replace")
    if service in REST_MODELS:
        params, path = dict(request.args), request.environ["RAW_URI"].partition("?")[0].rstrip("/")
        name = params.get("x-id") or next(
            name
            for method, pattern, marker, name in _routes(service)
            if method == request.method and re.fullmatch(pattern, path) and (not marker or marker in params)
        )
    elif target := request.headers.get("X-Amz-Target"):
        name, params = target.rpartition(".")[2], json.loads(text)
    else:
        params = dict(parse_qsl(text))
        name = params["Action"]
    service = {"tagging": "tag"}.get(service, service)
    return Call(f"{service}:{name}", region, key, params, f"{request.path} {params} {text}")


def error(code, message="", status=400):
    def answer(call):
        service = call.action.partition(":")[0]
        if service in JSON_SERVICES:
            return Response(json.dumps({"__type": code, "message": message}), status, {"x-amzn-errortype": code})
        inner = f"<Error><Code>{code}</Code><Message>{message}</Message></Error>"
        wrapped = {"ec2": f"<Response><Errors>{inner}</Errors></Response>", "s3": inner}
        return Response(wrapped.get(service, f"<ErrorResponse>{inner}</ErrorResponse>"), status)

    return answer


def denied(call, action=None):
    service = call.action.partition(":")[0]
    code = "UnauthorizedOperation" if service == "ec2" else "AccessDenied" + "Exception" * (service in JSON_SERVICES)
    return error(code, f"User: tester is not authorized to perform: {action or iam.action_of(call)}", 403)(call)


def reply(body):
    """JSON for a dict; else the inside of an EC2 reply."""

    def answer(call):
        tag = call.action.partition(":")[2] + "Response"
        return Response(json.dumps(body) if isinstance(body, dict) else f"<{tag}>{body}</{tag}>")

    return answer


def result(body):
    """The inside of a reply of IAM, CloudFormation and the like."""
    return lambda call: reply("<{0}Result>{1}</{0}Result>".format(call.action.partition(":")[2], body))(call)


@cache
def _policy():
    return binary.teardown("iam-policy").json


class Aws:
    def __init__(self):
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        self._moto = DomainDispatcherApplication(create_backend_app)
        self._lock = threading.RLock()
        self._server = make_server("127.0.0.1", 0, self._serve, threaded=True)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.client = cache(self._client)
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def stop(self):
        self._server.shutdown()

    def reset(self):
        with self._lock:
            moto_api_backend.reset()
        self.calls, self._rules, self.refused, self.policy = [], [], set(), _policy()
        self.suggested, self.faults = [], 0
        self.on("ec2:DescribeRegions", reply(self._regions()))
        # moto lacks these calls.
        self.on("ec2:DescribePlacementGroups", reply(""))
        self.on("ec2:DescribeVpcEndpointConnections", reply(""))
        self.on("ec2:DescribeSecurityGroupVpcAssociations", reply(""))
        self.on("elasticfilesystem:DescribeReplicationConfigurations", error("ReplicationNotFound", status=404))
        self.on("route53:GetDNSSEC", reply(""))
        self.on("iam:ListServiceSpecificCredentials", result(""))
        self.on("cloudformation:ListImports", error("ValidationError", "Export 'x' is not imported by any stack."))
        self.on("ec2:*", error("DryRunOperation", status=412), when=lambda call: call.is_dry)
        self.on("cloudformation:UpdateTerminationProtection", self._lift_protection)
        self.on("ec2:DescribeVolumes", self._show_delete_on_termination)
        self.on("tag:GetResources", self._search_rules, when=lambda call: ":rule/" in call.text)
        self.on("kms:DeleteAlias", reply({}), after=True)  # moto answers `null`
        for name in ("Addons", "AccessEntries", "Capabilities", "PodIdentityAssociations"):
            self.on(f"eks:List{name}", reply({}))
        self._usual_rules = list(self._rules)

    @staticmethod
    def _lift_protection(call):
        if not (stack := cloudformation_backends[ACCOUNT][call.region].stacks.get(call.params["StackName"])):
            return error("ValidationError", "Stack does not exist")(call)
        stack.enable_termination_protection = call.params["EnableTerminationProtection"] == "true"
        return reply("<UpdateTerminationProtectionResult/>")(call)

    def _show_delete_on_termination(self, _):
        """moto shows it on the instance, and not on the volume's attachment as AWS also does."""
        with self._lock:
            for backend in (it for account in ec2_backends.values() for it in account.values()):
                for instance in backend.all_instances():
                    for disk in instance.block_device_mapping.values():
                        if (volume := backend.volumes.get(disk.volume_id)) and volume.attachment:
                            volume.attachment.delete_on_termination = disk.delete_on_termination

    @staticmethod
    def _search_rules(call):
        """moto's tag search leaves out EventBridge."""
        tagger = events_backends[ACCOUNT][call.region].tagger
        rows = [{"ResourceARN": it, **tagger.list_tags_for_resource(it)} for it in call.params["ResourceARNList"]]
        return reply({"ResourceTagMappingList": rows})(call)

    @staticmethod
    def _regions():
        return f"<regionInfo>{''.join(f'<item><regionName>{it}</regionName></item>' for it in REGIONS)}</regionInfo>"

    def _client(self, service, region=REGION, account=ACCOUNT):
        keys = {}
        if account != ACCOUNT:
            role = f"arn:aws:iam::{account}:role/builder"
            found = self._client("sts").assume_role(RoleArn=role, RoleSessionName="builder")["Credentials"]
            keys = {"aws_access_key_id": found["AccessKeyId"], "aws_secret_access_key": found["SecretAccessKey"]}
        return boto3.client(service, region, endpoint_url=self.url, **keys)

    def on(self, action, answer, times=None, when=lambda call: True, after=False):
        """The latest rule wins. An answer of None lets the call through; `after` lets it take effect anyway."""
        self._rules.insert(0, {"action": action, "answer": answer, "times": times, "when": when, "after": after})

    def _serve(self, environ, start_response):
        request = Request(environ)
        body = request.get_data()
        environ["wsgi.input"], environ["CONTENT_LENGTH"] = BytesIO(body), str(len(body))
        canned, through = None, True
        if "aws-sdk-rust" in request.headers.get("User-Agent", ""):
            call = _identify(request, body)
            self.calls.append(call)
            if missing := iam.missing_action(self.policy, call):
                self.refused |= set() if call.is_dry and self.policy is not _policy() else {missing}
                canned, through = denied(call, missing), False
            elif rule := self._take_rule(call):
                canned = rule["answer"](call)
                self.faults += canned is not None and not any(rule is usual for usual in self._usual_rules)
                through = rule["after"] or canned is None
        if through:
            with self._lock:  # moto is not safe for threads
                real = Response.from_app(self._moto, environ, buffered=True)
        return (real if canned is None else canned)(environ, start_response)

    def _take_rule(self, call):
        with self._lock:
            for rule in self._rules:
                if rule["times"] != 0 and fnmatchcase(call.action, rule["action"]) and rule["when"](call):
                    rule["times"] = rule["times"] and rule["times"] - 1
                    return rule
        return None

    def count(self, action, about=""):
        return sum(fnmatchcase(call.action, action) and about in call.text and not call.is_dry for call in self.calls)

    def order(self, *actions):
        """Whether each action's last call came before the next one's first."""
        called = [call.action for call in self.calls if not call.is_dry]
        return all(len(called) - called[::-1].index(first) <= called.index(then) for first, then in pairwise(actions))

    @property
    def changes(self):
        return [call for call in self.calls if not call.reads]

    def actions_outside_policy(self):
        return self.refused if self.policy is _policy() else set()

    def start(self, *words, env=None, **options):
        return binary.start(*words, env={"AWS_ENDPOINT_URL": self.url, **(env or {})}, **options)

    def run(self, *words, env=None):
        result = binary.finish(self.start(*words, env=env))
        if commands := result.next_commands:
            self.suggested.append((commands, len(self.calls), env))
        return result

    def sweep(self, *words):
        return self.run("sweep", "--older-than", "6h", "--yes", "-q", "-o", "json", "--settle", "0s", *words)

    def allow(self, action):
        """Drops the latest rule for it."""
        self._rules.remove(next(rule for rule in self._rules if rule["action"] == action))

    def remove(self, *words, cluster="x"):
        return self.run("cluster", "--id", cluster, "--yes", "-q", "-o", "json", "--settle", "0s", *words)
