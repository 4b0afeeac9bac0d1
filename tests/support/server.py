"""`moorline mcp` as a subprocess, behind the SDK's own client."""

from contextlib import contextmanager

import anyio.from_thread
import mcp
from mcp.types import Implementation, ListRootsResult, Root


class Tools:
    def __init__(self, portal, client):
        self._portal, self._client = portal, client

    def listed(self):
        return self._portal.call(self._client.list_tools).tools

    def result(self, tool, meta=None, **arguments):
        return self._portal.call(lambda: self._client.call_tool(tool, arguments, meta=meta))

    def __call__(self, tool, **arguments):
        result = self.result(tool, **arguments)
        assert not result.is_error, result.content[0].text
        return result.content[0].text

    def error(self, tool, **arguments):
        result = self.result(tool, **arguments)
        assert result.is_error, result.content[0].text
        return result.content[0].text


@contextmanager
def serving(
    world,
    client="claude-code",
    mode="auto",
    cwd=None,
    command=("moorline", "mcp"),
    roots=None,
    **env,
):
    async def list_roots(context):
        return ListRootsResult(roots=[Root(uri=root.as_uri()) for root in roots])

    program = command[0] if "/" in command[0] else str(world.program.with_stem(command[0]))
    parameters = mcp.StdioServerParameters(
        command=program, args=list(command[1:]), cwd=cwd or world.project, env={**world.env, **env}
    )
    connection = mcp.Client(
        parameters,
        mode=mode,
        client_info=Implementation(name=client, version="0"),
        list_roots_callback=list_roots if roots else None,
    )
    with (
        anyio.from_thread.start_blocking_portal() as portal,
        portal.wrap_async_context_manager(connection) as entered,
    ):
        yield Tools(portal, entered)
