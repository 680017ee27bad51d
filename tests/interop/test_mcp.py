"""The official MCP clients, and the official conformance suite."""

import asyncio
import json
import os
import pty
import subprocess

import pytest
from clients import VERSIONS, connected, every_way
from mcp import Client, MCPError, StdioServerParameters, types
from programs import BUILT, PROBE, SHOWCASE, TOKEN, output, started
from stress import HELLO, Server, next_message


@every_way
def test_python_lists_and_calls(way):
    async def talk():
        async with connected(PROBE, way) as client:
            assert client.instructions == "You help with checks."
            assert (await client.list_tools()).tools[1].annotations.read_only_hint
            assert (await client.call_tool("search", {"query": "é", "limit": "5"})).structured_content["limit"] == 5
            for tool, says in [("search", "query"), ("explode", "internal"), ("stall", "timed out"), ("refuse", "shelf")]:
                result = await client.call_tool(tool, {})
                assert result.is_error and says in result.content[0].text
            with pytest.raises(MCPError, match="did you mean `search`"):
                await client.call_tool("serch", {})

    asyncio.run(talk())


@every_way
@pytest.mark.parametrize("action", ["accept", "decline", None])
def test_approval_by_elicitation(way, action):
    async def answer(_context, question):
        assert '`shred` with {"page":7}' in question.message
        return types.ElicitResult(action=action, content={"approve": True} if action == "accept" else None)

    async def talk():
        async with connected(SHOWCASE, way, elicitation_callback=answer if action else None) as client:
            try:
                return (await client.call_tool("shred", {"page": "7"})).content[0].text
            except MCPError as error:
                assert (way[1], action, error.code) == ("auto", None, -32021)
                return str(error)

    assert {"accept": "is gone", "decline": "did not approve", None: "cannot ask"}[action] in asyncio.run(talk())


@pytest.mark.parametrize("way", [("stdio", "legacy"), ("http", "legacy")], ids="-".join)
def test_a_conversation_with_stray_output_cancellation_and_rising_access(way):
    async def talk():
        heard, began = [], asyncio.Event()

        async def hear(message):
            heard.append(message)

        async def progress(*_):
            began.set()

        async with connected(SHOWCASE, way, message_handler=hear) as client:
            assert (await client.call_tool("bump", {})).structured_content == {"count": 1}
            lingering = asyncio.create_task(client.call_tool("linger", {"millis": 20000}, progress_callback=progress))
            await asyncio.wait_for(began.wait(), 20)
            lingering.cancel()
            async with asyncio.timeout(10):
                while (await client.call_tool("bump", {})).structured_content["count"] < 100:
                    await asyncio.sleep(0.05)

            for offered in (False, True):
                assert ("audit" in [tool.name for tool in (await client.list_tools()).tools]) == offered
                await client.call_tool("promote", {})
            async with asyncio.timeout(10):
                while not any(isinstance(m, types.ToolListChangedNotification) for m in heard):
                    await asyncio.sleep(0.05)
        assert not [message for message in heard if isinstance(message, Exception)]

    asyncio.run(talk())


@pytest.mark.parametrize("mode", VERSIONS)
def test_typescript_lists_and_calls(mode):
    with started(PROBE) as (_, address):
        printed = output("node", "typescript_client.js", PROBE, f"http://{address}/mcp", TOKEN, mode)
    assert printed.split() == [VERSIONS[mode]] * 2


@pytest.mark.parametrize(("version", "required"), [("2025-11-25", 30), ("2026-07-28", 37)])
def test_conformance(version, required):
    with started(SHOWCASE, "--no-auth") as (_, address):
        report = output(
            "node_modules/.bin/conformance", "server", "--url", f"http://{address}/mcp", "--requirements", version
        )
    scored, unscored = report.split("=== SUMMARY ===")[1].split("Not scored")
    results = [
        line[0] for line in scored.splitlines() if line[:1] in ("✓", "✗") and f" {line[2:].split(':')[0]} (" not in unscored
    ]
    assert results == ["✓"] * required


@pytest.mark.parametrize("scenario", ["sep-2640-skills-enumeration", "sep-2640-skills-manifest"])
def test_conformance_of_the_skills_extension(scenario):
    with started(SHOWCASE, "--no-auth") as (_, address):
        report = output("node_modules/.bin/conformance", "server", "--url", f"http://{address}/mcp", "--scenario", scenario)
    assert ", 0 failed" in report


@pytest.mark.filterwarnings("ignore:.*deprecated")
def test_log_messages_keep_to_the_level_that_the_client_set():
    async def talk():
        heard = []

        async def hear(message):
            heard.append(message.data)

        async with connected(SHOWCASE, ("stdio", "legacy"), logging_callback=hear) as client:
            for level in (None, "error", "info"):
                if level:
                    await client.set_logging_level(level)
                await client.call_tool("test_logging_tool", {})
            async with asyncio.timeout(10):
                while not heard:
                    await asyncio.sleep(0.02)
        assert heard == ["Logged."]

    asyncio.run(talk())


def test_a_question_is_withdrawn_when_its_call_is_cancelled():
    async def talk():
        server = await asyncio.create_subprocess_exec(
            SHOWCASE, "mcp", stdin=asyncio.subprocess.PIPE, stdout=asyncio.subprocess.PIPE
        )

        def send(**message):
            server.stdin.write(json.dumps({"jsonrpc": "2.0"} | message).encode() + b"\n")

        async def until(method):
            while (message := json.loads(await server.stdout.readline())).get("method") != method:
                pass
            return message

        try:
            send(id=1, method="initialize", params=HELLO | {"capabilities": {"elicitation": {}}})
            send(method="notifications/initialized")
            send(id=2, method="tools/call", params={"name": "shred", "arguments": {"page": 7}})
            question = await until("elicitation/create")
            send(method="notifications/cancelled", params={"requestId": 2})
            assert (await until("notifications/cancelled"))["params"]["requestId"] == question["id"]
        finally:
            server.kill()
            await server.wait()

    asyncio.run(asyncio.wait_for(talk(), 20))


BATCH = [
    {"jsonrpc": "2.0", "method": "notifications/initialized"},
    {"jsonrpc": "2.0", "id": "a", "method": "ping"},
    {"jsonrpc": "2.0", "id": "b", "method": "tools/call", "params": {"name": "nothing"}},
    7,
]


@pytest.mark.parametrize("version", ["2025-03-26", "2025-11-25"])
def test_only_the_version_that_has_batches_takes_one(stack, version):
    hello = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": HELLO | {"protocolVersion": version}}
    lines = output(PROBE, "mcp", given=f"{json.dumps(hello)}\n{json.dumps(BATCH)}\n").splitlines()
    on_stdio = next(json.loads(line) for line in lines if "serverInfo" not in line)
    server, headers = Server(stack), {"Authorization": "Bearer token-of-owner"}
    headers["Mcp-Session-Id"] = server.send("POST", "/mcp", hello, headers).getresponse().headers["Mcp-Session-Id"]
    response = server.send("POST", "/mcp", BATCH, headers).getresponse()
    if version != "2025-03-26":
        assert "by itself" in on_stdio["error"]["message"] and response.status == 400
        return
    for answers in (on_stdio, [next_message(response) for _ in range(3)]):
        assert {answer["id"]: "result" in answer for answer in answers} == {"a": True, "b": False, None: False}


@pytest.mark.parametrize(("typed", "says"), [("perhaps\ny\n", "copy true"), ("\x04", "declined")])
def test_a_person_is_asked_at_a_terminal(typed, says):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, typed.encode())
    command = [BUILT / "questions", "call", "drop_table", "--table", "orders"]
    done = subprocess.run(command, stdin=terminal, capture_output=True, text=True, timeout=30, check=False)
    os.close(keyboard)
    os.close(terminal)
    assert "Keep a copy of orders?" in done.stderr and says in done.stdout + done.stderr
    assert ("expected true or false" in done.stderr) == ("perhaps" in typed)


def test_python_searches_and_reads_a_cut_result_to_its_end():
    async def talk():
        server = StdioServerParameters(command=PROBE, args=["--search", "--max-result-bytes", "1000", "mcp"])
        async with Client(server) as client:
            assert [tool.name for tool in (await client.list_tools()).tools] == ["search_tools", "call_tool"]
            assert (await client.call_tool("call_tool", {"name": "serch"})).is_error
            result = await client.call_tool("call_tool", {"name": "search", "arguments": {"query": "é" * 2000}})
            notes = {"_skillbase_notes": [result.content[-1].text]}
            assert json.loads(result.content[0].text) | notes == result.structured_content
            query = result.structured_content["query"]
            while "It is the last" not in (note := result.content[-1].text):
                result = await client.call_tool("read_result_page", json.loads(note[note.index("{") : -2]))
                query += result.content[0].text
            assert query == "é" * 2000

    asyncio.run(talk())
