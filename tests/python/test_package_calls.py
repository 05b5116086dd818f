"""Arguments, results, progress, cancelling and approvals of the xivmcp package."""

from __future__ import annotations

import asyncio
import json
from dataclasses import dataclass, field
from enum import Enum, IntEnum
from typing import Annotated, Any, Literal, TypedDict, get_args

from harness import PATIENCE, until
from package_harness import NO, YES, PluginTest
from xivmcp import AsyncCall, Call, Cancelled, Capability, Length, Range, Step, ToolError, _limits

POTION = 4551


class Quality(Enum):
    NORMAL = "normal"
    HIGH = "high"


class Slot(IntEnum):
    HEAD = 1
    FEET = 2


class Price(TypedDict, total=False):
    gil: float
    quality: Quality


@dataclass
class Order:
    item: Annotated[str, "Its name.", Length(min=1)]
    note: str | None
    prices: list[Price] = field(default_factory=list)
    count: Annotated[int, Range(1, 99)] = 1


def nested(levels: int) -> Any:
    return [nested(levels - 1)] if levels else 0


class Arguments(PluginTest):
    def test_hints_are_listed_without_a_warning_and_arrive_as_their_types(self) -> None:
        @self.plugin.read_only
        def probe_all(
            order: Order,
            weight: float,
            slots: dict[str, Slot | None],
            side: Literal["buy", "sell", 0] = "buy",
            zone: int | str | None = None,
            limit: Annotated[int | None, "At most.", Range(min=0)] = 5,
            tags: tuple[str, ...] = (),
            quality: Quality = Quality.NORMAL,
            rush: bool = False,
            extra: Any = None,
        ) -> Order:
            """Takes all.

            Requires nothing.
            """
            self.seen.put((order, weight, slots, side, zone, limit, tags, quality, rush, extra))
            return order

        @self.plugin.read_only
        def probe_none() -> None:
            """Takes nothing."""
            self.seen.put("ran")

        self.start()
        tools = self.request("tools/list").result()["tools"]
        [tool] = [tool for tool in tools if tool["name"] == "probe_all"]
        self.assertIn("Takes all.\n\nRequires nothing.", tool["description"])
        self.assertTrue(tool["annotations"]["readOnlyHint"])
        self.assertEqual(tool["inputSchema"]["required"], ["order", "weight", "slots"])
        listed = tool["inputSchema"]["properties"]
        either = [{"type": "integer", "minimum": 0}, {"type": "null"}]
        self.assertEqual(
            listed["limit"], {"anyOf": either, "description": "At most.", "default": 5}
        )
        self.assertEqual(listed["zone"], {"anyOf": [{"type": "integer"}, {"type": "string"}]})
        choice = {"type": "string", "enum": ["normal", "high"], "default": "normal"}
        self.assertEqual(listed["quality"], choice)
        self.assertIn("1 is HEAD, 2 is FEET.", json.dumps(listed["slots"]))
        self.assertEqual(listed["order"]["required"], ["item"])
        self.assertEqual(self.logged(), "")

        least = {"order": {"item": "Ore"}, "weight": 2, "slots": {}}
        self.outcome(self.call("probe_all", **least, zone=None))
        defaults = (Order("Ore", None), 2.0, {}, "buy", None, 5, (), Quality.NORMAL, False, None)
        self.assertEqual(repr(self.next_seen()), repr(defaults))

        order = {
            "item": "鉱",
            "note": "",
            "prices": [{"gil": 3, "quality": "high"}, {}],
            "count": 9,
        }
        rest = {"side": 0, "zone": 129, "limit": None, "tags": ["a"], "quality": "high"}
        most = {"order": order, "weight": "1.5", "slots": {"a": 2, "b": None}, **rest}
        self.assertEqual(self.outcome(self.call("probe_all", **most, rush=True, extra=[{}])), order)
        typed = Order("鉱", "", [{"gil": 3.0, "quality": Quality.HIGH}, {}], 9)
        given = (typed, 1.5, {"a": Slot.FEET, "b": None}, 0, 129, None, ("a",), Quality.HIGH)
        self.assertEqual(repr(self.next_seen()), repr((*given, True, [{}])))

        for wrong, said in [
            ({"order": {"item": "Ore", "count": 100}}, "99"),
            ({"order": {"item": ""}}, "item"),
            ({"side": "hold"}, "side"),
            ({"wieght": 1}, "wieght"),
        ]:
            self.assertIn(said, self.failure(self.call("probe_all", **least | wrong)))
        self.assertIn("keep", self.failure(self.call("probe_none", keep=5)))
        self.assertTrue(self.seen.empty())

    def test_every_capability_is_known_and_warnings_are_logged(self) -> None:
        @self.plugin.acting("network", name="probe_odd", description="Odd.", destructive=True)
        def odd() -> None: ...

        # The package writes no schema that the host warns of.
        schema = {"type": "object", "properties": {"count": {"type": "int"}}}
        self.plugin._tools["probe_odd"].registration["inputSchema"] = schema
        self.start("network")
        self.assertRegex(self.logged(), 'probe_odd: .*"int"')
        self.assertIsNone(self.outcome(self.call("probe_odd")))
        listed = asyncio.run(self.plugin.async_host._request("ListCapabilities"))["capabilities"]
        self.assertCountEqual([it["id"] for it in listed], get_args(Capability))


class Results(PluginTest):
    def test_whatever_a_function_does_its_call_ends_with_the_reason(self) -> None:
        circle: list[Any] = []
        circle.append(circle)
        deepest = _limits.JSON_NESTING - 2
        failures = [
            (ToolError("No ore. Mine some."), "No ore. Mine some."),
            (KeyError("ore"), "KeyError: 'ore'"),
            (SystemExit(3), "SystemExit: 3"),
            (StopIteration(), "StopIteration"),
            (asyncio.CancelledError(), "ancelled"),
            (ToolError("x" * 2_000_000), "xxx"),
            ({"rows": [1, float("nan")]}, "result.rows[1] is NaN"),
            ({"tags": {"a"}}, "result.tags is of type set"),
            ({(1, 2): 3}, "key of type tuple"),
            ({1: 1, "1": 2}, "the key 1 twice"),
            (2**64, "over 64 bits"),
            (circle, "holds itself"),
            (nested(deepest + 1), "over 62 levels"),
            ("é" * (_limits.RESULT_BYTES // 2), "over 256 KiB"),
        ]
        successes = [
            (None, None),
            ({Slot.HEAD: (Quality.HIGH, 2**64 - 1)}, {"1": ["high", 2**64 - 1]}),
            ("a\udc80\n", "a\ufffd\n"),
            (nested(deepest), nested(deepest)),
        ]

        @self.plugin.read_only
        def probe_plain() -> Any:
            """Gives or raises what the test left for it."""
            if isinstance(value := self.next_seen(), BaseException):
                raise value
            return value

        @self.plugin.read_only
        async def probe_async() -> Any:
            """The same."""
            return probe_plain()

        self.start()
        for tool in ("probe_plain", "probe_async"):
            for value, said in failures:
                self.seen.put(value)
                self.assertIn(said, self.failure(self.call(tool)))
            for value, result in successes:
                self.seen.put(value)
                self.assertEqual(self.outcome(self.call(tool)), result)
            self.seen.put("é" * (_limits.RESULT_BYTES // 2 - 1))
            self.assertIn("éé", self.outcome(self.call(tool)))
        self.assertRegex(self.logged(), "(?s)Traceback.*KeyError")
        self.assertIn("probe_plain ran, but its result is over", self.logged())
        self.assertNotIn("No ore", self.logged())


class LongCalls(PluginTest):
    def test_functions_that_block_hold_up_neither_the_connection_nor_other_calls(self) -> None:
        gate = self.gate()

        @self.plugin.read_only
        def probe_plain(call: Call) -> str:
            """Blocks its thread."""
            for line in range(20_000):
                call.progress(f"line {line}")
            gate.wait(PATIENCE)
            return call.id

        @self.plugin.read_only
        async def probe_async(call: AsyncCall) -> None:
            """Blocks the event loop."""
            call.progress("blocking")
            gate.wait(PATIENCE)

        @self.plugin.read_only
        def probe_quick(call: Call) -> str:
            """Asks the host."""
            return call.host.status().state

        self.start()
        plain, blocked = self.call("probe_plain"), self.call("probe_async")
        plain.until_progress("line 19999")
        blocked.until_progress("blocking")
        self.assertEqual(self.outcome(self.call("probe_quick")), "enabled")
        gate.set()
        ended = plain.result()["structuredContent"]
        self.assertEqual(ended["result"], ended["callId"])
        self.outcome(blocked)

    def test_a_cancel_stops_each_kind_of_function_where_that_is_safe(self) -> None:
        gate = self.gate()

        @self.plugin.acting("network")
        def probe_sleeps(call: Call) -> None:
            """Cleans up."""
            try:
                call.progress("started")
                call.sleep(3600)
            except Cancelled:
                call.progress("cleaning up")
                self.seen.put("probe_sleeps")
                raise

        @self.plugin.acting("network")
        async def probe_awaits(call: AsyncCall) -> None:
            """Cleans up, and awaits while it does."""
            try:
                call.progress("started")
                await call.unless_cancelled(asyncio.Event().wait())
            except Cancelled:
                await call.host.status()
                self.seen.put("probe_awaits")

        @self.plugin.acting("network")
        def probe_polls(call: Call) -> None:
            """Is not stopped by its progress, since it has looked."""
            while not call.cancelled:
                call.progress("started")
                gate.wait(0.01)
            call.progress("stopping")
            self.seen.put("probe_polls")

        @self.plugin.acting("network")
        def probe_reports(call: Call) -> None:
            """Never looks."""
            try:
                while not gate.wait(0.01):
                    call.progress("started")
            finally:
                self.seen.put("probe_reports")

        @self.plugin.read_only
        async def probe_reads(call: AsyncCall) -> None:
            """Never looks."""
            try:
                call.progress("started")
                await asyncio.Event().wait()
            finally:
                self.seen.put("probe_reads")

        @self.plugin.read_only
        def probe_blocks(call: Call) -> None:
            """Never looks, and cannot be interrupted."""
            self.seen.put("probe_blocks")
            call.progress("started")
            gate.wait()

        self.start("network")
        for tool in self.plugin.host.status().tools:
            call = self.call(tool)
            call.until_progress("started")
            call.cancel()
            self.assertEqual(self.next_seen(), tool)
            self.until_idle()
        self.assertEqual(self.logged(), "")

    def test_a_cancelled_call_ends_only_once_its_work_has_cleaned_up(self) -> None:
        @self.plugin.acting("network")
        async def probe_tidies(call: AsyncCall) -> None:
            """Has work whose clean-up takes a while."""

            async def work() -> None:
                try:
                    call.progress("started")
                    await asyncio.Event().wait()
                finally:
                    await call.host.status()
                    self.seen.put("cleaned up")

            try:
                await call.unless_cancelled(work())
            finally:
                self.seen.put("ended")

        self.start("network")
        call = self.call("probe_tidies")
        call.until_progress("started")
        call.cancel()
        self.assertEqual([self.next_seen(), self.next_seen()], ["cleaned up", "ended"])

    def test_progress_still_stops_a_function_that_has_waited_for_the_host(self) -> None:
        @self.plugin.acting("network")
        def probe_waited(call: Call) -> None:
            """Never looks."""
            call.host.until_enabled()
            call.progress("started")
            until("the cancel", lambda: call._running.is_cancelled)
            call.progress("going on")

        self.start("network")
        call = self.call("probe_waited")
        call.until_progress("started")
        self.plugin.stop()
        self.assertIn("The call was cancelled.", self.failure(call))

    def test_a_read_only_function_that_waits_for_the_host_gets_cancelled_raised(self) -> None:
        @self.plugin.read_only
        async def probe_waits(call: AsyncCall) -> None:
            """Waits for its own job, and so for ever."""
            [job] = await call.host.jobs()
            try:
                asyncio.get_running_loop().call_soon(self.plugin.stop)
                await call.host.until_job_stops(job.id)
            except Cancelled:
                await call.host.status()
                self.seen.put("cleaned up")

        self.start()
        self.plugin.host.start_job("Wait", [Step("probe_waits")])
        self.assertEqual(self.next_seen(), "cleaned up")

    def test_an_acting_function_is_not_interrupted_and_stopping_waits_for_it(self) -> None:
        @self.plugin.acting("network")
        async def probe_acts(call: AsyncCall) -> str:
            """Goes on after the cancel."""
            call.progress("started")
            await asyncio.to_thread(until, "the cancel", lambda: call._running.is_cancelled)
            await call.host.status()
            return "finished"

        self.start("network")
        call = self.call("probe_acts")
        call.until_progress("started")
        self.plugin.stop()
        self.assertEqual(self.outcome(call), "finished")

    def test_a_blocking_method_in_an_async_function_is_an_error(self) -> None:
        @self.plugin.read_only
        async def probe_mixes() -> None:
            """Would stop its own loop."""
            self.plugin.host.status()

        self.start()
        self.assertIn("plugin.async_host", self.failure(self.call("probe_mixes")))
        with self.assertRaisesRegex(RuntimeError, "Declare everything"):
            self.plugin.read_only(probe_mixes, name="probe_late")


class Approvals(PluginTest):
    def test_an_async_function_waits_for_a_yes_a_no_or_a_cancel(self) -> None:
        @self.plugin.acting("spend_currency")
        async def probe_pay(call: AsyncCall) -> None:
            """Pays."""
            await call.approve("spend_currency", "A ticket?", amount=100, currency="MGP")
            self.seen.put(await call.host.practice("spend_currency", currency="MGP", amount=100))

        self.start()
        for answer in (NO, None, YES):
            call = self.call("probe_pay")
            self.demo.answer("probe_pay", YES)
            self.assertIn("100 MGP", self.demo.question("A ticket?")["summary"])
            if answer is None:
                call.cancel()
                self.until_idle()
                self.assertEqual(self.demo.api("state")["questions"], [])
                continue
            self.demo.answer("A ticket?", answer)
            if answer == NO:
                self.assertIn("was not approved", self.failure(call))
        self.outcome(call)
        self.assertIn({"name": "MGP", "count": 11_900}, self.next_seen()["currencies"].values())
        self.assertTrue(self.seen.empty())

    def test_the_stated_cost_meets_the_players_limits(self) -> None:
        @self.plugin.acting("spend_gil", "trade_items", "spend_currency")
        def probe_ask(call: Call, capability: Capability, cost: dict) -> None:
            """Only asks."""
            call.approve(capability, "May I?", **cost)

        self.start("spend_gil", "trade_items", "spend_currency")
        limits = {"gilFloor": 99_000, "protectedItems": [POTION], "dailyCaps": {"28": 50}}
        self.demo.api("action", action="set_limits", **limits)
        for capability, within, past in [
            ("spend_gil", {"amount": 900}, {"amount": 1100}),
            ("trade_items", {"items": [POTION + 1]}, {"items": [POTION]}),
            ("spend_currency", {"amount": 40, "currency": 28}, {"amount": 60, "currency": 28}),
        ]:
            self.outcome(self.call("probe_ask", capability=capability, cost=within))
            denied = self.call("probe_ask", capability=capability, cost=past)
            self.assertIn("was not approved", self.failure(denied))
        self.failure(self.call("probe_ask", capability="spend_gil", cost={"amount": 1.5}))
        self.assertRegex(self.logged(), "probe_ask failed: .*amount")
