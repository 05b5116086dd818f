"""JSON-RPC over one connection: sending, and matching answers to requests."""

import asyncio
import itertools
import json
import logging
from collections.abc import Callable
from contextlib import suppress

from ._errors import Disconnected, ProtocolError, Refused, Unanswered
from ._json import Json, encode
from ._limits import MESSAGE_BYTES
from ._locate import Streams
from ._threads import on_connection_thread

log = logging.getLogger("xivmcp")

_REQUEST_SECONDS = 30
# More than the results of all the calls that can be in flight.
_UNSENT_BYTES = 32 * MESSAGE_BYTES


class Peer:
    """Only `request` may be used from another thread than the connection's."""

    def __init__(self, address: str, streams: Streams) -> None:
        self.address = address
        self._reader, self._writer = streams
        self._ids = itertools.count(1)
        # None stands for the end of the connection.
        self._unanswered: dict[int, asyncio.Future[Json | None]] = {}

    @on_connection_thread
    async def request(self, method: str, params: Json) -> Json:
        number = next(self._ids)
        line = encode({"jsonrpc": "2.0", "id": number, "method": method, "params": params})
        if len(line) >= MESSAGE_BYTES:
            raise ProtocolError(f"This {method} is over {MESSAGE_BYTES >> 20} MiB. Send less.")
        if not self._write(line):
            raise Disconnected
        answered = self._unanswered[number] = asyncio.get_running_loop().create_future()
        try:
            await asyncio.wait([answered], timeout=_REQUEST_SECONDS)
        finally:
            del self._unanswered[number]
        if not answered.done():
            raise Unanswered(f"xivmcp did not answer {method}. Try again later.")
        if (answer := answered.result()) is None:
            raise Disconnected
        if error := answer.get("error"):
            raise Refused(error["message"])
        result: Json = answer.get("result") or {}
        for warning in _warnings_in(result):
            log.warning("%s: %s", params["name"] if method == "RegisterTool" else method, warning)
        return result

    def respond(self, request: Json, **outcome: Json) -> None:
        """`outcome` is `result` or `error`."""
        self._write(encode({"jsonrpc": "2.0", "id": request["id"], **outcome}))

    async def listen(self, receive: Callable[[Json], None]) -> None:
        """Hands over the host's requests and notifications, until the connection ends."""
        try:
            with suppress(OSError, ValueError):  # The second is a line over the limit.
                while (line := await self._reader.readline()).endswith(b"\n"):
                    try:
                        self._dispatch(json.loads(line), receive)
                    except (ValueError, LookupError, TypeError) as error:
                        log.warning("xivmcp sent an unreadable line (%r).", error)
        finally:
            self.close()

    def close(self) -> None:
        if not self._writer.is_closing():
            self._writer.transport.abort()
        for answered in self._unanswered.values():
            if not answered.done():
                answered.set_result(None)

    def _dispatch(self, message: Json, receive: Callable[[Json], None]) -> None:
        if "method" in message:
            receive(message)
        elif (answered := self._unanswered.get(message["id"])) and not answered.done():
            answered.set_result(message)
        elif message["id"] is None:
            log.warning("xivmcp could not read a message: %s", message["error"]["message"])

    def _write(self, line: bytes) -> bool:
        if self._writer.is_closing():
            return False
        if self._writer.transport.get_write_buffer_size() > _UNSENT_BYTES:
            self.close()
            return False
        self._writer.write(line + b"\n")
        return True


def _warnings_in(result: Json) -> list[str]:
    warnings = [result.get("warning"), *(result.get("warnings") or [])]
    # What a page leaves out is on the next.
    if result.get("leftOut") and "nextOffset" not in result:
        warnings.append(f"The reply leaves out {'; '.join(result['leftOut'])}")
    return list(filter(None, warnings))
