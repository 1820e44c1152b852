"""Nothing is changed before the scan is complete, and no cache answers whether something may be deleted."""

import threading
import time

import pytest

from support.answers import denied, error
from support.makers import OWNED, Maker
from support.terminal import on_terminal

ABROAD = "eu-west-1"


def test_a_keep_on_a_bucket_saves_a_node_that_came_later(aws, make):
    make.bucket(OWNED)
    aws.run("keep", "x", "-y").exits(0)
    node = make.instance(make.network()[1], OWNED)
    aws.remove().exits(3)
    assert node in make.living()


def test_the_first_change_waits_for_the_slowest_list(aws, make):
    make.cluster("x")
    changes_meanwhile = []
    aws.on("iam:ListRoles", lambda call: time.sleep(2) or changes_meanwhile.extend(aws.changes), times=1)
    aws.remove().exits(0)
    assert changes_meanwhile == []


def test_a_user_that_appears_in_another_region_while_the_prompt_waits_saves_the_role(aws, make):
    role, far = make.role(OWNED), Maker(aws, ABROAD)
    use_it = lambda: far.control_plane("far", *far.network(), role=role)  # noqa: E731
    code, _ = on_terminal(aws, "y", "cluster", "x", "--settle", "0s", meanwhile=use_it)
    assert code == 3 and role in make.living()


def test_a_record_that_is_handed_over_while_the_prompt_waits_stays_among_many_zones(aws, make):
    zone, *_ = [make.zone(f"team{number}.test") for number in range(30)]
    make.record(zone, "web.team0.test", "192.0.2.1"), make.registry(zone, "a-web.team0.test", "x")
    before, hand_over = make.records(zone), lambda: make.registry(zone, "a-web.team0.test", "y")
    code, shown = on_terminal(aws, "y", "cluster", "x", "--settle", "0s", meanwhile=hand_over)
    assert "web.team0.test" in shown and code == 0 and make.records(zone) == before


def test_a_region_that_fails_once_is_asked_again(aws, make):
    role, _ = make.role(OWNED), make.cluster("x")
    fails = lambda call: call.region == ABROAD and not aws.changes  # noqa: E731
    aws.on("ec2:DescribeInstances", error("Unavailable", status=503), when=fails)
    aws.remove().exits(0)
    assert role not in make.living()


@pytest.mark.tier("default")
def test_a_new_role_alone_starts_the_wait_for_the_lists(aws, make):
    make.role(OWNED)
    timer = threading.Timer(6, make.tag, [volume := make.data_volume(), OWNED])
    aws.on("iam:DeleteRole", lambda call: timer.start(), times=1)
    aws.run("cluster", "x", "-y", "--data", "delete").exits(0)
    timer.join()
    assert volume not in make.living()


def test_a_nodes_private_record_goes_although_zones_are_skipped(aws, make):
    vpc, subnet = make.network()
    node, zone = make.instance(subnet, OWNED), make.zone("corp.internal", vpc=vpc)
    before = make.records(zone)
    make.record(zone, "node.corp.internal", make.backend.get_instance(node).private_ip)
    aws.on("route53:ListHostedZonesByVPC", denied)
    assert aws.remove().code != 0 and node in make.living()
    aws.allow("route53:ListHostedZonesByVPC")
    aws.remove("--skip", "hosted-zone").exits(0)
    assert make.records(zone) == before
