"""Law 2: unknown is not absent."""

import threading

import pytest

from support.answers import denied, error, reply, verbatim
from support.makers import KEEP, OWNED, Maker, pairs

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
        aws.on(action, verbatim(body))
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


@pytest.mark.tier("default")
def test_what_was_made_a_moment_ago_is_given_time_to_show(aws, make):
    first, late = make.volume(OWNED), make.volume({"Name": "late"})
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
    assert ABROAD in aws.remove().exits(0).json["warnings"][0] and role not in make.living()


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
    aws.remove("--data", "delete").exits(0)
    assert [it["Name"] for it in make.route53.list_hosted_zones()["HostedZones"]] == ["example.net."]


def test_a_log_group_that_eks_may_make_again_is_mentioned(aws, make):
    make.control_plane("x", *make.network())
    make.logs.create_log_group(logGroupName="/aws/eks/x/cluster")
    assert "again in the next minutes" in aws.remove("--data", "delete").exits(0).err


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


@pytest.mark.parametrize("fault", [denied, error("InternalFailure", status=500)])
def test_a_sweep_spares_the_bucket_of_a_cluster_whose_region_cannot_be_read(aws, make, fault):
    far = Maker(aws, ABROAD)
    vpc, subnet = far.network()
    far.control_plane("x", vpc, subnet), far.group(vpc, OWNED)
    bucket = make.bucket(OWNED)
    make.age()
    aws.on("eks:ListClusters", fault, when=abroad)
    assert ABROAD in aws.sweep("--all", "--data", "delete").err and bucket in make.buckets()


@pytest.mark.parametrize("kind", ["log_group", "parameter", "bucket", "role", "queue"])
def test_more_than_twenty_old_and_new_ones_all_go(aws, make, kind):
    maker, names = getattr(make, kind), [f"/apps/svc-{number}" for number in range(1, 25)]
    strangers = {maker() for _ in range(3)}
    ours = {maker(OWNED, name) if kind == "log_group" else maker(OWNED) for name in names}
    make.age()
    ours.add(maker(OWNED))
    aws.remove("--data", "delete").exits(0)
    assert make.everything() & (ours | strangers) == strangers


@pytest.mark.parametrize("kind", ["log_group", "bucket"])
def test_a_new_one_is_found_before_the_tag_search_shows_it(aws, make, kind):
    for _ in range(21):
        getattr(make, kind)()
    make.age()
    new = getattr(make, kind)(OWNED)
    aws.on("tag:GetResources", reply({}))
    aws.remove("--data", "delete").exits(0)
    assert new not in make.everything()


def test_a_new_bucket_that_hides_its_tags_is_no_exit_0(aws, make):
    make.bucket()
    bucket = make.bucket(OWNED)
    aws.on("tag:GetResources", reply({})), aws.on("s3:GetBucketTagging", denied, when=lambda call: bucket in call.text)
    aws.remove("--data", "delete").exits(1)


@pytest.mark.parametrize("code", ["AuthFailure", "SomethingNew"])
def test_a_probe_that_is_refused_with_an_unlisted_code_has_not_passed(aws, make, code):
    bucket, vpc = make.bucket(OWNED), make.vpc()
    make.s3.put_object(Bucket=bucket, Key="state")
    make.rule(make.group(vpc), make.group(vpc, OWNED))
    aws.on("s3:DeleteBucket", error(code)), aws.on("ec2:DeleteSecurityGroup", error(code))
    aws.remove("--data", "delete").exits(3)
    assert make.s3.list_objects_v2(Bucket=bucket)["KeyCount"] == 1 and aws.count("ec2:Revoke*") == 0


@pytest.mark.tier("default")
def test_a_short_settle_still_waits_for_what_an_undated_cluster_has_just_made(aws, make):
    make.vpc(OWNED)
    timer = threading.Timer(8, make.tag, [make.volume(), OWNED])
    aws.on("ec2:DeleteVpc", lambda call: timer.start(), times=1)
    aws.run("cluster", "x", "-y", "--settle", "3s", "--data", "delete").exits(0)
    timer.join()
    assert not make.backend.volumes


def test_a_dry_run_that_cannot_read_a_guard_is_exit_1(aws, make):
    make.key(OWNED)
    aws.on("kms:ListGrants", denied)
    aws.remove("--data", "delete", "--dry-run").exits(1)


def test_a_vpc_stays_while_a_private_zone_that_may_be_its_own_cannot_be_read(aws, make):
    vpc = make.vpc(OWNED)
    make.zone("corp.internal", vpc=vpc)
    aws.on("route53:GetHostedZone", denied)
    assert aws.remove("--data", "delete").code != 0 and vpc in make.living()


def test_an_image_that_someone_else_s_launch_configuration_names_stays(aws, make):
    image = make.ec2.create_image(InstanceId=make.instance(make.network()[1]), Name="node")["ImageId"]
    make.tag(image, OWNED)
    make.autoscaling.create_launch_configuration(LaunchConfigurationName="web", ImageId=image, InstanceType="m5.large")
    aws.remove("--data", "purge").exits(3)
    assert aws.count("ec2:DeregisterImage") == 0
