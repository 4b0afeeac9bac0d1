"""notes.db holds notes with every revision, and whatever must survive a lost archive."""

import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from moorline.errors import Conflict
from moorline.limits import LOCK_SECONDS
from moorline.pointer import Pointer
from moorline.records import Actor, Evidence, Note, plain
from moorline.store import settings
from moorline.store.database import Database, Format, statements
from moorline.text import literals
from moorline.text.budget import fingerprint
from moorline.text.literals import Trace

_TO_VERSION_1 = statements(
    """CREATE TABLE notes ( id INTEGER PRIMARY KEY, uuid TEXT NOT NULL UNIQUE,
        revision INTEGER NOT NULL, status TEXT NOT NULL, type TEXT NOT NULL,
        pinned INTEGER NOT NULL, topic_key TEXT NOT NULL, fingerprint TEXT NOT NULL,
        updated TEXT NOT NULL, last_read TEXT NOT NULL DEFAULT '',
        questions TEXT NOT NULL DEFAULT '')""",
    "CREATE INDEX notes_by_topic ON notes (topic_key)",
    "CREATE INDEX notes_by_fingerprint ON notes (fingerprint)",
    """CREATE TABLE revisions (note INTEGER NOT NULL, revision INTEGER NOT NULL,
        change TEXT NOT NULL, fields TEXT NOT NULL, PRIMARY KEY (note, revision))""",
    """CREATE VIRTUAL TABLE words USING fts5 (text, parts,
        tokenize = 'porter unicode61 remove_diacritics 2')""",
    """CREATE TABLE tombstones (kind TEXT NOT NULL, value NOT NULL, PRIMARY KEY (kind,
        value)) WITHOUT ROWID""",
    "CREATE TABLE settings (key TEXT PRIMARY KEY, value NOT NULL)",
)


def _to_version_2(database: Database) -> None:
    """Each revision says who made it, and SQLite holds a topic key to one active note."""
    database.run(
        "ALTER TABLE revisions ADD actor TEXT NOT NULL DEFAULT '' "
        "CHECK (actor IN ('', 'user', 'agent'))"
    )
    holders: dict[str, int] = {}
    for id, topic_key, revision, fields in database.rows(
        "SELECT id, topic_key, n.revision, fields FROM notes n "
        "JOIN revisions r ON r.note = n.id AND r.revision = n.revision "
        "WHERE status = 'active' AND topic_key != '' "
        "ORDER BY json_extract(fields, '$.author') = 'user' DESC, updated DESC, id DESC"
    ):
        # Of notes that share a key, the user's or the newest keeps it. The others stay active.
        if holders.setdefault(topic_key, id) != id:
            database.run(
                "INSERT INTO revisions VALUES (?, ?, 'updated', "
                "json_set(?, '$.topic_key', ''), '')",
                id,
                revision + 1,
                fields,
            )
            sql = "UPDATE notes SET topic_key = '', revision = ? WHERE id = ?"
            database.run(sql, revision + 1, id)
    database.run(
        "CREATE UNIQUE INDEX one_note_to_a_topic ON notes (topic_key) "
        "WHERE status = 'active' AND topic_key != ''"
    )


FORMAT = Format(
    application_id=0x6D6C6E74,  # "mlnt"
    precious=True,
    migrations=(_TO_VERSION_1, _to_version_2),
)
_READ_ONLY = ("pointer", "revision", "change", "last_read", "stale")
# The value of such a tombstone is its owner, a tab, and the gap.
_GAPS_OF = "kind = 'gaps' AND value > ? || char(9) AND value < ? || char(10)"
_POINTER_BLOCK = 1_000  # history pointers are reserved in blocks, so that a sync seldom writes here


def stored_fields(note: Note) -> dict[str, Any]:
    return {name: value for name, value in plain(note).items() if name not in _READ_ONLY}


def from_fields(fields: dict[str, Any]) -> Note:
    note = Note(**fields)
    return note._replace(
        evidence=tuple(Evidence(**item) for item in fields["evidence"]),
        files=tuple((path, digest) for path, digest in note.files),
    )


def _fingerprint(note: Note) -> str:
    return fingerprint(f"{note.type}\0{note.title}\0{note.content}")


class NoteStore(Database):
    """This is one store of notes.

    `prefix` is what its pointers start with: n, p or a granted project's `api:n`.
    """

    def __init__(self, path: Path | None, prefix: str = "n", wait: float = LOCK_SECONDS) -> None:
        super().__init__(path, FORMAT, wait)
        self.prefix = prefix
        # Secret patterns that apply to every note as it is read, and change nothing stored.
        self.hide: Callable[[str], str] | None = None

    def _notes(self, clause: str, *parameters: object, current: bool = True) -> list[Note]:
        notes = self._stored(clause, *parameters, current=current)
        if self.hide:
            return [note.with_text(self.hide) for note in notes]
        return notes

    def _unhidden(self, note: Note) -> Note:
        """Put back what `hide` took out of the fields that a change leaves as they were."""
        if not self.hide or not note.pointer:
            return note
        clause = "WHERE n.id = ? ORDER BY r.revision"
        stored = {}
        for revision in self._stored(clause, note.number, current=False):
            stored.update({self.hide(text): text for text in revision.texts()})
        return note.with_text(lambda text: stored.get(text, text))

    def _stored(self, clause: str, *parameters: object, current: bool = True) -> list[Note]:
        rows = self.rows(
            "SELECT n.id, r.revision, r.change, n.last_read, r.fields FROM "
            "notes n JOIN revisions r ON r.note = n.id "
            f"{'AND r.revision = n.revision' if current else ''} {clause}",
            *parameters,
        )
        return [
            from_fields(json.loads(fields))._replace(
                pointer=f"{self.prefix}{id}", revision=revision, change=change, last_read=last_read
            )
            for id, revision, change, last_read, fields in rows
        ]

    def _one(self, where: str, *parameters: object) -> Note | None:
        return next(
            iter(self._notes(f"WHERE {where} ORDER BY n.id DESC LIMIT 1", *parameters)), None
        )

    def get(self, id: int) -> Note | None:
        return self._one("n.id = ?", id)

    def by_uuid(self, uuid: str) -> Note | None:
        return self._one("uuid = ?", uuid)

    def by_topic(self, topic_key: str) -> Note | None:
        return self._one("topic_key = ? AND status = 'active'", topic_key) if topic_key else None

    def repeat_of(self, note: Note) -> Note | None:
        return self._one("fingerprint = ? AND status = 'active'", _fingerprint(note))

    def all(self, *, inactive: bool = False) -> list[Note]:
        return self._notes("WHERE status = 'active' OR ? ORDER BY n.id", inactive)

    def retracted(self) -> list[Note]:
        return self._notes("WHERE status = 'retracted' ORDER BY n.id")

    def for_injection(self, limit: int, *, pinned_only: bool = False) -> list[Note]:
        """Returns active notes: the user's own, then constraints, pinned and recent."""
        ids = self.column(
            "SELECT id FROM notes n JOIN revisions r ON r.note = n.id AND r.revision = n.revision "
            "WHERE status = 'active' AND pinned >= ? "
            "ORDER BY json_extract(fields, '$.author') = 'user' DESC, type = 'constraint' DESC, "
            "pinned DESC, type = 'page', updated DESC, id DESC LIMIT ?",
            pinned_only,
            limit,
        )
        return self._notes("JOIN json_each(?) j ON j.value = n.id ORDER BY j.key", json.dumps(ids))

    def count(self, *, pinned_only: bool = False) -> int:
        return int(
            self.value(
                "SELECT count(*) FROM notes WHERE status = 'active' AND pinned >= ?", pinned_only
            )
        )

    def revisions(self, id: int) -> list[Note]:
        return self._notes("WHERE n.id = ? ORDER BY r.revision", id, current=False)

    def actor_of(self, note: Note) -> str:
        """Returns who made a revision. It is empty for one from format 1."""
        sql = "SELECT actor FROM revisions WHERE note = ? AND revision = ?"
        return str(self.value(sql, note.number, note.revision))

    def every_revision(self) -> list[Note]:
        """Returns every revision with nothing hidden. It is for erasing, and never for showing."""
        return self._stored("ORDER BY n.id, r.revision", current=False)

    def matching(self, match: str) -> list[int]:
        return self.column("SELECT rowid FROM words WHERE words MATCH ?", match)

    def put(self, note: Note, change: str, actor: Actor) -> Note:
        """Add a note, or a revision on top of the one that was read. Only the writer calls it."""
        with self.transaction():
            note = self._unhidden(note)
            if note.pointer:
                id = note.number
                if (
                    current := self.value("SELECT revision FROM notes WHERE id = ?", id) or 0
                ) != note.revision:
                    raise Conflict.over(note.pointer, current, note.revision)
            else:
                id = Pointer.parse(self.next_pointer()).number
            note = note._replace(
                pointer=f"{self.prefix}{id}", revision=note.revision + 1, change=change
            )
            self._add_revision(note, actor)
            self._make_current(id, note)
            self.run("DELETE FROM tombstones WHERE kind = 'cleared note' AND value = ?", note.uuid)
        return note.with_text(self.hide) if self.hide else note

    def put_all(self, histories: Sequence[Sequence[tuple[Note, str]]]) -> None:
        """Add numbered revisions, with their actors, to several notes. Only the writer calls it."""
        with self.transaction():
            for revisions in histories:  # one of them may be giving its topic key to another
                self.run("DELETE FROM notes WHERE id = ?", revisions[-1][0].number)
            for revisions in histories:
                for note, actor in revisions:
                    self._add_revision(note, actor)
                self._make_current(note.number, note)

    def _add_revision(self, note: Note, actor: str) -> None:
        self.insert(
            "revisions",
            note=note.number,
            revision=note.revision,
            change=note.change,
            fields=json.dumps(stored_fields(note), ensure_ascii=False),
            actor=actor,
        )

    def next_pointer(self) -> str:
        with self.transaction():
            self.set(settings.LAST_NOTE, id := self.setting(settings.LAST_NOTE) + 1)
        return f"{self.prefix}{id}"

    def _make_current(self, id: int, note: Note) -> None:
        # Not REPLACE, which would also delete another note that has the same topic key.
        self.run("DELETE FROM notes WHERE id = ?", id)
        self.insert(
            "notes",
            id=id,
            uuid=note.uuid,
            revision=note.revision,
            status=note.status,
            type=note.type,
            pinned=note.pinned,
            topic_key=note.topic_key,
            fingerprint=_fingerprint(note),
            updated=note.updated,
            last_read=note.last_read,
        )
        self._index(id, note, "")

    def _index(self, id: int, note: Note, questions: str) -> None:
        from moorline.text import terms  # late, since a hook indexes no note

        self.run("DELETE FROM words WHERE rowid = ?", id)
        if note.status == "active":
            quotes = [item.quote for item in note.evidence]
            text = "\n".join([note.title, note.content, note.topic_key, *quotes, questions])
            self.run(
                "INSERT INTO words (rowid, text, parts) VALUES (?, ?, ?)", id, *terms.indexed(text)
            )

    def reindex(self) -> None:
        with self.transaction():
            self.run("DELETE FROM words")
            questions = dict(self.rows("SELECT id, questions FROM notes"))
            for note in self._stored("WHERE status = 'active'"):
                self._index(note.number, note, questions[note.number])

    def without_questions(self) -> list[Note]:
        return self._notes("WHERE status = 'active' AND questions = '' ORDER BY n.id")

    def set_questions(self, note: Note, questions: str) -> None:
        """Index the questions that a note answers, unless it has changed meanwhile."""
        id = note.number
        with self.transaction():
            sql = "UPDATE notes SET questions = ? WHERE id = ? AND revision = ? RETURNING id"
            if self.rows(sql, questions, id, note.revision):
                self._index(id, note, questions)

    def mark_read(self, id: int, when: str) -> None:
        with self.if_free():
            self.run("UPDATE notes SET last_read = ? WHERE id = ?", when, id)

    def rewrite(self, note: Note) -> None:
        """Overwrite a stored revision in place. Only erasure may do this."""
        holder = self.by_topic(note.topic_key)
        stored = self.revisions(note.number)[note.revision - 1]
        if holder and holder.pointer != note.pointer and note.topic_key != stored.topic_key:
            note = note._replace(topic_key="")  # erasure has made two keys alike
        id, fields = note.number, json.dumps(stored_fields(note), ensure_ascii=False)
        self.run(
            "UPDATE revisions SET fields = ? WHERE note = ? AND revision = ?",
            fields,
            id,
            note.revision,
        )
        if self.value("SELECT revision FROM notes WHERE id = ?", id) == note.revision:
            self._make_current(id, note)

    def drop_questions_changed_by(self, clean: Callable[[str], str]) -> list[str]:
        """Return the notes whose questions went. A later sync writes them again."""
        dropped = []
        for id, questions in self.rows("SELECT id, questions FROM notes WHERE questions != ''"):
            if clean(questions) != questions:
                (note,) = self._stored("WHERE n.id = ?", id)
                self._make_current(id, note)
                dropped.append(note.pointer)
        return dropped

    def delete(self, id: int) -> None:
        self.run("DELETE FROM notes WHERE id = ?", id)
        self.run("DELETE FROM revisions WHERE note = ?", id)
        self.run("DELETE FROM words WHERE rowid = ?", id)

    def scrub(self) -> None:
        # FTS5 keeps deleted words until it merges.
        self.run("INSERT INTO words (words) VALUES ('optimize')")
        super().scrub()
        if self.path:
            for backup in self.path.parent.glob(f"{self.path.name}.v*.bak*"):
                backup.unlink()

    def add_tombstones(self, kind: str, values: Iterable[int | str]) -> None:
        rows = ((kind, value) for value in values)
        self.many("INSERT OR IGNORE INTO tombstones VALUES (?, ?)", rows)

    def with_tombstones(self, kind: str, values: Iterable[int | str]) -> frozenset[int | str]:
        sql = (
            "SELECT value FROM tombstones WHERE kind = ? AND value "
            "IN (SELECT +value FROM json_each(?))"
        )
        return frozenset(self.column(sql, kind, json.dumps(list(values))))

    def tombstones(self, kind: str) -> list[Any]:
        return self.column("SELECT value FROM tombstones WHERE kind = ?", kind)

    def drop_from_brief(self, names: Iterable[str]) -> None:
        """Records dropped lines as tombstones, so that a merge and a restore carry them."""
        self.add_tombstones("brief line", names)

    def dropped_from_brief(self) -> frozenset[str]:
        return frozenset(self.tombstones("brief line"))

    def stamp(self) -> tuple[object, ...]:
        """Returns a value that changes with any note, and with what is dropped from the brief."""
        (row,) = self.rows(
            "SELECT count(*), total(revision), max(id), "
            "(SELECT count(*) FROM tombstones WHERE kind = 'brief line') FROM notes"
        )
        return tuple(row)

    def traces(self) -> list[Trace]:
        return [literals.loads(row) for row in self.tombstones("literal")]

    def drop_guessable_traces(self) -> None:
        for row in self.tombstones("literal"):
            if literals.loads(row).guessable:
                self.run("DELETE FROM tombstones WHERE kind = 'literal' AND value = ?", row)
                self.set(settings.UNSCRUBBED, 1)

    def has_gaps(self) -> bool:
        return bool(self.value("SELECT 1 FROM tombstones WHERE kind = 'gaps' LIMIT 1"))

    def gaps(self, owner: str) -> list[str]:
        """Returns what `set_gaps` recorded of an event, a fact or a revision, on any machine."""
        rows = self.column(f"SELECT value FROM tombstones WHERE {_GAPS_OF}", owner, owner)
        return [row.removeprefix(f"{owner}\t") for row in rows]

    def drop_gaps_from(self, start: str) -> None:
        """Drop those of each owner whose name has this start."""
        self.run("DELETE FROM tombstones WHERE kind = 'gaps' AND instr(value, ?) = 1", start)

    def set_gaps(self, owner: str, gaps: Iterable[str]) -> None:
        self.run(f"DELETE FROM tombstones WHERE {_GAPS_OF}", owner, owner)
        self.add_tombstones("gaps", (f"{owner}\t{gap}" for gap in gaps))
        self.set(settings.UNSCRUBBED, 1)

    def reserve_pointers(self, through: int) -> None:
        if through > self.setting(settings.LAST_EVENT):
            self.raise_to(settings.LAST_EVENT, through + _POINTER_BLOCK)

    def take_tombstones(self, other: "NoteStore") -> None:
        rows = other.rows("SELECT * FROM tombstones")
        self.many("INSERT OR IGNORE INTO tombstones VALUES (?, ?)", rows)

    def carry_over(self, newer: "NoteStore") -> None:
        """Take the tombstones and high-water marks of the store that this backup is to replace."""
        with self.transaction():
            self.take_tombstones(newer)
            self.raise_to(settings.LAST_NOTE, newer.setting(settings.LAST_NOTE))
            self.raise_to(settings.LAST_EVENT, newer.setting(settings.LAST_EVENT))
            self.raise_to(settings.FORGOTTEN_UNTIL, newer.setting(settings.FORGOTTEN_UNTIL))
            self.raise_to(settings.LISTED_UNTIL, newer.setting(settings.LISTED_UNTIL))
