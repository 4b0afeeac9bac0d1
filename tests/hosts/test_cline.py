"""Cline's history. The shapes of a compaction and of a question are from its source."""

import json

import pytest

SESSION = "1798233302120_abcde"


def said(text):
    return {"role": "user", "content": [{"type": "text", "text": text}]}


def exchange(id, name, given, content):
    call = {"type": "tool_use", "id": id, "name": name, "input": given}
    result = {"type": "tool_result", "tool_use_id": id, "content": content}
    return [{"role": "assistant", "content": [call]}, {"role": "user", "content": [result]}]


@pytest.fixture
def save(world):
    def write(suffix, document):
        path = f".cline/data/sessions/{SESSION}/{SESSION}{suffix}"
        return world.write(path, json.dumps(document))

    write(".json", {"cwd": str(world.project)})
    return write


def test_only_what_the_user_typed_or_answered_is_theirs_and_a_rewrite_doubles_nothing(world, save):
    command = '<user_command slash="review">A long template</user_command> the parser'
    messages = [said(f'<user_input mode="act">{command}</user_input>'), said("[SYSTEM] Go on.")]
    save(".messages.json", {"messages": messages})
    assert world.texts() == ["/review the parser"]
    messages += exchange(
        "a", "ask_question", {"question": "Which?", "options": ["A"]}, "The old one"
    )
    save(".messages.json", {"messages": messages})
    assert world.texts() == ["/review the parser", "The old one"]


def test_each_command_of_a_call_has_its_own_result_and_a_compaction_its_place(world, save):
    outcomes = [
        {"result": "clean", "success": True},
        {"result": "2 failed", "error": "Command exited with code 2", "success": False},
    ]
    messages = exchange("a", "run_commands", {"commands": ["make lint", "make test"]}, outcomes)
    save(".messages.json", {"messages": [*messages, said("<user_input>Next</user_input>")]})
    summary = {"metadata": {"kind": "compaction_summary", "summary": "Checks were run."}}
    save(".compaction.json", {"source_message_count": 2, "messages": [summary]})
    events = world.events()
    assert [(event.text, event.status, event.call) for event in events[:4]] == [
        ("make lint", None, None),
        ("make test", None, None),
        ("clean", 0, 1),
        ("2 failed", 2, 2),
    ]
    assert [event.kind for event in events[4:]] == ["compaction", "summary", "message"]


def test_a_file_caught_half_written_is_reported_and_read_later(world, save):
    whole = {"messages": [said("<user_input>Hello</user_input>")]}
    save(".messages.json", whole).write_text(json.dumps(whole)[:30])
    assert "not a whole JSON object" in world.run("sync").stderr
    save(".messages.json", whole)
    assert world.texts() == ["Hello"]


def spoilings(value):
    """`value` with each of its parts in turn replaced by something of the wrong kind."""
    yield from (None, 7, [], {}, [None], "text")
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            for part in spoilings(value[key]):
                copy = value.copy()
                copy[key] = part
                yield copy


def test_a_message_of_the_wrong_shape_never_stops_the_rest(world, save):
    sound = [
        said("<user_input>Go</user_input>"),
        {"role": "assistant", "content": [{"type": "text", "text": "Going."}]},
        *exchange("a", "run_commands", {"commands": ["ls"]}, [{"result": "a", "success": True}]),
        *exchange("b", "read_files", {"files": [{"path": "a"}]}, "text"),
        *exchange("c", "editor", {"path": "a", "old_text": "b", "new_text": "c"}, "done"),
        *exchange("d", "ask_question", {"question": "Which?"}, "That"),
    ]
    messages = [spoilt for message in sound for spoilt in (*spoilings(message), message)]
    save(".messages.json", {"messages": [*messages, said("<user_input>The end</user_input>")]})
    assert world.texts()[-1] == "The end"
    assert not (world.data / "crashes.log").exists()
