"""Search takes a question as a person types it: with a day, a typo, or words that history lacks."""

from datetime import date, datetime, time, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moorline.recall.search import scan
from moorline.text import periods
from tests.support.server import serving
from tests.support.transcripts import Claude

RULE = "Deploy rule: never deploy on a Friday"


def day(days_ago):
    return date.today() - timedelta(days=days_ago)


def on(world, when):
    return Claude(world, start=datetime.combine(when, time(12)).timestamp())


def search(world, query, **options):
    with world.open() as memory:
        return memory.recall.search(query, **options)


def texts(hits):
    return [hit.text for hit in hits]


class Thursday(date):
    @classmethod
    def today(cls):
        return cls(2026, 3, 12)


@pytest.mark.parametrize(
    ("words", "read_as"),
    [
        ("today", "2026-03-12"),
        ("yesterday morning", "2026-03-11"),
        ("the day before yesterday", "2026-03-10"),
        ("on Tuesday", "2026-03-10"),
        ("on Thursday", "2026-03-05"),
        ("on Tuesday last week", "2026-03-03"),
        ("on February 12", "2026-02-12"),
        ("on Thursday, February 12", "2026-02-12"),
        ("on the 12th of Dec", "2025-12-12"),
        ("on 25 May, 2022", "2022-05-25"),
        ("on 2026-02-12", "2026-02-12"),
        ("in February", "2026-02-01 to 2026-02-28"),
        ("3 days ago", "2026-03-09"),
        ("two weeks ago", "2026-02-23 to 2026-03-01"),
        ("this week", "2026-03-09 to 2026-03-12"),
        ("last week", "2026-03-02 to 2026-03-08"),
        ("last month", "2026-02-01 to 2026-02-28"),
        ("over the weekend", "2026-03-07 to 2026-03-08"),
        ("in the last 3 days", "2026-03-09 to 2026-03-12"),
        ("since Monday", "since 2026-03-09"),
        ("before March 3", "up to 2026-03-03"),
        ("between Feb 2 and Feb 5", "2026-02-02 to 2026-02-05"),
    ],
)
def test_a_period_is_read(monkeypatch, words, read_as):
    monkeypatch.setattr(periods, "date", Thursday)
    monkeypatch.setattr(periods.days, "date", Thursday)
    named = periods.named_in(f"what broke {words}?")
    assert periods.shown(named.readings[0]) == read_as
    assert named.rest.split() == ["what", "broke", "?"]


@pytest.mark.parametrize(
    "question",
    [
        "why never deploy on a Friday",
        "the job that runs every Monday",
        "what may 404 mean",
        "who calls date.today() here",
        "what is in 2026-03-01-orders.sql",
        'where does it print "due today"',
        "state files from both yesterday and today",
        "what happened on February 31",
    ],
)
def test_a_date_that_is_part_of_the_subject_is_no_period(question):
    assert periods.named_in(question) is None


PIECES = "since between and to last the in 0 31 999 0000 9999 may Friday days weeks ago 0000-00-00"


@given(st.lists(st.sampled_from(PIECES.split()), max_size=7))
def test_no_wording_of_a_date_is_an_error(words):
    named = periods.named_in(" ".join(words))
    assert named is None or all(map(periods.shown, named.readings))


@pytest.fixture
def week(world):
    old = on(world, day(40)).user("Why do refunds round wrongly? See #12")
    old.agent("Refunds used floats, and the walrus cache was cold.").save()
    on(world, day(3)).user("Add the invoice export").agent("Invoices now export.").save()
    on(world, day(1)).user("Speed up the refunds page").agent("Refunds are paged now.").save()


@pytest.mark.parametrize(
    "question",
    [
        "what did I do on {:%A}",
        "What did we work on on {0:%B} {0.day}?",
        "3 days ago",
        "what did we fix 3 days ago",
    ],
)
def test_a_question_about_a_day_lists_its_sessions(world, week, question):
    hits = search(world, question.format(day(3)))
    assert texts(hits) == ["Add the invoice export", "Invoices now export."]
    assert f"was read as {day(3)}, which has 1 session" in hits.remarks[0]


def test_every_port_lists_the_sessions_of_a_day(world, week):
    question = f"what did I do on {day(3):%A}"
    with serving(world) as tools:
        replies = [tools("mem_search", query=question), tools("mem_sessions", query=question)]
        assert tools("mem_sessions", host="codex") == "No session fits."
    for reply in [*replies, world.run("search", question).stdout]:
        assert "Add the invoice export" in reply
        assert "refunds" not in reply


def test_a_day_with_no_session_is_said_to_have_none(world, week):
    hits = search(world, f"what did I do on {day(2):%A}")
    assert hits == []
    assert hits.remarks[0].endswith(f"{day(2)}, which has no session")


def test_a_day_narrows_a_question(world, week):
    hits = search(world, "what did we do about refunds yesterday")
    assert set(texts(hits)) == {"Speed up the refunds page", "Refunds are paged now."}
    assert f"{day(1)}, and history was narrowed" in hits.remarks[0]


def test_a_question_is_widened_again_when_nothing_fits_on_its_day(world, week):
    hits = search(world, "why was the walrus cache of refunds cold yesterday")
    assert "walrus" in hits[0].text
    assert "all of history was searched" in hits.remarks[0]


def test_a_date_that_is_the_subject_does_not_hide_the_answer(world):
    rule = f"Never deploy on {day(3):%A}"
    on(world, day(40)).user(rule).save()
    on(world, day(3)).user("Deploy the shop").agent("The deploy is done.").save()
    assert rule in texts(search(world, f"can we deploy on {day(3):%A}"))[:2]
    assert texts(search(world, f"{day(3):%A}")) == [rule]


@pytest.mark.parametrize(
    "question",
    [
        "why did we switch from postgres to mysql",
        "why did we choose redis",
        "when did we add stripe",
        "react",
        "prisma",
    ],
)
def test_nothing_fits_when_the_rare_words_all_miss(world, session, question):
    session.user("Switch the tabs, and choose better postures").agent("I redid it, to add a prism.")
    session.agent("We strip and redact what is in reach.").save()
    hits = search(world, question)
    assert hits == []
    assert "nothing fits" in hits.remarks[-1]
    assert "was read as" not in "".join(hits.remarks)


@pytest.mark.parametrize("typo", ["migartion", "migraton", "migrattion", "migratoon", "migrasion"])
def test_a_slip_of_the_hand_is_still_respelled(world, session, typo):
    session.user("Run the migration").save()
    assert texts(search(world, typo)) == ["Run the migration"]


@pytest.mark.parametrize(
    "query",
    ["undledg", "RefundLegder", "postgres", "work tree", "datastore", "rows undledg keeps"],
)
def test_search_offers_what_relay_finds(world, session, query):
    said = "RefundLedger keeps rows in a postgresql data store, one for each worktree"
    session.user("Go on").agent(said).save()
    with world.open() as memory:
        assert memory.recall.relay(query).hits[0].pointer == "h2"
        assert memory.recall.search(query)[0].pointer == "h2"


def test_a_loose_match_obeys_the_filters_and_says_when_time_ran_out(world, session, monkeypatch):
    session.agent("It is in RefundLedger").save()
    assert "loose match" in search(world, "undledg")[0].flags
    assert search(world, "undledg", speaker="user") == []
    monkeypatch.setattr(scan, "_SECONDS", -1)
    assert "relay" in search(world, "undledg").remarks[-1]


@pytest.mark.parametrize("mentions", [30, 900, 5_000])
def test_a_crowd_of_passing_mentions_does_not_hide_an_old_hit(world, mentions):
    fact = "Deploys go through the blue cluster"
    on(world, day(400)).user("I might deploy later").agent(fact).user(RULE).agent("Noted.").save()
    crowd = on(world, day(5))
    for number in range(mentions // 2):
        crowd.user(f"Mend widget {number} and we can deploy it")
        crowd.agent(f"Widget {number} is mended, and ready for deploying.")
    crowd.save()
    world.run("sync")
    for query in ("deploy", "what do we know about deploying", "deploy rule", "deploy safely"):
        assert RULE in texts(search(world, query))[:3], query
    assert fact in texts(search(world, "deploy"))[:4]


def test_a_note_holds_whatever_day_is_asked_about(world, week):
    with world.open() as memory:
        memory.notes.save("Refunds", "Refunds are rows.")
    assert search(world, "refunds yesterday")[0].pointer == "n1"


def test_what_is_still_open_gives_the_open_ends(world, session):
    session.user("Add refunds").read("repo.py", "class OpenRepository: pass")
    session.agent("Refunds are in. I've left the currency rounding for a follow-up.").save()
    (hit,) = search(world, "What is still open?")
    assert "currency rounding" in hit.text
    assert search(world, "what is still open", host="codex") == []
    assert search(world, "what is left on the rounding") == [hit]
    assert search(world, f"what is still open from {hit.date[:10]}") == [hit]
    assert search(world, "what is still open from 2001-01-01") == []
    assert "open end" not in "".join(search(world, "what is open in OpenRepository").remarks)
    with serving(world) as tools:
        replies = [tools("mem_search", query="what is still open")]
    for reply in [*replies, world.run("search", "what is still open").stdout]:
        assert "currency rounding" in reply
        assert "OpenRepository" not in reply
