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
from moorline.operations import known_hosts, tool_calls
from moorline.operations.known_hosts import MCP_CAPABILITIES
from moorline.ports.mcp.calls import Tools
from moorline.ports.mcp.handshake import STATELESS_VERSION
from moorline.ports.mcp.tools import INSTRUCTIONS, TOOLS
from moorline.ports.mcp.wire import Wire

_ROOTS_SECONDS = 5
_ROOTS_KEY = "roots"  # names our question, and the client's answer


async def _roots(
    context: ServerRequestContext[Any], call: types.CallToolRequestParams
) -> list[types.Root] | None:
    """Returns the client's roots if they are needed, or None if it must call again with them."""
    capabilities = context.session.client_capabilities
    if not capabilities or not capabilities.roots or not known_hosts.needs_roots():
        return []
    if context.protocol_version == STATELESS_VERSION:  # in which a server sends no requests
        answer = (call.input_responses or {}).get(_ROOTS_KEY)
        return answer.roots if isinstance(answer, types.ListRootsResult) else None
    with anyio.move_on_after(_ROOTS_SECONDS), suppress(MCPError), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that roots are deprecated
        listed = await context.session.list_roots()
        return listed.roots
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
    ) -> types.CallToolResult | types.InputRequiredResult:
        roots = await _roots(context, call)
        if roots is None:
            return types.InputRequiredResult(input_requests={_ROOTS_KEY: types.ListRootsRequest()})
        folders = [url2pathname(root.uri.path or "") for root in roots]
        client = context.session.client_params
        name = client.client_info.name if client and client.client_info else ""
        meta = {**(context.meta or {}), known_hosts.ROOTS_META: folders}
        arguments = (call.name, call.arguments or {}, name, meta)
        text, failed = await anyio.to_thread.run_sync(tools.call, *arguments)
        # A tool that is refused by name gets a result, so that the model reads the remedy.
        if call.name not in TOOLS and call.name not in tool_calls.REFUSED_BY_NAME:
            raise MCPError(types.INVALID_PARAMS, text)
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
