"""Big accounts, for timing on the proving ground."""

from proving_ground import kit
from proving_ground.builder import World, tag_list
from proving_ground.layouts import self_managed, served
from proving_ground.scenario import scenario


def small_clusters(world: World, count: int) -> None:
    for number in range(count):
        w = world.named(f"ci-{number}")
        vpc = w.vpc(w.owned)
        subnet, group = w.subnet(vpc, "a", w.owned), w.group(vpc, "nodes", w.owned)
        w.route_table(vpc, [subnet], w.internet_gateway(vpc, w.owned), w.owned)
        for _ in range(2):
            w.instance(subnet, [group], w.owned, public=True)
        served(w, vpc, w.cluster, [subnet], [], w.owned)


def sweep_20(w: World) -> None:
    """Twenty small clusters, all expired."""
    with w.doomed():
        small_clusters(w, 20)


scenario("sweep-20")(sweep_20)
scenario("list-50")(lambda w: small_clusters(w, 50))
scenario("list-500")(lambda w: small_clusters(w, 500))


def strangers(w: World, scale: int = 1) -> None:
    """What AWS lets one read in bulk, as years of other teams' work leave it."""
    ssm, sqs, team = w.client("ssm"), w.client("sqs"), {"team": "search"}
    for number in range(150 * scale):
        kit.role(f"service-{number}", team)
    for number in range(200 * scale):
        ssm.put_parameter(Name=f"/service/{number}", Value="-", Type="String", Tags=tag_list(team))
    for number in range(20 * scale):
        sqs.create_queue(QueueName=f"service-{number}", tags=team)
        w.client("events").put_rule(Name=f"service-{number}", ScheduleExpression="rate(1 hour)", Tags=tag_list(team))
        kit.bucket(w, f"service-{number}", team)


def among_strangers(w: World, scale: int) -> None:
    strangers(w, scale)
    with w.doomed():
        self_managed(w)


def ten_at_once(w: World) -> None:
    """Ten small clusters in a company's account, each for a process of its own."""
    strangers(w, 10)
    iam = w.client("iam")
    for number in range(300):
        iam.create_policy(PolicyName=f"service-{number}", PolicyDocument=kit.policy(Action="s3:*", Resource="*"))
    for number in range(200):
        iam.create_instance_profile(InstanceProfileName=f"service-{number}")
    for number in range(100):
        kit.many_records(kit.zone(w, f"team{number}.test"), f"team{number}.test", 10)
    with w.doomed():
        small_clusters(w, 10)


def volumes(w: World) -> None:
    for _ in range(10_000):
        w.volume(w.owned)


scenario("strangers-1x")(lambda w: among_strangers(w, 1))
scenario("strangers-10x")(lambda w: among_strangers(w, 10))
scenario("ten-at-once")(ten_at_once)
scenario("plan-10000")(volumes)
