"""What AWS does in an ordinary account, and what an emulator may do, where moto does neither."""

import json

import pytest

from support.answers import denied, error, reply
from support.makers import KEEP, OWNED, pairs

ROLE = {"Role": {"Type": "AWS::IAM::Role", "Properties": {"RoleName": "nodes", "AssumeRolePolicyDocument": {}}}}
ZFS = "arn:aws:fsx:us-west-2:123456789012:file-system/fs-0a1b2c3d4e5f60718"


def test_eks_s_own_instance_profile_goes_with_its_node_group(aws, make):
    vpc, subnet = make.network(OWNED)
    make.control_plane("x", vpc, subnet)
    role = make.role(OWNED)
    group = make.eks.create_nodegroup(clusterName="x", nodegroupName="nodes", subnets=[subnet], nodeRole=role)
    profile = make.profile(role, name=f"eks-{group['nodegroup']['nodegroupArn'].rpartition('/')[2]}")
    result = aws.remove().exits(0)
    assert {profile, role} <= result.ids("deleted") and result.json["changes"] == []
    assert aws.count("iam:RemoveRoleFromInstanceProfile") == aws.count("iam:DeleteInstanceProfile") == 0


def test_a_stack_s_role_stays_in_its_profile_if_the_stack_may_not_be_deleted(aws, make):
    make.stack("nodes", ROLE, OWNED), make.profile("nodes", name="eks-nodes")
    aws.on("cloudformation:DeleteStack", denied)
    aws.remove().exits(3)
    assert make.iam.get_instance_profile(InstanceProfileName="eks-nodes")["InstanceProfile"]["Roles"]


def test_the_members_of_a_stack_whose_service_role_is_gone_go_singly(aws, make):
    stack = make.stack("nodes", ROLE, OWNED)
    aws.on("cloudformation:DeleteStack", error("ValidationError", "Role arn:x is invalid or cannot be assumed"))
    result = aws.remove().exits(3)
    assert result.kinds("deleted") == {"iam-role"} and "--role-arn" in result.about(stack)["hint"]


def test_an_update_of_the_control_plane_is_waited_for_and_named(aws, make):
    make.control_plane("x", *make.network())
    words = "Cannot delete because cluster x currently has an update in progress"
    aws.on("eks:DeleteCluster", error("ResourceInUseException", words, 409))
    result = aws.remove("--timeout", "6s").exits(3)
    assert "still updating" in result.about("x")["reason"] and "--timeout" in result.about("x")["hint"]
    assert "waiting for an update" in result.err and aws.count("eks:DeleteCluster") == 1


def test_a_tag_write_that_meets_another_is_sent_again(aws, make):
    make.cluster("x", {"run": "1"})
    role = make.role(OWNED)
    aws.on("iam:TagRole", error("ConcurrentModification", status=409), times=1)
    aws.remove("--require-tag", "run=1").exits(0)
    assert role not in make.living()


def test_an_endpoint_that_ignores_dry_run_is_sent_no_trial(aws, make):
    _, node = make.cluster("x")
    make.gateway(make.backend.get_instance(node).vpc_id, OWNED)
    aws.on("ec2:*", reply(""), when=lambda call: call.is_dry)
    assert "ignores EC2's DryRun" in aws.run("cluster", "x", "--dry-run").exits(0).err
    aws.remove().exits(0)
    assert {call.action for call in aws.calls if call.is_dry} == {"ec2:DescribeTags"}


def test_a_trial_that_succeeds_is_an_error(aws, make):
    make.cluster("x")
    aws.on("ec2:TerminateInstances", reply(""), when=lambda call: call.is_dry)
    assert aws.remove("--dry-run").exits(1).json["errors"][0]["code"] == "DryRunIgnored"


def test_a_neighbour_s_new_and_closed_bucket_is_judged_by_the_tag_search(aws, make):
    make.bucket(), make.bucket({"Team": "payroll"}, name="payroll")
    aws.on("s3:GetBucketTagging", denied, when=lambda call: "payroll" in call.text)
    aws.remove().exits(0)


@pytest.mark.parametrize(("tags", "code", "words"), [(KEEP, 0, "teardown:keep"), ({}, 3, "aws fsx delete-file-system")])
def test_an_openzfs_file_system_is_never_deleted(aws, tags, code, words):
    system = {"FileSystemId": ZFS.rpartition("/")[2], "FileSystemType": "OPENZFS", "Lifecycle": "AVAILABLE"}
    aws.on("fsx:DescribeFileSystems", reply({"FileSystems": [system]}))
    aws.on("fsx:ListTagsForResource", reply({"Tags": pairs(tags)}))
    assert words in aws.run("resource", ZFS, "--yes", "--settle", "0s").exits(code).out and not aws.changes


def test_a_saved_plan_remembers_what_it_left_out(aws, make, tmp_path):
    _, node = make.cluster("x")
    aws.teach("route53:*", denied)
    aws.run("cluster", "x", "--skip", "route53", "--save-plan", plan := tmp_path / "plan.json").exits(0)
    assert json.loads(plan.read_text())["skip"] == ["route53"]
    aws.remove("--plan", plan).exits(0)
    assert node not in make.living()


def test_a_service_that_the_endpoint_lacks_can_be_skipped(aws):
    aws.on("kms:ListKeys", error("UnknownOperationException"))
    assert "--skip kms" in aws.remove().exits(1).json["errors"][0]["hint"]


def test_a_refused_role_is_told_in_aws_s_words(aws):
    aws.on("sts:AssumeRole", denied)
    [failure] = aws.remove("--role-arn", "arn:aws:iam::123456789012:role/cleaner").exits(1).json["errors"]
    assert "AccessDenied: User: tester is not authorized" in failure["message"] and "{" not in failure["message"]
