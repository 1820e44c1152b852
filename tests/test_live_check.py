"""`scripts/live-check`, against moto."""

import os
import subprocess

import pytest

from support import binary
from support.aws import ACCOUNT, REGION


def live_check(aws, *words, program=binary.BINARY):
    kept = {name: os.environ[name] for name in ("HOME", "XDG_CACHE_HOME", "CARGO_TARGET_DIR") if name in os.environ}
    command = [
        binary.ROOT / "scripts/live-check",
        "--region",
        REGION,
        "--binary",
        program,
        "--image",
        "ami-12345678",
        "--patience",
        "0",
    ]
    env = binary.environment(
        {"AWS_ENDPOINT_URL": aws.url, "AWS_CONFIG_FILE": os.devnull, "AWS_SHARED_CREDENTIALS_FILE": os.devnull, **kept}
    )
    done = subprocess.run([*command, *words], env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    return binary.Result(done.returncode, done.stdout, done.stderr)


def billing(make):
    return {it for it in make.living() if it.startswith(("vpc-", "i-", "nat-", "eipalloc-", "vol-", "arn:"))}


@pytest.mark.parametrize("words", [["--yes"], ["--yes", "--account", "111111111111"], ["--account", ACCOUNT]])
def test_nothing_is_made_without_the_right_account_and_a_yes(aws, make, words):
    before = make.living()
    live_check(aws, *words).exits(2)
    assert make.living() == before


@pytest.mark.tier("default")
def test_it_says_the_cost_passes_and_leaves_nothing(aws, make):
    before = billing(make)
    out = live_check(aws, "--account", ACCOUNT, "--yes").exits(0).out
    assert "$0.17 an hour" in out and "- yes: deleting a vpc that is gone" in out and billing(make) == before
    assert "- yes: a dry run changes nothing" in out and "shows each tagged iam:instance-profile (" in out


def test_a_false_exit_0_fails_it_and_all_is_still_cleaned_up(aws, make):
    before = billing(make)
    assert "Left of the cluster: vpc" in live_check(aws, "--account", ACCOUNT, "--yes", program="true").exits(1).out
    assert billing(make) == before


@pytest.mark.tier("default")
def test_its_first_step_only_reads_and_names_no_resource(aws, make):
    vpc, subnet = make.network()
    make.control_plane("secret-project", vpc, subnet), make.zone("secret.internal", {"team": "a"}, vpc)
    make.eks.create_nodegroup(clusterName="secret-project", nodegroupName="a", subnets=[subnet], nodeRole=make.role())
    before = make.everything()
    out = live_check(aws, "--account", ACCOUNT, "--read-only").exits(1).out
    assert make.everything() == before and "secret" not in out and ACCOUNT not in out
    assert "- yes: EC2 heeds DryRun" in out and "- yes: each EKS cluster's issuer names its region" in out
    assert "- NO: each managed node group has an instance profile" in out, "moto makes none"
