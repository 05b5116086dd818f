"""Type hints as JSON Schema, and JSON as the hinted types.

The host checks arguments against the schema, so reading them needs no checks. Nothing here uses
`$ref` or a list under `type`, which some AI apps refuse.
"""

import dataclasses
import inspect
import sys
import types
import typing
from collections import abc
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum, Flag
from typing import Annotated, Any, Literal, get_args, get_origin

from ._json import Json, NotJson, to_json, without_none

NO_DEFAULT = inspect.Parameter.empty
_JSON_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number"}
_SUPPORTED = (
    "str, int, float, bool, Any, a Literal, an Enum, list[…], dict[str, …], a union, a dataclass "
    "or a TypedDict"
)


@dataclass(frozen=True)
class Range:
    """Bounds a number, ends included: `Annotated[int, Range(min=1, max=99)]`."""

    min: float | None = None
    max: float | None = None


@dataclass(frozen=True)
class Length:
    """Bounds the size of a str, list or dict: `Annotated[str, Length(max=400)]`."""

    min: int | None = None
    max: int | None = None


_BOUNDS: dict[tuple[type, str | None], tuple[str, str]] = {
    (Range, "integer"): ("minimum", "maximum"),
    (Range, "number"): ("minimum", "maximum"),
    (Length, "string"): ("minLength", "maxLength"),
    (Length, "array"): ("minItems", "maxItems"),
    (Length, "object"): ("minProperties", "maxProperties"),
}


class HintError(TypeError):
    """A hint that has no schema."""


@dataclass(frozen=True)
class Shape:
    """What one hint means."""

    schema: Json
    """Leaves null out."""
    convert: Callable[[Any], Any] = lambda value: value
    nullable: bool = False
    is_plain: bool = False
    """Whether a value is of the hinted type without `convert`."""
    required: bool | None = None
    """What `Required` or `NotRequired` said."""

    def read(self, value: Any) -> Any:
        return None if value is None else self.convert(value)

    def full_schema(self) -> Json:
        if not self.nullable:
            return self.schema
        own = dict(self.schema)
        described = without_none({"description": own.pop("description", None)})
        return {"anyOf": [*own.get("anyOf", [own]), {"type": "null"}], **described}


@dataclass(frozen=True)
class Field:
    """A parameter, a field of a dataclass or a key of a TypedDict."""

    name: str
    hint: Any
    default: Any = NO_DEFAULT
    required: bool = True


def object_shape(fields: Iterable[Field], place: str, outer: tuple[type, ...] = ()) -> Shape:
    """Reads as a dict. A field that is left out stays out if Python has a default for it."""
    shapes, properties, required = {}, {}, []
    nones: Json = {}
    for field in fields:
        shape = shapes[field.name] = _shape(field.hint, f"{place}.{field.name}", outer)
        is_needed = field.required if shape.required is None else shape.required
        is_needed = is_needed and field.default is NO_DEFAULT
        # Where leaving it out means None, the schema needs no null: the host drops one.
        if field.default is None or (is_needed and shape.nullable):
            properties[field.name] = shape.schema
            nones[field.name] = None
            continue
        properties[field.name] = dict(shape.full_schema())
        if is_needed:
            required.append(field.name)
        with suppress(NotJson):  # There is none, or it is a sentinel or comes from a factory.
            properties[field.name]["default"] = to_json(field.default, place)

    def convert(value: Json) -> Json:
        return nones | {name: shapes[name].read(item) for name, item in value.items()}

    schema = {"type": "object", "properties": properties, "required": required or None}
    return Shape(without_none(schema) | {"additionalProperties": False}, convert)


def parameters_of(function: Callable[..., Any]) -> Iterable[inspect.Parameter]:
    """A hint that names something undefined is left for `resolve`."""
    if sys.version_info >= (3, 14):
        from annotationlib import Format

        return inspect.signature(function, annotation_format=Format.FORWARDREF).parameters.values()
    else:
        return inspect.signature(function).parameters.values()


def resolve(owner: object, place: str, names: dict[str, Any] | None = None) -> dict[str, Any]:
    """The owner's hints, with those that are written as strings evaluated."""
    try:
        return typing.get_type_hints(owner, names, include_extras=True)
    except Exception as error:
        raise HintError(
            f"{place}: a hint cannot be evaluated ({error}). "
            "Define or import its types at the top level of the module, before the tool."
        ) from error


def _shape(hint: Any, place: str, outer: tuple[type, ...]) -> Shape:
    origin, args = get_origin(hint) or hint, get_args(hint)
    if hint in outer:
        raise HintError(f"{place}: {_name(hint)} holds itself. Flatten it, or take Any there.")
    if hint is Any or hint is object:
        return Shape({}, is_plain=True)
    if origin is Annotated:
        return _annotate(_shape(args[0], place, outer), args[1:], place)
    if origin is typing.Union or origin is types.UnionType:
        members = [_shape(arg, place, outer) for arg in args if arg is not type(None)]
        return _union(members, type(None) in args, place)
    if origin is Literal:
        return _choices(args, place)
    if origin in (list, abc.Sequence) or (origin is tuple and args[1:] == (...,)):
        item = _shape(args[0] if args else Any, f"{place}[]", outer)
        build = tuple if origin is tuple else list
        schema: Json = {"type": "array", "items": item.full_schema()}
        return Shape(schema, lambda items: build(map(item.read, items)))
    if origin in (dict, abc.Mapping):
        if args and args[0] not in (str, Any):
            raise HintError(f"{place}: JSON's keys are strings. Use dict[str, …].")
        item = _shape(args[1] if args else Any, f"{place}[]", outer)
        schema = {"type": "object", "additionalProperties": item.full_schema() or True}
        return Shape(schema, lambda items: {key: item.read(it) for key, it in items.items()})
    # These go by name: Python 3.10 has them only in typing_extensions.
    if (qualifier := getattr(origin, "_name", None)) in ("Required", "NotRequired", "ReadOnly"):
        inner = _shape(args[0], place, outer)
        required = inner.required if qualifier == "ReadOnly" else qualifier == "Required"
        return replace(inner, required=required)
    if type(hint).__name__ == "TypeAliasType":
        return _shape(hint.__value__, place, (*outer, hint))
    if isinstance(hint, str):
        raise HintError(f"{place}: Python 3.10 does not evaluate {hint!r}. Quote the whole hint.")
    if isinstance(hint, typing.NewType):
        return _shape(hint.__supertype__, place, outer)
    if isinstance(hint, type) and not args and (shape := _class_shape(hint, place, outer)):
        return shape
    raise HintError(f"{place}: {_name(hint)} has no JSON form. Use {_SUPPORTED}.")


def _class_shape(cls: type, place: str, outer: tuple[type, ...]) -> Shape | None:
    if cls in _JSON_TYPES:
        return Shape({"type": _JSON_TYPES[cls]}, cls, is_plain=True)
    if issubclass(cls, Enum) and not issubclass(cls, Flag):
        shape = _choices(list(cls), place)
        # A number alone tells the assistant nothing.
        names = [f"{it.value} is {it.name}" for it in cls if not isinstance(it.value, str)]
        return _annotate(shape, [f"{', '.join(names)}."] if names else [], place)
    if dataclasses.is_dataclass(cls):
        hints = resolve(cls, place)
        fields = [
            Field(it.name, hints.get(it.name, it.annotation), it.default)
            for it in parameters_of(cls)
        ]
        shape = object_shape(fields, place, (*outer, cls))
        return Shape(shape.schema, lambda value: cls(**shape.read(value)))
    if (keys := getattr(cls, "__required_keys__", None)) is not None:
        hints = resolve(cls, place)
        fields = [Field(name, hint, required=name in keys) for name, hint in hints.items()]
        return object_shape(fields, place, (*outer, cls))
    return None


def _choices(choices: Iterable[Any], place: str) -> Shape:
    by_type: dict[str, dict[Any, Any]] = {}
    nullable = False
    for choice in choices:
        value = choice.value if isinstance(choice, Enum) else choice
        if choice is None:
            nullable = True
        elif type(value) in _JSON_TYPES:
            by_type.setdefault(_JSON_TYPES[type(value)], {})[value] = choice
        else:
            raise HintError(f"{place}: {choice!r} is no string, number or bool. Make it one.")
    if "number" in by_type:
        by_type["number"] |= by_type.pop("integer", {})
    members = [
        Shape(
            {"type": json_type, "enum": list(table)},
            table.__getitem__,
            is_plain=not any(isinstance(choice, Enum) for choice in table.values()),
        )
        for json_type, table in by_type.items()
    ]
    return _union(members, nullable, place)


def _union(members: list[Shape], nullable: bool, place: str) -> Shape:
    """A value's JSON type must tell which member it is, unless that makes no difference."""
    if not members:
        raise HintError(f"{place}: its hint leaves nothing to choose. Give it values.")
    nullable = nullable or any(member.nullable for member in members)
    if len(members) == 1:
        return replace(members[0], nullable=nullable)
    options: list[Json] = []
    by_kind: dict[str, Shape] = {}
    for member in members:
        for option in member.schema.get("anyOf", [member.schema]):
            if "type" not in option:
                raise HintError(f"{place}: Any takes every value already. Use it alone.")
            options.append(option)
            kind = option["type"].replace("integer", "number")
            if (other := by_kind.setdefault(kind, member)) is member:
                continue
            if not (member.is_plain and other.is_plain):
                raise HintError(
                    f"{place}: two members of the union are each a JSON {kind}, so a value could "
                    "be either. Merge them, or give each a parameter of its own."
                )
            by_kind[kind] = Shape({}, is_plain=True)

    def convert(value: Any) -> Any:
        kinds = _JSON_TYPES | {int: "number", list: "array", dict: "object"}
        return by_kind[kinds[type(value)]].read(value)

    return Shape({"anyOf": options}, convert, nullable, all(it.is_plain for it in members))


def _annotate(shape: Shape, notes: Iterable[object], place: str) -> Shape:
    schema = dict(shape.schema)
    for note in notes:
        if isinstance(note, str):
            schema["description"] = f"{note} {schema.get('description', '')}".strip()
        elif not isinstance(note, Range | Length):
            raise HintError(
                f"{place}: {note!r} would be ignored. Annotated takes a description, and "
                "xivmcp's Range or Length."
            )
        elif (keywords := _BOUNDS.get((type(note), schema.get("type")))) is None:
            raise HintError(
                f"{place}: Range is for an int or float, Length for a str, list or dict."
            )
        elif note.min is not None and note.max is not None and note.min > note.max:
            raise HintError(f"{place}: no value fits {note!r}. Swap the two.")
        else:
            bounds = without_none(dict(zip(keywords, (note.min, note.max), strict=True)))
            try:
                schema |= to_json(bounds, place)
            except NotJson as error:
                raise HintError(f"{error}. Leave that bound out.") from None
    return replace(shape, schema=schema)


def _name(hint: Any) -> str:
    return hint.__name__ if isinstance(hint, type) and not get_args(hint) else repr(hint)
