"""This module builds events. Hosts name their tools differently, but the tools are the same few."""

import hashlib
import json
import ntpath
import posixpath
import re
from collections.abc import Iterator
from typing import Any, NamedTuple, TypedDict, cast

from moorline import tool_names
from moorline.records import (
    OUTSIDE_SANDBOX,
    REPLACED,
    WITH,
    Action,
    Cursor,
    Kind,
    RawEvent,
    Rewind,
    Speaker,
)
from moorline.text import shell

NOT_RUN = -1  # the status of a call that the user or the host did not allow
_TURNS_REMEMBERED = 100

_RUN = frozenset(
    {"bash", "exec_command", "powershell", "run_shell_command", "shell", "shell_command"}
)
_READ = frozenset({"read", "read_file", "readfile", "view"})
_CREATE = frozenset({"create", "write", "write_file", "writefile"})
_EDIT = frozenset({"edit", "multiedit", "notebookedit", "replace"})
_SEARCH = frozenset({"glob", "grep", "grep_search", "list_directory", "ls", "search_file_content"})
_PLAN = frozenset(
    {"settodolist", "todo_write", "todolist", "todowrite", "update_plan", "write_todos"}
)
_DELEGATE = frozenset(
    """agent agentswarm delegate_to_agent followup_task invoke_agent send_input send_message
    sendmessage spawn_agent task teamcreate write_agent""".split()
)
_OWN = f"moorline|(?:^|_)(?:{'|'.join(tool_names.READING)})$"
_CHECKBOXES = {
    "completed": "x",
    "done": "x",
    "cancelled": "-",
    "deleted": "-",
    "in_progress": "~",
    "unchanged": "?",
}


def key(*parts: object) -> int:
    """Returns a positive 63-bit hash.

    Keys are hashed so that cursors and tombstones hold nothing that a host wrote.
    """
    digest = hashlib.blake2b(
        "\0".join(map(str, parts)).encode(errors="replace"), digest_size=8
    ).digest()
    return int.from_bytes(digest) >> 1 or 1


class Place(NamedTuple):
    """A place says where in a transcript the events being built stand."""

    scope: str  # what the host's record ids are unique within
    record: str
    time: float
    of_subagent: bool = False

    def event(
        self, block: object, speaker: Speaker, kind: Kind, text: str, **details: Any
    ) -> RawEvent:
        if not isinstance(text, str):  # it may come straight from the host's JSON
            raise TypeError("an event's text must be a string")
        event_key = key(self.scope, self.record, block)
        return RawEvent(
            event_key,
            self.record,
            self.time,
            speaker,
            kind,
            text,
            of_subagent=self.of_subagent,
            **details,
        )

    def call(self, block: object, call_id: object, tool: object, arguments: Any) -> RawEvent:
        kind, action, text, paths = _describe(str(tool), arguments)
        event = self.event(
            block,
            "agent",
            kind,
            text,
            tool=str(tool),
            action=action,
            paths=paths,
            call=key(call_id),
        )
        if isinstance(arguments, dict):
            if action == "run" and _leaves_the_sandbox(arguments):
                event = event._replace(tool=event.tool + OUTSIDE_SANDBOX)
            return rooted(event, _first(arguments, "workdir", "dir_path", "directory"))
        return event

    def result(self, block: object, call_id: object, text: str, status: object) -> RawEvent:
        known = status if isinstance(status, int) and abs(status) < 2**33 else None
        return self.event(block, "tool", "result", text, status=known, call=key(call_id))


def _leaves_the_sandbox(arguments: dict[str, Any]) -> bool:
    """Claude Code's flag comes first, and then Codex's two."""
    asked = arguments.get("dangerouslyDisableSandbox") or arguments.get(
        "with_escalated_permissions"
    )
    return bool(asked) or arguments.get("sandbox_permissions") == "require_escalated"


def rooted(event: RawEvent, folder: str) -> RawEvent:
    """Returns `event` with its relative paths joined to the folder that it ran in."""
    if not folder or not event.paths:
        return event
    return event._replace(paths=tuple(joined(folder, path) for path in event.paths))


def joined(folder: str, path: str) -> str:
    if re.match(r"[/\\~$]|[A-Za-z]:", path):  # absolute, or up to the shell
        return path
    # The folder says which system wrote it, and that need not be this one.
    paths = ntpath if re.match(r"[A-Za-z]:|\\\\", folder) else posixpath
    return str(paths.normpath(paths.join(folder, path)))


def text_of(content: Any) -> str:
    """Returns the text of a string or of a list of blocks, without images or thinking."""
    if isinstance(content, list):
        blocks = (
            block for block in content if isinstance(block, dict) and not block.get("thought")
        )
        return "\n".join(text for block in blocks if isinstance(text := block.get("text"), str))
    return content if isinstance(content, str) else ""


def without(text: str, *tags: str) -> str:
    """Returns `text` less each <tag>…</tag> that a host put in it."""
    for tag in tags:
        if f"</{tag}>" in text:
            *closed, rest = text.split(f"</{tag}>")
            kept = [
                piece.rpartition(f"<{tag}>")[0] if f"<{tag}>" in piece else f"{piece}</{tag}>"
                for piece in closed
            ]
            text = "".join([*kept, rest]).strip()
    return text


def within(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()


def step(status: object, text: object) -> str:
    """Returns one line of a plan, in the form that the card reads."""
    return f"[{_CHECKBOXES.get(str(status), ' ')}] {' '.join(str(text).split())}"


class TurnsCursor(TypedDict, total=False):
    goal: int  # a checksum of the goal in force, or 0
    turns: list[int]  # the keys of the latest prompts


def goal_change(
    place: Place, objective: str, cursor: Cursor, *, ended: bool = False
) -> Iterator[RawEvent]:
    """Yields an event if the goal has changed. Hosts repeat it on every turn."""
    known = cast(TurnsCursor, cursor)
    goal = 0 if ended else key(objective.strip())
    if known.get("goal", 0) != goal:
        known["goal"] = goal
        status = 0 if ended else None
        yield place.event("goal", "user", "plan", objective, action="goal", status=status)


def began_turn(cursor: Cursor, prompt: RawEvent) -> None:
    known = cast(TurnsCursor, cursor)
    known["turns"] = [*known.get("turns", [])[-_TURNS_REMEMBERED:], prompt.key]


def undo_turns(cursor: Cursor, count: int = _TURNS_REMEMBERED + 1) -> list[Rewind]:
    """Rewinds the last `count` turns, or by default all that are remembered."""
    known = cast(TurnsCursor, cursor)
    turns = known.get("turns", [])
    if count <= 0 or not turns:
        return []
    known["turns"] = turns[:-count]
    return [Rewind(turns[-count:][0])]


def _first(arguments: dict[str, Any], *names: str) -> str:
    return next(
        (value for name in names if isinstance(value := arguments.get(name), str) and value), ""
    )


def _describe(tool: str, arguments: Any) -> tuple[Kind, Action, str, tuple[str, ...]]:
    if re.search(_OWN, tool):
        return "call", "memory", "", ()
    name = tool.lower()
    arguments = arguments if isinstance(arguments, dict) else {"input": arguments}
    path = _first(arguments, "file_path", "filePath", "absolute_path", "notebook_path", "path")
    if name in _RUN:
        return _command(arguments.get("command") or arguments.get("cmd") or arguments.get("input"))
    if name == "apply_patch":
        return _patch(_first(arguments, "input", "patchText", "patch"))
    if name in _READ and path:
        return "call", "read", path, (path,)
    if name in _CREATE and path:
        return "call", "create", f"{path}\n{_first(arguments, 'content', 'file_text')}", (path,)
    if name in _EDIT and path:
        edits = arguments.get("edits") or [arguments]
        old = "\n".join(_first(edit, "old_string", "oldString", "old_str") for edit in edits)
        new = "\n".join(
            _first(edit, "new_string", "newString", "new_str", "new_source") for edit in edits
        )
        return "call", "edit", path + REPLACED + old + WITH + new, (path,)
    if name in _PLAN and isinstance(items := arguments.get("todos", arguments.get("plan")), list):
        lines = [
            step(item.get("status"), _first(item, "content", "step", "description", "title"))
            for item in items
        ]
        return "plan", "", "\n".join(lines) or "[x] (emptied)", ()
    lines = [
        f"{label}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for label, value in arguments.items()
    ]
    return "call", _other_action(name), "\n".join(lines) or tool, (path,) if path else ()


def _other_action(name: str) -> Action:
    if name in _SEARCH:
        return "search"
    # Codex puts its own tools in namespaces. An MCP server's `send_message` reaches no agent.
    if name.rpartition("__")[2] in _DELEGATE and not name.startswith("mcp__"):
        return "delegate"
    return ""


def _command(command: object) -> tuple[Kind, Action, str, tuple[str, ...]]:
    # ["bash", "-lc", script], its like for PowerShell, or a plain argv
    if isinstance(command, list):
        has_script = command[1:2] in (["-lc"], ["-c"]) or command[-2:-1] == ["-Command"]
        command = command[-1] if has_script else " ".join(command)
    text = str(command or "")
    if shell.is_moorline(text):
        return "call", "memory", "", ()
    if written := shell.written_file(text):
        return "call", "create", text, (written,)
    return "call", "run", text, shell.printed_files(text)


def _patch(patch: str) -> tuple[Kind, Action, str, tuple[str, ...]]:
    files = re.findall(r"^\*\*\* (Add|Update|Delete|Move) (?:File|to): (.+)$", patch, re.MULTILINE)
    created = bool(files) and all(change == "Add" for change, _ in files)
    return "call", "create" if created else "edit", patch, tuple(path.strip() for _, path in files)
