"""Two machines that work apart, and merge."""

import itertools
import re
import sqlite3
import tempfile
import zipfile
from contextlib import closing

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from moorline.errors import MoorlineError
from moorline.operations.installation import Installation
from moorline.store.notes import NoteStore
from tests.support.transcripts import Claude
from tests.support.world import World

_names = itertools.count()


def machine(root, folder="shop", remote="git@example.com:team/shop.git"):
    world = World(root)
    world.policy("allow_scripts = true")
    world.project = world.repository(folder)
    world.git("remote", "add", "origin", remote)
    return world


def backup_of(world):
    path = world.root / f"{next(_names)}.zip"
    with world.entered(), Installation() as installation:
        installation.back_up(path)
    return path


def merge(world, backup):
    with world.entered(), Installation() as installation:
        return installation.merge(backup, lambda effect: None, dry_run=False)


def memory_of(world):
    """All of it, with each pointer replaced by what it leads to."""
    with world.open() as memory:
        events = {event.pointer: event for event in memory.history.events()}
        notes = {note.pointer: note for note in memory.notes.list(inactive=True)}

        def target(pointer):
            if pointer in events:
                return events[pointer].text
            return notes[pointer].uuid if pointer in notes else "(link gone)"

        def described(note):
            content = re.sub(r"\[\[(\w+)\]\]", lambda link: target(link[1]), note.content)
            quotes = [(item.quote, target(item.pointer)) for item in note.evidence]
            return note.title, content, note.status, note.pinned, quotes

        state = {}
        for pointer, note in notes.items():
            made = [one for one in memory.notes.revisions(pointer) if one.change != "merged"]
            state[note.uuid] = described(note), note.topic_key, sorted(map(described, made))
        for summary in memory.history.sessions(limit=1_000):
            state[summary.id] = [event.text for event in memory.history.events(summary.id)]
        return state


@pytest.fixture
def pair(tmp_path):
    return machine(tmp_path / "desk"), machine(tmp_path / "laptop", "code/store")


def test_links_and_evidence_lead_to_the_same_events_at_another_path(pair):
    desk, laptop = pair
    Claude(desk).user("Something at the desk").save()
    desk.run("note", "add", "Desk", "Here first.")
    Claude(laptop).user("Never deploy on Fridays.").run("make", "ok").save()
    laptop.run("note", "add", "Fridays", "See [[h1]].", "--evidence", "deploy on Fridays")
    laptop.run("note", "add", "More", "After [[n1]].")
    desk.run("sync")
    backup, before = backup_of(laptop), memory_of(desk)

    printed = desk.run("merge", backup, "--dry-run").stdout
    assert "shop (there store): 3 events in 1 session; 2 new notes" in printed
    assert memory_of(desk) == before

    desk.run("merge", backup)
    fridays, more, result = desk.json("read", "n2", "n3", "h4")["items"]
    assert (fridays["content"], fridays["evidence"][0]["pointer"]) == ("See [[h2]].", "h2")
    assert (more["content"], result["call"]) == ("After [[n2]].", "h3")
    assert "h2" in [hit["pointer"] for hit in desk.hits("Fridays")]
    assert desk.run("merge", backup).stdout == "Nothing new.\n"


def test_a_note_changed_on_both_sides_keeps_both_versions(pair):
    desk, laptop = pair
    desk.run("note", "add", "Port", "8080")
    laptop.run("stats")
    merge(laptop, backup_of(desk))
    for world, port in ((desk, "9090"), (laptop, "7070")):
        with world.open() as memory:
            memory.notes.update("n1", content=port)
    printed = desk.run("merge", backup_of(laptop)).stdout
    other = int(re.search(r"changed on both sides. The other version is revision (\d)", printed)[1])
    with desk.open() as memory:
        revisions = memory.notes.revisions("n1")
    assert {revisions[other - 1].content, revisions[-1].content} == {"9090", "7070"}


def test_the_same_path_is_not_the_same_project_and_a_later_clone_gets_its_memory(tmp_path):
    desk = machine(tmp_path / "desk")
    laptop = machine(tmp_path / "laptop", remote="https://example.com/team/other")
    laptop.git("commit", "--allow-empty", "-m", "First")
    laptop.run("note", "add", "Theirs", "x")
    desk.run("stats")
    assert "New here" in desk.run("merge", backup_of(laptop)).stdout
    assert desk.json("note", "list")["notes"] == []
    clone = desk.home / "other"
    desk.git("clone", laptop.project, clone)
    desk.git("remote", "set-url", "origin", "git@example.com:team/other.git", cwd=clone)
    assert "Theirs" in desk.run("note", "list", cwd=clone).stdout


@pytest.mark.parametrize("off", [0, 1])
def test_a_project_that_either_side_turned_off_is_off_and_gains_nothing(pair, off):
    desk, laptop = pair
    desk.run("stats")
    laptop.run("note", "add", "Private", "The client's aardvark")
    pair[off].run("project", "off")
    merge(desk, backup_of(laptop))
    assert "Memory is off" in desk.run("stats", status=1).stderr
    assert desk.files_holding("aardvark") == []


def test_a_project_forgotten_whole_does_not_come_back(pair):
    desk, laptop = pair
    Claude(laptop).user("The aardvark").save()
    laptop.run("note", "add", "Aardvark", "x")
    laptop.run("sync")
    desk.run("stats")
    merge(desk, backup_of(laptop))
    desk.run("forget", "project")
    merge(desk, backup_of(laptop))
    merge(laptop, backup_of(desk))
    assert desk.files_holding("aardvark") == laptop.files_holding("aardvark") == []


def test_a_failure_midway_changes_nothing(pair, monkeypatch):
    desk, laptop = pair
    desk.run("stats")
    Claude(laptop).user("The aardvark").save()
    laptop.run("sync")
    (laptop.data / "personal/notes.db").unlink(missing_ok=True)
    backup, before, calls = backup_of(laptop), memory_of(desk), itertools.count()

    def fail_after_the_trial(self, histories):
        if next(calls) == 1:
            raise MoorlineError("The disk is full", "Free some")

    monkeypatch.setattr(NoteStore, "put_all", fail_after_the_trial)
    with pytest.raises(MoorlineError, match="disk is full"):
        merge(desk, backup)
    assert memory_of(desk) == before


def test_a_damaged_foreign_or_newer_backup_is_refused_with_its_cause(pair, tmp_path):
    desk, laptop = pair
    laptop.run("note", "add", "Theirs", "x")
    whole = backup_of(laptop)
    cut = desk.write("cut.zip", whole.read_bytes()[:-200])
    with zipfile.ZipFile(tmp_path / "foreign.zip", "w") as foreign:
        foreign.writestr("photo.jpg", "x")
    with closing(sqlite3.connect(laptop.data / "registry.db")) as registry:
        registry.execute("PRAGMA user_version = 99")
    with zipfile.ZipFile(tmp_path / "newer.zip", "w") as newer:
        newer.write(laptop.data / "registry.db", "registry.db")
    causes = {cut: "not a sound", foreign.filename: "other files", newer.filename: "newer moorline"}
    for backup, cause in causes.items():
        assert cause in desk.run("merge", backup, status=1).stderr
    assert not (desk.data / "projects").exists()


sides, choices = st.sampled_from([0, 1]), st.integers(0, 20)


class TwoHomes(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.worlds = [machine(f"{self.folder.name}/{name}", name) for name in ("a", "b")]
        self.backups = [[], []]
        self.forgotten = [set(), set()]  # as far as each side knows
        for side in (0, 1):
            self.talk(side)

    def word(self):
        return f"zq{next(_names):05}x"

    @rule(side=sides)
    def talk(self, side):
        Claude(self.worlds[side]).user(f"Use {self.word()} here.").run("make", self.word()).save()
        with self.worlds[side].open() as memory:
            memory.history.sync()

    @rule(side=sides, choice=choices, key=st.sampled_from(["", "k"]), personal=st.booleans())
    def save(self, side, choice, key, personal):
        with self.worlds[side].open() as memory:
            if personal:
                memory.notes.save("Mine", self.word(), scope="personal", topic_key=key)
                return
            said = [event for event in memory.history.events() if event.speaker == "user"]
            targets = [*said, *memory.notes.list(scope="project")]
            link = f" [[{targets[choice % len(targets)].pointer}]]" if targets else ""
            quotes = [event.pointer for event in said[-1:]]
            memory.notes.save("Note", self.word() + link, topic_key=key, evidence=quotes)

    @rule(side=sides, choice=choices, verb=st.sampled_from(["update", "pin", "unpin", "retract"]))
    def change(self, side, choice, verb):
        with self.worlds[side].open() as memory:
            if notes := memory.notes.list():
                fields = {"content": self.word()} if verb == "update" else {}
                getattr(memory.notes, verb)(notes[choice % len(notes)].pointer, **fields)

    @rule(side=sides, choice=choices, what=st.sampled_from(["note", "session", "literal"]))
    def forget(self, side, choice, what):
        with self.worlds[side].open() as memory:
            items = memory.notes.list() if what != "session" else []
            items = items if what == "note" else [*items, *memory.history.events()]
            items = [item for item in items if "zq" in repr(getattr(item, "content", item))]
            if not items:
                return
            item = items[choice % len(items)]
            word = re.search(r"zq\d+x", getattr(item, "content", None) or item.text)[0]
            target = {
                "note": item.pointer,
                "session": getattr(item, "session", ""),
                "literal": word,
            }
            getattr(memory.forget, what)(target[what])
            self.forgotten[side].add(word)

    @rule(side=sides)
    def back_up(self, side):
        self.backups[side].append((backup_of(self.worlds[side]), set(self.forgotten[side])))

    @rule(side=sides, choice=choices)
    def merge_any_backup(self, side, choice):
        self.back_up(1 - side)
        backup, forgotten = self.backups[1 - side][::-1][choice % 3 % len(self.backups[1 - side])]
        merge(self.worlds[side], backup)
        self.forgotten[side] |= forgotten

    @invariant()
    def nothing_forgotten_returns(self):
        for world, words in zip(self.worlds, self.forgotten, strict=True):
            assert [word for word in words if world.files_holding(word)] == []

    def teardown(self):
        with self.folder:
            first = len(self.backups[0]) % 2
            for side in (first, 1 - first):
                self.merge_any_backup(side, 0)
            merged = memory_of(self.worlds[0])
            assert memory_of(self.worlds[1]) == merged
            for side in (0, 1):
                assert not merge(
                    self.worlds[side], backup_of(self.worlds[1 - side])
                ).changes_something
                assert memory_of(self.worlds[side]) == merged
            self.nothing_forgotten_returns()


TestTwoHomes = TwoHomes.TestCase
TestTwoHomes.settings = settings(max_examples=15, stateful_step_count=20)
