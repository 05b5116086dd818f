"""What the xivmcp package does without a host: its copies of facts, and errors at decoration."""

import asyncio
import functools
import re
import unittest
from dataclasses import dataclass
from datetime import date
from enum import Enum, Flag
from importlib import metadata, resources
from typing import Annotated, Any, Literal, TypedDict

from package_harness import ROOT
from xivmcp import AsyncCall, Call, Length, Plugin, Range, _limits


@dataclass
class Tree:
    branches: "list[Tree]"


class Spot(TypedDict):
    when: date


class Mask(Flag):
    ONE = 1


class Corner(Enum):
    TOP = (0, 1)


class Quality(Enum):
    HIGH = "high"


class Package(unittest.TestCase):
    def test_it_is_typed_needs_nothing_and_has_the_hosts_version_and_limits(self) -> None:
        self.assertTrue((resources.files("xivmcp") / "py.typed").is_file())
        self.assertIsNone(metadata.requires("xivmcp"))
        version = f'\nversion = "{metadata.version("xivmcp")}"\n'
        self.assertIn(version, (ROOT / "Cargo.toml").read_text())
        generated = (ROOT / "host/sdk/rust/src/limits.rs").read_text()
        for name in filter(str.isupper, vars(_limits)):
            self.assertIn(f"{name}: usize = {getattr(_limits, name)};", generated)

    def test_the_readme_starts_with_the_first_example_of_ten_lines_at_most(self) -> None:
        readme = (ROOT / "host/sdk/python/README.md").read_text(encoding="utf-8")
        shown = re.findall("```python\n(.*?)```", readme, re.DOTALL)[0]
        self.assertEqual(shown, (ROOT / "host/sdk/python/examples/roll.py").read_text())
        self.assertLessEqual(len([line for line in shown.splitlines() if line]), 10)

    def test_a_hint_without_a_schema_is_an_error_that_names_its_place(self) -> None:
        for hint, said in [
            (date, "look.value: date has no JSON form. Use str, int"),
            (set[int], "set[int] has no JSON form"),
            (tuple[int, str], "has no JSON form"),
            (Mask, "Mask has no JSON form"),
            (list[Spot], "look.value[].when: date has"),
            (dict[int, str], "keys are strings"),
            (Tree, "Tree holds itself"),
            (Corner, "is no string, number or bool"),
            (Literal[b"x"], "is no string, number or bool"),
            (Quality | str, "each a JSON string"),
            (list[int] | list[str], "each a JSON array"),
            (Annotated[str, Range(1)], "Range is for an int or float"),
            (Annotated[int, Length(1)], "Length for a str"),
            (Annotated[int, Range(9, 1)], "no value fits"),
            (Annotated[float, Range(max=float("inf"))], "Leave that bound out"),
            (Annotated[int, 5], "5 would be ignored"),
            ("Missing", "look.value: a hint cannot be evaluated (name 'Missing'"),
            (AsyncCall, "a plain function gets Call"),
        ]:

            def look(value: Any) -> None:
                """Looks."""

            look.__annotations__["value"] = hint
            with self.subTest(hint), self.assertRaisesRegex(TypeError, re.escape(said)):
                Plugin("Probe", "1").read_only(look)

    def test_a_function_that_cannot_be_a_tool_is_an_error_that_names_the_fix(self) -> None:
        def look() -> None: ...

        def unhinted(value) -> None: ...  # noqa: ANN001

        def many(*values: int) -> None: ...

        async def blocks(call: Call) -> None: ...

        def yields() -> Any:
            yield

        async def runs() -> None:
            plugin.run()

        plugin = Plugin("Probe", "1")
        offer = plugin.read_only(description="Looks.")
        self.assertIs(offer(look), look)
        for mistake, said in [
            (lambda: offer(look), "look is a tool already"),
            (lambda: offer(unhinted), "unhinted.value has no type hint"),
            (lambda: offer(many), "Use no *args"),
            (lambda: offer(blocks), "an async function gets AsyncCall"),
            (lambda: offer(functools.wraps(runs)(lambda: runs())), "wrapper must be so too"),
            (lambda: asyncio.run(runs()), "await plugin.serve()"),
            (lambda: Plugin("Probe", 1.0), "are strings"),
            (lambda: offer(yields), "cannot yield"),
            (lambda: offer(Tree), "no function"),
            (lambda: plugin.read_only("probe_look"), "Give a name as name="),
            (lambda: plugin.read_only(look), "Write a docstring"),
            (lambda: plugin.read_only(look, name="Look"), "3 to 64 characters"),
            (lambda: plugin.acting(look), "Name what the tool does"),
            (lambda: plugin.uses("miner_mine", plugin="OreMiner"), "needs plugin=, repo="),
        ]:
            with self.subTest(said), self.assertRaisesRegex(Exception, re.escape(said)):
                mistake()
