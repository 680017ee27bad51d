"""Our skills, as the reference validator, Microsoft's framework and the MCP skills extension read them."""

import asyncio
import json
import subprocess
from pathlib import Path

import pytest
import skills_ref
from agent_framework import FileSkillsSource, MCPSkillsSource, SkillsSourceContext
from mcp.extensions.skills.client import SkillsClientExtension
from programs import BUILT, PROBE, SHOWCASE, output
from test_mcp import VERSIONS, connected

NAMES = ["conformance", "corpus", "front-office"]
DESCRIPTION = 'Runs an office: "quoted", back\\slashed, # hashed --- and {braced}, in é and 語.'


def export(folder, *command):
    return [Path(line) for line in output(*command, "export", str(folder)).splitlines()]


async def read_by_microsoft(source):
    skills = {skill.frontmatter.name: skill for skill in await source.get_skills(SkillsSourceContext(agent=None))}
    office = skills["front-office"]
    assert sorted(skills) == NAMES and office.frontmatter.description == DESCRIPTION
    assert "Ask before shredding." in await office.get_content()
    assert "Be kind." in await (await office.get_resource("references/rules.md")).read()
    assert await office.get_resource("absent.md") is None


@pytest.mark.parametrize("command", [[SHOWCASE], [PROBE, "--skills", "../data/skill-files"]])
def test_the_validator_accepts_every_export(tmp_path, command):
    folders = export(tmp_path, *command)
    assert len(folders) >= 3 and [skills_ref.validate(folder) for folder in folders] == [[]] * len(folders)


def test_an_export_is_read_whole_and_its_instructions_work(tmp_path):
    export(tmp_path, SHOWCASE)
    assert skills_ref.read_properties(tmp_path / "front-office").description == DESCRIPTION
    asyncio.run(read_by_microsoft(FileSkillsSource(str(tmp_path))))
    example = (tmp_path / "corpus/SKILL.md").read_text().split("```sh\n")[1].split("```")[0]
    script = example.replace("TOOL", "anything").replace('"param"', '"value"')
    done = subprocess.run(["/bin/sh", "-c", script], env={"PATH": str(BUILT)}, capture_output=True, check=True)
    assert json.loads(done.stdout) == {"value": "value"}


@pytest.mark.parametrize("mode", VERSIONS)
def test_both_dialects_over_mcp(mode):
    async def talk():
        extension = SkillsClientExtension()
        async with connected(SHOWCASE, ("stdio", mode), extensions=[extension]) as client:
            await read_by_microsoft(MCPSkillsSource(client))
            reader = extension.bind(client)
            skills = {skill.name: skill for skill in (await reader.list_skills()).skills}
            assert sorted(skills) == NAMES
            office = (await reader.get_skill(skills["front-office"].uri)).skill
            assert "Ask before shredding." in (await reader.read_file(office, "SKILL.md")).text
            assert "Be kind." in (await reader.read_file(office, "references/rules.md")).text
            await reader.read_file(skills["conformance"], "static.png")

    asyncio.run(talk())
