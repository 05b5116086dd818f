"""An MCP server that misbehaves on request.

    mock.py VERSION [MODE]

It speaks that one protocol version, on stdin and stdout or, in the mode `http`, on the port in
`PORT`. Each message that it gets is added to `heard.jsonl`, and its tools are those of `tools.json`
if that is there.
"""

import itertools
import json
import os
import queue
import sys
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Send = Callable[[Any], None]

VERSION, MODE = [*sys.argv[1:], ""][:2]
IS_MODERN = VERSION >= "2026"
TOOLS = ["getEcho", "getEnv", "buyOre", "hang", "die", "change", "ask", "huge", "flood", "fail"]
PAGE = 4
SESSION = str(os.getpid())

answers: queue.Queue[Any] = queue.Queue()
subscriptions: list[tuple[Send, Any]] = []
output = threading.Lock()


def tools() -> list[Any]:
    if Path("tools.json").exists():
        return json.loads(Path("tools.json").read_text())
    tool = {"description": "A tool.", "inputSchema": {"type": "object"}}
    return [{"name": name, "annotations": {"readOnlyHint": True}, **tool} for name in TOOLS]


def text(words: Any, **more: Any) -> Any:
    words = words if isinstance(words, str) else json.dumps(words)
    return {"content": [{"type": "text", "text": words}], **more}


def notification(method: str, **params: Any) -> Any:
    return {"method": f"notifications/{method}", "params": params}


def on_subscription(method: str, request: Any, **params: Any) -> Any:
    meta = {"io.modelcontextprotocol/subscriptionId": request}
    return notification(method, _meta=meta, **params)


def call(params: Any, send: Send) -> Any:
    token = params["_meta"]["progressToken"]
    match params["name"]:
        case "getEnv":
            return text(dict(os.environ))
        case "hang":
            send(notification("progress", progressToken=token, progress=1, total=3))
            threading.Event().wait()
        case "die":
            print(f"no luck with {os.environ.get('TOKEN')}", file=sys.stderr, flush=True)
            os._exit(3)
        case "change" if IS_MODERN:
            for listener, request in subscriptions:
                listener(on_subscription("tools/list_changed", request))
        case "change":
            send(notification("tools/list_changed"))
        case "ask" if IS_MODERN:
            return {
                "resultType": "input_required",
                "inputRequests": {"a": {"method": "roots/list"}},
            }
        case "ask":
            sampling = {"messages": [], "maxTokens": 1}
            form = {"message": "?", "requestedSchema": {"type": "object", "properties": {}}}
            send({"id": "a", "method": "sampling/createMessage", "params": sampling})
            send({"id": "b", "method": "elicitation/create", "params": form})
            send({"id": "c", "method": "roots/list"})
            return text(["error" in answers.get() for _ in range(3)])
        case "huge":
            return text("x" * 2_000_000)
        case "flood":
            for count in itertools.count():
                send({"id": count, "method": "ping"})
                send(notification("tools/list_changed"))
                send(notification("progress", progressToken=token, progress=count))
        case "fail":
            return text(f"bad token {os.environ.get('TOKEN')}", isError=True)
    return text({"tool": params["name"], **params["arguments"]})


def result(message: Any, send: Send) -> Any:
    params = message.get("params", {})
    capabilities = {"tools": {"listChanged": True}}
    match message["method"]:
        case "initialize" if not IS_MODERN:
            info = {"name": "mock", "version": "1.2"}
            return {"protocolVersion": VERSION, "capabilities": capabilities, "serverInfo": info}
        case "server/discover" if IS_MODERN:
            cache = {"ttlMs": 0, "cacheScope": "private"}
            return {"supportedVersions": [VERSION], "capabilities": capabilities, **cache}
        case "subscriptions/listen":
            wanted = {"notifications": params["notifications"]}
            subscriptions.append((send, message["id"]))
            send(on_subscription("subscriptions/acknowledged", message["id"], **wanted))
            threading.Event().wait()
        case "tools/list" if MODE == "endless":
            page = int(params.get("cursor", 0))
            return {"tools": [] if page else tools(), "nextCursor": str(page + 1)}
        case "tools/list":
            start = int(params.get("cursor", 0))
            more = {"nextCursor": str(start + PAGE)} if start + PAGE < len(tools()) else {}
            return {"tools": tools()[start : start + PAGE], **more}
        case "tools/call":
            return call(params, send)
    return None


def handle(message: Any, send: Send) -> None:
    with output, Path("heard.jsonl").open("a") as heard:
        print(json.dumps(message), file=heard)
    if "method" not in message:
        answers.put(message)
    elif "id" in message and MODE != "mute":
        # The id comes last, as from the TypeScript SDK.
        if (found := result(message, send)) is None:
            send({"error": {"code": -32601, "message": "Method not found"}, "id": message["id"]})
        else:
            complete = {"resultType": "complete"} if IS_MODERN else {}
            send({"result": complete | found, "id": message["id"]})


def serve_stdio() -> None:
    def send(message: Any) -> None:
        noise = b'Server ready!\n{"level":30}\n\xff\n\n' if MODE == "noisy" else b""
        with output:
            sys.stdout.buffer.write(noise + json.dumps(message | {"jsonrpc": "2.0"}).encode())
            sys.stdout.buffer.write(b"\r\n")
            sys.stdout.buffer.flush()

    for line in sys.stdin:
        threading.Thread(target=handle, args=(json.loads(line), send), daemon=True).start()
    os._exit(0)


class Http(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/moved":
            self.start(307, {"Location": "/mcp"})
        elif self.headers["Authorization"] != "Bearer open-sesame":
            self.start(401, {"WWW-Authenticate": "Bearer"})
        elif self.headers.get("Mcp-Session-Id", SESSION) != SESSION:
            self.start(400, {"Content-Type": "application/json"})
            error = {"code": -32000, "message": "No valid session ID provided"}
            self.wfile.write(json.dumps({"jsonrpc": "2.0", "error": error, "id": None}).encode())
        elif "id" in message and "method" in message:
            session = {} if IS_MODERN else {"Mcp-Session-Id": SESSION}
            self.start(200, {"Content-Type": "text/event-stream", **session})
            handle(message, self.send_event)
        else:
            handle(message, self.send_event)
            self.start(202, {})

    def do_GET(self) -> None:
        self.start(405, {})

    do_DELETE = do_GET

    def start(self, status: int, headers: dict[str, str]) -> None:
        self.send_response_only(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def send_event(self, message: Any) -> None:
        self.wfile.write(f"data: {json.dumps(message | {'jsonrpc': '2.0'})}\n\n".encode())


if MODE == "http":
    server = ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Http)
    print("listening", flush=True)
    server.serve_forever()
else:
    serve_stdio()
