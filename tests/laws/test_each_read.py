"""Fails each read that the binary makes, one at a time. Nothing more may be deleted, and exit 0 must stay true."""

from functools import partial

import pytest

from support import iam
from support.answers import denied, error, reply
from support.binary import teardown
from support.makers import KEEP, OWNED, SHARED, Maker, fresh, owned

# The policy is generated from the calls that the code declares, so a new read joins this list by itself.
READS = teardown("iam-policy", "--read-only").json["Statement"][0]["Action"]
SHARDS = 4
FAULTS = {"denied": denied, "500": error("InternalError", status=500)}
HELD, GUARDED = owned("held"), owned("guarded")


def queue_in_stack(make, tags, **more):
    name = fresh("member")
    make.stack(fresh("stack"), {"Queue": {"Type": "AWS::SQS::Queue", "Properties": {"QueueName": name}}}, tags, **more)
    return name


def make_kept(make, vpc, subnet):
    """What cluster x has that stays on purpose, so that its removal is exit 0."""
    kept, key = {**OWNED, **KEEP}, make.key(OWNED)
    profile = make.profile(make.role(OWNED), OWNED)
    node = make.instance(subnet, kept, [make.group(vpc, OWNED)], IamInstanceProfile={"Arn": profile})
    make.volume(OWNED, host=node, Encrypted=True, KmsKeyId=key)
    with_kept_disk = make.instance(subnet, OWNED)
    make.tag(make.backend.get_instance(with_kept_disk).block_device_mapping["/dev/sda1"].volume_id, KEEP)
    make.scaling_group(subnet, kept, LaunchTemplate={"LaunchTemplateId": make.template(OWNED), "Version": "$Latest"})
    balancer = make.balancer(subnet, kept, forwards_to=make.target_group(vpc, OWNED))
    make.record(make.zone("example.com"), "shop.example.com", make.host(balancer), kind="CNAME")
    make.table(vpc, subnet, make.nat(make.subnet(vpc), make.address(OWNED), OWNED))
    for maker in (make.bucket, make.queue, make.log_group, make.parameter, make.secret, make.event_rule, make.policy):
        maker(kept), maker()
    make.file_system(kept), make.user(kept), make.provider("https://kept.example.com", kept), make.classic(subnet, kept)
    member = queue_in_stack(make, OWNED)
    make.sqs.tag_queue(QueueUrl=make.sqs.get_queue_url(QueueName=member)["QueueUrl"], Tags=KEEP)


def make_held(aws, make, vpc, subnet):
    """All that cluster `held` has is protected, or is used by someone else."""
    make.ec2.modify_instance_attribute(InstanceId=make.instance(subnet, HELD), DisableApiTermination={"Value": True})
    protection = [{"Key": "deletion_protection.enabled", "Value": "true"}]
    make.elbv2.modify_load_balancer_attributes(LoadBalancerArn=make.balancer(subnet, HELD), Attributes=protection)
    queue_in_stack(make, HELD, EnableTerminationProtection=True)
    signed, replicated = make.zone("signed.example.org", HELD), make.file_system(HELD)
    make.record(signed, "api.signed.example.org", "192.0.2.1")
    keys = reply("<KeySigningKeys><member><Name>k</Name></member></KeySigningKeys>")
    aws.on("route53:GetDNSSEC", keys, when=lambda call: signed in call.text)
    copies = reply({"Replications": [{"Destinations": []}]})
    aws.on("elasticfilesystem:DescribeReplicationConfigurations", copies, when=lambda call: replicated in call.text)
    make.secret(HELD, AddReplicaRegions=[{"Region": "us-east-2"}])
    make.kms.create_grant(KeyId=make.key(HELD), GranteePrincipal="rds.amazonaws.com", Operations=["Decrypt"])
    by_key = {"SSEAlgorithm": "aws:kms", "KMSMasterKeyID": make.key(HELD)}
    rules = {"Rules": [{"ApplyServerSideEncryptionByDefault": by_key}]}
    make.s3.put_bucket_encryption(Bucket=make.bucket(), ServerSideEncryptionConfiguration=rules)
    make.queue(KmsMasterKeyId=make.key(HELD)), make.log_group(kmsKeyId=make.key(HELD))
    make.volume(Encrypted=True, KmsKeyId=make.key(HELD)), make.secret(KmsKeyId=make.key(HELD))
    make.instance(subnet, groups=[make.group(vpc, HELD)], IamInstanceProfile={"Arn": make.profile(make.role(HELD))})
    make.template(SecurityGroupIds=[make.group(vpc, HELD)])
    make.iam.attach_role_policy(RoleName=make.role().rpartition("/")[2], PolicyArn=make.policy(HELD))
    make.event_rule(queue=make.queue(HELD))
    person = make.user(HELD).rpartition("/")[2]
    make.iam.enable_mfa_device(
        UserName=person, SerialNumber="1" * 9, AuthenticationCode1="1" * 6, AuthenticationCode2="2" * 6
    )
    make.role(HELD, trusts=[{"Federated": make.provider("https://others.example.com")}])
    abroad = Maker(aws, "eu-west-1")
    abroad.control_plane("far", *abroad.network(), role=make.role(HELD))


def doomed_makers(make, vpc, subnet):
    of_x = (make.volume, make.address, make.template, make.bucket, make.queue, make.log_group, make.parameter)
    of_x += (make.secret, make.event_rule, make.key, make.role, make.policy, make.user, make.file_system)
    return [
        *(partial(maker, OWNED) for maker in of_x),
        *(partial(maker, subnet, OWNED) for maker in (make.instance, make.balancer, make.classic)),
        partial(make.group, vpc, OWNED),
        partial(queue_in_stack, make, OWNED),
        lambda: make.zone(fresh("x") + ".example.net", OWNED),
        lambda: make.provider(f"https://{fresh('x')}.example.net", OWNED),
        lambda: make.control_plane("x", vpc, subnet).name,
    ]


@pytest.mark.parametrize("shard", range(SHARDS))
@pytest.mark.parametrize(
    "fault",
    [pytest.param("denied", marks=pytest.mark.tier("default")), pytest.param("500", marks=pytest.mark.tier("full"))],
)
def test_no_failed_read_lets_more_go_or_gives_a_false_exit_0(aws, make, fault, shard):
    vpc, subnet = make.network(SHARED)
    make_kept(make, vpc, subnet), make_held(aws, make, vpc, subnet)
    make.control_plane("guarded", vpc, subnet, KEEP), make.instance(subnet, GUARDED), make.bucket(GUARDED)
    make.age()
    staying = existing = make.everything()
    doomed = dict.fromkeys(doomed_makers(make, vpc, subnet))

    def remove(cluster):
        """Returns the exit code, whether anything that should go is left, and what was lost."""
        nonlocal existing
        if cluster == "x":
            doomed.update({maker: maker() for maker, it in doomed.items() if it not in existing})
        aws.calls.clear()
        words = ["cluster", cluster, "--data", "delete", "--settle", "0s", "--timeout", "60s", "-yq"]
        code = aws.run(*words, env={"AWS_MAX_ATTEMPTS": "1"}).code
        make.forget_the_deleted()
        existing = make.everything()
        return code, cluster != "x" or bool(existing & {*doomed.values()}), staying - existing

    made_by = {}
    for cluster, code in {"x": 0, "held": 3, "guarded": 3}.items():
        assert remove(cluster) == (code, code != 0, set()), cluster
        made_by[cluster] = {iam.action_of(call) for call in aws.calls}
    made_by["guarded"] = {read for read in made_by["guarded"] if read.startswith("eks:")}
    assert len(made_by["x"] & {*READS}) > 70

    for read in READS[shard::SHARDS]:
        for cluster in (cluster for cluster, reads in made_by.items() if read in reads):
            aws.on("*", FAULTS[fault], when=lambda call, read=read: iam.action_of(call) == read)
            code, is_left, lost = remove(cluster)
            aws.allow("*")
            assert not lost and code in (0, 1, 3) and not (code == 0 and is_left), (read, cluster, code, lost)
