"""Erasure.

It leaves no byte behind, and a tombstone keeps a later sync from bringing the text back.
"""

import json
import mmap
import os
import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from moorline.errors import Invalid
from moorline.gateway import patterns, pointers
from moorline.hosts import HOSTS
from moorline.ingest import erasure
from moorline.limits import NOTE_BYTES
from moorline.operations import catching_up
from moorline.operations.base import Operations, operation
from moorline.recall import links
from moorline.records import RawEvent, Transcript
from moorline.store import settings
from moorline.store.intake import Intake
from moorline.store.notes import NoteStore, number
from moorline.text import literals
from moorline.text.budget import counted, quoted, size


class Forgotten(NamedTuple):
    """`copies` are the files that may still hold it: the host's, which moorline never changes, and
    set-aside stores.
    """

    notes: int
    events: int
    copies: tuple[str, ...]


class Forget(Operations):
    """`memory.forget`. Each of these is the user's to confirm, and cannot be undone."""

    @operation
    def note(self, pointer: str | int) -> Forgotten:
        """A note with all its revisions, and the wiki pages that repeat it.

        The next dream writes those again.
        """
        store, note = pointers.note(self._access, pointer)
        if ":" in note.pointer:
            raise Invalid(f"{note.pointer} belongs to another project", "Forget it from there")
        self._confirm(
            f"{note.pointer} {quoted(note.title, 80)}, with {counted(note.revision, 'revision')}"
        )
        with store.transaction():
            pages = [
                old
                for old in store.every_revision()
                if old.type == "page" and old.author == "dream"
            ]
            doomed = {
                old.pointer: old.uuid for old in pages if note.pointer in links.targets(old.content)
            }
            doomed[note.pointer] = note.uuid
            for each in doomed:
                store.delete(number(each))
            store.bury("note", doomed.values())
        return self._finish(
            note.pointer, [store], len(doomed), 0, self._holding(note.content), history=False
        )

    @operation
    def event(self, pointer: str) -> Forgotten:
        event = pointers.event(self._access, pointer)
        self._confirm(f"{event.pointer} {quoted(event.text, 80)}")
        return self._events(
            event.pointer,
            [event.id],
            self._transcripts(event.host, event.session.partition("/")[0]),
        )

    @operation
    def session(self, name: str) -> Forgotten:
        """A session and its subagents, now and from now on.

        Events that it shares with a fork go too.
        """
        session = pointers.session(catching_up.sources(self._access, index_seconds=0).archive, name)
        intake = Intake(self._access.archive)
        self._confirm(
            f"session {session.name}, with "
            f"{counted(len(intake.of_session(session.host, session.name)), 'event')}"
        )
        self._access.notes.bury("session", [f"{session.host} {session.name}"])
        ids = intake.of_session(session.host, session.name)
        return self._events("session", ids, self._transcripts(session.host, session.name))

    @operation
    def project(self) -> Forgotten:
        """Every note and event so far.

        Work from now on is remembered again, unless the project is turned off.
        """
        access = self._access
        notes = access.notes.all(inactive=True)
        events = counted(access.archive.count(), "event")
        self._confirm(f"all of {access.project.name}: {counted(len(notes), 'note')} and {events}")
        with access.notes.transaction():
            access.notes.raise_to(settings.FORGOTTEN_UNTIL, time.time())
            for note in notes:
                access.notes.delete(number(note.pointer))
        first, last = access.archive.span()
        # The time is the tombstone of every event but those with no time, or a wrong one.
        undated = Intake(access.archive).keys_not_before(
            access.notes.setting(settings.FORGOTTEN_UNTIL)
        )
        return self._events(
            "project", range(first, last + 1), self._transcripts(), undated
        )._replace(notes=len(notes))

    @operation
    def literal(self, text: str) -> Forgotten:
        """A string, wherever it stands in this project's memory or the personal notes, now and from
        now on.
        """
        access = self._access
        if len(text) < literals.SHORTEST or size(text) > NOTE_BYTES:
            raise Invalid(
                "The text to forget is too short or too long",
                f"Give {literals.SHORTEST} characters to 16 KB",
            )
        self._confirm(
            f"every occurrence of that text ({len(text)} characters) in {access.project.name}"
        )
        trace = literals.trace_of(text, os.urandom(8).hex())
        stores = [access.notes, access.personal]
        self._bury("literal", [json.dumps(trace)])
        access.personal.bury("literal", [json.dumps(trace)])
        notes = sum(
            patterns.rewrite_notes(store, lambda field: literals.erase(field, [trace]))
            for store in stores
        )
        events = erasure.clean_again(access.archive, access.cleaner)
        return self._finish("literal", stores, notes, events, self._holding(text))

    def _confirm(self, what: str) -> None:
        self._access.gate.confirm("Forgetting", f"Erase {what}? This cannot be undone.")

    def _bury(self, kind: str, values: Iterable[int | str]) -> None:
        notes = self._access.notes
        with notes.transaction():
            notes.bury(kind, values)
            notes.set(
                settings.ERASURES, notes.setting(settings.ERASURES) + 1
            )  # a sync that is under way starts over

    def _events(
        self,
        what: str,
        ids: Sequence[int],
        transcripts: list[Transcript],
        tombstones: list[int] | None = None,
    ) -> Forgotten:
        """The tombstones come first: if the process dies, running it again finishes the job."""
        access = self._access
        keys = Intake(access.archive).keys(ids)
        self._bury("event", keys if tombstones is None else tombstones)
        notes = sum(patterns.drop_quotes(store, keys) for store in (access.notes, access.personal))
        erasure.delete(access.archive, ids)
        copies = [transcript.path for transcript in transcripts]
        return self._finish(what, [access.notes, access.personal], notes, len(keys), copies)

    def _finish(
        self,
        what: str,
        stores: list[NoteStore],
        notes: int,
        events: int,
        copies: list[str],
        *,
        history: bool = True,
    ) -> Forgotten:
        access = self._access
        access.drop_derived()
        for store in stores:
            store.scrub()
        if history:
            erasure.scrub(access.archive)
        access.audit.log("forget", what=what, notes=notes, events=events)
        damaged = [
            str(path)
            for path in sorted(
                [*access.store.glob("*.damaged-*"), *access.gate.home.data.glob("before-restore-*")]
            )
        ]
        return Forgotten(notes, events, tuple(dict.fromkeys(copies + damaged)))

    def _transcripts(self, host: str = "", session: str = "") -> list[Transcript]:
        """This project's transcripts, with their subagents'."""
        found = []
        for transcript in catching_up.listed(self._access)[0]:
            if host in ("", transcript.host) and session in ("", transcript.session):
                reader = HOSTS[transcript.host]
                try:
                    if (origin := reader.origin(transcript)) and self._access.binding.owns(
                        transcript, origin
                    ):
                        found += [transcript, *reader.children(transcript)]
                except OSError:
                    found.append(transcript)
        return found

    def _holding(self, text: str) -> list[str]:
        return [transcript.path for transcript in self._transcripts() if _holds(transcript, text)]


def _holds(transcript: Transcript, text: str) -> bool:
    """In its raw bytes, which also hold what is never archived, or in its events, which may be
    compressed.
    """
    spellings = {
        json.dumps(text, ensure_ascii=ascii)[1:-1].encode(errors="replace")
        for ascii in (True, False)
    }
    try:
        with (
            open(transcript.path, "rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as raw,
        ):
            if any(raw.find(spelling) >= 0 for spelling in spellings):
                return True
        items = (item for step in HOSTS[transcript.host].read(transcript, {}) for item in step)
        return any(isinstance(item, RawEvent) and text in item.text for item in items)
    except OSError:
        return True  # it cannot be ruled out
