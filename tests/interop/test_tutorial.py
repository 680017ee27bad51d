"""Follows docs/tutorial.md as it is written, outside the checkout and with skillbase from a git URL at its last commit."""

import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from clients import VERSIONS, connected
from mcp.types import ElicitResult
from test_chat import model, says  # noqa: F401

ROOT = Path(__file__).resolve().parents[2]
# `.ci/release` names the released page.
PAGE = Path(os.environ.get("SKILLBASE_TUTORIAL", ROOT / "docs/tutorial.md")).read_text()
BLOCKS = re.findall(r"(?:<!-- (write|append) (\S+) -->\n)?```(\w+).*?\n(.*?)```", PAGE, re.S)
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"))
# Without debug information, the dependencies are those that the workspace has built.
ENVIRONMENT = {**os.environ, "CARGO_TARGET_DIR": str(TARGET), "CARGO_PROFILE_DEV_DEBUG": "false", "NO_PROXY": "127.0.0.1"}
TOOL_HOMES = {"CARGO_HOME": ".cargo", "RUSTUP_HOME": ".rustup"}


def run(command, folder):
    words = shlex.split(command.replace("REPOSITORY", ROOT.as_uri()))
    # The page installs the program in a client, which must not be one of whoever runs this.
    tools = {name: os.environ.get(name, str(Path.home() / default)) for name, default in TOOL_HOMES.items()}
    env = {**ENVIRONMENT, **tools, "HOME": str(folder)} if " install " in command else ENVIRONMENT
    return subprocess.run(words, cwd=folder, env=env, input="", text=True, capture_output=True, timeout=1200)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A command with no output on the page, or with `...`, must succeed. Any other must print what the page shows."""
    folder = tmp_path_factory.mktemp("tutorial")
    for action, name, language, text in BLOCKS:
        if action:
            with open(folder / name, action[0]) as file:
                file.write(text)
        for command, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", text, re.M) if language == "console" else []:
            if command.startswith("cd "):
                folder /= command.removeprefix("cd ")
                shutil.copy(ROOT / "Cargo.lock", folder)
                continue
            ran = run(command, folder)
            if shown in ("", "...\n"):
                assert ran.returncode == 0, ran.stderr + ran.stdout
            else:
                assert ran.stdout + ran.stderr == shown, command
    return folder


def test_its_test_is_run(project):
    assert "1 passed" in run("cargo test -q", project).stdout


@pytest.mark.anyio
@pytest.mark.parametrize("mode", VERSIONS)
async def test_an_mcp_client_is_asked_the_question(project, mode):
    async def confirm(_, question):
        assert question.message == "Record 900 euros for laptop?"
        return ElicitResult(action="accept", content=dict.fromkeys(question.requested_schema["properties"], True))

    shown = next((text for *_, language, text in BLOCKS if language == "json"), None)
    [server] = json.loads(shown or (project / ".cursor/mcp.json").read_text())["mcpServers"].values()
    assert server["args"] == ["mcp"]
    program = server["command"].replace("/path/to/expenses/target", str(TARGET))
    async with connected(program, ("stdio", mode), elicitation_callback=confirm) as client:
        added = await client.call_tool("add_expense", {"item": "laptop", "euros": 900})
        # Under 2026-07-28, the result tells the model which conversation to name.
        handle = re.search(r"conversation: (\w+)", str(added.content))
        given = {"conversation": handle[1]} if handle else {}
        assert (await client.call_tool("total", given)).content[0].text == "900 euros"


def test_a_model_calls_the_tool(project, model):  # noqa: F811
    call = {"index": 0, "id": "c", "function": {"name": "add_expense", "arguments": '{"item": "lunch", "euros": 12}'}}
    model.script = [[{"choices": [{"delta": {"tool_calls": [call]}, "finish_reason": "tool_calls"}]}], says("Noted.")]
    command = next(text for *_, text in BLOCKS if " chat --model" in text)
    ran = run(command.replace("http://localhost:11434", model.url), project)
    assert ran.stdout.strip() == "Noted." and "Recorded lunch for 12 euros." in ran.stderr, ran
