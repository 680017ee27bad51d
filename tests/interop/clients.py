"""The official Python client, over each transport and in each protocol version."""

from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from typing import Any

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from programs import TOKEN, started

VERSIONS = {"legacy": "2025-11-25", "auto": "2026-07-28"}
every_way = pytest.mark.parametrize("way", [(t, mode) for t in ("stdio", "http") for mode in VERSIONS], ids="-".join)


def over_http(address: str) -> Any:
    http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {TOKEN}"}, trust_env=False, timeout=30)
    return streamable_http_client(f"http://{address}/mcp", http_client=http)


@asynccontextmanager
async def connected(program: str | list[str], way: tuple[str, str], **options: Any) -> AsyncIterator[Client]:
    transport, mode = way
    command, *arguments = [program] if isinstance(program, str) else program
    with ExitStack() as stack:
        server = StdioServerParameters(command=command, args=[*arguments, "mcp"])
        if transport == "http":
            server = over_http(stack.enter_context(started(program))[1])
        async with Client(server, mode=mode, read_timeout_seconds=30, cache=None, **options) as client:
            assert client.protocol_version == VERSIONS[mode]
            yield client
