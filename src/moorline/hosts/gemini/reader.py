"""This module turns Gemini CLI's records into events."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, TypedDict, cast

from moorline.hosts import jsonl, questions
from moorline.hosts.base import field
from moorline.hosts.events import NOT_RUN, Place, key, text_of, without
from moorline.hosts.jsonl import Record
from moorline.records import Cursor, Item, Rewind, Transcript
from moorline.text.dates import seconds

_ACKNOWLEDGED = "Got it. Thanks for the additional context!"
_FINISHED = ("success", "error", "cancelled")
_REMEMBERED = 400
_SHELL_OPENS = (
    "I ran the following shell command:\n```sh\n"  # how a `!command` is told to the model
)
_SHELL_OUTPUT = "\n```\n\nThis produced the following result:\n```\n"


def read(transcript: Transcript, cursor: Cursor) -> Iterator[list[Item]]:
    subagent = "/" in Path(transcript.path).as_posix().partition("/chats/")[2]
    reader = _Reader(transcript.session, subagent, cursor)
    if transcript.path.endswith(".jsonl"):
        yield from jsonl.read(transcript.path, cursor, reader.parse)
        return
    messages = jsonl.whole(transcript.path).get("messages")
    if not isinstance(messages, list):
        raise OSError("it is not a Gemini CLI session")
    cursor.clear()
    yield [item for message in messages for item in jsonl.parsed(message, reader.parse)]


def tool_output(response: Any) -> tuple[str, int]:
    """Returns a `functionResponse`'s text and status.

    A failed command counts as a success, and says otherwise in its text.
    """
    text = text_of(response.get("output") or response.get("error"))
    text = (
        text.strip()
        .removeprefix("<untrusted_context>")
        .removesuffix("</untrusted_context>")
        .strip()
    )
    codes = re.findall(r"^Exit Code: (\d{1,3})$", text[-400:], re.MULTILINE)
    return text, int(codes[-1]) if codes else int("error" in response)


def tool_result(place: Place, block: object, call: object, response: Any) -> Iterator[Item]:
    text, status = tool_output(response)
    reason = questions.cancellation_reason(text) if "error" in response else None
    if reason is None:
        yield place.result(block, call, text, status)
    else:
        yield from questions.refusal(place, block, call, reason)


def user_turn(place: Place, text: str) -> Iterator[Item]:
    """Reads a prompt, or a command that the user ran with `!` and its output."""
    if text.startswith(_SHELL_OPENS) and _SHELL_OUTPUT in text:
        command, _, output = text.removeprefix(_SHELL_OPENS).partition(_SHELL_OUTPUT)
        yield place.call(0, place.record, "run_shell_command", command)
        yield place.result("result", place.record, output.removesuffix("```").strip(), None)
    else:
        yield place.event(0, "user", "message", text)


class GeminiCursor(TypedDict, total=False):
    copying: bool  # a compression is writing the kept turns again
    said: list[int]  # checksums of what was read lately
    calls_seen: list[int]


class _Reader:
    """A message is written again each time it changes.

    `$patch` removals are not applied: compression makes them.
    """

    def __init__(self, session: str, subagent: bool, cursor: Cursor) -> None:
        self._session, self._subagent = session, subagent
        self._cursor = cast(GeminiCursor, cursor)

    def _is_new(self, group: Literal["said", "calls_seen"], *identity: object) -> bool:
        seen = self._cursor.setdefault(group, [])
        if key(*identity) in seen:
            return False
        seen[:] = [*seen[-_REMEMBERED:], key(*identity)]
        return True

    def parse(self, record: Record) -> Iterator[Item]:
        if "$patch" in record:
            self._cursor["copying"] = False
        elif "$rewindTo" in record:
            yield Rewind(key(self._session, record["$rewindTo"], 0))
        elif "$set" in record:
            for message in record["$set"].get("messages", ()):
                yield from self.parse(message)
        elif record.get("type") in ("user", "gemini"):
            yield from self._message(record)
        elif record.get("type") not in ("info", "warning", "error") and "sessionId" not in record:
            yield jsonl.unknown(record.get("type"))

    def _message(self, record: Record) -> Iterator[Item]:
        place = Place(self._session, field(record, "id"), seconds(record.get("timestamp")))
        text = text_of(record.get("displayContent") or record.get("content"))
        text = without(text, "session_context", "hook_context").strip()
        # A compression has no marker: a summary, a fixed reply, then the kept turns again under new
        # ids.
        if (
            record["type"] == "user"
            and "<state_snapshot>" in text[:4_000]
            and "</state_snapshot>" in text
        ):
            self._cursor["copying"] = True
            yield place.event("compaction", "host", "compaction", "The context was compacted.")
            yield place.event(0, "host", "summary", text)
        elif (
            text
            and text != _ACKNOWLEDGED
            and (self._is_new("said", text) or not self._cursor.get("copying"))
        ):
            if record["type"] == "user" and not self._subagent:
                yield from user_turn(place, text)
            else:
                yield place.event(
                    0, "agent", "message", text, action="task" if record["type"] == "user" else ""
                )
        for call in record.get("toolCalls") or ():
            if call["status"] in _FINISHED and self._is_new("calls_seen", call["id"]):
                place = place._replace(record=str(call["id"]))
                yield place.call("call", call["id"], call["name"], call.get("args"))
                for part in (call.get("result") or [])[:1]:
                    yield from _outcome(place, call, part["functionResponse"]["response"])


def _outcome(place: Place, call: Record, response: Any) -> Iterator[Item]:
    text, status = tool_output(response)
    result = place.result("result", call["id"], text, status)
    if call["name"] in questions.ASKING_TOOLS and (given := questions.printed_answers(text)):
        asked = call["args"]["questions"]
        answers = [questions.answer(questions.find(asked, name), given[name]) for name in given]
        yield from questions.exchange(place, "result", answers, result.key) or [result]
    elif call["status"] == "cancelled" and questions.cancellation_reason(text) is None:
        yield result._replace(status=NOT_RUN)
    else:
        yield from tool_result(place, "result", call["id"], response)
