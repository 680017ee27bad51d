#!/usr/bin/env python3
"""Runs the benchmarks: `run.py [calls] [hosts] [search] [knowledge] [chat] [tasks] [rig] [servers] [builds]`, or all.

`servers` needs wrk, and `hosts` needs redis-server.
"""

import json
import os
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from http.client import HTTPResponse
from pathlib import Path
from typing import Any, cast

HERE = Path(__file__).resolve().parent
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", HERE.parent / "target"))
SERVER = str(TARGET / "release/server")
CREDENTIALS = {"SWML_BASIC_AUTH_USER": "user", "SWML_BASIC_AUTH_PASSWORD": "pass", "SKILLBASE_MCP_TOKEN": "token"}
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


def cargo(*arguments: str) -> None:
    subprocess.run(["cargo", *arguments, "--quiet", "--release", "--target-dir", TARGET], cwd=HERE, check=True)


def ratios(ours: Callable[[], float], *others: Callable[[], float], count: int = 9) -> list[float]:
    """The median of ours to each other, over interleaved rounds."""
    rounds = [[measure() for measure in (ours, *others)] for _ in range(count)]
    return [statistics.median(row[0] / row[index + 1] for row in rounds) for index in range(len(others))]


@dataclass
class Server:
    url: str
    pid: int

    def resident_bytes(self) -> int:
        return 1024 * int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(self.pid)]))


@contextmanager
def listening(*command: str, tools: int = 3) -> Iterator[Server]:
    """Starts a server whose last argument is its loopback port."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    quiet, environment = subprocess.DEVNULL, {**os.environ, **CREDENTIALS, "BENCH_TOOLS": str(tools)}
    with subprocess.Popen([*command, str(port)], env=environment, stdout=quiet, stderr=quiet) as server:
        try:
            for _ in range(300):
                with socket.socket() as knock:
                    if knock.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            yield Server(f"http://127.0.0.1:{port}", server.pid)
        finally:
            server.kill()


def post(url: str, headers: dict[str, str], body: Any) -> HTTPResponse:
    request = urllib.request.Request(url, json.dumps(body).encode(), {**headers, "Content-Type": "application/json"})
    return cast(HTTPResponse, urllib.request.urlopen(request))


class Load:
    """One request, which wrk sends for a round each time that this is called. It gives the requests a second."""

    def __init__(self, url: str, headers: dict[str, str], body: Any, expected: str = RESULT) -> None:
        answer = post(url, headers, body).read().decode()
        assert json.dumps(expected) in answer, answer
        self.arguments = [f"-H{name}: {value}" for name, value in headers.items()] + [
            "-HContent-Type: application/json",
            url,
        ]
        self.script = f'wrk.method = "POST"\nwrk.body = [==[{json.dumps(body)}]==]\n'
        self.script += 'done = function(_, latency) print("p99", latency:percentile(99)) end'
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


def mcp_load(server: Server, body: dict[str, Any], expected: str = RESULT) -> Load:
    headers = {**MCP_HEADERS, "MCP-Protocol-Version": "2026-07-28", "Mcp-Method": body["method"], "Mcp-Name": "add"}
    return Load(f"{server.url}/mcp", headers, body, expected)


def bytes_of_idle_session(server: Server, sessions: int = 1000) -> float:
    """How much the process grows for each session of 2025-11-25 that is opened and then left."""

    def open_sessions() -> int:
        for _ in range(sessions):
            with post(f"{server.url}/mcp", MCP_HEADERS, HANDSHAKE[0]) as answer:
                answer.read()
                post(
                    f"{server.url}/mcp", {**MCP_HEADERS, "Mcp-Session-Id": answer.headers["Mcp-Session-Id"]}, HANDSHAKE[1]
                ).read()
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


def servers() -> None:
    cargo("build", "--features", "servers", "--bin", "server")
    python = TARGET / "ci-tools/python"
    subprocess.run([sys.executable, "-m", "venv", python], check=True)
    subprocess.run([python / "bin/pip", "install", "--quiet", "signalwire-sdk==3.7.5"], check=True)
    commands = [[SERVER, "serve", "--port"], [SERVER, "bare"], [SERVER, "rmcp"]]
    with ExitStack() as stack:
        ours, bare, rmcp = (stack.enter_context(listening(*command)) for command in commands)
        theirs = stack.enter_context(listening(str(python / "bin/python"), str(HERE / "signalwire_agent.py")))
        others = {"SignalWire's Python SDK": swaig_load(theirs), "a bare axum handler": swaig_load(bare, has_document=False)}
        compare("SWAIG", swaig_load(ours), others)
        compare("MCP over HTTP", mcp_load(ours, MCP_CALL), {"rmcp": mcp_load(rmcp, MCP_CALL)})
        held = [bytes_of_idle_session(server) for server in (ours, rmcp)]
        print(f"an idle MCP session: {held[0]:.0f} bytes, against {held[1]:.0f} on rmcp")
    with listening(*commands[0], tools=1000) as ours, listening(*commands[2], tools=1000) as rmcp:
        lists = [mcp_load(server, MCP_LIST, "tool_999") for server in (ours, rmcp)]
        compare("tools/list of 1,000 tools", lists[0], {"rmcp": lists[1]}, count=5)
    for version, has_handshake in [("2026-07-28", False), ("2025-11-25", True)]:
        [ratio] = ratios(*(partial(stdio_rate, command, has_handshake) for command in ("mcp", "rmcp-stdio")))
        print(f"MCP {version} on stdio: {ratio:.2f}x rmcp")


def hosts() -> None:
    with listening("redis-server", "--bind", "127.0.0.1", "--save", "", "--port") as redis:
        cargo("build", "--features", "servers", "--bin", "hosts")
        subprocess.run([TARGET / "release/hosts", redis.url.replace("http", "redis")], check=True)


def program(name: str, tools: int, edit: int) -> str:
    """A program whose tools each take three fields."""
    if name == "skillbase":
        tool = (
            '/// Adds.\n#[tool] fn t{0}(&self, a: u32, b: String, c: bool) -> String {{ format!("{{a}}{{b}}{{c}}{1}") }}\n'
        )
        opening = 'use skillbase::prelude::*;\n/// Adds.\n#[skill(name = "s", undocumented_params)]\n'
    else:
        tool = (
            '#[rmcp::tool(description = "Adds.")] fn t{0}(&self, Parameters(A{0} {{ a, b, c }}): Parameters<A{0}>) -> String'
        )
        tool += ' {{ format!("{{a}}{{b}}{{c}}{1}") }}\n'
        derive = "#[derive(serde::Deserialize, schemars::JsonSchema)] struct A{} {{ a: u32, b: String, c: bool }}\n"
        opening = "".join(derive.format(n) for n in range(tools)) + "use rmcp::handler::server::wrapper::Parameters;\n"
        opening += "#[rmcp::tool_handler] impl rmcp::ServerHandler for S {}\n#[rmcp::tool_router]\n"
    body = "".join(tool.format(n, edit if n == 0 else 0) for n in range(tools))
    return f"#![allow(dead_code)]\nstruct S;\n{opening}impl S {{\n{body}}}\nfn main() {{}}\n"


class Project:
    """A program that depends on one contestant."""

    def __init__(self, folder: Path, dependencies: str) -> None:
        self.folder, self.edits = folder, 0
        (folder / "src").mkdir(parents=True)
        (folder / "src/main.rs").touch()
        # Cargo builds a dependency incrementally, which is slower, only if it comes by path.
        profile = '[profile.dev.package."*"]\nincremental = false'
        (folder / "Cargo.toml").write_text(
            f'[package]\nname = "p"\nedition = "2024"\n{profile}\n[dependencies]\n{dependencies}'
        )

    def cargo(self, *arguments: str) -> str:
        own_target = {**os.environ, "CARGO_TARGET_DIR": "target"}
        return subprocess.check_output(["cargo", *arguments, "--quiet"], cwd=self.folder, env=own_target, text=True)

    def crates(self) -> int:
        lines = self.cargo("tree", "-e", "normal", "--prefix", "none").splitlines()
        return len({tuple(line.split()[:2]) for line in lines if not line.startswith(("p ", "skillbase"))})

    def seconds(self, command: str, tools: int) -> float:
        self.edits += 1
        (self.folder / "src/main.rs").write_text(program(self.folder.name, tools, self.edits))
        started = time.perf_counter()
        self.cargo(command)
        return time.perf_counter() - started

    def clean_build(self) -> float:
        self.cargo("clean")
        return self.seconds("build", 1)

    def check(self) -> float:
        return self.seconds("check", 100)


def builds() -> None:
    rmcp = 'rmcp = { version = "3.16", default-features = false, features = ["server", "macros", "transport-io"] }\n'
    with tempfile.TemporaryDirectory() as folder:
        ours = Project(Path(folder, "skillbase"), f'skillbase = {{ path = "{HERE.parent / "skillbase"}" }}')
        theirs = Project(Path(folder, "rmcp"), rmcp + 'serde = { version = "1", features = ["derive"] }\nschemars = "1"')
        print(f"crates: {ours.crates()}, against {theirs.crates()} for rmcp")
        [clean] = ratios(ours.clean_build, theirs.clean_build, count=3)
        [check] = ratios(ours.check, theirs.check)
    print(f"a clean build: {clean:.2f}x rmcp's time; a check of 100 tools: {check:.2f}x")


def calls() -> None:
    cargo("run", "--bin", "calls")
    cargo("run", "--bin", "memory")


def search() -> None:
    cargo("run", "--bin", "search")


def knowledge() -> None:
    cargo("run", "--features", "knowledge", "--bin", "knowledge")


def chat() -> None:
    cargo("run", "--features", "chat", "--bin", "chat")


def tasks() -> None:
    cargo("run", "--features", "tasks", "--bin", "tasks")


def rig() -> None:
    cargo("run", "--features", "rig", "--bin", "rig")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (calls, hosts, search, knowledge, chat, tasks, rig, servers, builds)}
    for name in sys.argv[1:] or parts:
        parts[name]()
