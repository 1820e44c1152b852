"""Each folder of `src` imports only from those above it."""

import re
from pathlib import Path

SRC = Path(__file__).parent.parent / "src"
WITHOUT_SDK = ["model", "rules", "runtime", "engine", "facts", "report", "input", "cli"]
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
