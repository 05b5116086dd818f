#!/usr/bin/env python3
"""An xivmcp plugin to copy, for Python 3.10 or later, with the standard library only.

Run `xivmcp demo`, then this file, and enable Shopper in the window. For a plugin of your own, keep
"The protocol" (docs/ipc.md) and replace "The plugin". The Windows named pipe has not been run.
"""

import argparse
import asyncio
import http.client
import itertools
import json
import logging
import os
import secrets
import sys
import threading
from collections import defaultdict
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

NAME = "Shopper"
VERSION = "1.0.0"

Json = dict[str, Any]
log = logging.getLogger(NAME)

# The protocol

MAX_LINE_OUT = 1048576
MAX_LINE_IN = 1 << 29  # A job comes with the results of up to 1,000 steps.


class ToolError(Exception):
    """Fails the call. The assistant acts on the message: give the cause and the next step."""


class Refused(Exception):
    """The host does not accept a request."""


@dataclass
class Tool:
    run: Callable[["Call"], Awaitable[Any]]
    registration: Json  # The params of RegisterTool.


@dataclass
class Call:
    """One call of a tool. Nothing interrupts it: it looks at `cancelled` where stopping is safe."""

    host: "Host"
    id: str
    args: Json
    cancelled: asyncio.Event = field(default_factory=asyncio.Event)

    def progress(self, text: str) -> None:
        self.host.ask("ReportProgress", callId=self.id, text=text).cancel()  # Needs no answer.

    async def approve(self, capability: str, summary: str, **cost: Any) -> None:
        """Asks the player, and raises unless they agree.

        `cost` takes `amount`, `currency` (gil if left out) and `items` (ids). Spending more than
        was approved counts as undeclared.
        """
        approval = await self.host.ask(
            "RequestApproval", callId=self.id, capability=capability, summary=summary, **cost
        )
        state = approval["state"]
        if state == "pending":
            decision = self.host.decisions[approval["approvalId"]]
            cancel: asyncio.Future[Any] = asyncio.create_task(self.cancelled.wait())
            await asyncio.wait([decision, cancel], return_when=asyncio.FIRST_COMPLETED)
            cancel.cancel()
            del self.host.decisions[approval["approvalId"]]
            state = decision.result() if decision.done() else "denied"
        if self.cancelled.is_set():
            raise ToolError("Cancelled while asking the player. Call again if it is still wanted.")
        if state != "approved":
            raise ToolError(f'"{summary}" was not approved, so it was not done.')


class Host:
    """One connection to the host, and the calls that came through it."""

    def __init__(self, writer: asyncio.StreamWriter, tools: list[Tool]) -> None:
        self.writer = writer
        self.tools = {tool.registration["name"]: tool for tool in tools}
        self.ids = itertools.count(1)
        self.answers: dict[int, asyncio.Future[Json]] = {}
        # Made by whichever comes first: ApprovalDecided can overtake the response with its id.
        self.decisions: defaultdict[str, asyncio.Future[str]] = defaultdict(asyncio.Future)
        self.calls: dict[str, tuple[Call, asyncio.Task[None]]] = {}

    def send(self, **message: Any) -> None:
        line = json.dumps({"jsonrpc": "2.0", **message}, allow_nan=False).encode() + b"\n"
        if len(line) > MAX_LINE_OUT:  # The host's refusal would have no id to match it by.
            raise Refused("The message is over 1 MiB. Ask for less.")
        if self.writer.is_closing():
            raise ConnectionError("The connection has ended.")
        self.writer.write(line)

    def ask(self, method: str, **params: Any) -> asyncio.Future[Json]:
        """Sends a request. Awaiting it gives the result, or raises Refused or ConnectionError."""
        number = next(self.ids)
        self.send(id=number, method=method, params=params)
        self.answers[number] = asyncio.Future()
        return self.answers[number]

    async def listen(self, reader: asyncio.StreamReader) -> None:
        """Reads until the connection ends, then lets every call reach a safe stop."""
        try:
            with suppress(OSError):
                while (line := await reader.readline()).endswith(b"\n"):
                    self.receive(json.loads(line))
        finally:
            self.writer.close()
            for answer in self.answers.values():
                if not answer.done():
                    answer.set_exception(ConnectionError("The connection has ended."))
            for call, _ in self.calls.values():
                call.cancelled.set()
            await asyncio.gather(*(task for _, task in self.calls.values()))

    def receive(self, message: Json) -> None:
        params = message.get("params") or {}
        match message.get("method"):
            case None:
                answer = self.answers.pop(message["id"], None)
                if answer is None or answer.done():
                    return
                if error := message.get("error"):
                    answer.set_exception(Refused(error["message"]))
                else:
                    answer.set_result(message["result"])
            case "Invoke":
                # Always pending, so that no tool has to mind the 10 s limit.
                self.send(id=message["id"], result={"pending": True})
                call = Call(self, params["callId"], params["args"])
                self.calls[call.id] = call, asyncio.create_task(self.run(params["tool"], call))
            case "ApprovalDecided":
                if not (decision := self.decisions[params["approvalId"]]).done():
                    decision.set_result(params["state"])
            case "Cancel" if params["callId"] in self.calls:
                self.calls[params["callId"]][0].cancelled.set()
            case "Disposing":
                for call, _ in self.calls.values():
                    call.cancelled.set()
            case method if "id" in message:
                self.send(id=message["id"], error={"code": -32601, "message": f"No {method} here."})

    async def run(self, tool: str, call: Call) -> None:
        """Ends the call whatever the tool does, since a pending call has no time limit."""
        try:
            await self.ask("CompleteCall", callId=call.id, result=await self.tools[tool].run(call))
        except Exception as error:
            message = str(error)
            if not isinstance(error, ToolError | Refused) and not self.writer.is_closing():
                log.exception("%s failed", tool)
                message = f"{tool} has a bug: {error!r}. Tell the author of {NAME}."
            log.info("%s stopped: %s", tool, message)
            with suppress(ConnectionError, Refused):
                await self.ask("FailCall", callId=call.id, message=message)
        finally:
            del self.calls[call.id]


def local_data() -> Path:
    if sys.platform == "win32":
        return Path(os.environ["LOCALAPPDATA"])
    if sys.platform == "darwin":
        return Path.home() / "Library/Application Support"
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")


def kept_secret() -> str:
    """The host knows the plugin by this, so it is made once and only the user can read it."""
    path = local_data() / f"xivmcp-{NAME.lower()}" / "secret"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".new")  # A crash must not leave half a secret.
        draft.touch(mode=0o600)
        draft.write_text(secrets.token_hex(32))
        draft.replace(path)
    return path.read_text()


def host_json(folder: Path) -> Json:
    return dict(json.loads((folder / "host.json").read_bytes()))


async def connect(address: str) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    if sys.platform == "win32":
        loop = asyncio.get_running_loop()
        assert isinstance(loop, asyncio.ProactorEventLoop)  # The default, with overlapped I/O.
        reader = asyncio.StreamReader(limit=MAX_LINE_IN)
        protocol = asyncio.StreamReaderProtocol(reader)
        pipe, _ = await loop.create_pipe_connection(lambda: protocol, address)
        return reader, asyncio.StreamWriter(pipe, protocol, reader, loop)
    else:
        return await asyncio.open_unix_connection(address, limit=MAX_LINE_IN)


async def serve(tools: list[Tool], folder: Path) -> None:
    """Offers the tools across the host's restarts. Raises Refused if it is never let in."""
    name = os.environ.get("XIVMCP_PLUGIN", NAME)
    secret = os.environ.get("XIVMCP_SECRET") or kept_secret()
    address = os.environ.get("XIVMCP_IPC")
    # A host that started this program closes its stdin when it is gone, even if it was killed.
    parent = threading.Thread(target=os.read, args=(0, 1), daemon=True)
    if address:
        parent.start()
    registered = False
    log.info("Looking for the host at %s", address or folder)
    while not address or parent.is_alive():
        try:
            reader, writer = await connect(address or host_json(folder)["ipc"])
        except (OSError, ValueError):
            await asyncio.sleep(1)
            continue
        host = Host(writer, tools)
        listening = asyncio.create_task(host.listen(reader))
        try:
            identity = {"plugin": name, "name": NAME, "version": VERSION, "secret": secret}
            await host.ask("Hello", role="plugin", apiVersion=2, **identity)
            for tool in tools:
                await host.ask("RegisterTool", **tool.registration)
            registered = True
            log.info("Connected. The player enables %s in the host's window.", NAME)
        except (ConnectionError, Refused) as error:
            writer.close()
            # Later on it may pass: the host may not yet have noticed that the old connection ended.
            if isinstance(error, Refused) and not registered:
                raise
            log.warning("%s", error)
        await listening
        log.info("The connection has ended.")
        await asyncio.sleep(1)


# The plugin


def practice(folder: Path, deed: Json | None = None) -> Json:
    """Stands in for the game (docs/practice.md): does the deed, if any, and returns the world."""
    try:
        address = urlsplit(host_json(folder)["windowUrl"]).netloc
        key = (folder / "player.key").read_text().strip()  # Never read this outside the demo.
        headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
        with closing(http.client.HTTPConnection(address, timeout=30)) as game:
            if deed:
                game.request("POST", "/api/practice?wait", json.dumps(deed), headers)
            else:
                game.request("GET", "/api/practice", headers=headers)
            world: Json = json.load(game.getresponse())
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise ToolError(f"No practice game answers ({error}). Start `xivmcp demo`.") from error
    if "error" in world:
        raise ToolError(world["error"])
    return world


async def look(folder: Path, _call: Call) -> Json:
    world = await asyncio.to_thread(practice, folder)  # Blocking here would hold up every call.
    owned = {item["name"]: item["count"] for item in world["items"].values()}
    wares = [{**ware, "owned": owned.get(ware["item"], 0)} for ware in world["wares"]]
    return {"gil": world["gil"], "wares": wares}


async def restock(folder: Path, call: Call) -> Json:
    """Buys up to a target and not by a count, so that a second run is harmless."""
    item, shop = call.args["item"], await look(folder, call)
    ware = next((ware for ware in shop["wares"] if ware["item"] == item), None)
    if ware is None:
        raise ToolError(f"No merchant sells {item}. shopper_wares lists the wares.")
    missing = max(0, int(call.args["target"]) - ware["owned"])
    cost = missing * ware["price"]
    if cost > shop["gil"]:
        raise ToolError(f"That costs {cost:,} gil, and there are {shop['gil']:,}. Lower target.")
    if missing:
        await call.approve("spend_gil", f"Buy {missing} × {item} for {cost:,} gil?", amount=cost)
    for bought in range(missing):
        so_far = f"Bought {bought} of {missing}"
        if call.cancelled.is_set():  # Between two purchases is where stopping is safe.
            raise ToolError(f"Cancelled. {so_far}; call again for the rest.")
        try:
            await asyncio.to_thread(practice, folder, {"deed": "buy", "item": item, "quantity": 1})
        except ToolError as error:
            raise ToolError(f"{error} {so_far}; put that right and call again.") from error
        call.progress(f"Bought {bought + 1} of {missing}")
    return {"item": item, "bought": missing, "spent": cost}


WARES: Json = {
    "name": "shopper_wares",
    "description": "Lists what merchants sell, with the prices and how many the character owns.",
    "readOnly": True,
}
RESTOCK: Json = {
    "name": "shopper_restock",
    "description": "Buys an item until the character owns enough, after showing the player the "
    "price.\n\nRequires a merchant in the zone, as in any city. shopper_wares lists the wares.",
    "capabilities": ["spend_gil"],
    "inputSchema": {
        "type": "object",
        "properties": {
            "item": {"type": "string", "description": "Its name, such as Potion."},
            "target": {"type": "integer", "minimum": 1, "description": "How many to own."},
        },
        "required": ["item", "target"],
    },
}


def main() -> None:
    # The real host's folder is the same without "demo".
    default = os.environ.get("XIVMCP_DATA_DIR") or local_data() / "xivmcp" / "demo"
    parser = argparse.ArgumentParser(description="An example plugin for `xivmcp demo`.")
    parser.add_argument("--data-dir", type=Path, default=default, help="the demo's data folder")
    folder = parser.parse_args().data_dir
    logging.basicConfig(level=logging.INFO, format="%(name)s: %(message)s")
    tools = [Tool(partial(look, folder), WARES), Tool(partial(restock, folder), RESTOCK)]
    try:
        asyncio.run(serve(tools, folder))
    except Refused as error:
        sys.exit(f"{NAME}: {error}")
    except KeyboardInterrupt:
        pass


if __name__ == "__main__":
    main()
