"""This module assembles the injected text: notes, brief and handoff, and later the card."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from moorline.limits import BRIEF_BYTES, CARD_BYTES, INJECTED_BYTES
from moorline.recall.injected import frame, handoff, note_index
from moorline.recall.injected.options import Part, Wording
from moorline.recall.sources import Sources
from moorline.records import Session
from moorline.store.outline import Outline
from moorline.text.budget import bare, cost, fitting

if TYPE_CHECKING:
    from moorline.recall.injected.card import Card

_OPEN_BYTES = 700
_OPEN_HEADING = "Left open on this branch, as far as history shows. Do not take them up unasked:"


def at_startup(
    sources: Sources,
    wording: Wording,
    past: Sequence[Session],
    live: Sequence[Session] = (),
    *,
    open_ends: Sequence[str] = (),
) -> str:
    """`past` are the sessions that may be handed off, newest first.

    `live` are those that the caller may be in, when it asks by itself and nothing has been
    compacted.
    """
    opening = frame.opening(sources, wording, "")
    sessions = handoff.lines(sources, past)
    sessions += _left_open(open_ends, sessions) + handoff.candidates(sources, live)
    brief = sources.brief.section(BRIEF_BYTES)
    room = frame.room(wording, opening + brief + sessions, INJECTED_BYTES)
    notes, left = note_index.lines(sources, room)
    return frame.closed(wording, opening + notes + brief + sessions, [left])


def _left_open(open_ends: Sequence[str], handed_off: Sequence[str]) -> list[str]:
    """Returns the lines of `open_ends` under a heading, less those that are quoted already."""
    told = "\n".join(handed_off)
    untold = [line for line in open_ends if line.partition(': "')[2].rstrip('…"') not in told]
    listed = fitting(untold, _OPEN_BYTES - cost([_OPEN_HEADING]))
    return [_OPEN_HEADING, *listed] if listed else []


def after_compaction(
    sources: Sources,
    wording: Wording,
    session: Session | None,
    part: Part,
    *,
    unlogged: bool = False,
) -> str:
    """`unlogged` says that the compaction is not in the transcript yet."""
    outline = sources.archive.outline(session.id) if session else Outline()
    when = occasion(outline, unlogged=unlogged)
    card = _card(sources, wording, session, outline, when, compacted=not unlogged)
    match part:
        case Part.WHOLE:
            return card.whole(CARD_BYTES)
        case Part.ONLY:
            return card.whole(INJECTED_BYTES)
        case Part.EARLY:
            return card.early_part()
        case Part.LATE:
            return card.late_part(logged=not unlogged)
    return card.part(part)


def of_session(sources: Sources, wording: Wording, session: Session) -> str:
    """Returns the card of a session that is not the caller's own, whose summary is no help."""
    whose = f", {session.host} session {bare(session.name, 80)}"
    outline = sources.archive.outline(session.id)
    return _card(sources, wording, session, outline, whose, compacted=False).whole(CARD_BYTES)


def occasion(outline: Outline, *, unlogged: bool = False) -> str:
    number = max(len(outline.compactions()) + unlogged, 1)
    return f", after compaction {number}"


def _card(
    sources: Sources,
    wording: Wording,
    session: Session | None,
    outline: Outline,
    occasion: str,
    *,
    compacted: bool,
) -> "Card":
    from moorline.recall.injected.card import Card, material  # a startup hook has no use for them

    facts = sources.archive.facts(session.id) if session else []
    return Card(
        sources, wording, material.load(sources, outline, facts, compacted=compacted), occasion
    )
