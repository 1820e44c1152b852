"""The commands of the pages on CI and sweeps, run as they are written."""

import re
import shlex
from datetime import datetime

import pytest

from support.binary import ROOT
from support.makers import owned


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


@pytest.mark.tier("default")
@pytest.mark.parametrize(
    "block", [*blocks("ci.md", "sh"), *blocks("sweeps.md", "sh")], ids=lambda it: "-".join(it.split()[1:4])
)
def test_each_example_succeeds_and_spares_production(aws, make, block, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "teardown.toml").write_text(blocks("sweeps.md", "toml")[0])
    aws.client("organizations").create_organization()
    vpcs = {}
    for name, tags in {"ci-42": {"purpose": "e2e", "run": "7"}, "prod": {}}.items():
        vpcs[name], subnet = make.network({**owned(name), **tags})
        make.instance(subnet, owned(name), born=None if "--max-age" in block else datetime(2020, 1, 1))
    for line in block.replace("$CLUSTER", "ci-42").replace("$RUN_ID", "7").splitlines():
        aws.run(*shlex.split(line)[1:]).exits(0)
    assert vpcs["prod"] in make.living()
    if "--shard" not in block:
        deletes = any("--yes" in line and line.split()[1] != "keep" for line in block.splitlines())
        assert (vpcs["ci-42"] in make.living()) != deletes
