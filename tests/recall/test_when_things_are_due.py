"""A handoff and a note's review each come at their time, and at no other."""

from datetime import date, timedelta

import pytest

from moorline.text import dates


@pytest.mark.parametrize(
    ("source", "is_given"), [("startup", True), ("resume", False), ("fork", False)]
)
def test_a_session_that_has_its_own_past_gets_no_handoff(world, session, source, is_given):
    session.user("Add the export").edit("export.py", "a", "b").agent("Half done.").save()
    assert ("Add the export" in world.hook(source)) == is_given


@pytest.mark.parametrize(("days_left", "is_stale"), [(1, False), (0, True), (-1, True)])
def test_a_note_is_stale_from_the_day_on_which_it_expires(world, days_left, is_stale):
    day = date.fromisoformat(dates.today()) + timedelta(days_left)
    with world.open() as memory:
        memory.notes.save("The freeze", "Nothing is deployed.", expires=day.isoformat())
        assert bool(memory.notes.get("n1").stale) == is_stale
