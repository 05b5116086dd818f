"""One call of a tool, as its function sees it."""

import asyncio
from collections.abc import Awaitable, Iterable
from typing import TypeVar

from ._client import Client
from ._errors import Cancelled, Declined
from ._host import AsyncHost, Host
from ._json import to_json, without_none
from ._running_call import RunningCall
from ._status import Capability
from ._threads import Blocking, blocking

T = TypeVar("T")


class _CallBase:
    """What never waits, and so is the same for plain and async functions."""

    _running: RunningCall

    @property
    def id(self) -> str:
        """The id that the audit log and `xivmcp trace` know this call by."""
        return self._running.id

    @property
    def cancelled(self) -> bool:
        """Whether the call should stop."""
        self._running.handles_cancel = True
        return self._running.is_cancelled

    def check(self) -> None:
        """Raises `Cancelled` if the call should stop."""
        if self.cancelled:
            raise Cancelled

    def progress(self, text: str) -> None:
        """Tells whoever waits how the call goes. In a flood, older lines are dropped.

        In a function that has never looked for a cancel, this does `check` too.
        """
        self._running.report(str(text))
        if not self._running.handles_cancel:
            self._running.raise_if_cancelled()


class AsyncCall(_CallBase):
    """A `Call` for an async function, which awaits `sleep`, `approve` and the host's methods."""

    def __init__(self, client: Client, running: RunningCall) -> None:
        self._client = client
        self._running = running
        self.host = AsyncHost(client, running)

    async def sleep(self, seconds: float) -> None:
        """Waits, but raises `Cancelled` as soon as the call should stop."""
        await self.unless_cancelled(asyncio.sleep(seconds))

    async def unless_cancelled(self, work: Awaitable[T]) -> T:
        """The work's outcome, unless a cancel comes first. Then the work is cancelled too.

        `Cancelled` is raised once the work has cleaned up.
        """
        self._running.handles_cancel = True
        return await self._running.unless_cancelled(work)

    async def approve(
        self,
        capability: Capability,
        summary: str,
        *,
        amount: int | None = None,
        currency: str | int | None = None,
        items: Iterable[int] | None = None,
    ) -> None:
        """Asks the player with real numbers ("Buy 3 Potions for 84 gil?"). A no raises `Declined`.

        The tool must have declared `capability`. If the player has allowed it, nobody is asked.
        State the cost, which the host checks against their limits: the `amount` of gil, or of the
        `currency` with that name or id, and the ids of the `items` that are sold or destroyed.
        Spending more in this call than the sum that was approved counts as undeclared.
        """
        running = self._running
        question = {
            "callId": running.id,
            "capability": capability,
            "summary": summary,
            "amount": amount,
            "currency": None if currency is None else str(to_json(currency, "currency")),
            "items": None if items is None else list(items),
        }
        params = to_json(without_none(question), "approve")

        async def decision() -> str:
            approval = await running.peer.request("RequestApproval", params)
            if approval["state"] == "pending":
                which = {"approvalId": approval["approvalId"]}
                approval = await self._client.until(
                    lambda: running.peer.request("GetApproval", which),
                    lambda answer: answer["state"] != "pending",
                    lambda notification: notification["method"] == "ApprovalDecided",
                )
            return str(approval["state"])

        state = await running.unless_cancelled(decision())
        running.raise_if_cancelled()
        if state != "approved":
            raise Declined


class Call(_CallBase, Blocking[AsyncCall]):
    """One call of a plain function, which gets it through a parameter with this hint.

    A cancel is a request, and losing the host cancels too. Look for it where stopping is safe, with
    `check`, `cancelled` or `sleep`. A function that has never looked is stopped all the same: an
    acting one at its next `progress`, while a read-only one's call ends at once.
    """

    def __init__(self, client: Client, running: RunningCall) -> None:
        super().__init__(AsyncCall(client, running))
        self._running = running
        self.host = Host(self._inner.host)

    sleep = blocking(AsyncCall.sleep)
    approve = blocking(AsyncCall.approve)
