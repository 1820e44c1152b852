"""IAM and DNS belong to the whole account, whose other regions may be closed, slow or forbidden."""

import resource
import time

import pytest

from support import binary
from support.answers import denied, error
from support.aws import REGION
from support.makers import OWNED, Maker
from support.moto_gaps import CLOSED_REGIONS, closed_by_scp


def abroad(call):
    return call.region == "eu-west-1"


@pytest.fixture
def role(make):
    make.cluster("x")
    return make.role(OWNED)


def with_service_account(make):
    """An EKS cluster's OIDC provider, and the role that trusts only that."""
    issuer = make.control_plane("x", *make.network(OWNED)).identity["oidc"]["issuer"]
    provider = make.provider(issuer, OWNED)
    return {provider, make.role(OWNED, trusts=[{"Federated": provider}])}


def test_a_closed_region_is_asked_once_and_named(aws, make, role):
    result = aws.remove().exits(0)
    assert role not in make.living() and ", ".join(CLOSED_REGIONS) in result.json["warnings"][0]
    assert sorted(call.region for call in aws.calls if call.region in CLOSED_REGIONS) == CLOSED_REGIONS


def test_a_policy_that_closes_one_service_closes_no_region(aws, make, role):
    aws.on("autoscaling:*", closed_by_scp, when=abroad)
    assert "eu-west-1 could not be read" in aws.remove().exits(3).about(role)["reason"] and role in make.living()


@pytest.mark.tier("default")
def test_only_the_first_call_to_a_region_has_the_short_time_limit(aws, make, role):
    aws.on("ec2:DescribeInstances", lambda call: time.sleep(4.5), when=abroad, times=4)
    aws.remove("--dry-run").exits(0)
    assert sum(call.action == "ec2:DescribeInstances" and abroad(call) for call in aws.calls) == 1


def test_a_local_cluster_on_an_outpost_has_no_node_groups(aws, make, role):
    there = Maker(aws, "eu-west-1")
    there.control_plane("factory", *there.network())
    aws.on("eks:ListNodegroups", error("ClientException", "This operation is not supported for local EKS clusters"))
    aws.remove().exits(0)
    assert role not in make.living()


def test_a_role_for_one_region_is_told_of_the_glob_and_finishes_with_it(aws, make, role):
    aws.on("ec2:*", denied, when=lambda call: call.region not in (REGION, *CLOSED_REGIONS))
    hint = aws.remove("--dry-run").about(role)["hint"]
    assert "--exclude-region '*'" in hint and "unchecked" in hint
    aws.remove("--exclude-region", "*").exits(0)
    assert role not in make.living()


def test_under_a_glob_the_role_of_a_cluster_that_has_nothing_here_stays(aws, make):
    role = make.role(OWNED)
    make.age()
    aws.remove("--exclude-region", "*").exits(3)
    aws.sweep("--all", "--exclude-region", "*").exits(0)
    assert role in make.living()


def test_a_glob_excludes_the_run_s_own_regions_only_with_all_regions(aws, make):
    make.cluster("x"), Maker(aws, "eu-west-1").cluster("y")

    def listed(*words):
        return [it["cluster"] for it in aws.run("list", "-o", "json", *words).exits(0).json["clusters"]]

    assert listed("--all-regions", "--exclude-region", "us-*") == ["y"]
    assert listed("--region", f"eu-west-1,{REGION}", "--exclude-region", "*") == ["y", "x"]
    assert "no region" in aws.run("list", "--exclude-region", "ue-*").exits(2).err


def test_a_sweep_that_cannot_judge_expired_leftovers_fails(aws, make):
    volume = make.volume(OWNED)
    make.age()
    aws.on("ec2:*", denied, when=abroad)
    [failure] = aws.sweep("--all", "--data", "delete").exits(1).json["errors"]
    assert failure["code"] == "NotJudged" and "--exclude-region eu-west-1" in failure["hint"]
    assert volume in make.living()


def test_with_one_name_in_two_regions_each_issuer_goes_only_from_its_own(aws, make):
    ours, theirs = with_service_account(make), with_service_account(Maker(aws, "eu-west-1"))
    result = aws.remove().exits(0)
    assert not ours & make.everything() and not any(it in result.out for it in theirs)
    refused = aws.run("resource", *theirs, "--yes", "--settle", "0s").exits(3)
    assert "--region eu-west-1" in refused.out and theirs <= make.everything()


def test_a_sweep_leaves_the_issuer_of_a_cluster_in_a_closed_region(aws, make):
    theirs = with_service_account(Maker(aws, "eu-west-1"))
    make.age()
    aws.teach("*", closed_by_scp, when=abroad)
    aws.sweep("--all", "--all-regions").exits(0)
    assert theirs <= make.everything()


def test_a_private_zone_goes_only_from_the_region_of_its_vpcs(aws, make):
    there = Maker(aws, "eu-west-1")
    zone = there.zone("x.internal", OWNED, there.vpc())
    aws.remove("--data", "delete").exits(0)
    assert zone in make.everything()
    aws.remove("--data", "delete", "--region", "eu-west-1").exits(0)
    assert zone not in make.everything()


@pytest.mark.tier("default")
def test_seventeen_open_regions_are_listed_with_few_open_files(aws, make):
    aws.allow("*")
    process = aws.start(
        "list", "--all-regions", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (200, 200))
    )
    binary.finish(process).exits(0)
