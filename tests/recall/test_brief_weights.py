"""Each weight of the brief has a case, in which it decides what is shown or what comes first."""

import pytest

from tests.recall.test_brief import NO_SHOP, TASKS, brief, failing, new, riding, said


def lines(world):
    with world.open() as memory:
        return list(memory.brief.lines())


def say(world, occasion, words):
    session = new(world)
    if occasion == "beside a task":
        words = f"{TASKS[0]}. {words}"
    elif occasion != "alone":
        session.user(TASKS[0]).agent("Done.")
    if occasion == "interrupting":
        session.run("ls", "a.py")
    session.user(words).agent("Done.").save()


@pytest.mark.parametrize(
    ("occasion", "words", "is_shown"),
    [
        ("alone", "From now on write labels in French.", True),
        ("alone", "From now on write these labels in French.", False),  # which labels?
        ("alone", "This machine has a slow graphics card.", True),
        ("alone", "Always write labels in French.", False),  # it may be the task itself
        ("beside a task", "Always write labels in French.", True),
        ("alone", "Always squash commits.", True),  # it is about how the work is done
        ("later", "You should not touch the vendor folder.", True),
        ("later", "Do not touch the vendor folder.", False),  # it may be for this task only
        ("alone", "You should not touch the vendor folder.", False),  # it refuses nothing
        ("interrupting", "Commit the lockfile after each step.", True),
        ("later", "Commit the lockfile after each step.", False),
    ],
)
def test_what_is_said_once_is_shown_only_with_enough_behind_it(world, occasion, words, is_shown):
    say(world, occasion, words)
    assert bool(brief(world)) == is_shown


def test_the_rule_of_more_sessions_comes_before_a_newer_one(world):
    riding(world, *["Always write labels in French."] * 3)
    riding(world, *["Always use purple icons."] * 2, tasks=TASKS[::-1])
    assert [line.sessions for line in lines(world)] == [3, 2]


def test_a_rule_that_was_said_once_and_never_shown_fades_as_sessions_pass(world):
    said(world, "From now on write labels in French.")
    (fresh,) = lines(world)
    said(world, *TASKS)
    (faded,) = lines(world)
    assert faded.worth < fresh.worth


@pytest.mark.parametrize(
    ("wordings", "shown"),
    [
        (["Always squash commits."] * 2 + ["Always squash commits plz."], "Always squash commits."),
        (["Squash commits neatly.", "Squash commits."], "Squash commits neatly."),
        (
            ["Always squash commits first.", "Always squash commits 42."],
            "Always squash commits first.",
        ),
        (
            ["Squash commits neatly", "Squash commits neatly, and add a test."],
            "Squash commits neatly",
        ),
        (
            ["Always write labels in French.", "always write labels in French.\n\n**Thanks**"],
            "Always write labels in French.",
        ),
    ],
    ids=[
        "the usual one",
        "not a bare one",
        "not one of a single task",
        "not one cut short",
        "a typed one",
    ],
)
def test_the_clearest_wording_is_shown_rather_than_the_newest(world, wordings, shown):
    riding(world, *wordings)
    assert f'{shown}"' in brief(world)


@pytest.mark.parametrize(
    ("command", "error"),
    [
        ("psql -l", "zsh: command not found: psql"),
        ("git push", "known_hosts: Operation not permitted"),
        ("git fetch", "fatal: Could not resolve host: example.com"),
        ("git commit -m x", "a.md:3 error MD040 Name a language\nhusky - pre-commit failed"),
        ("git push", "Permission to use Bash with command git push has been denied."),
    ],
    ids=["missing", "denied", "network", "hook", "blocked"],
)
def test_a_failure_that_belongs_to_the_place_is_shown_after_one_session(world, command, error):
    new(world).user(TASKS[0]).tool(
        "Bash",
        {"command": command},
        error if error.startswith("Permission") else f"Exit code 1\n{error}",
        error=True,
    ).save()
    assert brief(world).startswith("Failed in 1 ")


def test_a_pattern_that_the_shell_refuses_is_shown_from_its_second_session(world):
    failing(world, "ls *.log", "zsh: no matches found: *.log", times=1)
    assert brief(world) == ""
    failing(world, "ls *.log", "zsh: no matches found: *.log", times=1)
    assert brief(world).startswith("Failed in 2 sessions")


def test_a_block_that_explains_itself_is_shown_from_its_second_session(world):
    error = "<tool_use_error>Blocked: sleep 60 followed by: ls. Use Monitor.</tool_use_error>"
    for is_shown in (False, True):
        new(world).user(TASKS[0]).tool("Bash", {"command": "sleep 60"}, error, error=True).save()
        assert bool(brief(world)) == is_shown


@pytest.mark.parametrize("fixes", [(), ("pnpm run lint",)])
def test_a_fault_of_the_setup_is_shown_after_one_session_only_with_its_fix(world, fixes):
    failing(world, "npm run lint", 'npm error Missing script: "lint"', *fixes, times=1)
    assert ("Failed" in brief(world)) == bool(fixes)


def test_a_failure_with_a_fix_comes_before_a_newer_one_without(world):
    failing(world, "pytest", NO_SHOP, "uv run pytest")
    failing(world, "psql -l", "zsh: command not found: psql")
    assert "pytest" in lines(world)[0].text


def test_one_run_makes_a_check_of_the_projects_own_task_and_of_no_other_command(world):
    new(world).user(TASKS[0]).run("make lint", "ok").run("mypy src", "ok").save()
    assert "make lint" in brief(world) and "mypy" not in brief(world)


def test_the_checks_are_worth_more_than_the_repository_and_that_more_than_a_folder(world):
    for task in TASKS[:2]:
        session = new(world).user(f"{task}, as in ../design").run("make lint", "ok")
        session.run("git push", "To github.com:example/shop.git\n   1..2 topic").save()
    wrong = "GraphQL: Could not resolve to a Repository with the name 'shop/shop'."
    new(world).user(TASKS[2]).run("gh pr view 4 -R shop/shop", wrong, 1).save()
    checks, repository, folder = (
        next(line.worth for line in lines(world) if words in line.text)
        for words in ("make lint", "example/shop", "../design")
    )
    assert checks > repository > folder > 0
