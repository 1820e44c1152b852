"""The README, the manual and the example workflows, run as they are written."""

import json
import os
import re
import shlex
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from scripts.picture import SteadyIds
from support import binary
from support.binary import ROOT, teardown
from support.makers import OLD, owned
from support.servers import Http
from support.terminal import on_terminal
from support.workflow import run_action

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RUN_PAGES = ["../README.md", "ci.md", "sweeps.md", "terraform.md", "security.md"]


def text_of(page):
    return (ROOT / "docs" / page).read_text()


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", text_of(page), re.DOTALL)


def commands_in(block):
    lines = block.replace("\\\n", " ").replace("$CLUSTER", "ci-42").replace("$RUN_ID", "7").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("teardown ")]


def test_the_binary_knows_every_command_and_flag_that_a_page_shows():
    """`cli::tests` also checks that each command in a code block is whole."""
    lines = set()
    for page in PAGES:
        lines |= {*re.findall(r"`(teardown [^`]+)`", page.read_text())}
        lines |= {f"teardown {shlex.join(it)}" for block in blocks(page, "sh") for it in commands_in(block)}
    commands = [shlex.split(re.sub(r"\bSG\b", "sg-0123456789abcdef0", it).partition(" '>' ")[0])[1:] for it in lines]
    with ThreadPoolExecutor(2) as pool:
        results = [*pool.map(lambda words: teardown(*words, "--help"), commands)]
    assert len(results) > 60 and [it.err for it in results if it.code] == []


def test_every_link_between_pages_resolves():
    for page in [*PAGES, ROOT / "CONTRIBUTING.md", ROOT / "CHANGELOG.md"]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in ["", *(re.sub(r"[^\w -]", "", it.lower()).replace(" ", "-") for it in headings)], page


def test_the_manual_is_short():
    assert sum(len(page.read_text().split()) for page in (ROOT / "docs").glob("*.md")) < 11_500


def test_the_tables_of_kinds_variables_and_codes_are_true():
    rows = re.findall(r"^\| (\S+) \| (\S+) \|", teardown("kinds", "--markdown").out, re.MULTILINE)[2:-1]
    table = re.findall(r"^\| (\w+) \| (.*) \|$", text_of("kinds.md").partition("`other`")[0], re.MULTILINE)[1:]
    assert {*rows} == {(kind, service) for service, kinds in table for kind in kinds.split(", ")}
    source = "".join(it.read_text() for it in (ROOT / "src").rglob("*.rs") if "simulation" not in it.parts)
    assert {*re.findall(r'"(TEARDOWN_\w+)"', source)} == {*re.findall(r"TEARDOWN_\w+", text_of("commands.md"))}
    assert all(f'"{code}"' in source for code in re.findall(r"`([A-Z][a-z]+(?:[A-Z][a-z]+)*)`", text_of("runbook.md")))


def test_each_flag_drops_the_actions_that_the_security_page_says():
    def actions(*words):
        return {action for it in teardown("iam-policy", *words).exits(0).json["Statement"] for action in it["Action"]}

    rows = re.findall(r"^\| (`\w+:.*?) \| .* \| `(.*?)`.* \|$", text_of("security.md"), re.MULTILINE)
    assert len(rows) > 5
    for named, flag in rows:
        alarming = {*re.findall(r"`(.*?)`", named)}
        assert alarming <= actions() and not alarming & actions(*flag.split()), flag


def test_the_json_example_has_the_real_fields(aws, make):
    make.control_plane("x", *make.network(), role=make.role(name="x-node"))
    real, shown = aws.remove().exits(0).json, json.loads(blocks("commands.md", "json")[0])
    for part in (
        lambda it: it,
        lambda it: it["resources"][0],
        lambda it: it["related"][0],
        lambda it: it["monthly_usd"],
    ):
        assert part(shown).keys() == part(real).keys()


@pytest.mark.tier("default")
@pytest.mark.parametrize(
    "commands",
    [commands_in(block) for page in RUN_PAGES for block in blocks(page, "sh")],
    ids=lambda it: "-".join(it[0][:3]),
)
def test_each_example_succeeds_and_spares_production(aws, make, commands, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "teardown.toml").write_text(blocks("sweeps.md", "toml")[0])
    aws.client("organizations").create_organization()
    words, vpcs = {word for command in commands for word in command}, {}
    name = "dev" if "dev" in words else "ci-42"
    for cluster, tags in {name: {"purpose": "e2e", "run": "7"}, "prod": {}}.items():
        vpcs[cluster], subnet = make.network({**owned(cluster), **tags})
        make.instance(subnet, owned(cluster), born=None if "--max-age" in words else OLD)
    deletes = False
    for command in commands:
        is_removal = command[0] in ("cluster", "sweep") and "--dry-run" not in command
        deletes |= is_removal and "--controller-leftovers" not in command
        if is_removal and "--yes" not in command:
            assert on_terminal(aws, name, *command)[0] == 0
        else:
            # Without `terraform destroy`, which is not run here, something is left.
            aws.run(*command).exits(3 if command[0] == "verify" else 0)
    assert vpcs["prod"] in make.living()
    assert "--shard" in words or (vpcs[name] in make.living()) != deletes


@pytest.mark.tier("default")
@pytest.mark.parametrize("status", ["success", "failure", "cancelled"])
def test_the_example_workflows_clean_up_after_a_job(aws, make, tmp_path, status):
    def run(workflow, **context):
        (job,) = yaml.safe_load(text_of(f"examples/{workflow}"))["jobs"].values()
        accounts = {"vars.E2E_ACCOUNT": "123456789012", "vars.SWEEP_ACCOUNT": "123456789012"}
        return run_action(aws, tmp_path, job["steps"][-1], {**accounts, **context})

    nodes = {name: make.cluster(name, born=None)[1] for name in ("ci-7-1", "ci-8-1")}
    run("after-test.yml", **{"job.status": status, "env.CLUSTER": "ci-7-1"}).exits(0)
    assert (nodes["ci-7-1"] in make.living()) == (status == "cancelled")
    with Http(lambda *_: (200, "")) as hook:
        run("nightly.yml", **{"secrets.SWEEP_WEBHOOK": hook.url, "github.token": ""}).exits(0)
    told = [it["cluster"] for body in hook.bodies for it in json.loads(body)["clusters"]]
    assert told == ["ci-7-1"] * (status == "cancelled") and nodes["ci-8-1"] in make.living()
    never_made = run("after-test.yml", **{"job.status": status, "env.CLUSTER": "ci-9-1"})
    never_made.exits(2 if status == "success" else 0)


def test_the_walk_through_shows_the_real_output(aws, make):
    """UPDATE_SNAPSHOTS=1 rewrites it."""
    vpc, subnet = make.network({"Name": "main"})
    make.control_plane("ci-42", vpc, subnet, {"Owner": "search"}, make.role(name="eksClusterRole"))
    make.balancer(subnet, {"elbv2.k8s.aws/cluster": "ci-42"}, name="web")
    make.volume({**owned("ci-42"), "kubernetes.io/created-for/pvc/name": "postgres"})
    make.cluster("prod"), make.age(OLD)
    ids = SteadyIds()

    def replay(block):
        shown = ""
        for line in re.findall(r"^\$ teardown (.*)", block[1], re.MULTILINE):
            out = aws.run(*shlex.split(ids.real(line))).exits(0).out
            shown += f"$ teardown {line}\n{ids.steady(out)}"
        return f"```console\n{shown}```"

    page = re.sub(r"```console\n(.*?)```", replay, text_of("walk-through.md"), flags=re.DOTALL)
    if os.environ.get("UPDATE_SNAPSHOTS"):
        (binary.ROOT / "docs/walk-through.md").write_text(page)
    assert page == text_of("walk-through.md") and vpc not in make.living()
