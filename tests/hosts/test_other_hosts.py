import hashlib
import json
import sqlite3

from tests.support.server import serving
from tests.support.transcripts import Gemini, Kimi, OpenCode, Qwen


def test_opencode_hides_a_pending_revert_and_copes_with_rows_that_vanish(world):
    session = OpenCode(world).user('"Keep this one"').user("Take this back").agent("Done.")
    session.revert = 1
    assert "Take this back" not in world.card(session)
    session.revert = None
    assert "Take this back" in world.card(session)
    del session.records[1:]
    session.user("Continue", synthetic=True).user("Instead do this").save()
    assert world.texts() == ["Keep this one", "Instead do this"]


def test_an_opencode_fork_is_archived_once_and_a_childs_prompt_is_not_the_users(world):
    session, fork, child = (
        OpenCode(world).user("yes").run("ls").save(),
        OpenCode(world),
        OpenCode(world),
    )
    fork.records, child.parent = list(session.records), session.id
    fork.user("yes").save()
    child.user("Check the notes").save()
    assert world.texts() == ["yes", "yes"]
    assert len(world.events()) == 5


def test_opencodes_credential_table_is_never_touched(world, monkeypatch):
    OpenCode(world).user("Hello").save()
    tables, connect = set(), sqlite3.connect

    def watched(path, **options):
        connection = connect(path, **options)
        if "opencode.db" in str(path):
            assert path.endswith("?mode=ro")
            connection.set_authorizer(
                lambda action, table, *rest: (
                    (action == sqlite3.SQLITE_READ and tables.add(table)) or 0
                )
            )
        return connection

    monkeypatch.setattr(sqlite3, "connect", watched)
    assert world.texts() == ["Hello"]
    assert tables - {"json_each", "sqlite_master"} == {"session", "message", "part"}


def test_gemini_drops_the_copies_of_a_compression_but_not_a_real_repeat(world):
    session = (
        Gemini(world)
        .user("<session_context>x</session_context>")
        .user("<hook_context>y</hook_context>\n\nFirst")
        .user("yes")
    )
    session.compact(kept=["yes"]).user("yes").user("A mistake")
    session.records.append({"$rewindTo": session.records[-1]["id"]})
    session.save()
    assert world.texts() == ["First", "yes", "yes"]


def test_geminis_old_single_json_file_is_found_by_the_hash_of_the_folder(world):
    messages = [
        {"id": "1", "type": "user", "content": "From long ago"},
        {"id": "2", "type": "info", "content": "x"},
    ]
    folder = hashlib.sha256(bytes(world.project)).hexdigest()
    world.write(
        f".gemini/tmp/{folder}/chats/session-2025-01-01T00-00-abcd1234.json",
        json.dumps({"messages": messages}, indent=2),
    )
    assert world.texts() == ["From long ago"]


def test_qwen_and_kimi_leave_out_hook_text_and_undone_turns(world):
    Qwen(world).user("Typed in Qwen", "A hook's text").save()
    Kimi(world).user("A hook's text", origin="hook_result").user("Typed in Kimi").user(
        "Undone"
    ).add("context.undo", count=1).save()
    assert sorted(world.texts()) == ["Typed in Kimi", "Typed in Qwen"]


def test_a_hookless_host_pulls_its_own_card_or_is_asked_which_session_it_is(world):
    first = Qwen(world).user("Mend the fence").compact().save()
    Kimi(world).user("Another host's work").save()
    with serving(world, "qwen-cli-mcp-client-moorline") as tools:
        assert "after compaction 1" in tools("mem_context")
        second = Qwen(world).user("Paint the shed").save()
        listed = tools("mem_context")
        assert "cannot tell which is yours" in listed
        assert first.id in listed
        assert second.id in listed
        assert "fence" not in tools("mem_context", session_id=second.id)


def test_zcode_gets_its_notes_from_a_camel_case_payload(world):
    world.run("note", "add", "Use tabs", "In Makefiles.")
    reply = json.loads(
        world.run("hook", "zcode", stdin=json.dumps({"sessionId": "z", "source": "compact"})).stdout
    )
    assert "Use tabs" in reply["hookSpecificOutput"]["additionalContext"]


def test_gemini_is_found_in_the_cache_that_seatbelt_leaves_it(world):
    Gemini(world).user("Under the sandbox").save()
    (world.home / ".cache").mkdir(exist_ok=True)
    (world.home / ".gemini").rename(world.home / ".cache/.gemini")
    assert [event.text for event in world.events()] == ["Under the sandbox"]
