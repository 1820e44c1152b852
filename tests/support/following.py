"""Runs the commands that a test's last report printed. Each must remove something and harm nothing."""

import shlex

from .makers import Maker


def bystanders(make, words, names):
    """What is kept or another cluster's. For `cluster`, also what is shared, and others' machines and subnets."""
    is_cluster = words[0] == "cluster"

    def is_protected(key, value):
        cluster = key.removeprefix("kubernetes.io/cluster/")
        is_anothers = not any(cluster == it or it.endswith(f"/{cluster}") for it in names)
        return key == "teardown:keep" or (cluster != key and (is_anothers or (is_cluster and value == "shared")))

    tags = make.backend.tags
    found = {resource for resource, its in tags.items() if any(is_protected(*pair) for pair in its.items())}
    for instance in make.backend.all_instances():
        own = tags.get(instance.id, {})
        is_claimed = "aws:cloudformation:stack-id" in own or any(word in f"{own}" for word in names)
        if instance.state == "running" and not is_claimed and is_cluster:
            found |= {instance.id, instance.subnet_id}
    return found


def follow(aws):
    """Skips a command that a later change has made out of date. The test has then gone its own way."""
    for asked, commands, calls_then, env in aws.suggested[-1:]:
        if any(not call.reads for call in aws.calls[calls_then:]):
            continue
        for command in commands:
            words = shlex.split(command)[1:]
            assert not {"--yes", "-y"} & {*words}, command
            make = Maker(aws, words[words.index("--region") + 1])
            names = [it for it in [*asked[1:3], *words[1:3]] if not it.startswith("-")]
            before, staying, faults = make.everything(), bystanders(make, words, names) - {*asked}, aws.faults
            result = aws.run(*words, "--yes", "-q", "-o", "json", "--settle", "0s", "--timeout", "20s", env=env)
            gone = before - make.everything()
            assert not gone & staying, f"{command} harmed {gone & staying}"
            # A fault that the test injected may still be in force.
            assert gone or result.ids("deleted") or aws.faults > faults, f"{command} removed nothing\n{result.out}"
