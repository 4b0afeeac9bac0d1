import json
import sys
import time

import pytest

import moorline
from tests.support.credentials import TOKEN
from tests.support.models import Model, Reply


@pytest.fixture
def model(world, session):
    session.user("Use port 8421 for the service").agent("Backups go to the glacier bucket").save()
    with Model() as server:
        world.policy(f'[model]\nurl = "{server.url}/v1"\ntimeout_seconds = 1')
        yield server


def asked(world, model, *decisions, question="Which port?", status=0):
    replies = iter(decisions)
    model.answer = lambda request: next(replies) if "DONE:" in request else Reply("")
    done = world.run(
        "ask", question, "--json", "--max-remembers", 1, "--log", world.home / "log", status=status
    )
    log = [json.loads(line) for line in (world.home / "log").read_text().splitlines()]
    assert [entry["event"] for entry in log].index("stop") == len(log) - 1
    return done.stderr if status else json.loads(done.stdout), log


def test_done_after_asking_for_more(world, model):
    answer, log = asked(
        world, model, Reply("REMEMBER: backups"), Reply("**DONE**: 8421 [h1], glacier [h2, h77]")
    )
    assert (answer["text"], answer["dropped_citations"]) == ("8421 [h1], glacier [h2]", 1)
    assert [hit["pointer"] for hit in answer["citations"]] == ["h1", "h2"]
    events = [
        "run_start",
        "proactive_queries",
        "proactive_chunks",
        "remember_gap",
        "remember_queries",
        "remember_chunks",
        "stop",
    ]
    assert [entry["event"] for entry in log] == events
    assert (log[0]["query"], log[3]["gap"], log[4]["queries"], log[6]["stop_reason"]) == (
        "Which port?",
        "backups",
        ["backups"],
        "done",
    )
    assert "8421" in log[3]["context"]
    assert set(log[2]["chunks"][0]) == {"id", "source", "score"}


@pytest.mark.parametrize(
    ("replies", "reason"),
    [(["CLARIFY: Which service?"], "ask"), (["REMEMBER: a", "REMEMBER: b"], "max_remembers")],
)
def test_the_other_ways_to_stop(world, model, replies, reason):
    answer, log = asked(world, model, *map(Reply, replies))
    assert answer["stop_reason"] == log[-1]["stop_reason"] == reason


def trickle(handler):
    handler.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
    try:
        for _ in range(100):
            handler.wfile.write(b" ")
            time.sleep(0.1)
    except ConnectionError:
        pass


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply("Well, it depends on many things."), "did not reply with DONE"),
        (Reply("DONE: 9999 [h500]"), "never shown"),
        (lambda handler: handler.send({}, 500), "HTTP status 500"),
        (lambda handler: handler.send("<html>"), "not JSON"),
        (trickle, "did not answer within 1 seconds"),
    ],
)
def test_a_model_that_fails_gives_a_clear_error(world, model, reply, cause):
    error, log = asked(world, model, reply, status=1)
    assert cause in error
    assert log[-1]["stop_reason"] == "error"


def test_a_token_in_the_question_reaches_neither_the_log_nor_the_model(world, model):
    _, log = asked(world, model, Reply("DONE: no"), question=f"Is {TOKEN} the port?")
    assert TOKEN not in json.dumps([log, model.requests])


def test_without_a_model_it_says_what_to_configure(world):
    assert "under [model]" in world.run("ask", "Why?", status=1).stderr


def test_a_model_on_another_machine_is_refused_unless_allowed(world):
    world.policy('[model]\nurl = "https://models.invalid/v1"')
    assert "Refused (local only)" in world.run("ask", "Why?", status=1).stderr


def test_the_caller_can_supply_the_models_the_embedder_and_any_stage(world, session):
    pytest.importorskip("numpy")
    session.user("The automobile is blue").save()

    def embedder(texts):
        return [[1.0, 0.0] for _ in texts]

    embedder.name = "constant"
    with world.open() as memory:
        answer = memory.ask(
            "Colour?",
            model=lambda system, prompt: "DONE: blue [h1]",
            light_model=lambda system, prompt: "car",
            embedder=embedder,
        )
        assert answer.citations[0].text == "The automobile is blue"
        stages = moorline.Stages(
            retrieve=lambda query: [moorline.Hit("n5", "note", query)],
            decide=lambda question, context: f"DONE: {context}",
        )
        assert memory.ask("Anything?", stages=stages).text == '[n5] : "Anything?"'


def python_running(script):
    return json.dumps([sys.executable, str(script)])


def test_a_command_runs_only_while_it_is_the_one_that_was_trusted(world):
    script = world.write("model.py", f"open(r'{world.home}/ran', 'w'); print('DONE: yes')")
    world.policy(f"allow_scripts = true\n[model]\ncommand = {python_running(script)}")
    assert "is not trusted" in world.run("ask", "Well?", status=1).stderr
    assert not (world.home / "ran").exists()
    world.run("trust", "--model")
    assert world.run("ask", "Well?").stdout == "yes\n"
    (world.home / "ran").unlink()
    script.write_text(script.read_text() + " ")
    assert "model.py has changed since it was trusted" in world.run("ask", "Well?", status=1).stderr
    assert not (world.home / "ran").exists()


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import time; time.sleep(60)", "did not answer"),
        ("exit(3)", "status 3"),
        ("while True: print('x' * 9999)", "more than 8 MiB"),
    ],
)
def test_a_command_that_fails_gives_a_clear_error(world, source, cause):
    script = world.write("model.py", source)
    command = python_running(script)
    world.policy(f"allow_scripts = true\n[model]\ncommand = {command}\ntimeout_seconds = 2")
    world.run("trust", "--model")
    assert cause in world.run("ask", "Well?", status=1).stderr


def test_sync_indexes_the_questions_that_a_note_answers_and_no_hook_calls_the_model(world, model):
    world.policy(f'[model]\nurl = "{model.url}/v1"\nindex_questions = true')
    model.answer = lambda request: Reply("Sure!\nWhere do reimbursements live?")
    world.run("note", "add", "Refunds", "They are ledger rows.")
    world.hook()
    assert model.requests == []
    world.run("sync")
    world.run("sync")
    assert len(model.requests) == 1
    assert [hit["pointer"] for hit in world.hits("reimbursement")] == ["n1"]
