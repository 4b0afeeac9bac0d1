"""What a session leaves open is listed until a later turn, a later session or the user ends it."""

import time

import pytest

from moorline.recall import open_ends
from tests.gateway.test_merge import backup_of, machine, merge
from tests.support.server import serving
from tests.support.transcripts import Claude, Codex

YESTERDAY = time.time() - 86_400
UNTESTED = "I have not tested a refund after a currency change."
OFFER = "Want me to add an index on ledger_rows?"


def listed(world, **filters):
    with world.open() as memory:
        return [(end.kind, end.text) for end in memory.history.open_ends(**filters)]


def ledger(world, report=UNTESTED, host=Claude):
    return host(world, start=YESTERDAY).user("Add a ledger").agent(f"The ledger is in.\n\n{report}")


@pytest.mark.parametrize("host", [Claude, Codex])
@pytest.mark.parametrize(
    ("kind", "report"),
    [
        ("deferred", UNTESTED),
        ("deferred", "The double fetch is wasteful and worth fixing in a follow-up."),
        ("deferred", "本番環境での動作は未確認です。"),
        ("offered", OFFER),
        ("offered", "If you want, I can add a server flag."),
        ("asked", "Soll die alte Tabelle gelöscht werden?"),
        ("promised", "I'll remove the shim once the release is out."),
    ],
)
def test_what_a_report_leaves_open_is_quoted(world, host, kind, report):
    ledger(world, report, host).save()
    assert listed(world) == [(kind, report)]


@pytest.mark.parametrize(
    "report",
    [
        "Is there anything else?",
        "No follow-up is needed, and nothing remains to be done.",
        "```\n# TODO: I have not tested this\n```",
        'The log said "I have not run the migration yet".',
        "Fixed both:\n- High: the lock was never released",
        "Next steps:\n- None.",
    ],
)
def test_a_finished_report_leaves_nothing_open(world, report):
    ledger(world, report).save()
    assert listed(world) == []


def test_each_item_of_a_list_is_closed_by_itself(world):
    report = "## Still to do\n- Rotate the signing key\n- Backfill old invoices\n\nDone:\n- Schema"
    work = ledger(world, report).user("Now backfill the old invoices")
    work.agent("Backfilled 300 invoices.").save()
    assert listed(world) == [("deferred", "Still to do: Rotate the signing key")]


def test_a_heading_is_quoted_with_its_items(world):
    ledger(world, "## Left for later\n- Rotate the key\n- Backfill").save()
    assert listed(world) == [("deferred", "Left for later: Rotate the key; Backfill")]


def test_forgetting_a_session_erases_the_ends_that_the_handoff_kept(scripted):
    work = ledger(scripted).save()
    assert UNTESTED in scripted.hook()
    scripted.run("forget", "session", work.id)
    assert scripted.files_holding("currency change") == []


def test_narration_in_mid_turn_is_no_promise(world, session):
    session.user("Add a ledger").agent("I'll run the tests after this edit.").run("pytest", "ok")
    session.agent("Done.").save()
    assert listed(world) == []


@pytest.mark.parametrize("reply", ["yes please", "no", "2", "use a view instead", "which index?"])
def test_an_offer_is_closed_by_its_answer(world, reply):
    ledger(world, OFFER).user(reply).agent("Right.").save()
    assert listed(world) == []


def test_an_offer_that_is_passed_over_stays_open_until_the_talk_has_moved_on(world):
    work = ledger(world, OFFER).user("Rename the endpoint").agent("Renamed.").save()
    assert listed(world) == [("offered", OFFER)]
    work.user("Bump the version").agent("Bumped.").user("Tag it").agent("Tagged.").save()
    assert listed(world) == []


def test_the_agents_echo_does_not_close_what_the_user_puts_off(world):
    request = "We can fix the flaky webhook retry later."
    Claude(world).user(request).agent("The flaky webhook retry can wait.").save()
    assert listed(world) == [("deferred", request)]


def test_a_later_session_closes_an_end_but_not_by_calling_it_undone(world):
    ledger(world).save()
    later = Codex(world, start=YESTERDAY + 3_600).user("Run the suite")
    later.agent("A refund after a currency change still fails.").save()
    assert listed(world) == [("deferred", UNTESTED)]
    later.user("Mend it").agent("A refund after a currency change now passes.").save()
    assert listed(world) == []


def test_an_earlier_session_closes_nothing(world):
    earlier = Claude(world, start=YESTERDAY - 3_600).user("Check it")
    earlier.agent("Tested a refund after a currency change.").save()
    ledger(world).save()
    assert listed(world) == [("deferred", UNTESTED)]


def test_a_step_is_open_until_it_is_ticked(world, session):
    def plan(status):
        todos = [{"content": "Write the schema", "status": "completed"}]
        return {"todos": [*todos, {"content": "Backfill invoices", "status": status}]}

    session.user("Add a ledger").tool("TodoWrite", plan("pending"))
    session.agent("Now to backfill invoices.").run("ls", "src").agent("Stopping here.").save()
    assert listed(world) == [("unticked", "Backfill invoices")]
    session.user("Hm").tool("TodoWrite", plan("completed")).agent("Done.").save()
    assert listed(world) == []


def test_an_interrupted_request_is_open_until_it_is_resumed(world):
    request = "Move the invoice renderer to a background queue"
    work = Claude(world, start=YESTERDAY).user(request).agent("Reading the invoice renderer queue.")
    work.run("ls", "src").save()
    assert listed(world) == [("interrupted", request)]
    Claude(world, start=YESTERDAY + 3_600).user("continue").agent("Done.").save()
    assert listed(world) == []


def test_a_session_that_is_at_work_is_not_interrupted(world):
    Claude(world, start=time.time() - 30).user("Move the renderer").run("ls", "src").save()
    assert listed(world) == []


def test_a_new_session_is_told_the_open_ends_of_its_own_branch(world):
    ledger(world).save()
    other = Claude(world, start=YESTERDAY + 60).user("Write the guide", gitBranch="docs")
    other.agent("Written. I have not verified the screenshots.")
    other.add("assistant", [{"type": "text", "text": "Shall I redraw them?"}], gitBranch="docs")
    other.save()
    Claude(world, start=YESTERDAY + 120).user("Bump the version").agent("Bumped.").save()
    section = world.hook().partition("Left open on this branch")[2]
    assert UNTESTED in section
    assert "redraw" not in section


def test_a_start_with_nothing_new_does_not_load_the_finder(world):
    ledger(world).save()
    Claude(world, start=YESTERDAY + 120).user("Bump the version").agent("Bumped.").save()

    def start():
        payload = (
            f'{{"session_id": "new", "source": "startup", "cwd": "{world.project.as_posix()}"}}'
        )
        ran = world.run("hook", "claude-code", stdin=payload, env={"PYTHONVERBOSE": "1"})
        return UNTESTED in ran.stdout, "import 'moorline.recall.open_ends'" in ran.stderr

    assert [start(), start()] == [(True, True), (True, False)]


def test_the_command_and_the_tool_list_the_same_ends(world):
    ledger(world).save()
    printed = world.run("sessions", "--open").stdout
    assert UNTESTED in printed
    assert world.json("sessions", "--open", "--host", "codex") == {"open_ends": []}
    with serving(world) as tools:
        assert tools("mem_sessions", query="what is still open") == printed.strip()


def test_on_the_card_an_open_end_comes_before_finished_discussion(world):
    world.policy("card_bytes = 4000\n")
    findings = [
        f"Module m{n} of shard s{n} now reads queue q{n} through adapter a{n}, since broker b{n} "
        f"drops frames f{n} when relay r{n} restarts on host h{n}x behind gateway g{n}."
        for n in range(60)
    ]
    work = ledger(world, "\n\n".join([*findings[:15], UNTESTED, *findings[15:30]]))
    work.user("Explain the rest").agent("\n\n".join(findings[30:]))
    assert UNTESTED in world.card(work.compact())


def test_the_user_can_dismiss_an_end_even_with_the_brief_off(world):
    world.policy("brief = false\nallow_scripts = true\n")
    ledger(world).save()
    Claude(world, start=YESTERDAY + 120).user("Bump the version").agent("Bumped.").save()
    assert UNTESTED in world.hook()
    with world.open() as memory:
        (end,) = memory.history.open_ends()
    world.run("brief", "drop", end.id, env={"CLAUDECODE": "1"}, status=1)
    assert UNTESTED in world.run("brief", "drop", end.id).stdout
    assert listed(world) == []
    assert UNTESTED not in world.hook()


def test_a_dismissal_holds_on_a_machine_that_merges_the_backup(tmp_path):
    desk, laptop = machine(tmp_path / "desk"), machine(tmp_path / "laptop", "code/store")
    Claude(laptop).user("Bump the version").agent("Bumped.").save()
    assert listed(laptop) == []
    ledger(desk).save()
    with desk.open() as memory:
        (end,) = memory.history.open_ends()
    merge(laptop, backup_of(desk))
    assert listed(laptop) == [("deferred", UNTESTED)]
    desk.run("brief", "drop", end.id)
    merge(laptop, backup_of(desk))
    assert listed(laptop) == []


@pytest.mark.parametrize(
    ("query", "is_asked"),
    [
        ("what is still open", True),
        ("What's left to do?", True),
        ("any loose ends", True),
        ("OpenRepository", False),
        ("why is the socket still open", False),
        ("left", False),
    ],
)
def test_only_a_question_about_open_ends_asks_for_them(query, is_asked):
    assert open_ends.is_asked_for(query) is is_asked
