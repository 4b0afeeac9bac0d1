"""This package is the MCP server, which speaks on standard input and output."""

import sys

from moorline.ports.mcp import one_version
from moorline.ports.mcp.handshake import Opening


def serve() -> None:
    one_version.keep()
    if pending := Opening(sys.stdin.buffer, sys.stdout.buffer).until_the_sdk_is_needed():
        from moorline.ports.mcp import server

        server.run(pending)
