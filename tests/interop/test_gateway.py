"""The `mcp_gateway` skill, against the official example server."""

import asyncio
import json
import os
import socket
import subprocess

import pytest
from clients import VERSIONS, connected
from mcp import Client, StdioServerParameters, types
from programs import HERE, PROBE, TOKEN, output, started

SERVER = str(HERE / "node_modules/@modelcontextprotocol/server-everything/dist/index.js")


@pytest.fixture(params=["stdio", "http"])
def server(request):
    if request.param == "stdio":
        yield {"command": "node", "args": [SERVER, "stdio"], "env": {"GIVEN": "to the server"}}
        return
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    env = {**os.environ, "PORT": str(port)}
    with subprocess.Popen(
        ["node", SERVER, "streamableHttp"], env=env, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as node:
        try:
            next(line for line in node.stderr if b"listening" in line)
            yield {"gateway_url": f"http://127.0.0.1:{port}/mcp"}
        finally:
            node.kill()


def agent(tmp_path, config):
    file = tmp_path / "agent.json"
    file.write_text(json.dumps({"skills": [{"name": "mcp_gateway", "config": {**config, "tool_prefix": "far"}}]}))
    return [PROBE, "--config", str(file)]


def test_its_tools_are_listed_checked_and_called(tmp_path, server):
    command = agent(tmp_path, server)
    functions = [entry["function"] for entry in json.loads(output(*command, "schema", "--for", "swaig"))]
    assert {"far_echo", "far_get_sum"} <= set(functions)
    assert "42" in output(*command, "call", "far_get_sum", '{"a": "40", "b": 2}')
    assert json.loads(output(*command, "call", "--json", "far_get_tiny_image"))["media"][0]["mime"] == "image/png"
    if "command" in server:
        variables = json.loads(output("env", "KEPT=from the server", *command, "call", "far_get_env"))
        assert variables["GIVEN"] == "to the server" and "KEPT" not in variables


def test_a_bearer_token_is_sent(tmp_path):
    with started(PROBE) as (_, address):
        command = agent(tmp_path, {"gateway_url": f"http://{address}/mcp", "auth_token": TOKEN})
        assert output(*command, "call", "far_get_weather", "--location", "Oslo") == "Asked about Oslo.\n"


async def survey(client, name):
    """All that a client can learn of the server, where `name` spells its tools and prompts."""
    progress = []

    async def note(done, total, _message):
        progress.append((done, total))

    async def call(tool, arguments):
        return await client.call_tool(name(tool), arguments, progress_callback=note)

    tools = {tool.name: tool for tool in (await client.list_tools()).tools}
    structured = tools[name("get-structured-content")]
    await call("trigger-long-running-operation", {"duration": 0.6, "steps": 3})
    resources = [one for one in (await client.list_resources()).resources if str(one.uri).startswith("demo:")]
    templates = (await client.list_resource_templates()).resource_templates
    completed = await client.complete(
        types.PromptReference(name=name("completable-prompt")), {"name": "name", "value": ""}, {"department": "Sales"}
    )
    embedding = await client.get_prompt(name("resource-prompt"), {"resourceType": "Text", "resourceId": "3"})
    hints = structured.annotations
    return {
        "tool": (
            structured.title,
            structured.output_schema,
            hints.read_only_hint,
            hints.idempotent_hint,
            hints.open_world_hint,
        ),
        "data": (await call("get-structured-content", {"location": "Chicago"})).structured_content,
        "progress": progress[:2],
        "resources": [(one.uri, one.mime_type, one.description) for one in resources],
        "document": (await client.read_resource(str(resources[0].uri))).contents,
        "templates": [(one.uri_template, one.mime_type) for one in templates],
        "dynamic": [
            type((await client.read_resource(f"demo://resource/dynamic/{kind}/2")).contents[0]) for kind in ("text", "blob")
        ],
        "prompts": [
            (one.title, [(argument.name, argument.required) for argument in one.arguments or []])
            for one in (await client.list_prompts()).prompts
        ],
        "prompt": (await client.get_prompt(name("args-prompt"), {"city": "Oslo"})).messages,
        "embedded": embedding.messages[1].content.resource.uri,
        "completed": completed.completion.values,
        "answered": "Name: Ada" in " ".join(block.text for block in (await call("trigger-elicitation-request", {})).content),
    }


@pytest.mark.parametrize("mode", VERSIONS)
def test_a_client_learns_the_same_through_it_as_from_the_server(tmp_path, server, mode):
    forms = []

    async def answer(_context, question):
        forms.append(question.requested_schema)
        return types.ElicitResult(action="accept", content={"name": "Ada", "titledMultipleSelectEnum": ["fish-2"]})

    async def talk():
        everything = StdioServerParameters(command="node", args=[SERVER, "stdio"])
        async with Client(everything, mode="legacy", elicitation_callback=answer) as client:
            direct = await survey(client, str)
        async with connected(agent(tmp_path, server), ("http", mode), elicitation_callback=answer) as client:
            through = await survey(client, lambda name: "far_" + name.replace("-", "_"))
        if mode == "auto":
            # Under 2026-07-28, our server declares where its own notes go.
            del through["tool"][1]["properties"]["_skillbase_notes"]
        assert through == direct and all(direct.values())
        assert forms[0] == forms[1]

    asyncio.run(talk())


def test_a_question_goes_to_the_call_that_caused_it(tmp_path, server):
    async def answer(_context, _question):
        return types.ElicitResult(action="accept", content={"name": "Ada"})

    async def talk():
        async with connected(agent(tmp_path, server), ("stdio", "auto"), elicitation_callback=answer) as client:
            slow, asking = await asyncio.gather(
                client.call_tool("far_trigger_long_running_operation", {"duration": 1, "steps": 1}),
                client.call_tool("far_trigger_elicitation_request", {}),
            )
        assert "completed" in slow.content[0].text and "Name: Ada" in asking.content[0].text

    asyncio.run(talk())
