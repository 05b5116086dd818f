'''Offer tools to a Final Fantasy XIV player's AI assistant, through xivmcp.

    plugin = Plugin("Dice", "1.0.0")

    @plugin.read_only
    def dice_roll(sides: int = 6) -> dict[str, int]:
        """Rolls a die, to settle who gets the loot."""
        return {"rolled": random.randint(1, sides)}

    plugin.run()

Start at `Plugin`, whose `read_only` lists the hints. `Call` has progress, cancelling and approvals.
`Host` has status and jobs, which are made of `Step` and `Group`. Warnings, the host's included,
and the tracebacks of failed calls go to the logger `xivmcp`.

C code that keeps the GIL for ten seconds makes the calls that arrive meanwhile fail.
'''

from ._call import AsyncCall, Call
from ._errors import (
    Cancelled,
    Declined,
    Disconnected,
    Error,
    ProtocolError,
    Refused,
    SecretError,
    ToolError,
)
from ._host import AsyncHost, Host
from ._job import DryRun, DryRunStep, Job, JobState, Round, StepReport, StepState
from ._plugin import Plugin
from ._schema import Length, Range
from ._status import Capability, DependencyStatus, Mode, PluginState, Status
from ._step import Group, OnError, Repeat, Retry, Step

__all__ = [
    "AsyncCall",
    "AsyncHost",
    "Call",
    "Cancelled",
    "Capability",
    "Declined",
    "DependencyStatus",
    "Disconnected",
    "DryRun",
    "DryRunStep",
    "Error",
    "Group",
    "Host",
    "Job",
    "JobState",
    "Length",
    "Mode",
    "OnError",
    "Plugin",
    "PluginState",
    "ProtocolError",
    "Range",
    "Refused",
    "Repeat",
    "Retry",
    "Round",
    "SecretError",
    "Status",
    "Step",
    "StepReport",
    "StepState",
    "ToolError",
]
