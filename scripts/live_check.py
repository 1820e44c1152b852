"""Make a small cluster's shape and a bystander in an empty AWS account, remove one with teardown, and judge by AWS."""

import argparse
import json
import secrets
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from datetime import datetime
from typing import Any

import boto3
from botocore.exceptions import BotoCoreError, ClientError

import live_reads
from live_reads import Finding
from live_shape import HOURLY_COST, Shape, code_of

IMAGE = "/aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64"
CLEAN_UP_WITHIN = 900
# What teardown takes a delete's refusal to be, while something holds the resource, and once it is gone.
HELD = {"vpc": "DependencyViolation", "subnet": "DependencyViolation", "security-group": "DependencyViolation"}
GONE = {
    "vpc": "InvalidVpcID.NotFound",
    "subnet": "InvalidSubnetID.NotFound",
    "security-group": "InvalidGroup.NotFound",
    "internet-gateway": "InvalidInternetGatewayID.NotFound",
    "elastic-ip": "InvalidAllocationID.NotFound",
    "volume": "InvalidVolume.NotFound",
    "role": "NoSuchEntity",
    "queue": "AWS.SimpleQueueService.NonExistentQueue",
}
# The seconds that teardown's schedule expects of a delete.
DELAYS = {"instance": 45, "nat-gateway": 60}


def answer_to(call: Callable[[], Any]) -> str:
    try:
        call()
    except ClientError as error:
        return code_of(error)
    return "success"


def finding(holds: bool | None, text: str) -> None:
    print(Finding(holds, text))


def try_codes(shape: Shape, expected: dict[str, str], when: str) -> None:
    for kind, code in expected.items():
        answer = answer_to(shape.first(kind).delete)
        finding(answer == code, f"deleting a {kind} {when} answers {code}" + f"; it was {answer}" * (answer != code))


def report_delays(log: str) -> None:
    times: dict[str, datetime] = {}
    for line in map(json.loads, filter(lambda line: line.startswith("{"), log.splitlines())):
        times.setdefault(" ".join(line.get("message", "").split()[:2]), datetime.fromisoformat(line["timestamp"]))
    for kind, expected in DELAYS.items():
        if (sent := times.get(f"delete {kind}")) and (gone := times.get(f"gone: {kind}")):
            took = (gone - sent).total_seconds()
            finding(expected / 3 <= took <= expected * 3, f"a {kind} goes in about {expected} s; it took {took:.0f} s")
        else:
            finding(None, f"how long a {kind} takes")


def check(session: Any, options: argparse.Namespace, cluster: Shape, bystander: Shape) -> bool:
    image = options.image or session.client("ssm").get_parameter(Name=IMAGE)["Parameter"]["Value"]
    offered = cluster.ec2.describe_instance_type_offerings(
        LocationType="availability-zone", Filters=[{"Name": "instance-type", "Values": ["t3.micro"]}]
    )
    for shape in (cluster, bystander):
        print(f"Making {shape.name}", flush=True)
        shape.make(image, min(it["Location"] for it in offered["InstanceTypeOfferings"]))
    for shape in (cluster, bystander):
        shape.ec2.get_waiter("nat_gateway_available").wait(NatGatewayIds=[shape.first("natgateway").id])
    before = bystander.fingerprint()
    words = ["cluster", cluster.name, "--yes", "--data", "delete", "--timeout", "20m", "--log-format", "json"]
    words += ["--region", options.region, "--account", options.account]
    undisturbed = cluster.fingerprint()
    dry_run = subprocess.run([options.binary, *words, "--dry-run"], capture_output=True, text=True, check=False)
    is_undisturbed = cluster.fingerprint() == undisturbed
    run = subprocess.run([options.binary, *words], stderr=subprocess.PIPE, text=True, check=False)
    left, after = cluster.left(), bystander.fingerprint()
    if left:
        time.sleep(options.patience)  # A read may lag, and a queue takes a minute to go.
        left = cluster.left()
    harmed = [name for name in before if before[name] != after[name] or not after[name]]
    print(
        f"\nteardown exited {run.returncode}.",
        *(line for line in run.stderr.splitlines() if '"ERROR"' in line),
        sep="\n",
    )
    print(f"Left of the cluster: {', '.join(f'{it.kind} {it.id}' for it in left) or 'nothing'}")
    print(f"Harmed of the bystander: {', '.join(harmed) or 'nothing'}\n\nFindings:")
    finding(is_undisturbed, "a dry run changes nothing")
    finding("EC2 permits the run's actions" in dry_run.stdout, "a dry run shows that EC2 permits the deletes")
    try_codes(cluster, {kind: code for kind, code in GONE.items() if cluster.first(kind) not in left}, "that is gone")
    try_codes(bystander, HELD, "that is in use")
    report_delays(run.stderr)
    print(*live_reads.findings(session, options.binary), sep="\n")
    return is_undisturbed and run.returncode == 0 and not left and not harmed


def clean_up(shapes: list[Shape]) -> bool:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    stuck = []
    for shape in shapes:
        try:
            stuck += shape.remove(CLEAN_UP_WITHIN)
        except BotoCoreError:
            stuck += shape.things
    for thing in stuck:
        print(f"NOT CLEANED UP, and it may cost money: {thing.kind} {thing.id}", file=sys.stderr)
    return not stuck


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/live-check", description=__doc__)
    parser.add_argument("--account", required=True, help="the id of the account; any other is refused")
    parser.add_argument("--region", required=True)
    parser.add_argument("--binary", default="teardown")
    parser.add_argument("--image", help="an x86-64 AMI; by default the latest Amazon Linux")
    parser.add_argument("--patience", type=float, default=60, help="seconds that AWS's reads may lag")
    parser.add_argument("--read-only", action="store_true", help="only read, which is safe in any account")
    parser.add_argument("--yes", action="store_true", help="do not ask")
    options = parser.parse_args()
    if not shutil.which(options.binary):
        parser.error(f"{options.binary} is not a program; install teardown, or pass --binary")
    session = boto3.Session(region_name=options.region)
    if (account := session.client("sts").get_caller_identity()["Account"]) != options.account:
        parser.error(f"the credentials are for account {account}, not {options.account}; nothing was made")
    if options.read_only:
        found = list(live_reads.findings(session, options.binary))
        print(*found, sep="\n")
        return int(any(it.holds is False for it in found))
    name = f"teardown-check-{secrets.token_hex(4)}"
    print(f"This makes {name} and {name}-2 in account {account}, region {options.region}.")
    print("Each has a VPC, a t3.micro, a NAT gateway, a balancer, a volume, a role and a queue.")
    print(f"Together they cost about ${2 * HOURLY_COST:.2f} an hour, and are removed within the hour.", flush=True)
    if not options.yes and not (sys.stdin.isatty() and input("Go ahead? [y/N] ").strip().lower() in ("y", "yes")):
        parser.error("not confirmed, so nothing was made; pass --yes to go ahead")
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    shapes, passed = [Shape(session, name), Shape(session, f"{name}-2")], False
    try:
        passed = check(session, options, *shapes)
    except (BotoCoreError, ClientError, KeyboardInterrupt) as error:
        print(f"The check stopped: {error or 'interrupted'}", file=sys.stderr)
    finally:
        is_clean = clean_up(shapes)
    print(f"\n{'Passed' if passed else 'FAILED'}, and {'all is' if is_clean else 'NOT all is'} cleaned up.")
    return 0 if passed and is_clean else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (BotoCoreError, ClientError) as error:
        sys.exit(f"cannot reach AWS, so nothing was made: {error}")
