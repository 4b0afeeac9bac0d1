"""Gemini CLI. Quirks are as seen in 0.72.0."""

import hashlib
import json
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from moorline.hosts import jsonl, questions
from moorline.hosts.base import Host, entries, field, folder_from, in_files, inside
from moorline.hosts.events import NOT_RUN, Place, key, text_of, without
from moorline.hosts.jsonl import Record
from moorline.limits import FILE_BYTES
from moorline.records import Cursor, Item, Origin, Rewind, Transcript
from moorline.text.dates import seconds

if TYPE_CHECKING:
    from moorline.hosts.wiring.steps import Step

_ACKNOWLEDGED = "Got it. Thanks for the additional context!"
_FINISHED = ("success", "error", "cancelled")
_REMEMBERED = 400
_SHELL_OPENS = (
    "I ran the following shell command:\n```sh\n"  # how a `!command` is told to the model
)
_SHELL_OUTPUT = "\n```\n\nThis produced the following result:\n```\n"


def tool_output(response: Any) -> tuple[str, int]:
    """A `functionResponse`'s text and status. A failed command counts as a success, and says otherwise in its text."""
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
    """A prompt, or a command that the user ran with `!` and its output."""
    if text.startswith(_SHELL_OPENS) and _SHELL_OUTPUT in text:
        command, _, output = text.removeprefix(_SHELL_OPENS).partition(_SHELL_OUTPUT)
        yield place.call(0, place.record, "run_shell_command", command)
        yield place.result("result", place.record, output.removesuffix("```").strip(), None)
    else:
        yield place.event(0, "user", "message", text)


class Gemini(Host):
    name = "gemini"
    title = "Gemini CLI"
    program = "gemini"
    client = "gemini-cli"
    shell_marker = "GEMINI_CLI"

    def __init__(self) -> None:
        self._hashes: dict[str, str] = {}  # of the folders asked about so far

    def home(self) -> Path:
        return folder_from("GEMINI_CLI_HOME", "") / ".gemini"

    def _launched_in(self, project: Path) -> str:
        """The records do not say. Old versions named the folder by a hash of the path, and left no marker."""
        if project.name in self._hashes:
            return self._hashes[project.name]
        try:
            return (project / ".project_root").read_text(encoding="utf-8").strip()
        except FileNotFoundError:
            pass
        try:
            known = json.loads((self.home() / "projects.json").read_bytes())["projects"]
            return next(
                (
                    str(path)
                    for path, slug in known.items()
                    if project.name in (slug, _hashed(path))
                ),
                "",
            )
        except (FileNotFoundError, *jsonl.MALFORMED):
            return ""

    def transcripts(self, folders: Sequence[str] | None) -> list[Transcript]:
        self._hashes |= {_hashed(folder): folder for folder in folders or ()}
        paths = []
        for entry in entries(self.home() / "tmp"):
            folder = self._launched_in(Path(entry.path)) if entry.is_dir() else ""
            if folder and inside(folder, folders):
                paths += [
                    f"{top}/{name}"
                    for top, _, names in os.walk(f"{entry.path}/chats")
                    for name in names
                ]
        return self._of(
            [
                path
                for path in paths
                if path.endswith((".json", ".jsonl"))
                and os.path.isfile(path)
                and not os.path.islink(path)
            ]
        )

    def _of(self, paths: list[str]) -> list[Transcript]:
        # A resume also leaves a stub file with the session's id, so the key is the file's name.
        return in_files(
            self.name,
            [("/".join(Path(path).parts[-2:]), _session_id(path), path) for path in paths],
        )

    def identify(self, path: str) -> list[Transcript]:
        return self._of([path]) if b'"projectHash"' in _opening(path) else []

    def origin(self, transcript: Transcript) -> Origin | None:
        project, _, rest = transcript.path.rpartition("/chats/")
        return (
            Origin(self._launched_in(Path(project)), os.path.dirname(rest))
            if project
            else Origin("")
        )

    def read(self, transcript: Transcript, cursor: Cursor) -> Iterator[list[Item]]:
        subagent = "/" in transcript.path.partition("/chats/")[2]
        reader = _Reader(transcript.session, subagent, cursor)
        if transcript.path.endswith(".jsonl"):
            yield from jsonl.read(transcript.path, cursor, reader.parse)
            return
        if os.path.getsize(transcript.path) > FILE_BYTES:
            raise OSError(f"it is larger than the limit of {FILE_BYTES >> 20} MiB")
        try:
            messages = list(json.loads(Path(transcript.path).read_bytes())["messages"])
        except jsonl.MALFORMED:
            raise OSError("it is not a Gemini CLI session") from None
        cursor.clear()
        yield [item for message in messages for item in jsonl.parsed(message, reader.parse)]

    def wiring(self, executable: str, plugin: Path) -> "list[Step]":
        from moorline.hosts.wiring.configs import gemini_like

        return gemini_like(self.program, self.home(), "GEMINI.md", executable)


def _opening(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read(300)
    except OSError:
        return b""  # reading the transcript itself reports it


def _session_id(path: str) -> str:
    """From the header, since the file's name has only its first eight characters."""
    found = re.search(rb'"sessionId": ?"([\w-]+)"', _opening(path))
    return found[1].decode() if found else Path(path).stem


def _hashed(folder: str) -> str:
    return hashlib.sha256(os.fsencode(folder)).hexdigest()


class _Reader:
    """A message is written again each time it changes. `$patch` removals are not applied: compression makes them."""

    def __init__(self, session: str, subagent: bool, cursor: Cursor) -> None:
        self._session, self._subagent, self._cursor = session, subagent, cursor

    def _is_new(self, group: str, *identity: object) -> bool:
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
        # A compression has no marker: a summary, a fixed reply, then the kept turns again under new ids.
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
            if call["status"] in _FINISHED and self._is_new("calls seen", call["id"]):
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
