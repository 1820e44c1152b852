"""Law 3: whole or not at all."""

import json

import pytest

from support.answers import denied, reply, result
from support.makers import ANYTHING, KEEP, OWNED, pairs

QUEUE = {"Type": "AWS::SQS::Queue", "Properties": {"QueueName": "notices"}}


def encrypted_bucket(make, key, tags=None):
    rule = {"ApplyServerSideEncryptionByDefault": {"SSEAlgorithm": "aws:kms", "KMSMasterKeyID": key}}
    make.s3.put_bucket_encryption(Bucket=make.bucket(tags), ServerSideEncryptionConfiguration={"Rules": [rule]})


def test_a_kept_bucket_keeps_its_key(aws, make):
    key = make.key(OWNED)
    encrypted_bucket(make, key, {**OWNED, **KEEP})
    aws.remove("--data", "delete").exits(0)
    assert make.key_works(key)


USERS = {
    "bucket": encrypted_bucket,
    "alias": lambda make, key: encrypted_bucket(make, "alias/data"),
    "secret": lambda make, key: make.secretsmanager.create_secret(Name="theirs", SecretString="-", KmsKeyId=key),
    "logs": lambda make, key: make.logs.create_log_group(logGroupName="theirs", kmsKeyId=key),
    "queue": lambda make, key: make.sqs.create_queue(QueueName="theirs", Attributes={"KmsMasterKeyId": key}),
    "grant": lambda make, key: make.kms.create_grant(
        KeyId=key, GranteePrincipal="rds.us-west-2.amazonaws.com", Operations=["Decrypt"]
    ),
}


@pytest.mark.parametrize("user", USERS)
def test_a_key_that_a_stranger_uses_stays_with_its_alias(aws, make, user):
    key = make.key(OWNED, "alias/data")
    USERS[user](make, key)
    aws.remove("--data", "delete").exits(3)
    assert make.key_works(key) and make.key_works("alias/data")


def test_a_key_that_waits_for_its_replicas_is_not_gone(aws, make):
    key = make.key(OWNED)
    replicas = {"ReplicaKeys": [{"Region": "eu-west-1"}]}
    found = {"KeyId": key, "KeyState": "PendingReplicaDeletion", "MultiRegionConfiguration": replicas}
    aws.on("kms:DescribeKey", reply({"KeyMetadata": found}))
    assert "eu-west-1" in aws.remove("--data", "delete").exits(3).about(key)["reason"]


@pytest.mark.parametrize("imports", [result("<Imports><member>orders</member></Imports>"), denied])
def test_a_stack_that_a_stranger_imports_from_or_may_stays_with_its_members(aws, make, imports):
    template = {"Resources": {"Queue": QUEUE}, "Outputs": {"It": {"Value": "notices", "Export": {"Name": "notices"}}}}
    make.cloudformation.create_stack(StackName="ours", TemplateBody=json.dumps(template), Tags=pairs(OWNED))
    make.stack("orders", {"Queue": {"Type": "AWS::SQS::Queue", "Properties": {"QueueName": "orders"}}})
    aws.on("cloudformation:ListImports", imports)
    aws.remove().exits(3)
    assert aws.changes == []


def test_what_a_stack_retains_is_data(aws, make):
    make.stack("ours", {"Queue": {**QUEUE, "DeletionPolicy": "Retain"}}, OWNED)
    assert "retained" in aws.remove().exits(3).about("notices")["reason"]
    aws.remove("--data", "keep").exits(0)
    assert make.sqs.list_queues()["QueueUrls"]
    aws.remove("--data", "delete").exits(0)
    assert not make.sqs.list_queues().get("QueueUrls")


def test_a_user_with_a_device_is_not_taken_apart(aws, make):
    make.iam.create_user(UserName="person", Tags=pairs(OWNED))
    make.iam.create_access_key(UserName="person")
    codes = {"AuthenticationCode1": "123456", "AuthenticationCode2": "123457"}
    make.iam.enable_mfa_device(UserName="person", SerialNumber="123456789", **codes)
    aws.remove().exits(3)
    assert make.iam.list_access_keys(UserName="person")["AccessKeyMetadata"]


def test_a_kept_scaling_group_keeps_what_its_template_names(aws, make):
    vpc, subnet = make.network()
    group, profile = make.group(vpc, OWNED), make.profile(role := make.role(OWNED), OWNED)
    data = {"ImageId": "ami-12345678", "SecurityGroupIds": [group], "IamInstanceProfile": {"Arn": profile}}
    template = make.ec2.create_launch_template(LaunchTemplateName="nodes", LaunchTemplateData=data)["LaunchTemplate"]
    make.autoscaling.create_auto_scaling_group(
        AutoScalingGroupName="nodes",
        MinSize=0,
        MaxSize=1,
        VPCZoneIdentifier=subnet,
        Tags=pairs({**OWNED, **KEEP}),
        LaunchTemplate={"LaunchTemplateId": template["LaunchTemplateId"], "Version": "1"},
    )
    aws.remove().exits(0)
    assert {group, profile, role} <= make.living()


def test_a_role_that_may_not_be_deleted_keeps_its_policies(aws, make):
    make.role(OWNED, "nodes")
    make.iam.put_role_policy(RoleName="nodes", PolicyName="all", PolicyDocument=ANYTHING)
    aws.on("iam:DeleteRole", denied)
    aws.remove().exits(3)
    assert make.iam.list_role_policies(RoleName="nodes")["PolicyNames"] == ["all"]


def test_a_bucket_that_may_not_be_deleted_is_not_emptied(aws, make):
    bucket = make.bucket(OWNED)
    make.s3.put_object(Bucket=bucket, Key="only-copy", Body=b"-")
    aws.on("s3:DeleteBucket", denied)
    aws.remove("--data", "delete").exits(3)
    assert make.s3.list_objects_v2(Bucket=bucket)["KeyCount"] == 1


def test_a_zone_that_may_not_be_deleted_keeps_its_records(aws, make):
    zone = make.zone("x.example.com", OWNED)
    make.record(zone, "api.x.example.com", "192.0.2.1")
    aws.on("route53:DeleteHostedZone", denied)
    aws.remove("--data", "delete").exits(3)
    assert make.records(zone)


def test_a_group_that_may_not_be_deleted_costs_no_stranger_a_rule(aws, make):
    vpc = make.vpc()
    make.rule(theirs := make.group(vpc), make.group(vpc, OWNED))
    aws.on("ec2:DeleteSecurityGroup", denied)
    aws.remove().exits(3)
    assert make.ec2.describe_security_groups(GroupIds=[theirs])["SecurityGroups"][0]["IpPermissions"]
