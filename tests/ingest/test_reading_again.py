"""Sessions that an older reader archived, and long ones whose newest part was read first."""

import itertools
import time
from contextlib import contextmanager
from unittest import mock

import pytest

from moorline.hosts import HOSTS, events
from moorline.ingest import batches, erasure, transcript_reader
from moorline.operations import catch_up
from moorline.records import RawEvent, SessionFact
from moorline.store.archive_writer import Intake
from moorline.store.index_reader import Lookup
from moorline.store.index_writer import Indexes
from tests.support.transcripts import Claude, Codex, legacy_codex


@contextmanager
def reader_that(change):
    """Claude Code's reader, with each event replaced by the items that `change` gives for it."""
    read = HOSTS["claude-code"].read

    def changed(transcript, cursor):
        for items in read(transcript, cursor):
            step = []
            for item in items:
                step += change(item) if isinstance(item, RawEvent) else [item]
            yield step

    with mock.patch.object(HOSTS["claude-code"], "read", changed):
        yield


def old_reading(event):
    if event.text.startswith("missed"):
        return []
    if event.text.startswith("garbled"):
        return [event._replace(speaker="host", action="", text="mojibake")]
    if event.text.startswith("rekeyed"):
        return [event._replace(key=events.key("", event.record, 0), speaker="tool", text="raw")]
    return [event]


def archive_with_old_reader(world):
    with (
        reader_that(old_reading),
        mock.patch.object(batches, "READER_VERSION", 1),
        mock.patch.object(transcript_reader, "READER_VERSION", 1),
        mock.patch.object(catch_up, "READER_VERSION", 1),
    ):
        pointers = {event.text: event.id for event in world.events()}
        with world.open() as memory:
            memory.history.sync()
    return pointers


def conversation(sources, session):
    archive = sources.archive
    outline = archive.outline(archive.session(session.host, session.id).id)
    return [event.text for event in archive.events(outline.ids())]


def synced(world, session):
    with world.open() as memory:
        return conversation(catch_up.sources(memory._access), session)


def at_compaction(world, session):
    """The conversation as the compaction hook finds it, with the sources that it came from."""
    with world.open() as memory:
        own = HOSTS[session.host].find(session.id)
        sources = catch_up.sources(memory._access, only=[own], index_seconds=0)
        return conversation(sources, session), sources


def saying(session, *texts):
    for text in texts:
        session.user(text)
    return session.save()


def test_a_new_reader_adds_corrects_and_retires_with_no_pointer_changed(world, session):
    said = ["missed first", "one", "missed two", "garbled walrus", "rekeyed", "five"]
    saying(session, *said)
    before = archive_with_old_reader(world)
    assert synced(world, session) == said
    after = {event.text: event.id for event in world.events()}
    assert (after["one"], after["raw"]) == (before["one"], before["raw"])
    assert after["garbled walrus"] == before["mojibake"]
    with world.open() as memory:
        assert [hit.speaker for hit in memory.recall.search("walrus")] == ["user"]
        index = Lookup(memory._access.archive)
        assert index.matching("mojibake", 5) == []
        Indexes(memory._access.archive).check()


def test_what_the_transcript_has_lost_stays_in_its_place(world, session):
    saying(session, "one", "missed two", "three", "four")
    archive_with_old_reader(world)
    session.records = [one for one in session.records if one["message"]["content"] != "three"]
    session.save()
    assert synced(world, session) == ["one", "missed two", "three", "four"]


def test_a_forgotten_record_does_not_return_under_a_new_key(scripted, session):
    saying(session, "one", "rekeyed secret", "two")
    before = archive_with_old_reader(scripted)
    with scripted.open() as memory:
        memory._access.notes.add_tombstones(
            "event", Intake(memory._access.archive).keys([before["raw"]])
        )
        erasure.delete(memory._access.archive, [before["raw"]])
    assert synced(scripted, session) == ["one", "two"]


@pytest.mark.parametrize("commits", range(1, 5))
def test_a_reread_that_dies_midway_keeps_the_session_in_order(world, session, commits):
    said = ["one", "missed two", "three", "missed four", "five"]
    saying(session, *said)
    archive_with_old_reader(world)
    count, commit = itertools.count(), transcript_reader.Reading._commit

    def dying(*arguments):
        commit(*arguments)
        if next(count) == commits:
            raise KeyboardInterrupt

    with mock.patch.object(batches, "_BATCH_CHARS", 1), world.open() as memory:
        with (
            mock.patch.object(transcript_reader.Reading, "_commit", dying),
            pytest.raises(KeyboardInterrupt),
        ):
            memory.history.sync()
        midway = conversation(memory._access, session)
    assert midway == said[:commits] + [text for text in said[commits:] if "missed" not in text]
    assert synced(world, session) == said


@pytest.fixture
def small_limits(monkeypatch):
    monkeypatch.setattr(transcript_reader, "_NEWEST_BYTES", 3_000)
    monkeypatch.setattr(transcript_reader, "_SAFE_BYTES", 6_000)
    monkeypatch.setattr(transcript_reader, "_HOPELESS_BYTES", 6_000)


@pytest.mark.parametrize("kind", [Claude, Codex, legacy_codex])
def test_a_long_session_is_read_newest_first_and_later_whole(world, small_limits, kind):
    session, said = kind(world), []
    for _ in range(2):  # the second time, another hole opens after the first
        more = [f"Request {number}" for number in range(len(said), len(said) + 40)]
        saying(session, *more)
        said += more
        newest, sources = at_compaction(world, session)
        assert 0 < len(newest) < 40 and newest == said[-len(newest) :]
        assert "newest part" in sources.gap and sources.at_end
    with world.open() as memory:
        pointers = {event.id: event.text for event in memory._access.archive}
    assert synced(world, session) == said
    assert sorted(world.texts()) == sorted(said)
    assert pointers.items() <= {event.id: event.text for event in world.events()}.items()


def test_a_long_session_of_an_old_reader_keeps_its_past_and_gains_its_end(world, small_limits):
    said = [f"Request {number}" for number in range(40)]
    session = saying(Claude(world), *said)
    archive_with_old_reader(world)
    saying(session, "the newest")
    assert at_compaction(world, session)[0] == [*said, "the newest"]


def test_a_rewind_to_before_the_newest_part_empties_that_part(world, session, small_limits):
    branch = saying(session, "kept").leaf
    saying(session, *[f"Abandoned {number}" for number in range(40)])
    session.leaf = branch
    saying(session, "instead")
    assert at_compaction(world, session)[0] == ["instead"]
    assert synced(world, session) == ["kept", "instead"]


def test_sources_say_when_the_end_was_not_reached(world, session):
    saying(session, *[f"Request {number}" for number in range(9)])
    with mock.patch.object(time, "monotonic", itertools.count().__next__):
        sources = at_compaction(world, session)[1]
    assert sources.gap and not sources.at_end


def test_a_hook_that_another_overtakes_has_the_whole_session(world, session):
    saying(session, "one", "two")
    other = [lambda: at_compaction(world, session)]

    def overtaken(event):
        if other:
            other.pop()()
        return [event]

    with reader_that(overtaken):
        said, sources = at_compaction(world, session)
    assert (said, sources.gap) == (["one", "two"], "")


@pytest.mark.parametrize("ours", [True, False])
def test_a_continuation_starts_with_this_projects_earlier_session(world, session, ours):
    earlier = saying(Claude(world, cwd=None if ours else world.repository("api")), "planning")
    saying(session, "carry on")

    def continuing(event):
        facts = [SessionFact("continues", earlier.id)] if event.text == "carry on" else []
        return [event, *facts]

    with reader_that(continuing):
        assert at_compaction(world, session)[0] == ["planning"] * ours + ["carry on"]


def test_a_record_straight_after_nul_padding_is_read(world, session):
    first, rest = saying(session, "one", "two").bytes().split(b"\n", 1)
    world.write(session.path, first + b"\n" + b"\0" * 100 + rest)
    assert world.texts() == ["one", "two"]


@pytest.mark.parametrize(
    "erase",
    [
        lambda memory, session: memory.forget.literal("walrus-branch"),
        lambda memory, session: memory.forget.session(session.id),
        lambda memory, session: memory.forget.project(),
    ],
)
def test_forgetting_covers_facts(scripted, session, erase):
    session.user("one", gitBranch="walrus-branch").save()
    with reader_that(lambda event: [event, SessionFact("branch", "walrus-branch", event.time)]):
        scripted.events()
    assert scripted.files_holding("walrus-branch")
    with scripted.open() as memory:
        erase(memory, session)
    assert not scripted.files_holding("walrus-branch")


def test_retention_covers_the_facts_of_a_session_that_lives_on(world):
    session = saying(Claude(world, start=time.time()), "one")
    with reader_that(lambda event: [event, SessionFact("title", "Long ago", 1000.0)]):
        world.events()
    world.policy("[retention]\nhistory_days = 30\n")
    with world.open() as memory:
        memory.history.sync()
        archive = memory._access.archive
        facts = archive.facts(archive.session(session.host, session.id).id)
    assert "Long ago" not in [fact.value for fact in facts]


def test_a_result_follows_the_correction_of_its_call(world, session):
    session.run("garbled command", "done").save()
    archive_with_old_reader(world)
    assert [(event.kind, event.action) for event in world.events()] == [
        ("call", "run"),
        ("result", "run"),
    ]
