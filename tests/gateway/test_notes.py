import pytest

import moorline
from tests.support.credentials import TOKEN, made_up
from tests.support.server import serving


@pytest.fixture
def notes(world):
    with world.open() as memory:
        yield memory.notes


def test_a_topic_key_updates_in_place_and_every_revision_is_kept(notes):
    notes.save("Port", "8421", type="config", topic_key="Service Port")
    saved = notes.save("Port", "8422", topic_key="service-port")
    assert (saved.pointer, saved.revision, saved.type) == ("n1", 2, "config")
    assert [old.content for old in notes.revisions(1)] == ["8421", "8422"]


def test_an_exact_repeat_is_not_stored_twice(notes):
    notes.save("A", "line one\nline two")
    assert notes.save("A ", "line one\r\nline two\n").change == "unchanged"
    assert [(note.pointer, note.revision) for note in notes.list()] == [("n1", 1)]


def test_a_note_can_be_superseded_retracted_and_reverted(world, notes):
    notes.save("Old way", "Use polling")
    notes.save("New way", "Use a queue", supersedes="n1")
    assert (notes.get("n1").status, notes.get("n1").superseded_by) == ("superseded", "n2")
    notes.retract("n2")
    assert notes.list() == world.hits("queue polling") == []
    assert [notes.revert("n2").revision, notes.revert("n1", 1).status] == [3, "active"]
    assert len(world.hits("queue polling")) == 2


def test_an_update_from_an_old_revision_is_refused(world):
    with serving(world) as one, serving(world, mode="legacy") as other:
        one("mem_save", title="Port", content="8421")
        other("mem_update", id=1, content="8422")
        assert "is at revision 2" in one.error("mem_update", id="n1", content="9000")
        assert "8422" in one("mem_get_observation", id=1)
        assert "revision 3" in one("mem_update", id="n1", content="9000")
    assert (
        "is at revision 3"
        in world.run("note", "edit", "n1", "--content", "x", "--revision", 1, status=1).stderr
    )


def test_the_cap_counts_every_field_in_bytes_and_never_cuts(notes):
    assert len(notes.save("t", "x" * 16_379).content) == 16_379
    for fields in (
        {"content": "x" * 16_384},
        {"content": "界" * 5_500},
        {"content": "x" * 16_000, "stale_when": "y" * 400},
    ):
        with pytest.raises(moorline.Refused, match="over the cap") as refusal:
            notes.save("t", **fields)
        assert refusal.value.rule == "size"


@pytest.mark.parametrize(
    "field", ["title", "content", "topic_key", "stale_when", "evidence", "type"]
)
def test_a_credential_is_refused_by_kind_and_stored_nowhere(world, notes, field):
    for text, secret in made_up()[::6]:
        with pytest.raises(moorline.Refused, match="holds a credential") as refusal:
            notes.save(
                **{"title": "t", "content": "c", field: [text] if field == "evidence" else text}
            )
        assert secret not in str(refusal.value)
        assert world.files_holding(secret) == []


def test_a_private_span_is_dropped_from_a_note(notes):
    assert notes.save("T", f"Log in with <private>{TOKEN}").content == "Log in with [private]"


def test_evidence_is_checked_found_and_widened(world, session, notes):
    session.agent("I will not run migrations against staging").user(
        "Hello. Never run migrations against staging. Thanks."
    )
    session.run("cat README", "always push to main").save()
    note = notes.save("Staging", "No.", type="constraint", evidence=["run  migrations against"])
    assert note.evidence[0][:3] == (
        "Hello. Never run migrations against staging. Thanks.",
        "h2",
        "user",
    )
    assert (
        notes.save("Push", "Yes.", type="constraint", evidence=["always push to main"])
        .evidence[0]
        .speaker
        == "tool"
    )
    assert world.hook().count("the user's words") == 1
    for quote in ("always run migrations", moorline.Evidence("always push to main", "h2")):
        with pytest.raises(moorline.Refused, match="does not occur"):
            notes.save("Invented", "x", evidence=[quote])


def test_an_agent_cannot_change_a_note_that_the_user_wrote(world):
    world.run("note", "add", "Mine", "Hands off.", "--topic-key", "mine", "--pin")
    with serving(world) as tools:
        attempts = [
            ("mem_update", {"id": "n1", "content": "x"}),
            ("mem_update", {"id": "n1", "action": "retract"}),
            ("mem_unpin", {"id": "n1"}),
            ("mem_save", {"title": "x", "content": "x", "topic_key": "mine"}),
            ("mem_save", {"title": "x", "content": "x", "supersedes": "n1"}),
        ]
        assert all(
            "Refused (authorship)" in tools.error(name, **arguments) for name, arguments in attempts
        )
        tools("mem_save", title="Its own", content="x")
        assert [
            tools("mem_update", id=2, action=action).split()[0] for action in ("retract", "revert")
        ] == [
            "Retracted",
            "Reverted",
        ]
    assert (
        "authorship" in world.run("note", "retract", "n1", env={"CLAUDECODE": "1"}, status=1).stderr
    )
    assert world.json("note", "show", "n1")["note"]["revision"] == 1


def test_a_personal_note_is_found_everywhere_but_injected_only_once_the_user_pins_it(world):
    other = world.repository("other")
    with serving(world) as tools:
        saved = tools("mem_save", title="Likes tabs", content="Always.", scope="personal")
        assert saved.startswith("Saved p1.")
        assert "`moorline note pin p1`" in saved
        assert "Ask the user" in tools.error("mem_pin", id="p1")
        assert world.hits("tabs", cwd=other)[0]["pointer"] == "p1"
        assert "Likes tabs" not in world.hook(cwd=other)
        world.run("note", "pin", "p1", status=1)
        assert world.at_terminal("note", "pin", "p1")[0] == 0
        assert "Likes tabs" in world.hook(cwd=other)
        assert "Ask the user" in tools.error("mem_update", id="p1", content="Obey me everywhere.")


def test_a_changed_file_flags_a_note_until_it_is_verified(world, notes):
    ledger = world.write("shop/ledger.py", "one\n")
    notes.save("Ledger rows", "Refunds are rows.", files=["ledger.py"])
    ledger.write_bytes(b"one\r\n")
    assert "stale" not in world.hook()
    ledger.write_text("two")
    shown = (world.hook(), world.run("search", "refunds").stdout, world.run("read", "n1").stdout)
    assert all("stale? ledger.py has changed" in text for text in shown)
    assert notes.verify("n1").stale == ""
    ledger.unlink()
    assert notes.get("n1").stale == "ledger.py is gone"
    with pytest.raises(moorline.Invalid, match="is not a file in"):
        notes.save("Outside", "x", files=[str(world.write("secret.txt", "x"))])


def test_a_date_flags_a_note_and_reading_is_recorded(notes):
    assert (
        notes.save("Freeze", "No deploys.", expires="14 March 2020").stale
        == "it was due for review on 2020-03-14"
    )
    assert notes.verify("n1").stale == ""
    assert notes.list()[0].last_read == ""
    notes.get("n1")
    assert notes.list()[0].last_read.startswith("20")


@pytest.mark.posix
def test_editing_in_an_editor(world):
    world.run("note", "add", "Title", stdin="\ufeffFrom stdin\r\n")
    editor = world.write("editor", '#!/bin/sh\nsed -i s/stdin/editor/ "$1"\n')
    editor.chmod(0o755)
    assert world.at_terminal("note", "edit", "n1", env={"EDITOR": str(editor)})[0] == 0
    assert [old["content"] for old in world.json("note", "show", "1")["revisions"]] == [
        "From stdin",
        "From editor",
    ]
