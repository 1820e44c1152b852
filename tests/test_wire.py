"""What each error code means for its call, and how many calls it costs."""

import pytest

from support.answers import error, reply
from support.aws import ACCOUNT
from support.makers import CONTROLLER, OWNED

EKS_ARN = f"arn:aws:eks:us-west-2:{ACCOUNT}:cluster/x"
ELB = "elasticloadbalancing"


@pytest.mark.parametrize("code", ["Gateway.NotAttached", "InvalidInternetGatewayID.NotFound"])
def test_a_gateway_that_is_already_detached_costs_one_call(aws, make, code):
    make.gateway(make.vpc(OWNED), OWNED)
    aws.on("ec2:DetachInternetGateway", error(code), after=True)
    assert aws.remove().exits(0).err == ""
    assert aws.count("ec2:DetachInternetGateway") == 1


@pytest.mark.parametrize("fault", [error("InternalError", status=500), error("RequestLimitExceeded", status=503)])
def test_a_transient_error_on_detach_is_retried(aws, make, fault):
    gateway = make.gateway(make.vpc(OWNED), OWNED)
    aws.on("ec2:DetachInternetGateway", fault, times=2)
    assert gateway in aws.remove().exits(0).ids("deleted")
    assert aws.count("ec2:DetachInternetGateway") == 3


def test_what_is_already_gone_is_silent_and_not_retried(aws, make):
    vpc, subnet = make.network(OWNED)
    make.table(vpc, make.subnet(vpc, OWNED), make.gateway(vpc, OWNED), OWNED)
    make.balancer(subnet, OWNED, [make.group(vpc, OWNED)], make.target_group(vpc, OWNED))
    make.volume(OWNED), make.address(OWNED), make.interface(subnet, tags=OWNED)
    codes = {
        "ec2:DeleteSecurityGroup": "InvalidGroup.NotFound",
        "ec2:DeleteInternetGateway": "InvalidInternetGatewayID.NotFound",
        "ec2:DeleteNetworkInterface": "InvalidNetworkInterfaceID.NotFound",
        "ec2:DeleteVolume": "InvalidVolume.NotFound",
        "ec2:ReleaseAddress": "InvalidAllocationID.NotFound",
        "ec2:DeleteVpc": "InvalidVpcID.NotFound",
        f"{ELB}:DeleteLoadBalancer": "LoadBalancerNotFound",
        f"{ELB}:DeleteTargetGroup": "TargetGroupNotFound",
    }
    for action, code in {**codes, "ec2:DeleteSubnet": "InvalidSubnetID.NotFound"}.items():
        aws.on(action, error(code), after=True)
    result = aws.remove().exits(0)
    assert result.err == ""
    assert {action: aws.count(action) for action in codes} == dict.fromkeys(codes, 1)
    assert aws.count("ec2:DeleteSubnet") == 2
    assert {vpc, subnet} <= result.ids("already-gone")


def test_a_route_table_that_is_already_gone_is_silent(aws, make):
    make.tag(make.ec2.create_route_table(VpcId=make.vpc())["RouteTable"]["RouteTableId"], OWNED)
    aws.on("ec2:DeleteRouteTable", error("InvalidRouteTableID.NotFound"), after=True)
    assert aws.remove().exits(0).err == ""
    assert aws.count("ec2:DeleteRouteTable") == 1


def test_a_listener_that_is_already_gone_is_success(aws, make):
    vpc, subnet = make.network()
    balancer = make.balancer(subnet, forwards_to=make.target_group(vpc))
    listener = make.elbv2.describe_listeners(LoadBalancerArn=balancer)["Listeners"][0]["ListenerArn"]
    aws.on(f"{ELB}:DeleteListener", error("ListenerNotFound"), after=True)
    assert aws.run("resource", listener, "-yq").exits(0).err == ""
    assert aws.count(f"{ELB}:DeleteListener") == 1
    assert balancer in make.living()


@pytest.mark.parametrize("action", ["DescribeTags", "DescribeListeners", "DescribeLoadBalancerAttributes"])
def test_a_balancer_may_vanish_between_its_listing_and_its_details(aws, make, action):
    vpc, subnet = make.network()
    vanishing, other = (make.balancer(subnet, OWNED, forwards_to=make.target_group(vpc, OWNED)) for _ in range(2))

    def vanish(call):
        if vanishing in make.living():
            make.elbv2.delete_load_balancer(LoadBalancerArn=vanishing)
        return error("LoadBalancerNotFound")(call)

    aws.on(f"{ELB}:{action}", vanish, when=lambda call: vanishing in call.parsed.ids)
    result = aws.remove().exits(0)
    assert result.err == "" and other in result.ids("deleted")
    assert sum(call.action == f"{ELB}:{action}" and vanishing in call.parsed.ids for call in aws.calls) <= 2


@pytest.mark.parametrize(("part", "code"), [("listener/", "ListenerNotFound"), ("targetgroup/", "TargetGroupNotFound")])
def test_a_listener_or_target_group_may_vanish_before_its_tags_are_read(aws, make, part, code):
    vpc, subnet = make.network()
    make.balancer(subnet, OWNED, forwards_to=make.target_group(vpc, {"elbv2.k8s.aws/cluster": "x"}))
    aws.on(f"{ELB}:DescribeTags", error(code), times=1, when=lambda call: part in call.text)
    assert aws.remove().exits(0).err == ""


def test_another_things_not_found_is_not_success(aws, make):
    volume = make.volume(OWNED)
    aws.on("ec2:DeleteVolume", error("InvalidSnapshot.NotFound"))
    assert aws.remove().exits(3).ids("failed") == {volume}
    assert aws.count("ec2:DeleteVolume") == 1


@pytest.mark.tier("default")
def test_a_reply_of_gone_is_not_believed_over_the_last_look(aws, make):
    make.volume(OWNED)
    aws.on("ec2:DeleteVolume", error("InvalidVolume.NotFound"))
    assert aws.remove("--timeout", "10s").exits(3).json["result"] == "incomplete"


@pytest.mark.parametrize("code", ["AuthFailure", "InvalidNetworkInterfaceID.NotFound", "InvalidIPAddress.InUse"])
def test_an_address_that_a_nat_gateway_still_holds_is_released_later(aws, make, code):
    address = make.address(OWNED)
    aws.on("ec2:ReleaseAddress", error(code), times=1)
    assert aws.remove().exits(0).ids("deleted") == {address}
    assert aws.count("ec2:ReleaseAddress") == 2


def test_a_failure_inside_a_successful_reply_counts(aws, make):
    endpoint = make.endpoint(make.vpc(), OWNED)
    item = "<unsuccessful><item><error><code>OperationNotPermitted</code></error></item></unsuccessful>"
    aws.on("ec2:DeleteVpcEndpoints", reply(item))
    assert aws.remove().exits(3).ids("failed") == {endpoint}


def test_one_vanished_instance_does_not_stop_its_batch(aws, make):
    _, subnet = make.network()
    nodes = {make.instance(subnet, OWNED) for _ in range(3)}
    aws.on("ec2:TerminateInstances", error("InvalidInstanceID.NotFound"), when=lambda c: "InstanceId.2" in c.text)
    assert nodes <= aws.remove().exits(0).ids("deleted")
    assert aws.count("ec2:TerminateInstances") == 5


def test_a_list_is_retried_by_the_page_and_an_empty_page_does_not_end_it(aws, make):
    volume = make.volume(OWNED)
    second = lambda call: call.params.get("NextToken") == "2"  # noqa: E731
    aws.on("ec2:DescribeVolumes", reply("<nextToken>2</nextToken>"), times=1)
    aws.on("ec2:DescribeVolumes", error("Unavailable", status=503), times=1, when=second)
    assert aws.remove("--dry-run").exits(0).ids("would-delete") == {volume}
    assert [second(call) for call in aws.calls if call.action == "ec2:DescribeVolumes"] == [False, True, True]


def test_a_groups_interfaces_are_detached_then_deleted_then_the_groups_go(aws, make):
    vpc, subnet = make.network()
    group, host = make.group(vpc), make.instance(subnet)
    interface, controllers = make.interface(subnet, [group], host=host), make.group(vpc, CONTROLLER)
    make.rule(group, controllers)
    aws.on("ec2:DetachNetworkInterface", error("InvalidAttachmentID.NotFound"), after=True)
    aws.on("ec2:DeleteNetworkInterface", error("InvalidNetworkInterfaceID.NotFound"), after=True)
    aws.on(
        "ec2:DeleteNetworkInterface",
        error("InvalidParameterValue", "Interface is currently in use."),
        times=1,
        when=lambda call: not call.is_dry,
    )
    result = aws.run("security-group", "--id", group, "--cluster", EKS_ARN, "-yq", env={"AWS_REGION": "eu-west-1"})
    assert result.exits(0).err == ""
    assert (aws.count("ec2:DetachNetworkInterface"), aws.count("ec2:DeleteNetworkInterface")) == (1, 2)
    assert aws.order("ec2:DetachNetworkInterface", "ec2:DeleteNetworkInterface")
    assert make.living() & {group, interface, controllers, host} == {host}


def test_the_controllers_groups_go_even_when_the_first_group_is_already_gone(aws, make):
    vpc = make.vpc()
    ours, theirs = make.group(vpc, CONTROLLER), make.group(vpc, {"elbv2.k8s.aws/cluster": "x-2"})
    aws.run("security-group", "--id", "sg-0123456789abcdef0", "--cluster", EKS_ARN, "-y").exits(0)
    assert make.living() & {ours, theirs} == {theirs}
    assert aws.count("ec2:DeleteSecurityGroup") == 1


@pytest.mark.parametrize("holder", ["primary", "managed"])
def test_a_primary_or_managed_interface_is_named_and_never_forced(aws, make, holder):
    vpc, subnet = make.network()
    group = make.group(vpc)
    make.interface(subnet, [group])
    if holder == "primary":
        make.instance(subnet, groups=[group])
    else:
        make.managed_interface(subnet, [group], "RDSNetworkInterface")
    result = aws.run("security-group", "--id", group, "-y", "-o", "json").exits(3)
    assert any(it.startswith("eni-") for it in result.about(group)["blocked_by"])
    assert aws.changes == []
