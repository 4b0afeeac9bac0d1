import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import moorline
from moorline.recall.search import postings
from tests.support.models import Model
from tests.support.transcripts import Claude, Codex
from tests.support.world import World


@pytest.fixture(scope="module")
def memory(tmp_path_factory):
    world = World(tmp_path_factory.mktemp("search"))
    session = Claude(world, id="aaaa-1", start=1_750_000_000)
    for text in [
        "请运行build_all脚本",
        "parseHTTPHeader is slow",
        "meet at the café",
        "edit src/a.py for ask-codex, a::b and C++",
    ]:
        session.user(text)
    session.agent("We built the ledger export").agent("The export of the ledger").edit(
        "lib/ledger.py", "x", "ledger"
    )
    session.save()
    Codex(world).user("ledger rounding in Codex").save()
    with world.open() as opened:
        yield opened


def texts(memory, query, **filters):
    return [hit.text for hit in memory.recall.search(query, **filters)]


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("运行", "请运行build_all脚本"),
        ("build_all", "请运行build_all脚本"),
        ("buildAll", "请运行build_all脚本"),
        ("http header", "parseHTTPHeader is slow"),
        ("parse_http_header", "parseHTTPHeader is slow"),
        ("cafe", "meet at the café"),
        ("cafe\u0301", "meet at the café"),
        ("where did we meet for coffee?", "meet at the café"),
        ("when did we build exports", "We built the ledger export"),
        *(
            (query, "edit src/a.py for ask-codex, a::b and C++")
            for query in ("src/a.py", "ask-codex", "a::b")
        ),
        pytest.param(  # on Windows, every path holds the word C
            "C++", "edit src/a.py for ask-codex, a::b and C++", marks=pytest.mark.posix
        ),
    ],
)
def test_the_best_hit(memory, query, found):
    assert texts(memory, query)[0] == found


@pytest.mark.parametrize(
    "query", ['"unclosed', "NOT", "*", "", "^", "text:", "NEAR(q z)", "zzz OR"]
)
def test_operators_are_plain_text(memory, query):
    assert texts(memory, query) == []


@given(st.text(st.one_of(st.sampled_from('"*():^-+ {}\0\ud800_'), st.characters())))
def test_no_query_is_an_error(memory, query):
    assert len(memory.recall.search(query)) <= 10


def test_a_quoted_phrase_is_required(memory):
    assert texts(memory, '"ledger export" slow') == ["We built the ledger export"]


@pytest.mark.parametrize(
    ("filters", "count"),
    [
        ({}, 4),
        ({"host": "codex"}, 1),
        ({"speaker": "agent"}, 3),
        ({"kind": "call"}, 1),
        ({"path": "lib/"}, 1),
        ({"session": "aaaa"}, 3),
        ({"since": "2025-06-16"}, 1),
        ({"until": "2025-06-15"}, 3),
        ({"until": "2025-06-14"}, 0),
    ],
)
def test_filters(memory, filters, count):
    assert len(texts(memory, "ledger", **filters)) == count


def test_a_date_in_the_query_narrows_it_to_that_time(memory):
    assert texts(memory, "ledger")[-1] != "ledger rounding in Codex"
    assert texts(memory, "ledger in June 2025") == texts(memory, "ledger", until="2025-06-30")
    assert "ledger rounding in Codex" not in texts(memory, "ledger in June 2025")


@pytest.mark.parametrize(
    "options",
    [{"query": "x" * 2_001}, {"query": "x", "limit": 101}, {"query": "x", "speaker": "me"}],
)
def test_a_request_past_a_limit_is_refused(memory, options):
    with pytest.raises(moorline.Invalid):
        memory.recall.search(**options)


def test_a_note_outranks_history_and_repeated_output_collapses(world, session):
    for number in range(5):
        session.run("make", f"linker timeout after {number} seconds in the final stage", 1)
    session.user("linker timeout").save()
    world.run("note", "add", "Slow links", "The linker timeout comes from the antivirus.")
    hits = world.hits("linker timeout")
    assert [hit["source"] for hit in hits] == ["note", "history", "history"]
    assert "repeated" in hits[2]["flags"]


def test_a_fact_from_a_subagent_is_labelled_and_ranked_below_the_parent(world, session):
    session.agent("The cache is in quokka mode").save().subagent("a1").agent(
        "Found it: quokka mode"
    ).agent("wombat").save()
    assert [hit["flags"] for hit in world.hits("quokka")] == [[], ["subagent"]]
    assert world.hits("wombat")[0]["session"] == f"{session.id}/agent-a1"


def test_an_old_event_is_found_by_common_words_together_and_by_a_rare_one(
    world, session, monkeypatch
):
    monkeypatch.setattr(postings, "CAP", 20)
    session.agent("zebra stripes").agent("alpha beta").agent("filler").agent("filler two").agent(
        "zebra alpha"
    )
    for number in range(100):
        session.agent(f"alpha n{number}" if number < 50 else f"beta n{number}")
        for _ in range(3):
            session.agent("nothing")
    session.save()
    with world.open() as memory:
        assert texts(memory, "alpha beta")[0] == "alpha beta"
        assert texts(memory, "zebra alpha")[0] == "zebra alpha"


def test_queries_on_standard_input_get_a_line_each(world, session):
    session.user("the lighthouse").save()
    lines = world.run(
        "search", "--json", "-", stdin="\ufefflighthouse\r\n\r\nnothing"
    ).stdout.splitlines()
    assert [[hit["record"] for hit in json.loads(line)["hits"]] for line in lines] == [
        [session.records[0]["uuid"]],
        [],
        [],
    ]


def test_an_embedding_endpoint_finds_other_words_for_the_same_thing(world, session):
    pytest.importorskip("numpy")
    session.user("The automobile is blue").agent("Lunch is at noon").save()
    assert world.hits("car") == []
    with Model() as model:
        world.policy(f'[embedding]\nmodel = "toy"\nurl = "{model.url}/v1"')
        assert [hit["text"] for hit in world.hits("car")] == ["The automobile is blue"]
