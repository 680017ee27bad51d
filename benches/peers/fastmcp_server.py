"""The tool `add` on FastMCP: `fastmcp_server.py PORT` over HTTP, or with no port on stdio."""

import sys

from fastmcp import FastMCP
from pydantic import BaseModel


class Sum(BaseModel):
    sum: int


server = FastMCP("bench")


@server.tool
async def add(a: int, b: int) -> Sum:
    """Adds."""
    return Sum(sum=a + b)


if len(sys.argv) > 1:
    # It is given its fastest form, with JSON answers and no line of log for each request.
    server.run("http", host="127.0.0.1", port=int(sys.argv[1]), json_response=True, log_level="warning", show_banner=False)
else:
    server.run(show_banner=False)
