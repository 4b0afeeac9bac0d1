"""Sessions are listed a line each, and found by a part of a branch or by any pull request."""

import re

import pytest

from tests.support.transcripts import Claude


def found(world, **filters):
    with world.open() as memory:
        return memory.history.sessions(**filters)


def opened(session, number, repository="team/shop"):
    return session.run("gh pr create --fill", f"https://github.com/{repository}/pull/{number}")


def test_a_session_takes_one_line_unless_more_is_asked_for(world):
    for id, title in (("aaaa1111-0", "返金の台帳を追加" * 9), ("bbbb2222-0", "Add the export")):
        Claude(world, id=id).user(title).edit("a.py", "a", "b").agent("Done.").save()
    piped = world.run("sessions", "--file", "a.py").stdout.splitlines()
    assert sorted(line[:9] for line in piped) == ["aaaa1111 ", "bbbb2222 "]
    assert world.run("sessions", "--long").stdout.count("\n  edited: a.py\n") == 2
    _, shown = world.at_terminal("sessions", typed="", env={"COLUMNS": "60", "NO_COLOR": "1"})
    *lines, hint = shown.splitlines()
    assert sorted(line[:9] for line in lines) == ["aaaa1111 ", "bbbb2222 "]
    assert max(len(line.encode("shift_jis")) for line in lines) <= 60  # two bytes, two cells
    assert "--long" in hint


@pytest.mark.parametrize(
    ("given", "count"),
    [("wingman", 1), ("Entire-Wingman", 1), ("dev/", 1), ("wing", 0), ("main", 0)],
)
def test_a_branch_is_found_by_its_words(world, session, given, count):
    session.user("Review it", gitBranch="dev/entire-wingman-main").save()
    assert len(found(world, branch=given)) == count


def test_last_is_the_newest_session(world):
    assert "no session yet" in world.run("show", "last", status=1).stderr
    Claude(world, start=1_700_000_000).user("The older one").save()
    Claude(world, start=1_700_009_000).user("The newer one").save()
    assert "    The newer one\n" in world.run("show", "last").stdout


@pytest.mark.parametrize(
    "command",
    [
        "gh api repos/team/shop/pulls/302/comments --jq '.[].body'",
        "gh api -X POST '/repos/{owner}/{repo}/pulls/302/reviews'",
        "glab api projects/team%2Fshop/merge_requests/302",
        "gh pr view -R team/shop 302",
    ],
)
def test_a_pull_request_is_found_however_a_command_names_it(world, session, command):
    session.user("Answer the review").run("gh pr list", "302 Refunds\n303 Export")
    session.run(command, "ok").save()
    assert [one.pull_requests for one in found(world, pr=302)] == [(302,)]
    assert not found(world, pr=303)


def test_pull_requests_of_two_repositories_keep_their_own(world, session):
    opened(session.user("Ship both"), 7).run("gh pr view 7 -R team/lib").run("gh pr view 9")
    session.run("gh pr view 5 -R team/lib").save()
    names = ("team/shop#7", "team/lib#5", "team/shop#9", "team/lib#7")
    assert f"PRs: {', '.join(names)}\n" in world.run("sessions", "--long").stdout
    assert found(world, pr="https://github.com/team/lib/pull/5")
    assert not found(world, pr="team/shop#5")
    card = world.card(session.compact().save())
    assert re.findall(r"#(\d) of team/(\w+)", card) == [(name[-1], name[5:-2]) for name in names]


def test_the_handoff_names_the_pull_request_that_was_opened_last(world, session):
    session.user("Fix the three bugs")
    for number in (175, 176, 177):
        opened(session, number)
    session.run("gh pr view 175 && gh pr view 176", "MERGED").agent("Two are merged.").save()
    assert "PR #177" in world.hook()


def test_files_outside_the_repository_come_last(world, session):
    outside = "../.codex/memories/shop.md"
    session.user("Add the export").edit("export.py", "a", "b").edit(outside, "a", "b").save()
    assert "Edited last: export.py " in world.hook()
    assert found(world)[0].files[0] == "export.py"
    assert ": export.py, " in world.card(session.compact().save())
