"""Data is whatever is not known to be disposable, and goes only when the user says so."""

import pytest

from support.answers import denied, result
from support.makers import KEEP, OWNED, owned

QUEUE = {"Type": "AWS::SQS::Queue", "Properties": {"QueueName": "other"}}


def private_zone(make):
    return make.zone("apps.internal", vpc=make.vpc(OWNED)).rpartition("/")[2]


DATA = {
    "hand-made volume": lambda make: make.data_volume(OWNED),
    "log group": lambda make: make.log_group(name="/aws/eks/x/cluster"),
    "SecureString": lambda make: make.parameter(OWNED, kind="SecureString"),
    "untagged private zone": private_zone,
}


@pytest.mark.parametrize("what", DATA)
def test_data_waits_for_a_decision(aws, make, what):
    data = DATA[what](make)
    undecided = aws.remove().exits(3)
    assert data in make.everything() and "--data delete" in undecided.out
    aws.remove("--data", "keep", "--dry-run").exits(0)
    aws.remove("--data", "delete").exits(0)
    assert data not in make.everything()


def test_data_keep_keeps_it(aws, make):
    data = {maker(make) for maker in DATA.values()}
    aws.remove("--data", "keep").exits(0)
    assert data <= make.everything()


def test_an_etcd_volume_goes_by_default_and_stays_under_data_keep(aws, make):
    etcd = make.data_volume({**OWNED, "k8s.io/etcd/main": "a/a"})
    aws.remove("--data", "keep").exits(0)
    assert etcd in make.living()
    aws.remove().exits(0)
    assert etcd not in make.living()


def with_member(aws, member_type, name="ws-1", status="CREATE_COMPLETE"):
    fields = {"LogicalResourceId": "It", "PhysicalResourceId": name, "ResourceType": member_type}
    member = "".join(f"<{key}>{value}</{key}>" for key, value in {**fields, "ResourceStatus": status}.items())
    body = f"<StackResourceSummaries><member>{member}</member></StackResourceSummaries>"
    aws.on("cloudformation:ListStackResources", result(body))


@pytest.mark.parametrize(("member_type", "code"), [("AWS::APS::Workspace", 3), ("AWS::CloudWatch::Alarm", 0)])
def test_a_stack_s_member_of_an_unlisted_type_is_data(aws, make, member_type, code):
    make.stack("addons", {"Q": QUEUE}, OWNED)
    with_member(aws, member_type)
    assert member_type.removeprefix("AWS::") in aws.remove().exits(code).out
    assert bool(make.stacks()) == (code == 3)


def test_what_a_stack_retains_does_not_keep_the_stack(aws, make):
    kept = {"Type": "AWS::SQS::Queue", "DeletionPolicy": "Retain", "Properties": {"QueueName": "kept"}}
    make.stack("addons", {"Kept": kept, "Other": QUEUE}, OWNED)
    aws.remove("--data", "keep").exits(0)
    assert not make.stacks() and {"kept", "other"} & make.everything() == {"kept"}


def test_a_retained_member_that_nothing_can_list_is_still_reported_once_its_stack_is_gone(aws, make):
    make.stack("addons", {"It": {**QUEUE, "DeletionPolicy": "Retain"}}, OWNED)
    with_member(aws, "AWS::APS::Workspace")
    assert aws.remove("--data", "delete").exits(3).ids("blocked") == {"APS::Workspace/ws-1"} and not make.stacks()


def test_a_volume_that_is_named_is_saved_too(aws, make):
    volume = make.data_volume()
    saved = aws.run("resource", volume, "--snapshot-volumes", "-yq", "-o", "json", "--settle", "0s").exits(0)
    assert [it["volume"] for it in saved.json["snapshots"]] == [volume] and volume not in make.living()


def test_a_bucket_that_holds_a_live_cluster_s_objects_stays(aws, make):
    make.cluster("borealis")
    shared, own = make.bucket(OWNED), make.bucket(OWNED)
    for bucket, key in [(shared, "machine-pool/borealis-pool-0/a"), (shared, "node/x-1"), (own, "node/x-1")]:
        make.s3.put_object(Bucket=bucket, Key=key, Body=b"{}")
    assert "borealis" in aws.remove("--data", "delete").exits(3).about(shared)["reason"]
    assert make.buckets() == {shared} and make.s3.list_objects_v2(Bucket=shared)["KeyCount"] == 2


def test_a_volume_that_velero_restored_stays_unless_our_own_node_has_it(aws, make):
    node, restored = make.instance(make.network()[1], OWNED), {**OWNED, "velero.io/backup": "move"}
    elsewhere, here = make.data_volume(restored), make.data_volume(restored, host=node)
    aws.remove("--data", "delete").exits(3)
    assert {elsewhere, here} & make.living() == {elsewhere}


def test_a_stack_s_bucket_keeps_its_objects_if_the_stack_may_not_be_deleted(aws, make):
    make.stack("addons", {"B": {"Type": "AWS::S3::Bucket", "Properties": {"BucketName": "backups"}}}, OWNED)
    make.s3.put_object(Bucket="backups", Key="etcd.tar", Body=b"x")
    aws.on("cloudformation:DeleteStack", denied)
    aws.remove("--data", "delete").exits(3)
    assert make.s3.list_objects_v2(Bucket="backups")["KeyCount"] == 1


@pytest.mark.parametrize("kind", ["data_volume", "bucket"])
def test_a_keep_tag_that_is_set_while_the_nodes_terminate_saves_the_data(aws, make, kind):
    make.instance(make.network()[1], OWNED)
    data = getattr(make, kind)(OWNED)

    def keep(_):
        if kind == "data_volume":
            make.tag(data, KEEP)
        else:
            tags = [{"Key": key, "Value": value} for key, value in {**owned(), **KEEP}.items()]
            make.s3.put_bucket_tagging(Bucket=data, Tagging={"TagSet": tags})

    aws.on("ec2:TerminateInstances", keep, times=1)
    aws.remove("--data", "delete", "--must-exist").exits(0)
    assert data in make.everything()


def test_a_named_zone_takes_its_records_only_as_data(aws, make):
    zone = make.zone("example.test")
    make.record(zone, "example.test", "10 mail.example.net", kind="MX")
    arn = f"arn:aws:route53:::hostedzone/{zone}"
    report = aws.run("resource", arn, "-y", "-o", "json", "--settle", "0s").exits(3).json
    assert make.records(zone) == {"MX example.test"} and "--data delete" in report["decisions"][0]["command"]
    aws.run("resource", arn, "-y", "--data", "delete", "--settle", "0s").exits(0)
    assert zone not in make.everything()


def test_no_decision_takes_the_records_of_a_zone_that_only_has_the_name(aws, make):
    make.cluster("x")
    make.record(zone := make.zone("x.example.test"), "x.example.test", "10 mail.example.net", kind="MX")
    assert zone not in str(aws.remove("--data", "delete").exits(0).json["decisions"])
