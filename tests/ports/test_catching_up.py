"""How much a request does to catch up, and that an old session which goes on is never missed."""

import os
from unittest import mock

import pytest

from moorline.hosts import HOSTS
from moorline.operations import catch_up
from moorline.operations.hook.injection import inject
from moorline.ports.mcp.calls import Tools
from tests.support.transcripts import Claude

LATER = "Go back to the wombat importer."


def start(world, session="", source="startup"):
    host = HOSTS["claude-code"]
    payload = {"source": source, "session_id": session, "cwd": str(world.project)}
    with world.entered():
        return inject(host, host.request(payload))[0]


def is_archived(world):
    return bool(world.files_holding(LATER))


@pytest.fixture
def old(world, monkeypatch):
    """A session that three newer ones have made dormant."""
    monkeypatch.setattr(catch_up, "_AWAKE_SESSIONS", 2)
    sessions = [
        Claude(world, start=1_770_000_000 + 3_600 * number).user(f"Request {number}").save()
        for number in range(4)
    ]
    start(world)  # it archives them
    start(world)  # it looks at them all
    return sessions[0]


def test_a_startup_passes_over_a_dormant_transcript_until_all_are_due(world, old, monkeypatch):
    old.user(LATER).save()
    start(world)
    assert not is_archived(world)
    monkeypatch.setattr(catch_up, "_FULL_LOOK_SECONDS", 0)
    start(world)
    assert is_archived(world)


def test_a_startup_reads_an_old_session_that_was_resumed(world, old, monkeypatch):
    monkeypatch.setattr(catch_up, "_SOUGHT_IN_PASSING", 0)  # as if others had started since
    start(world, old.id, "resume")
    old.user(LATER).save()
    start(world)
    assert is_archived(world)


def test_a_startup_reads_the_callers_own_old_session(world, old):
    old.user(LATER).save()
    start(world, old.id, "resume")
    assert is_archived(world)


def test_a_startup_reads_a_new_session_among_dormant_ones(world, old):
    Claude(world).user(LATER).save()
    start(world)
    assert is_archived(world)


def test_a_search_reads_a_dormant_transcript(world, old):
    old.user(LATER).save()
    with world.open() as memory:
        assert memory.recall.search("wombat")


def test_a_search_over_mcp_catches_up_once(world, session):
    session.user(LATER).save()
    with (
        world.entered(),
        mock.patch.object(catch_up, "archiver", wraps=catch_up.archiver) as archiver,
    ):
        os.environ["CLAUDE_PROJECT_DIR"] = str(world.project)
        text, _ = Tools().call("mem_search", {"query": "wombat"}, "claude-code", {})
    assert (LATER in text, archiver.call_count) == (True, 1)
