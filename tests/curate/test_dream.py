import json
from concurrent.futures import ThreadPoolExecutor

import pytest

import moorline
from tests.support.credentials import TOKEN
from tests.support.models import Model, Reply
from tests.support.transcripts import Claude


def active(memory):
    return {note.pointer: note.content for note in memory.notes.list()}


def correction(quote, content="The service listens on port 9000."):
    return Reply(
        "Sure:\n```json\n"
        + json.dumps({"wrong": True, "title": "Port", "content": content, "quote": quote})
        + "\n```"
    )


@pytest.fixture
def model(world, session):
    session.user("We moved the service to port 9000 yesterday.").save()
    with Model() as server:
        world.policy(f'allow_scripts = true\n[model]\nurl = "{server.url}/v1"')
        world.run("note", "add", "Port", "The service listens on port 8421.")
        yield server


def test_a_wrong_note_is_corrected_from_the_transcript_approved_and_undone(world, model):
    model.answer = lambda request: correction("moved the service to port 9000")
    shown = world.run("dream").stdout
    assert "-The service listens on port 8421." in shown
    assert "+The service listens on port 9000." in shown
    assert world.json("note", "show", "n1")["note"]["revision"] == 1
    for command, port in (("approve", "9000"), ("undo", "8421"), ("approve", "9000")):
        world.run("dream", command)
        assert port in world.json("note", "show", "n1")["note"]["content"]
    assert world.json("dream", "show")["draft"]["proposals"] == []


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (correction("the port was changed to 9000"), "quote not in history"),
        (Reply("It is hard to say, really."), "reply was not JSON"),
        (Reply('{"wrong": true}'), "reply was incomplete"),
        (correction("moved the service to port 9000", f"Use {TOKEN}"), "refused by the gateway"),
    ],
)
def test_what_a_model_gets_wrong_is_dropped_and_counted(world, model, reply, reason):
    model.answer = lambda request: reply
    draft = world.json("dream")["draft"]
    assert (draft["proposals"], draft["dropped"]) == ([], {reason: 1})
    assert world.files_holding(TOKEN) == []


def test_a_model_that_is_down_leaves_no_draft(world, model):
    model.answer = lambda request: lambda handler: handler.send({}, 503)
    assert "HTTP status 503" in world.run("dream", status=1).stderr
    assert world.json("dream", "show") == {"draft": None}


def test_a_failure_is_recorded_with_its_correction(scripted, session):
    session.run("make migrate", "error: the lock is held", 2).run(
        "make migrate FORCE=1", "done"
    ).save()
    lesson = json.dumps(
        {"title": "Migrate", "content": "It needs FORCE=1.", "quote": "the lock is held"}
    )
    with scripted.open() as memory:
        memory.dreams.draft(model=lambda system, prompt: lesson)
        [note] = memory.dreams.approve()
        assert (note.type, note.evidence[0].pointer) == ("bugfix", "h2")
        assert "What worked ([[h4]]): make migrate FORCE=1" in note.content
        assert memory.dreams.draft(model=lambda system, prompt: lesson).proposals == ()


def test_with_no_model_it_merges_repairs_flags_and_learns(scripted):
    world = scripted
    for task in ("Add tax.", "Add tips."):
        Claude(world).user(f"{task} Always run the linter before committing.").user(
            f"Do not {task}"
        ).save()
    with world.open() as memory:
        save = memory.notes.save
        save("Cents", "Amounts are stored as integer cents in the ledger.", type="a")
        save("Money", "Amounts are stored as integer cents in the ledger table.", type="a")
        save("Opposite", "Amounts are not stored as integer cents in the ledger.", type="a")
        save("Old", "x", type="b")
        save("New", "y", type="c", supersedes="n4")
        save("Links", "See [[n4]] and [[h999]].", type="d")
        save("Due", "z", type="e", expires="2020-01-01")
        before = active(memory)
        draft = memory.dreams.draft()
        assert [proposal.kind for proposal in draft.proposals][:4] == [
            "merge",
            "repair",
            "stale",
            "instruction",
        ]
        assert active(memory) == before
        memory.dreams.approve([1, 2, 4])
        after = active(memory)
        assert set(before) - set(after) == {"n1"}
        assert after["n6"] == "See [[n5]] and (link gone)."
        assert after["n8"] == "Always run the linter before committing."
        assert "instruction" not in [proposal.kind for proposal in memory.dreams.draft().proposals]
        memory.dreams.undo()
        assert active(memory) == before


def test_evidence_is_found_again_or_marked_after_the_archive_was_rebuilt(scripted, session):
    world, gone = scripted, Claude(scripted).user("Said in a deleted transcript").save()
    session.user("Said in a transcript that stays").save()
    world.run(
        "note", "add", "A", "b", "--evidence", "that stays", "--evidence", "deleted transcript"
    )
    gone.path.unlink()
    (world.store / "history.db").unlink()
    world.run("dream")
    evidence = world.json("dream", "approve")["notes"][0]["evidence"]
    assert [(item["speaker"], item["pointer"]) for item in evidence] == [
        ("user", world.events()[0].pointer),
        ("unverified", ""),
    ]
    assert world.events()[0].id > 2


def test_an_approval_is_atomic_and_refuses_a_note_that_has_changed(scripted):
    with scripted.open() as memory:
        for name in "ab":
            memory.notes.save(name, f"{name} [[n99]]", type=name)
        memory.dreams.draft()
        memory.notes.update("n2", content="Edited since.")
        with pytest.raises(moorline.Conflict, match="Item 2"):
            memory.dreams.approve()
        assert active(memory) == {"n1": "a [[n99]]", "n2": "Edited since."}
        memory.dreams.approve([1])
        memory.notes.update("n1", content="Edited too.")
        with pytest.raises(moorline.Conflict, match="nothing was undone"):
            memory.dreams.undo()


def test_approval_shows_the_diff_and_needs_the_user(world):
    world.run("note", "add", "A", "[[n99]]")
    world.run("dream")
    assert "user only" in world.run("dream", "approve", status=1).stderr
    status, shown = world.at_terminal("dream", "approve")
    assert (status, "+(link gone)" in shown) == (0, True)
    assert "from 1 to 100" in world.run("dream", "--sessions", 101, status=1).stderr


def test_the_wiki_has_linked_pages_an_index_and_a_budget(scripted):
    world = scripted
    with world.open() as memory:
        for topic, count in (("auth", 3), ("billing", 2)):
            for number in range(count):
                memory.notes.save(
                    f"Fact {number}", f"{topic} detail {number}", topic_key=f"{topic}/{number}"
                )
        writers = []
        replies = iter(["Logins are covered in [[n1]].", "Invented [[n77]]."])
        draft = memory.dreams.draft(
            model=lambda system, prompt: writers.append(prompt) or next(replies)
        )
        assert ["auth" in prompt for prompt in writers] == [True, False]
        assert draft.dropped == {"page summary without sound links": 1}
        auth, billing, index = memory.dreams.approve()
        assert auth.content.startswith("Logins are covered in [[n1]].\n\n- [[n1]] Fact 0")
        assert (
            index.content
            == f"- [[{auth.pointer}]] auth: 3 notes\n- [[{billing.pointer}]] billing: 2 notes"
        )
        assert memory.recall.search("logins")[0].pointer == auth.pointer
        assert memory.dreams.draft().proposals == ()
    world.policy("allow_scripts = true\n[wiki]\nbytes = 250")
    assert world.json("dream")["draft"]["dropped"] == {"over the wiki's budget": 1}
    world.run("dream", "approve")
    assert [note["title"] for note in world.json("note", "list", "--type", "page")["notes"]] == [
        "Topic: auth",
        "Wiki index",
    ]


def test_twelve_writers_each_add_facts_at_once_and_all_are_kept(world):
    def write(writer):
        return [
            world.json("note", "add", f"Writer {writer}", f"Fact {fact}")["pointer"]
            for fact in range(2)
        ]

    with ThreadPoolExecutor(12) as pool:
        pointers = [pointer for own in pool.map(write, range(12)) for pointer in own]
    assert sorted(pointers) == sorted(
        note["pointer"] for note in world.json("note", "list")["notes"]
    )
    assert len(set(pointers)) == 24


def test_a_page_is_flagged_when_its_note_is_retracted_and_goes_when_it_is_forgotten(scripted):
    with scripted.open() as memory:
        memory.notes.save("One", "The xylophonist", topic_key="band/1")
        memory.notes.save("Two", "The drummer", topic_key="band/2")
        memory.dreams.draft()
        page, _ = memory.dreams.approve()
        assert memory.notes.get(page.pointer).stale == ""
        memory.notes.retract("n1")
        assert memory.notes.get(page.pointer).stale == "n1 has changed"
        assert memory.forget.note("n1").notes == 3  # with its page, and the index of pages
    assert scripted.files_holding("xylophon") == []


def test_an_instruction_is_found_in_different_words_and_a_task_is_not(world):
    for said in (
        "Create a Linear ticket for this in the Troy project",
        "can you file that under project Troy?",
        "Fix the parser, and put the follow-up in our Troy project",
    ):
        Claude(world).user(said).user("Can you explain the failing test again?").save()
    (proposal,) = world.json("dream")["draft"]["proposals"]
    assert proposal["reason"] == "The user said this in 3 sessions"
    assert "Troy" in proposal["changes"][0]["after"]["title"]


@pytest.mark.parametrize(
    ("other", "kinds"),
    [
        ("Never run migrations against staging", ["contradiction"]),
        ("Run migrations against production", ["contradiction"]),
        ("Never run load tests against production", []),
    ],
)
def test_notes_that_contradict_each_other_are_pointed_out(world, other, kinds):
    world.run("note", "add", "One", "Run migrations against staging", "--type", "constraint")
    world.run("note", "add", "Two", other, "--type", "constraint")
    proposals = world.json("dream")["draft"]["proposals"]
    assert [one["kind"] for one in proposals if one["kind"] != "page"] == kinds
