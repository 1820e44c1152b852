"""What has the cluster's tag and serves the whole account or VPC stays while someone else relies on it."""

import json

import pytest

from support.answers import denied, reply
from support.makers import OWNED, owned

DELETE = ("--data", "delete")


def trusting(make, provider, claims):
    condition = {"StringLike": {f"{provider.partition('/')[2]}:{claim}": value for claim, value in claims.items()}}
    statement = {"Effect": "Allow", "Principal": {"Federated": provider}, "Action": "sts:AssumeRoleWithWebIdentity"}
    policy = {"Version": "2012-10-17", "Statement": [{**statement, "Condition": condition}]}
    return make.iam.create_role(RoleName="billing", AssumeRolePolicyDocument=json.dumps(policy))["Role"]["Arn"]


@pytest.mark.parametrize(
    ("issuer", "claims", "stays"),
    [
        ("token.actions.githubusercontent.com", {}, True),
        ("acme.okta.com", {}, True),
        ("login.example.com", {"aud": "0oa1b2c3"}, True),
        ("irsa.example.com", {"aud": "sts.amazonaws.com"}, False),
        ("gitlab.example.com", {"sub": "project_path:billing/*"}, True),
        ("discovery.s3.amazonaws.com/x", {"sub": "system:serviceaccount:default:app"}, False),
    ],
)
def test_a_provider_that_is_no_cluster_s_issuer_stays_for_the_roles_that_trust_it(aws, make, issuer, claims, stays):
    make.cluster("x")
    role = trusting(make, provider := make.provider(f"https://{issuer}", OWNED), claims)
    report = aws.remove().exits(3 if stays else 0).json
    assert (provider in make.everything()) == stays
    assert (role in str(report["decisions"])) != stays


@pytest.mark.parametrize(
    ("admitted", "has_private_dns", "stays"),
    [
        ("range", True, True),
        ("theirs", True, True),
        ("ours", True, False),
        ("office", True, False),
        ("range", False, False),
    ],
)
def test_an_endpoint_stays_for_a_neighbour_that_calls_it(aws, make, admitted, has_private_dns, stays):
    vpc, subnet = make.network()
    peers = {"range": "10.0.0.0/8", "office": "192.0.2.0/24", "theirs": make.group(vpc), "ours": make.group(vpc, OWNED)}
    make.instance(subnet, owned("y"), [peers["theirs"]])
    make.rule(group := make.group(vpc, OWNED), peers[admitted])
    endpoint = make.interface_endpoint("ecr.api", subnet, OWNED, [group])
    make.backend.vpc_end_points[endpoint].private_dns_enabled = has_private_dns
    aws.remove().exits(3 if stays else 0)
    assert (endpoint in make.living()) == stays


def test_an_endpoint_goes_if_only_a_gateway_is_left_beside_it(aws, make):
    vpc, subnet = make.network()
    make.nat(subnet, make.address())
    make.rule(group := make.group(vpc, OWNED), "10.0.0.0/8")
    make.backend.vpc_end_points[make.interface_endpoint("sts", subnet, OWNED, [group])].private_dns_enabled = True
    aws.remove().exits(0)


def flow_log(make, bucket, tags):
    where = {"LogDestinationType": "s3", "LogDestination": f"arn:aws:s3:::{bucket}"}
    made = make.ec2.create_flow_logs(ResourceIds=[make.vpc(tags)], ResourceType="VPC", TrafficType="ALL", **where)
    # moto accepts no folder.
    make.backend.flow_logs[made["FlowLogIds"][0]].log_destination += "/flows"


def admit_log_delivery(make, bucket):
    principal = {"Service": "logdelivery.elasticloadbalancing.amazonaws.com"}
    statement = {"Effect": "Allow", "Principal": principal, "Action": "s3:*", "Resource": f"arn:aws:s3:::{bucket}/*"}
    make.s3.put_bucket_policy(Bucket=bucket, Policy=json.dumps({"Statement": [statement]}))


def access_log(make, bucket, tags):
    admit_log_delivery(make, bucket)
    attributes = [
        {"Key": f"access_logs.s3.{key}", "Value": it} for key, it in [("enabled", "true"), ("bucket", bucket)]
    ]
    balancer = make.balancer(make.network()[1], tags)
    make.elbv2.modify_load_balancer_attributes(LoadBalancerArn=balancer, Attributes=attributes)


def classic_access_log(make, bucket, tags):
    admit_log_delivery(make, bucket)
    log = {"AccessLog": {"Enabled": True, "S3BucketName": bucket}}
    make.elb.modify_load_balancer_attributes(
        LoadBalancerName=make.classic(make.network()[1], tags), LoadBalancerAttributes=log
    )


@pytest.mark.parametrize("writer", [flow_log, access_log, classic_access_log])
@pytest.mark.parametrize("cluster", ["x", "y"])
def test_a_bucket_stays_while_someone_else_logs_into_it(aws, make, writer, cluster):
    writer(make, bucket := make.bucket(OWNED), owned(cluster))
    aws.remove(*DELETE).exits(0 if cluster == "x" else 3)
    assert (bucket in make.buckets()) == (cluster == "y")


def test_the_company_s_log_bucket_is_not_offered_with_a_cluster_that_wrote_to_it(aws, make):
    flow_log(make, bucket := make.bucket(), OWNED)
    assert bucket not in aws.remove().exits(0).out


@pytest.mark.parametrize(("folder", "stays"), [("y.k8s.local", True), ("old.y.k8s.local", False), ("x", False)])
def test_a_bucket_stays_for_the_state_of_a_live_kops_cluster(aws, make, folder, stays):
    make.cluster("y.k8s.local")
    make.s3.put_object(Bucket=(bucket := make.bucket(OWNED)), Key=f"{folder}/config", Body=b"spec")
    aws.remove(*DELETE).exits(3 if stays else 0)
    assert (bucket in make.buckets()) == stays


@pytest.mark.parametrize("answer", ["its function", "another function", "denied"])
def test_a_role_stays_while_a_function_may_run_as_it(aws, make, answer):
    role = make.role(OWNED, trusts=[{"Service": "lambda.amazonaws.com"}])
    function = {
        "FunctionArn": make.arn("lambda", "function:billing"),
        "Role": role if answer == "its function" else "arn",
    }
    aws.on("lambda:ListFunctions", denied if answer == "denied" else reply({"Functions": [function]}))
    aws.remove().exits(0 if answer == "another function" else 3)
    assert (role in make.living()) == (answer != "another function")


@pytest.mark.parametrize(("tags", "stays"), [(owned("y"), True), (None, False), (OWNED, False)], ids=str)
def test_an_event_rule_stays_for_another_cluster_s_queue(aws, make, tags, stays):
    rule = make.event_rule(OWNED, queue=make.queue(tags))
    aws.remove().exits(3 if stays else 0)
    assert (rule in make.everything()) == stays


@pytest.mark.parametrize("is_denied", [False, True])
def test_a_key_stays_if_it_may_be_the_default_for_ebs(aws, make, is_denied):
    key = make.key(OWNED)
    aws.on("ec2:GetEbsDefaultKmsKeyId", denied if is_denied else reply(f"<kmsKeyId>{key}</kmsKeyId>"))
    aws.remove(*DELETE).exits(3)
    assert make.key_works(key)


@pytest.mark.parametrize("flags", [[], ["--skip", "sqs"]], ids=str)
def test_an_event_rule_stays_while_its_queue_cannot_be_read(aws, make, flags):
    rule = make.event_rule(OWNED, queue=make.queue(owned("y")))
    aws.on("sqs:ListQueues", denied)
    assert aws.remove(*flags).code != 0
    assert rule in make.everything()
