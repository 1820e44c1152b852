"""A run takes what was agreed to: one cluster as it was, within every restriction that the user gave."""

import os
import time

import pytest

from support.answers import denied, reply
from support.aws import ACCOUNT
from support.makers import KEEP, OLD, OWNED, SHARED, Maker, owned
from support.terminal import on_terminal


def test_a_keep_outlasts_the_nodes_and_stops_every_command(aws, make):
    vpc, subnet = make.network()
    group, volume = make.group(vpc, OWNED), make.data_volume(OWNED)
    node = make.instance(subnet, OWNED, [group])
    aws.run("keep", "x", "-y").exits(0)
    make.ec2.terminate_instances(InstanceIds=[node])
    make.age()
    aws.sweep("--all", "--data", "delete").exits(0)
    aws.remove("--data", "delete").exits(3)
    assert "teardown keep x --remove --region us-west-2" in aws.run("resource", volume, "-yq").exits(3).out
    assert "is kept" in aws.run("security-group", group, "-yq").out
    assert {group, volume} <= make.living()


def test_a_keep_that_an_earlier_release_put_only_on_instances_still_counts(aws, make):
    make.instance(make.network()[1], {**OWNED, "teardown:keep": "whole-cluster"}, born=OLD)
    volume = make.data_volume(OWNED, born=OLD)
    aws.remove("--data", "delete").exits(3)
    aws.sweep("--all", "--data", "delete").exits(0)
    assert volume in make.living()


def test_an_expiry_date_that_an_earlier_release_put_only_on_instances_still_counts(aws, make):
    vpc, subnet = make.network()
    group = make.group(vpc, OWNED)
    node = make.instance(subnet, {**OWNED, "teardown:expires": "2020-01-01T00:00:00Z"}, [group])
    aws.sweep("--all").exits(0)
    assert not {node, group} & make.living()


def test_a_keep_in_another_region_saves_the_bucket_here(aws, make):
    Maker(aws, "eu-west-1").cluster("x", {"teardown:keep": "whole-cluster"})
    bucket = make.bucket(OWNED)
    aws.remove("--data", "delete").exits(3)
    aws.run("resource", f"arn:aws:s3:::{bucket}", "-yq").exits(3)
    assert make.buckets() == {bucket}


def test_a_kept_file_system_keeps_its_mount_target(aws, make):
    system = make.file_system({**OWNED, **KEEP}, make.network()[1])
    aws.remove("--data", "delete").exits(0)
    assert make.efs.describe_mount_targets(FileSystemId=system)["MountTargets"]


def test_the_next_job_s_cluster_of_the_same_name_stays(aws, make):
    vpc, subnet = make.network()
    make.instance(subnet, OWNED, [make.group(vpc, OWNED)], born=OLD)
    successor = []

    def next_job(_):
        successor.append(make.group(vpc, OWNED))
        successor.extend([make.instance(subnet, OWNED, successor), make.data_volume(OWNED)])

    aws.on("ec2:DeleteSecurityGroup", next_job, times=1)
    assert aws.remove("--data", "delete").exits(3).ids("blocked") >= {*successor}
    assert {*successor} <= make.living()


def test_a_node_that_the_cluster_s_own_controller_starts_meanwhile_goes(aws, make):
    vpc, subnet = make.network()
    group, late = make.group(vpc, OWNED), []
    make.instance(subnet, OWNED, [group], born=OLD)
    aws.on("ec2:TerminateInstances", lambda _: late.append(make.instance(subnet, OWNED, [group])), times=1)
    aws.remove().exits(0)
    assert late and not {*late, group} & make.living()


def test_a_saved_plan_does_not_cover_a_bucket_that_was_made_anew(aws, make, tmp_path):
    name, plan = make.bucket(OWNED), tmp_path / "plan.json"
    make.age()
    aws.run("cluster", "x", "--data", "delete", "--save-plan", plan).exits(0)
    make.s3.delete_bucket(Bucket=name)
    make.s3.create_bucket(Bucket=name, CreateBucketConfiguration={"LocationConstraint": "us-west-2"})
    make.s3.put_bucket_tagging(Bucket=name, Tagging={"TagSet": [{"Key": k, "Value": v} for k, v in OWNED.items()]})
    os.utime(plan, (time.time() + 60,) * 2)
    aws.remove("--plan", plan).exits(3)
    assert make.buckets() == {name}


def test_data_that_appears_while_the_prompt_waits_is_asked_about_again(aws, make):
    make.instance(make.network()[1], OWNED)
    new = []
    words = ["cluster", "x", "--data", "delete"]
    code, shown = on_terminal(aws, "x\nno", *words, meanwhile=lambda: new.append(make.data_volume(OWNED)))
    assert code == 2 and shown.count("to confirm") == 2 and new[0] in make.living()


def test_one_sweep_s_approval_does_not_shorten_another_s_age_limit(aws, make):
    make.instance(make.network()[1], {**OWNED, "purpose": "e2e"}, born=OLD)
    volume = make.data_volume(OWNED, born=OLD)
    aws.sweep("--tag", "purpose=e2e").exits(3)
    aws.run("sweep", "--all", "--older-than", "90d", "--data", "delete", "-yq").exits(0)
    assert volume in make.living()
    aws.sweep("--tag", "purpose=e2e", "--data", "delete").exits(0)
    assert volume not in make.living()


def test_an_old_approval_does_not_select_a_successor_that_is_stopped(aws, make):
    subnet = make.network()[1]
    make.instance(subnet, {**OWNED, "purpose": "e2e"}, born=OLD)
    volume = make.data_volume(OWNED, born=OLD)
    aws.sweep("--tag", "purpose=e2e").exits(3)
    _, words = make.tags_of(volume)["teardown:approved"].split(" ", 1)
    make.tag(volume, {"teardown:approved": f"2020-01-01T00:00:00Z {words}"})
    asleep = make.instance(subnet, OWNED, born=OLD)
    make.ec2.stop_instances(InstanceIds=[asleep])
    aws.sweep("--tag", "purpose=e2e", "--data", "delete").exits(0)
    assert {asleep, volume} <= make.living()


def test_a_restriction_by_flag_adds_to_the_config_s(aws, make, tmp_path):
    config = tmp_path / "t.toml"
    config.write_text('version = 1\nexclude = ["golden"]\nexclude-tag = ["pinned"]\ntag = ["purpose=e2e"]\n')
    tags = {"purpose": "e2e", "team": "a"}
    clusters = {"golden": tags, "pinned": {**tags, "pinned": "1"}, "prod": {"team": "a"}, "ci-1": tags}
    nodes = {name: make.cluster(name, its)[1] for name, its in clusters.items()}
    aws.sweep("--config", config, "--exclude", "ci-7", "--exclude-tag", "hold", "--tag", "team=a").exits(0)
    assert {name for name, node in nodes.items() if node not in make.living()} == {"ci-1"}


def test_a_guard_by_flag_adds_to_the_environment_s(aws, make):
    _, node = make.cluster("x", {"team": "a"})
    aws.run("cluster", "x", "-y", "--require-tag", "team=a", env={"TEARDOWN_REQUIRE_TAG": "purpose=e2e"}).exits(2)
    aws.run("cluster", "x", "-y", "--max-age", "900d", env={"TEARDOWN_MAX_AGE": "1h"}).exits(2)
    assert node in make.living()


def test_with_related_leaves_a_role_that_people_assume(aws, make):
    vpc, subnet = make.network(SHARED)
    people = [{"Service": "eks.amazonaws.com"}, {"AWS": "arn:aws:iam::999999999999:root"}]
    shared, admin = make.role(name="dev-cluster", trusts=people), make.role(name="dev-admin")
    make.control_plane("dev", vpc, subnet, role=shared)
    entry = {"accessEntryArn": f"arn:aws:eks:us-west-2:{ACCOUNT}:access-entry/dev/role/1", "principalArn": admin}
    aws.on("eks:ListAccessEntries", reply({"accessEntries": [admin]}))
    aws.on("eks:DescribeAccessEntry", reply({"accessEntry": entry}))
    assert aws.remove("--with-related", cluster="dev").exits(0).related >= {shared, admin}
    assert {shared, admin} <= make.living()


def test_an_environment_tag_is_no_name(aws, make):
    vpc, subnet = make.network({"Environment": "dev"})
    group = make.group(vpc, {"Environment": "dev"})
    make.instance(subnet, owned("dev"), [group])
    assert aws.remove("--with-related", cluster="dev").exits(0).json["next"] == []
    assert {vpc, subnet, group} <= make.living()


def test_a_run_with_related_that_is_stopped_does_not_widen_the_next_one(aws, make):
    vpc, subnet = make.network({"Name": "x-vpc"})
    make.instance(subnet, OWNED)
    aws.on("ec2:DeleteSubnet", denied)
    aws.remove("--with-related").exits(3)
    aws.allow("ec2:DeleteSubnet")
    aws.remove().exits(0)
    assert {vpc, subnet} <= make.living()


def test_a_new_cluster_in_an_expired_vpc_loses_nothing_to_repeated_sweeps(aws, make):
    vpc, subnet = make.network({**OWNED, "teardown:expires": "2020-01-01T00:00:00Z"})
    make.data_volume(OWNED, born=OLD)
    make.control_plane("x", vpc, subnet)
    make.balancer(subnet, OWNED), make.address(OWNED)
    for _ in range(2):
        aws.sweep("--all", "--data", "delete").exits(3)
    assert not aws.changes


def test_a_saved_plan_takes_nothing_from_a_cluster_that_was_rebuilt_since(aws, make, tmp_path):
    _, subnet = make.network()
    old, bucket = make.instance(subnet, OWNED), make.bucket(OWNED)
    make.age()
    aws.run("cluster", "x", "--data", "delete", "--dry-run", "--save-plan", tmp_path / "plan").exits(0)
    make.ec2.terminate_instances(InstanceIds=[old])
    make.instance(subnet, OWNED)
    aws.remove("--plan", tmp_path / "plan").exits(3)
    assert make.buckets() == {bucket}


def test_a_kept_vpc_without_an_ownership_tag_keeps_its_network_under_every_command(aws, make):
    vpc = make.vpc(KEEP)
    subnet = make.subnet(vpc, OWNED)
    nat, node = make.nat(subnet, make.address(OWNED), OWNED), make.instance(subnet, OWNED)
    aws.remove().exits(0)
    aws.run("resource", nat, "-yq").exits(0)
    assert {subnet, nat, node} & make.living() == {subnet, nat}


def test_a_command_by_id_leaves_what_a_kept_resource_needs(aws, make):
    vpc, subnet = make.network()
    system = make.file_system(KEEP, subnet)
    (mount,) = make.efs.describe_mount_targets(FileSystemId=system)["MountTargets"]
    nat, group = make.nat(subnet, make.address()), make.group(vpc)
    private = make.subnet(vpc, zone="b")
    make.table(vpc, private, nat)
    make.interface(private, [group], host=make.instance(private, KEEP))
    for words in [("resource", nat), ("resource", mount["MountTargetId"]), ("security-group", group)]:
        assert aws.run(*words, "-yq").code in (0, 3)
    assert not aws.changes


@pytest.mark.parametrize("member", ["instance", "queue"])
def test_with_related_leaves_a_named_stack_that_also_does_other_work(aws, make, member):
    subnet = make.network()[1]
    node = {"ImageId": "ami-12345678", "SubnetId": subnet, "Tags": [{"Key": "Name", "Value": "x-jenkins"}]}
    others = {
        "instance": {"Type": "AWS::EC2::Instance", "Properties": node},
        "queue": {"Type": "AWS::SQS::Queue", "Properties": {"QueueName": "orders"}},
    }
    stack = make.stack("x-platform", {"Other": others[member]})
    group = make.group(make.backend.get_subnet(subnet).vpc_id, {"aws:cloudformation:stack-id": stack})
    make.instance(subnet, OWNED, [group])
    aws.remove("--with-related", "--data", "delete").exits(0)
    assert aws.count("cloudformation:DeleteStack") == 0


def test_with_related_leaves_a_vpc_with_someone_s_detached_interface(aws, make):
    vpc, subnet = make.network({"Name": "x-vpc"})
    make.instance(subnet, OWNED)
    reserved = make.interface(subnet, [make.group(vpc)], {"Name": "license-server"})
    aws.remove("--with-related").exits(0)
    assert {vpc, reserved} <= make.living()
