"""This module turns Claude Code's records into events, from version 1.0 to 2.1."""

import os
import re
from collections.abc import Iterator
from typing import Any, cast

from moorline.hosts import facts, jsonl
from moorline.hosts.base import field
from moorline.hosts.bookmarks import Bookmarks
from moorline.hosts.claude_code import entrypoints, prompts, tools
from moorline.hosts.claude_code.queue import Queue
from moorline.hosts.events import Place, key, rooted, text_of, without
from moorline.hosts.jsonl import Record
from moorline.limits import LINE_BYTES
from moorline.records import Cursor, FactName, Item, Move, SessionFact, Transcript
from moorline.text.dates import seconds

_BOOKKEEPING = frozenset(
    """agent-color agent-name agent-setting ai-title api-request api-request-blob api-request-route
    api-request-shape
    atis-latch bridge-session call-started cost-state custom-title declined-call
    file-history-delta file-history-snapshot last-prompt
    mode permission-mode pr-link progress summary tag tools-used
    worktree-state""".split()
)
_READ_WITH_THEIR_RESULTS = ("AskUserQuestion", "ExitPlanMode", "TaskCreate")
_RECAP_HINT = "(disable recaps in /config)"
_UUID = rb'"uuid": ?"([^"]+)"'


class ClaudeCursor(jsonl.FileCursor, total=False):
    named: bool  # the user has given the session a title
    awaits_leaf: bool  # a summary has named a record that may come later in the file
    scripted: bool  # a script began the session
    warmup: bool  # it is a subagent that only fills the host's cache


def _own(cursor: Cursor) -> ClaudeCursor:
    return cast(ClaudeCursor, cursor)


def _scripted(record: Record, cursor: Cursor) -> str:
    """A script that adds a turn to a person's session does not make the session a script's."""
    entrypoint = field(record, "entrypoint")
    if not facts.has_begun(cursor) and entrypoint in entrypoints.SCRIPTED:
        _own(cursor)["scripted"] = True
        return "yes"
    if _own(cursor).get("scripted") and entrypoint and entrypoint not in entrypoints.SCRIPTED:
        return "no"
    return ""


def _departure(record: Record) -> Iterator[Item]:
    """A session moves to another folder, or goes to the background as a copy under a new id."""
    if record["type"] == "relocated":
        yield Move(field(record, "relocatedCwd"))
    elif successor := field(record, "continuedInSessionId"):
        yield SessionFact("continued in", successor, seconds(record.get("timestamp")))


def _with_task(text: str, details: Record) -> str:
    """Makes the first line name a task that was left running, however the host has worded it."""
    task = field(details, "taskId") if details.get("status") == "async_launched" else ""
    if task and f"Task ID: {task}" not in text.partition("\n")[0]:
        return f"Task ID: {task}\n{text}"
    return text


class Reader:
    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._subagent = "agent-" in transcript.session
        self._uuids: set[bytes] = set()  # of the records before `_scanned`
        self._scanned = 0

    def parse(self, record: Record, cursor: Cursor) -> Iterator[Item]:
        bookmarks = Bookmarks(self._transcript.path, cursor)
        bookmarks.advance()
        items = self._items(record, cursor, bookmarks)
        return facts.with_facts(items, self._facts(record, cursor, bookmarks), cursor)

    def _facts(self, record: Record, cursor: Cursor, bookmarks: Bookmarks) -> facts.Stated:
        kind = record["type"]
        if kind == "custom-title":
            _own(cursor)["named"] = True  # it outranks any title that the host makes up
            bookmarks.add("title")
            return {"title": field(record, "customTitle")}
        if kind == "summary" and not self._has_passed(leaf := field(record, "leafUuid"), cursor):
            # Up to 2.0, the summaries of other sessions are written to whichever file is open.
            bookmarks.add(f"summary {leaf}")
            _own(cursor)["awaits_leaf"] = True
            return {}
        if kind in ("ai-title", "summary") and not _own(cursor).get("named"):
            return {"title": field(record, "aiTitle") or field(record, "summary")}
        if kind == "pr-link":
            return {"pull request": field(record, "prUrl")}
        if kind not in ("user", "assistant") or (record.get("isSidechain") and not self._subagent):
            return {}
        stated: dict[FactName, str] = {
            "branch": field(record, "gitBranch"),
            "folder": field(record, "cwd"),
            "scripted": _scripted(record, cursor),
        }
        if kind == "user":
            stated["continues"] = prompts.continued_session(
                record, text_of(record["message"]["content"])
            )
        if not facts.has_begun(cursor):  # a session can be named before its first prompt
            stated["title"] = field(bookmarks.record("title"), "customTitle")
        if _own(cursor).get("awaits_leaf") and not _own(cursor).get("named"):
            summary = bookmarks.record(f"summary {field(record, 'uuid')}")
            stated["title"] = field(summary, "summary")
        return stated

    def _has_passed(self, uuid: str, cursor: Cursor) -> bool:
        """Says whether the record with this uuid stands earlier in the file, or none is named."""
        if not uuid:
            return True
        with open(self._transcript.path, "rb") as file:
            file.seek(self._scanned)
            while self._scanned < _own(cursor)["offset"] and (line := file.readline(LINE_BYTES)):
                self._uuids.update(re.findall(_UUID, line))
                self._scanned += len(line)
        return uuid.encode(errors="replace") in self._uuids

    def _items(self, record: Record, cursor: Cursor, bookmarks: Bookmarks) -> Iterator[Item]:
        kind = record["type"]
        if kind in _BOOKKEEPING or _own(cursor).get("warmup"):
            return
        if kind in ("relocated", "continued-in"):
            yield from _departure(record)
            return
        uuid = record.get("uuid")
        place = Place(
            "" if uuid else self._transcript.key,  # a fork repeats records under the same uuid
            str(uuid or _own(cursor)["line"]),
            seconds(record.get("timestamp")),
            of_subagent=bool(record.get("isSidechain"))
            and not self._subagent,  # 1.0 wrote subagents inline
        )
        queue = Queue(cursor, bookmarks)
        if kind == "assistant":
            yield from self._queued(queue.before_reply())
            yield from self._reply(record, place, bookmarks)
        elif kind == "user":
            queue.note_version(field(record, "version"))
            yield from self._results(record, place, bookmarks)
            if not record.get("isMeta"):
                yield from self._prompt(record, record["message"]["content"], place, cursor, queue)
        elif kind == "attachment":
            attachment = record["attachment"]
            if attachment.get("type") == "queued_command":  # a prompt typed mid-turn
                yield from self._prompt(attachment, attachment["prompt"], place, cursor, queue)
        elif kind == "queue-operation":
            yield from self._queued(queue.operation(record))
        elif kind != "system":
            yield jsonl.unknown(kind)
        elif record.get("subtype") == "compact_boundary":
            yield place.event(0, "host", "compaction", "The context was compacted.")
        elif record.get("subtype") == "away_summary":
            recap = field(record, "content").removesuffix(_RECAP_HINT).strip()
            yield place.event(0, "host", "message", recap, action="recap")

    def _prompt(
        self, flags: Record, content: Any, place: Place, cursor: Cursor, queue: Queue
    ) -> Iterator[Item]:
        text, first = text_of(content), not facts.has_begun(cursor)
        if self._subagent and first and text == "Warmup":  # 2.0 starts these to fill its cache
            _own(cursor)["warmup"] = True
        elif text and not queue.is_repeat(text):
            yield from prompts.events(flags, text, place, subagent=self._subagent, first=first)

    def _queued(self, records: Iterator[Record]) -> Iterator[Item]:
        for record in records:
            text, time = text_of(record["content"]), record.get("timestamp")
            place = Place("queue", f"{key(time, text):x}", seconds(time))
            yield from prompts.events({}, text, place, subagent=self._subagent, first=False)

    def _reply(self, record: Record, place: Place, bookmarks: Bookmarks) -> Iterator[Item]:
        if record.get("isApiErrorMessage") or record["message"].get("model") == "<synthetic>":
            return
        content = record["message"]["content"]
        blocks: list[Record] = (
            [{"type": "text", "text": content}] if isinstance(content, str) else content
        )
        for number, block in enumerate(blocks):
            if block["type"] == "text":
                yield place.event(number, "agent", "message", text_of([block]))
            elif block["type"] == "tool_use":
                if block["name"] in _READ_WITH_THEIR_RESULTS:
                    bookmarks.add(block["id"])
                yield rooted(tools.call_event(block, number, place), field(record, "cwd"))

    def _results(self, record: Record, place: Place, bookmarks: Bookmarks) -> Iterator[Item]:
        content = record["message"]["content"]
        for number, block in enumerate(content if isinstance(content, list) else ()):
            if block.get("type") != "tool_result":
                continue
            call = block["tool_use_id"]
            text = without(text_of(block.get("content")), "system-reminder")
            if text.startswith("<persisted-output>"):
                text = self._spilled(text) or text
            if block.get("is_error"):
                yield from tools.failure(record, text, place, number, call)
                continue
            details = record.get("toolUseResult")
            details = details if isinstance(details, dict) else {}
            result = place.result(number, call, _with_task(text, details), 0)
            use = tools.tool_use(bookmarks.record(call), call)
            yield from tools.meaning(use, details, result, place, number) or [result]

    def _spilled(self, preview: str) -> str:
        """Output over 30,000 characters is in a side file.

        Only this session's own folder is looked in.
        """
        named = re.search(r"saved to: .*[/\\]tool-results[/\\]([\w.-]+)\n", preview[:2_000])
        session = self._transcript.path.partition(f"{os.sep}subagents{os.sep}")[0]
        session = os.path.realpath(session.removesuffix(".jsonl"))
        path = os.path.join(session, "tool-results", named[1]) if named else ""
        if not os.path.isfile(path) or os.path.realpath(path) != path:
            return ""
        half = LINE_BYTES // 8
        with open(path, "rb") as file:
            start = file.read(half)
            skipped = file.seek(max(os.path.getsize(path) - half, len(start))) - len(start)
            gap = f"\n[moorline cut {skipped:,} bytes here]\n".encode() if skipped else b""
            return (start + gap + file.read(half)).decode(errors="replace")
