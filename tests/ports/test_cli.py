import shlex
import subprocess

import click
import pytest

from moorline.ports.cli import cli
from tests.support.reference import commands


@pytest.mark.parametrize(("path", "command"), commands().items(), ids=commands())
def test_each_command_has_help_and_an_example_that_parses(path, command, monkeypatch):
    monkeypatch.setattr(click.Path, "convert", lambda self, value, *rest: value)
    assert command.help
    assert all(option.help for option in command.params if isinstance(option, click.Option))
    words = shlex.split(
        command.example.removeprefix('eval "$(').removesuffix(')"').partition("<")[0]
    )[1:]
    assert words[: len(path.split()) - 1] == path.split()[1:]
    current = cli
    while isinstance(current, click.Group) and words and words[0] in current.commands:
        current = current.commands[words.pop(0)]
    current.make_context(path, words)


def test_exit_statuses_and_the_folder_option(world):
    world.run("note", "add", "A", "b")
    nothing = "Nothing found.\nNote: no match for zebra; so nothing fits.\n"
    assert world.run("search", "zebra").stdout == nothing
    world.run("read", "n9", status=1)
    world.run("search", status=2)
    for arguments in (["-C", world.project, "note", "list"], ["note", "list", "-C", world.project]):
        assert "n1" in world.run(*arguments, cwd=world.home).stdout


def test_colour_and_progress_bars_are_only_for_a_terminal(world, session):
    session.user("Hello").save()
    assert "Indexing" in world.at_terminal("sync")[1]
    session.user("Again").save()
    assert world.run("sync").stderr == ""
    assert "\x1b[32m" in world.at_terminal("doctor")[1]
    assert "\x1b" not in world.at_terminal("doctor", env={"NO_COLOR": "1"})[1]
    assert "\x1b" not in world.run("doctor").stdout


def test_stored_text_cannot_drive_the_terminal(world):
    world.run("note", "add", "A", "\x1b]0;owned\x07 \x9b2J")
    assert not {"\x1b", "\x07", "\x9b"} & set(world.at_terminal("read", "n1")[1])


@pytest.mark.posix
def test_completion_works_in_bash(world):
    script = (
        'eval "$(moorline completion bash)"; COMP_WORDS=(moorline note re); COMP_CWORD=2; '
        "_moorline_completion moorline; echo ${COMPREPLY[@]}"
    )
    env = {**world.env, "PATH": f"{world.env['PATH']}:/usr/bin"}
    assert (
        subprocess.run(
            ["/bin/bash", "-c", script], env=env, capture_output=True, text=True, check=True
        ).stdout
        == "retract revert\n"
    )


def test_selftest_leaves_the_users_own_home_alone(world):
    assert "ok    The card holds the user's constraint" in world.run("selftest").stdout
    assert [path.name for path in world.home.iterdir()] == ["shop"]
