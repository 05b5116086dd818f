"""What a plugin declares, and what the player has decided about it."""

from dataclasses import dataclass
from typing import Literal

from ._json import Json

# Something that a tool does. The player sets each to Allow, Ask or Deny.
Capability = Literal[
    "read_game",
    "game_ui",
    "move_character",
    "move_items",
    "network",
    "combat",
    "spend_gil",
    "spend_currency",
    "trade_items",
    "chat_send",
    "login",
    "edit_settings",
    "discard_items",
]
Mode = Literal["allow", "ask", "deny"]
PluginState = Literal["suspended", "kept_disabled", "undecided", "awaiting_consent", "enabled"]


@dataclass(frozen=True)
class DependencyStatus:
    """Whether a tool that was declared with `Plugin.uses` is there."""

    tool: str
    state: str
    """`ok`, or what is wrong: `plugin_missing`, `not_enabled` and so on."""
    message: str
    """The same, for a person."""


@dataclass(frozen=True)
class Status:
    """What the host holds about this plugin."""

    state: PluginState
    can_run: bool
    """Whether its tools can be called and its jobs started."""
    held: bool
    """Whether it waits for the player to answer "Was that you?". Its `state` stays enabled."""
    suspend_reason: str | None
    tools: dict[str, Mode]
    """What happens when each of its tools is called."""
    capabilities: dict[Capability, Mode]
    """The setting of each capability that its tools and jobs use."""
    dependencies: list[DependencyStatus]


def read_status(status: Json) -> Status:
    return Status(
        state=status["state"],
        can_run=status["canRun"],
        held=status.get("held", False),
        suspend_reason=status.get("suspendReason"),
        tools={tool["name"]: tool["mode"] for tool in status["tools"]},
        capabilities={it["id"]: it["mode"] for it in status["capabilities"]},
        dependencies=[
            DependencyStatus(it["tool"], it["state"], it["message"])
            for it in status["dependencies"]
        ],
    )
