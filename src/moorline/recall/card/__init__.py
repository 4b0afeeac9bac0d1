"""The card: what a session's agent needs back after a compaction. A wrong or noisy line is worse than none."""

from moorline.recall import plan
from moorline.recall.card import commands, decisions, filemap, words
from moorline.recall.sources import Sources
from moorline.text import sentences
from moorline.text.budget import cost, counted, quoted

_RECENT_EVENTS = 500
_RECENT_CHARS = 1_000_000
_MESSAGES = 600
_PROMPTS = 2_000
_FOR_THE_REST = 2_000  # what the user's words must leave for the other sections
_PLAN_BYTES, _COMMAND_BYTES, _DECISION_BYTES, _REPLY_BYTES = 700, 800, 700, 280
# The map could always fill the budget, for less and less gain. It leaves this much unspent, unless that would
# make it smaller than its least.
_UNSPENT, _LEAST_MAP_BYTES = 1_950, 3_800


def build(
    sources: Sources, outline: list[tuple[int, str, str, int]], budget: int, *, skip_kept: bool
) -> tuple[list[str], list[str]]:
    """The card's lines within `budget`, and what was left out."""
    archive = sources.archive

    def ids(speaker: str, kind: str) -> list[int]:
        return [id for id, who, what, _ in outline if (who, what) == (speaker, kind)]

    prompts = ids("user", "message")
    unread = max(len(prompts) - _PROMPTS, 0)
    said = archive.events(prompts[: _PROMPTS // 2] + prompts[_PROMPTS // 2 + unread :])
    messages = archive.events(ids("agent", "message")[-_MESSAGES:])
    if not said:
        tasks = {event.id: event for event in archive.events(ids("agent", "message")[:1]) + messages}
        said = [event for event in tasks.values() if event.action == "task"]
    questions = {event.id: event.text for event in messages if event.action == "ask"}
    messages = [event for event in messages if not event.action]
    kept = [mark for id in ids("host", "compaction")[-1:] for mark in archive.kept_at(id)] if skip_kept else []
    recent = archive.events(_recent(outline))

    lines, left = words.lines(said, questions, kept, budget - _FOR_THE_REST, complete=not sources.gap)
    unquoted = f"{counted(left + unread, 'message')} of the user's" if left + unread else ""

    def room(most: int, share: float) -> int:
        return min(most, int((budget - cost(lines)) * share))

    order = {row[0]: position for position, row in enumerate(outline)}
    if messages and not sources.gap and (not said or order[messages[-1].id] > order[said[-1].id]):
        reply = quoted(sentences.gist(messages[-1].text, _REPLY_BYTES), room(_REPLY_BYTES + 60, 0.1))
        lines.append(f"The agent last said ({messages[-1].pointer}): {reply}")
    lines += plan.lines(archive.events(ids("agent", "plan")[-300:]), room(_PLAN_BYTES, 0.25))
    decided, undecided = decisions.lines(messages, room(_DECISION_BYTES, 0.15))
    lines += decided
    ran, unlisted = commands.lines(recent, room(_COMMAND_BYTES, 0.2), complete=not sources.gap)
    lines += ran
    mapped, unmapped = filemap.lines(
        recent, sources.folder, room(max(budget - cost(lines) - _UNSPENT, _LEAST_MAP_BYTES), 1)
    )
    return lines + mapped, [unquoted, undecided, unlisted, unmapped]


def _recent(outline: list[tuple[int, str, str, int]]) -> list[int]:
    ids, chars = [], 0
    for id, _, _, size in reversed(outline[-_RECENT_EVENTS:]):
        if (chars := chars + size) > _RECENT_CHARS:
            break
        ids.append(id)
    return ids[::-1]
