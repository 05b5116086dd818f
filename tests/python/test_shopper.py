"""host/sdk/python/shopper.py against the real host, started by hand and by the host."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

from harness import GIL, PATIENCE, Json, PlayerTest, Request, end, until

SHOPPER = [sys.executable, str(Path(__file__).resolve().parents[2] / "host/sdk/python/shopper.py")]
TOOLS = {"shopper_wares", "shopper_restock"}
ETHER = 105
YES, NO = "once", "decline"


class Story(PlayerTest):
    """What holds however the plugin is started."""

    name = "Shopper"

    def launch(self) -> None:
        raise NotImplementedError

    def setUp(self) -> None:
        super().setUp()
        self.launch()
        self.until_registered()

    def until_registered(self) -> None:
        def registered() -> bool:
            card = self.card()
            return card.get("connected") and {tool["name"] for tool in card["tools"]} == TOOLS

        until("both tools", registered)

    def enable(self, spending: str = "ask") -> None:
        self.demo.api("action", action="enable", plugin="Shopper", shown=self.card()["shown"])
        setting = {"plugin": "Shopper", "capability": "spend_gil", "mode": spending}
        self.demo.api("action", action="set_capability", **setting)

    def offered(self) -> set[str]:
        return {tool["name"] for tool in self.request("tools/list").result()["tools"]} & TOOLS

    def wares(self) -> Json:
        return self.outcome(self.request("tools/call", name="shopper_wares"))

    def restock(self, target: int, item: str = "Ether") -> Request:
        arguments = {"item": item, "target": target}
        return self.request("tools/call", name="shopper_restock", arguments=arguments)

    def until_idle(self) -> None:
        until("the call to end", lambda: self.card()["callsInFlight"] == 0)
        self.assertEqual(self.card()["state"], "enabled")

    def test_tools_are_hidden_until_the_player_consents(self) -> None:
        self.assertEqual(self.offered(), set())
        self.failure(self.request("tools/call", name="shopper_wares"))
        self.enable()
        self.assertEqual(self.offered(), TOOLS)
        self.assertIn({"item": "Potion", "price": 28, "owned": 5}, self.wares()["wares"])

    def test_it_asks_with_the_price_and_reports_progress(self) -> None:
        self.enable()
        call = self.restock(8, "Potion")
        self.demo.answer("shopper_restock", YES)
        self.demo.question("Buy 3 × Potion for 84 gil?")
        self.assertEqual(self.wares()["gil"], GIL, "another call runs meanwhile")
        self.demo.answer("Buy 3 × Potion for 84 gil?", YES)
        self.assertEqual(self.outcome(call), {"item": "Potion", "bought": 3, "spent": 84})
        for count in (1, 2):
            self.assertIn(f"Bought {count} of 3", " ".join(call.progress))
        self.assertEqual(self.spent(), 84)

    def test_a_declined_price_spends_nothing(self) -> None:
        self.enable()
        call = self.restock(10)
        self.demo.answer("shopper_restock", YES)
        self.demo.answer("1,050 gil", NO)
        self.assertIn("was not approved", self.failure(call))
        self.assertEqual(self.spent(), 0)

    def test_it_states_the_price_so_a_gil_floor_stops_it_beforehand(self) -> None:
        self.enable("allow")
        self.demo.api("action", action="set_limits", gilFloor=GIL - 1000)
        self.assertIn("was not approved", self.failure(self.restock(10)))
        self.assertEqual(self.spent(), 0)

    def test_a_cancel_during_the_question_spends_nothing(self) -> None:
        self.enable()
        call = self.restock(10)
        self.demo.answer("shopper_restock", YES)
        self.demo.question("1,050 gil")
        call.cancel()
        self.until_idle()
        self.assertEqual(self.demo.api("state")["questions"], [])
        self.assertEqual(self.spent(), 0)

    def test_a_cancel_stops_between_purchases_and_a_second_run_buys_the_rest(self) -> None:
        self.enable("allow")
        call = self.restock(900)
        call.until_progress("Bought 1 of 900")
        call.cancel()
        self.until_idle()
        owned = self.spent() // ETHER
        self.assertLess(owned, 900)
        [line] = until("the record", lambda: self.demo.api("audit?kind=call")["lines"])
        self.assertEqual((line["outcome"], line["flagged"]), ("cancelled", False))
        self.assertEqual(self.outcome(self.restock(owned))["bought"], 0)
        self.assertEqual(self.outcome(self.restock(owned + 1))["bought"], 1)

    def test_errors_give_a_next_step(self) -> None:
        self.enable("allow")
        self.assertIn("shopper_wares lists", self.failure(self.restock(1, "Moon")))
        self.assertIn("Lower target", self.failure(self.restock(1000)))
        self.assertEqual(self.spent(), 0)

    def test_the_games_refusal_is_passed_on(self) -> None:
        self.demo.api("practice?wait", deed="teleport", zone="Western Thanalan")
        self.enable("allow")
        self.assertRegex(self.failure(self.restock(1)), "(?i)merchant.*Bought 0 of 1.*call again")

    def restart_in_mid_call(self, how: signal.Signals) -> None:
        self.enable("allow")
        self.restock(900).until_progress("Bought 1 of 900")
        self.demo.process.send_signal(how)
        self.demo.process.wait(PATIENCE)
        self.demo.stop()
        self.demo.start()
        self.until_registered()
        self.assertEqual(self.card()["state"], "enabled")
        # The practice world outlives the host, and with it what the first call bought.
        held = self.spent() // ETHER
        self.assertEqual(self.outcome(self.restock(held + 2))["bought"], 2)
        self.assertEqual(self.spent(), (held + 2) * ETHER, "the old call must not go on")

    def test_it_comes_back_after_the_host_stops(self) -> None:
        self.restart_in_mid_call(signal.SIGTERM)

    def test_it_comes_back_after_the_host_is_killed(self) -> None:
        self.restart_in_mid_call(signal.SIGKILL)


class StartedByHand(Story):
    def launch(self) -> None:
        self.start_plugin()  # First, so that it has to wait for the host.
        self.demo.start()

    def start_plugin(self, *options: str) -> None:
        log = self.home / "shopper.log"
        with log.open("ab") as stderr:
            self.plugin = subprocess.Popen(
                [*SHOPPER, *options], env=self.demo.env, stdin=subprocess.DEVNULL, stderr=stderr
            )
        self.addCleanup(lambda: self.assertNotIn("Traceback", log.read_text()))
        self.addCleanup(end, self.plugin)

    def stop_plugin(self) -> None:
        end(self.plugin)
        until("the connection to end", lambda: not self.card()["connected"])

    def test_it_keeps_its_secret_privately(self) -> None:
        self.enable()
        self.stop_plugin()
        self.start_plugin()
        self.until_registered()
        self.assertEqual(self.offered(), TOOLS)
        [secret] = self.home.rglob("xivmcp-shopper/*")
        self.assertEqual(os.stat(secret).st_mode & 0o777, 0o600)

    def test_a_lost_secret_ends_it_with_the_reason(self) -> None:
        self.stop_plugin()
        next(self.home.rglob("xivmcp-shopper/secret")).unlink()
        self.start_plugin()
        self.assertEqual(self.plugin.wait(PATIENCE), 1)
        self.assertIn("Forget", (self.home / "shopper.log").read_text())

    def test_it_finds_a_host_in_another_folder(self) -> None:
        self.stop_plugin()
        self.demo.stop()
        elsewhere = "--data-dir", str(self.home / "ailleurs é")
        self.demo.start(*elsewhere)
        self.start_plugin(*elsewhere)
        self.until_registered()
        self.enable()
        self.assertEqual(self.wares()["gil"], GIL)


class StartedByTheHost(Story):
    def launch(self) -> None:
        command = json.dumps(SHOPPER, ensure_ascii=False)
        self.demo.config.write_text(f'(plugins: [(plugin: "Shopper", command: {command})])')
        self.demo.start()

    def test_it_needs_no_secret_of_its_own(self) -> None:
        self.assertEqual(list(self.home.rglob("xivmcp-shopper")), [])


del Story  # Only its subclasses run.
