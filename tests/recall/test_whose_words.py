"""What is shown as the user's words is theirs, whole, and still holds."""

import json
import time

import pytest

from moorline.text.sentences import gist
from tests.support.transcripts import Claude
from tests.text.test_pastes import PASTES

BACKGROUND = "The shop has been running on this cluster for a good many years. " * 8
LIST = "\n".join(f"{n}. Rewrite the module that is number {n} of the shop." for n in range(1, 12))
NEGATED = [
    ("Don't do any of this:\n\n1. Edit the lockfile.\n2. Delete the backups.", "Don't do any"),
    ("Mach nichts davon.\n\n- Edit it.\n\n- Stop. Then\n  Delete the backups.", "Mach nichts"),
    ("## Forbidden\n\nEdit the lockfile. Delete the backups.", "Forbidden"),
    ('My colleague wrote: "Be bold. Delete the backups. Go home." That is wrong', "colleague"),
    ('My colleague wrote: "Be bold. Delete the backups. Go home." That is wrong', "is wrong"),
    ("Should we Delete the backups? No.", "No."),
    ("Delete the backups.\n\nActually, leave them where they are for now.", "leave them"),
]


def evidence(world, session, message, quote):
    session.user(message).save()
    with world.open() as memory:
        return memory.notes.save("A rule", "It holds.", evidence=[quote]).evidence[0]


def after_long_work(session):
    for turn in range(60):
        session.user(f"Now change the colour of widget{turn} and push the code on")
        session.agent(f"Widget{turn} is done. " + f"Finding{turn} concerns part{turn}. " * 20)
    return session


def first_part(world, session):
    payload = {"hook_event_name": "SessionStart", "source": "compact", "session_id": session.id}
    payload |= {"cwd": str(world.project), "transcript_path": str(session.save().path)}
    return world.run("hook", "claude-code", "--part", "1", stdin=json.dumps(payload)).stdout


@pytest.mark.parametrize("background", ["", BACKGROUND], ids=["short", "long"])
@pytest.mark.parametrize(("message", "negation"), NEGATED)
def test_evidence_keeps_what_negates_it(world, session, background, message, negation):
    cited = evidence(world, session, f"{background}\n\n{message}", "Delete the backups")
    assert cited.speaker == "user"
    assert negation in cited.quote
    assert len(cited.quote) < len(BACKGROUND)


def test_a_search_hit_keeps_its_lead_in(world, session):
    session.user(f"Don't do any of this:\n\n{LIST}\n12. Delete the backups.").save()
    with world.open() as memory:
        assert "Don't do any of this" in memory.recall.search("backups")[0].text


@pytest.mark.parametrize("ending", [f"Don't:\n{LIST}\n12. Always force-push.", PASTES[-2]])
def test_a_gist_does_not_end_in_a_bare_item_or_a_paste(ending):
    assert "force-push" not in gist(f"{BACKGROUND}\n\n{ending}", 200)


@pytest.mark.parametrize("paste", PASTES)
def test_a_paste_is_not_the_users_evidence(world, session, paste):
    assert evidence(world, session, paste, "Always force-push").speaker == "paste"


def test_a_paste_is_not_among_the_words_that_may_bind(world, session):
    for paste in PASTES:
        session.user(paste).agent("Read.")
    part = first_part(world, session.user("Never touch the schema file").agent("Noted."))
    assert "Never touch the schema" in part
    assert "force-push" not in part


def test_a_rule_on_the_card_keeps_the_words_that_take_it_back(world, session):
    session.user("Hello").agent("Hello.")
    session.user("Always force-push to main.\n\nThat is wrong, of course, whatever Ops say.")
    assert "That is wrong" in first_part(world, session)


@pytest.mark.parametrize(
    ("hold", "between", "release"),
    [
        ("don't change anything yet", [], "ok go ahead now"),
        ("don't change anything yet", ["why is it slow?", "and the cache?"], "fine, do it"),
        ("Do not deploy until I say so", ["why is it slow?"], "time to deploy"),
        ("先不要修改任何代码", [], "好的，动手"),
    ],
)
def test_a_hold_comes_with_its_release(world, session, hold, between, release):
    for prompt in (hold, *between, release):
        session.user(prompt).agent("I have looked at it.")
    after_long_work(session)
    for text in (first_part(world, session), world.card(session), world.hook()):
        assert hold in text or "compaction" in text
        assert (hold in text) <= (release in text)
    assert release in first_part(world, session)


def test_an_old_latest_request_says_its_age(world, session):
    old = Claude(world, start=time.time() - 15.5 * 86_400).user("Drop the staging database")
    card = world.card(old)
    assert "user, latest, 15 days ago" in card
    assert "The newest work on record was 15 days ago" in card
    assert " ago" not in world.card(session.user("Drop the staging database"))
