"""Claude Code's records as events, from version 1.0 to 2.1."""

import os
import re
from collections.abc import Iterator
from typing import Any

from moorline.hosts import jsonl
from moorline.hosts.events import NOT_RUN, Place, key, step, text_of, within, without
from moorline.hosts.jsonl import Record
from moorline.limits import LINE_BYTES
from moorline.records import Cursor, Item, Transcript
from moorline.text.dates import seconds

_BOOKKEEPING = frozenset(
    """agent-color agent-name agent-setting ai-title api-request api-request-blob api-request-route api-request-shape
    atis-latch bridge-session call-started cost-state custom-title file-history-delta file-history-snapshot last-prompt
    mode permission-mode pr-link progress queue-operation relocated summary tag tools-used
    worktree-state""".split()
)
_ADDED_BY_HOST = ("system-reminder", "ide_opened_file", "ide_selection", "ide_diagnostics", "user-prompt-submit-hook")
_BOILERPLATE = (
    "<local-command-",
    "[Request interrupted",
    "Caveat: The messages below",
    "Base directory for this skill",
)
_NOTICES = (
    "<task-notification",
    "<teammate-message",
    "<agent-notification",
    "<bash-notification",
    "Stop hook feedback",
)
_SETTINGS = frozenset({"/add-dir", "/color", "/config", "/effort", "/model", "/plugin", "/rename", "/resume", "/theme"})
_SUMMARY = "This session is being continued from a previous conversation"
_AFTER_PLAN = "\n\nIf you need specific details from before exiting plan mode"
_REFUSAL = "The user doesn't want to "
_ANSWERS = ("User has answered your questions: ", "Your questions have been answered: ")


class Reader:
    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._subagent = "agent-" in transcript.session

    def parse(self, record: Record, cursor: Cursor) -> Iterator[Item]:
        kind = record["type"]
        if kind in _BOOKKEEPING:
            return
        uuid = record.get("uuid")
        place = Place(
            "" if uuid else self._transcript.key,  # a fork repeats records under the same uuid
            str(uuid or cursor["line"]),
            seconds(record.get("timestamp")),
            aside=bool(record.get("isSidechain")) and not self._subagent,  # 1.0 wrote subagents inline
        )
        if kind == "assistant":
            yield from self._reply(record, place, cursor)
        elif kind == "user":
            content = record["message"]["content"]
            blocks = content if isinstance(content, list) else []
            for number, block in enumerate(blocks):
                if block.get("type") == "tool_result":
                    yield from self._result(record, block, number, place, cursor)
            if not record.get("isMeta"):
                yield from self._prompt(record, text_of(content), place)
        elif kind == "attachment":
            attachment = record["attachment"]
            if attachment.get("type") == "queued_command":  # a prompt typed mid-turn
                yield from self._prompt(attachment, text_of(attachment["prompt"]), place)
        elif kind == "system":
            if record.get("subtype") == "compact_boundary":
                yield place.event(0, "host", "compaction", "The context was compacted.")
        else:
            yield jsonl.unknown(kind)

    def _reply(self, record: Record, place: Place, cursor: Cursor) -> Iterator[Item]:
        if record.get("isApiErrorMessage") or record["message"].get("model") == "<synthetic>":
            return
        content = record["message"]["content"]
        blocks: list[Record] = [{"type": "text", "text": content}] if isinstance(content, str) else content
        for number, block in enumerate(blocks):
            if block["type"] == "text":
                yield place.event(number, "agent", "message", text_of([block]))
            elif block["type"] == "tool_use":
                tool, arguments = block["name"], block.get("input") or {}
                call = place.call(number, block["id"], tool, arguments)
                if tool == "TaskUpdate" and "status" in arguments:
                    task = f"#{arguments.get('taskId')} {arguments.get('subject', '')}"
                    call = call._replace(kind="plan", text=step(arguments["status"], task))
                elif tool in ("AskUserQuestion", "TaskCreate"):  # only these tools' results are trusted below
                    cursor["awaited"] = [*cursor.get("awaited", [])[-50:], key(tool, block["id"])]
                yield call

    def _prompt(self, flags: Record, text: str, place: Place) -> Iterator[Item]:
        text = without(text, *_ADDED_BY_HOST).strip()
        origin = flags.get("origin")
        from_host = (
            flags.get("promptSource") == "system"
            or flags.get("commandMode", "prompt") != "prompt"
            or (isinstance(origin, dict) and origin.get("kind", "human") != "human")
        )
        if not text or text.startswith(_BOILERPLATE):
            return
        if flags.get("isCompactSummary") or text.startswith(_SUMMARY):
            yield place.event("text", "host", "summary", text)
        elif from_host or text.startswith(_NOTICES):
            yield place.event("text", "host", "message", text)
        elif self._subagent or place.aside:
            yield place.event("text", "agent", "message", text, action="task")
        elif text.startswith(("<command-name>", "<command-message>")):
            command, arguments = within(text, "command-name"), within(text, "command-args")
            if arguments and command not in _SETTINGS:
                yield place.event("text", "user", "message", f"{command} {arguments}")
        elif text.startswith("<bash-input>"):
            yield place.call("text", "!", "Bash", within(text, "bash-input"))
        elif text.startswith(("<bash-stdout>", "<bash-stderr>")):
            yield place.result("text", "!", f"{within(text, 'bash-stdout')}\n{within(text, 'bash-stderr')}", None)
        else:
            yield place.event("text", "user", "message", text.partition(_AFTER_PLAN)[0])

    def _result(self, record: Record, block: Record, number: int, place: Place, cursor: Cursor) -> Iterator[Item]:
        call, details = block["tool_use_id"], record.get("toolUseResult")
        text = without(text_of(block.get("content")), "system-reminder")
        awaited = cursor.get("awaited", ())
        if block.get("is_error") and text.startswith((_REFUSAL, "[Request interrupted")):
            yield place.result(number, call, "The user did not allow this.", NOT_RUN)
            reason = re.split(r"the user said:\n|reason for the rejection: ", text, maxsplit=1)[1:]
            if reason and text.startswith(_REFUSAL) and not reason[0].startswith("The user wants to clarify"):
                yield place.event(f"{number} said", "user", "message", reason[0])
        elif block.get("is_error") and text.startswith("<tool_use_error>"):
            yield place.result(number, call, within(text, "tool_use_error"), NOT_RUN)
        elif awaited and key("AskUserQuestion", call) in awaited and text.startswith(_ANSWERS):
            for index, (question, answer) in enumerate(_answers(text, details)):
                yield place.event(f"{number} asked {index}", "agent", "message", question, action="ask")
                yield place.event(f"{number} said {index}", "user", "message", answer, action="ask")
        elif awaited and key("TaskCreate", call) in awaited and (task := re.match(r"Task (#\w+) [^:]*: (.+)", text)):
            yield place.event(number, "agent", "plan", step("", f"{task[1]} {task[2]}"), call=key(call))
        else:
            if text.startswith("<persisted-output>"):
                text = self._spilled(text) or text
            exit_code = re.match(r"(?:Error: )?Exit code (\d{1,3})", text) if block.get("is_error") else None
            yield place.result(number, call, text, int(exit_code[1]) if exit_code else int(bool(block.get("is_error"))))

    def _spilled(self, preview: str) -> str:
        """Output over 30,000 characters is in a side file. Only this session's own folder is looked in."""
        named = re.search(r"saved to: .*/tool-results/([\w.-]+)\n", preview[:2_000])
        session = self._transcript.path.partition("/subagents/")[0].removesuffix(".jsonl")
        path = f"{os.path.realpath(session)}/tool-results/{named[1]}" if named else ""
        if not os.path.isfile(path) or os.path.realpath(path) != path:
            return ""
        half = LINE_BYTES // 8
        with open(path, "rb") as file:
            start = file.read(half)
            skipped = file.seek(max(os.path.getsize(path) - half, len(start))) - len(start)
            gap = f"\n[moorline cut {skipped:,} bytes here]\n".encode() if skipped else b""
            return (start + gap + file.read(half)).decode(errors="replace")


def _answers(text: str, details: Any) -> list[tuple[str, str]]:
    if isinstance(details, dict) and isinstance(details.get("answers"), dict):
        return [(question, str(answer)) for question, answer in details["answers"].items()]
    return re.findall(r'"(.{1,1000}?)"="(.{1,2000}?)"(?=, "|\. You can)', text[:8_000], re.DOTALL)
