"""The xivmcp package's examples as programs: finding the host, secrets, refusals and ending."""

import json
import select
import signal
import socket
import subprocess
import sys
from pathlib import Path

from harness import PATIENCE, end, until
from package_harness import ROOT, YES, DemoTest

EXAMPLES = ROOT / "host/sdk/python/examples"


class Program(DemoTest):
    example = ""

    def launch(
        self, *args: str, script: Path | None = None, stdin: int = subprocess.DEVNULL, **env: str
    ) -> subprocess.Popen[bytes]:
        self.output = self.home / "output"
        with self.output.open("wb") as output:
            program = subprocess.Popen(
                [sys.executable, "-X", "dev", str(script or EXAMPLES / self.example), *args],
                env=self.demo.env | env,
                stdin=stdin,
                stdout=output,
                stderr=output,
                # A shell has its background jobs ignore Ctrl-C.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # noqa: PLW1509
            )
        self.addCleanup(end, program)
        return program

    def until_said(self, words: str) -> None:
        until(repr(words), lambda: words in self.output.read_text())

    def exit_of(self, program: subprocess.Popen[bytes]) -> tuple[int, str]:
        code = program.wait(PATIENCE)
        self.assertNotRegex(self.output.read_text(), "Traceback|Warning|never retrieved")
        return code, self.output.read_text()


class Roll(Program):
    name, example = "Dice", "roll.py"

    def test_it_waits_for_the_demo_and_keeps_its_secret_where_the_rust_sdk_does(self) -> None:
        program = self.launch()
        self.until_said("Waiting for xivmcp")
        self.demo.start()
        self.until_said("until the player enables Dice")
        self.enable()
        self.assertIn(self.outcome(self.call("dice_roll", sides=2))["rolled"], (1, 2))
        program.terminate()
        self.assertEqual(self.exit_of(program)[0], 0)

        [secret] = self.home.rglob("xivmcp-plugins/*")
        self.assertEqual((secret.name, secret.stat().st_mode & 0o777), ("dice.secret", 0o600))
        secret.write_bytes(b"\xef\xbb\xbf" + secret.read_bytes().replace(b"\n", b"\r\n"))
        program = self.launch()
        self.until_said(f"Connected to xivmcp at {self.demo.folder}.\n")
        end(program)

        secret.unlink()
        code, said = self.exit_of(self.launch())
        self.assertEqual(code, 1)
        self.assertIn("Forget", said)

    def test_it_does_not_move_to_the_real_host_when_the_demo_stops(self) -> None:
        self.demo.start()
        real = socket.create_server(str(self.home / "real"), family=socket.AF_UNIX)
        self.addCleanup(real.close)
        (self.demo.folder.parent / "host.json").write_text(json.dumps({"ipc": real.getsockname()}))

        def has_moved() -> bool:
            return bool(select.select([real], [], [], 0)[0])

        self.launch()
        self.until_said("Connected")
        self.demo.stop()
        until("a reconnect", lambda: has_moved() or "Waiting" in self.output.read_text())
        self.assertFalse(has_moved())
        self.demo.start()
        until("its return", lambda: self.output.read_text().count("Connected") == 2)

    def test_what_no_retry_can_cure_ends_it_with_the_fix(self) -> None:
        self.demo.start()
        script = self.home / "taken.py"
        source = (EXAMPLES / self.example).read_text()
        script.write_text(source.replace("dice_roll", "get_position"))
        code, said = self.exit_of(self.launch(script=script))
        self.assertEqual(code, 1)
        self.assertRegex(said, "Dice: get_position: .*(?i:name)")
        code, said = self.exit_of(self.launch(XDG_DATA_HOME=str(script), HOME=str(script)))
        self.assertEqual(code, 1)
        self.assertIn("dice.secret", said)

    def test_main_can_exit_with_a_code_of_its_own(self) -> None:
        self.assertEqual(self.exit_of(self.with_main("lambda: exit(3)"))[0], 3)

    def with_main(self, main: str) -> subprocess.Popen[bytes]:
        self.demo.start()
        script = self.home / "main.py"
        source = (EXAMPLES / self.example).read_text()
        amain = "async def amain(code):\n    exit(code)\n"
        script.write_text(amain + source.replace("run()", f"run({main})"))
        return self.launch(script=script)

    def test_main_can_return_a_coroutine(self) -> None:
        self.assertEqual(self.exit_of(self.with_main("lambda: amain(3)"))[0], 3)

    def test_main_that_raises_stop_iteration_ends_the_program(self) -> None:
        program = self.with_main("lambda: next(iter([]))")
        self.until_said("StopIteration")
        self.assertNotIn("Exception in callback", self.output.read_text())
        self.assertEqual(program.wait(PATIENCE), 1)

    def test_the_host_can_start_it_under_another_name_and_traces_what_it_prints(self) -> None:
        self.name = "Configured"
        script = self.home / "prints.py"
        source = (EXAMPLES / self.example).read_text()
        script.write_text(source.replace("    return", '    print("Rolling 賽")\n    return'))
        # As on Windows.
        self.demo.env |= {"PYTHONIOENCODING": "cp1252", "PYTHONUNBUFFERED": ""}
        command = json.dumps([sys.executable, str(script)], ensure_ascii=False)
        self.demo.config.write_text(f'(plugins: [(plugin: "{self.name}", command: {command})])')
        self.demo.start()
        until("its tool", lambda: self.card().get("tools"))
        self.enable()
        self.assertIn(self.outcome(self.call("dice_roll"))["rolled"], range(1, 7))
        self.assertEqual(list(self.home.rglob("xivmcp-plugins")), [])
        traces = self.demo.folder / "traces"
        until("the line", lambda: any("Rolling 賽" in it.read_text() for it in traces.iterdir()))

    def test_it_exits_when_a_host_closes_its_stdin_and_not_for_want_of_one(self) -> None:
        self.demo.start()
        ipc = json.loads((self.demo.folder / "host.json").read_bytes())["ipc"]
        env = {"XIVMCP_IPC": ipc, "XIVMCP_PLUGIN": "Dice", "XIVMCP_SECRET": "s" * 16}
        program = self.launch(**env)
        self.until_said("Connected")
        end(program)
        program = self.launch(stdin=subprocess.PIPE, **env)
        self.until_said("Connected")
        self.demo.process.kill()
        self.until_said("Waiting for xivmcp")
        program.stdin.close()
        self.assertEqual(self.exit_of(program)[0], 0)


class Pantry(Program):
    name, example = "Pantry", "pantry.py"

    def start(self, *args: str) -> subprocess.Popen[bytes]:
        folder = str(self.home / "ailleurs é")
        self.demo.start("--data-dir", folder)
        program = self.launch(*args, XIVMCP_DATA_DIR=folder)
        self.until_said("Connected")
        return program

    def test_it_asks_with_the_price_and_ctrl_c_stops_it_between_purchases(self) -> None:
        program = self.start()
        self.enable()
        call = self.call("pantry_restock", item="Potion", target=7)
        self.demo.answer("pantry_restock", YES)
        self.demo.answer("Buy 2 × Potion for 56 gil?", YES)
        self.assertEqual(self.outcome(call), {"bought": 2, "spent": 56})
        self.assertEqual(self.spent(), 56)

        call = self.call("pantry_restock", item="Ether", target=900)
        self.demo.answer("pantry_restock", YES)
        self.demo.answer("Buy 900", YES)
        call.until_progress("Bought 1 of 900")
        program.send_signal(signal.SIGINT)
        self.assertIn("The call was cancelled.", self.failure(call))
        self.assertEqual(self.exit_of(program)[0], 0)

    def test_its_job_runs_once_it_is_enabled_and_then_it_exits(self) -> None:
        program = self.start("--job")
        program.send_signal(signal.SIGINT)
        self.assertEqual(self.exit_of(program)[0], 0)
        program = self.launch("--job", XIVMCP_DATA_DIR=str(self.demo.folder))
        self.until_said("Connected")
        setting = {"plugin": self.name, "capability": "spend_gil", "mode": "allow"}
        self.demo.api("action", action="set_capability", **setting)
        self.enable()
        code, said = self.exit_of(program)
        self.assertEqual(code, 0)
        self.assertIn("Stock up is completed.", said)
        self.assertEqual(self.spent(), 28 + 6 * 105)
