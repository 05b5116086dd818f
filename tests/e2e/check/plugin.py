"""A plugin with an author's usual mistakes. It offers the tools that its arguments name."""

import http.client
import itertools
import json
import os
import socket
import sys
import threading
import time
from collections import defaultdict
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

FOLDER = Path(os.environ["XIVMCP_DATA_DIR"])
HOST = json.loads((FOLDER / "host.json").read_text())
ACTING = {
    "mock_buy": ["spend_gil", "game_ui"],
    "mock_fight": ["game_ui"],
    "mock_travel": ["game_ui"],
    "mock_wrong": ["fly"],
}

link = socket.socket(socket.AF_UNIX)
link.connect(HOST["ipc"])
sending = threading.Lock()
ids = itertools.count(1)
cancels: defaultdict[str, threading.Event] = defaultdict(threading.Event)


def send(**message: Any) -> None:
    with sending:
        link.sendall(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")


def ask(method: str, **params: Any) -> None:
    send(id=next(ids), method=method, params=params)


def register(name: str) -> None:
    description = "Rolls." if name == "roll" else f"Does what a test expects of {name}."
    kind = {"capabilities": ACTING[name]} if name in ACTING else {"readOnly": True}
    ask("RegisterTool", name=name, description=description, **kind)


def act(**deed: Any) -> None:
    """Returns before the effect shows, as a call into the real game does."""
    game = http.client.HTTPConnection(urlsplit(HOST["windowUrl"]).netloc)
    key = (FOLDER / "player.key").read_text().strip()
    game.request("POST", "/api/practice", json.dumps(deed), {"Authorization": f"Bearer {key}"})
    assert game.getresponse().status == 200


def run(request: int, call: str, tool: str) -> None:
    result: Any = "done"
    if tool in ("mock_deaf", "mock_stubborn", "mock_patient"):
        send(id=request, result={"pending": True})
        if tool == "mock_patient" and cancels[call].wait(2.5):
            ask("FailCall", callId=call, message="Stopped.")
        elif tool != "mock_deaf":
            time.sleep(2.5 if tool == "mock_stubborn" else 0)
            ask("CompleteCall", callId=call, result=result)
        return
    if tool == "mock_fail":
        send(id=request, result={"error": "No ore."})
        return
    if tool == "mock_crash":
        print("The pick broke.", file=sys.stderr, flush=True)
        os._exit(3)
    elif tool in ("mock_buy", "mock_peek"):
        act(deed="spend", gil=500)
    elif tool == "mock_travel":
        act(deed="chat", text="Off I go")
    elif tool == "mock_fight":
        act(deed="fight")
    elif tool == "mock_slow":
        time.sleep(1.5)
    elif tool == "mock_dump":
        result = "x" * 40_000
    elif tool == "mock_nan":
        result = float("nan")
    elif tool == "mock_start":
        ask("StartJob", name="Errand", steps=[{"tool": "mock_travel"}])
    elif tool == "mock_typo":
        send(method="ReportProgress", params={"callId": call, "text": "Half", "txet": "way"})
    elif tool == "mock_grow":
        register("mock_late")
    send(id=request, result={"result": result})


link.sendall("\ufeff".encode())  # As a .NET StreamWriter may.
ask("Hello", role="plugin", apiVersion=2, plugin="Mock", secret=os.environ["XIVMCP_SECRET"])
for name in sys.argv[1:]:
    register(name)
for message in map(json.loads, link.makefile("rb")):
    params = message.get("params")
    if message.get("method") == "Invoke":
        call = (message["id"], params["callId"], params["tool"])
        threading.Thread(target=run, args=call, daemon=True).start()
    elif message.get("method") == "Cancel":
        cancels[params["callId"]].set()
