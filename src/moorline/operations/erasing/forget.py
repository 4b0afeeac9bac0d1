"""This module confirms what the user asks to forget, and hands it to the eraser."""

import json
import mmap
import os
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from moorline.errors import Invalid
from moorline.gateway import host_memory, pointers
from moorline.gateway.erasing import copies, eraser, reach, repeated_notes
from moorline.gateway.erasing.eraser import Erasure
from moorline.gateway.erasing.reach import Reach
from moorline.hosts import HISTORIES
from moorline.limits import NOTE_BYTES
from moorline.operations import catch_up
from moorline.operations.base import Operations, operation
from moorline.operations.erasing import guessable
from moorline.pointer import EVENT_POINTER, Pointer
from moorline.records import Event, RawEvent, Session, SessionFact, Transcript
from moorline.store.archive_writer import Intake
from moorline.text import literals
from moorline.text.budget import counted, quoted, size


class Forgotten(NamedTuple):
    """`copies` are the files that may still hold it: the host's, and another project's.

    `related_notes` stay, though they rested on what was erased or say the same.
    """

    notes: int
    events: int
    copies: tuple[str, ...]
    related_notes: tuple[str, ...] = ()


class Forget(Operations):
    """These are `memory.forget`. Each is the user's to confirm, and cannot be undone."""

    _works_while_off = True

    @operation
    def note(self, pointer: str | int) -> Forgotten:
        """Erases a note, its revisions, those merged with it, and the wiki pages that repeat it.

        The next dream writes the pages again.
        """
        store, note = pointers.note(self._access, pointer)
        if note.is_granted:
            raise Invalid(f"{note.pointer} belongs to another project", "Forget it from there")
        what = f"{note.pointer} {quoted(note.title, 80)}, with {counted(note.revision, 'revision')}"
        doomed = repeated_notes.with_repeats(store.every_revision(), [note.pointer])
        if others := sorted(doomed - {note.pointer}, key=Pointer.parse):
            what += f", and its repeats in {', '.join(others)}"
        self._confirm(what)
        within = reach.of_project(self._access, history=False)
        erasure = Erasure("forget", note.pointer, notes=[note.uuid])
        result = _erase(within, erasure, self._holding([note.content]))
        alike = []
        for other in [*self._access.notes.all(inactive=True), *self._access.personal.all()]:
            if note.content and other.content == note.content:
                alike.append(other.pointer)
        return result._replace(related_notes=tuple(alike))

    @operation
    def event(self, pointer: str) -> Forgotten:
        """Erases an event, quotes of it, and the notes that a dream made out of it."""
        event = self._event(pointer)
        self._confirm(f"{event.pointer} {quoted(event.text, 80)}")
        transcripts = self._transcripts(event.host, event.session.partition("/")[0])
        erasure = Erasure("forget", event.pointer, events=[event.key])
        return _erase(reach.of_project(self._access), erasure, transcripts)

    @operation
    def session(self, name: str) -> Forgotten:
        """Erases a session and its subagents, now and from now on.

        Events that it shares with a fork go too, and the notes that a dream made out of it.
        """
        catch_up.sources(self._access, index_seconds=0)
        within = reach.of_project(self._access)
        session, events = _session(within, name)
        self._confirm(f"session {session.name}, with {counted(events, 'event')}")
        names = [eraser.session_name(session.host, session.name)]
        erasure = Erasure("forget", "session", sessions=names)
        return _erase(within, erasure, self._transcripts(session.host, session.name))

    @operation
    def project(self) -> Forgotten:
        """Erases every note and event so far.

        Work from now on is remembered again, unless the project is turned off.
        """
        within = reach.of_project(self._access)
        notes = events = 0
        for place in within.places:
            if place.notes and not place.personal:
                notes += len(place.notes.all(inactive=True))
            if place.archive:
                events += place.archive.count()
        name = self._access.project.name
        self._confirm(f"all of {name}: {counted(notes, 'note')} and {counted(events, 'event')}")
        erasure = Erasure("forget", "project", everything_until=self._last_activity(within))
        return _erase(within, erasure, self._transcripts())._replace(notes=notes)

    @operation
    def literal(self, text: str) -> Forgotten:
        """Erases a string, in any case or spacing, from this project and the personal notes.

        Each line of it is also a string to forget. One that is too long to be guessed is erased
        from later work too.
        """
        if len(text) < literals.SHORTEST or size(text) > NOTE_BYTES:
            raise Invalid(
                "The text to forget is too short or too long",
                f"Give {literals.SHORTEST} characters to 16 KB",
            )
        within = reach.of_project(self._access)
        strings = _strings_in(text, within)
        what = f"that text ({len(text)} characters)"
        if "\n" in text.strip():
            what += ", and of each of its lines,"
        what = f"every occurrence of {what} in {self._access.project.name}"
        if any(map(literals.is_guessable, strings)):
            what += " so far (a short string is not recognised in later work)"
        self._confirm(what)
        salt = os.urandom(8).hex()
        traces = [trace for string in strings for trace in literals.traces_of(string, salt)]
        holding = self._holding(strings)
        erasure = Erasure("forget", "literal", literals=traces)
        if short := [trace for trace in traces if trace.guessable]:
            erasure = erasure._replace(
                unarchived=guessable.gaps_in(self._access, holding, traces),
                host_memories=list(host_memory.holding(self._access, short)),
            )
        of_hosts = host_memory.holding(self._access, traces).values()
        result = _erase(within, erasure, holding)
        return result._replace(copies=(*result.copies, *dict.fromkeys(of_hosts)))

    def _confirm(self, what: str) -> None:
        warning = copies.warning(reach.of_project(self._access, history=False))
        self._access.gate.confirm("Forgetting", f"Erase {what}? This cannot be undone.{warning}")

    def _event(self, pointer: str) -> Event:
        """History that was stored before the policy made it transient can be named too."""
        access = self._access
        if access.policy.history == "transient":
            stored = reach.stored_history(access)
            is_pointer = re.fullmatch(EVENT_POINTER, pointer)
            if stored and is_pointer and (event := stored.event(Pointer.parse(pointer).number)):
                return event._replace(text=access.gate.redact(event.text))
            catch_up.sources(access, index_seconds=0)
        return pointers.event(access, pointer)

    def _last_activity(self, within: Reach) -> float:
        """Returns the time up to which there is anything to forget.

        It is not simply now: under a clock that is ahead, that would cover work yet to be done.
        """
        transcripts, problems = catch_up.listed(self._access)
        if problems:
            return time.time()
        times = [host_memory.last_change(self._access)]
        for transcript in [*transcripts, *self._transcripts()]:
            times.append(transcript.modified)
        for place in within.places:
            if place.archive:
                times.append(Intake(place.archive).newest_time())
        return min(max(times), time.time())

    def _transcripts(self, host: str = "", session: str = "") -> list[Transcript]:
        """This project's transcripts, with their subagents'."""
        found = []
        for transcript in catch_up.listed(self._access)[0]:
            if host not in ("", transcript.host) or session not in ("", transcript.session):
                continue
            reader = HISTORIES[transcript.host]
            try:
                origin = reader.origin(transcript)
                if origin and self._access.binding.claim(transcript, origin):
                    found += [transcript, *reader.children(transcript)]
            except OSError:
                found.append(transcript)
        return found

    def _holding(self, strings: Sequence[str]) -> list[Transcript]:
        return [transcript for transcript in self._transcripts() if _holds(transcript, strings)]


def _erase(within: Reach, erasure: Erasure, transcripts: list[Transcript]) -> Forgotten:
    erased = eraser.erase(within, erasure)
    copies.erase(within, erasure)
    left = [*(transcript.path for transcript in transcripts), *within.copies]
    return Forgotten(erased.notes, erased.events, tuple(dict.fromkeys(left)), erased.unquoted)


def _session(within: Reach, name: str) -> tuple[Session, int]:
    """Returns the session and its count of events, from the first archive that knows it."""
    archives = [place.archive for place in within.places if place.archive]
    archive = next((one for one in archives if one.sessions_named(name)), archives[0])
    session = reach.session_in(archive, name)
    return session, len(Intake(archive).of_session(session.host, session.name))


def _strings_in(text: str, within: Reach) -> list[str]:
    """Returns the text and its lines. A short line counts only as the end of a stored key."""
    whole = text.replace("\r\n", "\n")
    strings = [text, whole]
    for position, line in enumerate(map(str.strip, whole.split("\n")), start=1):
        if len(line) >= literals.SHORTEST:
            strings.append(line)
        elif line and "\n" in whole and not _is_stored(whole, within):
            raise Invalid(
                f"Line {position} is too short to be forgotten by itself",
                f"Give {literals.SHORTEST} characters or more on each line. Nothing was changed",
            )
    return list(dict.fromkeys(strings))


def _is_stored(text: str, within: Reach) -> bool:
    for place in within.places:
        if place.notes and any(text in note.content for note in place.notes.every_revision()):
            return True
        if place.archive and any(text in event.text for event in place.archive):
            return True
    return False


def _holds(transcript: Transcript, strings: Sequence[str]) -> bool:
    """Looks in the file's bytes, for what is never archived, and in its decompressed events."""
    escaped = set()
    for string in strings:
        for only_ascii in (True, False):
            escaped.add(json.dumps(string, ensure_ascii=only_ascii)[1:-1].encode(errors="replace"))
    traces = [trace for string in strings if string for trace in literals.traces_of(string, "")]
    try:
        with (
            suppress(ValueError),  # an empty file cannot be mapped
            open(transcript.path, "rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as raw,
        ):
            if any(raw.find(spelling) >= 0 for spelling in escaped):
                return True
        for step in HISTORIES[transcript.host].read(transcript, {}):
            texts = [item.text for item in step if isinstance(item, RawEvent)]
            texts += [item.value for item in step if isinstance(item, SessionFact)]
            if any(string in text for text in texts for string in strings):
                return True
            if any(literals.erase(text, traces) != text for text in texts):
                return True
    except OSError:
        return True  # it cannot be ruled out
    return False
