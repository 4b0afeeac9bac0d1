"""A dream makes notes of what the brief has found."""

import json

import pytest

from tests.recall.test_brief import TASKS, new, riding
from tests.support.transcripts import Claude

RULE = "use pnpm, never npm"


def proposed(world, **options):
    with world.open() as memory:
        return memory.dreams.draft(**options).proposals


def test_remarks_that_only_share_words_are_no_instruction(world):
    riding(world, "And keep going", "and keep going", "Keep going")
    for remark in ("let's do ref listing", "let's do the ref cache", "let's do listing of tags"):
        new(world).user(remark).agent("Done.").save()
    assert proposed(world) == ()


@pytest.mark.parametrize(
    ("wording", "is_taken"),
    [
        ("Always use pnpm, and never npm.", True),
        ("Use pnpm.", False),
        ("Use pnpm and npm.", False),
        ("Use npm, never pnpm.", False),
        ("Never use pnpm, never npm.", False),
        ("Use pnpm, never npm. Run make deploy.", False),
        ("Use `pnpm -f`, never npm.", False),
        (None, False),
    ],
)
def test_a_models_wording_is_taken_only_if_the_quotes_bear_it_out(world, wording, is_taken):
    riding(world, RULE, RULE)
    (proposal,) = proposed(world, model=lambda system, prompt: json.dumps({"content": wording}))
    note = proposal.changes[0].after
    assert note.content == (wording if is_taken else RULE)
    assert [RULE in item.quote for item in note.evidence] == [True, True]


@pytest.fixture
def other(scripted):
    folder = scripted.repository("other")
    riding(scripted, RULE, RULE)
    for task in TASKS[2:]:
        Claude(scripted, cwd=folder).user(f"{task}. We use pnpm, not npm").agent("Done.").save()
    scripted.run("sync", cwd=folder)
    return folder


def test_a_rule_of_two_projects_is_offered_as_a_personal_note(scripted, other):
    with scripted.open() as memory:
        _, offer = memory.dreams.draft().proposals
        assert "in 1 other project" in offer.reason and "not npm" not in offer.diff
        (note,) = memory.dreams.approve([offer.number])
        assert (note.pointer, note.content, note.pinned) == ("p1", RULE, False)
        memory.dreams.undo()
        assert memory.notes.list() == []
        assert [one.kind for one in memory.dreams.draft().proposals] == ["instruction"]


def test_an_agent_is_not_offered_it_or_shown_the_users_offer(scripted, other):
    assert len(proposed(scripted)) == 2
    for command in (["dream", "show"], ["dream"]):
        draft = scripted.json(*command, env={"CLAUDECODE": "1"})["draft"]
        assert [one["kind"] for one in draft["proposals"]] == ["instruction"]


def test_a_project_that_is_off_does_not_count(scripted, other):
    scripted.run("project", "off", cwd=other)
    assert [one.kind for one in proposed(scripted)] == ["instruction"]


def test_forgetting_reaches_a_personal_note_that_a_dream_made(scripted, other):
    with scripted.open() as memory:
        (note,) = memory.dreams.approve([memory.dreams.draft().proposals[-1].number])
        for item in note.evidence:
            memory.forget.event(item.pointer)
        assert memory.notes.list() == []


def test_a_scripts_prompts_are_never_an_instruction(world):
    for task in TASKS:
        Claude(world).user(f"{task}. {RULE}", entrypoint="sdk-cli").agent("Done.").save()
    assert proposed(world) == ()
