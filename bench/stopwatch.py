"""Runs a program once for each argument string, all at the same time, and prints how that went as JSON.

    stopwatch.py PROGRAM ARGUMENTS...

A process inherits the peak memory of the one that starts it, so the binary must be started from a small process such
as this one, and not from the emulator. The program's own output all goes to stderr.
"""

import json
import os
import sys
import time

MAXRSS_UNITS_IN_A_MB = 1024 * 1024 if sys.platform == "darwin" else 1024


def main(program: str, *commands: str) -> None:
    stdout_to_stderr = [(os.POSIX_SPAWN_DUP2, 2, 1)]
    began = time.monotonic()
    children = [
        os.posix_spawn(program, [program, *command.split()], os.environ, file_actions=stdout_to_stderr)
        for command in commands
    ]
    ends = [os.wait4(child, 0) for child in children]
    timing = {
        "wall_s": time.monotonic() - began,
        "ended": time.monotonic(),
        "exits": [os.waitstatus_to_exitcode(status) for _, status, _ in ends],
        "peak_mb": max(usage.ru_maxrss for _, _, usage in ends) / MAXRSS_UNITS_IN_A_MB,
    }
    print(json.dumps(timing))


if __name__ == "__main__":
    main(*sys.argv[1:])
