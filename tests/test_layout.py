"""Imports run one way: between the folders of `src`, and inside the four that hold the most."""

import re
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

SRC = Path(__file__).parent.parent / "src"
WITHOUT_SDK = ["model", "rules", "runtime", "engine", "advice", "facts", "report", "input", "cli"]
CLIENTS = ["aws", "kube", "external"]
LAYERS = [*WITHOUT_SDK, *CLIENTS, "commands", "dispatch"]


def test_no_folder_imports_from_one_below_it():
    assert {path.name for path in SRC.iterdir()} == {*LAYERS, "simulation", "lib.rs", "main.rs"}
    for place, layer in enumerate(LAYERS):
        for path in (SRC / layer).rglob("*.rs"):
            text = path.read_text()
            assert "use crate::{" not in text, path
            is_test = "tests" in path.parts[len(SRC.parts) :] or path.name == "tests.rs"
            allowed = {*LAYERS[: place + 1], *(["simulation"] if is_test else [])}
            if layer == "input":
                allowed.add("catalog")
            if layer in CLIENTS:
                allowed -= {"report", "cli"}
            assert set(re.findall(r"crate::(\w+)", text)) <= allowed, path


def modules_named(use):
    """The paths in a `use` item, with one level of braces expanded."""
    start, brace, rest = use.partition("{")
    return [start + part.strip() for part in rest.rstrip("}").split(",")] if brace else [use]


def imports_between(folder):
    """For each file or folder in `folder`, the others there that it imports."""
    here = list(folder.relative_to(SRC).parts)
    graph = {path.stem: set() for path in folder.iterdir() if path.stem not in ("mod", "tests")}
    for path in folder.rglob("*.rs"):
        module = [part for part in path.relative_to(SRC).with_suffix("").parts if part != "mod"]
        if module == here or "tests" in module:
            continue
        for use in re.findall(r"^(?:pub )?use ((?:super|crate)::[^;]+);", path.read_text(), re.MULTILINE):
            for name in modules_named(use):
                parts = name.split("::")
                whole = parts[1:] if parts[0] == "crate" else module[:-1] + parts[1:]
                if whole[: len(here)] == here and (other := whole[len(here)]) in graph:
                    graph[module[len(here)]].add(other)
    return {name: others - {name} for name, others in graph.items()}


@pytest.mark.parametrize("layer", ["rules", "engine", "advice", "report"])
def test_no_imports_run_in_a_circle(layer):
    for folder in [SRC / layer, *(path for path in (SRC / layer).rglob("*/") if path.name != "tests")]:
        TopologicalSorter(imports_between(folder)).prepare()


def test_the_rules_import_in_the_order_in_which_a_run_uses_them():
    order = ["dns", "ownership", "signs", "laws", "related", "verdicts", "evidence", "plan", "clusters", "expiry"]
    imports = imports_between(SRC / "rules")
    assert {"ownership", "laws", "related"} <= imports["verdicts"]
    for place, name in enumerate(order):
        assert imports[name].isdisjoint(order[place:]), name
