"""Runs the real binary with nothing of the caller's environment."""

import json
import os
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import certifi

ROOT = Path(__file__).parents[2]
BINARY = os.environ["TEARDOWN"]
# The first column of the manual's table of exit codes.
_EXITS = (ROOT / "docs/commands.md").read_text().partition("## Exit codes")[2].partition("\n## ")[0]
LISTED_EXITS = {int(code) for cell in re.findall(r"^\| ([\d, ]+) \|", _EXITS, re.MULTILINE) for code in cell.split(",")}
_ONE_ROOT = tempfile.NamedTemporaryFile("w", buffering=1)  # noqa: SIM115
_ONE_ROOT.write("".join(certifi.contents().partition("-----END CERTIFICATE-----\n")[:2]))
SEALED = {
    "PATH": os.environ["PATH"],
    "HOME": "/nonexistent",
    # Parsing the system's root certificates would be a fifth of a short run.
    "SSL_CERT_FILE": _ONE_ROOT.name,
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_ACCESS_KEY_ID": "testing",
    "AWS_SECRET_ACCESS_KEY": "testing",
    "AWS_REGION": "us-west-2",
    "AWS_ENDPOINT_URL": "http://127.0.0.1:9",
    "AWS_EC2_METADATA_SERVICE_ENDPOINT": "http://127.0.0.1:9",
    "GITHUB_API_URL": "http://127.0.0.1:9",
}
_started = []


class _Process(subprocess.Popen):
    was_killed = False

    def kill(self):
        self.was_killed |= self.poll() is None
        super().kill()


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    def ids(self, outcome):
        return {it["id"] for it in self.json["resources"] if it["outcome"] == outcome}

    @property
    def related(self):
        return {it["id"] for it in self.json["related"]}

    @property
    def next_commands(self):
        """Those of `next`, and then those of `decisions`."""
        if self.out.startswith("{"):
            offers = self.json.get("next", []) + self.json.get("decisions", [])
            return [it["command"] for it in offers if it["command"].startswith("teardown ")]
        sections = re.findall(r"\n(?:Next|Decisions)\n((?:.+\n)+)", self.out)
        return re.findall(r"^    (teardown .*)$", "".join(sections), re.MULTILINE)

    def kinds(self, outcome):
        return {it["kind"] for it in self.json["resources"] if it["outcome"] == outcome}

    def about(self, resource):
        return next(it for it in self.json["resources"] if resource in (it["id"], it["name"]))

    def exits(self, code):
        assert self.code == code, f"exit {self.code}\n{self.out[-6000:]}\n{self.err[-3000:]}"
        return self


def environment(env):
    return {name: value for name, value in {**SEALED, **(env or {})}.items() if value is not None}


def start(*words, env=None, **options):
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    _started.append(_Process([BINARY, *map(str, words)], env=environment(env), text=True, **options))
    return _started[-1]


def take_bad_ends():
    """The runs since the last call that still go on, or that ended in a way that the manual does not list."""
    started, _started[:] = _started[:], []
    bad = [it for it in started if it.poll() not in LISTED_EXITS and not it.was_killed]
    for process in bad:
        process.kill()
    return [(process.returncode, process.args[1:]) for process in bad]


def finish(process):
    try:
        out, err = process.communicate(timeout=120)
    finally:
        process.kill()
    assert "panicked at" not in (err or ""), err
    return Result(process.returncode, out, err)


def teardown(*words, env=None):
    return finish(start(*words, env=env))


def matches_snapshot(name, result):
    """Compares exit code, stdout and stderr with a file. UPDATE_SNAPSHOTS=1 rewrites it."""
    text = f"exit {result.code}\n--- stdout\n{result.out}--- stderr\n{result.err}"
    text = re.sub(r"\b([a-z]+)-[0-9a-f]{17}\b", r"\1-ID", text)
    text = re.sub(r"\d{4}-\d\d-\d\dT[\d:.]+Z", "TIME", text)
    text = re.sub(r"\d{4}-\d\d-\d\d \d\d:\d\d UTC", "TIME", text)
    text = re.sub(r"Run id: [0-9a-f]{12}", "Run id: ID", text)
    text = re.sub(r"\bin \d+s\b", "in Ns", text)
    text = re.sub(r"\b\d+s old\b", "Ns old", text)
    path = ROOT / "tests" / "snapshots" / f"{name}.txt"
    if os.environ.get("UPDATE_SNAPSHOTS"):
        path.write_text(text)
    assert text == path.read_text()
