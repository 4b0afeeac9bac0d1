"""This module lets the user see the brief, and keep or drop its lines."""

from collections.abc import Sequence
from typing import NamedTuple

from moorline.errors import Invalid, NotFound, Refused
from moorline.gateway import note_writer
from moorline.hosts import rules_edit
from moorline.limits import NEVER
from moorline.operations import brief_cache, catch_up, note_credentials
from moorline.operations.base import Operations, operation
from moorline.operations.results import Results
from moorline.recall import open_ends
from moorline.recall.injected.brief.line import Line as Line
from moorline.recall.open_ends import OpenEnd
from moorline.recall.sources import Sources
from moorline.records import Note
from moorline.text.budget import one_line, quoted


class Kept(NamedTuple):
    notes: list[Note]
    rules_file: str = ""  # the path of the file that has them too, if any


class Briefs(Operations):
    """A program reaches these operations as `memory.brief`."""

    @property
    def is_on(self) -> bool:
        """Says whether the policy lets sessions be given a brief."""
        return self._access.policy.brief

    @operation
    def lines(self) -> Results[Line]:
        """Returns every line that a new session here is given, on any host used here."""
        if not self.is_on:
            return Results()
        caught_up = catch_up.sources(self._access, index_seconds=0)
        return catch_up.reading(self._access, self._lines, caught_up)

    def _lines(self, sources: Sources) -> Results[Line]:
        """Hosts' briefs differ in the traps of their sandboxes, and in what their files say."""
        found: dict[str, Line] = {}
        for host in dict.fromkeys(session.host for session in sources.archive.sessions()):
            for line in brief_cache.current(self._access, sources, host, NEVER).lines:
                found.setdefault(line.id, line)
        return Results(found.values(), sources.gap)

    @operation
    def keep(
        self, ids: Sequence[str], *, text: str | None = None, rules_file: bool = False
    ) -> Kept:
        """Make each line the user's note, with its quotes as evidence. It then leaves the brief.

        `text` rewords a single line. `rules_file` also adds each to the project's rules file.
        """
        from moorline.curate.dream import lessons  # showing the brief has no use for it

        access = self._access
        lines = self._chosen(self._named_by_user("Keeping a line of the brief", ids))
        if text is not None and len(lines) > 1:
            raise Invalid("One text cannot reword several lines", "Keep them one at a time")
        archive, notes = access.history_view(), []
        for line in lines:
            note = lessons.note_of(line, archive, access.project.id)._replace(author="user")
            if text is not None:
                note = lessons.reworded(note, text)
                note_credentials.refuse_repeated(access, note)
            notes.append(note)
        with access.notes.transaction():
            notes = [
                note_writer.commit(access, note_writer.NoteWrite(note, "saved")) for note in notes
            ]
            self._end(lines)
            path = self._add_to_rules_file(notes) if rules_file else ""
            pointers = " ".join(note.pointer for note in notes)
            access.audit.log("brief keep", lines=_ids(lines), pointers=pointers, file=path)
        return Kept(notes, path)

    @operation
    def drop(self, ids: Sequence[str]) -> list[Line | OpenEnd]:
        """Never show these lines or open ends again, here or where this backup is merged."""
        wanted = self._named_by_user("Dropping a line of the brief or an open end", ids)
        shown = {line.id for line in self.lines()}
        ends = self._open_ends({id for id in wanted if id not in shown})
        others = [id for id in wanted if id not in ends]
        lines = self._chosen(others) if others else []
        with self._access.notes.transaction():
            self._end(lines)
            self._access.notes.drop_from_brief(ends)
            self._access.audit.log("brief drop", lines=" ".join(wanted))
        return [*lines, *ends.values()]

    def _open_ends(self, ids: set[str]) -> dict[str, OpenEnd]:
        return catch_up.reading(
            self._access,
            lambda sources: open_ends.named(sources.archive, ids),
            catch_up.sources(self._access, index_seconds=0),
        )

    def _named_by_user(self, deed: str, ids: Sequence[str]) -> list[str]:
        """No question is asked: nothing is erased, and `note add` could displace a line as well."""
        if self._access.actor != "user":
            raise Refused("user only", f"{deed} is for the user to do", "Ask the user")
        if not ids:
            raise Invalid("No line was named", "`moorline brief` lists their ids")
        if isinstance(ids, str):
            ids = [ids]
        return list(dict.fromkeys(id.strip().lower() for id in ids))

    def _chosen(self, wanted: list[str]) -> list[Line]:
        if not self.is_on:
            raise NotFound("The brief is turned off", "Remove `brief = false` from the policy")
        shown = {line.id: line for line in self.lines()}
        for id in wanted:
            if id not in shown:
                cause = f"The brief has no line {quoted(id, 40)}, so nothing was changed"
                raise NotFound(cause, "`moorline brief` lists their ids")
        return [shown[id] for id in wanted]

    def _end(self, lines: list[Line]) -> None:
        for line in lines:
            self._access.notes.drop_from_brief([line.id, *line.aliases])

    def _add_to_rules_file(self, notes: list[Note]) -> str:
        folder = self._access.folder
        hosts = {session.host for session in self._access.history_view().sessions()}
        path = rules_edit.path_for(hosts, folder)
        rules_edit.add(path, [one_line(note.content) for note in notes], folder)
        return str(path)


def _ids(lines: list[Line]) -> str:
    return " ".join(line.id for line in lines)
