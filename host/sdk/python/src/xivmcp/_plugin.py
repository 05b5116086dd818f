"""A plugin: who it is, what it offers, and where its host is."""

import asyncio
import inspect
import logging
import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar, overload

from . import _parent, _secret
from ._client import Client, Registration
from ._errors import Error, Stopped, ToolError
from ._host import AsyncHost, Host
from ._json import Json, without_none
from ._locate import Location
from ._running_call import Outcome, RunningCall
from ._status import Capability
from ._threads import connection_loop, in_thread, is_in_event_loop
from ._tool import Tool

F = TypeVar("F", bound=Callable[..., Any])
log = logging.getLogger("xivmcp")

_API_VERSION = 2


class Plugin:
    """Finds the host, registers its tools, and does both again whenever the host restarts.

    `id` is its internal name, such as `FarmHelper`, under which the player's decisions are stored.
    `title` is the name that the player sees.

    Without `data_dir` or `ipc`, it looks at `XIVMCP_IPC` or `XIVMCP_DATA_DIR`, and without those in
    the data folders of `xivmcp demo`, `xivmcp serve` and the Dalamud plugin, in that order. Without
    `secret` or `secret_file`, its secret is `XIVMCP_SECRET`, or one that it keeps under
    `xivmcp-plugins` in the user's local data folder. A host that starts the program sets these
    variables itself.

    Once a host has accepted the plugin, it reconnects only to that host's data folder.
    """

    def __init__(
        self,
        id: str,
        version: str,
        *,
        title: str | None = None,
        data_dir: str | os.PathLike[str] | None = None,
        ipc: str | None = None,
        secret: str | None = None,
        secret_file: str | os.PathLike[str] | None = None,
    ) -> None:
        if not (isinstance(id, str) and isinstance(version, str)):
            raise TypeError('The name and the version are strings, as in Plugin("Dice", "1.0.0").')
        if (data_dir and ipc) or (secret and secret_file):
            raise ValueError(
                "Give only one of data_dir and ipc, and one of secret and secret_file."
            )
        self._id, self._version, self._title = id, version, title
        self._data_dir, self._ipc = data_dir, ipc
        self._secret, self._secret_file = secret, secret_file
        self._tools: dict[str, Tool] = {}
        self._uses: list[Json] = []
        self._has_started = False
        self._client = Client()
        self.async_host = AsyncHost(self._client)
        """Status and jobs, for async functions."""
        self.host = Host(self.async_host)
        """Status and jobs, for plain functions."""

    @overload
    def read_only(
        self, function: F, /, *, name: str | None = None, description: str | None = None
    ) -> F: ...

    @overload
    def read_only(
        self, /, *, name: str | None = None, description: str | None = None
    ) -> Callable[[F], F]: ...

    def read_only(
        self,
        function: F | None = None,
        /,
        *,
        name: str | None = None,
        description: str | None = None,
    ) -> F | Callable[[F], F]:
        """Offers the decorated function as a tool that only looks.

        Its name, docstring and type hints are the tool's name, description and schema. All plugins
        share one namespace, so prefix the name. It may take as long as it needs, and may run
        beside other calls: a plain function on a thread of its own, an async one on the event loop.
        A parameter with the hint `Call`, or `AsyncCall` in an async function, gets the call.

        The host refuses arguments that do not fit, and the rest arrive as the hinted types:

            str, int, float, bool, Any
            Literal[…], an Enum                   an enum goes by its values
            list[T], tuple[T, ...], dict[str, T]
            a dataclass, a TypedDict              one that does not hold itself
            T | None, or a default                the assistant may leave it out
            int | str, and other unions           if a value's JSON type tells the members apart
            Annotated[int, "How many.", Range(min=1, max=99)], or with `Length`

        Any other hint is a `TypeError` here. The result is JSON, and may hold dataclasses and
        enums. Anything else, NaN, over 256 KiB, or an exception fails the call with the reason.
        """

        def decorate(function: F) -> F:
            self._add(Tool(function, name, description, ()))
            return function

        return decorate if function is None else decorate(function)

    def acting(
        self,
        capability: Capability,
        /,
        *more: Capability,
        name: str | None = None,
        description: str | None = None,
        destructive: bool = False,
    ) -> Callable[[F], F]:
        """Like `read_only`, for a tool that changes something.

        Declare all that it may do: a change in the game that none of its capabilities explains
        suspends the plugin. `destructive` hints to the assistant that it cannot be undone.
        """
        capabilities = (capability, *more)
        if not all(isinstance(it, str) for it in capabilities):
            raise TypeError(
                'Name what the tool does, as in @plugin.acting("spend_gil", "game_ui").'
            )

        def decorate(function: F) -> F:
            self._add(Tool(function, name, description, capabilities, destructive))
            return function

        return decorate

    def uses(
        self,
        *tools: str,
        plugin: str | None = None,
        repo: str | None = None,
        min_version: str | None = None,
        title: str | None = None,
    ) -> None:
        """Declares tools that its jobs use, so that the player sees what is missing.

        It allows nothing. Name the host's own tools alone. Those of another `plugin` need its
        `repo` (an `https://` URL, or `official`) and `min_version`.
        """
        self._require_not_started()
        if any((plugin, repo, min_version, title)) and not all((plugin, repo, min_version)):
            raise ValueError("Another plugin's tool needs plugin=, repo= and min_version=.")
        owner = {"plugin": plugin, "name": title or plugin, "repo": repo, "minVersion": min_version}
        self._uses += [{"tool": tool, **without_none(owner)} for tool in tools]

    def run(self, main: Callable[[], object] | None = None) -> None:
        """Serves calls until Ctrl-C or `stop`, or until the host that started the program is gone.

        `main`, plain or async, starts once the plugin is connected, and the plugin stops when it
        returns. If the host refuses the plugin from the start, the program exits with the reason.
        """
        if is_in_event_loop():
            raise RuntimeError("An event loop is running here. Use `await plugin.serve()`.")
        if _parent.is_host():
            _parent.print_for_host()
        if not log.hasHandlers():
            logging.basicConfig(format="%(name)s: %(message)s")
            log.setLevel(logging.INFO)
        try:
            with suppress(KeyboardInterrupt), self._stopping_on_signals():
                asyncio.run(self._serve_beside(main) if main else self.serve())
        except Error as error:
            raise SystemExit(f"{self._id}: {error}") from error

    async def serve(self) -> None:
        """`run`, for a program with an event loop of its own, on which async tools then run.

        Cancelling it stops the plugin. It raises `Error` only when waiting would not help: the
        secret cannot be kept, or the host refuses the plugin's name, secret or tools from the start.
        """
        self._require_not_started()
        self._has_started = True
        loop = asyncio.get_running_loop()

        async def invoke(name: str, args: Json, call: RunningCall) -> Outcome:
            if name not in self._tools:
                raise ToolError(f"The plugin does not offer {name}. List the tools again.")
            return await self._tools[name].run(args, call, self._client, loop)

        tools = [tool.registration for tool in self._tools.values()]
        registration = Registration(self._hello(), tools, self._uses)
        location = Location.choose(self._ipc, self._data_dir)
        serving = asyncio.create_task(self._client.serve(location, registration, invoke))
        try:
            await asyncio.wait([serving])
        finally:
            self.stop()
            await serving

    def stop(self) -> None:
        """From any thread: cancels the calls, gives them five seconds to end, and disconnects."""
        self._client.stop()

    def _add(self, tool: Tool) -> None:
        self._require_not_started()
        if tool.name in self._tools:
            raise ValueError(f"{tool.name} is a tool already. Rename one, or give name=.")
        self._tools[tool.name] = tool

    def _require_not_started(self) -> None:
        # A tool that appears later would pause the whole plugin until the player agrees again.
        if self._has_started:
            raise RuntimeError("The plugin has been started. Declare everything, then run it once.")

    def _hello(self) -> Json:
        id, secret = self._id, self._secret
        if not (secret or self._secret_file) and (secret := os.environ.get("XIVMCP_SECRET")):
            # The host made that secret for the name in its config.
            id = os.environ.get("XIVMCP_PLUGIN") or id
        if not secret:
            secret = _secret.load_or_make(Path(self._secret_file or _secret.default_file(id)))
        identity = {"plugin": id, "name": self._title or id, "version": self._version}
        return {"role": "plugin", "apiVersion": _API_VERSION, "secret": secret, **identity}

    async def _serve_beside(self, main: Callable[[], object]) -> None:
        async def run_main() -> SystemExit | None:
            await self.async_host.until_connected()
            try:
                result = main() if inspect.iscoroutinefunction(main) else await in_thread(main)
                if inspect.isawaitable(result):  # Also from `lambda: async_main(x)`.
                    await result
            except SystemExit as leaving:  # Out of a task, it would end the loop before the calls.
                return leaving
            return None

        serving, running = asyncio.create_task(self.serve()), asyncio.create_task(run_main())
        await asyncio.wait([serving, running], return_when=asyncio.FIRST_COMPLETED)
        self.stop()
        running.cancel()
        await asyncio.wait([serving, running])
        failure = None if running.cancelled() else running.exception() or running.result()
        serving.result()
        if failure and not isinstance(failure, Stopped):
            raise failure

    @contextmanager
    def _stopping_on_signals(self) -> Iterator[None]:
        """The first Ctrl-C or SIGTERM lets calls reach a safe stop. A second does not wait."""
        is_main = threading.current_thread() is threading.main_thread()
        numbers = (signal.SIGINT, signal.SIGTERM) if is_main else ()
        # A signal that the program ignores or handles itself stays so.
        usual = (signal.SIG_DFL, signal.default_int_handler)
        before = {it: signal.getsignal(it) for it in numbers if signal.getsignal(it) in usual}

        def restore() -> None:
            for number, handler in before.items():
                signal.signal(number, handler)

        def stop(*_: object) -> None:
            restore()
            self.stop()

        connection_loop()  # Now, and not inside the handler.
        for number in before:
            signal.signal(number, stop)
        try:
            yield
        finally:
            restore()
