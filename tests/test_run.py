"""The run itself: bad input, credentials, permissions, deadlines and signals."""

import json
import signal
import socket
import threading

import pytest

from support.answers import error, reply
from support.aws import ACCOUNT, REGION, REGIONS
from support.binary import finish, teardown
from support.makers import OWNED
from support.moto_gaps import CLOSED_REGIONS
from support.servers import wait_for

DENIED = error("UnauthorizedOperation", "not authorized", 403)


@pytest.mark.parametrize(
    "words",
    [
        ["cluster", "--id", "*"],
        ["cluster", "--id", f"arn:aws:eks:{REGION}:{ACCOUNT}:cluster/x", "--region", "eu-west-1"],
        ["cluster", "--id", "x", "--report", "/nonexistent/report.json"],
        ["sweep", "--older-than", "6h"],
    ],
)
def test_bad_input_is_refused_before_any_call(aws, words):
    assert "error:" in aws.run(*words, "--yes").exits(2).err
    assert aws.calls == []


@pytest.mark.parametrize(
    ("env", "words", "code"),
    [
        ({"AWS_ACCESS_KEY_ID": None, "AWS_SECRET_ACCESS_KEY": None}, [], "NoCredentials"),
        ({}, ["--profile", "missing"], "NoCredentials"),
        ({"AWS_REGION": None}, [], "NoRegion"),
        ({}, ["--account", "999999999999"], "WrongAccount"),
        ({"AWS_ENDPOINT_URL": "http://127.0.0.1:9"}, [], "NoAnswer"),
    ],
)
def test_being_unable_to_look_is_one_clear_error(aws, make, env, words, code):
    make.volume(OWNED)
    result = aws.run("cluster", "--id", "x", "-y", "-o", "json", "--timeout", "20s", *words, env=env).exits(1)
    assert [it["code"] for it in result.json["errors"]] == [code]
    assert result.json["result"] == "failed" and result.err.count("error:") >= 1 and aws.changes == []


@pytest.mark.parametrize(("partition", "region"), [("aws-cn", "cn-north-1"), ("aws-us-gov", "us-gov-east-1")])
def test_an_arn_brings_its_region_and_global_services_use_the_partitions_own(aws, partition, region):
    identity = f"<Account>{ACCOUNT}</Account><Arn>arn:{partition}:iam::{ACCOUNT}:user/ci</Arn>"
    aws.on("sts:GetCallerIdentity", reply(f"<GetCallerIdentityResult>{identity}</GetCallerIdentityResult>"))
    result = aws.remove("--dry-run", "--only", "ec2,iam", cluster=f"arn:{partition}:eks:{region}:{ACCOUNT}:cluster/x")
    assert (result.exits(0).json["cluster"], result.json["region"]) == ("x", region)
    assert {call.region for call in aws.calls if call.action.startswith("ec2:")} - {*REGIONS, *CLOSED_REGIONS} == {
        region
    }
    home = {"aws-cn": "cn-north-1", "aws-us-gov": "us-gov-west-1"}[partition]
    assert {call.region for call in aws.calls if call.action.startswith("iam:")} == {home}


def test_the_timeout_bounds_a_server_that_never_answers():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        env = {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{silent.getsockname()[1]}"}
        result = teardown("cluster", "--id", "x", "-y", "-o", "json", "--timeout", "1s", env=env)
    assert [it["code"] for it in result.exits(1).json["errors"]] == ["Timeout"]


def test_a_denied_delete_fails_that_resource_alone_and_names_the_action(aws, make):
    vpc = make.vpc(OWNED)
    group, volume = make.group(vpc, OWNED), make.volume(OWNED)
    aws.on("ec2:DeleteSecurityGroup", DENIED)
    result = aws.remove().exits(3)
    assert (result.ids("failed"), result.ids("deleted")) == ({group}, {volume})
    assert "ec2:DeleteSecurityGroup" in result.about(group)["hint"] and result.about(vpc)["blocked_by"] == [group]


def test_a_foreign_rule_that_cannot_be_revoked_is_the_named_holder(aws, make):
    vpc = make.vpc()
    ours, theirs = make.group(vpc, OWNED), make.group(vpc)
    make.rule(theirs, ours)
    aws.on("ec2:RevokeSecurityGroupIngress", DENIED)
    assert aws.remove().exits(3).about(ours)["blocked_by"] == [theirs]


@pytest.mark.parametrize("action", ["Vpcs", "Subnets", "Instances", "NetworkInterfaces", "Tags"])
def test_nothing_is_deleted_while_the_guards_are_blind(aws, make, action):
    make.network(OWNED), make.volume(OWNED)
    aws.on(f"ec2:Describe{action}", DENIED)
    aws.remove().exits(1)
    assert aws.changes == []


def test_a_denied_list_is_exit_1_and_names_the_flag_that_leaves_it_out(aws, make):
    volume = make.volume(OWNED)
    aws.on(
        "*",
        error("AccessDenied", status=403),
        when=lambda call: call.action.split(":")[0] not in ("ec2", "sts", "elasticloadbalancing"),
    )
    result = aws.remove().exits(1)
    assert volume in make.living(), "a control plane that cannot be read may be kept"
    assert "--skip iam" in result.err and "iam-role" in result.json["not_checked"]
    make.network(OWNED)
    narrow = aws.remove("--only", "ec2,elb").exits(0)
    assert (
        volume not in make.living()
        and narrow.err == ""
        and {"iam-role", "bucket", "other"} <= set(narrow.json["not_checked"])
    )


def test_visible_proof_of_something_skipped_is_exit_3(aws, make):
    _, subnet = make.network()
    interface = make.managed_interface(subnet, [], "Amazon EKS x")
    aws.on("eks:*", error("AccessDeniedException", status=403))
    assert aws.remove("--only", "ec2,elb").exits(3).ids("blocked") == {interface}


def test_a_keep_tag_holds_even_if_its_kind_cannot_be_listed(aws, make):
    node = make.instance(make.network()[1], OWNED)
    make.tag(
        next(iter(make.backend.get_instance(node).block_device_mapping.values())).volume_id, {"teardown:keep": "1"}
    )
    aws.on("ec2:DescribeVolumes", DENIED)
    aws.remove().exits(1)
    assert node in make.living()


def test_expired_credentials_are_read_again_from_their_source(aws, make, tmp_path):
    volume, file = make.volume(OWNED), tmp_path / "credentials"
    file.write_text("[default]\naws_access_key_id=old\naws_secret_access_key=s\n")

    def expire(call):
        file.write_text("[default]\naws_access_key_id=new\naws_secret_access_key=s\n")
        return error("RequestExpired")(call)

    aws.on("ec2:DeleteVolume", expire, when=lambda call: call.key == "old")
    env = {"AWS_ACCESS_KEY_ID": None, "AWS_SECRET_ACCESS_KEY": None, "AWS_SHARED_CREDENTIALS_FILE": str(file)}
    aws.run("cluster", "--id", "x", "-y", "--settle", "0s", env=env).exits(0)
    assert [call.key for call in aws.changes] == ["old", "new"] and volume not in make.living()


def test_credentials_that_stay_expired_end_the_run_with_its_report(aws, make):
    volume = make.volume(OWNED)
    aws.on("ec2:DeleteVolume", error("RequestExpired", "Request has expired."))
    aws.on("sts:*", error("ExpiredToken", "The token is expired."), when=lambda call: aws.changes)
    result = aws.remove().exits(1)
    assert "expired" in result.err and result.about(volume)["outcome"] != "deleted"
    assert aws.count("ec2:DeleteVolume") == 3


@pytest.mark.parametrize(("sent", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_starts_nothing_new_and_prints_the_report(aws, make, sent, code):
    vpc, subnet = make.network(OWNED)
    release = threading.Event()
    aws.on("ec2:DeleteSubnet", lambda call: release.wait(60) and DENIED(call))
    process = aws.start("cluster", "--id", "x", "-y", "-o", "json")
    wait_for(lambda: aws.count("ec2:DeleteSubnet"))
    process.send_signal(sent)
    result = finish(process).exits(code)
    release.set()
    assert result.json["result"] == "interrupted" and aws.count("ec2:DeleteVpc") == 0
    assert (result.about(subnet)["outcome"], result.about(vpc)["outcome"]) == ("unconfirmed", "would-delete")


def test_closed_output_does_not_abandon_the_run_and_is_no_success(aws, make):
    vpc, _ = make.network(OWNED)
    process = aws.start("cluster", "--id", "x", "-y", "--settle", "0s")
    process.stdout.close(), process.stderr.close()
    assert process.wait(120) == 1 and vpc not in make.living()


def test_a_plan_that_cannot_fit_the_timeout_says_so_at_the_start(aws, make):
    for _ in range(400):
        make.tag(make.backend.create_volume(1, REGION + "a").id, OWNED)
    assert (
        "rate limits need at least 1m 0s" in aws.remove("--dry-run", "--data", "delete", "--timeout", "1m").exits(0).err
    )


def test_no_log_level_shows_a_secret(aws, make):
    make.volume(OWNED)
    env = {"RUST_LOG": "trace", "AWS_SECRET_ACCESS_KEY": "hunter2", "AWS_SESSION_TOKEN": "swordfish"}
    result = aws.run("cluster", "--id", "x", "-y", "--settle", "0s", "--log-format", "json", env=env).exits(0)
    assert "hunter2" not in result.err and "swordfish" not in result.err
    assert any("delete volume" in json.loads(line).get("message", "") for line in result.err.splitlines())
