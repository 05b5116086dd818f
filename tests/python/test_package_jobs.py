"""Jobs and status through the xivmcp package."""

import asyncio
import signal
from typing import Any
from unittest import mock

from harness import PATIENCE, until
from package_harness import PluginTest
from xivmcp import Call, Disconnected, Group, Refused, Repeat, Retry, Round, Step, ToolError


class Jobs(PluginTest):
    def setUp(self) -> None:
        super().setUp()
        self.host = self.plugin.host

        @self.plugin.read_only
        def probe_echo(value: Any = None) -> dict[str, Any]:
            """Gives its argument back."""
            return {"value": value}

        @self.plugin.read_only
        def probe_fail() -> None:
            """Fails."""
            raise ToolError("No luck.")

        @self.plugin.read_only
        def probe_wait(call: Call, job: str | None = None) -> None:
            """Waits for that job, or for ever."""
            self.seen.put("waiting")
            try:
                call.host.until_job_stops(job) if job else call.sleep(3600)
            finally:
                self.seen.put("stopped")

    def test_every_key_of_a_step_has_its_effect(self) -> None:
        def echo(id: str, value: Any = "{{index}}", **options: Any) -> Step:
            return Step("probe_echo", {"value": value}, id=id, **options)

        steps = [
            echo("times", repeat=Repeat(times=3), note="Count"),
            echo("each", "{{item}}", repeat=Repeat(for_each=("a", "b"))),
            echo("til", repeat=Repeat(until="til.value == 1")),
            echo("cut", repeat=Repeat(while_true="true", max=2), on_error="continue"),
            Step("probe_fail", id="fail", retry=Retry(2), on_error="continue"),
            Step("probe_wait", id="slow", timeout_seconds=0.05, on_error="continue"),
            Group(
                [echo("then", 1)],
                id="branch",
                only_if="not failed('fail')",
                otherwise=[
                    {"id": "raw", "tool": "probe_echo", "args": {"value": "{{each.value}}"}}
                ],
            ),
        ]
        self.start()
        dry_run = self.host.dry_run("All", steps)
        self.assertEqual((dry_run.refusal, self.host.jobs()), (None, []))
        self.assertEqual((dry_run.steps[0].would, dry_run.steps[0].max_runs), ("run", 3))
        started = self.host.start_job("All", steps, finally_=[echo("last", "{{times.value}}")])
        job = self.host.until_job_stops(started.id)
        self.assertEqual((job.name, job.state), ("All", "completed"), job)
        values = {id: job.step(id).result["value"] for id in ("each", "til", "raw", "last")}
        self.assertEqual(values, {"each": "b", "til": 1, "raw": "b", "last": 2})
        self.assertEqual(job.step("times").round, Round(3, 3))
        self.assertEqual((job.step("cut").state, job.step("cut").round.number), ("failed", 2))
        self.assertEqual((job.step("fail").attempts, job.step("fail").error), (3, "No luck."))
        self.assertEqual(job.step("slow").state, "failed")
        self.assertIs(job.step("branch").condition_was, False)
        self.assertEqual([it.id for it in self.host.jobs()], [job.id])

        pending = self.host.start_job("Fail", [Step("probe_fail")])
        waited = asyncio.run(self.plugin.async_host.until_job_stops(pending.id))
        self.assertEqual(waited.state, "pending")
        with self.assertRaisesRegex(Refused, "probe_none"):
            self.host.start_job("Wrong", [Step("probe_none")])
        with self.assertRaisesRegex(ValueError, r"job.steps\[0\].args.value is NaN"):
            self.host.start_job("Wrong", [echo("nan", float("nan"))])

    def test_a_result_that_the_host_leaves_out_is_marked(self) -> None:
        self.start()
        steps = [Step("probe_echo", {"value": "x" * 100_000}, id="first")]
        steps += [Step("probe_echo", {"value": "{{first.value}}"})] * 11
        job = self.host.until_job_stops(self.host.start_job("Large", steps).id)
        kinds = {(step.cut, type(step.result)) for step in job.steps}
        self.assertEqual(kinds, {(False, dict), (True, str)})

    def test_waiting_asks_only_when_the_job_stops_and_ends_with_its_call(self) -> None:
        self.start()
        rounds = Step("probe_echo", repeat=Repeat(times=5))
        id = self.host.start_job("Wait", [Step("probe_wait"), rounds]).id
        self.assertEqual(self.next_seen(), "waiting")
        call = self.call("probe_wait", job=id)
        self.assertEqual(self.next_seen(), "waiting")
        call.cancel()
        self.assertEqual(self.next_seen(), "stopped")

        self.host.pause_job(id)
        self.assertEqual(self.next_seen(), "stopped")
        until("the step to stop", lambda: self.host.job(id).steps[0].state == "interrupted")
        self.host.resume_job(id)
        self.assertEqual(self.next_seen(), "waiting")
        inner = self.plugin.async_host
        with mock.patch.object(inner, "job", wraps=inner.job) as asked:
            self.in_background(lambda: self.host.until_job_stops(id).state)
            until("the first look", lambda: asked.call_count)
            other = self.host.start_job("Other", [rounds])
            until("the other job", lambda: "completed" in [it.state for it in self.host.jobs()])
            self.assertEqual(asked.call_count, 1, other)
            self.host.cancel_job(id)
            self.assertCountEqual([self.next_seen(), self.next_seen()], ["stopped", "cancelled"])

    def test_status_follows_the_player_and_shows_the_declared_tools(self) -> None:
        self.plugin.uses("notify", "navigate_to")
        self.plugin.uses("gone_tool", plugin="Gone", repo="official", min_version="1.2")
        with self.assertRaises(Disconnected):
            self.host.status()
        self.connect()
        status = self.host.status()
        self.assertEqual((status.state, status.can_run), ("undecided", False))
        states = {it.tool: it.state for it in status.dependencies}
        self.assertEqual(
            states, {"notify": "ok", "navigate_to": "ok", "gone_tool": "plugin_missing"}
        )
        self.assertEqual(self.host.permission("move_character"), "deny")
        self.in_background(self.host.until_enabled)
        self.enable()
        status = self.next_seen()
        self.assertEqual((status.state, status.tools["probe_echo"]), ("enabled", "allow"))
        self.assertEqual(self.host.permission("move_character"), "ask")
        with self.assertRaisesRegex(Refused, "Moon"):
            self.host.practice("buy", item="Moon", quantity=1)

    def test_a_lost_host_cancels_calls_and_the_next_gets_the_tools_and_the_waits(self) -> None:
        self.plugin.uses("notify")
        self.start()
        for how in (signal.SIGKILL, signal.SIGTERM):
            id = self.host.start_job("Wait", [Step("probe_wait")]).id
            self.assertEqual(self.next_seen(), "waiting")
            self.demo.process.send_signal(how)
            self.demo.process.wait(PATIENCE)
            self.demo.stop()
            self.assertEqual(self.next_seen(), "stopped")
            self.in_background(lambda id=id: self.host.until_job_stops(id))
            self.demo.start()
            job = self.next_seen()
            self.assertEqual((job.state, job.steps[0].state), ("paused", "interrupted"))
            self.assertEqual(self.outcome(self.call("probe_echo", value=1)), {"value": 1})
            self.assertEqual(len(self.host.status().dependencies), 1)
