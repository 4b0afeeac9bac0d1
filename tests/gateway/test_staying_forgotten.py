"""What was forgotten does not come back by any way, and nothing else goes with it."""

import hashlib
import json
import time
import unicodedata
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moorline.hosts.events import key
from moorline.operations import backups
from moorline.store import settings
from moorline.store.notes import NoteStore
from moorline.text import gaps, literals
from moorline.text.budget import fingerprint
from tests.gateway.test_merge import backup_of, machine, merge
from tests.support.transcripts import Claude, Codex

CODE = "48217733"
SAID = f"The door opens with {CODE} after six, so tell the night shift that it is {CODE}"
ERASED = SAID.replace(CODE, literals.MARK)


def forget(world, kind, *target):
    with world.open() as memory:
        return getattr(memory.forget, kind)(*target)


def restore(world, backup, *bring_back):
    with world.open() as memory:
        return backups.restore(memory._access.gate, backup, bring_back)


def save_note(world, title, content):
    with world.open() as memory:
        return memory.notes.save(title, content)


def contents(world):
    with world.open() as memory:
        return [note.content for note in memory.notes.list()]


def traces(world):
    with world.open() as memory:
        return memory._access.notes.traces() + memory._access.personal.traces()


def lose_the_archive(world):
    for path in world.data.glob("projects/*/history.db*"):
        path.unlink()


@pytest.fixture
def pair(tmp_path):
    machines = machine(tmp_path / "desk"), machine(tmp_path / "laptop", "code/store")
    for world in machines:
        world.events()
    return machines


def test_a_project_forgotten_on_one_machine_takes_only_what_it_held_from_the_other(pair):
    desk, laptop = pair
    shared = Claude(desk, start=time.time() - 900).user("Shared aardvark").save()
    desk.events()
    merge(laptop, backup_of(desk))
    shared.user("Went on at the desk").save()
    save_note(desk, "Own", "The desk's note")
    desk.events()
    Claude(desk, start=time.time() - 600).user("Not yet archived").save()
    Claude(laptop, start=time.time() - 300).user("The laptop's aardvark").save()
    laptop.events()
    forget(laptop, "project")

    merge(desk, backup_of(laptop))
    own = ["Went on at the desk", "Not yet archived"]
    assert (desk.texts(), contents(desk)) == (own, ["The desk's note"])
    merge(laptop, backup_of(desk))
    assert sorted(laptop.texts()) == sorted(own)
    lose_the_archive(desk)
    assert sorted(desk.texts()) == sorted(own)
    assert desk.files_holding("aardvark") == laptop.files_holding("aardvark") == []


def test_a_project_that_format_2_forgot_by_time_gains_nothing_old_and_erases_nothing_else(pair):
    desk, laptop = pair
    Claude(desk, start=time.time() - 900).user("The desk's").save()
    desk.events()
    with laptop.open() as memory:
        memory._access.notes.set(settings.FORGOTTEN_UNTIL, time.time())
    merge(desk, backup_of(laptop))
    merge(laptop, backup_of(desk))
    assert (desk.texts(), laptop.texts()) == (["The desk's"], [])


def test_a_project_brought_back_by_name_survives_the_next_restore(scripted, session):
    session.user("A walrus").save()
    save_note(scripted, "Walrus", "Tusks")
    scripted.events()
    backup = backup_of(scripted)
    forget(scripted, "project")
    restore(scripted, backup)
    assert (scripted.texts(), contents(scripted)) == ([], [])
    restore(scripted, backup, "shop")
    restore(scripted, backup)
    assert (scripted.texts(), contents(scripted)) == (["A walrus"], ["Tusks"])


@pytest.mark.parametrize("kind", ["note", "event", "session", "literal", "project"])
def test_forgetting_reaches_what_a_restore_replaced_and_leaves_the_rest_of_it(scripted, kind):
    other = scripted.repository("api")
    scripted.run("note", "add", "Other", "A narwhal", cwd=other)
    Claude(scripted).user("A walrus").save()
    session = Claude(scripted)
    if kind == "note":
        save_note(scripted, "Who", "The xylophonist")
    else:
        session.user("The xylophonist").save()
    last = max(scripted.events(), key=lambda event: "xylophonist" in event.text)
    replaced = restore(scripted, backup_of(scripted))
    targets = {"note": ["n1"], "event": [last.pointer], "session": [session.id], "project": []}
    forget(scripted, kind, *targets.get(kind, ["xylophonist"]))
    with zipfile.ZipFile(replaced) as packed:
        held = b"".join(map(packed.read, packed.namelist()))
    assert b"xylophon" not in held
    assert b"A narwhal" in held
    assert (b"A walrus" in held) == (kind != "project")
    restore(scripted, replaced)


def test_a_damaged_file_goes_only_if_it_may_hold_what_is_forgotten(scripted):
    save_note(scripted, "Who", "The xylophonist")
    store = scripted.store
    holding = scripted.write(store / "notes.db.damaged-1", b"\0 the Xylophonist \xff")
    clean = scripted.write(store / "notes.db.damaged-2", b"\0 a walrus \xff")
    history = scripted.write(store / "history.db.damaged-1", b"\0")
    migrated = scripted.write(store / "notes.db.v1.bak", "The xylophonist")
    forget(scripted, "literal", "xylophonist")
    assert [path for path in (holding, clean, history, migrated) if path.exists()] == [clean]


@pytest.mark.parametrize(
    "written",
    [
        "PROJET ÉTOILE FILANTE",
        "Projet Étoile\n    Filante",
        "Projet Éto\r\nile Filante",
        "Projet Étoile\n> Filante",
        "Projet Étoile\\nFilante",
        "Projet Éto-\nile\u00a0Fil\u200bante",
        unicodedata.normalize("NFD", "Projet Étoile Filante"),
    ],
)
def test_a_literal_goes_in_any_case_wrapping_or_unicode_form(scripted, session, written):
    session.user(f"Ask Straße about {written} today").save()
    scripted.events()
    assert forget(scripted, "literal", "Projet Étoile Filante").copies == (str(session.path),)
    session.user(f"{written}!").save()
    assert scripted.texts() == ["Ask Straße about [forgotten] today", "[forgotten]!"]


@pytest.mark.parametrize("title", ["Buying the aardvark company", "Aardvark"])
@pytest.mark.parametrize("is_early", [True, False])
def test_a_fork_does_not_keep_the_title_of_a_forgotten_session(scripted, session, title, is_early):
    session.user("Draft the offer")._append({"type": "ai-title", "aiTitle": title}).save()
    fork = session.fork().user("The fork's own")
    if is_early:
        fork.save()
    scripted.events()
    assert scripted.files_holding("aardvark")
    forget(scripted, "session", session.id)
    fork.save()
    assert scripted.texts() == ["The fork's own"]
    assert scripted.files_holding("aardvark") == []


def test_a_fork_that_restates_the_title_later_does_not_keep_it(scripted, session):
    title = {"type": "ai-title", "aiTitle": "Buying the aardvark company"}
    fork = session.user("Draft the offer").fork().user("The fork's own")._append(title)
    session._append(title).save()
    forget(scripted, "session", session.id)
    fork.save()
    assert scripted.texts() == ["The fork's own"]
    assert scripted.files_holding("aardvark") == []


@pytest.mark.parametrize("literal", [CODE, "4111 1111 1111 1111", "+49 170 5551234", "hunter22"])
def test_no_hash_is_kept_of_a_string_that_could_be_guessed(scripted, session, literal):
    session.user(f"It is {literal}, I think").save()
    forget(scripted, "literal", literal)
    assert traces(scripted) == []
    assert scripted.texts() == ["It is [forgotten], I think"]


def test_a_gap_fits_any_string_and_so_confirms_no_guess():
    said = [f"Open it with {code} after six" for code in (CODE, "1234567")]
    erased = [literals.erase(text, literals.traces_of(text.split()[3], "s")) for text in said]
    description = gaps.describe(erased[0])
    assert [gaps.contents(text, description) for text in said] == [[CODE], ["1234567"]]


@given(st.lists(st.sampled_from(["Your code is ", "99887766", CODE, " and so on, ", "\n", "密"])))
def test_the_gaps_lead_to_every_occurrence_and_to_nothing_without_one(words):
    text = "".join(words)
    erased = literals.erase(text, literals.traces_of(CODE, "salt"))
    found = gaps.contents(text, gaps.describe(erased))
    assert all(content.startswith(CODE) for content in found)
    assert sum(content.count(CODE) for content in found) == text.count(CODE)


def as_format_2_forgot(world):
    """Leave a hash of the code, and no gaps."""
    forget(world, "literal", CODE)
    digest = hashlib.sha256(f"salt{CODE}".encode()).hexdigest()
    for path in world.data.rglob("notes.db"):
        with NoteStore(path) as store:
            store.run("DELETE FROM tombstones")
            store.add_tombstones("literal", [json.dumps([CODE[:2], len(CODE), "salt", digest])])
    world.events()
    assert world.files_holding(digest) == []


@pytest.mark.parametrize("way", ["read again", "fork", "restore", "merge", "merge there"])
@pytest.mark.parametrize("release", ["this", "earlier"])
def test_a_code_does_not_come_back_and_the_text_around_it_does(pair, way, release):
    desk, laptop = pair
    session = Claude(desk).user(SAID)._append({"type": "ai-title", "aiTitle": f"Door {CODE}"})
    session.save()
    save_note(desk, "Door", f"Use {CODE} at night")
    desk.events()
    backup = backup_of(desk)
    merge(laptop, backup)
    if release == "this":
        forget(desk, "literal", CODE)
    else:
        as_format_2_forgot(desk)
    world = laptop if way == "merge there" else desk
    if way == "read again":
        lose_the_archive(desk)
    elif way == "fork":
        session.fork().save()
    elif way == "restore":
        restore(desk, backup)
    elif way == "merge":
        merge(desk, backup_of(laptop))
    else:
        merge(laptop, backup_of(desk))
    assert set(world.texts()) == {ERASED}
    assert contents(world) == ["Use [forgotten] at night"]
    assert (world.files_holding(CODE), traces(world)) == ([], [])
    assert world.files_holding(str(key(f"Door {CODE}"))) == []


def test_a_compaction_keeps_no_hash_of_the_message_that_held_the_code(scripted):
    Codex(scripted).user(SAID).compact(kept=[SAID]).save()
    scripted.events()
    assert scripted.files_holding(fingerprint(SAID))
    forget(scripted, "literal", CODE)
    assert scripted.files_holding(fingerprint(SAID)) == []
    lose_the_archive(scripted)
    assert scripted.texts() == [ERASED]
    assert scripted.files_holding(fingerprint(SAID)) == []


def test_a_new_code_in_the_same_note_is_not_erased_with_the_old(scripted):
    save_note(scripted, "Door", f"Use {CODE} at night")
    forget(scripted, "literal", CODE)
    scripted.run("note", "edit", "n1", "--content", "Use 11223344 at night")
    restore(scripted, backup_of(scripted))
    assert contents(scripted) == ["Use 11223344 at night"]


def test_an_event_whose_gap_cannot_be_found_again_is_left_empty(scripted, session):
    session.user(SAID).save()
    forget(scripted, "literal", CODE)
    session.path.write_bytes(session.bytes().replace(b" with ", b" by ").replace(b" is ", b" = "))
    lose_the_archive(scripted)
    assert scripted.texts() == [literals.MARK]
