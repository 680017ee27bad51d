"""Starts the `stress` agent and speaks to it on the wire, as no well-behaved client would."""

import base64
import json
import os
import queue
import re
import socket
import subprocess
import tempfile
import threading
from contextlib import ExitStack
from http.client import HTTPConnection, HTTPResponse
from pathlib import Path
from typing import Any

from programs import BUILT, free_port, is_open, wait_until

Json = Any
PROGRAM = os.environ.get("STRESS_PROGRAM", str(BUILT / "stress"))
CAPABILITIES: Json = {"elicitation": {"form": {}}}
HELLO = {"protocolVersion": "2025-11-25", "capabilities": CAPABILITIES, "clientInfo": {"name": "test", "version": "1"}}
META = {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": CAPABILITIES}
ACCEPTED = {"action": "accept", "content": {"approve": True}}
BASIC = {"Authorization": "Basic " + base64.b64encode(b"signalwire:a password").decode()}


def next_message(response: HTTPResponse) -> Json:
    """The next message of a response, which is JSON or a stream of events."""
    for line in response:
        if (text := line.removeprefix(b"data:").strip()).startswith(b"{"):
            return json.loads(text)
    raise AssertionError(f"HTTP {response.status} ended with no message")


def text(message: Json) -> str:
    """What an answer says, after `error: ` if it is one."""
    if "error" in message:
        error = message["error"]
        return f"error: {error['message'] if isinstance(error, dict) else error}"
    result = message["result"]
    return ("error: " if result.get("isError") else "") + str(result["content"][0]["text"])


def answer(connection: HTTPConnection) -> str:
    return text(next_message(connection.getresponse()))


class Program:
    """The agent's process. What its tools do outside is in its journal."""

    program = PROGRAM

    def __init__(self, stack: ExitStack, arguments: list[str], variables: dict[str, object], **streams: Any) -> None:
        self.stack = stack
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (self.folder / "journal").touch()
        given = {
            "PATH": os.environ["PATH"],
            "S_JOURNAL": self.folder / "journal",
            "S_USERS": "owner,other",
            "SKILLBASE_MCP_SECRET": "s" * 32,
            "SWML_BASIC_AUTH_PASSWORD": "a password",
            **variables,
        }
        streams.setdefault("stderr", stack.enter_context((self.folder / "log").open("w")))
        env = {name: str(value) for name, value in given.items()}
        self.process = stack.enter_context(subprocess.Popen([self.program, *arguments], env=env, **streams))
        stack.callback(self.process.kill)

    def journal(self) -> list[str]:
        return (self.folder / "journal").read_text().splitlines()

    def log(self) -> str:
        return (self.folder / "log").read_text()

    def peak_mib(self) -> int:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.findall(r"VmHWM:\s+(\d+)", status)[0]) // 1024


class Server(Program):
    meta = META

    def __init__(self, stack: ExitStack, streams: dict[str, Any] | None = None, **variables: object) -> None:
        self.port = free_port()
        super().__init__(stack, ["serve", "--port", str(self.port)], variables, **(streams or {}))
        wait_until(lambda: is_open(self.port))

    def send(self, method: str, path: str, body: Json = None, headers: dict[str, str] | None = None) -> HTTPConnection:
        connection = HTTPConnection("127.0.0.1", self.port, timeout=20)
        self.stack.callback(connection.close)
        data = body if body is None or isinstance(body, str) else json.dumps(body, separators=(",", ":"))
        usual = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        connection.request(method, path, data, usual | (headers or {}))
        return connection

    def status(self, path: str) -> int:
        return self.send("GET", path).getresponse().status

    def request(self, method: str, params: Json, user: str = "owner", **headers: str) -> HTTPConnection:
        """Sends a request of MCP 2026-07-28."""
        headers |= {"Authorization": f"Bearer token-of-{user}", "MCP-Protocol-Version": "2026-07-28", "Mcp-Method": method}
        headers["Mcp-Name"] = params.get("name") or params.get("taskId") or params.get("uri", "")
        body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params | {"_meta": self.meta}}
        return self.send("POST", "/mcp", body, headers)

    def begin(self, tool: str, **arguments: Json) -> HTTPConnection:
        return self.request("tools/call", {"name": tool, "arguments": arguments})

    def call(self, tool: str, **arguments: Json) -> str:
        return answer(self.begin(tool, **arguments))

    def approved_payment(self, **headers: str) -> Json:
        """The parameters of a call to `pay` that the user has agreed to."""
        call = {"name": "pay", "arguments": {"amount": 5}}
        asked = next_message(self.request("tools/call", call, **headers).getresponse())
        return call | {"requestState": asked["result"]["requestState"], "inputResponses": {"approval": ACCEPTED}}

    def swaig(self) -> Json:
        """The `SWAIG` object of a new phone call's document."""
        document = json.load(self.send("GET", "/?call_id=c1", headers=BASIC).getresponse())
        return next(verb["ai"]["SWAIG"] for verb in document["sections"]["main"] if "ai" in verb)

    def begin_function(self, swaig: Json, name: str, **arguments: Json) -> HTTPConnection:
        url = next(function["web_hook_url"] for function in swaig["functions"] if function["function"] == name)
        body = {"function": name, "call_id": "c1", "argument": {"parsed": [arguments]}}
        return self.send("POST", "/" + url.split("/", 3)[3], body, BASIC)


class Session:
    """A client of MCP 2025-11-25 over HTTP. Given an ID, it takes that session for its own."""

    def __init__(self, server: Server, user: str = "owner", session_id: str | None = None) -> None:
        self.server, self.requests = server, 0
        self.headers = {"Authorization": f"Bearer token-of-{user}", "MCP-Protocol-Version": "2025-11-25"}
        self.id = session_id or self.request("initialize", HELLO).getresponse().headers["Mcp-Session-Id"]
        self.headers["Mcp-Session-Id"] = self.id
        if not session_id:
            self.post({"method": "notifications/initialized"}).getresponse().read()

    def post(self, message: Json) -> HTTPConnection:
        return self.server.send("POST", "/mcp", {"jsonrpc": "2.0", **message}, self.headers)

    def request(self, method: str, params: Json) -> HTTPConnection:
        self.requests += 1
        return self.post({"id": self.requests, "method": method, "params": params})

    def begin(self, tool: str, **arguments: Json) -> HTTPConnection:
        return self.request("tools/call", {"name": tool, "arguments": arguments})

    def call(self, tool: str, **arguments: Json) -> str:
        return answer(self.begin(tool, **arguments))


class Stdio(Program):
    """A client of MCP 2025-11-25 on stdio. The streams are sockets, as Node gives a child."""

    def __init__(self, stack: ExitStack, **variables: object) -> None:
        (self.input, stdin), (output, stdout) = socket.socketpair(), socket.socketpair()
        stack.enter_context(self.input)
        with stdin, stdout:
            super().__init__(stack, ["mcp"], variables, stdin=stdin, stdout=stdout)
        self.requests = 0
        self.messages: queue.Queue[Json] = queue.Queue()
        self.may_read = threading.Event()
        self.may_read.set()
        threading.Thread(target=self.read, args=[output], daemon=True).start()
        self.request("initialize", HELLO)
        self.receive()
        self.write(b'{"jsonrpc": "2.0", "method": "notifications/initialized"}')

    def read(self, output: socket.socket) -> None:
        with output, output.makefile("rb") as lines:
            for line in lines:
                self.may_read.wait()
                self.messages.put(json.loads(line))

    def write(self, line: bytes) -> None:
        self.input.sendall(line + b"\n")

    def request(self, method: str, params: Json) -> None:
        self.requests += 1
        self.write(json.dumps({"jsonrpc": "2.0", "id": self.requests, "method": method, "params": params}).encode())

    def begin(self, tool: str, **arguments: Json) -> None:
        self.request("tools/call", {"name": tool, "arguments": arguments})

    def receive(self) -> Json:
        return self.messages.get(timeout=20)

    def call(self, tool: str, **arguments: Json) -> str:
        self.begin(tool, **arguments)
        return text(self.receive())
