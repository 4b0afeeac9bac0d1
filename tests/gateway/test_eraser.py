import ast
import json
import time
import zipfile
from unittest import mock

import pytest

from moorline.errors import Invalid
from moorline.gateway.erasing import eraser
from moorline.text import secrets
from moorline.text.dates import DAY
from tests.support.transcripts import Claude
from tests.support.world import REPOSITORY

WORD = "xylophonist"
SCRIPTS = "allow_scripts = true\n"
RETENTION = f"{SCRIPTS}[retention]\nhistory_days = 30\n"
BADGES = f"{SCRIPTS}secret_patterns = ['ACME-\\d+']\n"


def synced(world):
    with world.open() as memory:
        return memory.history.sync()


def a_year_ahead():
    return mock.patch("time.time", return_value=time.time() + 365 * DAY)


def logged(world, action):
    with world.open() as memory:
        return [entry for entry in memory.history.audit(limit=500) if entry["action"] == action]


def test_only_the_eraser_calls_what_deletes_or_rewrites():
    erasing = {"delete", "rewrite", "scrub", "expire", "clean_again", "add_tombstones"}
    erasing |= {"rewrite_facts", "delete_facts_before", "drop_empty_sessions"}
    erasing |= {"drop_questions_changed_by", "delete_titles", "rewrite_kept", "set_gaps"}
    erasing |= {"drop_gaps_from", "drop_guessable_traces"}
    source = REPOSITORY / "src/moorline"
    callers = set()
    for path in source.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Attribute) and node.attr in erasing:
                callers.add((path.relative_to(source).as_posix(), node.attr))
    steps = ("gateway/erasing/eraser.py", "ingest/erasure.py", "store/")
    others = {caller for caller in callers if not caller[0].startswith(steps)}
    # Reading a transcript again corrects an event, and takes nothing from it.
    correcting = {("ingest/reread.py", "rewrite")}
    # A sync redacts a credential that it has just recognised from the session's earlier events.
    redacting = {
        ("ingest/seen_credentials.py", "rewrite"),
        ("ingest/seen_credentials.py", "rewrite_facts"),
    }
    # `project new` deletes from one store only what it has put into the other.
    moving = {
        ("gateway/projects/split.py", step) for step in ("add_tombstones", "delete", "rewrite")
    }
    assert others == {*correcting, *redacting, *moving, ("ingest/sync.py", "scrub")}


@pytest.mark.parametrize("trigger", ["sync", "hook", "search"])
def test_retention_leaves_no_byte_whatever_applies_it(world, trigger):
    Claude(world, start=time.time() - 40 * DAY).user(f"An old {WORD}").save()
    Claude(world).user("Recent work").save()
    synced(world)
    world.run("view")
    world.policy(RETENTION)
    assert {"history.db", "view.html"} <= set(world.files_holding(WORD))
    if trigger == "hook":
        world.hook()
    else:
        world.run(*{"sync": ["sync"], "search": ["search", "work"]}[trigger])
    assert world.files_holding(WORD[:8]) == []
    assert world.texts() == ["Recent work"]
    assert [entry["events"] for entry in logged(world, "sweep")] == [1]


def test_a_read_does_not_erase_when_retention_is_not_due(world, session):
    session.user("Recent work").save()
    world.policy(RETENTION)
    synced(world)
    with mock.patch.object(eraser, "erase") as erase:
        assert world.texts() == ["Recent work"]
    erase.assert_not_called()


def test_retention_under_a_clock_a_year_ahead_erases_nothing_and_skips_nothing(world, session):
    session.user("Archived").save()
    world.policy(RETENTION)
    synced(world)
    session.user("Not yet archived").save()
    with a_year_ahead():
        assert "If the clock is right" in synced(world).problems[0]
    assert world.texts() == ["Archived", "Not yet archived"]


def test_work_is_archived_after_forgetting_the_project_under_a_clock_a_year_ahead(scripted):
    Claude(scripted).user(WORD).save()
    with a_year_ahead(), scripted.open() as memory:
        memory.forget.project()
    Claude(scripted, start=time.time() + 1).user("Later work").save()
    assert scripted.texts() == ["Later work"]


@pytest.mark.parametrize("kind", ["event", "session", "project", "literal"])
def test_forgetting_reaches_history_stored_before_it_became_transient(scripted, session, kind):
    session.user(f"The {WORD} plays").save()
    synced(scripted)
    scripted.policy(f'{SCRIPTS}history = "transient"\n')
    target = {"event": ["h1"], "session": [session.id], "literal": [WORD]}.get(kind, [])
    with scripted.open() as memory:
        getattr(memory.forget, kind)(*target)
    assert scripted.files_holding(WORD) == []


def test_each_line_is_a_literal_and_a_short_one_is_refused(scripted, session):
    session.user(f"First {WORD}").user("Then trombonist").save()
    synced(scripted)
    with scripted.open() as memory:
        with pytest.raises(Invalid, match="Line 2 is too short"):
            memory.forget.literal(f"{WORD}\nabc")
        assert memory.forget.literal(f"{WORD}\r\ntrombonist").copies == (str(session.path),)
    assert scripted.texts() == ["First [forgotten]", "Then [forgotten]"]


@pytest.mark.parametrize("literal", ['Walrus"Tusk9', "Walrus\\Tusk9", "Walrus Tusk9"])
def test_a_literal_goes_from_json_topic_keys_and_the_audit_log(scripted, session, literal):
    session.user(f"Send {json.dumps({'word': literal})}").save()
    synced(scripted)
    scripted.run("note", "add", "A", "b", "--topic-key", f"keys/{literal}")
    with scripted.open() as memory:
        memory._access.audit.log("refused", cause=f"No project {literal}")
        assert {"audit.log"} <= set(scripted.files_holding("tusk9"))
        memory.forget.literal(literal)
    assert scripted.files_holding("tusk9") == []
    assert logged(scripted, "refused")[0]["cause"] == "No project [forgotten]"


def test_topic_keys_that_differ_only_in_what_is_forgotten_stay_apart(scripted):
    for word in (WORD, "trombonist"):
        scripted.run("note", "add", word, "plays", "--topic-key", word)
    scripted.run("forget", "literal", stdin=f"{WORD}\ntrombonist")
    assert len({note["topic_key"] for note in scripted.json("note", "list")["notes"]}) == 2


def test_a_dreams_note_goes_with_the_sessions_behind_it(scripted):
    rule = f"Never let the {WORD} deploy on Fridays."
    sessions = [Claude(scripted).user(rule).save() for _ in range(2)]
    with scripted.open() as memory:
        memory.dreams.draft()
        assert WORD in memory.dreams.approve()[0].title
        for session in sessions:
            memory.forget.session(session.id)
    assert scripted.files_holding(WORD) == []


def test_a_users_note_that_loses_its_quote_is_named(scripted, session):
    session.user(f"The {WORD} plays at noon").save()
    scripted.run("note", "add", "Concert", "At noon.", "--evidence", f"The {WORD} plays")
    assert "own words: n1" in scripted.run("forget", "session", session.id).stdout


@pytest.mark.parametrize("pointer", ["n1", "n2"])
def test_a_merged_note_goes_with_its_twin(scripted, pointer):
    for title in ("One", "Two"):
        scripted.run("note", "add", title, f"The {WORD} plays scales every day at noon")
    with scripted.open() as memory:
        memory.dreams.draft()
        assert "superseded" in [note.status for note in memory.dreams.approve()]
        assert memory.forget.note(pointer).notes == 2
    assert scripted.files_holding(WORD) == []


@pytest.mark.parametrize("kind", ["project", "literal"])
def test_forgetting_reaches_the_store_that_a_link_left_behind(scripted, kind):
    scripted.run("stats")
    moved = scripted.repository("moved")
    Claude(scripted, cwd=moved).user(f"The {WORD} plays").save()
    scripted.run("note", "add", "Interim", WORD, cwd=moved)
    scripted.run("sync", cwd=moved)
    scripted.run("project", "link", "shop", cwd=moved)
    scripted.run("forget", kind, stdin=WORD)
    assert scripted.files_holding(WORD) == []


def test_a_restore_keeps_a_project_off_and_a_grant_revoked(scripted):
    api, backup = scripted.repository("api"), scripted.home / "backup.zip"
    scripted.run("stats", cwd=api)
    scripted.run("project", "grant", "api")
    scripted.run("backup", backup)
    scripted.run("project", "grant", "api", "--revoke")
    scripted.run("project", "off", cwd=api)
    scripted.run("restore", backup)
    projects = scripted.json("project", "list")["projects"]
    states = {one["name"]: (one["off"], one["granted"]) for one in projects}
    assert states == {"api": (True, []), "shop": (False, [])}


@pytest.fixture
def badges(scripted, session):
    session.user("Always wear badge ACME-271828 at the door").agent("I will").compact().save()
    scripted.run("note", "add", "Badge ACME-271828", "It is ACME-271828.")
    synced(scripted)
    return scripted


def test_a_new_pattern_hides_on_every_path_and_rewrites_nothing(badges, session):
    badges.policy(BADGES)
    badges.run("export", badges.home / "export")
    shown = [
        badges.hook(),
        badges.card(session),
        badges.run("search", "badge").stdout,
        badges.run("read", "h1").stdout,
        badges.run("read", "n1").stdout,
        badges.run("note", "list").stdout,
        badges.run("sessions").stdout,
        "".join(path.read_text("utf-8") for path in (badges.home / "export").rglob("*.md")),
    ]
    badges.run("view")
    shown.append((badges.store / "view.html").read_text("utf-8"))
    for text in shown:
        assert "[redacted]" in text
        assert "271828" not in text
    assert {"history.db", "notes.db"} <= set(badges.files_holding("271828"))


def test_dropping_a_mistaken_pattern_brings_everything_back(badges, session):
    badges.policy(f"{SCRIPTS}secret_patterns = ['[ACME-token]']\n")
    badges.card(session)
    synced(badges)
    badges.policy(BADGES)
    badges.run("note", "retract", "n1")
    badges.policy(SCRIPTS)
    assert "It is ACME-271828." in badges.run("read", "n1").stdout
    assert badges.texts() == ["Always wear badge ACME-271828 at the door"]


def test_redact_shows_its_effect_and_rewrites_only_once_confirmed(badges):
    badges.policy(BADGES.removeprefix(SCRIPTS))
    status, shown = badges.at_terminal("redact", typed="n\n")
    assert (status, "271828" in shown) == (1, False)
    assert "1 of 1 notes" in shown
    assert "shop h1: Always wear badge [redacted] at the door" in shown
    assert badges.files_holding("271828")
    assert badges.at_terminal("redact")[0] == 0
    assert badges.files_holding("271828") == []
    assert [(entry["notes"], entry["events"]) for entry in logged(badges, "redact")] == [(1, 1)]


def test_a_backup_is_redacted_for_every_project(badges):
    badges.policy(BADGES)
    badges.run("backup", badges.home / "backup.zip", cwd=badges.repository("other"))
    with zipfile.ZipFile(badges.home / "backup.zip") as packed:
        content = b"".join(map(packed.read, packed.namelist()))
    assert b"Always wear badge [redacted]" in content
    assert b"271828" not in content


def test_a_new_built_in_pattern_hides_at_once_and_sync_rewrites_only_history(badges, monkeypatch):
    redact = secrets.Redactor.__call__
    monkeypatch.setattr(secrets, "VERSION", secrets.VERSION + 1)
    monkeypatch.setattr(
        secrets.Redactor, "__call__", lambda self, text: redact(self, text).replace("271828", "#")
    )
    assert badges.texts() == ["Always wear badge ACME-# at the door"]
    assert "history.db" in badges.files_holding("271828")
    synced(badges)
    with badges.open() as memory:
        assert memory._access.notes.get(1).content == "It is ACME-#."
    assert badges.files_holding("271828") == ["notes.db"]
