"""The user sees the brief, and keeps or drops its lines."""

import time

import pytest

import moorline
from tests.gateway.test_merge import backup_of, machine, merge
from tests.recall.test_brief import NO_SHOP, TASKS, brief, failing, new, riding, said
from tests.support.credentials import TOKEN
from tests.support.transcripts import Claude, Codex

RULE = "Use pnpm, never npm."
ADDED = b"Only pnpm."


def taught(world, builder=Claude):
    """Returns the id of the line that two sessions bear out."""
    for task in TASKS[:2]:
        new(world, builder).user(f"{task}. {RULE}").agent("Done.").save()
    with world.open() as memory:
        (line,) = memory.brief.lines()
    return line.id


def keep(world, id, **options):
    with world.open() as memory:
        return memory.brief.keep([id], **options)


def test_each_line_is_shown_with_its_id_its_reason_and_who_repeated_it(world):
    id = taught(world)
    failing(world, "pytest", NO_SHOP)
    shown = world.run("brief").stdout
    assert f"{id}  The user, in 2 sessions" in shown and "Why: You said this" in shown
    assert "since it was first shown" not in shown
    world.hook()
    later = Claude(world, start=time.time() + 60)
    later.user(f"{TASKS[2]}. {RULE}").run("pytest", NO_SHOP, 1).save()
    shown = world.run("brief").stdout
    assert "You had to repeat this in 1 session" in shown
    assert "The agent ran into this again in 1 session" in shown
    assert [line["repeated"] for line in world.json("brief")["lines"]] == [1, 1]


def test_an_empty_brief_and_one_that_is_off_say_so(world):
    assert "The brief is empty" in world.run("brief").stdout
    taught(world)
    world.policy("brief = false")
    assert "turned off" in world.run("brief").stdout
    assert world.json("brief") == {"on": False, "lines": [], "gap": ""}


@pytest.mark.parametrize("options", [[], ["--text", "Yarn's rival is our choice."]])
def test_a_kept_line_is_the_users_note_and_leaves_the_brief(world, options):
    id = taught(world)
    (note,) = world.json("brief", "keep", id, *options)["notes"]
    assert note["author"] == "user" and note["content"] == (options or [RULE])[-1]
    assert [(RULE in item["quote"], item["speaker"]) for item in note["evidence"]] == [
        (True, "user")
    ] * 2
    riding(world, "We use pnpm, not npm", tasks=TASKS[2:])
    assert brief(world) == ""
    assert "brief keep" in world.run("audit").stdout


def test_a_kept_failure_rests_on_its_errors(world):
    failing(world, "pytest", NO_SHOP, "uv run pytest")
    (note,) = keep(world, world.json("brief")["lines"][0]["id"]).notes
    assert "uv run pytest" in note.content
    assert ["No module named" in item.quote for item in note.evidence] == [True, True]


@pytest.mark.parametrize(
    ("before", "added"),
    [
        (b"", b"- %s\n"),
        (b"\xef\xbb\xbf# R\xc3\xa8gles\r\n\r\n* One\r\n", b"* %s\r\n"),
        (b"# Rules\nBe brief.", b"\n\n- %s\n"),
        (b"```\nmake\n", b"```\n\n- %s\n"),
    ],
)
def test_the_rules_file_that_exists_keeps_its_bytes_and_line_ends(world, before, added):
    path = world.write(world.project / "AGENTS.md", before)
    keep(world, taught(world), text=ADDED.decode(), rules_file=True)
    assert path.read_bytes() == before + added % ADDED
    assert not (world.project / "CLAUDE.md").exists()


@pytest.mark.parametrize(("builder", "name"), [(Claude, "CLAUDE.md"), (Codex, "AGENTS.md")])
def test_a_new_rules_file_is_the_one_that_the_host_reads(world, builder, name):
    assert name in world.run("brief", "keep", taught(world, builder), "--rules-file").stdout
    assert (world.project / name).read_text() == f"- {RULE}\n"


def test_a_keep_that_fails_changes_nothing(world):
    id = taught(world)
    world.write(world.project / "CLAUDE.md", "Rules".encode("utf-16"))
    with world.open() as memory:
        with pytest.raises(moorline.Invalid, match="UTF-8"):
            memory.brief.keep([id], rules_file=True)
        with pytest.raises(moorline.Refused, match="credential"):
            memory.brief.keep([id], text=f"Use {TOKEN}")
        with pytest.raises(moorline.NotFound, match="nope"):
            memory.brief.drop([id, "nope"])
        assert memory.notes.list() == []
    assert RULE in brief(world)


@pytest.mark.parametrize("verb", ["keep", "drop"])
def test_an_agent_is_refused(world, verb):
    refusal = world.run("brief", verb, taught(world), env={"CLAUDECODE": "1"}, status=1)
    assert "for the user to do" in refusal.stderr
    assert RULE in brief(world) and "refused" in world.run("audit").stdout


def test_a_dropped_line_ends_on_a_merged_machine_too(tmp_path):
    desk, laptop = machine(tmp_path / "desk"), machine(tmp_path / "laptop", "code/store")
    said(laptop, "Something else first", "And another thing")
    riding(laptop, "Don't use npm in here, use pnpm.", "We use pnpm, not npm", tasks=TASKS[2:])
    assert "npm" in brief(laptop)
    desk.run("brief", "drop", taught(desk))
    assert brief(desk) == "" and "brief drop" in desk.run("audit").stdout
    merge(laptop, backup_of(desk))
    assert any(RULE in text for text in laptop.texts())
    assert brief(laptop) == "" and "The user, in" not in laptop.hook()
