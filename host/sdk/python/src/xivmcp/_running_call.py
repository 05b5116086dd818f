"""What a function and the connection share about one call."""

import asyncio
import threading
from collections import deque
from collections.abc import Awaitable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from ._errors import Cancelled, Error
from ._peer import Peer
from ._threads import on_connection_thread, submit, until_either

T = TypeVar("T")

_UNSENT_PROGRESS_LINES = 100
# The host cuts errors and progress lines anyway. This keeps them within a message.
_TEXT_CHARS = 4000


@dataclass(frozen=True)
class Outcome:
    """How a call ended: with `error` if there is one, else with `result`."""

    result: Any = None
    error: str | None = None


class RunningCall:
    def __init__(self, id: str, peer: Peer) -> None:
        self.id = id
        self.peer = peer
        # Once the function has looked for a cancel, it alone says where stopping is safe.
        self.handles_cancel = False
        self._host_waits = 0
        self._cancel = asyncio.Event()
        self._lock = threading.Lock()
        self._progress: deque[str] = deque(maxlen=_UNSENT_PROGRESS_LINES)
        self._sending: Future[None] | None = None
        self._has_ended = False

    @property
    def is_cancelled(self) -> bool:
        return self._cancel.is_set()

    @property
    def will_see_cancel(self) -> bool:
        """Whether the function looks for a cancel, or is in a wait that raises `Cancelled`."""
        return self._host_waits > 0 or self.handles_cancel

    def cancel(self) -> None:
        """On the connection's thread only."""
        self._cancel.set()

    def raise_if_cancelled(self) -> None:
        if self.is_cancelled:
            self.handles_cancel = True  # So that `progress` does not cut its clean-up short.
            raise Cancelled

    @on_connection_thread
    async def until_cancelled(self) -> None:
        await self._cancel.wait()

    async def unless_cancelled(self, work: Awaitable[T]) -> T:
        task = asyncio.ensure_future(work)
        try:
            if not self.is_cancelled:
                await until_either(task, self.until_cancelled())
            if not task.done():
                self.raise_if_cancelled()
            return task.result()
        finally:
            if task.cancel():
                await asyncio.wait([task])  # The host watches only until the call ends.

    async def wait_for_host(self, work: Awaitable[T]) -> T:
        """Handles a cancel only while it lasts: the function may never look for one afterwards."""
        with self._lock:
            self._host_waits += 1
        try:
            result = await self.unless_cancelled(work)
        finally:
            with self._lock:
                self._host_waits -= 1
        self.raise_if_cancelled()  # One that came with the result was left to this wait.
        return result

    def report(self, text: str) -> None:
        """Never waits. In a flood the oldest lines are dropped, so the latest is always sent."""
        with self._lock:
            if not self._has_ended:
                self._progress.append(text[:_TEXT_CHARS])
                self._sending = self._sending or submit(self._send_progress())

    async def end(self, outcome: Outcome) -> None:
        with self._lock:
            self._has_ended, sending = True, self._sending
        if sending:
            await asyncio.wrap_future(sending)
        if outcome.error is None:
            await self._tell("CompleteCall", result=outcome.result)
        else:
            await self._tell("FailCall", message=outcome.error[:_TEXT_CHARS])

    async def _send_progress(self) -> None:
        while True:
            with self._lock:
                if not self._progress:
                    self._sending = None
                    return
                text = self._progress.popleft()
            await self._tell("ReportProgress", text=text)

    async def _tell(self, method: str, **params: object) -> None:
        with suppress(Error):  # The host no longer waits for this call.
            await self.peer.request(method, {"callId": self.id, **params})
