"""One run: builds a scenario, runs the binary against it, and judges what remains."""

import json
import os
import signal
import subprocess
import sys
import time
from collections import Counter
from dataclasses import asdict, dataclass
from pathlib import Path

import inventory
import judge
import layouts
from builder import World
from emulator.cloud import Cloud
from emulator.endpoint import Endpoint
from floor import floor
from scenarios import Scenario

REGION = "us-west-2"
TIME_LIMIT_S = 900


@dataclass(frozen=True)
class Result:
    wall_s: float
    floor_s: float | None  # None if there is nothing to delete
    calls: int
    throttled: int
    peak_mb: float
    mistakes: list[str]  # empty if the run was right
    not_emulated: Counter[str]


@dataclass(frozen=True)
class _Timing:
    wall_s: float
    ended: float
    exits: list[int]  # negative for a signal
    peak_mb: float


def measure(scenario: Scenario, binary: Path, speed: float, output: Path, call_log: Path) -> Result:
    """moto's state is global, so a process can call this only once."""
    cloud = Cloud(speed)
    endpoint = Endpoint(cloud, scenario.conditions)
    world = World(cloud.region(REGION), endpoint.url, scenario.cluster)
    layouts.self_managed(world.named(f"{scenario.cluster}-2"), zones="ab")  # a neighbour with a similar name
    scenario.build(world)
    doomed = world.expected.doomed
    floor_s = floor(world.here, doomed, endpoint.throttle) if doomed else None
    commands = [command.format(cluster=scenario.cluster, **world.placeholders) for command in scenario.commands]

    endpoint.warm_up(REGION)
    before = inventory.take(cloud.regions.values())
    endpoint.start()
    timing = _run(binary, commands, endpoint.url, output)
    endpoint.stop(timing.ended)
    after = inventory.take(cloud.regions.values())

    calls = endpoint.log
    call_log.write_text("".join(f"{json.dumps(asdict(call))}\n" for call in calls))
    mistakes = [f"exit status {status}, not {scenario.exit}" for status in set(timing.exits) - {scenario.exit}]
    if timing.wall_s >= TIME_LIMIT_S:
        mistakes.append(f"killed after {TIME_LIMIT_S} s")
    if not calls:
        mistakes.append("made no call")
    return Result(
        wall_s=timing.wall_s,
        floor_s=floor_s,
        calls=len(calls),
        throttled=sum(call.throttled for call in calls),
        peak_mb=timing.peak_mb,
        mistakes=mistakes + judge.mistakes(world.expected, before, after),
        not_emulated=Counter(f"{call.action}: {call.not_emulated}" for call in calls if call.not_emulated),
    )


def _run(binary: Path, commands: list[str], endpoint_url: str, output: Path) -> _Timing:
    stopwatch = [sys.executable, "-I", "-S", str(Path(__file__).with_name("stopwatch.py"))]
    with output.open("wb") as output_file:
        process = subprocess.Popen(
            [*stopwatch, str(binary), *commands],
            env=environment(endpoint_url),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=output_file,
            start_new_session=True,
        )
    try:
        report, _ = process.communicate(timeout=TIME_LIMIT_S)
    except subprocess.TimeoutExpired:
        return _Timing(TIME_LIMIT_S, time.monotonic(), [-signal.SIGKILL], 0)
    finally:
        if process.poll() is None:  # out of time, or interrupted
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
    if process.returncode:
        raise RuntimeError(f"could not run {binary}:\n{output.read_text(errors='replace')}")
    return _Timing(**json.loads(report))


def environment(endpoint_url: str) -> dict[str, str]:
    """Nothing is inherited, so no profile, proxy or TEARDOWN_* setting can lead elsewhere or change the figures."""
    return {
        "PATH": os.defpath,
        "AWS_ENDPOINT_URL": endpoint_url,
        "AWS_REGION": REGION,
        "AWS_ACCESS_KEY_ID": "testing",
        "AWS_SECRET_ACCESS_KEY": "testing",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    }
