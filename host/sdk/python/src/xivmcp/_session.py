"""One connection to the host, and the calls that came through it."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from ._errors import Error
from ._json import Json
from ._peer import Peer
from ._running_call import Outcome, RunningCall

log = logging.getLogger("xivmcp")

# How long cancelled calls have to reach a safe stop before the plugin goes on without them.
_STOP_SECONDS = 5
_METHOD_NOT_FOUND = -32601

Invoke = Callable[[str, Json, RunningCall], Awaitable[Outcome]]


class Session:
    """Lives on the connection's thread."""

    def __init__(self, peer: Peer, invoke: Invoke, notify: Callable[[Json], None]) -> None:
        self.peer = peer
        self._invoke = invoke
        self._notify = notify
        self._calls: dict[str, tuple[RunningCall, asyncio.Task[None]]] = {}
        self._is_closing = False
        self.listening = asyncio.create_task(peer.listen(self._receive))

    async def close(self) -> None:
        """Disconnects once the calls have stopped, so that the host watches them to their end."""
        self._is_closing = True
        self._cancel_calls()
        if tasks := [task for _, task in self._calls.values()]:
            _, running = await asyncio.wait(tasks, timeout=_STOP_SECONDS)
            if running:
                log.warning("A call has ignored its cancel. Use call.check() or call.sleep().")
        self._calls.clear()
        self.peer.close()
        await asyncio.wait([self.listening])

    def _cancel_calls(self) -> None:
        for call, _ in self._calls.values():
            call.cancel()

    def _receive(self, message: Json) -> None:
        params = message.get("params") or {}
        match message["method"]:
            case "Invoke" if self._is_closing:
                stopping = "The plugin is stopping. Try again once it is back."
                self.peer.respond(message, result={"error": stopping})
            case "Invoke":
                call = RunningCall(params["callId"], self.peer)
                work = self._answer(params["tool"], params["args"], call)
                # Before the function starts: not even one that keeps the GIL can make this late.
                self.peer.respond(message, result={"pending": True})
                self._calls[call.id] = call, asyncio.create_task(work)
            case "Cancel":
                if params["callId"] in self._calls:
                    self._calls[params["callId"]][0].cancel()
            case "Disposing":
                self._cancel_calls()
            case "Warnings":
                for warning in params["warnings"]:
                    log.warning("%s", warning)
            case method if "id" in message:
                error = {"code": _METHOD_NOT_FOUND, "message": f"There is no {method}."}
                self.peer.respond(message, error=error)
            case _:
                self._notify(message)

    async def _answer(self, tool: str, args: Json, call: RunningCall) -> None:
        """Ends the call whatever happens, since a pending call has no time limit."""
        try:
            outcome = await self._invoke(tool, args, call)
        except (Error, RuntimeError) as error:  # No such tool, thread or event loop.
            outcome = Outcome(error=str(error))
        await call.end(outcome)
        self._calls.pop(call.id, None)
