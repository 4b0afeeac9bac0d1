"""`moorline mcp`: the stdio server."""

import sys

from moorline.ports.mcp.handshake import Opening


def serve() -> None:
    if pending := Opening(sys.stdin.buffer, sys.stdout.buffer).until_the_sdk_is_needed():
        from moorline.ports.mcp import server

        server.run(pending)
