"""Law 5: evidence outlives a run."""

from datetime import UTC, datetime

import pytest

from support.answers import denied
from support.makers import OWNED

PURPOSE = {"purpose": "e2e"}


@pytest.mark.parametrize("kind", ["balancer", "address"])
def test_what_a_record_may_point_at_stays_until_records_can_be_read(aws, make, kind):
    zone = make.zone("example.com")
    if kind == "balancer":
        make.record(zone, "api.example.com", make.host(it := make.balancer(make.network()[1], OWNED)), kind="CNAME")
    else:
        it = make.address(OWNED)
        make.record(zone, "api.example.com", make.backend.addresses[0].public_ip)
    aws.on("route53:*", denied)
    aws.remove().exits(1)
    aws.allow("route53:*")
    aws.remove().exits(0)
    assert it not in make.living() and make.records(zone) == set()


@pytest.mark.parametrize(
    "run",
    [
        lambda aws: aws.sweep("--tag", "purpose=e2e"),
        lambda aws: aws.sweep("--all"),
        lambda aws: aws.remove("--require-tag", "purpose=e2e"),
    ],
    ids=["sweep by tag", "sweep by age", "guard"],
)
def test_a_rerun_finishes_though_the_tag_and_date_went_with_the_nodes(aws, make, run):
    subnet, node = make.cluster("x", PURPOSE)
    aws.on("ec2:DeleteSubnet", denied)
    run(aws).exits(3)
    assert {subnet, node} & make.living() == {subnet}
    aws.allow("ec2:DeleteSubnet")
    run(aws).exits(0)
    assert subnet not in make.living()


def test_an_approval_does_not_pass_to_a_new_cluster_in_the_same_vpc(aws, make):
    subnet, _ = make.cluster("x", PURPOSE)
    aws.on("ec2:DeleteSubnet", denied)
    aws.remove("--require-tag", "purpose=e2e").exits(3)
    aws.allow("ec2:DeleteSubnet")
    node = make.instance(subnet, OWNED, born=datetime(datetime.now(UTC).year + 1, 6, 1))
    aws.remove("--require-tag", "purpose=e2e").exits(2), aws.sweep("--tag", "purpose=e2e").exits(0)
    assert node in make.living()
