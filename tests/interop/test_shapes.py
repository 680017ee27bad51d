"""Large results, links, roots and patterns, with the official clients."""

import asyncio
import json
import random

import pytest
from clients import VERSIONS, connected, every_way
from mcp import MCPError, types
from programs import BUILT, output

SHAPES = str(BUILT / "shapes")
USUAL = [r"^[A-Z]{2}-\d{4,}$", r"^(?!\.)[\w.+-]+@[a-z\-]+\.\p{L}{2,6}?$", r"^(?:\+|00)[^\s\]]*\b", r"\x41\u00e9|\/"]
FOREIGN = [r"(?i)^\s*create table", r"(?P<year>\d+)", r"\A\w+\z", r"[[:alpha:]]", r"[\w-.]", r"a\-b", r"\x{41}", r"\p{Han}"]
PIECES = [*r"a z - , 1 2 ( ) (?: (?= (?<! (?i) [ [^ ] { } {2} {2,1} * + ? ^ $ | \ \d \b \- \x4 \u00e9 \p{L} \n".split()]


@pytest.mark.parametrize("mode", VERSIONS)
def test_the_typescript_client_keeps_its_connection_and_compiles_every_pattern(mode, tmp_path):
    seeded = random.Random(mode)
    made = ["".join(seeded.choices(PIECES, k=seeded.randint(1, 6))) for _ in range(3000)]
    (tmp_path / "patterns").write_text("\n".join([*USUAL, *FOREIGN, *made]))
    published = json.loads(output("node", "shapes_client.js", SHAPES, mode, str(tmp_path / "patterns")))
    assert set(USUAL) <= set(published)
    assert len(published) > 300


@every_way
def test_links_icons_and_roots_reach_the_python_client(way):
    asked = []

    async def roots(context):
        asked.append(context)
        return types.ListRootsResult(roots=[types.Root(uri="file:///srv/my%20notes", name="Notes")])

    async def use():
        async with connected(SHAPES, way, list_roots_callback=roots) as client:
            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            assert tools["link"].icons[0].src == "https://example.com/link.png"
            [link] = (await client.call_tool("link", {})).content
            assert (link.type, link.name) == ("resource_link", "Three letters")
            assert (await client.read_resource(link.uri)).contents[0].text == "xxx"
            assert (await client.call_tool("roots", {})).content[0].text == 'Some("/srv/my notes") Some("Notes") 1'
            assert len(asked) == 1

    asyncio.run(use())


@every_way
def test_a_large_result_does_not_end_the_python_clients_session(way):
    async def use():
        async with connected(SHAPES, way) as client:
            await client.list_tools()
            large = client.call_tool("text", {"bytes": 3 << 20})
            if way == ("http", "legacy"):
                with pytest.raises(MCPError, match="exceeded the 1048576 byte limit"):
                    await large
            else:
                assert len((await large).content[0].text) == 3 << 20
            assert (await client.call_tool("text", {"bytes": 1})).content[0].text == "x"

    asyncio.run(use())
