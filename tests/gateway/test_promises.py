"""Any sequence of operations, by the user or an agent, keeps the gateway's promises."""

import itertools
import shutil
import tempfile
import time
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from moorline import Conflict, Invalid, NotFound, Refused
from moorline.operations import backups
from tests.support.transcripts import Claude
from tests.support.world import World

DAY = 86_400
actors = st.sampled_from(["user", "agent"])
topics = st.sampled_from(["", "db", "api"])
choices = st.integers(0, 20)


class Promises(RuleBasedStateMachine):
    """Every text is a word that occurs nowhere else, so that its copies can be looked for."""

    def __init__(self):
        super().__init__()
        self.world = World(tempfile.mkdtemp())
        self.serial = itertools.count()
        self.forgotten, self.said, self.backups = set(), {}, []
        self.retention, self.pattern = 0, ""
        self.retracted_by_user, self.pinned_by_user = set(), set()
        self.write_policy()
        for actor in ("user", "agent"):
            self.save(actor, "db" if actor == "agent" else "", cites=False)

    def teardown(self):
        shutil.rmtree(self.world.root)

    def word(self):
        return f"zq{next(self.serial):04}x"

    def write_policy(self):
        patterns = [self.pattern] if self.pattern else []
        self.world.policy(
            f"allow_scripts = true\nsecret_patterns = {patterns}\n"
            f"[retention]\nhistory_days = {self.retention}"
        )

    def notes(self):
        with self.world.open() as memory:
            return memory._access.notes.all(inactive=True)

    def the_users(self):
        """What no agent may change."""
        notes = self.notes()
        return (
            [note._replace(last_read="") for note in notes if note.author == "user"],
            {note.pointer for note in notes if note.status != "active"} & self.retracted_by_user,
            {note.pointer for note in notes if note.pinned} & self.pinned_by_user,
        )

    @contextmanager
    def acting(self, actor):
        """A refusal is an outcome like any other."""
        before = self.the_users()
        with self.world.open() as memory, suppress(Conflict, Invalid, NotFound, Refused):
            memory._access.actor = actor
            yield memory
        if actor == "agent":
            assert self.the_users() == before

    def pick(self, choice):
        notes = self.notes()
        return notes[choice % len(notes)].pointer if notes else "n1"

    @rule(days_ago=st.sampled_from([0, 100]))
    def talk(self, days_ago):
        word = self.word()
        for _ in range(2):  # said twice, it is something for a dream to learn
            session = Claude(self.world, start=time.time() - 60 - days_ago * DAY)
            session.user(f"Always rinse {word} before shipping.").save()
            self.said.setdefault(word, []).append(session.id)
        with self.acting("user") as memory:
            memory.history.sync()

    @rule(actor=actors, topic=topics, cites=st.booleans())
    def save(self, actor, topic, cites):
        evidence = list(self.said)[-1:] if cites else []
        with self.acting(actor) as memory:
            memory.notes.save("A note", self.word(), topic_key=topic, evidence=evidence)

    @rule(actor=actors, choice=choices, topic=topics)
    def update(self, actor, choice, topic):
        with self.acting(actor) as memory:
            memory.notes.update(self.pick(choice), content=self.word(), topic_key=topic)

    @rule(actor=actors, choice=choices, verb=st.sampled_from(["retract", "revert", "pin", "unpin"]))
    def change(self, actor, choice, verb):
        with self.acting(actor) as memory:
            note = getattr(memory.notes, verb)(self.pick(choice))
            if actor == "user" and note.change != "unchanged":
                self.retracted_by_user.discard(note.pointer)
                self.pinned_by_user.discard(note.pointer)
                if verb in ("retract", "pin"):
                    marked = self.pinned_by_user if verb == "pin" else self.retracted_by_user
                    marked.add(note.pointer)

    @rule(actor=actors, topic=topics, name=st.sampled_from("ab"))
    def import_(self, actor, topic, name):
        text = f"---\ntopic_key: {topic}\nauthor: user\n---\n{self.word()}"
        with self.acting(actor) as memory:
            memory.exchange.import_markdown(self.world.write(f"{name}.md", text))

    @rule(undo=st.booleans())
    def dream(self, undo):
        with self.acting("user") as memory:
            memory.dreams.draft()
            memory.dreams.approve()
            if undo:
                memory.dreams.undo()

    @rule(choice=choices)
    def forget_note(self, choice):
        with self.acting("user") as memory:
            pointer = self.pick(choice)
            contents = [note.content for note in memory.notes.revisions(pointer)]
            memory.forget.note(pointer)
            self.forgotten.update(text for text in contents if text.startswith("zq"))

    @precondition(lambda self: self.said)
    @rule(literal=st.booleans())
    def forget_what_was_said(self, literal):
        word, sessions = self.said.popitem()
        with self.acting("user") as memory:
            for session in () if literal else sessions:
                memory.forget.session(session)
            if literal:
                memory.forget.literal(word)
            self.forgotten.add(word)

    @rule()
    def forget_project(self):
        contents = {note.content for note in self.notes() if note.content.startswith("zq")}
        with self.acting("user") as memory:
            memory.forget.project()
            self.forgotten |= contents | set(self.said)
            self.said = {}

    @rule(days=st.sampled_from([0, 30]), pattern=st.sampled_from(["", "shipping"]))
    def change_policy(self, days, pattern):
        self.retention, self.pattern = days, pattern
        self.write_policy()
        with self.acting("user") as memory:
            memory.history.sync()

    @rule()
    def back_up(self):
        self.backups.append(self.world.home / f"{self.word()}.zip")
        with self.acting("user") as memory:
            backups.back_up(memory._access.gate, self.backups[-1])

    @precondition(lambda self: self.backups)
    @rule(choice=choices)
    def restore_after_turning_off(self, choice):
        with self.world.open() as memory:
            gate, id = memory._access.gate, memory._access.project.id
            gate.registry.switch(id, off=True)
            backups.restore(gate, self.backups[choice % len(self.backups)]).unlink()
            assert gate.registry.named(id).off
            gate.registry.switch(id, off=False)
        self.retracted_by_user, self.pinned_by_user = set(), set()

    @invariant()
    def forgotten_text_is_on_no_file(self):
        files = [path for path in Path(self.world.data).rglob("*") if path.is_file()]
        stored = b"".join(path.read_bytes() for path in files)
        assert [word for word in self.forgotten if word.encode() in stored] == []

    @invariant()
    def a_topic_has_one_note_and_each_write_is_logged(self):
        with self.world.open() as memory:
            store = memory._access.notes
            keys = Counter(note.topic_key for note in store.all() if note.topic_key)
            assert set(keys.values()) <= {1}
            entries = memory.history.audit(limit=10**6)
            logged = {
                (entry["action"], entry.get("pointer"), entry.get("revision")) for entry in entries
            }
            written = {
                (note.change, note.pointer, note.revision) for note in store.every_revision()
            }
            assert written <= logged


TestPromises = Promises.TestCase
TestPromises.settings = settings(max_examples=15, stateful_step_count=20)
