"""A hit comes with what became of it: the user's rejection, the later word, the changed code."""

import time

import pytest

from moorline.text import changes
from tests.support.server import serving
from tests.support.transcripts import Claude

DAY = 86_400
PROPOSAL = "I added a permalink to the release page in the footer."
CHOICE = "We render the PDF invoices with the wkhtmltopdf library."
QUESTION = "which library renders PDF invoices"
FUNCTION = "def parse_row(line):\n    return line.split(';')\n"


def days_later(world, days):
    return Claude(world, start=time.time() + days * DAY)


def flagged(world, query, flag):
    with world.open() as memory:
        return [hit.text for hit in memory.recall.search(query) if flag in hit.flags]


def resolved(world, name):
    with world.open() as memory:
        return memory.recall.resolve([name])[0].hits


@pytest.mark.parametrize(
    "reply",
    [
        "no remove this again",
        "Nope.",
        "hmm, revert that",
        "I don't like it",
        "That's not what I asked for",
        "不对，删掉",
    ],
)
def test_a_proposal_comes_with_the_reply_that_rejects_it(world, session, reply):
    session.user("Tidy up").agent(PROPOSAL).user(reply).save()
    first, second = world.hits("permalink footer")[:2]
    assert (first["text"], second["text"], second["flags"]) == (PROPOSAL, reply, ["reply"])


def test_a_rejection_reaches_back_over_the_rest_of_the_turn(world, session):
    session.user("Tidy up").agent(PROPOSAL).edit("a.html", "x", "y").agent("Done.")
    session.user("no remove this again").save()
    assert flagged(world, "permalink footer", "reply") == ["no remove this again"]


@pytest.mark.parametrize(
    ("ending", "reply"),
    [
        ("", "no, this is fine"),
        ("", "No errors now, thanks"),
        ("", "Now the docs"),
        ("\n\n" + "Nothing else needed any attention at all. " * 14 + "Shall I push?", "no"),
    ],
)
def test_a_reply_that_rejects_nothing_shown_is_not_added(world, session, ending, reply):
    session.user("Tidy up").agent(PROPOSAL + ending).user(reply).save()
    assert flagged(world, "permalink footer", "reply") == []


def test_another_sessions_no_is_no_reply(world, session):
    session.user("Tidy up").agent(PROPOSAL).save()
    world.run("sync")
    days_later(world, 1).user("no remove this again").save()
    assert flagged(world, "permalink footer", "reply") == []


@pytest.mark.parametrize(
    "said",
    [
        "Replaced wkhtmltopdf with WeasyPrint.",
        "We switched from wkhtmltopdf to WeasyPrint.",
        "`wkhtmltopdf` has been replaced by WeasyPrint.",
        "We no longer use wkhtmltopdf.",
    ],
)
def test_a_choice_comes_with_the_later_word_from_another_session(world, session, said):
    session.user("Go on").agent(CHOICE).save()
    days_later(world, 9).user("Slim the image").agent(f"It builds again. {said}").save()
    assert flagged(world, QUESTION, "later") == [said]


def test_the_later_word_is_shown_under_its_hit_with_its_own_session_and_day(world, session):
    session.user("Go on").agent(CHOICE).agent("The PDF invoices have a logo too.").save()
    later = days_later(world, 9).agent("Replaced wkhtmltopdf with WeasyPrint.").save()
    day = next(hit["date"][:7] for hit in world.hits(QUESTION) if "later" in hit["flags"])
    with serving(world) as tools:
        lines = tools("mem_search", query=QUESTION).splitlines()
    assert CHOICE in lines[1]
    assert f"in {later.id[:8]}, {day}" in lines[2]
    assert "WeasyPrint" in lines[2]


def test_a_later_word_that_stands_above_is_pointed_to(world, session):
    session.agent(CHOICE).save()
    world.run("sync")
    days_later(world, 9).agent("Replaced wkhtmltopdf with WeasyPrint.").save()
    hits = world.hits("wkhtmltopdf WeasyPrint")
    assert [(hit["pointer"], hit["flags"]) for hit in hits] == [("h2", []), ("h1", ["later: h2"])]


def test_the_newest_word_is_given_whatever_the_order_of_archiving(world, session):
    days_later(world, 9).agent("Renamed `render_pdf` to `to_pdf`.").save()
    world.run("sync")
    days_later(world, 3).agent("Moved `render_pdf` from views.py to billing.py.").save()
    session.agent("Invoices are drawn by `render_pdf`.").save()
    assert flagged(world, "invoices drawn", "later") == ["Renamed `render_pdf` to `to_pdf`."]


@pytest.mark.parametrize(
    ("days", "said"),
    [
        (-9, "Replaced wkhtmltopdf with WeasyPrint."),
        (9, "We could have replaced wkhtmltopdf with WeasyPrint."),
        (9, "I have not replaced wkhtmltopdf with WeasyPrint."),
        (9, "Replace wkhtmltopdf with WeasyPrint."),
        (9, "Replaced the base image with Alpine, where wkhtmltopdf runs too."),
        (9, "Removed the library from the list of topics."),
    ],
)
def test_a_mention_that_reports_no_later_change_is_left_out(world, session, days, said):
    session.user("Go on").agent(CHOICE).save()
    days_later(world, days).agent(said).save()
    assert flagged(world, QUESTION, "later") == []


def test_a_name_that_is_everywhere_brings_no_later_word(world, session):
    for number in range(45):
        session.agent(f"Step {number} calls `run_job`.")
    session.agent("Invoices are drawn in `run_job`.").save()
    days_later(world, 9).agent("Removed `run_job` from the mailer.").save()
    assert flagged(world, "invoices drawn", "later") == []


@pytest.mark.parametrize(
    ("said", "is_shown"),
    [
        ("`check_overlap` now needs only one matching line.", True),
        ("`check_overlap` now logs its duration.", False),
    ],
)
def test_new_behaviour_is_shown_only_if_it_is_of_the_same_matter(world, session, said, is_shown):
    session.agent("A duplicate is found when `check_overlap` sees two matching lines.").save()
    days_later(world, 9).agent(said).save()
    assert flagged(world, "duplicate found", "later") == [said] * is_shown


@pytest.mark.parametrize(
    ("first", "said"),
    [
        ("Invoices are drawn by `draw_one`.", "Renamed `draw_one` to `draw` in `send_mail`."),
        ("Invoices are drawn with `--fast`.", "Your last command dropped `--fast`."),
        ("Invoices drawn are on `origin/main`.", "Invoices drawn: `origin/main` is now at 53a2."),
        ("Invoices are drawn nightly.", "```\nok, we revert invoices drawn nightly\n```"),
    ],
)
def test_a_change_elsewhere_or_in_passing_is_no_later_word(world, session, first, said):
    session.user("Go on").agent(first).user("Next").agent(said).save()
    assert flagged(world, "invoices drawn", "later") == []


@pytest.mark.parametrize(
    "then",
    [
        lambda one: one.agent("I dropped the invoices drawn twice."),
        lambda one: one.agent("Ok").user("Can we go back to the invoices drawn?"),
        lambda one: one.agent("Ok").user("Please drop the invoices drawn twice. And be quick."),
    ],
)
def test_a_request_is_not_reversed_by_its_answer_a_question_or_its_repeat(world, session, then):
    then(session.user("Please drop the invoices drawn twice.")).save()
    assert flagged(world, "invoices drawn", "later") == []


def test_an_order_of_the_users_counts_and_a_question_does_not():
    assert [one.name for one in changes.stated("drop `--legacy`", may_order=True)] == ["--legacy"]
    assert not list(changes.stated("drop `--legacy`?", may_order=True))


@pytest.mark.parametrize(
    ("removal", "flag"),
    [
        (lambda one: one.edit("rows.py", FUNCTION, ""), "parse_row removed from rows.py by h3 on"),
        (lambda one: one.create("rows.py", "import csv\n"), "parse_row removed from rows.py by h3"),
        (lambda one: one.run("git rm rows.py"), "rows.py removed by h3 on 20"),
        (lambda one: one.edit("rows.py", "line.split(';')", "line.split(',')"), "changed by h3"),
    ],
)
def test_resolve_says_that_a_function_was_removed_or_changed(world, session, removal, flag):
    removal(session.create("rows.py", FUNCTION)).save()
    (said,) = resolved(world, "parse_row")[0].flags
    assert said.startswith(flag)


@pytest.mark.parametrize(
    "then",
    [
        lambda one: one.run("rm rows.py", "Permission denied", 1),
        lambda one: one.run("git checkout rows.py"),
        lambda one: one.run("rm old/rows.py"),
        lambda one: one.edit("rows.py", "def parse_row(line):", "import os\ndef parse_row(line):"),
        lambda one: one.edit("rows.py", FUNCTION, "").edit("rows.py", "\n", FUNCTION),
    ],
)
def test_resolve_says_nothing_of_code_that_is_still_there(world, session, then):
    then(session.create("rows.py", FUNCTION)).save()
    assert resolved(world, "parse_row")[0].flags == ()


def test_the_working_tree_has_the_last_word_on_a_removal(world, session):
    session.create("rows.py", FUNCTION).create("cells.py", FUNCTION.replace("row", "cell"))
    session.edit("rows.py", FUNCTION, "").save()
    (world.project / "rows.py").write_text(FUNCTION)
    (world.project / "cells.py").write_text("import csv\n")
    assert resolved(world, "parse_row")[0].flags == ()
    assert resolved(world, "parse_cell")[0].flags == ("parse_cell is not in cells.py now",)


def test_a_message_says_that_the_function_it_describes_is_gone(world, session):
    session.create("rows.py", FUNCTION).agent("Semicolons are handled by `parse_row`.").save()
    days_later(world, 9).edit("rows.py", FUNCTION, "").save()
    (said,) = world.hits("semicolons handled")[0]["flags"]
    assert said.startswith("parse_row removed from rows.py by h")


@pytest.mark.parametrize(
    "note",
    [
        "Replaced wkhtmltopdf with WeasyPrint",
        "Invoices go through WeasyPrint, not wkhtmltopdf",
        "PDF invoices come from WeasyPrint",
    ],
)
def test_a_note_comes_before_the_history_that_it_corrects(world, session, note):
    session.user("Which library renders the PDF invoices?").agent(CHOICE).save()
    with world.open() as memory:
        memory.notes.save("Printing", note)
    pointers = [hit["pointer"] for hit in world.hits(QUESTION)]
    assert pointers.index("n1") < pointers.index("h2")


def test_a_note_on_another_matter_stays_below_history(world, session):
    session.user("Go on").agent(CHOICE).save()
    with world.open() as memory:
        memory.notes.save("Mail", "Invoices are mailed on Mondays")
    assert [hit["pointer"] for hit in world.hits(QUESTION)][:2] == ["h2", "n1"]


def test_resolve_gives_a_note_that_corrects_the_definition_first(world, session):
    session.create("rows.py", FUNCTION).save()
    with world.open() as memory:
        memory.notes.save("Reading", "Use the csv module instead of parse_row")
    assert [hit.pointer for hit in resolved(world, "parse_row")] == ["n1", "h1"]
