"""Calls that fail on purpose."""

import random
from collections import Counter
from enum import StrEnum

from .calls import AwsError, Call
from .cloud import SEED

MAX_FAULTS_IN_A_ROW = 2


class Fault(StrEnum):
    INTERNAL = "fault-500"
    UNAVAILABLE = "fault-503"
    DROPPED = "fault-dropped"
    REPLY_LOST = "fault-reply-lost"


class Faults:
    """The n-th try of a given call fails in every run or in none, however calls interleave."""

    def __init__(self, share: float) -> None:
        self._share = share
        self._tries: Counter[str] = Counter()
        self._in_a_row: Counter[str] = Counter()

    def draw(self, call: Call) -> Fault | None:
        if not self._share:
            return None
        key = f"{call.region} {call.service} {call.action} {call.params}"
        self._tries[key] += 1
        rng = random.Random(f"{SEED} {key} {self._tries[key]}")
        if rng.random() >= self._share or self._in_a_row[key] >= MAX_FAULTS_IN_A_ROW:
            self._in_a_row[key] = 0
            return None
        self._in_a_row[key] += 1
        return rng.choice([fault for fault in Fault if not (call.reads and fault is Fault.REPLY_LOST)])


def server_error(call: Call, fault: Fault) -> AwsError:
    ec2 = call.service == "ec2"
    if fault is Fault.INTERNAL:
        return AwsError("InternalError" if ec2 else "InternalFailure", "An internal error has occurred", 500)
    return AwsError("Unavailable" if ec2 else "ServiceUnavailable", "The service is unavailable.", 503)
