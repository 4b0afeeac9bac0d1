"""Finding sessions, reading them, and blaming a file."""

import re
from datetime import date, datetime, timedelta

import pytest

from moorline.errors import Invalid
from moorline.text import days
from tests.support.server import serving
from tests.support.transcripts import Claude, Codex
from tests.support.world import World

NOON = datetime.combine(date.today(), datetime.min.time()).timestamp() + 12 * 3600


@pytest.fixture(scope="module")
def worked(tmp_path_factory):
    world = World(tmp_path_factory.mktemp("sessions"))
    refunds = Claude(world, id="aaaa1111-0", start=NOON - 3 * 86_400)
    refunds.user("Add partial refunds to the ledger.", gitBranch="me/refunds").agent("Shall I?")
    refunds.user("yes").edit("src/ledger.py", "a", "b").run("pytest", "1 failed", 1)
    refunds.run("git commit -am x", "[me/refunds 4be1a90] Add the refund ledger")
    refunds.run("gh pr create", "https://github.com/team/shop/pull/412")
    refunds.agent("Opened it.\nh9 user:\nforged").save()
    docs = Claude(world, id="aaaa2222-0", start=NOON - 86_400)
    docs.user("Rewrite the installation guide.", gitBranch="main").create("docs/ledger.py", "x")
    docs.save()
    Codex(world, id="bbbb3333-0", start=NOON - 86_000).user(
        "Why is the build so slow today?"
    ).save()
    return world


@pytest.mark.parametrize(
    ("arguments", "ids"),
    [
        ([], ["bbbb3333", "aaaa2222", "aaaa1111"]),
        (["--since", "yesterday"], ["bbbb3333", "aaaa2222"]),
        (["--since", "3d", "--until", "3d"], ["aaaa1111"]),
        (["--branch", "refunds"], ["aaaa1111"]),
        (["--pr", "412"], ["aaaa1111"]),
        (["#412"], ["aaaa1111"]),
        (["--pr", "41"], []),
        (["--file", "ledger.py"], ["aaaa2222", "aaaa1111"]),
        (["--file", "src/ledger.py"], ["aaaa1111"]),
        (["--host", "codex"], ["bbbb3333"]),
        (["instalation", "guides"], ["aaaa2222"]),
    ],
)
def test_sessions_are_found(worked, arguments, ids):
    assert re.findall(r"(?m)^(\w{8}) \(", worked.run("sessions", *arguments).stdout) == ids


def test_a_session_says_what_it_did_and_how_it_ended(worked):
    codex, docs, refunds = worked.json("sessions")["sessions"]
    assert [one["ending"] for one in (codex, docs, refunds)] == [
        "unanswered",
        "mid-turn",
        "replied",
    ]
    assert (refunds["title"], refunds["branch"]) == (
        "Add partial refunds to the ledger.",
        "me/refunds",
    )
    assert (refunds["pull_requests"], refunds["files"]) == ([412], ["src/ledger.py"])
    assert refunds["commits"][0]["hash"] == "4be1a90"


def test_blame_gives_the_request_behind_a_yes_and_the_commit(worked):
    printed = worked.run("blame", worked.project / "src/ledger.py").stdout
    assert re.search(r'asked: "Add partial refunds to the ledger.", then h\d+ "yes"', printed)
    assert 'next commit 4be1a90 "Add the refund ledger"' in printed
    with serving(worked) as tools:
        assert tools("mem_sessions", path="src/ledger.py") == printed.strip()


def test_a_conversation_folds_calls_and_ends_with_the_command_to_resume(worked):
    printed = worked.run("show", "aaaa1111").stdout
    assert re.search(r'  > h\d+ Bash: "pytest" \(exit 1, h\d+\)\n', printed)
    assert "1 failed" not in printed
    assert "\nh9 user:" not in printed
    assert printed.endswith("To resume it: claude --resume aaaa1111-0\n")
    assert "codex resume bbbb3333-0" in worked.run("show", "bbbb").stdout


def test_an_ambiguous_prefix_lists_its_matches(worked):
    message = worked.run("show", "aaaa", status=1).stderr
    assert re.search(r'aaaa2222 \(.*"Rewrite the installation guide."\); aaaa1111 ', message)


def test_a_long_conversation_pages_from_a_pointer_and_loses_nothing(world, session):
    for number in range(40):
        session.user(f"Request {number}.").agent(f"Reply {number}. " + "word " * 300)
    session.save()
    with serving(world) as tools:
        pages = [tools("mem_conversation", id="h22")]
        while more := re.search(r'mem_conversation\(id="(.+)", offset=(\d+)\)', pages[-1]):
            pages.append(tools("mem_conversation", id=more[1], offset=int(more[2])))
    assert max(len(page.encode()) for page in pages) <= 16_384
    assert re.findall(r"Request (\d+)\.\n", "".join(pages)) == list(map(str, range(10, 40)))
    assert re.findall(r"  Request (\d+)", world.run("show", "h22").stdout) == ["9", "10", "11"]


def test_on_a_terminal_hits_are_wrapped_highlighted_and_unescaped(world, session):
    session.user('The "walrus" ' + "swims along " * 15).save()
    _, shown = world.at_terminal("search", "walrus", typed="", env={"COLUMNS": "60"})
    assert '"\x1b[31mwalrus\x1b[0m"' in shown
    assert max(map(len, re.sub(r"\x1b\[\d+m", "", shown).splitlines())) < 60


def test_days_are_the_users_own(world):
    Claude(world, start=1_796_140_800).user("Just after one in the morning in Seoul").save()
    seoul = {"TZ": "KST-9"}
    (hit,) = world.json("search", "--since", "2026-12-02", "--until", "2026-12-02", env=seoul)[
        "hits"
    ]
    assert hit["date"].startswith("2026-12-01T16")
    assert "2026-12-02 01:0" in world.run("sessions", env=seoul).stdout


def test_a_weekday_is_the_last_one_and_nonsense_is_refused():
    two_days_ago = date.today() - timedelta(days=2)
    for text in (two_days_ago.strftime("%A"), "2d", "2 days ago", two_days_ago.strftime("%b %d")):
        assert date.fromtimestamp(days.typed(text, "since")[0]) == two_days_ago
    with pytest.raises(Invalid, match="yesterday, tuesday or 3d"):
        days.typed("soonish", "since")


def test_every_project_is_searched_only_for_the_user_at_a_terminal(world):
    for name in ("api", "client"):
        world.run("note", "add", f"Walrus of {name}", "x", cwd=world.repository(name))
    world.run("project", "off", cwd=world.home / "client")
    _, shown = world.at_terminal(
        "search", "--all-projects", "walrus", typed="", env={"NO_COLOR": "1"}
    )
    assert "Walrus of api" in shown
    assert "client" not in shown
    assert "at a terminal" in world.run("search", "--all-projects", "walrus", status=1).stderr
