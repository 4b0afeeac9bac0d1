"""A value that was recognised once is redacted wherever its session repeats it."""

import pytest

from moorline.text.secrets.recurring import SessionRedactor
from tests.support.transcripts import Claude, Codex, Gemini, Kimi, OpenCode, Qwen

VALUE = "vx9klq2zp8wm47"
TOLD = f"the password is {VALUE}"
BARE = f"./deploy {VALUE} now"
REDACTED = "./deploy [redacted password] now"


def synced(world):
    """Every event's text, after a sync that shares no memory with an earlier one."""
    with world.open() as memory:
        memory.history.sync()
    return "\n".join(event.text for event in world.events())


@pytest.mark.parametrize("host", [Claude, Codex, Gemini, Qwen, Kimi, OpenCode])
@pytest.mark.parametrize("texts", [(TOLD, BARE), (BARE, TOLD)], ids=["after", "before"])
@pytest.mark.parametrize("syncs_between", [False, True])
def test_a_repeated_value_is_on_no_file(world, host, texts, syncs_between):
    session = host(world)
    session.user("hello")
    session.user(texts[0])
    session.save()
    if syncs_between:
        synced(world)
    session.agent(texts[1])
    session.save()
    assert REDACTED in synced(world)
    assert world.files_holding(VALUE) == []


@pytest.mark.parametrize("texts", [(TOLD, BARE), (BARE, TOLD)], ids=["parent", "subagent"])
def test_a_session_and_its_subagents_share_what_was_recognised(world, texts):
    session = Claude(world)
    session.user(texts[0])
    subagent = session.subagent("a1")
    subagent.user(texts[1])
    session.save()
    subagent.save()
    synced(world)
    for lines in (session, subagent):
        lines.agent(f"again {VALUE}")
        lines.save()
    assert synced(world).count("again [redacted password]") == 2
    assert world.files_holding(VALUE) == []


def test_a_value_is_found_again_in_a_transcript_whose_lines_have_moved(world):
    session = Claude(world)
    session.user("hello")
    session.user(TOLD)
    session.save()
    synced(world)
    subagent = session.subagent("a1")
    subagent.user(BARE)
    subagent.save()
    session.path.write_bytes(b"\n" * 7 + session.path.read_bytes())
    assert REDACTED in synced(world)


@pytest.mark.parametrize("word", ["postgres", "shop_admin", "development"])
def test_a_password_that_is_a_word_stays_a_word_elsewhere(word):
    redact = SessionRedactor()
    assert word not in redact(f"DB_PASSWORD={word}")
    assert redact(f"restart {word} now") == f"restart {word} now"


@pytest.mark.parametrize("others", [0, 40])
def test_a_value_is_known_in_its_spellings_but_not_inside_a_longer_word(others):
    redact = SessionRedactor()
    for number in range(others):
        redact(f"DB_PASSWORD=Other{number}#Fox77")
    redact("DB_PASSWORD=Maple#Fox77")
    for text in ("Maple%23Fox77", "a\\nMaple#Fox77", "tool -pMaple#Fox77", "用Maple#Fox77吧"):
        assert "Fox77" not in redact(text)
    assert redact("Maple#Fox778") == "Maple#Fox778"
