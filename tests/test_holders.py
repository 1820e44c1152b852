"""Users and settings that hold a resource, though no list of this region's network shows them."""

import pytest

from support.answers import denied, error, reply, result
from support.aws import ACCOUNT
from support.makers import KEEP, OWNED, Maker, owned


@pytest.mark.parametrize("user", ["control plane", "instance", "scaling group"])
def test_a_role_stays_while_another_region_uses_it(aws, make, user):
    role, far = make.role(OWNED), Maker(aws, "eu-west-1")
    vpc, subnet = far.network()
    if user == "control plane":
        far.control_plane("other", vpc, subnet, role=role)
    elif user == "instance":
        far.instance(subnet, IamInstanceProfile={"Arn": make.profile(role)})
    else:
        template = far.template(IamInstanceProfile={"Arn": make.profile(role)})
        group = far.scaling_group(subnet, LaunchTemplate={"LaunchTemplateId": template, "Version": "$Latest"})
        far.autoscaling.update_auto_scaling_group(AutoScalingGroupName=group, MinSize=0, DesiredCapacity=0)
    assert "eu-west-1" in aws.remove().exits(3).out and role in make.living()


def test_a_role_stays_while_it_trusts_a_live_clusters_issuer(aws, make):
    issuer = make.control_plane("green", *make.network()).identity["oidc"]["issuer"]
    provider = make.provider(issuer)
    role = make.role(OWNED, trusts=[{"Federated": provider}])
    assert aws.remove().exits(3).json["decisions"] == []
    make.eks.delete_cluster(name="green")
    # The issuer now looks like that of another account's cluster, so a person decides.
    assert provider in aws.remove().exits(3).json["decisions"][0]["command"] and role in make.living()


@pytest.mark.parametrize(("account", "stays"), [("999999999999", True), (ACCOUNT, False)])
def test_a_key_stays_for_another_accounts_volumes(aws, make, account, stays):
    key = make.key(OWNED)
    role = f"arn:aws:iam::{account}:role/aws-service-role/autoscaling.amazonaws.com/AWSServiceRoleForAutoScaling"
    make.kms.create_grant(KeyId=key, GranteePrincipal=role, Operations=["Decrypt"])
    aws.remove("--data", "delete").exits(3 * stays)
    assert make.key_works(key) == stays


@pytest.mark.parametrize("command", ["cluster", "security-group", "resource"])
def test_a_launch_template_holds_a_group_under_every_command(aws, make, command):
    group = make.group(make.vpc(), OWNED)
    make.template(SecurityGroupIds=[group])
    aws.run(command, "x" if command == "cluster" else group, "-y", "--settle", "0s").exits(3)
    assert group in make.living()


def test_leaving_a_strangers_profile_or_group_is_in_the_plan(aws, make, tmp_path):
    profile, user = make.profile(role := make.role(OWNED)), make.user(OWNED)
    make.iam.create_group(GroupName="staff"), make.iam.add_user_to_group(GroupName="staff", UserName=user.split("/")[1])
    planned = aws.run("cluster", "x", "--save-plan", tmp_path / "plan", "-o", "json").exits(0).json["changes"]
    assert {(it["id"], it["action"]) for it in planned} == {
        (profile, "remove-member"),
        ("group/staff", "remove-member"),
    }
    assert all(it["done"] for it in aws.remove("--plan", tmp_path / "plan").exits(0).json["changes"])
    assert make.everything() & {profile, role, user} == {profile}


def test_a_stack_stays_for_a_kept_group_that_it_knows_by_name(aws, make):
    stack = make.stack("ours", {}, OWNED)
    make.group(make.vpc(), {**KEEP, "aws:cloudformation:stack-id": stack}, "ours-group")
    member = "<ResourceType>AWS::EC2::SecurityGroup</ResourceType><PhysicalResourceId>ours-group</PhysicalResourceId>"
    aws.on(
        "cloudformation:ListStackResources",
        result(f"<StackResourceSummaries><member>{member}</member></StackResourceSummaries>"),
    )
    aws.remove().exits(0)
    assert aws.count("cloudformation:DeleteStack") == 0


def test_a_vpc_that_a_working_stack_made_is_not_emptied_behind_its_back(aws, make):
    make.stack("network", {"Vpc": {"Type": "AWS::EC2::VPC", "Properties": {"CidrBlock": "10.0.0.0/16"}}})
    vpc = make.cloudformation.list_stack_resources(StackName="network")["StackResourceSummaries"][0][
        "PhysicalResourceId"
    ]
    make.subnet(vpc)
    assert "stack network" in aws.run("vpc", vpc, "-y", "--settle", "0s").exits(3).out and aws.changes == []


def test_a_stack_is_never_tagged(aws, make):
    make.stack("ours", {"Queue": {"Type": "AWS::SQS::Queue", "Properties": {"QueueName": "notices"}}}, OWNED)
    make.volume(OWNED)
    aws.run("expire", "x", "-y").exits(0), aws.run("keep", "x", "-y").exits(0)
    assert aws.changes and aws.count("tag:TagResources") == 0


def test_a_replicated_secret_is_explained_and_not_tried(aws, make):
    secret = make.secret(OWNED, AddReplicaRegions=[{"Region": "us-east-2"}])
    assert "us-east-2" in aws.remove("--data", "delete").exits(3).about(secret)["reason"] and aws.changes == []


def test_a_one_time_spot_request_that_is_named_is_found(aws, make):
    item = "<spotInstanceRequestId>sir-1</spotInstanceRequestId><state>active</state><type>one-time</type>"
    aws.on(
        "ec2:DescribeSpotInstanceRequests",
        reply(f"<spotInstanceRequestSet><item>{item}</item></spotInstanceRequestSet>"),
    )
    assert aws.run("resource", "sir-1", "--dry-run", "-o", "json").exits(0).ids("would-delete") == {"sir-1"}


def test_a_snapshot_whose_reply_is_lost_is_found_by_its_tag(aws, make):
    make.volume({**OWNED, "CSIVolumeName": "pvc-1"})
    aws.on("ec2:CreateSnapshot", error("InternalError", status=500), times=1, after=True)
    reported = {it["id"] for it in aws.remove("--snapshot-volumes").exits(0).json["snapshots"]}
    assert reported == set(make.backend.snapshots) and len(reported) == 1


def test_machines_stay_if_the_tag_that_a_rerun_needs_cannot_be_written(aws, make):
    _, node = make.cluster("x", {"purpose": "e2e"})
    aws.on("ec2:CreateTags", denied)
    aws.sweep("--tag", "purpose=e2e").exits(3)
    assert node in make.living()


def test_given_vpcs_are_never_ambiguous(aws, make):
    vpcs = [make.vpc(), make.vpc()]
    [make.gateway(vpc) for vpc in vpcs]
    words = ["resource", "--with-plumbing", *vpcs, "-y", "--settle", "0s"]
    aws.on("ec2:DetachInternetGateway", denied), aws.run(*words).exits(3), aws.allow("ec2:DetachInternetGateway")
    aws.run(*words).exits(0)
    assert not {*vpcs} & make.living()


def test_a_region_without_fargate_has_no_profiles(aws, make):
    make.control_plane("x", *make.network())
    refusal = error("AccessDeniedException", f"Account {ACCOUNT} is not authorized to use this service", 403)
    aws.on("eks:ListFargateProfiles", refusal)
    aws.remove().exits(0)
    assert make.eks.list_clusters()["clusters"] == []


def test_all_regions_passes_over_a_closed_one_and_still_sees_what_is_global(aws, make):
    role = make.role(owned("old"))
    make.age()
    scp = error("UnauthorizedOperation", "with an explicit deny in a service control policy", 403)
    aws.on("*", scp, when=lambda call: call.region == "eu-west-1")
    assert "eu-west-1" in aws.sweep("--all", "--all-regions").exits(0).err and role not in make.living()
