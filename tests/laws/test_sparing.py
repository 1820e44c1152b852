"""What spares a resource always spares it: another user, a keep, an exclusion, a guard, or the data in it."""

from datetime import UTC, datetime

import pytest

from support.answers import result
from support.makers import KEEP, OLD, OWNED, Maker, owned

STAGE = {"stage": "test"}


def with_profile(make, profile):
    return make.instance(make.network()[1], IamInstanceProfile={"Arn": profile})


def behind(make, targets, subnet):
    make.elbv2.register_targets(TargetGroupArn=targets, Targets=[{"Id": make.instance(subnet), "Port": 443}])


def routed_through(make, gateway, vpc):
    make.instance(private := make.subnet(vpc))
    make.table(vpc, private, gateway)


def balancer_with_targets(make, tags, vpc, subnet):
    return make.balancer(subnet, tags, forwards_to=make.target_group(vpc, tags))


def behind_balancer(make, balancer, vpc, subnet):
    (targets,) = make.elbv2.describe_target_groups(LoadBalancerArn=balancer)["TargetGroups"]
    behind(make, targets["TargetGroupArn"], subnet)


# Each kind: how to make one with these tags, and each way in which someone else can use it. All get a VPC and a subnet.
USED = {
    "security-group": (
        lambda m, tags, vpc, subnet: m.group(vpc, tags),
        {
            "instance": lambda m, it, vpc, subnet: m.instance(subnet, groups=[it]),
            "interface": lambda m, it, vpc, subnet: m.interface(subnet, [it], host=m.instance(subnet)),
            "load-balancer": lambda m, it, vpc, subnet: m.balancer(subnet, groups=[it]),
            "launch-template": lambda m, it, vpc, subnet: m.template(SecurityGroupIds=[it]),
            "vpc-endpoint": lambda m, it, vpc, subnet: m.interface_endpoint("sts", subnet, groups=[it]),
        },
    ),
    "subnet": (
        lambda m, tags, vpc, subnet: m.subnet(vpc, tags),
        {
            "instance": lambda m, it, vpc, subnet: m.instance(it),
            "nat-gateway": lambda m, it, vpc, subnet: m.nat(it, m.address()),
            "load-balancer": lambda m, it, vpc, subnet: m.balancer(it),
            "auto-scaling-group": lambda m, it, vpc, subnet: m.scaling_group(it, size=0),
            "eks-cluster": lambda m, it, vpc, subnet: m.control_plane("theirs", vpc, it),
            "mount-target": lambda m, it, vpc, subnet: m.file_system(subnet=it),
        },
    ),
    "elastic-ip": (
        lambda m, tags, vpc, subnet: m.address(tags),
        {"nat-gateway": lambda m, it, vpc, subnet: m.nat(subnet, it)},
    ),
    "nat-gateway": (
        lambda m, tags, vpc, subnet: m.nat(subnet, m.address(), tags),
        {"instance": lambda m, it, vpc, subnet: routed_through(m, it, vpc)},
    ),
    "internet-gateway": (
        lambda m, tags, vpc, subnet: m.gateway(vpc, tags),
        {"instance": lambda m, it, vpc, subnet: routed_through(m, it, vpc)},
    ),
    "target-group": (
        lambda m, tags, vpc, subnet: m.target_group(vpc, tags),
        {
            "instance": lambda m, it, vpc, subnet: behind(m, it, subnet),
            "load-balancer": lambda m, it, vpc, subnet: m.balancer(subnet, forwards_to=it),
        },
    ),
    "load-balancer": (balancer_with_targets, {"instance": behind_balancer}),
    "volume": (
        lambda m, tags, vpc, subnet: m.data_volume(tags),
        {
            "instance": lambda m, it, vpc, subnet: m.ec2.attach_volume(
                VolumeId=it, InstanceId=m.instance(subnet), Device="/dev/sdf"
            )
        },
    ),
    "launch-template": (
        lambda m, tags, vpc, subnet: m.template(tags),
        {"auto-scaling-group": lambda m, it, vpc, subnet: m.scaling_group(subnet, template=it, size=0)},
    ),
    "instance-profile": (
        lambda m, tags, vpc, subnet: m.profile(None, tags),
        {"instance": lambda m, it, vpc, subnet: with_profile(m, it)},
    ),
    "iam-role": (
        lambda m, tags, vpc, subnet: m.role(tags),
        {
            "instance": lambda m, it, vpc, subnet: with_profile(m, m.profile(it)),
            "eks-cluster": lambda m, it, vpc, subnet: m.control_plane("other", vpc, subnet, role=it),
        },
    ),
    "kms-key": (
        lambda m, tags, vpc, subnet: m.key(tags),
        {
            "volume": lambda m, it, vpc, subnet: m.data_volume(Encrypted=True, KmsKeyId=it),
            "queue": lambda m, it, vpc, subnet: m.queue(KmsMasterKeyId=it),
            "secret": lambda m, it, vpc, subnet: m.secret(KmsKeyId=it),
        },
    ),
}


@pytest.mark.tier("default")
@pytest.mark.parametrize("tags", [OWNED, STAGE], ids=["with the ownership tag", "without it"])
def test_someone_elses_live_user_spares_each_kind(aws, make, tags):
    place, used, unused = make.network(), {}, {}
    for kind, (make_one, users) in USED.items():
        if kind != "internet-gateway":  # A VPC has only one.
            unused[make_one(make, tags, *place)] = kind
        for user, use in users.items():
            used[it := make_one(make, tags, *place)] = f"{kind} used by {user}"
            use(make, it, *place)
    aws.remove("--also-tagged", "stage=test", "--data", "delete").exits(3)
    left = make.everything()
    assert [pair for it, pair in used.items() if it not in left] == []
    assert [kind for it, kind in unused.items() if it in left] == []


def test_a_balancer_stays_for_someone_elses_function(aws, make):
    vpc, subnet = make.network()
    balancer = balancer_with_targets(make, OWNED, vpc, subnet)
    target = "<Target><Id>arn:aws:lambda:us-west-2:123456789012:function:payments</Id></Target>"
    described = f"<TargetHealthDescriptions><member>{target}</member></TargetHealthDescriptions>"
    aws.on("elasticloadbalancing:DescribeTargetHealth", result(described))
    assert "function:payments" in aws.remove().exits(3).out and balancer in make.living()


def test_a_running_instance_keeps_an_interface_that_has_a_second_group(aws, make):
    vpc, subnet = make.network()
    group = make.group(vpc)
    card = make.interface(subnet, [make.group(vpc), group], host=make.instance(subnet))
    aws.run("security-group", group, "-y", "--settle", "0s").exits(3)
    assert card in make.living()


@pytest.mark.parametrize(("flags", "code"), [([], 3), (["--data", "keep"], 0), (["--data", "delete"], 0)])
def test_messages_and_hand_written_records_are_data(aws, make, flags, code):
    zone, _ = make.zone("example.test", OWNED), make.queue(OWNED, "orders")
    make.record(zone, "example.test", "10 mail.example.net.", kind="MX")
    make.sqs.send_message(QueueUrl=make.sqs.get_queue_url(QueueName="orders")["QueueUrl"], MessageBody="4711")
    report = aws.remove(*flags).exits(code).json
    assert {it["kind"] for it in report["resources"] if it["data"]} == {"queue", "dns-record"}
    assert {zone, "orders"} & make.everything() == (set() if "delete" in flags else {zone, "orders"})


def test_data_that_was_to_stay_and_vanishes_is_an_error(aws, make):
    volume, _ = make.data_volume(OWNED), make.cluster("x")
    aws.on("ec2:TerminateInstances", lambda call: make.backend.delete_volume(volume) and None, times=1)
    errors = aws.remove("--data", "keep").exits(3).json["errors"]
    assert [it["code"] for it in errors] == ["DataVanished"] and volume in errors[0]["message"]


def test_a_keep_in_another_letter_case_stops_a_delete_by_id_until_it_is_lifted(aws, make):
    make.cluster("x", {"Teardown:Keep": "Whole-Cluster"})
    volume = make.data_volume(OWNED)
    aws.run("resource", volume, "-y", "--settle", "0s").exits(3)
    aws.run("keep", "x", "--remove", "-y").exits(0)
    aws.run("resource", volume, "-y", "--settle", "0s").exits(0)
    assert volume not in make.living()


def test_a_keep_on_a_vpc_covers_the_server_in_it(aws, make):
    vpc, subnet = make.network(KEEP)
    server = make.instance(subnet)
    assert "is gone" not in aws.run("vpc", vpc, "-y", "--settle", "0s").exits(0).out and server in make.living()


@pytest.mark.parametrize("tags", [{"Do-Not-Delete": "yes"}, {"teardown:expires": "2999-01-01"}])
def test_a_tag_on_a_related_vpc_spares_the_cluster_from_a_sweep_that_would_take_that_vpc(aws, make, tags):
    vpc = make.vpc({"Name": "x", **tags})
    node = make.instance(make.subnet(vpc), OWNED, born=OLD)
    aws.sweep("--with-related", "--exclude-tag", "do-not-delete").exits(0)
    assert {vpc, node} <= make.living()


def test_an_exclusion_that_matches_nothing_gets_a_warning(aws, make):
    make.cluster("prod", {"env": "prod"})
    flags = ["--exclude", "prod,stagign", "--exclude-tag", "ENV=prod,test", "--exclude-tag", "hlod"]
    warnings = " ".join(aws.sweep(*flags).exits(0).json["warnings"])
    assert "stagign" in warnings and "hlod" in warnings and "prod" not in warnings


def test_stopped_machines_count_towards_max_live(aws, make):
    nodes = {make.instance(make.network(owned(name))[1], owned(name), born=OLD, stopped=True) for name in "xy"}
    make.age()
    aws.sweep("--all", "--max-live", "1").exits(3)
    assert nodes <= make.living()


@pytest.mark.parametrize("command", [["cluster", "x", "--data", "delete"], ["expire", "x"]])
def test_max_age_refuses_new_nodes_over_an_old_volume(aws, make, command):
    make.cluster("x", born=datetime.now(UTC))
    volume = make.data_volume(OWNED, born=OLD)
    assert volume in aws.run(*command, "--max-age", "12h", "-y").exits(2).err and not aws.changes


def test_the_approval_tag_on_data_that_stays_is_among_the_changes(aws, make):
    make.cluster("x", STAGE)
    volume = make.data_volume(OWNED)
    changes = aws.remove("--require-tag", "stage=test").exits(3).json["changes"]
    assert "teardown:approved" in make.tags_of(volume) and volume in {it["id"] for it in changes}


def test_a_copied_snapshot_is_no_cluster_of_the_same_name(aws, make):
    far, role = Maker(aws, "eu-west-1"), make.role(OWNED)
    far.tag(far.ec2.create_snapshot(VolumeId=far.data_volume())["SnapshotId"], OWNED)
    aws.remove().exits(0)
    assert role not in make.living()


@pytest.mark.parametrize("tags", [{"hold": "1"}, {"Teardown:Expires": "2999-01-01"}, {"teardown:keep ": "yes"}])
def test_a_tag_spares_a_volume_that_may_belong_to_either_of_two_clusters(aws, make, tags):
    make.cluster("x"), make.cluster("x")
    volume = make.data_volume({**OWNED, **tags}, born=OLD)
    aws.sweep("--exclude-tag", "hold", "--data", "delete").exits(0)
    assert volume in make.living()


def test_a_keep_covers_the_data_beside_a_vpc_that_someone_has_kept_and_leaves_that_tag(aws, make):
    vpc, volume = make.vpc({**OWNED, **KEEP}), make.data_volume(OWNED)
    aws.run("keep", "x", "-y").exits(0)
    aws.remove("--data", "delete").exits(3)
    aws.run("keep", "x", "--remove", "-y").exits(0)
    assert volume in make.living() and "teardown:keep" in make.tags_of(vpc)
