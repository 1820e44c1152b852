"""A keep, a postponement, a guard or --skip holds, whatever becomes of the rest of the cluster."""

import pytest

from support.answers import denied
from support.makers import KEEP, OWNED, owned, pairs

DATA = {**OWNED, "CSIVolumeName": "pvc-1"}
SPARING = [("keep", "x"), ("expire", "x", "--in", "7d")]
CLUSTER_API = {"sigs.k8s.io/cluster-api-provider-aws/cluster/dev": "owned"}


@pytest.mark.parametrize("command", SPARING, ids=" ".join)
@pytest.mark.parametrize("kind", ["volume", "bucket"])
def test_data_stays_spared_after_the_cluster_s_own_tool_has_deleted_the_control_plane(aws, make, command, kind):
    make.control_plane("x", *make.network())
    data = getattr(make, kind)(DATA)
    make.age()
    aws.run(*command, "-y").exits(0)
    make.eks.delete_cluster(name="x")
    aws.sweep("--all", "--data", "delete").exits(0)
    assert data in make.everything()


@pytest.mark.parametrize("undo", [("keep", "x", "--remove"), ("expire", "x")], ids=" ".join)
def test_what_was_copied_to_the_data_is_undone_with_the_rest(aws, make, undo):
    make.cluster("x"), make.bucket(OWNED), make.volume(DATA)
    make.age()
    aws.run(*next(it for it in SPARING if it[0] == undo[0]), "-y").exits(0)
    aws.run(*undo, "-y").exits(0)
    aws.sweep("--all", "--data", "delete").exits(0)
    assert make.buckets() == set()


@pytest.mark.parametrize("command", SPARING, ids=" ".join)
def test_a_copy_that_is_denied_is_a_warning(aws, make, command):
    make.cluster("x")
    bucket = make.bucket(OWNED)
    aws.on("tag:TagResources", denied)
    assert bucket in str(aws.run(*command, "-y", "-o", "json").exits(0).json["warnings"])


def test_a_keep_covers_what_only_the_further_tag_claims(aws, make):
    make.control_plane("x", *make.network())
    role = make.role({"run": "7"})
    aws.run("keep", "x", "--also-tagged", "run=7", "-y").exits(0)
    aws.run("resource", role, "-y", "--settle", "0s")
    assert role in make.living()


@pytest.mark.parametrize(("kept", "removed"), [("dev", "x"), ("x", "dev")])
def test_a_keep_under_one_of_a_control_plane_s_two_names_holds_under_the_other(aws, make, kept, removed):
    vpc, subnet = make.network(CLUSTER_API)
    make.control_plane("x", vpc, subnet, CLUSTER_API)
    make.instance(subnet, CLUSTER_API), make.bucket(CLUSTER_API), make.volume(DATA)
    before = make.everything()
    aws.run("keep", kept, "-y").exits(0)
    aws.remove("--data", "delete", cluster=removed).exits(3)
    assert make.everything() == before
    aws.run("keep", kept, "--remove", "-y").exits(0)
    assert "teardown:keep" not in make.backend_of("eks").clusters["x"].tags


def test_a_keep_that_can_tag_nothing_says_so(aws, make):
    make.volume({**OWNED, **owned("y")})
    assert "not kept" in str(aws.run("keep", "x", "-y", "-o", "json").exits(3).json["errors"])


def test_expire_overwrites_a_date_whose_key_has_capitals(aws, make):
    _, node = make.cluster("x", {"Teardown:Expires": "2099-01-01"})
    aws.run("expire", "x", "-y").exits(0)
    aws.sweep("--all").exits(0)
    assert node not in make.living()


def test_a_kept_access_point_keeps_a_file_system_that_is_given_by_id(aws, make):
    system = make.file_system()
    make.efs.create_access_point(FileSystemId=system, ClientToken="a", Tags=pairs(KEEP))
    aws.run("resource", system, "-y", "--settle", "0s")
    assert system in make.everything()


@pytest.mark.parametrize("kind", ["queue", "key"])
def test_a_queue_or_key_has_an_age(aws, make, kind):
    old = getattr(make, kind)(OWNED)
    make.volume(owned("y"))
    make.age()
    young = getattr(make, kind)(owned("y"))
    aws.remove("--max-age", "12h", "--data", "delete").exits(2)
    aws.sweep("--match", "y", "--data", "delete").exits(0)
    assert {old, young} <= make.everything()


@pytest.mark.parametrize("guard", [{"TEARDOWN_REQUIRE_TAG": "use=e2e"}, {"TEARDOWN_MAX_AGE": "12h"}], ids=str)
def test_a_sweep_obeys_the_guards_of_the_environment_and_so_does_its_preview(aws, make, guard):
    _, node = make.cluster("x")
    assert "to remove" in aws.run("list", "--older-than", "6h").exits(0).out
    assert "to remove" not in aws.run("list", "--older-than", "6h", env=guard).exits(0).out
    assert aws.run("list", "-o", "json", env=guard).exits(0).json["clusters"] != []
    aws.run("sweep", "--all", "--older-than", "6h", "-y", env=guard).exits(0)
    assert node in make.living()


def test_skipped_instances_and_data_keep_their_owners(aws, make):
    _, subnet = make.network()
    group = make.scaling_group(subnet, OWNED)
    aws.remove("--skip", "instance").exits(3)
    assert group in make.everything()
    node = make.instance(subnet, owned("y"))
    make.tag(
        volume := make.backend.get_instance(node).block_device_mapping["/dev/sda1"].volume_id,
        {"CSIVolumeName": "pvc-1"},
    )
    aws.remove("--skip", "volume", "--data", "delete", cluster="y").exits(3)
    assert volume in make.living()
