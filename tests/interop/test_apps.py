"""An MCP App in Chromium, through the official host bridge."""

import asyncio
import shutil

import pytest
from clients import VERSIONS, connected, every_way
from mcp import MCPError
from programs import BUILT, output

SALES = str(BUILT / "sales")


@pytest.mark.parametrize("mode", VERSIONS)
def test_a_click_in_the_chart_calls_a_tool_and_a_users_text_stays_text(mode, tmp_path):
    chromium = shutil.which("chromium")
    assert chromium
    assert output("node", "app_client.js", SALES, mode, chromium, str(tmp_path)).strip() == VERSIONS[mode]


@every_way
def test_a_client_without_apps_gets_the_result_and_not_the_pages_own_tool(way):
    async def use():
        async with connected(SALES, way) as client:
            assert [tool.name for tool in (await client.list_tools()).tools] == ["show_sales"]
            result = await client.call_tool("show_sales", {})
            assert [block.text for block in result.content] == ["Harbour: 2100\nStation: 3390\nOld town: 1830"]
            assert result.structured_content["title"] == "Loaves sold"
            with pytest.raises(MCPError, match="There is no tool `by_quarter`"):
                await client.call_tool("by_quarter", {"shop": "Station"})

    asyncio.run(use())
