"""One cluster for each tool, tagged and named as that tool does, beside a neighbour that it also made."""

import pytest

from support.makers import owned, pairs

CAPA = "sigs.k8s.io/cluster-api-provider-aws/cluster/"


def eksctl(m, name):
    tags = {"alpha.eksctl.io/cluster-name": name, "eksctl.cluster.k8s.io/v1alpha1/cluster-name": name}
    tags["alpha.eksctl.io/eksctl-version"] = "0.218.0"
    members = {
        "VPC": {"Type": "AWS::EC2::VPC", "Properties": {"CidrBlock": "10.0.0.0/16"}},
        "ServiceRole": {"Type": "AWS::IAM::Role", "Properties": {"AssumeRolePolicyDocument": {}}},
    }
    stack = m.stack(f"eksctl-{name}-cluster", members, tags, EnableTerminationProtection=True)
    found = m.cloudformation.describe_stack_resource(StackName=stack, LogicalResourceId="VPC")
    vpc = m.tag(found["StackResourceDetail"]["PhysicalResourceId"], tags)
    subnet = m.subnet(vpc, {**tags, **owned(name, ""), "karpenter.sh/discovery": name})
    cluster = m.control_plane(name, vpc, subnet, tags)
    m.provider(cluster.identity["oidc"]["issuer"], tags)
    group = m.group(vpc, {"aws:eks:cluster-name": name, **owned(name)}, f"eks-cluster-sg-{name}-1")
    m.scaling_group(subnet, {**tags, **owned(name), f"k8s.io/cluster-autoscaler/{name}": "owned"})
    m.interface(subnet, [group])


def kops(m, name):
    tags = {**owned(name), "KubernetesCluster": name}
    vpc, subnet = m.network(tags)
    m.table(vpc, subnet, m.gateway(vpc, tags), tags)
    m.scaling_group(subnet, tags)
    m.volume({**tags, "k8s.io/etcd/main": "a/a", "k8s.io/role/control-plane": "1"})
    m.profile(m.role(tags, f"masters.{name}"), tags)
    m.classic(subnet, tags, [m.group(vpc, tags, f"api-elb.{name}")])
    m.sqs.create_queue(QueueName=name.replace(".", "-") + "-nth", tags=tags)


def cluster_api(m, name):
    tags = {CAPA + name: "owned"}
    vpc = m.vpc(tags)
    subnet = m.subnet(vpc, {**tags, **owned(name, "shared"), "kubernetes.io/role/elb": "1"})
    m.table(vpc, subnet, m.nat(subnet, m.address(tags), tags), tags)
    m.instance(subnet, {**tags, **owned(name)}, [m.group(vpc, tags, f"{name}-node")])
    m.balancer(subnet, tags, forwards_to=m.target_group(vpc, tags))
    m.secretsmanager.create_secret(Name=f"aws.cluster.x-k8s.io/{name}", SecretString="1", Tags=pairs(tags))


def openshift(m, name):
    tags = {**owned(name), "openshiftClusterID": f"uuid-of-{name}"}
    vpc, subnet = m.network(tags)
    m.endpoint(vpc)
    profile = m.profile(m.role(tags, f"{name}-master-role"), tags)
    m.instance(subnet, tags, IamInstanceProfile={"Arn": profile})
    m.iam.create_user(UserName=f"{name}-openshift-image-registry", Tags=pairs(tags))
    m.record(m.zone(f"{name}.example.com", tags, vpc), f"api-int.{name}.example.com", "10.0.0.5")
    m.bucket(tags)


def gardener(m, name):
    vpc = m.vpc({"Name": f"user's VPC for {name}"})
    subnet = m.subnet(vpc, owned(name, "1"))
    m.instance(subnet, {**owned(name, "1"), "kubernetes.io/role/node": "1"}, [m.group(vpc, owned(name))])
    m.tag(m.ec2.create_key_pair(KeyName=f"{name}-ssh-publickey", KeyType="ed25519")["KeyPairId"], owned(name))
    return {vpc}


def holodeck(m, name):
    tags = {"Project": "holodeck", "Name": name, "Environment": "cicd", "GitHubRunId": "", "GitHubRepository": ""}
    vpc = m.vpc(tags)
    subnet = m.subnet(vpc, {**tags, "Name": f"{name}-public"})
    m.table(vpc, subnet, m.gateway(vpc, tags), tags)
    m.instance(subnet, {**tags, "Name": f"{name}-worker-0"}, [m.group(vpc, tags)])


@pytest.mark.parametrize(
    ("build", "name", "creator"),
    [
        (eksctl, "dev", "eksctl"),
        (kops, "dev.k8s.local", "kOps"),
        (cluster_api, "dev", "Cluster API"),
        (openshift, "dev-7xk2p", "OpenShift"),
        (gardener, "shoot--team--dev", "Gardener"),
        (holodeck, "ci1-0a1b2c3d-abcdefgh", "holodeck"),
    ],
)
def test_the_cluster_goes_and_its_neighbour_stays(aws, make, build, name, creator):
    build(make, f"{name}2")
    before = make.living()
    lent = build(make, name) or set()
    assert {it["creator"] for it in aws.run("list", "-o", "json").exits(0).json["clusters"]} == {creator}

    aws.remove("--data", "delete", cluster=name).exits(0)

    assert before <= make.living()
    left = {it for it in make.living() - before - lent if not it.startswith("acl-")}
    assert {it.split("-")[0] for it in left} == ({"sg", "rtb"} if lent else set()), "a lent VPC keeps its defaults"
    listed = aws.run("list", "-o", "json").json["clusters"]
    assert [it["cluster"] for it in listed if it["resource_count"]] == [f"{name}2"]


def test_kops_placeholders_go_by_their_exact_names(aws, make):
    zone = make.zone("example.com")
    for name in ("api.dev", "api.internal.dev", "kops-controller.internal.dev", "api.old.dev", "api.dev2"):
        make.record(zone, f"{name}.example.com", "203.0.113.123")
    aws.remove(cluster="dev.example.com").exits(0)
    assert make.records(zone) == {"A api.old.dev.example.com", "A api.dev2.example.com"}


def test_cluster_api_on_eks_needs_both_its_names(aws, make):
    both = {CAPA + "dev": "owned", **owned("default_dev")}
    vpc, subnet = make.network({CAPA + "dev": "owned"})
    cluster = make.control_plane("default_dev", vpc, subnet, both)
    assert [it["names"] for it in aws.run("list", "-o", "json").json["clusters"]] == [["default_dev", "dev"]]
    assert "--id dev --id default_dev" in aws.remove(cluster="dev").exits(3).next_commands[0]
    assert aws.changes == []
    assert {vpc, cluster.arn} <= aws.remove("--id", "default_dev", cluster="dev").exits(0).ids("deleted")


def test_terraform_aws_eks_keeps_its_unmarked_role_and_key_until_they_are_claimed(aws, make):
    def build(name):
        tags = {"terraform-aws-modules": "eks", "Example": name}
        role = make.role(tags, f"{name}-cluster-2026")
        key = make.kms.create_key(Tags=pairs(tags, "TagKey", "TagValue"))["KeyMetadata"]["Arn"]
        secrets = [{"resources": ["secrets"], "provider": {"keyArn": key}}]
        vpc, subnet = make.network()
        make.control_plane(name, vpc, subnet, tags, role, encryptionConfig=secrets)
        make.group(vpc, {**tags, **owned(name)}, f"{name}-node")
        return {role, key}

    theirs, ours = build("x-2"), build("x")
    result = aws.remove().exits(0)
    assert ours <= result.related
    assert aws.remove("--also-tagged", "Example=x", "--data", "delete").exits(0).ids("deleted") == ours
    assert theirs & make.living()
