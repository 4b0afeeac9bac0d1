"""This module decides whether an agent may call a tool, and on which project."""

from collections.abc import Collection

from moorline.errors import Refused
from moorline.gateway import pointers
from moorline.gateway.door import Access
from moorline.text.budget import bare

# Rules written for engram ask for these tools, so a refusal says what to do in their place.
_INSTEAD = {
    "mem_delete": (
        'Retract your own note with mem_update(action="retract"), '
        "or ask the user to run `moorline forget`"
    ),
    "mem_capture_passive": "Save what matters with mem_save",
    "mem_session_summary": "The session is archived already. Save what matters with mem_save",
    "mem_save_prompt": "Prompts are archived from the transcript already",
    "mem_merge_projects": "Ask the user to run `moorline project link`",
}
REFUSED_BY_NAME = frozenset(_INSTEAD)


def admit(access: Access, tool: str, project: str, declared: Collection[str]) -> None:
    """Refuse a tool that is not declared, and any but a search of another project."""
    if tool not in declared:
        remedy = _INSTEAD.get(tool, f"Use one of {', '.join(declared)}")
        raise Refused("allow-list", f"{bare(tool, 60)} is not one of moorline's tools", remedy)
    if pointers.project_notes(access, project) is not access.notes and tool != "mem_search":
        raise Refused(
            "binding",
            "Only mem_search takes a granted project",
            "Read its notes by pointer, as api:n7",
        )
