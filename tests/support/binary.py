"""Runs the real binary with nothing of the caller's environment."""

import json
import os
import re
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
BINARY = os.environ["TEARDOWN"]
# The first column of the manual's table of exit codes.
_EXITS = (ROOT / "docs/commands.md").read_text().partition("## Exit codes")[2].partition("\n## ")[0]
LISTED_EXITS = {int(code) for cell in re.findall(r"^\| ([\d, ]+) \|", _EXITS, re.MULTILINE) for code in cell.split(",")}
SEALED = {
    "PATH": os.environ["PATH"],
    "HOME": "/nonexistent",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_ACCESS_KEY_ID": "testing",
    "AWS_SECRET_ACCESS_KEY": "testing",
    "AWS_REGION": "us-west-2",
    "AWS_ENDPOINT_URL": "http://127.0.0.1:9",
    "AWS_EC2_METADATA_SERVICE_ENDPOINT": "http://127.0.0.1:9",
    "GITHUB_API_URL": "http://127.0.0.1:9",
}
_started = []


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
        if self.out.startswith("{"):
            return [step["command"] for step in self.json.get("next", [])]
        section = self.out.rpartition("\nNext\n")[2] if "\nNext\n" in self.out else ""
        return re.findall(r"^    (teardown .*)$", section.partition("\n\n")[0], re.MULTILINE)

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
    _started.append(subprocess.Popen([BINARY, *map(str, words)], env=environment(env), text=True, **options))
    return _started[-1]


def take_unlisted_exits():
    """The runs since the last call that ended in a way that the manual does not list, and that no test killed."""
    started, _started[:] = _started[:], []
    allowed = {*LISTED_EXITS, None, -signal.SIGKILL}
    return [(process.returncode, process.args[1:]) for process in started if process.poll() not in allowed]


def finish(process):
    try:
        out, err = process.communicate(timeout=120)
    finally:
        process.kill()
    return Result(process.returncode, out, err)


def teardown(*words, env=None):
    return finish(start(*words, env=env))


def matches_snapshot(name, result):
    """Compares exit code, stdout and stderr with a file. UPDATE_SNAPSHOTS=1 rewrites it."""
    text = f"exit {result.code}\n--- stdout\n{result.out}--- stderr\n{result.err}"
    text = re.sub(r"\b([a-z]+)-[0-9a-f]{17}\b", r"\1-ID", text)
    text = re.sub(r"\d{4}-\d\d-\d\dT[\d:.]+Z", "TIME", text)
    text = re.sub(r"\d{4}-\d\d-\d\d \d\d:\d\d UTC", "TIME", text)
    text = re.sub(r"\bin \d+s\b", "in Ns", text)
    text = re.sub(r"\b\d+s old\b", "Ns old", text)
    path = ROOT / "tests" / "snapshots" / f"{name}.txt"
    if os.environ.get("UPDATE_SNAPSHOTS"):
        path.write_text(text)
    assert text == path.read_text()
