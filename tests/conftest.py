import os

import pytest

os.environ.update(
    AWS_EC2_METADATA_DISABLED="true",
    AWS_ACCESS_KEY_ID="testing",
    AWS_SECRET_ACCESS_KEY="testing",
    MOTO_EC2_LOAD_DEFAULT_AMIS="false",
)

from support.aws import Aws
from support.following import follow
from support.kube import Kube
from support.makers import Maker


@pytest.fixture(scope="session")
def emulator():
    emulator = Aws()
    yield emulator
    emulator.stop()


@pytest.fixture
def aws(emulator):
    """An empty account that enforces the binary's own IAM policy.

    Afterwards, the commands in the last `next` are run, and the policy must have refused nothing.
    """
    emulator.reset()
    yield emulator
    follow(emulator)
    assert emulator.actions_outside_policy() == set()


@pytest.fixture
def make(aws):
    return Maker(aws)


@pytest.fixture(scope="session")
def api_server(tmp_path_factory):
    server = Kube(tmp_path_factory.mktemp("kube"))
    yield server
    server.stop()


@pytest.fixture
def kube(api_server):
    api_server.reset()
    return api_server
