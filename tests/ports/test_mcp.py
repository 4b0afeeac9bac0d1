import json
import os
import re
import subprocess

import pytest
from mcp import MCPError

from tests.support.server import serving
from tests.support.transcripts import Claude


@pytest.mark.parametrize(
    ("client", "mode"),
    [("claude-code", "auto"), ("claude-code", "legacy"), ("codex-mcp-client", "auto")],
)
def test_every_tool_is_listed_compactly_with_annotations_and_answers_in_text(
    world, session, client, mode
):
    session.user("Fix parse_header").agent("On it.").save()
    with serving(world, client, mode) as tools:
        listed = [tool.model_dump(by_alias=True, exclude_none=True) for tool in tools.listed()]
        assert len(json.dumps({"tools": listed})) <= 6_500
        calls = {
            "mem_save": (
                {
                    "title": "T",
                    "content": "C",
                    "session_id": "manual",
                    "project": "shop",
                    "capture_prompt": True,
                },
                "Saved n1.",
            ),
            "mem_update": ({"id": 1, "title": "U"}, "revision 2"),
            "mem_pin": ({"id": 1.0}, "Pinned n1"),
            "mem_unpin": ({"id": "N1"}, "Unpinned n1"),
            "mem_context": ({}, 'n1 note: "U"'),
            "mem_search": ({"query": "header", "limit": "5"}, "h1 user: "),
            "mem_get_observation": ({"id": "h2"}, "On it."),
            "mem_timeline": ({"observation_id": "h1", "after": 1}, "\nh2 (agent message"),
            "mem_sessions": ({}, "Fix parse_header"),
            "mem_conversation": ({"id": "h1"}, "On it."),
            "mem_resolve": ({"names": "parse_header"}, "by history"),
            "mem_check": ({"text": "words"}, "No unexplained names"),
            "mem_relay": ({"query": "wombat"}, "loose h1-h2 wombat"),
            "mem_stats": ({}, session.id[:8]),
        }
        assert {tool["name"] for tool in listed} == set(calls)
        assert all(tool["annotations"]["openWorldHint"] is False for tool in listed)
        for name, (arguments, expected) in calls.items():
            result = tools.result(name, **arguments)
            assert (result.is_error, result.structured_content) == (False, None)
            assert expected in result.content[0].text


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_any_other_tool_is_refused_and_audited(world, mode):
    names = ["mem_delete", "mem_capture_passive", "mem_save_prompt", "mem_merge_projects"]
    with serving(world, mode=mode) as tools:
        assert all(
            "Refused (allow-list)" in tools.error(name, id=1, content="walrus") for name in names
        )
        with pytest.raises(MCPError, match=r"Refused \(allow-list\).*mem_search") as unknown:
            tools.result("call", content="walrus")
    assert unknown.value.code == -32602
    assert [entry["request"] for entry in world.json("audit")["entries"]] == [*names, "call"]
    assert world.files_holding("walrus") == []


def test_the_refusal_of_a_session_summary_names_mem_save(world):
    with serving(world) as tools:
        assert "Save what matters with mem_save" in tools.error("mem_session_summary", content="x")


def test_bad_arguments_name_the_cause(world):
    with serving(world) as tools:
        assert "needs title" in tools.error("mem_save", content="x")
        assert "`limit` has the wrong form" in tools.error("mem_search", query="x", limit=[1])
        assert "project or personal" in tools.error(
            "mem_save", title="x", content="x", scope="team"
        )
        assert "is not a pointer" in tools.error("mem_get_observation", id="9" * 30)
        assert "no note n7" in tools.error("mem_get_observation", id=7)


def test_no_reply_passes_16_kb_and_paging_loses_nothing(world, session):
    body = "".join(f"第{number}行 " for number in range(5_000))
    session.run("cat big", body)
    for number in range(100):
        session.agent(f"walrus {number} " + "界" * 400)
    session.save()
    with serving(world) as tools:
        pages, offset = [], 0
        while offset is not None:
            reply = tools("mem_get_observation", id="h2", offset=offset)
            assert len(reply.encode()) <= 16_384
            more = re.search(
                r'\n\[[\d,]+ characters more: mem_get_observation\(id="h2", offset=(\d+)\)\]$',
                reply,
            )
            pages.append(reply[reply.index("\n") + 1 : more and more.start()])
            offset = more and int(more[1])
        assert "".join(page.removeprefix("    ") for page in pages) == body
        for reply in (
            tools("mem_search", query="walrus", limit=100),
            tools("mem_timeline", observation_id="h50", before=50, after=50),
        ):
            assert len(reply.encode()) <= 16_384
            assert "more lines did not fit" in reply


def test_the_server_learns_its_session_from_the_hosts_process(world, session):
    other = Claude(world).user("Paint the shed").compact().save()
    session.user("Mend the fence").compact().save()
    with serving(world) as tools:
        assert "cannot tell which is yours" in tools("mem_context")
        for transcript, own, foreign in ((session, "Mend", "Paint"), (other, "Paint", "Mend")):
            world.hook("resume", transcript.id, env={"CLAUDE_PID": str(os.getpid())})
            card = tools("mem_context")
            assert (own in card, foreign in card) == (True, False)


def test_a_client_is_greeted_before_the_sdk_is_imported_and_only_once(world):
    hello = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "codex-mcp-client", "version": "0"},
    }
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/list"},
        {"id": 3, "method": "no/such-method"},
    ]
    stdin = "".join(json.dumps({"jsonrpc": "2.0", **message}) + "\n" for message in messages)
    env = {**world.env, "PYTHONPROFILEIMPORTTIME": "1"}
    done = subprocess.run(
        [world.program, "mcp"],
        input=stdin,
        env=env,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=True,
    )
    assert re.findall(r'"jsonrpc":"2.0","id":(\d)', done.stdout)[:2] == ["1", "2"]
    assert done.stdout.count('"serverInfo"') == 1
    assert done.stdout.index('"mem_stats"') < done.stdout.index(" mcp_types")
