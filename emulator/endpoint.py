"""What a request goes through between the socket and the account: latency, faults, rate limits and the log."""

import gc
import time
from dataclasses import dataclass

from . import dispatch, passthrough, wire
from .calls import AwsError, Call, NotEmulated, Reply, Request
from .cloud import Cloud, backend
from .faults import Fault, Faults, server_error
from .server import Server
from .services import ec2_describe
from .throttle import Throttle, Throttled


@dataclass(frozen=True)
class Conditions:
    """How much worse than usual AWS behaves."""

    faults: float = 0.0  # the share of calls that fail, are dropped or lose their reply
    page_size: int | None = None  # forced on list calls, with some pages empty
    burst: float = 1.0  # the share of each bucket's usual size
    refill: float = 1.0  # the share of each bucket's usual refill rate


@dataclass(frozen=True)
class LoggedCall:
    at_s: float
    region: str
    action: str  # such as "ec2:DeleteVpc"
    ids: list[str]
    outcome: str  # "ok", an error code or a fault
    throttled: bool
    not_emulated: str | None  # why the emulator could not answer
    emulator_ms: float  # the processor time that the answer cost


class Endpoint:
    """Until `start`, answers at once and logs nothing, so that a scenario can be built through it."""

    def __init__(self, cloud: Cloud, conditions: Conditions) -> None:
        self.throttle = Throttle(conditions.burst, conditions.refill * cloud.clock.speed)
        self.log: list[LoggedCall] = []
        self._cloud, self._conditions, self._faults = cloud, conditions, Faults(conditions.faults)
        self._started, self._stopped = 0.0, False
        self._server = Server(self._answer_at_once)
        self.url = self._server.url

    def warm_up(self, home: str) -> None:
        """Do now what moto would do at the first call to each service and region, while the run is being timed."""
        passthrough.warm_up()
        for region in backend("ec2", home).describe_regions():
            ec2_describe.warm_up(self._cloud.region(region.name))

    def start(self) -> None:
        gc.freeze()  # or each full collection would walk moto's tables in the middle of a call
        self._cloud.pager.forced_size = self._conditions.page_size
        self._started = time.monotonic()
        self._server.answer = self._answer

    def stop(self, at: float) -> None:
        """Freeze the account as it was at the given moment, so that it can be judged."""
        with self._cloud.lock:
            self._stopped = True
            self._cloud.clock.advance(at)

    def _answer_at_once(self, request: Request) -> Reply:
        call = wire.identify(request)
        try:
            with self._cloud.lock:
                return dispatch.execute(self._cloud, wire.parse(call, request))
        except AwsError as error:
            return wire.failure(call, error)

    def _answer(self, request: Request) -> Reply | None:
        """A call takes effect at the end of its latency. None means that the connection is to be dropped."""
        clock = self._cloud.clock
        time.sleep(clock.latency)
        with self._cloud.lock:
            if self._stopped:
                return None
            began = time.thread_time()
            clock.advance(time.monotonic())
            call, fault, error, reply = wire.identify(request), None, None, None
            try:
                call = wire.parse(call, request)
                fault = self._faults.draw(call)
                reply = self._carry_out(call, fault)
            except AwsError as raised:
                error, reply = raised, wire.failure(call, raised)
            logged = LoggedCall(
                at_s=round(clock.now - self._started, 3),
                region=call.region,
                action=f"{call.service}:{call.action}",
                ids=call.ids,
                outcome=fault or (reply.error if reply else None) or "ok",
                throttled=isinstance(error, Throttled),
                not_emulated=error.message if isinstance(error, NotEmulated) else None,
                emulator_ms=round((time.thread_time() - began) * 1000, 1),
            )
            self.log.append(logged)
            return None if fault is Fault.REPLY_LOST else reply

    def _carry_out(self, call: Call, fault: Fault | None) -> Reply | None:
        if fault is Fault.DROPPED:
            return None
        if fault in (Fault.INTERNAL, Fault.UNAVAILABLE):
            raise server_error(call, fault)
        self.throttle.take(call, self._cloud.clock.now)
        return dispatch.execute(self._cloud, call)
