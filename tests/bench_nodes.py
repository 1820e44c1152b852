"""`nodes status` on 5,000 nodes. `scripts/bench --nodes` runs it; it prints figures and judges none."""

import subprocess
import sys
import time

from support import binary
from support.kube import NODES

# A child's peak memory starts at its parent's, so a small process stands between.
MEASURE = "import os,sys; print(os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)[2].ru_maxrss)"


def test_nodes_status(kube):
    images = [{"names": [f"example.com/team/image-{n}@sha256:{'0' * 64}"], "sizeBytes": 10**8} for n in range(30)]
    kinds = ("Ready", "MemoryPressure", "DiskPressure", "PIDPressure")
    status = {"images": images, "conditions": [{"type": it, "status": str(it == "Ready")} for it in kinds]}
    for number in range(5000):
        kube.create(NODES, f"n{number}", {"labels": {f"label-{n}": "value" for n in range(20)}}, status=status)
    words = [binary.BINARY, "nodes", "status", "--expect", "5000", "--kubeconfig", kube.config]
    for _ in range(3):
        began = time.monotonic()
        out = subprocess.check_output([sys.executable, "-S", "-c", MEASURE, *words], env=binary.SEALED, text=True)
        verdict, peak = out.splitlines()
        assert verdict.startswith("True")
        print(f"{verdict}: {time.monotonic() - began:.2f} s, {int(peak) / 1024:.0f} MB")
