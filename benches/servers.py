"""Servers under load, beside their peers."""

import json
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from http.client import HTTPResponse
from typing import Any, cast

from measuring import HERE, TARGET, Server, cargo, listening, ratios

PEERS = HERE / "peers"
PYTHON = str(TARGET / "ci-tools/python/bin/python")
SERVER = str(TARGET / "release/server")
ARGUMENTS, RESULT = {"a": 17, "b": 25}, '{"sum":42}'
META = {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}
MCP_CALL = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "tools/call",
    "params": {"name": "add", "arguments": ARGUMENTS, "_meta": META},
}
MCP_LIST = {"jsonrpc": "2.0", "id": 1, "method": "tools/list", "params": {"_meta": META}}
MCP_HEADERS = {"Authorization": "Bearer token", "Accept": "application/json, text/event-stream"}
HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
HANDSHAKE = [
    {"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": HELLO},
    {"jsonrpc": "2.0", "method": "notifications/initialized"},
]
# wrk sends these requests in turn. Each has an ID of its own, as the requests of one session must.
WRK_SCRIPT = """
local requests, sent = {}, 0
init = function()
  for id = 1, 4096 do
    if #sessions > 0 then wrk.headers["Mcp-Session-Id"] = sessions[1 + id % #sessions] end
    requests[id] = wrk.format("POST", nil, nil, (body:gsub('"id": 1,', '"id": ' .. id .. ',')))
  end
end
request = function()
  sent = sent + 1
  return requests[1 + sent % #requests]
end
done = function(_, latency) print("p99", latency:percentile(99)) end
"""


def post(url: str, headers: dict[str, str], body: Any) -> HTTPResponse:
    request = urllib.request.Request(url, json.dumps(body).encode(), {**headers, "Content-Type": "application/json"})
    return cast(HTTPResponse, urllib.request.urlopen(request))


class Load:
    """One request, which wrk sends for a round each time that this is called. It gives the requests a second."""

    def __init__(
        self, url: str, headers: dict[str, str], body: Any, expected: str = RESULT, sessions: Sequence[str] = ()
    ) -> None:
        answer = post(url, {**headers, "Mcp-Session-Id": sessions[0]} if sessions else headers, body).read().decode()
        assert json.dumps(expected) in answer, answer
        self.arguments = [f"-H{name}: {value}" for name, value in headers.items()] + [
            "-HContent-Type: application/json",
            url,
        ]
        self.script = f"local body = [==[{json.dumps(body)}]==]\n"
        self.script += f"local sessions = {{{', '.join(map(json.dumps, sessions))}}}\n{WRK_SCRIPT}"
        self.rates: list[float] = []
        self.slow_microseconds: list[float] = []

    def __call__(self) -> float:
        with tempfile.NamedTemporaryFile("w", suffix=".lua") as script:
            print(self.script, file=script, flush=True)
            report = subprocess.check_output(["wrk", "-t1", "-c32", "-d2s", "-s", script.name, *self.arguments], text=True)
        assert "Non-2xx" not in report and "Socket errors" not in report, report
        self.rates.append(float(re.findall(r"Requests/sec:\s+([\d.]+)", report)[0]))
        self.slow_microseconds.append(float(re.findall(r"p99\s+([\d.]+)", report)[0]))
        return self.rates[-1]

    def __str__(self) -> str:
        rate, slow = statistics.median(self.rates), statistics.median(self.slow_microseconds)
        return f"{rate:.0f} a second, 99th percentile {slow / 1000:.1f} ms"


def compare(what: str, ours: Load, others: dict[str, Load], count: int = 9) -> None:
    for (name, other), ratio in zip(others.items(), ratios(ours, *others.values(), count=count), strict=True):
        print(f"{what}: {ratio:.2f}x {name} ({ours}; against {other})")


def swaig_load(server: Server, has_document: bool = True) -> Load:
    login, query = {"Authorization": "Basic dXNlcjpwYXNz"}, ""
    if has_document:
        document = urllib.request.urlopen(urllib.request.Request(f"{server.url}/?call_id=c", headers=login)).read().decode()
        query = re.findall(r'/swaig/(\?__token=[^"]+)', document)[0]
    argument = {"parsed": [ARGUMENTS], "raw": json.dumps(ARGUMENTS)}
    return Load(
        f"{server.url}/swaig/{query}", login, {"function": "add", "call_id": "c", "argument": argument, "global_data": {}}
    )


def call_of(tool: str) -> dict[str, Any]:
    return {**MCP_CALL, "params": {"name": tool, "arguments": ARGUMENTS, "_meta": META}}


def mcp_load(server: Server, body: dict[str, Any], expected: str = RESULT) -> Load:
    headers = {**MCP_HEADERS, "MCP-Protocol-Version": "2026-07-28", "Mcp-Method": body["method"]}
    if "name" in body["params"]:
        headers["Mcp-Name"] = body["params"]["name"]
    return Load(f"{server.url}/mcp", headers, body, expected)


def open_session(server: Server) -> str:
    with post(f"{server.url}/mcp", MCP_HEADERS, HANDSHAKE[0]) as answer:
        answer.read()
        session = answer.headers["Mcp-Session-Id"]
    post(f"{server.url}/mcp", {**MCP_HEADERS, "Mcp-Session-Id": session}, HANDSHAKE[1]).read()
    return session


def session_load(server: Server, body: dict[str, Any], expected: str = RESULT) -> Load:
    """The same request in 2025-11-25, spread over 32 sessions."""
    params = {key: value for key, value in body["params"].items() if key != "_meta"}
    headers, sessions = {**MCP_HEADERS, "MCP-Protocol-Version": "2025-11-25"}, [open_session(server) for _ in range(32)]
    return Load(f"{server.url}/mcp", headers, {**body, "params": params}, expected, sessions)


def bytes_of_idle_session(server: Server, sessions: int = 1000) -> float:
    """How much the process grows for each session of 2025-11-25 that is opened and then left."""

    def open_sessions() -> int:
        for _ in range(sessions):
            open_session(server)
        return server.resident_bytes()

    warm = open_sessions()
    return (open_sessions() - warm) / sessions


def stdio_rate(command: str, has_handshake: bool, calls: int = 30_000, window: int = 64) -> float:
    """Keeps `window` calls under way."""
    with subprocess.Popen([SERVER, command], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as server:
        assert server.stdin and server.stdout
        watchdog = threading.Timer(120, server.kill)
        watchdog.start()
        call = {**MCP_CALL, "params": {"name": "add", "arguments": ARGUMENTS}} if has_handshake else MCP_CALL
        if has_handshake:
            server.stdin.write("".join(json.dumps(message) + "\n" for message in HANDSHAKE).encode())
            server.stdout.readline()
        lines = [(json.dumps({**call, "id": n + 1}) + "\n").encode() for n in range(calls)]
        started, sent, answers = time.perf_counter(), 0, []
        answered = 0
        while answered < calls:
            server.stdin.write(b"".join(lines[sent : answered + window]))
            sent = answered + window
            answers.append(server.stdout.read(1 << 16))
            assert answers[-1], "the server has ended"
            answered += answers[-1].count(b"\n")
        elapsed = time.perf_counter() - started
        watchdog.cancel()
        assert b"".join(answers).count(json.dumps(RESULT).encode()) == calls
        return calls / elapsed


def first_answer_seconds(*command: str) -> float:
    """From the start of a process to its answer to a call on stdio, with no handshake."""
    started = time.perf_counter()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        assert server.stdin and server.stdout
        server.stdin.write(json.dumps(MCP_CALL).encode() + b"\n")
        server.stdin.flush()
        answer = server.stdout.readline().decode()
        elapsed = time.perf_counter() - started
        server.kill()
    assert json.dumps(RESULT) in answer, answer
    return elapsed


def prepare() -> None:
    cargo("build", "--features", "servers", "--bin", "server")
    subprocess.run([sys.executable, "-m", "venv", TARGET / "ci-tools/python"], check=True)
    subprocess.run([PYTHON, "-m", "pip", "install", "--quiet", "--requirement", PEERS / "requirements.txt"], check=True)


def swaig() -> None:
    prepare()
    with (
        listening(SERVER, "serve", "--port") as ours,
        listening(SERVER, "bare") as bare,
        listening(PYTHON, str(PEERS / "signalwire_agent.py")) as theirs,
    ):
        others = {"SignalWire's Python SDK": swaig_load(theirs), "a bare axum handler": swaig_load(bare, has_document=False)}
        compare("SWAIG", swaig_load(ours), others)


def mcp() -> None:
    prepare()
    with listening(SERVER, "serve", "--port") as ours, listening(SERVER, "rmcp") as rmcp:
        for version, load, tool in [
            ("2026-07-28", mcp_load, "add"),
            ("2026-07-28", mcp_load, "add_plain"),
            ("2025-11-25", session_load, "add"),
            ("2025-11-25", session_load, "add_plain"),
            ("2025-11-25", session_load, "add_in_context"),
        ]:
            compare(f"`{tool}` in {version} over HTTP", load(ours, call_of(tool)), {"rmcp": load(rmcp, call_of(tool))})
    with listening(SERVER, "serve", "--port") as ours, listening(SERVER, "rmcp") as rmcp:
        held = [bytes_of_idle_session(server) for server in (ours, rmcp)]
        print(f"an idle MCP session: {held[0]:.0f} bytes, against {held[1]:.0f} on rmcp")
    with listening(SERVER, "serve", "--port", tools=1000) as ours, listening(SERVER, "rmcp", tools=1000) as rmcp:
        for version, load in [("2026-07-28", mcp_load), ("2025-11-25", session_load)]:
            lists = [load(server, MCP_LIST, "tool_999") for server in (ours, rmcp)]
            compare(f"a list of 1,000 tools in {version}", lists[0], {"rmcp": lists[1]}, count=5)
    for version, has_handshake in [("2026-07-28", False), ("2025-11-25", True)]:
        [ratio] = ratios(*(partial(stdio_rate, command, has_handshake) for command in ("mcp", "rmcp-stdio")))
        print(f"MCP {version} on stdio: {ratio:.2f}x rmcp")


def peers() -> None:
    """Compares four SDKs on one call of 2026-07-28, and draws docs/performance.svg."""
    prepare()
    subprocess.run(["npm", "ci", "--silent", "--no-audit", "--no-fund"], cwd=PEERS, check=True)
    fastmcp, typescript = [PYTHON, str(PEERS / "fastmcp_server.py")], ["node", str(PEERS / "typescript_server.ts")]
    # Each has a command for HTTP, and one for stdio.
    commands = {
        "skillbase": ([SERVER, "serve", "--port"], [SERVER, "mcp"]),
        "rmcp": ([SERVER, "rmcp"], [SERVER, "rmcp-stdio"]),
        "TypeScript SDK": (typescript, typescript),
        "FastMCP": (fastmcp, fastmcp),
    }
    with ExitStack() as stack:
        running = {name: stack.enter_context(listening(*http)) for name, (http, _) in commands.items()}
        loads = {name: mcp_load(server, MCP_CALL) for name, server in running.items()}
        compare("MCP over HTTP", loads["skillbase"], {name: loads[name] for name in list(loads)[1:]})
        memory = {name: server.resident_bytes() / 1e6 for name, server in running.items()}
    starts = [{name: first_answer_seconds(*stdio) for name, (_, stdio) in commands.items()} for _ in range(15)]
    figures = {
        "Calls a second (more is better)": {name: statistics.median(load.rates) for name, load in loads.items()},
        "Start to first answer, ms": {name: 1000 * statistics.median(row[name] for row in starts) for name in commands},
        "Memory after the load, MB": memory,
    }
    print(json.dumps(figures, indent=2))
    plot = [PYTHON, str(PEERS / "plot.py"), str(HERE.parent / "docs/performance.svg")]
    subprocess.run(plot, input=json.dumps(figures), text=True, check=True)
