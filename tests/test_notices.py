"""A sweep with a grace period warns first. A cluster never goes before its grace, and at worst hears twice."""

import json
import re
import threading
import time
from datetime import UTC, datetime, timedelta

import pytest

from support import binary
from support.answers import denied
from support.makers import OLD, OWNED, owned
from support.servers import Http, free_port

SECRET = "/services/T0/B0/secret-token"
OWNER = {"owner": "search@example.test"}


def accept(*_):
    return 200, "ok"


def words(url, grace="1h"):
    return ["--all", "--grace", grace, "--notify-url", url + SECRET]


def events(hook):
    return [json.loads(it)["event"] for it in hook.bodies]


def backdate_notices(make, by):
    def earlier(stamp):
        return f"{datetime.fromisoformat(stamp[0]) - by:%Y-%m-%dT%H:%M:%SZ}"

    for tags in make.backend.tags.values():
        if "teardown:notified" in tags:
            tags["teardown:notified"] = re.sub(r"[\d-]{10}T[\d:]{8}Z", earlier, tags["teardown:notified"])


def test_each_owner_gets_one_notice_and_the_clusters_go_only_after_the_grace(aws, make):
    nodes = {make.cluster(name, tags)[1] for name, tags in [("a", OWNER), ("b", OWNER), ("c", {})]}
    with Http(accept) as hook:
        dry = aws.sweep(*words(hook.url), "--dry-run").exits(0)
        assert [it["delivered"] for it in dry.json["notices"]] == [False] * 2 and not hook.bodies and not aws.changes
        aws.sweep(*words(hook.url)).exits(0)
        time.sleep(2)
        aws.sweep(*words(hook.url, "1s")).exits(0)
        assert nodes <= make.living(), "a shorter grace period does not bring forward the date that was announced"
        notices = {it["owner"]: it for it in map(json.loads, hook.bodies)}
        assert [it["cluster"] for it in notices[OWNER["owner"]]["clusters"]] == ["a", "b"] and None in notices
        assert "teardown expire a --in 7d --region us-west-2 --account 123456789012" in notices[OWNER["owner"]]["text"]
        backdate_notices(make, timedelta(hours=2))
        aws.sweep(*words(hook.url)).exits(0)
        aws.sweep(*words(hook.url)).exits(0)
    assert events(hook) == ["expired", "expired", "deleted", "deleted"] and not nodes & make.living()


def test_a_new_expiry_date_needs_a_new_notice(aws, make):
    _, node = make.cluster("a", OWNER)
    with Http(accept) as hook:
        aws.sweep(*words(hook.url, "1s")).exits(0)
        aws.run("expire", "a", "--in", "1s").exits(0)
        assert "instead of" in aws.run("expire", "a", "--in", "2s").exits(0).out
        time.sleep(3)
        aws.sweep(*words(hook.url, "1s")).exits(0)
    assert len(hook.bodies) == 2 and node in make.living()


def test_a_429_is_waited_out(aws, make):
    make.cluster("a")
    answers = iter([(429, "", ("Retry-After", "1")), (200, "ok")])
    with Http(lambda *_: next(answers)) as hook:
        assert aws.sweep(*words(hook.url)).exits(0).json["notices"][0]["delivered"]


@pytest.mark.tier("default")
@pytest.mark.parametrize("fault", ["500", "202", "redirect", "no answer", "no server"])
def test_a_failed_delivery_fails_the_sweep_and_starts_no_grace(aws, make, fault):
    _, node = make.cluster("a")
    released = threading.Event()
    answers = {"500": (500, ""), "202": (202, ""), "redirect": (302, "", ("Location", "/login"))}
    with Http(lambda *_: answers.get(fault) or (released.wait(30), (200, ""))[1]) as hook:
        url = f"http://127.0.0.1:{free_port()}" if fault == "no server" else hook.url
        failed = aws.run("sweep", "--older-than", "6h", "-y", "-vvv", *words(url, "1s")).exits(1)
        released.set()
    assert "secret-token" not in failed.out + failed.err and "--notify-command" in failed.err
    time.sleep(2)
    with Http(accept) as hook:
        aws.sweep(*words(hook.url, "1s")).exits(0)
    assert len(hook.bodies) == 1 and node in make.living()


def test_two_sweeps_at_once_warn_at_most_twice(aws, make):
    _, node = make.cluster("a")
    with Http(accept) as hook:
        sweeps = [aws.start("sweep", "--older-than", "6h", "-yq", *words(hook.url)) for _ in range(2)]
        assert [binary.finish(sweep).code for sweep in sweeps] == [0, 0]
        sent = len(hook.bodies)
        aws.sweep(*words(hook.url)).exits(0)
    assert sent == len(hook.bodies) and sent in (1, 2) and node in make.living()


def test_a_kill_between_delivery_and_tag_sends_the_notice_again(aws, make):
    _, node = make.cluster("a")
    running = []
    with Http(lambda *_: (running and running.pop().kill(), (200, "ok"))[1]) as hook:
        running.append(sweep := aws.start("sweep", "--older-than", "6h", "-yq", *words(hook.url, "1s")))
        assert binary.finish(sweep).code == -9
        time.sleep(2)
        aws.sweep(*words(hook.url, "1s")).exits(0)
    assert len(hook.bodies) == 2 and node in make.living()


def test_no_notice_is_sent_that_could_not_be_recorded(aws, make):
    make.cluster("a")
    aws.on("ec2:CreateTags", denied)
    with Http(accept) as hook:
        assert "teardown:notified" in aws.sweep(*words(hook.url)).exits(1).json["errors"][0]["message"]
    assert not hook.bodies


def test_markup_and_mentions_in_a_name_stay_text(aws, make):
    make.cluster("<!channel> @channel *b*", {"Owner": "@here `x` <https://example.test|click>"})
    with Http(accept) as hook:
        aws.run("sweep", "--all", "--older-than", "6h", "--grace", "1h", "-y", env={"TEARDOWN_NOTIFY_URL": hook.url})
    text = json.loads(hook.bodies[0])["text"]
    outside_code = "".join(text.split("`")[::2])
    assert not {"<", ">"} & {*text} and "@channel" not in text and "@here" not in text and "*" not in outside_code


def test_the_config_sets_the_grace_the_command_and_the_owner_s_tag(aws, make, tmp_path):
    spelling = "\ufeffgrace='60m'\r\n\r\nnotify_command = 'cat >> {}'\r\nowner_tag = 'Team'\r\nwith_related = true\r\n"
    make.cluster("a", {"team": "search"})
    config, told = tmp_path / "t.toml", tmp_path / "told"
    config.write_text(spelling.format(told) + "version = 1\nall = true\n", newline="")
    aws.sweep("--config", config).exits(0)
    assert [json.loads(line)["owner"] for line in told.read_text().splitlines()] == ["search"]
    (listed,) = aws.run("list", "--config", config, "--older-than", "6h", "-o", "json").exits(0).json["clusters"]
    assert listed["owner"] == "search" and listed["due"] and listed["sweep"]["verdict"] == "spare"


def test_a_bad_webhook_url_is_refused_and_not_shown(aws, make):
    _, node = make.cluster("a")
    refused = aws.sweep("--all", "--grace", "1h", "--notify-url", "ftp://secret-token").exits(2)
    assert "secret-token" not in refused.err and node in make.living()


def test_a_notice_does_not_make_a_cluster_s_last_bucket_young(aws, make):
    bucket = make.backend_of("s3").buckets[make.bucket(OWNED, name="registry").rpartition(":")[2]]
    bucket.creation_date = OLD
    aws.on("tag:TagResources", lambda call: setattr(bucket, "creation_date", datetime.now(UTC)))
    grace = ["--all", "--data", "delete", "--grace", "1s", "--notify-command", "true"]
    assert aws.sweep(*grace).exits(0).json["notices"]
    time.sleep(2)
    aws.sweep(*grace).exits(0)
    assert not make.buckets()


DATABASE = {**OWNED, "kubernetes.io/created-for/pvc/name": "postgres", "kubernetes.io/created-for/pvc/namespace": "db"}


@pytest.mark.parametrize("flags", [[], ["--data", "keep"], ["--data", "delete"], ["--snapshot-volumes"]], ids=" ".join)
def test_a_notice_names_the_data_that_will_go_and_no_other(aws, make, flags):
    make.cluster("x"), make.volume(DATABASE, born=OLD), make.volume(DATABASE, born=OLD)
    (notice,) = aws.sweep("--all", "--grace", "1h", "--dry-run", *flags).exits(0).json["notices"]
    goes = flags not in ([], ["--data", "keep"])
    assert [it["claim"] for it in notice["clusters"][0]["data"]] == ["db/postgres"] * 2 * goes
    assert ("db/postgres" in notice["text"], "No data" in notice["text"]) == (goes, not goes)


def test_a_stuck_cluster_is_told_of_once_and_keeps_its_owner(aws, make):
    _, node = make.cluster("x", OWNER)
    volume = make.volume(DATABASE, born=OLD)
    with Http(accept) as hook:
        aws.sweep(*words(hook.url)).exits(0)
        backdate_notices(make, timedelta(hours=2))
        aws.sweep(*words(hook.url)).exits(3), aws.sweep(*words(hook.url)).exits(3)
        assert aws.run("list", "-o", "json").json["clusters"][0]["owner"] == OWNER["owner"]
        assert node not in make.living() and make.tags_of(volume)["teardown:notified"].endswith("stuck")
        for _ in range(2):
            aws.sweep(*words(hook.url), "--data", "delete").exits(0)
            assert volume in make.living(), "the owner was told that no data would be deleted"
        backdate_notices(make, timedelta(hours=2))
        aws.sweep(*words(hook.url), "--data", "delete").exits(0)
    notices = [*map(json.loads, hook.bodies)]
    assert events(hook) == ["expired", "stuck", "expired", "deleted"] and {it["owner"] for it in notices} == {
        OWNER["owner"]
    }
    assert volume in notices[1]["clusters"][0]["reason"] and "db/postgres" in notices[2]["text"]


def test_a_webhook_that_refuses_other_fields_or_a_long_text_gets_the_text_in_pieces(aws, make):
    names = [f"cluster-{number:02}" for number in range(14)]
    for name in names:
        make.volume(owned(name), born=OLD)

    def strict(*_):
        body = json.loads(hook.bodies[-1])
        return (200, "") if [*body] == ["text"] and len(body["text"]) <= 2000 else (400, "")

    with Http(strict) as hook:
        assert aws.sweep(*words(hook.url)).exits(0).json["notices"][0]["delivered"]
    assert len(hook.bodies) > 2 and all(name in f"{hook.bodies[1:]}" for name in names)


@pytest.mark.parametrize("which", [["x"], ["--tag", "run=7"]], ids=" ".join)
def test_a_postponement_that_finds_nothing_fails_and_a_plain_expire_does_not(aws, which):
    assert aws.run("expire", *which, "--in", "7d", "-o", "json").exits(2).json["errors"][0]["code"] == "NotFound"
    aws.run("expire", *which).exits(0)


@pytest.mark.parametrize(
    ("first", "then", "warns_again"),
    [
        ([], ["--data", "delete"], True),
        (["--snapshot-volumes"], ["--data", "delete"], True),
        (["--data", "delete"], ["--data", "purge"], True),
        (["--data", "delete"], ["--data", "delete", "--with-related"], True),
        (["--data", "purge"], ["--snapshot-volumes"], False),
    ],
)
def test_a_sweep_that_may_delete_more_than_was_said_warns_again(aws, make, first, then, warns_again):
    volume, grace = make.volume(DATABASE, born=OLD), ["--all", "--grace", "1h", "--notify-command", "true"]
    aws.sweep(*grace, *first).exits(0)
    backdate_notices(make, timedelta(hours=2))
    (notice,) = aws.sweep(*grace, *then).exits(0).json["notices"]
    assert (notice["event"] == "expired") == (volume in make.living()) == warns_again


def test_a_record_by_the_first_release_still_counts(aws, make):
    then = f"{OLD + timedelta(days=1):%Y-%m-%dT%H:%M:%SZ}"
    volume = make.volume({**DATABASE, "teardown:notified": f"{then} {then} age"}, born=OLD)
    aws.sweep("--all", "--grace", "1h", "--notify-command", "true", "--data", "delete").exits(0)
    assert volume not in make.living()
