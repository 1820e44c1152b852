"""Law 4: a refusal concerns one resource, and is never a success."""

import os
import signal
import threading

import pytest

from support import binary
from support.answers import denied, error, reply, result
from support.makers import OWNED, SHARED, owned
from support.servers import wait_for


def test_a_record_that_may_not_be_deleted_is_no_exit_0_and_keeps_its_balancer(aws, make):
    zone, balancer = make.zone("example.com"), make.balancer(make.network()[1], OWNED)
    make.record(zone, "api.example.com", make.host(balancer), kind="CNAME")
    aws.on("route53:ChangeResourceRecordSets", denied)
    aws.remove().exits(3)
    assert balancer in make.living()


def test_aws_backups_snapshot_is_named_and_all_else_goes(aws, make):
    volume = make.volume(OWNED)
    snapshot = make.ec2.create_snapshot(VolumeId=volume)["SnapshotId"]
    make.tag(snapshot, {**OWNED, "aws:backup:source-resource": volume})
    assert "AWS Backup" in aws.remove("--data", "purge").exits(3).about(snapshot)["reason"]
    assert {volume, snapshot} & make.living() == {snapshot}


def test_one_resources_auth_failure_does_not_stop_the_run(aws, make):
    (vpc, _), volume = make.network(OWNED), make.volume(OWNED)
    aws.on("ec2:DeleteVolume", error("AuthFailure", "This volume is managed by another service.", 401))
    aws.remove().exits(3)
    assert {vpc, volume} & make.living() == {volume}


@pytest.mark.tier("default")
def test_a_list_that_lags_costs_only_time(aws, make):
    volume = make.volume(OWNED)
    aws.on("ec2:DeleteVolume", reply(""), times=7)
    aws.remove().exits(0)
    assert volume not in make.living()


def test_a_refused_untag_is_no_exit_0(aws, make):
    make.network(SHARED)
    aws.on("ec2:DeleteTags", denied)
    aws.remove().exits(3)


def test_a_refused_route_removal_is_no_exit_0(aws, make):
    vpc, subnet = make.network()
    make.table(vpc, subnet, make.nat(subnet, make.address(), OWNED))
    aws.on("ec2:DeleteRoute", denied)
    aws.remove().exits(3)


@pytest.mark.tier("default")
def test_what_was_refused_is_not_said_to_be_going(aws, make):
    volume = make.volume(OWNED)
    aws.on("ec2:DeleteVolume", error("VolumeInUse"))
    assert aws.remove("--timeout", "15s").exits(3).about(volume)["outcome"] == "blocked"


def test_what_lost_its_mark_is_not_said_to_be_gone(aws, make):
    volume = make.volume(OWNED)
    aws.on("ec2:DeleteVolume", lambda call: make.backend.tags[volume].clear() or error("VolumeInUse")(call))
    assert aws.remove().exits(0).about(volume)["outcome"] == "kept"


def test_a_result_that_cannot_be_written_is_exit_1(aws, make):
    with open("/dev/full", "w") as full:
        assert aws.start("cluster", "--id", "x", "--dry-run", stdout=full).wait(120) == 1


@pytest.mark.tier("default")
def test_a_pipe_that_nobody_reads_does_not_outlast_the_timeout(aws, make):
    for _ in range(400):
        make.tag(make.backend.create_volume(1, "us-west-2a").id, OWNED)
    unread, pipe = os.pipe()
    process = aws.start("cluster", "--id", "x", "--dry-run", "-o", "json", "--timeout", "15s", stdout=pipe)
    try:
        assert process.wait(60) == 1
    finally:
        process.kill(), os.close(unread), os.close(pipe)


@pytest.mark.parametrize(
    ("words", "action", "sent", "code"),
    [
        (["cluster", "--id", "x"], "ec2:DeleteVpc", signal.SIGHUP, 129),
        (["sweep", "--all", "--older-than", "6h"], "ec2:CreateTags", signal.SIGTERM, 143),
    ],
)
def test_a_hangup_or_a_signal_while_stamping_ends_with_a_report(aws, make, words, action, sent, code):
    make.vpc(owned("x"))
    release = threading.Event()
    aws.on(action, lambda call: release.wait(60) and result("")(call))
    process = aws.start(*words, "-y", "-o", "json", preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL))
    wait_for(lambda: aws.count(action))
    process.send_signal(sent)
    try:
        assert binary.finish(process).exits(code).json["result"] == "interrupted"
    finally:
        release.set()
