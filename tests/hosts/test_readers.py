"""What holds for every host's history."""

import json
import sqlite3

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.copilot import Copilot
from tests.support.credentials import made_up
from tests.support.pi import Pi
from tests.support.transcripts import (
    EVERY_HOST,
    Claude,
    Codex,
    Gemini,
    Kimi,
    OpenCode,
    Qwen,
    legacy_codex,
)
from tests.support.world import World

BUILDERS = [*EVERY_HOST, Copilot, Pi]
IN_FILES = [builder for builder in BUILDERS if builder is not OpenCode]


def worked(transcript):
    transcript.user("Fix the café parser").agent("Looking.").run("make test", "boom", 2).user(
        "yes"
    ).agent("Good.")
    return transcript.compact("A summary.").user("yes").run("make test", "fine")


def shape(events):
    return [(e.speaker, e.kind, e.status, e.call, e.rewound, e.text) for e in events]


@pytest.mark.parametrize("builder", BUILDERS)
def test_a_session_is_read_into_the_same_events_and_is_left_unchanged(world, builder):
    transcript = worked(builder(world)).save()
    before = transcript.path.read_bytes()
    events = world.events()
    assert [(event.speaker, event.kind, event.status) for event in events] == [
        *[
            ("user", "message", None),
            ("agent", "message", None),
            ("agent", "call", None),
            ("tool", "result", 2),
        ],
        *[
            ("user", "message", None),
            ("agent", "message", None),
            ("host", "compaction", None),
            ("host", "summary", None),
        ],
        *[("user", "message", None), ("agent", "call", None), ("tool", "result", 0)],
    ]
    assert (events[2].text, events[3].call, events[3].action) == ("make test", events[2].id, "run")
    assert all(event.time and event.host == transcript.host for event in events)
    assert '"make test"' in world.run("context", "--card").stdout
    assert transcript.path.read_bytes() == before
    assert "skipped" not in world.run("doctor").stdout
    assert world.json("sessions", cwd=world.repository("shop2"))["sessions"] == []


@pytest.mark.parametrize("builder", BUILDERS)
def test_a_file_that_the_user_names_is_recognised(world, builder):
    transcript = worked(
        builder(world, cwd="/gone/elsewhere") if builder is not legacy_codex else builder(world)
    ).save()
    moved = transcript.path.rename(world.home / "copy.jsonl")
    assert world.json("sync", moved)["events"] == 11
    assert world.json("sync", moved)["events"] == 0


@pytest.mark.parametrize("builder", IN_FILES)
@settings(max_examples=12)
@given(st.lists(st.floats(0, 1), max_size=8))
def test_a_transcript_synced_in_pieces_gives_the_same_archive_as_in_one(
    tmp_path_factory, builder, cuts
):
    world = World(tmp_path_factory.mktemp("pieces"))
    transcript = worked(builder(world))
    if isinstance(transcript, Claude):
        transcript.leaf = transcript.records[3]["uuid"]
        transcript.user("Take that back")
    if builder is Codex:
        transcript.script("ls", "a").script("touch /x", "denied", 1, leaves_item=False)
    raw = transcript.bytes()
    for cut in [*sorted(cuts), 1]:
        world.write(transcript.path, raw[: int(cut * len(raw))])
        pieces = world.events()
    world.env["MOORLINE_HOME"] += "2"
    assert shape(pieces) == shape(world.events())


@pytest.mark.parametrize("builder", IN_FILES)
def test_crlf_a_byte_order_mark_and_no_last_newline_make_no_difference(world, builder):
    transcript = worked(builder(world)).save()
    clean = world.events()
    world.env["MOORLINE_HOME"] += "2"
    world.write(
        transcript.path, b"\xef\xbb\xbf" + transcript.bytes().replace(b"\n", b"\r\n\r\n").rstrip()
    )
    assert shape(world.events()) == shape(clean)


def spoilt(value, choose):
    """`value` with one part, at any depth, replaced by something of the wrong kind."""
    if isinstance(value, dict | list) and value and choose(st.integers(0, 5)):
        key = choose(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
        copy = value.copy()
        copy[key] = spoilt(value[key], choose)
        return copy
    return choose(
        st.sampled_from(
            [
                None,
                7,
                -1,
                1e400,
                10**30,
                True,
                "",
                "\0",
                "\ud800",
                [],
                [None],
                [[]],
                {},
                {"text": 1},
            ]
        )
    )


@pytest.mark.parametrize("builder", IN_FILES)
@settings(max_examples=25)
@given(st.data())
def test_a_record_of_the_wrong_shape_never_stops_the_rest(tmp_path_factory, builder, data):
    world = World(tmp_path_factory.mktemp("spoilt"))
    transcript = worked(builder(world))
    transcript.records[1:] = [spoilt(record, data.draw) for record in transcript.records[1:]]
    transcript.leaf = None
    transcript.user("The end").save()
    with world.open() as memory:
        assert "The end" in memory.recall.context(card=True)


@pytest.mark.parametrize("builder", BUILDERS)
def test_no_credential_in_any_field_reaches_any_file(world, builder):
    transcript, credentials = builder(world), made_up(1)
    for text, _ in credentials:
        transcript.user(text).agent(text).run(f"deploy {text}", text, 1).compact(text)
        if builder is Claude:
            transcript.create(text, text).tool(
                text, {text: {"deep": [text]}}, text, toolUseResult={"stdout": text}
            )
            transcript.add(text).add("user", "id", uuid=text, gitBranch=text)
        elif builder is Codex:
            transcript.add(text).item(
                "McpToolCall",
                id=text,
                server="s",
                tool=f" {text}",
                arguments={"a": text},
                status="completed",
            )
        elif builder in (Copilot, Gemini, Kimi, Qwen):
            transcript.add(f"context. {text}", **{"content": text} if builder is Gemini else {})
    transcript.save()
    with world.open() as memory:
        memory.history.sync()
        for text, _ in credentials[:5]:
            memory.recall.search(text)
        assert memory.history.stats().events >= 6 * len(credentials)
        assert [text for text, secret in credentials if world.files_holding(secret)] == []


def test_a_locked_database_and_an_unreadable_file_are_reported_and_the_rest_is_read(world, session):
    session.user("Still archived").save()
    broken = Codex(world).save().path
    broken.rename(f"{broken}.zst")
    holder = sqlite3.connect(OpenCode(world).user("Locked away").save().path)
    holder.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
    done = world.run("sync", "--json")
    holder.close()
    assert json.loads(done.stdout)["events"] == 1
    assert "OpenCode's history was not read" in done.stderr
    assert ".zst was not read" in done.stderr
    assert world.json("sync")["events"] == 1
