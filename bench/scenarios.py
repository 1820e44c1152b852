"""The scenarios: what each account holds, and the command that is run on it.

Every account also has each region's default VPC, and a neighbouring cluster with a similar name.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import layouts
from builder import World
from emulator.clock import Slow
from emulator.endpoint import Conditions
from emulator.makers import ago

Build = Callable[[World], None]

REMOVE = "cluster {cluster} --yes --data delete -q"
PLAN = "cluster {cluster} --dry-run -q"
REMOVE_TEN = [f"cluster ci-{number} --yes --data delete -q" for number in range(10)]

LONG_AGO = ago(days=200)
OTHER_TEAM = {"team": "payments"}
FIRST_SEEN = "teardown:first-seen"


@dataclass(frozen=True)
class Scenario:
    name: str
    build: Build
    commands: Sequence[str]  # teardown's arguments, split at spaces; several commands run at the same time
    cluster: str = "atlas"
    exit: int = 0  # the status with which each command must exit
    conditions: Conditions = field(default_factory=Conditions)
    timed: bool = True  # False if only the verdict means anything


SCENARIOS: dict[str, Scenario] = {}


def scenario(name: str, *commands: str, **settings: Any) -> Callable[[Build], Build]:
    """Register the decorated function as a scenario. The settings are fields of Scenario."""

    def register(build: Build) -> Build:
        SCENARIOS[name] = Scenario(name, build, commands, **settings)
        return build

    return register


# One cluster


@scenario("plain", REMOVE)
def plain(w: World) -> None:
    """What NVIDIA holodeck makes: three instances and a balancer, with no Kubernetes tags."""
    layouts.holodeck(w.named(f"{w.cluster}-3"))
    with w.doomed():
        layouts.holodeck(w)


@scenario("typical", REMOVE)
def typical(w: World) -> None:
    """A kOps or Cluster API cluster in three zones, and what its controllers made."""
    with w.doomed():
        layouts.self_managed(w)


@scenario("shared-vpc", REMOVE)
def shared_vpc(w: World) -> None:
    """Two clusters in a shared VPC. A rule of the one that stays names a group of the one that goes."""
    other = w.named(f"{w.cluster}-staging")
    net = layouts.network(w, dict.fromkeys([*w.owned, *other.owned], "shared"))
    for resource in w.tagged(*w.owned):
        w.may_change(resource, f"tag kubernetes.io/cluster/{w.cluster}=shared")
    their_nodes = layouts.workload(other, net)
    with w.doomed():
        our_nodes = layouts.workload(w, net)
    w.rule(their_nodes, our_nodes)  # on the same port as rules that must stay
    w.may_change(their_nodes, our_nodes)


@scenario("stormy", REMOVE, conditions=Conditions(faults=0.08, page_size=3, burst=0.1, refill=0.5))
def stormy(w: World) -> None:
    """`typical`, with 8% of calls failing, pages of three, a tenth of each burst and half of each rate."""
    typical(w)


@scenario("eks", REMOVE)
def eks(w: World) -> None:
    """A live EKS cluster with both kinds of node group, IAM, logs, a queue and an event rule."""
    layouts.eks(w.named(f"{w.cluster}-staging"))
    with w.doomed():
        layouts.eks(w)


@scenario("eks-leftovers", "security-group --id {group} --cluster {arn} --yes -q")
def eks_leftovers(w: World) -> None:
    """The EKS cluster is gone. Its security groups and interfaces remain, in a VPC that must stay."""
    vpc = w.vpc({"Name": "platform"})
    subnets = [w.subnet(vpc, zone=zone) for zone in "ab"]
    w.table(vpc, subnets, w.gateway(vpc))
    hosts_group = w.group(vpc, name="platform-hosts")
    hosts = [w.instance(subnet, {"Name": "platform-host"}, [hosts_group]) for subnet in subnets]
    neighbour = w.named(f"{w.cluster}-staging")
    layouts.cni_interface(neighbour, subnets[0], [layouts.eks_cluster_group(neighbour, vpc)], None)
    with w.doomed():
        group = layouts.eks_cluster_group(w, vpc)
        for subnet, host in zip(subnets, hosts, strict=True):
            layouts.cni_interface(w, subnet, [group], host)
            layouts.cni_interface(w, subnet, [group], None)
        # The controller's present tag, and the one that it used as the ALB Ingress Controller.
        tags = {**layouts.controller_tags(w), "kubernetes.io/cluster-name": w.cluster}
        for role in ("ingress", "traffic"):
            w.rule(group, w.group(vpc, tags, f"k8s-{role}-{w.cluster}"), port=8080)
    w.placeholders.update(group=group, arn=w.arn("eks", f"cluster/{w.cluster}"))


@scenario("large", REMOVE)
def large(w: World) -> None:
    """About 1,000 resources, 116 of them instances, among 3,000 bystanders."""
    for suffix in ("staging", "dev", "ci"):
        layouts.big(w.named(f"{w.cluster}-{suffix}"))
    w.age(LONG_AGO)
    with w.doomed():
        layouts.big(w)


@scenario("blocked", "cluster {cluster} --yes --data delete --timeout {timeout} -q", exit=3, timed=False)
def blocked(w: World) -> None:
    """A Lambda interface that never goes holds a subnet, a group and so the VPC. All else must go."""
    with w.stuck():
        vpc = w.vpc(w.owned)
        held_subnet, held_group = w.subnet(vpc, w.owned), w.group(vpc, w.owned, "hooks")
        subnet = w.subnet(vpc, w.owned, "b")  # the function may be alive, so its network may stay whole
        w.table(vpc, [held_subnet, subnet], w.gateway(vpc, w.owned), w.owned)
    w.managed_interface(held_subnet, [held_group], "AWS Lambda VPC ENI-hooks-5d1f0c1e-7b0a-4c53-9e55", "lambda")
    with w.doomed():
        nodes = w.group(vpc, w.owned, "nodes")
        w.rule(held_group, nodes)
        for where in (held_subnet, subnet):
            w.instance(where, w.owned, [nodes], public=True)
        layouts.balancer_with_listener(w, vpc, f"api-{w.cluster}", [held_subnet, subnet], [], w.owned)
        w.data_volume(w.owned)
    # Long enough, at any speed, for everything that can go.
    w.placeholders["timeout"] = f"{w.here.clock.delay(Slow.INSTANCE) + 16:.0f}s"


# Big accounts


def old_iam_and_zones(w: World, *, in_use: bool) -> None:
    """Other teams' IAM and DNS. With `in_use`, each profile holds a role and most policies are attached to one."""
    for number in range(1500):
        w.role(OTHER_TEAM, f"app-{number}", layouts.EC2)
    for number in range(300):
        policy = w.policy(OTHER_TEAM, name=f"app-{number}")
        if in_use and number < 280:
            w.client("iam").attach_role_policy(RoleName=f"app-{number}", PolicyArn=policy)
    for number in range(200):
        w.profile(f"app-{number}" if in_use else None, OTHER_TEAM, name=f"app-{number}")
    for number in range(100):
        domain = f"z{number}.example.test."
        zone = w.zone(domain)
        for host in range(10):
            w.record(zone, f"r{host}.{domain}", "192.0.2.1")
    w.age(LONG_AGO)


def old_company(w: World) -> None:
    """1,500 roles, 2,000 parameters, 300 policies, 100 zones, and 200 each of profiles, buckets, queues and rules."""
    old_iam_and_zones(w, in_use=False)
    for number in range(2000):
        w.parameter(OTHER_TEAM, name=f"/app/{number}")
    for number in range(200):
        name = f"app-{number}"
        w.queue(OTHER_TEAM, name)
        w.bucket(OTHER_TEAM, name=f"company-{name}")
        w.event_rule(OTHER_TEAM, name=name)
    w.age(LONG_AGO)


def typical_with_extras(w: World) -> None:
    """Only their tags show that the role, the parameter and the queue are the cluster's."""
    layouts.self_managed(w)
    w.role(w.owned, "worker-7f3a", layouts.EC2)
    w.parameter(w.owned, name="/join/7f3a")
    w.queue(w.owned, "notices-7f3a")


def ci_clusters(w: World, count: int) -> list[World]:
    return [w.named(f"ci-{number}") for number in range(count)]


@scenario("company", REMOVE)
def company(w: World) -> None:
    """`typical` with a role, a parameter and a queue, among 4,700 old resources of other teams."""
    old_company(w)
    with w.doomed():
        typical_with_extras(w)


@scenario("company-plan", PLAN)
def company_plan(w: World) -> None:
    """A dry run of `company`."""
    old_company(w)
    typical_with_extras(w)


@scenario("quick-plan", PLAN)
def quick_plan(w: World) -> None:
    """A dry run of `typical`, among 2,100 old roles, policies, profiles and zones, most of them in use."""
    old_iam_and_zones(w, in_use=True)
    layouts.self_managed(w)


@scenario("crowded-dev", PLAN, cluster="dev")
def crowded_dev(w: World) -> None:
    """A dry run for a cluster named dev, among 450 parameters, queues and log groups tagged Environment=dev."""
    tags = {"Environment": "dev"}
    for number in range(150):
        w.parameter(tags, name=f"/app/{number}")
        w.queue(tags, f"app-{number}")
        w.log_group(tags, f"/aws/lambda/app-{number}")
    vpc = w.vpc()
    w.instance(w.subnet(vpc), w.owned, [w.group(vpc, w.owned, "nodes")])
    w.age(LONG_AGO)  # the cluster too, so that age does not tell it from the rest


@scenario("ssm-pages", "cluster {cluster} --yes --only ec2,ssm -q")
def ssm_pages(w: World) -> None:
    """A VPC and a subnet, among 1,000 parameters that take 20 pages to list, filtered or not."""
    for number in range(1000):
        w.parameter(name=f"/app/{number}")
    w.age(LONG_AGO)
    with w.doomed():
        w.subnet(w.vpc(w.owned), w.owned)


# Many clusters


@scenario("ten-jobs", *REMOVE_TEN)
def ten_jobs(w: World) -> None:
    """Ten processes in `quick-plan`'s account, each removing an instance, its VPC, a profile and a policy."""
    old_iam_and_zones(w, in_use=True)
    with w.doomed():
        for number, job in enumerate(ci_clusters(w, 10)):
            _, subnet, group = layouts.bare_network(job)
            job.instance(subnet, job.owned, [group])
            job.profile(None, job.owned, name=f"tf-2026{number}")  # only the tags show whose these two are
            job.policy(job.owned, name=f"tf-2026{number}")


@scenario("ten-at-once", *REMOVE_TEN)
def ten_at_once(w: World) -> None:
    """Ten processes in `company`'s account, each removing a small cluster."""
    old_company(w)
    with w.doomed():
        for cluster in ci_clusters(w, 10):
            layouts.small(cluster)


@scenario("ten-without-dns", *(f"{command} --skip dns-record" for command in REMOVE_TEN))
def ten_without_dns(w: World) -> None:
    """`ten-at-once` with `--skip dns-record`, so that no process reads the 100 zones."""
    ten_at_once(w)


@scenario("sweep-20", "sweep --older-than 0s --match ci-* --yes --data delete -q")
def sweep_20(w: World) -> None:
    """A sweep of twenty small clusters, all expired."""
    with w.doomed():
        for cluster in ci_clusters(w, 20):
            layouts.small(cluster)


@scenario("list-500", "list -q")
def list_500(w: World) -> None:
    """A list of 500 small clusters."""
    for cluster in ci_clusters(w, 500):
        layouts.small(cluster)


@scenario("first-sweep-500", "sweep --older-than 6h --match ci-* --yes -q")
def first_sweep_500(w: World) -> None:
    """A first sweep of 500 clusters that have nothing with a creation time. It may only tag them as seen."""
    for cluster in ci_clusters(w, 500):
        vpc, subnet, group = layouts.bare_network(cluster)
        w.must_gain_tag(vpc, FIRST_SEEN)
        for resource in (subnet, group):
            w.may_change(resource, f"tag {FIRST_SEEN}=")
