"""The second process of a long sync also studies sessions for the brief."""

import subprocess

import pytest

from moorline.operations import index_process
from moorline.store.findings import Findings
from tests.support.transcripts import Claude


@pytest.fixture
def started(world, monkeypatch):
    monkeypatch.setattr(index_process, "_WORTH_IT_SECONDS", -1)
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    processes, popen = [], subprocess.Popen
    monkeypatch.setattr(
        subprocess, "Popen", lambda *a, **k: processes.append(popen(*a, **k)) or processes[-1]
    )
    for request in ("Add an export button", "Speed up the importer", "Rename the basket"):
        Claude(world).user(f"{request}. Use pnpm, never npm.").agent("Done.").save()
    return processes


def test_what_it_studied_is_in_the_brief(world, started):
    with world.open() as memory:
        findings = Findings(memory._access.archive)

        def wait_for_the_helper(stage, done, total):
            while stage == "Reading transcripts" and done > 1 and not findings.has_studied():
                assert started[0].poll() is None

        memory.history.sync(progress=wait_for_the_helper)
        assert "in 3 sessions" in memory.brief.lines()[0].text
    assert started[0].returncode == 0
