"""Time the binary on an emulated AWS, and print the medians as a Markdown table. Exits 1 if a run is wrong."""

import argparse
import math
import multiprocessing
import os
import sys
import tempfile
from collections.abc import Iterable
from multiprocessing.connection import Connection
from pathlib import Path
from statistics import median

from measure import Result, measure
from scenarios import SCENARIOS, Scenario

COLUMNS = ("scenario", "result", "wall, s", "floor, s", "ratio", "calls", "throttled", "peak MB")
LINES_SHOWN = 10  # of a wrong run's mistakes, and of its output


def main() -> int:
    args = _arguments()
    chosen = [SCENARIOS[name] for name in args.scenarios or SCENARIOS]
    if args.list:
        print("\n".join(f"{scenario.name:16} {scenario.build.__doc__}" for scenario in chosen))
        return 0
    print(f"Running {args.binary} at speed {args.speed:g}", file=sys.stderr)
    _print_row(COLUMNS)
    print("|---" * len(COLUMNS) + "|", flush=True)
    all_right = True
    with tempfile.TemporaryDirectory() as scratch:
        logs = args.logs or Path(scratch)
        logs.mkdir(parents=True, exist_ok=True)
        for scenario in chosen:
            results = [_run(scenario, number, args.binary, args.speed, logs) for number in range(1, args.runs + 1)]
            right = not any(result.mistakes for result in results)
            figures = _medians(results) if right and scenario.timed else ["-"] * (len(COLUMNS) - 2)
            _print_row([scenario.name, "right" if right else "WRONG", *figures])
            all_right &= right
    return 0 if all_right else 1


def _arguments() -> argparse.Namespace:
    other_modes = "Instead of all that, --simulation or --nodes runs another benchmark: see docs/performance.md."
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__, epilog=other_modes)
    parser.add_argument("scenarios", metavar="SCENARIO", nargs="*", help="run only these")
    parser.add_argument("--list", action="store_true", help="describe the scenarios, and run nothing")
    parser.add_argument("--runs", metavar="N", type=int, default=3, help="runs of each scenario (default: 3)")
    parser.add_argument("--speed", metavar="N", type=float, default=1, help="make AWS N times as fast (default: 1)")
    parser.add_argument("--logs", metavar="FOLDER", type=Path, help="keep each run's output and calls here")
    args = parser.parse_args()
    if unknown := [name for name in args.scenarios if name not in SCENARIOS]:
        parser.error(f"no such scenario: {', '.join(unknown)}; choose from {', '.join(SCENARIOS)}")
    if args.runs < 1 or not 0 < args.speed < math.inf:
        parser.error("--runs and --speed must be above zero")
    args.binary = Path(os.environ.get("TEARDOWN", "")).absolute()
    if not args.list and not (args.binary.is_file() and os.access(args.binary, os.X_OK)):
        parser.error(f"TEARDOWN must be the path of a binary, and {args.binary} is not one")
    return args


def _run(scenario: Scenario, number: int, binary: Path, speed: float, logs: Path) -> Result:
    """Measure in a new process, which has an empty account, and say on stderr what went wrong."""
    label = f"{scenario.name}.{number}"
    output, call_log = logs / f"{label}.out", logs / f"{label}.calls.jsonl"
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=_send_result, args=(sender, scenario.name, binary, speed, output, call_log))
    process.start()
    sender.close()
    try:
        result: Result = receiver.recv()
    except EOFError:
        sys.exit(f"{scenario.name}, run {number}: the benchmark itself failed")
    finally:
        process.join()

    notes = [f"not emulated, {count} times: {call}" for call, count in result.not_emulated.items()]
    if result.mistakes:
        notes += result.mistakes[:LINES_SHOWN]
        if len(result.mistakes) > LINES_SHOWN:
            notes.append(f"and {len(result.mistakes) - LINES_SHOWN} more")
        notes += [f"> {line}" for line in output.read_text(errors="replace").splitlines()[-LINES_SHOWN:]]
    for note in notes:
        print(f"{scenario.name}, run {number}: {note}", file=sys.stderr)
    return result


def _send_result(sender: Connection, name: str, binary: Path, speed: float, output: Path, call_log: Path) -> None:
    sender.send(measure(SCENARIOS[name], binary, speed, output, call_log))


def _medians(results: list[Result]) -> list[str]:
    wall_s, floor_s = median(result.wall_s for result in results), results[0].floor_s
    return [
        f"{wall_s:.1f}",
        f"{floor_s:.1f}" if floor_s else "-",
        f"{wall_s / floor_s:.3f}" if floor_s else "-",
        f"{median(result.calls for result in results):,.0f}",
        f"{median(result.throttled for result in results):,.0f}",
        f"{median(result.peak_mb for result in results):.0f}",
    ]


def _print_row(cells: Iterable[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    sys.exit(main())
