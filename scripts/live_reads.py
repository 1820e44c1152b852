"""What only AWS can confirm about teardown's reads. Nothing here changes anything, so it can run in any account."""

import json
import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from botocore.exceptions import BotoCoreError, ClientError

from live_shape import code_of

GLOBAL_REGIONS = {"aws-cn": "cn-north-1", "aws-us-gov": "us-gov-west-1"}
FIRST_CALL_WITHIN = 4
NO_RESOURCE = [{"Name": "resource-id", "Values": ["vpc-00000000000000000"]}]
TAGGED_AT_MOST = 20


@dataclass(frozen=True)
class Finding:
    """`holds` is None where the account has nothing that could show it. No text names a resource or an account."""

    holds: bool | None
    text: str

    def __str__(self) -> str:
        return f"- {'not seen' if self.holds is None else 'yes' if self.holds else 'NO'}: {self.text}"


def for_all(results: list[bool], text: str) -> Finding:
    return Finding(all(results) if results else None, text + f" ({sum(results)} of {len(results)})" * bool(results))


def refusal_of(call: Callable[..., Any], **params: Any) -> ClientError | None:
    try:
        call(**params)
    except ClientError as error:
        return error
    return None


def dry_runs(session: Any) -> Iterator[Finding]:
    refusal = refusal_of(session.client("ec2").describe_tags, Filters=NO_RESOURCE, MaxResults=5, DryRun=True)
    yield Finding(refusal is not None and code_of(refusal) == "DryRunOperation", "EC2 heeds DryRun on a read")


def regions(session: Any) -> Iterator[Finding]:
    quick, named = [], []
    for region in session.client("ec2").describe_regions()["Regions"]:
        ec2, began = session.client("ec2", region_name=region["RegionName"]), time.monotonic()
        refusal = refusal_of(ec2.describe_tags, Filters=NO_RESOURCE, MaxResults=5)
        quick.append(time.monotonic() - began < FIRST_CALL_WITHIN)
        if refusal:
            named.append("service control policy" in str(refusal))
    yield for_all(quick, f"each region answers its first call within {FIRST_CALL_WITHIN} s")
    yield for_all(named, "EC2 names the service control policy in each region that it refuses")


def global_search(session: Any) -> Iterator[Finding]:
    iam, dns = session.client("iam"), session.client("route53")
    home = GLOBAL_REGIONS.get(session.get_partition_for_region(session.region_name), "us-east-1")
    search = session.client("resourcegroupstaggingapi", region_name=home).get_paginator("get_resources")

    def tags_of_zone(zone: str) -> Any:
        return dns.list_tags_for_resource(ResourceType="hostedzone", ResourceId=zone)["ResourceTagSet"]

    kinds: dict[str, tuple[list[str], Callable[[str], Any]]] = {
        "iam:instance-profile": (
            [it["InstanceProfileName"] for it in iam.list_instance_profiles()["InstanceProfiles"]],
            lambda name: iam.get_instance_profile(InstanceProfileName=name)["InstanceProfile"],
        ),
        "iam:policy": (
            [it["Arn"] for it in iam.list_policies(Scope="Local")["Policies"]],
            lambda arn: iam.list_policy_tags(PolicyArn=arn),
        ),
        "iam:oidc-provider": (
            [it["Arn"] for it in iam.list_open_id_connect_providers()["OpenIDConnectProviderList"]],
            lambda arn: iam.get_open_id_connect_provider(OpenIDConnectProviderArn=arn),
        ),
        "route53:hostedzone": (
            [it["Id"].rpartition("/")[2] for it in dns.list_hosted_zones()["HostedZones"]],
            tags_of_zone,
        ),
    }
    for kind, (names, describe) in kinds.items():
        shown = list(search.paginate(ResourceTypeFilters=[kind]).search("ResourceTagMappingList[].ResourceARN"))
        tagged = [name for name in names[:TAGGED_AT_MOST] if describe(name).get("Tags")]
        found = [any(arn.endswith(name) for arn in shown) for name in tagged]
        yield for_all(found, f"the tag search in {home} shows each tagged {kind}")


def eks_clusters(session: Any) -> Iterator[Finding]:
    eks, iam, issuers, profiles = session.client("eks"), session.client("iam"), [], []
    for name in eks.list_clusters()["clusters"]:
        issuer = eks.describe_cluster(name=name)["cluster"].get("identity", {}).get("oidc", {}).get("issuer", "")
        issuers.append(f"eks.{session.region_name}." in issuer)
        for group in eks.list_nodegroups(clusterName=name)["nodegroups"]:
            arn = eks.describe_nodegroup(clusterName=name, nodegroupName=group)["nodegroup"]["nodegroupArn"]
            profile = f"eks-{arn.rpartition('/')[2]}"
            profiles.append(not refusal_of(iam.get_instance_profile, InstanceProfileName=profile))
    yield for_all(issuers, "each EKS cluster's issuer names its region")
    yield for_all(profiles, "each managed node group has an instance profile named after the id in its ARN")


def private_zones(session: Any) -> Iterator[Finding]:
    dns, listed = session.client("route53"), []
    private = [it["Id"] for it in dns.list_hosted_zones()["HostedZones"] if it["Config"]["PrivateZone"]]
    for zone in private[:TAGGED_AT_MOST]:
        for vpc in dns.get_hosted_zone(Id=zone).get("VPCs", [])[:1]:
            of_vpc = dns.list_hosted_zones_by_vpc(**vpc)["HostedZoneSummaries"]
            listed.append(any(zone.endswith(it["HostedZoneId"]) for it in of_vpc))
    yield for_all(listed, "ListHostedZonesByVPC shows each private zone")


def parameters(session: Any) -> Iterator[Finding]:
    ssm, search = session.client("ssm"), session.client("resourcegroupstaggingapi").get_paginator("get_resources")
    shown = list(search.paginate(ResourceTypeFilters=["ssm:parameter"]).search("ResourceTagMappingList[].ResourceARN"))
    names = [it["Name"] for it in ssm.describe_parameters(MaxResults=TAGGED_AT_MOST)["Parameters"]]
    tagged = [it for it in names if ssm.list_tags_for_resource(ResourceType="Parameter", ResourceId=it)["TagList"]]
    yield for_all(
        [any(arn.endswith(it) for arn in shown) for it in tagged], "the tag search shows each tagged parameter"
    )


def own_scans(binary: str, region: str) -> Iterator[Finding]:
    for words in (["list"], ["orphans"], ["verify", "teardown-check-no-such-cluster"]):
        command = [binary, *words, "--region", region, "--output", "json"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        errors = json.loads(done.stdout or "{}").get("errors", [])
        causes = "".join(f"; {it['operation']} answered {it['code']}" for it in errors)
        yield Finding(done.returncode == 0, f"`teardown {words[0]}` can make all its reads{causes}")


def findings(session: Any, binary: str) -> Iterator[Finding]:
    for topic in (dry_runs, regions, global_search, eks_clusters, private_zones, parameters):
        try:
            yield from topic(session)
        except (BotoCoreError, ClientError) as error:
            cause = code_of(error) if isinstance(error, ClientError) else type(error).__name__
            yield Finding(None, f"{topic.__name__.replace('_', ' ')}, because a read failed with {cause}")
    yield from own_scans(binary, session.region_name)
