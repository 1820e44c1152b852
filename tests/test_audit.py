"""What shows afterwards that teardown did it, whose it was, and how to undo it."""

import re
import shlex
from datetime import UTC, datetime

import pytest

from support.answers import denied
from support.makers import OLD, OWNED

OWNER = {"Owner": "search-team"}
DATA = {**OWNED, "CSIVolumeName": "pvc-1"}


def test_every_call_names_the_tool_its_version_and_the_run(aws, make):
    make.cluster("x"), make.role(OWNED), make.bucket(OWNED)
    report = aws.remove("--data", "delete", "--role-arn", "arn:aws:iam::123456789012:role/ci").exits(0).json
    agents = {tuple(call.parsed.request.headers["user-agent"].split()[:2]) for call in aws.calls}
    assert agents == {(f"teardown/{report['version']}", f"run/{report['run_id']}")}
    assert aws.remove().json["run_id"] != report["run_id"]


def test_the_text_has_the_same_id(aws, make, tmp_path):
    make.volume(OWNED)
    out = aws.run("cluster", "x", "-y", "--settle", "0s", "--report", tmp_path / "report").exits(0).out
    assert f'"run_id": "{re.search("Run id: ([0-9a-f]+)", out)[1]}"' in (tmp_path / "report").read_text()


def test_a_saved_volume_is_traced_and_restored_without_the_run_s_report(aws, make):
    make.cluster("x", OWNER)
    volume = make.volume(DATA, VolumeType="gp3", Iops=4000)
    run = aws.remove("--snapshot-volumes").exits(0).json["run_id"]
    (saved,) = aws.run("orphans", "-o", "json").exits(0).json["orphans"]
    assert (saved["cluster"], saved["owner"], saved["volume"]) == ("x", "search-team", volume)
    for shown in (aws.run("orphans").out, aws.run("explain", saved["id"]).out):
        assert all(it in shown for it in ("cluster x", "search-team", run, saved["restore"]))
    words = shlex.split(saved["restore"])[3:]
    flags = dict(zip(words[::2], words[1::2], strict=True))
    assert flags.items() >= {"--availability-zone": "us-west-2a", "--volume-type": "gp3", "--iops": "4000"}.items()
    assert aws.remove("--data", "purge").exits(0).json["resources"] == [] and saved["id"] in make.living()


def test_the_result_names_what_can_be_undone_and_until_when(aws, make):
    key, address = make.key(OWNED), make.address(OWNED)
    make.secret(OWNED), make.bucket(OWNED), make.volume(DATA)
    undo = {it["kind"]: it for it in aws.remove("--data", "delete", "--snapshot-volumes").exits(0).json["undo"]}
    assert {*undo} == {"kms-key", "secret", "elastic-ip", "volume"} and undo["elastic-ip"]["id"] == address
    assert (datetime.fromisoformat(undo["kms-key"]["until"]) - datetime.now(UTC)).days in (28, 29)
    assert f"cancel-key-deletion --key-id {key}" in undo["kms-key"]["command"] and "enable-key" in f"{undo}"


def test_a_key_that_a_stack_may_have_deleted_is_promised_under_a_week(aws, make):
    make.stack("keys", {"Key": {"Type": "AWS::KMS::Key", "Properties": {"KeyPolicy": {}}}}, OWNED), make.key(OWNED)
    undo = aws.remove("--data", "delete").exits(0).json["undo"]
    assert undo and all((datetime.fromisoformat(it["until"]) - datetime.now(UTC)).days < 7 for it in undo)


@pytest.mark.parametrize("may_tag", [True, False])
def test_what_gets_stuck_in_mid_run_gets_the_owner_s_tag_if_it_can(aws, make, may_tag):
    subnet, node = make.cluster("x", OWNER)
    aws.on("ec2:DeleteSubnet", denied)
    if not may_tag:
        aws.on("ec2:CreateTags", denied, when=lambda call: "Owner" in call.text)
    result = aws.remove().exits(3)
    assert node not in make.living() and make.tags_of(subnet).get("Owner") == ("search-team" if may_tag else None)
    assert any(it["id"] == subnet and it["done"] for it in result.json["changes"]) == may_tag


def test_a_run_that_leaves_nothing_stuck_writes_no_owner(aws, make):
    make.cluster("x", OWNER), make.volume(DATA)
    aws.remove("--data", "keep").exits(0)
    assert aws.count("ec2:CreateTags", "Owner") == 0


def test_a_sweep_s_job_summary_starts_with_the_root_blocker(aws, make, tmp_path):
    subnet, _ = make.cluster("x")
    blocker = make.managed_interface(subnet, [], "RDSNetworkInterface")
    words = ["sweep", "--all", "--older-than", "6h", "-y", "--settle", "0s", "--github-actions"]
    aws.run(*words, env={"GITHUB_STEP_SUMMARY": str(tmp_path / "summary")}).exits(3)
    assert blocker in (tmp_path / "summary").read_text().partition("| left |")[2].splitlines()[2]


def test_list_and_sweep_agree_on_the_cost_of_what_runs(aws, make, tmp_path):
    def running(*words):
        aws.run(*words, "--all", "--older-than", "6h", "--metrics-file", tmp_path / "m")
        return float(re.search(r"running_monthly_usd\{.*\} (.*)", (tmp_path / "m").read_text())[1])

    make.cluster("young", born=None), make.cluster("x"), make.volume(DATA, born=OLD)
    before = running("list")
    assert running("sweep", "--dry-run") == pytest.approx(before, abs=0.02)
    after = running("sweep", "-y", "--settle", "0s")
    assert running("list") == pytest.approx(after, abs=0.02) and 70 < after < before
