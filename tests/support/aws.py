"""The emulator, behind a front that records the binary's calls, enforces an IAM policy, and can answer itself."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from itertools import pairwise

import boto3
from moto.moto_api._internal.models import moto_api_backend

from emulator import passthrough, wire
from emulator.calls import ACCOUNT, AwsError, NotEmulated
from emulator.server import Server

from . import binary, iam, moto_gaps
from .answers import Call, denied

REGION = "us-west-2"
REGIONS = ["eu-west-1", "us-east-1", "us-east-2", REGION]


@cache
def _default_policy():
    return iam.Policy(binary.teardown("iam-policy").json)


@dataclass(eq=False)
class _Rule:
    action: str
    answer: Callable
    times: int | None = None
    when: Callable = lambda call: True
    after: bool = False
    fired: int = 0

    def fits(self, call):
        return self.fired != self.times and fnmatchcase(call.action, self.action) and self.when(call)


class Aws:
    def __init__(self):
        self.lock = threading.RLock()  # moto is not safe for threads
        self._server = Server(self.answer)
        self.url = self._server.url
        self.client = cache(self._client)

    def stop(self):
        self._server.server_close()

    def reset(self):
        with self.lock:
            moto_api_backend.reset()
        self.calls, self.refused, self._policy = [], set(), _default_policy()
        self._rules, self._injected, self.unanswered = [], [], []
        self.suggested, self.faults = [], 0
        moto_gaps.fill(self, REGIONS)

    def enforce(self, policy):
        """In place of the one that `teardown iam-policy` prints."""
        self._policy = iam.Policy(policy)

    def _client(self, service, region=REGION, account=ACCOUNT):
        keys = {}
        if account != ACCOUNT:
            role = f"arn:aws:iam::{account}:role/builder"
            found = self.client("sts").assume_role(RoleArn=role, RoleSessionName="builder")["Credentials"]
            keys = {"aws_access_key_id": found["AccessKeyId"], "aws_secret_access_key": found["SecretAccessKey"]}
        return boto3.client(service, region, endpoint_url=self.url, **keys)

    def on(self, action, answer, **how):
        """Injects an answer, as `teach` does. The test fails if the binary never makes such a call."""
        self.teach(action, answer, **how)
        self._injected.append(self._rules[0])

    def teach(self, action, answer, **how):
        """Says how AWS would answer a call, whether or not the binary makes it. The latest rule wins.

        `times` and `when` limit the rule. An answer of None lets the call through; `after` lets it take effect anyway.
        """
        self._rules.insert(0, _Rule(action, answer, **how))

    def never_fired(self):
        return [rule.action for rule in self._injected if not rule.fired]

    def answer(self, request):
        try:
            return self._answer(request)
        except Exception as error:
            # The binary only sees a dropped connection, and may get past that by retrying.
            self.unanswered.append(f"{request.target}: {error!r}")
            raise

    def _answer(self, request):
        parsed = wire.parse(wire.identify(request), request)
        if "aws-sdk-rust" not in request.headers.get("user-agent", ""):
            return self._ask_moto(parsed)
        self.calls.append(call := Call.of(parsed))
        if missing := self._policy.missing_action(call):
            self.refused |= set() if call.is_dry and self._policy is not _default_policy() else {missing}
            return denied(call, missing)
        rule = self._take_rule(call)
        if not rule or (canned := rule.answer(call)) is None:
            return self._ask_moto(parsed)
        self.faults += rule in self._injected
        if rule.after:
            self._ask_moto(parsed)
        return canned

    def _ask_moto(self, parsed):
        try:
            with self.lock:
                return passthrough.carry_out(parsed, passthrough.forward)
        except AwsError as error:
            if isinstance(error, NotEmulated):
                self.unanswered.append(f"{parsed.service}:{parsed.action}: {error.message}")
            return wire.failure(parsed, error)

    def _take_rule(self, call):
        with self.lock:
            if rule := next((rule for rule in self._rules if rule.fits(call)), None):
                rule.fired += 1
            return rule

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
        return self.refused if self._policy is _default_policy() else set()

    def start(self, *words, env=None, **options):
        return binary.start(*words, env={"AWS_ENDPOINT_URL": self.url, **(env or {})}, **options)

    def run(self, *words, env=None):
        result = binary.finish(self.start(*words, env=env))
        if commands := result.next_commands:
            self.suggested.append(([*map(str, words)], commands, len(self.calls), env))
        return result

    def sweep(self, *words):
        return self.run("sweep", "--older-than", "6h", "--yes", "-q", "-o", "json", "--settle", "0s", *words)

    def allow(self, action):
        """Drops the latest rule for it."""
        self._rules.remove(next(rule for rule in self._rules if rule.action == action))

    def remove(self, *words, cluster="x"):
        return self.run("cluster", "--id", cluster, "--yes", "-q", "-o", "json", "--settle", "0s", *words)
