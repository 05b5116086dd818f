"""Python values as the JSON that the host reads."""

import dataclasses
import json
import math
from collections.abc import Mapping
from enum import Enum
from typing import Any

from ._limits import JSON_NESTING

Json = dict[str, Any]

# A message takes two of the host's levels itself.
_LEVELS = JSON_NESTING - 2
# The host would round any other whole number.
_INTEGERS = range(-(2**63), 2**64)


class NotJson(ValueError):
    """A value that the host could not read, or would read as another."""


def to_json(value: object, place: str, levels: int = _LEVELS) -> Any:
    """A copy of `value` in JSON's own types. An error calls the value `place`."""
    if isinstance(value, Enum):
        return to_json(value.value, place, levels)
    if value is None or isinstance(value, str | bool):
        return value
    if isinstance(value, int):
        if int(value) not in _INTEGERS:
            raise NotJson(f"{place} is a whole number of over 64 bits")
        return value
    if isinstance(value, float):
        if not math.isfinite(value):
            raise NotJson(f"{place} is {json.dumps(value)}, which JSON has no number for")
        return value
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if not isinstance(value, list | tuple | Mapping):
        raise NotJson(f"{place} is of type {type(value).__name__}, which is not JSON")
    if levels == 0:
        raise NotJson(f"{place[:60]}… is over {_LEVELS} levels deep, or holds itself")
    if not isinstance(value, Mapping):
        return [to_json(item, f"{place}[{at}]", levels - 1) for at, item in enumerate(value)]
    fields = {}
    for key, item in value.items():
        name = _name_of(key, place)
        if name in fields:
            raise NotJson(f"{place} has the key {name} twice")
        fields[name] = to_json(item, f"{place}.{name}", levels - 1)
    return fields


def _name_of(key: object, place: str) -> str:
    key = key.value if isinstance(key, Enum) else key
    if isinstance(key, bool) or not isinstance(key, str | int):
        raise NotJson(f"{place} has a key of type {type(key).__name__}, which is not JSON")
    return str(key)


def encode(value: object) -> bytes:
    """One line, without its end."""
    text = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    # UTF-8 has no lone surrogates, and their backslash form is JSON's own escape.
    return text.encode(errors="backslashreplace")


def without_none(fields: Mapping[str, object]) -> Json:
    return {name: value for name, value in fields.items() if value is not None}
