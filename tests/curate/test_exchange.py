import json
import sqlite3
from contextlib import closing

import pytest

from tests.support.credentials import TOKEN

NOTE = (
    "---\ntitle: Café rule\ntype: constraint\npinned: true\nverified: "
    "2026-03-14\n---\n\nLine one\nLine two\n"
)


def listed(world, *fields, **options):
    return [
        tuple(note[field] for field in fields)
        for note in world.json("note", "list", "--all", **options)["notes"]
    ]


def exported(folder):
    return {path.name: path.read_text("utf-8") for path in folder.iterdir()}


def test_a_round_trip_loses_nothing_and_a_teammates_export_is_identical(scripted, session):
    world = scripted
    session.user("Never push to main.").save()
    world.write("shop/a.py", "x")
    with world.open() as memory:
        memory.notes.save(
            "Old: 'way' #1",
            "---\nyes",
            topic_key="x/y",
            expires="2999-01-01",
            stale_when="no",
            files=["a.py"],
        )
        memory.notes.save(
            "新",
            "See [[n1]].",
            type="constraint",
            evidence=["push to main"],
            pinned=True,
            supersedes="n1",
        )
    world.run("export", world.home / "one")
    fields = "uuid title type topic_key verified stale_when files expires pinned status".split()
    fields += ["author", "created", "updated"]
    original, team = sorted(listed(world, *fields)), world.repository("team")
    world.run("note", "add", "Takes n1", "x", cwd=team)
    assert len(world.json("import", world.home / "one", cwd=team)["added"]) == 2
    assert [
        row for row in sorted(listed(world, *fields, cwd=team)) if row[1] != "Takes n1"
    ] == original
    world.run("export", world.home / "two", cwd=team)
    assert exported(world.home / "one").items() <= exported(world.home / "two").items()
    index = world.hook(cwd=team)
    assert "constraint, pinned, imported" in index
    assert "the user's words" not in index
    assert world.json("import", world.home / "one")["unchanged"] == 2


def test_a_hand_edit_updates_and_an_outdated_copy_does_not(world):
    world.run("note", "add", "Port", "8421")
    world.run("export", world.home / "shared")
    [path] = (world.home / "shared").iterdir()
    path.write_text(path.read_text("utf-8").replace("\n8421", "\n8422"))
    assert world.json("import", path)["updated"] == ["n1"]
    world.run("note", "edit", "n1", "--content", "9000")
    assert world.json("import", path)["unchanged"] == 1
    path.write_text(
        path.read_text("utf-8")
        .replace("\n8422", "\n1")
        .replace("updated: '20", "updated: '19")
        .replace("'1926", "'1999")
    )
    world.run("import", path, status=1)
    assert listed(world, "content") == [("9000",)]


@pytest.mark.parametrize(
    "text",
    [
        NOTE,
        "\ufeff" + NOTE.replace("\n", "\r\n"),
        "\n---  \nVerified: March 14, 2026\nPinned: Yes\nType: Constraint\n# a comment\n"
        "expires:\ntitle: 'Café rule'\n---\nLine one\nLine two",
    ],
)
def test_a_note_edited_by_hand_imports_like_a_clean_one(world, text):
    world.run("import", world.write("note.md", text))
    fields = ("title", "type", "pinned", "verified", "content", "origin")
    assert listed(world, *fields) == [
        ("Café rule", "constraint", True, "2026-03-14", "Line one\nLine two", "markdown")
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (NOTE.replace("2026-03-14", "01/02/2026"), "ambiguous"),
        (NOTE.replace("true", "maybe"), "'maybe' - at `pinned`"),
        (NOTE.replace("Café rule", "Rule: one"), "Line 2 is not valid YAML"),
        (NOTE.replace("\n---", ""), "not closed"),
        (NOTE.encode("cp1252"), "not UTF-8"),
        (NOTE + "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> theirs\n", "merge conflict"),
        (NOTE + TOKEN, "credential"),
        (NOTE + "x" * 17_000, "over the cap"),
    ],
    ids=range(8),
)
def test_a_bad_note_is_refused_with_its_cause_and_the_rest_are_imported(world, text, cause):
    world.write("notes/bad.md", text)
    world.write("notes/good.md", "# A heading\nNo front matter.")
    [(name, why)] = world.json("import", world.home / "notes", status=1)["refused"]
    assert name == "bad.md"
    assert cause in why
    assert listed(world, "title") == [("A heading",)]


def test_claude_codes_auto_memory_is_imported_without_its_index(world, session):
    folder = session.path.parent / "memory"
    world.write(folder / "MEMORY.md", "# Index\n- [Testing](testing.md) — how\n")
    world.write(
        folder / "testing.md",
        "---\nname: Testing\ndescription: Rule: no mocks\ntype: "
        "feedback\n---\nUse a real database.",
    )
    for _ in range(2):
        world.run("import", "claude-memory")
    assert listed(world, "title", "type", "content", "origin") == [
        ("Testing", "feedback", "Rule: no mocks\n\nUse a real database.", "claude-memory")
    ]


def test_history_is_exported_as_json_lines(world, session):
    session.user("Hello").run("ls", "a").save()
    events = [json.loads(line) for line in world.run("export", "--history").stdout.splitlines()]
    assert [(event["pointer"], event["text"], event["call"]) for event in events] == [
        ("h1", "Hello", None),
        ("h2", "ls", None),
        ("h3", "a", "h2"),
    ]


def engram_tables(world, *, new):
    def row(id, title, **fields):
        base = {
            "id": id,
            "session_id": "s1",
            "type": "decision",
            "title": title,
            "content": f"About {title}",
            "project": "Webshop",
        }
        base |= {
            "scope": "project",
            "topic_key": None,
            "created_at": "2026-02-01 10:00:00",
            "updated_at": f"2026-02-0{id} 10:00:00.5",
            "deleted_at": None,
        }
        return (
            base
            | ({"sync_id": f"obs-{id}", "pinned": id == 2, "novelty": 1} if new else {})
            | fields
        )

    rows = [
        row(1, "Café", topic_key="db/choice"),
        row(2, "Postgres", topic_key="db/choice"),
        row(3, "Deleted", deleted_at="2026-02-03"),
    ]
    rows += [
        row(4, "Leaky", content=TOKEN),
        row(5, "Foreign", project="blog"),
        row(6, "Mine", scope="personal"),
    ]
    sessions = [{"id": "s1", "project": "Webshop", "directory": str(world.project)}]
    return {"observations": rows, "sessions": sessions, "user_prompts": [{"content": "A prompt"}]}


@pytest.mark.parametrize("new", [False, True])
@pytest.mark.parametrize("form", ["database", "export"])
def test_engram_notes_keep_their_fields_and_can_be_imported_twice(world, form, new):
    tables = engram_tables(world, new=new)
    with closing(sqlite3.connect(world.write(".engram/engram.db", ""))) as database:
        # Left open, so that the rows are only in the WAL.
        database.execute("PRAGMA journal_mode = WAL")
        for name, rows in tables.items():
            database.execute(f"CREATE TABLE {name} ({', '.join(rows[0])})")
            database.executemany(
                f"INSERT INTO {name} VALUES ({', '.join('?' * len(rows[0]))})",
                [list(row.values()) for row in rows],
            )
        database.commit()
        export = world.write(
            "ex port.json",
            "\ufeff" + json.dumps(tables, indent=1, ensure_ascii=False).replace("\n", "\r\n"),
        )
        first = world.json("import", "engram", *([export] if form == "export" else []), status=1)
        again = world.json("import", "engram", *([] if form == "export" else [export]), status=1)
    assert (first["added"], first["elsewhere"], again["added"], again["unchanged"]) == (
        ["n1", "n2", "p1"],
        {"blog": 1},
        [],
        3,
    )
    assert first["refused"][0][0] == '#4 "Leaky"'
    assert "credential" in first["refused"][0][1]
    assert listed(world, "title", "type", "topic_key", "pinned", "status", "created")[:2] == [
        ("Café", "decision", "db/choice", False, "superseded", "2026-02-01T10:00:00Z"),
        ("Postgres", "decision", "db/choice", new, "active", "2026-02-01T10:00:00Z"),
    ]
    assert listed(world, "updated")[1] == ("2026-02-02T10:00:00Z",)
    assert world.files_holding("A prompt") == []
    assert world.json("import", "engram", export, "--project", "blog")["added"] == ["n3"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("{", "not valid JSON"),
        ("[1]", "not an engram export"),
        (b"SQLite format 3\0junk", "cannot be read"),
    ],
)
def test_a_file_that_is_not_engrams_says_so(world, content, cause):
    assert cause in world.run("import", "engram", world.write("x", content), status=1).stderr


def test_claude_codes_memory_is_found_where_its_settings_put_it(world):
    world.write(".claude/settings.json", '{"autoMemoryDirectory": "~/kept"}')
    world.write("kept/tabs.md", "Makefiles need tabs.")
    assert world.json("import", "claude-memory")["added"] == ["n1"]
