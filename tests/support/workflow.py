"""Runs the GitHub Action as a workflow's step would."""

import re
import subprocess

from . import binary


def action(aws, folder, **inputs):
    env = {
        **binary.environment({"AWS_ENDPOINT_URL": aws.url}),
        **{name: str(folder / name) for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY")},
        **{"RUNNER_TEMP": str(folder), "INPUT_COMMAND": "cluster", "INPUT_ID": "x", **inputs},
    }
    done = subprocess.run([binary.ROOT / "scripts/action"], env=env, cwd=folder, capture_output=True, text=True)
    return binary.Result(done.returncode, done.stdout, done.stderr)


def evaluate(text, context):
    """Fills in each `${{ }}`, as far as the examples' expressions go."""

    def value(found):
        expression = found[1].replace("&&", "and").replace("||", "or")
        return eval(re.sub(r"\b[a-z]+\.\w+", lambda name: repr(context[name[0]]), expression))

    return re.sub(r"\$\{\{(.*?)\}\}", value, text)


def run_action(aws, folder, step, context):
    inputs = {f"INPUT_{name.upper()}": text for name, text in step["with"].items()}
    variables = {name: evaluate(text, context) for name, text in {**inputs, **step.get("env", {})}.items()}
    return action(aws, folder, INPUT_BINARY=binary.BINARY, **variables)
