"""`moorline mcp`: the stdio server."""

import sys

from moorline.ports.mcp import handshake


def serve() -> None:
    pending = handshake.open_early(sys.stdin.buffer, sys.stdout.buffer)
    from moorline.ports.mcp import server

    server.run(pending)
