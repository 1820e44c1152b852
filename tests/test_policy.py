"""`iam-policy`, with each policy enforced."""

import json

import pytest

from support.binary import teardown
from support.iam import allows
from support.makers import OWNED

QUEUE = {"Queue": {"Type": "AWS::SQS::Queue", "Properties": {"QueueName": "notices"}}}
LEAST = ["iam-policy", "--least", "--region", "us-west-2", "--account", "123456789012"]


def size(policy):
    return len(json.dumps(policy, separators=(",", ":")))


@pytest.fixture
def cluster(make):
    _, subnet = make.network(OWNED)
    return {subnet, make.instance(subnet, OWNED), make.balancer(subnet, OWNED), make.role(OWNED)}


def test_the_default_is_one_managed_policy():
    assert size(teardown("iam-policy").json) <= 6144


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
