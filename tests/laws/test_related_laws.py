"""The laws hold for what `--with-related` takes, and for what its hint names."""

import json
import shlex

import pytest

from support.answers import denied, reply
from support.aws import ACCOUNT
from support.makers import KEEP, OWNED, SHARED, Maker, owned, pairs

ROLE = {"Type": "AWS::IAM::Role", "Properties": {"RoleName": "r", "AssumeRolePolicyDocument": {}}}
ROLE_ARN = f"arn:aws:iam::{ACCOUNT}:role/r"


def named_network(make, name="x"):
    vpc = make.vpc({"Name": name})
    subnet = make.subnet(vpc)
    make.control_plane(name, vpc, subnet)
    return vpc, subnet


def encrypted(key):
    return {"encryptionConfig": [{"resources": ["secrets"], "provider": {"keyArn": key}}]}


def remove(aws, way, *words, cluster="x"):
    """By the flag, or by a plain run and then its hint."""
    if way == "flag":
        return aws.remove("--with-related", *words, cluster=cluster)
    result = aws.remove(*words, cluster=cluster)
    if hint := result.json["related_hint"]:
        aws.run(*shlex.split(hint)[1:], "-y", "--settle", "0s")
    return result


both_ways = pytest.mark.parametrize("way", ["flag", "hint"])


@pytest.mark.parametrize(("way", "lent"), [("flag", "vpc"), ("hint", "subnet"), ("flag", "role")])
def test_what_was_lent_stays_after_its_mark_is_off(aws, make, way, lent):
    vpc, subnet = named_network(make)
    it = make.role(SHARED, "x-lent") if lent == "role" else make.tag({"vpc": vpc, "subnet": subnet}[lent], SHARED)
    remove(aws, way).exits(0)
    assert ({it} if lent == "role" else {vpc, subnet}) <= make.living()


@both_ways
def test_a_name_alone_takes_no_machine_and_no_role_of_another_region(aws, make, way):
    make.volume(owned("prod"))
    theirs = {make.instance(make.network()[1], {"Name": "billing-prod-db"}), make.role(name="prod-2-cluster")}
    remove(aws, way, cluster="prod").exits(0)
    assert theirs <= make.living()


@both_ways
@pytest.mark.parametrize("in_stack", [False, True])
def test_a_role_that_a_namesake_abroad_may_use_stays(aws, make, way, in_stack):
    role = make.stack("Karpenter-x", {"R": ROLE}) and ROLE_ARN if in_stack else make.role(name="x-cluster")
    for maker in (make, Maker(aws, "us-east-1")):
        maker.control_plane("x", *maker.network(), role=role)
    remove(aws, way).exits(0)
    assert role in make.living() and make.eks.list_clusters()["clusters"] == []


def test_a_kept_cluster_gets_no_hint(aws, make):
    provider = make.provider(make.control_plane("x", *make.network(), KEEP).identity["oidc"]["issuer"])
    trust = json.dumps({"Statement": [{"Effect": "Allow", "Principal": {"Federated": provider}}]})
    make.iam.create_role(RoleName="x-ebs-csi", AssumeRolePolicyDocument=trust)
    assert aws.remove().exits(3).json["related_hint"] is None


@both_ways
def test_a_strangers_balancer_with_the_name_in_a_tag_keeps_its_network(aws, make, way):
    vpc, subnet = named_network(make, "prod")
    theirs = make.balancer(subnet, {"Environment": "prod"}, name="payments")
    remove(aws, way, cluster="prod").exits(0)
    assert {vpc, theirs} <= make.living()


def test_a_balancer_is_no_plumbing_of_a_vpc_that_was_only_named_or_stamped(aws, make):
    vpc, subnet = named_network(make)
    aws.on("eks:DeleteCluster", denied)
    aws.remove("--with-related").exits(3)
    aws.allow("eks:DeleteCluster")
    theirs = make.balancer(subnet, {"team": "payments"})
    aws.remove().exits(0), aws.run("resource", "--with-plumbing", vpc, "-y", "--settle", "0s").exits(3)
    assert theirs in make.living()


@both_ways
@pytest.mark.parametrize(("data", "stays"), [("keep", True), ("delete", False)])
def test_a_related_key_follows_the_data_flag_and_is_reported_as_it_is(aws, make, way, data, stays):
    key = make.key(alias="alias/eks/x")
    make.control_plane("x", *make.network(), **encrypted(key))
    result = remove(aws, way, "--data", data).exits(0)
    assert make.key_works(key) == stays and (key in result.ids("deleted")) == (way == "flag" and not stays)


def test_a_key_stays_while_a_cluster_that_may_use_it_cannot_be_read(aws, make):
    key = make.key(OWNED)
    for name in "xy":
        make.control_plane(name, *make.network(), **encrypted(key))
    aws.on("eks:DescribeCluster", denied, when=lambda call: "/clusters/y" in call.text)
    aws.remove("--data", "delete").exits(3)
    assert make.key_works(key)


@pytest.mark.parametrize("is_kept", [True, False])
def test_a_keep_tag_holds_though_the_tag_search_lacks_it(aws, make, is_kept):
    for number in range(25):
        make.sqs.create_queue(QueueName=f"app-{number}", tags={"a": "b"})
    make.stack("x-infra", {"R": ROLE, "Q": {"Type": "AWS::SQS::Queue", "Properties": {"QueueName": "x-orders"}}})
    make.stack("addons", {"Q": {"Type": "AWS::SQS::Queue", "Properties": {"QueueName": "orders"}}}, OWNED)
    make.control_plane("x", *make.network(), role=ROLE_ARN)
    queues = {"x-orders", "orders"}
    for name in queues if is_kept else ():
        make.sqs.tag_queue(QueueUrl=make.sqs.get_queue_url(QueueName=name)["QueueUrl"], Tags=KEEP)
    stale = [{"ResourceARN": f"arn:aws:sqs:us-west-2:{ACCOUNT}:{it}", "Tags": pairs({"a": "b"})} for it in queues]
    aws.on("tag:GetResources", reply({"ResourceTagMappingList": stale}))
    result = aws.remove("--with-related").exits(0)
    assert queues & make.everything() == (queues if is_kept else set())
    assert ("teardown:keep" in (result.about("orders")["reason"] or "")) == is_kept


def test_a_plan_names_what_a_stack_takes_along(aws, make):
    make.stack("x-infra", {"R": ROLE, "T": {"Type": "AWS::SNS::Topic", "Properties": {"TopicName": "pager"}}})
    make.control_plane("x", *make.network(), role=ROLE_ARN)
    assert "pager" in aws.run("cluster", "x", "--with-related", "--dry-run").exits(0).out


def test_an_untagged_group_or_template_with_the_name_is_related(aws, make):
    make.group(make.vpc(), name="x-nodes")
    make.ec2.create_launch_template(LaunchTemplateName="x-lt", LaunchTemplateData={"InstanceType": "m5.large"})
    assert {it["name"] for it in aws.remove("--strict").exits(3).json["related"]} == {"x-nodes", "x-lt"}


def test_a_kept_subnet_of_a_strangers_keeps_its_way_out(aws, make):
    vpc, public = make.network()
    nat = make.nat(public, make.address(OWNED), OWNED)
    make.table(vpc, make.subnet(vpc, KEEP), nat)
    aws.remove().exits(3)
    assert nat in make.living()
