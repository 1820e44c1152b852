"""What the owner of a shared account needs: stuck clusters stay red, orphans show, and tags find a cluster."""

import csv
import io
import shlex

import pytest

from support.answers import denied
from support.makers import OLD, OWNED, owned

PV = {"CSIVolumeName": "pvc-1", "kubernetes.io/created-for/pvc/name": "=cmd()"}


@pytest.mark.tier("default")
def test_a_stuck_cluster_is_exit_3_at_every_sweep_until_it_is_kept(aws, make):
    subnet, _ = make.cluster("x")
    make.managed_interface(subnet, [], "RDSNetworkInterface")
    for _ in range(3):
        aws.sweep("--all").exits(3)
    text = aws.run("sweep", "--all", "--older-than", "6h", "-yq").exits(3).out
    assert text.index("stuck") < text.index("RDS database") < text.index("== x") and "teardown keep x" in text
    aws.run("keep", "x", "-y").exits(0)
    aws.sweep("--all").exits(0)


def test_list_a_dry_run_and_the_sweep_agree(aws, make):
    make.cluster("old"), make.cluster("young", born=None), make.data_volume(owned("data"), born=OLD)
    vpc, subnet = make.network(owned("in-use"))
    make.nat(subnet, make.address(owned("in-use")), owned("in-use")), make.gateway(vpc), make.instance(subnet)
    young = [it for it in make.backend.all_instances() if "kubernetes.io/cluster/young" in make.tags_of(it.id)]
    born = young[0].launch_time
    make.age()
    young[0].launch_time = born
    listed = aws.run("list", "--older-than", "6h", "-o", "json").exits(0).json["clusters"]
    expected = {"old": "remove", "young": "spare", "data": "stuck", "in-use": "stuck"}
    assert {it["cluster"]: it["sweep"]["verdict"] for it in listed} == expected
    for sweep in (aws.sweep("--all", "--dry-run").exits(0), aws.sweep("--all").exits(3)):
        assert {it["cluster"]: it["verdict"] for it in sweep.json["clusters"] + sweep.json["spared"]} == expected


def test_the_next_sweep_takes_a_half_made_cluster_that_was_handed_over(aws, make):
    made = {make.group(make.vpc(), OWNED), make.log_group(name="/aws/eks/x/cluster"), make.role(OWNED)}
    aws.run("expire", "x").exits(0)
    aws.sweep("--all", "--data", "delete").exits(0)
    assert not made & make.everything()


def test_a_sweep_with_related_takes_the_network_even_after_the_cluster_has_gone(aws, make):
    networks = {name: make.network({"Name": name}) for name in "ab"}
    for name, (vpc, subnet) in networks.items():
        make.gateway(vpc), make.nat(subnet, make.address({"Name": name})), make.instance(subnet, owned(name))
    make.age()
    aws.sweep("--match", "a").exits(0)
    assert networks["a"][0] in make.living()
    aws.sweep("--all", "--with-related").exits(0)
    assert not {vpc for vpc, _ in networks.values()} & make.living()


def test_orphans_lists_what_kubernetes_made_and_offers_only_what_is_dead(aws, make, tmp_path):
    vpc, subnet = make.network()
    node = make.instance(subnet, owned("live"))

    def cni(instance):
        interface = make.interface(subnet, tags={"node.k8s.amazonaws.com/instance_id": instance})
        make.backend.enis[interface].description = f"aws-K8S-{instance}"
        return interface

    volume, dead = make.data_volume(PV), {cni("i-0000000000000dead"), make.group(vpc, name="k8s-elb-a01")}
    in_a_template = make.group(vpc, name="k8s-elb-a02")
    make.template(SecurityGroupIds=[in_a_template])
    (
        cni(node),
        make.data_volume(PV, host=node),
        make.data_volume({"Name": "archive"}),
        make.data_volume({**PV, **owned("live")}),
    )
    report = aws.run("orphans", "-o", "json", "--metrics-file", tmp_path / "m").exits(0)
    found = {it["id"]: it["proven_dead"] for it in report.json["orphans"]}
    assert found == {volume: False, in_a_template: False, **dict.fromkeys(dead, True)} and not aws.changes
    assert 'teardown_running_monthly_usd{account="123456789012",region="us-west-2"} 1' in (tmp_path / "m").read_text()
    rows = list(csv.DictReader(io.StringIO(aws.run("orphans", "-o", "csv").exits(0).out)))
    assert [(row["claim"], row["size_gib"]) for row in rows if row["id"] == volume] == [("'=cmd()", "10")]
    before = make.living()
    aws.run(*shlex.split(report.next_commands[0])[1:], "-yq").exits(0)
    assert before - make.living() == dead


def test_orphans_lists_the_snapshots_that_teardown_took(aws, make):
    make.data_volume({**PV, **OWNED})
    (saved,) = aws.remove("--snapshot-volumes").exits(0).json["snapshots"]
    assert saved["id"] in aws.run("orphans").exits(0).out


def test_list_prints_csv_in_which_a_formula_stays_text(aws, make):
    make.cluster("=1+1", {"CreatedBy": "@ada"})
    (row,) = csv.DictReader(io.StringIO(aws.run("list", "-o", "csv").exits(0).out))
    assert (row["cluster"], row["owner"]) == ("'=1+1", "'@ada") and float(row["total_monthly_usd"]) > 0
    aws.run("cluster", "x", "-o", "csv").exits(2)


def test_a_tag_finds_a_cluster_whose_name_is_unknown(aws, make):
    _, other = make.cluster("other", {"run": "91010"})
    half_made, (_, node) = make.vpc({**owned("a"), "run": "9101"}), make.cluster("b", {"run": "9101"})
    flags = ["--tag", "run=9101", "-yq", "-o", "json", "--settle", "0s"]
    assert "a, b" in aws.run("cluster", *flags).exits(2).err and not aws.changes
    aws.run("expire", "--tag", "run=9101", "--all", "--in", "1h").exits(0)
    assert "teardown:expires" in make.tags_of(half_made) and "teardown:expires" not in make.tags_of(other)
    report = aws.run("cluster", *flags, "--all").exits(0)
    assert report.json["clusters"] == ["a", "b"] and report.ids("deleted") >= {half_made, node}
    assert {half_made, node, other} & make.living() == {other}
    aws.run("cluster", *flags).exits(0)
    aws.run("cluster", *flags, "--must-exist").exits(2)


def test_a_dry_run_names_what_ec2_will_deny_and_what_that_leaves(aws, make):
    vpc, subnet = make.network(OWNED)
    make.gateway(vpc, OWNED), make.instance(subnet, OWNED, born=OLD), make.role(OWNED)
    nat = make.nat(subnet, make.address(OWNED), OWNED)
    for action in ("ec2:DeleteNatGateway", "ec2:DeleteInternetGateway"):
        aws.on(action, denied)
    permissions = aws.remove("--dry-run").exits(0).json["permissions"]
    assert permissions["denied"] == ["ec2:DeleteInternetGateway", "ec2:DeleteNatGateway"]
    assert {nat, subnet, vpc} <= {*permissions["would_stay"]} and permissions["unchecked_services"] == ["iam"]
    assert "ec2:DeleteNatGateway" in aws.run("sweep", "--all", "--older-than", "6h", "--dry-run").exits(0).out
    assert not aws.changes


def test_a_read_only_role_gets_one_line(aws, make):
    make.cluster("x")
    aws.on("ec2:*", denied, when=lambda call: call.is_dry and "Describe" not in call.action)
    plan = aws.run("cluster", "x", "--dry-run").exits(0)
    assert plan.out.count("read-only role") == 1 and "ec2:" not in plan.out and not plan.err


def test_the_command_that_keeps_a_stuck_cluster_s_data_ends_the_sweep_s_exit_3(aws, make):
    volume = make.data_volume(OWNED, born=OLD)
    report = aws.run("sweep", "--all", "--older-than", "6h", "-y", "--settle", "0s").exits(3).out
    command = report.partition("To keep it:")[2].split()[1:5]
    aws.run(*command, "-y").exits(0)
    aws.sweep("--all").exits(0)
    assert volume in make.living()


def test_too_many_live_clusters_are_exit_3_before_any_owner_is_warned(aws, make, tmp_path):
    make.cluster("a"), make.cluster("b")
    aws.sweep("--all", "--max-live", "1", "--grace", "1d", "--notify-command", f"touch {tmp_path}/sent").exits(3)
    assert not (tmp_path / "sent").exists()
