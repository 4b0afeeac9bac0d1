import pytest

from moorline.recall.search import relay
from tests.support.credentials import TOKEN
from tests.support.models import Model, Reply
from tests.support.server import serving

LEDGER = "import x\n" * 200 + "# Keeps refunds as rows.\nclass RefundLedger:\n    pass\n"


def resolved(world, name):
    return world.json("resolve", name)["results"][0]


def test_the_definition_comes_before_later_mentions_mocks_and_search_hits(world, session):
    session.read("src/ledger.py", LEDGER).read("tests/test_ledger.py", "class RefundLedger: ...")
    session.tool("Grep", {"pattern": "x"}, "old.py:1:class RefundLedger:").agent(
        "RefundLedger again"
    ).save()
    hit = resolved(world, "`RefundLedger`")["hits"][0]
    assert (hit["pointer"], hit["rung"]) == ("h2", "index")
    assert hit["text"] == "# Keeps refunds as rows. class RefundLedger: pass"


@pytest.mark.parametrize(
    ("name", "pointer"),
    [
        ("tools/p3c2.py", "h1"),
        ("p3c2.py", "h1"),
        ("p3c2", "h1"),
        ("r2b7", "h3"),
        ("cargo build", "h4"),
        ("E0502", "h5"),
    ],
)
def test_paths_labels_commands_and_error_codes_are_indexed(world, session, name, pointer):
    session.create("tools/p3c2.py", '"""Deduplicate."""').agent("r2b7 is the retry variant.")
    session.run("cargo build", "error[E0502]: cannot borrow", 1).user(
        "Use p3c2, r2b7 and fix E0502"
    ).save()
    hit = resolved(world, name)["hits"][0]
    assert (hit["pointer"], hit["rung"]) == (pointer, "index")


def test_each_rung_is_reached_in_turn_and_a_miss_lists_them(world, session):
    world.write("shop/src/tax.py", f"\ndef add_tax(rate):\n    key = '{TOKEN}'\n")
    session.agent("We saw the BLUE_MOON flag").agent("The cart total is cached").read(
        "a.py", LEDGER
    ).save()
    rungs = {
        name: resolved(world, name)["hits"][0]["rung"]
        for name in ("add_tax", "BLUE_MOON", "RefundLedgr", "refund_ledger", "cachedCartTotal")
    }
    assert list(rungs.values()) == ["files", "history", "spelling", "spelling", "pieces"]
    in_file = resolved(world, "add_tax")["hits"][0]
    assert in_file["pointer"] == "src/tax.py:2"
    assert TOKEN not in in_file["text"]
    miss = resolved(world, "cartFrobnicator")
    assert miss["hits"] == []
    assert [entry.split()[0] for entry in miss["tried"]] == [
        "index",
        "files",
        "history",
        "spelling",
        "pieces",
    ]


@pytest.mark.posix
def test_files_that_are_ignored_hidden_outside_or_another_projects_are_not_read(world):
    world.write("shop/.gitignore", "\ufeffbuild/\r\n*.gen.py\r\n!keep.gen.py\r\n")
    world.write("shop/sub/.gitignore", "local.py")
    world.repository("shop/nested")
    for path in (
        "shop/build/a.py",
        "shop/b.gen.py",
        "shop/sub/local.py",
        "shop/.env",
        "shop/nested/c.py",
        "outside/d.py",
    ):
        world.write(path, "def hidden_thing(): ...")
    (world.project / "link").symlink_to(world.home / "outside")
    (world.project / "e.py").symlink_to(world.home / "outside/d.py")
    assert resolved(world, "hidden_thing")["hits"] == []
    world.write("shop/keep.gen.py", "def hidden_thing(): ...")
    assert [hit["pointer"] for hit in resolved(world, "hidden_thing")["hits"]] == ["keep.gen.py:1"]


def test_a_model_gets_two_attempts_at_rewording(world, session):
    session.agent("The nightly export removes duplicate orders").save()
    with Model() as model:
        wordings = iter(["giraffes", "duplicate orders", "pelicans", "herons", "never asked"])
        model.answer = lambda request: Reply(next(wordings))
        world.policy(f'[model]\nurl = "{model.url}/v1"')
        assert resolved(world, "dedupJob")["hits"][0]["rung"] == "rewording"
        assert resolved(world, "otherJob")["tried"][-2:] == [
            "rewording 'pelicans'",
            "rewording 'herons'",
        ]
    assert "rewording (not tried" in resolved(world, "otherJob")["tried"][-1]


def test_too_many_names_are_refused(world):
    assert "at most 100" in world.run("resolve", *map(str, range(101)), status=1).stderr


@pytest.fixture
def summarised(session):
    session.read("src/ledger.py", LEDGER).create(
        "b.py", "def apply_partial(): ...\ndef read_text(): ..."
    )
    session.read(".venv/lib/site-packages/pandas/frame.py", "class DataFrame: ...").agent(
        "p3c2 is the second cleanup pass."
    )
    return session.compact(
        "Next, wire RefundLedger into p3c2 and a DataFrame, via os.read_text and never_seen. "
        "`apply_partial`: refunds part of an order."
    ).save()


def test_check_explains_only_the_projects_own_unexplained_names(world, summarised):
    assert [result["name"] for result in world.json("check")["results"]] == ["p3c2", "RefundLedger"]
    assert world.run("check", "-", stdin="Just ordinary words.").stdout == "No unexplained names.\n"


def test_findings_join_the_next_reply_once(world, summarised):
    with serving(world) as tools:
        assert "Keeps refunds as rows" in tools("mem_save", title="A", content="B")
        assert "About your last summary" not in tools("mem_stats")
        assert "p3c2 is the second cleanup pass" in tools("mem_check")


@pytest.mark.parametrize(
    ("query", "rung"),
    [("undledg", "loose"), ("rows refund keep", "near"), ("RefundLegder", "fuzzy")],
)
def test_relay_matches_more_and_more_loosely(world, session, query, rung):
    session.read("a.py", LEDGER).save()
    assert [(hit["pointer"], hit["rung"]) for hit in world.json("relay", query)["hits"]] == [
        ("h2", rung)
    ]


def test_relay_resumes_without_repeating_and_states_what_it_covered(world, session, monkeypatch):
    monkeypatch.setattr(relay, "_SHARD", 4)
    for number in range(10):
        session.agent(f"event {number}")
    session.save()
    logs = [("index",)]
    with world.open() as memory:
        while not (
            result := memory.recall.relay("wombatarium", tried=logs[-1], seconds=0)
        ).complete:
            logs.append(result.tried)
    assert logs[1:3] == [
        ("index", "loose h7-h10 wombatarium", *logs[1][2:]),
        ("index", "loose h3-h10 wombatarium", *logs[2][2:]),
    ]
    assert len(logs) == 6
    assert (result.hits, result.tried) == (
        (),
        ("index", "loose h1-h10 wombatarium", "fuzzy h1-h10 wombatarium"),
    )


def test_replay_measures_the_card_on_a_past_compaction(world, session):
    session.user("Keep the response shape of v1").read("ledger.py", LEDGER).compact(
        "About ledger.py."
    )
    session.edit("ledger.py", "x", "RefundLedger(brand_new)").save()
    [one] = world.json("replay")["compactions"]
    assert (one["messages_in_summary"], one["messages_with_card"]) == (0, 1)
