"""What a scenario expects of each resource, and whether a run met that."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto

from inventory import LINK, Item


class Fate(Enum):
    BYSTANDER = auto()  # must stay as it is
    DOOMED = auto()  # must be gone
    STUCK = auto()  # the cluster's, but cannot be deleted: not judged


@dataclass
class Expected:
    fates: dict[str, Fate] = field(default_factory=dict)  # whatever is not here is a bystander
    may_change: dict[str, list[str]] = field(default_factory=dict)  # bystander -> text in the facts that may change
    new_tags: dict[str, str] = field(default_factory=dict)  # bystander -> the tag key that it must gain

    @property
    def doomed(self) -> set[str]:
        return {resource for resource, fate in self.fates.items() if fate is Fate.DOOMED}


def mistakes(expected: Expected, before: dict[str, Item], after: dict[str, Item]) -> list[str]:
    """One line for each resource that is not as it should be, the harmed first."""
    return [*_harmed(expected, before, after), *_left(expected, before, after), *_untagged(expected, after)]


def _harmed(expected: Expected, before: dict[str, Item], after: dict[str, Item]) -> Iterator[str]:
    doomed = expected.doomed
    for key, was in before.items():
        if expected.fates.get(key, Fate.BYSTANDER) is not Fate.BYSTANDER:
            continue
        if key not in after:
            yield f"harmed: {was.kind} {key} was deleted"
            continue
        allowed = expected.may_change.get(key, [])
        changes = [
            f"{'lost' if fact in was.facts else 'gained'} {fact}"
            for fact in sorted(was.facts ^ after[key].facts)
            if fact.removeprefix(LINK) not in doomed and not any(text in fact for text in allowed)
        ]
        if changes:
            yield f"harmed: {was.kind} {key} {', '.join(changes)}"


def _left(expected: Expected, before: dict[str, Item], after: dict[str, Item]) -> Iterator[str]:
    """What was made during the run, such as an Auto Scaling group's replacement instance, counts too."""
    doomed = expected.doomed
    return (f"left: {item.kind} {key}" for key, item in after.items() if key in doomed or key not in before)


def _untagged(expected: Expected, after: dict[str, Item]) -> Iterator[str]:
    for key, tag in expected.new_tags.items():
        if key in after and not any(fact.startswith(f"tag {tag}=") for fact in after[key].facts):
            yield f"not tagged {tag}: {after[key].kind} {key}"
