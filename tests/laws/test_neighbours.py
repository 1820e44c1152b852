"""What a neighbour relies on, or a sweep has spared, survives the run and every command that it prints."""

import shlex
import time
from datetime import UTC, datetime, timedelta

import pytest

from support.answers import denied
from support.makers import OWNED, Maker, owned


def run_with_all_it_prints(aws, *words):
    result = aws.run(*words, "-y", "--settle", "0s", "--timeout", "8s", "-o", "json")
    for command in result.next_commands:
        aws.run(*shlex.split(command)[1:], "-y", "--settle", "0s")
    return result


@pytest.fixture
def route_a_server(make):
    """The cluster's subnet, and a function that routes someone else's server, in the same VPC, as it is told."""
    vpc, subnet = make.network()
    make.instance(subnet, OWNED), make.instance(theirs := make.subnet(vpc))
    table = make.ec2.create_route_table(VpcId=vpc)["RouteTable"]["RouteTableId"]
    make.ec2.associate_route_table(RouteTableId=table, SubnetId=theirs)
    return vpc, subnet, lambda **to: make.ec2.create_route(RouteTableId=table, DestinationCidrBlock="0.0.0.0/0", **to)


def peer(make, vpc, tags=None):
    other = make.backend.create_vpc("10.99.0.0/16").id
    peering = make.ec2.create_vpc_peering_connection(VpcId=other, PeerVpcId=vpc)["VpcPeeringConnection"]
    make.ec2.accept_vpc_peering_connection(VpcPeeringConnectionId=peering["VpcPeeringConnectionId"])
    return make.tag(peering["VpcPeeringConnectionId"], tags)


def test_a_nat_instance_stays_with_the_interface_that_is_routed_to(aws, make, route_a_server):
    _, subnet, route = route_a_server
    route(NetworkInterfaceId=make.interface(subnet, tags=OWNED, host=(nat := make.instance(subnet, OWNED))))
    run_with_all_it_prints(aws, "cluster", "x").exits(3)
    assert nat in make.living()


def test_a_peering_that_a_server_is_routed_through_stays(aws, make, route_a_server):
    vpc, _, route = route_a_server
    route(VpcPeeringConnectionId=peer(make, vpc, OWNED))
    run_with_all_it_prints(aws, "cluster", "x").exits(3)
    assert aws.count("ec2:DeleteVpcPeeringConnection") == 0


def test_a_transit_gateway_attachment_that_a_server_is_routed_through_stays(aws, make, route_a_server):
    vpc, subnet, route = route_a_server
    gateway = make.ec2.create_transit_gateway()["TransitGateway"]["TransitGatewayId"]
    tags = [{"ResourceType": "transit-gateway-attachment", "Tags": [{"Key": "KubernetesCluster", "Value": "x"}]}]
    made = make.ec2.create_transit_gateway_vpc_attachment(
        TransitGatewayId=gateway, VpcId=vpc, SubnetIds=[subnet], TagSpecifications=tags
    )
    make.tag(made["TransitGatewayVpcAttachment"]["TransitGatewayAttachmentId"], OWNED)
    route(TransitGatewayId=gateway)
    run_with_all_it_prints(aws, "cluster", "x").exits(3)
    assert aws.count("ec2:DeleteTransitGatewayVpcAttachment") == 0


def test_a_nat_gateway_stays_for_a_function_that_cannot_be_read(aws, make):
    vpc, subnet = make.network()
    make.table(vpc, theirs := make.subnet(vpc), nat := make.nat(subnet, make.address(), OWNED))
    make.managed_interface(theirs, [], "AWS Lambda VPC ENI-billing", "lambda")
    aws.on("lambda:GetFunctionConfiguration", denied)
    run_with_all_it_prints(aws, "cluster", "x").exits(3)
    assert nat in make.living()


def test_a_nat_gateway_stays_for_a_group_that_is_scaled_to_zero(aws, make):
    vpc, subnet = make.network()
    make.table(vpc, theirs := make.subnet(vpc), nat := make.nat(subnet, make.address(), OWNED))
    make.scaling_group(theirs, size=0)
    run_with_all_it_prints(aws, "cluster", "x").exits(3)
    assert nat in make.living()


def test_no_decision_takes_a_peered_network(aws, make):
    vpc, subnet = make.network()
    make.control_plane("x", vpc, subnet), peer(make, vpc)
    run_with_all_it_prints(aws, "cluster", "x").exits(0)
    assert vpc in make.living() and aws.count("ec2:DeleteVpcPeeringConnection") == 0


def test_what_has_a_neighbour_s_longer_name_stays(aws, make):
    make.cluster("x"), make.cluster("x-2"), Maker(aws, "eu-west-1").cluster("x-eu")
    issuer = make.provider("https://x-2-oidc.s3.amazonaws.com")
    theirs = {make.role(OWNED, trusts=[{"Federated": issuer}]), make.role(name="x-eu-node")}
    theirs.add(make.instance(make.network()[1], {"Name": "x-jenkins"}))
    run_with_all_it_prints(aws, "cluster", "x").exits(3)
    assert theirs <= make.living()


@pytest.mark.parametrize("tags", [{"DoNotDelete": "true"}, {"teardown:expires": "2099-01-01"}], ids=str)
def test_a_sweep_prints_no_command_for_what_it_would_spare(aws, make, tags):
    (vpc, subnet), role = make.network(tags), make.role(tags, "x-cluster")
    make.control_plane("x", vpc, subnet, role=role), make.age()
    run_with_all_it_prints(aws, "sweep", "--older-than", "6h", "--exclude-tag", "DoNotDelete").exits(0)
    assert {vpc, role} <= make.living() and "x" not in make.everything()


def test_a_notice_about_one_region_s_cluster_does_not_count_for_another_s(aws, make):
    there = Maker(aws, "eu-west-1")
    make.role(OWNED), make.instance(make.network()[1], OWNED)
    node = there.instance(there.network()[1], OWNED)
    make.age(), there.age()
    grace = ["--all", "--grace", "1s", "--notify-command", "true"]
    aws.sweep(*grace).exits(0)
    time.sleep(2.5)
    assert aws.sweep(*grace, "--region", "eu-west-1").json["notices"][0]["event"] == "expired"
    assert node in there.living()


def test_the_copy_of_an_owner_s_tag_does_not_select_the_next_cluster(aws, make):
    subnet, _ = make.cluster("x", {"Owner": "first"})
    make.managed_interface(subnet, [], "RDSNetworkInterface")
    aws.remove().exits(3)
    born = datetime.now(UTC).replace(tzinfo=None) - timedelta(hours=7)
    node = make.instance(subnet, {**OWNED, "Owner": "second"}, born=born)
    aws.sweep("--tag", "Owner=first")
    assert node in make.living()


def test_one_node_s_owner_does_not_get_the_cluster_s_data(aws, make):
    vpc, subnet = make.network()
    make.control_plane("x", vpc, subnet), make.instance(subnet, {**OWNED, "Owner": "first"})
    volume = make.volume({**owned("x"), "CSIVolumeName": "pvc-1"})
    make.age()
    aws.sweep("--all").exits(3), aws.sweep("--tag", "Owner=first", "--data", "delete").exits(0)
    assert volume in make.living()
