"""`iam-policy`, with each policy enforced."""

import json

import pytest

from support.binary import teardown
from support.iam import allows
from support.makers import CONTROLLER, OWNED

QUEUE = {"Queue": {"Type": "AWS::SQS::Queue", "Properties": {"QueueName": "notices"}}}
LEAST = ["iam-policy", "--least", "--region", "us-west-2", "--account", "123456789012"]


def size(policy):
    return len(json.dumps(policy, separators=(",", ":")))


@pytest.fixture
def cluster(make):
    _, subnet = make.network(OWNED)
    return {subnet, make.instance(subnet, OWNED), make.balancer(subnet, OWNED), make.role(OWNED)}


def test_the_default_is_one_managed_policy():
    policy = teardown("iam-policy").json
    assert size(policy) <= 6144 and not allows(policy, "ec2:DescribeVpnConnections"), "its reply has the VPN's keys"


def test_a_read_only_policy_covers_a_dry_run(aws, make, cluster):
    make.stack("ours", QUEUE, OWNED), make.key(OWNED), make.bucket(OWNED), make.zone("x.example.com", OWNED)
    aws.enforce(policy := teardown("iam-policy", "--read-only").json)
    assert cluster <= aws.remove("--dry-run", "--data", "delete").exits(0).ids("would-delete")
    assert aws.refused == set()
    assert all(it.split(":")[1].startswith(("Describe", "List", "Get")) for it in policy["Statement"][0]["Action"])


def test_a_narrow_policy_has_no_other_service(aws, make):
    aws.enforce(policy := teardown("iam-policy", "--only", "ec2,elb").json)
    assert {it.split(":")[0] for it in policy["Statement"][0]["Action"]} == {"ec2", "elasticloadbalancing"}
    _, node = make.cluster("x")
    assert aws.remove("--only", "ec2,elb").exits(0).err == "" and node not in make.living()


def test_the_least_policy_follows_the_flags():
    policy = teardown(*LEAST, "--data", "keep").exits(0).json
    assert allows(policy, "ec2:DeleteVpc") and allows(policy, "iam:DeleteRole", region="us-east-1")
    assert not allows(policy, "ec2:DeleteVpc", region="eu-west-1")
    assert not allows(policy, "ec2:DeleteVpc", account="111111111111")
    assert not allows(policy, "ec2:DeleteVpc", keep="yes") and allows(policy, "ec2:DeleteVpc", keep="false")
    risky = ["s3:DeleteBucket", "kms:ScheduleKeyDeletion", "ec2:DeleteSnapshot", "ec2:ModifyInstanceAttribute"]
    assert not any(allows(policy, action) for action in risky)
    wide = teardown(*LEAST, "--data", "purge", "--disable-protection").json
    assert all(allows(wide, action) for action in risky)


def test_the_least_policy_says_how_to_split_it_and_its_parts_suffice(aws, make, cluster):
    assert "--part 2" in teardown(*LEAST, "--data", "delete").exits(0).err
    parts = [teardown(*LEAST, "--data", "delete", "--part", number).exits(0).json for number in (1, 2)]
    assert max(map(size, parts)) <= 6144 and teardown(*LEAST, "--part", "9").exits(2)
    aws.enforce({"Statement": [statement for part in parts for statement in part["Statement"]]})
    make.stack("ours", QUEUE, OWNED), make.bucket(OWNED)
    aws.remove("--data", "delete").exits(0)
    assert aws.refused == set() and not cluster & make.living()


@pytest.mark.parametrize(
    "words",
    [
        *(["--data", "keep"], ["--region", "us-west-2"], ["--account", "123456789012"], ["--snapshot-volumes"]),
        *(["--disable-protection"], ["--lift-keep"], ["--part", "1"], ["--least", "--read-only", "--data", "keep"]),
        *(["--owner", "--disable-protection"], ["--controller-leftovers", "--data", "delete"]),
    ],
    ids=" ".join,
)
def test_a_flag_that_would_change_nothing_is_refused(words):
    assert teardown("iam-policy", *words).exits(2).out == ""


def test_each_part_alone_protects_what_is_kept():
    widest = [*LEAST, "--data", "purge", "--disable-protection", "--snapshot-volumes"]
    parts = [teardown(*widest, "--part", number).exits(0).json for number in (1, 2)]
    assert teardown(*widest, "--part", 3).exits(2) and max(map(size, parts)) <= 6144
    for action in ("ec2:TerminateInstances", "eks:DeleteCluster", "iam:DetachRolePolicy", "s3:DeleteObjectVersion"):
        assert any(allows(part, action) for part in parts) and not any(allows(it, action, keep="x") for it in parts)
    for action in ("ec2:CreateTags", "ec2:DeleteTags", "eks:UntagResource", "iam:TagRole", "ssm:AddTagsToResource"):
        assert any(allows(part, action, tags=[("teardown:approved", "x")]) for part in parts)
        assert not any(allows(part, action, tags=[("a", "b"), ("Teardown:Keep", "false")]) for part in parts)
    assert not any(allows(part, "ec2:DeleteTags") for part in parts), "without keys, it removes every tag"


def test_the_least_role_cannot_lift_a_keep_unless_a_flag_asks(aws, make):
    vpc, subnet = make.network(OWNED)
    plane = make.control_plane("x", vpc, subnet)
    aws.run("keep", "x", "-y").exits(0)
    aws.enforce(teardown(*LEAST).json)
    assert aws.run("keep", "x", "--remove", "-y").code != 0
    assert "teardown:keep" in make.tags_of(vpc) and "teardown:keep" in plane.tags
    aws.enforce(teardown(*LEAST, "--lift-keep").json)
    aws.run("keep", "x", "--remove", "-y").exits(0)
    assert "teardown:keep" not in {*make.tags_of(vpc), *plane.tags}


def test_an_owner_may_postpone_and_keep_and_nothing_else(aws, make, cluster):
    aws.enforce(policy := teardown("iam-policy", "--owner", "--region", "us-west-2").json)
    aws.run("expire", "x", "--in", "7d").exits(0), aws.run("keep", "x", "-y").exits(0)
    assert aws.refused == set() and size(policy) <= 6144
    assert aws.run("keep", "x", "--remove", "-y").code != 0
    _, node = make.cluster("y")
    assert aws.remove(cluster="y").code != 0 and {node, *cluster} <= make.living()
    for tag in [("teardown:keep", "false"), ("teardown:owner", "x"), ("teardown:notified", "x"), *OWNED.items()]:
        assert not allows(policy, "ec2:CreateTags", tags=[tag])


def test_the_policy_for_controller_leftovers_takes_them_and_no_cluster(aws, make):
    vpc = make.vpc({"Name": "x"})
    subnet, role = make.subnet(vpc), make.role(name="x-cluster")
    make.control_plane("x", vpc, subnet, role=role)
    node = make.instance(subnet, {**OWNED, "karpenter.sh/nodepool": "default"})
    made = {node, make.balancer(subnet, CONTROLLER), make.group(vpc, CONTROLLER), make.target_group(vpc, CONTROLLER)}
    aws.enforce(policy := teardown("iam-policy", "--controller-leftovers").json)
    aws.remove("--controller-leftovers").exits(0)
    assert aws.refused == set() and not made & make.living() and "teardown:related" in make.tags_of(vpc)
    others = ["eks:DeleteCluster", "ec2:DeleteVpc", "ec2:DeleteVolume", "iam:DeleteRole", "cloudformation:DeleteStack"]
    assert not any(allows(policy, action) for action in others) and size(policy) <= 6144
