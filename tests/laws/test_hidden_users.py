"""Users that no link of AWS's shows: pods, peers, topics, and clusters that are idle or in another region."""

import json

import pytest

from support.answers import result
from support.makers import OWNED, Maker, owned

DATA = {**OWNED, "CSIVolumeName": "pvc-1"}


def offered(aws, *words):
    """Every further command that a run prints, as one text."""
    report = aws.remove(*words).json
    return " ".join(it["command"] for it in report["next"] + report["decisions"])


def balancer_to(aws, make, vpc, subnet, address, state="healthy"):
    target = f"<Target><Id>{address}</Id></Target><TargetHealth><State>{state}</State></TargetHealth>"
    listed = f"<TargetHealthDescriptions><member>{target}</member></TargetHealthDescriptions>"
    aws.on("*:DescribeTargetHealth", result(listed))
    return make.balancer(subnet, OWNED, forwards_to=make.target_group(vpc, OWNED))


@pytest.mark.parametrize(
    ("cluster", "state", "stays"),
    [("y", "healthy", True), ("y", "unhealthy", False), ("y", "unused", False), ("x", "healthy", False)],
)
def test_a_balancer_stays_for_another_cluster_s_pod_that_answers(aws, make, cluster, state, stays):
    vpc, subnet = make.network()
    interface = make.interface(subnet, host=make.instance(subnet, owned(cluster)))
    assigned = make.ec2.assign_private_ip_addresses(NetworkInterfaceId=interface, SecondaryPrivateIpAddressCount=1)
    address = assigned["AssignedPrivateIpAddresses"][-1]["PrivateIpAddress"]
    balancer = balancer_to(aws, make, vpc, subnet, address, state)
    aws.remove().exits(3 if stays else 0)
    assert (balancer in make.living()) == stays


def test_a_balancer_stays_for_an_address_outside_its_vpc(aws, make):
    balancer = balancer_to(aws, make, *make.network(), "192.168.77.4")
    aws.remove().exits(3)
    assert balancer in make.living()


def test_a_balancer_stays_for_a_group_that_is_scaled_to_zero_with_the_names_that_lead_to_it(aws, make):
    vpc, subnet = make.network()
    balancer = make.balancer(subnet, OWNED, forwards_to=(targets := make.target_group(vpc, OWNED)))
    group = make.scaling_group(subnet, size=0)
    make.autoscaling.attach_load_balancer_target_groups(AutoScalingGroupName=group, TargetGroupARNs=[targets])
    zone = make.zone("example.test")
    make.record(zone, "shop.example.test", alias=make.host(balancer))
    make.record(zone, "*.apps.example.test", alias=make.host(balancer))
    for name, value in [("www", "shop"), ("help", "help.apps")]:
        make.record(zone, f"{name}.example.test", f"{value}.example.test", kind="CNAME")
        make.registry(zone, f"cname-{name}.example.test", "x")
    records = make.records(zone)
    aws.remove().exits(3)
    assert balancer in make.living() and make.records(zone) == records


def test_a_stopped_server_keeps_no_nat_gateway(aws, make):
    vpc, subnet = make.network()
    make.table(vpc, theirs := make.subnet(vpc), nat := make.nat(subnet, make.address(), OWNED))
    make.interface(theirs, host=make.instance(theirs, stopped=True))
    aws.remove().exits(0)
    assert nat not in make.living()


def test_a_role_stays_for_a_second_issuer_whose_url_has_the_cluster_s_name(aws, make):
    own, second = make.provider("https://own.example.test", OWNED), make.provider("https://acme-x.example.test/shop")
    role = make.role(OWNED, trusts=[{"Federated": own}, {"Federated": second}])
    aws.remove().exits(3)
    assert role in make.living()


def test_a_role_stays_in_another_cluster_s_idle_instance_profile(aws, make):
    role = make.role(OWNED, "x-node")
    make.profile("x-node", owned("y"))
    aws.remove().exits(3)
    assert role in make.living()


@pytest.mark.parametrize(("name", "code"), [("billing.x.test", 3), ("api.x.test.x.test", 3), ("api.x.test", 0)])
def test_a_record_to_an_unlisted_balancer_is_data_unless_it_is_the_cluster_s_endpoint(aws, make, name, code):
    zone = make.zone("x.test", owned("x.test"))
    make.record(zone, name, "web-1234567890.us-west-2.elb.amazonaws.com", kind="CNAME")
    aws.remove(cluster="x.test").exits(code)
    assert (aws.count("route53:DeleteHostedZone") == 0) == (code == 3)


@pytest.mark.parametrize("sender", ["events", "sns", "dead letters"])
def test_messages_are_data_if_more_than_the_cluster_s_rule_sends_them(aws, make, sender):
    service = "sns" if sender == "sns" else "events"
    statement = {"Effect": "Allow", "Action": "sqs:SendMessage", "Principal": {"Service": f"{service}.amazonaws.com"}}
    queue = make.queue(OWNED, Policy=json.dumps({"Statement": [statement]}))
    make.event_rule(OWNED, queue)
    make.sqs.send_message(QueueUrl=make.sqs.get_queue_url(QueueName=queue)["QueueUrl"], MessageBody="order")
    if sender == "dead letters":
        make.queue(RedrivePolicy=json.dumps({"deadLetterTargetArn": make.arn("sqs", queue), "maxReceiveCount": 3}))
    aws.remove("--data", "keep")
    assert aws.count("sqs:DeleteQueue") == (sender == "events")


@pytest.mark.parametrize("flags", [[], ["--skip", "bucket,other"]], ids=str)
@pytest.mark.parametrize("keep", [{"teardown:keep": "whole-cluster"}, {"Teardown:Keep": "Whole-Cluster"}], ids=str)
@pytest.mark.parametrize("kind", ["bucket", "role", "parameter"])
def test_a_keep_on_any_part_of_a_cluster_covers_a_volume_that_is_given_by_id(aws, make, kind, keep, flags):
    getattr(make, kind)({**OWNED, **keep})
    volume = make.volume(DATA)
    aws.run("resource", volume, "-y", "--settle", "0s", *flags).exits(3)
    assert volume in make.living()


@pytest.mark.parametrize("tags", [{"DoNotDelete": "true"}, {"teardown:expires": "2099-01-01"}], ids=str)
def test_a_tag_that_is_set_while_a_sweep_ends_the_nodes_spares_the_data(aws, make, tags):
    make.cluster("x")
    volume = make.volume(DATA)
    make.age()
    aws.on("ec2:TerminateInstances", lambda call: make.tag(volume, tags) and None, when=lambda call: not call.is_dry)
    aws.sweep("--all", "--data", "delete", "--exclude-tag", "donotdelete").exits(3)
    assert volume in make.living()


def test_a_sweep_lists_the_tag_that_dates_a_cluster(aws, make):
    vpc = make.vpc(OWNED)
    assert [(it["id"], it["done"]) for it in aws.sweep("--all").exits(0).json["changes"]] == [(vpc, True)]


@pytest.mark.parametrize(("name", "is_offered"), [("x", False), ("x-prod", False), ("y", True)])
def test_nothing_is_offered_that_is_named_for_a_cluster_in_another_region(aws, make, name, is_offered):
    make.cluster("x"), Maker(aws, "eu-west-1").cluster(name)
    bucket = make.bucket(name="x-prod-velero")
    assert (bucket in offered(aws)) == is_offered


def test_under_a_glob_no_role_is_offered_for_a_cluster_that_has_nothing_here(aws, make):
    make.role(OWNED), make.role(name="x-cluster")
    assert offered(aws, "--exclude-region", "*") == ""


def test_no_file_system_is_offered_that_a_neighbour_can_mount(aws, make):
    make.cluster("x")
    theirs, lone = make.file_system({"Name": "x-shared"}, make.cluster("y")[0]), make.file_system({"Name": "x-old"})
    commands = offered(aws)
    assert theirs not in commands and lone in commands


def test_no_network_is_offered_that_a_neighbour_s_karpenter_may_launch_into(aws, make):
    vpc, subnet = make.network()
    make.control_plane("x", vpc, subnet), make.control_plane("y", *make.network())
    make.tag(subnet, {"karpenter.sh/discovery": "y"})
    assert vpc not in offered(aws)


def test_no_role_is_offered_that_trusts_another_issuer_than_the_control_plane_s(aws, make):
    make.control_plane("x", *make.network())
    issuer = make.provider(f"https://oidc.eks.us-west-2.amazonaws.com/id/{'F' * 32}")
    assert make.role(name="x-reader", trusts=[{"Federated": issuer}]) not in offered(aws)


def test_a_nat_gateway_in_the_default_vpc_is_offered(aws, make):
    public = make.ec2.describe_subnets()["Subnets"][0]
    vpc, nat = public["VpcId"], make.nat(public["SubnetId"], make.address())
    private = make.ec2.create_subnet(VpcId=vpc, CidrBlock="172.31.200.0/24")["Subnet"]["SubnetId"]
    make.table(vpc, private, nat), make.instance(private, OWNED)
    assert nat in offered(aws)
    assert nat in aws.run("orphans", "-o", "json").exits(0).json["decisions"][0]["command"]
