"""What people see: snapshots of whole outputs, and the prompt on a real terminal."""

import pytest

from support import binary
from support.answers import error
from support.binary import matches_snapshot, teardown
from support.makers import CONTROLLER, KEEP, OWNED, owned
from support.terminal import on_terminal


@pytest.fixture
def cluster(make):
    vpc, subnet = make.network({**OWNED, "Name": "x"})
    make.gateway(vpc)
    make.balancer(subnet, CONTROLLER, name="web")
    make.volume({**OWNED, **KEEP, "Name": "golden"})
    return vpc, subnet


def test_plan(aws, make, cluster):
    make.volume({**OWNED, "CSIVolumeName": "pvc-1", "Name": "database"})
    matches_snapshot("plan", aws.run("cluster", "--id", "x"))


def test_a_plan_points_out_the_data_that_it_will_delete(aws, make):
    make.volume({**OWNED, "CSIVolumeName": "pvc-1", "Name": "database"}), make.volume(OWNED)
    out = aws.run("cluster", "--id", "x", "--dry-run", "--data", "delete").exits(0).out
    assert "It deletes data: 1 volume." in out and out.index("database") < out.index("To delete")


def test_success(aws, cluster):
    matches_snapshot("success", aws.run("cluster", "--id", "x", "-y", "--settle", "0s", "-q"))


def test_progress(aws, make):
    make.network(OWNED)
    matches_snapshot("progress", aws.run("cluster", "--id", "x", "-y", "--settle", "0s"))


def test_a_run_shows_its_evidence_and_says_nothing_twice(aws, make, cluster):
    make.role(OWNED, "x-nodes")
    out = aws.run("cluster", "--id", "x", "-y", "--settle", "0s").exits(0).out
    assert "x-nodes: tag kubernetes.io/cluster/x=owned" in out and out.count("golden") == 1
    assert out.endswith(", except for what is kept. What is left costs about $1.00 a month.\n")
    make.volume({**OWNED, "CSIVolumeName": "pvc-1", "Name": "database"})
    assert aws.run("cluster", "--id", "x", "-y", "--settle", "0s").exits(3).out.count("database") == 1


def test_blocked(aws, make, cluster):
    make.managed_interface(cluster[1], [], "AWS Lambda VPC ENI-resize-5d1f0c1e-7b0a-4c53-9e55-0a1b2c3d4e5f")
    matches_snapshot("blocked", aws.run("cluster", "--id", "x", "-y", "--settle", "0s", "-q", "--timeout", "20s"))


def test_error(aws):
    aws.on("sqs:ListQueues", error("AccessDenied", "User ci is not authorized to perform sqs:ListQueues", 403))
    matches_snapshot("error", aws.run("cluster", "--id", "x", "-y"))


def test_nothing_found(aws, make):
    make.vpc(owned("dev-7xk2p")), make.vpc(owned("prod"))
    matches_snapshot("nothing-found", aws.run("cluster", "--id", "dev", "-y"))


def test_explain(aws, make):
    vpc, subnet = make.network({"karpenter.sh/discovery": "x"})
    make.instance(subnet, groups=[group := make.group(vpc, OWNED, "nodes")])
    ours, theirs = (aws.run("explain", it, "--cluster", "x").exits(0) for it in (group, subnet))
    matches_snapshot("explain", binary.Result(0, ours.out + theirs.out, ours.err + theirs.err))


@pytest.mark.parametrize("form", ["dot", "mermaid"])
def test_graph(aws, make, form):
    make.balancer(subnet := make.network()[1], OWNED, name="web"), make.tag(subnet, OWNED)
    matches_snapshot(form, aws.run("cluster", "--id", "x", "--dry-run", "-o", form))


def test_a_long_plan_is_summed_up_unless_all_is_asked_for(aws, make):
    for _ in range(200):
        make.tag(make.backend.create_volume(1, "us-west-2a").id, {**OWNED, "k8s.io/etcd/main": "a"})
    short, full = (aws.run("cluster", "--id", "x", "--dry-run", *words).exits(0).out for words in ([], ["-v"]))
    assert short.count("vol-") < 5 and "volume 200" in short and full.count("vol-") == 200
    for volume in make.backend.volumes:
        make.tag(volume, {"CSIVolumeName": "pvc"})
    assert aws.run("cluster", "x", "--dry-run", "--data", "delete").out.count("vol-") == 200, "data is listed by id"


def test_a_name_cannot_act_on_the_terminal(aws, make):
    make.volume({**OWNED, "Name": "a\x9b2J\nb\u202e"})
    assert r"a\u{9b}2J\nb\u{202e}" in aws.run("cluster", "--id", "x", "--dry-run").exits(0).out


@pytest.mark.parametrize(("live", "answer", "code"), [(False, "y", 0), (False, "", 2), (True, "y", 2), (True, "x", 0)])
def test_a_live_cluster_is_confirmed_by_its_name(aws, make, live, answer, code):
    vpc, subnet = make.network(OWNED)
    if live:
        make.instance(subnet, OWNED)
    exit_code, shown = on_terminal(aws, answer, "cluster", "--id", "x", "--settle", "0s")
    assert (exit_code, vpc in make.living()) == (code, code != 0)
    assert "from account 123456789012, region us-west-2?" in shown
    assert "\x1b[36m" in shown and ("waiting" in shown) == (live and code == 0)


def test_no_color_and_a_narrow_terminal(aws, cluster):
    _, shown = on_terminal(aws, None, "cluster", "--id", "x", "--dry-run", "-q", columns=44, env={"NO_COLOR": "1"})
    assert "\x1b" not in shown and max(map(len, shown.splitlines())) <= 44


def test_completions_and_man_pages_know_every_command(tmp_path):
    assert "watch-spot" in teardown("completions", "bash").exits(0).out
    teardown("man", tmp_path).exits(0)
    assert r"save\-plan" in (tmp_path / "teardown-cluster.1").read_text()
