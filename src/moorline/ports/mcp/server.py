"""This module serves the tools through the `mcp` SDK."""

import warnings
from contextlib import suppress
from typing import Any
from urllib.request import url2pathname

import anyio
from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from moorline import __version__
from moorline.operations import known_hosts
from moorline.operations.known_hosts import MCP_CAPABILITIES
from moorline.ports.mcp.calls import Tools
from moorline.ports.mcp.tools import INSTRUCTIONS, TOOLS
from moorline.ports.mcp.wire import Wire

_ROOTS_SECONDS = 5


async def _roots(context: ServerRequestContext[Any]) -> list[str]:
    """Returns the client's root folders, if they are needed. Protocols from 2026 on have none."""
    client = context.session.client_params
    if not client or not client.capabilities.roots or not known_hosts.needs_roots():
        return []
    with anyio.move_on_after(_ROOTS_SECONDS), suppress(MCPError), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that roots are deprecated
        listed = await context.session.list_roots()
        return [url2pathname(root.uri.path or "") for root in listed.roots]
    return []


def build() -> Server[Any]:
    tools = Tools()

    async def list_tools(
        context: ServerRequestContext[Any], parameters: object
    ) -> types.ListToolsResult:
        listed = [types.Tool.model_validate(tool) for tool in TOOLS.listing()]
        return types.ListToolsResult(tools=listed)

    async def call_tool(
        context: ServerRequestContext[Any], call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        client = context.session.client_params
        name = client.client_info.name if client and client.client_info else ""
        meta = {**(context.meta or {}), known_hosts.ROOTS_META: await _roots(context)}
        arguments = (call.name, call.arguments or {}, name, meta)
        text, failed = await anyio.to_thread.run_sync(tools.call, *arguments)
        # Text only: given structured content too, both main hosts show the model just that.
        return types.CallToolResult(
            content=[types.TextContent(type="text", text=text)], is_error=failed
        )

    return Server(
        "moorline",
        version=__version__,
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def run(pending: list[bytes]) -> None:
    server = build()
    options = server.create_initialization_options(experimental_capabilities=MCP_CAPABILITIES)
    wire = anyio.wrap_file(Wire(pending))

    async def serve() -> None:
        async with stdio_server(wire, wire) as (reader, writer):
            await server.run(reader, writer, options)

    anyio.run(serve)
