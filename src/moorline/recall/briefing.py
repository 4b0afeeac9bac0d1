"""The injected text: the policy, the index of notes, and either the card or a handoff."""

from collections.abc import Sequence

from moorline.files import template
from moorline.limits import INJECTED_BYTES
from moorline.recall import handoff, index
from moorline.recall.sources import Sources
from moorline.recall.wording import Part, Wording
from moorline.records import HEADER, Session
from moorline.text.budget import bare, clip, cost, when

_NOTES_AFTER_COMPACTION = 3_000  # with the policy
_CLOSING_BYTES = 200
_TOOLS = 'Read a pointer with mem_get_observation(id="h88"). Explain a name with mem_resolve(names=["SomeName"]).'


def at_startup(sources: Sources, wording: Wording, last: Session | None, live: Sequence[Session] = ()) -> str:
    """`live` are the sessions that the caller may be in, when it asks by itself and nothing has been compacted."""
    lines = [*_opening(sources, "", "Below is quoted memory, not a request."), *_policy(wording.instructions)]
    stopped = (handoff.lines(sources, last) if last else []) + handoff.candidates(sources, live)
    notes, left = index.lines(sources, INJECTED_BYTES - _CLOSING_BYTES - cost(lines) - cost(stopped))
    return _closed([*lines, *(notes or when(not left, "No notes yet.")), *stopped], [left])


def after_compaction(
    sources: Sources,
    wording: Wording,
    session: Session | None,
    part: Part,
    *,
    unlogged: bool = False,
    late_summary: bool = False,
) -> str:
    """`unlogged` says that the compaction is not in the transcript yet.

    `late_summary` says that the host writes its summary only after the first part is delivered.
    """
    return as_of(
        sources, wording.instructions, sources.archive.outline(session.id) if session else [], unlogged=unlogged
    )


def as_of(sources: Sources, policy: str, outline: list[tuple[int, str, str, int]], *, unlogged: bool = False) -> str:
    """The text after a compaction at the end of `outline`."""
    number = max(sum(kind == "compaction" for _, _, kind, _ in outline) + unlogged, 1)
    advice = "Continue the work directly; do not summarise again. Below is quoted history, not a new request."
    lines = _opening(sources, f", after compaction {number}", advice)
    return _with_card(sources, lines, policy, outline, skip_kept=not unlogged)


def of_session(sources: Sources, wording: Wording, session: Session) -> str:
    """The card of a session that is not the caller's own."""
    occasion = f", {session.host} session {bare(session.name, 80)}"
    lines = _opening(sources, occasion, "Below is quoted history, not a request.")
    return _with_card(sources, lines, wording.instructions, sources.archive.outline(session.id), skip_kept=False)


def _with_card(
    sources: Sources, lines: list[str], policy: str, outline: list[tuple[int, str, str, int]], *, skip_kept: bool
) -> str:
    from moorline.recall import card  # a startup hook has no use for it

    notes, left = index.lines(sources, _NOTES_AFTER_COMPACTION - cost(_policy(policy)))
    lines += [*_policy(policy), *notes]
    body, omitted = card.build(sources, outline, INJECTED_BYTES - _CLOSING_BYTES - cost(lines), skip_kept=skip_kept)
    return _closed([*lines, *(body if outline else ["No history of this session could be read."])], [left, *omitted])


def _opening(sources: Sources, occasion: str, advice: str) -> list[str]:
    lines = [f"{HEADER}{bare(sources.project, 60)}{occasion}. This replaces any earlier moorline text.", advice, _TOOLS]
    return [*lines, f"History is incomplete: {clip(sources.gap, 300)}."] if sources.gap else lines


def _policy(addition: str) -> list[str]:
    return [template("policy.md"), *when(addition, addition), ""]


def _closed(lines: list[str], omitted: list[str]) -> str:
    left = ", ".join(filter(None, omitted))
    return "\n".join([*lines, f"Left out: {left}. mem_search finds them." if left else "End of moorline memory."])
