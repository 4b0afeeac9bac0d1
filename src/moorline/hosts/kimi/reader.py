"""This module turns Kimi Code's records into events."""

import re
from collections.abc import Iterator

from moorline.hosts import jsonl, questions
from moorline.hosts.bookmarks import Bookmarks
from moorline.hosts.events import Place, began_turn, text_of, undo_turns
from moorline.hosts.jsonl import Record
from moorline.records import Cursor, Item, Transcript
from moorline.text.dates import seconds

_BOOKKEEPING = ("context.undone", "context.update_token_count")
_REFUSED = re.compile(r'Tool "[^"]+" was not run because the user rejected')


def read(transcript: Transcript, cursor: Cursor) -> Iterator[list[Item]]:
    return jsonl.read(transcript.path, cursor, lambda record: _parse(record, transcript, cursor))


def _parse(record: Record, transcript: Transcript, cursor: Cursor) -> Iterator[Item]:
    """Only `context.` records are the conversation. The rest repeat it or keep books."""
    session, bookmarks = transcript.session, Bookmarks(transcript.path, cursor)
    bookmarks.advance()
    kind, time = record["type"], seconds(record.get("time"))
    # Keyed by time and line, without the session, so that a fork's copy of the file gives the same
    # events.
    place = Place(str(time or session), str(jsonl.place_of(cursor)["line"]), time)
    if kind == "context.append_message":
        yield from _message(record["message"], place, cursor, subagent="/" in session)
    elif kind == "context.append_loop_event":
        yield from _loop_event(record["event"], place, bookmarks)
    elif kind == "context.apply_compaction":
        yield place.event(0, "host", "compaction", "The context was compacted.")
        yield place.event(1, "host", "summary", text_of(record.get("summary")))
    elif kind == "context.undo":
        yield from undo_turns(cursor, record.get("count", 1))
    elif kind == "context.clear":
        yield from undo_turns(cursor)
    elif kind.startswith("context.") and kind not in _BOOKKEEPING:
        yield jsonl.unknown(kind)


def _message(message: Record, place: Place, cursor: Cursor, *, subagent: bool) -> Iterator[Item]:
    text, origin = text_of(message["content"]), message.get("origin") or {}
    if subagent and origin.get("kind") not in ("injection", "hook_result"):
        yield place.event(0, "agent", "message", text, action="task")
        return
    if origin.get("kind") == "skill_activation" and origin.get("trigger") == "user-slash":
        text = f"/skill:{origin['skillName']} {origin.get('skillArgs') or ''}".strip()
    elif origin.get("kind") != "user":
        return
    prompt = place.event(0, "user", "message", text)
    began_turn(cursor, prompt)
    yield prompt


def _loop_event(event: Record, place: Place, bookmarks: Bookmarks) -> Iterator[Item]:
    if event["type"] == "content.part":
        yield place.event(0, "agent", "message", text_of([event["part"]]))
    elif event["type"] == "tool.call":
        if event["name"] in questions.ASKING_TOOLS:
            bookmarks.add(event["toolCallId"])
        yield place.call(0, event["toolCallId"], event["name"], event.get("args"))
    elif event["type"] == "tool.result":
        yield from _result(event["toolCallId"], event["result"], place, bookmarks)


def _result(call: str, outcome: Record, place: Place, bookmarks: Bookmarks) -> Iterator[Item]:
    text, failed = text_of(outcome.get("output")), bool(outcome.get("isError"))
    code = re.search(r"exit code: (\d{1,3})\.$", text[-60:]) if failed else None
    result = place.result(0, call, text, int(code[1]) if code else int(failed))
    if failed and _REFUSED.match(text):
        yield from questions.refusal(place, 0, call, text.partition("Reason: ")[2])
    elif asking := bookmarks.record(call):
        asked, given = asking["event"]["args"].get("questions"), questions.printed_answers(text)
        answers = [questions.answer(questions.find(asked, name), given[name]) for name in given]
        yield from questions.exchange(place, 0, answers, result.key) or [result]
    else:
        yield result
