"""This module follows the prompts that are typed while the agent works.

Each is logged as `enqueue`. `dequeue` means that it follows as a `user` record, and `remove` that
it was handed to the agent mid-turn. Only newer versions then repeat it as an attachment.
"""

import re
from collections.abc import Iterator
from typing import Literal, TypedDict, cast

from moorline.hosts.bookmarks import Bookmarks
from moorline.hosts.claude_code.prompts import is_for_the_agent
from moorline.hosts.events import key, text_of
from moorline.hosts.jsonl import Record
from moorline.records import Cursor

_LAST_WITHOUT_ATTACHMENT = [2, 1, 91]  # the newest version seen to write none
_TASK_ENDED = r"(?s)<task-notification>\s*<task-id>(\w+)<.{0,600}?<status>(\w+)<"
_LONGEST = 20  # a killed host leaves its entries in the queue for good


_Stage = Literal["given", "removed", "queued"]
_STAGES: tuple[_Stage, ...] = ("given", "removed", "queued")


class QueueCursor(TypedDict, total=False):
    """This holds checksums of prompts: `queued`, then `removed`, then `given` as events."""

    queued: list[int]
    removed: list[int]
    given: list[int]
    attaches: bool  # whether this version of the host repeats a removed prompt


class Queue:
    def __init__(self, cursor: Cursor, bookmarks: Bookmarks) -> None:
        self._cursor, self._bookmarks = cast(QueueCursor, cursor), bookmarks

    def operation(self, record: Record) -> Iterator[Record]:
        """Follows one operation, and yields the `enqueue` records that proved prompts or ends."""
        text, operation = text_of(record.get("content")).strip(), record.get("operation")
        queued = self._cursor.setdefault("queued", [])
        if operation == "enqueue" and text and is_for_the_agent(text):
            self._bookmarks.add(key(text))
            queued[:] = [*queued[-_LONGEST:], key(text)]
        elif operation == "enqueue" and (ended := re.match(_TASK_ENDED, text)):
            # The notice itself may come only after a compaction, or never.
            notice = f"<task-notification><task-id>{ended[1]}</task-id><status>{ended[2]}</status>"
            yield {**record, "content": f"{notice}</task-notification>"}
        elif operation == "dequeue":
            del queued[:1]
        elif operation == "popAll":  # taken back into the input box
            queued.clear()
        elif operation == "remove":  # with no text named, all that waited goes at once
            removed = [prompt for prompt in queued if not text or prompt == key(text)]
            queued[:] = [prompt for prompt in queued if prompt not in removed]
            self._cursor.setdefault("removed", []).extend(removed)
            if not self._cursor.get("attaches"):
                yield from self._give()

    def note_version(self, version: str) -> None:
        numbers = [int(number) for number in re.findall(r"\d{1,6}", version)]
        self._cursor["attaches"] = numbers > _LAST_WITHOUT_ATTACHMENT

    def before_reply(self) -> Iterator[Record]:
        """Once the agent replies, no attachment is coming for what was removed."""
        yield from self._give()
        self._cursor.pop("given", None)

    def is_repeat(self, text: str) -> bool:
        """Takes in a prompt that has its own record, and says whether it was given already."""
        prompt = key(text.strip())
        for stage in _STAGES:
            if prompt in self._cursor.get(stage, ()):
                self._cursor[stage].remove(prompt)
                return stage == "given"
        return False

    def _give(self) -> Iterator[Record]:
        for prompt in self._cursor.pop("removed", ()):
            if record := self._bookmarks.record(prompt):
                self._cursor.setdefault("given", []).append(prompt)
                yield record
