"""Makes resources in moto, and asks moto what is left without going through the binary."""

import itertools
import json
from datetime import UTC, datetime, timedelta
from itertools import chain

from moto.ec2.models import ec2_backends
from moto.eks.models import eks_backends
from moto.iam.models import iam_backends
from moto.kms.models import kms_backends
from moto.logs.models import logs_backends
from moto.s3.models import s3_backends
from moto.ssm.models import ssm_backends

from .aws import ACCOUNT, REGION

KEEP = {"teardown:keep": "true"}
ANYTHING = json.dumps({"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "s3:*", "Resource": "*"}]})
OLD = datetime.now(UTC).replace(tzinfo=None) - timedelta(days=30)
_serial = itertools.count(1)


def owned(cluster="x", value="owned"):
    return {f"kubernetes.io/cluster/{cluster}": value}


OWNED, SHARED, LOOK_ALIKE = owned(), owned(value="shared"), owned("x-2")
CONTROLLER = {"elbv2.k8s.aws/cluster": "x"}


def pairs(tags, key="Key", value="Value"):
    return [{key: name, value: text} for name, text in (tags or {}).items()]


def tagged(tags):
    return {"Tags": pairs(tags)} if tags else {}


def fresh(prefix):
    return f"{prefix}{next(_serial)}"


class Maker:
    def __init__(self, aws, region=REGION, account=ACCOUNT):
        self.aws, self.region, self.account = aws, region, account
        self._cidrs = itertools.count()

    def __getattr__(self, service):
        """A boto3 client."""
        client = self.aws._client(service, self.region, self.account) if self.account != ACCOUNT else None
        setattr(self, service, client or self.aws.client(service, self.region))
        return getattr(self, service)

    @property
    def backend(self):
        return ec2_backends[self.account][self.region]

    def tag(self, resource, tags):
        if tags:
            self.backend.create_tags([resource], tags)
        return resource

    def tags_of(self, resource):
        return dict(self.backend.tags[resource])

    def vpc(self, tags=None):
        return self.tag(self.ec2.create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"], tags)

    def subnet(self, vpc, tags=None, zone="a"):
        block = f"10.0.{next(self._cidrs) % 256}.0/24"
        made = self.ec2.create_subnet(VpcId=vpc, CidrBlock=block, AvailabilityZone=self.region + zone)
        return self.tag(made["Subnet"]["SubnetId"], tags)

    def network(self, tags=None):
        vpc = self.vpc(tags)
        return vpc, self.subnet(vpc, tags)

    def gateway(self, vpc, tags=None):
        gateway = self.ec2.create_internet_gateway()["InternetGateway"]["InternetGatewayId"]
        self.ec2.attach_internet_gateway(InternetGatewayId=gateway, VpcId=vpc)
        return self.tag(gateway, tags)

    def table(self, vpc, subnet, via, tags=None):
        table = self.ec2.create_route_table(VpcId=vpc)["RouteTable"]["RouteTableId"]
        self.ec2.associate_route_table(RouteTableId=table, SubnetId=subnet)
        target = {"NatGatewayId" if via.startswith("nat-") else "GatewayId": via}
        self.ec2.create_route(RouteTableId=table, DestinationCidrBlock="0.0.0.0/0", **target)
        return self.tag(table, tags)

    def group(self, vpc, tags=None, name=None):
        made = self.ec2.create_security_group(GroupName=name or fresh("group"), Description="-", VpcId=vpc)
        return self.tag(made["GroupId"], tags)

    def rule(self, group, named, authorize="authorize_security_group_ingress"):
        rule = {"IpProtocol": "tcp", "FromPort": 443, "ToPort": 443, "UserIdGroupPairs": [{"GroupId": named}]}
        getattr(self.ec2, authorize)(GroupId=group, IpPermissions=[rule])

    def instance(self, subnet, tags=None, groups=(), born=None, **more):
        made = self.ec2.run_instances(
            ImageId="ami-12345678",
            InstanceType="m5.large",
            MinCount=1,
            MaxCount=1,
            SubnetId=subnet,
            SecurityGroupIds=[*groups],
            **more,
        )["Instances"][0]["InstanceId"]
        self.backend.get_instance(made).nics[0].delete_on_termination = True  # as in AWS
        if born:
            self.backend.get_instance(made).launch_time = born
        return self.tag(made, tags)

    def interface(self, subnet, groups=(), tags=None, host=None):
        made = self.ec2.create_network_interface(SubnetId=subnet, Groups=[*groups])["NetworkInterface"]
        if host:
            self.ec2.attach_network_interface(
                NetworkInterfaceId=made["NetworkInterfaceId"], InstanceId=host, DeviceIndex=1
            )
        return self.tag(made["NetworkInterfaceId"], tags)

    def managed_interface(self, subnet, groups, description):
        interface = self.backend.enis[self.interface(subnet, groups)]
        interface.description, interface.status, interface.requester_managed = description, "in-use", True
        return interface.id

    def volume(self, tags=None, host=None, born=None, **more):
        """With tags, an etcd volume, which goes with its cluster unless they are a PersistentVolume's."""
        return self.data_volume(tags and {**tags, "k8s.io/etcd/main": "a"}, host, born, **more)

    def data_volume(self, tags=None, host=None, born=None, **more):
        volume = self.ec2.create_volume(Size=10, AvailabilityZone=self.region + "a", **more)["VolumeId"]
        if host:
            self.ec2.attach_volume(VolumeId=volume, InstanceId=host, Device="/dev/xvdf")
        if born:
            self.backend.volumes[volume].create_time = born
        return self.tag(volume, tags)

    def address(self, tags=None):
        return self.tag(self.ec2.allocate_address(Domain="vpc")["AllocationId"], tags)

    def nat(self, subnet, address, tags=None):
        return self.tag(
            self.ec2.create_nat_gateway(SubnetId=subnet, AllocationId=address)["NatGateway"]["NatGatewayId"], tags
        )

    def target_group(self, vpc, tags=None):
        made = self.elbv2.create_target_group(
            Name=fresh("targets"), Protocol="TCP", Port=443, VpcId=vpc, **tagged(tags)
        )
        return made["TargetGroups"][0]["TargetGroupArn"]

    def balancer(self, subnet, tags=None, groups=(), forwards_to=None, name=None):
        made = self.elbv2.create_load_balancer(
            Name=name or fresh("web"), Type="network", Subnets=[subnet], SecurityGroups=[*groups], **tagged(tags)
        )["LoadBalancers"][0]["LoadBalancerArn"]
        if forwards_to:
            actions = [{"Type": "forward", "TargetGroupArn": forwards_to}]
            self.elbv2.create_listener(LoadBalancerArn=made, Protocol="TCP", Port=443, DefaultActions=actions)
        return made

    def classic(self, subnet, tags=None, groups=()):
        name, ports = fresh("classic"), [{"Protocol": "TCP", "LoadBalancerPort": 443, "InstancePort": 443}]
        self.elb.create_load_balancer(
            LoadBalancerName=name, Listeners=ports, Subnets=[subnet], SecurityGroups=[*groups], **tagged(tags)
        )
        return name

    def template(self, tags=None, **more):
        data = {"ImageId": "ami-12345678", "InstanceType": "m5.large", **more}
        marks = {"TagSpecifications": [{"ResourceType": "launch-template", "Tags": pairs(tags)}]} if tags else {}
        made = self.ec2.create_launch_template(LaunchTemplateName=fresh("template"), LaunchTemplateData=data, **marks)
        return made["LaunchTemplate"]["LaunchTemplateId"]

    def endpoint(self, vpc, tags=None):
        table = self.ec2.describe_route_tables(Filters=[{"Name": "vpc-id", "Values": [vpc]}])["RouteTables"][0]
        service = f"com.amazonaws.{self.region}.s3"
        made = self.ec2.create_vpc_endpoint(
            VpcId=vpc, VpcEndpointType="Gateway", ServiceName=service, RouteTableIds=[table["RouteTableId"]]
        )
        return self.tag(made["VpcEndpoint"]["VpcEndpointId"], tags)

    def scaling_group(self, subnet, tags=None, **launch):
        name = fresh("nodes")
        launch = launch or {"LaunchTemplate": {"LaunchTemplateId": self.template(tags), "Version": "$Latest"}}
        tags = [{**tag, "PropagateAtLaunch": False} for tag in pairs(tags)]
        self.autoscaling.create_auto_scaling_group(
            AutoScalingGroupName=name, MinSize=1, MaxSize=1, VPCZoneIdentifier=subnet, Tags=tags, **launch
        )
        return name

    def role(self, tags=None, name=None, trusts=()):
        statements = [{"Effect": "Allow", "Principal": it, "Action": "sts:AssumeRole"} for it in trusts]
        trust = json.dumps({"Version": "2012-10-17", "Statement": statements})
        made = self.iam.create_role(RoleName=name or fresh("role"), AssumeRolePolicyDocument=trust, **tagged(tags))
        return made["Role"]["Arn"]

    def profile(self, role, tags=None):
        name = fresh("profile")
        made = self.iam.create_instance_profile(InstanceProfileName=name, **tagged(tags))
        self.iam.add_role_to_instance_profile(InstanceProfileName=name, RoleName=role.rpartition("/")[2])
        return made["InstanceProfile"]["Arn"]

    def policy(self, tags=None):
        return self.iam.create_policy(PolicyName=fresh("policy"), PolicyDocument=ANYTHING, **tagged(tags))["Policy"][
            "Arn"
        ]

    def provider(self, url, tags=None):
        made = self.iam.create_open_id_connect_provider(Url=url, ThumbprintList=["0" * 40], **tagged(tags))
        return made["OpenIDConnectProviderArn"]

    def control_plane(self, name, vpc, subnet, tags=None, role=None, **more):
        role = role or f"arn:aws:iam::{self.account}:role/eks"
        self.eks.create_cluster(name=name, roleArn=role, resourcesVpcConfig={"subnetIds": [subnet]}, **more)
        cluster = eks_backends[self.account][self.region].clusters[name]
        cluster.resources_vpc_config["vpcId"], cluster.tags = vpc, dict(tags or {})
        cluster.identity = {"oidc": {"issuer": f"https://oidc.eks.{self.region}.amazonaws.com/id/{fresh('A')}"}}
        return cluster

    def bucket(self, tags=None):
        name = fresh("bucket-")
        self.s3.create_bucket(Bucket=name, CreateBucketConfiguration={"LocationConstraint": self.region})
        if tags:
            self.s3.put_bucket_tagging(Bucket=name, Tagging={"TagSet": pairs(tags)})
        return name

    def key(self, tags=None, alias=None):
        key = self.kms.create_key(Tags=pairs(tags, "TagKey", "TagValue"))["KeyMetadata"]["Arn"]
        if alias:
            self.kms.create_alias(AliasName=alias, TargetKeyId=key)
        return key

    def queue(self, tags=None, name=None, **attributes):
        self.sqs.create_queue(QueueName=(name := name or fresh("queue")), tags=tags or {}, Attributes=attributes)
        return name

    def log_group(self, tags=None, name=None, **more):
        self.logs.create_log_group(
            logGroupName=(name := name or fresh("/logs/")), **({"tags": tags} if tags else {}), **more
        )
        return name

    def parameter(self, tags=None, kind="String", **more):
        self.ssm.put_parameter(Name=(name := fresh("/settings/")), Value="-", Type=kind, **tagged(tags), **more)
        return name

    def secret(self, tags=None, **more):
        return self.secretsmanager.create_secret(Name=fresh("secret"), SecretString="-", **tagged(tags), **more)["Name"]

    def file_system(self, tags=None, subnet=None):
        system = self.efs.create_file_system(CreationToken=fresh("files"), Tags=pairs(tags))["FileSystemId"]
        if subnet:
            self.efs.create_mount_target(FileSystemId=system, SubnetId=subnet)
        return system

    def event_rule(self, tags=None, queue=None):
        self.events.put_rule(Name=(name := fresh("rule")), ScheduleExpression="rate(1 day)", Tags=pairs(tags))
        if queue:
            self.events.put_targets(
                Rule=name, Targets=[{"Id": "1", "Arn": f"arn:aws:sqs:{self.region}:{self.account}:{queue}"}]
            )
        return name

    def user(self, tags=None):
        return self.iam.create_user(UserName=fresh("user"), **tagged(tags))["User"]["Arn"]

    def key_works(self, key):
        return self.kms.describe_key(KeyId=key)["KeyMetadata"]["KeyState"] == "Enabled"

    def buckets(self):
        return {it["Name"] for it in self.s3.list_buckets()["Buckets"]}

    def stacks(self):
        stacks = self.cloudformation.describe_stacks()["Stacks"]
        return {it["StackName"] for it in stacks if it["StackStatus"] != "DELETE_COMPLETE"}

    def host(self, balancer):
        return self.elbv2.describe_load_balancers(LoadBalancerArns=[balancer])["LoadBalancers"][0]["DNSName"]

    def registry(self, zone, name, owner):
        self.record(zone, name, f'"heritage=external-dns,external-dns/owner={owner}"', kind="TXT")

    def cluster(self, name, tags=None, born=OLD):
        """A live one, in a VPC of its own. Returns its subnet and its node."""
        _, subnet = self.network(owned(name))
        return subnet, self.instance(subnet, {**owned(name), **(tags or {})}, born=born)

    def zone(self, name, tags=None, vpc=None):
        private = {"VPC": {"VPCRegion": self.region, "VPCId": vpc}, "HostedZoneConfig": {"PrivateZone": True}}
        made = self.route53.create_hosted_zone(Name=name, CallerReference=fresh("zone"), **(private if vpc else {}))
        zone = made["HostedZone"]["Id"].rpartition("/")[2]
        if tags:
            self.route53.change_tags_for_resource(ResourceType="hostedzone", ResourceId=zone, AddTags=pairs(tags))
        return zone

    def record(self, zone, name, *values, kind="A", alias=None):
        contents = {"TTL": 60, "ResourceRecords": [{"Value": value} for value in values]}
        if alias:
            contents = {"AliasTarget": {"HostedZoneId": "Z1", "DNSName": alias, "EvaluateTargetHealth": False}}
        change = {"Action": "UPSERT", "ResourceRecordSet": {"Name": name, "Type": kind, **contents}}
        self.route53.change_resource_record_sets(HostedZoneId=zone, ChangeBatch={"Changes": [change]})

    def records(self, zone):
        sets = self.route53.list_resource_record_sets(HostedZoneId=zone)["ResourceRecordSets"]
        return {f"{it['Type']} {it['Name'].rstrip('.')}" for it in sets if it["Type"] not in ("SOA", "NS")}

    def stack(self, name, resources, tags=None, **more):
        body = json.dumps({"Resources": resources})
        return self.cloudformation.create_stack(StackName=name, TemplateBody=body, Tags=pairs(tags), **more)["StackId"]

    def age(self, born=OLD):
        """Backdates what exists so far. The tag search is trusted for what is old, and not for what is new."""
        ec2, iam, stamp = self.backend, iam_backends[self.account]["global"], born.replace(tzinfo=UTC).timestamp()
        for things, field, value in [
            (ec2.all_instances(), "launch_time", born),
            (ec2.volumes.values(), "create_time", born),
            (ec2.nat_gateways.values(), "_created_at", born),
            ([*iam.roles.values(), *iam.instance_profiles.values()], "create_date", born),
            (iam.managed_policies.values(), "create_date", born),
            (s3_backends[self.account]["aws"].buckets.values(), "creation_date", born.replace(tzinfo=UTC)),
            (logs_backends[self.account][self.region].groups.values(), "creation_time", born),
            (eks_backends[self.account][self.region].clusters.values(), "creation_date", born),
            (chain(*ssm_backends[self.account][self.region]._parameters.values()), "last_modified_date", stamp),
        ]:
            for thing in things:
                setattr(thing, field, value)

    def forget_the_deleted(self):
        """AWS goes on listing terminated instances and keys that wait for deletion, which slows every later scan."""
        ec2, kms = self.backend, kms_backends[self.account][self.region]
        for name, reservation in [*ec2.reservations.items()]:
            if all(it.state == "terminated" for it in reservation.instances):
                del ec2.reservations[name]
        for name in [name for name, key in kms.keys.items() if key.key_state == "PendingDeletion"]:
            del kms.keys[name]

    def living(self):
        """The ids of every EC2 resource and balancer, and the ARNs of IAM's."""
        ec2 = self.backend
        found = {*ec2.vpcs, *ec2.internet_gateways, *ec2.route_tables, *ec2.volumes, *ec2.enis, *ec2.launch_templates}
        found |= {*ec2.network_acls, *ec2.snapshots, *(address.allocation_id for address in ec2.addresses)}
        found |= {it for group in (*ec2.subnets.values(), *ec2.groups.values()) for it in group}
        found |= {it.id for it in ec2.all_instances() if it.state != "terminated"}
        found |= {it.id for it in (*ec2.nat_gateways.values(), *ec2.vpc_end_points.values()) if it.state != "deleted"}
        found |= {it["LoadBalancerArn"] for it in self.elbv2.describe_load_balancers()["LoadBalancers"]}
        found |= {it["TargetGroupArn"] for it in self.elbv2.describe_target_groups()["TargetGroups"]}
        found |= {it["LoadBalancerName"] for it in self.elb.describe_load_balancers()["LoadBalancerDescriptions"]}
        found |= {it["Arn"] for it in self.iam.list_roles()["Roles"]}
        found |= {it["Arn"] for it in self.iam.list_instance_profiles()["InstanceProfiles"]}
        return found

    def everything(self):
        """As `living`, with the other services' resources too."""
        found = self.living() | self.buckets() | self.stacks() | set(self.eks.list_clusters()["clusters"])
        found |= {it.rpartition("/")[2] for it in self.sqs.list_queues().get("QueueUrls", [])}
        found |= {it["KeyArn"] for it in self.kms.list_keys()["Keys"] if self.key_works(it["KeyArn"])}
        found |= {it["Name"] for it in self.secretsmanager.list_secrets()["SecretList"]}
        found |= {it["Name"] for it in self.events.list_rules()["Rules"]}
        found |= {it["FileSystemId"] for it in self.efs.describe_file_systems()["FileSystems"]}
        found |= {
            it["AutoScalingGroupName"] for it in self.autoscaling.describe_auto_scaling_groups()["AutoScalingGroups"]
        }
        found |= {it["Arn"] for it in self.iam.list_users()["Users"]}
        found |= {it["Arn"] for it in self.iam.list_policies(Scope="Local")["Policies"]}
        found |= {it["Arn"] for it in self.iam.list_open_id_connect_providers()["OpenIDConnectProviderList"]}
        found |= {*logs_backends[self.account][self.region].groups}
        found |= {name for name, versions in ssm_backends[self.account][self.region]._parameters.items() if versions}
        for zone in self.route53.list_hosted_zones()["HostedZones"]:
            found |= {zone["Id"].rpartition("/")[2], *self.records(zone["Id"])}
        return found
