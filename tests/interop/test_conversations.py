"""Conversations under MCP 2026-07-28, from the official clients."""

import json
import re

import pytest
from clients import connected
from programs import SHOWCASE, TOKEN, output, started

QUESTIONS = [{"key_name": "name", "question_text": "Your name?"}, {"key_name": "town", "question_text": "Your town?"}]


@pytest.fixture(params=[[], ["--progressive"]], ids=["full", "progressive"])
def program(request, tmp_path):
    config = tmp_path / "agent.json"
    skills = [{"name": "info_gatherer", "config": {"questions": QUESTIONS}}, {"name": "keypad"}]
    config.write_text(json.dumps({"skills": skills}))
    return [SHOWCASE, "--config", str(config), *request.param]


@pytest.mark.anyio
@pytest.mark.parametrize("transport", ["stdio", "http"])
async def test_python(program, transport):
    async with connected(program, (transport, "auto")) as client:

        async def call(skill, tool, given, handle=None):
            if "--progressive" in program:
                assert not (await client.call_tool("load_skill", {"skill_name": skill})).is_error
                tool, given = "run_skill_script", {"skill_name": skill, "script_name": tool, "args": json.dumps(given)}
            return await client.call_tool(tool, {**given, "conversation": handle})

        listed = await client.list_tools()
        handle = re.search(r"conversation: (\w+)", str((await call("front_office", "bump", {})).structured_content))[1]
        assert "Your name" in str(await call("info_gatherer", "start_questions", {}, handle))
        assert "Your town" in str(await call("info_gatherer", "submit_answer", {"answer": "Ada"}, handle))
        assert "Your name" in str(await call("info_gatherer", "start_questions", {}))
        await call("keypad", "unlock", {"pin": "4711"}, handle)
        assert not (await call("front_office", "audit", {}, handle)).is_error
        assert (await call("front_office", "audit", {})).is_error
        assert (await client.list_tools()).tools == listed.tools


def test_typescript(program):
    with started(program) as (_, address):
        printed = output("node", "conversation_client.js", f"http://{address}/mcp", TOKEN, *program)
    assert printed.split() == ["2026-07-28"] * 2
