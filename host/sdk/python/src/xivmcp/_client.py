"""Staying connected to the host, and waiting for what it says."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from . import _parent
from ._errors import Disconnected, Error, ProtocolError, Refused, Stopped, Unanswered
from ._json import Json
from ._locate import Location
from ._peer import Peer
from ._session import Invoke, Session
from ._threads import connection_loop, on_connection_thread

T = TypeVar("T")
log = logging.getLogger("xivmcp")

_FIRST_RETRY_SECONDS = 0.1
_SLOWEST_RETRY_SECONDS = 2.0
# A refusal may pass: the host may not have noticed yet that this plugin's last process ended.
_REFUSALS_BEFORE_GIVING_UP = 4


@dataclass(frozen=True)
class Registration:
    """All that the plugin tells each new connection."""

    hello: Json
    tools: list[Json]
    uses: list[Json]


class Client:
    """Outlives every connection. Its public methods may be used from any thread."""

    def __init__(self) -> None:
        self._location = Location(None, [])
        self._session: Session | None = None
        # The session's, from the end of its registration.
        self._peer: Peer | None = None
        self._waiters: dict[asyncio.Event, Callable[[Json], bool]] = {}
        self._stop = asyncio.Event()
        self._has_stopped = False

    def peer(self) -> Peer:
        if (peer := self._peer) is None:
            raise Disconnected
        return peer

    def data_dir(self) -> Path | None:
        """The connected host's data folder, if it is known."""
        return self._location.data_dir_of(self.peer().address)

    def stop(self) -> None:
        connection_loop().call_soon_threadsafe(self._stop.set)

    @on_connection_thread
    async def until(
        self,
        ask: Callable[[], Awaitable[T]],
        is_final: Callable[[T], bool],
        matters: Callable[[Json], bool] = lambda _: True,
    ) -> T:
        """Asks again after each reconnect, each stall and each notification that `matters`."""
        changed = asyncio.Event()
        self._waiters[changed] = matters
        try:
            while not self._has_stopped:
                changed.clear()
                try:
                    if is_final(answer := await ask()):
                        return answer
                except Unanswered:
                    continue  # The lost answer may have been final, with no notification to come.
                except Disconnected:
                    pass
                await changed.wait()
            raise Stopped("The plugin has stopped.")
        finally:
            del self._waiters[changed]

    @on_connection_thread
    async def serve(self, location: Location, registration: Registration, invoke: Invoke) -> None:
        """Returns once stopped, or once the host that started this program is gone."""
        self._location = location
        connected = asyncio.create_task(self._stay_connected(registration, invoke))
        ends = [connected, asyncio.create_task(self._stop.wait())]
        if _parent.is_host():
            ends.append(asyncio.create_task(_parent.until_gone()))
        await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
        # More than once if need be: before Python 3.12, wait_for can swallow a cancel.
        while running := [task for task in ends if task.cancel()]:
            await asyncio.wait(running, timeout=_FIRST_RETRY_SECONDS)
        if self._session:
            await self._session.close()
        self._has_stopped = True
        self._set_peer(None)
        if not connected.cancelled():
            connected.result()

    async def _stay_connected(self, registration: Registration, invoke: Invoke) -> None:
        location = self._location
        retry, refusals, has_run, last_said = _FIRST_RETRY_SECONDS, 0, False, ""

        def say(level: int, text: str) -> None:
            nonlocal last_said
            if text != last_said:
                log.log(level, "%s", text)
            last_said = text

        while True:
            if (found := await location.connect()) is None:
                say(logging.INFO, f"Waiting for xivmcp, as from `xivmcp demo`, at {location}.")
            else:
                found_at, address, streams = found
                session = self._session = Session(Peer(address, streams), invoke, self._notify)
                try:
                    await session.peer.request("Hello", registration.hello)
                    # What began in the demo must not go on with the real character.
                    location = self._location = found_at
                    state = await _register(session.peer, registration)
                except (Refused, ProtocolError) as error:
                    refusals += 1
                    if has_run:
                        say(logging.WARNING, f"{error} The plugin keeps trying.")
                    elif refusals == _REFUSALS_BEFORE_GIVING_UP:
                        raise
                except Disconnected:
                    pass
                else:
                    retry, has_run = _FIRST_RETRY_SECONDS, True
                    self._set_peer(session.peer)
                    place = self.data_dir() or session.peer.address
                    say(logging.INFO, _greeting(place, registration.hello["name"], state))
                    await asyncio.wait([session.listening])
                    self._set_peer(None)
                    say(logging.INFO, "The connection has ended.")
                await session.close()
            await asyncio.sleep(retry)
            retry = min(retry * 2, _SLOWEST_RETRY_SECONDS)

    def _set_peer(self, peer: Peer | None) -> None:
        self._peer = peer
        for changed in self._waiters:
            changed.set()

    def _notify(self, notification: Json) -> None:
        for changed, matters in self._waiters.items():
            if matters(notification):
                changed.set()


async def _register(peer: Peer, registration: Registration) -> str:
    """Gives the plugin's state. A refusal has every problem."""
    problems = []
    requests = [(tool["name"], "RegisterTool", tool) for tool in registration.tools]
    requests.append(("plugin.uses", "DeclareDependencies", {"tools": registration.uses}))
    for what, method, params in requests:
        try:
            await peer.request(method, params)
        except Disconnected:
            raise
        except Error as error:
            problems.append(f"{what}: {error}")
    if problems:
        raise Refused("\n".join(problems))
    return str((await peer.request("GetStatus", {}))["state"])


def _greeting(place: Path | str, title: str, state: str) -> str:
    """Names the place, since the demo and the real host may both be running."""
    connected = f"Connected to xivmcp at {place}."
    if state == "enabled":
        return connected
    return f"{connected} The tools are hidden until the player enables {title} in its window."
