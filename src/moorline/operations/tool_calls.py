"""This module admits an agent's call over MCP: it asks who calls, and if the tool is allowed."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from moorline import hosts
from moorline.errors import MoorlineError
from moorline.gateway import allowlist, pointers
from moorline.gateway.door import Access, Gate
from moorline.gateway.entry import enter
from moorline.gateway.projects import agents
from moorline.operations import rescue
from moorline.operations.check import unasked_findings
from moorline.operations.memory import Memory
from moorline.records import Resolution

REFUSED_BY_NAME = allowlist.REFUSED_BY_NAME


class Admitted:
    """This is a call that has passed the gateway."""

    def __init__(self, access: Access) -> None:
        self._access = access
        self.memory = Memory(access)

    def note_uuid(self, pointer: str) -> str:
        """Says which note a pointer means. This is not logged as a read."""
        _, note = pointers.note(self._access, pointer)
        return note.uuid

    def unasked_findings(self) -> list[Resolution]:
        try:
            return unasked_findings(self._access)
        except MoorlineError:  # the call itself has succeeded
            return []


@contextmanager
def admit(
    tool: str, declared: Collection[str], project: str, client: str, meta: Mapping[str, Any]
) -> Iterator[Admitted]:
    """Open the caller's memory for one call of `tool`, and log any refusal met while it runs."""
    with Gate("mcp") as gate, gate.audited(tool):
        caller = hosts.caller_of(client, meta)
        agents.record_host(gate.home, caller.host, caller.folder)
        access = enter(gate, caller)
        with gate.audited(tool, access.audit):
            allowlist.admit(access, tool, project, declared)
            yield Admitted(access)
        rescue.in_server(gate)
