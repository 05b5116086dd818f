"""A function as a tool: what is registered for it, and how it is run."""

import asyncio
import inspect
import logging
import re
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

from ._call import AsyncCall, Call
from ._client import Client
from ._errors import Cancelled, Error, ProtocolError, Refused, ToolError
from ._json import Json, NotJson, encode, to_json
from ._limits import RESULT_BYTES
from ._running_call import Outcome, RunningCall
from ._schema import Field, HintError, object_shape, parameters_of, resolve
from ._threads import in_thread, until_either

log = logging.getLogger("xivmcp")


class Tool:
    def __init__(
        self,
        function: Callable[..., Any],
        name: str | None,
        description: str | None,
        capabilities: Sequence[str],
        destructive: bool = False,
    ) -> None:
        """Without capabilities it is read-only."""
        if not (inspect.isfunction(function) or inspect.ismethod(function)):
            fix = "Give a name as name=." if isinstance(function, str) else "Wrap it in a def."
            raise TypeError(f"{function!r} is no function or method. {fix}")
        self.name = name or function.__name__
        if not re.fullmatch("[a-z][a-z0-9_]{2,63}", self.name):
            raise ValueError(
                f"{self.name}: a tool's name is 3 to 64 characters of a-z, 0-9 and _, and starts "
                "with a letter. Rename the function, or give name=."
            )
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise TypeError(f"{self.name}: a tool cannot yield. Return, and use call.progress.")
        if not (description := description or inspect.getdoc(function)):
            raise ValueError(
                f"{self.name}: the assistant picks a tool by its description. "
                "Write a docstring, or give description=."
            )
        self._function = function
        self._is_async = inspect.iscoroutinefunction(function)
        if not self._is_async and inspect.iscoroutinefunction(inspect.unwrap(function)):
            raise TypeError(f"{self.name} is async, and its decorator's wrapper must be so too.")
        self._is_read_only = not capabilities
        self._call_parameters, fields = self._read_parameters()
        self._arguments = object_shape(fields, self.name)
        self.registration: Json = {
            "name": self.name,
            "description": description,
            "inputSchema": self._arguments.schema,
            "readOnly": self._is_read_only,
            "destructive": destructive,
            "capabilities": list(capabilities),
        }

    def _read_parameters(self) -> tuple[list[str], list[Field]]:
        """Those that take the call, and those that take arguments."""
        calls, fields = [], []
        names = getattr(inspect.unwrap(self._function), "__globals__", {})
        wanted, kind = (AsyncCall, "an async") if self._is_async else (Call, "a plain")
        for parameter in parameters_of(self._function):
            place = f"{self.name}.{parameter.name}"
            if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                raise HintError(f"{place}: arguments come by name. Use no *args, **kwargs or /.")
            if parameter.annotation is parameter.empty:
                fix = "Decorate the bound method." if parameter.name == "self" else "Add one."
                raise HintError(f"{place} has no type hint, so it has no schema. {fix}")
            # One at a time, so that an error names its place and the return hint does not matter.
            holder = SimpleNamespace(__annotations__={"hint": parameter.annotation})
            hint = resolve(holder, place, names)["hint"]
            if hint is wanted:
                calls.append(parameter.name)
            elif hint in (Call, AsyncCall):
                raise HintError(f"{place}: {kind} function gets {wanted.__name__}. Use that hint.")
            else:
                fields.append(Field(parameter.name, hint, parameter.default))
        return calls, fields

    async def run(
        self, args: Json, running: RunningCall, client: Client, loop: asyncio.AbstractEventLoop
    ) -> Outcome:
        """Awaited on the connection's thread. An async function runs on `loop`."""
        if self._is_async:
            coroutine = self._run_async(args, running, client)
            work = asyncio.wrap_future(asyncio.run_coroutine_threadsafe(coroutine, loop))
        else:
            work = in_thread(lambda: self._run_plain(args, running, client))
        await until_either(work, running.until_cancelled())
        # What changes nothing can stop anywhere.
        if self._is_read_only and not running.will_see_cancel:
            work.cancel()
        await asyncio.wait([work])
        return self._failure(Cancelled()) if work.cancelled() else work.result()

    def _run_plain(self, args: Json, running: RunningCall, client: Client) -> Outcome:
        try:
            return self._success(self._start(args, running, Call(client, running)))
        except BaseException as error:  # noqa: BLE001 (the call fails with it)
            return self._failure(error)

    async def _run_async(self, args: Json, running: RunningCall, client: Client) -> Outcome:
        try:
            return self._success(await self._start(args, running, AsyncCall(client, running)))
        except asyncio.CancelledError:
            return self._failure(Cancelled())
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # noqa: BLE001 (the call fails with it)
            return self._failure(error)

    def _start(self, args: Json, running: RunningCall, call: Call | AsyncCall) -> Any:
        running.raise_if_cancelled()
        arguments = self._arguments.read(args)
        return self._function(**arguments, **dict.fromkeys(self._call_parameters, call))

    def _success(self, value: object) -> Outcome:
        try:
            result = to_json(value, "result")
        except NotJson as error:
            raise self._unsent(f"its {error}. That is a bug for the plugin's author.") from None
        if len(encode(result)) > RESULT_BYTES:
            raise self._unsent(f"its result is over {RESULT_BYTES >> 10} KiB. Ask for less.")
        return Outcome(result)

    def _unsent(self, reason: str) -> ToolError:
        """The author is told too, since their function saw nothing wrong."""
        text = f"{self.name} ran, but {reason}"
        log.error("%s", text)
        return ToolError(text)

    def _failure(self, error: BaseException) -> Outcome:
        kind = type(error).__name__
        if isinstance(error, Refused | ProtocolError):
            log.warning("%s failed: %s", self.name, error)
        if isinstance(error, Error):
            return Outcome(error=str(error) or kind)
        log.error("%s failed.", self.name, exc_info=error)
        return Outcome(error=f"{kind}: {error}" if str(error) else kind)
