"""The tool `add` on SignalWire's Python SDK, with its defaults: `signalwire_agent.py PORT`."""

import json
import sys
from typing import Any

from signalwire import AgentBase, FunctionResult


def add(arguments: dict[str, int], _request: dict[str, Any]) -> FunctionResult:
    return FunctionResult(json.dumps({"sum": arguments["a"] + arguments["b"]}, separators=(",", ":")))


agent = AgentBase(name="bench", host="127.0.0.1", port=int(sys.argv[1]), basic_auth=("user", "pass"))
agent.prompt_add_section("Role", body="You add.")
agent.define_tool("add", "Adds.", {"a": {"type": "integer"}, "b": {"type": "integer"}}, add)
agent.serve()
