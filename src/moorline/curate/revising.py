"""What a dream finds with a model. Nothing that it says counts unless its quote is found in the transcripts."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from moorline.curate.proposals import Change, Proposal
from moorline.files import template
from moorline.recall import evidence
from moorline.recall.ledger import commands
from moorline.recall.search import search
from moorline.recall.sources import Chat, Sources
from moorline.records import Event, Evidence, Filters, Note
from moorline.text import terms
from moorline.text.budget import clip, fitting, quoted

MOST_NOTES, _MOST_LESSONS = 50, 10
_EXCERPTS = 6
_SHORTEST_QUOTE = 12


class Reviser:
    """`within` are the ids of the events that the dream covers. `dropped` counts what was thrown out, by reason."""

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
        if not all(
            isinstance(reply.get(name), str) and reply[name].strip()
            for name in ("content", "quote")
        ):
            self.dropped["reply was incomplete"] += 1
            return None
        quote = reply["quote"].strip('"… ')
        found = (
            evidence.cite(quote, event, self._project)
            for event in events
            if len(quote.encode(errors="replace")) >= _SHORTEST_QUOTE
        )
        if not (cited := next(filter(None, found), None)):
            self.dropped["quote not in history"] += 1
        return cited

    def corrections(self, notes: list[Note]) -> Iterator[Proposal]:
        for note in notes:
            query = f"{note.title} {note.content}"[:1_000].replace('"', " ")
            hits = search(self._sources, query, _EXCERPTS * 4, Filters())
            ids = [int(hit.pointer[1:]) for hit in hits if hit.source == "history"]
            events = self._sources.archive.events(
                sorted([id for id in ids if id in self._within][:_EXCERPTS])
            )
            events.sort(key=lambda event: event.time)
            words = [term.text for term in terms.parse(query)]
            lines = (
                f"{event.speaker}: {quoted(terms.excerpt(event.text, words, 600))}"
                for event in events
            )
            if not events:
                continue
            shown = "\n".join(fitting(lines, self._context_bytes))
            reply = self._reply(
                template("prompts/correct.md"),
                f"Note: {quoted(note.title)}: {quoted(note.content, 2_000)}\n\nExcerpts, oldest first:\n{shown}",
            )
            if reply.get("wrong") is True and (cited := self._cited(reply, events)):
                title = (
                    reply["title"]
                    if isinstance(reply.get("title"), str) and reply["title"].strip()
                    else note.title
                )
                after = note._replace(
                    title=title,
                    content=reply["content"],
                    evidence=(cited,),
                    author="dream",
                    verified="",
                )
                yield Proposal(
                    "correction",
                    f"The transcripts contradict {note.pointer}",
                    (Change(note, after),),
                    cited,
                )

    def lessons(self, sessions: Iterable[list[Event]], notes: list[Note]) -> Iterator[Proposal]:
        learnt = {item.key for note in notes for item in note.evidence}
        pairs = {
            (run.command, fix.command): (run, fix)
            for events in sessions
            for run, fix in commands.corrected(events)
        }
        for run, fix in [
            pair for pair in pairs.values() if f"{pair[0].result.key:x}" not in learnt
        ][:_MOST_LESSONS]:
            error = run.result.text[-1_500:]
            prompt = f"Failed: {clip(run.command, 500)}\nError: {error}\nPassed: {clip(fix.command, 500)}"
            reply = self._reply(template("prompts/lesson.md"), prompt)
            if not reply.get("skip") and (cited := self._cited(reply, [run.result])):
                content = f"{reply['content']}\n\nWhat worked ([[{fix.result.pointer}]]): {clip(fix.command, 500)}"
                note = Note(
                    str(reply.get("title") or clip(run.command, 80)),
                    content,
                    "bugfix",
                    evidence=(cited,),
                    author="dream",
                )
                yield Proposal(
                    "lesson", "A failure, with its correction", (Change(None, note),), cited
                )
