"""`teardown gardener`, against a real API server."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from support import binary
from support.kube import PROFILES, SHOOTS
from support.makers import owned
from support.servers import Http, wait_for

pytestmark = pytest.mark.xdist_group("kube")


def versions(*names):
    return [{"version": name, "unknown": name} for name in names]


def profile(kube, kubernetes=("1.33.0", "0.0.1", "1.32.0")):
    images = [{"name": "other", "versions": versions("0.0.1")}, {"name": "linux", "versions": versions("2", "0.0.1")}]
    spec = {"kubernetes": {"versions": versions(*kubernetes)}, "machineImages": images, "unknown": {"a": 1}}
    kube.create(PROFILES, "aws", spec=spec)
    return spec


def shoot(kube, **metadata):
    workers = [{"name": it, "machine": {"type": "m5", "image": {"name": "linux", "version": "1"}}} for it in "ab"]
    spec = {"kubernetes": {"version": "1.32.0"}, "provider": {"workers": workers}, "region": "us-west-2"}
    kube.create(
        SHOOTS, "dev", metadata, spec={**spec, "cloudProfileName": "aws"}, status={"technicalID": "shoot-old-dev"}
    )


def test_clean_profile_removes_just_those_versions_and_an_absent_one_is_success(kube):
    spec = profile(kube)
    words = ["gardener", "clean-profile", "aws", "--image", "linux:0.0.1", "--kubernetes-version", "0.0.1"]
    kube.run(*words, "--dry-run").exits(0), kube.run(*words).exits(2)
    assert kube.get(PROFILES, "aws")["spec"] == spec
    kube.run(*words, "--yes").exits(0)
    del spec["kubernetes"]["versions"][1], spec["machineImages"][1]["versions"][1]
    assert kube.get(PROFILES, "aws")["spec"] == spec
    assert kube.run(*words, "--yes", "-o", "json").exits(0).json["changed"] is False


def test_writers_that_conflict_all_get_their_change_in(kube):
    doomed = [f"0.0.{number}" for number in range(12)]
    profile(kube, ["1.33.0", *doomed])
    clean = lambda it: kube.run("gardener", "clean-profile", "aws", "--kubernetes-version", it, "-yvv").exits(0)  # noqa: E731
    with ThreadPoolExecutor(len(doomed) + 1) as pool:
        results = [pool.submit(clean, version) for version in doomed]
        writes = 0
        while not all(result.done() for result in results):
            writes += 1
            kube.send("PATCH", f"{PROFILES}/aws", {"spec": {"writes": writes}})
    spec = kube.get(PROFILES, "aws")["spec"]
    assert (spec["kubernetes"]["versions"], spec["writes"]) == (versions("1.33.0"), writes)
    assert any("Conflict" in result.result().err for result in results)


def test_a_versions_expiry_and_classification_are_set_and_cleared(kube):
    spec = profile(kube)
    shoot(kube)
    lifecycle = ["--expires", "2030-01-01T01:00:00+01:00", "--classification", "deprecated"]
    kube.run("gardener", "set-version", "dev", "--of-shoot", "--image", "linux:2", *lifecycle, "-y").exits(0)
    expected = {**versions("2")[0], "expirationDate": "2030-01-01T00:00:00Z", "classification": "deprecated"}
    assert kube.get(PROFILES, "aws")["spec"]["machineImages"][1]["versions"] == [expected, *versions("0.0.1")]
    kube.run("gardener", "set-version", "aws", "--image", "linux:2", "-y").exits(0)
    assert kube.get(PROFILES, "aws")["spec"] == spec


def test_a_shoots_fields_are_set_and_its_maintenance_started(kube):
    shoot(kube, annotations={"mine": "1"})
    expected = kube.get(SHOOTS, "dev")["spec"]
    words = ["--kubernetes-version", "1.33.0", "--image", "linux:2", "--worker", "b", "--auto-update-image", "false"]
    kube.run("gardener", "set-shoot", "dev", *words, "-y").exits(0)
    kube.run("gardener", "maintain", "dev", "-y").exits(0)
    expected["kubernetes"]["version"] = "1.33.0"
    expected["provider"]["workers"][1]["machine"]["image"]["version"] = "2"
    found = kube.get(SHOOTS, "dev")
    assert found["spec"] == {**expected, "maintenance": {"autoUpdate": {"machineImageVersion": False}}}
    assert found["metadata"]["annotations"] == {"mine": "1", "gardener.cloud/operation": "maintain"}
    kube.run("gardener", "maintain", "missing", "-y").exits(1)


@pytest.mark.parametrize(
    ("words", "code"),
    [
        (["--image", "linux:1"], 0),
        (["--image", "linux:2"], 3),
        (["--image", "linux:2", "--expect-no-update"], 0),
        (["--kubernetes-version", "1.32.0", "--expect-no-update"], 3),
    ],
)
def test_wait_at_the_deadline(kube, words, code):
    shoot(kube)
    assert kube.run("gardener", "wait", "dev", "--timeout", "5s", *words).exits(code).out.startswith("Shoot dev has")


def test_wait_ends_when_the_update_comes(kube):
    shoot(kube)
    waiting = binary.start("gardener", "wait", "dev", "--kubernetes-version", "1.33.0", "--kubeconfig", kube.config)
    assert "1.32.0" in waiting.stderr.readline()
    kube.send("PATCH", f"{SHOOTS}/dev", {"spec": {"kubernetes": {"version": "1.33.0"}}})
    binary.finish(waiting).exits(0)


@pytest.mark.parametrize(("ending", "code"), [("clean", 0), ("leak", 3), ("failed", 3)])
def test_delete_waits_for_gardener_and_then_verifies_aws(kube, aws, make, ending, code):
    shoot(kube, finalizers=["gardener"])
    volume = make.volume(owned("shoot-old-dev", "1"))
    deleting = aws.start("gardener", "delete", "dev", "-y", "-o", "json", "--kubeconfig", kube.config)
    wait_for(lambda: "deletionTimestamp" in kube.get(SHOOTS, "dev")["metadata"])
    assert kube.get(SHOOTS, "dev")["metadata"]["annotations"] == {"confirmation.gardener.cloud/deletion": "true"}
    if ending == "clean":
        make.ec2.delete_volume(VolumeId=volume)
    if ending == "failed":
        kube.send("PATCH", f"{SHOOTS}/dev", {"status": {"lastOperation": {"type": "Delete", "state": "Failed"}}})
    else:
        kube.remove(SHOOTS, "dev")
    result = binary.finish(deleting).exits(code)
    assert result.json["cluster"] == "shoot-old-dev" and aws.changes == []
    assert (volume in result.out) == (ending == "leak")


def test_a_missing_shoot_is_gone_only_in_a_projects_namespace_and_a_named_region(kube, aws, make):
    project = {"name": "garden-team-5a1f0", "labels": {"project.gardener.cloud/name": "team"}}
    kube.send("POST", "/api/v1/namespaces", {"metadata": project})
    leak = make.volume(owned("shoot--team--dev"))
    words = ["gardener", "delete", "dev", "-y", "--kubeconfig", kube.config]
    assert "garden-nope" in aws.run(*words, "-n", "garden-nope", "--region", "us-west-2").exits(1).err
    assert "--region" in aws.run(*words, "-n", project["name"]).exits(2).err
    assert leak in aws.run(*words, "-n", project["name"], "--region", "us-west-2").exits(3).out


def test_delete_on_a_server_without_gardener_is_an_error(kube, aws):
    with Http(lambda *_: (404, {"kind": "Status", "status": "Failure", "reason": "NotFound", "code": 404})) as server:
        config = kube.kubeconfig("token", server.url)
        assert "Gardener API" in aws.run("gardener", "delete", "dev", "-y", "--kubeconfig", config).exits(1).err


def test_a_version_that_the_profile_lacks_cannot_be_set(kube):
    profile(kube)
    assert "1.99.0" in kube.run("gardener", "set-version", "aws", "--kubernetes-version", "1.99.0", "-y").exits(1).err


def test_an_image_goes_with_its_last_version(kube):
    profile(kube)
    kube.run("gardener", "clean-profile", "aws", "--image", "other:0.0.1", "-y").exits(0)
    assert [it["name"] for it in kube.get(PROFILES, "aws")["spec"]["machineImages"]] == ["linux"]


def test_a_failure_that_gardener_has_not_yet_looked_at_again_is_waited_out(kube, aws):
    shoot(kube, finalizers=["gardener"])
    failed = {"observedGeneration": 0, "lastOperation": {"type": "Delete", "state": "Failed"}}
    kube.send("PATCH", f"{SHOOTS}/dev", {"status": failed})
    assert (
        "ran out of time"
        in aws.run("gardener", "delete", "dev", "-y", "--timeout", "10s", "--kubeconfig", kube.config).exits(3).err
    )
