"""This module defines `moorline mcp`."""

import contextlib
import os

from moorline.operations import known_hosts
from moorline.ports.cli.shared import command, folder
from moorline.ports.mcp import serve


@command("mcp")
def mcp() -> None:
    """Serve the MCP tools on standard input and output."""
    if folder() != os.curdir:
        os.environ[known_hosts.PROJECT_VARIABLE] = os.path.abspath(folder())
    with contextlib.chdir(folder()):
        serve()
