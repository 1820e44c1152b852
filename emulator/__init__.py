"""AWS on loopback: moto, plus the delays, dependency errors and rate limits that decide how long a teardown takes.

The tests use its server, request parsing and makers. The benchmark and the demo add the rest, through `endpoint`.
"""

import gc
import os
from functools import cache

# moto reads this as it is imported. Its thousand sample images, each with a snapshot, would slow every region.
os.environ["MOTO_EC2_LOAD_DEFAULT_AMIS"] = "false"
# AWS's service models are millions of objects, and the collector would walk them again and again while they load.
gc.set_threshold(100_000)

import moto.core.responses  # noqa: E402
import moto.core.utils  # noqa: E402

# moto works this out again for every request.
vars(moto.core.responses)["method_names_from_class"] = cache(moto.core.utils.method_names_from_class)
