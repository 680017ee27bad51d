"""The `mcp_gateway` skill, against the official example server."""

import json
import os
import socket
import subprocess

import pytest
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
