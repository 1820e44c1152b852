"""AWS on loopback: moto, plus the delays, dependency errors and rate limits that decide how long a teardown takes."""

import os

# moto reads this as it is imported. Its thousand sample images, each with a snapshot, would slow every region.
os.environ["MOTO_EC2_LOAD_DEFAULT_AMIS"] = "false"
