"""Guards, saved plans, report files and the GitHub Action."""

import hashlib
import json
import os
import platform
import tarfile
import threading
from datetime import datetime
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from support import binary
from support.answers import error
from support.makers import OWNED, SHARED, pairs
from support.workflow import action


def test_a_saved_plan_bounds_the_run_and_ownership_is_judged_afresh(aws, make, tmp_path):
    plan = tmp_path / "plan.json"
    planned, given_away = make.volume({**OWNED, "CSIVolumeName": "pv"}), make.volume(OWNED)
    aws.run("cluster", "--id", "x", "--data", "delete", "--save-plan", plan).exits(0)
    make.ec2.delete_tags(Resources=[given_away], Tags=pairs(OWNED))
    new = make.volume(OWNED)
    aws.remove("--plan", plan, "--region", "eu-west-1").exits(2)
    aws.remove("--plan", plan, cluster="y").exits(2)
    (elsewhere := tmp_path / "other.json").write_text(plan.read_text().replace("123456789012", "1" * 12))
    aws.remove("--plan", elsewhere).exits(2)
    assert aws.changes == []
    result = aws.remove("--plan", plan).exits(3)
    assert (result.ids("deleted"), result.ids("blocked")) == ({planned}, {new}) and given_away in make.living()


def test_the_first_plan_format_opens_whole(aws, make):
    make.s3.create_bucket(Bucket="planned", CreateBucketConfiguration={"LocationConstraint": "us-west-2"})
    make.s3.put_bucket_tagging(Bucket="planned", Tagging={"TagSet": pairs({"team": "a"})})
    make.role(SHARED, "lent")
    result = aws.remove("--plan", binary.ROOT / "tests/fixtures/plan-v1.json").exits(0)
    assert result.ids("deleted") == {"arn:aws:s3:::planned"} and result.json["changes"][0]["done"]


def test_a_bad_plan_is_refused(aws, tmp_path):
    (plan := tmp_path / "plan.json").write_text('{"version": 2}')
    assert "upgrade" in aws.remove("--plan", plan).exits(2).err and aws.calls == []


@pytest.mark.parametrize("command", ["cluster", "expire"])
def test_guards_refuse_a_cluster_that_does_not_fit(aws, make, command):
    run = partial(aws.run, command, "--id", "x", "-y", "-o", "json", *["--settle", "0s"] * (command == "cluster"))
    assert "--must-exist" in run("--must-exist").exits(2).json["errors"][0]["hint"]
    run("--require-tag", "use=e2e", "--max-age", "1h").exits(0)
    _, subnet = make.network({**OWNED, "team": "a"})
    make.instance(subnet, OWNED, born=datetime(2020, 1, 1))
    make.volume({**OWNED, "use": "e2e"})
    for env in ({"TEARDOWN_REQUIRE_TAG": "team=a,use=e2e"}, {"TEARDOWN_MAX_AGE": "12h"}):
        assert run(env=env).exits(2).json["errors"][0]["code"] == "Guard"
    assert aws.changes == []
    run("--require-tag", "team=a", "--max-age", "50y", "--must-exist").exits(0)
    assert aws.changes != []


@pytest.mark.parametrize("command", ["cluster", "expire"])
def test_a_guard_that_cannot_see_the_whole_cluster_changes_nothing(aws, make, command):
    make.network(OWNED), make.volume(OWNED, born=datetime(2020, 1, 1))
    aws.on("ec2:DescribeVolumes", error("UnauthorizedOperation", status=403))
    aws.run(command, "--id", "x", "-y", env={"TEARDOWN_MAX_AGE": "12h"}).exits(1)
    assert aws.changes == []


def test_the_report_and_metrics_replace_their_files_whole(aws, make, tmp_path):
    make.volume(OWNED), make.volume({**OWNED, "CSIVolumeName": "pv"})
    report, metrics = tmp_path / "report.json", tmp_path / "teardown.prom"
    report.write_text("old")
    with report.open() as reader:
        result = aws.run(
            "cluster", "--id", "x", "-y", "--settle", "0s", "--report", report, "--metrics-file", metrics
        ).exits(3)
        assert reader.read() == "old"
    assert "1 deleted" in result.out and json.loads(report.read_text())["result"] == "incomplete"
    lines = metrics.read_text().splitlines()
    assert 'teardown_resources{account="123456789012",region="us-west-2",outcome="blocked"} 1' in lines
    assert "teardown_exit_code 3" in lines and len(list(tmp_path.iterdir())) == 2


def test_the_action_reports_what_is_left_and_keeps_foreign_text_inert(aws, make, tmp_path):
    _, subnet = make.network(OWNED)
    make.managed_interface(subnet, [], "a|b <img> [x](y)\n::warning::injected ##[error]")
    result = action(
        aws,
        tmp_path,
        INPUT_BINARY=binary.BINARY,
        INPUT_ARGS="--also-tagged a=$(touch${IFS}run)\n--data keep --settle 0s",
    ).exits(3)
    commands = [
        line for line in (result.out + result.err).splitlines() if line.strip().startswith("::") or "##[" in line
    ]
    assert commands and all(line.startswith("::error title=teardown::") and "##[" not in line for line in commands)
    summary = (tmp_path / "GITHUB_STEP_SUMMARY").read_text()
    assert subnet in summary and not any(text in summary for text in ("a|b", "<img>", "[x]"))
    assert "result=incomplete" in (tmp_path / "GITHUB_OUTPUT").read_text() and not (tmp_path / "run").exists()


@pytest.mark.parametrize(("intact", "code"), [(True, 0), (False, 1)])
def test_the_action_runs_a_release_only_if_its_checksum_holds(aws, tmp_path, intact, code):
    release = tmp_path / "team/teardown/releases/download/v0.2.0"
    release.mkdir(parents=True)
    (stand_in := tmp_path / "teardown").write_text(f'#!/bin/sh\nexec {binary.BINARY} "$@"\n')
    os.chmod(stand_in, 0o755)
    system = "apple-darwin" if platform.system() == "Darwin" else "unknown-linux-gnu"
    archive = release / f"teardown-{platform.machine().replace('arm64', 'aarch64')}-{system}.tar.gz"
    with tarfile.open(archive, "w:gz") as packed:
        packed.add(stand_in, "teardown")
    digest = hashlib.sha256(archive.read_bytes() if intact else b"").hexdigest()
    (release / f"{archive.name}.sha256").write_text(f"{digest}  {archive.name}\n")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        where = {"GITHUB_SERVER_URL": f"http://127.0.0.1:{server.server_port}", "ACTION_REPOSITORY": "team/teardown"}
        action(aws, tmp_path, **where).exits(code)
        server.shutdown()
    assert bool(aws.calls) == intact


def test_the_action_passes_strict_on_and_refuses_a_value_that_is_neither(aws, make, tmp_path):
    make.volume({"Name": "x-disk"})
    action(aws, tmp_path, INPUT_BINARY=binary.BINARY, INPUT_STRICT="true", INPUT_WITH_RELATED="true").exits(3)
    action(aws, tmp_path, INPUT_BINARY=binary.BINARY, INPUT_STRICT="yes").exits(2)


def test_a_cancelled_job_hands_over_what_has_only_its_tag(aws, make):
    ours = {make.vpc({"run": "7"}), make.role({"run": "7"}), make.volume({"run": "7"})}
    vpc, subnet = make.network()
    make.control_plane("prod", vpc, subnet)
    theirs = {make.role({"run": "8"}), make.role({"run": "7"}, "prod-node"), make.instance(subnet)}
    aws.run("expire", "x", "--also-tagged", "run=7").exits(0)
    aws.sweep("--match", "x", "--data", "delete").exits(0)
    assert not ours & make.living() and theirs <= make.living()


def test_the_action_finds_a_cluster_by_tag_and_says_when_it_expires(aws, make, tmp_path):
    make.cluster("x", {"run": "7"})
    inputs = {"INPUT_BINARY": binary.BINARY, "INPUT_COMMAND": "expire", "INPUT_ID": ""}
    action(aws, tmp_path, **inputs).exits(2)
    action(aws, tmp_path, **inputs, INPUT_ARGS="--tag run=7").exits(0)
    assert "expires at" in (tmp_path / "GITHUB_STEP_SUMMARY").read_text()
