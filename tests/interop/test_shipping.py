"""Bundles with the official tool, settings that are typed in, and the end of a server under a real client."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pexpect
import pytest
from clients import VERSIONS
from mcp import Client, StdioServerParameters
from programs import BUILT, output, wait_until
from stress import HELLO, Program, Server, Session, Stdio, next_message, text

SHOP = str(BUILT / "shop")
# With this deadline, a shutdown that waited for it would outlast each test.
PATIENT = {"S_DEADLINE_MS": 600_000}
STUBBORN = """
import json, os, signal, sys, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
open(sys.argv[1], "w").write(str(os.getpid()))
for line in sys.stdin:
    request = json.loads(line)
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": {"name": "s", "version": "1"}}
    answer = {"result": hello} if request["method"] == "initialize" else {"error": {"code": -32601, "message": "no"}}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
time.sleep(120)
"""


@pytest.mark.anyio
async def test_the_official_tool_takes_a_bundle_whose_program_starts(tmp_path):
    # Without its symbols the program is a fifth of the size.
    program, bundle, folder = tmp_path / "shop", tmp_path / "shop.mcpb", tmp_path / "unpacked"
    output("strip", "-o", str(program), SHOP)
    output(str(program), "bundle", "--for", "mcpb", "--author", "The shop", str(bundle))
    output("node_modules/.bin/mcpb", "unpack", str(bundle), str(folder))
    output("node_modules/.bin/mcpb", "validate", str(folder / "manifest.json"))
    manifest = json.loads((folder / "manifest.json").read_text())
    fields = {key: (field["type"], field["required"], field["sensitive"]) for key, field in manifest["user_config"].items()}
    assert fields == {
        "shop_key": ("string", True, True),
        "shop_town": ("string", True, False),
        "shop_data_dir": ("directory", False, False),
        "shop_rows": ("number", False, False),
    }
    given = json.dumps({"shop_key": "12345", "shop_town": "Ghent"})
    launch = json.loads(output("node", "bundle_launch.js", str(folder), given))
    for mode in VERSIONS:
        async with Client(StdioServerParameters(**launch), mode=mode) as client:
            settings = json.loads((await client.call_tool("settings", {})).content[0].text)
            assert settings == {"key": 5, "town": "Ghent", "data_dir": None, "rows": 10, "motto": ""}
    shutil.rmtree(folder)


def test_install_asks_for_what_is_missing_and_does_not_show_a_secret(tmp_path):
    typing = pexpect.spawn(SHOP, ["install", "cursor"], env={"HOME": str(tmp_path)}, encoding="utf-8")
    typing.expect_exact("(not shown)")
    typing.waitnoecho()
    typing.sendline("PRIVATE-typed")
    typing.expect_exact("(SHOP_TOWN)")
    assert "PRIVATE" not in typing.before
    typing.sendline("Ghent")
    typing.expect("Installed")
    entry = json.loads((tmp_path / ".cursor/mcp.json").read_text())["mcpServers"]["corner-shop"]
    assert entry["env"] == {"SHOP_KEY": "PRIVATE-typed", "SHOP_TOWN": "Ghent"}
    assert entry["args"] == ["--set-from=shop.town=SHOP_TOWN", "mcp"]


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_on_stdio_waits_for_no_question_and_no_call_that_can_be_stopped(stack, sent):
    client = Stdio(stack, **PATIENT)
    client.begin("nap", millis=50_000)
    client.begin("pay", amount=5)
    assert client.receive()["method"] == "elicitation/create"
    client.process.send_signal(sent)
    assert client.process.wait(20) == 0
    assert "cleanup" in client.journal()


def test_a_signal_on_stdio_lets_a_call_that_cannot_be_stopped_answer(stack):
    client = Stdio(stack, **PATIENT)
    client.begin("wipe", millis=400)
    wait_until(client.journal)
    client.process.send_signal(signal.SIGINT)
    assert text(client.receive()) == "1"


def test_a_signal_on_stdio_does_not_wait_for_a_client_that_has_stopped_reading(stack):
    client = Stdio(stack, **PATIENT)
    client.may_read.clear()
    for _ in range(8):
        client.begin("big", bytes=500_000)
    client.begin("charge", millis=60_000)
    wait_until(client.journal)
    client.process.send_signal(signal.SIGINT)
    assert client.process.wait(20) == 0
    assert "cleanup" in client.journal()


def test_serve_waits_for_no_question_and_no_half_request(stack):
    server = Server(stack, **PATIENT)
    head = b"POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer token-of-owner\r\n"
    for half in [head, head + b"Content-Length: 100\r\n\r\n{"]:
        stack.enter_context(socket.create_connection(("127.0.0.1", server.port))).sendall(half)
    asked = Session(server).begin("pay", amount=5).getresponse()
    assert next_message(asked)["method"] == "elicitation/create"
    server.process.terminate()
    assert server.process.wait(20) == 0


def test_nohup_keeps_a_server_running(stack):
    before = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    stack.callback(signal.signal, signal.SIGHUP, before)
    server = Server(stack)
    server.process.send_signal(signal.SIGHUP)
    assert server.call("nap", millis=500) == "woke"
    assert server.status("/ready") == 200


def test_a_killed_server_leaves_no_orphan(stack, tmp_path):
    gateway = {"command": sys.executable, "args": ["-c", STUBBORN, str(tmp_path / "pid")]}
    (tmp_path / "a.json").write_text(json.dumps({"skills": [{"name": "mcp_gateway", "config": gateway}]}))
    program = Program(
        stack, ["--config", str(tmp_path / "a.json"), "mcp"], {}, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )
    hello = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": HELLO}
    os.write(program.process.stdin.fileno(), json.dumps(hello).encode() + b"\n")
    assert "result" in json.loads(program.process.stdout.readline())
    command_line = Path(f"/proc/{(tmp_path / 'pid').read_text()}/cmdline")

    def is_running():
        try:
            return bool(command_line.read_bytes())
        except OSError:
            return False

    assert is_running()
    program.process.kill()
    wait_until(lambda: not is_running(), 30)
