"""A plugin of the xivmcp package, in the test's own process, against a real `xivmcp demo`."""

import logging.handlers
import queue
import tempfile
import threading
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any

from harness import PATIENCE, Demo, Json, Request, until
from xivmcp import Plugin

ROOT = Path(__file__).resolve().parents[2]
GIL = 100_000
YES, NO = "once", "decline"


class DemoTest(unittest.TestCase):
    """Plays the player and the assistant for the plugin `name`."""

    name = "Probe"

    def setUp(self) -> None:
        home = tempfile.TemporaryDirectory()
        self.addCleanup(home.cleanup)
        self.home = Path(home.name)
        self.demo = Demo(self.home)
        self.addCleanup(self.demo.stop)
        self.demo.config.write_text("(settle_ms: 300)")

    def card(self) -> Json:
        cards = self.demo.api("state")["plugins"]
        return next((card for card in cards if card["plugin"] == self.name), {})

    def enable(self, *allowed: str) -> None:
        self.demo.api("action", action="enable", plugin=self.name, shown=self.card()["shown"])
        for capability in allowed:
            setting = {"plugin": self.name, "capability": capability, "mode": "allow"}
            self.demo.api("action", action="set_capability", **setting)

    def request(self, method: str, **params: Any) -> Request:
        request = Request(self.demo, method, **params)
        self.addCleanup(request.close)
        return request

    def call(self, tool: str, **arguments: Any) -> Request:
        return self.request("tools/call", name=tool, arguments=arguments)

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

    def until_idle(self) -> None:
        until("the calls to end", lambda: self.card()["callsInFlight"] == 0)


class PluginTest(DemoTest):
    def setUp(self) -> None:
        super().setUp()
        self.demo.start()
        self.plugin = Plugin(self.name, "1.0", data_dir=self.demo.folder, secret="s" * 16)
        # What the tools tell the test.
        self.seen: queue.Queue[Any] = queue.Queue()
        self.log = logging.handlers.BufferingHandler(10_000)
        logging.getLogger("xivmcp").addHandler(self.log)
        self.addCleanup(logging.getLogger("xivmcp").removeHandler, self.log)

    def connect(self) -> None:
        running = threading.Thread(target=self.plugin.run, daemon=True)
        running.start()
        self.addCleanup(lambda: self.assertFalse(running.is_alive()))
        self.addCleanup(running.join, PATIENCE)
        self.addCleanup(self.plugin.stop)
        self.plugin.host.until_connected()

    def start(self, *allowed: str) -> None:
        self.connect()
        self.enable(*allowed)

    def next_seen(self) -> Any:
        return self.seen.get(timeout=PATIENCE)

    def in_background(self, work: Callable[[], object]) -> None:
        """Its result is seen later."""
        threading.Thread(target=lambda: self.seen.put(work()), daemon=True).start()

    def gate(self) -> threading.Event:
        """For a tool to block on, at most until the test ends."""
        gate = threading.Event()
        self.addCleanup(gate.set)
        return gate

    def logged(self) -> str:
        return "\n".join(map(self.log.format, self.log.buffer))
