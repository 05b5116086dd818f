"""Writing a job: tool calls that the host runs in order, with or without the plugin."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from ._json import Json, without_none

# What follows when a tool fails or runs out of time. After a refusal the job always waits.
OnError = Literal["wait", "continue", "cancel"]


@dataclass(frozen=True, kw_only=True)
class Repeat:
    """How often a step runs. Give one of the first four."""

    times: int | None = None
    while_true: str | None = None
    """Tested before each round."""
    until: str | None = None
    """Tested after each round."""
    for_each: str | Sequence[Any] | None = None
    """A round for each `item` of a list, or of the list that an expression gives."""
    max: int | None = None
    """The step fails if it needs more rounds. Without `times` the default is 100."""


@dataclass(frozen=True)
class Retry:
    """Gives a tool that fails this many further attempts. A refusal gets none."""

    times: int
    delay_seconds: float = 0


@dataclass(frozen=True, kw_only=True)
class _Options:
    id: str | None = None
    """Names the step, for later steps' placeholders."""
    note: str | None = None
    """Tells the player what the step is for."""
    only_if: str | None = None
    """Skips it when this condition is false."""
    repeat: Repeat | None = None
    retry: Retry | None = None
    timeout_seconds: float | None = None
    on_error: OnError | None = None


@dataclass(frozen=True)
class Step(_Options):
    """A call of `tool`.

    A string such as `"{{mine.count}}"` in `args` reads the result of the earlier step whose `id` is
    `mine`. Conditions and placeholders are MiniJinja expressions. They also read `game`,
    `count('Iron Ore')`, `failed('id')`, and in a loop `index` and `item`.
    """

    tool: str
    args: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Group(_Options):
    """Steps that share a condition, a loop, a time limit or what follows a failure."""

    steps: "Steps"
    otherwise: "Steps | None" = field(default=None, kw_only=True)
    """Run instead when `only_if` is false."""


# A mapping is a step in the JSON form of docs/jobs.md.
Steps = Sequence[Step | Group | Mapping[str, Any]]


def write_steps(steps: Steps) -> list[object]:
    return [_write_step(step) if isinstance(step, Step | Group) else step for step in steps]


def _write_step(step: Step | Group) -> Json:
    fields: Json = {
        "id": step.id,
        "note": step.note,
        "if": step.only_if,
        "repeat": _write_repeat(step.repeat) if isinstance(step.repeat, Repeat) else step.repeat,
        "retry": step.retry,
        "timeout_seconds": step.timeout_seconds,
        "on_error": step.on_error,
    }
    if isinstance(step, Step):
        fields |= {"tool": step.tool, "args": step.args}
    else:
        otherwise = write_steps(step.otherwise) if step.otherwise else None
        fields |= {"steps": write_steps(step.steps), "else": otherwise}
    return without_none(fields)


def _write_repeat(repeat: Repeat) -> Json:
    fields = dict(vars(repeat))
    fields["while"] = fields.pop("while_true")
    return without_none(fields)
