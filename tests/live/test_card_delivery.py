"""Both parts of the card, as they reach the model behind the real hosts."""

import json
import random
import re
import string

import pytest

from tests.live import drivers
from tests.support.models import Reply

pytestmark = pytest.mark.live
SUMMARISED = "The replica applies rows out of order, so a trigger cannot keep the totals right."
LOST = "Finance exports break whenever an invoice spans two fiscal quarters."
OPENING = r"moorline memory for shop, after compaction \d+[^\n]*"
CARD = rf"(?ms){OPENING}.*?^(?:End of moorline memory\.|Left out: [^\n]*)"


def cards_in(request):
    return re.findall(CARD, request)


def assert_only_the_lost_fact_is_given(request):
    first, second = sorted(cards_in(request))
    assert ("part 1 of 2" in first, "part 2 of 2" in second) == (True, True)
    assert LOST in second
    assert SUMMARISED not in first + second


@pytest.fixture
def claude(world, model):
    def installed():
        model.summary = f"<summary>Refunds are under way. {SUMMARISED}</summary>"
        host = drivers.ClaudeCode(world, model)
        host.install()
        return host

    return installed


def learn_two_facts(say):
    say("Why not a trigger?", Reply(SUMMARISED))
    say("Anything else?", Reply(LOST))
    say("Thanks.", Reply("Ready."))  # the host keeps the last turn itself


def until_second_part(host, model, turns=40):
    """Replies that keep a turn going until the background hook has answered."""
    summaries = len(model.summaries)

    def reply(request):
        if len(model.summaries) > summaries and len(cards_in(request)) == 2:
            model.script.clear()
            return Reply("Done.")
        return host.shell("sleep 0.3")

    return [reply] * turns


def test_claude_code_gets_what_the_summary_lacks_after_both_kinds_of_compaction(model, claude):
    host = claude()
    with host.session() as session:
        learn_two_facts(session.say)
        work = until_second_part(host, model)
        session.compact()
        session.say("Carry on.", *work)
        assert_only_the_lost_fact_is_given(model.requests[-1])

        session.say("Go on.", host.shell("ls", tokens=host.full), *until_second_part(host, model))
        assert_only_the_lost_fact_is_given(model.requests[-1])
        assert all("after compaction 2" in card for card in cards_in(model.requests[-1]))
    # The first has them from the startup text, and the second from the card.
    assert len(model.summary_requests) == 2
    for request in model.summary_requests:
        assert "## Compact Instructions\nWhen you summarise this conversation" in request


def unlike_any_other(rng):
    """A sentence that the card cannot drop as a repeat."""
    words = ["".join(rng.choices(string.ascii_lowercase, k=7)) for _ in range(9)]
    return f"The {' '.join(words)}."


@pytest.mark.parametrize("driver", [drivers.CodexCodeMode, drivers.OpenCode])
def test_a_card_too_large_for_one_hook_arrives_whole(world, model, driver):
    host, rng = driver(world, model), random.Random(0)
    host.install()
    with host.session() as session:
        for turn in range(4):
            findings = [unlike_any_other(rng) for _ in range(60)]
            session.say(f"Check region {turn}.", Reply(" ".join(findings)))
        session.compact()
        session.say("Carry on.")
    first, second = sorted(cards_in(model.requests[-1]))
    assert ("part 1 of 2" in first, "part 2 of 2" in second) == (True, True)
    assert 10_000 < len((first + second).encode()) <= 16_384
    assert "truncated" not in first + second


@pytest.mark.slow
def test_a_subagent_gets_its_own_card_and_its_parent_none(model, claude):
    host = claude()
    task = {
        "description": "Audit",
        "prompt": "Audit the walrus exports.",
        "run_in_background": False,
    }
    with host.session() as session:
        session.say(
            "The parent's own request.",
            Reply(tool="Agent", arguments=task),
            host.shell("ls"),
            host.shell("ls -a"),
            host.shell("ls -l", tokens=host.full),
            host.shell("sleep 2"),  # time for a second part, if there were one
        )
    (card,) = cards_in(model.requests[-2])
    assert "walrus exports" in card
    assert "parent's own request" not in card
    assert "parent's own request" in model.requests[-1]
    assert cards_in(model.requests[-1]) == []


@pytest.mark.slow
def test_a_summary_that_is_never_logged_holds_nothing_up(world, model, claude):
    host = claude()
    world.run("note", "add", "Use tabs", "In Makefiles.")
    with host.session(options=["--no-session-persistence"]) as session:
        learn_two_facts(session.say)
        session.compact()
        session.say("Carry on.", host.shell("sleep 2"))
    assert "Use tabs" in cards_in(model.requests[-1])[0]
    assert "memory is unavailable" not in model.requests[-1]


@pytest.mark.slow
def test_a_plan_approved_with_a_cleared_context_gets_the_earlier_card(world, model, claude):
    host = claude()
    settings = world.home / ".claude/settings.json"
    offered = {**json.loads(settings.read_text()), "showClearContextOnPlanAccept": True}
    settings.write_text(json.dumps(offered))

    def write_plan(request):
        path = re.search(r"/\S+/\.claude/plans/[\w-]+\.md", request)[0]
        return Reply(tool="Write", arguments={"file_path": path, "content": "Add a ledger."})

    def work_until_card(request):
        if LOST in request:
            model.script.clear()
            return Reply("Done.")
        return host.shell("sleep 0.3")

    with host.terminal("--permission-mode", "plan", "--allowedTools", "Bash") as terminal:
        terminal.wait_for("plan mode")
        model.script[:] = [write_plan, Reply(tool="ExitPlanMode", arguments={})]
        terminal.enter(f"Plan refunds. {LOST}")
        terminal.wait_for("clear context")
        model.script[:] = [work_until_card] * 25
        terminal.choose_first()
        terminal.wait_until(lambda: not model.script)
    assert "Implement the following plan" in model.requests[-1]
    assert LOST in model.requests[-1]


@pytest.mark.slow
def test_the_terminal_ui_gets_what_the_summary_lacks(model, claude):
    host = claude()
    with host.terminal("--permission-mode", "default", "--allowedTools", "Bash") as terminal:

        def say(text, *replies):
            model.script[:] = replies
            terminal.enter(text)
            terminal.wait_until(lambda: not model.script)

        terminal.wait_for("for shortcuts")
        learn_two_facts(say)
        terminal.wait_for("Ready.")
        work = until_second_part(host, model)
        terminal.enter("/compact")
        terminal.wait_for("Compacted")
        say("Carry on.", *work)
    assert_only_the_lost_fact_is_given(model.requests[-1])
