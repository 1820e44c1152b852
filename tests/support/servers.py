"""Small helpers for servers of the tests' own."""

import json
import socket
import time
from functools import partial

from emulator.calls import Reply
from emulator.server import Server


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value


class Http(Server):
    """Answers each request with `answer(method, path, headers)`: a status, a body and any headers."""

    def __init__(self, answer):
        self.requests, self.bodies = [], []
        super().__init__(partial(self._record_and_answer, answer))

    def _record_and_answer(self, answer, request):
        asked = (request.method, request.target, request.headers)
        self.requests.append(asked)
        self.bodies.append(request.body)
        status, body, *headers = answer(*asked)
        return Reply(status, dict(headers), (body if isinstance(body, str) else json.dumps(body)).encode())
