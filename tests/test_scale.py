"""A run's calls follow the cluster, and not the account."""

from datetime import datetime

import pytest

from support.answers import denied, error, reply
from support.aws import ACCOUNT
from support.makers import OWNED, owned, pairs

YEARS_AGO = datetime(2020, 1, 1)
TEAM = {"team": "payments"}


def fill(make, zone, domain, count):
    record = {"Type": "A", "TTL": 60, "ResourceRecords": [{"Value": "192.0.2.1"}]}
    sets = [{"Name": f"r{number}.{domain}.", **record} for number in range(count)]
    changes = [{"Action": "CREATE", "ResourceRecordSet": it} for it in sets]
    make.route53.change_resource_record_sets(HostedZoneId=zone, ChangeBatch={"Changes": changes})


def test_no_bystander_costs_a_call_and_ours_are_confirmed_by_their_own_service(aws, make):
    for number in range(40):
        make.role(TEAM), make.sqs.create_queue(QueueName=f"app-{number}", tags=TEAM)
    role, _ = make.role(OWNED), make.sqs.create_queue(QueueName="notices", tags=OWNED)
    aws.remove().exits(0)
    assert role not in make.living() and len(make.sqs.list_queues()["QueueUrls"]) == 40
    assert aws.count("iam:ListRoleTags") == aws.count("sqs:ListQueueTags") == 1


def test_a_search_that_lags_neither_hides_ours_nor_condemns_a_stranger(aws, make):
    for number in range(30):
        make.sqs.create_queue(QueueName=f"app-{number}", tags=TEAM)
    make.sqs.create_queue(QueueName="notices", tags=OWNED)
    stale = {"ResourceARN": f"arn:aws:sqs:us-west-2:{ACCOUNT}:app-0", "Tags": pairs(OWNED)}
    aws.on("tag:GetResources", reply({"ResourceTagMappingList": [stale]}))
    assert [it["name"] for it in aws.remove().exits(0).json["resources"]] == ["notices"]


def test_parameters_come_from_the_tag_search_and_a_late_one_is_still_found(aws, make):
    for number in range(120):
        make.ssm.put_parameter(Name=f"/app/{number}", Value="-", Type="String", Tags=pairs(TEAM))
    put = lambda name: make.ssm.put_parameter(Name=name, Value="-", Type="String", Tags=pairs(OWNED))  # noqa: E731
    put("/join/1")
    make.instance(make.network()[1], OWNED)
    aws.on("ec2:TerminateInstances", lambda call: put("late") and None, times=1)
    assert sum(":parameter/" in it for it in aws.remove().exits(0).ids("deleted")) == 2
    assert aws.count("ssm:DescribeParameters") == aws.count("ssm:DescribeParameters", "'Key': 'Name'")


def test_without_the_tag_search_all_parameters_are_listed(aws, make):
    ours, theirs = make.parameter(OWNED), make.parameter(TEAM)
    aws.on("tag:GetResources", denied)
    aws.remove("--skip", "other").exits(0)
    assert make.everything() & {ours, theirs} == {theirs}


def test_a_key_stays_for_a_strangers_parameter_which_costs_no_list_of_all(aws, make):
    key = make.key(OWNED)
    make.ssm.put_parameter(Name="/app/token", Value="-", Type="SecureString", KeyId=key)
    aws.remove("--data", "delete").exits(3)
    assert make.key_works(key)
    assert aws.count("ssm:DescribeParameters") == aws.count("ssm:DescribeParameters", "SecureString")


def test_records_go_in_batches_and_a_bad_one_fails_alone(aws, make):
    zone = make.zone("x.example.com", OWNED)
    fill(make, zone, "x.example.com", 200)
    protected = error("InvalidChangeBatch", "the record is protected")
    aws.on("route53:ChangeResourceRecordSets", protected, when=lambda call: "r7.x" in call.text)
    aws.remove("--data", "delete").exits(3)
    assert make.records(zone) == {"A r7.x.example.com"} and aws.count("route53:ChangeResourceRecordSets") < 25
    assert aws.count("route53:ListResourceRecordSets") < 10


def test_among_many_zones_a_balancer_waits_for_its_record_and_each_zone_is_read_once(aws, make):
    zones = [make.zone(f"team{number}.test") for number in range(40)]
    make.record(zones[-1], "web.team39.test", make.host(make.balancer(make.network()[1], OWNED)), kind="CNAME")
    aws.remove().exits(0)
    assert aws.order("route53:ChangeResourceRecordSets", "elasticloadbalancing:DeleteLoadBalancer")
    assert aws.count("route53:ListResourceRecordSets", zones[0]) == 1 and aws.count("route53:ListTagsForResource") <= 1


def test_the_clusters_of_a_sweep_share_their_scans(aws, make):
    for number in range(70):
        make.tag(make.backend.create_volume(1, "us-west-2a").id, owned(f"ci-{number}"))
    aws.run("sweep", "--all", "--older-than", "0s", "-yq", "--settle", "0s", "--data", "delete").exits(0)
    assert not make.backend.volumes and aws.count("ec2:DescribeVolumes") <= 6


def test_the_rules_that_feed_our_queues_are_found_without_a_call_for_each_rule(aws, make):
    for name in ("fed", "idle"):
        make.sqs.create_queue(QueueName=name, tags=OWNED)
    for number in range(25):
        make.events.put_rule(Name=f"app-{number}", ScheduleExpression="rate(1 day)", Tags=pairs(TEAM))
    make.events.put_targets(Rule="app-3", Targets=[{"Id": "1", "Arn": f"arn:aws:sqs:us-west-2:{ACCOUNT}:fed"}])
    aws.remove().exits(3)
    assert [url.rpartition("/")[2] for url in make.sqs.list_queues()["QueueUrls"]] == ["fed"]
    assert aws.count("events:ListTargetsByRule") == 0


def attached_policy(make, role, tags):
    policy = make.policy(tags)
    make.iam.attach_role_policy(RoleName=role.rpartition("/")[2], PolicyArn=policy)
    return policy


def crowd_iam_and_dns(make):
    """Returns a policy, profile, provider and zone of the cluster's, which are as old as those of others."""
    for number, tags in enumerate([TEAM] * 25 + [OWNED]):
        role = make.role(TEAM)
        made = {make.policy(tags), make.profile(role, tags), make.provider(f"https://id{number}.test", tags)}
        made.add(make.zone(f"team{number}.test", tags))
    make.age(YEARS_AGO)
    make.instance(make.network(OWNED)[1], OWNED)
    return made


SINGLE_READS = ["iam:ListPolicyTags", "iam:GetInstanceProfile", "iam:GetOpenID*", "route53:ListTagsForResource*"]


def test_the_global_tag_search_spares_a_call_for_each_policy_profile_provider_and_zone(aws, make):
    ours = crowd_iam_and_dns(make)
    before = make.everything()
    aws.remove().exits(0)
    assert {it for it in before - make.everything() if it in ours or it.startswith(("arn:", "Z"))} == ours
    assert max(map(aws.count, SINGLE_READS)) <= 2


@pytest.mark.parametrize("search", ["denied", "empty", "excluded"])
def test_without_the_global_tag_search_each_is_read_singly_and_in_silence(aws, make, search):
    ours, is_global = crowd_iam_and_dns(make), lambda call: call.region == "us-east-1"
    if search != "excluded":
        aws.on("tag:GetResources", denied if search == "denied" else reply({}), when=is_global)
    result = aws.remove(*["--exclude-region", "us-east-1"] * (search == "excluded")).exits(0)
    assert "tag" not in result.err
    assert not ours & make.everything()
    assert any(is_global(call) for call in aws.calls if call.action == "tag:GetResources") == (search != "excluded")


def test_a_run_and_verify_agree_about_a_policy_that_is_far_older_than_the_nodes(aws, make):
    for tags in [TEAM, OWNED, TEAM]:
        attached_policy(make, make.role(TEAM), tags)
    make.age(YEARS_AGO)
    make.instance(make.network(OWNED)[1], OWNED)
    aws.remove().exits(3), aws.run("verify", "x").exits(3)


def test_only_the_private_zones_of_our_vpc_are_opened(aws, make):
    ours, elsewhere = make.zone("apps.internal", vpc=make.vpc(OWNED)), make.vpc()
    theirs = {make.zone(f"team{number}.internal", vpc=elsewhere) for number in range(3)}
    aws.remove("--data", "delete").exits(0)
    assert make.everything() & {ours, *theirs} == theirs
    assert aws.count("route53:GetHostedZone") == aws.count("route53:GetHostedZone", ours)


def test_the_tags_of_all_listeners_take_one_call_and_no_search_is_for_pods(aws, make):
    vpc, subnet = make.network()
    for _ in range(5):
        make.balancer(subnet, OWNED, forwards_to=make.target_group(vpc, OWNED))
    aws.remove("--dry-run").exits(0)
    assert aws.count("elasticloadbalancing:DescribeTags", ":listener/") == 1
    assert aws.count("tag:GetResources", "aws:eks:cluster-name") == 0


@pytest.mark.parametrize("is_protected", [False, True])
def test_a_big_cluster_leaves_protection_to_aws_and_a_protected_node_still_keeps_its_network(aws, make, is_protected):
    vpc, subnet = make.network(OWNED)
    nat = make.nat(subnet, make.address(OWNED), OWNED)
    nodes = [make.instance(subnet, OWNED) for _ in range(51)]
    zone = make.zone("corp.internal", vpc=vpc)
    make.ec2.modify_instance_attribute(InstanceId=nodes[7], DisableApiTermination={"Value": is_protected})
    report = aws.remove("--data", "delete").exits(3 if is_protected else 0)
    assert any(zone in it["Id"] for it in make.route53.list_hosted_zones()["HostedZones"]) == is_protected
    assert {vpc, nat, *nodes} & make.living() == ({vpc, nat, nodes[7]} if is_protected else set())
    assert aws.count("ec2:DescribeInstanceAttribute") < 20
    assert next(call for call in aws.changes if call.action != "ec2:CreateTags").action == "ec2:TerminateInstances"
    assert ("--disable-protection" in report.out) == is_protected
