"""Every example in the manual runs, and prints what the manual shows."""

import re

import click
import pytest

from tests.support import examples, shop_api
from tests.support.world import REPOSITORY, World

pytestmark = pytest.mark.posix  # the examples are written for a Unix shell

PAGES = {
    path.name: path.read_text("utf-8")
    for path in [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]
}
SCRIPTS = [
    pytest.param(script, id=f"{name}: {script[0]}")
    for name, page in PAGES.items()
    for script in examples.scripts(page)
]
# These commands are parsed and not run. Each pattern has what the command would need.
ONLY_PARSED = {
    r"moorline ask |.* --model ": "a model",
    r"moorline (install$|uninstall|hook|mcp|import (engram|claude-memory))": "a host, or engram",
    r"moorline view$": "a browser",
    r"moorline selftest": "several seconds, and it has a test of its own",
}
# What a reader would have done before these commands.
DONE_FIRST = {
    "moorline project on": ["moorline project off"],
    "moorline project on --catch-up": ["moorline project off"],
    "moorline dream undo": ["moorline dream", "moorline dream approve"],
}
STAND_IN_LINE, REAL_LINE = "3fa9c1", "aa1284"  # ids of a line of the brief


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    return examples.Sample(World(tmp_path_factory.mktemp("manual")))


@pytest.mark.parametrize("script", SCRIPTS)
def test_the_commands_succeed(sample, script):
    with sample.fresh() as world:
        for command in script:
            if any(re.match(pattern, command) for pattern in ONLY_PARSED):
                examples.parse(world, command)
                continue
            for step in (*DONE_FIRST.get(command, ()), command):
                examples.run(world, step.replace(STAND_IN_LINE, REAL_LINE))


@pytest.mark.parametrize("name", [name for name in PAGES if examples.transcript(PAGES[name])])
def test_the_commands_print_what_the_page_shows(world, name):
    shop_api.write_history(world)
    world.policy("allow_scripts = true")
    with examples.in_project(world):
        for command, shown in examples.transcript(PAGES[name]):
            printed = examples.run(world, command)
            # A line that is only an ellipsis stands for any lines.
            pattern = "(?:.*\n)*".join(map(re.escape, re.split(r"(?m)^…\n", shown)))
            assert re.fullmatch(pattern, printed), f"$ {command}\n{printed}"


def test_the_python_examples_run(sample):
    programs = [code for page in PAGES.values() for code in examples.blocks(page, "python")]
    assert programs
    for code in programs:
        with sample.fresh():
            exec(code, {})


def test_a_wrong_example_is_noticed(sample):
    with sample.fresh() as world:
        with pytest.raises(AssertionError, match="no note n99"):
            examples.run(world, "moorline note show n99")
        with pytest.raises(click.UsageError):
            examples.parse(world, "moorline ask why --no-such-option")
