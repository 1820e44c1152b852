"""Run the release binary on the proving ground, one scenario at a time, and print a table."""

import json
import os
import subprocess
import sys
from pathlib import Path

CLUSTER = "cluster --id {cluster} --yes --data delete"
OURS = f"--scenarios={Path(__file__).with_name('bench_scenarios.py')}"
SCALE = "--scenarios={ground}/cases/scale.py"
TEN_AT_ONCE = 'seq 0 9 | xargs -P 10 -I N "$0" cluster ci-N --yes -q'
# Name: the ground's arguments, and teardown's.
RUNS = {
    **{name: ([name], CLUSTER) for name in ("plain", "typical", "vanishing", "shared-vpc", "stormy", "eks", "large")},
    "eks-leftovers": (["eks-leftovers"], "security-group --id {sg} --cluster {arn} --yes"),
    "dry-run": (["typical", "--expect-untouched"], "cluster --id {cluster} --dry-run"),
    "sweep-20": (["sweep-20", OURS], "sweep --older-than 0s --match ci-* --yes"),
    "list-50": (["list-50", OURS, "--expect-untouched"], "list"),
    "list-500": (["list-500", OURS, "--expect-untouched"], "list"),
    "company": (["company", SCALE], CLUSTER),
    "company-plan": (["company-plan", SCALE, "--expect-untouched"], "cluster {cluster} --dry-run"),
    "big-zone": (["big-zone", SCALE], CLUSTER),
    "zone-and-namesake": (
        ["zone-and-namesake", SCALE, "--expect-untouched"],
        "cluster {cluster} --vpc {vpc} --dry-run",
    ),
    "many-small": (["many-small", SCALE], "sweep --older-than 0s --match ci-* --yes"),
    **{name: ([name, OURS], CLUSTER) for name in ("strangers-1x", "strangers-10x")},
    "plan-10000": (["plan-10000", OURS, "--expect-untouched"], "cluster {cluster} --dry-run"),
    "ten-at-once": (["ten-at-once", OURS], TEN_AT_ONCE),
}
COLUMNS = ("ok", "wall_s", "floor_s", "ratio", "calls", "throttled", "refused", "max_rss_mb")


def main(ground: str, names: list[str]) -> int:
    if unknown := set(names) - set(RUNS):
        sys.exit(f"no such scenario: {', '.join(unknown)}; choose from {', '.join(RUNS)}")
    print(f"| scenario | {' | '.join(COLUMNS)} |\n{'|---' * (len(COLUMNS) + 1)}|")
    all_ok = True
    for name in names or RUNS:
        scenario, words = RUNS[name]
        scenario, binary = (
            [word.replace("{ground}", str(Path(ground).parent)) for word in scenario],
            os.environ["TEARDOWN"],
        )
        program = ["sh", "-c", words, binary] if words == TEN_AT_ONCE else [binary, *words.split(), "-q"]
        command = [ground, "run", *scenario, "--speed", "1", "--", *program]
        verdict = json.loads(
            subprocess.run(command, capture_output=True, text=True, check=False).stdout.splitlines()[-1]
        )
        if "--expect-untouched" in scenario:
            verdict["floor_s"] = verdict["ratio"] = "-"
        print(f"| {name} | {' | '.join(str(verdict[column]) for column in COLUMNS)} |", flush=True)
        all_ok = all_ok and verdict["ok"]
    return 0 if all_ok else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2:]))
