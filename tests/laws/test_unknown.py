"""Law 2: unknown is not absent."""

import threading

import pytest
from werkzeug import Response

from support.aws import denied, error, reply
from support.makers import KEEP, OWNED, pairs

ABROAD = "eu-west-1"


def abroad(call):
    return call.region == ABROAD


@pytest.mark.parametrize(("words", "code"), [([], 1), (["--skip", "eks"], 3)])
def test_nothing_goes_while_a_control_plane_shows_and_cannot_be_read(aws, make, words, code):
    vpc, subnet = make.network(OWNED)
    make.control_plane("x", vpc, subnet, KEEP), make.managed_interface(subnet, [], "Amazon EKS x")
    make.instance(subnet, OWNED)
    aws.on("eks:*", denied)
    aws.remove(*words).exits(code)
    assert aws.changes == []


@pytest.mark.parametrize("body", ["", "<DescribeInstancesResponse><reservationSet>"])
def test_a_reply_that_is_cut_short_is_no_empty_list(aws, make, body):
    vpc, subnet = make.network(OWNED)
    make.gateway(vpc), make.instance(subnet)
    for action in ("ec2:DescribeInstances", "ec2:DescribeNetworkInterfaces"):
        aws.on(action, lambda call: Response(body))
    aws.remove("--timeout", "6s").exits(1)
    assert aws.changes == []


def test_a_bucket_whose_policy_hides_its_mark_is_no_exit_0(aws, make):
    make.bucket()
    bucket = make.bucket(OWNED)
    aws.on("s3:GetBucketTagging", denied, when=lambda call: bucket in call.text)
    found = {"ResourceARN": f"arn:aws:s3:::{bucket}", "Tags": pairs(OWNED)}
    aws.on("tag:GetResources", reply({"ResourceTagMappingList": [found]}))
    assert aws.remove("--data", "delete").exits(1).about(bucket)["outcome"] == "blocked"


@pytest.mark.parametrize(
    ("action", "code"),
    [("DescribeLoadBalancers", "LoadBalancerNotFound"), ("DescribeTargetGroups", "TargetGroupNotFound")],
)
def test_not_found_is_no_answer_to_a_list_that_names_nothing(aws, make, action, code):
    aws.on(f"elasticloadbalancing:{action}", error(code))
    aws.remove().exits(1)


def test_what_was_made_a_moment_ago_is_given_time_to_show(aws, make):
    first, late = make.volume(OWNED), make.volume()
    timer = threading.Timer(8, lambda: make.tag(late, OWNED))
    aws.on("ec2:DeleteVolume", lambda call: timer.start(), times=1, when=lambda call: first in call.text)
    aws.run("cluster", "--id", "x", "-y").exits(0)
    timer.cancel()
    assert not {first, late} & make.living()


def test_a_region_that_cannot_be_searched_spares_what_is_global(aws, make):
    role, volume = make.role(OWNED), make.volume(OWNED)
    aws.on("*", error("Unavailable", status=503), when=abroad)
    assert f"--exclude-region {ABROAD}" in aws.remove().exits(3).about(role)["hint"]
    assert {role, volume} & make.living() == {role}
    aws.remove("--exclude-region", ABROAD).exits(0)
    assert role not in make.living()


def test_a_region_that_an_scp_closes_has_no_namesake(aws, make):
    role = make.role(OWNED)
    aws.on("*", error("UnauthorizedOperation", "with an explicit deny in a service control policy", 403), when=abroad)
    assert aws.remove().exits(0).err == "" and role not in make.living()


def test_a_key_whose_grants_cannot_be_read_stays_alone(aws, make):
    key, volume = make.key(OWNED), make.volume(OWNED)
    aws.on("kms:ListGrants", denied)
    assert "kms:ListGrants" in aws.remove("--data", "delete").exits(3).about(key)["hint"]
    assert make.key_works(key) and volume not in make.living()


def test_a_key_stays_while_a_bucket_hides_what_encrypts_it(aws, make):
    key, _ = make.key(OWNED), make.bucket()
    aws.on("s3:GetBucketEncryption", denied)
    aws.remove("--data", "delete").exits(3)
    assert make.key_works(key)


def test_a_strangers_closed_zone_does_not_fail_the_others(aws, make):
    closed, ours = make.zone("example.net"), make.zone("x.example.com", OWNED)
    make.record(ours, "api.x.example.com", "192.0.2.1")
    aws.on("route53:*", denied, when=lambda call: closed in call.text)
    aws.remove().exits(0)
    assert [it["Name"] for it in make.route53.list_hosted_zones()["HostedZones"]] == ["example.net."]


def test_a_log_group_that_eks_may_make_again_is_mentioned(aws, make):
    make.control_plane("x", *make.network())
    make.logs.create_log_group(logGroupName="/aws/eks/x/cluster")
    assert "again in the next minutes" in aws.remove().exits(0).err


@pytest.mark.parametrize("command", ["resource", "vpc", "cluster"])
def test_an_instance_stays_while_its_kept_disk_cannot_be_read(aws, make, command):
    vpc, subnet = make.network(OWNED)
    instance = make.instance(subnet, OWNED)
    disk = make.ec2.describe_volumes()["Volumes"][0]["VolumeId"]
    make.tag(disk, KEEP)
    aws.on("ec2:DescribeVolumes", denied)
    aws.run(command, {"resource": instance, "vpc": vpc, "cluster": "x"}[command], "-y", "--settle", "0s").exits(1)
    assert {instance, disk} <= make.living()


def test_a_way_out_stays_while_the_scaling_groups_cannot_be_read(aws, make):
    vpc, public = make.network()
    private, nat = make.subnet(vpc), make.nat(public, make.address(OWNED), OWNED)
    make.table(vpc, private, nat)
    group = make.scaling_group(private, {**OWNED, **KEEP})
    make.autoscaling.update_auto_scaling_group(AutoScalingGroupName=group, MinSize=0, DesiredCapacity=0)
    aws.on("autoscaling:DescribeAutoScalingGroups", denied)
    aws.remove().exits(1)
    assert nat in make.living()


def test_also_tagged_takes_nothing_while_the_siblings_cannot_be_listed(aws, make):
    vpc, subnet = make.network()
    make.control_plane("x-2", vpc, subnet)
    address = make.address({"stage": "test", "Name": "x-2-ingress"})
    aws.on("eks:ListClusters", denied)
    aws.remove("--also-tagged", "stage=test").exits(1)
    assert address in make.living()
