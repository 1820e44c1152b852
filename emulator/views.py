"""Turns moto's objects into plain data in the shape of an API reply.

moto's serializer works out afresh, for every field of every object, which attribute holds it. This asks
moto once for each layout of object and remembers, which is what keeps long lists cheap.
"""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from moto.core.constants import MISSING
from moto.core.serialize import AttributePickerContext, XFormedAttributePicker
from moto.core.utils import get_service_model, get_value

from .calls import Json

Overrides = Mapping[str, Callable[[], Any]]

_plans: dict[tuple[Any, type, tuple[str, ...]], list[tuple[str, str]]] = {}


@cache
def shape_of(service: str, name: str) -> Any:
    return get_service_model(service).shape_for(name)


def view(obj: Any, shape: Any, overrides: Overrides | None = None) -> Json:
    """Read the members of a structure off an object. An override replaces moto's value for a member."""
    members, overrides = shape.members, overrides or {}
    read = obj.__getitem__ if hasattr(obj, "__getitem__") else obj.__getattribute__
    values = [(name, read(alias)) for name, alias in _plan(obj, shape) if name not in overrides]
    values += [(name, supply()) for name, supply in overrides.items() if name in members]
    data = {}
    for name, value in values:
        if value is not None and (plain := _plain(value, members[name])) != {}:
            data[name] = plain
    return data


def _plain(value: Any, shape: Any) -> Any:
    if shape.type_name == "structure":
        return view(value, shape)
    if shape.type_name == "list":
        return [_plain(item, shape.member) for item in value if item is not None]
    return value


def _plan(obj: Any, shape: Any) -> list[tuple[str, str]]:
    """The members that this object has, each with the attribute or key that holds it."""
    key = (shape, type(obj), tuple(obj if isinstance(obj, dict) else getattr(obj, "__dict__", ())))
    if (plan := _plans.get(key)) is None:
        picker, plan = XFormedAttributePicker(), []
        for name, member in shape.members.items():
            member.parent = shape
            aliases = picker.get_possible_keys(AttributePickerContext(obj, name, member))
            if alias := next((alias for alias in aliases if get_value(obj, alias) is not MISSING), None):
                plan.append((name, alias))
        if isinstance(obj, dict) or not hasattr(obj, "__getitem__"):  # any other mapping hides its layout
            _plans[key] = plan
    return plan
