"""The xivmcp package against a mock host, for what the real one does not show."""

import json
import socket
import tempfile
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from unittest import mock

from harness import PATIENCE, Json, until
from xivmcp import Call, Plugin


class MockHost(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.listener = socket.create_server(f"{folder.name}/ipc", family=socket.AF_UNIX)
        self.addCleanup(self.listener.close)
        self.listener.settimeout(PATIENCE)
        self.plugin = Plugin("Probe", "1", ipc=f"{folder.name}/ipc", secret="s" * 16)
        self.running = threading.Thread(target=self.plugin.run, daemon=True)
        self.addCleanup(self.running.join, PATIENCE)
        self.addCleanup(self.plugin.stop)

    def accept(self) -> None:
        self.link, _ = self.listener.accept()
        self.addCleanup(self.link.close)
        self.link.settimeout(PATIENCE)

    def send(self, **message: Any) -> None:
        self.link.sendall(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    def receive(self) -> Json:
        with self.link.makefile("rb", buffering=0) as lines:
            return json.loads(lines.readline())

    def admit(self, **more: Any) -> None:
        self.accept()
        while (request := self.receive())["method"] != "GetStatus":
            self.send(id=request["id"], result=more)
        self.send(id=request["id"], result={"state": "enabled"})

    def test_invoke_is_answered_before_the_function_can_keep_the_gil(self) -> None:
        has_looked = threading.Event()

        @self.plugin.read_only
        def probe_look() -> Json:
            """Gives what the host has got so far."""
            try:
                self.link.setblocking(False)
                return self.receive()
            finally:
                self.link.settimeout(PATIENCE)
                has_looked.set()

        with self.assertLogs("xivmcp"):
            self.running.start()
            self.admit()
            self.send(
                id=7, method="Invoke", params={"callId": "c", "tool": "probe_look", "args": {}}
            )
            self.assertTrue(has_looked.wait(PATIENCE))
            ended = self.receive()
        self.send(id=ended["id"], result={})
        answer = {"jsonrpc": "2.0", "id": 7, "result": {"pending": True}}
        self.assertEqual(ended["params"], {"callId": "c", "result": answer})

    def test_a_list_of_jobs_is_read_to_its_last_page(self) -> None:
        def page(id: str, **more: Any) -> Json:
            return {"jobs": [{"id": id, "name": id, "state": "queued", "progress": "0/1"}], **more}

        with self.assertLogs("xivmcp") as logged, ThreadPoolExecutor() as pool:
            self.running.start()
            self.admit()
            until("the registration", lambda: logged.output)
            jobs = pool.submit(self.plugin.host.jobs)
            self.send(id=self.receive()["id"], result=page("a", nextOffset=1, leftOut=["1 more"]))
            request = self.receive()
            self.send(id=request["id"], result=page("b"))
        self.assertEqual(request["params"], {"offset": 1})
        self.assertEqual([job.id for job in jobs.result()], ["a", "b"])
        self.assertNotIn("1 more", str(logged.output))

    def test_a_wait_asks_again_when_the_host_stalls(self) -> None:
        @self.plugin.acting("network")
        def probe_wait(call: Call) -> str:
            """Waits in each way."""
            call.host.until_enabled()
            call.approve("network", "May I?")
            return call.host.until_job_stops("j").state

        def answer(method: str, result: Json) -> Json:
            request = self.receive()
            self.assertEqual(request["method"], method, request)
            self.send(id=request["id"], result=result)
            return request["params"]

        def answer_late(method: str, result: Json) -> None:
            self.assertEqual(self.receive()["method"], method)
            answer(method, result)

        lists = {"tools": [], "capabilities": [], "dependencies": []}
        job = {"id": "j", "name": "j", "state": "completed", "progress": "1/1"}
        with self.assertLogs("xivmcp") as logged, mock.patch("xivmcp._peer._REQUEST_SECONDS", 1):
            self.running.start()
            self.admit()
            until("the registration", lambda: logged.output)
            self.send(
                id=7, method="Invoke", params={"callId": "c", "tool": "probe_wait", "args": {}}
            )
            self.receive()
            answer_late("GetStatus", {"state": "enabled", "canRun": True, **lists})
            answer("RequestApproval", {"state": "pending", "approvalId": "a"})
            answer_late("GetApproval", {"state": "approved"})
            answer_late("GetJob", {"job": job})
            self.assertEqual(answer("CompleteCall", {})["result"], "completed")

    def test_it_outlasts_strange_lines_and_later_refusals_and_logs_warnings(self) -> None:
        with self.assertLogs("xivmcp") as logged:
            self.running.start()
            self.admit(warnings=["Mind the key."], leftOut=["the end of x"])
            self.send(method="Warnings", params={"warnings": ["Mind the answer."]})
            self.link.sendall(b'not json\n[]\n5\n{"method":"Invoke","id":1}\n')
            self.send(method="FromALaterVersion")
            self.send(method="Cancel", params={"callId": "unknown"})
            self.send(id=2, method="FromALaterVersion")
            self.assertEqual(self.receive()["error"]["code"], -32601)
            self.link.close()
            for _ in range(4):
                self.accept()
                self.send(id=self.receive()["id"], error={"code": -32000, "message": "Taken."})
            self.admit()
        said = "\n".join(logged.output)
        self.assertIn("WARNING:xivmcp:Hello: Mind the key.", said)
        self.assertIn("Hello: The reply leaves out the end of x", said)
        self.assertIn("WARNING:xivmcp:Mind the answer.", said)
        self.assertEqual(said.count("Taken. The plugin keeps trying."), 1)
