"""The manual and the promises in it, checked against the code."""

import re

import pytest

from moorline.gateway import policy
from moorline.gateway.policy import Policy
from tests.support import reference, shop_api
from tests.support.world import REPOSITORY

DOCUMENTS = [
    path
    for pattern in ("*.md", "docs/*.md", "governance/*.md", "adapters/*.md")
    for path in REPOSITORY.glob(pattern)
]


def test_the_reference_is_current(world):
    assert reference.page(world) == reference.REFERENCE.read_text("utf-8")


@pytest.mark.parametrize("document", DOCUMENTS, ids=lambda path: str(path.relative_to(REPOSITORY)))
def test_links_commands_and_flags_exist(document):
    text, commands = document.read_text("utf-8"), reference.commands()
    assert [
        link
        for link in re.findall(r"\]\((?!http|#)([^)#]+)", text)
        if not (document.parent / link).exists()
    ] == []
    for line in re.findall(
        r"(?:`|^|run |&& )(moorline [a-z][^`#\n&|]*)",
        "\n".join(re.findall(r"```sh.*?```|`[^`\n]+`", text, re.S)),
        re.M,
    ):
        path = max((path for path in commands if f"{line} ".startswith(f"{path} ")), key=len)
        known = {
            flag
            for parameter in commands[path].params
            for flag in (*parameter.opts, *parameter.secondary_opts)
        }
        assert path != "moorline", line
        assert set(re.findall(r" (--[a-z-]+)", line)) <= known | {"--help"}, line


def test_each_promise_names_code_and_tests_that_exist():
    text = (REPOSITORY / "governance/POLICY.md").read_text("utf-8")
    tests = "".join(path.read_text("utf-8") for path in (REPOSITORY / "tests").rglob("test_*.py"))
    rules = re.split(r"(?m)^## \d+\. ", text)[1:]
    assert len(rules) == 10
    for rule in rules:
        named, modules = re.findall(r"`(test_\w+)`", rule), re.findall(r"`(\w+/[\w/]+\.py)`", rule)
        assert named
        assert modules
        assert [name for name in named if f"def {name}(" not in tests] == []
        assert [
            module for module in modules if not (REPOSITORY / "src/moorline" / module).exists()
        ] == []


def test_the_documented_policy_is_the_default_and_has_every_key(world):
    example = re.search(
        r"```toml\n(.*?)```", (REPOSITORY / "docs/configuration.md").read_text("utf-8"), re.S
    )[1]
    assert policy.load(world.write("policy.toml", example)) == Policy()
    assert len(re.findall(r"(?m)^\w+ = ", example)) == len(Policy._fields)


def blocks(document, language):
    return re.findall(rf"```{language}\n(.*?)```", (REPOSITORY / document).read_text("utf-8"), re.S)


@pytest.fixture
def shop(world):
    world.env["TZ"] = "UTC"  # the brief's dates are local
    shop_api.write_history(world)
    return world


def test_the_readme_opens_with_a_real_brief_and_its_notice(shop):
    brief, notice, _ = blocks("README.md", "text")
    reply = shop.reply()
    assert f"\n{brief}The last session here" in reply["hookSpecificOutput"]["additionalContext"]
    assert notice == reply["systemMessage"] + "\n"
    assert notice in blocks("docs/brief.md", "text")


def test_the_readmes_card_has_todays_headings(world):
    shown = blocks("README.md", "text")[-1]
    real = world.json("selftest")["card"].splitlines()
    headings = [line for line in shown.splitlines() if not line.startswith(" ")]
    assert len(headings) == 3
    assert set(headings) <= set(real)
