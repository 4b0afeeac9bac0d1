"""This module runs one call of a tool, and adds to the reply what the agent is owed."""

from collections.abc import Mapping
from typing import Any

from moorline import crashes
from moorline.errors import MoorlineError
from moorline.limits import REPLY_BYTES
from moorline.operations import tool_calls
from moorline.ports import render
from moorline.ports.mcp.arguments import decode
from moorline.ports.mcp.declaration import Call
from moorline.ports.mcp.tools import TOOLS
from moorline.text.budget import clip, inert, size

_ERROR_BYTES = 2_000
_GAP_BYTES = 300
_FINDINGS_BYTES = 1_630
_EXCERPT_BYTES = 240  # of each finding


class Tools:
    """These are the tools, as one client uses them."""

    def __init__(self) -> None:
        self._revisions: dict[str, int] = {}  # by the note's UUID

    def call(
        self, name: str, arguments: dict[str, Any], client: str, meta: Mapping[str, Any]
    ) -> tuple[str, bool]:
        """Returns the reply, and whether it is an error."""
        project = str(arguments.get("project") or "")
        try:
            with tool_calls.admit(name, TOOLS, project, client, meta) as admitted:
                tool = TOOLS[name]
                call = Call(admitted, self._revisions)
                text = tool.function(call, **decode(tool, arguments))
                if call.gap:
                    text += f"\nHistory is incomplete: {clip(call.gap, _GAP_BYTES)}."
                return inert(_with_findings(text, admitted)), False
        except MoorlineError as error:
            return clip(inert(str(error)), _ERROR_BYTES), True
        except Exception as error:
            return str(crashes.reported(error)), True


def _with_findings(text: str, admitted: tool_calls.Admitted) -> str:
    # Findings are offered once, so they wait for a reply that has room for them.
    if size(text) + _FINDINGS_BYTES > REPLY_BYTES:
        return text
    findings = admitted.unasked_findings()
    if not findings:
        return text
    about = f"\n\nAbout your last summary. {render.findings(findings, _EXCERPT_BYTES)}"
    return text + clip(about, _FINDINGS_BYTES)
