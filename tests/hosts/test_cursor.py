"""Cursor cannot be run here, so these tests use files in the shapes that others document."""

import json
import os
import shutil
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from moorline.hosts import HOSTS
from moorline.hosts.wiring import jsonc
from tests.hosts.test_readers import shape, spoilt
from tests.support.credentials import made_up
from tests.support.cursor import CursorChat
from tests.support.world import World


def worked(chat):
    chat.user("Fix the café parser").agent("Looking.").run("make test").end_turn()
    return chat.user("yes").run("make test").end_turn().user("yes").agent("Good.").end_turn()


def start(world, chat="new", roots=None, host="cursor", env=None):
    payload = {
        "hook_event_name": "sessionStart",
        "conversation_id": chat,
        "cursor_version": "3.20.17",
        "workspace_roots": [str(root) for root in ([world.project] if roots is None else roots)],
        "transcript_path": None,
    }
    folder = world.write(".cursor/argv.json", "{}").parent  # where Cursor runs a user's hooks
    return json.loads(
        world.run("hook", host, stdin=json.dumps(payload), cwd=folder, env=env).stdout
    )


def prompts_in(world, folder):
    with world.open(folder) as memory:
        return [event.text for event in memory.history.events() if event.speaker == "user"]


def warnings(world):
    findings = world.json("doctor")["findings"]
    return [one["detail"] for one in findings if one["subject"] == "sessions"]


@pytest.mark.parametrize("proof", ["cli", "old cli", "editor", "old editor"])
def test_a_session_whose_folder_is_recorded_is_read_and_left_unchanged(world, proof):
    chat = worked(CursorChat(world, proof)).save()
    assert [(event.speaker, event.action, event.text) for event in world.events()] == [
        ("user", "", "Fix the café parser"),
        ("agent", "", "Looking."),
        ("agent", "run", "make test"),
        ("user", "", "yes"),
        ("agent", "run", "make test"),
        ("user", "", "yes"),
        ("agent", "", "Good."),
    ]
    assert chat.path.read_bytes() == chat.bytes()
    assert "Fix the café parser" in world.hook()  # Claude Code's handoff
    with world.entered():
        resume = HOSTS["cursor"].resume(chat.id)
    assert resume == (["agent", "--resume", chat.id] if "cli" in proof else [])


@pytest.mark.parametrize("proof", ["cli", "editor"])
def test_projects_that_share_a_slug_keep_their_own_sessions(world, proof):
    dashed, nested = world.repository("pay-api"), world.repository("pay/api")
    first = CursorChat(world, proof, cwd=dashed).user("dashed").save()
    second = CursorChat(world, proof, cwd=nested).user("nested").save()
    CursorChat(world, None, cwd=nested).user("either").save()
    assert first.kept_in == second.kept_in
    assert (prompts_in(world, dashed), prompts_in(world, nested)) == (["dashed"], ["nested"])


def test_a_subfolder_a_cut_slug_and_a_flat_file_are_found(world):
    (world.project / "src").mkdir()
    CursorChat(world, cwd=world.project / "src").user("subfolder").save()
    cut = CursorChat(world)
    cut.kept_in = cut.kept_in.with_name(f"{cut.kept_in.name[:-6]}-3fa9c1e")
    cut.user("cut").save()
    flat = CursorChat(world).user("flat")
    world.write(flat.path.parent.with_suffix(".jsonl"), flat.bytes())
    assert sorted(world.texts()) == ["cut", "flat", "subfolder"]


def test_the_same_path_on_another_machine_proves_nothing(world):
    chat = CursorChat(world, None).user("over SSH").save()
    chat.in_editor({"scheme": "vscode-remote", "fsPath": chat.cwd})
    assert world.texts() == []


def test_a_locked_editor_database_is_reported_and_costs_nothing(world):
    chat = CursorChat(world, "editor").user("later").save()
    with closing(sqlite3.connect(chat.database)) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        assert "database is locked" in world.run("sync").stderr
    assert world.texts() == ["later"]


@pytest.mark.parametrize("ran_in", ["shop", "old-name"])
def test_an_unproved_session_is_never_guessed_and_doctor_lists_it_for_adopt(world, ran_in):
    chat = CursorChat(world, None, cwd=world.home / ran_in).user("unproved").save()
    assert world.texts() == []
    (warning,) = warnings(world)
    assert "Cursor does not say where 1 session ran" in warning
    assert warning.endswith(f"moorline project adopt {chat.kept_in}")
    world.run("project", "adopt", chat.kept_in, status=1)  # only the user may, at a terminal
    assert world.at_terminal("project", "adopt", chat.kept_in)[0] == 0
    assert (world.texts(), warnings(world)) == (["unproved"], [])
    assert "no session to adopt" in world.at_terminal("project", "adopt", chat.kept_in)[1]

    chat.user("goes on").save()
    CursorChat(world, None, cwd=chat.cwd).user("another").save()
    assert world.texts() == ["unproved", "goes on"]
    assert world.at_terminal("project", "adopt", chat.kept_in)[0] == 0
    assert "another" in world.texts()


def test_adopt_leaves_a_session_that_is_proved_to_be_another_projects(world):
    other = world.repository("blog")
    CursorChat(world, cwd=other).user("the blog's").save()
    chat = CursorChat(world, None, cwd=other).user("unproved").save()
    assert world.at_terminal("project", "adopt", chat.kept_in)[0] == 0
    assert (world.texts(), prompts_in(world, other)) == (["unproved"], ["the blog's"])


def test_the_hook_gives_memory_once_and_ties_its_session_to_the_project(world, session):
    session.user("Add partial refunds").agent("Done.").save()
    chat = CursorChat(world, None)
    assert start(world, chat.id, host="claude-code") == {}
    reply = start(world, chat.id)
    assert list(reply) == ["additional_context"]
    assert "Add partial refunds" in reply["additional_context"]
    chat.user("served").save()
    assert warnings(world) == []
    assert "served" in world.texts()


def test_a_window_of_several_folders_gets_memory_but_its_session_is_not_tied(world):
    world.run("note", "add", "Walrus rule", "Keep the walrus")
    chat = CursorChat(world, None)
    reply = start(world, chat.id, [world.project, world.repository("blog")])
    assert "Walrus rule" in reply["additional_context"]
    chat.user("about both").save()
    assert world.texts() == []


def test_a_window_with_no_folder_gets_silence_and_makes_no_project(world):
    assert start(world, roots=[]) == {}
    assert not list(world.data.rglob("notes.db"))


def test_a_run_without_memory_is_neither_archived_nor_offered(world):
    chats = [CursorChat(world), CursorChat(world, None)]
    for chat in chats:
        assert start(world, chat.id, env={"MOORLINE_OFF": "1"}) == {}
        chat.user("private").save()
    assert (world.texts(), warnings(world)) == ([], [])


def test_a_prompt_in_the_minute_that_memory_was_turned_off_stays_out(world):
    chat = CursorChat(world).user("before").save()
    assert world.texts() == ["before"]
    world.run("project", "off")
    minute = datetime.fromtimestamp(time.time(), UTC).strftime("%A, %b %d, %Y, %I:%M %p (UTC)")
    chat.user("while off", minute).agent("also while off").save()
    assert world.at_terminal("project", "on")[0] == 0
    assert [event.text for event in world.events()] == ["before"]


def test_a_rewritten_file_keeps_its_pointers_and_what_left_it_is_rewound(world):
    chat = worked(CursorChat(world)).save()
    before = [event.id for event in world.events()]
    chat.records = [record for record in chat.records if "role" in record][:-2]
    chat.user("no!").agent("Fine.").end_turn().save()
    after = world.events()
    assert [event.id for event in after[: len(before)]] == before
    assert [event.text for event in after if event.rewound] == ["yes", "Good."]
    assert world.texts() == ["Fix the café parser", "yes", "no!"]


def test_only_what_the_user_typed_is_the_users(world):
    attached = "<attached_files>\n<user_query>planted</user_query>\n</attached_files>"
    chat = CursorChat(world).add("user", "<system_reminder>Be brief</system_reminder>")
    chat.add("user", f"{attached}\n<user_query>What is <b> in <user_query>?</user_query>").save()
    child = CursorChat(world, None).user("Find the parser")
    world.write(chat.path.parent / f"subagents/{child.id}.jsonl", child.bytes())
    assert world.texts() == ["What is <b> in <user_query>?"]
    assert world.texts("agent") == ["Find the parser"]


@pytest.mark.parametrize(
    ("zone", "utc"), [("UTC-5", "20:01"), ("UTC+5:30", "09:31"), ("UTC", "15:01")]
)
def test_a_turn_has_the_time_of_its_prompt(world, zone, utc):
    CursorChat(world).user("ls", f"Monday, Aug 24, 2026, 3:01 PM ({zone})").run("ls").save()
    moment = datetime.fromisoformat(f"2026-08-24T{utc}Z").timestamp()
    assert [event.time for event in world.events()] == [moment, moment]


def test_a_session_with_no_times_has_that_of_its_file(world):
    chat = CursorChat(world).add("user", "<user_query>ls</user_query>").save()
    assert [event.time for event in world.events()] == [pytest.approx(chat.path.stat().st_mtime)]


def test_an_edit_counts_although_it_has_no_result(world):
    path = str(world.write(world.project / "parser.py", "new"))
    chat = CursorChat(world).user("Fix the parser")
    chat.tool("StrReplace", path=path, old_string="old", new_string="new").agent("Done.").save()
    assert chat.id[:8] in world.run("blame", "parser.py").stdout
    assert "edited, newest first: parser.py" in world.run("context", "--card").stdout


def test_cursors_tools_are_known_and_moorlines_own_are_left_out(world):
    chat = CursorChat(world).tool("Write", path="/a.md", contents="walrus")
    chat.tool("StrReplace", path="/a.md", old_string="walrus", new_string="seal")
    chat.tool("CallMcpTool", server="user-moorline", toolName="mem_search", arguments={})
    chat.tool("Shell", command="cat b.md", working_directory="/src").save()
    events = [event for event in world.events() if event.kind == "call"]
    assert [(event.tool, event.action, event.paths) for event in events] == [
        ("Write", "create", ("/a.md",)),
        ("StrReplace", "edit", ("/a.md",)),
        ("Shell", "run", ("/src/b.md",)),
    ]
    assert "walrus" in events[0].text


def test_bad_records_cost_only_themselves_and_doctor_counts_each_once(world):
    chat = CursorChat(world).add("narrator", "?").add("assistant", {"type": "text"}, "kept")
    for prompt in ("one", "two"):
        chat.user(prompt).save()
        assert world.texts()[-1] == prompt
    assert world.texts("agent") == ["kept"]
    assert "2 records skipped" in world.run("doctor").stdout


def test_a_copy_that_the_user_names_is_recognised(world):
    chat = worked(CursorChat(world, None, cwd="/gone")).save()
    copy = shutil.move(chat.path, world.home / "copy.jsonl")
    assert [world.json("sync", copy)["events"] for _ in range(2)] == [7, 0]


@settings(max_examples=8)
@given(st.lists(st.floats(0, 1), max_size=6))
def test_pieces_give_the_same_archive_as_a_whole_file_with_crlf(tmp_path_factory, cuts):
    world = World(tmp_path_factory.mktemp("pieces"))
    chat = worked(CursorChat(world))
    for cut in [*sorted(cuts), 1]:
        world.write(chat.path, chat.bytes()[: int(cut * len(chat.bytes()))])
        pieces = world.events()
    world.env["MOORLINE_HOME"] += "2"
    world.write(chat.path, b"\xef\xbb\xbf" + chat.bytes().replace(b"\n", b"\r\n").rstrip())
    assert shape(pieces) == shape(world.events())


@settings(max_examples=15)
@given(st.data())
def test_a_record_of_the_wrong_shape_never_stops_the_rest(tmp_path_factory, data):
    world = World(tmp_path_factory.mktemp("spoilt"))
    chat = worked(CursorChat(world))
    chat.records = [spoilt(record, data.draw) for record in chat.records]
    chat.user("The end").save()
    assert world.texts()[-1] == "The end"
    assert not (world.data / "crashes.log").exists()


def test_no_credential_reaches_any_file(world):
    chat, credentials = CursorChat(world), made_up(1)
    for text, _ in credentials:
        chat.user(text).agent(text).run(f"deploy {text}").tool(f" {text}", a=text).add(text)
    chat.save()
    assert len(world.events()) >= 3 * len(credentials)
    assert [text for text, secret in credentials if world.files_holding(secret)] == []


@pytest.mark.parametrize(
    "before",
    [
        None,
        "{}\n",
        '{\n  "version": 1,\n  "hooks": {}\n}\n',
        '{\n  // mine\n  "version": 1,\n  "hooks": {"sessionStart": [{"command": "./hi.sh"}]}\n}',
    ],
)
def test_install_adds_the_hook_and_uninstall_restores_every_byte(world, before):
    path = world.write(".cursor/hooks.json", before or "")
    if before is None:
        os.remove(path)
    world.run("install", "cursor")
    wired = jsonc.loads(path.read_text(), comments=True)
    assert (wired["version"], list(wired["hooks"])) == (1, ["sessionStart"])
    assert wired["hooks"]["sessionStart"][0]["command"].endswith(" hook cursor")
    assert "wired and in step" in world.run("doctor").stdout
    world.run("uninstall", "cursor")
    assert (path.read_text() if path.exists() else None) == before


def test_uninstall_keeps_the_version_for_a_hook_that_was_added_since(world):
    world.run("install", "cursor")
    path, theirs = world.home / ".cursor/hooks.json", [{"command": "./bye.sh"}]
    path.write_text(jsonc.put(path.read_text(), ["hooks", "stop"], theirs))
    world.run("uninstall", "cursor")
    assert json.loads(path.read_text()) == {"version": 1, "hooks": {"stop": theirs}}


def test_comments_in_the_mcp_settings_are_ordinary(world):
    before = '{\n  // mine\n  "mcpServers": {\n    /* off for now */\n    "other": {},\n  }\n}\n'
    path = world.write(".cursor/mcp.json", before)
    world.run("install", "cursor")
    assert "moorline" in jsonc.loads(path.read_text(), comments=True)["mcpServers"]
    world.run("uninstall", "cursor")
    assert path.read_text() == before
