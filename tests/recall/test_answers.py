"""A search that answers in one call."""

import unicodedata

import pytest

from tests.support.server import serving
from tests.support.transcripts import Claude

FILLER = "Some unrelated remarks about the weather fill this paragraph up to its length. " * 3


def test_the_passage_that_answers_is_returned_under_its_session(world, session):
    session.user("Speed up the nightly export job")
    session.agent(f"{FILLER}\n\nThe export timed out because the replica lags.\n\n{FILLER}").save()
    printed = world.run("search", "why did the export time out on the replica").stdout
    assert printed.startswith(f"{session.id[:8]} (claude-code, ")
    assert "timed out because the replica lags" in printed.splitlines()[1]


def test_copies_of_one_plan_take_the_room_once(world):
    plan = (
        "Step one moves every refund into the ledger table, and step two removes the old columns."
    )
    for number in range(3):
        Claude(world).agent(f"Draft {'abc'[number]}. {plan}").save()
    (hit,) = world.hits("refund ledger")
    assert hit["flags"] == ["repeated"]


def test_an_error_comes_with_what_fixed_it_in_the_end(world, session):
    error = "Error: ECONNRESET in uploader"
    session.user("Run the tests").run("npm test", error, 1).agent("Raising the timeout.")
    session.edit("a.js", "1", "2").run("npm test", error, 1).agent(
        "It is keep-alive; disabling it."
    )
    session.edit("a.js", "on", "off").run("npm test", "ok").agent("All green now.").save()
    endings = [hit["text"] for hit in world.hits("ECONNRESET") if "how it ended" in hit["flags"]]
    assert endings == ["It is keep-alive; disabling it.", "All green now."]


def test_a_reversal_stands_beside_what_it_reversed(world, session):
    session.user("How do we keep it right?").agent("We will keep order totals with a trigger.")
    session.user("Now the docs").agent("Done.").user("Actually, drop the trigger.").save()
    first, second = world.hits("order totals trigger")[:2]
    assert first["text"].startswith("We will keep")
    assert (second["text"], second["flags"]) == ("Actually, drop the trigger.", ["later"])


@pytest.mark.parametrize(
    ("said", "asked", "remark"),
    [
        ("The nolint comments were stripped", "nolnt coments", "nolnt was read as nolint"),
        ("The ledger has an export", '"export ledger"', "occurs nowhere"),
        ("The ledger has an export", "ledger zebra", "no match for zebra"),
        ("Запусти миграции завтра", "миграция", ""),
        (unicodedata.normalize("NFD", "데이터베이스 연결"), "연결", ""),
    ],
)
def test_a_query_need_not_be_exact_and_is_told_so(world, session, said, asked, remark):
    session.user(said).save()
    reply = world.json("search", asked)
    assert [hit["pointer"] for hit in reply["hits"]] == ["h1"]
    assert remark in "".join(reply["remarks"])
    assert bool(remark) == bool(reply["remarks"])


def test_relay_is_never_worse_than_search(world, session):
    session.agent("gofmt stripped the nolint directives and the comments").save()
    assert world.json("relay", "nolnt coments strippd")["hits"][0]["pointer"] == "h1"


def test_resolve_says_what_a_file_is_for_and_unescapes_code(world, session):
    imports = "".join(f"import module_{number}\n" for number in range(60))
    purpose = '"""Keeps each refund as a row, so that totals can be summed."""'
    session.read("ledger.py", f"{purpose}\n{imports}def apply_partial():\n    pass")
    session.edit("ledger.py", "pass", "return 1")
    session.run("gh api", '{"patch": "+a\\n+b\\n+def round_half(x):\\n+    return \\"x\\"\\n+c"}')
    session.save()
    file, function = world.json("resolve", "ledger.py", "round_half")["results"]
    assert [hit["text"] for hit in file["hits"]] == [f"{purpose} … Defines apply_partial"]
    assert "\\n" not in function["hits"][0]["text"]


def test_a_save_takes_a_pointer_and_says_what_else_there_is_to_know(world, session):
    session.user("Always squash commits before merging.").save()
    with serving(world) as tools:
        rule = {"title": "Squash", "type": "constraint"}
        saved = tools("mem_save", **rule, content="Squash commits before merging", evidence=["h1"])
        assert saved == "Saved n1. Evidence: h1 (user)."
        assert "contradict n1" in tools("mem_save", **rule, content="Never squash commits")
        personal = tools("mem_save", title="Tabs", content="Likes tabs", scope="personal")
        assert "moorline note pin p1" in personal
