"""The smallest plugin: one read-only tool, started by the host."""

import json
import os
import random
import socket

with socket.socket(socket.AF_UNIX) as link:
    link.connect(os.environ["XIVMCP_IPC"])

    def send(**message: object) -> None:
        link.sendall(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    me = {"plugin": os.environ["XIVMCP_PLUGIN"], "secret": os.environ["XIVMCP_SECRET"]}
    send(id=1, method="Hello", params={"role": "plugin", "apiVersion": 2, **me})
    sides = {"type": "integer", "minimum": 2}
    tool = {
        "name": "dice_roll",
        "description": "Rolls a die, to settle who gets the loot.",
        "inputSchema": {"type": "object", "properties": {"sides": sides}, "required": ["sides"]},
        "readOnly": True,
    }
    send(id=2, method="RegisterTool", params=tool)

    for message in map(json.loads, link.makefile("rb")):
        if "error" in message:
            raise SystemExit(message["error"]["message"])
        if message.get("method") == "Invoke":
            rolled = random.randint(1, message["params"]["args"]["sides"])
            send(id=message["id"], result={"result": {"rolled": rolled}})
