"""Replies that AWS documents, and that moto does not give."""

import json
from urllib.parse import quote_plus

import pytest
from moto.eks.models import eks_backends
from moto.s3.models import s3_backends

from support.answers import denied, error, reply, result, verbatim
from support.aws import ACCOUNT, REGION
from support.makers import OWNED, Maker, pairs


def items(name, *bodies):
    return reply(f"<{name}>{''.join(f'<item>{body}</item>' for body in bodies)}</{name}>")


@pytest.mark.parametrize(
    "name", ["Capabilities", "Addons", "FargateProfiles", "AccessEntries", "PodIdentityAssociations"]
)
def test_an_operation_that_the_partition_lacks_has_nothing_to_list(aws, make, name):
    make.control_plane("x", *make.network())
    aws.on(
        f"eks:List{name}",
        error("AccessDeniedException", "Unable to determine service/operation name to be authorized", 403),
    )
    aws.remove().exits(0)
    assert make.eks.list_clusters()["clusters"] == []


def test_a_denied_list_of_children_names_its_own_kind_to_skip(aws, make):
    make.control_plane("x", *make.network())
    aws.on("eks:ListCapabilities", denied)
    assert "--skip eks-capability" in aws.remove().exits(1).err
    aws.remove("--skip", "eks-capability").exits(0)


def test_a_slow_credential_helper_is_run_once(aws, tmp_path):
    (tmp_path / "keys").write_text(json.dumps({"Version": 1, "AccessKeyId": "a", "SecretAccessKey": "b"}))
    helper = f'sh -c "echo >> {tmp_path}/runs; sleep 6; cat {tmp_path}/keys"'
    (tmp_path / "config").write_text(f"[profile slow]\ncredential_process = {helper}\n")
    aws.run("verify", "x", "--profile", "slow", env={"AWS_CONFIG_FILE": str(tmp_path / "config")}).exits(0)
    assert (tmp_path / "runs").read_text() == "\n"


def test_a_profile_of_aws_login_is_understood(aws, tmp_path):
    (tmp_path / "config").write_text(f"[profile me]\nlogin_session = arn:aws:iam::{ACCOUNT}:user/me\n")
    err = aws.run("list", "--profile", "me", env={"AWS_CONFIG_FILE": str(tmp_path / "config")}).exits(1).err
    assert "feature" not in err and "login" in err.lower()


def test_a_throttled_assume_role_is_retried(aws):
    aws.on("sts:AssumeRole", error("Throttling", "Rate exceeded"), times=2)
    aws.run("list", "--role-arn", "arn:aws:iam::111111111111:role/ops").exits(0)


def test_strangers_locked_keys_are_no_missing_permission(aws, make):
    make.key(), make.key(), make.key()
    aws.on("kms:DescribeKey", denied)
    aws.remove().exits(0)


def test_a_partition_that_does_not_know_managed_resources(aws, make):
    _, node = make.cluster("x")
    make.template(OWNED), make.volume(OWNED)
    aws.on("ec2:*", error("UnknownParameter"), when=lambda call: "IncludeManagedResources" in call.params)
    aws.remove().exits(0)
    assert node not in make.living()


def test_stop_protection_is_protection(aws, make):
    _, node = make.cluster("x")
    make.ec2.modify_instance_attribute(InstanceId=node, DisableApiStop={"Value": True})
    assert "protected" in aws.remove("--dry-run").exits(0).about(node)["reason"]
    aws.remove("--disable-protection").exits(0)
    assert aws.count("ec2:ModifyInstanceAttribute", "DisableApiStop") == 1


def test_a_one_time_spot_request_with_a_name_holds_nothing(aws, make):
    _, node = make.cluster("x")
    request = "<spotInstanceRequestId>sir-1</spotInstanceRequestId><type>one-time</type>"
    request += f"<state>active</state><instanceId>{node}</instanceId>"
    name = "<tagSet><item><key>Name</key><value>nodes</value></item></tagSet>"
    aws.on("ec2:DescribeSpotInstanceRequests", items("spotInstanceRequestSet", request + name))
    make.backend.get_instance(node).spot_instance_request_id = "sir-1"
    aws.on(
        "ec2:DescribeTags",
        items("tagSet", "<resourceId>sir-1</resourceId><key>KubernetesCluster</key><value>x</value>"),
        when=lambda call: call.params["Filters"][0]["Name"] == "value",
    )
    aws.remove().exits(0)
    assert node not in make.living()


def test_a_services_own_address_is_not_reported_as_kept(aws, make):
    interface = make.interface(make.network()[1], tags=OWNED)
    make.ec2.associate_address(AllocationId=(address := make.address()), NetworkInterfaceId=interface)
    mark = "<tagSet><item><key>KubernetesCluster</key><value>x</value></item></tagSet>"
    make.tag(address, OWNED)
    aws.on(
        "ec2:DescribeAddresses",
        items("addressesSet", f"<allocationId>{address}</allocationId><serviceManaged>alb</serviceManaged>{mark}"),
    )
    assert address not in aws.remove("--dry-run").exits(0).out


def test_a_member_of_an_unknown_kind_that_went_with_its_stack_is_not_left(aws, make):
    stack = make.stack("ours", {"Topic": {"Type": "AWS::SNS::Topic", "Properties": {"TopicName": "events"}}}, OWNED)
    topic = make.cloudformation.list_stack_resources(StackName=stack)["StackResourceSummaries"][0]["PhysicalResourceId"]
    aws.on("tag:GetResources", reply({"ResourceTagMappingList": [{"ResourceARN": topic, "Tags": pairs(OWNED)}]}))
    assert topic in aws.remove("--timeout", "60s").exits(0).ids("deleted")
    assert "--skip other" in aws.remove().exits(3).about(topic)["hint"]


@pytest.mark.parametrize(("status", "lifts"), [("ACTIVE", 1), ("FAILED", 0)])
def test_eks_protection_is_lifted_only_where_it_binds_and_takes_a_while(aws, make, status, lifts):
    make.control_plane("x", *make.network())
    clusters = eks_backends[ACCOUNT][REGION].clusters
    described = reply({"cluster": {"name": "x", "status": status, "deletionProtection": True}})
    aws.on("eks:DescribeCluster", described, when=lambda call: clusters)
    aws.teach("eks:UpdateClusterConfig", reply({}))
    aws.on("eks:DeleteCluster", error("InvalidRequestException", "Not now."), times=2)
    aws.remove("--disable-protection").exits(0)
    assert not clusters and aws.count("eks:UpdateClusterConfig") == lifts


def test_a_failed_cluster_need_not_list_its_children(aws, make):
    make.control_plane("x", *make.network()).status = "FAILED"
    aws.on("eks:ListAddons", error("InvalidRequestException", "Cluster is not active"))
    aws.remove().exits(0)


def test_a_regional_gateways_table_goes_with_it(aws, make):
    vpc, subnet = make.network(OWNED)
    table = make.ec2.create_route_table(VpcId=vpc)["RouteTable"]["RouteTableId"]
    gateway = f"<natGatewayId>nat-1</natGatewayId><vpcId>{vpc}</vpcId><state>available</state>"
    gateway += f"<routeTableId>{table}</routeTableId>"
    aws.on(
        "ec2:DescribeNatGateways", items("natGatewaySet", gateway), when=lambda call: table in make.backend.route_tables
    )
    aws.on(
        "ec2:DeleteNatGateway",
        lambda call: make.backend.route_tables.pop(table) and reply("")(call),
        when=lambda call: not call.is_dry,
    )
    aws.remove().exits(0)
    assert aws.count("ec2:DeleteRouteTable") == 0 and subnet not in make.living()


def test_a_group_that_is_associated_with_another_vpc_is_given_up_at_once(aws, make):
    group = make.group(make.vpc(), OWNED)
    aws.on("ec2:DeleteSecurityGroup", error("DependencyViolation"))
    association = f"<groupId>{group}</groupId><vpcId>vpc-2</vpcId><state>associated</state>"
    aws.on("ec2:DescribeSecurityGroupVpcAssociations", items("securityGroupVpcAssociationSet", association))
    assert "vpc-2" in aws.remove("--timeout", "30s").exits(3).about(group)["reason"]


def test_a_strangers_unaccepted_peering_request_holds_nothing(aws, make):
    vpc, _ = make.network(OWNED)
    theirs = Maker(aws, account="111111111111")
    theirs.ec2.create_vpc_peering_connection(VpcId=theirs.vpc(), PeerVpcId=vpc, PeerOwnerId=ACCOUNT)
    assert vpc in aws.remove("--dry-run").exits(0).ids("would-delete")


def test_an_operators_scaling_group_is_named_and_gets_no_delete(aws):
    mark = "<Tags><member><Key>KubernetesCluster</Key><Value>x</Value></member></Tags>"
    group = "<AutoScalingGroupARN>arn:aws:autoscaling:::g</AutoScalingGroupARN>"
    group += f"<AutoScalingGroupName>g</AutoScalingGroupName>{mark}"
    operator = "<Operator><Principal>ecs.amazonaws.com</Principal></Operator>"
    aws.on(
        "autoscaling:DescribeAutoScalingGroups",
        result(f"<AutoScalingGroups><member>{group}{operator}</member></AutoScalingGroups>"),
    )
    assert "ecs.amazonaws.com" in aws.remove("--timeout", "20s").exits(3).about("g")["reason"] and aws.changes == []


def test_a_passing_fault_inside_a_tagging_reply_is_retried(aws, make):
    bucket = make.bucket({"kubernetes.io/cluster/x": "shared"})
    fault = reply({"FailedResourcesMap": {"arn": {"ErrorCode": "InternalServiceException", "StatusCode": 500}}})
    untag = lambda call: make.s3.delete_bucket_tagging(Bucket=bucket) and reply({})(call)  # noqa: E731
    aws.on("tag:UntagResources", untag), aws.on("tag:UntagResources", fault, times=4)
    aws.remove().exits(0)


def test_dependency_throttle_is_a_throttle(aws):
    aws.on("elasticloadbalancing:DescribeLoadBalancers", error("DependencyThrottle"), times=4)
    aws.remove().exits(0)


@pytest.mark.tier("default")
def test_a_queue_that_takes_its_time_is_not_said_to_come_back(aws, make):
    make.sqs.create_queue(QueueName="notices", tags=OWNED)
    aws.on("sqs:DeleteQueue", reply({}), times=6)
    aws.remove().exits(0)


def test_a_secret_that_its_list_still_shows_is_confirmed_gone_and_its_name_is_said_to_be_taken(aws, make):
    arn = make.secretsmanager.create_secret(Name="token", SecretString="-")["ARN"]
    aws.on("secretsmanager:ListSecrets", reply({"SecretList": [{"ARN": arn, "Name": "token", "Tags": pairs(OWNED)}]}))
    assert "name is taken" in aws.remove("--data", "delete", "--timeout", "30s").exits(0).err


def test_keys_that_are_pending_deletion_are_read_once(aws, make):
    make.kms.schedule_key_deletion(KeyId=make.key().rpartition("/")[2], PendingWindowInDays=30), make.cluster("x")
    aws.remove().exits(0)
    assert aws.count("kms:DescribeKey") == 1


def test_a_signed_zone_is_named_and_not_emptied(aws, make):
    zone = make.zone("x.example.com", OWNED)
    make.record(zone, "api.x.example.com", "192.0.2.1")
    aws.on("route53:GetDNSSEC", reply("<KeySigningKeys><member><Name>key</Name></member></KeySigningKeys>"))
    assert "DNSSEC" in aws.remove("--timeout", "30s").exits(3).out and aws.changes == []


def test_a_strangers_disabled_bucket_does_not_fail_the_others(aws, make):
    stranger, _ = make.bucket(), make.bucket(OWNED)
    make.age()
    aws.on("s3:GetBucketTagging", error("AllAccessDisabled", status=403), when=lambda call: stranger in call.text)
    aws.remove("--data", "delete").exits(0)
    assert make.buckets() == {stranger}


def test_odd_keys_and_passing_faults_do_not_stop_a_bucket_and_a_lock_is_no_missing_right(aws, make):
    bucket = make.bucket(OWNED)
    for key in ("a b+c%41", "bell\x07"):
        make.s3.put_object(Bucket=bucket, Key=key, Body=b"-")

    def listing(call):
        """moto cannot encode keys as S3 does."""
        keys = s3_backends[ACCOUNT]["aws"].get_bucket(bucket).keys
        versions = "".join(f"<Version><Key>{quote_plus(key)}</Key></Version>" for key in keys)
        return verbatim(f"<ListVersionsResult><EncodingType>url</EncodingType>{versions}</ListVersionsResult>")(call)

    aws.on("s3:ListObjectVersions", listing)

    def fault(code, words):
        return verbatim(f"<DeleteResult><Error><Code>{code}</Code><Message>{words}</Message></Error></DeleteResult>")

    aws.on("s3:DeleteObjects", fault("AccessDenied", "Access Denied because object protected by object lock."))
    assert "allow" not in aws.remove("--data", "delete").exits(3).about(bucket)["hint"]
    aws.allow("s3:DeleteObjects"), aws.on("s3:DeleteObjects", fault("InternalError", ""), times=4)
    aws.remove("--data", "delete").exits(0)
    assert make.buckets() == set()


def test_a_role_that_only_a_lagging_list_shows_is_not_reported_as_kept(aws, make):
    role = make.role(OWNED, "nodes")
    listed = f"<Roles><member><Path>/</Path><RoleName>nodes</RoleName><RoleId>{'A' * 20}</RoleId>"
    listed += f"<Arn>{role}</Arn><CreateDate>2020-01-01T00:00:00Z</CreateDate></member></Roles>"
    aws.on("iam:ListRoles", result(listed))
    assert aws.remove().exits(0).about(role)["outcome"] == "deleted"


@pytest.mark.parametrize(
    ("action", "code"), [("iam:ListRoles", "NoSuchEntity"), ("cloudformation:DescribeStacks", "ValidationError")]
)
def test_no_code_makes_a_list_of_all_empty(aws, action, code):
    aws.on(action, error(code, "does not exist"))
    aws.remove().exits(1)


def test_a_replicated_file_system_is_named_and_not_waited_for(aws, make):
    system = make.efs.create_file_system(CreationToken="a", Tags=[{"Key": k, "Value": v} for k, v in OWNED.items()])
    make.efs.create_mount_target(FileSystemId=system["FileSystemId"], SubnetId=make.network()[1])
    aws.on("elasticfilesystem:DescribeReplicationConfigurations", reply({"Replications": [{"Destinations": []}]}))
    assert "replication" in aws.remove("--data", "delete", "--timeout", "30s").exits(3).out
    assert aws.count("elasticfilesystem:DeleteFileSystem") == 0


def test_a_zone_with_accelerated_recovery_is_not_emptied(aws, make):
    make.record(make.zone("x.example.com", OWNED), "api.x.example.com", "192.0.2.1")
    features = "<Features><AcceleratedRecoveryStatus>ENABLED</AcceleratedRecoveryStatus></Features>"
    aws.on("route53:GetHostedZone", reply(f"<HostedZone>{features}</HostedZone>"))
    assert "accelerated recovery" in aws.remove("--timeout", "30s").exits(3).out and aws.changes == []
