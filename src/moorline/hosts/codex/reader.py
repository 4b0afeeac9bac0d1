"""This module turns Codex's records into events.

A rollout says most things twice: as a `response_item` (what the model saw) and as an `event_msg`,
which in the current format is an item. Messages come from the second, since `role: user` does not
mean that the user wrote it. Direct calls come from the first, since a denied command or a rejected
patch leaves no item. Both forms of a result get one key, so whichever comes first is kept.
"""

from collections.abc import Iterator
from typing import Any, cast

from moorline.hosts import facts, jsonl, questions
from moorline.hosts.base import field
from moorline.hosts.bookmarks import Bookmarks
from moorline.hosts.codex import cards, header, imports, planning
from moorline.hosts.codex.calls import Calls
from moorline.hosts.codex.wrappers import delegated_task, own_words
from moorline.hosts.events import Place, began_turn, goal_change, key, rooted, text_of, undo_turns
from moorline.hosts.jsonl import Record
from moorline.records import Cursor, Item, RawEvent, SessionFact
from moorline.text.dates import seconds

_BOOKKEEPING = frozenset(
    {
        "inter_agent_communication_metadata",
        "retained_context",
        "session_meta",
        "token_usage_record",
        "turn_context",
        "world_state",
    }
)
_FROM_HOST = (
    "<environment_context>",
    "<subagent_notification>",
    "<turn_aborted>",
    "# AGENTS.md instructions",
)
_PROMPTS_REMEMBERED = 500
_OPENING_CHARS = 80  # a compaction may shorten a prompt, so prompts are known by how they begin
_SUMMARY = "Another language model started to solve this problem"


class CodexCursor(jsonl.FileCursor, total=False):
    prompts: list[int]  # a checksum of each prompt's opening, if all of them are known
    turn: tuple[int, int]  # a checksum of its id, and its count of prompts
    own: bool  # a subagent's file has passed its copy of the parent's history
    twin: int  # a checksum of the last message, which may come again in the other form
    handed_over: int  # the scope in which an output without a call has been met
    compactions: int
    imported: float  # when the turn began, if it is a copy of another agent's; 0 if unknown


class Reader:
    def __init__(
        self, path: str, file_id: str, metas: list[Record], subagent: bool, cursor: Cursor
    ) -> None:
        self._cursor, self._subagent = cursor, subagent
        self._own = cast(CodexCursor, cursor)
        self._thread = field(metas[0], "id")
        self._items = metas[0].get("history_mode") == "paginated"
        self._own_from = metas[0].get("subagent_history_start_ordinal") or 0
        # A legacy fork copies its parent's lines, `session_meta` included. Sharing a scope makes
        # them one event.
        self._copied = field(metas[-1], "id") != self._thread
        self._scope = field(metas[-1], "id") if self._copied and not self._items else file_id
        self._line_start = self._own.get("offset", 0)
        self._time = 0.0
        self._either_format = "history_mode" not in metas[0]
        self._bookmarks = Bookmarks(path, cursor)
        git = metas[0].get("git")
        self._branch = field(git, "branch") if isinstance(git, dict) else ""
        self._scripted = "yes" if header.is_scripted(metas[0]) else ""
        self._is_review = header.is_approval_review(metas[0])
        self._calls = Calls(path, cursor, self._place)
        self._calls.folder = field(metas[0], "cwd")
        self._follow_folder(self._bookmarks.record("turn context"))

    def _follow_folder(self, record: Record) -> None:
        if record.get("type") == "turn_context" and isinstance(record.get("payload"), dict):
            self._calls.folder = field(record["payload"], "cwd") or self._calls.folder

    def parse(self, record: Record) -> Iterator[Item]:
        self._bookmarks.advance()
        if record["type"] == "session_meta":
            self._own.setdefault("prompts", [])  # only a read from the start knows them all
        elif record["type"] == "turn_context":
            self._bookmarks.add("turn context")
            self._follow_folder(record)
        items = (
            rooted(item, self._calls.folder) if isinstance(item, RawEvent) else item
            for item in self._record(record)
        )
        stated: facts.Stated = {
            "branch": self._branch,
            "folder": self._calls.folder,
            "scripted": self._scripted,
        }
        return facts.with_facts(items, stated, self._cursor)

    def _record(self, record: Record) -> Iterator[Item]:
        start, self._line_start = self._line_start, self._own["offset"]
        kind, payload = record["type"], record.get("payload")
        self._time = seconds(record.get("timestamp"))
        if kind in _BOOKKEEPING or self._is_review or self._inherited(record):
            return
        if kind == "event_msg" and "imported" in self._own:
            yield from self._imported(payload)
        elif kind == "event_msg":
            yield from self._event(payload)
        elif kind == "response_item":
            yield from self._response(payload, start)
        elif kind == "compacted":
            yield from self._compaction(payload)
        else:
            yield jsonl.unknown(kind)

    def _imported(self, event: Any) -> Iterator[Item]:
        """Dates a copied event by its turn, and notes that the session is a copy up to now."""
        copied_at = self._time
        self._time = self._own["imported"] or copied_at
        if items := list(self._event(event)):
            yield from items
            yield SessionFact("imported", "yes", copied_at)

    def _began(self, event: Record) -> None:
        self._own["turn"] = (key(event["turn_id"]), 0)
        self._own.pop("imported", None)
        if imports.is_imported(field(event, "turn_id")):
            began = event.get("started_at")  # in seconds, though other times are milliseconds
            self._own["imported"] = seconds(began * 1000 if isinstance(began, int) else began)

    def _reply(self, place: Place, text: str) -> Iterator[Item]:
        if "imported" in self._own:
            yield from imports.reply(place, text)
        else:
            yield place.event(0, "agent", "message", text)

    def _inherited(self, record: Record) -> bool:
        """Says whether this is a subagent's copy of its parent's history."""
        if self._items or not (self._subagent and self._copied):
            return bool(record.get("ordinal", 0) < self._own_from)
        # 0.118: ids are time-ordered, and nothing else tells
        if record["payload"].get("type") == "task_started":
            self._own["own"] = field(record["payload"], "turn_id") > self._thread
        return not self._own.get("own")

    def _place(self, record: object) -> Place:
        return Place(self._scope, str(record), self._time)

    def _unnamed(self, text: str) -> Place:
        """Places a record with no id by its turn, its number in that turn and its content."""
        turn, prompts = self._own.get("turn", (0, 0))
        return self._place(f"{key(turn, prompts, text):x}")

    def _prompt(self, place: Place, text: str) -> Iterator[Item]:
        if self._subagent:
            yield place.event(0, "agent", "message", text, action="task")
        elif task := delegated_task(text):
            assignment = place.event(0, "agent", "message", task, action="task")
            began_turn(self._cursor, assignment)
            yield assignment
        elif text.startswith("<hook_prompt"):
            yield place.event(0, "host", "message", text)
        elif not text.startswith(_FROM_HOST):
            prompt = place.event(0, "user", "message", own_words(text))
            self._remember_prompt(prompt.text)
            events = questions.exchange(place, 0, planning.replies(text), prompt.key) or [prompt]
            began_turn(self._cursor, events[0])
            yield from events
            if text.strip() == planning.APPROVAL and (proposal := self._bookmarks.record("plan")):
                plan = text_of(proposal["payload"]["item"]["text"])
                yield place.event("plan", "agent", "plan", plan, action="approve")

    def _remember_prompt(self, text: str) -> None:
        if len(self._own.get("prompts", ())) >= _PROMPTS_REMEMBERED:
            del self._own["prompts"]
        if "prompts" in self._own:
            self._own["prompts"].append(_opening(text))

    def _legacy_message(self, form: str, speaker: str, text: str) -> Iterator[Item]:
        """A rollout that names no format may give a message in either `form`, or in both."""
        other = "event" if form == "item" else "item"
        if self._own.pop("twin", None) == key(other, speaker, text):
            return
        self._own["twin"] = key(form, speaker, text)
        if speaker == "agent":
            yield from self._reply(self._unnamed(f"agent {text}"), text)
        else:
            turn, prompts = self._own.get("turn", (0, 0))
            self._own["turn"] = (turn, prompts + 1)
            yield from self._prompt(self._unnamed(text), text)

    def _completed(self, item: Record) -> Iterator[Item]:
        kind = item["type"]
        if kind == "Plan":  # in both formats
            self._bookmarks.add("plan")
            yield self._place(item["id"]).event(
                0, "agent", "plan", text_of(item["text"]), action="propose"
            )
        elif self._either_format and kind in ("UserMessage", "AgentMessage"):
            speaker = kind.removesuffix("Message").lower()
            yield from self._legacy_message("item", speaker, text_of(item["content"]))
        elif self._items or self._either_format:
            yield from self._item(item)

    def _event(self, event: Any) -> Iterator[Item]:
        kind = event["type"]
        if kind == "item_completed":
            yield from self._completed(event["item"])
        elif kind == "task_started" and event.get("turn_id"):
            self._began(event)
        elif kind in ("user_message", "agent_message") and not self._items:
            yield from self._legacy_message(
                "event", kind.removesuffix("_message"), text_of(event["message"])
            )
        elif kind in ("thread_goal_updated", "thread_goal_cleared"):
            place = self._unnamed(f"goal {self._time} {event.get('goal')}")
            yield from planning.goal_update(place, event, self._cursor)
        elif kind == "exec_command_end":
            yield from self._calls.finished(
                event["call_id"], text_of(event.get("aggregated_output")), event.get("exit_code")
            )
        elif kind == "thread_rolled_back":
            yield from undo_turns(self._cursor, event["num_turns"])

    def _item(self, item: Record) -> Iterator[Item]:
        kind, place = item["type"], self._place(item["id"])
        if kind == "UserMessage":
            yield from self._prompt(place, text_of(item["content"]))
        elif kind == "AgentMessage":
            yield from self._reply(place, text_of(item["content"]))
        else:
            yield from self._calls.completed(item)

    def _response(self, item: Any, line_start: int) -> Iterator[Item]:
        kind, call = item["type"], item.get("call_id")
        if kind != "message" or item["role"] == "assistant":
            cards.work_resumed(self._cursor)
        if kind == "message" and item["role"] == "developer":
            cards.injected(self._cursor, text_of(item["content"]))
        elif kind == "message" and item["role"] == "user":
            text = text_of(item["content"])
            if text.startswith("<subagent_notification>"):  # nothing else says that it has ended
                yield self._unnamed(text).event(0, "host", "message", text)
        elif kind == "agent_message":  # between agents; a task's own text is encrypted
            text = text_of(item["content"])
            if self._subagent and "NEW_TASK" in text[:40]:
                yield self._unnamed(text).event(0, "agent", "message", text, action="task")
            else:  # not this session's agent speaking
                yield self._unnamed(text).event(0, "host", "message", text)
        elif kind == "custom_tool_call" and item["name"] == "exec":
            self._calls.script_began(call, line_start)
        elif kind in ("function_call", "custom_tool_call"):
            yield from self._calls.made(item)
        elif kind in ("function_call_output", "custom_tool_call_output"):
            if call is None:
                yield from self._handed_over(item)
            else:
                yield from self._calls.output(call, text_of(item["output"]))

    def _handed_over(self, item: Record) -> Iterator[Item]:
        """Reads context that Codex gives as the output of a call that nobody made."""
        name, text = field(item, "name"), text_of(item["output"])
        place = self._place(item["id"]) if item.get("id") else self._unnamed(f"{self._time} {text}")
        if name == "goal_objective":
            events = list(goal_change(place, text, self._cursor))
        elif task := delegated_task(text):
            events = [place.event(0, "agent", "message", task, action="task")]
        elif name == "proposed_plan":
            events = [place.event(0, "agent", "plan", text, action="approve")]
        else:
            events = [place.event(0, "tool", "result", text, tool=name)]
        # Archives hold a file's first such output under the key of a result that has no call.
        first = self._own.get("handed_over") != key(self._scope)
        self._own["handed_over"] = key(self._scope)
        if first and not events:
            events = [place.event(0, "host", "message", text)]
        for event in events:
            yield event._replace(key=key(self._scope, key(None))) if first else event

    def _compaction(self, payload: Any) -> Iterator[Item]:
        cards.compacted(self._cursor)
        history = payload.get("replacement_history") or []
        contents = [item.get("content") or [] for item in history if item.get("role") == "user"]
        # An attached image adds blocks of its own around the typed one.
        kept = tuple(
            own_words(text_of(part))
            for blocks in contents
            for part in (blocks, *([b] for b in blocks))
        )
        yield from self._surviving_prompts(contents, text_of(payload.get("message")))
        count = self._own["compactions"] = self._own.get("compactions", 0) + 1
        place = self._unnamed(f"compaction {payload.get('window_number', count)}")
        yield place.event(0, "host", "compaction", "The context was compacted.", kept=kept)
        # After a fixed first line. A remote compaction has none that can be read.
        message = text_of(payload.get("message"))
        yield place.event(1, "host", "summary", message.partition("\n")[2] or message)

    def _surviving_prompts(self, contents: list[Any], summary: str) -> Iterator[Item]:
        """Yields the prompts that a compaction kept and that no earlier record holds."""
        for blocks in contents:
            if self._subagent or "prompts" not in self._own:
                return
            texts = [own_words(text_of([block])).strip() for block in blocks]
            typed = [
                text for text in texts if text and not text.startswith(("<", _SUMMARY, *_FROM_HOST))
            ]
            text = "\n".join(typed)
            known = any(_opening(part) in self._own["prompts"] for part in (text, *typed))
            if text and text != summary.strip() and not known:
                self._remember_prompt(text)
                yield self._place(f"{key('kept', text):x}").event(0, "user", "message", text)


def _opening(prompt: str) -> int:
    return key(prompt.strip()[:_OPENING_CHARS])
