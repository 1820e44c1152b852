"""Law 1: contrary evidence wins."""

import pytest
from moto.s3.models import s3_backends

from support.aws import ACCOUNT, REGION
from support.makers import CONTROLLER, OLD, OWNED, Maker, owned
from support.terminal import on_terminal

STAGE = {"stage": "test"}


@pytest.fixture
def successor(make):
    """The host name of another cluster's live balancer."""
    return make.host(make.balancer(make.cluster("new")[0], owned("new")))


def test_the_public_twin_of_a_private_record_needs_evidence_of_its_own(aws, make, successor):
    vpc, subnet = make.network(OWNED)
    public, private = make.zone("example.com"), make.zone("demo.example.com", OWNED, vpc)
    make.record(private, "api.demo.example.com", alias=make.host(make.balancer(subnet, OWNED)))
    make.record(public, "api.demo.example.com", alias=successor)
    aws.remove().exits(0)
    assert make.records(public) == {"A api.demo.example.com"} and vpc not in make.living()


@pytest.mark.parametrize("way", ["direct", "by another name", "abroad", "address"])
def test_an_inherited_owner_does_not_take_a_record_that_leads_to_a_stranger(aws, make, successor, way):
    zone, _ = make.zone("example.com"), make.volume(OWNED)
    make.record(zone, "edge.example.com", successor, kind="CNAME")
    if way == "address":
        node = make.backend.get_instance(make.cluster("other")[1])
        make.ec2.associate_address(AllocationId=make.address(), InstanceId=node.id)
        make.record(zone, "shop.example.com", node.public_ip)
    else:
        hosts = {"by another name": "edge.example.com", "abroad": "web-1.elb.eu-west-1.amazonaws.com"}
        make.record(zone, "shop.example.com", hosts.get(way, successor), kind="CNAME")
    make.registry(zone, "a-shop.example.com" if way == "address" else "cname-shop.example.com", "x")
    before = make.records(zone)
    assert "points at" in aws.remove().exits(0).about("shop.example.com")["reason"]
    assert make.records(zone) == before


def test_a_disk_that_is_detached_while_the_prompt_waits_stays(aws, make):
    node = make.instance(make.network()[1], OWNED)
    disk = make.volume(host=node)
    make.backend.get_instance(node).block_device_mapping["/dev/xvdf"].delete_on_termination = True
    make.backend.volumes[disk].attachment.delete_on_termination = True
    detach = lambda: make.ec2.detach_volume(VolumeId=disk, InstanceId=node, Device="/dev/xvdf")  # noqa: E731
    code, shown = on_terminal(aws, "x", "cluster", "--id", "x", "-v", "--settle", "0s", meanwhile=detach)
    assert disk in shown.partition("to confirm")[0]
    assert code == 0 and {disk, node} & make.living() == {disk}


def test_a_sweep_leaves_the_bucket_of_a_cluster_that_lives_in_another_region(aws, make):
    Maker(aws, "eu-west-1").cluster("prod", born=None)
    state, dead = make.bucket(owned("prod")), make.bucket(owned("dead"))
    for name in (state, dead):
        s3_backends[ACCOUNT]["aws"].buckets[name].creation_date = OLD
    aws.sweep("--all", "--data", "delete").exits(0)
    assert make.buckets() == {state}


def test_the_idle_interface_of_a_stopped_database_is_a_tenant(aws, make):
    vpc, subnet = make.network(OWNED)
    gateway, interface = make.gateway(vpc), make.managed_interface(subnet, [], "RDSNetworkInterface")
    make.backend.enis[interface].status = "available"
    aws.remove("--timeout", "30s").exits(3)
    assert {vpc, subnet, gateway, interface} <= make.living()


def test_a_fargate_pods_interface_is_planned_to_go_with_its_profile(aws, make):
    vpc, subnet = make.network(OWNED)
    group = make.group(vpc, {"aws:eks:cluster-name": "x"})
    make.control_plane("x", vpc, subnet).resources_vpc_config["clusterSecurityGroupId"] = group
    make.eks.create_fargate_profile(
        clusterName="x",
        fargateProfileName="pods",
        podExecutionRoleArn=make.role(),
        subnets=[subnet],
        selectors=[{"namespace": "a"}],
    )
    pod = make.managed_interface(subnet, [group], "")
    assert {pod, subnet, vpc} <= aws.remove("--dry-run").exits(0).ids("would-delete")


@pytest.mark.parametrize("registry", ["cname-web.example.com", "_owner.cname-web.example.com"])
def test_a_registry_record_goes_with_the_last_record_that_it_speaks_for(aws, make, registry):
    zone = make.zone("example.com")
    make.record(zone, "web.example.com", make.host(make.balancer(make.network()[1], CONTROLLER)), kind="CNAME")
    make.registry(zone, registry, "default")
    aws.remove().exits(0)
    assert make.records(zone) == set()


def test_only_the_delegation_to_our_very_zone_goes_with_it(aws, make):
    parent, ours = make.zone("example.com"), make.zone("x.example.com", OWNED)
    servers = make.route53.get_hosted_zone(Id=ours)["DelegationSet"]["NameServers"]
    make.record(parent, "x.example.com", *servers, kind="NS")
    make.record(parent, "y.example.com", "ns.example.net", kind="NS")
    aws.remove().exits(0)
    sets = make.route53.list_resource_record_sets(HostedZoneId=parent)["ResourceRecordSets"]
    assert {it["Name"] for it in sets if it["Type"] == "NS"} == {"example.com.", "y.example.com."}


def test_a_public_address_in_100_is_evidence(aws, make):
    zone, address = make.zone("example.com"), make.address(OWNED)
    next(it for it in make.backend.addresses if it.allocation_id == address).public_ip = "100.20.0.1"
    make.record(zone, "web.example.com", "100.20.0.1")
    aws.remove().exits(0)
    assert make.records(zone) == set()


def test_a_record_named_dualstack_is_not_the_record_without_that_label(aws, make):
    zone = make.zone("example.com")
    make.record(zone, "dualstack.web.example.com", "192.0.2.1"), make.record(zone, "web.example.com", "192.0.2.2")
    make.registry(zone, "a-web.example.com", "x")
    aws.remove().exits(0)
    assert make.records(zone) == {"A dualstack.web.example.com"}


def test_also_tagged_leaves_the_parts_of_a_live_sibling(aws, make):
    vpc, subnet = make.network()
    role = make.role(STAGE)
    provider = make.provider(make.control_plane("x-2", vpc, subnet, role=role).identity["oidc"]["issuer"], STAGE)
    aws.remove("--also-tagged", "stage=test").exits(3)
    assert make.iam.get_open_id_connect_provider(OpenIDConnectProviderArn=provider) and role in make.living()


@pytest.mark.parametrize("sibling", ["x-2", "y"])
def test_also_tagged_leaves_what_is_named_after_a_sibling_that_does_not_use_it(aws, make, sibling):
    vpc, subnet = make.network()
    make.control_plane(sibling, vpc, subnet)
    theirs = {make.role(STAGE, f"{sibling}-node"), make.group(vpc, STAGE, f"{sibling}-pods")}
    ours = {make.role(STAGE, "x-node"), make.role(STAGE, "x-20-node"), make.group(vpc, STAGE, "pods")}
    assert f"named after cluster {sibling}" in " ".join(aws.remove("--also-tagged", "stage=test").exits(3).out.split())
    assert make.living() & (ours | theirs) == theirs


def test_also_tagged_takes_what_has_a_siblings_name_only_within_ours(aws, make):
    make.control_plane("x", *make.network())
    role = make.role(STAGE, "x-2-node")
    aws.run("cluster", "x-2", "--also-tagged", "stage=test", "-y", "--settle", "0s").exits(0)
    assert role not in make.living()


def test_also_tagged_leaves_a_balancer_that_serves_a_stranger(aws, make):
    vpc, subnet = make.network()
    targets = make.target_group(vpc, STAGE)
    make.elbv2.register_targets(TargetGroupArn=targets, Targets=[{"Id": make.instance(subnet), "Port": 443}])
    balancer = make.balancer(subnet, STAGE, forwards_to=targets)
    aws.remove("--also-tagged", "stage=test").exits(3)
    assert {balancer, targets} <= make.living()


def test_a_group_of_a_strangers_stack_is_no_plumbing_of_our_vpc(aws, make):
    vpc = make.vpc(OWNED)
    stack = make.stack("theirs", {"Queue": {"Type": "AWS::SQS::Queue", "Properties": {"QueueName": "theirs"}}})
    group = make.group(vpc, {"aws:cloudformation:stack-id": stack})
    aws.remove().exits(3)
    assert group in make.living()


def test_container_insights_groups_go_by_their_exact_names(aws, make):
    names = [f"/aws/containerinsights/{it}" for it in ("x-2/host", "x/host", "x/mine")]
    for name in names:
        make.logs.create_log_group(logGroupName=name)
    aws.remove("--data", "delete").exits(0)
    assert {it["logGroupName"] for it in make.logs.describe_log_groups()["logGroups"]} == {names[0], names[2]}


def test_a_vpn_gateway_that_is_claimed_by_tag_is_deleted_and_not_only_detached(aws, make):
    gateway = make.tag(make.ec2.create_vpn_gateway(Type="ipsec.1")["VpnGateway"]["VpnGatewayId"], STAGE)
    make.ec2.attach_vpn_gateway(VpnGatewayId=gateway, VpcId=make.vpc())
    aws.remove("--also-tagged", "stage=test").exits(0)
    assert make.backend.vpn_gateways[gateway].state == "deleted"


def test_openshifts_installer_is_known_by_its_names(aws, make):
    make.cluster("x", {"Name": "x-master-0"})
    assert aws.run("list", "--region", REGION, "-o", "json").exits(0).json["clusters"][0]["creator"] == "OpenShift"
