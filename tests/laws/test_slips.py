"""Law 6: a slip never widens."""

import pytest

from support.makers import OWNED

DATA = {**OWNED, "CSIVolumeName": "pvc-1"}


@pytest.mark.parametrize("slip", [["--exclude", "prod staging"], ["--exclude-tag", "env=prod,staging"]], ids=" ".join)
def test_a_slip_in_an_exclusion_spares_what_it_may_have_meant(aws, make, slip):
    meant = {make.cluster(name, {"env": name})[1] for name in ("prod", "staging")}
    _, other = make.cluster("ci")
    aws.sweep(*slip).exits(0)
    assert {*meant, other} & make.living() == meant


def test_a_mistyped_excluded_region_is_refused(aws, make):
    _, node = make.cluster("prod")
    assert "did you mean us-west-2" in aws.sweep("--all", "--all-regions", "--exclude-region", "us-wset-2").exits(2).err
    assert node in make.living()


def test_data_keep_holds_for_data_that_is_named_and_warns_of_sweeps(aws, make):
    volume = make.volume(DATA)
    assert "teardown:keep" in aws.run("resource", volume, "--data", "keep", "-y").exits(0).out
    assert volume in make.living()


def test_no_hint_claims_by_a_tag_that_others_have(aws, make):
    make.control_plane("prod", *make.network(), role=make.role({"env": "prod"}, "eks-service"))
    make.role({"env": "prod"}, "billing")
    out = aws.run("cluster", "--id", "prod", "--dry-run", "-v").exits(0).out
    assert "eks-service" in out and "--also-tagged" not in out


def test_no_hint_tells_the_user_to_delete_another_clusters_node(aws, make):
    _, subnet = make.network(OWNED)
    theirs = make.instance(subnet, {"kubernetes.io/cluster/other": "owned"})
    assert "delete" not in aws.remove().exits(3).about(theirs)["hint"]


@pytest.mark.parametrize("command", ["vpc", "security-group", "resource"])
def test_the_guards_of_the_environment_hold_for_every_named_target(aws, make, command):
    vpc = make.vpc()
    words = {"vpc": ["--id", vpc], "security-group": ["--id", make.group(vpc)], "resource": [make.volume()]}[command]
    aws.run(command, *words, "-y", env={"TEARDOWN_REQUIRE_TAG": "purpose=e2e"}).exits(2)
    assert aws.changes == []


def test_json_cannot_act_on_a_terminal_or_a_workflow(aws, make):
    name = "##[error]a\x9b\u202e"
    volume = make.volume({**OWNED, "Name": name})
    result = aws.remove("--dry-run").exits(0)
    assert result.about(volume)["name"] == name and "##[" not in result.out and result.out.isascii()


def test_an_exclusion_s_arn_may_be_in_capitals(aws, make):
    _, node = make.cluster("x")
    aws.sweep("--all", "--exclude", "ARN:AWS:EKS:US-WEST-2:123456789012:CLUSTER/X").exits(0)
    assert node in make.living()
