"""`list`, `sweep` and `expire`."""

import itertools
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from support.answers import error, reply
from support.aws import ACCOUNT, REGION, REGIONS
from support.makers import CONTROLLER, KEEP, OWNED, Maker, owned
from support.servers import Http

OLD = datetime.now(UTC).replace(tzinfo=None) - timedelta(days=30)
PAST, FUTURE = "2020-01-01T00:00:00Z", "2999-01-01"
SWEEP = ["sweep", "--older-than", "6h", "--yes", "-q", "--settle", "0s"]
DENIED = error("UnauthorizedOperation", status=403)


def cluster(make, name, born=OLD, tags=None):
    vpc, subnet = make.network({**owned(name), **(tags or {})})
    make.instance(subnet, owned(name), born=born)
    return vpc


def sweep(aws, *words, env=None):
    return aws.run(
        *SWEEP, "-o", "json", *(words if "--match" in words or "--tag" in words else ("--all", *words)), env=env
    )


def swept(result):
    return sorted(it["cluster"] for it in result.json["clusters"])


def run_of(number):
    return {"GitHubRepository": "team/repo", "GitHubRunId": str(number)}


def github(_, path, headers):
    answers = {
        "1": (200, {"status": "completed"}),
        "2": (200, {"status": "in_progress"}),
        "4": (200, {}),
        "5": (404, ""),
    }
    answers["6"] = (302, "", ("Location", "/repos/team/repo/actions/runs/1"))
    return answers.get(path.removeprefix("/repos/team/repo/actions/runs/"), (503, ""))


@pytest.mark.tier("default")
@pytest.mark.parametrize("shards", [1, 4])
def test_of_sixty_clusters_in_three_accounts_exactly_the_expired_go(aws, shards):
    accounts, expired, vpcs = ["111111111111", "222222222222", "333333333333"], [], {}
    for number, (account, region) in enumerate(itertools.product(accounts, REGIONS)):
        make = Maker(aws, region, account)
        kinds = {
            "young": {"born": None},
            "expired": {"tags": run_of(1) if number % 2 else None},
            "kept": {"tags": KEEP},
            "running": {"tags": run_of(2)},
            "unknown": {"tags": run_of(3)},
        }
        for kind, how in kinds.items():
            vpcs[f"{kind}-{number}"] = (make, cluster(make, f"{kind}-{number}", **how))
        expired.append(f"expired-{number}")
    words = ["--all-regions", "--external-id", "e", *(f"--role-arn=arn:aws:iam::{it}:role/sweep" for it in accounts)]
    with Http(github) as server, ThreadPoolExecutor(shards) as pool:
        env = {"GITHUB_API_URL": server.url, "GITHUB_TOKEN": "token"}
        results = list(pool.map(lambda it: sweep(aws, *words, "--shard", f"{it}/{shards}", env=env), range(shards)))
    unjudged = [
        it["code"] for result in results for it in result.exits(1 if result.json["errors"] else 0).json["errors"]
    ]
    assert unjudged == ["NotJudged"] * 12
    assert sorted(name for result in results for name in swept(result)) == sorted(expired)
    assert sorted(name for name, (make, vpc) in vpcs.items() if vpc not in make.backend.vpcs) == sorted(expired)
    assert aws.count("ec2:TerminateInstances") == 12 and sum(bool(swept(result)) for result in results) >= min(
        shards, 3
    )
    assert {headers["authorization"] for _, _, headers in server.requests} == {"Bearer token"}
    assert all(call.params["ExternalId"] == "e" for call in aws.calls if call.action == "sts:AssumeRole")


def test_list_tells_creator_age_size_life_and_cost(aws, make):
    cluster(make, "live")
    make.volume(owned("dead"), born=OLD, VolumeType="gp3"), make.role(owned("only-a-role"))
    rows = aws.run("list", "-o", "json", "--all-regions").exits(0).json["clusters"]
    assert [(it["cluster"], it["live"], it["estimated_monthly_usd"]) for it in rows if it["region"] == REGION] == [
        ("dead", False, 0.8),
        ("live", True, pytest.approx(70.9, abs=1)),
    ]
    assert [it["cluster"] for it in rows].count("only-a-role") == 1
    assert all(it["age_seconds"] // 86400 == 30 for it in rows if it["region"] == REGION) and aws.changes == []


def test_a_sweep_that_finds_nothing_is_silent_and_one_unconfirmed_changes_nothing(aws, make):
    cluster(make, "young", None)
    result = aws.run(*SWEEP, "--all").exits(0)
    assert (result.out, result.err) == ("", "")
    cluster(make, "old"), make.vpc(OWNED)
    assert "to remove" in aws.run("sweep", "--all", "--older-than", "6h").exits(2).out
    assert swept(sweep(aws, "--dry-run").exits(0)) == ["old"] and aws.changes == []


def test_narrowing(aws, make):
    for name, tags in {"ci-1": {"use": "e2e"}, "ci-2": {"use": "e2e", "hold": "1"}, "ci-3": {}, "prod": {}}.items():
        cluster(make, name, tags=tags)
    make.volume({**owned("prod"), "use": "e2e"}, born=OLD)
    chosen = lambda *words: swept(sweep(aws, "--dry-run", *words).exits(0))  # noqa: E731
    assert chosen("--tag", "use=e2e") == ["ci-1", "ci-2"], "one stray resource never selects a live cluster"
    assert chosen("--match", "ci-*", "--exclude", "*3", "--exclude-tag", "hold") == ["ci-1"]


def test_an_undated_vpc_is_stamped_and_ages_from_then(aws, make):
    vpc = make.vpc(OWNED)
    make.group(vpc, OWNED), make.volume(OWNED, born=OLD)
    assert swept(sweep(aws).exits(0)) == [] and swept(sweep(aws).exits(0)) == []
    assert [(call.action, call.params["Resources"]) for call in aws.changes] == [("ec2:CreateTags", [vpc])]
    make.tag(vpc, {"teardown:first-seen": PAST})
    assert swept(sweep(aws).exits(0)) == ["x"] and vpc not in make.living()


def test_an_old_stray_does_not_age_or_expire_a_new_cluster_of_its_name(aws, make):
    make.volume({**OWNED, "teardown:expires": PAST}, born=OLD)
    cluster(make, "x", None)
    assert swept(sweep(aws).exits(0)) == [] and aws.changes == []


def test_namesakes_are_judged_apart(aws, make):
    old, young = cluster(make, "x"), cluster(make, "x", None)
    sweep(aws).exits(0)
    assert make.living() & {old, young} == {young}


def test_the_expiry_tag_overrides_the_age(aws, make):
    make.cluster("due", {"teardown:expires": PAST}, born=None)
    cluster(make, "extended", tags={"teardown:expires": PAST})
    make.volume({**owned("extended"), "teardown:expires": FUTURE})
    cluster(make, "garbled", tags={"teardown:expires": "friday"})
    result = sweep(aws).exits(0)
    assert swept(result) == ["due"] and "teardown:expires=friday" in result.err


def test_expire_hands_a_cluster_to_the_next_sweep(aws, make):
    cluster(make, "x", None), cluster(make, "x-2", None)
    make.volume({**OWNED, "teardown:expires": FUTURE})
    aws.run("expire", "--id", "x", "--dry-run").exits(0)
    assert aws.changes == []
    aws.run("expire", "--id", "x", "--in", "2h").exits(0)
    assert swept(sweep(aws)) == []
    aws.run("expire", "--id", "x").exits(0)
    assert swept(sweep(aws).exits(0)) == ["x"]


def test_age_is_checked_again_just_before_deleting(aws, make):
    make.volume(OWNED, born=OLD)
    second_look = lambda _: aws.count("ec2:DescribeInstances") == 2  # noqa: E731
    aws.on("ec2:DescribeInstances", lambda _: cluster(make, "x", None) and None, times=1, when=second_look)
    assert swept(sweep(aws).exits(0)) == [] and aws.changes == []


def test_leftovers_that_serve_something_live_and_foreign_stay_with_exit_3(aws, make):
    vpc, subnet = make.network()
    host, stamped = make.instance(subnet), {"teardown:first-seen": PAST}
    make.volume(owned("attached"), host=host, born=OLD), make.volume(owned("attached"), born=OLD)
    targets = make.target_group(vpc, {**CONTROLLER, **stamped})
    make.elbv2.register_targets(TargetGroupArn=targets, Targets=[{"Id": host}])
    result = sweep(aws).exits(3)
    assert [host in str(it["resources"]) for it in result.json["clusters"]] == [True, True] and aws.changes == []


def test_too_many_live_clusters_stop_them_all_but_not_the_leftovers(aws, make):
    cluster(make, "a"), cluster(make, "b"), make.volume(owned("dead"), born=OLD)
    assert swept(sweep(aws, "--max-live", "1").exits(3)) == ["dead"]


def test_github_must_say_clearly_that_the_run_is_over_and_no_tag_redirects_the_question(aws, make):
    for number in (1, 4, 5, 6):
        cluster(make, f"run-{number}", tags=run_of(number))
    for name, repository, run in [
        ("dots", "../..", "1"),
        ("path", "team/repo", "2/../1"),
        ("query", "a/b?c=", "1"),
        ("half", "team/repo", ""),
    ]:
        cluster(make, name, tags={"GitHubRepository": repository, "GitHubRunId": run})
    assert swept(sweep(aws, "--dry-run").exits(1)) == [], "GitHub is down"
    with Http(github) as server:
        assert swept(sweep(aws, "--dry-run", env={"GITHUB_API_URL": server.url}).exits(1)) == ["run-1", "run-6"]
        aws.run("expire", "run-5").exits(0)
        assert "run-5" in swept(sweep(aws, "--dry-run", env={"GITHUB_API_URL": server.url}).exits(1))
    assert {path[-1] for _, path, _ in server.requests} == {"1", "4", "5", "6"}


def test_a_cluster_whose_tags_cannot_be_read_is_spared_and_the_others_go(aws, make):
    balancers = [make.balancer(make.subnet(cluster(make, name)), owned(name)) for name in ("unread", "other")]
    aws.on(
        "elasticloadbalancing:DescribeTags",
        error("AccessDenied", status=403),
        when=lambda call: balancers[0] in call.parsed.ids,
    )
    result = sweep(aws).exits(1)
    assert swept(result) == ["other"] and result.json["errors"][0]["code"] == "AccessDenied"


def test_one_listing_of_iam_serves_ten_clusters_and_one_failure_stops_no_other(aws, make):
    stuck, *_ = [cluster(make, f"ci-{number}") for number in range(10)]
    for _ in range(20):
        make.role()
    aws.on("ec2:DeleteVpc", DENIED, when=lambda call: stuck in call.text)
    results = [it["result"] for it in sweep(aws).exits(3).json["clusters"]]
    assert results == ["incomplete"] + ["clean"] * 9
    assert aws.count("iam:GetAccountAuthorizationDetails") == 1 and aws.count("iam:ListRoles") < 10


def test_a_region_or_account_that_denies_everything_is_named_and_the_rest_are_swept(aws, make):
    cluster(make, "x")
    members = [
        {"Id": it, "State": state} for it, state in [(ACCOUNT, "ACTIVE"), ("1" * 12, "ACTIVE"), ("2" * 12, "CLOSED")]
    ]
    aws.on("organizations:ListAccounts", reply({"Accounts": members}))
    aws.on("sts:AssumeRole", error("AccessDenied", status=403))
    aws.on("*", DENIED, when=lambda call: call.region == "us-east-2")
    result = sweep(aws, "--all-regions", "--exclude-region", "eu-west-1", "--organization-role", "sweep").exits(1)
    assert swept(result) == ["x"] and not any(call.region == "eu-west-1" for call in aws.calls)
    assert [(it["account"], it.get("region")) for it in result.json["errors"]] == [
        ("1" * 12, None),
        (ACCOUNT, "us-east-2"),
    ]


CONFIG = 'version = 1\nolder-than = "6h"\nmatch = ["ci-*"]\n'


def test_a_config_file_selects_and_flags_win(aws, make, tmp_path):
    cluster(make, "ci-1"), cluster(make, "pr-1")
    (config := tmp_path / "teardown.toml").write_text(CONFIG)
    words = ["sweep", "--config", config, "--dry-run", "-o", "json"]
    assert swept(aws.run(*words).exits(0)) == ["ci-1"]
    assert swept(aws.run(*words, "--match", "pr-*").exits(0)) == ["pr-1"]


def test_a_bad_config_file_names_its_fault(aws, tmp_path):
    (config := tmp_path / "teardown.toml").write_text(CONFIG + 'exlude = ["a"]')
    assert "did you mean `exclude`?" in aws.run("sweep", "--config", config, "-y").exits(2).err and aws.calls == []
