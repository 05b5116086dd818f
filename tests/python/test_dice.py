"""The first tool of docs/ipc.md, taken from that page and started as it says."""

import re
import tempfile
import unittest
from contextlib import closing
from pathlib import Path

from harness import Demo, Request, until

ROOT = Path(__file__).resolve().parents[2]


def shown(language: str) -> str:
    page = (ROOT / "docs/ipc.md").read_text(encoding="utf-8")
    return re.findall(f"```{language}\n(.*?)```", page, re.DOTALL)[0]


class FirstTool(unittest.TestCase):
    def test_it_is_the_example_and_rolls(self) -> None:
        self.assertEqual(shown("python"), (ROOT / "host/sdk/python/dice.py").read_text())
        home = Path(self.enterContext(tempfile.TemporaryDirectory()))
        demo = Demo(home)
        (home / "dice.py").write_text(shown("python"))
        demo.config.write_text(shown("ron"))
        self.addCleanup(demo.stop)
        demo.start()

        def registered() -> list[str]:
            cards = demo.api("state")["plugins"]
            return [card["shown"] for card in cards if card["plugin"] == "Dice" and card["tools"]]

        demo.api("action", action="enable", plugin="Dice", shown=until("the tool", registered)[0])
        call = Request(demo, "tools/call", name="dice_roll", arguments={"sides": 6})
        with closing(call):
            self.assertIn(call.result()["structuredContent"]["result"]["rolled"], range(1, 7))
