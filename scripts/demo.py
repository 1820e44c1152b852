"""Removes a cluster from an emulated account step by step, and checks each step against the emulator's own state."""

import argparse
import re
import shlex
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import inventory
import judge
import layouts
import picture
from builder import World
from emulator import lifecycle
from emulator.cloud import Cloud
from emulator.endpoint import Conditions, Endpoint
from emulator.makers import ago
from measure import REGION, environment

CLUSTER, NEIGHBOUR = "ci-42", "ci-421"
SPEED = 100  # an instance terminates in 0.4 s
DATABASE = "the other team's database"


@dataclass(frozen=True)
class Cluster:
    subnet: str
    nodes: list[str]
    balancer: str
    volume: str


def make_cluster(w: World) -> Cluster:
    """Two nodes in a VPC of their own, with an Ingress's load balancer and a PersistentVolume."""
    vpc, subnet = w.network(w.owned)
    w.gateway(vpc)
    group = w.group(vpc, w.owned, "nodes")
    nodes = [w.instance(subnet, w.owned, [group]) for _ in range(2)]
    balancer = w.balancer(subnet, layouts.controller_tags(w), name=f"web-{w.cluster}")
    claim = {"Name": "postgres", "kubernetes.io/created-for/pvc/name": "postgres"}
    return Cluster(subnet, nodes, balancer, w.data_volume({**w.owned, **claim}, nodes[0]))


class Stage:
    """The emulated account, and the binary that is run on it."""

    def __init__(self, binary: str, coloured: bool) -> None:
        self.binary, self.cloud = binary, Cloud(SPEED)
        self.endpoint = Endpoint(self.cloud, Conditions())
        self.world = World(self.cloud.region(REGION), self.endpoint.url, CLUSTER)
        self.environment = environment(self.endpoint.url) | ({"CLICOLOR_FORCE": "1"} if coloured else {})

    def state(self) -> dict[str, inventory.Item]:
        with self.cloud.lock:
            self.cloud.clock.advance(time.monotonic())
            return inventory.take([self.world.here])

    def run(self, command: str, exits: int) -> str:
        """Shows the command and its output as they come, and returns both."""
        shown = [f"$ {command}\n"]
        show(shown[0])
        with subprocess.Popen(
            [self.binary, *shlex.split(command)[1:]],
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ) as process:
            for line in process.stdout or ():
                show(line)
                shown.append(line)
        show(f"[exit {process.returncode}]\n")
        check(process.returncode == exits, f"the exit code should be {exits}")
        return "".join(shown)


def show(text: str) -> None:
    print(text if sys.stdout.isatty() else picture.plain(text), end="", flush=True)


def narrate(line: str) -> None:
    show(f"\n\x1b[1m\x1b[36m# {line}\x1b[0m\n")


def check(holds: bool, expectation: str) -> None:
    if not holds:
        sys.exit(f"The demo went wrong: {expectation}.")


def command_to_delete_data(report: str) -> str:
    printed = re.findall(r"^\s*(teardown .*--data delete.*)$", picture.plain(report), re.MULTILINE)
    check(bool(printed), "the report should print a command that deletes the data")
    return str(printed[-1])


def perform(stage: Stage) -> str:
    """Returns the dry run, which shows the most: the cost, the evidence and what is spared."""
    w = stage.world
    empty = stage.state()
    make_cluster(w.named(NEIGHBOUR))
    neighbours = stage.state().keys() - empty.keys()
    with w.doomed():
        ours = make_cluster(w)
        theirs = w.managed_interface(ours.subnet, [], "RDSNetworkInterface", owner=DATABASE)
    w.age(ago(hours=3))  # teardown would wait for a cluster that is seconds old to show all its resources
    before = stage.state()
    stage.endpoint.start()

    narrate(f"An emulated AWS account has two clusters, {CLUSTER} and {NEIGHBOUR}. teardown finds them by their tags.")
    listed = picture.plain(stage.run("teardown list", exits=0)).split()
    check(CLUSTER in listed and NEIGHBOUR in listed, "both clusters should be listed")

    narrate("A dry run shows what would be deleted, and changes nothing.")
    plan = stage.run(f"teardown cluster {CLUSTER} --dry-run", exits=0)
    check(stage.state() == before, "nothing should have changed")

    narrate("The run deletes what it safely can. It stops at a volume with data, and at another team's interface.")
    report = stage.run(f"teardown cluster {CLUSTER} --yes --quiet", exits=3)
    left = stage.state().keys()
    check({ours.volume, theirs, ours.subnet} <= left, "the volume, the interface and its subnet should be left")
    check(left.isdisjoint([*ours.nodes, ours.balancer]), "the nodes and the load balancer should be gone")

    narrate("That team deletes its database. We run the command that the report printed, adding --yes --quiet.")
    with stage.cloud.lock:
        lifecycle.drop_interfaces_of(w.here, DATABASE)
    stage.run(f"{command_to_delete_data(report)} --yes --quiet", exits=0)

    mistakes = judge.mistakes(w.expected, before, stage.state())
    check(not mistakes, "; ".join(mistakes))
    narrate(f"The emulator's own state agrees: nothing of {CLUSTER} is left.")
    show(f"All {len(neighbours)} resources of its neighbour {NEIGHBOUR} are unharmed, down to their tags and rules.\n")
    return plan


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/demo", description=__doc__)
    parser.add_argument("binary", help=argparse.SUPPRESS)
    parser.add_argument("--picture", type=Path, metavar="FILE", help="also draw the dry run as SVG")
    options = parser.parse_args()
    run = perform(Stage(options.binary, coloured=bool(options.picture) or sys.stdout.isatty()))
    if options.picture:
        options.picture.write_text(picture.draw(picture.SteadyIds().steady(run)))


if __name__ == "__main__":
    main()
