"""Accounts with many small clusters, for timing `sweep` and `list` on the proving ground."""

from proving_ground.builder import World
from proving_ground.layouts import served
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
