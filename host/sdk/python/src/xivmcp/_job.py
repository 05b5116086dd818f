"""How a job stands, as the host tells it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from ._json import Json

# `pending`: a step failed. The player or the assistant can retry or skip it; a plugin cannot.
JobState = Literal["queued", "running", "paused", "pending", "completed", "cancelled", "failed"]
StepState = Literal["queued", "running", "done", "failed", "interrupted", "skipped"]


@dataclass(frozen=True)
class Round:
    """Where a loop stands."""

    number: int
    """The round that is under way, or else the last that was. The first is 1."""
    of: int | None


@dataclass(frozen=True)
class StepReport:
    """How one step or group went. In a loop, it tells of the latest round."""

    id: str
    tool: str
    """Empty for a group."""
    state: StepState
    result: Any
    cut: bool
    """`result` is a string that holds only the start of the real one, or none of it."""
    error: str | None
    attempts: int
    condition_was: bool | None
    """What `only_if` gave, once that is known."""
    round: Round | None
    ended_early: bool
    """It gave its result after it was told to stop."""
    outcome_unknown: bool
    """It was interrupted, and may or may not have acted."""
    steps: list["StepReport"]
    otherwise: list["StepReport"]


@dataclass(frozen=True)
class Job:
    """A job as it stood when the host was asked. In a list of jobs it has no steps and no log."""

    id: str
    name: str
    state: JobState
    reason: str | None
    """Why it waits, or why it ended."""
    progress: str
    """Such as `1/3`."""
    steps: list[StepReport]
    finally_: list[StepReport]
    log: list[str]

    def step(self, id: str) -> StepReport:
        """The step with this id, at any depth. Raises `KeyError` if there is none."""
        return {step.id: step for step in _flatten(self.steps + self.finally_)}[id]


@dataclass(frozen=True)
class DryRunStep:
    """What the player's settings say to one step now."""

    id: str
    tool: str
    would: Literal["run", "ask", "be_refused"]
    reason: str | None
    max_runs: int
    """How often it can run, with every round and every retry."""


@dataclass(frozen=True)
class DryRun:
    """What a job would do if it were started now."""

    refusal: str | None
    """Why it would not start."""
    steps: list[DryRunStep]


def _flatten(steps: list[StepReport]) -> Iterator[StepReport]:
    for step in steps:
        yield step
        yield from _flatten(step.steps + step.otherwise)


def read_job(job: Json) -> Job:
    return Job(
        id=job["id"],
        name=job["name"],
        state=job["state"],
        reason=job.get("reason"),
        progress=job["progress"],
        steps=_read_steps(job.get("steps")),
        finally_=_read_steps(job.get("finally")),
        log=job.get("log") or [],
    )


def _read_steps(steps: list[Json] | None) -> list[StepReport]:
    return [
        StepReport(
            id=step["id"],
            tool=step["tool"],
            state=step["state"],
            result=step.get("result"),
            cut=step.get("cut", False),
            error=step.get("error"),
            attempts=step["attempts"],
            condition_was=step.get("ifWas"),
            round=Round(it["number"], it.get("of")) if (it := step.get("round")) else None,
            ended_early=step.get("endedEarly", False),
            outcome_unknown=step.get("outcomeUnknown", False),
            steps=_read_steps(step.get("steps")),
            otherwise=_read_steps(step.get("else")),
        )
        for step in steps or []
    ]


def read_dry_run(dry_run: Json) -> DryRun:
    steps = [
        DryRunStep(step["id"], step["tool"], step["would"], step.get("reason"), step["maxRuns"])
        for step in dry_run["steps"]
    ]
    return DryRun(dry_run.get("refusal"), steps)
