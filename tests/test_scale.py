"""A run's calls follow the cluster, and not the account."""

from datetime import datetime

import pytest

from support.answers import error, reply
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


def test_a_long_list_of_parameters_is_read_whole_and_a_late_one_is_still_found(aws, make):
    for number in range(120):
        make.ssm.put_parameter(Name=f"/app/{number}", Value="-", Type="String", Tags=pairs(TEAM))
    put = lambda name: make.ssm.put_parameter(Name=name, Value="-", Type="String", Tags=pairs(OWNED))  # noqa: E731
    put("/join/1")
    make.instance(make.network()[1], OWNED)
    aws.on("ec2:TerminateInstances", lambda call: put("late") and None, times=1)
    assert sum(":parameter/" in it for it in aws.remove().exits(0).ids("deleted")) == 2
    assert aws.count("ssm:DescribeParameters", "ParameterFilters") == 0, "a filter walks through all of them too"


def test_records_go_in_batches_and_a_bad_one_fails_alone(aws, make):
    zone = make.zone("x.example.com", OWNED)
    fill(make, zone, "x.example.com", 200)
    protected = error("InvalidChangeBatch", "the record is protected")
    aws.on("route53:ChangeResourceRecordSets", protected, when=lambda call: "r7.x" in call.text)
    aws.remove().exits(3)
    assert make.records(zone) == {"A r7.x.example.com"} and aws.count("route53:ChangeResourceRecordSets") < 25
    assert aws.count("route53:ListResourceRecordSets") < 10


def test_among_many_zones_a_balancer_waits_for_its_record_and_each_zone_is_read_once(aws, make):
    zones = [make.zone(f"team{number}.test") for number in range(40)]
    make.record(zones[-1], "web.team39.test", make.host(make.balancer(make.network()[1], OWNED)), kind="CNAME")
    aws.remove().exits(0)
    assert aws.order("route53:ChangeResourceRecordSets", "elasticloadbalancing:DeleteLoadBalancer")
    assert aws.count("route53:ListResourceRecordSets", zones[0]) == 1 and aws.count("route53:ListTagsForResource") == 0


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


def test_old_policies_and_profiles_that_others_use_cost_no_call_and_a_new_one_is_found(aws, make):
    for _ in range(25):
        role = make.role(TEAM)
        make.profile(role, TEAM), attached_policy(make, role, TEAM)
    make.age(YEARS_AGO)
    make.instance(make.network(OWNED)[1], OWNED)
    new = make.profile(role, OWNED)
    aws.remove().exits(0)
    assert new not in make.living() and role in make.living()
    assert aws.count("iam:ListPolicyTags") + aws.count("iam:GetInstanceProfile") < 10


@pytest.mark.parametrize("how", ["unattached", "used by our node", "holds our role", "attached to our role"])
def test_an_old_policy_or_profile_of_a_new_cluster_is_still_found(aws, make, how):
    others, name = make.role(TEAM), "fresh"
    old = make.policy(OWNED) if "attached" in how else make.profile(others, OWNED)
    make.profile(others, TEAM), attached_policy(make, others, TEAM)
    make.age(YEARS_AGO)
    make.role(OWNED, name)
    launch = {"IamInstanceProfile": {"Arn": old}} if how == "used by our node" else {}
    make.instance(make.network(OWNED)[1], OWNED, **launch)
    if how == "holds our role":
        profile = old.rpartition("/")[2]
        make.iam.remove_role_from_instance_profile(InstanceProfileName=profile, RoleName=others.rpartition("/")[2])
        make.iam.add_role_to_instance_profile(InstanceProfileName=profile, RoleName=name)
    if how == "attached to our role":
        make.iam.attach_role_policy(RoleName=name, PolicyArn=old)
    aws.remove().exits(0)
    assert old not in make.living()


def test_verify_reads_the_tags_of_every_policy_however_old(aws, make):
    for tags in [TEAM, OWNED, TEAM]:
        attached_policy(make, make.role(TEAM), tags)
    make.age(YEARS_AGO)
    aws.run("verify", "x").exits(3)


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
    assert ("--disable-protection" in report.out) == is_protected


@pytest.mark.parametrize("are_filters_slow", [False, True])
def test_a_later_scan_filters_many_parameters_only_if_each_filter_takes_one_page(aws, make, are_filters_slow):
    for number in range(300):
        make.ssm.put_parameter(Name=f"/app/{number}", Value="-", Type="String", Tags=pairs(TEAM))
    make.age(YEARS_AGO)
    make.instance(make.network()[1], OWNED)
    late = []

    def answer_a_filter(call):
        late.extend([] if late else [make.parameter(OWNED)])
        return reply({"Parameters": [], "NextToken": "more"})(call) if are_filters_slow else None

    aws.on("ssm:DescribeParameters", answer_a_filter, when=lambda call: "ParameterFilters" in call.text)
    assert aws.remove().about(late[0])
    filtered = aws.count("ssm:DescribeParameters", "ParameterFilters")
    assert (filtered < 5) if are_filters_slow else (aws.count("ssm:DescribeParameters") - filtered <= 31)
