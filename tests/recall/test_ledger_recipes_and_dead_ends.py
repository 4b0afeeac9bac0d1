"""The ledger keeps how things are run here, what is no use trying, and where things were put."""

import pytest

from tests.recall.test_ledger import read

REFUSAL = "The user doesn't want to proceed with this tool use. The tool use was rejected."
NO_DOCKER = "zsh: command not found: docker"


@pytest.fixture
def session(session):
    return session.user("Add refunds.")


def recipes(session, **options):
    found = [line for line in read(session, **options).splitlines() if "other commands" in line]
    return "".join(found)


def refuse(session, command):
    return session.tool(
        "Bash", {"command": command}, REFUSAL, error=True, toolDenialKind="user-rejected"
    )


def test_a_command_in_steady_use_is_given_in_its_newest_form_that_worked(session):
    session.run("./shop seed orders -n 1", "seeded").run("./shop seed orders -n 2", "seeded")
    assert recipes(session) == ""
    session.run("./shop seed orders -x", "error: unknown flag -x", 2)
    assert recipes(session).startswith('  other commands used here: "./shop seed orders -n 2" (h')
    assert recipes(session, summary="Seed with ./shop seed orders -n 2.") == ""


@pytest.mark.parametrize(
    ("command", "output", "is_kept"),
    [
        ("git show gh-pages:report.json | jq .total", "12", True),
        ("git show gh-pages:report.json 2>/dev/null", "", False),
        ("git show HEAD:README.md", "Shop", False),
        ("git push", "Done", False),
        ('rg "refund|charge" src', "a.py", False),
        ("./shop migrate --force", "migrated", False),
    ],
)
def test_only_what_is_particular_to_the_project_is_a_recipe(session, command, output, is_kept):
    for _ in range(3):
        session.run(command, output)
    assert bool(recipes(session)) is is_kept


def test_a_servers_start_is_kept_unless_it_may_have_failed_unseen(session):
    session.run("node mock/bank.js &\nsleep 2", "listening")
    session.run("node mock/post.js >/tmp/post.log 2>&1 &", "")
    assert '"node mock/bank.js &"' in recipes(session)
    assert "post.js" not in recipes(session)


def test_a_refused_command_is_listed_until_it_is_allowed(session):
    refuse(session, "git commit -m Refunds")
    assert 'refused by the user (h3): "git commit -m Refunds"' in read(session)
    session.run("git commit -m 'Add refunds'", "[main 1a2b3c4] Add refunds")
    assert "refused" not in read(session)


def test_a_missing_program_is_listed_until_it_works(session):
    session.run("docker compose up", NO_DOCKER, 127)
    assert f'failed (h3): "docker compose up" gave "{NO_DOCKER}"' in read(session)
    session.run("docker compose up", "Started")
    assert "failed (" not in read(session)


def test_a_tools_denial_is_a_dead_end_and_a_timeout_or_a_slip_is_not(session):
    session.tool("mcp__browser__click", {"ref": "e1"}, "Error: Timeout exceeded", error=True)
    session.run("./shop seed -x", "error: unknown flag -x", 2)
    assert "failed (" not in read(session)
    session.tool("mcp__browser__upload", {"path": "/a"}, "Error: File access denied", error=True)
    assert '"mcp__browser__upload" gave "Error: File access denied"' in read(session)


def test_what_was_made_outside_the_repository_is_listed_until_it_is_removed(session):
    session.run("./shop export > /tmp/orders.csv").run("./shop export > orders.csv 2>/dev/null")
    session.run("git clone https://example.com/bank.git /tmp/bank").run("mkdir -p /tmp/trial")
    session.run("rm -r /tmp/trial")
    assert (
        "made outside the repository: /tmp/bank (h7), /tmp/orders.csv (h3)\n"
        in read(session) + "\n"
    )


def test_the_plans_file_is_listed(session):
    plan = "/home/dev/.claude/plans/refunds.md"
    session.tool("Write", {"file_path": plan, "content": "# Refunds"}, "File created")
    assert f"{plan} (a plan, h" in read(session)


def test_a_commit_or_ci_run_that_was_looked_into_is_listed(session):
    shown = "commit 9f8e7d6c5b\nAuthor: Dev\nDate:   Monday\n\n    Round half up\n\n a.py | 2"
    session.run("git show 9f8e7d6 --stat", shown).run("gh run view 4711 --log-failed", "1 failed")
    session.run("git show 1234567", "fatal: bad object", 128)
    assert 'looked into: CI run 4711 (h5), commit 9f8e7d6 "Round half up" (h3)' in read(session)
    assert "looked into" not in read(session, summary="Run 4711 fails since 9f8e7d6.")
