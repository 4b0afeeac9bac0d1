"""This module makes those of a dream's proposals that need a model.

Nothing that it says counts unless its quote is found in the transcripts.
"""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from moorline.curate.dream.proposals import Proposal, ProposedChange
from moorline.files import template
from moorline.pointer import event_ids
from moorline.recall import evidence
from moorline.recall.injected.ledger import commands
from moorline.recall.injected.ledger.work import Run
from moorline.recall.search import search
from moorline.recall.sources import Chat, Sources
from moorline.records import Event, Evidence, Filters, Note
from moorline.text import terms
from moorline.text.budget import clip, fitting, quoted, size

MOST_NOTES, _MOST_LESSONS = 50, 10
_EXCERPTS = 6
_SHORTEST_QUOTE = 12
# What a small model can be shown of each thing.
_QUERY_CHARS = 1_000
_NOTE_BYTES = 2_000
_EXCERPT_BYTES = 600
_COMMAND_BYTES = 500
_ERROR_CHARS = 1_500
_TITLE_BYTES = 80


class Reviser:
    """`within` are the ids of the events that the dream covers.

    `dropped` counts what was thrown out, by reason.
    """

    def __init__(
        self, sources: Sources, model: Chat, project: str, within: set[int], context_bytes: int
    ) -> None:
        self._sources, self._model, self._project, self._within = sources, model, project, within
        self._context_bytes = context_bytes
        self.dropped: Counter[str] = Counter()

    def _reply(self, system: str, prompt: str) -> dict[str, Any]:
        text = self._model(system, prompt)
        try:
            reply: dict[str, Any] = json.JSONDecoder().raw_decode(text, text.index("{"))[0]
        except (ValueError, RecursionError):
            self.dropped["reply was not JSON"] += 1
            return {"skip": True}
        return reply

    def _cited(self, reply: dict[str, Any], events: list[Event]) -> Evidence | None:
        if not _text(reply, "content") or not _text(reply, "quote"):
            self.dropped["reply was incomplete"] += 1
            return None
        quote = reply["quote"].strip('"… ')
        if size(quote) >= _SHORTEST_QUOTE:
            for event in events:
                if cited := evidence.cite(quote, event, self._project):
                    return cited
        self.dropped["quote not in history"] += 1
        return None

    def corrections(self, notes: list[Note]) -> Iterator[Proposal]:
        for note in notes:
            if proposal := self._correction(note):
                yield proposal

    def _correction(self, note: Note) -> Proposal | None:
        query = f"{note.title} {note.content}"[:_QUERY_CHARS].replace('"', " ")
        events = self._events_about(query)
        if not events:
            return None
        reply = self._reply(template("prompts/correct.md"), self._excerpts(note, query, events))
        if reply.get("wrong") is not True or not (cited := self._cited(reply, events)):
            return None
        corrected = note._replace(
            title=_text(reply, "title") or note.title,
            content=reply["content"],
            evidence=(cited,),
            author="dream",
            verified="",
        )
        reason = f"The transcripts contradict {note.pointer}"
        return Proposal("correction", reason, (ProposedChange(note, corrected),), cited)

    def _events_about(self, query: str) -> list[Event]:
        """Returns the events, oldest first."""
        hits = search(self._sources, query, _EXCERPTS * 4, Filters())
        ids = event_ids(hit.pointer for hit in hits)
        covered = [id for id in ids if id in self._within]
        events = self._sources.archive.events(covered[:_EXCERPTS])
        return sorted(events, key=lambda event: (event.time, event.id))

    def _excerpts(self, note: Note, query: str, events: list[Event]) -> str:
        words = [term.text for term in terms.parse(query)]
        lines = []
        for event in events:
            excerpt = terms.excerpt(event.text, words, _EXCERPT_BYTES)
            lines.append(f"{event.speaker}: {quoted(excerpt)}")
        shown = "\n".join(fitting(lines, self._context_bytes))
        stated = f"{quoted(note.title)}: {quoted(note.content, _NOTE_BYTES)}"
        return f"Note: {stated}\n\nExcerpts, oldest first:\n{shown}"

    def lessons(self, sessions: Iterable[list[Event]], notes: list[Note]) -> Iterator[Proposal]:
        learnt = {item.key for note in notes for item in note.evidence}
        pairs = {}
        for events in sessions:
            for failure, fix in commands.corrected(events):
                pairs[failure.command, fix.command] = (failure, fix)
        unlearnt = [pair for pair in pairs.values() if f"{pair[0].result.key:x}" not in learnt]
        for failure, fix in unlearnt[:_MOST_LESSONS]:
            if proposal := self._lesson(failure, fix):
                yield proposal

    def _lesson(self, failure: Run, fix: Run) -> Proposal | None:
        failed, worked = clip(failure.command, _COMMAND_BYTES), clip(fix.command, _COMMAND_BYTES)
        prompt = f"Failed: {failed}\nError: {failure.result.text[-_ERROR_CHARS:]}\nPassed: {worked}"
        reply = self._reply(template("prompts/lesson.md"), prompt)
        if reply.get("skip") or not (cited := self._cited(reply, [failure.result])):
            return None
        title = _text(reply, "title") or clip(failure.command, _TITLE_BYTES)
        content = f"{reply['content']}\n\nWhat worked ([[{fix.result.pointer}]]): {worked}"
        note = Note(title, content, "bugfix", evidence=(cited,), author="dream")
        return Proposal(
            "lesson", "A failure, with its correction", (ProposedChange(None, note),), cited
        )


def _text(reply: dict[str, Any], name: str) -> str:
    value = reply.get(name)
    return value.strip() if isinstance(value, str) else ""
