"""Our skills, as the reference validator, Microsoft's framework and the MCP skills extension read them."""

import asyncio
import json
import re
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


# A loaded skill keeps its own long description and its own keys.
@pytest.mark.parametrize(
    ("command", "kept"),
    [([SHOWCASE], []), ([PROBE, "--skills", "../data/skill-files"], ["Description excee", "Unexpected fields"])],
)
def test_the_validator_faults_an_export_only_for_what_its_author_wrote(tmp_path, command, kept):
    folders = export(tmp_path, *command)
    faults = sorted(fault for folder in folders for fault in skills_ref.validate(folder))
    assert len(folders) >= 3 and [fault[:17] for fault in faults] == kept


def test_microsoft_finds_each_text_resource_and_not_the_record(tmp_path):
    async def read():
        skills = await FileSkillsSource(str(tmp_path)).get_skills(SkillsSourceContext(agent=None))
        office = next(skill for skill in skills if skill.frontmatter.name == "front-office")
        names = re.findall(r'<resource name="([^"]+)"', await office.get_content())
        return {name: await (await office.get_resource(name)).read() for name in names}

    export(tmp_path, SHOWCASE)
    assert asyncio.run(read()) == {
        "hours.json": "[9,17]",
        "references/rules.md": "# Rules\n\nBe kind.\n",
        "site/pages-door.html.txt": "<p>Open</p>",
        "template.txt": "Dear reader,",
    }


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
            # Its opening hours are computed, so no digest of them would stay true.
            assert office.resources == "dynamic"
            assert "Ask before shredding." in (await reader.read_file(office, "SKILL.md", allow_dynamic=True)).text
            assert "Be kind." in (await reader.read_file(office, "references/rules.md", allow_dynamic=True)).text
            # These are checked against their digests.
            assert "Takes awkward types." in (await reader.read_file(skills["corpus"], "SKILL.md")).text
            await reader.read_file(skills["conformance"], "static.png")

    asyncio.run(talk())
