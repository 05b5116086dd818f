"""A plugin of the xivmcp package, in the test's own process, against a real `xivmcp demo`."""

import logging.handlers
import queue
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from harness import PATIENCE, PlayerTest, Request, until
from xivmcp import Plugin

ROOT = Path(__file__).resolve().parents[2]
YES, NO = "once", "decline"


class DemoTest(PlayerTest):
    name = "Probe"

    def setUp(self) -> None:
        super().setUp()
        self.demo.config.write_text("(settle_ms: 300)")

    def enable(self, *allowed: str) -> None:
        self.demo.api("action", action="enable", plugin=self.name, shown=self.card()["shown"])
        for capability in allowed:
            setting = {"plugin": self.name, "capability": capability, "mode": "allow"}
            self.demo.api("action", action="set_capability", **setting)

    def call(self, tool: str, **arguments: Any) -> Request:
        return self.request("tools/call", name=tool, arguments=arguments)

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
