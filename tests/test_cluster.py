"""Networks, machines and the rules of ownership, through whole commands."""

import pytest

from support.aws import ACCOUNT, REGION
from support.makers import CONTROLLER, KEEP, LOOK_ALIKE, OWNED, SHARED, owned


def whole_cluster(make, tags):
    vpc, subnet = make.network(tags)
    make.table(vpc, subnet, make.gateway(vpc, tags), tags)
    masters, nodes = make.group(vpc, tags), make.group(vpc, tags)
    make.rule(masters, nodes)
    make.rule(nodes, masters, "authorize_security_group_egress")
    make.volume(tags, host=make.instance(subnet, tags, [masters]))
    make.balancer(subnet, tags, [nodes], make.target_group(vpc, tags))
    make.classic(subnet, tags, [nodes])
    make.nat(subnet, make.address(tags), tags)
    make.interface(subnet, [nodes])
    make.tag(make.ec2.create_network_acl(VpcId=vpc)["NetworkAcl"]["NetworkAclId"], tags)
    make.endpoint(vpc)
    return vpc, subnet


def test_the_dry_run_names_what_the_real_run_removes_and_a_longer_name_is_spared(aws, make):
    whole_cluster(make, LOOK_ALIKE)
    before = make.living()
    whole_cluster(make, OWNED)
    ours = make.living() - before

    planned = aws.remove("--dry-run").exits(0)
    assert aws.changes == []
    removed = aws.remove().exits(0)

    assert planned.ids("would-delete") == removed.ids("deleted")
    assert (planned.json["result"], removed.json["result"]) == ("planned", "clean")
    assert before <= make.living()
    # moto forgets to take a VPC's default ACL along, and no call can delete one.
    assert {it for it in make.living() & ours if not it.startswith("acl-")} == set()


def test_a_neighbours_rule_is_revoked_and_nothing_else_of_it_changes(aws, make):
    vpc = make.vpc()
    ours, theirs, friend = make.group(vpc, OWNED), make.group(vpc, LOOK_ALIKE), make.group(vpc)
    make.rule(theirs, friend)
    before = make.ec2.describe_security_groups(GroupIds=[theirs])["SecurityGroups"]
    make.rule(theirs, ours)
    result = aws.remove().exits(0)
    assert make.ec2.describe_security_groups(GroupIds=[theirs])["SecurityGroups"] == before
    assert [(it["id"], it["action"], it["done"]) for it in result.json["changes"]] == [(theirs, "revoke-rule", True)]


def test_a_rule_is_left_alone_if_the_group_cannot_go_anyway(aws, make):
    vpc, subnet = make.network()
    ours = make.group(vpc, OWNED)
    make.rule(make.group(vpc), ours)
    make.instance(subnet, groups=[ours])
    aws.remove().exits(3)
    assert aws.changes == []


def test_a_foreign_table_loses_only_its_route_to_our_gateway(aws, make):
    vpc, subnet = make.network()
    table = make.table(vpc, subnet, make.nat(subnet, address := make.address(), OWNED))
    result = aws.remove().exits(0)
    routes = make.ec2.describe_route_tables(RouteTableIds=[table])["RouteTables"][0]["Routes"]
    assert [route["GatewayId"] for route in routes] == ["local"]
    assert vpc in result.related and address in make.living()


def test_in_a_shared_vpc_only_ours_goes_and_only_our_key_is_removed(aws, make):
    vpc = make.vpc(SHARED)
    others = {**owned("dead", "shared"), "Name": "x"}
    subnet = make.subnet(vpc, {**SHARED, "KubernetesCluster": "x", **others})
    selected, worn = make.subnet(vpc, {"karpenter.sh/discovery": "x"}), make.group(vpc)
    before = make.living()
    make.balancer(subnet, OWNED, [worn])
    make.target_group(vpc, CONTROLLER)
    aws.remove().exits(0)
    assert make.living() == before
    assert (make.tags_of(subnet), make.tags_of(selected)) == (others, {"karpenter.sh/discovery": "x"})
    assert aws.count("ec2:DeleteTags", subnet) == 1


def test_namesakes_are_refused_until_a_vpc_is_picked(aws, make):
    (first, subnet), (second, other_subnet) = make.network(OWNED), make.network(OWNED)
    ours, theirs = (make.volume(OWNED, host=make.instance(it, OWNED)) for it in (subnet, other_subnet))
    loose = make.volume(OWNED)
    refused = aws.remove().exits(2)
    assert first in refused.err and second in refused.err and aws.changes == []
    assert aws.remove("--vpc", first).exits(3).ids("blocked") == {loose}
    assert make.living() & {first, second, ours, theirs, loose} == {second, theirs, loose}


def test_data_and_backups_go_only_as_told(aws, make):
    claim, etcd = make.volume({**OWNED, "CSIVolumeName": "pvc-1"}), make.volume({**OWNED, "k8s.io/etcd/main": "a"})
    backup = make.tag(make.ec2.create_snapshot(VolumeId=claim)["SnapshotId"], OWNED)
    assert "Retain" not in aws.remove("--data", "delete").exits(0).out
    assert make.living() & {claim, etcd, backup} == {backup}
    aws.remove("--data", "purge").exits(0)
    assert backup not in make.living()


def test_a_kept_instance_stays_working(aws, make):
    vpc, subnet = make.network(OWNED)
    table, group = make.table(vpc, subnet, gateway := make.gateway(vpc, OWNED), OWNED), make.group(vpc, OWNED)
    disk = make.volume(OWNED, host=(kept := make.instance(subnet, {**OWNED, **KEEP}, [group])))
    needed = make.living()
    needed.add(other := make.subnet(vpc, OWNED))
    make.instance(other, OWNED, [make.group(vpc, OWNED)])
    assert {kept, subnet, group, disk, table, gateway} <= aws.remove("--dry-run").ids("kept")
    aws.remove().exits(0)
    assert make.living() == needed


def test_unmarked_plumbing_goes_with_the_vpc_and_its_gateway_is_marked_first(aws, make):
    vpc, subnet = make.network(OWNED)
    strays = {make.nat(subnet, make.address(OWNED)), make.group(vpc), make.gateway(vpc)}
    assert strays <= aws.remove().exits(0).ids("deleted")
    assert aws.order("ec2:CreateTags", "ec2:DetachInternetGateway")


def test_a_stopped_node_is_terminated_and_a_terminated_one_is_gone(aws, make):
    _, subnet = make.network()
    stopped, terminated = make.instance(subnet, OWNED), make.instance(subnet, OWNED)
    make.ec2.stop_instances(InstanceIds=[stopped])
    make.ec2.terminate_instances(InstanceIds=[terminated])
    assert stopped in aws.remove().exits(0).ids("deleted")
    assert aws.count("ec2:TerminateInstances", terminated) == 0


def test_a_balancer_made_after_discovery_is_found_by_the_next_look(aws, make):
    _, subnet = make.network()
    make.instance(subnet, OWNED)
    late = []
    aws.on("ec2:TerminateInstances", lambda _: late.append(make.balancer(subnet, CONTROLLER)), times=1)
    result = aws.remove().exits(0)
    assert late[0] in result.ids("deleted")


def test_protection_holds_until_it_is_lifted(aws, make):
    vpc, subnet = make.network()
    balancer = make.balancer(subnet, OWNED, forwards_to=make.target_group(vpc, OWNED))
    on = [{"Key": "deletion_protection.enabled", "Value": "true"}]
    make.elbv2.modify_load_balancer_attributes(LoadBalancerArn=balancer, Attributes=on)
    node = make.instance(subnet, OWNED)
    make.ec2.modify_instance_attribute(InstanceId=node, DisableApiTermination={"Value": True})
    refused = aws.remove().exits(3)
    assert aws.changes == [] and "listener" in refused.kinds("blocked")
    assert "--disable-protection" in refused.about(balancer)["hint"]
    assert {balancer, node} <= aws.remove("--disable-protection").exits(0).ids("deleted")


@pytest.mark.parametrize(
    ("description", "holder"),
    [
        ("AWS Lambda VPC ENI-resize-5d1f0c1e-7b0a-4c53-9e55-0a1b2c3d4e5f", "the Lambda function resize"),
        ("RDSNetworkInterface", "an RDS database (RDSNetworkInterface)"),
        ("ElastiCache sessions", "an ElastiCache cluster (ElastiCache sessions)"),
        ("EFS mount target for fs-1a (fsmt-2b)", "the EFS mount target fsmt-2b of fs-1a"),
        (
            "Network Interface for Transit Gateway Attachment tgw-attach-3c",
            "the transit gateway attachment tgw-attach-3c",
        ),
        ("Amazon EKS prod", "the EKS cluster prod (cluster prod)"),
    ],
)
def test_a_tenant_is_named_and_keeps_the_network_whole(aws, make, description, holder):
    vpc, subnet = make.network(OWNED)
    gateway, group, stray = make.gateway(vpc, OWNED), make.group(vpc, OWNED), make.group(vpc)
    interface = make.managed_interface(subnet, [stray], description)
    result = aws.remove("--dry-run").exits(0)
    assert result.ids("would-delete") == {group}
    assert result.about(interface)["reason"] == f"belongs to {holder}"
    assert [result.about(it)["blocked_by"][0] for it in (vpc, subnet, gateway)] == [subnet, interface, interface]


def test_also_tagged_needs_every_pair_and_reads_no_wildcard(aws, make):
    both, one, star = (make.volume(it) for it in ({"a": "1", "b": "2"}, {"a": "1"}, {"a": "*", "b": "2"}))
    assert aws.remove("--also-tagged", "a=1", "--also-tagged", "b=2", "--dry-run").ids("would-delete") == {both}
    assert not {both, one} & aws.remove("--also-tagged", "a=*", "--dry-run").ids("would-delete")
    assert star in make.living()


def test_vpc_takes_unmarked_instances_and_refuses_what_is_not_one_clusters(aws, make):
    shared, (crowded, _), (plain, subnet) = make.vpc(SHARED), make.network(OWNED), make.network()
    make.group(crowded, LOOK_ALIKE)
    for refused in (shared, crowded, make.backend.default_vpc.id):
        aws.run("vpc", "--id", refused, "-y", "--settle", "0s").exits(2)
    assert aws.changes == []
    nodes = {make.instance(subnet), make.instance(subnet, OWNED)}
    assert {plain, *nodes} <= aws.run("vpc", "--id", plain, "-y", "--settle", "0s", "-o", "json").exits(0).ids(
        "deleted"
    )


def test_the_default_vpc_never_goes_whatever_its_marks(aws, make):
    default = make.tag(make.backend.default_vpc.id, OWNED)
    subnet = make.tag(make.ec2.describe_subnets()["Subnets"][0]["SubnetId"], OWNED)
    before = make.living() | {make.group(default)}
    make.instance(subnet, OWNED)
    assert {default, subnet} <= aws.remove().exits(0).ids("kept")
    assert make.living() == before


def test_resource_takes_exactly_those_and_names_their_holders(aws, make):
    _, subnet = make.network()
    host, claim, role = make.instance(subnet), make.volume({"CSIVolumeName": "pvc-1"}), make.role()
    attached, kept = make.volume(host=host), make.volume(KEEP)
    arn = f"arn:aws:ec2:{REGION}:{ACCOUNT}:volume/{claim}"
    result = aws.run("resource", arn, attached, kept, role, "-y", "-o", "json").exits(3)
    assert result.ids("deleted") == {claim, role}
    assert result.about(attached)["blocked_by"] == [host] and result.about(kept)["outcome"] == "kept"


def test_controller_leftovers_leaves_the_cluster_itself(aws, make):
    vpc, subnet = make.network(OWNED)
    nodes, cni = make.group(vpc, OWNED), {"cluster.k8s.amazonaws.com/name": "x"}
    make.interface(subnet, [nodes], cni, host=make.instance(subnet, OWNED, [nodes]))
    make.balancer(subnet, OWNED)
    before = make.living()
    make.rule(nodes, frontend := make.group(vpc, CONTROLLER))
    make.balancer(subnet, CONTROLLER, [frontend], make.target_group(vpc, CONTROLLER))
    make.classic(subnet, {**OWNED, "kubernetes.io/service-name": "default/web"}, [make.group(vpc, OWNED, "k8s-elb-a1")])
    make.instance(subnet, {**OWNED, "karpenter.sh/nodepool": "default"}, [nodes])
    make.interface(subnet, [nodes], cni)
    aws.remove("--controller-leftovers").exits(0)
    assert make.living() == before


def test_verify_and_an_unconfirmed_run_change_nothing(aws, make):
    make.volume(OWNED)
    assert aws.run("verify", "--id", "x", "-o", "json").exits(3).json["result"] == "incomplete"
    assert aws.run("cluster", "--id", "x", "-o", "json").exits(2).json["result"] == "planned"
    assert aws.run("verify", "--id", "other", "-o", "json").exits(0).json["result"] == "clean"
    assert aws.changes == []
