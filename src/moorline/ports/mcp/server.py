"""The tools, served by the `mcp` SDK."""

import io
import sys
from typing import Any

import anyio
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from moorline import __version__
from moorline.limits import LINE_BYTES
from moorline.ports.mcp.handshake import REPLAYED
from moorline.ports.mcp.schemas import EXPERIMENTAL, INSTRUCTIONS, TOOLS
from moorline.ports.mcp.tools import Tools, prepare


def build() -> Server[Any]:
    tools = Tools()

    async def list_tools(
        context: ServerRequestContext[Any], parameters: object
    ) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[types.Tool.model_validate(tool) for tool in TOOLS])

    async def call_tool(
        context: ServerRequestContext[Any], call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        client = context.session.client_params
        name = client.client_info.name if client and client.client_info else ""
        arguments = (call.name, call.arguments or {}, name, dict(context.meta or {}))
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


class _Wire(io.StringIO):
    """Standard input and output, less what the early handshake has already dealt with."""

    def __init__(self, pending: list[bytes]) -> None:
        self._pending = pending

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        line = rest = (
            self._pending.pop(0) if self._pending else sys.stdin.buffer.readline(LINE_BYTES)
        )
        while len(rest) == LINE_BYTES and not rest.endswith(
            b"\n"
        ):  # cut short, it gets the SDK's parse error
            rest = sys.stdin.buffer.readline(LINE_BYTES)
        return line.decode(errors="replace")

    def write(self, text: str, /) -> int:
        if f'"id":"{REPLAYED}"' not in text[:60]:
            sys.stdout.write(text)
            sys.stdout.flush()
        return len(text)

    def flush(self) -> None:
        pass


def run(pending: list[bytes]) -> None:
    prepare()
    server, wire = build(), anyio.wrap_file(_Wire(pending))

    async def serve() -> None:
        async with stdio_server(wire, wire) as (reader, writer):
            await server.run(
                reader,
                writer,
                server.create_initialization_options(experimental_capabilities=EXPERIMENTAL),
            )

    anyio.run(serve)
