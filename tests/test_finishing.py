"""A cluster goes with one command, or with the one that it prints. The `aws` fixture runs each printed command."""

import shlex

import pytest
from moto.cloudformation.models import cloudformation_backends

from support.answers import error, reply, result
from support.aws import ACCOUNT
from support.makers import OWNED, Maker, owned

CAPA = "sigs.k8s.io/cluster-api-provider-aws/cluster/"


def follow(aws, report):
    command = report.next_commands[0]
    return aws.run(*shlex.split(command)[1:], "-yq", "-o", "json", "--settle", "0s")


def test_the_network_stays_in_sight_after_the_cluster_has_gone(aws, make):
    vpc, subnet = make.network({"Name": "x"})
    make.gateway(vpc)
    nat = make.nat(subnet, make.address({"Name": "x-a"}))
    make.control_plane("x", vpc, subnet)
    first = aws.remove("--data", "keep").exits(0)
    assert first.next_commands == ["teardown cluster x --with-related --data keep --region us-west-2"]
    assert first.json["related_hint"] == first.next_commands[0] and make.tags_of(vpc)["teardown:related"] == "x"
    (listed,) = aws.run("list", "-o", "json").exits(0).json["clusters"]
    assert listed["cluster"] == "x" and listed["total_monthly_usd"] > 30
    aws.remove().exits(0)
    assert nat in make.living()
    follow(aws, first).exits(0)
    assert not {vpc, nat} & make.living() and aws.run("list", "-o", "json").json["clusters"] == []


def test_a_printed_command_carries_the_way_into_the_account(aws, make):
    role, there = "arn:aws:iam::111111111111:role/sweep", Maker(aws, "eu-west-1", "111111111111")
    there.instance(there.network({"Name": "x"})[1], OWNED)
    flags = ["--region", "eu-west-1", "--role-arn", role, "--skip", "kms"]
    (command,) = aws.remove("--snapshot-volumes", *flags).exits(0).next_commands
    assert command == " ".join(["teardown cluster x --with-related --snapshot-volumes", *flags])


def test_cluster_api_s_second_name_is_in_next(aws, make):
    vpc = make.vpc({CAPA + "capi": "owned"})
    both = {CAPA + "capi": "owned", **owned("default_capi")}
    make.control_plane("default_capi", vpc, make.subnet(vpc, both), both)
    first = aws.remove(cluster="default_capi").exits(3)
    assert "--id default_capi --id capi" in first.next_commands[0]
    follow(aws, first).exits(0)
    assert vpc not in make.living()


def test_a_vpc_that_is_named_alone_suggests_its_contents(aws, make):
    vpc, _ = make.network()
    follow(aws, aws.run("resource", vpc, "-yq").exits(3)).exits(0)
    assert vpc not in make.living()


def members(*all_members):
    keys = ["LogicalResourceId", "PhysicalResourceId", "ResourceType", "ResourceStatus"]
    xml = ("".join(f"<{k}>{v}</{k}>" for k, v in zip(keys, member, strict=True)) for member in all_members)
    return result(f"<StackResourceSummaries><member>{'</member><member>'.join(xml)}</member></StackResourceSummaries>")


def cdk_cluster(aws, make):
    """Returns the stack, a group of it, and the log group that its function has made."""
    vpc, subnet = make.network()
    stack = make.stack("Platform", {"Q": {"Type": "AWS::SQS::Queue", "Properties": {"QueueName": "q"}}})
    group = make.group(vpc, {"aws:cloudformation:stack-id": stack})
    make.control_plane("x", vpc, subnet).resources_vpc_config["securityGroupIds"] = [group]
    made = [("C", "x", "Custom::AWSCDK-EKS-Cluster"), ("G", group, "AWS::EC2::SecurityGroup")]
    made.append(("F", "handler", "AWS::Lambda::Function"))
    aws.on("cloudformation:ListStackResources", members(*[(*it, "CREATE_COMPLETE") for it in made]))

    def delete_members(_):
        make.eks.delete_cluster(name="x")
        make.ec2.delete_security_group(GroupId=group)

    aws.teach("cloudformation:DeleteStack", delete_members)
    return stack, group, make.log_group(name="/aws/lambda/handler")


def test_a_control_plane_that_cdk_made_goes_only_with_its_stack(aws, make):
    *_, logs = cdk_cluster(aws, make)
    first = aws.remove("--data", "delete").exits(3)
    assert not aws.changes and "--with-related" in first.next_commands[0] and "stack/" not in f"{first.next_commands}"
    follow(aws, first).exits(0)
    assert not make.stacks() and aws.count("eks:DeleteCluster") == 0 and logs not in make.everything()


def test_data_that_a_related_stack_leaves_is_exit_3_and_a_later_run_can_delete_it(aws, make):
    *_, logs = cdk_cluster(aws, make)
    aws.remove("--with-related").exits(3)
    aws.remove("--data", "delete").exits(0)
    assert not make.stacks() and logs in make.everything()
    aws.remove("--with-related", "--data", "delete").exits(0)
    assert logs not in make.everything()


def test_a_blocked_stack_with_custom_resources_loses_no_member(aws, make):
    stack, group, _ = cdk_cluster(aws, make)
    make.instance(make.subnet(make.backend.get_security_group_from_id(group).vpc_id), groups=[group])
    aws.run("resource", stack, "-yq", "--settle", "0s").exits(3)
    assert not aws.changes


def test_data_that_a_named_stack_leaves_is_exit_3_with_its_own_command(aws, make):
    stack, _, logs = cdk_cluster(aws, make)
    report = aws.run("resource", stack, "-yq", "--settle", "0s").exits(3)
    assert "teardown resource arn:aws:logs:" in report.out and logs in make.everything() and not make.stacks()


def test_the_address_that_a_deleted_nat_gateway_leaves_is_named(aws, make):
    (vpc, subnet), address = make.network(), make.address()
    make.nat(subnet, address)
    assert f"teardown resource {address}" in aws.run("vpc", vpc, "-yq", "--settle", "0s").exits(0).out
    assert address in make.living()


def test_neither_a_bastion_nor_a_longer_named_cluster_s_machine_is_taken_for_a_node(aws, make):
    _, subnet = make.network(owned("x-2"))
    (
        make.instance(subnet, {"Name": "kubernetes-x-2-master-0"}),
        make.instance(subnet, {"Name": "kubernetes-x-bastion-0"}),
    )
    assert "still runs" not in aws.remove().exits(0).out


def test_a_stack_that_failed_on_a_dead_custom_resource_is_finished_by_retaining_it(aws, make):
    stack = make.stack("x", {"Q": {"Type": "AWS::SQS::Queue", "Properties": {"QueueName": "q"}}})
    cloudformation_backends[ACCOUNT]["us-west-2"].stacks[stack].status = "DELETE_FAILED"
    dead = ("Manifest", "id", "Custom::AWSCDK-EKS-KubernetesResource", "DELETE_FAILED")
    aws.on("cloudformation:ListStackResources", members(dead))
    done = aws.run("resource", "x", "-yq", "--settle", "0s").exits(0)
    assert "Manifest" in done.err and aws.count("cloudformation:DeleteStack", "RetainResources") == 1


def test_the_tags_of_kubespray_kubermatic_hypershift_and_rosa_are_ownership(aws, make):
    subnet, made = make.network()[1], set()
    for tags in [
        {"kubernetes.io/cluster/x": "member"},
        {"system/cluster": "x", "kubernetes.io/cluster/x": ""},
        {"hypershift.openshift.io/infra-id": "x"},
        {"rosa_cluster_id": "x"},
    ]:
        made |= {make.instance(subnet, tags), make.role(tags)}
    aws.remove().exits(0)
    assert not made & make.living()


def test_pulumi_s_roles_have_the_stem_of_the_cluster_s_name(aws, make):
    role = make.role(name="shop-eksRole-role-1a2b3c4")
    make.control_plane("shop-eksCluster-9f8e7d6", *make.network(), role=role)
    follow(aws, aws.remove(cluster="shop-eksCluster-9f8e7d6").exits(0)).exits(0)
    assert role not in make.living()


def test_untagged_nodes_that_still_run_are_exit_3_and_keep_the_subnet_s_tag(aws, make):
    _, subnet = make.network(owned(value="shared"))
    nodes = {make.instance(subnet, {"Name": f"x-{name}"}) for name in ("controller-0", "worker-0")}
    make.instance(subnet, {"Name": "x-jenkins"})
    assert aws.remove().exits(3).ids("blocked") == nodes and not aws.changes


def test_nothing_found_names_the_region_in_which_the_cluster_lives(aws, make):
    Maker(aws, "eu-west-1").cluster("x")
    assert "teardown cluster x --dry-run --region eu-west-1" in aws.run("cluster", "x", "-y").exits(0).out


def fsx_in(aws, make, vpc, subnet, group, tags):
    system, text = "fs-0a1b2c3d4e5f60718", "[Do not detach or untag] Amazon FSx network interface for "
    interface = make.managed_interface(subnet, [group], text + system)
    fields = {"FileSystemId": system, "VpcId": vpc, "NetworkInterfaceIds": [interface], "Lifecycle": "AVAILABLE"}
    systems = [{**fields, "Tags": [{"Key": key, "Value": value} for key, value in tags.items()]}]

    def delete(call):
        systems.clear()
        del make.backend.enis[interface]
        return reply({})(call)

    aws.on("fsx:DescribeFileSystems", lambda call: reply({"FileSystems": systems})(call))
    aws.on("fsx:DeleteFileSystem", delete)
    return systems


def test_the_fsx_driver_s_file_system_is_data_and_a_hand_made_one_is_someone_else_s(aws, make):
    vpc, subnet = make.network(OWNED)
    group = make.group(vpc, OWNED)
    systems = fsx_in(aws, make, vpc, subnet, group, {})
    assert aws.remove("--data", "delete").exits(3).json["decisions"] == [] and systems
    systems[0]["Tags"] = [{"Key": "CSIVolumeName", "Value": "pvc-1"}]
    assert aws.remove().exits(3) and systems
    aws.remove("--data", "delete").exits(0)
    assert not systems and vpc not in make.living()


def test_a_vpc_link_ends_the_wait_and_is_named_with_its_command(aws, make):
    balancer = make.balancer(make.network()[1], OWNED)
    aws.on("elasticloadbalancing:DeleteLoadBalancer", error("ResourceInUse", "associated with another service"))
    aws.on("apigateway:GetVpcLinks", reply({"item": [{"id": "ab12cd", "targetArns": [balancer]}]}))
    assert "aws apigateway delete-vpc-link --vpc-link-id ab12cd" in aws.remove().exits(3).about(balancer)["reason"]


@pytest.mark.tier("default")
def test_a_refusal_that_goes_on_shows_aws_s_reason_in_the_progress(aws, make):
    make.vpc(OWNED)
    aws.on("ec2:DeleteVpc", error("DependencyViolation", "has a hidden holder"), times=6)
    assert "AWS keeps refusing to delete vpc" in aws.run("cluster", "x", "-y", "--settle", "0s").exits(0).err


def test_a_lambda_function_that_still_exists_ends_the_wait(aws, make):
    vpc, subnet = make.network(OWNED)
    interface = make.managed_interface(subnet, [make.group(vpc)], "AWS Lambda VPC ENI-resize")
    aws.on("lambda:GetFunctionConfiguration", reply({"VpcConfig": {"SubnetIds": [subnet]}}))
    report = aws.remove().exits(3)
    assert "aws lambda delete-function --function-name resize" in report.about(interface)["hint"]
    assert not report.json["errors"]


def test_a_prometheus_scraper_is_named_with_its_command(aws, make):
    vpc, subnet = make.network()
    make.control_plane("x", vpc, subnet)
    make.tag(make.managed_interface(subnet, [make.group(vpc)], "scraper"), {"AMPAgentlessScraper": ""})
    source = {"eksConfiguration": {"clusterArn": f"arn:aws:eks:us-west-2:{ACCOUNT}:cluster/x", "subnetIds": [subnet]}}
    scraper = {"scraperId": "s-1", "arn": f"arn:aws:aps:us-west-2:{ACCOUNT}:scraper/s-1", "source": source}
    aws.on("aps:ListScrapers", reply({"scrapers": [scraper]}))
    assert "aws amp delete-scraper --scraper-id s-1 --region us-west-2" in aws.run("cluster", "x", "--dry-run").out


def test_what_the_ack_capability_tagged_is_named_with_its_command_and_stays(aws, make):
    table = f"arn:aws:dynamodb:us-west-2:{ACCOUNT}:table/orders"
    tags = [{"Key": "eks:eks-capability-arn", "Value": f"arn:aws:eks:us-west-2:{ACCOUNT}:capability/x/ack/main/1"}]
    aws.on("tag:GetResources", reply({"ResourceTagMappingList": [{"ResourceARN": table, "Tags": tags}]}))
    assert f"aws dynamodb delete-table --table-name {table}" in aws.run("cluster", "x", "-y").exits(0).out
    assert "aws dynamodb delete-table" in aws.run("resource", table, "-y").exits(3).out


def test_controller_leftovers_takes_a_dead_node_s_interface_in_the_cluster_s_group(aws, make):
    vpc, subnet = make.network()
    group = make.group(vpc, OWNED)
    dead = make.interface(subnet, [group], {"node.k8s.amazonaws.com/instance_id": "i-0000000000000dead"})
    aws.remove("--controller-leftovers").exits(0)
    assert {group, dead} & make.living() == {group}


@pytest.mark.tier("default")
def test_each_id_and_name_of_a_report_is_accepted_by_explain_and_resource(aws, make):
    zone = make.zone("example.test")
    make.record(zone, "api.example.test", make.host(make.balancer(make.network()[1], OWNED)), kind="CNAME")
    make.stack("addons", {"Q": {"Type": "AWS::SQS::Queue", "Properties": {"QueueName": "q"}}}, OWNED)
    make.role(OWNED), make.file_system(OWNED)
    plan = aws.remove("--dry-run", "--data", "delete").exits(0).json["resources"]
    for resource in plan:
        for word in {resource["id"], resource["name"] or resource["id"]}:
            assert aws.run("explain", word, "-o", "json").exits(0).json["resources"][0]["id"] == resource["id"]
            assert resource["id"] in aws.run("resource", word, "--dry-run", "-o", "json").exits(0).out


def test_a_member_that_only_its_stack_lists_is_explained_and_never_stands_for_the_stack(aws, make):
    stack = make.stack("addons", {"Q": {"Type": "AWS::SQS::Queue", "Properties": {"QueueName": "q"}}}, OWNED)
    aws.on("cloudformation:ListStackResources", members(("D", "orders", "AWS::RDS::DBInstance", "CREATE_COMPLETE")))
    plan = aws.remove("--dry-run", "--data", "delete").exits(0).json["resources"]
    (member,) = [it["id"] for it in plan if it["kind"] == "other"]
    for flags in [(), ("--cluster", "x")]:
        assert f"{member} belongs to cluster x" in " ".join(aws.run("explain", member, *flags).exits(0).out.split())
    assert stack in aws.run("resource", member, "-y").exits(2).err
    aws.run("resource", "RDS::DBInstance/another", "-y").exits(2)
    assert not aws.changes


def test_a_name_that_means_two_resources_or_none_is_refused(aws, make):
    role, queue = make.role(name="shop"), make.queue(name="shop")
    assert role in aws.run("resource", "shop", "-y").exits(2).err
    aws.run("resource", "no-such-thing", "-y").exits(2)
    assert {role, queue} <= make.everything()


def test_explain_tells_who_is_behind_a_blocker(aws, make):
    vpc, subnet = make.network(OWNED)
    server = make.instance(subnet, {"Name": "jenkins", "owner": "platform"})
    database = make.managed_interface(subnet, [make.group(vpc)], "RDSNetworkInterface")
    told = aws.run("explain", server).exits(0).out
    assert all(part in told for part in ("jenkins", "owner platform", " old", "a month", subnet)), told
    assert "RDS database" in aws.run("explain", database).exits(0).out


def test_a_secondary_interface_on_someone_s_host_is_offered_for_detaching_and_not_the_host(aws, make):
    vpc, subnet = make.network()
    group, host = make.group(vpc, OWNED), make.instance(subnet)
    make.interface(subnet, [group], host=host)
    report = aws.run("verify", "x").exits(3).out
    assert "`security-group` detaches it" in report and host not in "".join(report.partition("Decisions")[2:])
