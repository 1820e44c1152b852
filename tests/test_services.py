"""How EKS, IAM, DNS and stacks hang together."""

import pytest
from moto.cloudformation.models import cloudformation_backends

from support.answers import error, reply
from support.aws import ACCOUNT, REGION
from support.makers import ANYTHING, KEEP, LOOK_ALIKE, OWNED, SHARED, Maker, pairs

EKS = f"arn:aws:eks:{REGION}:{ACCOUNT}"


def test_eks_children_go_first_and_the_log_group_last(aws, make):
    vpc, subnet = make.network()
    role = make.role(OWNED)
    cluster, neighbour = make.control_plane("x", vpc, subnet, role=role), make.control_plane("x-2", vpc, subnet)
    make.eks.create_nodegroup(clusterName="x", nodegroupName="nodes", subnets=[subnet], nodeRole=role)
    for name in "ab":
        make.eks.create_fargate_profile(
            clusterName="x", fargateProfileName=name, podExecutionRoleArn=role, selectors=[{"namespace": name}]
        )
    for it in (cluster, neighbour):
        make.provider(it.identity["oidc"]["issuer"])
        make.logs.create_log_group(logGroupName=f"/aws/eks/{it.name}/cluster")
    aws.on("eks:DeleteCluster", error("ResourceInUseException", "Cluster is being created", 409), times=1)

    aws.remove("--data", "delete").exits(0)

    for child in ("eks:DeleteNodegroup", "eks:DeleteFargateProfile", "iam:DeleteOpenIDConnectProvider"):
        assert aws.order(child, "eks:DeleteCluster", "logs:DeleteLogGroup")
    assert aws.order("eks:DeleteCluster", "iam:DeleteRole")
    profiles = [call.action for call in aws.calls if "/fargate-profiles/" in call.text]
    first = profiles.index("eks:DeleteFargateProfile")
    assert profiles[first + 1] == "eks:DescribeFargateProfile", "the second waits until the first is seen gone"
    assert make.eks.list_clusters()["clusters"] == ["x-2"]
    assert [it["logGroupName"] for it in make.logs.describe_log_groups()["logGroups"]] == ["/aws/eks/x-2/cluster"]
    assert len(make.iam.list_open_id_connect_providers()["OpenIDConnectProviderList"]) == 1


def test_add_ons_access_entries_pod_identities_and_capabilities(aws, make):
    make.control_plane("x", *make.network())
    answers = {
        "ListAddons": {"addons": ["cni"]},
        "DescribeAddon": {"addon": {"addonArn": f"{EKS}:addon/x/cni/1"}},
        "ListAccessEntries": {"accessEntries": ["admin"]},
        "DescribeAccessEntry": {"accessEntry": {"accessEntryArn": f"{EKS}:access-entry/x/role/1/admin/2"}},
        "ListPodIdentityAssociations": {"associations": [{"associationId": "a-1"}]},
        "DescribePodIdentityAssociation": {"association": {"associationArn": f"{EKS}:podidentityassociation/x/a-1"}},
        "ListCapabilities": {"capabilities": [{"capabilityName": "argo"}]},
        "DescribeCapability": {"capability": {"arn": f"{EKS}:capability/x/argocd/argo/1"}},
        "DeleteCapability": {},
    }
    for action, answer in answers.items():
        aws.on(f"eks:{action}", reply(answer))
    aws.on(
        "eks:DescribeCapability", error("ResourceNotFoundException"), when=lambda _: aws.count("eks:DeleteCapability")
    )
    deleted = aws.remove().exits(0).kinds("deleted")
    assert deleted == {"eks-cluster", "eks-addon", "eks-access-entry", "eks-pod-identity", "eks-capability"}
    assert [call.action for call in aws.changes] == ["eks:DeleteCapability", "eks:DeleteCluster"]


def test_auto_modes_instances_are_seen_and_left_to_their_cluster(aws, make):
    vpc, subnet = make.network()
    make.control_plane("x", vpc, subnet)
    tags = "<tagSet><item><key>eks:eks-cluster-name</key><value>x</value></item></tagSet>"
    node = f"<instanceId>i-0a</instanceId><vpcId>{vpc}</vpcId><operator><managed>true</managed></operator>{tags}"
    aws.on(
        "ec2:DescribeInstances",
        reply(f"<reservationSet><item><instancesSet><item>{node}</item></instancesSet></item></reservationSet>"),
        when=lambda call: call.params.get("IncludeManagedResources") and not aws.count("eks:DeleteCluster"),
    )
    assert "i-0a" in aws.remove().exits(0).ids("deleted")
    assert aws.count("ec2:TerminateInstances") == 0


@pytest.mark.parametrize("guard", ["keep", "protection"])
def test_keep_or_protection_on_the_control_plane_refuses_the_whole_run(aws, make, guard):
    vpc, subnet = make.network(OWNED)
    cluster = make.control_plane("x", vpc, subnet, KEEP if guard == "keep" else {})
    make.instance(subnet, OWNED), make.volume(OWNED), make.role(OWNED)
    if guard == "protection":
        described = {"cluster": {"name": "x", "arn": cluster.arn, "deletionProtection": True}}
        aws.on("eks:DescribeCluster", reply(described))
    for words in ([], ["--only", "ec2"], ["--controller-leftovers"]):
        make.managed_interface(subnet, [], "Amazon EKS x")
        aws.remove(*words).exits(3)
    assert aws.changes == []


def test_the_users_own_profile_role_and_key_pair_stay_and_are_listed(aws, make):
    profile = make.profile(role := make.role())
    pair = make.ec2.create_key_pair(KeyName="mine", KeyType="ed25519")["KeyPairId"]
    make.instance(make.network()[1], OWNED, KeyName="mine", IamInstanceProfile={"Arn": profile})
    assert {profile, role, pair} <= aws.remove("--dry-run").related
    assert {profile, role, pair} <= aws.remove().exits(0).related
    assert {profile, role} <= make.living() and make.ec2.describe_key_pairs()["KeyPairs"]


def test_a_role_leaves_a_foreign_profile_and_policy_behind(aws, make):
    role, policy = make.role(OWNED, "node"), make.policy()
    profile = make.profile(role)
    make.iam.attach_role_policy(RoleName="node", PolicyArn=policy)
    make.iam.put_role_policy(RoleName="node", PolicyName="inline", PolicyDocument=ANYTHING)
    assert aws.remove().exits(0).ids("deleted") == {role}
    assert profile in make.living() and make.iam.get_policy(PolicyArn=policy)


def test_iam_that_a_stranger_uses_is_blocked(aws, make):
    role, policy = make.role(OWNED), make.policy(OWNED)
    make.instance(make.network()[1], IamInstanceProfile={"Arn": make.profile(role)})
    make.iam.attach_role_policy(RoleName=make.role().rpartition("/")[2], PolicyArn=policy)
    assert aws.remove().exits(3).ids("blocked") == {role, policy}
    assert aws.changes == []


def test_a_namesake_in_another_region_blocks_global_resources(aws, make):
    role, zone, volume = make.role(OWNED), make.zone("x.example.com", OWNED), make.volume(OWNED)
    make.record(zone, "a.x.example.com", "192.0.2.1")
    Maker(aws, "eu-west-1").vpc(OWNED)
    blocked = aws.remove().exits(3)
    assert blocked.ids("deleted") == {volume} and "eu-west-1" in blocked.about(role)["reason"]


def test_a_borrowed_role_and_zone_lose_only_our_mark(aws, make):
    make.role({**SHARED, "team": "a"}, "lent")
    zone = make.zone("example.com", {**SHARED, "team": "a"})
    aws.remove().exits(0)
    assert make.iam.list_role_tags(RoleName="lent")["Tags"] == pairs({"team": "a"})
    tags = make.route53.list_tags_for_resource(ResourceType="hostedzone", ResourceId=zone)["ResourceTagSet"]["Tags"]
    assert tags == pairs({"team": "a"})


def test_one_strangers_unreadable_tags_are_a_warning(aws, make):
    stranger, _ = make.bucket(), make.bucket(LOOK_ALIKE)
    aws.on("s3:GetBucketTagging", error("AccessDenied", status=403), when=lambda call: stranger in call.text)
    aws.remove().exits(1)  # It is so new that the tag search may not show its tags yet.
    make.age()
    assert f"warning: could not read the tags of bucket {stranger}" in aws.remove().exits(0).err


def test_a_record_needs_evidence_and_goes_before_it(aws, make):
    vpc, subnet = make.network()
    make.balancer(subnet, OWNED)
    host = make.elbv2.describe_load_balancers()["LoadBalancers"][0]["DNSName"]
    private = make.backend.get_instance(make.instance(subnet, OWNED)).private_ip_address
    zone, inside, elsewhere = (
        make.zone("example.com"),
        make.zone("in.test", vpc=vpc),
        make.zone("out.test", vpc=make.vpc()),
    )
    heritage = '"heritage=external-dns,external-dns/owner={},external-dns/resource=service/a"'
    make.record(zone, "api.x.example.com", "192.0.2.1")
    make.record(zone, "mixed.x.example.com", private, "192.0.2.1")
    make.record(zone, "printer.example.com", private)
    make.record(zone, "theirs.example.com", "192.0.2.2")
    make.record(zone, "a-theirs.example.com", heritage.format("x-2"), kind="TXT")
    make.record(elsewhere, "db.out.test", private)
    staying = make.records(zone)
    make.record(zone, "web.example.com", alias=f"dualstack.{host.upper()}.")
    make.record(zone, "www.example.com", host, kind="CNAME")
    make.record(zone, "node.x.example.com", private)
    make.record(zone, "app.example.com", "192.0.2.3")
    make.record(zone, "a-app.example.com", heritage.format("x"), kind="TXT")
    make.record(inside, "node.in.test", private)

    aws.remove().exits(0)

    assert (make.records(zone), make.records(inside), make.records(elsewhere)) == (staying, set(), {"A db.out.test"})
    changes = [call.text for call in aws.changes]
    place = lambda word: next(n for n, text in enumerate(changes) if word in text)  # noqa: E731
    assert place("web.example") < place("DeleteLoadBalancer") and place("node.x") < place("TerminateInstances")
    assert place(">app.example") < place("a-app.example")


def test_a_record_that_changes_after_the_look_is_judged_again(aws, make):
    make.balancer(make.network()[1], OWNED)
    zone = make.zone("example.com")
    make.record(zone, "web.example.com", alias=make.elbv2.describe_load_balancers()["LoadBalancers"][0]["DNSName"])
    repoint = lambda _: make.record(zone, "web.example.com", "192.0.2.1")  # noqa: E731
    aws.on("route53:ListResourceRecordSets", repoint, times=1, when=lambda call: "name=" in call.text)
    aws.remove().exits(0)
    assert make.records(zone) == {"A web.example.com"}


NETWORK = {
    "Vpc": {"Type": "AWS::EC2::VPC", "Properties": {"CidrBlock": "10.0.0.0/16"}},
    "Queue": {"Type": "AWS::SQS::Queue", "Properties": {"QueueName": "member"}},
}


def member(make, stack, name):
    found = make.cloudformation.describe_stack_resource(StackName=stack, LogicalResourceId=name)
    return found["StackResourceDetail"]["PhysicalResourceId"]


def test_a_stack_goes_as_a_stack_after_its_strays_and_before_its_role(aws, make):
    stack = make.stack("network", NETWORK, OWNED, RoleARN=make.role(OWNED))
    make.group(vpc := member(make, stack, "Vpc"))
    assert vpc in aws.remove().exits(0).ids("deleted")
    assert aws.order("ec2:DeleteSecurityGroup", "cloudformation:DeleteStack", "iam:DeleteRole")
    assert aws.count("ec2:DeleteVpc") == aws.count("sqs:DeleteQueue") == 0


def test_a_member_that_must_stay_keeps_its_stack_and_the_others_go_singly(aws, make):
    stack = make.stack("network", NETWORK, OWNED)
    make.sqs.tag_queue(QueueUrl=make.sqs.get_queue_url(QueueName="member")["QueueUrl"], Tags=KEEP)
    result = aws.remove().exits(0)
    assert result.kinds("kept") == {"stack", "queue"} and member(make, stack, "Vpc") in result.ids("deleted")
    assert aws.count("cloudformation:DeleteStack") == 0


@pytest.mark.tier("default")
@pytest.mark.parametrize(("failures", "code"), [(1, 0), (99, 3)])
def test_a_stack_whose_delete_fails_later_is_cleared_and_retried(aws, make, failures, code):
    stack = make.stack("network", NETWORK, OWNED)

    def fail_later(call):
        cloudformation_backends[ACCOUNT][REGION].stacks[stack].status = "DELETE_FAILED"
        return reply("")(call)

    aws.on("cloudformation:DeleteStack", fail_later, times=failures)
    aws.teach(
        "cloudformation:DeleteStack",
        lambda _: cloudformation_backends[ACCOUNT][REGION].stacks.pop(stack) and reply("")(_),
        when=lambda _: aws.count("cloudformation:DeleteStack") > failures,
    )
    result = aws.remove("--timeout", "20s" if code else "2m").exits(code)
    assert (result.about(stack)["outcome"] == "deleted") == (code == 0)
    assert aws.count("ec2:DeleteVpc") == 1 and aws.count("cloudformation:DeleteStack") >= 2


def test_only_eksctls_own_termination_protection_is_lifted(aws, make):
    queue = {"Queue": {"Type": "AWS::SQS::Queue"}}
    guarded = make.stack("guarded", queue, OWNED, EnableTerminationProtection=True)
    routine, by_hand = (
        make.stack(
            f"eksctl-x-{version.replace('.', '-')}",
            queue,
            {"alpha.eksctl.io/cluster-name": "x", "alpha.eksctl.io/eksctl-version": version},
            EnableTerminationProtection=True,
        )
        for version in ("0.218.0", "0.190.0")
    )
    assert "It lifts the deletion protection of 1 stack." in aws.run("cluster", "x", "--dry-run").exits(0).out
    result = aws.remove().exits(3)
    assert result.about(by_hand)["outcome"] == "blocked"
    assert (result.about(guarded)["outcome"], result.about(routine)["outcome"]) == ("blocked", "deleted")


def test_a_marked_resource_of_an_unknown_kind_is_exit_3_and_a_known_kinds_ghost_is_not(aws, make):
    ghost = {"ResourceARN": f"arn:aws:ec2:{REGION}:{ACCOUNT}:volume/vol-0a", "Tags": pairs(OWNED)}
    table = {"ResourceARN": f"arn:aws:dynamodb:{REGION}:{ACCOUNT}:table/locks", "Tags": pairs(OWNED)}
    unfiltered = lambda call: "ResourceTypeFilters" not in call.params  # noqa: E731
    aws.on("tag:GetResources", reply({"ResourceTagMappingList": [ghost]}), when=unfiltered)
    aws.remove().exits(0)
    aws.on("tag:GetResources", reply({"ResourceTagMappingList": [ghost, table]}), when=unfiltered)
    assert aws.remove().exits(3).ids("blocked") == {table["ResourceARN"]}
    assert aws.changes == []
