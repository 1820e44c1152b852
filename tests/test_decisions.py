"""What a run leaves for a person to decide: the printed commands, the questions in a terminal, and the bill."""

import re
import shlex

import pytest

from support.makers import CONTROLLER, KEEP, OWNED, SHARED, owned
from support.terminal import on_terminal

ROSA_ID = "2abcdefghijklmnopqrstuvwxyz01234"
IN_A_TERMINAL = {"columns": 80, "env": {"NO_COLOR": "1"}}


def network_with_nat(make, tags=None):
    """Returns the VPC, the subnet for machines, and the NAT gateway."""
    vpc = make.vpc({"Name": "main", **(tags or {})})
    subnet, nat = make.subnet(vpc), make.nat(make.subnet(vpc), make.address(), tags)
    make.gateway(vpc), make.table(vpc, subnet, nat)
    del make.backend.enis[make.backend.nat_gateways[nat]._eni.id]  # AWS removes it with its gateway, and moto does not
    make.backend.addresses[-1].eni = None
    return vpc, subnet, nat


@pytest.fixture
def console(make):
    """A cluster from AWS's console, whose network and role have neither its tags nor its name."""
    vpc, subnet, nat = network_with_nat(make)
    role = make.role(name="eksClusterRole")
    make.control_plane("x", vpc, subnet, role=role)
    return {"vpc": vpc, "nat": nat, "role": role, "volume": make.volume({**OWNED, "CSIVolumeName": "pvc-1"})}


def decisions(result):
    return [it["command"] for it in result.json["decisions"]]


def run_all(aws, commands):
    for command in commands:
        aws.run(*shlex.split(command)[1:], "--yes", "--settle", "0s")


def test_the_decisions_take_a_console_cluster_whole(aws, make, console):
    result = aws.remove().exits(3)
    assert len(decisions(result)) == 2 and {*console.values()} <= make.living()
    assert ["--data" in it for it in decisions(result)] == [True, False]
    run_all(aws, decisions(result))
    assert not {*console.values()} & make.living()


@pytest.mark.parametrize("other", ["cluster", "server", "keep"])
def test_no_decision_takes_a_network_that_someone_else_has(aws, make, console, other):
    subnet = make.subnet(console["vpc"], KEEP if other == "keep" else None)
    if other != "keep":
        make.instance(subnet, owned("y") if other == "cluster" else None)
    run_all(aws, decisions(aws.remove().exits(3)))
    assert {console["vpc"], console["nat"], subnet} <= make.living() and console["role"] not in make.living()


def test_after_a_dry_run_the_commands_begin_with_the_run_itself(aws, make, console):
    commands = aws.remove("--dry-run", "--data", "delete").exits(0).next_commands
    assert [it.split()[1] for it in commands] == ["cluster", "resource"]
    run_all(aws, commands)
    assert not {*console.values()} & make.living()


def test_no_decision_takes_an_issuer_that_serves_the_whole_account(aws, make):
    make.role(OWNED, trusts=[{"Federated": make.provider("https://token.example.test")}])
    assert decisions(aws.remove().exits(3)) == []


def test_a_lent_resource_has_a_decision_of_its_own(aws, make):
    vpc, subnet = make.network()
    lent, own = make.role(SHARED, "lent"), make.role(name="plain")
    (
        make.control_plane("x", vpc, subnet, role=lent),
        make.instance(subnet, OWNED, IamInstanceProfile={"Arn": make.profile(own)}),
    )
    (command,) = [it for it in decisions(aws.remove().exits(0)) if lent in it]
    assert own not in command and vpc not in command


def test_the_last_line_and_the_job_summary_name_the_bill(aws, make, console, tmp_path):
    words = ["cluster", "x", "-y", "--settle", "0s", "--data", "delete", "--github-actions"]
    result = aws.run(*words, env={"GITHUB_STEP_SUMMARY": str(tmp_path / "summary")}).exits(0)
    assert re.search(r"What is left costs about \$3\d a month\.$", " ".join(result.out.split()))
    assert "What is left costs about" in (tmp_path / "summary").read_text()


def test_yes_to_everything_finishes_in_one_sitting(aws, make, console):
    asked = []

    def agree(shown):
        asked.append(shown)
        return "y" if shown.endswith("[y/N] ") else "x"

    code, shown = on_terminal(aws, agree, "cluster", "x", "--settle", "0s", **IN_A_TERMINAL)
    assert code == 0 and not {*console.values()} & make.living(), shown
    assert [it.endswith("[y/N] ") for it in asked] == [False, False, True], "a live cluster, data, and the network"
    assert all(len(it[it.rindex("Question") :].splitlines()) <= 45 for it in asked[1:])


def test_the_default_answer_is_no_and_typing_ahead_is_no_answer(aws, make, console):
    code, shown = on_terminal(aws, "x\nx\ny\ny", "cluster", "x", "--settle", "0s", **IN_A_TERMINAL)
    assert code == 3 and shown.count("Left as it is.") == 2 and {*console.values()} <= make.living()


@pytest.mark.parametrize("flag", ["--dry-run", "--yes", "--controller-leftovers"])
def test_nothing_is_offered_after_these_flags(aws, make, console, flag):
    _, shown = on_terminal(aws, "y", "cluster", "x", "--settle", "0s", flag, **IN_A_TERMINAL)
    assert "Question" not in shown and {*console.values()} <= make.living()


def test_orphans_keeps_an_idle_network_in_sight(aws, make):
    idle, _, nat = network_with_nat(make)
    make.instance(network_with_nat(make)[1])
    result = aws.run("orphans", "-o", "json").exits(0)
    (orphan,) = result.json["orphans"]
    assert (orphan["id"], orphan["proven_dead"]) == (idle, False) and orphan["estimated_monthly_usd"] > 30
    assert result.json["next"] == []
    run_all(aws, decisions(result))
    assert not {idle, nat} & make.living()


def test_a_tag_on_what_no_cluster_owns_is_not_nothing(aws, make):
    (ours, _, nat), (theirs, _, _) = (network_with_nat(make, {"run": run}) for run in ("104", "105"))
    result = aws.run("cluster", "--tag", "run=104", "-y", "-o", "json").exits(3)
    assert aws.changes == []
    run_all(aws, decisions(result))
    assert {ours, nat, theirs} & make.living() == {theirs}


def test_a_plan_names_the_live_cluster_that_it_takes_from(aws, make):
    _, node = make.cluster("y")
    assert aws.run("resource", node, "--dry-run", "-o", "json").exits(0).json["live_owners"] == ["y"]
    assert "live cluster y" in "".join(aws.run("resource", node, "--dry-run").out.splitlines()[:3])


def test_rosa_is_found_by_its_name_and_its_roles_by_its_id(aws, make):
    tags = {**owned(ROSA_ID), "api.openshift.com/id": ROSA_ID, "api.openshift.com/name": "x"}
    role = make.role(name="x-openshift-ingress-operator")
    worker = make.instance(make.network()[1], tags)
    by_name = aws.remove().exits(3)
    assert worker in make.living() and ROSA_ID in by_name.json["next"][0]["command"]
    assert role in aws.remove(cluster=ROSA_ID).exits(0).related


def test_openshift_s_dead_records_are_reported_and_live_ones_are_not(aws, make):
    zone, (_, subnet) = make.zone("example.test"), make.network()
    make.record(zone, "api.x.example.test", "gone-1234567890.elb.us-west-2.amazonaws.com", kind="CNAME")
    make.record(zone, "api-int.x.example.test", make.host(make.balancer(subnet)), kind="CNAME")
    make.volume(owned("x-7xk2p"))
    (record,) = aws.remove(cluster="x-7xk2p").exits(0).json["related"]
    assert "api.x.example.test" in record["id"]


def test_an_ecr_repository_is_reported_with_its_aws_command(aws, make):
    make.volume(OWNED)
    for name in ("x/app", "xylophone"):
        make.ecr.create_repository(repositoryName=name)
    (command,) = decisions(aws.remove().exits(0))
    assert command.startswith("aws ecr delete-repository") and "x/app" in command


def test_explain_suggests_controller_leftovers_for_a_held_subnet(aws, make):
    _, subnet = make.network()
    balancer = make.balancer(subnet, CONTROLLER)
    (command,) = aws.run("explain", subnet, "-o", "json").exits(0).next_commands
    assert "--controller-leftovers" in command
    run_all(aws, [command])
    assert {balancer, subnet} & make.living() == {subnet}


def test_a_no_skips_what_depends_on_it_and_the_end_has_the_commands(aws, make):
    vpc, subnet = make.network()
    make.control_plane("x", vpc, subnet, role=make.role(name="x-cluster"))
    make.iam.attach_role_policy(RoleName="x-cluster", PolicyArn=(policy := make.policy()))
    answers = iter(["x", "n", "y"])
    _, shown = on_terminal(aws, lambda _: next(answers), "cluster", "x", "--settle", "0s", **IN_A_TERMINAL)
    before, _, ending = shown.rpartition("[y/N]")
    assert "teardown resource" not in before and "--with-related" in ending and policy in ending
    assert policy in make.everything() and vpc not in make.living()
