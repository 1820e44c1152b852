import gc
import os

import pytest

if "TEARDOWN" not in os.environ:
    raise pytest.UsageError(
        "these tests need a binary in TEARDOWN, and several servers. Run scripts/test, or see CONTRIBUTING.md"
    )

os.environ.update(AWS_EC2_METADATA_DISABLED="true", AWS_ACCESS_KEY_ID="testing", AWS_SECRET_ACCESS_KEY="testing")

import emulator  # noqa: F401  Sets moto up, before anything imports it.
from support import binary
from support.aws import Aws
from support.following import follow
from support.kube import Kube
from support.makers import Maker

TIERS = ["quick", "default", "full"]
# `--quick` runs whole commands from these files, and leaves the laws, the kinds, AWS's odd replies and Kubernetes.
QUICK_FILES = {
    f"test_{it}.py"
    for it in (
        "audit",
        "cluster",
        "decisions",
        "docs",
        "layout",
        "operations",
        "pipeline",
        "policy",
        "related",
        "run",
        "sweep",
        "terminal",
    )
}


def pytest_addoption(parser):
    parser.addoption("--tier", choices=TIERS, default="default", help="each tier also runs those before it")


def pytest_collection_modifyitems(config, items):
    def tier_of(item):
        return next((mark.args[0] for mark in item.iter_markers("tier")), "quick")

    chosen = TIERS[: TIERS.index(config.getoption("tier")) + 1]
    wanted = {it for it in items if tier_of(it) in chosen and (chosen != ["quick"] or it.path.name in QUICK_FILES)}
    config.hook.pytest_deselected(items=[item for item in items if item not in wanted])
    # The slow ones go first, so that no worker is left alone with one at the end.
    items[:] = [item for tier in reversed(chosen) for item in items if item in wanted and tier_of(item) == tier]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """What every test must show besides its own assertions."""
    try:
        yield
        if aws := item.funcargs.get("aws"):
            assert aws.never_fired() == [], "the binary never made the call that the test meant to answer"
            follow(aws)
            assert aws.actions_outside_policy() == set()
            assert aws.unanswered == []
    finally:
        bad_ends = binary.take_bad_ends()
    assert bad_ends == []


@pytest.fixture(scope="session")
def aws_server():
    server = Aws()
    yield server
    server.stop()


@pytest.fixture
def aws(aws_server):
    """An empty account that enforces the binary's own IAM policy. Afterwards, the last report's commands are run."""
    aws_server.reset()
    # moto's tables, which it loads service by service, would otherwise be walked by every full collection.
    gc.collect()
    gc.freeze()
    return aws_server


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
