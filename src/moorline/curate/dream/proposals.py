"""This module defines what a dream proposes, and the draft that holds it until the user has
decided.
"""

import difflib
import json
from collections.abc import Callable
from typing import NamedTuple

from moorline.records import Evidence, Note, plain
from moorline.store.notes import from_fields
from moorline.text.budget import when


class ProposedChange(NamedTuple):
    before: Note | None
    after: Note


class Proposal(NamedTuple):
    """`kind` is merge, repair, instruction, correction, lesson, personal or page; or stale or
    contradiction, which only draw attention.
    """

    kind: str
    reason: str
    changes: tuple[ProposedChange, ...] = ()
    quote: Evidence | None = None
    number: int = 0

    @property
    def diff(self) -> str:
        lines: list[str] = []
        for before, after in self.changes:
            lines += [f"@@ {after.pointer or 'new note'}", *difference(before, after)]
        return "\n".join(lines)


def difference(before: Note | None, after: Note) -> list[str]:
    changed = difflib.unified_diff(_lines(before), _lines(after), lineterm="", n=2)
    return [line for line in list(changed)[2:] if not line.startswith("@@")]


def _lines(note: Note | None) -> list[str]:
    if not note:
        return []
    state = [f"status: {note.status} {note.superseded_by}".strip(), *when(note.pinned, "pinned")]
    quotes = [
        f"evidence ({item.pointer or '-'}, {item.speaker}): {item.quote}" for item in note.evidence
    ]
    return [f"{note.type}: {note.title}", *state, *note.content.splitlines(), *quotes]


class Draft(NamedTuple):
    id: str
    created: str
    sessions: int
    model: bool
    proposals: tuple[Proposal, ...]
    dropped: dict[str, int]  # by reason

    def with_text(self, change: Callable[[str], str]) -> "Draft":
        proposals = []
        for proposal in self.proposals:
            changes = tuple(
                ProposedChange(before and before.with_text(change), after.with_text(change))
                for before, after in proposal.changes
            )
            quote = proposal.quote and proposal.quote._replace(quote=change(proposal.quote.quote))
            reason = change(proposal.reason)
            proposals.append(proposal._replace(reason=reason, changes=changes, quote=quote))
        return self._replace(proposals=tuple(proposals))

    def dumps(self) -> bytes:
        return json.dumps(plain(self), indent=1).encode()

    @classmethod
    def loads(cls, raw: bytes) -> "Draft":
        fields = json.loads(raw)
        proposals = tuple(
            Proposal(**item)._replace(
                changes=tuple(
                    ProposedChange(
                        c["before"] and from_fields(c["before"]), from_fields(c["after"])
                    )
                    for c in item["changes"]
                ),
                quote=item["quote"] and Evidence(**item["quote"]),
            )
            for item in fields["proposals"]
        )
        return cls(**fields)._replace(proposals=proposals)
