"""The card's choices, scored on labelled sessions. Breaking any one rule must lower the score."""

import pytest

from moorline.recall.injected import assembly
from moorline.recall.injected.card import context, conversation, standing, worth
from moorline.recall.injected.card.conversation import Role
from moorline.recall.injected.options import Part, Wording
from moorline.text.overlap import Rarity
from tests.recall import labelled
from tests.support.transcripts import Claude
from tests.support.world import World

WORDING = Wording(card_bytes=3_250)


@pytest.fixture(scope="module")
def wrong_labels(tmp_path_factory):
    """A function that builds every card, and returns the labels that they miss."""
    world = World(tmp_path_factory.mktemp("labelled"))
    sessions = {build: Claude(world) for build in labelled.SESSIONS}
    labels = {build: build(session, labelled.Chatter()) for build, session in sessions.items()}
    for session in sessions.values():
        session.save()
    with world.open() as memory:
        memory.history.sync()

    def score():
        with world.sources() as sources:
            for build, session in sessions.items():
                stored = sources.archive.session(session.host, session.id)
                card = assembly.after_compaction(sources, WORDING, stored, Part.ONLY)
                yield from (
                    (build.__name__, text) for text in labels[build].present if text not in card
                )
                yield from ((build.__name__, text) for text in labels[build].absent if text in card)

    return score


def test_every_label_holds(wrong_labels):
    assert list(wrong_labels()) == []


BREAKS = {
    "rules do not stand": lambda patch: patch.setattr(
        standing, "choose", lambda requests, room: set()
    ),
    "remarks equal reports": lambda patch: patch.setitem(worth.BY_ROLE, Role.REMARK, 1.5),
    "progress is a remark": lambda patch: patch.setitem(
        worth.BY_ROLE, Role.PROGRESS, worth.BY_ROLE[Role.REMARK]
    ),
    "typed words are ordinary": lambda patch: patch.setattr(worth, "TYPED", 1),
    "age does not count": lambda patch: patch.setattr(worth, "HALF_WORTH_BYTES", 10**12),
    "narration is kept": lambda patch: patch.setattr(
        conversation, "_without_announcement", lambda found: (found, [])
    ),
    "code equals prose": lambda patch: patch.setattr(worth, "LONG_CODE", 1.5),
    "handles are ordinary": lambda patch: patch.setattr(worth, "HANDLE", 1),
    "the summary is ignored": lambda patch: patch.setattr(Rarity, "novelty", lambda *_: 1),
    "replies stand alone": lambda patch: patch.setattr(context, "_named_items", lambda *_: []),
    "lead-ins are dropped": lambda patch: patch.setattr(
        conversation.Segment, "governors", lambda _: iter(())
    ),
    "reversals are not sought": lambda patch: patch.setattr(
        context.Context, "last_words", lambda *_: []
    ),
}


@pytest.mark.parametrize("name", BREAKS)
def test_the_score_falls_when_a_rule_is_broken(wrong_labels, monkeypatch, name):
    BREAKS[name](monkeypatch)
    assert list(wrong_labels()) != []
