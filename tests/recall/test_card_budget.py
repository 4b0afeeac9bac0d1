"""Beside a summary that can be read, a card's two parts share one budget."""

import pytest

from moorline.limits import CARD_BESIDE_SUMMARY_BYTES
from tests.recall.labelled import Chatter
from tests.recall.test_card import parts


@pytest.mark.parametrize("rules", [0, 30])
def test_the_second_part_takes_what_the_first_leaves(world, session, rules):
    chatter = Chatter()
    for _ in range(rules):
        session.user(f"Never do this: {chatter(8)}").agent("Noted.")
    chatter.turns(session, 100)
    card = "\n".join(parts(world, session, "Work goes on."))
    assert 0.9 * CARD_BESIDE_SUMMARY_BYTES < len(card.encode()) <= CARD_BESIDE_SUMMARY_BYTES


def test_edited_files_wait_for_the_summary_which_may_name_them(world, session):
    session.user("Add refunds.").edit("pay.py", "a", "b").edit("orders.py", "a", "b")
    session.run("git checkout -b refunds", "Switched to a new branch 'refunds'")
    first, second = parts(world, session, "Nothing is left to do in pay.py.")
    assert "branch refunds" in first
    assert "edited" not in first
    assert "edited, newest first: orders.py\n" in second
    assert "branch refunds" not in second
