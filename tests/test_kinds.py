"""Each kind beyond the core network goes, beside a look-alike that stays."""

import json

import pytest

from support.answers import error, reply
from support.aws import ACCOUNT, REGION
from support.makers import ANYTHING, LOOK_ALIKE, OWNED, fresh, pairs, tagged


def peering(m, tags):
    made = m.ec2.create_vpc_peering_connection(VpcId=m.vpc(), PeerVpcId=m.vpc())["VpcPeeringConnection"]
    return m.tag(made["VpcPeeringConnectionId"], tags)


def transit_attachment(m, tags):
    vpc, subnet = m.network()
    gateway = m.ec2.create_transit_gateway()["TransitGateway"]["TransitGatewayId"]
    made = m.ec2.create_transit_gateway_vpc_attachment(TransitGatewayId=gateway, VpcId=vpc, SubnetIds=[subnet])
    return m.tag(made["TransitGatewayVpcAttachment"]["TransitGatewayAttachmentId"], tags)


def vpn_gateway(m, tags):
    gateway = m.ec2.create_vpn_gateway(Type="ipsec.1")["VpnGateway"]["VpnGatewayId"]
    m.ec2.attach_vpn_gateway(VpnGatewayId=gateway, VpcId=m.vpc())
    return m.tag(gateway, tags)


def flow_log(m, tags):
    where = {"LogDestinationType": "s3", "LogDestination": f"arn:aws:s3:::{m.bucket()}"}
    made = m.ec2.create_flow_logs(ResourceType="VPC", ResourceIds=[m.vpc()], TrafficType="ALL", **where)
    return m.tag(made["FlowLogIds"][0], tags)


def endpoint_service(m, tags):
    made = m.ec2.create_vpc_endpoint_service_configuration(NetworkLoadBalancerArns=[m.balancer(m.network()[1], tags)])
    return m.tag(made["ServiceConfiguration"]["ServiceId"], tags)


def launch_configuration(m, tags):
    name = fresh("configuration")
    m.autoscaling.create_launch_configuration(
        LaunchConfigurationName=name, ImageId="ami-12345678", InstanceType="m5.large"
    )
    m.scaling_group(m.network()[1], tags, LaunchConfigurationName=name)
    return name


def user(m, tags):
    made = m.iam.create_user(UserName=(name := fresh("user")), **tagged(tags))
    m.iam.create_access_key(UserName=name)
    m.iam.put_user_policy(UserName=name, PolicyName="inline", PolicyDocument=ANYTHING)
    m.iam.attach_user_policy(UserName=name, PolicyArn=m.policy())
    return made["User"]["Arn"]


def policy(m, tags):
    arn = m.policy(tags)
    m.iam.create_policy_version(PolicyArn=arn, PolicyDocument=ANYTHING, SetAsDefault=True)
    m.iam.attach_role_policy(RoleName=m.role(tags).rpartition("/")[2], PolicyArn=arn)
    return arn


def bucket(m, tags):
    name = m.bucket(tags)
    m.s3.put_bucket_versioning(Bucket=name, VersioningConfiguration={"Status": "Enabled"})
    for _ in range(2):
        m.s3.put_object(Bucket=name, Key="a <b>", Body=b"1")
    m.s3.delete_object(Bucket=name, Key="a <b>")
    m.s3.create_multipart_upload(Bucket=name, Key="unfinished")
    return name


def file_system(m, tags):
    system = m.efs.create_file_system(CreationToken=fresh("token"), Tags=pairs(tags))["FileSystemId"]
    m.efs.create_mount_target(FileSystemId=system, SubnetId=m.network()[1])
    m.efs.create_access_point(FileSystemId=system)
    return system


def log_group(m, tags):
    m.logs.create_log_group(logGroupName=(name := fresh("/app/")), tags=tags)
    return name


def queue(m, tags):
    m.sqs.create_queue(QueueName=(name := fresh("queue")), tags=tags)
    return name


def event_rule(m, tags):
    m.events.put_rule(Name=(name := fresh("rule")), EventPattern=json.dumps({"source": ["aws.ec2"]}), Tags=pairs(tags))
    targets = [{"Id": str(n), "Arn": f"arn:aws:sqs:{REGION}:{ACCOUNT}:queue"} for n in range(3)]
    m.events.put_targets(Rule=name, Targets=targets)
    return name


def parameter(m, tags):
    m.ssm.put_parameter(Name=(name := fresh("/cluster/")), Value="1", Type="String", Tags=pairs(tags))
    return name


def key(m, tags):
    made = m.kms.create_key(Tags=pairs(tags, "TagKey", "TagValue"))["KeyMetadata"]
    m.kms.create_alias(AliasName=fresh("alias/key"), TargetKeyId=made["KeyId"])
    return made["Arn"]


def ec2(call, *path, **params):
    """For a kind that takes one call. A parameter may be a function of the maker."""

    def make(m, tags):
        made = getattr(m.ec2, call)(**{name: it(m) if callable(it) else it for name, it in params.items()})
        for step in path:
            made = made[step]
        return m.tag(made, tags)

    return make


def in_vpc(m):
    return m.vpc()


def name(_):
    return fresh("name")


SPOT = {"Type": "persistent", "LaunchSpecification": {"ImageId": "ami-12345678", "InstanceType": "m5.large"}}
KINDS = {
    "egress-only-gateway": ec2(
        "create_egress_only_internet_gateway", "EgressOnlyInternetGateway", "EgressOnlyInternetGatewayId", VpcId=in_vpc
    ),
    "carrier-gateway": ec2("create_carrier_gateway", "CarrierGateway", "CarrierGatewayId", VpcId=in_vpc),
    "dhcp-options": ec2(
        "create_dhcp_options",
        "DhcpOptions",
        "DhcpOptionsId",
        DhcpConfigurations=[{"Key": "domain-name", "Values": ["a"]}],
    ),
    "prefix-list": ec2(
        "create_managed_prefix_list",
        "PrefixList",
        "PrefixListId",
        PrefixListName=name,
        MaxEntries=1,
        AddressFamily="IPv4",
    ),
    "key-pair": ec2("create_key_pair", "KeyPairId", KeyName=name, KeyType="ed25519"),
    "dedicated-host": ec2(
        "allocate_hosts", "HostIds", 0, AvailabilityZone=REGION + "a", InstanceType="m5.large", Quantity=1
    ),
    "spot-request": ec2("request_spot_instances", "SpotInstanceRequests", 0, "SpotInstanceRequestId", **SPOT),
    "snapshot": ec2("create_snapshot", "SnapshotId", VolumeId=lambda m: m.volume()),
    "image": ec2("register_image", "ImageId", Name=name),
    "launch-template": lambda m, tags: m.template(tags),
    "auto-scaling-group": lambda m, tags: m.scaling_group(m.network()[1], tags),
    "iam-role": lambda m, tags: m.role(tags),
    "instance-profile": lambda m, tags: m.profile(m.role(), tags),
    "oidc-provider": lambda m, tags: m.provider(fresh("https://issuer.example.com/"), tags),
    "hosted-zone": lambda m, tags: f"arn:aws:route53:::hostedzone/{m.zone(fresh('zone') + '.example.com', tags)}",
    "secret": lambda m, tags: m.secretsmanager.create_secret(Name=fresh("s"), SecretString="1", Tags=pairs(tags))[
        "ARN"
    ],
    "stack": lambda m, tags: m.stack(fresh("stack"), {"Queue": {"Type": "AWS::SQS::Queue"}}, tags),
    "peering": peering,
    "transit-gateway-attachment": transit_attachment,
    "vpn-gateway-attachment": vpn_gateway,
    "flow-log": flow_log,
    "endpoint-service": endpoint_service,
    "launch-configuration": launch_configuration,
    "iam-user": user,
    "iam-policy": policy,
    "bucket": bucket,
    "file-system": file_system,
    "log-group": log_group,
    "queue": queue,
    "event-rule": event_rule,
    "ssm-parameter": parameter,
    "kms-key": key,
}


def described(call, items, field, state="State"):
    return lambda m: {
        it[field]
        for it in getattr(m.ec2, f"describe_{call}")()[items]
        if it.get(state) not in ("deleted", "delete-complete", "cancelled", "released")
    }


def scheduled(m, key):
    return m.kms.describe_key(KeyId=key)["KeyMetadata"]["KeyState"] == "PendingDeletion"


# What moto itself says is there, by the word that each maker returns.
LIVING = {
    "egress-only-gateway": described(
        "egress_only_internet_gateways", "EgressOnlyInternetGateways", "EgressOnlyInternetGatewayId"
    ),
    "carrier-gateway": described("carrier_gateways", "CarrierGateways", "CarrierGatewayId"),
    "dhcp-options": described("dhcp_options", "DhcpOptions", "DhcpOptionsId"),
    "prefix-list": described("managed_prefix_lists", "PrefixLists", "PrefixListId"),
    "key-pair": described("key_pairs", "KeyPairs", "KeyPairId"),
    "dedicated-host": described("hosts", "Hosts", "HostId"),
    "spot-request": described("spot_instance_requests", "SpotInstanceRequests", "SpotInstanceRequestId"),
    "snapshot": described("snapshots", "Snapshots", "SnapshotId"),
    "image": described("images", "Images", "ImageId"),
    "launch-template": described("launch_templates", "LaunchTemplates", "LaunchTemplateId"),
    "transit-gateway-attachment": described(
        "transit_gateway_vpc_attachments", "TransitGatewayVpcAttachments", "TransitGatewayAttachmentId"
    ),
    "vpn-gateway-attachment": described("vpn_gateways", "VpnGateways", "VpnGatewayId"),
    "flow-log": described("flow_logs", "FlowLogs", "FlowLogId"),
    "endpoint-service": described(
        "vpc_endpoint_service_configurations", "ServiceConfigurations", "ServiceId", "ServiceState"
    ),
    "peering": lambda m: {
        it["VpcPeeringConnectionId"]
        for it in m.ec2.describe_vpc_peering_connections()["VpcPeeringConnections"]
        if it["Status"]["Code"] != "deleted"
    },
    "auto-scaling-group": lambda m: {
        it["AutoScalingGroupName"] for it in m.autoscaling.describe_auto_scaling_groups()["AutoScalingGroups"]
    },
    "launch-configuration": lambda m: {
        it["LaunchConfigurationName"] for it in m.autoscaling.describe_launch_configurations()["LaunchConfigurations"]
    },
    "iam-role": lambda m: m.living(),
    "instance-profile": lambda m: m.living(),
    "iam-user": lambda m: {it["Arn"] for it in m.iam.list_users()["Users"]},
    "iam-policy": lambda m: {it["Arn"] for it in m.iam.list_policies(Scope="Local")["Policies"]},
    "oidc-provider": lambda m: {
        it["Arn"] for it in m.iam.list_open_id_connect_providers()["OpenIDConnectProviderList"]
    },
    "hosted-zone": lambda m: {
        f"arn:aws:route53:::{it['Id'][1:]}" for it in m.route53.list_hosted_zones()["HostedZones"]
    },
    "secret": lambda m: {it["ARN"] for it in m.secretsmanager.list_secrets()["SecretList"] if "DeletedDate" not in it},
    "stack": lambda m: {it["StackId"] for it in m.cloudformation.describe_stacks()["Stacks"]},
    "bucket": lambda m: {it["Name"] for it in m.s3.list_buckets()["Buckets"]},
    "file-system": lambda m: {it["FileSystemId"] for it in m.efs.describe_file_systems()["FileSystems"]},
    "log-group": lambda m: {it["logGroupName"] for it in m.logs.describe_log_groups()["logGroups"]},
    "queue": lambda m: {url.rpartition("/")[2] for url in m.sqs.list_queues().get("QueueUrls", [])},
    "event-rule": lambda m: {it["Name"] for it in m.events.list_rules()["Rules"]},
    "ssm-parameter": lambda m: {it["Name"] for it in m.ssm.describe_parameters()["Parameters"]},
    "kms-key": lambda m: {it["KeyArn"] for it in m.kms.list_keys()["Keys"] if not scheduled(m, it["KeyId"])},
}
PARTS = {"file-system": {"mount-target", "access-point"}, "kms-key": {"kms-alias"}, "auto-scaling-group": {"instance"}}


@pytest.mark.parametrize("kind", KINDS)
def test_it_goes_and_its_look_alike_stays(aws, make, kind):
    ours, theirs = KINDS[kind](make, OWNED), KINDS[kind](make, LOOK_ALIKE)
    their_plan = aws.remove("--dry-run", "--data", "purge", cluster="x-2").exits(0)
    assert their_plan.about(theirs)["outcome"] == "would-delete"

    assert {ours, theirs} <= LIVING[kind](make)

    result = aws.remove("--data", "purge", "--timeout", "40s").exits(0)

    assert LIVING[kind](make) & {ours, theirs} == {theirs}

    assert (result.about(ours)["kind"], result.about(ours)["outcome"]) == (kind, "deleted")
    assert PARTS.get(kind, set()) <= result.kinds("deleted")
    assert aws.remove("--dry-run", "--data", "purge", cluster="x-2").json["resources"] == their_plan.json["resources"]
    aws.suggested.clear()  # Those commands are for the look-alike.


@pytest.mark.parametrize("kind", ["bucket", "file-system", "secret", "kms-key", "snapshot", "image"])
def test_data_waits_for_a_decision_but_needs_no_network(aws, make, kind):
    ours = KINDS[kind](make, OWNED)
    result = aws.remove().exits(3)
    assert ours in LIVING[kind](make)
    assert "--data" in result.about(ours)["hint"]
    assert aws.changes == []


def tag_set(tags):
    return "<tagSet>" + "".join(f"<item><key>{k}</key><value>{v}</value></item>" for k, v in tags.items()) + "</tagSet>"


@pytest.mark.parametrize(
    ("ids", "noun", "item", "delete", "gone"),
    [
        (
            ("pg-0a", "pg-0b"),
            "PlacementGroup",
            "<groupId>{0}</groupId><groupName>{0}</groupName><state>available</state>",
            "DeletePlacementGroup",
            "InvalidPlacementGroup.Unknown",
        ),
        (
            ("fleet-0a-1", "fleet-0b-1"),
            "Fleet",
            "<fleetId>{0}</fleetId><type>maintain</type><fleetState>active</fleetState>",
            "DeleteFleets",
            "InvalidFleetId.NotFound",
        ),
    ],
)
def test_kinds_that_moto_lacks(aws, ids, noun, item, delete, gone):
    tags = dict(zip(ids, (OWNED, LOOK_ALIKE), strict=True))
    index = "".join(
        f"<item><resourceId>{it}</resourceId><key>{next(iter(tags[it]))}</key><value>owned</value></item>" for it in ids
    )
    aws.on("ec2:DescribeTags", reply(f"<tagSet>{index}</tagSet>"))
    wrapper = noun[0].lower() + noun[1:] + "Set"

    def describe(call):
        living = [it for it in ids if not aws.count(f"ec2:{delete}", it)]
        return reply(
            f"<{wrapper}>{''.join(f'<item>{item.format(it)}{tag_set(tags[it])}</item>' for it in living)}</{wrapper}>"
        )(call)

    aws.on(f"ec2:Describe{noun}s", describe)
    aws.on(f"ec2:{delete}", error(gone))
    assert aws.remove().exits(0).ids("already-gone") == {ids[0]}
    assert len(aws.changes) == 1
