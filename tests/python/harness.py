"""A real `xivmcp demo` in a folder of its own, with its player and its assistant."""

import http.client
import itertools
import json
import os
import select
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

Json = dict[str, Any]
T = TypeVar("T")
PATIENCE = 60
GIL = 100_000


def until(what: str, condition: Callable[[], T | None]) -> T:
    """Polls until the condition gives something true, and returns that."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {PATIENCE} s for {what}")
        time.sleep(0.02)
    return value


def end(process: subprocess.Popen[bytes]) -> None:
    with process:
        process.terminate()
        try:
            process.wait(PATIENCE)
        finally:
            process.kill()


class Demo:
    def __init__(self, home: Path) -> None:
        # The usual data folder is then inside `home`, on Linux and on macOS.
        self.env = {k: v for k, v in os.environ.items() if not k.startswith("XIVMCP_")}
        self.env |= {"HOME": str(home), "XDG_DATA_HOME": str(home)}
        self.config = home / "config.ron"
        self.config.write_text("")
        self.ids = itertools.count(1)

    def start(self, *options: str) -> None:
        command = [os.environ["XIVMCP_BIN"], "demo", "--no-open", "--json", "--port", "0"]
        command += ["--config", str(self.config), *options]
        self.process = subprocess.Popen(command, env=self.env, stdout=subprocess.PIPE)
        assert self.process.stdout
        assert select.select([self.process.stdout], [], [], PATIENCE)[0], "the host did not start"
        found = json.loads(self.process.stdout.readline())
        self.address = urlsplit(found["windowUrl"]).netloc
        self.folder = Path(found["dataDir"])
        until("the practice game", lambda: self.api("state")["game"].get("gil"))
        client = {"name": "tests", "version": "1"}
        hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
        self.session = {}
        with closing(self.mcp(id=0, method="initialize", params=hello)) as connection:
            response = connection.getresponse()
            self.session = {"Mcp-Session-Id": response.headers["Mcp-Session-Id"]}
            response.read()
        self.notify("notifications/initialized")

    def stop(self) -> None:
        if hasattr(self, "process"):
            end(self.process)

    def send(
        self, path: str, key_file: str, body: Json | None, headers: dict[str, str]
    ) -> http.client.HTTPConnection:
        key = (self.folder / key_file).read_text().strip()
        headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json", **headers}
        connection = http.client.HTTPConnection(self.address, timeout=PATIENCE)
        connection.request("POST" if body else "GET", path, body and json.dumps(body), headers)
        return connection

    def api(self, path: str, **body: Any) -> Json:
        with closing(self.send(f"/api/{path}", "player.key", body or None, {})) as connection:
            response = connection.getresponse()
            text = response.read()
        assert response.status == 200, text
        return json.loads(text or "{}")

    def mcp(self, **message: Any) -> http.client.HTTPConnection:
        headers = {"Accept": "application/json, text/event-stream", **self.session}
        return self.send("/mcp", "assistant.token", {"jsonrpc": "2.0", **message}, headers)

    def notify(self, method: str, **params: Any) -> None:
        with closing(self.mcp(method=method, params=params)) as connection:
            assert connection.getresponse().status == 202

    def answer(self, words: str, answer: str) -> None:
        """Answers the question that holds these words."""
        self.api("action", action="answer", question=self.question(words)["id"], answer=answer)

    def question(self, words: str) -> Json:
        def find() -> Json | None:
            questions = self.api("state")["questions"]
            return next((q for q in questions if words in json.dumps(q, ensure_ascii=False)), None)

        return until(f"a question with {words!r}", find)


class Request:
    """An MCP request in flight."""

    def __init__(self, demo: Demo, method: str, **params: Any) -> None:
        self.demo = demo
        self.id = next(demo.ids)
        params["_meta"] = {"progressToken": self.id}
        self.connection = demo.mcp(id=self.id, method=method, params=params)
        self.messages = self.read()
        self.progress: list[str] = []

    def read(self) -> Iterator[Json]:
        with self.connection.getresponse() as response:
            for line in response:
                if (data := line.removeprefix(b"data:").strip()).startswith(b"{"):
                    message = json.loads(data)
                    if message.get("method") == "notifications/progress":
                        self.progress.append(message["params"]["message"])
                    yield message

    def until_progress(self, text: str) -> None:
        while not any(text in line for line in self.progress):
            message = next(self.messages)
            assert "id" not in message, f"ended before {text!r}: {message}"

    def result(self) -> Json:
        return next(message for message in self.messages if "id" in message)["result"]

    def cancel(self) -> None:
        self.demo.notify("notifications/cancelled", requestId=self.id)

    def close(self) -> None:
        self.messages.close()
        self.connection.close()


class PlayerTest(unittest.TestCase):
    """Plays the player and the assistant for the plugin `name`, in a demo not yet started."""

    name: str

    def setUp(self) -> None:
        home = tempfile.TemporaryDirectory()
        self.addCleanup(home.cleanup)
        self.home = Path(home.name)
        self.demo = Demo(self.home)
        self.addCleanup(self.demo.stop)

    def card(self) -> Json:
        cards = self.demo.api("state")["plugins"]
        return next((card for card in cards if card["plugin"] == self.name), {})

    def request(self, method: str, **params: Any) -> Request:
        request = Request(self.demo, method, **params)
        self.addCleanup(request.close)
        return request

    def outcome(self, request: Request) -> Any:
        result = request.result()
        self.assertFalse(result.get("isError"), result)
        self.assertNotIn("flagged", result["structuredContent"])
        return result["structuredContent"]["result"]

    def failure(self, request: Request) -> str:
        result = request.result()
        self.assertTrue(result.get("isError"), result)
        return result["structuredContent"]["error"]

    def spent(self) -> int:
        return GIL - self.demo.api("practice")["gil"]
