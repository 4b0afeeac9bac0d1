"""Every order in which the two parts and the host's summary can come. The clock is scripted."""

import time

import pytest

from moorline.hosts import HOSTS
from moorline.limits import SUMMARY_WAIT_SECONDS
from moorline.operations.hook import late_summary
from moorline.records import Caller, HookRequest, Transcript


class Race:
    """Stands in for the `time` module: each sleep lets the next step happen."""

    time = staticmethod(time.time)

    def __init__(self, world, session):
        self.session, self.now, self.steps = session, 0.0, []
        self.transcript = Transcript(session.host, session.id, session.id, str(session.path), "", 0)
        self.request = HookRequest(Caller(session.cwd, session.host, session.id), "compact")
        self.mark = late_summary.SavedLength(world.data, self.request)
        self.newest_summary = None

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds
        if self.steps:
            getattr(self, self.steps.pop(0))()

    def first_part(self):
        self.mark.leave(self.transcript)

    def summary(self):
        self.newest_summary = self.session.compact().save().leaf

    def work(self):
        self.session.agent('Quoting "isCompactSummary": true changes nothing.').save()

    def run(self, order):
        """The record that the second part takes for this compaction's summary."""
        before, _, after = order.partition("second_part")
        for step in before.split():
            getattr(self, step)()
        self.steps = after.split()
        length = late_summary.length(self.transcript)
        found = late_summary.wait(HOSTS["claude-code"], self.transcript, self.mark, length)
        assert self.steps == [], "it answered too soon"
        return found and found.record


@pytest.fixture
def race(world, session, monkeypatch):
    race = Race(world, session.user("Add refunds").agent("Working.").save())
    monkeypatch.setattr(late_summary, "time", race)
    return race


@pytest.mark.parametrize("earlier", ["", "summary", "summary work", "first_part summary work"])
@pytest.mark.parametrize(
    "order",
    [
        "second_part first_part summary",
        "first_part second_part summary",
        "first_part summary second_part",
        "first_part summary work second_part",
        "second_part summary",
        "summary second_part",
    ],
)
def test_the_second_part_finds_this_compactions_summary(race, earlier, order):
    assert race.run(f"{earlier} {order}") == race.newest_summary
    assert race.now < SUMMARY_WAIT_SECONDS / 2
    assert race.mark.read() is None


@pytest.mark.parametrize(
    "order",
    [
        "first_part second_part",
        "summary first_part second_part",
        "summary work second_part",
        "first_part summary work second_part first_part",
    ],
)
def test_an_earlier_summary_is_not_taken_for_one_that_never_comes(race, order):
    assert race.run(order) is None


def test_a_mark_from_another_turn_is_not_believed(world, race):
    late_summary.SavedLength(world.data, race.request._replace(turn="earlier")).leave(
        race.transcript
    )
    assert race.run("summary work second_part") is None


def test_a_half_written_summary_is_not_yet_one(race):
    race.first_part()
    race.session.path.write_bytes(race.session.compact().bytes()[:-2])
    assert race.run("second_part") is None
