"""This module declares the options of a search, for the command, the tool and Python alike.

The MCP server's early handshake imports it, so it imports nothing that is slow to load.
"""

from typing import Annotated, NamedTuple, TypedDict, get_args

from moorline.operations import known_hosts
from moorline.records import KINDS, SPEAKERS

DAY_HINT = "YYYY-MM-DD, yesterday, tuesday or 3d"


class Option(NamedTuple):
    """A person reads `help`. A model reads `hint` in every session, so most options have none."""

    help: str
    metavar: str | None = None
    choices: tuple[str, ...] = ()
    hint: str = ""


class SearchOptions(TypedDict, total=False):
    """Each option narrows a search, unless it is empty."""

    session: Annotated[str, Option("Only this session; the start of its id is enough.", "ID")]
    host: Annotated[str, Option("Only this host's history.", "HOST", known_hosts.NAMES)]
    speaker: Annotated[
        str, Option("Only what this speaker said.", choices=SPEAKERS, hint="user, agent or tool")
    ]
    kind: Annotated[
        str,
        Option(
            "Only this kind.",
            choices=(*KINDS, "note"),
            hint="note, message, call, result, plan or summary",
        ),
    ]
    path: Annotated[str, Option("Only what touched a path that holds this text.")]
    since: Annotated[
        str, Option("From this day on: 2026-03-01, tuesday or 3d.", "DAY", hint=DAY_HINT)
    ]
    until: Annotated[str, Option("Only up to and including this day.", "DAY")]
    type: Annotated[str, Option("Only notes of this type.", hint="Only notes of this type")]
    scope: Annotated[str, Option("Only notes of this scope.", choices=("project", "personal"))]
    project: Annotated[str, Option("Only the notes of this granted project.", "NAME")]


OPTIONS: dict[str, Option] = {
    name: get_args(annotation)[1] for name, annotation in SearchOptions.__annotations__.items()
}
