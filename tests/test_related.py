"""What a cluster used or gave its name to, in the shapes that real tools leave."""

import base64
import json
import shlex

import pytest

from support.answers import denied, reply
from support.makers import CONTROLLER, OWNED, SHARED, owned, pairs


def related(result):
    return {it["id"]: it for it in result.json["related"]}


def terraform(make, name):
    """terraform-aws-eks marks only the nodes' group. Returns the VPC, and all that `living` shows of it."""
    before, tags = make.living(), {"ClusterName": name}
    vpc = make.vpc({**tags, "Name": name})
    subnet = make.subnet(vpc, tags)
    make.gateway(vpc, tags), make.table(vpc, subnet, nat := make.nat(make.subnet(vpc), make.address(tags), tags), tags)
    del make.backend.enis[make.backend.nat_gateways[nat]._eni.id]  # AWS removes it with its gateway, and moto does not
    make.backend.addresses[-1].eni = None
    role = make.role(tags, f"{name}-cluster-2026")
    make.iam.attach_role_policy(RoleName=f"{name}-cluster-2026", PolicyArn=make.policy(tags))
    make.control_plane(name, vpc, subnet, tags, role), make.group(vpc, {**tags, **owned(name)})
    return vpc, {it for it in make.living() - before if not it.startswith("acl-")}


def test_terraforms_unmarked_network_is_named_with_its_bill_and_the_hint_removes_it(aws, make):
    (other, theirs), (vpc, ours) = terraform(make, "x-2"), terraform(make, "x")
    result = aws.remove().exits(0)
    found = related(result)
    assert sorted(it["kind"] for it in found.values()) == ["iam-policy", "iam-role", "vpc"] and other not in result.out
    assert found[vpc]["signs"] == ["tied", "named"] and found[vpc]["monthly_usd"] > 30
    assert related(aws.run("verify", "x", "-o", "json").exits(0))[vpc]["signs"] == ["tied", "named"]
    assert vpc in aws.run("verify", "x", "--strict").exits(3).out
    aws.run(*shlex.split(result.json["related_hint"])[1:], "-y", "--settle", "0s").exits(0)
    assert not ours & make.living() and theirs <= make.living()


def test_with_related_removes_a_terraform_cluster_whole_even_over_two_runs(aws, make):
    (_, theirs), (_, ours) = terraform(make, "x-2"), terraform(make, "x")
    aws.on("ec2:DeleteNatGateway", denied)
    aws.remove("--with-related").exits(3)
    aws.allow("ec2:DeleteNatGateway")
    assert aws.remove("--with-related", "--strict").exits(0).json["related"] == []
    assert not ours & make.living() and theirs <= make.living()


@pytest.mark.parametrize("tenant", ["instance", "balancer"])
def test_with_related_leaves_a_network_whole_that_someone_else_lives_in(aws, make, tenant):
    vpc, ours = terraform(make, "x")
    theirs = getattr(make, tenant)(make.subnet(vpc))
    result = aws.remove("--with-related").exits(0)
    assert related(result)[vpc]["also_used_by"] == theirs and related(result)[vpc]["hint"] is None
    assert {it for it in ours if it.startswith(("vpc-", "nat-", "igw-", "subnet-", "rtb-", "eip"))} <= make.living()


def test_one_sign_is_named_and_never_taken(aws, make):
    used, named = make.role(name="eks-service"), make.role({"env": "x"}, "billing")
    disk = make.volume({"Name": "x-dynamic-pvc-1"})
    make.volume({"Name": "x2-disk"}), make.volume({"Name": "x-disk", **owned("other")})
    make.control_plane("x", *(network := make.network()), role=used)
    result = aws.remove("--with-related", "--data", "delete").exits(0)
    assert set(related(result)) == {used, named, disk, network[0]} <= make.living()
    assert result.json["related_hint"] is None


def test_karpenters_stack_is_tied_by_a_member_and_goes_as_a_stack(aws, make):
    for name in ("x-2", "x"):
        role = {
            "Type": "AWS::IAM::Role",
            "Properties": {"RoleName": f"Node{len(name)}", "AssumeRolePolicyDocument": {}},
        }
        make.stack(f"Karpenter-{name}", {"Role": role})
        make.control_plane(name, *make.network(), role=f"arn:aws:iam::123456789012:role/Node{len(name)}")
    planned = aws.remove("--dry-run").exits(0)
    assert [(it["name"], it["contents"]) for it in planned.json["related"] if it["kind"] != "vpc"] == [
        ("Karpenter-x", 1)
    ]
    aws.remove("--with-related").exits(0)
    assert make.stacks() == {"Karpenter-x-2"}


def test_a_running_shared_instance_keeps_its_mark_and_is_exit_3(aws, make):
    _, subnet = make.network()
    node = make.instance(subnet, SHARED)
    assert "still runs" in aws.remove("--with-related").exits(3).about(node)["reason"]
    assert make.tags_of(node) == SHARED and aws.changes == []


def test_a_role_that_trusts_the_clusters_issuer_is_named_after_the_issuer_has_gone(aws, make):
    provider = make.provider(make.control_plane("x", *make.network()).identity["oidc"]["issuer"])
    trust = json.dumps({"Statement": [{"Effect": "Allow", "Principal": {"Federated": provider}}]})
    role = make.iam.create_role(RoleName="app", AssumeRolePolicyDocument=trust)["Role"]["Arn"]
    assert "trusts" in related(aws.remove().exits(0))[role]["reason"]


def test_a_companys_network_is_one_line_in_the_report_and_in_list(aws, make):
    vpc, subnet = make.network()
    make.gateway(vpc), make.nat(subnet, make.address()), make.instance(subnet)
    make.instance(subnet, OWNED, [make.group(vpc)])
    assert [it["id"] for it in aws.run("list", "-o", "json").json["clusters"][0]["related"]] == [vpc]
    out = aws.run("cluster", "x", "-yq", "--settle", "0s").exits(0).out
    assert out.count(vpc) == 1 and subnet not in out and "Still there" in out.splitlines()[-1]


def test_related_reads_that_fail_warn_unless_the_run_is_strict(aws, make):
    make.volume(OWNED)
    aws.on("ec2:DescribeTags", denied, when=lambda call: "*x*" in call.text)
    assert "related resources may be missing" in aws.remove().exits(0).err
    aws.remove("--strict").exits(1)


def test_cilium_and_eksctl_leave_an_interface_and_a_key_pair(aws, make):
    _, subnet = make.network()
    ours, theirs = (make.interface(subnet, tags={"io.cilium/cluster-name": it}) for it in ("x", "default"))
    pairs_left = {f"eksctl-x-2-nodegroup-a-{':'.join(['0a'] * 16)}", "eksctl-x-mine"}
    for name in (*pairs_left, f"eksctl-x-nodegroup-a-{':'.join(['0a'] * 16)}"):
        make.ec2.create_key_pair(KeyName=name)
    aws.remove().exits(0)
    assert {ours, theirs} & make.living() == {theirs}
    assert {it["KeyName"] for it in make.ec2.describe_key_pairs()["KeyPairs"]} == pairs_left


def test_lattices_mark_is_exit_3(aws):
    mark = {"application-networking.k8s.aws/ManagedBy": "123456789012/x/vpc-1"}
    found = {"ResourceARN": "arn:aws:vpc-lattice:us-west-2:123456789012:service/svc-1", "Tags": pairs(mark)}
    aws.on("tag:GetResources", reply({"ResourceTagMappingList": [found]}), when=lambda call: "ManagedBy" in call.text)
    assert aws.remove().exits(3).ids("blocked") == {found["ResourceARN"]}


def test_only_the_rule_for_our_balancer_leaves_the_users_group(aws, make):
    vpc, subnet = make.network()
    group, _ = make.group(vpc), make.balancer(subnet, OWNED, name="a01")
    for port, balancer in enumerate(("a01", "a02"), 30000):
        ranges = [{"CidrIp": "0.0.0.0/0", "Description": f"kubernetes.io/rule/nlb/client={balancer}"}]
        rule = {"IpProtocol": "tcp", "FromPort": port, "ToPort": port, "IpRanges": ranges}
        make.ec2.authorize_security_group_ingress(GroupId=group, IpPermissions=[rule])
    aws.remove().exits(0)
    rules = make.ec2.describe_security_groups(GroupIds=[group])["SecurityGroups"][0]["IpPermissions"]
    assert [rule["FromPort"] for rule in rules] == [30001]


def test_kopss_state_store_is_mentioned(aws, make):
    vpc = make.vpc()
    script = base64.b64encode(b"#!/bin/bash\nConfigBase: s3://state/x\n").decode()
    data = {"UserData": script, "SecurityGroupIds": [make.group(vpc, OWNED)]}
    tags = [{"ResourceType": "launch-template", "Tags": pairs(OWNED)}]
    make.ec2.create_launch_template(LaunchTemplateName="a", LaunchTemplateData=data, TagSpecifications=tags)
    assert "s3://state/x" in aws.remove().exits(0).err


def test_controller_leftovers_names_what_still_holds_the_network_and_whose_it_is(aws, make):
    vpc, subnet = make.network({"Name": "x"})
    make.control_plane("x", vpc, subnet), make.balancer(subnet, CONTROLLER)
    database, other = make.managed_interface(subnet, [], "RDSNetworkInterface"), make.instance(subnet, owned("y"))
    out = aws.run("cluster", "x", "--controller-leftovers", "-yq", "--settle", "0s").exits(0).out
    assert f"{database}: belongs to an RDS database" in out and f"{other}: belongs to cluster y" in out
    assert "eks-cluster x: the cluster's own" in out and "Verified" not in out
    aws.remove("--controller-leftovers", "--strict").exits(3)
