"""What an operator on call needs: a net under data, a record, and ways to find things."""

import signal
import threading

import pytest
from moto.ec2.models import ec2_backends

from support import binary
from support.answers import denied, error, reply
from support.aws import ACCOUNT, REGION
from support.binary import matches_snapshot, teardown
from support.makers import KEEP, OLD, OWNED, Maker, owned
from support.servers import wait_for
from support.terminal import on_terminal

DATA = {**OWNED, "CSIVolumeName": "pvc-1", "kubernetes.io/created-for/pvc/name": "orders"}
OTHER = "111111111111"
ROLE = f"arn:aws:iam::{OTHER}:role/ops"


def test_data_waits_for_the_machines_and_a_signal_says_first_that_none_went(aws, make):
    make.cluster("x")
    volume, release = make.volume(DATA), threading.Event()
    aws.on("ec2:TerminateInstances", lambda call: release.wait(60) and None)
    process = aws.start("cluster", "x", "-yq", "--data", "delete")
    wait_for(lambda: aws.count("ec2:TerminateInstances") and aws.count("tag:GetResources"))
    process.send_signal(signal.SIGTERM)
    result = binary.finish(process).exits(143)
    release.set()
    assert result.out.startswith("No data was deleted.") and volume in make.living()


def test_a_snapshot_is_seen_complete_first_and_outlives_the_cluster_with_its_key(aws, make):
    key = make.key(OWNED)
    volume = make.volume(DATA, Encrypted=True, KmsKeyId=key)
    is_poll = lambda call: volume in call.text and aws.count("ec2:CreateSnapshot")  # noqa: E731
    aws.on("ec2:DescribeSnapshots", reply(""), times=2, when=is_poll)
    (saved,) = aws.remove("--snapshot-volumes", "--data", "delete", "--strict").exits(0).json["snapshots"]
    assert (
        aws.count("ec2:DescribeSnapshots", volume) == 4
        and aws.count("ec2:CreateSnapshot") == 1
        and volume not in make.living()
    )
    assert saved["restore"].startswith(
        f"aws ec2 create-volume --snapshot-id {saved['id']} --availability-zone us-west-2a"
    )
    assert make.tags_of(saved["id"]) == {"teardown:snapshot-of": volume, "kubernetes.io/created-for/pvc/name": "orders"}
    assert saved["claim"] == "orders" and volume in aws.run("explain", saved["id"]).exits(0).out
    # moto does not tell a snapshot's key.
    tags = f"<tagSet><item><key>teardown:snapshot-of</key><value>{volume}</value></item></tagSet>"
    told = f"<snapshotId>{saved['id']}</snapshotId><kmsKeyId>{key}</kmsKeyId>{tags}"
    aws.on("ec2:DescribeSnapshots", reply(f"<snapshotSet><item>{told}</item></snapshotSet>"))
    assert key in aws.remove("--data", "purge").exits(0).ids("kept")
    aws.run("sweep", "--all", "--older-than", "0s", "--data", "purge", "-y").exits(0)
    assert saved["id"] in make.living() and make.key_works(key)


@pytest.mark.parametrize("action", ["ec2:CreateSnapshot", "ec2:DescribeSnapshots"])
def test_if_the_snapshot_fails_the_volume_stays(aws, make, action):
    volume = make.volume(DATA)
    failed = "<snapshotSet><item><snapshotId>{}</snapshotId><status>error</status></item></snapshotSet>"
    broken = lambda call: reply("".join(map(failed.format, make.backend.snapshots)))(call)  # noqa: E731
    aws.on(action, denied if action == "ec2:CreateSnapshot" else broken)
    aws.remove("--snapshot-volumes").exits(3)
    assert volume in make.living()


@pytest.mark.parametrize(
    "words",
    [["cluster", "x"], ["cluster", "x", "--controller-leftovers"], ["sweep", "--all", "--older-than", "1h"]],
    ids=" ".join,
)
def test_every_prompt_says_where_how_alive_how_old_and_what_data(aws, make, words):
    make.balancer(make.cluster("x")[0], {"elbv2.k8s.aws/cluster": "x"}), make.volume(DATA)
    code, shown = on_terminal(aws, "", *words, "--data", "delete", "-q", columns=80, env={"NO_COLOR": "1"})
    data = "deletes no data" if "--controller-leftovers" in words else "deletes data: 1 volume"
    assert code == 2 and all(it in shown for it in (ACCOUNT, REGION, "live", "30d", data))


def test_json_records_who_ran_what_when_and_whose_data_it_was(aws, make):
    volume = Maker(aws, account=OTHER).data_volume(DATA)
    result = aws.remove(
        "--data", "delete", "--role-arn", ROLE, "--session-name", "incident-7", "--account", OTHER
    ).exits(0)
    assert result.json["caller"].endswith("ops/incident-7") and result.json["started"] <= result.json["finished"]
    assert teardown("--version").out.split()[1] == result.json["version"] and result.about(volume)["tags"] == DATA
    assert volume not in ec2_backends[OTHER][REGION].volumes


def test_a_name_works_bare_or_by_either_flag_and_common_flags_stand_anywhere(aws, make):
    vpc = make.vpc(OWNED)
    for words in (["cluster", "x"], ["cluster", "--name", "x"], ["vpc", vpc]):
        assert vpc in aws.run("-o", "json", "--dry-run", *words).exits(0).ids("would-delete")
    aws.run("cluster", "x", "--id", "y").exits(2)


def test_explain_finds_whose_a_resource_is(aws, make):
    inside, stray = make.group(make.vpc(OWNED)), make.volume()
    assert "belongs to cluster x" in aws.run("explain", inside).exits(0).out
    assert "belongs to no cluster" in aws.run("explain", stray).exits(0).out


def test_list_filters_sorts_sums_and_foresees_a_sweep(aws, make):
    (
        make.cluster("ci-old", {"purpose": "e2e"}),
        make.cluster("prod"),
        make.volume({**owned("ci-kept"), **KEEP}, born=OLD),
    )
    _, node = make.cluster("ci-gpu", {"teardown:expires": "2999-01-01"}, born=None)
    make.backend.get_instance(node).instance_type = "g5.12xlarge"
    listed = lambda *words: aws.run("list", "-o", "json", *words).exits(0).json  # noqa: E731
    assert [it["cluster"] for it in listed("--tag", "purpose=e2e")["clusters"]] == ["ci-old"]
    found = listed("--match", "ci-*", "--sort", "cost", "--older-than", "6h")
    rows = [(it["cluster"], it["keep"], bool(it["expires"]), it["sweep"]["verdict"]) for it in found["clusters"]]
    assert rows == [
        ("ci-gpu", False, True, "spare"),
        ("ci-old", False, False, "remove"),
        ("ci-kept", True, False, "spare"),
    ]
    assert found["totals"]["live"] == 2 and 4100 < found["totals"]["estimated_monthly_usd"] < 4300 and aws.changes == []


def test_the_tables_fit_80_columns(aws, make):
    make.cluster("ci-1234567890-attempt-1"), make.volume({**owned("golden"), **KEEP}, born=OLD)
    for name, words in {"list": ["list"], "sweep": ["sweep", "--all", "--older-than", "6h", "--dry-run"]}.items():
        code, shown = on_terminal(aws, None, *words, columns=80, env={"NO_COLOR": "1", "TERM": "dumb"})
        assert max(map(len, shown.splitlines())) <= 80
        matches_snapshot(name, binary.Result(code, shown.replace("\r", ""), ""))


def test_keep_spares_a_cluster_until_it_is_lifted_and_leaves_a_volumes_own_tag(aws, make):
    subnet, node = make.cluster("x")
    balancer = make.balancer(subnet, OWNED)
    aws.run("keep", "x").exits(2), aws.run("keep", "typo", "-y").exits(2)
    assert aws.changes == []
    matches_snapshot("keep", aws.run("keep", "x", "-y"))
    assert "teardown:keep" in aws.sweep("--all").exits(0).json["spared"][0]["reason"] and aws.remove().exits(3)
    assert {node, balancer} <= make.living()
    golden = make.volume({**OWNED, **KEEP})
    assert golden in aws.run("keep", "--id", "x", "--remove", "-y").exits(0).out
    aws.remove().exits(0)
    assert {node, balancer, golden} & make.living() == {golden}


def test_expire_asks_only_on_a_terminal_and_says_what_it_set(aws, make):
    make.cluster("x")
    assert on_terminal(aws, "", "expire", "x")[0] == 2 and aws.changes == []
    matches_snapshot("expire", aws.run("expire", "x", "--in", "2h"))
    assert aws.run("expire", "x", "-o", "json").exits(0).json["result"] == "clean"


def test_accounts_are_picked_by_flag_or_config_and_a_near_miss_is_refused(aws, tmp_path):
    accounts = [OTHER, "222222222222"]
    for account in accounts:
        Maker(aws, account=account).vpc(owned(account))
    words = ["list", "-o", "json", *(f"--role-arn=arn:aws:iam::{it}:role/ops" for it in accounts)]
    (config := tmp_path / "teardown.toml").write_text(f'version = 1\nexclude-account = ["{accounts[1]}"]')
    for more in (["--only-account", OTHER], ["--config", config]):
        assert [it["account"] for it in aws.run(*words, *more).exits(0).json["clusters"]] == [OTHER]
    aws.run(*words, "--exclude-account", "111111111112").exits(2)


def test_following_each_hint_works(aws, make, tmp_path):
    (config := tmp_path / "teardown.toml").write_text('version = 1\ntimeout = "5m"')
    assert "pass --timeout" in aws.sweep("--all", "--config", config).exits(2).err
    (profiles := tmp_path / "config").write_text("[profile ops]\naws_access_key_id = a\naws_secret_access_key = b\n")
    env = {"AWS_CONFIG_FILE": str(profiles)}
    assert "pass one of ops" in aws.run("list", "--profile", "nope", env=env).exits(1).err
    aws.run("list", "--profile", "ops", env=env).exits(0)
    assert "did you mean eu-west-1" in aws.remove("--exclude-region", "eu-wset-1").exits(2).err
    scp = error("UnauthorizedOperation", "with an explicit deny in a service control policy", 403)
    aws.on("*", scp, when=lambda call: call.region == "eu-west-1")
    assert "--exclude-region" in aws.run("list", "--region", "us-west-2,eu-west-1").exits(1).err
    aws.run("list", "--region", "eu-west-1,us-west-2", "--exclude-region", "eu-west-1").exits(0)


def test_a_restore_command_keeps_what_was_provisioned_and_a_quiet_sweep_prints_it(aws, make):
    make.volume(DATA, born=OLD, VolumeType="gp3", Iops=9000, Throughput=500)
    out = aws.run("sweep", "--all", "--older-than", "6h", "--snapshot-volumes", "-yq", "--settle", "0s").exits(0).out
    assert "--volume-type gp3 --iops 9000 --throughput 500" in out and "claim orders" in out


@pytest.mark.parametrize(
    ("flags", "said"), [([], "Data that stays"), (["--data=delete"], "deletes data"), (["--data=keep"], "is kept")]
)
def test_a_sweeps_preview_tells_what_becomes_of_data(aws, make, flags, said):
    make.volume(DATA, born=OLD)
    assert said in aws.run("sweep", "--all", "--older-than", "6h", "--dry-run", *flags).exits(0).out


def test_keep_stops_controller_leftovers_too_and_its_hint_can_be_pasted(aws, make):
    balancer = make.balancer(make.cluster("x")[0], {"elbv2.k8s.aws/cluster": "x"})
    aws.run("keep", "x", "-y").exits(0)
    hints = {it["hint"] for it in aws.remove("--controller-leftovers").exits(3).json["resources"]} - {None}
    assert balancer in make.living()
    aws.run(*hints.pop().split("`")[1].split()[1:], "-y").exits(0)
    assert balancer in aws.remove("--controller-leftovers").exits(0).ids("deleted")


def test_each_stumble_points_to_what_was_meant(aws, make):
    vpc, _ = make.network()
    make.volume(owned("atlas"), born=OLD)
    for words, said in [
        (["expire", "atlsa"], "similar name: atlas"),
        (["resource", vpc, "--dry-run"], "--with-plumbing"),
        (["cluster", vpc, "--dry-run"], f"teardown explain {vpc}"),
        (["cluster", "atlas", "--region", "us-west2"], "did you mean us-west-2?"),
        (["cluster", "atlas", "--force"], "pass --yes"),
        (["atlas"], "teardown cluster NAME"),
    ]:
        result = aws.run(*words)
        assert said in result.out + result.err
    assert aws.sweep("--all", "--exclude", "Atlas").exits(0).json["clusters"] == [] and aws.changes == []


def test_a_least_policy_follows_a_sweeps_config(tmp_path):
    (config := tmp_path / "teardown.toml").write_text('version = 1\nregion = ["eu-west-1"]\ndata = "delete"')
    by_flags = teardown("iam-policy", "--least", "--region", "eu-west-1", "--data", "delete").exits(0)
    assert teardown("iam-policy", "--least", "--config", config).exits(0).out == by_flags.out
