"""One API call: its request, its reply and the ways it can fail."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

ACCOUNT = "123456789012"

Json = dict[str, Any]

_READ_VERBS = ("Describe", "List", "Get", "Head")
_NAMING_SUFFIXES = ("id", "ids", "arn", "arns", "name", "names", "url", "resources", "bucket", "rule")


class AwsError(Exception):
    """An error that real AWS would send."""

    def __init__(self, code: str, message: str, status: int = 400) -> None:
        super().__init__(f"{code}: {message}")
        self.code, self.message, self.status = code, message, status


class NotEmulated(AwsError):
    """A call that real AWS would answer and the emulator cannot."""

    def __init__(self, message: str) -> None:
        super().__init__("NotEmulated", message)


@dataclass(frozen=True)
class Request:
    method: str
    target: str
    headers: dict[str, str]  # names in lower case
    body: bytes


@dataclass(frozen=True)
class Reply:
    status: int
    headers: dict[str, str]
    body: bytes
    error: str | None = None


@dataclass(frozen=True)
class Call:
    service: str  # as boto3 names it
    action: str
    region: str
    params: Json = field(default_factory=dict)
    request: Request | None = None

    @property
    def reads(self) -> bool:
        return self.action.startswith(_READ_VERBS)

    @property
    def is_dry_run(self) -> bool:
        return self.service == "ec2" and bool(self.params.get("DryRun"))

    @property
    def ids(self) -> list[str]:
        """The resources that the call names outright, leaving filters aside."""
        return list(self._named())

    def _named(self) -> Iterator[str]:
        for key, value in self.params.items():
            if key.lower().endswith(_NAMING_SUFFIXES):
                yield from (v for v in (value if isinstance(value, list) else [value]) if isinstance(v, str))

    def need(self, name: str) -> Any:
        """Return a parameter that the action cannot do without."""
        if not self.params.get(name):
            code = "MissingParameter" if self.service == "ec2" else "ValidationError"
            raise AwsError(code, f"The request must contain the parameter {name}")
        return self.params[name]
